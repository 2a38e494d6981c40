"""Workflow runs. A list holds the newest hundred, and GitHub's can be days out of date."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from pydantic import BaseModel

from eval_compare.github.client import Client, Need
from eval_compare.github.events import WorkflowRun

_READ = Need("read workflow runs", "actions: read")


class _Runs(BaseModel):
    workflow_runs: list[WorkflowRun]


def by_id(client: Client, run_id: int) -> WorkflowRun:
    return client.get(f"/actions/runs/{run_id}", WorkflowRun, _READ)


def of_commit(client: Client, sha: str) -> list[WorkflowRun]:
    return _listed(client, "/actions/runs", head_sha=sha)


def of_branch(client: Client, branch: str) -> list[WorkflowRun]:
    return _listed(client, "/actions/runs", branch=branch)


def of_workflow(client: Client, workflow: str, branch: str) -> Iterator[list[WorkflowRun]]:
    """Yields the workflow's runs, a hundred at a time, newest first."""
    path = f"/actions/workflows/{PurePosixPath(workflow).name}/runs"
    for page, _ in client.pages(path, _Runs, _READ, branch=branch):
        yield page.workflow_runs


def _listed(client: Client, path: str, **filters: str) -> list[WorkflowRun]:
    return client.get(path, _Runs, _READ, per_page=100, **filters).workflow_runs
