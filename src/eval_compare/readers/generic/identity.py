"""Which case each row belongs to, and which set-up of the system it ran on."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import repeat
from typing import Literal, NoReturn

from eval_compare.core.model.text import as_text, normalised_name
from eval_compare.errors import EvalCompareError, quote
from eval_compare.readers.columns import is_numbering, per_distinct
from eval_compare.readers.generic.measures import Meaning, is_outcome, meaning
from eval_compare.readers.generic.records import Records
from eval_compare.readers.generic.roles import Roles
from eval_compare.readers.generic.vocabulary import GROUPS, LABELS, ROLES, last_step, words

_TIME = re.compile(r"\d{4}-?\d\d-?\d\d([T _-]\d|$)|1\d{9}(\d{3}|\.\d+)?$")
_OF_THE_RUN = {*ROLES["trial"], "commit", "sha"}
_OF_THE_ANSWER = {*ROLES["output"], *ROLES["reason"], "error"}
_MAY_ALSO_NAME = ("input", "tags", "suite", "model")


def complete(records: Records, roles: Roles, *, repeats: bool) -> None:
    """Finds the id and the set-up by their values, where no name says which fields they are."""
    if not records.keys and not roles.fields.keys() & {"id", "input"}:
        _choose_id(records, roles, repeats=repeats)
    if repeats or records.repeated:
        return
    set_up = _set_up(records, roles, _naming_columns(records, roles))
    if set_up and normalised_name(set_up) in GROUPS:
        records.groups = names_in(records, set_up)
    elif set_up:
        roles.fields["set-up"] = set_up


def names_in(records: Records, field: str | None) -> list[str]:
    column = records.column(field)
    is_text = set(map(type, column)) == {str}
    return list(map(str.strip, column)) if is_text else per_distinct(_name, column)


def _name(value: object) -> str:
    """7, 7.0 and "7" are one name, and "007" is another."""
    if value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value) if isinstance(value, int) else as_text(value).strip()


def _is_time(records: Records, field: str) -> bool:
    return any(_TIME.match(str(first)) for first in records.sample(field)[:1])


def _naming_fields(records: Records, roles: Roles) -> list[str]:
    """Returns the fields that could name a case or a set-up, in the file's order."""
    used = {*roles.taken(), *roles.unknown.values(), *records.averaged}
    used -= {roles.fields.get(role) for role in _MAY_ALSO_NAME}
    found = []
    for field in records.columns:
        said = set(words(field))
        is_result = is_outcome(field) or bool(said & _OF_THE_ANSWER and "id" not in said)
        if not field or field in used or is_result or said & _OF_THE_RUN:
            continue
        kinds = records.kinds(field)
        if not kinds or kinds - {str, int, float} or _is_time(records, field):
            continue
        if meaning(field) is Meaning.CONTEXT or not records.is_numeric(field):
            found.append(field)
    return found


def _choose_id(records: Records, roles: Roles, *, repeats: bool) -> None:
    """Takes the first field that tells the rows apart, alone or with a set-up."""

    def likeliest_first(field: str) -> tuple[bool, bool, bool]:
        is_id = words(field)[-1:] == ("id",) and not records.looks_minted(field)
        is_weak = records.is_numeric(field) or records.looks_minted(field)
        return field == roles.fields.get("model"), not is_id, is_weak

    fields = sorted(_naming_fields(records, roles), key=likeliest_first)
    fields = [field for field in fields if "" not in names_in(records, field)]
    field = next((field for field in fields if _tells_rows_apart(records, roles, field)), None)
    if not field:
        field = max(fields, key=lambda field: len(set(names_in(records, field))), default=None)
        if not field or not (repeats or records.repeated):
            _refuse_unnamed(records, roles, field)
    # Any other text may be a user's question, which `show-text` must be able to hide.
    is_id = records.totals or words(field)[-1:] == ("id",) or records.is_numeric(field)
    roles.fields["id" if is_id else "input"] = field
    roles.found_by_values = field
    if roles.fields.get("model") == field:
        del roles.fields["model"]


def _tells_rows_apart(records: Records, roles: Roles, field: str) -> bool:
    names = names_in(records, field)
    columns = [names, *_naming_columns(records, roles)]
    if len(set(names)) == 1 < records.size:
        return False
    return _most_repeats(columns) == 1 or _set_up(records, roles, columns) is not None


def _refuse_unnamed(records: Records, roles: Roles, field: str | None) -> NoReturn:
    """`field` is the one that has the most names."""
    problem = f"No field of {quote(records.file)} names the case."
    problem += f" Its fields are {records.listed()}."
    fixes = ['Give each row a field "case_id" that is the same in every run.']
    if field:
        flags = f"--field {quote(f'id={field}')} --repeats"
        fixes.append(f"If rows with the same {quote(field)} are trials of one case, add {flags}.")
    if records.other_totals:
        key = records.other_totals[0]
        path = key if key.isascii() and key.isidentifier() else quote(key)
        fixes.append(f"To compare the totals instead, add --records {quote(path)}.")
    has_outcome = roles.flags or roles.scores
    raise EvalCompareError("ambiguous" if has_outcome else "unrecognised", problem, " ".join(fixes))


def _naming_columns(records: Records, roles: Roles) -> list[Sequence[str]]:
    """Returns the columns that are known to tell rows apart."""
    naming = ["id", "model", "trial"]
    if "id" not in roles.fields or _has_labels(roles):
        naming.append("input")
    columns = [names_in(records, roles.fields[role]) for role in naming if role in roles.fields]
    return [*columns, *filter(None, [records.keys, records.groups])]


def _most_repeats(columns: Sequence[Sequence[str]]) -> int:
    if len(set(columns[0])) == len(columns[0]):
        return 1
    return max(Counter(zip(*columns, strict=True)).values())


def _set_up(records: Records, roles: Roles, columns: list[Sequence[str]]) -> str | None:
    """Returns the field that has one value for each repeat of a case, such as "pipeline"."""
    most = _most_repeats(columns)
    if most == 1:
        return None
    for field in _naming_fields(records, roles):
        names = names_in(records, field)
        is_position = words(field)[-1:] in (("idx",), ("index",))
        if "" in names or is_position or not len(set(names)) == most <= len(set(columns[0])):
            continue
        if _most_repeats([*columns, names]) == 1:
            return field
    return None


def models(records: Records, roles: Roles) -> list[str]:
    fields = [roles.fields[role] for role in ("model", "set-up") if role in roles.fields]
    columns = [per_distinct(_name, records.column(field)) for field in fields]
    if len(columns) == 2:
        return [f"{model} / {set_up}" for model, set_up in zip(*columns, strict=True)]
    return columns[0] if columns else [""] * records.size


def ids(records: Records, roles: Roles) -> list[str | None]:
    """Returns None for a row that is known by its input."""
    given = names_in(records, roles.fields.get("id"))
    if records.keys and "id" not in roles.fields:
        given = list(map(str.strip, records.keys))
    found = [name or None for name in given]
    if None in found:
        inputs = records.column(roles.fields.get("input"))
        for row, name in enumerate(found):
            if name is None and inputs[row] in (None, ""):
                problem = f"{records.place(row)} has no case id."
                fix = "Give it one, or remove the row if it is a total or a note."
                raise EvalCompareError("unreadable", problem, fix)
    elif records.groups:
        return _within_groups(records, roles, found)
    return found


def _within_groups(records: Records, roles: Roles, ids: list[str | None]) -> list[str | None]:
    """Where two suites of one file use the same id, the suite is part of every id."""
    trials = names_in(records, roles.fields.get("trial"))
    rows = list(zip(ids, models(records, roles), trials, strict=True))
    groups = records.groups or []
    if len(set(rows)) == len(set(zip(rows, groups, strict=True))):
        return ids
    return [f"{group}/{name}" for group, name in zip(groups, ids, strict=True)]


def _has_labels(roles: Roles) -> bool:
    return last_step(roles.fields.get("id", "")) in LABELS and "input" in roles.fields


def id_kind(ids: list[str | None], roles: Roles) -> Literal["names", "labels", "numbers"]:
    # A number with a prefix is treated as any name is.
    if (_has_labels(roles) or str(ids[0]).isdigit()) and is_numbering(ids):
        return "numbers"
    return "labels" if _has_labels(roles) else "names"


def other_ids(records: Records, roles: Roles) -> Callable[[], dict[str, Sequence[str]]]:
    fields = set(_naming_fields(records, roles)) - {roles.fields.get("model")}
    columns = {field: records.columns[field] for field in sorted(fields)}
    return lambda: {field: list(map(_name, column)) for field, column in columns.items()}


def log_rows(records: Records, roles: Roles) -> Callable[[], list[tuple[object, object]]]:
    """Returns what `Table.log_rows` describes. Nothing that may stand for a run is in the case."""
    fields = [roles.fields.get(role) for role in ("id", "input", "model")]
    trial = roles.fields.get("trial", "")
    if "run" not in words(trial) or "trial" in roles.given:
        fields.append(trial)
    times = [records.columns[field] for field in records.columns if _is_time(records, field)]
    if times and roles.found_by_values:
        fields.remove(roles.found_by_values)
    columns = [records.columns[field] for field in fields if field]
    keys, groups, size = records.keys, records.groups, records.size

    def rows() -> list[tuple[object, object]]:
        places = [re.sub(r"[\W\dTZ]|run", "", group) for group in groups or [""] * size]
        cases = zip(places, keys or repeat(""), *(map(_name, one) for one in columns), strict=False)
        return list(zip(cases, times[0] if times else repeat(""), strict=False))

    return list if records.repeated else rows
