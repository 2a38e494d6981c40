"""The chance that a sum of independent whole-number terms reaches a value."""

import math
from collections.abc import Mapping
from typing import NamedTuple

Term = tuple[tuple[int, float], ...]
"""Each positive value that a term can take, with its chance. Otherwise the term is 0."""

_Counted = list[tuple[Term, int]]

_CHEAP = 50_000
_AFFORDABLE = 400_000
_NEAR_A_DECISION = (1e-5, 0.3)


def upper_tail(terms: Mapping[Term, int], observed: int) -> float:
    """`terms` counts the terms of each kind.

    The answer is exact unless that is slow and cannot matter, or the sum has so many terms that
    the saddlepoint approximation is as good. The work is therefore bounded.
    """
    if observed <= 0:
        return 1.0
    unit = math.gcd(*(value for term in terms for value, _ in term))
    counted = sorted((_in_units(term, unit), times) for term, times in terms.items())
    target = math.ceil(observed / unit)
    work = target * sum((len(term) + 1) * times for term, times in counted)
    if work > _CHEAP:
        approximate = _saddlepoint(counted, target)
        low, high = _NEAR_A_DECISION
        if work > _AFFORDABLE or not low < approximate < high:
            return approximate
    return _convolve(counted, target)


def _in_units(term: Term, unit: int) -> Term:
    return tuple((value // unit, chance) for value, chance in term)


def _chance_of_zero(term: Term) -> float:
    return max(0.0, 1 - sum(chance for _, chance in term))


def _convolve(counted: _Counted, target: int) -> float:
    """Add one term at a time, keeping the chance of each sum that is still below the target."""
    below = [1.0] + [0.0] * (target - 1)
    reached = 0.0
    for term, times in counted:
        zero = _chance_of_zero(term)
        for _ in range(times):
            after = [zero * earlier for earlier in below]
            for value, chance in term:
                moved = zip(after[value:], below, strict=False)
                after[value:] = [so_far + chance * earlier for so_far, earlier in moved]
                reached += chance * sum(below[-value:])
            below = after
    return min(reached, 1.0)


class _Cumulants(NamedTuple):
    generating: float
    mean: float
    variance: float


def _cumulants(counted: _Counted, tilt: float) -> _Cumulants:
    generating = mean = variance = 0.0
    for outcomes, times in counted:
        peak = max(tilt * outcomes[0][0], tilt * outcomes[-1][0])
        mass = first = second = 0.0
        for value, chance in outcomes:
            weight = chance * math.exp(tilt * value - peak)
            mass += weight
            first += weight * value
            second += weight * value * value
        generating += times * (peak + math.log(mass))
        mean += times * first / mass
        variance += times * max(0.0, second / mass - (first / mass) ** 2)
    return _Cumulants(generating, mean, variance)


def _with_zero(term: Term) -> Term:
    outcomes = ((0, _chance_of_zero(term)), *term)
    return tuple(outcome for outcome in outcomes if outcome[1] > 0)


def _saddlepoint(counted: _Counted, target: int) -> float:
    """Lugannani and Rice's formula, with the continuity correction for whole numbers."""
    counted = [(_with_zero(term), times) for term, times in counted]
    point = target - 0.5
    tilt, low, high = 0.0, -40.0, 40.0
    for _ in range(100):
        generating, mean, variance = _cumulants(counted, tilt)
        if abs(mean - point) < 1e-7 * point:
            break
        if mean < point:
            low = tilt
        else:
            high = tilt
        tilt += (point - mean) / max(variance, 1e-300)
        if not low < tilt < high:
            tilt = (low + high) / 2
    root = math.copysign(math.sqrt(max(0.0, 2 * (tilt * point - generating))), tilt)
    spread = 2 * math.sinh(tilt / 2) * math.sqrt(variance)
    if abs(root) < 0.01 or not spread:
        return normal_tail(root)
    density = math.exp(-root * root / 2) / math.sqrt(2 * math.pi)
    corrected = normal_tail(root) + density * (1 / spread - 1 / root)
    return min(1.0, max(0.0, corrected))


def normal_tail(z: float) -> float:
    return math.erfc(z / math.sqrt(2)) / 2


def smallest_of(chances: list[float]) -> float:
    """One chance for "any of these tests" (Simes's rule). It costs little when they agree."""
    ranked = enumerate(sorted(chances), 1)
    return min([1.0, *(chance * len(chances) / rank for rank, chance in ranked)])
