"""The one open issue that is kept for a key."""

import hashlib
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from pydantic import BaseModel

from eval_compare.github.client import Client, GitHubError, Need
from eval_compare.github.events import Account

_WRITE = Need("keep the issue about the base branch", "issues: write")
_TURNED_OFF = 410


class _Issue(BaseModel):
    number: int
    html_url: str = ""
    body: str | None = None
    user: Account | None = None
    pull_request: object = None


class IssueText(NamedTuple):
    title: str
    body: str
    is_open: bool


class KeptIssue:
    """The action's issue, known by its author and by the marker in its first line."""

    def __init__(self, client: Client, key: str) -> None:
        self._client = client
        digest = hashlib.sha256(key.encode(errors="replace")).hexdigest()[:16]
        self._marker = f"<!-- eval-compare:watch:{digest} -->"

    def current_text(self) -> str:
        """Returns the open issue's text, which is empty if none is open."""
        issues = self._open()
        return self._text(issues[0]) if issues else ""

    def publish(self, text: IssueText, may_replace: Callable[[str], bool]) -> str | None:
        """Returns the address of the issue that is left open. `may_replace` gets its old text."""
        return self._client.retrying(lambda: self._write(text, may_replace))

    def _write(self, text: IssueText, may_replace: Callable[[str], bool]) -> str | None:
        """Lists the issues before each write, as a POST that got an error may have been stored."""
        fields = {"title": text.title, "body": f"{self._marker}\n{text.body}"}
        issues = self._open()
        created = None
        if not issues and text.is_open:
            created = self._create(fields)
            # Another run may have opened one at the same moment. The first stays.
            issues = self._open() or [created]
        if not issues:
            return None
        first, *duplicates = issues
        for duplicate in duplicates:
            self._edit(duplicate, {"state": "closed", "state_reason": "not_planned"})
        is_ours = created is not None and created.number == first.number
        if is_ours or not may_replace(self._text(first)):
            return first.html_url
        if text.is_open:
            self._edit(first, fields)
            return first.html_url
        self._edit(first, fields | {"state": "closed", "state_reason": "completed"})
        return None

    def _create(self, fields: dict[str, str]) -> _Issue:
        try:
            return self._client.once("POST", "/issues", _Issue, _WRITE, fields)[0]
        except GitHubError as error:
            if error.status != _TURNED_OFF:
                raise
            fix = "Turn on issues in the repository's settings, or set on-main to fail."
            raise GitHubError(error.problem, fix, error.status) from None

    def _edit(self, issue: _Issue, fields: dict[str, str]) -> None:
        self._client.send("PATCH", f"/issues/{issue.number}", object, _WRITE, fields)

    def _text(self, issue: _Issue) -> str:
        return (issue.body or "").removeprefix(self._marker).lstrip()

    def _open(self) -> list[_Issue]:
        """Returns our open issues, oldest first. GitHub's list also has pull requests."""
        found = []
        query = {"state": "open", "creator": self._login}
        for page, _ in self._client.pages("/issues", list[_Issue], _WRITE, **query):
            for issue in page:
                is_ours = issue.user is not None and issue.user.login == self._login
                is_marked = (issue.body or "").startswith(self._marker)
                if is_ours and is_marked and issue.pull_request is None:
                    found.append(issue)
        return sorted(found, key=lambda issue: issue.number)

    @cached_property
    def _login(self) -> str:
        login = self._client.login(_WRITE)
        if login is None:
            raise GitHubError("GitHub did not say whose token this is.", "Run the job again.")
        return login
