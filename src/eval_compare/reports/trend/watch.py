"""What is said while the base branch is down: in the verdict, the job's summary and the issue."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from eval_compare.core.history.falls import Down, Fall, RunId
from eval_compare.core.history.trend import Trend
from eval_compare.core.model.reasons import Reason, doubt
from eval_compare.errors import plural, quote, quote_some
from eval_compare.reports.context import Context
from eval_compare.reports.markdown import gfm
from eval_compare.reports.messages.numbers import agreeing
from eval_compare.reports.terminal import one_line
from eval_compare.reports.trend.words import Words, case_from_to, from_to

_MOST_ROWS = 40
_CASES_IN_A_SENTENCE = 3
_LONGEST_TITLE = 200
_WHAT_TO_DO = (
    "Repair it, or if it is intended, add an accept entry for these cases to the settings file."
)


class Branch(NamedTuple):
    name: str
    runs: Sequence[RunId]
    """The runs of the trend."""
    commits_between: Callable[[RunId, RunId], Sequence[str]]
    url_of: Callable[[str], str]
    """It gives the address of a path in the repository."""


class WatchView:
    def __init__(
        self, down: Sequence[Down], trend: Trend, branch: Branch, context: Context
    ) -> None:
        self.down = sorted(down, key=_most_telling)
        self._trend = trend
        self._words = Words(trend, context.redact)
        self._branch = branch._replace(name=self._words.safe(branch.name))
        self._context = context

    @property
    def title(self) -> str:
        key = f" ({self._words.safe(self._context.title)})" if self._context.title else ""
        return one_line(f"Evals{key} are down on {self._branch.name}")[:_LONGEST_TITLE]

    @property
    def headline(self) -> str:
        first = min(self.down, key=lambda down: down.fall.first_bad.number)
        since = self._since(first.fall)
        sentences = [
            self._model_change(first),
            f"{quote(self._branch.name)} is below its earlier level, since {since}.",
            *(f"{self._what(down)} no result." for down in self._of("errors")[:1]),
            self._mean(),
        ]
        if names := dict.fromkeys(self._words.case(down.cases[0]) for down in self._of("case")):
            some = quote_some(names, _CASES_IN_A_SENTENCE)
            sentences.append(f"{plural(len(names), 'case')} got worse: {some}.")
        return " ".join(filter(None, sentences))

    def reason(self, issue_url: str | None) -> Reason:
        """The comparison with the run before cannot show this, since that run was down too."""
        step = _WHAT_TO_DO
        if issue_url:
            step += f" The issue is {quote(issue_url)}."
        return doubt("branch-is-down", text=self.headline, step=step)

    def markdown(self) -> str:
        run = f"[this run]({self._context.job_url})"
        if not self.down:
            return f"In {run}, all that was down has recovered, or has been accepted or removed."
        header = ["What is down", "Earlier → now", "First bad commit", "Last good commit"]
        rows = [self._row(down) for down in self.down[:_MOST_ROWS]]
        if len(self.down) > len(rows):
            rows.append([f"and {len(self.down) - len(rows):,} more", "", "", ""])
        closing = f"As of {run}. {_WHAT_TO_DO} `eval-compare trend` shows the runs."
        return gfm.blocks([gfm.prose(self.headline), gfm.table(header, rows), closing])

    def _of(self, *kinds: str) -> list[Down]:
        return [down for down in self.down if down.fall.kind in kinds]

    def _since(self, fall: Fall) -> str:
        first_bad = quote(fall.first_bad.commit[:7])
        if fall.kind == "slide":
            return f"about {first_bad}"
        if self._is_a_range(fall):
            return f"one of the commits {quote(_range(fall))}"
        return first_bad

    def _model_change(self, down: Down) -> str:
        runs, fall = self._branch.runs, down.fall
        if fall.kind == "slide" or fall.last_good not in runs or fall.first_bad not in runs:
            return ""
        first_bad = runs.index(fall.first_bad)
        last_good = max(place for place, run in enumerate(runs) if run == fall.last_good)
        return self._words.model_change(last_good, first_bad, [down.model])

    def _mean(self) -> str:
        """Returns the sentence on the first mean that fell, by itself or through its cases."""
        for down in self._of("mean", "slide", "case"):
            for standing in self._trend.standings:
                series = standing.series
                if series is down.series and standing.is_lower:
                    return f"{self._words.subject(series)}: {from_to(series, *standing.means)}."
            if down.fall.kind != "case":
                return f"{self._what(down)}: {_values(down)}."
        return ""

    def _what(self, down: Down) -> str:
        with_model = self._words.with_models([down.model])
        if down.series is None:
            verb = agreeing(len(down.cases), "has", "have")
            return f"{plural(len(down.cases), 'case')}{with_model} {verb}"
        if down.fall.kind != "case":
            return self._words.subject(down.series)
        name = quote(self._words.case(down.cases[0]))
        serious = " (serious)" if down.is_serious else ""
        return f"{name}{self._words.on_metric(down.series)}{with_model}{serious}"

    def _row(self, down: Down) -> list[str]:
        what, fall = self._what(down), down.fall
        if fall.kind == "errors":
            names = map(self._words.case, down.cases)
            what += f" errors: {quote_some(names, _CASES_IN_A_SENTENCE)}"
        return [gfm.prose(what), _values(down), self._first_bad(fall), self._link(fall.last_good)]

    def _first_bad(self, fall: Fall) -> str:
        link = self._link(fall.first_bad)
        if fall.kind == "slide":
            return f"a slide from about {link}"
        if fall.first_bad.commit == fall.last_good.commit:
            return f"{link}, in a later run of the same commit"
        if self._is_a_range(fall):
            url = self._branch.url_of(f"compare/{fall.last_good.commit}...{fall.first_bad.commit}")
            return f"one of [`{_range(fall)}`]({url})"
        return link

    def _is_a_range(self, fall: Fall) -> bool:
        return len(self._branch.commits_between(fall.last_good, fall.first_bad)) > 1

    def _link(self, run: RunId) -> str:
        if not run.commit:
            return "the baseline file"
        return f"[`{run.commit[:7]}`]({self._branch.url_of(f'commit/{run.commit}')})"


def _range(fall: Fall) -> str:
    return f"{fall.last_good.commit[:7]}..{fall.first_bad.commit[:7]}"


def _values(down: Down) -> str:
    if down.series is None:
        return "a result → none"
    describe_change = case_from_to if down.fall.kind == "case" else from_to
    return describe_change(down.series, down.fall.earlier, down.now)


def _most_telling(down: Down) -> tuple[bool, bool, bool]:
    is_score = down.series is not None and not down.series.grid.is_pass_flag
    return down.fall.kind == "case", not down.is_serious, is_score
