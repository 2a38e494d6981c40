"""What happened on a branch. One event is one entry, whatever models and metrics it reached."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from eval_compare.core.history.missing import RUNS_UNTIL_GONE, Outage, outages, removals
from eval_compare.core.history.standing import Standing
from eval_compare.core.history.steps import Move, Step
from eval_compare.core.history.trend import Trend
from eval_compare.errors import plural
from eval_compare.reports.messages.numbers import agreeing
from eval_compare.reports.terminal import first_few
from eval_compare.reports.trend.labels import Link, RunNames, span
from eval_compare.reports.trend.words import Words, case_from_to, from_to

_MOST_CHANGES_OF_A_CASE = 3
_NOT_YET_GONE = f"A case keeps its last result until {RUNS_UNTIL_GONE} runs have lacked it."


class Case(NamedTuple):
    name: str
    change: str
    series: int
    """The place of the first standing that shows it."""


@dataclass(frozen=True, kw_only=True)
class Event:
    kind: Literal["down", "up", "slide", "errors", "removed"]
    runs: range
    title: str
    sentences: list[str]
    cases: list[Case]
    series: list[int]
    """The places of the standings that it reached."""
    still_down: Sequence[int] = ()
    """The places of those that it still holds down."""
    link: Link | None = None
    summary: str = ""
    """What is still wrong because of it. It is empty where nothing is."""
    weight: float = 0.0
    """The shares of their scales by which it keeps means down, added up."""

    @property
    def id(self) -> str:
        return f"{self.kind}-{self.runs.start + 1}"


class Events:
    def __init__(self, trend: Trend, words: Words, names: RunNames) -> None:
        self._trend = trend
        self._words = words
        self._names = names

    def oldest_first(self) -> list[Event]:
        events = [*self._steps(), *self._slides(), *self._outages(), *self._removals()]
        return sorted(events, key=lambda event: event.runs.start)

    def _steps(self) -> Iterator[Event]:
        groups: dict[tuple[int, bool], dict[int, Step]] = {}
        for place, standing in enumerate(self._trend.standings):
            for step in standing.steps:
                groups.setdefault((step.run, step.is_down), {})[place] = step
        for (run, is_down), steps in groups.items():
            yield self._step(run, is_down, steps)

    def _step(self, run: int, is_down: bool, steps: dict[int, Step]) -> Event:
        standings = self._trend.standings
        title = f"Step {'down' if is_down else 'up'} at {self._names.numbered(run)}"
        last_good = min(step.before[-1] for step in steps.values())
        cause, link = self._names.cause(last_good, run)
        models = [step.series.grid.model for step in steps.values()]
        model_change = self._words.model_change(last_good, run, models)
        sentences = [model_change, cause]
        sentences += [self._step_sentence(standings[place], step) for place, step in steps.items()]
        if run == len(self._trend.runs) - 1:
            sentences.append("This is the newest run, so it may not last.")

        still_down = {n: step for n, step in steps.items() if standings[n].drops_of(step)}
        low = {place: standings[place].still_low(step) for place, step in still_down.items()}
        cases = self._moved_cases(low or {place: step.moves for place, step in steps.items()})
        summary = ""
        if still_down:
            what = f"{plural(len(cases), 'case')} {agreeing(len(cases), 'is', 'are')}"
            summary = f"Since {self._names.numbered(run)}, {what if cases else 'the mean is'} down"
            summary += f"{self._which_models(list(still_down))}."
            summary = f"{model_change} {summary}".strip()
        return Event(
            kind="down" if is_down else "up",
            runs=range(run, run + 1),
            title=title,
            sentences=list(filter(None, sentences)),
            cases=cases,
            series=list(steps),
            still_down=list(still_down),
            link=link,
            summary=summary,
            weight=sum(_depth(standings[n], s.before, s.after) for n, s in still_down.items()),
        )

    def _step_sentence(self, standing: Standing, step: Step) -> str:
        series = step.series
        before, after = series.means(step.before, step.after, series.all_rows)
        text = f"{self._words.subject(series)}:"
        # Other cases may have moved the mean the other way.
        if before != after and (after < before) == step.is_down:
            text += f" {from_to(series, before, after)}."
        if step.moves:
            way = "worse" if step.is_down else "better"
            text += f" {plural(len(step.moves), 'case')} got {way}."
        else:
            text += " No single case stands out."
        return f"{text} {_since_then(standing, step)}".strip()

    def _moved_cases(self, moves: dict[int, list[Move]]) -> list[Case]:
        """Returns each case once, with its changes under all models and metrics."""
        first: dict[str, int] = {}
        models: dict[str, dict[str, list[str]]] = {}
        for place, of_series in moves.items():
            series = self._trend.standings[place].series
            for row, before, after in of_series:
                name = self._words.case(series.grid.cases[row])
                change = case_from_to(series, before, after) + self._words.on_metric(series)
                first.setdefault(name, place)
                models.setdefault(name, {}).setdefault(change, []).append(series.grid.model)
        cases = []
        for name, place in first.items():
            parts = [text + self._words.with_models(some) for text, some in models[name].items()]
            cases.append(Case(name, "; ".join(first_few(parts, _MOST_CHANGES_OF_A_CASE)), place))
        return cases

    def _slides(self) -> Iterator[Event]:
        standings = self._trend.standings
        slid = {n: each for n, each in enumerate(standings) if each.has_slid}
        if not slid:
            return
        sentences = []
        for each in slid.values():
            sentences.append(
                f"{self._words.subject(each.series)}: {from_to(each.series, *each.means)}, "
                f"from {span(each.earlier)} to {span(each.now)}."
            )
        start = min(each.earlier[-1] for each in slid.values())
        after = self._names.numbered(start)
        yield Event(
            kind="slide",
            runs=range(start + 1, len(self._trend.runs)),
            title=f"Slide down, with no single run to blame. It was higher up to {after}",
            sentences=sentences,
            cases=[],
            series=list(slid),
            still_down=list(slid),
            summary=f"The mean has slid down{self._which_models(list(slid))} since {after}.",
            weight=sum(_depth(each, each.earlier, each.now) for each in slid.values()),
        )

    def _outages(self) -> Iterator[Event]:
        groups: dict[range, list[Outage]] = {}
        for outage in outages(self._trend.suite, self._trend.presence):
            groups.setdefault(outage.runs, []).append(outage)
        for runs, group in groups.items():
            counts = [
                f"{len(each.cases):,} of {plural(each.size, 'case')}"
                f"{self._words.with_models([each.model])}"
                for each in group
            ]
            cases = self._named_cases([case for each in group for case in each.cases])
            series = self._series_of({each.model for each in group})
            start = self._names.numbered(runs.start)
            summary = ""
            if runs.stop == len(self._trend.runs):
                who = counts[0] if len(group) == 1 else f"many cases{self._which_models(series)}"
                summary = f"Since {start}, {who} had no result."
            yield Event(
                kind="errors",
                runs=runs,
                title=f"Results are missing in {plural(len(runs), 'run')}, from {start}",
                sentences=[f"In run {runs.stop}, {count} had no result." for count in counts],
                cases=cases,
                series=series,
                still_down=series if summary else (),
                link=self._names.cause(max(0, runs.start - 1), runs.start)[1],
                summary=summary,
                weight=sum(len(each.cases) / each.size for each in group),
            )

    def _removals(self) -> Iterator[Event]:
        all_cases = self._trend.suite.cases
        for run, removed in removals(self._trend.presence).items():
            cases = self._named_cases(removed)
            models = list(dict.fromkeys(all_cases.models[case] for case in removed))
            count = plural(len(cases), "case") + self._words.with_models(models)
            verb = agreeing(len(cases), "was", "were")
            yield Event(
                kind="removed",
                runs=range(run, run + 1),
                title=f"{count} {verb} removed at {self._names.numbered(run)}",
                sentences=[_NOT_YET_GONE] if len(self._trend.runs) - run < RUNS_UNTIL_GONE else [],
                cases=cases,
                series=self._series_of(set(models)),
                link=self._names.cause(run - 1, run)[1],
            )

    def _named_cases(self, cases: list[int]) -> list[Case]:
        models = self._trend.suite.cases.models
        places = {model: self._series_of({model}) or [0] for model in set(models)}
        named = {self._words.case(case): places[models[case]][0] for case in cases}
        return [Case(name, "", place) for name, place in named.items()]

    def _series_of(self, models: set[str]) -> list[int]:
        standings = enumerate(self._trend.standings)
        return [place for place, each in standings if each.series.grid.model in models]

    def _which_models(self, places: list[int]) -> str:
        models = list({self._trend.standings[place].series.grid.model for place in places})
        if len(models) == 1:
            return self._words.with_models(models)
        return f" with {len(models):,} of {len(self._trend.suite.cases.numbers):,} models"


def _since_then(standing: Standing, step: Step) -> str:
    """Returns what has become of a step down."""
    if not step.is_down:
        return ""
    still_runs = step.series.still_runs
    removed = sum(not still_runs[move.row] for move in step.moves)
    if not step.has_cases_that_run:
        return f"{agreeing(len(step.moves), 'It was', 'They were')} removed later."
    parts = [f"{removed:,} {agreeing(removed, 'was', 'were')} removed later."] if removed else []
    if not standing.drops_of(step):
        parts.append("The others recovered." if removed else "It recovered.")
    elif recovered := len(step.moves) - removed - len(standing.still_low(step)):
        parts.append(f"{recovered:,} recovered.")
    return " ".join(parts)


def _depth(standing: Standing, before: list[int], after: list[int]) -> float:
    series = standing.series
    return -standing.cuts.noise.gap(before, after, series.still_runs).size / series.scale
