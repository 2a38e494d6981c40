"""The mean of paired differences, with Student's interval and test."""

import math
from typing import NamedTuple

from eval_compare.core.model.arrays import Floats

BEYOND_NOISE = 2.6
"""Standard errors. An unchanged mean moves this far once in a hundred times."""

_STUDENT_975 = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776}
_CERTAIN = 8.0
"""More standard errors than any test here asks for."""


class Estimate(NamedTuple):
    mean: float
    error: float
    """The standard error of the mean."""
    size: int


def estimate(values: Floats) -> Estimate:
    error = values.std(ddof=1) / math.sqrt(len(values)) if len(values) > 1 else 0.0
    return Estimate(float(values.mean()), float(error), len(values))


def margin(found: Estimate) -> float:
    """Returns half the 95% interval.

    Fisher's expansion is good to three digits from 5 degrees on.
    """
    freedom = found.size - 1
    expansion = 1.959964 + 2.37227 / freedom + 2.8225 / freedom**2 + 2.9 / freedom**3
    return _STUDENT_975.get(freedom, expansion) * found.error


def standard_errors(found: Estimate) -> float:
    """Returns how far the mean is from 0, on the normal scale."""
    if not found.mean or found.size < 2:
        return 0.0
    if not found.error:
        return math.copysign(_CERTAIN, found.mean)
    return on_normal_scale(found.mean / found.error, found.size - 1)


def on_normal_scale(t: float, freedom: int) -> float:
    """Returns the normal score that is as rare as Student's `t` (Wallace's approximation)."""
    z = (8 * freedom + 1) / (8 * freedom + 3) * math.sqrt(freedom * math.log1p(t * t / freedom))
    return math.copysign(min(z, _CERTAIN), t)
