"""A trend in words, made and redacted once for the console and the page."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from eval_compare.core.history.standing import Standing
from eval_compare.core.history.trend import Flaky, Trend, flakiest
from eval_compare.core.model.arrays import where
from eval_compare.core.model.reasons import Reason
from eval_compare.errors import plural, quote
from eval_compare.reports.messages.numbers import agreeing, number
from eval_compare.reports.redact import Redactor
from eval_compare.reports.trend.events import Case, Event, Events
from eval_compare.reports.trend.labels import RunNames, span
from eval_compare.reports.trend.words import Words, from_to

_MOST_FLAKY = 10
_MOST_RUNS_NAMED = 5
_RUNS_FOR_A_TREND = 8


class Level(NamedTuple):
    """Where one model stands on one metric."""

    subject: str
    means: str
    state: str
    tone: Literal["worse", "better", "quiet"]
    runs: str = ""
    """The runs that the means are of."""


class TrendView(NamedTuple):
    trend: Trend
    words: Words
    names: RunNames
    headline: str
    scope: str
    notes: list[str]
    open_events: list[Event]
    """What is still wrong, the largest first."""
    past_events: list[Event]
    """What is over, newest first."""
    levels: list[Level]
    """There is one for each standing."""
    flaky: list[Case]


def view_of(trend: Trend, names: RunNames, notes: Sequence[str], redact: Redactor) -> TrendView:
    """`notes` are sentences on how the runs were found."""
    words = Words(trend, redact)
    labels = [label._replace(name=words.safe(label.name)) for label in names.labels]
    names = names._replace(labels=labels)
    events = Events(trend, words, names).oldest_first()
    open_events = sorted((e for e in events if e.summary), key=lambda event: -event.weight)
    levels = []
    for place, standing in enumerate(trend.standings):
        levels.append(_level(standing, [e for e in open_events if place in e.still_down], words))
    return TrendView(
        trend=trend,
        words=words,
        names=names,
        headline=_headline(trend, open_events, levels),
        scope=f"{len(labels):,} runs, from {names.name(0)} to {names.name(-1)}.",
        notes=[*map(words.safe, notes), *_notes(trend, words, names)],
        open_events=open_events,
        past_events=[event for event in reversed(events) if not event.summary],
        levels=levels,
        flaky=[_flaky(trend, case, words) for case in flakiest(trend)[:_MOST_FLAKY]],
    )


def left_out(note: Reason) -> str:
    return f"{quote(note.facts.run)} is left out. {note.facts.problem}"


def _headline(trend: Trend, open_events: list[Event], levels: list[Level]) -> str:
    if not open_events:
        is_better = any(level.tone == "better" for level in levels)
        text = "Better than it was." if is_better else "No worse than it was."
        steps = (step for standing in trend.standings for step in standing.steps)
        if any(step.is_down and not step.has_cases_that_run for step in steps):
            return f"{text} That leaves out cases that fell and were then removed."
        return text
    largest, *others = open_events
    opening = "Results are missing." if largest.kind == "errors" else "Worse than it was."
    text = f"{opening} {largest.summary}"
    if others:
        verb = agreeing(len(others), "has", "have")
        text += f" {plural(len(others), 'smaller fall')} {verb} not recovered either."
    return text


def _level(standing: Standing, open_events: list[Event], words: Words) -> Level:
    series = standing.series
    subject = words.subject(series)
    if not series.still_runs.any():
        return Level(subject, "", f"removed after run {series.runs[-1] + 1}", "quiet")
    for event in open_events:
        if event.kind == "errors":
            return Level(subject, "", f"results are missing since run {event.runs[0] + 1}", "worse")
    before, after = standing.means
    means = from_to(series, before, after) if math.isfinite(before) else ""
    runs = f"{span(standing.earlier)} → {span(standing.now)}"
    if open_events:
        states = [_since(event, standing) for event in open_events]
        return Level(subject, means, ", ".join(states), "worse", runs)
    fell = [step for step in standing.steps if step.is_down and step.has_cases_that_run]
    recovery = f", recovered from the fall at run {fell[-1].run + 1}" if fell else ""
    if standing.direction > 0:
        return Level(subject, means, f"better{recovery}", "better", runs)
    return Level(subject, means, f"no clear change{recovery}", "quiet", runs)


def _since(event: Event, standing: Standing) -> str:
    if event.kind == "slide":
        return f"slid after run {standing.earlier[-1] + 1}"
    what = "down" if standing.is_lower else "some cases down"
    return f"{what} since run {event.runs.start + 1}"


def _flaky(trend: Trend, case: Flaky, words: Words) -> Case:
    series = trend.standings[case.standing].series
    text = f"changed its result {case.changes:,} times in {case.runs:,} runs"
    if not series.grid.is_pass_flag:
        text = f"{words.quoted(series.grid.metric)} moves by {number(case.swing)} from run to run"
    text += words.with_models([series.grid.model])
    return Case(words.case(series.grid.cases[case.row]), text, case.standing)


def _notes(trend: Trend, words: Words, names: RunNames) -> Iterator[str]:
    def some(runs: list[int]) -> str:
        text = ", ".join(map(names.numbered, runs[-_MOST_RUNS_NAMED:]))
        older = len(runs[:-_MOST_RUNS_NAMED])
        return f"{text}, and {plural(older, 'older run')}" if older else text

    if odd := sorted({run for standing in trend.standings for run in standing.cuts.odd}):
        yield f"Far off for one run only, and so not counted as a step: {some(odd)}."
    presence = trend.presence
    if cached := where(2 * presence.is_cached.sum(axis=0) > presence.has.sum(axis=0)):
        yield f"Mostly cached results, which recover nothing: {some(cached)}."
    for note in trend.suite.notes:
        if note.code == "history-run-unusable":
            yield words.safe(left_out(note))
    if len(trend.runs) < _RUNS_FOR_A_TREND:
        yield f"With fewer than {_RUNS_FOR_A_TREND} runs, only large steps show."
