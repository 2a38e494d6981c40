"""Cases that stayed low for longer, or went low together in greater number, than chance allows."""

import math
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from eval_compare.core.history.patterns import Pattern, pattern_of
from eval_compare.core.history.series import Series
from eval_compare.core.model.runs import PASSED

_RUNS_TO_KNOW_A_SCORE = 8
_NEIGHBOURS = 12


class LowStretch(NamedTuple):
    """An unbroken stretch of runs in which one case was at the lower of its two levels."""

    row: int
    low: list[int]
    """Its columns."""
    pattern: Pattern
    """Of the case's whole record."""

    @property
    def before(self) -> list[int]:
        """The runs that led up to it, if the case mostly did well in them."""
        earlier = [column for column in _scored(self.pattern) if column < self.low[0]]
        return self._if_high(earlier[-_NEIGHBOURS:])

    @property
    def after(self) -> list[int]:
        """The runs that followed it, if the case mostly did well in them."""
        later = [column for column in _scored(self.pattern) if column > self.low[-1]]
        return self._if_high(later[:_NEIGHBOURS])

    def _if_high(self, columns: list[int]) -> list[int]:
        highs = len(set(columns).intersection(self.pattern.high))
        return columns if highs > len(columns) / 2 or highs >= _NEIGHBOURS / 3 else []

    @property
    def is_open(self) -> bool:
        return self.low[-1] > self.pattern.high[-1]

    @property
    def is_only_one(self) -> bool:
        return len(self.low) == len(self.pattern.low)

    @property
    def other_lows(self) -> int:
        """One other stretch is a break that was repaired, and counts once however long it was."""
        others = sorted(set(self.pattern.low).difference(self.low))
        if not others:
            return 0
        between = range(others[0], others[-1])
        is_unbroken = not any(column in between for column in self.pattern.high)
        return 1 if is_unbroken else len(others)


def find_low_stretches(
    series: Series, chance: float, is_serious: Callable[[str], bool]
) -> list[LowStretch]:
    """`chance` is how often an unchanged series may have any."""
    patterns = _patterns(series)
    # In an unchanged system cases rise as often as they drop, so the rises measure its noise.
    risen = sum(pattern.low[0] < pattern.high[-1] for pattern in patterns.values())
    flakiness = (risen + 1) / (len(series.records) + 1)

    together: dict[tuple[int, bool], list[LowStretch]] = {}
    found: dict[tuple[int, int], LowStretch] = {}
    for row, pattern in patterns.items():
        for stretch in _lasting_stretches(row, pattern):
            if _is_plain_break(stretch, series) and is_serious(series.keys[row]):
                found[row, stretch.low[0]] = stretch
            together.setdefault((stretch.low[0], stretch.is_open), []).append(stretch)

    for (_, is_open), low_stretches in together.items():
        # A stretch that is over could have been anywhere. An open one ends at the newest run.
        places = 2 if is_open else 2 * len(series.columns)
        for stretch in _unlikely(low_stretches, len(series.records), flakiness, chance / places):
            found[stretch.row, stretch.low[0]] = stretch
    return list(found.values())


def _patterns(series: Series) -> dict[int, Pattern]:
    patterns = {}
    for row, record in series.moved.items():
        pattern = pattern_of(record)
        if pattern is None:
            continue
        high, low = series.values(row, [pattern.high[0], pattern.low[0]])
        if high - low > series.rounding:
            patterns[row] = pattern
    return patterns


def _scored(pattern: Pattern) -> list[int]:
    return sorted(pattern.low + pattern.high)


def _lasting_stretches(row: int, pattern: Pattern) -> Iterator[LowStretch]:
    scored = _scored(pattern)
    for is_low, columns in groupby(scored, key=set(pattern.low).__contains__):
        if is_low:
            low = list(columns)
            if len(low) > 1 or low[-1] == scored[-1]:
                yield LowStretch(row, low, pattern)


def _is_plain_break(stretch: LowStretch, series: Series) -> bool:
    """Of a case that is not flaky. For a serious one that is enough, as it is in the verdict."""
    is_known = series.metric == PASSED or len(stretch.pattern.high) >= _RUNS_TO_KNOW_A_SCORE
    # Two single failures are how a flaky case begins.
    is_second_break = stretch.other_lows == 1 and len(stretch.pattern.low) > 2
    return stretch.is_open and is_known and (stretch.is_only_one or is_second_break)


def _unlikely(
    low_stretches: list[LowStretch], cases: int, flakiness: float, chance: float
) -> list[LowStretch]:
    """Of stretches that began in one run, the group that chance explains least, if it does not."""
    ranked = sorted((_log_chance(stretch, flakiness), stretch) for stretch in low_stretches)
    best, size = math.log(chance), 0
    log_ways = 0.0
    for count, (log_chance, _) in enumerate(ranked, start=1):
        log_ways += math.log((cases - count + 1) / count)
        log_expected = log_ways + count * log_chance
        if log_expected < best:
            best, size = log_expected, count
    return [stretch for _, stretch in ranked[:size]]


def _log_chance(stretch: LowStretch, flakiness: float) -> float:
    """Of so many low runs in a row, given the case's other runs. Each makes the next likelier."""
    length = len(stretch.low)
    lows = stretch.other_lows + flakiness
    runs = stretch.other_lows + len(stretch.pattern.high)
    ways_low = math.lgamma(lows + length) - math.lgamma(lows)
    return ways_low - math.lgamma(runs + length) + math.lgamma(runs)
