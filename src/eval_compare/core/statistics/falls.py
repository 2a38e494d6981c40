"""The test across the board: are the candidate's scores lower on average than the usual ones?"""

import math
from collections.abc import Iterable, Sequence
from statistics import NormalDist
from typing import NamedTuple

from eval_compare.core.statistics.differences import Estimate, standard_errors
from eval_compare.core.statistics.losses import Summary, spread, sum_of_squares


class Drops(NamedTuple):
    """Sums over cases of how far a run is below the base runs' mean, in the case's spreads."""

    cases: int
    moved: int
    dropped: int
    by_run: list[float]
    """The candidate's, then each base run's."""
    squares: float
    """Of the candidate's."""
    from_baseline: float
    """How far the candidate is below the newest base run."""
    runs_scored: list[int]
    """How many of the moved cases each run scored."""
    level_runs: int
    """How many base runs are at the present level. Older ones were moved to it."""


def drops(moved: Iterable[Summary], cases: int, runs: int, level_runs: int, prior: float) -> Drops:
    by_run: list[list[float]] = [[] for _ in range(runs)]
    runs_missed = [0] * runs
    squares = []
    from_baseline = []
    count = dropped = 0
    for summary in moved:
        alike, values = summary.cases, summary.values
        weight = alike / spread(summary.squares, len(values), prior)
        usual = sum(values[1:]) / (len(values) - 1)
        for run, value in enumerate(summary.record):
            if value is None:
                runs_missed[run] += alike
            else:
                by_run[run].append(weight * (usual - value))
        count += alike
        dropped += alike * (values[0] < usual)
        squares.append((weight * (usual - values[0])) ** 2 / alike)
        from_baseline.append(weight * (values[1] - values[0]))
    # Exact sums, so that the order of a file's rows plays no part.
    return Drops(
        cases=cases,
        moved=count,
        dropped=dropped,
        by_run=list(map(math.fsum, by_run)),
        squares=math.fsum(squares),
        from_baseline=math.fsum(from_baseline),
        runs_scored=[count - missed for missed in runs_missed],
        level_runs=level_runs,
    )


def together(models: Sequence[Drops]) -> Drops:
    return Drops(
        cases=sum(model.cases for model in models),
        moved=sum(model.moved for model in models),
        dropped=sum(model.dropped for model in models),
        by_run=list(map(sum, _by_run(model.by_run for model in models))),
        squares=sum(model.squares for model in models),
        from_baseline=sum(model.from_baseline for model in models),
        runs_scored=[int(sum(run)) for run in _by_run(model.runs_scored for model in models)],
        level_runs=min(model.level_runs for model in models),
    )


def _by_run(models: Iterable[Sequence[float]]) -> list[tuple[float, ...]]:
    return list(zip(*models, strict=True))


def fall(found: Drops) -> float:
    """How many standard errors the candidate is below the usual level. A rise is negative."""
    if not found.moved or found.cases < 2:
        return 0.0
    total = found.by_run[0]
    # What the baseline shares of a move is not the candidate's doing.
    if total * found.from_baseline <= 0:
        return 0.0
    blamed = min(total, 2 * found.from_baseline, key=abs)
    base_runs = [
        run_total
        for run_total, scored in zip(found.by_run[1:], found.runs_scored[1:], strict=True)
        if 2 * scored >= found.moved
    ]
    between_cases = (found.squares - total**2 / found.cases) * found.cases / (found.cases - 1)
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
    chance = float(max(1, base_runs) + 1) ** -min(found.moved, 100)
    return -NormalDist().inv_cdf(chance)
