"""The cases for which one more result could change the verdict, most useful first."""

from collections.abc import Sequence

from eval_compare.core.first_look import FirstLook
from eval_compare.core.reasons import Effect
from eval_compare.core.result import Kind, Suspect
from eval_compare.core.second_look.seen import Seen
from eval_compare.core.second_look.tallies import MOST_LOOKS, Doubtful, Tallies

_CAP = 10
"""At first. It grows as suspects recover, since the others are then likely to as well."""

_STILL_OPEN = 0.4
"""Cases that recovered once stay suspects while their group looks at least this unlikely."""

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
    open_cases = {row: case for row, case in tallies.cases.items() if case.tally.looks < MOST_LOOKS}
    can_block = [row for row, case in open_cases.items() if _could_block(case, tallies)]
    can_clear = [row for row, case in open_cases.items() if _could_clear(case, breaks)]
    # A review that rests on many cases is not worth rechecking them all.
    if breaks is not Effect.BLOCK and len(can_clear) > cap:
        can_clear = []
    serious = [row for row, case in tallies.cases.items() if case.is_serious and case.mostly_fails]

    def most_useful_first(row: int) -> tuple[bool, bool, float, str, str]:
        case = tallies.cases.get(row)
        is_ordinary = not look.rater.of_case(row).serious
        has_recovered = row in tallies.cleared
        depth = case.signal.depth if case else float("inf")
        return (
            has_recovered,
            is_ordinary,
            -depth,
            look.runs.name(row),
            look.runs.candidate.models[row],
        )

    rows = {*serious, *can_block, *can_clear, *look.lost.errored}
    usable = [row for row in rows if _errors(row, rechecks) < _ERRORS_TO_GIVE_UP]
    return sorted(usable, key=most_useful_first)[:cap]


def _errors(row: int, rechecks: Sequence[Seen]) -> int:
    return sum(row in seen.unusable for seen in rechecks)


def _could_block(case: Doubtful, tallies: Tallies) -> bool:
    if case.repeats is None:
        return False
    if case.tally.looks > 1 and len(tallies.group) > 1 and tallies.together <= _STILL_OPEN:
        return True
    left = MOST_LOOKS - case.tally.looks
    if_all_fail = case.repeats._replace(
        failed_again=case.repeats.failed_again + left, other_looks=case.repeats.other_looks + left
    )
    return case.mostly_fails and tallies.is_beyond_chance(if_all_fail)


def _could_clear(case: Doubtful, breaks: Effect) -> bool:
    has_effect = case.signal.kind is not Kind.BROKE or breaks is not Effect.NONE
    return has_effect and case.tally.looks == 1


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
