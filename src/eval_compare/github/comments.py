"""The sticky comment: one per key, found by its author and the marker on its first line."""

import contextlib
import hashlib
from urllib.parse import quote as percent_encode

from msgspec import Struct

from eval_compare.github import pulls
from eval_compare.github.client import Client, GitHubError, Need, TransientError
from eval_compare.github.events import Account

_WRITE = Need("write the comment", "pull-requests: write")
_JOB_LOGIN = "github-actions[bot]"


class _Comment(Struct):
    id: int
    html_url: str = ""
    body: str | None = None
    user: Account | None = None
    minimized: object = None


class StickyComment:
    def __init__(self, client: Client, number: int, key: str, head_sha: str) -> None:
        self._client = client
        self._number = number
        self._head_sha = head_sha
        encoded = percent_encode(key, safe="", errors="replace")
        self._marker = f"<!-- eval-compare:{encoded if len(encoded) < 200 else hashlib.sha256(encoded.encode()).hexdigest()} -->"
        self._stamp = f"<!-- commit:{head_sha} -->"
        self._login: str | None = None

    def publish(self, text: str) -> str | None:
        """The comment's address, or None if a newer commit's comment stands."""
        body = {"body": f"{self._marker}\n{self._stamp}\n{text}"}
        return self._client.retrying(lambda: self._attempt(body))

    def _attempt(self, body: dict[str, str]) -> str | None:
        """Every try looks first, because a POST that was answered with an error may have been stored."""
        ours = self._ours()
        if not ours:
            made, _ = self._client.once(
                "POST", f"/issues/{self._number}/comments", _Comment, _WRITE, body
            )
            self._login = made.user.login if made.user else None
            # Another job with this key may have posted at the same moment.
            ours = [made]
            with contextlib.suppress(GitHubError):
                ours = self._ours() or ours
            if ours[0].id == made.id:
                self._delete(ours[1:])
                return made.html_url
        keep, *extra = ours
        self._delete(extra)
        same_commit = self._stamp in (keep.body or "").splitlines()[:2]
        if not same_commit and self._is_outdated():
            return None
        try:
            return self._client.once(
                "PATCH", f"/issues/comments/{keep.id}", _Comment, _WRITE, body
            )[0].html_url
        except GitHubError as error:
            if error.status == 404:
                raise TransientError(
                    "The comment was deleted while it was being updated."
                ) from None
            raise

    def _is_outdated(self) -> bool:
        try:
            return pulls.head_of(self._client, self._number) != self._head_sha
        except GitHubError:
            # Leaving an old verdict standing is the greater harm.
            return False

    def _ours(self) -> list[_Comment]:
        pages = self._client.pages(f"/issues/{self._number}/comments", list[_Comment], _WRITE)
        marked = [
            own
            for page, _ in pages
            for own in page
            if (own.body or "").startswith(self._marker) and not own.minimized
        ]
        ours = [own for own in marked if own.user and own.user.login == self._own_login(marked)]
        return sorted(ours, key=lambda own: own.id)

    def _own_login(self, marked: list[_Comment]) -> str:
        """REST's /user refuses the job's token, and GraphQL does not."""
        if self._login is None:
            try:
                self._login = str(
                    self._client.graphql("query { viewer { login } }", _WRITE)["data"]["viewer"][
                        "login"
                    ]
                )
            except (GitHubError, LookupError, TypeError):
                if not any(own.user and own.user.login == _JOB_LOGIN for own in marked):
                    raise GitHubError(
                        "GitHub did not say whose token this is.", "Run the job again."
                    ) from None
                self._login = _JOB_LOGIN
        return self._login

    def _delete(self, comments: list[_Comment]) -> None:
        for comment in comments:
            with contextlib.suppress(GitHubError):
                self._client.send("DELETE", f"/issues/comments/{comment.id}", object, _WRITE)
