"""Work on arrays in which NaN is a value that is missing."""

from collections.abc import Hashable, Sequence
from itertools import count
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

T = TypeVar("T", bound=np.generic)
Value = TypeVar("Value", bound=Hashable)

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]

ABSENT = -1
"""Stands for the number of a row or a case that is not there."""


def where(mask: Bools) -> list[int]:
    """Returns the positions that are true."""
    positions: list[int] = np.flatnonzero(mask).tolist()
    return positions


def divided(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """Returns the quotients, and NaN where the divisor is 0."""
    quotients: Floats = np.divide(top, np.where(np.equal(bottom, 0), np.nan, bottom))
    return quotients


def row_any(mask: Bools) -> Bools:
    return np.asarray(mask.any(axis=1))


def row_counts(values: Floats) -> Ints:
    counts: Ints = np.isfinite(values).sum(axis=1)
    return counts


def row_means(values: Floats) -> Floats:
    return divided(np.nansum(values, axis=1), row_counts(values))


def row_squares(values: Floats) -> Floats:
    """Returns each row's sum of squares about its mean."""
    squares: Floats = np.nansum((values - row_means(values)[:, None]) ** 2, axis=1)
    return squares


def row_lowest(values: Floats) -> Floats:
    lowest: Floats = np.fmin.reduce(values, axis=1)
    return lowest


def row_highest(values: Floats) -> Floats:
    highest: Floats = np.fmax.reduce(values, axis=1)
    return highest


def row_middles(values: Floats) -> tuple[Floats, Floats]:
    """Returns each row's lower and upper median."""
    ordered, counts = np.sort(values, axis=1), row_counts(values)
    return from_each_row(ordered, (counts - 1) // 2), from_each_row(ordered, counts // 2)


def row_firsts(values: Floats) -> Floats:
    """Returns each row's first value that is not missing."""
    return from_each_row(values, np.isfinite(values).argmax(axis=1))


def from_each_row(values: NDArray[T], columns: Ints) -> NDArray[T]:
    return values[np.arange(len(values)), columns]


def places_of(wanted: Ints, ascending: Ints) -> Ints:
    """Returns the positions in `ascending` of those wanted numbers that it has."""
    if not len(ascending):
        return ascending
    places = np.searchsorted(ascending, wanted).clip(max=len(ascending) - 1)
    found: Ints = places[ascending[places] == wanted]
    return found


def distinct(numbers: Ints) -> Ints:
    """Returns each number once, in order. `np.unique` hashes, which is many times slower."""
    ascending = np.sort(numbers)
    return ascending[np.flatnonzero(np.diff(ascending, prepend=ABSENT))]


def positions_by_value(values: Sequence[Value]) -> dict[Value, Ints]:
    """Returns the positions at which each value stands, in order."""
    numbers = dict(zip(dict.fromkeys(values), count()))
    numbered = np.fromiter(map(numbers.__getitem__, values), np.intp)
    parts = np.split(np.argsort(numbered, kind="stable"), np.bincount(numbered).cumsum())
    return dict(zip(numbers, parts, strict=False))
