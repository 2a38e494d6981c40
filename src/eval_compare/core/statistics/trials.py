"""Cases with trials: any of a case's trials, on either branch, could have been the candidate's.

Trials can be dealt out in more ways than whole runs, and so say more.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eval_compare.core.model.arrays import Bools, Floats, Ints, divided, row_counts, row_means
from eval_compare.core.model.grid import BASELINE, Grid, Trials
from eval_compare.core.statistics.breaks import MOST_POINTS, Terms, one_for_each_unit, points
from eval_compare.core.statistics.usual import Usual, capped_variance

_TOO_UNEVEN = 2.0
"""How much more the base runs may differ than their trials explain."""


def base_trials(grid: Grid, trials: Trials, usual: Usual) -> tuple[Trials, Floats]:
    """Returns the trials behind the usual results, and how far each is from its run's mean."""
    is_base = (trials.runs >= BASELINE) & (trials.runs < BASELINE + usual.base.shape[1])
    rows, runs, values = (part[is_base] for part in trials)
    offsets = values - grid.values[rows, runs]
    values = usual.base[rows, runs - BASELINE] + offsets
    counts = np.isfinite(values)
    return Trials(rows[counts], runs[counts], values[counts]), offsets[counts]


def trial_terms(grid: Grid, usual: Usual, runs: Ints) -> Terms | None:
    """Returns the cases' terms, or None where trials say no more than runs.

    `runs` has the run that stands for the candidate in each row.
    """
    if grid.trials is None:
        return None
    base, offsets = base_trials(grid, grid.trials, usual)
    candidate = grid.values[np.arange(len(runs)), runs]
    within = _variance_within_runs(base, offsets, usual)
    has_improved = (candidate > usual.newest + usual.rounding).any()
    if (within == 0 and has_improved) or _runs_differ_more(base, offsets, usual, within):
        return None
    usual = replace(usual, variance=max(usual.variance, capped_variance(within, usual.scale)))

    is_ours = grid.trials.runs == runs[grid.trials.rows]
    rows = np.concatenate([grid.trials.rows[is_ours], base.rows])
    values = np.concatenate([grid.trials.values[is_ours], base.values])
    is_low, gap = _split(rows, values, len(runs))
    ours = np.bincount(rows[: is_ours.sum()], minlength=len(runs))
    theirs = np.bincount(base.rows, minlength=len(runs))
    lows = np.bincount(rows[is_low], minlength=len(runs))
    our_lows = lows - np.bincount(base.rows[is_low[is_ours.sum() :]], minlength=len(runs))

    has_trials = (ours > 1) | (theirs > row_counts(usual.base))
    tested = np.flatnonzero(has_trials & (ours > 0) & (theirs > 0) & (gap > usual.rounding))
    deals = _Deals(ours[tested], theirs[tested], lows[tested], gap[tested], usual)
    observed, chances = deals.loss(np.arange(len(tested)), our_lows[tested]), deals.chances()
    # What the baseline has already lost is not the candidate's doing, so that case is left out.
    left_out = (observed > 0) & ~usual.is_drop(candidate[:, None], usual.least_drop)[tested, 0]
    observed[left_out], chances[left_out] = 0, np.eye(1, MOST_POINTS + 1)
    return Terms(grid.cases[tested], observed, chances)


def worst_of_each_unit(terms: Sequence[Terms], unit_of: Ints) -> Terms:
    """Returns each unit's term that could lose most, whichever trials the candidate drew."""
    cases, observed, chances = map(np.concatenate, zip(*terms, strict=True))
    largest = ((chances > 0) * np.arange(MOST_POINTS + 1)).max(axis=1)
    order = np.argsort(-largest, kind="stable")
    return one_for_each_unit([Terms(unit_of[cases][order], observed[order], chances[order])])


def _variance_within_runs(base: Trials, offsets: Floats, usual: Usual) -> float:
    """Cases that always pass or always fail say nothing of how much the others' trials differ."""
    varies = _varying_rows(base, usual)
    freedom = varies[base.rows].sum() - row_counts(usual.base)[varies].sum()
    squares = (offsets[abs(offsets) > usual.rounding] ** 2).sum()
    return float(squares / max(1, freedom))


def _varying_rows(base: Trials, usual: Usual) -> Bools:
    differs = abs(base.values - usual.mean[base.rows]) > usual.rounding
    return np.bincount(base.rows[differs], minlength=len(usual.mean)) > 0


def _runs_differ_more(base: Trials, offsets: Floats, usual: Usual, within: float) -> bool:
    """Returns whether trials agree more than whole runs do, as cached copies of one trial would."""
    varies = _varying_rows(base, usual)
    gaps = base.values - offsets - row_means(usual.base)[base.rows]
    squares = (gaps[varies[base.rows]] ** 2).sum()
    freedom = (row_counts(usual.base)[varies] - 1).sum()
    return bool(squares > _TOO_UNEVEN * within * freedom + usual.rounding**2)


def _split(rows: Ints, values: Floats, size: int) -> tuple[Bools, Floats]:
    """Returns which trials are low for their case, and each case's gap between low and high."""
    lowest, highest = np.full((2, size), np.nan)
    np.fmin.at(lowest, rows, values)
    np.fmax.at(highest, rows, values)
    is_low = values < ((lowest + highest) / 2)[rows]

    def mean_of(some: Bools) -> Floats:
        sums = np.bincount(rows[some], values[some], size)
        return divided(sums, np.bincount(rows[some], minlength=size))

    return is_low, mean_of(~is_low) - mean_of(is_low)


class _Deals:
    """The ways to deal each case's low trials out between the candidate and the base runs."""

    def __init__(self, ours: Ints, theirs: Ints, lows: Ints, gap: Floats, usual: Usual) -> None:
        self._ours = ours
        self._theirs = theirs
        self._lows = lows
        self._gap = gap
        self._usual = usual

    def loss(self, rows: Ints, drawn: Ints) -> Ints:
        """Returns the loss where the candidate has drawn so many of the low trials."""
        ours, theirs, gap = self._ours[rows], self._theirs[rows], self._gap[rows]
        left = self._lows[rows] - drawn
        drop = gap * (drawn / ours - left / theirs)
        squares = gap**2 * left * (theirs - left) / theirs
        return points(drop / self._usual.spread(squares, theirs, ours), drop / self._usual.scale)

    def chances(self) -> Floats:
        """Returns the chance of each loss, by the hypergeometric distribution."""
        fewest = (self._lows - self._theirs).clip(min=0)
        ways = np.minimum(self._ours, self._lows) - fewest + 1
        rows = np.repeat(np.arange(len(ways)), ways)
        drawn = fewest[rows] + np.arange(len(rows)) - (ways.cumsum() - ways)[rows]
        ours, theirs, lows = self._ours[rows], self._theirs[rows], self._lows[rows]
        log_chances = _log_ways(ours, drawn) + _log_ways(theirs, lows - drawn)
        log_chances -= _log_ways(ours + theirs, lows)
        chances = np.zeros((len(ways), MOST_POINTS + 1))
        np.add.at(chances, (rows, self.loss(rows, drawn)), np.exp(log_chances))
        return chances


def _log_ways(size: Ints, chosen: Ints) -> Floats:
    log_factorials = np.array([math.lgamma(n + 1) for n in range(size.max(initial=0) + 1)])
    logs: Floats = log_factorials[size] - log_factorials[chosen] - log_factorials[size - chosen]
    return logs
