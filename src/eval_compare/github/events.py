"""The parts of event payloads, and of the objects that they share with the API, that the action uses."""

from datetime import datetime

from msgspec import Struct


class Account(Struct):
    login: str = ""


class Repository(Struct):
    id: int | None = None
    owner: Account | None = None
    default_branch: str | None = None


class Branch(Struct):
    ref: str = ""
    sha: str = ""
    repo: Repository | None = None


class Stack(Struct):
    base: Branch


class PullRequest(Struct):
    number: int
    head: Branch
    base: Branch
    user: Account | None = None
    stack: Stack | None = None


class MergeGroup(Struct):
    head_sha: str
    base_sha: str
    base_ref: str
    head_ref: str = ""


class WorkflowRun(Struct):
    id: int
    event: str
    head_sha: str = ""
    head_branch: str | None = None
    path: str = ""
    status: str | None = None
    created_at: datetime | None = None
    repository: Repository | None = None
    head_repository: Repository | None = None


class Event(Struct):
    repository: Repository | None = None
    pull_request: PullRequest | None = None
    merge_group: MergeGroup | None = None
    workflow_run: WorkflowRun | None = None
    before: str | None = None
