"""A branch's trusted uploads in the order in which they could be the baseline."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from eval_compare.action.listings import ArtifactList, RunList
from eval_compare.github import artifacts
from eval_compare.github.artifacts import Artifact
from eval_compare.github.client import Client
from eval_compare.github.commits import Commit, Commits
from eval_compare.github.events import WorkflowRun

_DISPATCH = "workflow_dispatch"
_TRUSTED_EVENTS = ("push", "schedule", _DISPATCH)
_MOST_COMMITS = 3000
_MOST_RUNS_ASKED = 5
_MOST_RUNS_ASKED_PER_COMMIT = 2


@dataclass(frozen=True)
class Upload:
    """The results that one run uploaded."""

    run: WorkflowRun
    commit: Commit
    behind: int
    """How many commits it lies behind the one from which the search began."""
    artifacts: list[Artifact]

    @property
    def name(self) -> str:
        return f"run {self.run.id} of {self.commit.sha[:7]}"

    @property
    def created(self) -> datetime:
        return max(artifact.created for artifact in self.artifacts)

    @property
    def is_expired(self) -> bool:
        return any(artifact.expired for artifact in self.artifacts)

    @property
    def is_dispatched(self) -> bool:
        """Returns whether someone started its run by hand.

        A dispatch carries the branch's commit whatever its job checked out.
        """
        return self.run.event == _DISPATCH


class BranchUploads:
    def __init__(
        self,
        client: Client,
        commits: Commits,
        *,
        branch: str,
        pattern: str,
        workflow: str,
        ignored_run: int,
    ) -> None:
        self.artifacts = ArtifactList(client, branch, pattern, ignored_run)
        self.still_running = False
        """Whether a run of the first commit may yet upload."""
        self.has_other_commits = False
        """Whether a walk to the end left uploads of commits that are not in its ancestry."""
        self._runs = RunList(client, branch)
        self._commits = commits
        self._branch = branch
        self._has_shards = artifacts.is_glob(pattern)
        self._workflow = workflow
        self._ignored_run = ignored_run
        self._asked: set[int] = set()

    @property
    def requests(self) -> int:
        return self.artifacts.requests + self._runs.requests

    def nearest_first(self, start: str, most_pages: int) -> Iterator[Upload]:
        """Yields the uploads commit by commit, back from `start`.

        A second walk repeats no request.
        """
        if not self.artifacts.requests:
            self.artifacts.read_page()
        nearest: datetime | None = None
        visited = set()
        for behind, commit in enumerate(islice(self._commits.first_parents(start), _MOST_COMMITS)):
            if nearest is None:
                self._ask_runs_of(commit, behind)
            for upload in self._of_commit(commit, behind, most_pages):
                if nearest is None and not upload.is_expired:
                    nearest = upload.created
                yield upload
            visited.add(commit.sha)
            # What was uploaded after the nearest is of newer commits, which no walk back reaches.
            nothing_waits = visited.issuperset(self.artifacts.commits(uploaded_by=nearest))
            if nothing_waits and not self.artifacts.can_read(most_pages):
                break
        self.has_other_commits = not visited.issuperset(self.artifacts.commits())

    def confirmed(self, upload: Upload) -> Upload:
        """Returns the upload as its run's own list has it.

        The pages not read may hold a later attempt's artifact, under a lower id.
        """
        if self.artifacts.has_more:
            self.artifacts.ask(upload.run.id)
        return Upload(upload.run, upload.commit, upload.behind, self.artifacts.of_run(upload.run))

    def _of_commit(self, commit: Commit, behind: int, most_pages: int) -> Iterator[Upload]:
        """Pushes and scheduled runs, the latest first, and then dispatches."""
        dispatched = []
        for run_id in self._run_ids(commit, most_pages):
            run = self._runs.get(run_id)
            if not self._is_trusted(run):
                continue
            while self._has_shards and self._must_read(run.created_at, most_pages):
                self.artifacts.read_page()
            upload = Upload(run, commit, behind, self.artifacts.of_run(run))
            if upload.is_dispatched:
                dispatched.append(upload)
            else:
                yield upload
        yield from dispatched

    def _run_ids(self, commit: Commit, most_pages: int) -> Iterator[int]:
        given: set[int] = set()
        while True:
            waiting = [run for run in self.artifacts.run_ids(commit.sha) if run not in given]
            if waiting:
                given.add(waiting[0])
                yield waiting[0]
            elif self._must_read(commit.date, most_pages):
                self.artifacts.read_page()
            else:
                return

    def _must_read(self, back_to: datetime | None, most_pages: int) -> bool:
        return self.artifacts.can_read(most_pages) and not self.artifacts.reaches(back_to)

    def _ask_runs_of(self, commit: Commit, behind: int) -> None:
        """Reads the lists of a commit's runs.

        A commit that seems to have no upload may have one that the list has not shown.
        """
        if behind and not self.artifacts.has_more:
            return
        listed = self.artifacts.run_ids(commit.sha)
        if not behind and not listed and not self._runs.of_commit(commit.sha):
            self._runs.list_commit(commit.sha)
        runs = list(filter(self._is_trusted, self._runs.of_commit(commit.sha)))
        if any(run.id in listed and run.event != _DISPATCH for run in runs):
            return
        unlisted = [run for run in runs if run.id not in listed]
        of_workflow = [run for run in unlisted if self._workflow in (run.workflow, "")]
        likely = of_workflow if of_workflow or behind else unlisted
        for run in likely[:_MOST_RUNS_ASKED_PER_COMMIT]:
            if len(self._asked) >= _MOST_RUNS_ASKED:
                return
            self._asked.add(run.id)
            self.artifacts.ask(run.id)
            if not behind and not run.is_finished and not self.artifacts.of_run(run):
                self.still_running = True

    def _is_trusted(self, run: WorkflowRun) -> bool:
        """Returns whether a run is really of the branch.

        A fork's `main`, a pull request from main and a `workflow_run` all carry the name.
        """
        return (
            run.id != self._ignored_run
            and not run.is_from_fork
            and run.event in _TRUSTED_EVENTS
            and run.head_branch == self._branch
        )
