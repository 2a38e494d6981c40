"""Means before and after, over the pairs that are scored on both sides."""

import math
from collections.abc import Sequence

import numpy as np

from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.arrays import Floats
from eval_compare.core.model.grid import BASELINE, CANDIDATE
from eval_compare.core.model.result import Shift
from eval_compare.core.model.runs import TOLERANCE
from eval_compare.core.statistics import differences
from eval_compare.core.verdict.changes import Pairs

_FEWEST_MOVES = 5


def tidy(value: float) -> float:
    """Returns a mean without the noise of floats, and without a sign on 0."""
    return float(f"{value:.12g}") + 0.0


def outcome_shift(suite: Suite, pairs: Sequence[Pairs], run_noise: float = 0.0) -> Shift:
    """Returns the shift of one metric, over the pairs of one model or of several."""
    grid = pairs[0].grid
    before = np.concatenate([each.values(BASELINE) for each in pairs])
    after = np.concatenate([suite.pooled(each.grid)[each.rows] for each in pairs]) * grid.sign
    bound = 1.0 if grid.is_pass_flag else math.inf
    return _shift(before, after, grid.sign, bound, run_noise)


def usage_shift(pairs: Pairs) -> Shift:
    return _shift(pairs.values(BASELINE), pairs.values(CANDIDATE), pairs.grid.sign, math.inf, 0.0)


def _shift(before: Floats, after: Floats, sign: int, bound: float, run_noise: float) -> Shift:
    """Returns the change of a mean.

    `run_noise` is the spread of this mean between base runs, and `bound` its largest move.
    """
    moves = np.where(abs(after - before) > TOLERANCE, after - before, 0.0)
    found = differences.estimate(moves)
    if abs(found.mean) <= TOLERANCE:
        found = found._replace(mean=0.0)
    interval = None
    if found.size > 1:
        margin = differences.margin(found)
        interval = (tidy(max(-bound, found.mean - margin)), tidy(min(bound, found.mean + margin)))
    error = max(found.error, math.sqrt(2) * run_noise, abs(float(before.mean())) / 1000)
    errors = differences.standard_errors(found._replace(error=error))
    many_moved = bool(np.count_nonzero(moves) >= _FEWEST_MOVES)
    return Shift(
        baseline=tidy(before.mean()),
        candidate=tidy(after.mean()),
        delta=tidy(found.mean),
        pairs=found.size,
        interval=interval,
        lower_is_better=sign < 0,
        beyond_noise=many_moved and abs(errors) >= differences.BEYOND_NOISE,
    )
