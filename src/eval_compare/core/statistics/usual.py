"""What is usual for each case on one metric.

It is learned from the base runs alone. So a worse candidate cannot stretch the measure that it is
held against.
"""

from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from eval_compare.core.model.arrays import (
    Bools,
    Floats,
    Ints,
    divided,
    row_counts,
    row_firsts,
    row_highest,
    row_lowest,
    row_means,
    row_middles,
    row_squares,
)
from eval_compare.core.model.runs import TOLERANCE
from eval_compare.core.statistics.levels import RunLevel, like_runs, run_levels, run_noise
from eval_compare.core.statistics.together import (
    changed_together,
    fixed_after_long,
    is_one_stretch,
    two_levels,
)

# These are shares of the metric's scale.
_ROUNDING = 0.001
_TYPICAL_SPREAD = 1 / 16
"""The spread that a suite is taken to have until its base runs show another."""
_WIDEST_SPREAD = 0.17
_WIDEST_FAR = 0.45
"""A large break must not pass for a noisy suite."""
_SLUMP = 0.15

_FAR = 4.0
"""Spreads below its usual score at which a case's result is bad."""
_MOST_TRIALS_FAIL = 0.5 + TOLERANCE
"""The share of passing trials below which a result is bad."""
_PRIOR_RUNS = 3.0
"""A case's spread is mixed with the suite's, and that with the typical one, at this weight."""
_PASSES_AFTER_A_LONG_BREAK = 2


class Slump(NamedTuple):
    """The newest base runs are far below most of the others."""

    runs: int
    depth: float


@dataclass(frozen=True, kw_only=True)
class Usual:
    base: Floats
    """The base runs' values that show each case's present level and its noise."""
    mean: Floats
    newest: Floats
    """By case, the value in the newest base run that scored it."""
    bad_below: Floats
    far: Floats
    """By case, how far below its level a result is bad."""
    was_fixed: Bools
    """By case, whether the base branch fixed it after a long break."""
    is_down: Bools
    """By case, whether the base branch broke it together with others."""

    scale: float
    rounding: float
    least_drop: float
    """A smaller drop is rounding, or within the user's limit."""
    variance: float
    """The typical case's."""
    largest_drop: float
    """The furthest that a base run is below a case's mean over the other base runs."""

    run_noise: float
    """The spread of the mean over cases, between like runs."""
    runs_at_level: int
    """How many runs are at the present level. Older ones were moved to it."""
    set_aside: list[int]
    slump: Slump | None

    def spread(self, squares: Floats, others: Ints, size: Ints | int = 1) -> Floats:
        """Returns the spread of the mean of `size` new values about the mean of `others` values.

        `squares` is the sum of squares of those others.
        """
        variance = _mixed_variance(squares, others, self.variance)
        spreads: Floats = np.sqrt(variance * (divided(1, size) + divided(1, others)))
        return spreads

    def depth(self, values: Floats) -> Floats:
        """Returns how many of its spreads each case's values are below its mean."""
        spread = self.spread(row_squares(self.base), row_counts(self.base))
        return (self.mean[:, None] - values) / spread[:, None]

    def is_bad(self, values: Floats) -> Bools:
        return values < self.bad_below[:, None]

    def is_flaky(self, values: Floats) -> Bools:
        """Returns whether each case goes back and forth in the base runs, about as far as its
        value.
        """
        low, high = row_lowest(self.base), row_highest(self.base)
        is_low = self.base < ((low + high) / 2)[:, None]
        moves = (high - low > self.rounding) & ~is_one_stretch(is_low, np.isfinite(self.base))
        return moves & (values > low - (high - low) / 2)

    def is_drop(self, values: Floats, least: float) -> Bools:
        """Returns whether values are lower than the base branch's by more than `least`."""
        bar = baseline_to_beat(values, self.mean[:, None], least)
        return (values < self.mean[:, None]) & (self.newest[:, None] > bar)


def baseline_to_beat(values: Floats, usual: Floats, least_drop: float) -> Floats:
    """Returns what the baseline must exceed for each value to be the candidate's doing.

    At least half of the way down from the usual result must lie below the baseline. So what the
    base branch has already broken is not blamed on the candidate.
    """
    return np.maximum(values + least_drop, (values + usual) / 2)


def learn(raw: Floats, *, is_score: bool, allowed_drop: float = 0.0) -> Usual:
    """Returns what is usual. `raw` has the base runs as they were read, and at least one value."""
    scale, rounding = scale_and_rounding(raw) if is_score else (1.0, _ROUNDING)
    levels = run_levels(raw)
    groups = like_runs(levels)
    present, commonest = groups[0], max(groups, key=len)
    # Runs at a third level, as in an outage, say nothing of the usual results.
    set_aside = sorted(set(range(raw.shape[1])) - {*present, *commonest})
    base = raw.copy()
    base[:, set_aside] = np.nan

    # Cases that really changed level keep only the runs at their present one.
    two = two_levels(base)
    changed, was_fixed = changed_together(two), fixed_after_long(two)
    is_steady_again = was_fixed & (two.since_the_fix.sum(axis=1) >= _PASSES_AFTER_A_LONG_BREAK)
    at_other_level = np.where(two.is_low_now[:, None], two.is_high, two.is_low)
    base[changed[:, None] & at_other_level] = np.nan
    base[is_steady_again[:, None] & ~two.since_the_fix] = np.nan
    if is_score and commonest is not present:
        _move_to_present_level(base, present, commonest)

    variance = _typical_variance(base, scale)
    newest = row_firsts(base)
    bad_below = np.where(np.isfinite(newest), _MOST_TRIALS_FAIL, np.nan)
    far = 1 - bad_below
    if is_score:
        far = _far(base, variance, scale)
        median = row_middles(base)[1]
        # A case that has just risen far above its other runs is held against that level.
        bad_below = np.where(newest - far > median, newest, median) - far
    return Usual(
        base=base,
        mean=row_means(base),
        newest=newest,
        bad_below=bad_below,
        far=far,
        was_fixed=was_fixed,
        is_down=changed & two.is_low_now,
        scale=scale,
        rounding=rounding,
        least_drop=max(rounding, allowed_drop + TOLERANCE),
        variance=variance,
        largest_drop=_largest_drop(base),
        run_noise=run_noise(levels),
        runs_at_level=len(present),
        set_aside=set_aside,
        slump=_slump(levels, scale),
    )


def scale_and_rounding(values: Floats) -> tuple[float, float]:
    """Returns the size of a score's values, and the drop that is too small to count.

    On an open scale, a few large values must not make the drops of the others look small.
    """
    sizes = abs(values[abs(values) > 0])
    if not len(sizes):
        return 1.0, _ROUNDING
    from_zero = max(0, np.nanmax(values)) - min(0, np.nanmin(values))
    scale = float(min(from_zero, 10 * np.median(sizes)))
    small_scale = max(1.0, 10 * float(sizes.min()))
    return scale, _ROUNDING * min(scale, small_scale)


def _move_to_present_level(base: Floats, present: list[int], older: list[int]) -> None:
    """Adds the typical case's step to the older runs of the cases that ever moved."""
    varies = row_highest(base) > row_lowest(base)
    steps = row_means(base[:, present]) - row_means(base[:, older])
    steps = np.sort(steps[varies & np.isfinite(steps)])
    if len(steps):
        quarter = len(steps) // 4
        base[np.flatnonzero(varies)[:, None], older] += steps[quarter : len(steps) - quarter].mean()


def _typical_variance(base: Floats, scale: float) -> float:
    squares = row_squares(base).sum() + _PRIOR_RUNS * (_TYPICAL_SPREAD * scale) ** 2
    freedom = (row_counts(base) - 1).clip(min=0).sum() + _PRIOR_RUNS
    return capped_variance(float(squares / freedom), scale)


def capped_variance(variance: float, scale: float) -> float:
    return min(variance, (_WIDEST_SPREAD * scale) ** 2)


def _far(base: Floats, variance: float, scale: float) -> Floats:
    own_variance = _mixed_variance(row_squares(base), row_counts(base), variance)
    far: Floats = np.minimum(_FAR * np.maximum(variance, own_variance) ** 0.5, _WIDEST_FAR * scale)
    return far


def _mixed_variance(squares: Floats, runs: Ints, typical: float) -> Floats:
    return divided(squares.clip(min=0) + _PRIOR_RUNS * typical, runs - 1 + _PRIOR_RUNS)


def case_variances(moves: Floats, scale: float) -> Floats:
    """Returns each case's variance, from the differences between its neighbouring runs."""
    squares, counts = np.nansum(moves**2, axis=1) / 2, row_counts(moves)
    prior = _PRIOR_RUNS * (_TYPICAL_SPREAD * scale) ** 2
    typical = float((squares.sum() + prior) / (counts.sum() + _PRIOR_RUNS))
    return _mixed_variance(squares, counts + 1, typical)


def _largest_drop(base: Floats) -> float:
    runs = row_counts(base)
    drops = divided((row_means(base) - row_lowest(base)) * runs, runs - 1)
    return float(np.fmax.reduce(drops, initial=0.0))


def _slump(levels: list[RunLevel], scale: float) -> Slump | None:
    usual, its_error = sorted(levels)[len(levels) // 2]
    far = max(_SLUMP * scale, 4 * run_noise(levels), 1.7 * (levels[0].error + its_error))
    low_runs = list(takewhile(lambda level: usual - level.mean > far, levels))
    return Slump(len(low_runs), usual - levels[0].mean) if low_runs else None
