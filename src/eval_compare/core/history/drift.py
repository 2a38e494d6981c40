"""Telling a slow drift from steps, by which of the two fits the runs' means better."""

import math
from collections.abc import Sequence
from itertools import chain, combinations
from statistics import linear_regression
from typing import NamedTuple

from eval_compare.core.history.series import sum_of_squares
from eval_compare.core.model.columns import mean
from eval_compare.core.statistics.differences import Estimate, standard_errors

_FEWEST_RUNS = 8
_PLACES_TRIED = 10
_CLEAR_SLOPE = 3.6
"""Standard errors. The best of many ramps is tested, so the bar is high."""
_MANY_RESULTS = 3.0
_COST_OF_A_STEP = 8
_COST_OF_A_BEND = 3
"""Variances by which a further step, or a level part of a ramp, must improve the fit."""


class Ramp(NamedTuple):
    """Level up to `start`, a straight line from there to `end`, and level again."""

    start: int
    end: int
    before: float
    after: float
    misfit: float
    slope: Estimate


def find_ramp(stretches: Sequence[Sequence[float]], errors: Sequence[float]) -> Ramp | None:
    """The ramp through neighbouring stretches of means, where it beats their steps.

    `errors` are the means' standard errors, as their cases show them.
    """
    values = list(chain.from_iterable(stretches))
    if len(values) < _FEWEST_RUNS:
        return None
    last = len(values) - 1
    step_misfit = math.fsum(map(sum_of_squares, stretches))
    variance = step_misfit / len(values)

    def cost(ramp: Ramp) -> float:
        bends = (ramp.start > 0) + (ramp.end < last)
        return ramp.misfit + _COST_OF_A_BEND * bends * variance

    places = sorted({last * part // _PLACES_TRIED for part in range(_PLACES_TRIED + 1)})
    ramps = []
    for start, end in combinations(places, 2):
        if end - start + 1 >= _FEWEST_RUNS:
            ramps.append(_fit(values, start, end))
    best = min(ramps, key=cost)
    further_steps = max(0, len(stretches) - 2)
    beats_steps = cost(best) <= step_misfit + _COST_OF_A_STEP * further_steps * variance
    is_clear = abs(standard_errors(best.slope)) > _CLEAR_SLOPE
    if beats_steps and is_clear and _rests_on_many_results(best, errors):
        return best
    return None


def _rests_on_many_results(ramp: Ramp, errors: Sequence[float]) -> bool:
    """In a quiet suite, one case that fails twice would otherwise make a clear slope."""
    places = _places(len(errors), ramp.start, ramp.end)
    centre = mean(places)
    pulls = [(place - centre) * error for place, error in zip(places, errors, strict=True)]
    return abs(ramp.slope.mean) > _MANY_RESULTS * math.hypot(*pulls) / sum_of_squares(places)


def _places(runs: int, start: int, end: int) -> list[int]:
    return [min(max(place, start), end) for place in range(runs)]


def _fit(values: Sequence[float], start: int, end: int) -> Ramp:
    places = _places(len(values), start, end)
    slope, intercept = linear_regression(places, values)
    misfit = sum_of_squares(
        [value - slope * place for place, value in zip(places, values, strict=True)]
    )
    error = math.sqrt(misfit / (len(values) - 2) / sum_of_squares(places))
    return Ramp(
        start=start,
        end=end,
        before=intercept + slope * start,
        after=intercept + slope * end,
        misfit=misfit,
        slope=Estimate(slope, error, len(values) - 1),
    )
