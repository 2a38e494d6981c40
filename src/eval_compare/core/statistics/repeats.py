"""How often a case that failed once by chance would fail again."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from eval_compare.core.statistics.tail import Term, upper_tail

_PRIOR = 0.5
"""Jeffreys's prior: half a failure and half a pass are added to a case's record."""


class Repeats(NamedTuple):
    """A case that failed one look, and its other looks."""

    base_failures: int
    base_runs: int
    failed_again: int
    other_looks: int


def chance_of(cases: Iterable[Repeats]) -> float:
    """That these cases, if none is broken, fail again this often between them."""
    terms: Counter[Term] = Counter()
    failures = 0
    for case in cases:
        failures += case.failed_again
        if case.other_looks:
            terms[_failures(case.base_failures, case.base_runs, case.other_looks)] += 1
    return upper_tail(terms, failures)


@lru_cache(maxsize=4096)
def chance_alone(case: Repeats) -> float:
    return chance_of([case])


@lru_cache(maxsize=4096)
def _failures(base_failures: int, base_runs: int, looks: int) -> Term:
    """The beta-binomial distribution, after the base runs and the one failed look."""
    fails = base_failures + 1 + _PRIOR
    passes = base_runs - base_failures + _PRIOR
    term = []
    for failed in range(1, looks + 1):
        ratio = _log_beta(fails + failed, passes + looks - failed) - _log_beta(fails, passes)
        term.append((failed, math.comb(looks, failed) * math.exp(ratio)))
    return tuple(term)


def _log_beta(first: float, second: float) -> float:
    return math.lgamma(first) + math.lgamma(second) - math.lgamma(first + second)


def both(first: float, second: float) -> float:
    """One chance from two independent ones (Fisher's method)."""
    product = first * second
    return product * (1 - math.log(product)) if product else 0.0
