"""Cases that no test against noise can judge: new ones, and totals."""

import numpy as np

from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.arrays import row_lowest
from eval_compare.core.model.grid import BASELINE, CANDIDATE
from eval_compare.core.verdict.changes import Changes

_ROUNDING = 0.001
"""Of a total's value."""


def new_failures(suite: Suite) -> dict[int, str]:
    """Returns the cases that fail and that no base run scored, each with the metric.

    With only scores, a case fails where it is as bad as the baseline's worst.
    """
    is_new = ~suite.has_result()[:, suite.base_runs].any(axis=1) & ~suite.is_total
    has_pass_flag = suite.has_pass_flag()
    ends: dict[str, list[float]] = {}
    for grid in suite.grids:
        if len(values := grid.values[grid.has_value(BASELINE), BASELINE]):
            ends.setdefault(grid.metric, []).extend([values.min(), values.max()])
    ends = {metric: [min(found), max(found)] for metric, found in ends.items()}

    failures: dict[int, str] = {}
    for grid in suite.grids:
        now = grid.values[:, CANDIDATE]
        fails = now < 1
        if not grid.is_pass_flag:
            worst, best = ends.get(grid.metric, [np.nan, np.nan])
            fails = (now <= worst) & (now < best) & ~has_pass_flag[grid.cases]
        for case in grid.cases[fails & is_new[grid.cases] & ~grid.is_accepted].tolist():
            failures.setdefault(case, grid.metric)
    return failures


def dropped_totals(suite: Suite, changes: Changes) -> dict[int, str]:
    """Returns the totals that are lower than in any base run, each with the metric."""
    dropped: dict[int, str] = {}
    for pairs in changes.pairs:
        totals = pairs.only(suite.is_total[pairs.cases] & ~pairs.grid.is_accepted[pairs.rows])
        values = pairs.grid.values[totals.rows]
        lowest = row_lowest(values[:, suite.base_runs])
        for case in totals.cases[lowest - values[:, CANDIDATE] > _ROUNDING * abs(lowest)].tolist():
            dropped.setdefault(case, pairs.grid.metric)
    return dropped
