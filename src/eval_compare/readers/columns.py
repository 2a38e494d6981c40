"""Small tools with which every reader builds its columns."""

import re
import string
from collections.abc import Callable, Iterable, Mapping, MutableSequence, Sequence
from functools import cache
from itertools import chain, repeat
from typing import Any, TypeVar

import msgspec

from eval_compare.core.model import sparse
from eval_compare.core.model.runs import ERRORED, PASSED, Column, Labels, Names
from eval_compare.core.model.text import as_text

T = TypeVar("T")
U = TypeVar("U")

Numbers = MutableSequence[float | None]
"""A column that a reader is still filling."""

NULL = msgspec.Raw(b"null")
"""The value of a field that is kept as JSON text, where it is absent or no longer needed."""


class Shape(msgspec.Struct, gc=False):
    """The base of every decoded shape. Fields that are not declared are skipped, which is fast."""


class Metadata(msgspec.Struct, frozen=True, gc=False):
    """A row's labels as written. It is frozen, so that equal ones are found by their hash."""

    severity: Any = None
    tags: Any = None
    flags: Any = None
    category: Any = None
    capitalised: Any = msgspec.field(default=None, name="Severity")


AnyMetadata = Metadata | list[Any] | str | float | bool | None


def per_distinct(convert: Callable[[T], U], values: Sequence[T]) -> list[U]:
    """Converts each distinct value once, so that equal results are also stored once."""
    try:
        return list(map(cache(convert), values))
    except TypeError:
        keys = list(map(msgspec.json.encode, values))
    distinct = dict(zip(keys, values, strict=True))
    converted = {key: convert(value) for key, value in distinct.items()}
    return list(map(converted.__getitem__, keys))


def names(value: object) -> Names:
    """A list of names, written as a list, as `a, b`, as `['a', 'b']` or as an object of flags."""
    items = []
    if isinstance(value, dict):
        for key, item in value.items():
            if item:
                items.append(key if item is True else f"{key}: {as_text(item)}")
    elif isinstance(value, list | tuple):
        items = [as_text(item) for item in value]
    elif value:
        items = [part.strip("[]'\" ") for part in re.split(r"[,;|]", as_text(value))]
    return tuple(sorted({item.strip() for item in items} - {""}))


def make_labels(severity: object, tags: object, flags: object, category: object = None) -> Labels:
    is_nan = severity != severity
    level = "" if is_nan else as_text(severity).strip()
    return Labels(level or None, tuple(sorted({*names(tags), *names(category)})), names(flags))


def labels_of(metadata: Sequence[AnyMetadata]) -> list[Labels]:
    def convert(given: AnyMetadata) -> Labels:
        if not isinstance(given, Metadata):
            return Labels()
        severity = given.capitalised if given.severity is None else given.severity
        return make_labels(severity, given.tags, given.flags, given.category)

    return per_distinct(convert, metadata)


def transposed(rows: Sequence[dict[str, T]]) -> dict[str, MutableSequence[T | None]]:
    """A column for each name. Where rows have few names in common, the columns are sparse."""
    objects = sparse.held(rows)
    keys = sorted(set[str]().union(*objects))
    values = sum(map(len, objects))
    if objects is rows and not sparse.is_worthwhile(rows=len(rows) * len(keys), values=values):
        return {key: list(map(dict.get, rows, repeat(key))) for key in keys}
    cells: dict[str, dict[int, T]] = {key: {} for key in keys}
    for row, found in sparse.numbered(rows):
        for key, value in found.items():
            if value is not None:
                cells[key][row] = value
    return {key: sparse.column_of(len(rows), cells[key]) for key in keys}


def outcome_columns(
    scores: Mapping[str, Numbers],
    passed: Numbers | None = None,
    errored: Iterable[int] = (),
) -> dict[str, Column]:
    """What a tool wrote for an errored row is no outcome."""
    columns = {
        (f"{name} score" if name == PASSED else name): column for name, column in scores.items()
    }
    if passed is not None:
        columns[PASSED] = passed
    for row in errored:
        for column in columns.values():
            column[row] = ERRORED
    return dict(columns)


def seconds_to_ms(column: Iterable[float | None]) -> list[float | None]:
    return [value and value * 1000 for value in column]


def total(*parts: float | None) -> float | None:
    """Returns None where no part is known."""
    known = [part for part in parts if part is not None]
    return sum(known) if known else None


def is_numbering(ids: Iterable[object]) -> bool:
    """Whether ids are 1 to N, or 0 to N-1, in any order and after any shared prefix."""
    names = map(str, ids)
    first = next(names, "")
    prefix = first.rstrip(string.digits)
    digits = map(str.removeprefix, chain([first], names), repeat(prefix))
    try:
        numbers = set(map(int, digits))
    except ValueError:
        return False
    return min(numbers) in (0, 1) and max(numbers) - min(numbers) + 1 == len(numbers)
