"""The names and numbers of a trend, redacted. In a sentence, users' text is quoted."""

from collections.abc import Iterable

from eval_compare.core.history.series import Series
from eval_compare.core.history.trend import Trend, served_models
from eval_compare.errors import plural, quote, quote_some
from eval_compare.reports.messages.numbers import distinct_means
from eval_compare.reports.redact import Redactor


class Words:
    def __init__(self, trend: Trend, redact: Redactor) -> None:
        self._trend = trend
        self._redact = redact
        self._has_several_metrics = len({grid.metric for grid in trend.suite.grids}) > 1
        self._has_several_models = len(trend.suite.cases.numbers) > 1

    def safe(self, text: str) -> str:
        return self._redact.all_in(text)

    def quoted(self, text: str) -> str:
        return quote(self.safe(text))

    def subject(self, series: Series) -> str:
        grid = series.grid
        name = "Pass rate" if grid.is_pass_flag else f"Mean {self.quoted(grid.metric)}"
        return name + self.with_models([grid.model])

    def on_metric(self, series: Series) -> str:
        if series.grid.is_pass_flag or not self._has_several_metrics:
            return ""
        return f" on {self.quoted(series.grid.metric)}"

    def with_models(self, models: list[str]) -> str:
        if not self._has_several_models:
            return ""
        which = self.quoted(models[0]) if len(models) == 1 else plural(len(models), "model")
        return f" with {which}"

    def case(self, case: int) -> str:
        return self.safe(self._trend.suite.cases.name(case))

    def model_change(self, last_good: int, first_bad: int, models: Iterable[str]) -> str:
        """Returns the sentence that other models answered in the later run, if that is so."""
        old: set[str] = set()
        new: set[str] = set()
        for model in models:
            before, after = (
                served_models(self._trend, run, model) for run in (last_good, first_bad)
            )
            if before and after - before:
                old, new = old | before, new | after
        if not new:
            return ""
        names = (quote_some(sorted(map(self.safe, side)), 3) for side in (old, new))
        return "The served model changed from {} to {}.".format(*names)


def from_to(series: Series, before: float, after: float) -> str:
    values = (round(series.grid.sign * value, 9) for value in (before, after))
    return " → ".join(distinct_means(series.grid.metric, *values))


def case_from_to(series: Series, before: float, after: float) -> str:
    if series.grid.is_pass_flag and {before, after} == {0, 1}:
        return "pass → fail" if before else "fail → pass"
    return from_to(series, before, after)
