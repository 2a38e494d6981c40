"""Work on whole columns, done in C where it can be."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, count
from operator import ne
from typing import TypeGuard, TypeVar, cast

from eval_compare.core.model.sparse import Sparse, filled_rows, numbered

T = TypeVar("T")


def is_errored(value: float | None) -> bool:
    return value is not None and math.isnan(value)


def is_scored(value: float | None) -> TypeGuard[float]:
    return value is not None and not math.isnan(value)


def all_scored(values: Sequence[float | None]) -> TypeGuard[Sequence[float]]:
    """One sum is several times faster than a look at each value."""
    try:
        return not math.isnan(sum(cast("list[float]", values)))
    except TypeError:
        return False


def scored(values: Iterable[float | None]) -> list[float]:
    # Only an errored value differs from itself.
    return [value for value in values if value is not None and value == value]


def differing(left: Iterable[object], right: Iterable[object]) -> Iterator[int]:
    """The positions where two columns differ. An errored value differs even from itself."""
    return compress(count(), map(ne, left, right))


def errored_rows(column: Sequence[float | None]) -> Iterator[int]:
    if isinstance(column, Sparse):
        return (row for row, value in numbered(column) if is_errored(value))
    if all_scored(column):
        return iter(())
    return differing(column, column)


def blank(columns: Sequence[Sequence[object]], size: int) -> set[int]:
    """The positions where no column has a value."""
    if any(None not in column for column in columns if not isinstance(column, Sparse)):
        return set()
    return set(range(size)).difference(*map(filled_rows, columns))


def pick(column: Sequence[T], rows: Sequence[int]) -> list[T]:
    if isinstance(rows, range):
        part = column[rows.start : rows.stop]
        return part if isinstance(part, list) else list(part)
    return list(map(column.__getitem__, rows))


def joined(parts: Sequence[Sequence[T]]) -> Sequence[T]:
    return parts[0] if len(parts) == 1 else list(chain.from_iterable(parts))


def mean(values: Sequence[float]) -> float:
    """The same to the last bit in any order."""
    return math.fsum(values) / len(values)
