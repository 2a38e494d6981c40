"""What base rechecks need to know of the job."""

from functools import partial

from eval_compare.action.job import Job
from eval_compare.action.loading import Loaded
from eval_compare.api.rechecks import BaseCommit, Remote
from eval_compare.settings import Settings


def base_commit_of(job: Job, sha: str, loaded: Loaded, settings: Settings) -> BaseCommit:
    return BaseCommit(
        sha=sha,
        remote=Remote(job.runner.url("").removesuffix("/"), settings.github_token),
        may_be_baseline=any(reason.code == "no-baseline" for reason in loaded.reasons),
        is_workflow_edited=partial(_is_workflow_edited, job, sha),
    )


def _is_workflow_edited(job: Job, base: str) -> bool:
    """Returns whether the change edits the running workflow.

    The files are compared, since a merge queue or a push has no one list of changed paths.
    """
    target = job.target
    before = job.commits.file(base, target.workflow)
    return before != job.commits.file(target.tested_sha, target.workflow)
