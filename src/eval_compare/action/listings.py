"""What GitHub's lists tell of one branch's artifacts and runs, read no further than needed.

Neither list promises an order, and either can be out of date.
"""

import contextlib
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from datetime import datetime
from itertools import pairwise

from eval_compare.github import artifacts, runs
from eval_compare.github.artifacts import Artifact
from eval_compare.github.client import Client, GitHubError
from eval_compare.github.events import WorkflowRun

_Page = tuple[list[Artifact], bool]


class ArtifactList:
    """The branch's artifacts of one name, out of the list that all branches share."""

    def __init__(self, client: Client, branch: str, pattern: str, ignored_run: int) -> None:
        self.requests = 0
        self.has_more = True
        self.other_names: set[str] = set()
        """Of the artifacts that runs had when they were asked, those that did not match."""
        self._client = client
        self._branch = branch
        self._pattern = pattern
        self._ignored_run = ignored_run
        self._pages = artifacts.repository_pages(client, pattern)
        self._next_page: Future[_Page] | None = client.start(self._pages.__next__)
        self._pages_read = 0
        self._read: dict[int, Artifact] = {}
        self._newest_first = True
        self._by_commit: dict[str, dict[int, list[Artifact]]] = {}
        self._asked: set[int] = set()

    @property
    def size(self) -> int:
        return len(self._read)

    def can_read(self, most_pages: int) -> bool:
        return self.has_more and self._pages_read < most_pages

    def read_page(self) -> None:
        if self._next_page is None:
            self._next_page = self._client.start(self._pages.__next__)
        page, self.has_more = self._next_page.result()
        self._next_page = None
        self._pages_read += 1
        self.requests += 1
        # An upload between two requests pushes the end of one page onto the next.
        fresh = [artifact for artifact in page if artifact.id not in self._read]
        for artifact in fresh:
            self._read[artifact.id] = artifact
        self._newest_first = _is_newest_first(list(self._read.values()))
        self._keep(fresh)

    def reaches(self, moment: datetime | None) -> bool:
        """Returns whether the pages go back that far, as well as their order can show."""
        if not self.has_more:
            return True
        if moment is None or not self._read or not self._newest_first:
            return False
        return next(reversed(self._read.values())).created < moment

    def ask(self, run_id: int) -> None:
        """Reads one run's own list, which is whole and up to date."""
        if run_id in self._asked:
            return
        found = artifacts.of_run(self._client, run_id)
        self._asked.add(run_id)
        self.requests += 1
        self._keep(found)
        self.other_names |= artifacts.other_names(found, self._pattern)

    def run_ids(self, sha: str) -> list[int]:
        """Returns the commit's runs that have artifacts, the latest upload first."""
        by_run = self._by_commit.get(sha, {})
        return sorted(by_run, key=lambda run_id: (_latest(by_run[run_id]), run_id), reverse=True)

    def of_run(self, run: WorkflowRun) -> list[Artifact]:
        found = self._by_commit.get(run.head_sha, {}).get(run.id, [])
        return artifacts.newest(found, self._pattern)

    def commits(self, uploaded_by: datetime | None = None) -> Iterator[str]:
        """Yields the commits that have artifacts, or that had some by then."""
        for sha, by_run in self._by_commit.items():
            if uploaded_by is None or min(map(_latest, by_run.values())) <= uploaded_by:
                yield sha

    def _keep(self, found: Iterable[Artifact]) -> None:
        for artifact in found:
            run = artifact.workflow_run
            if run is None or run.id == self._ignored_run or run.head_branch != self._branch:
                continue
            from_fork = run.repository_id is None or run.head_repository_id != run.repository_id
            if not from_fork and artifacts.is_named(artifact, self._pattern):
                by_run = self._by_commit.setdefault(run.head_sha, {})
                by_run.setdefault(run.id, []).append(artifact)


def _latest(found: list[Artifact]) -> datetime:
    return max(artifact.created for artifact in found)


def _is_newest_first(listed: list[Artifact]) -> bool:
    """Returns whether the list is ordered by time or by id.

    Ids follow time only roughly, which asking the runs makes up for.
    """
    by_time = all(first.created >= second.created for first, second in pairwise(listed))
    return by_time or all(first.id > second.id for first, second in pairwise(listed))


class RunList:
    """The branch's runs. An artifact does not tell what started its run, and a run does."""

    def __init__(self, client: Client, branch: str) -> None:
        self.requests = 1
        self._client = client
        self._branch = branch
        self._newest = client.start(lambda: runs.of_branch(client, branch))
        self._by_id: dict[int, WorkflowRun] = {}
        self._pages: dict[str, Iterator[list[WorkflowRun]]] = {}
        self._oldest_listed: dict[str, int] = {}
        self._commits_listed: set[str] = set()

    def get(self, run_id: int) -> WorkflowRun:
        if run_id not in self._known():
            run = runs.by_id(self._client, run_id)
            self._add([run])
            self._list_workflow(run)
        return self._by_id[run_id]

    def of_commit(self, sha: str) -> list[WorkflowRun]:
        """Returns those that are known so far, newest first."""
        found = [run for run in self._known().values() if run.head_sha == sha]
        return sorted(found, key=lambda run: run.id, reverse=True)

    def list_commit(self, sha: str) -> None:
        if sha not in self._commits_listed:
            self._add(runs.of_commit(self._client, sha))
            self._commits_listed.add(sha)

    def _list_workflow(self, run: WorkflowRun) -> None:
        """Reads on in the list of a run's workflow, which saves a request for each run near it."""
        workflow = run.workflow
        if workflow not in self._pages:
            self._pages[workflow] = runs.of_workflow(self._client, workflow, self._branch)
        elif run.id >= self._oldest_listed.get(workflow, 0):
            return
        with contextlib.suppress(GitHubError):
            page = next(self._pages[workflow], [])
            self._oldest_listed[workflow] = min((each.id for each in page), default=0)
            self._add(page)

    def _known(self) -> dict[int, WorkflowRun]:
        if not self._by_id:
            self._by_id = {run.id: run for run in self._newest.result()}
        return self._by_id

    def _add(self, found: list[WorkflowRun]) -> None:
        self.requests += 1
        known = self._known()
        for run in found:
            known[run.id] = run
