"""The test across the board: are the candidate's scores lower on average than the usual ones?

Lowering any one of the candidate's scores can only make the fall larger.
"""

from statistics import NormalDist

import numpy as np

from eval_compare.core.model.arrays import Floats, divided, row_firsts
from eval_compare.core.statistics.differences import on_normal_scale
from eval_compare.core.statistics.tail import SMALLEST_CHANCE
from eval_compare.core.statistics.usual import Usual

_DEEPEST = 4.0
"""Spreads. One wild score must not decide."""
_MOST_ERRORS = 1e3


def drops(candidate: Floats, usual: Usual) -> Floats:
    """Returns by case and run how many spreads a score is below its mean. Run 0 is `candidate`."""
    values = np.column_stack([candidate, usual.base])
    is_rounding = abs(usual.mean[:, None] - values) <= usual.rounding
    return np.where(is_rounding, 0.0, usual.depth(values).clip(-_DEEPEST, _DEEPEST))


def fall(drops: Floats, runs_at_level: int) -> float:
    """Returns how many standard errors the candidate is below the usual level, or 0."""
    drops = drops[np.isfinite(drops[:, 0])]
    candidate, base = drops[:, 0], drops[:, 1:]
    total = candidate.sum()
    # What the baseline shares of a move is not the candidate's doing.
    blamed = min(total, 2 * (total - row_firsts(base).sum()))
    if blamed <= 0 or len(drops) < 2:
        return 0.0

    errors = _between_cases(candidate) * blamed / total
    totals = np.nansum(base[:, np.isfinite(base).mean(axis=0) >= 0.5], axis=0)
    runs = max(1, len(totals))
    if runs > 1 and totals.std() > 0:
        errors = min(errors, blamed / (totals.std(ddof=1) * (1 + 1 / runs) ** 0.5))
    errors *= ((1 + 1 / runs) / (1 + 1 / min(runs, runs_at_level))) ** 0.5

    # However alike a few cases' drops are, each was lowest in one of its runs anyway.
    rarest_order = max(SMALLEST_CHANCE, (runs + 1.0) ** -int((candidate > 0).sum()))
    return min(on_normal_scale(errors, len(drops) - 1), -NormalDist().inv_cdf(rarest_order))


def _between_cases(drops: Floats) -> float:
    """Returns Student's t, with the deepest drops cut back wherever that makes it larger.

    A case that also broke makes the cases differ more, and must not hide the fall of the others.
    """
    size = len(drops)
    ascending = np.sort(drops)
    sums, squares = ascending.cumsum(), (ascending**2).cumsum()
    # Entry n keeps the drops up to n, and cuts the others to the best level below the next drop.
    cut = np.arange(size)[::-1]
    best_level = np.where(sums > 0, divided(squares, sums), np.inf)
    level = best_level.clip(ascending, np.append(ascending[1:], ascending[-1]))
    sums, squares = sums + cut * level, squares + cut * level**2
    share = float(np.nanmax(divided(sums, np.sqrt(size * squares))))
    return float(min(_MOST_ERRORS, share * ((size - 1) / max(1e-12, 1 - share**2)) ** 0.5))
