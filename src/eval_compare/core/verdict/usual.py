"""The usual results on each grid, and what a reader should know about the base runs."""

from collections.abc import Iterator

import numpy as np

from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.arrays import row_lowest
from eval_compare.core.model.grid import BASELINE, CANDIDATE, Grid
from eval_compare.core.model.reasons import Reason, doubt, note
from eval_compare.core.statistics.usual import Slump, Usual, learn

Usuals = dict[Grid, Usual]

_FAR_LOWER = 0.25
"""Of the metric's scale."""


def learn_usual(suite: Suite) -> Usuals:
    """Returns what is usual, for each grid that the candidate and some base run have scored.

    Totals and accepted cases have no usual result, so no test against noise counts them.
    """
    usuals = {}
    for grid in suite.grids:
        base = grid.values[:, suite.base_runs]
        base[suite.is_total[grid.cases] | grid.is_accepted] = np.nan
        is_comparable = np.isfinite(base[grid.has_value(CANDIDATE)]).any()
        if is_comparable and grid.metric not in suite.metrics.disputed:
            allowed_drop = grid.limits.on_case or 0.0
            usuals[grid] = learn(base, is_score=not grid.is_pass_flag, allowed_drop=allowed_drop)
    return usuals


def set_aside(usuals: Usuals) -> list[int]:
    """Returns the places among the base runs of those that are far off the others."""
    return sorted({place for usual in usuals.values() for place in usual.set_aside})


def about_base_runs(suite: Suite, usuals: Usuals) -> Iterator[Reason]:
    down: dict[str, Reason] = {}
    for grid, usual in usuals.items():
        if usual.slump and not _has_recovered(suite, grid, usual, usual.slump):
            baseline = float(np.nanmean(grid.values[:, BASELINE]))
            reason = doubt(
                "base-branch-down",
                model=grid.model,
                metric=grid.metric,
                usual=grid.sign * (baseline + usual.slump.depth),
                baseline=grid.sign * baseline,
                runs=usual.slump.runs,
            )
            down.setdefault(grid.model, reason)
    yield from down.values()
    if places := set_aside(usuals):
        names = tuple(suite.runs[BASELINE + place].run.name for place in places)
        yield note("runs-set-aside", names=names)


def _has_recovered(suite: Suite, grid: Grid, usual: Usual, slump: Slump) -> bool:
    """Returns whether the candidate is more than halfway back, with no case far below its earlier
    runs.
    """
    now, before = grid.values[:, CANDIDATE], grid.values[:, BASELINE]
    gains = (now - before)[np.isfinite(now - before)]
    lowest_earlier = row_lowest(grid.values[:, suite.base_runs[slump.runs :]])
    stays_down = np.maximum(now, before) < lowest_earlier - _FAR_LOWER * usual.scale
    return bool(gains.sum() > len(gains) * slump.depth / 2) and not stays_down.any()
