"""The base branch's uploads, nearest to the tested commit first."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice, pairwise

from eval_compare.action.target import workflow_path
from eval_compare.github import artifacts
from eval_compare.github.artifacts import Artifact
from eval_compare.github.client import Client
from eval_compare.github.commits import Commit, Commits
from eval_compare.github.events import WorkflowRun

_TRUSTED_EVENTS = ("push", "schedule", "workflow_dispatch")
_MOST_PAGES = 30
_PAGES_FOR_HISTORY = 10
_MOST_COMMITS = 3000
_RUNS_TO_ASK = 2


@dataclass(frozen=True)
class Upload:
    """One run's artifacts, as far as the list tells. Whether to trust it takes the run itself."""

    run_id: int
    commit: Commit
    behind: int
    artifacts: list[Artifact]

    @property
    def created(self) -> datetime:
        return max(own.created for own in self.artifacts)


def is_trusted(run: WorkflowRun, branch: str) -> bool:
    """A fork's `main`, a pull request from main and a `workflow_run` can all carry the branch's name."""
    own_code = (
        run.repository and run.head_repository and run.head_repository.id == run.repository.id
    )
    return bool(own_code) and run.event in _TRUSTED_EVENTS and run.head_branch == branch


class Listing:
    """The repository's artifacts of one name. The list has no branch filter and no promised order."""

    def __init__(self, client: Client, pattern: str) -> None:
        self.pattern = pattern
        self.seen: list[Artifact] = []
        self.pages_read = 0
        self.has_more = True
        self._pages = artifacts.repository_pages(client, pattern)

    def read_page(self) -> None:
        self.has_more = False
        page, self.has_more = next(self._pages)
        # An upload between two requests pushes the end of one page onto the next.
        known = {artifact.id for artifact in self.seen}
        self.seen += [artifact for artifact in page if artifact.id not in known]
        self.pages_read += 1

    def covers(self, moment: datetime | None) -> bool:
        """Whether everything uploaded since then has been read, as far as the order so far can show."""
        in_order = all(first.id >= second.id for first, second in pairwise(self.seen))
        return in_order and bool(self.seen) and (moment is None or self.seen[-1].created < moment)


class Uploads:
    def __init__(
        self,
        client: Client,
        commits: Commits,
        listing: Listing,
        start: str,
        branch: str,
        own_run: int,
        workflow: str,
    ) -> None:
        self.branch = branch
        self.still_running = False
        self._client = client
        self._listing = listing
        self._start = start
        self.workflow = workflow
        self._ancestry = islice(commits.first_parents(start), _MOST_COMMITS)
        self._walked: list[Commit] = []
        self._taken = {own_run}
        self._found_directly: list[Artifact] | None = None
        self._baseline_time: datetime | None = None

    def nearest(self) -> Upload | None:
        """The next upload, after reading as much as it takes to know that none is nearer."""
        listing = self._listing
        while listing.has_more and listing.pages_read < _MOST_PAGES:
            found = self._next() if listing.pages_read else None
            if found and listing.covers(found.commit.date if found.behind else None):
                break
            listing.read_page()
        found = self._next()
        if (not found or found.behind) and self._ask_directly():
            found = self._next()
        self._baseline_time = self._baseline_time or (found.created if found else None)
        return self._take(found)

    @property
    def cut_short(self) -> int:
        """How many artifacts were read, if there are more."""
        return len(self._listing.seen) if self._listing.has_more else 0

    def earlier(self, *, needed: bool) -> Upload | None:
        """The next upload. History is worth fewer requests than a run that is `needed` to check the baseline."""
        while (
            not (found := self._next(self._baseline_time))
            and self._listing.has_more
            and self._listing.pages_read < (_MOST_PAGES if needed else _PAGES_FOR_HISTORY)
        ):
            self._listing.read_page()
        return self._take(found)

    def _take(self, upload: Upload | None) -> Upload | None:
        if upload:
            self._taken.add(upload.run_id)
        return upload

    def _next(self, older_than: datetime | None = None) -> Upload | None:
        by_commit: dict[str, dict[int, list[Artifact]]] = {}
        for artifact in (*self._listing.seen, *(self._found_directly or ())):
            run = artifact.workflow_run
            ours = (
                run
                and run.head_branch == self.branch
                and run.head_repository_id == run.repository_id is not None
            )
            if (
                run
                and ours
                and run.id not in self._taken
                and artifacts.is_named(artifact, self._listing.pattern)
            ):
                by_commit.setdefault(run.head_sha, {}).setdefault(run.id, []).append(artifact)
        # What was uploaded after the baseline is of newer commits, which no walk back would reach.
        worth_a_walk = any(
            older_than is None or own[0].created <= older_than
            for runs in by_commit.values()
            for own in runs.values()
        )
        for behind, commit in enumerate(self._walk(worth_a_walk)):
            if runs := by_commit.get(commit.sha):
                uploads = (
                    Upload(run_id, commit, behind, artifacts.newest(own))
                    for run_id, own in runs.items()
                )
                return max(uploads, key=lambda own: (own.created, own.run_id))
        return None

    def _walk(self, further: bool) -> Iterator[Commit]:
        yield from self._walked
        for commit in self._ancestry if further else ():
            self._walked.append(commit)
            yield commit

    def _ask_directly(self) -> bool:
        """Lists can be stale, so the tested commit's own runs are asked too. They also tell why it has nothing."""
        if self._found_directly is not None:
            return False
        self._found_directly = []
        runs = [
            run
            for run in artifacts.runs_of_commit(self._client, self._start)
            if is_trusted(run, self.branch) and run.id not in self._taken
        ]
        ours = [run for run in runs if workflow_path(run.path) == self.workflow]
        for run in sorted(ours or runs, key=lambda own: -own.id)[:_RUNS_TO_ASK]:
            found = artifacts.of_run(self._client, run.id, self._listing.pattern)
            self._found_directly += found
            self.still_running |= not found and run.status != "completed"
        return bool(self._found_directly)
