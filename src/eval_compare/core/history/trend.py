"""The trend of all models and metrics."""

from collections.abc import Sequence
from functools import cached_property, partial

from eval_compare.core.history.changes import Change, Flaky, SeriesChanges
from eval_compare.core.history.series import all_series
from eval_compare.core.matching.by_case import RunByCase
from eval_compare.core.matching.matched import match_runs
from eval_compare.core.model.reasons import HistoryRunUnusable
from eval_compare.core.model.runs import PASSED, Run
from eval_compare.core.rules.severity import Rater
from eval_compare.core.rules.unknown_fields import require_an_outcome
from eval_compare.settings import Policy

_CHANCE = 0.01
"""How often an unchanged system may show a step of single cases, over all models and metrics."""


class Trend:
    def __init__(self, runs: Sequence[Run], policy: Policy) -> None:
        """Two runs or more, oldest first."""
        self.size = len(runs)
        newest, baseline, *history = reversed(runs)
        self.matched = match_runs(
            baseline=baseline, candidate=newest, history=history, policy=policy
        )
        require_an_outcome(self.matched.candidate.run, policy)
        self.unusable = [n for n in self.matched.notes if isinstance(n, HistoryRunUnusable)]
        self.by_case: list[RunByCase | None] = [None] * len(runs)
        self.by_case[-1] = self.matched.candidate
        for run in self.matched.base_runs:
            self.by_case[-2 - run.place] = run.by_case
        self._rater = Rater(self.matched, policy.severity)

        self.series = list(all_series(self.matched, self.by_case))
        self.by_series = []
        for series in self.series:
            is_serious = partial(self.is_serious, series.model)
            self.by_series.append(SeriesChanges(series, _CHANCE / len(self.series), is_serious))

    def is_serious(self, model: str, key: str) -> bool:
        row = self.matched.candidate.cases.get(model, {}).get(key)
        return row is not None and self._rater.of_case(row).serious

    @cached_property
    def changes(self) -> list[Change]:
        """Oldest first."""
        changes = [change for found in self.by_series for change in found.changes]
        return sorted(changes, key=lambda change: change.series.runs[change.end])

    def flakiest(self) -> list[Flaky]:
        """Of the cases that still run. Where a model has a pass flag, that is what counts."""
        with_flag = {series.model for series in self.series if series.metric == PASSED}
        flaky = []
        for found in self.by_series:
            series = found.series
            if series.metric == PASSED or series.model not in with_flag:
                present = self.matched.candidate.cases.get(series.model, {})
                flaky += [case for case in found.flaky() if series.keys[case.row] in present]
        return sorted(flaky, key=lambda case: -case.swing / case.series.scale)
