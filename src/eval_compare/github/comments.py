"""A pull request's comments, and among them the sticky one: one per key, edited in place."""

import contextlib
import hashlib
from collections.abc import Callable
from concurrent.futures import Future
from datetime import datetime
from urllib.parse import quote as percent_encode

from pydantic import BaseModel

from eval_compare.github import pulls
from eval_compare.github.client import Client, GitHubError, Need, TransientError
from eval_compare.github.events import Account

_WRITE = Need("write the comment", "pull-requests: write")
_READ = Need("read a comment", "pull-requests: read")
_LAST_EDIT = "query($id: ID!) { node(id: $id) { ... on IssueComment { lastEditedAt } } }"
_JOB_LOGIN = "github-actions[bot]"
_MARKER_START = "<!-- eval-compare:"
_LONGEST_KEY = 200


class Comment(BaseModel):
    id: int
    node_id: str = ""
    html_url: str = ""
    body: str | None = None
    user: Account | None = None
    minimized: object = None
    created_at: datetime | None = None
    updated_at: datetime | None = None

    @property
    def text(self) -> str:
        return self.body or ""

    @property
    def author(self) -> str:
        return self.user.login if self.user else ""


def was_edited(client: Client, comment: Comment) -> bool | None:
    """Returns None if GitHub does not say. GraphQL is asked, as `updated_at` moves with no edit."""
    if comment.created_at and comment.updated_at == comment.created_at:
        return False
    try:
        answer = client.graphql(_LAST_EDIT, _READ, id=comment.node_id)
        return answer["data"]["node"]["lastEditedAt"] is not None
    except (GitHubError, LookupError, TypeError):
        return None


class Conversation:
    """The comments of one pull request. They are read in the background, and then remembered."""

    def __init__(self, client: Client, number: int) -> None:
        self.number = number
        self.login: str | None = None
        """Whose token this is. It is asked for only when a comment has our marker."""
        self._client = client
        self._reading: Future[list[Comment]] | None = client.start(self._read)

    def comments(self) -> list[Comment]:
        """Returns the comments, oldest first."""
        if self._reading is None:
            self._reading = self._client.start(self._read)
        return self._reading.result()

    def last_id(self) -> int:
        comments = self.comments()
        return comments[-1].id if comments else 0

    def forget(self) -> None:
        self._reading = None

    def _read(self) -> list[Comment]:
        comments = []
        for page, _ in self._client.pages(f"/issues/{self.number}/comments", list[Comment], _WRITE):
            comments += page
        marked = [comment for comment in comments if comment.text.startswith(_MARKER_START)]
        if marked and self.login is None:
            self.login = self._ask_login(marked)
        return sorted(comments, key=lambda comment: comment.id)

    def _ask_login(self, marked: list[Comment]) -> str:
        if login := self._client.login(_WRITE):
            return login
        if any(comment.author == _JOB_LOGIN for comment in marked):
            return _JOB_LOGIN
        raise GitHubError("GitHub did not say whose token this is.", "Run the job again.")


class StickyComment:
    """The action's comment. Its first line has the key, and its second the head commit."""

    def __init__(self, client: Client, conversation: Conversation, key: str, head_sha: str) -> None:
        self._client = client
        self._conversation = conversation
        self._head_sha = head_sha
        self._marker = f"{_MARKER_START}{_encoded(key)} -->"
        self._stamp = f"<!-- commit:{head_sha} -->"
        self._outdated: Future[bool] | None = None

    def current_text(self) -> str | None:
        """Returns the text below those two lines, for this head only. A hidden comment counts."""
        for comment in reversed(self._written()):
            if self._is_about_head(comment):
                return "\n".join(comment.text.split("\n")[2:])
        return None

    def exists(self) -> bool:
        """Returns whether there is a comment, even a hidden one, on any commit."""
        return bool(self._written())

    def prepare(self) -> None:
        """Begins the request that an edit has to wait for."""
        with contextlib.suppress(GitHubError):
            if self._visible():
                self._outdated = self._client.start(self._head_has_moved)

    def publish(self, compose: Callable[[], str]) -> str | None:
        """Writes the comment. Returns its address, or None if a newer commit's comment stands.

        `compose` gives the text. It is called again whenever the conversation is read again.
        """

        def attempt() -> str | None:
            try:
                return self._write(compose)
            except GitHubError:
                # A POST that was answered with an error may have been stored.
                self._conversation.forget()
                raise

        try:
            self._conversation.comments()
        except GitHubError:
            self._conversation.forget()
        return self._client.retrying(attempt)

    def _write(self, compose: Callable[[], str]) -> str | None:
        existing = self._visible()
        if existing:
            return self._edit(existing, compose)
        path = f"/issues/{self._conversation.number}/comments"
        posted, _ = self._client.once("POST", path, Comment, _WRITE, self._body(compose))

        # Another job with this key may have posted at the same moment. The first comment stays.
        self._conversation.login = posted.author
        self._conversation.forget()
        with contextlib.suppress(GitHubError):
            existing = self._visible()
        if existing and existing[0].id != posted.id:
            return self._edit(existing, compose)
        self._delete(existing[1:])
        return posted.html_url

    def _edit(self, existing: list[Comment], compose: Callable[[], str]) -> str | None:
        first, *duplicates = existing
        self._delete(duplicates)
        if self._is_outdated():
            # The newer commit's job may have reported since the conversation was read.
            self._conversation.forget()
            if not any(map(self._is_about_head, self._visible()[:1])):
                return None
        path = f"/issues/comments/{first.id}"
        try:
            edited, _ = self._client.once("PATCH", path, Comment, _WRITE, self._body(compose))
        except GitHubError as error:
            if error.status != 404:
                raise
            raise TransientError("The comment was deleted while it was being updated.") from None
        return edited.html_url

    def _body(self, compose: Callable[[], str]) -> dict[str, str]:
        return {"body": f"{self._marker}\n{self._stamp}\n{compose()}"}

    def _is_outdated(self) -> bool:
        if self._outdated is None:
            return self._head_has_moved()
        return self._outdated.result()

    def _head_has_moved(self) -> bool:
        try:
            pull = pulls.by_number(self._client, self._conversation.number)
        except GitHubError:
            # Leaving an old verdict standing is the greater harm.
            return False
        return pull.head.sha != self._head_sha

    def _is_about_head(self, comment: Comment) -> bool:
        return self._stamp in comment.text.splitlines()[:2]

    def _written(self) -> list[Comment]:
        """Returns our comments. Anyone can paste the marker, so the author is checked too."""
        written = []
        for comment in self._conversation.comments():
            if comment.text.startswith(self._marker) and comment.author == self._conversation.login:
                written.append(comment)
        return written

    def _visible(self) -> list[Comment]:
        return [comment for comment in self._written() if not comment.minimized]

    def _delete(self, comments: list[Comment]) -> None:
        for comment in comments:
            with contextlib.suppress(GitHubError):
                self._client.send("DELETE", f"/issues/comments/{comment.id}", object, _WRITE)


def _encoded(key: str) -> str:
    encoded = percent_encode(key, safe="", errors="replace")
    if len(encoded) < _LONGEST_KEY:
        return encoded
    return hashlib.sha256(encoded.encode()).hexdigest()
