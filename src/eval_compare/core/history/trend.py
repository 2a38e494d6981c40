"""The trend of all models and metrics."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from eval_compare.core.history.cuts import find_cuts
from eval_compare.core.history.missing import Presence, presence_in
from eval_compare.core.history.series import series_of
from eval_compare.core.history.standing import Standing, standing_of
from eval_compare.core.matching.match import Rules, Runs, match
from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.arrays import row_counts, row_means, where
from eval_compare.core.model.runs import SERVED_MODEL, Run
from eval_compare.core.verdict.unknown_fields import require_an_outcome
from eval_compare.settings import Policy

_FEWEST_CHANGES = 2


@dataclass(frozen=True)
class Trend:
    runs: Sequence[Run]
    """Oldest first."""
    suite: Suite
    presence: Presence
    standings: list[Standing]


class Flaky(NamedTuple):
    standing: int
    """Its place in the trend."""
    row: int
    changes: int
    """How often it differed from the run before."""
    runs: int
    swing: float
    """The mean gap to the run before."""


def find_trend(runs: Sequence[Run], policy: Policy) -> Trend:
    """Takes two runs or more, oldest first."""
    # `match` would drop the older runs' cached rows, and they may be a case's only good results.
    newest, baseline, *history = map(_as_if_fresh, reversed(runs))
    suite = match(Runs(candidate=newest, baseline=baseline, history=history), Rules(policy))
    require_an_outcome(suite)
    presence = presence_in(suite, runs)

    all_series = []
    for grid in suite.grids:
        if grid.scored.any():
            all_series.append(series_of(grid, suite.ratings.is_serious, presence))
    return Trend(runs, suite, presence, list(map(standing_of, find_cuts(all_series))))


def flakiest(trend: Trend) -> list[Flaky]:
    """Returns the flaky cases that still run, by the pass flag where a model has one."""
    with_flag = {grid.model for grid in trend.suite.grids if grid.is_pass_flag}
    found: list[Flaky] = []
    for place, standing in enumerate(trend.standings):
        grid = standing.series.grid
        if grid.is_pass_flag or grid.model not in with_flag:
            found += flaky_cases(trend, place)
    return sorted(found, key=lambda case: -case.swing / trend.standings[case.standing].series.scale)


def flaky_cases(trend: Trend, place: int) -> Iterator[Flaky]:
    """Yields the cases that change often.

    What a case did at a step, or in a run that was far off, is not held against it.
    """
    noise = trend.standings[place].cuts.noise
    series, moves = noise.series, abs(noise.moves)
    changes = (moves > series.rounding).sum(axis=1)
    runs, swings = row_counts(series.values), row_means(moves)
    for row in where(series.still_runs & (changes >= _FEWEST_CHANGES)):
        yield Flaky(place, row, int(changes[row]), int(runs[row]), float(swings[row]))


def served_models(trend: Trend, run: int, model: str) -> set[str]:
    """Returns the model that the provider served for one model's cases, or else its name."""
    ours = trend.suite.cases.of_model(model)
    names: set[str] = set()
    for table, cases in trend.suite.runs[-1 - run].tables():
        rows = where((ours.start <= cases) & (cases < ours.stop))
        names.update(table.context.get(SERVED_MODEL) or table.models[row] for row in rows)
    return names - {""}


def _as_if_fresh(run: Run) -> Run:
    return replace(run, tables=tuple(replace(table, cached=None) for table in run.tables))
