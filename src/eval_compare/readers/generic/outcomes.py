"""How each row did: its pass flag and scores, or that it has no result."""

import re
from functools import partial
from itertools import compress, count
from typing import NamedTuple

from eval_compare.core.matching.passing import all_pass
from eval_compare.core.model.columns import blank, is_scored
from eval_compare.core.model.runs import ERRORED, Column, Names
from eval_compare.core.model.sparse import converted
from eval_compare.core.model.text import as_text, normalised_name
from eval_compare.errors import EvalCompareError, quote
from eval_compare.readers.columns import Numbers, outcome_columns, per_distinct
from eval_compare.readers.generic.measures import Meaning, meaning
from eval_compare.readers.generic.records import Records
from eval_compare.readers.generic.roles import Roles, says_only_that_it_ran
from eval_compare.readers.generic.vocabulary import FLAG_WORDS, SKIP_WORDS, is_yes, word
from eval_compare.readers.outages import is_outage

_NO_ERROR = {"", "none", "null", "false", "no", "0", "0.0", "na", "n/a", "nan", "-", "[]", "{}"}
_BEGINS_AS_AN_ERROR = re.compile(r"(?i)\W*+(?:\w++ ){0,3}[\w.]*(?:error|exception|failed)[:\]]")


class Outcomes(NamedTuple):
    columns: dict[str, Column]
    pass_from: Names
    unknown: dict[str, Column]
    errored: set[int]


def scores_of(records: Records, roles: Roles) -> dict[str, Numbers]:
    return {metric: records.numbers(name) for metric, name in roles.scores.items()}


def unknown_of(records: Records, roles: Roles) -> dict[str, Numbers]:
    return {name: records.numbers(path, lenient=True) for name, path in roles.unknown.items()}


def outcomes_of(records: Records, roles: Roles) -> Outcomes:
    scores = scores_of(records, roles)
    unknown = unknown_of(records, roles)
    passed, pass_from = _pass_flag(records, roles, scores)
    errored, skipped = _errored_and_skipped(records, roles, passed)
    if passed is None and not scores:
        if len(errored | skipped) == records.size:
            passed = [None] * records.size
        elif not unknown:
            problem = f"No field of {quote(records.file)} says how a case did."
            problem += f" Its fields are {records.listed()}."
            fix = 'Write a field "passed" or "score" in each row.'
            raise EvalCompareError("unrecognised", problem, fix)
    for name in set(roles.statuses).intersection(unknown):
        # Beside the pass flag, a status is news only where it fails a row that passed.
        unknown[name] = list(map(_dissent, unknown[name], passed or unknown[name]))

    columns = [*scores.values(), *([passed] if passed else [])]
    if columns and not records.totals:
        # A row with nothing in it, and no word that it was skipped, is an outage.
        # In a file of several suites, one may have only unknown fields.
        filled = [*columns, *unknown.values()] if records.groups else columns
        errored |= blank(filled, records.size) - skipped
        errored |= _outages_in_text(records, roles, passed, list(scores.values()))
    for column in (*columns, *unknown.values()):
        for row in skipped | errored:
            column[row] = None
    if not columns:
        return Outcomes({}, (), outcome_columns(unknown, None, errored), errored)
    return Outcomes(outcome_columns(scores, passed, errored), pass_from, dict(unknown), errored)


def _dissent(status: float | None, passed: float | None) -> float | None:
    return status if passed == 1 else 1.0


def _pass_flag(
    records: Records, roles: Roles, scores: dict[str, Numbers]
) -> tuple[Numbers | None, Names]:
    """Returns the pass flag, and what stands in for it. Each of several flags becomes a score."""
    fix = "Write true or false, or leave it empty."
    flags = {name: records.converted(name, _flag, fix) for name in roles.flags}
    if len(flags) == 1:
        [(name, passed)] = flags.items()
        return passed, (name,) if says_only_that_it_ran(records, roles) else ()
    if flags:
        scores |= {
            name: list(flag) for name, flag in flags.items() if normalised_name(name) != "status"
        }
        return list(map(worst, *flags.values())), ()
    checks = {}
    for metric, name in roles.scores.items():
        if records.is_flag(name):
            right = 0 if meaning(metric) is Meaning.LOWER else 1
            checks[metric] = converted(scores[metric], partial(_are_equal, right))
    if records.totals or not checks or _may_decide_too(records, roles):
        return None, ()
    return list(all_pass(list(checks.values()))), tuple(checks)


def _may_decide_too(records: Records, roles: Roles) -> bool:
    """Whether an unknown field may be the real outcome, so that no pass rate can be stated."""
    if roles.unknown and not roles.has_outcome:
        return True
    flags = filter(records.is_flag, roles.unknown.values())
    return any(None not in records.column(name) for name in flags if name not in records.holders)


def _flag(value: object) -> float | None:
    if word(value) not in FLAG_WORDS:
        raise ValueError("not a pass or a fail")
    return FLAG_WORDS[word(value)]


def worst(*flags: float | None) -> float | None:
    return min((flag for flag in flags if flag is not None), default=None)


def _are_equal(right: float, values: Column) -> list[float | None]:
    return [float(value == right) if is_scored(value) else value for value in values]


def _errored_and_skipped(
    records: Records, roles: Roles, passed: Numbers | None
) -> tuple[set[int], set[int]]:
    errored: set[int] = set()
    skipped: set[int] = set()
    errors = records.column(roles.fields["error"]) if "error" in roles.fields else []
    for row in compress(count(), errors):
        error = errors[row]
        # Beside a failure, text is the message of a check, unless a provider wrote it.
        is_message = passed and passed[row] == 0 and not is_yes(error)
        if word(error) not in _NO_ERROR and (not is_message or is_outage(as_text(error))):
            errored.add(row)
    for name in roles.judge_faults:
        said = per_distinct(word, records.column(name))
        errored.update(row for row, one in enumerate(said) if one not in _NO_ERROR)
    for name in {*roles.statuses, *roles.flags}:
        said = per_distinct(word, records.column(name))
        odd = {one for one in set(said) if one in SKIP_WORDS or FLAG_WORDS.get(one) is ERRORED}
        for row in compress(count(), map(odd.__contains__, said if odd else ())):
            (skipped if said[row] in SKIP_WORDS else errored).add(row)
    return errored, skipped


def _outages_in_text(
    records: Records, roles: Roles, passed: Numbers | None, scores: list[Numbers]
) -> set[int]:
    """Returns the rows with a provider's error in place of their answer or their reason.

    An answer may be about an outage, and so may a judge's reason. So the row must have done badly,
    and the text must begin as an error does, or be all that the row has.
    """
    if not roles.fields.keys() & {"output", "reason"}:
        return set()
    output, reason = (records.column(roles.fields.get(role)) for role in ("output", "reason"))
    results = passed or scores[0]
    lowest = 0 if passed else min(filter(is_scored, results), default=0)
    rows = set()
    for row in [row for row, result in enumerate(results) if result == lowest]:
        answer, why = as_text(output[row]), as_text(reason[row])
        errors = [text for text in (answer, why) if _BEGINS_AS_AN_ERROR.match(text)]
        if why and not answer and not lowest:
            errors.append(why)
        if any(map(is_outage, errors)):
            rows.add(row)
    return rows
