"""How much a series varies from run to run, and how far two sets of runs differ beside that."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eval_compare.core.history.runs import Runs, carried_forward
from eval_compare.core.history.series import Series
from eval_compare.core.model.arrays import Bools, Floats, divided, row_counts, row_means
from eval_compare.core.statistics.levels import run_levels
from eval_compare.core.statistics.usual import case_variances

# These are standard errors.
CLEAR = 3.0
"""For a run that is given."""
CLEAR_AMONG_MANY = 4.0
"""For the best of many runs or cases."""
LIKELY = 2.5
"""For a second test of what another has found."""

_FEWEST_RUNS_FOR_A_SLOPE = 6


class Gap(NamedTuple):
    """The mean change of the cases that have a value in both sets of runs."""

    size: float
    error: float

    @property
    def errors(self) -> float:
        """Returns the size in standard errors. It is negative for a fall."""
        return self.size / self.error


NO_GAP = Gap(0.0, math.inf)


@dataclass(frozen=True, eq=False)
class Noise:
    series: Series
    moves: Floats
    """By row, each value less the one before it. It is NaN across a step."""
    variances: Floats
    """By row."""
    shared_variance: float
    """That of what all cases of a run have in common, such as a judge's mood."""

    @property
    def of_a_run(self) -> float:
        """Returns the standard deviation of one run's mean."""
        variances = self.variances[self.series.still_runs]
        return math.sqrt(divided(variances.sum(), len(variances) ** 2) + self.shared_variance)

    def case_errors(self, before: Runs, after: Runs) -> Floats:
        """Returns by row how many standard errors the case rose, or 0."""
        changes, variances = self._changes(before, after)
        is_change = abs(changes) > self.series.rounding
        return np.where(is_change, changes / np.sqrt(variances), 0.0)

    def gap(self, before: Runs, after: Runs, rows: Bools) -> Gap:
        changes, variances = self._changes(before, after)
        rows = rows & np.isfinite(changes)
        if not rows.any() or abs(changes[rows]).max() <= self.series.rounding:
            return NO_GAP
        of_cases = variances[rows].mean() / rows.sum()
        of_runs = self.shared_variance * (1 / len(before) + 1 / len(after))
        return Gap(float(changes[rows].mean()), math.sqrt(of_cases + of_runs))

    def jump(self, before: Runs, after: Runs, rows: Bools) -> Gap:
        """Returns the part of the gap that a steady slope through the runs does not explain."""
        gap = self.gap(before, after, rows)
        runs = [*before, *after]
        if len(runs) < _FEWEST_RUNS_FOR_A_SLOPE or gap is NO_GAP:
            return gap
        levels = [level.mean for level in run_levels(self.series.capped(runs)[rows])]
        places = np.concatenate([_centred(len(before)), _centred(len(after))])
        slope = places @ levels / (places @ places)
        distance = len(runs) / 2
        widening = distance**2 / (places @ places) / (1 / len(before) + 1 / len(after))
        return Gap(float(gap.size - slope * distance), gap.error * math.sqrt(1 + widening))

    def jumps(self, before: Runs, after: Runs, rows: Bools) -> int:
        """Returns 1 or -1 where the mean jumps up or down at a run that is given, and else 0."""
        gap = self.gap(before, after, rows).errors
        direction = 1 if gap > 0 else -1
        is_sudden = direction * self.jump(before, after, rows).errors > LIKELY
        return direction if abs(gap) > CLEAR and is_sudden else 0

    def _changes(self, before: Runs, after: Runs) -> tuple[Floats, Floats]:
        """Returns by row the change of the case's mean, and the variance of that change."""
        old, new = self.series.capped(before), self.series.capped(after)
        shares = divided(1, row_counts(old)) + divided(1, row_counts(new))
        return row_means(new) - row_means(old), self.variances * shares


def noise_of(series: Series, parts: list[Runs]) -> Noise:
    """Learns from neighbouring runs within each part, so that no step or slide passes for noise."""
    moves = np.hstack([_moves(series.capped(part)) for part in parts])
    variances = case_variances(moves, series.scale)
    return Noise(series, moves, variances, _shared_variance(moves))


def _moves(values: Floats) -> Floats:
    moves: Floats = values[:, 1:] - carried_forward(values)[:, :-1]
    return moves


def _shared_variance(moves: Floats) -> float:
    """Returns half the covariance of two cases' moves."""
    counts = row_counts(moves.T)
    products = np.nansum(moves, axis=0) ** 2 - np.nansum(moves**2, axis=0)
    # The largest may be a step that is too new to be known as one.
    covariances = np.sort(divided(products, counts * (counts - 1))[counts > 1])[:-1]
    return max(0.0, float(covariances.mean()) / 2) if len(covariances) else 0.0


def _centred(count: int) -> Floats:
    return np.linspace(1 - count, count - 1, count) / 2
