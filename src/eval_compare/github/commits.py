"""Commits, their ancestry and their files, with no git binary and no clone."""

import base64
from collections.abc import Iterator
from datetime import datetime

from pydantic import BaseModel

from eval_compare.errors import quote
from eval_compare.github.client import Client, GitHubError, Need

_READ = Need("read commits", "contents: read")

UNKNOWN_COMMIT = (404, 422)
"""The statuses with which GitHub says that it has no such commit."""


class _Ref(BaseModel):
    sha: str


class _Signature(BaseModel):
    date: datetime | None = None


class _Details(BaseModel):
    committer: _Signature | None = None


class Commit(BaseModel):
    sha: str
    parents: list[_Ref]
    commit: _Details | None = None

    @property
    def date(self) -> datetime | None:
        if self.commit and self.commit.committer:
            return self.commit.committer.date
        return None


class _Comparison(BaseModel):
    merge_base_commit: _Ref


class _Repository(BaseModel):
    default_branch: str


class _File(BaseModel):
    content: str = ""


class Commits:
    """The repository's commits and files. Each is fetched once."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._commits: dict[str, Commit] = {}
        self._merge_bases: dict[tuple[str, str], str] = {}
        self._files: dict[tuple[str, str], bytes | None] = {}

    def default_branch(self) -> str:
        return self._client.get("", _Repository, _READ).default_branch

    def get(self, ref: str) -> Commit:
        """Returns a commit. The request for it also fetches up to a hundred of its ancestors."""
        if ref not in self._commits:
            listed = self._client.get("/commits", list[Commit], _READ, sha=ref, per_page=100)
            if not listed:
                raise GitHubError(f"GitHub lists no commit for {quote(ref)}.", "Run the job again.")
            for commit in listed:
                self._commits[commit.sha] = commit
            self._commits.setdefault(ref, listed[0])
        return self._commits[ref]

    def first_parents(self, ref: str) -> Iterator[Commit]:
        commit = self.get(ref)
        yield commit
        while commit.parents:
            commit = self.get(commit.parents[0].sha)
            yield commit

    def merge_base(self, branch: str, sha: str) -> str:
        if (branch, sha) not in self._merge_bases:
            self._merge_bases[branch, sha] = self._fetch_merge_base(branch, sha)
        return self._merge_bases[branch, sha]

    def file(self, ref: str, path: str) -> bytes | None:
        if (ref, path) not in self._files:
            self._files[ref, path] = self._fetch_file(ref, path)
        return self._files[ref, path]

    def _fetch_merge_base(self, branch: str, sha: str) -> str:
        need = Need(f"compare this commit with {quote(branch)}", _READ.permission)
        try:
            found = self._client.get(f"/compare/{branch}...{sha}", _Comparison, need, per_page=1)
        except GitHubError as error:
            if error.status != 404:
                raise
            fix = f"Check that the branch exists and shares history with this commit. {error.fix}"
            raise GitHubError(error.problem, fix, error.status) from None
        return found.merge_base_commit.sha

    def _fetch_file(self, ref: str, path: str) -> bytes | None:
        need = Need(f"read {quote(path)}", _READ.permission)
        try:
            found = self._client.get(f"/contents/{path}", _File, need, ref=ref)
        except GitHubError as error:
            if error.status == 404:
                return None
            raise
        return base64.b64decode(found.content)
