"""The candidate against the baseline alone: what changed, and what cannot be compared."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.arrays import Bools, Floats, Ints
from eval_compare.core.model.grid import BASELINE, CANDIDATE, Grid
from eval_compare.core.model.runs import TOLERANCE


class Pairs(NamedTuple):
    """The rows of a grid that are compared, being scored on both sides."""

    grid: Grid
    rows: Ints

    @property
    def cases(self) -> Ints:
        return self.grid.cases[self.rows]

    def values(self, run: int) -> Floats:
        """Returns the values as the results have them, without the grid's sign."""
        return self.grid.unsigned(self.grid.values[self.rows, run])

    @property
    def gains(self) -> Floats:
        return _gains(self.grid)[self.rows]

    def only(self, kept: Bools) -> "Pairs":
        return Pairs(self.grid, self.rows[kept])


@dataclass(frozen=True, kw_only=True)
class Changes:
    """The arrays are by case."""

    statuses: NDArray[np.str_]
    """Empty for a case that only the history has."""
    is_matched: Bools
    """Whether both sides have it."""
    is_compared: Bools
    """Whether it is matched, and not unscored."""
    lacks_a_value: Bools
    """Whether the baseline has a value where the candidate's result has none."""
    is_fixed: Bools
    still_fails: Bools
    passes_more: Bools
    metrics: set[str]
    """Those that both sides have."""
    pairs: list[Pairs]


def against_baseline(suite: Suite) -> Changes:
    is_matched = suite.candidate.has & suite.baseline.has
    metrics = (suite.candidate.run.metrics & suite.baseline.run.metrics) - suite.metrics.disputed
    grids = [grid for grid in suite.grids if grid.metric in metrics]

    shape = (8, len(suite.cases))
    has_pair, has_gap, lacks, dropped, rose, passes_more, failed, passes = np.zeros(shape, bool)
    for grid in grids:
        now, before, gains = grid.has_value(CANDIDATE), grid.has_value(BASELINE), _gains(grid)
        should_have = now | before | grid.errored[:, CANDIDATE] | grid.errored[:, BASELINE]
        has_pair[grid.cases] |= now & before
        has_gap[grid.cases] |= should_have & ~(now & before)
        lacks[grid.cases] |= before & ~now
        dropped[grid.cases] |= gains < 0
        rose[grid.cases] |= gains > 0
        if grid.is_pass_flag:
            passes_more[grid.cases] = gains > 0
            failed[grid.cases] = now & (grid.values[:, BASELINE] < 1)
            passes[grid.cases] = grid.values[:, CANDIDATE] == 1

    first_that_holds = [
        (~suite.candidate.has & ~suite.baseline.has, ""),
        (~suite.candidate.has, "removed"),
        (~suite.baseline.has, "added"),
        (passes_more, "improved"),
        (dropped, "regressed"),
        (has_gap | ~has_pair, "unscored"),
        (rose, "improved"),
    ]
    conditions, names = zip(*first_that_holds, strict=True)
    statuses = np.select(conditions, names, default="unchanged")
    is_compared = is_matched & (statuses != "unscored")
    return Changes(
        statuses=statuses,
        is_matched=is_matched,
        is_compared=is_compared,
        lacks_a_value=lacks & is_matched,
        is_fixed=is_compared & failed & passes,
        still_fails=is_compared & failed & ~passes,
        passes_more=passes_more,
        metrics=metrics,
        pairs=pairs_of(grids, is_compared),
    )


def pairs_of(grids: list[Grid], is_compared: Bools) -> list[Pairs]:
    """Returns the pairs of each grid that has any."""
    found = []
    for grid in grids:
        is_pair = grid.has_value(CANDIDATE) & grid.has_value(BASELINE) & is_compared[grid.cases]
        if is_pair.any():
            found.append(Pairs(grid, np.flatnonzero(is_pair)))
    return found


def _gains(grid: Grid) -> Floats:
    """Returns how much better each case is, which is 0 where a side has no value."""
    gains = grid.values[:, CANDIDATE] - grid.values[:, BASELINE]
    return np.where(abs(gains) > TOLERANCE, gains, 0.0)
