"""The level of whole runs: which are alike, and where the level stepped."""

import math
from collections.abc import Sequence
from itertools import accumulate, combinations
from typing import NamedTuple

import numpy as np

from eval_compare.core.model.arrays import Floats, row_middles

_STEP = 4.5
"""Standard errors. The best of many stretches is tested, so the bar is high."""


class RunLevel(NamedTuple):
    """How far a run's cases are from their own medians, on average."""

    mean: float
    error: float


def run_levels(values: Floats) -> list[RunLevel]:
    lower, upper = row_middles(values)
    offsets = values - ((lower + upper) / 2)[:, None]
    sizes = np.isfinite(values).sum(axis=0).clip(min=1)
    means = np.nansum(offsets, axis=0) / sizes
    # Squares about 0, not about the mean: a few cases moving alike are no certainty.
    errors = np.sqrt(np.nansum(offsets**2, axis=0)) / sizes
    return list(map(RunLevel, means.tolist(), errors.tolist()))


def run_noise(levels: Sequence[RunLevel]) -> float:
    """Returns the spread between like runs. Steps and outages hardly move it (Rousseeuw's Qn)."""
    if len(levels) < 3:
        return 0.0
    gaps = sorted(abs(first.mean - second.mean) for first, second in combinations(levels, 2))
    return 2.22 * gaps[len(gaps) // 4]


def stretches(levels: Sequence[RunLevel]) -> list[range]:
    """Returns the runs, cut wherever the level steps."""
    return _Sums(levels).cut(range(len(levels)))


def like_runs(levels: Sequence[RunLevel]) -> list[list[int]]:
    """Returns the runs in groups of one level. The group of the newest run is first."""
    sums = _Sums(levels)
    groups: list[list[range]] = []
    for stretch in sums.cut(range(len(levels))):
        for group in groups:
            if sums.distance(group, [stretch]) <= _STEP:
                group.append(stretch)
                break
        else:
            groups.append([stretch])
    return [[run for stretch in group for run in stretch] for group in groups]


class _Sums:
    """Running sums, from which any stretches of runs can be compared at once."""

    def __init__(self, levels: Sequence[RunLevel]) -> None:
        noise = run_noise(levels)
        self._means = [0.0, *accumulate(level.mean for level in levels)]
        self._variances = [0.0, *accumulate(max(level.error, noise) ** 2 for level in levels)]

    def cut(self, runs: range) -> list[range]:
        """Cuts out the stretch that differs most from the rest, and then cuts each part again."""
        best, parts = _STEP, [runs]
        for start, stop in combinations(range(runs.start + 1, runs.stop + 1), 2):
            before, inside = range(runs.start, start), range(start, stop)
            after = range(stop, runs.stop)
            distance = self.distance([inside], [before, after])
            if distance > best:
                best, parts = distance, [before, inside, after]
        if len(parts) == 1:
            return parts
        return [stretch for part in parts if part for stretch in self.cut(part)]

    def distance(self, first: Sequence[range], second: Sequence[range]) -> float:
        """Returns the gap between the means of two sets of runs, in standard errors."""
        first_mean, first_variance = self._mean_and_variance(first)
        second_mean, second_variance = self._mean_and_variance(second)
        variance = first_variance + second_variance
        return abs(first_mean - second_mean) / math.sqrt(variance) if variance > 0 else 0.0

    def _mean_and_variance(self, parts: Sequence[range]) -> tuple[float, float]:
        runs, total, variance = 0, 0.0, 0.0
        for part in parts:
            runs += len(part)
            total += self._means[part.stop] - self._means[part.start]
            variance += self._variances[part.stop] - self._variances[part.start]
        return total / runs, variance / runs**2
