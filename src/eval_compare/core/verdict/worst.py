"""The metric on which each case did worst, which is the one that its finding speaks of."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.arrays import Floats, Ints, row_highest
from eval_compare.core.verdict.marks import Marks

_FIRST = 1e6
"""More than any depth that tells two metrics apart."""


class Worst(NamedTuple):
    """By case."""

    metric: NDArray[np.object_]
    """None where the case has no usual result."""
    depth: Floats
    usual: Floats
    failed: Ints
    tries: Ints


def worst_metrics(suite: Suite, all_marks: Iterable[Marks]) -> Worst:
    """Returns each case's worst metric.

    A metric with a failed try comes first, and of those the pass flag. Then the deepest drop.
    """
    size = len(suite.cases)
    found = Worst(np.full(size, None), *np.zeros((2, size)), *np.zeros((2, size), np.intp))
    highest = np.full(size, -np.inf)
    for marks in all_marks:
        grid = marks.grid
        depth = row_highest(marks.usual.depth(grid.values[:, suite.try_runs])).round(6)
        failed = marks.failed[:, suite.try_runs].sum(axis=1)
        rank = depth.clip(-_FIRST / 2, _FIRST / 2) + _FIRST * (failed > 0) * (1 + grid.is_pass_flag)
        rows = np.flatnonzero(rank > highest[grid.cases])
        cases = grid.cases[rows]
        highest[cases] = rank[rows]
        found.metric[cases] = grid.metric
        found.depth[cases] = depth[rows]
        found.usual[cases] = grid.unsigned(marks.usual.mean[rows])
        found.failed[cases] = failed[rows]
        found.tries[cases] = marks.is_tried[:, suite.try_runs].sum(axis=1)[rows]
    return found
