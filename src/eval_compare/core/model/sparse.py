"""Columns that are empty in nearly every row, as where each case has a metric of its own.

A sparse column can stand wherever a list can, so code that does not know of it is right, and only
slow. Work that is done for every column goes through the functions here, which take either kind.
"""

from collections.abc import Callable, Iterable, Iterator, MutableSequence, Sequence
from itertools import compress, count, repeat
from operator import is_not
from typing import Any, TypeVar

_ROWS_PER_VALUE = 20
"""The sparseness from which skipping empty rows in Python beats passing over them in C."""

T = TypeVar("T")


class Sparse(MutableSequence[Any]):
    """A column in which a row that is not in `cells` holds None. It grows only by `extend`."""

    def __init__(self, size: int, cells: dict[int, Any]) -> None:
        self._rows = range(size)
        self.cells = cells

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[Any]:
        return map(self.cells.get, self._rows)

    def __getitem__(self, row: int | slice) -> Any:
        if isinstance(row, slice):
            return list(map(self.cells.get, self._rows[row]))
        return self.cells.get(self._rows[row])

    def __setitem__(self, row: Any, value: Any) -> None:
        if value is None:
            self.cells.pop(self._rows[row], None)
        else:
            self.cells[self._rows[row]] = value

    def extend(self, values: Iterable[Any]) -> None:
        part = values if isinstance(values, Sequence) else list(values)
        start = len(self)
        self._rows = range(start + len(part))
        for row, value in numbered(part):
            self[start + row] = value

    def __delitem__(self, row: int | slice) -> None:
        raise TypeError("A column's rows keep their places.")

    def insert(self, index: int, value: Any) -> None:
        raise TypeError("A column's rows keep their places.")


def is_worthwhile(*, rows: int, values: int) -> bool:
    return rows > _ROWS_PER_VALUE * values


def column_of(size: int, cells: dict[int, Any]) -> MutableSequence[Any]:
    """Returns a sparse column where that is worthwhile, and otherwise a list."""
    column = Sparse(size, cells)
    return column if is_worthwhile(rows=size, values=len(cells)) else list(column)


def numbered(column: Sequence[T]) -> Iterable[tuple[int, T]]:
    """Returns the rows with their values, in order. Empty rows may be left out."""
    if isinstance(column, Sparse):
        return sorted(column.cells.items())
    return enumerate(column)


def held(column: Sequence[T]) -> Sequence[T]:
    """Returns the values, in order. Empty rows may be left out."""
    if isinstance(column, Sparse):
        return [value for _, value in numbered(column)]
    return column


def converted(
    column: Sequence[Any], convert: Callable[[Sequence[Any]], list[T]]
) -> MutableSequence[T]:
    """A column of the same kind. `convert` is given what is `held`, and returns as many values."""
    values = convert(held(column))
    if isinstance(column, Sparse):
        cells = zip(sorted(column.cells), values, strict=True)
        return Sparse(len(column), {row: value for row, value in cells if value is not None})
    return values


def copied(column: Sequence[T]) -> MutableSequence[T]:
    return converted(column, list)


def filled_rows(column: Sequence[object]) -> Iterable[int]:
    """The positions that hold anything but None, in order."""
    if isinstance(column, Sparse):
        return sorted(column.cells)
    return compress(count(), map(is_not, column, repeat(None)))


def by_row(columns: Sequence[Sequence[T]]) -> Iterable[Sequence[T]]:
    """Returns each row's values, in no set order. Those that are None may be left out."""
    if not any(isinstance(column, Sparse) for column in columns):
        return zip(*columns, strict=True)
    rows: list[list[T]] = [[] for _ in range(len(columns[0]))]
    for column in columns:
        for row, value in numbered(column):
            rows[row].append(value)
    return rows
