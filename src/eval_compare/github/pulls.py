"""Pull requests, who may write to the repository, and commit statuses."""

from collections.abc import Iterator
from itertools import islice

from pydantic import BaseModel

from eval_compare.github.client import Client, Need
from eval_compare.github.events import PullRequest, WorkflowRun

_READ = Need("read the pull request", "pull-requests: read")
_READ_PERMISSION = Need("read a person's permission", "contents: read")
_SET_STATUS = Need("set the commit status", "statuses: write")
_LONGEST_DESCRIPTION = 140
_MOST_PAGES_OF_PULLS = 5


class _File(BaseModel):
    filename: str
    previous_filename: str | None = None


class _MergedPull(PullRequest):
    merged_at: str | None = None
    merge_commit_sha: str | None = None


class _Permission(BaseModel):
    permission: str


def by_number(client: Client, number: int) -> PullRequest:
    return client.get(f"/pulls/{number}", PullRequest, _READ)


def recently_updated(client: Client) -> Iterator[PullRequest]:
    """Yields the open pull requests. GitHub's look-up by commit leaves out those from forks."""
    order = {"sort": "updated", "direction": "desc"}
    pages = client.pages("/pulls", list[PullRequest], _READ, state="open", **order)
    for page, _ in islice(pages, _MOST_PAGES_OF_PULLS):
        yield from page


def tested_by(client: Client, run: WorkflowRun) -> PullRequest | None:
    """Returns the open pull request whose head the run tested. A fork's run does not name it."""
    source = run.head_repository
    if not source or not source.owner:
        return None
    head = f"{source.owner.login}:{run.head_branch}"
    listed = client.get("/pulls", list[PullRequest], _READ, head=head, state="open")
    for pull in sorted(listed, key=lambda pull: pull.number):
        if pull.head.sha == run.head_sha and pull.head.repo and pull.head.repo.id == source.id:
            return pull
    return None


def merged_as(client: Client, sha: str) -> list[PullRequest]:
    """Returns the pull requests whose merge, squash or rebase left the branch at this commit."""
    listed = client.get(f"/commits/{sha}/pulls", list[_MergedPull], _READ)
    return [pull for pull in listed if pull.merged_at and pull.merge_commit_sha == sha]


def changed_paths(client: Client, number: int) -> set[str]:
    paths = set()
    for page, _ in client.pages(f"/pulls/{number}/files", list[_File], _READ):
        for file in page:
            paths.add(file.filename)
            paths.add(file.previous_filename or file.filename)
    return paths


def can_write(client: Client, login: str) -> bool:
    """GitHub gives the role "maintain" as "write", and "triage" as "read"."""
    found = client.get(f"/collaborators/{login}/permission", _Permission, _READ_PERMISSION)
    return found.permission in ("admin", "write")


def set_status(
    client: Client, sha: str, *, context: str, state: str, description: str, url: str
) -> None:
    # GitHub refuses a description with characters that take four bytes.
    text = "".join(char if ord(char) <= 0xFFFF else "?" for char in description)
    if len(text) > _LONGEST_DESCRIPTION:
        text = text[: _LONGEST_DESCRIPTION - 1] + "…"
    body = {"state": state, "context": context, "description": text, "target_url": url}
    client.send("POST", f"/statuses/{sha}", object, _SET_STATUS, body)
