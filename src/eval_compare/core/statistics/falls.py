"""The test across the board: are the candidate's scores lower on average than the usual ones?"""

import math
from collections.abc import Iterable, Mapping, Sequence
from operator import mul, sub
from statistics import NormalDist
from typing import NamedTuple

from eval_compare.core.model.columns import filled_places, pick
from eval_compare.core.statistics.differences import Estimate, standard_errors
from eval_compare.core.statistics.levels import known
from eval_compare.core.statistics.losses import Summary, spread, sum_of_squares

_DEEPEST = 2.0
"""Times the typical case's drop."""


class Drops(NamedTuple):
    """Sums over cases of how far a run is below the base runs' mean, in the case's spreads."""

    cases: int
    candidate: list[float]
    """Not summed: one for each case that moved in any run."""
    base_runs: list[float]
    from_baseline: float
    """How far the candidate is below the newest base run."""
    runs_scored: list[int]
    """How many of the moved cases each base run scored."""
    level_runs: int
    """How many base runs are at the present level. Older ones were moved to it."""

    @property
    def any_dropped(self) -> bool:
        return max(self.candidate, default=0.0) > 0


def drops(
    moved: Mapping[Summary, int], *, cases: int, base_runs: int, level_runs: int, prior: float
) -> Drops:
    """`moved` counts the cases with each record."""
    candidate = []
    from_baseline = []
    weights = []
    for summary, alike in moved.items():
        values = summary.values
        unit = spread(summary.squares, len(values), prior)
        candidate += [(summary.usual - values[0]) / unit] * alike
        from_baseline.append(alike * (values[1] - values[0]) / unit)
        weights.append(alike / unit)
    usual = [summary.usual for summary in moved]
    counts = list(moved.values())
    columns = list(zip(*(summary.record for summary in moved), strict=True))[1:] or [()] * base_runs
    totals = []
    runs_scored = []
    for column in columns:
        places = filled_places(column)
        gaps = map(sub, pick(usual, places), known(column))
        # Exact sums, so that the order of a file's rows plays no part.
        totals.append(math.fsum(map(mul, gaps, pick(weights, places))))
        runs_scored.append(sum(pick(counts, places)))
    return Drops(
        cases=cases,
        candidate=candidate,
        base_runs=totals,
        from_baseline=math.fsum(from_baseline),
        runs_scored=runs_scored,
        level_runs=level_runs,
    )


def together(models: Sequence[Drops]) -> Drops:
    return Drops(
        cases=sum(model.cases for model in models),
        candidate=[drop for model in models for drop in model.candidate],
        base_runs=list(map(sum, _by_run(model.base_runs for model in models))),
        from_baseline=sum(model.from_baseline for model in models),
        runs_scored=[int(sum(run)) for run in _by_run(model.runs_scored for model in models)],
        level_runs=min(model.level_runs for model in models),
    )


def _by_run(models: Iterable[Sequence[float]]) -> list[tuple[float, ...]]:
    return list(zip(*models, strict=True))


def fall(found: Drops) -> float:
    """How many standard errors the candidate is below the usual level. A rise is negative."""
    if not found.candidate or found.cases < 2:
        return 0.0
    errors = _standard_errors(found)
    typical = _typical_drop(found)
    if typical <= 0:
        return errors
    # A case that also broke makes the cases differ more, and must not hide the fall of the others.
    limited = [min(drop, _DEEPEST * typical) for drop in found.candidate]
    return max(errors, _standard_errors(found._replace(candidate=limited)))


def _typical_drop(found: Drops) -> float:
    """More than half of all cases dropped at least this far. 0 where no more than half dropped."""
    deepest_first = sorted(found.candidate, reverse=True)
    middle = found.cases // 2
    return max(0.0, deepest_first[middle]) if middle < len(deepest_first) else 0.0


def _standard_errors(found: Drops) -> float:
    total = math.fsum(found.candidate)
    # What the baseline shares of a move is not the candidate's doing.
    if total * found.from_baseline <= 0:
        return 0.0
    blamed = min(total, 2 * found.from_baseline, key=abs)
    base_runs = [
        run_total
        for run_total, scored in zip(found.base_runs, found.runs_scored, strict=True)
        if 2 * scored >= len(found.candidate)
    ]
    squares = math.fsum(map(mul, found.candidate, found.candidate))
    between_cases = (squares - total**2 / found.cases) * found.cases / (found.cases - 1)
    variance = max(0.0, between_cases, _between_runs(base_runs))
    if found.level_runs < len(base_runs):
        variance *= (1 + 1 / found.level_runs) / (1 + 1 / len(base_runs))
    error = math.sqrt(variance)
    z = standard_errors(Estimate(blamed, error, found.cases))
    return math.copysign(min(abs(z), _most_that_orders_allow(found, len(base_runs))), z)


def _between_runs(totals: list[float]) -> float:
    """The variance of a new run's total about the mean of these."""
    if len(totals) < 2:
        return 0.0
    return sum_of_squares(totals) / (len(totals) - 1) * (1 + 1 / len(totals))


def _most_that_orders_allow(found: Drops, base_runs: int) -> float:
    """However alike a few cases' drops are, each was lowest in one of its runs anyway."""
    chance = float(max(1, base_runs) + 1) ** -min(len(found.candidate), 100)
    return -NormalDist().inv_cdf(chance)
