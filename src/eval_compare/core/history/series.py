"""One model's values of one metric, by case and run, with the oldest run first."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from eval_compare.core.history.missing import RUNS_UNTIL_GONE, Presence
from eval_compare.core.history.runs import Runs, carried_forward
from eval_compare.core.model.arrays import Bools, Floats, divided, row_any, row_means, where
from eval_compare.core.model.grid import Grid
from eval_compare.core.statistics.usual import scale_and_rounding

_FAR_LOWER = 0.25
"""Of the metric's scale."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Series:
    grid: Grid
    values: Floats
    """Higher is better. A result that does not count is NaN."""
    scale: float
    rounding: float
    is_serious: Bools
    still_runs: Bools
    """Both by row."""

    @cached_property
    def runs(self) -> Runs:
        """Returns the runs in which some case has a value."""
        return where(row_any(np.isfinite(self.values).T))

    @property
    def all_rows(self) -> Bools:
        return np.ones(len(self.values), bool)

    def mask(self, rows: Collection[int]) -> Bools:
        return np.isin(np.arange(len(self.values)), list(rows))

    def capped(self, runs: Sequence[int]) -> Floats:
        """Returns these runs' values within the scale, so that one huge score cannot decide."""
        return self.values[:, runs].clip(-self.scale, self.scale)

    def case_means(self, runs: Sequence[int]) -> Floats:
        return row_means(self.values[:, runs])

    def means(self, before: Runs, after: Runs, rows: Bools) -> tuple[float, float]:
        """Returns the plain means of those rows that have a value in both sets of runs."""
        old, new = self.case_means(before), self.case_means(after)
        rows = rows & np.isfinite(old + new)
        return float(divided(old[rows].sum(), rows.sum())), float(
            divided(new[rows].sum(), rows.sum())
        )

    @cached_property
    def levels(self) -> Floats:
        """Returns each run's mean over the cases that still run, with their gaps filled."""
        values = carried_forward(self.values[self.still_runs].clip(-self.scale, self.scale))
        return row_means(carried_forward(values[:, ::-1])[:, ::-1].T)

    def without(self, runs: Runs) -> "Series":
        values = self.values.copy()
        values[:, runs] = np.nan
        return replace(self, values=values)


def series_of(grid: Grid, is_serious: Bools, presence: Presence) -> Series:
    """Returns the series of a grid that has a value. `is_serious` is by case of the suite."""
    values = grid.values[:, ::-1]
    scale, rounding = scale_and_rounding(values)
    has_metric = (grid.errored | (grid.scored > 0))[:, :RUNS_UNTIL_GONE].any()
    still_runs = presence.still_runs & (has_metric | row_any(presence.errored[:, -1:]))
    return Series(
        grid=grid,
        values=_without_replays(values, presence.is_cached[grid.cases], scale),
        scale=scale,
        rounding=rounding,
        is_serious=is_serious[grid.cases],
        still_runs=still_runs[grid.cases],
    )


def _without_replays(values: Floats, is_cached: Bools, scale: float) -> Floats:
    """Keeps a cached result only as a case's first, or where it is far below the last fresh one."""
    is_first = np.isfinite(values).cumsum(axis=1) == 1
    is_replay = is_cached & ~is_first
    last_fresh = carried_forward(np.where(is_replay, np.nan, values))
    is_far_lower = values < last_fresh - _FAR_LOWER * scale
    return np.where(is_replay & ~is_far_lower, np.nan, values)
