"""What each single result says of its case, and which of a case's tries decides."""

from dataclasses import dataclass, replace

import numpy as np

from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.arrays import (
    Bools,
    Floats,
    Ints,
    from_each_row,
    row_counts,
    row_highest,
    row_lowest,
)
from eval_compare.core.model.grid import CANDIDATE, Grid
from eval_compare.core.statistics.trials import base_trials
from eval_compare.core.statistics.usual import Usual


@dataclass(frozen=True, kw_only=True)
class Marks:
    """One grid's results, by row and run. The base runs are the tidied ones."""

    grid: Grid
    usual: Usual
    is_tried: Bools
    is_bad: Bools
    """It fails, or its score is far below the usual one."""
    dropped: Bools
    """It is worse than the baseline, on a metric whose base runs show no noise."""
    fell: Bools
    """It is a serious case's, and fails or has a score further down than noise takes any case."""

    @property
    def was_good(self) -> Bools:
        """Returns by row whether the newest base run that scored it was good."""
        return self.usual.newest >= self.usual.bad_below

    @property
    def can_break(self) -> Bools:
        """Returns by row whether it was good. A score that is too near 0 to fall far was not."""
        is_at_bottom = (self.usual.newest >= 0) & (self.usual.bad_below <= 0) & (self.grid.sign > 0)
        return self.was_good & ~is_at_bottom

    @property
    def rose_far(self) -> Bools:
        """Returns by row whether the first try is as far above all base runs as bad is below."""
        highest = row_highest(self.usual.base)
        is_far = self.grid.values[:, CANDIDATE] - highest > highest - self.usual.bad_below
        return is_far & (not self.grid.is_pass_flag)

    @property
    def broke(self) -> Bools:
        return self.is_bad & self.was_good[:, None]

    @property
    def failed(self) -> Bools:
        """Returns the results that a tally counts against their case."""
        return self.broke | self.dropped | self.fell


def mark(suite: Suite, grid: Grid, usual: Usual, has_pass_flag: Bools) -> Marks:
    values = grid.values.copy()
    values[:, suite.base_runs] = usual.base
    values[np.isnan(usual.mean)] = np.nan
    is_serious = suite.ratings.is_serious[grid.cases, None]

    if not grid.is_pass_flag:
        usual = _for_a_further_fall(usual, row_lowest(values[:, suite.try_runs]))

    is_bad = usual.is_bad(values)
    if grid.limits.on_case is not None:
        is_allowed = usual.newest[:, None] - values <= usual.least_drop
        is_bad[:, suite.try_runs] &= (is_serious | ~is_allowed)[:, suite.try_runs]
    dropped = np.zeros(values.shape, bool)
    if not _shows_noise(suite, grid, usual):
        any_drop = usual.is_drop(values, usual.rounding)
        dropped = np.where(is_serious, any_drop, usual.is_drop(values, usual.least_drop))
    fell = is_serious & (values < 1)
    if not grid.is_pass_flag:
        # Where a case passes or fails, only that can block. Its scores can ask for review.
        fell = is_serious & ~has_pass_flag[grid.cases, None] & _beyond_all_noise(values, usual)
    return Marks(
        grid=grid,
        usual=usual,
        is_tried=np.isfinite(values),
        is_bad=is_bad,
        dropped=dropped,
        fell=fell,
    )


def _for_a_further_fall(usual: Usual, lowest_try: Floats) -> Usual:
    """Returns it with lower bars where a score was bad in the baseline, and is far below that."""
    further = usual.newest - usual.far
    fell_further = (usual.newest < usual.bad_below) & (lowest_try < further)
    return replace(usual, bad_below=np.where(fell_further, further, usual.bad_below))


def bad_on_base(suite: Suite, marks: Marks) -> Bools:
    """Returns by row and base recheck which results are bad, beside the candidate's tries.

    Where a case broke, that is at least half as far down. Any other case must be far below both.
    """
    values, usual = marks.grid.values[:, suite.base_rechecks], marks.usual
    lowest_try = row_lowest(marks.grid.values[:, suite.try_runs])
    shares_the_drop = values <= ((lowest_try + usual.mean) / 2)[:, None]
    is_near_the_tries = values >= (lowest_try - usual.far)[:, None]
    is_worse = marks.is_bad[:, suite.base_rechecks] & ~is_near_the_tries
    broke = marks.broke[:, suite.try_runs].any(axis=1, keepdims=True)
    return np.where(broke, shares_the_drop, is_worse)


def _shows_noise(suite: Suite, grid: Grid, usual: Usual) -> bool:
    """Returns whether the base branch's results differ between runs, base rechecks or trials."""
    moves = [
        grid.values[:, suite.base_rechecks] - usual.newest[:, None],
        np.array(usual.largest_drop),
    ]
    if grid.trials:
        moves.append(base_trials(grid, grid.trials, usual)[1])
    return any((abs(some) > usual.rounding).any() for some in moves)


def _beyond_all_noise(values: Floats, usual: Usual) -> Bools:
    is_far = usual.mean[:, None] - values > usual.largest_drop + usual.rounding
    return is_far & usual.is_drop(values, usual.rounding)


def deciding_runs(suite: Suite, marks: Marks) -> Ints:
    """Returns for each row the run of the try that stands for the case.

    That is its middle try, or the better of two. So a case has recovered once it has passed as
    often as it failed. If the middle try is bad it is the worst, so that no bad try ever helps.
    """
    runs = np.array(suite.try_runs)
    values = marks.grid.values[:, runs]
    ascending = runs[np.argsort(values, axis=1, kind="stable")]
    middle = from_each_row(ascending, row_counts(values) // 2)
    deciding = np.where(from_each_row(marks.is_bad, middle), ascending[:, 0], middle)
    return np.where(marks.grid.has_value(CANDIDATE), deciding, CANDIDATE)
