"""The test for broken cases: is the candidate's loss, summed over cases, more than chance gives?

If nothing changed, any of a case's runs could have been the candidate, and any other the
baseline. Each case gives the loss that it shows, and every loss that it could have shown.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from msgspec import Struct

from eval_compare.core.statistics.losses import CANDIDATE, Low
from eval_compare.core.statistics.tail import Term, smallest_of, upper_tail


class CaseLoss(Struct, frozen=True, gc=False, cache_hash=True):
    observed: int
    term: Term
    """Empty where the case says nothing about the candidate."""
    far_runs: frozenset[int] = frozenset()
    broken_runs: frozenset[int] = frozenset()
    """The runs in which the case is far below its other results, and those in which it broke."""


@lru_cache(maxsize=65536)
def case_loss(lows: tuple[Low, ...], runs: int) -> CaseLoss:
    """`lows` are of all the case's metrics, and `runs` is how many scored it."""
    observed = 0
    pairs: dict[int, int] = {}
    taken: dict[int, int] = {}
    for low in sorted(lows, key=_largest_first):
        baselines = low.baselines & ~taken.get(low.run, 0)
        taken[low.run] = taken.get(low.run, 0) | baselines
        if baselines:
            pairs[low.loss] = pairs.get(low.loss, 0) + baselines.bit_count()
        if low.observed:
            observed = max(observed, low.loss)
    term: Term = ()
    # Where the baseline is low as well, the case is left out. So are all such orders of its runs.
    if observed or CANDIDATE not in taken:
        orders = (runs - len(taken)) * (runs - 1) + sum(pairs.values())
        term = _term(tuple(pairs.items()), orders)
    far_runs = frozenset([low.run for low in lows if low.is_far])
    broken_runs = frozenset([low.run for low in lows if low.is_break])
    return CaseLoss(observed, term, far_runs, broken_runs)


def _largest_first(low: Low) -> int:
    return -low.loss


@lru_cache(maxsize=65536)
def _term(pairs: tuple[tuple[int, int], ...], orders: int) -> Term:
    return tuple((loss, count / orders) for loss, count in sorted(pairs))


class Losses:
    """The cases of one model, or of several, added up."""

    def __init__(self, runs: int, cases: Iterable[tuple[CaseLoss, int]] = ()) -> None:
        self.observed = 0
        self.terms: Counter[Term] = Counter()
        self.far_by_run = [0] * runs
        self.broken_by_run = [0] * runs
        for case, count in cases:
            self._add(case, count)

    def _add(self, case: CaseLoss, count: int) -> None:
        self.observed += case.observed * count
        if case.term:
            self.terms[case.term] += count
        for run in case.far_runs:
            self.far_by_run[run] += count
        for run in case.broken_runs:
            self.broken_by_run[run] += count

    def include(self, other: "Losses") -> None:
        self.observed += other.observed
        self.terms.update(other.terms)
        for run in range(len(self.far_by_run)):
            self.far_by_run[run] += other.far_by_run[run]
            self.broken_by_run[run] += other.broken_by_run[run]

    def chance(self, cleared: int) -> float:
        """Of a loss this large, less the points of cases that a recheck cleared."""
        return upper_tail(self.terms, self.observed - cleared)

    def smallest_chance(self) -> float:
        """What `chance` would be if every case showed its largest loss."""
        logs = (count * math.log(max(term[-1][1], 1e-300)) for term, count in self.terms.items())
        return math.exp(math.fsum(logs))


def overall_chance(
    together: Losses, models: Sequence[Losses], cleared: Sequence[int], alpha: float
) -> float:
    """One chance for all models together, and for any one of them alone."""
    pooled = together.chance(sum(cleared))
    if len(models) == 1:
        return pooled
    # A test that could never be significant need not use up any of alpha.
    alone = [
        model.chance(its_cleared)
        for model, its_cleared in zip(models, cleared, strict=True)
        if model.smallest_chance() <= alpha
    ]
    return smallest_of([pooled, smallest_of(alone)]) if alone else pooled
