"""What is said while the base branch is down: in the verdict, the job's summary and the issue."""

from collections.abc import Callable, Sequence

from eval_compare.core.history.falls import Down, Fall, RunId
from eval_compare.core.history.trend import Trend
from eval_compare.core.model.reasons import Doubt
from eval_compare.core.model.runs import PASSED
from eval_compare.errors import plural, quote, quote_some
from eval_compare.reports.context import Context
from eval_compare.reports.markdown import gfm
from eval_compare.reports.messages import Message, Scope, describe
from eval_compare.reports.terminal import one_line
from eval_compare.reports.trend.view import Words

_MOST_ROWS = 40
_CASES_IN_A_SENTENCE = 3
_LONGEST_TITLE = 200
_WHAT_TO_DO = (
    "Repair it, or if it is intended, add an accept entry for these cases to the settings file."
)


class BranchIsDown(Doubt, frozen=True):
    """The comparison with the run before cannot show this, since that run was down too."""

    headline: str
    issue_url: str | None


@describe.register
def _(reason: BranchIsDown, scope: Scope) -> Message:
    step = _WHAT_TO_DO
    if reason.issue_url:
        step += f" The issue is {quote(reason.issue_url)}."
    return Message(reason.headline, next_step=step, leads=True)


class WatchView:
    def __init__(
        self,
        down: Sequence[Down],
        trend: Trend,
        branch: str,
        context: Context,
        url_of: Callable[[str], str],
    ) -> None:
        """`url_of` gives the address of a path in the repository."""
        self.down = sorted(down, key=_most_telling)
        self._words = Words(trend, context.redact)
        self._branch = self._words.safe(branch)
        self._context = context
        self._url_of = url_of

    @property
    def title(self) -> str:
        key = f" ({self._words.safe(self._context.title)})" if self._context.title else ""
        return one_line(f"Evals{key} are down on {self._branch}")[:_LONGEST_TITLE]

    @property
    def headline(self) -> str:
        first = min((down.fall.first_bad for down in self.down), key=lambda run: run.number)
        text = f"{quote(self._branch)} is below its earlier level, since {quote(first.commit[:7])}."
        if means := [down for down in self.down if down.fall.is_mean]:
            text += f" {self._words.subject(means[0].series)}: {self._values(means[0])}."
        names = dict.fromkeys(self._case(down) for down in self.down if not down.fall.is_mean)
        if names:
            text += f" {plural(len(names), 'case')} got worse: "
            text += f"{quote_some(names, _CASES_IN_A_SENTENCE)}."
        return text

    def reason(self, issue_url: str | None) -> BranchIsDown:
        return BranchIsDown(headline=self.headline, issue_url=issue_url)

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

    def _row(self, down: Down) -> list[str]:
        series, fall = down.series, down.fall
        what = gfm.prose(self._words.subject(series))
        if not fall.is_mean:
            metric = "" if series.metric == PASSED else f" on {quote(series.metric)}"
            details = self._words.safe(metric) + self._words.with_model(series)
            what = f"{gfm.code(self._case(down))} {gfm.prose(details)}".strip()
        if down.is_serious:
            what += " (serious)"
        return [what, self._values(down), self._first_bad(fall), self._link(fall.last_good)]

    def _first_bad(self, fall: Fall) -> str:
        link = self._link(fall.first_bad)
        if fall.is_drift:
            return f"a slow drift from about {link}"
        if fall.first_bad.commit == fall.last_good.commit:
            return f"{link}, in a later run of the same commit"
        return link

    def _link(self, run: RunId) -> str:
        if not run.commit.isalnum():
            return "the baseline file"
        return f"[`{run.commit[:7]}`]({self._url_of(f'commit/{run.commit}')})"

    def _case(self, down: Down) -> str:
        return self._words.case(down.series, down.rows[0])

    def _values(self, down: Down) -> str:
        describe_change = self._words.from_to if down.fall.is_mean else self._words.moved
        return describe_change(down.series, down.fall.earlier, down.now)


def _most_telling(down: Down) -> tuple[bool, bool, bool]:
    return not down.fall.is_mean, not down.is_serious, down.series.metric != PASSED
