"""Cases that stayed low for longer, or went low together in greater number, than chance allows."""

import math
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from eval_compare.core.history.runs import Runs
from eval_compare.core.history.series import Series
from eval_compare.core.model.arrays import row_any, row_highest, row_lowest, where
from eval_compare.core.statistics.together import two_levels

_RUNS_TO_KNOW_A_SCORE = 8
_NEIGHBOURS = 12
_GROUP = 3
_COINCIDENCE = 0.005


class Break(NamedTuple):
    """Runs in a row in which one case was at the lower of its two levels."""

    row: int
    low: Runs
    high: Runs
    """All runs in which the case was at its higher level."""

    @property
    def is_open(self) -> bool:
        return self.low[-1] > self.high[-1]


class Edge(NamedTuple):
    """The beginning or the end of a break."""

    row: int
    run: int
    before: float
    after: float
    low_rate: float
    """How often the case is low by chance."""

    @property
    def is_down(self) -> bool:
        return self.after < self.before


def find_edges(series: Series, chance: float) -> list[Edge]:
    """Returns the breaks' edges. `chance` is how often an unchanged series may have a break."""
    by_row = _low_stretches(series)
    # In an unchanged system cases rise as often as they drop, so the rises measure its noise.
    risen = sum(not stretches[0].is_open for stretches in by_row.values())
    flakiness = (risen + 1) / (len(series.values) + 1)

    found: list[Break] = []
    # A known break no longer makes its case look flaky, which can bring out a group's other ones.
    while more := list(_unlikely(series, by_row, flakiness, chance, _GROUP if found else 1)):
        found += more
        for each in more:
            by_row[each.row].remove(each)

    flaky_share = sum(map(bool, by_row.values())) / len(series.values)
    edges: list[Edge] = []
    for each in found:
        lows = sum(len(other.low) for other in by_row[each.row])
        edges += _edges(series, each, (lows + flaky_share) / (lows + len(each.high)))
    return _gathered(series, edges)


def _edges(series: Series, found: Break, low_rate: float) -> Iterator[Edge]:
    """Yields the ends of a break beyond which the case did well, and not only by luck."""
    low, high = (float(series.values[found.row, runs].mean()) for runs in (found.low, found.high))
    scored = where(np.isfinite(series.values[found.row]))
    before = [run for run in scored if run < found.low[0]][-_NEIGHBOURS:]
    after = [run for run in scored if run > found.low[-1]][:_NEIGHBOURS]

    def did_well(runs: Runs) -> bool:
        highs = len(set(runs).intersection(found.high))
        return highs > len(runs) / 2 or highs >= _NEIGHBOURS / 3

    if did_well(before):
        yield Edge(found.row, found.low[0], high, low, low_rate)
    if did_well(after):
        yield Edge(found.row, after[0], low, high, low_rate)


def _low_stretches(series: Series) -> dict[int, list[Break]]:
    """Returns by row every stretch that could be a break, oldest first."""
    levels = two_levels(series.values)
    moves = row_highest(series.values) - row_lowest(series.values) > series.rounding
    by_row: dict[int, list[Break]] = {}
    for row in where(moves & row_any(levels.is_low)):
        low, high = where(levels.is_low[row]), where(levels.is_high[row])
        stretches = groupby(sorted(low + high), key=set(low).__contains__)
        by_row[row] = [Break(row, list(runs), high) for is_low, runs in stretches if is_low]
    return by_row


def _unlikely(
    series: Series, by_row: dict[int, list[Break]], flakiness: float, chance: float, fewest: int
) -> Iterator[Break]:
    together: dict[tuple[int, bool], list[tuple[float, Break]]] = {}
    for stretches in by_row.values():
        lows = sum(len(each.low) for each in stretches)
        for each in stretches:
            other_lows = lows - len(each.low)
            # As in the verdict, one other stretch is a break that was repaired, and no flakiness.
            is_second_break = len(stretches) == 2 and other_lows > 1 and len(each.high) > 2
            log_chance = _log_chance(each, (1 if is_second_break else other_lows) + flakiness)
            if _is_serious_break(series, each) and (is_second_break or not other_lows):
                yield each
            elif len(each.low) > 1 or each.is_open:
                together.setdefault((each.low[0], each.is_open), []).append((log_chance, each))

    cases, runs = series.values.shape
    for (_, is_open), group in together.items():
        # A stretch that is over could have been anywhere. An open one ends at the newest run.
        places = 2 if is_open else 2 * runs
        unlikely = _least_likely(sorted(group), cases, chance / places)
        if len(unlikely) >= fewest:
            yield from unlikely


def _is_serious_break(series: Series, stretch: Break) -> bool:
    is_known = series.grid.is_pass_flag or len(stretch.high) >= _RUNS_TO_KNOW_A_SCORE
    return bool(series.is_serious[stretch.row]) and stretch.is_open and is_known


def _log_chance(stretch: Break, other_lows: float) -> float:
    """Returns the log chance of so many low runs in a row. Each makes the next one likelier."""
    length, runs = len(stretch.low), math.floor(other_lows) + len(stretch.high)
    ways_low = math.lgamma(other_lows + length) - math.lgamma(other_lows)
    return ways_low - math.lgamma(runs + length) + math.lgamma(runs)


def _least_likely(ranked: list[tuple[float, Break]], cases: int, chance: float) -> list[Break]:
    """Returns as many of the first as chance explains least, or none if it explains them."""
    best, size = math.log(chance), 0
    for count, (log_chance, _) in enumerate(ranked, start=1):
        log_expected = _log_ways(cases, count) + count * log_chance
        if log_expected < best:
            best, size = log_expected, count
    return [stretch for _, stretch in ranked[:size]]


def _log_ways(among: int, chosen: int) -> float:
    return math.lgamma(among + 1) - math.lgamma(chosen + 1) - math.lgamma(among - chosen + 1)


def _gathered(series: Series, edges: list[Edge]) -> list[Edge]:
    """Moves the edges of one run to a run that has more, where chance explains the difference.

    A case may fail by chance just before it breaks with others, or have no result in their run.
    """
    groups: dict[tuple[int, bool], list[Edge]] = {}
    for edge in sorted(edges):
        groups.setdefault((edge.run, edge.is_down), []).append(edge)
    kept: list[list[Edge]] = []
    for group in sorted(groups.values(), key=lambda group: (-len(group), group[0].run)):
        for larger in kept:
            if _could_belong(series, group, larger):
                larger += [edge._replace(run=larger[0].run) for edge in group]
                break
        else:
            kept.append(group)
    return [edge for group in kept for edge in group]


def _could_belong(series: Series, group: list[Edge], larger: list[Edge]) -> bool:
    if group[0].is_down != larger[0].is_down:
        return False
    start, stop = sorted([group[0].run, larger[0].run])
    log_chance = _log_ways(len(group) + len(larger), len(group))
    for edge in group:
        misplaced = np.isfinite(series.values[edge.row, start:stop]).sum()
        log_chance += misplaced * math.log(max(edge.low_rate, 1e-9))
    return log_chance > math.log(_COINCIDENCE)
