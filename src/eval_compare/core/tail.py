"""The chance that a sum of independent whole-number terms reaches a value."""

import math
from collections.abc import Mapping

Term = tuple[tuple[int, float], ...]
"""Each positive value that a term can take, with its chance. Otherwise the term is 0."""

_CHEAP = 50_000
_AFFORDABLE = 400_000
_FAR_FROM_ANY_DECISION = (1e-5, 0.3)


def upper_tail(terms: Mapping[Term, int], observed: int) -> float:
    """`terms` counts the terms of each kind.

    The answer is exact unless that is slow and cannot matter, or the sum has so many terms that the
    saddlepoint approximation is as good. The work is therefore bounded.
    """
    if observed <= 0:
        return 1.0
    unit = math.gcd(*(value for term in terms for value, _ in term))
    kinds = sorted((tuple((value // unit, p) for value, p in term), n) for term, n in terms.items())
    target = -(-observed // unit)
    work = target * sum((len(term) + 1) * n for term, n in kinds)
    if work > _CHEAP:
        approximate = _saddlepoint(kinds, target)
        low, high = _FAR_FROM_ANY_DECISION
        if work > _AFFORDABLE or not low < approximate < high:
            return approximate
    return _convolve(kinds, target)


def _convolve(kinds: list[tuple[Term, int]], target: int) -> float:
    below = [1.0] + [0.0] * (target - 1)
    reached = 0.0
    for term, n in kinds:
        rest = 1 - sum(p for _, p in term)
        for _ in range(n):
            after = [rest * chance for chance in below]
            for value, p in term:
                after[value:] = [
                    own + p * moved for own, moved in zip(after[value:], below, strict=False)
                ]
                reached += p * sum(below[-value:])
            below = after
    return min(reached, 1.0)


def _cumulants(kinds: list[tuple[Term, int]], tilt: float) -> tuple[float, float, float]:
    total = mean = variance = 0.0
    for term, n in kinds:
        outcomes = (*term, (0, max(0.0, 1 - sum(p for _, p in term))))
        peak = max(tilt * value for value, p in outcomes if p > 0)
        tilted = [(value, p * math.exp(tilt * value - peak)) for value, p in outcomes if p > 0]
        mass = sum(p for _, p in tilted)
        first = sum(value * p for value, p in tilted) / mass
        total += n * (peak + math.log(mass))
        mean += n * first
        variance += n * sum((value - first) ** 2 * p for value, p in tilted) / mass
    return total, mean, variance


def _saddlepoint(kinds: list[tuple[Term, int]], target: int) -> float:
    """Lugannani and Rice's formula, with the continuity correction for whole numbers."""
    point = target - 0.5
    tilt, low, high = 0.0, -40.0, 40.0
    for _ in range(100):
        total, mean, variance = _cumulants(kinds, tilt)
        if abs(mean - point) < 1e-7 * point:
            break
        low, high = (tilt, high) if mean < point else (low, tilt)
        newton = tilt + (point - mean) / max(variance, 1e-300)
        tilt = newton if low < newton < high else (low + high) / 2
    root = math.copysign(math.sqrt(max(0.0, 2 * (tilt * point - total))), tilt)
    normal_tail = math.erfc(root / math.sqrt(2)) / 2
    spread = 2 * math.sinh(tilt / 2) * math.sqrt(variance)
    if abs(root) < 0.01 or not spread:
        return normal_tail
    density = math.exp(-root * root / 2) / math.sqrt(2 * math.pi)
    return min(1.0, max(0.0, normal_tail + density * (1 / spread - 1 / root)))
