"""A series' steps and drifts, each with its cases, and its flaky cases."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import pairwise
from operator import sub
from typing import NamedTuple

from eval_compare.core.history.low_stretches import LowStretch, find_low_stretches
from eval_compare.core.history.series import Series, known, sum_of_squares
from eval_compare.core.history.shifts import MeanShift, find_shifts
from eval_compare.core.model.columns import mean, pick

_CLEARLY_MOVED = 3.0
"""Standard errors."""
_NEARBY_RUNS = 3
_FEWEST_CHANGES = 2
_RUNS_LOOKED_BACK = 8


class Move(NamedTuple):
    row: int
    before: float
    after: float


class Change(NamedTuple):
    """A step or a drift of one series."""

    series: Series
    start: int
    """The last column before a step, or the first of a drift."""
    end: int
    """The first column after a step, or the last of a drift."""
    is_down: bool
    moves: list[Move]
    """The cases that clearly moved that way, the furthest first."""
    shift: MeanShift | None = None
    """None where too few cases moved for the mean to show it."""

    @property
    def is_drift(self) -> bool:
        return self.shift is not None and self.shift.is_drift


class Flaky(NamedTuple):
    series: Series
    row: int
    changes: int
    """How often it differed from the run before."""
    runs: int
    swing: float
    """The mean gap to the run before."""


class SeriesChanges:
    def __init__(self, series: Series, chance: float, is_serious: Callable[[str], bool]) -> None:
        self.series = series
        self.shifts, self.odd = find_shifts(series, series.columns)
        self.low_stretches = find_low_stretches(series, chance, is_serious)
        self.changes = [_of_shift(series, shift) for shift in self.shifts]
        self._steps = {(c.end, c.is_down): c for c in self.changes if not c.is_drift}
        self._listed = {place: _by_row(step.moves) for place, step in self._steps.items()}
        for stretch in self.low_stretches:
            self._add_stretch(stretch)
        for place, step in self._steps.items():
            step.moves[:] = _furthest_first(list(self._listed[place].values()))

    def _add_stretch(self, stretch: LowStretch) -> None:
        if not stretch.is_only_one and self._is_part_of_a_shift(stretch):
            return
        level = partial(self.series.case_mean, stretch.row)
        if before := stretch.before:
            self._add_move(Move(stretch.row, level(before), level(stretch.low)), stretch.low[0])
        if after := stretch.after:
            self._add_move(Move(stretch.row, level(stretch.low), level(after)), after[0])

    def _is_part_of_a_shift(self, stretch: LowStretch) -> bool:
        """A flaky case is often low all through a bad time, and may be so a little before it."""
        middle = stretch.low[len(stretch.low) // 2]
        for change in self.changes:
            if change.shift and any(move.row == stretch.row for move in change.moves):
                bad_time = change.shift.after if change.is_down else change.shift.before
                if middle in bad_time:
                    return True
        return False

    def _add_move(self, move: Move, column: int) -> None:
        """A case's low stretch dates its move more exactly than a step of the mean can."""
        is_down = move.after < move.before
        for nearby in range(column - _NEARBY_RUNS, column + _NEARBY_RUNS + 1):
            self._listed.get((nearby, is_down), {}).pop(move.row, None)
        if (column, is_down) not in self._steps:
            step = Change(self.series, column - 1, column, is_down, [])
            self.changes.append(step)
            self._steps[column, is_down] = step
        self._listed.setdefault((column, is_down), {})[move.row] = move

    @cached_property
    def _between_steps(self) -> list[list[int]]:
        """The columns, cut at each step, and without the odd runs."""
        cuts = sorted({0, len(self.series.columns), *(column for column, _ in self._steps)})
        parts = []
        for start, stop in pairwise(cuts):
            parts.append([column for column in range(start, stop) if column not in self.odd])
        return parts

    @cached_property
    def noise(self) -> float:
        """The standard deviation of a run's mean, from the gaps between like neighbours."""
        gaps: list[float] = []
        for part in self._between_steps:
            means = pick(self.series.means, part)
            gaps += map(sub, means, means[1:])
        # The largest may be a step that is too new to be known as one.
        gaps = sorted(gaps, key=abs)[:-1]
        return math.hypot(*gaps) / math.sqrt(2 * max(1, len(gaps)))

    def recent_falls(self) -> Iterator[tuple[MeanShift, list[Move]]]:
        """Of the mean, as this run shows them and as the last few did.

        A step near the bar shows in one run and not in the next, which is no recovery.
        """
        columns = self.series.columns
        shifts = list(self.shifts)
        for size in reversed(columns[max(2, len(columns) - _RUNS_LOOKED_BACK) :]):
            shifts += find_shifts(self.series, columns[:size]).shifts
        seen = set()
        for shift in shifts:
            place = shift.start, shift.is_drift
            if shift.mean_after < shift.mean_before and place not in seen:
                seen.add(place)
                yield shift, _of_shift(self.series, shift).moves

    def flaky(self) -> Iterator[Flaky]:
        """What a case did at a step, or in an odd run, is not held against it."""
        series = self.series
        for row, record in series.moved.items():
            gaps: list[float] = []
            for part in self._between_steps:
                values = series.values(row, part)
                gaps += map(abs, map(sub, values, values[1:]))
            changes = sum(map(series.rounding.__lt__, gaps))
            if changes >= _FEWEST_CHANGES:
                yield Flaky(series, row, changes, len(known(record)), mean(gaps))


def _of_shift(series: Series, shift: MeanShift) -> Change:
    is_down = shift.mean_after < shift.mean_before
    moves = []
    for row in series.moved:
        move = _clear_move(series, row, shift)
        if move and (move.after < move.before) == is_down:
            moves.append(move)
    return Change(series, shift.start, shift.end, is_down, _furthest_first(moves), shift)


def _clear_move(series: Series, row: int, shift: MeanShift) -> Move | None:
    before, after = series.values(row, shift.before), series.values(row, shift.after)
    if not before or not after:
        return None
    move = Move(row, mean(before), mean(after))
    squares = sum_of_squares(before) + sum_of_squares(after)
    variance = squares / max(1, len(before) + len(after) - 2)
    error = math.sqrt(variance * (1 / len(before) + 1 / len(after)))
    if abs(move.after - move.before) <= max(series.rounding, _CLEARLY_MOVED * error):
        return None
    return move


def _by_row(moves: list[Move]) -> dict[int, Move]:
    return {move.row: move for move in moves}


def _furthest_first(moves: list[Move]) -> list[Move]:
    return sorted(moves, key=lambda move: (-abs(move.after - move.before), move.row))
