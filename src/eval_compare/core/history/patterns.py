"""The runs in which one case was low, and those in which it was high."""

from bisect import bisect_left
from functools import lru_cache
from typing import NamedTuple

from eval_compare.core.history.series import Record, known


class Pattern(NamedTuple):
    low: tuple[int, ...]
    high: tuple[int, ...]


def pattern_of(record: Record) -> Pattern | None:
    """The runs at a case's lower and higher level, where it has two levels that are well apart."""
    values = sorted(known(record))
    if not values or values[0] == values[-1]:
        return None
    middle = (values[0] + values[-1]) / 2
    lows = bisect_left(values, middle)
    gap = values[lows] - values[lows - 1]
    if gap <= max(values[lows - 1] - values[0], values[-1] - values[lows]):
        return None
    return _pattern(tuple([None if value is None else value < middle for value in record]))


@lru_cache(maxsize=65536)
def _pattern(is_low: tuple[bool | None, ...]) -> Pattern:
    return Pattern(
        low=tuple(run for run, low in enumerate(is_low) if low),
        high=tuple(run for run, low in enumerate(is_low) if low is False),
    )
