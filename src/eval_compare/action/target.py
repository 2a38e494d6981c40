"""What this run is about: which pull request, which commit it stands on, and whether it gates."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from eval_compare.errors import EvalCompareError
from eval_compare.github import pulls
from eval_compare.github.client import Client, GitHubError
from eval_compare.github.commits import UNKNOWN_COMMIT, Commits
from eval_compare.github.events import Event, MergeGroup, PullRequest, WorkflowRun, workflow_path
from eval_compare.github.runner import Runner

_QUEUED_NUMBER = re.compile(r"/pr-(\d+)-[0-9a-f]+$")


@dataclass(frozen=True, kw_only=True)
class Target:
    head_sha: str
    branch: str
    """The branch that the change is headed for."""
    default_branch: str
    workflow: str
    run_id: int
    """Of the run that evaluated, as is `attempt`."""
    attempt: int
    gates: bool = True
    """False on the base branch itself, where the verdict is only reported."""
    number: int | None = None
    """Of the pull request, also in a merge queue."""
    pull: PullRequest | None = None
    """The pull request to comment on."""
    relayed: WorkflowRun | None = None
    """Under `workflow_run`, the run whose results are to be compared."""
    base_sha: str | None = None
    merge_sha: str | None = None

    @property
    def is_from_fork(self) -> bool:
        return self.pull is not None and self.pull.is_from_fork

    @property
    def lacks_secrets(self) -> bool:
        author = self.pull.user if self.pull else None
        return self.is_from_fork or (author is not None and author.login == "dependabot[bot]")

    @property
    def is_stacked(self) -> bool:
        return self.pull is not None and self.pull.base.ref != self.branch

    @property
    def tested_sha(self) -> str:
        return self.merge_sha or self.head_sha


def find_target(
    runner: Runner, client: Client, commits: Commits, baseline_branch: Callable[[str], str | None]
) -> Target | None:
    """Returns what this job judges, or None where a `workflow_run` has nothing to say.

    `baseline_branch` gives that setting, from the default branch's name.
    """
    event = runner.event()
    name = runner.require("EVENT_NAME")
    sha = runner.require("SHA")
    checked_out = runner.checked_out()
    default_branch = (event.repository and event.repository.default_branch) or "main"
    target = Target(
        head_sha=sha,
        branch=default_branch,
        default_branch=default_branch,
        workflow=workflow_path(runner.get("WORKFLOW_REF")),
        run_id=int(runner.get("RUN_ID", "0")),
        attempt=int(runner.get("RUN_ATTEMPT", "1")),
    )
    if name == "workflow_run" and event.workflow_run:
        return _of_relayed_run(target, event.workflow_run, client)
    if event.merge_group:
        return _of_merge_group(target, event.merge_group)
    if event.pull_request and name == "pull_request_target":
        return _of_pull_in_workspace(target, event.pull_request, checked_out, commits, name)
    if event.pull_request:
        is_head = (checked_out or sha) == event.pull_request.head.sha
        return _of_pull(target, event.pull_request, merge_sha=None if is_head else sha)
    if event.issue and event.issue.pull_request:
        pull = pulls.by_number(client, event.issue.number)
        return _of_pull_in_workspace(target, pull, checked_out, commits, name)
    if checked_out and checked_out != sha:
        return _of_other_checkout(target, checked_out, client, commits)
    return _of_branch(target, runner, event, baseline_branch(default_branch))


def _of_pull(target: Target, pull: PullRequest, merge_sha: str | None) -> Target:
    base = pull.stack.base if pull.stack else pull.base
    return replace(
        target,
        head_sha=pull.head.sha,
        branch=base.ref,
        number=pull.number,
        pull=pull,
        merge_sha=merge_sha,
    )


def _of_relayed_run(target: Target, run: WorkflowRun, client: Client) -> Target | None:
    awaits_approval = run.conclusion == "action_required"
    if run.event != "pull_request" or awaits_approval:
        return None
    pull = pulls.tested_by(client, run)
    if pull is None:
        return None
    target = _of_pull(target, pull, merge_sha=None)
    return replace(
        target, relayed=run, workflow=run.workflow, run_id=run.id, attempt=run.run_attempt
    )


def _of_merge_group(target: Target, group: MergeGroup) -> Target:
    queued = _QUEUED_NUMBER.search(group.head_ref)
    return replace(
        target,
        head_sha=group.head_sha,
        branch=group.base_ref.removeprefix("refs/heads/"),
        number=int(queued[1]) if queued else None,
        base_sha=group.base_sha,
    )


def _of_pull_in_workspace(
    target: Target, pull: PullRequest, checked_out: str | None, commits: Commits, event_name: str
) -> Target:
    """Returns the target of an event that is about a pull request, and carries the default branch's
    commit.
    """
    if checked_out == pull.head.sha:
        return _of_pull(target, pull, merge_sha=None)
    if checked_out and _merged_head(checked_out, commits) == pull.head.sha:
        return _of_pull(target, pull, merge_sha=checked_out)
    raise EvalCompareError(
        "usage",
        f"Under {event_name} the workspace does not hold the pull request's present head, "
        "so it was not evaluated.",
        "Use pull_request, and for forks the workflow_run workflow in docs/github.md.",
    )


def _of_other_checkout(
    target: Target, checked_out: str, client: Client, commits: Commits
) -> Target:
    """Returns the target where another commit is checked out.

    The results are not those of the event's commit, so the run must not pass for its run.
    """
    merged_head = _merged_head(checked_out, commits)
    for pull in pulls.recently_updated(client):
        if pull.head.sha == checked_out:
            return _of_pull(target, pull, merge_sha=None)
        if pull.head.sha == merged_head:
            return _of_pull(target, pull, merge_sha=checked_out)
    raise EvalCompareError(
        "usage",
        f"The workspace holds the commit {checked_out[:7]}, which is neither this run's commit "
        f"({target.head_sha[:7]}) nor an open pull request's.",
        "Remove ref from the checkout step, and make any commits after this step. "
        "To evaluate another branch, start the workflow on that branch.",
    )


def _merged_head(sha: str, commits: Commits) -> str | None:
    """Returns what a merge commit merges."""
    try:
        parents = commits.get(sha).parents
    except GitHubError as error:
        if error.status in UNKNOWN_COMMIT:
            return None
        raise
    return parents[1].sha if len(parents) > 1 else None


def _of_branch(target: Target, runner: Runner, event: Event, baseline_branch: str | None) -> Target:
    for branch in (target.default_branch, baseline_branch):
        if branch and runner.get("REF") == f"refs/heads/{branch}":
            is_new_branch = not (event.before or "").strip("0")
            base_sha = target.head_sha if is_new_branch else event.before
            return replace(target, branch=branch, gates=False, base_sha=base_sha)
    return replace(target, branch=baseline_branch or target.default_branch)


def tested_base(target: Target, commits: Commits) -> str:
    """Returns the commit of the base branch that this run's evals really stood on.

    The payload's `base.sha` can be older than that, and the branch's tip newer. Either would blame
    the pull request for other people's changes.
    """
    if target.base_sha:
        return target.base_sha
    if target.merge_sha:
        parents = commits.get(target.merge_sha).parents
        if len(parents) > 1:
            return parents[0].sha
    if target.relayed and target.relayed.created_at:
        # That run's merge commit is not on record. It was made on the branch's tip of the time.
        for commit in commits.first_parents(target.branch):
            if commit.date and commit.date <= target.relayed.created_at:
                return commit.sha
    return commits.merge_base(target.branch, target.head_sha)
