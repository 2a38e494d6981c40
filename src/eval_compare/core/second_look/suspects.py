"""The cases for which one more result could change the verdict, most useful first."""

import math
from collections.abc import Sequence
from itertools import islice

from eval_compare.core.first_look import FirstLook
from eval_compare.core.model.reasons import Effect
from eval_compare.core.model.result import Kind, Suspect
from eval_compare.core.second_look.seen import Seen
from eval_compare.core.second_look.tallies import MOST_LOOKS, Doubtful, Tallies

_CAP = 10
"""At first. It grows as suspects recover, since the others are then likely to as well."""

_STILL_OPEN = 0.4
"""Cases that recovered once stay suspects while their group looks at least this unlikely."""

_PASSES_TO_CLEAR_A_GROUP = 4
_MOST_SMALL_DROPS = 4
"""More than this hardly ever all recover at once."""

_ERRORS_TO_GIVE_UP = 2


def suspect_rows(
    look: FirstLook,
    tallies: Tallies,
    rechecks: Sequence[Seen],
    breaks: Effect,
    mended: int,
) -> list[int]:
    """`breaks` is what the test for broken cases now says. `mended` errors got a result."""
    cap = _CAP + 2 * (len(tallies.cleared) + mended)
    in_doubt = {row for row, case in tallies.cases.items() if _is_in_doubt(case, breaks)}
    # A review that rests on many cases is not worth rechecking them all.
    small_drops = sum(not tallies.cases[row].signal.is_break for row in in_doubt)
    if breaks is not Effect.BLOCK and (len(in_doubt) > cap or small_drops > _MOST_SMALL_DROPS):
        in_doubt = set()
    in_doubt.update(look.lost.errors_that_count)

    def is_worth_a_run(row: int) -> bool:
        if _errors(row, rechecks) >= _ERRORS_TO_GIVE_UP:
            return False
        return row in in_doubt or _could_change_the_verdict(row, tallies)

    def most_useful_first(row: int) -> tuple[bool, bool, float, str, str]:
        case = tallies.cases.get(row)
        is_ordinary = not look.rater.of_case(row).serious
        depth = case.signal.depth if case else math.inf
        candidate = look.runs.candidate
        return (
            row in tallies.cleared,
            is_ordinary,
            -depth,
            candidate.keys[row],
            candidate.models[row],
        )

    rows = sorted(in_doubt.union(tallies.cases), key=most_useful_first)
    return list(islice(filter(is_worth_a_run, rows), cap))


def _errors(row: int, rechecks: Sequence[Seen]) -> int:
    return sum(row in seen.unusable for seen in rechecks)


def _is_in_doubt(case: Doubtful, breaks: Effect) -> bool:
    """It counts against the candidate, and further looks could still clear it."""
    if case.tally.looks > 1:
        can_clear = case.mostly_fails and 2 * case.tally.failed < MOST_LOOKS
        return can_clear and breaks is Effect.BLOCK
    return case.signal.kind is not Kind.BROKE or breaks is not Effect.NONE


def _could_change_the_verdict(row: int, tallies: Tallies) -> bool:
    """A serious case that blocks may be cleared, and another may come to be confirmed."""
    case = tallies.cases[row]
    if case.is_serious and case.mostly_fails:
        return True
    found = tallies.repeats_of(row)
    left = MOST_LOOKS - case.tally.looks
    if found is None or left <= 0:
        return False
    if case.tally.looks > 1 and _group_is_open(tallies):
        return True
    if_all_fail = found._replace(
        failed_again=found.failed_again + left, other_looks=found.other_looks + left
    )
    return case.mostly_fails and tallies.is_beyond_chance(case.signal, if_all_fail)


def _group_is_open(tallies: Tallies) -> bool:
    """Cases that now fail half the time often pass a recheck, but seldom several in a row."""
    group = tallies.group
    some_failed_again = any(case.failed_again for case in group)
    results = sum(case.other_looks for case in group)
    if len(group) < 2 or (not some_failed_again and results >= _PASSES_TO_CLEAR_A_GROUP):
        return False
    return tallies.together <= _STILL_OPEN


def suspect(look: FirstLook, row: int) -> Suspect:
    table, table_row = look.runs.candidate.locate(row)
    return Suspect(
        case_id=look.runs.name(row),
        model=look.runs.candidate.models[row],
        input=table.inputs[table_row] if table.inputs else None,
        format=table.format,
        task=table.task,
        tool_id=(table.tool_ids or table.ids)[table_row],
        tool_model=table.models[table_row],
        tool_variant=table.variants[table_row] if table.variants else None,
    )
