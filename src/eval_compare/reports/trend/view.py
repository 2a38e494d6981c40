"""A trend in words, grouped and redacted once for the console and the page."""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from eval_compare.core.history.changes import Change, Flaky, Move
from eval_compare.core.history.series import Series
from eval_compare.core.history.trend import Trend
from eval_compare.core.model.reasons import HistoryRunUnusable
from eval_compare.core.model.runs import PASSED
from eval_compare.errors import plural, quote
from eval_compare.reports.messages.numbers import distinct_means, number
from eval_compare.reports.redact import Redactor
from eval_compare.reports.terminal import printable

_MOST_FLAKY = 10
_RUNS_FOR_A_TREND = 8


class RunLabel(NamedTuple):
    name: str
    """A file's, or a commit's."""
    date: str = ""
    url: str = ""


class Event(NamedTuple):
    """The changes of all models and metrics in one direction at one run."""

    title: str
    is_down: bool
    run: RunLabel
    changes: list[Change]


class Words:
    """Names and numbers of a trend's series."""

    def __init__(self, trend: Trend, redact: Redactor) -> None:
        self._trend = trend
        self._redact = redact
        self._several_models = len({series.model for series in trend.series}) > 1

    def safe(self, text: str) -> str:
        return printable(self._redact(text))

    def subject(self, series: Series) -> str:
        name = "Pass rate" if series.metric == PASSED else f"Mean {quote(series.metric)}"
        return self.safe(name) + self.with_model(series)

    def with_model(self, series: Series) -> str:
        return self.safe(f" with {quote(series.model)}") if self._several_models else ""

    def case(self, series: Series, row: int) -> str:
        return self.safe(self._trend.suite.cases.naming.name(series.keys[row]))

    @staticmethod
    def from_to(series: Series, before: float, after: float) -> str:
        values = (round(series.sign * value, 9) for value in (before, after))
        if series.metric == PASSED:
            values = (min(1.0, max(0.0, value)) for value in values)
        return " → ".join(distinct_means(series.metric, *values))

    def moved(self, series: Series, before: float, after: float) -> str:
        """Of one case."""
        if series.metric == PASSED and {before, after} == {0, 1}:
            return "pass → fail" if before else "fail → pass"
        return self.from_to(series, before, after)


class TrendView:
    """In its sentences, users' text is quoted."""

    def __init__(
        self,
        trend: Trend,
        labels: Sequence[RunLabel],
        unusable: Sequence[HistoryRunUnusable],
        redact: Redactor,
    ) -> None:
        self.trend = trend
        self.words = Words(trend, redact)
        self.labels = [label._replace(name=self.words.safe(label.name)) for label in labels]
        self._unusable = [*unusable, *trend.unusable]

    @property
    def headline(self) -> str:
        counts = []
        for is_drift, noun in ((False, "step"), (True, "slow drift")):
            for is_down, way in ((True, "down"), (False, "up")):
                kind = (is_drift, is_down)
                count = sum((e.changes[0].is_drift, e.is_down) == kind for e in self.events)
                if count:
                    counts.append(f"{plural(count, noun)} {way}")
        found = ", ".join(counts) or "No lasting step and no drift"
        return f"{found} in {self.trend.size:,} runs, from {self._run(0)} to {self._run(-1)}."

    @cached_property
    def events(self) -> list[Event]:
        """Oldest first."""
        events = []
        for place, changes in groupby(sorted(self.trend.changes, key=_place), key=_place):
            end, _, is_down = place
            events.append(Event(self._title(*place), is_down, self.labels[end], list(changes)))
        return events

    def _title(self, end: int, start: int, is_down: bool) -> str:
        way = "down" if is_down else "up"
        if start != end:
            return f"Slow drift {way}, from about {self._numbered(start)} to {self._numbered(end)}"
        title = f"Step {way} at {self._numbered(end)}"
        if end == self.trend.size - 1:
            title += ", which is the newest, so it may not last"
        return title

    def _run(self, place: int) -> str:
        label = self.labels[place]
        return f"{quote(label.name)} of {label.date}" if label.date else quote(label.name)

    def _numbered(self, place: int) -> str:
        return f"run {place + 1} ({self._run(place)})"

    def summary(self, change: Change) -> str:
        series, subject = change.series, self.words.subject(change.series)
        moved = f"{plural(len(change.moves), 'case')} got {'worse' if change.is_down else 'better'}"
        if change.shift is None:
            metric = "" if series.metric == PASSED else f" on {quote(series.metric)}"
            return f"{moved}{self.words.safe(metric)}{self.words.with_model(series)}."
        means = self.words.from_to(series, change.shift.mean_before, change.shift.mean_after)
        if not change.moves:
            return f"{subject}: {means}. No single case stands out."
        return f"{subject}: {means}. {moved}."

    def move(self, series: Series, move: Move) -> tuple[str, str]:
        return self.words.case(series, move.row), self.words.moved(series, move.before, move.after)

    @cached_property
    def flakiest(self) -> list[tuple[str, str]]:
        """Each case's name, and how it varies."""
        rows = []
        for case in self.trend.flakiest()[:_MOST_FLAKY]:
            rows.append((self.words.case(case.series, case.row), self._flakiness(case)))
        return rows

    def _flakiness(self, case: Flaky) -> str:
        series = case.series
        text = f"changed its result {case.changes:,} times in {case.runs:,} runs"
        if series.metric != PASSED:
            text = f"{quote(series.metric)} moves by {number(case.swing)} from run to run"
        return self.words.safe(text) + self.words.with_model(series)

    @cached_property
    def notes(self) -> list[str]:
        notes = []
        odd = {found.series.runs[column] for found in self.trend.by_series for column in found.odd}
        if odd:
            runs = ", ".join(map(self._numbered, sorted(odd)))
            notes.append(f"Far off for one run only, and so not counted as a step: {runs}.")
        for note in self._unusable:
            notes.append(self.words.safe(f"{quote(note.run)} is left out. {note.problem}"))
        if self.trend.size < _RUNS_FOR_A_TREND:
            notes.append(f"With fewer than {_RUNS_FOR_A_TREND} runs, only large steps show.")
        return notes


def _place(change: Change) -> tuple[int, int, bool]:
    """The runs at which it ends and starts, and its direction. A step has only the one run."""
    runs = change.series.runs
    start = change.start if change.is_drift else change.end
    return runs[change.end], runs[start], change.is_down
