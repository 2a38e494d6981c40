"""Where a series stands now: its level against its earlier one, and what is still down."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from eval_compare.core.history.cuts import Cuts
from eval_compare.core.history.noise import CLEAR, CLEAR_AMONG_MANY, LIKELY, Gap
from eval_compare.core.history.runs import Runs, carried_forward, cut_at
from eval_compare.core.history.series import Series
from eval_compare.core.history.steps import Move, Step, steps_at
from eval_compare.core.model.arrays import row_means

_MOST_RUNS_OF_A_LEVEL = 15
_RUNS_THAT_SHOW_A_LEVEL = 4
_MOST_CASES_OF_A_MEAN = 100
_LOWER = 3.3
"""Standard errors. The highest of a few earlier levels is tested."""


class Drop(NamedTuple):
    """One case, or a mean, went down between two runs."""

    kind: Literal["case", "mean", "slide"]
    rows: list[int]
    """The one case, or those that moved a mean most. It is empty for a fall across the board."""
    last_good: int
    first_bad: int
    earlier: float
    lower: float


class Standing(NamedTuple):
    cuts: Cuts
    steps: list[Step]
    earlier: Runs
    """The runs at the highest level that the series is now below, or else its first runs."""
    now: Runs
    direction: int
    """-1 or 1 where the mean is clearly lower or higher now, and else 0."""
    drops: list[Drop]
    """Those that have not recovered, oldest first."""

    @property
    def series(self) -> Series:
        return self.cuts.series

    @property
    def means(self) -> tuple[float, float]:
        """Returns the plain means of the earlier runs and the present ones."""
        return self.series.means(self.earlier, self.now, self.series.still_runs)

    @property
    def is_lower(self) -> bool:
        """Returns whether it is below its earlier level.

        One huge score can hold the plain mean up, though the other cases fell.
        """
        earlier, now = self.means
        return self.direction < 0 and now < earlier

    @property
    def has_slid(self) -> bool:
        return any(drop.kind == "slide" for drop in self.drops)

    def drops_of(self, step: Step) -> list[Drop]:
        """Returns what is still down of a step."""
        ours = [drop for drop in self.drops if drop.first_bad == step.run and drop.kind != "slide"]
        return ours if step.is_down else []

    def still_low(self, step: Step) -> list[Move]:
        """Returns the cases of a step that are still down."""
        drops = self.drops_of(step)
        if any(drop.kind == "mean" for drop in drops):
            return [move for move in step.moves if _is_still_low(self.cuts, move, step.run)]
        rows = {drop.rows[0] for drop in drops}
        return [move for move in step.moves if move.row in rows]


def standing_of(cuts: Cuts) -> Standing:
    series = cuts.series
    steps = list(steps_at(cuts))
    drops = [*_broken_cases(steps), *_fallen_means(cuts, steps)]
    drops = [drop for drop in drops if is_still_down(cuts, drop)]

    size = min(_MOST_RUNS_OF_A_LEVEL, max(1, len(series.runs) // 3))
    now = cuts.pieces[-1][-size:]
    starts = [[run for run in piece[:size] if run < now[0]] for piece in cuts.pieces]
    starts = [runs for runs in starts if runs] or [now]

    def errors(runs: Runs) -> float:
        return cuts.noise.gap(runs, now, series.still_runs).errors

    earlier = min(starts, key=errors)
    is_lower = _is_lower(cuts, earlier, now)
    if is_lower and (not drops or _has_slid(cuts, steps, earlier, now)):
        first_bad = next(run for run in series.runs if run > earlier[-1])
        levels = _level(series, earlier), _level(series, now)
        slide = Drop("slide", [], earlier[-1], first_bad, *levels)
        if is_still_down(cuts, slide):
            drops.append(slide)
        else:
            is_lower, now = False, now[-1:]
    if not is_lower:
        earlier = starts[0]
    direction = -1 if is_lower else int(_is_lower(cuts, now, earlier))
    drops.sort(key=lambda drop: drop.first_bad)
    return Standing(cuts, steps, earlier, now, direction, drops)


def is_still_down(cuts: Cuts, drop: Drop) -> bool:
    """Returns whether the drop has neither recovered nor been removed.

    An error recovers nothing.
    """
    series = cuts.series
    if drop.kind == "case":
        return _is_still_low(cuts, Move(drop.rows[0], drop.earlier, drop.lower), drop.first_bad)
    later = [run for run in series.runs if run >= drop.first_bad]
    pieces = cut_at(later, cuts.sudden | cuts.gradual)
    if drop.kind == "slide":
        pieces = [
            later[-_RUNS_THAT_SHOW_A_LEVEL:]
        ]  # Its first runs were still near the earlier level.
    is_back = any(_is_back(cuts, drop, runs) for runs in [*pieces, later[-1:]] if runs)
    return bool(series.still_runs.any()) and not is_back


def _is_still_low(cuts: Cuts, move: Move, since: int) -> bool:
    """Returns whether a case that went down still runs, and is nearer its lower level."""
    series = cuts.series
    recent = series.values[[move.row]][:, [run for run in cuts.pieces[-1] if run >= since]]
    is_back = newest_value(series, move.row) >= move.before - move.size / 10
    is_back |= row_means(recent)[0] > move.before - move.size / 2
    return bool(series.still_runs[move.row]) and not is_back


def newest_value(series: Series, row: int) -> float:
    return float(carried_forward(series.values[[row]])[0, -1])


def _is_lower(cuts: Cuts, high: Runs, low: Runs) -> bool:
    """Returns whether the mean is clearly lower in `low`, and not just because of its last run."""
    rows = cuts.series.still_runs
    bar = _LOWER if min(len(high), len(low)) >= _RUNS_THAT_SHOW_A_LEVEL else CLEAR_AMONG_MANY
    is_clear = cuts.noise.gap(high, low, rows).errors < -bar
    return is_clear and cuts.noise.gap(high, low[:-1] or low, rows).errors < -LIKELY


def _is_back(cuts: Cuts, drop: Drop, runs: Runs) -> bool:
    """Returns whether these runs are near the earlier level, and clearly above the lower one."""
    level, depth = _level(cuts.series, runs), drop.earlier - drop.lower
    error = cuts.noise.of_a_run / math.sqrt(len(runs))
    is_near = drop.earlier - level <= max(LIKELY * error, depth / 10)
    return is_near and level - drop.lower > max(CLEAR * error, depth / 2)


def _level(series: Series, runs: Runs) -> float:
    return float(series.levels[runs].mean())


def _broken_cases(steps: list[Step]) -> Iterator[Drop]:
    """Yields the cases that last moved down."""
    last: dict[int, Drop] = {}
    for step in steps:
        if step.is_down:
            for row, before, after in step.singly:
                last[row] = Drop("case", [row], step.before[-1], step.run, before, after)
        else:
            for move in step.moves:
                last.pop(move.row, None)
    yield from last.values()


def _fallen_means(cuts: Cuts, steps: list[Step]) -> Iterator[Drop]:
    series = cuts.series
    for step in steps:
        # Only the cases that still run can keep a mean down.
        gap = cuts.noise.gap(step.before, step.after, series.still_runs)
        if step.is_down and step.is_broad and gap.errors < -LIKELY:
            moves = [move for move in step.moves if series.still_runs[move.row]]
            explained = sum(move.after - move.before for move in moves) / series.still_runs.sum()
            rows = [move.row for move in moves[:_MOST_CASES_OF_A_MEAN]]
            levels = _level(series, step.before), _level(series, step.after)
            named = rows if explained <= gap.size / 2 else []
            yield Drop("mean", named, step.before[-1], step.run, *levels)


def _has_slid(cuts: Cuts, steps: list[Step], earlier: Runs, now: Runs) -> bool:
    """Returns whether the mean is clearly lower than the steps between the two sets of runs
    explain.
    """
    series, noise = cuts.series, cuts.noise
    between = [step for step in steps if earlier[-1] < step.run <= now[0]]
    rows = series.still_runs & ~series.mask([m.row for step in between for m in step.moves])
    gap = noise.gap(earlier, now, rows)
    for step in between:
        if step.is_broad:
            jump = noise.jump(step.before, step.after, rows)
            gap = Gap(gap.size - jump.size, float(np.hypot(gap.error, jump.error)))
    return gap.errors < -CLEAR
