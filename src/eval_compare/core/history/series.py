"""One model's values of one metric, for every case and run."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from eval_compare.core.model.arrays import row_any, row_highest, row_lowest, where
from eval_compare.core.model.columns import mean, pick
from eval_compare.core.model.grid import Grid
from eval_compare.core.statistics.levels import run_levels
from eval_compare.core.statistics.usual import scale_and_rounding

Record = tuple[float | None, ...]
"""One case's values, oldest first. None is a run that did not score it."""


def known(values: Sequence[float | None]) -> list[float]:
    return [value for value in values if value is not None]


class Series:
    """Values are signed so that higher is better. A case is known by its row in `records`.

    Runs that scored none of its cases are left out, so it counts its runs in `columns`.
    """

    def __init__(self, grid: Grid, keys: Sequence[str]) -> None:
        """The grid must have a value. `keys` are those of all cases."""
        self.grid = grid
        self.model = grid.model
        self.metric = grid.metric
        self.sign = grid.sign
        is_scored = np.isfinite(grid.values[:, ::-1])
        self.runs = where(row_any(is_scored.T))
        """For each column, the run's place among all runs."""
        self.columns = range(len(self.runs))
        rows = row_any(is_scored)
        values = grid.values[rows, ::-1][:, self.runs]
        self.cases: list[int] = grid.cases[rows].tolist()
        self.keys = pick(keys, self.cases)
        self.records: list[Record] = list(
            map(tuple, np.where(np.isnan(values), np.array(None), values))
        )
        self.moved = {
            row: self.records[row] for row in where(row_highest(values) > row_lowest(values))
        }
        """By row, the records that hold more than one value."""
        self.scale, self.rounding = scale_and_rounding(values)
        self.sizes: list[int] = np.isfinite(values).sum(axis=0).tolist()
        """How many cases each run scored."""
        self.levels = run_levels(values)

    @cached_property
    def means(self) -> list[float]:
        """Each run's mean, as if it had the newest run's cases. So adding a case moves nothing."""
        newest = known([record[-1] for record in self.records])
        offset = mean(newest) - self.levels[-1].mean
        return [level.mean + offset for level in self.levels]

    def mean_over(self, columns: Sequence[int]) -> float:
        return mean(pick(self.means, columns))

    def values(self, row: int, columns: Sequence[int]) -> Sequence[float]:
        return known(pick(self.records[row], columns))

    def case_mean(self, row: int, columns: Sequence[int]) -> float:
        return mean(self.values(row, columns))


def sum_of_squares(values: Sequence[float]) -> float:
    """Returns it about their mean."""
    return math.dist(values, [sum(values) / len(values)] * len(values)) ** 2
