"""One model and metric: how often would an unchanged system lose this much?

If nothing changed, a case's values could have come in any order. Each case gives a term: the loss
that the candidate shows, and every loss that it could have shown, with its chance. docs/noise.md
explains the method. Values are signed so that higher is better.
"""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from eval_compare.core.runs import TOLERANCE, mean
from eval_compare.core.tail import Term, upper_tail

_STEPS = 32
"""Losses are rounded up to whole steps of the largest, so that their sum's distribution is exact."""


class Loss(NamedTuple):
    observed: float
    possible: tuple[tuple[float, float], ...]


@lru_cache(maxsize=4096)
def _surprise(lows: float, runs: int) -> float:
    """How much a low value points to a break, in a case that was that low in `lows` of `runs` other runs.

    It is the log likelihood ratio of "one case in twenty broke" against "nothing changed", for a
    suite in which most cases are steady. It affects what is caught, never the false-block rate.
    """
    return math.log1p(0.05 * (runs - lows + 0.5) / (lows + 0.1))


def across_runs(candidate: float, record: Sequence[float]) -> Loss | None:
    """Permute a case's runs, given the better of its baseline and candidate values.

    Holding that value fixed is what leaves out a case that the base branch has already broken.
    """
    better = max(candidate, record[0])
    values = sorted((candidate, *record))
    lower = bisect_left(values, better - TOLERANCE)
    if not lower:
        return None
    ties = bisect_left(values, better + TOLERANCE) - lower
    chance = 1 / (2 * lower + ties - 1)
    losses: dict[float, float] = {}
    observed = loss = 0.0
    for index in reversed(range(lower)):
        loss += (values[index + 1] - values[index]) * _surprise(index, len(record))
        size = loss * (better - values[index])
        losses[size] = losses.get(size, 0.0) + chance
        if values[index] == candidate:
            observed = size
    return Loss(observed, tuple(losses.items()))


def across_trials(
    candidate: Sequence[float], baseline: Sequence[float], history: Sequence[float]
) -> Loss | None:
    """Permute a case's trials between baseline and candidate. History says how steady the case is."""
    pooled = sorted((*candidate, *baseline))
    if pooled[-1] - pooled[0] <= TOLERANCE:
        return None
    middle = (pooled[0] + pooled[-1]) / 2
    lows = bisect_left(pooled, middle)
    high, gap = mean(pooled[lows:]), mean(pooled[lows:]) - mean(pooled[:lows])
    earlier_lows = math.fsum(min(1.0, max(0.0, (high - value) / gap)) for value in history)
    weight = _surprise(round(earlier_lows, 1), len(history) + 1) * gap * gap
    ours, theirs = len(candidate), len(baseline)

    def loss(drawn: int) -> float:
        return weight * max(0.0, drawn / ours - (lows - drawn) / theirs) ** 2

    possible = tuple((loss(drawn), p) for drawn, p in _draws(ours, theirs, lows) if loss(drawn) > 0)
    return Loss(loss(sum(value < middle for value in candidate)), possible)


@lru_cache(maxsize=4096)
def _draws(ours: int, theirs: int, lows: int) -> tuple[tuple[int, float], ...]:
    ways = math.comb(ours + theirs, lows)
    return tuple(
        (drawn, math.comb(ours, drawn) * math.comb(theirs, lows - drawn) / ways)
        for drawn in range(max(0, lows - theirs), min(ours, lows) + 1)
    )


def p_value(losses: Iterable[tuple[Loss, int]]) -> tuple[float, float]:
    """The chance of losing this much, and the smallest chance that these cases could have given."""
    counted = list(losses)
    largest = max((size for loss, _ in counted for size, _ in loss.possible), default=0.0)
    if not 0 < largest < math.inf:
        return 1.0, 1.0
    scale = _STEPS / largest
    rounded: Counter[Term] = Counter()
    observed = 0
    for loss, cases in counted:
        observed += cases * math.ceil(loss.observed * scale - 1e-6)
        rounded[tuple([(math.ceil(size * scale - 1e-6), p) for size, p in loss.possible])] += cases
    terms: Counter[Term] = Counter()
    for term, cases in rounded.items():
        if merged := _merged(term):
            terms[merged] += cases
    smallest = math.exp(
        math.fsum(cases * math.log(max(term[-1][1], 1e-300)) for term, cases in terms.items())
    )
    return upper_tail(terms, observed), smallest


def _merged(term: Term) -> Term:
    chances: dict[int, float] = {}
    for value, p in term:
        if value > 0:
            chances[value] = chances.get(value, 0.0) + p
    return tuple(sorted(chances.items()))
