"""The mean of paired differences, with Student's interval and test."""

import math
from collections.abc import Sequence
from operator import mul
from typing import NamedTuple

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


def estimate(nonzero: Sequence[float], size: int) -> Estimate:
    """Of `size` differences. Those that are 0, which in a large suite is most, may be left out."""
    mean = math.fsum(nonzero) / size
    squares = math.fsum(map(mul, nonzero, nonzero)) - size * mean * mean
    error = math.sqrt(max(0.0, squares) / max(1, size - 1) / size)
    return Estimate(mean, error, size)


def margin(found: Estimate) -> float:
    """Half the 95% interval. Fisher's expansion is good to three digits from 5 degrees on."""
    freedom = found.size - 1
    expansion = 1.959964 + 2.37227 / freedom + 2.8225 / freedom**2 + 2.9 / freedom**3
    return _STUDENT_975.get(freedom, expansion) * found.error


def standard_errors(found: Estimate) -> float:
    """How far the mean is from 0, on the normal scale (Wallace's approximation to Student's)."""
    freedom = found.size - 1
    if not found.mean or not freedom:
        return 0.0
    if not found.error:
        return math.copysign(_CERTAIN, found.mean)
    t = found.mean / found.error
    z = (8 * freedom + 1) / (8 * freedom + 3) * math.sqrt(freedom * math.log1p(t * t / freedom))
    return math.copysign(min(z, _CERTAIN), t)
