"""The trend of all models and metrics."""

from collections.abc import Sequence
from functools import cached_property, partial

from eval_compare.core.history.changes import Change, Flaky, SeriesChanges
from eval_compare.core.history.series import Series
from eval_compare.core.matching.match import Rules, Runs, match
from eval_compare.core.model.reasons import HistoryRunUnusable
from eval_compare.core.model.runs import PASSED, Run
from eval_compare.core.verdict.unknown_fields import require_an_outcome
from eval_compare.settings import Policy

_CHANCE = 0.01
"""How often an unchanged system may show a step of single cases, over all models and metrics."""


class Trend:
    def __init__(self, runs: Sequence[Run], policy: Policy) -> None:
        """Two runs or more, oldest first."""
        self.size = len(runs)
        newest, baseline, *history = reversed(runs)
        self.suite = match(
            Runs(candidate=newest, baseline=baseline, history=history), Rules(policy)
        )
        require_an_outcome(self.suite)
        self.unusable = [n for n in self.suite.notes if isinstance(n, HistoryRunUnusable)]

        scored = [grid for grid in self.suite.grids if grid.scored.any()]
        self.series = [Series(grid, self.suite.cases.keys) for grid in scored]
        self.by_series = []
        for series in self.series:
            is_serious = partial(self.is_serious, series.model)
            self.by_series.append(SeriesChanges(series, _CHANCE / len(self.series), is_serious))

    def is_serious(self, model: str, key: str) -> bool:
        case = self.suite.cases.numbers[model][key]
        return bool(self.suite.candidate.trials[case] and self.suite.ratings.is_serious[case])

    @cached_property
    def changes(self) -> list[Change]:
        """Oldest first."""
        changes = [change for found in self.by_series for change in found.changes]
        return sorted(changes, key=lambda change: change.series.runs[change.end])

    def flakiest(self) -> list[Flaky]:
        """Of the cases that still run. Where a model has a pass flag, that is what counts."""
        with_flag = {series.model for series in self.series if series.metric == PASSED}
        still_runs = self.suite.candidate.has
        flaky = []
        for found in self.by_series:
            series = found.series
            if series.metric == PASSED or series.model not in with_flag:
                flaky += [case for case in found.flaky() if still_runs[series.cases[case.row]]]
        return sorted(flaky, key=lambda case: -case.swing / case.series.scale)
