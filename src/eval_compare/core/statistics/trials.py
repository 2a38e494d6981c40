"""A case with trials: any of its trials, on either branch, could have been the candidate's."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from eval_compare.core.statistics.losses import points, spread, sum_of_squares
from eval_compare.core.statistics.tail import Term

_TOO_UNEVEN = 2.0
"""How much more runs may differ than their trials explain."""


class Trials(NamedTuple):
    candidate: list[float]
    base_runs: list[list[float]]
    """Of the base runs that count, newest first."""


class TrialLoss(NamedTuple):
    depth: float
    loss: int
    term: Term


def within_runs(runs: Iterable[list[float]]) -> float:
    """The variance between the trials of one case in one run."""
    squares = []
    freedom = 0
    for trials in runs:
        squares.append(sum_of_squares(trials) if min(trials) < max(trials) else 0.0)
        freedom += len(trials) - 1
    return math.fsum(squares) / max(1, freedom)


def are_independent(cases: Sequence[Trials]) -> bool:
    """False where trials agree more than whole runs do, as cached copies of one trial would."""
    within = within_runs(run for case in cases for run in (case.candidate, *case.base_runs))
    if not within and any(min(case.candidate) > max(case.base_runs[0]) for case in cases):
        return False
    squares = []
    freedom = 0
    for case in cases:
        everything = [value for run in case.base_runs for value in run]
        if min(everything) < max(everything):
            inside = sum(map(sum_of_squares, case.base_runs))
            squares.append(sum_of_squares(everything) - inside)
        freedom += len(case.base_runs) - 1
    return math.fsum(squares) <= _TOO_UNEVEN * within * freedom + 1e-12


def trial_loss(case: Trials, prior: float, span: float, rounding: float) -> TrialLoss | None:
    """Each trial counts as low or high, so the chance of each way to deal them out is exact."""
    pooled = sorted([*case.candidate, *(value for run in case.base_runs for value in run)])
    middle = (pooled[0] + pooled[-1]) / 2
    lows = bisect_left(pooled, middle)
    if not lows or pooled[-1] - pooled[0] <= rounding:
        return None
    gap = math.fsum(pooled[lows:]) / (len(pooled) - lows) - math.fsum(pooled[:lows]) / lows
    ours = len(case.candidate)
    theirs = len(pooled) - ours

    span = max(span, gap)

    def depth_and_loss(drawn: int) -> tuple[float, int]:
        left = lows - drawn
        drop = gap * (drawn / ours - left / theirs)
        depth = drop / spread(gap * gap * left * (theirs - left) / theirs, theirs, prior, ours)
        return depth, points(depth, drop / span)

    chances: dict[int, float] = defaultdict(float)
    for drawn, chance in _deals(ours, theirs, lows):
        if loss := depth_and_loss(drawn)[1]:
            chances[loss] += chance
    observed = depth_and_loss(sum(value < middle for value in case.candidate))
    return TrialLoss(*observed, tuple(sorted(chances.items())))


@lru_cache(maxsize=4096)
def _deals(ours: int, theirs: int, lows: int) -> tuple[tuple[int, float], ...]:
    """How many of the low trials the candidate could have drawn, each with its chance."""
    ways = _log_ways(ours + theirs, lows)
    return tuple(
        (drawn, math.exp(_log_ways(ours, drawn) + _log_ways(theirs, lows - drawn) - ways))
        for drawn in range(max(0, lows - theirs), min(ours, lows) + 1)
    )


def _log_ways(size: int, chosen: int) -> float:
    return math.lgamma(size + 1) - math.lgamma(chosen + 1) - math.lgamma(size - chosen + 1)
