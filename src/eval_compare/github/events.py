"""The parts of event payloads that the action uses, and the objects they share with the API."""

import re
from datetime import datetime

from pydantic import BaseModel

_WORKFLOW_PATH = re.compile(r"\.github/workflows/[^@]+")


def workflow_path(text: str) -> str:
    """Returns a workflow's path, without the repository and `@ref` that GitHub sometimes adds."""
    found = _WORKFLOW_PATH.search(text)
    return found[0] if found else ""


class Account(BaseModel):
    login: str = ""
    type: str = ""

    @property
    def is_bot(self) -> bool:
        return self.type == "Bot" or self.login.endswith("[bot]")


class Repository(BaseModel):
    id: int | None = None
    owner: Account | None = None
    default_branch: str | None = None


class Branch(BaseModel):
    ref: str = ""
    sha: str = ""
    repo: Repository | None = None


class Stack(BaseModel):
    base: Branch


class PullRequest(BaseModel):
    number: int
    head: Branch
    base: Branch
    user: Account | None = None
    stack: Stack | None = None

    @property
    def is_from_fork(self) -> bool:
        if self.head.repo is None:  # The fork was deleted.
            return True
        return self.base.repo is not None and self.head.repo.id != self.base.repo.id


class Issue(BaseModel):
    number: int
    pull_request: object = None
    """It is set where the issue is a pull request."""


class MergeGroup(BaseModel):
    head_sha: str
    base_sha: str
    base_ref: str
    head_ref: str = ""


class WorkflowRun(BaseModel):
    id: int
    event: str
    head_sha: str = ""
    head_branch: str | None = None
    path: str = ""
    status: str | None = None
    conclusion: str | None = None
    run_attempt: int = 1
    created_at: datetime | None = None
    repository: Repository | None = None
    head_repository: Repository | None = None

    @property
    def workflow(self) -> str:
        return workflow_path(self.path)

    @property
    def is_finished(self) -> bool:
        return self.status == "completed"

    @property
    def is_from_fork(self) -> bool:
        if self.repository is None or self.head_repository is None:
            return True
        return self.head_repository.id != self.repository.id


class Event(BaseModel):
    repository: Repository | None = None
    pull_request: PullRequest | None = None
    issue: Issue | None = None
    merge_group: MergeGroup | None = None
    workflow_run: WorkflowRun | None = None
    before: str | None = None
