"""Builds a table from rows whose fields have their roles."""

import re
import sys
from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress, count
from typing import Any, Literal, NamedTuple

from eval_compare.core.matching.passing import all_pass
from eval_compare.core.model.columns import blank, is_scored
from eval_compare.core.model.runs import ERRORED, USAGE, Column, Labels, Names, Table
from eval_compare.core.model.sparse import converted
from eval_compare.core.model.text import as_text, normalised_name
from eval_compare.errors import EvalCompareError, quote
from eval_compare.readers.columns import (
    Numbers,
    is_numbering,
    make_labels,
    outcome_columns,
    per_distinct,
)
from eval_compare.readers.generic import totals
from eval_compare.readers.generic.evidence import evidence_of, with_check_names
from eval_compare.readers.generic.measures import Meaning, meaning
from eval_compare.readers.generic.records import Records
from eval_compare.readers.generic.roles import Roles
from eval_compare.readers.generic.vocabulary import (
    COUNTS,
    FLAG_WORDS,
    LABELS,
    RAN_WORDS,
    SKIP_WORDS,
    last_step,
    word,
)
from eval_compare.readers.outages import is_outage

_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:|1\d{9}(\d{3})?$")
_NO_ERROR = {"", "none", "null", "false", "no", "0", "0.0", "na", "n/a", "nan", "-", "[]", "{}"}


class _Outcomes(NamedTuple):
    columns: dict[str, Column]
    pass_from: Names
    unknown: dict[str, Column]
    errored: set[int]


def build(records: Records, roles: Roles, format_name: str) -> Table:
    def column(role: str) -> list[object] | None:
        return list(records.column(roles.fields[role])) if role in roles.fields else None

    def names(role: str) -> list[str] | None:
        return per_distinct(_name, column(role) or []) or None

    outcomes = _outcomes(records, roles)
    models = names("model") or [""] * records.size
    trials = records.repeated or names("trial") or False
    ids = _ids(records, roles)
    tiebreaks: Sequence[object] | None = None
    if None in ids:
        tiebreaks = records.groups or column("expected")
    elif records.groups:
        ids = _within_groups(ids, records.groups, models, names("trial"))
    expected = column("expected")
    if "checks" in roles.fields:
        cells = [records.cells(roles.fields.get(role)) for role in ("expected", "checks")]
        expected = [with_check_names(*(cell(row) for cell in cells)) for row in range(records.size)]
    return Table(
        file=records.file,
        format=format_name,
        context=records.context,
        fields=roles.describe(records.other_totals),
        ids=ids,
        id_kind=_id_kind(ids, roles),
        inputs=column("input"),
        tiebreaks=tiebreaks,
        other_ids=_other_ids(records, roles),
        expected=expected,
        graders=column("grader"),
        models=models,
        trials=trials,
        outcomes=outcomes.columns,
        pass_from=outcomes.pass_from,
        unknown=outcomes.unknown,
        cached=per_distinct(_is_yes, column("cached") or []) or None,
        labels=labels(records, roles),
        usage=usage(records, roles),
        evidence=evidence_of(records, roles, outcomes.errored),
        lines=records.lines,
        suites=tuple(sorted(set(names("suite") or ()) - {""})),
        aggregate=records.totals,
        case_counts=totals.case_counts(records) if records.totals else None,
    )


def _name(value: object) -> str:
    """7, 7.0 and "7" are one name, and "007" is another."""
    if value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return sys.intern(str(value) if isinstance(value, int) else as_text(value).strip())


def _is_yes(value: object) -> bool:
    return FLAG_WORDS.get(word(value)) == 1


def _ids(records: Records, roles: Roles) -> list[str | None]:
    given: Sequence[Any] | None = records.keys
    if "id" in roles.fields:
        given = records.column(roles.fields["id"])
    elif given is None and "input" not in roles.fields:
        problem = f"No field of {quote(records.file)} names the case."
        # With a row for each model and no other name, the models are the cases.
        unique = _naming_fields(records, roles, also=("input", "model"))
        flag = quote(f"id={unique[0]}") if unique else "id=NAME"
        raise EvalCompareError(
            "ambiguous" if roles.flags or roles.scores else "unrecognised",
            f"{problem} Its fields are {records.listed()}.",
            f"Say which does, as in --field {flag}. {_other_rows(records)}".strip(),
        )
    convert = str.strip if set(map(type, given or ())) == {str} else _name
    ids = [name or None for name in map(convert, given or [""] * records.size)]
    if None in ids:
        inputs = records.cells(roles.fields.get("input"))
        for row, name in enumerate(ids):
            if name is None and inputs(row) in (None, ""):
                problem = f"{records.place(row)} has no case id."
                fix = "Give it one, or remove the row if it is a total or a note."
                raise EvalCompareError("unreadable", problem, fix)
    return ids


def _other_rows(records: Records) -> str:
    if not records.other_totals:
        return ""
    return f"To compare the totals instead, add --records {quote(records.other_totals[0])}."


def _id_kind(ids: list[str | None], roles: Roles) -> Literal["names", "labels", "numbers"]:
    is_label = last_step(roles.fields.get("id", "")) in LABELS and "input" in roles.fields
    # A number with a prefix is treated as any name is, so a long column need not be looked at.
    may_matter = is_label or str(ids[0]).isdigit()
    if may_matter and is_numbering(ids):
        return "numbers"
    return "labels" if is_label else "names"


def _within_groups(
    ids: list[str | None], groups: list[str], models: list[str], trials: list[str] | None
) -> list[str | None]:
    """Where two suites of one file use the same id, the suite is part of every id."""
    rows = list(zip(ids, models, trials or models, strict=True))
    if len(set(rows)) == len(set(zip(rows, groups, strict=True))):
        return ids
    return [f"{group}/{name}" for group, name in zip(groups, ids, strict=True)]


def _naming_fields(records: Records, roles: Roles, also: Names = ("input",)) -> list[str]:
    """The fields of short text that could name the cases, those with the most names first."""
    used = {*roles.taken(), *roles.unknown.values(), *records.packed}
    used -= {roles.fields.get(role) for role in also}
    distinct = {}
    for name in records.columns.keys() - used:
        sample = records.sample(name)
        is_text = bool(sample) and set(map(type, sample)) <= {str, int}
        is_number = meaning(name) is Meaning.NOT_QUALITY or normalised_name(name) in COUNTS
        if name and is_text and not is_number and not _TIMESTAMP.match(str(sample[0])):
            distinct[name] = len(set(sample))
    return sorted(distinct, key=lambda name: (-distinct[name], name))


def _other_ids(records: Records, roles: Roles) -> Callable[[], dict[str, Sequence[str]]]:
    columns = {name: records.columns[name] for name in _naming_fields(records, roles)}
    return lambda: {name: list(map(_name, column)) for name, column in columns.items()}


def scores_of(records: Records, roles: Roles) -> dict[str, Numbers]:
    return {metric: records.numbers(name) for metric, name in roles.scores.items()}


def unknown_of(records: Records, roles: Roles) -> dict[str, Numbers]:
    return {name: records.numbers(path, lenient=True) for name, path in roles.unknown.items()}


def _outcomes(records: Records, roles: Roles) -> _Outcomes:
    scores = scores_of(records, roles)
    unknown = unknown_of(records, roles)
    passed, pass_from = _pass_flag(records, roles, scores)
    errored, skipped = _errored_and_skipped(records, roles, passed)
    if passed is None and not scores:
        if len(errored | skipped) == records.size:
            passed = [None] * records.size
        elif not unknown:
            problem = f"No field of {quote(records.file)} says how a case did."
            fix = "Say which does with --field passed=NAME or --field score=NAME."
            problem += f" Its fields are {records.listed()}."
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
    for column in (*columns, *unknown.values()):
        for row in skipped | errored:
            column[row] = None
    if not columns:
        return _Outcomes({}, (), outcome_columns(unknown, None, errored), errored)
    return _Outcomes(outcome_columns(scores, passed, errored), pass_from, dict(unknown), errored)


def _dissent(status: float | None, passed: float | None) -> float | None:
    return status if passed == 1 else 1.0


def _pass_flag(
    records: Records, roles: Roles, scores: dict[str, Numbers]
) -> tuple[Numbers | None, Names]:
    """The pass flag, and what stands in for it. Each of several flags is added to the scores."""
    fix = (
        "Write true or false, or leave it empty. If another field says it, add --field passed=NAME."
    )
    flags = {name: records.converted(name, _flag, fix) for name in roles.flags}
    if len(flags) == 1:
        [(name, passed)] = flags.items()
        said = set(per_distinct(word, records.column(name))) if name in roles.statuses else {"fail"}
        only_ran = not any(FLAG_WORDS[one] in (0, 0.5, 1) for one in said - RAN_WORDS)
        return passed, (name,) if only_ran else ()
    if flags:
        scores |= {
            name: list(flag) for name, flag in flags.items() if normalised_name(name) != "status"
        }
        return list(map(worst, *flags.values())), ()
    checks = {}
    for metric, name in roles.scores.items():
        if not records.totals and _is_right_or_wrong(records, name):
            right = 0 if meaning(metric) is Meaning.LOWER else 1
            checks[metric] = converted(scores[metric], partial(_are_equal, right))
    return (list(all_pass(list(checks.values()))) if checks else None), tuple(checks)


def _flag(value: object) -> float | None:
    if word(value) not in FLAG_WORDS:
        raise ValueError("not a pass or a fail")
    return FLAG_WORDS[word(value)]


def worst(*flags: float | None) -> float | None:
    return min((flag for flag in flags if flag is not None), default=None)


def _are_equal(right: float, values: Column) -> list[float | None]:
    return [float(value == right) if is_scored(value) else value for value in values]


def _is_right_or_wrong(records: Records, name: str) -> bool:
    if name in records.averaged:
        return last_step(name) != "score"
    sample = records.sample(name)
    said = {word(value) for value in sample if isinstance(value, bool | str)}
    has_verdict = any(FLAG_WORDS.get(one) in (0, 1) and not one[0].isdigit() for one in said)
    return has_verdict and said <= FLAG_WORDS.keys()


def _errored_and_skipped(
    records: Records, roles: Roles, passed: Numbers | None
) -> tuple[set[int], set[int]]:
    errored: set[int] = set()
    skipped: set[int] = set()
    errors = records.column(roles.fields["error"]) if "error" in roles.fields else []
    for row in compress(count(), errors):
        error = errors[row]
        # Beside a failure, text is the message of a check, unless a provider wrote it.
        is_message = passed and passed[row] == 0 and not _is_yes(error)
        if word(error) not in _NO_ERROR and (not is_message or is_outage(as_text(error))):
            errored.add(row)
    for name in {*roles.statuses, *roles.flags}:
        said = per_distinct(word, records.column(name))
        odd = {one for one in set(said) if one in SKIP_WORDS or FLAG_WORDS.get(one) is ERRORED}
        for row in compress(count(), map(odd.__contains__, said if odd else ())):
            (skipped if said[row] in SKIP_WORDS else errored).add(row)
    return errored, skipped


def labels(records: Records, roles: Roles) -> list[Labels] | None:
    names = [roles.fields.get(role, "") for role in Labels.__struct_fields__]
    if not any(names):
        return None
    if not any(names[1:]):
        return per_distinct(lambda level: make_labels(level, None, None), records.column(names[0]))
    columns = [records.column(name) if name else [None] * records.size for name in names]
    return per_distinct(lambda row: make_labels(*row), list(zip(*columns, strict=True)))


def usage(records: Records, roles: Roles) -> dict[str, Column]:
    """Usage never decides a pass, so a value that is no number is left out, and not refused."""
    found = [role for role in USAGE if role in roles.fields]
    return {role: records.numbers(roles.fields[role], lenient=True) for role in found}
