"""Pull requests and commit statuses."""

from msgspec import Struct

from eval_compare.github.client import Client, Need
from eval_compare.github.events import PullRequest, WorkflowRun

_READ = Need("read the pull request", "pull-requests: read")
_STATUS = Need("set the commit status", "statuses: write")
_LONGEST_DESCRIPTION = 140


class _File(Struct):
    filename: str


def head_of(client: Client, number: int) -> str:
    return client.get(f"/pulls/{number}", PullRequest, _READ).head.sha


def changes(client: Client, number: int, *paths: str) -> set[str]:
    """Those of the paths that the pull request changes."""
    pages = client.pages(f"/pulls/{number}/files", list[_File], _READ)
    return {file.filename for page, _ in pages for file in page}.intersection(paths)


def behind(client: Client, run: WorkflowRun) -> PullRequest | None:
    """The open pull request whose head this run tested. The run's own list is empty for forks."""
    source = run.head_repository
    if not source or not source.owner:
        return None
    found = client.get(
        "/pulls",
        list[PullRequest],
        _READ,
        head=f"{source.owner.login}:{run.head_branch}",
        state="open",
    )
    ours = (
        own
        for own in found
        if own.head.sha == run.head_sha and own.head.repo and own.head.repo.id == source.id
    )
    return min(ours, key=lambda own: own.number, default=None)


def set_status(
    client: Client, sha: str, context: str, state: str, description: str, url: str
) -> None:
    # GitHub refuses a description with characters that take four bytes.
    text = "".join(char if ord(char) <= 0xFFFF else "?" for char in description)
    short = text if len(text) <= _LONGEST_DESCRIPTION else text[: _LONGEST_DESCRIPTION - 1] + "…"
    body = {"state": state, "context": context, "description": short, "target_url": url}
    client.send("POST", f"/statuses/{sha}", object, _STATUS, body)
