"""Commits, their ancestry and their files, with no git binary and no clone."""

import base64
from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct

from eval_compare.errors import quote
from eval_compare.github.client import Client, GitHubError, Need

_READ = Need("read commits", "contents: read")


class _Ref(Struct):
    sha: str


class _Signature(Struct):
    date: datetime | None = None


class _Details(Struct):
    committer: _Signature | None = None


class Commit(Struct):
    sha: str
    parents: list[_Ref]
    commit: _Details | None = None

    @property
    def date(self) -> datetime | None:
        return self.commit.committer.date if self.commit and self.commit.committer else None


class _Comparison(Struct):
    merge_base_commit: _Ref


class _File(Struct):
    content: str = ""


class Commits:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._known: dict[str, Commit] = {}

    def get(self, ref: str) -> Commit:
        """One request brings a hundred ancestors along."""
        if ref not in self._known:
            listed = self._client.get("/commits", list[Commit], _READ, sha=ref, per_page=100)
            if not listed:
                raise GitHubError(f"GitHub lists no commit for {quote(ref)}.", "Run the job again.")
            self._known |= {commit.sha: commit for commit in listed}
            self._known.setdefault(ref, listed[0])
        return self._known[ref]

    def first_parents(self, ref: str) -> Iterator[Commit]:
        commit = self.get(ref)
        yield commit
        while commit.parents:
            commit = self.get(commit.parents[0].sha)
            yield commit

    def merge_base(self, branch: str, sha: str) -> str:
        need = Need(f"compare this commit with {quote(branch)}", _READ.permission)
        try:
            return self._client.get(
                f"/compare/{branch}...{sha}", _Comparison, need, per_page=1
            ).merge_base_commit.sha
        except GitHubError as error:
            fix = f"Check that the branch exists and shares history with this commit. {error.fix}"
            raise GitHubError(
                error.problem, fix if error.status == 404 else error.fix, error.status
            ) from None

    def file(self, sha: str, path: str) -> bytes | None:
        try:
            found = self._client.get(
                f"/contents/{path}",
                _File,
                Need("read the settings file", _READ.permission),
                ref=sha,
            )
        except GitHubError as error:
            if error.status == 404:
                return None
            raise
        return base64.b64decode(found.content)
