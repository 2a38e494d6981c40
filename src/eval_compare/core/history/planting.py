"""Breaking cases on purpose, to see how large a break is caught."""

from dataclasses import replace

import numpy as np

from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.arrays import Bools, Ints
from eval_compare.core.model.grid import BASELINE, CANDIDATE, Grid


def victims(suite: Suite, generator: np.random.Generator) -> Ints:
    """Returns in random order one model's cases that are not at their worst in the baseline."""
    model = generator.choice(suite.models_of(CANDIDATE))
    has_pass_flag, can_break = suite.has_pass_flag(), suite.no_cases()
    for grid in suite.grids:
        if grid.model == model:
            decides = grid.is_pass_flag | ~has_pass_flag[grid.cases]
            can_break[grid.cases] |= decides & (grid.values[:, BASELINE] > _worst_value(grid))
    return generator.permutation(np.flatnonzero(can_break & suite.candidate.has))


def planted(grid: Grid, try_runs: list[int], is_broken: Bools, is_run: Bools) -> Grid:
    """Returns the grid with only the results that were run, and the broken ones at their worst.

    `is_broken` is by case, and `is_run` by case and run.
    """
    is_run = is_run[grid.cases]
    is_worst = np.zeros(is_run.shape, bool)
    is_worst[:, try_runs] = is_broken[grid.cases, None] & (grid.scored[:, try_runs] > 0)
    worst = _worst_value(grid)
    trials = grid.trials
    if trials:
        values = np.where(is_worst[trials.rows, trials.runs], worst, trials.values)
        trials = trials._replace(values=values)
    return replace(
        grid,
        values=np.where(is_run, np.where(is_worst, worst, grid.values), np.nan),
        scored=grid.scored * is_run,
        errored=grid.errored & is_run,
        trials=trials,
    )


def _worst_value(grid: Grid) -> float:
    """Returns the value that a broken case gets.

    A suite in which nothing fails does not show the bottom of its scale.
    """
    values = grid.trials.values if grid.trials else grid.values
    lowest, highest = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    return 0.0 if grid.sign > 0 and (grid.is_pass_flag or lowest == highest) else float(lowest)
