"""A table from rows whose fields have roles: our own format, home-made files, and the tools built on them."""

import sys
from itertools import compress, count

from eval_compare.core.columns import blank
from eval_compare.core.matching.passing import all_pass
from eval_compare.core.runs import (
    ERRORED,
    USAGE,
    Column,
    Evidence,
    Labels,
    Names,
    Table,
    as_text,
    plain,
)
from eval_compare.errors import EvalCompareError, quote
from eval_compare.readers.columns import is_numbering, make_labels, outcome_columns, per_distinct
from eval_compare.readers.generic.records import Records
from eval_compare.readers.generic.roles import Roles
from eval_compare.readers.generic.vocabulary import (
    FLAG_WORDS,
    OUTCOME_WORDS,
    ROLES,
    SKIP_WORDS,
    lower_is_better,
    word,
)

_NO_ERROR = {"", "none", "null", "false", "no", "0", "0.0", "na", "n/a", "nan", "-", "[]", "{}"}


def build(records: Records, roles: Roles, format_name: str) -> Table:
    def column(role: str) -> list[object] | None:
        return records.column(roles.fields[role]) if role in roles.fields else None

    ids = _ids(records, roles)
    numbered = "input" in roles.fields and (ids[0] or "").isdigit() and is_numbering(ids)
    inputs = column("input") if numbered or None in ids else None
    tiebreaks = column("expected") if "id" not in roles.fields else None
    outcomes, pass_from = _outcomes(records, roles)
    texts = [records.cells(roles.fields.get(role)) for role in Evidence.__struct_fields__]
    around = {plain(key): value for key, value in records.context.items() if isinstance(value, str)}
    model, suite = (
        next((around[name] for name in ROLES[role] if name in around), "")
        for role in ("model", "suite")
    )
    models, suites, trials = column("model"), column("suite"), column("trial")
    return Table(
        file=records.file,
        format=format_name,
        fields=roles.describe(records),
        ids=ids,
        id_kind="numbers" if numbered else "names",
        inputs=inputs,
        tiebreaks=tiebreaks,
        models=per_distinct(_name, models) if models else [model] * records.size,
        trials=per_distinct(_name, trials) if trials else False,
        outcomes=outcomes,
        pass_from=pass_from,
        lower_is_better={name: True for name in roles.scores if lower_is_better(name)},
        labels=labels(records, roles),
        usage=usage(records, roles),
        evidence=lambda row: Evidence(*[own(row) for own in texts[:5]]),
        lines=records.lines,
        suites=tuple(sorted(set(per_distinct(_name, suites) if suites else [suite]) - {""})),
        aggregate=records.aggregate,
    )


def _name(value: object) -> str:
    """7, 7.0 and "7" are one name, and "007" is another."""
    if isinstance(value, float) and (value.is_integer() or value != value):
        return str(int(value)) if value == value else ""
    return sys.intern(str(value) if isinstance(value, int) else as_text(value).strip())


def _ids(records: Records, roles: Roles) -> list[str | None]:
    given = records.column(roles.fields["id"]) if "id" in roles.fields else records.keys
    inputs = records.cells(roles.fields.get("input"))
    if given is None and "input" not in roles.fields:
        problem = (
            f"No field of {quote(records.file)} names the case. Its fields are {records.found()}."
        )
        raise EvalCompareError("unrecognised", problem, "Say which does with --field id=NAME.")
    ids: list[str | None] = [
        (value.strip() if type(value) is str else _name(value)) or None
        for value in given or [""] * records.size
    ]
    for row in range(records.size) if None in ids else ():
        if ids[row] is None and not inputs(row):
            problem = f"{records.place(row)} has no case id."
            raise EvalCompareError(
                "unreadable", problem, "Give it one, or remove the row if it is a total or a note."
            )
    return ids


def _flag(value: object) -> float | None:
    if word(value) not in FLAG_WORDS:
        raise ValueError("not a pass or a fail")
    return FLAG_WORDS[word(value)]


def scores_of(records: Records, roles: Roles) -> dict[str, list[float | None]]:
    return {metric: records.numbers(name) for metric, name in roles.scores.items()}


def _outcomes(records: Records, roles: Roles) -> tuple[dict[str, Column], Names]:
    scores = scores_of(records, roles)
    passed = None
    pass_from: Names = ()
    if "passed" in roles.fields:
        fix = "Write true or false, or leave it empty. If another field says it, add --field passed=NAME."
        passed = records.converted(roles.fields["passed"], _flag, fix)
        if roles.fields["passed"] in roles.statuses and _only_says_it_ran(
            records.column(roles.fields["passed"])
        ):
            pass_from = (roles.fields["passed"],)
    elif pass_from := tuple(
        own for own, name in roles.scores.items() if _is_right_or_wrong(records.column(name))
    ):
        passed = list(all_pass([scores[metric] for metric in pass_from]))
    elif not scores:
        if "error" not in roles.fields and not roles.statuses:
            problem = f"No field of {quote(records.file)} says how a case did. Its fields are {records.found()}."
            raise EvalCompareError(
                "unrecognised",
                problem,
                "Say which does with --field passed=NAME or --field score=NAME.",
            )
        passed = [None] * records.size

    errored: set[int] = set()
    skipped: set[int] = set()
    if "error" in roles.fields:
        errors = records.column(roles.fields["error"])
        errored.update(
            row for row in compress(count(), errors) if word(errors[row]) not in _NO_ERROR
        )
    for name in {*roles.statuses, roles.fields.get("passed", "")} - {""}:
        words = per_distinct(word, records.column(name))
        if odd := {
            own for own in set(words) if own in SKIP_WORDS or OUTCOME_WORDS.get(own) is ERRORED
        }:
            for row in compress(count(), map(odd.__contains__, words)):
                (skipped if words[row] in SKIP_WORDS else errored).add(row)
    columns = [*scores.values(), *([passed] if passed else [])]
    for row in skipped - errored:
        for own in columns:
            own[row] = None
    # A row with nothing in it, and no word that it was skipped, is an outage.
    errored |= blank(columns, records.size) - skipped
    return outcome_columns(scores, passed, errored), pass_from


def _only_says_it_ran(column: list[object]) -> bool:
    return all(
        own in ("ok", "success") or FLAG_WORDS[own] not in (0, 1)
        for own in set(per_distinct(word, column))
    )


def _is_right_or_wrong(column: list[object]) -> bool:
    if not isinstance(
        next((value for value in column if value not in (None, "")), None), bool | str
    ):
        return False
    return all(word(value) in OUTCOME_WORDS for value in column) and any(
        OUTCOME_WORDS[word(value)] in (0, 1) for value in column
    )


def labels(records: Records, roles: Roles) -> list[Labels] | None:
    names = [roles.fields.get(role) for role in Labels.__struct_fields__]
    if not any(names):
        return None
    if not any(names[1:]):
        return per_distinct(
            lambda severity: make_labels(severity, None, None), records.column(names[0] or "")
        )
    columns = [records.column(name) if name else [None] * records.size for name in names]
    return per_distinct(lambda own: make_labels(*own), list(zip(*columns, strict=True)))


def usage(records: Records, roles: Roles) -> dict[str, Column]:
    """Usage never decides a pass, so a value that is no number is left out, not refused."""

    def lenient(value: object) -> float | None:
        try:
            return records.number(
                value.replace(",", "")
                if isinstance(value, str) and records.comma_separated
                else value
            )
        except (ValueError, OverflowError):
            return None

    fields = {role: roles.fields[role] for role in USAGE if role in roles.fields}
    return {
        role: records.floats(name) or per_distinct(lenient, records.column(name))
        for role, name in fields.items()
    }
