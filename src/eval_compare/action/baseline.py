"""Choosing the baseline and the history: the nearest trusted run that is whole, and those before it."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from eval_compare import readers
from eval_compare.action.downloads import download_all, shard_of
from eval_compare.action.target import workflow_path
from eval_compare.action.uploads import Upload, Uploads, is_trusted
from eval_compare.core.compare import NO_BASELINE
from eval_compare.core.gates import lost_allowance
from eval_compare.core.keyed import line_up
from eval_compare.core.runs import Run, Table, without_text
from eval_compare.errors import EvalCompareError, plural, quote, quote_some
from eval_compare.github import artifacts
from eval_compare.github.client import Client, GitHubError
from eval_compare.settings import Settings

_AT_ONCE = 12
_MOST_PASSED_OVER = 20
_RUNS_TO_CONSULT = 5
_EXPIRED = 410


@dataclass
class Fetched:
    upload: Upload
    files: list[readers.Found] = field(default_factory=list)
    finished: bool = True
    workflow: str = ""
    trusted: bool = True
    expired: bool = False
    error: EvalCompareError | None = None
    reduced: Run | None = None

    @property
    def name(self) -> str:
        return f"run {self.upload.run_id} of {self.upload.commit.sha[:7]}"


@dataclass
class Choice:
    baseline: Run = NO_BASELINE
    history: list[Run] = field(default_factory=list)
    uploads: list[Upload] = field(default_factory=list)
    """The baseline's, then the history's."""
    notes: list[str] = field(default_factory=list)
    saw_expired: bool = False
    saw_damaged: bool = False
    had_baseline: bool = False
    """Too many runs were passed over to look further, so the action is not being set up."""


class Chooser:
    def __init__(
        self, client: Client, uploads: Uploads, candidate: Run, settings: Settings, folder: Path
    ) -> None:
        self._client = client
        self._uploads = uploads
        self._candidate = candidate
        self._settings = settings
        self._folder = folder
        self._queue: list[Fetched] = []
        self._choice = Choice()

    def choose(self) -> Choice:
        choice = self._choice
        while (first := self._first()) is not None:
            if isinstance(first.error, GitHubError):
                raise first.error
            try:
                run = readers.load_run(first.name, first.files, self._settings)
                line_up([run, NO_BASELINE], self._settings.model_copy(update={"model": None}))
                damage = self._damage(first, run)
            except EvalCompareError as error:
                damage = f"its results cannot be read: {error.problem.removesuffix('.')}"
            if not damage:
                choice.baseline, choice.uploads = run, [first.upload]
                if first.workflow != self._uploads.workflow:
                    choice.notes.append(
                        f"The baseline is from another workflow, {quote(first.workflow)}."
                    )
                self._add_history(run)
                break
            choice.saw_damaged = True
            choice.notes.append(
                f"The base branch's {first.name} was passed over, because {damage}."
            )
            if len(choice.notes) >= _MOST_PASSED_OVER:
                choice.had_baseline = True
                break
        return choice

    def _add_history(self, baseline: Run) -> None:
        choice, wanted = self._choice, self._settings.history_runs
        for fetched, earlier in islice(self._earlier(wanted, baseline), wanted):
            choice.history.append(earlier)
            choice.uploads.append(fetched.upload)
        for fetched in self._queue:
            if fetched.error:
                choice.notes.append(
                    f"The earlier {fetched.name} was left out of the history: {fetched.error.problem}"
                )
        if len(self._queue) < wanted and (read := self._uploads.cut_short):
            choice.notes.append(
                f"The history has only the runs among the newest {read:,} artifacts."
            )

    def _first(self) -> Fetched | None:
        while not self._queue:
            nearest = self._uploads.nearest()
            if nearest is None:
                return None
            self._fetch([nearest, *self._more(self._settings.history_runs)])
        return self._queue.pop(0)

    def _more(self, count: int, *, needed: bool = False) -> list[Upload]:
        found: list[Upload] = []
        try:
            while len(found) < count and (upload := self._uploads.earlier(needed=needed)):
                found.append(upload)
        except GitHubError as error:
            self._choice.notes.append(f"The history is incomplete: {error.problem}")
        return found

    def _fetch(self, uploads: list[Upload]) -> None:
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            fetched = [own for own in pool.map(self._fetch_one, uploads) if own.trusted]
        self._choice.saw_expired |= any(own.expired for own in fetched)
        self._queue += [own for own in fetched if not own.expired]

    def _fetch_one(self, upload: Upload) -> Fetched:
        if all(own.expired for own in upload.artifacts):
            return Fetched(upload, expired=True)
        try:
            run = artifacts.run(self._client, upload.run_id)
            if not is_trusted(run, self._uploads.branch):
                return Fetched(upload, trusted=False)
            pattern = self._settings.artifact
            wanted = (
                artifacts.of_run(self._client, run.id, pattern)
                if artifacts.is_glob(pattern)
                else []
            )
            files = download_all(self._client, wanted or upload.artifacts, self._folder)
        except GitHubError as error:
            if error.status == 404:
                error = GitHubError(
                    error.problem,
                    "It was probably deleted. Run the job, or the base branch's, again.",
                )
            return Fetched(upload, expired=error.status == _EXPIRED, error=error)
        return Fetched(
            upload, files, finished=run.status == "completed", workflow=workflow_path(run.path)
        )

    def _earlier(self, count: int, baseline: Run) -> Iterator[tuple[Fetched, Run]]:
        """The readable runs behind the one in hand, reduced to keys and numbers."""
        while len(self._queue) < count and (more := self._more(count - len(self._queue))):
            self._fetch(more)
        for fetched in self._queue:
            if not fetched.error and not fetched.reduced:
                try:
                    run = readers.load_run(fetched.name, fetched.files, self._settings)
                    fetched.reduced = without_text(run, [baseline, self._candidate])
                except EvalCompareError as error:
                    fetched.error = error
            if fetched.reduced:
                yield fetched, fetched.reduced

    def _to_consult(self, baseline: Run) -> list[Run]:
        while not self._queue and (more := self._more(1, needed=True)):
            self._fetch(more)
        return [run for _, run in self._earlier(_RUNS_TO_CONSULT, baseline)]

    def _damage(self, fetched: Fetched, run: Run) -> str | None:
        """What would let this run hide a regression."""
        if table := run.aborted:
            return f"it is incomplete: {quote(table.file)} {table.aborted}"
        errors, allowed = run.errors, lost_allowance(run.size, self._settings)
        if errors == run.size:
            return "nothing in it is scored"
        if errors > allowed:
            # A suite that always has about this many errors is as good as it gets.
            usual = (earlier.errors for earlier in self._to_consult(run) if not earlier.aborted)
            if any(fewer <= allowed or errors - fewer > allowed for fewer in usual):
                return f"it has {plural(errors, 'error')}, and an earlier run has fewer"
        if artifacts.is_glob(self._settings.artifact):
            return self._lacking_shard(fetched, run)
        return None

    def _lacking_shard(self, fetched: Fetched, run: Run) -> str | None:
        """An earlier run had a shard that this one lacks, and the candidate shows that its cases still exist."""
        absent = (
            set().union(*map(_cases, self._candidate.tables)).difference(*map(_cases, run.tables))
        )
        if not absent:
            return None
        own = set(map(shard_of, run.tables))
        earlier = [table for other in self._to_consult(run) for table in other.tables]
        if lacking := sorted(
            {shard_of(table) for table in earlier if not absent.isdisjoint(_cases(table))} - own
        ):
            return f"it lacks the shard {quote_some(lacking)}"
        return None if fetched.finished or earlier else "it is still running, and may lack a shard"


def _cases(table: Table) -> set[tuple[str, str, str]]:
    return {
        (table.task, case, model)
        for case, model in zip(table.rough_names(), table.models, strict=True)
    }
