"""The test for broken cases: is the candidate's loss, summed over cases, more than chance gives?

If nothing changed, any of a case's runs could have been the candidate, and any other the baseline.
So each case gives the loss that it shows, and the chance of each loss that it could have shown.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eval_compare.core.model.arrays import (
    Bools,
    Floats,
    Ints,
    divided,
    places_of,
    row_counts,
    row_firsts,
    row_means,
    row_squares,
)
from eval_compare.core.statistics.tail import chance_of_at_least
from eval_compare.core.statistics.usual import Usual, baseline_to_beat

_LARGE_SHARE = 0.7
_DEEP = 8.0
_DEEPEST = 16.0
_POINTS = 8.0
MOST_POINTS = round(_POINTS * np.log(_DEEPEST))


def points(depth: Floats, share: Floats) -> Ints:
    """Returns the loss that a drop counts as. `share` is the drop's part of the metric's scale.

    It grows slowly with the depth, so that one wild case cannot decide. A drop that is neither
    large nor deep counts for little, so that many jittering scores do not drown a few breaks.
    """
    weight = np.maximum(share / _LARGE_SHARE, depth / _DEEP).clip(0, 1) ** 2
    loss = _POINTS * weight * np.log(depth.clip(1, _DEEPEST))
    rounded: Ints = np.nan_to_num(loss).round().astype(np.intp)
    return rounded


class RunLosses(NamedTuple):
    """The cases of which some run is noticeably below the others. The candidate is run 0."""

    cases: Ints
    observed: Ints
    by_order: np.ndarray
    """By case, the run that is the candidate, and the run that is the baseline."""
    scored: Bools
    """By case and run."""


class Terms(NamedTuple):
    """The terms of the sum of losses. A unit is a case, or several that count as one."""

    units: Ints
    observed: Ints
    chances: Floats
    """By unit and loss, were the results dealt out at random."""

    def chance(self, units: Ints, *, less: int = 0) -> float:
        """Returns how often an unchanged system loses as much in these units, less some points."""
        rows = places_of(units, self.units)
        return chance_of_at_least(self.chances[rows], int(self.observed[rows].sum()) - less)


def run_losses(cases: Ints, candidate: Floats, usual: Usual) -> RunLosses:
    # Repairing what the base branch broke is no sign of noise, and must not make room for breaks.
    candidate = np.where(usual.is_down, np.minimum(candidate, usual.mean), candidate)
    values = np.column_stack([candidate, usual.base])
    others = row_counts(values)[:, None] - 1
    below_mean = row_means(values)[:, None] - values
    drop = below_mean * divided(others + 1, others)
    squares_of_others = row_squares(values)[:, None] - drop * below_mean
    loss = points(drop / usual.spread(squares_of_others, others), drop / usual.scale)

    rows = np.flatnonzero(loss.any(axis=1) & np.isfinite(candidate))
    values, loss = values[rows], loss[rows]
    to_beat = baseline_to_beat(values, values + drop[rows], usual.least_drop)
    is_to_blame = values[:, None, :] > to_beat[:, :, None]
    return RunLosses(
        cases=cases[rows],
        observed=loss[:, 0] * (row_firsts(values[:, 1:]) > to_beat[:, 0]),
        by_order=loss.astype(np.int8)[:, :, None] * is_to_blame,
        scored=np.isfinite(values),
    )


def terms_of(losses: Sequence[RunLosses], unit_of: Ints) -> Terms:
    """Returns a term for each unit, which counts once with its worst loss."""
    cases, observed, by_order, scored = map(np.concatenate, zip(*losses, strict=True))
    order = np.argsort(unit_of[cases])
    units, starts = np.unique(unit_of[cases][order], return_index=True)
    observed = np.maximum.reduceat(observed[order], starts)
    by_order = np.maximum.reduceat(by_order[order], starts)
    runs = np.logical_or.reduceat(scored[order], starts).sum(axis=1)

    orders = np.zeros((len(units), MOST_POINTS + 1))
    np.add.at(orders, (by_order.nonzero()[0], by_order[by_order > 0]), 1)
    is_low = by_order.max(axis=2) > 0
    orders[:, 0] = (runs - is_low.sum(axis=1)) * (runs - 1)
    # Where the baseline is low as well, the case is left out. So are all such orders of its runs.
    counts = (observed > 0) | ~is_low[:, 0]
    chances = divided(orders, orders.sum(axis=1, keepdims=True))
    return Terms(units[counts], observed[counts], chances[counts])


def one_for_each_unit(terms: Sequence[Terms]) -> Terms:
    """Returns each unit's first term."""
    units, observed, chances = map(np.concatenate, zip(*terms, strict=True))
    units, firsts = np.unique(units, return_index=True)
    return Terms(units, observed[firsts], chances[firsts])
