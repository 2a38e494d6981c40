"""The baseline search: list a branch's uploads nearest first, and take the first that is whole.

It needs no runner, only a client.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from eval_compare import readers
from eval_compare.action import history
from eval_compare.action.damage import find_damage
from eval_compare.action.downloads import Downloads
from eval_compare.action.uploads import BranchUploads, Upload
from eval_compare.core.matching.match import NO_BASELINE, Rules, Runs, match
from eval_compare.core.model.circumstances import Absence, Cause, Damage
from eval_compare.core.model.reasons import Reason, note
from eval_compare.core.model.runs import Run
from eval_compare.errors import EvalCompareError
from eval_compare.github import artifacts
from eval_compare.github.client import Client, GitHubError
from eval_compare.github.commits import Commits
from eval_compare.settings import Settings

_MOST_PAGES = 30
_PAGES_FOR_HISTORY = 10
_MOST_PASSED_OVER = 20
_RUNS_TO_CONSULT = 3
_NOT_THE_RUNS_FAULT = ("github", "output")
"""Such an error is no reason to take an older run, against which a regression might pass."""


@dataclass
class BaseRuns:
    branch: str
    baseline: Run = NO_BASELINE
    history: list[Run] = field(default_factory=list)
    uploads: list[Upload] = field(default_factory=list)
    """The baseline's, then the history's."""
    reasons: list[Reason] = field(default_factory=list)
    absence: Absence | None = None


class BaselineSearch:
    def __init__(
        self,
        client: Client,
        commits: Commits,
        downloads: Downloads,
        *,
        branch: str,
        artifact: str,
        workflow: str = "",
        ignored_run: int = 0,
    ) -> None:
        """`workflow` is the path of the one that should have uploaded, where that is known."""
        self._client = client
        self._downloads = downloads
        self._branch = branch
        self._artifact = artifact
        self._workflow = workflow
        self._uploads = BranchUploads(
            client,
            commits,
            branch=branch,
            pattern=artifact,
            workflow=workflow,
            ignored_run=ignored_run,
        )

    def find(self, commit: str, candidate: Run, settings: Settings, spent: int = 0) -> BaseRuns:
        """Returns the baseline and the history. `spent` is what the candidate cost in requests."""
        found = BaseRuns(self._branch)
        tried: list[Upload] = []
        saw_expired = False
        for upload in self._uploads.nearest_first(commit, _MOST_PAGES):
            if upload.is_expired:
                saw_expired = True
                continue
            tried.append(self._uploads.confirmed(upload))
            earlier, shortfall = self._start_downloads(commit, tried, settings.history_runs, spent)
            try:
                baseline = self._examine(commit, tried, candidate, settings)
            except GitHubError as error:
                if error.status != artifacts.EXPIRED:
                    raise
                saw_expired = True
                continue
            if isinstance(baseline, Run):
                found.baseline = baseline
                found.uploads.append(tried[-1])
                found.reasons += [*self._notes_on(upload), *shortfall]
                self._add_history(found, earlier, settings)
                return found
            found.reasons.append(note("run-passed-over", run=upload.name, damage=baseline))
            if len(tried) >= _MOST_PASSED_OVER:
                break
        found.absence = self._absence(saw_damaged=bool(found.reasons), saw_expired=saw_expired)
        return found

    def prefetch(self, commit: str, history_runs: int) -> None:
        """Begins the downloads that `find` will most likely need."""
        for upload in self._uploads.nearest_first(commit, _MOST_PAGES):
            if not upload.is_expired:
                self._start_downloads(commit, [self._uploads.confirmed(upload)], history_runs, 0)
                return

    def recent(self, commit: str, count: int) -> list[Upload]:
        """Returns the branch's last uploads up to a commit, newest first."""
        walk = self._uploads.nearest_first(commit, _MOST_PAGES)
        return sorted(history.earlier_uploads(walk, count), key=_nearness)

    def load_all(
        self, uploads: Sequence[Upload], settings: Settings
    ) -> Iterator[tuple[Upload, Run | Reason]]:
        """Yields each upload's keys and numbers, or why it has none."""
        for upload in uploads:
            self._downloads.start(upload.artifacts)
        for upload in uploads:
            try:
                run = self.load(upload, settings, text=False).without_text()
            except EvalCompareError as error:
                has_expired = isinstance(error, GitHubError) and error.status == artifacts.EXPIRED
                if error.code in _NOT_THE_RUNS_FAULT and not has_expired:
                    raise
                yield upload, note("history-run-unusable", run=upload.name, problem=error.problem)
            else:
                yield upload, run

    def load(self, upload: Upload, settings: Settings, *, text: bool = True) -> Run:
        files = self._downloads.files(upload.artifacts)
        return readers.load_run(upload.name, files, settings, text=text)

    def _examine(
        self, commit: str, tried: Sequence[Upload], candidate: Run, settings: Settings
    ) -> Run | Damage:
        """Returns the results of the last upload in `tried`, or why they cannot be the baseline."""
        upload = tried[-1]
        try:
            run = self.load(upload, settings)
            _refuse_duplicates(run, settings)
        except EvalCompareError as error:
            if error.code in _NOT_THE_RUNS_FAULT:
                raise
            return Damage("unreadable", problem=error.problem)
        damage = find_damage(
            run,
            finished=upload.run.is_finished,
            candidate=candidate,
            earlier=lambda: self._consult(commit, tried, settings),
            settings=settings,
        )
        return damage or run

    def _consult(self, commit: str, tried: Sequence[Upload], settings: Settings) -> list[Run]:
        """Returns a few history runs, to tell whether what the last tried run lacks is usual."""
        earlier = list(self._behind(commit, tried, _RUNS_TO_CONSULT, _PAGES_FOR_HISTORY))
        if not earlier:
            earlier = list(self._behind(commit, tried, 1, _MOST_PAGES))
        runs = []
        for upload in earlier:
            try:
                runs.append(self.load(upload, settings, text=False).without_text())
            except EvalCompareError as error:
                if error.code in _NOT_THE_RUNS_FAULT:
                    raise
        return runs

    def _start_downloads(
        self, commit: str, tried: Sequence[Upload], history_runs: int, spent: int
    ) -> tuple[list[Upload], list[Reason]]:
        """Begins to download the last tried upload and its history.

        It returns that history, and why it is short.
        """
        self._downloads.start(tried[-1].artifacts)
        spent += sum(len(upload.artifacts) for upload in tried)
        earlier: list[Upload] = []
        try:
            for upload in self._behind(commit, tried, history_runs, _PAGES_FOR_HISTORY):
                limit = history.limit_passed(
                    [*earlier, upload], spent + self._uploads.requests, self._client.requests_left
                )
                if limit:
                    shortened = note("history-shortened", runs=len(earlier), because=limit)
                    return earlier, [shortened]
                earlier.append(upload)
                self._downloads.start(upload.artifacts)
        except GitHubError as error:
            return earlier, [note("history-not-listed", problem=error.problem)]
        listing = self._uploads.artifacts
        if len(earlier) < history_runs and listing.has_more:
            return earlier, [note("history-cut-short", artifacts_read=listing.size)]
        return earlier, []

    def _behind(
        self, commit: str, tried: Sequence[Upload], count: int, most_pages: int
    ) -> Iterator[Upload]:
        tried_runs = {upload.run.id for upload in tried}
        walk = self._uploads.nearest_first(commit, most_pages)
        others = (upload for upload in walk if upload.run.id not in tried_runs)
        return history.earlier_uploads(others, count, baseline=tried[-1])

    def _add_history(self, found: BaseRuns, earlier: list[Upload], settings: Settings) -> None:
        for upload in sorted(earlier, key=_nearness):
            with _noted_if_unusable(upload, found):
                run = self.load(upload, settings, text=False)
                found.history.append(run.without_text())
                found.uploads.append(upload)

    def _notes_on(self, baseline: Upload) -> Iterator[Reason]:
        if self._workflow not in (baseline.run.workflow, ""):
            yield note("baseline-from-other-workflow", workflow=baseline.run.workflow)
        if baseline.behind and self._uploads.still_running:
            yield note("base-run-unfinished")

    def _absence(self, *, saw_damaged: bool, saw_expired: bool) -> Absence:
        listing = self._uploads.artifacts
        cause: Cause
        if saw_damaged:
            cause = "damaged"
        elif saw_expired:
            cause = "expired"
        elif listing.has_more:
            cause = "cut-short"
        elif self._uploads.has_other_commits:
            cause = "other-commits"
        elif self._uploads.still_running:
            cause = "running"
        else:
            cause = "never-uploaded"
        return Absence(
            cause=cause,
            branch=self._branch,
            artifact=self._artifact,
            other_artifacts=tuple(sorted(listing.other_names)),
            artifacts_read=listing.size,
        )


@contextmanager
def _noted_if_unusable(upload: Upload, found: BaseRuns) -> Iterator[None]:
    try:
        yield
    except EvalCompareError as error:
        found.reasons.append(note("history-run-unusable", run=upload.name, problem=error.problem))


def _nearness(upload: Upload) -> int:
    return upload.behind


def _refuse_duplicates(run: Run, settings: Settings) -> None:
    every_model = settings.model_copy(update={"model": None})
    match(Runs(candidate=run), Rules(every_model))
