"""What this run is about: which pull request, which commit it stands on, and whether it gates."""

import re
from dataclasses import dataclass

from eval_compare.errors import EvalCompareError
from eval_compare.github import pulls
from eval_compare.github.client import Client
from eval_compare.github.commits import Commits
from eval_compare.github.events import Event, PullRequest, WorkflowRun
from eval_compare.github.runner import Runner

_QUEUED = re.compile(r"/pr-(\d+)-[0-9a-f]+$")
_WORKFLOW = re.compile(r"\.github/workflows/[^@]+")


@dataclass(frozen=True)
class Target:
    head_sha: str
    branch: str
    """The branch that the change is headed for."""
    default_branch: str
    workflow: str
    gates: bool = True
    """False on the base branch itself, where the verdict is only reported."""
    number: int | None = None
    comments: bool = False
    lacks_secrets: bool = False
    stacked: bool = False
    relayed: WorkflowRun | None = None
    """Under `workflow_run`, the run whose results are to be compared."""
    base_sha: str | None = None
    merge_sha: str | None = None


def workflow_path(text: str) -> str:
    found = _WORKFLOW.search(text)
    return found[0] if found else ""


def target_of(
    runner: Runner, event: Event, client: Client, commits: Commits, baseline_branch: str | None
) -> Target | None:
    """None where a `workflow_run` has nothing to say: its run was not of an open pull request's present head."""
    name, sha = runner.require("EVENT_NAME"), runner.require("SHA")
    default = (event.repository and event.repository.default_branch) or "main"
    workflow = workflow_path(runner.get("WORKFLOW_REF"))
    if name == "workflow_run" and (run := event.workflow_run):
        found = pulls.behind(client, run) if run.event == "pull_request" else None
        return (
            _pull_request(found, default, workflow_path(run.path), relayed=run) if found else None
        )
    if request := event.pull_request:
        tested = runner.checked_out() or sha
        if name != "pull_request_target":
            return _pull_request(
                request, default, workflow, merge_sha=None if tested == request.head.sha else sha
            )
        if request.head.sha not in (tested, *(own.sha for own in commits.get(tested).parents)):
            raise EvalCompareError(
                "usage",
                "Under pull_request_target the workspace does not hold the pull request, so it was not evaluated.",
                "Use pull_request, and for forks the workflow_run workflow in docs/github.md.",
            )
        return _pull_request(
            request, default, workflow, merge_sha=None if tested == request.head.sha else tested
        )
    if group := event.merge_group:
        queued = _QUEUED.search(group.head_ref)
        branch = group.base_ref.removeprefix("refs/heads/")
        return Target(
            group.head_sha,
            branch,
            default,
            workflow,
            number=int(queued[1]) if queued else None,
            base_sha=group.base_sha,
        )
    branch = baseline_branch or default
    if runner.get("REF") not in (f"refs/heads/{branch}", f"refs/heads/{default}"):
        return Target(sha, branch, default, workflow)
    before = event.before if name == "push" and event.before and event.before.strip("0") else None
    return Target(
        sha,
        runner.get("REF").removeprefix("refs/heads/"),
        default,
        workflow,
        gates=False,
        base_sha=before or sha,
    )


def _pull_request(
    request: PullRequest,
    default: str,
    workflow: str,
    merge_sha: str | None = None,
    relayed: WorkflowRun | None = None,
) -> Target:
    head, base = request.head.repo, request.base.repo
    is_fork = head is None or (base is not None and head.id != base.id)
    return Target(
        head_sha=request.head.sha,
        branch=request.stack.base.ref if request.stack else request.base.ref,
        default_branch=default,
        workflow=workflow,
        number=request.number,
        comments=True,
        lacks_secrets=is_fork or bool(request.user and request.user.login == "dependabot[bot]"),
        stacked=bool(request.stack and request.stack.base.ref != request.base.ref),
        relayed=relayed,
        merge_sha=merge_sha,
    )


def tested_base(target: Target, commits: Commits) -> str:
    """The commit of the base branch that this run's evals really stood on.

    The payload's `base.sha` can be older than that, and the branch's tip newer. Either would blame
    the pull request for other people's changes.
    """
    if target.base_sha:
        return target.base_sha
    if target.merge_sha and len(parents := commits.get(target.merge_sha).parents) > 1:
        return parents[0].sha
    if target.relayed and (began := target.relayed.created_at):
        # The first run's merge commit is not on record. It was made on the branch's tip of that time.
        tips = (
            own.sha
            for own in commits.first_parents(target.branch)
            if own.date and own.date <= began
        )
        if tip := next(tips, None):
            return tip
    return commits.merge_base(target.branch, target.head_sha)
