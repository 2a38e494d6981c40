"""Groups of cases that were low in the very same runs, too many for it to be chance."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from eval_compare.core.statistics.levels import Record, known
from eval_compare.core.statistics.tail import upper_tail

_COINCIDENCE = 0.001
_FEWEST_CASES = 3
_OUTAGE_SHARE = 0.25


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


def shared_patterns(patterns: Mapping[Pattern, int], cases: int) -> set[Pattern]:
    """Those of the counted patterns that show a real change on the branch, or an outage."""
    by_shape: Counter[tuple[int, int]] = Counter()
    for pattern, count in patterns.items():
        by_shape[len(pattern.low), len(pattern.high)] += count
    shared = set()
    for pattern, count in patterns.items():
        if count < _FEWEST_CASES:
            continue
        # A few cases that fail together in one bad run are part of the noise.
        if not _lasts(pattern) and count < _OUTAGE_SHARE * cases:
            continue
        lows, highs = len(pattern.low), len(pattern.high)
        ways = math.comb(lows + highs, lows)
        chance = upper_tail({((1, 1 / ways),): by_shape[lows, highs]}, count)
        if chance * ways < _COINCIDENCE:
            shared.add(pattern)
    return shared


def _lasts(pattern: Pattern) -> bool:
    """The low runs are one unbroken stretch: of two runs or more, or up to the newest run."""
    newest, oldest = pattern.low[0], pattern.low[-1]
    unbroken = not any(newest < run < oldest for run in pattern.high)
    return unbroken and (oldest > newest or newest < pattern.high[0])


def is_one_stretch(runs: Sequence[int]) -> bool:
    """Two or more runs in a row, and no others."""
    return len(runs) > 1 and runs[-1] - runs[0] + 1 == len(runs)
