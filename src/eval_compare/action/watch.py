"""`on-main`: telling people while the base branch is below its earlier level."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import islice, takewhile

from eval_compare.action import falls_record
from eval_compare.action.accepts import AcceptFinder, comment_key
from eval_compare.action.baseline import BaseRuns
from eval_compare.action.falls_record import FallsRecord
from eval_compare.action.job import Job
from eval_compare.action.watch_runs import EarlierRuns, run_id
from eval_compare.api import library
from eval_compare.core.history.falls import Acceptance, Fall, RunId, find_down, not_accepted
from eval_compare.core.history.trend import Trend, find_trend
from eval_compare.core.model.attempts import Waiver
from eval_compare.core.model.reasons import Reason
from eval_compare.core.model.runs import Run
from eval_compare.errors import EvalCompareError
from eval_compare.github import pulls
from eval_compare.github.client import GitHubError, MissingPermissionError
from eval_compare.github.comments import Conversation
from eval_compare.github.commits import UNKNOWN_COMMIT
from eval_compare.github.issues import IssueText, KeptIssue
from eval_compare.reports.context import Context
from eval_compare.reports.trend.watch import Branch, WatchView
from eval_compare.settings import Settings

_COMMITTED_BASELINE = RunId("", 0)
_MOST_COMMITS = 20
"""Of a range. Each costs a request to find its pull request."""


class Watch:
    def __init__(self, job: Job, settings: Settings) -> None:
        self._runner = job.runner
        self._client = job.client
        self._commits = job.commits
        self._search = job.search(settings, job.target.branch)
        self._reader = job.reader
        self._branch = job.target.branch
        self._settings = settings
        self._this_run = RunId(job.target.head_sha, job.target.run_id)

    def check(self, candidate: Run, base_runs: BaseRuns, context: Context) -> list[Reason]:
        """Returns a notice if the branch is down, and keeps the issue up to date."""
        issue = None
        remembered: Sequence[Fall] = ()
        if self._settings.on_main == "issue":
            issue = KeptIssue(self._client, comment_key(self._settings))
            if record := falls_record.read(issue.current_text()):
                remembered = record.falls

        found = self._trend(candidate, base_runs)
        if found is None:
            return []
        trend, runs = found
        down = find_down(trend, runs, remembered)
        down = not_accepted(trend, down, self._acceptance, library.today())
        branch = Branch(self._branch, runs, cache(self._commits_between), self._runner.url)
        view = WatchView(down, trend, branch, context)
        issue_url = self._keep(issue, view) if issue else None
        if not down:
            return []
        with suppress(EvalCompareError):  # The verdict says it too.
            self._runner.add_summary(view.markdown() + "\n\n")
        return [view.reason(issue_url)]

    def _trend(self, candidate: Run, base_runs: BaseRuns) -> tuple[Trend, list[RunId]] | None:
        """Returns the trend, or None where there is no base run to show a fall or a recovery."""
        if self._settings.baseline:
            runs = [*reversed(base_runs.history), base_runs.baseline]
            ids = [_COMMITTED_BASELINE] * len(runs) + [self._this_run]
            return find_trend([*runs, candidate], self._settings), ids
        earlier = EarlierRuns(self._search, self._this_run.commit, self._settings)
        while sample := earlier.oldest_first():
            trend = find_trend([*sample.values(), candidate], self._settings)
            ids = [*sample, self._this_run]
            if not earlier.narrow_gaps(down.fall for down in find_down(trend, ids)):
                return trend, ids
        return None

    def _commits_between(self, last_good: RunId, first_bad: RunId) -> list[str]:
        """Returns the newest of the commits that may have caused a fall."""
        if last_good == _COMMITTED_BASELINE:
            return [first_bad.commit]
        shas = (commit.sha for commit in self._commits.first_parents(first_bad.commit))
        try:
            return list(islice(takewhile(last_good.commit.__ne__, shas), _MOST_COMMITS))
        except GitHubError as error:
            # After a force push, the commit can be gone.
            if error.status not in UNKNOWN_COMMIT:
                raise
            return [first_bad.commit]

    def _acceptance(self, last_good: RunId, first_bad: RunId) -> Acceptance:
        """Returns what is accepted.

        An entry that came with the fall still counts after it has been tidied away.
        """
        if last_good == _COMMITTED_BASELINE:
            return Acceptance(self._settings.accept, ())
        entries = (*self._settings.accept, *self._reader.policy_at(first_bad.commit).accept)
        spent = self._reader.policy_at(last_good.commit).accept
        waivers = map(self._waiver, self._commits_between(last_good, first_bad))
        return Acceptance(entries, spent, list(filter(None, waivers)))

    def _waiver(self, sha: str) -> Waiver | None:
        """Returns the accept comment of a pull request that the commit merged."""
        try:
            for pull in pulls.merged_as(self._client, sha):
                conversation = Conversation(self._client, pull.number)
                accepts = AcceptFinder(self._client, conversation, self._settings).find(pull)
                if accepts.waiver:
                    return accepts.waiver
        except GitHubError as error:
            if not isinstance(error, MissingPermissionError) and error.status != 422:
                raise
        return None

    def _keep(self, issue: KeptIssue, view: WatchView) -> str | None:
        """Runs finish out of order, and only the newest may speak for the branch."""
        newest = self._search.recent(self._branch, 1)
        if newest and self._is_newer(run_id(newest[0])):
            return None

        def may_replace(text: str) -> bool:
            record = falls_record.read(text)
            return record is None or not self._is_newer(record.run)

        record = FallsRecord(run=self._this_run, falls=[down.fall for down in view.down])
        body = f"{falls_record.write(record)}\n{view.markdown()}"
        try:
            return issue.publish(IssueText(view.title, body, bool(view.down)), may_replace)
        except GitHubError as error:
            if not view.down:
                raise
            problem = f"{view.headline} {error.problem}"
            raise GitHubError(problem, error.fix, error.status) from None

    def _is_newer(self, other: RunId) -> bool:
        ours = self._this_run
        if other.commit == ours.commit:
            return other.number > ours.number
        try:
            return self._commits.merge_base(other.commit, ours.commit) == ours.commit
        except GitHubError as error:
            # After a force push, the other commit can be gone.
            if error.status not in UNKNOWN_COMMIT:
                raise
            return False
