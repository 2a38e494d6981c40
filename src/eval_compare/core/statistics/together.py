"""Cases that the base branch broke or fixed, as opposed to those that are flaky."""

import math
from typing import NamedTuple

import numpy as np

from eval_compare.core.model.arrays import Bools, Floats, row_highest, row_lowest
from eval_compare.core.statistics.tail import chance_of_at_least

_COINCIDENCE = 0.001
_FEWEST_CASES = 3
_OUTAGE_SHARE = 0.25
_LONG_BREAK = 9
"""Runs in a row. A flaky case often fails a few."""


class TwoLevels(NamedTuple):
    """The runs at a case's lower and higher level. It has neither unless they are well apart."""

    is_low: Bools
    is_high: Bools

    @property
    def is_low_now(self) -> Bools:
        is_low_now: Bools = self.is_low.argmax(axis=1) < self.is_high.argmax(axis=1)
        return is_low_now

    @property
    def since_the_fix(self) -> Bools:
        """Returns the high runs that are newer than every low one."""
        return self.is_high & ~np.logical_or.accumulate(self.is_low, axis=1)


def two_levels(base: Floats) -> TwoLevels:
    lowest, highest = row_lowest(base), row_highest(base)
    middle = ((lowest + highest) / 2)[:, None]
    is_low, is_high = base < middle, base >= middle
    top_of_lows = row_highest(np.where(is_low, base, np.nan))
    bottom_of_highs = row_lowest(np.where(is_high, base, np.nan))
    widest = np.maximum(top_of_lows - lowest, highest - bottom_of_highs)
    are_apart = (bottom_of_highs - top_of_lows > widest)[:, None]
    return TwoLevels(is_low & are_apart, is_high & are_apart)


def is_one_stretch(is_low: Bools, is_scored: Bools) -> Bools:
    """Returns whether each case was low in two or more runs in a row, and in no others."""
    from_first = np.logical_or.accumulate(is_low, axis=1)
    to_last = np.logical_or.accumulate(is_low[:, ::-1], axis=1)[:, ::-1]
    is_broken_up = (from_first & to_last & is_scored & ~is_low).any(axis=1)
    is_one: Bools = (is_low.sum(axis=1) > 1) & ~is_broken_up
    return is_one


def fixed_after_long(levels: TwoLevels) -> Bools:
    """Returns the cases that were low for many runs in a row, and have been high since."""
    since = levels.since_the_fix
    before_the_break = np.logical_or.accumulate(levels.is_high & ~since, axis=1)
    length = (levels.is_low & ~before_the_break).sum(axis=1)
    was_fixed: Bools = since.any(axis=1) & (length >= _LONG_BREAK)
    return was_fixed


def changed_together(levels: TwoLevels) -> Bools:
    """Returns the cases that were low in the very same runs as too many others to be chance."""
    lows, highs = levels.is_low.sum(axis=1), levels.is_high.sum(axis=1)
    signs = levels.is_high.astype(np.int8) - levels.is_low
    alike: dict[bytes, list[int]] = {}
    for row in np.flatnonzero(lows).tolist():
        alike.setdefault(signs[row].tobytes(), []).append(row)

    is_only_newest = levels.is_low_now & (lows == 1)
    lasts = is_only_newest | is_one_stretch(levels.is_low, levels.is_low | levels.is_high)
    changed = np.zeros(len(signs), bool)
    for rows in alike.values():
        first = rows[0]
        if len(rows) < _FEWEST_CASES:
            continue
        # A few cases that fail together in one bad run are part of the noise.
        is_outage = len(rows) >= _OUTAGE_SHARE * len(signs)
        if not is_outage and not lasts[first]:
            continue
        ways = math.comb(lows[first] + highs[first], lows[first])
        could_have = np.count_nonzero((lows == lows[first]) & (highs == highs[first]))
        changed[rows] = _is_beyond_chance(len(rows), int(could_have), ways)
    return changed


def _is_beyond_chance(alike: int, cases: int, ways: int) -> bool:
    """Returns whether so many cases would hardly share one of `ways` equally likely patterns."""
    ways = min(ways, 10**5)  # The tail has no digits for more.
    chances = np.tile([1 - 1 / ways, 1 / ways], (cases, 1))
    return chance_of_at_least(chances, alike) * ways < _COINCIDENCE
