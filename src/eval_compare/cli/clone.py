"""The git clone that the user is in, and the way to its repository on GitHub."""

import os
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote as percent_encode
from urllib.parse import urlsplit

from eval_compare.action.baseline import BaselineSearch
from eval_compare.action.downloads import Downloads
from eval_compare.api import library
from eval_compare.cli.repository import Repository
from eval_compare.errors import EvalCompareError, quote
from eval_compare.github.client import (
    CertificateError,
    Client,
    GitHubError,
    MissingPermissionError,
    TransientError,
    is_token,
)
from eval_compare.github.commits import Commits
from eval_compare.github.runner import Runner
from eval_compare.settings import FILE_NAMES, Settings, SettingsFile

_ADDRESS = re.compile(
    r"(?:(?P<scheme>\w[\w+]*)://)?(?:[^/]*@)?(?P<host>\w[\w.-]*)(?::(?P<port>\d+)(?=/.+/.))?"
    r"[:/]/?(?P<repository>\w[\w.-]*/[\w.-]+?)(?:\.git)?/?"
)
_NAMED_REPOSITORY = re.compile(r"\w[\w.-]*/[\w.-]+$")
_TOKENS = ("GH_TOKEN", "GITHUB_TOKEN")
_ENTERPRISE_TOKENS = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
_CACHE_SECONDS = 30 * 86400
_CHECK_TOKEN = "Check the token in GH_TOKEN or GITHUB_TOKEN, or run gh auth login."
_WITHOUT_GITHUB = "Or give result files to eval-compare compare or trend, which need no GitHub."


class Remote(NamedTuple):
    host: str
    repository: str

    @property
    def api_url(self) -> str:
        if named := os.environ.get("GITHUB_API_URL"):
            return named
        if _is_run_by_github(self.host):
            return f"https://api.{self.host}"
        return f"https://{self.host}/api/v3"

    @property
    def api_host(self) -> str:
        """The host that a token is sent to, as `gh` names it."""
        host = urlsplit(self.api_url).netloc
        site = host.removeprefix("api.")
        return site if _is_run_by_github(site) else host


class Connection(NamedTuple):
    branch: str
    commits: Commits
    search: BaselineSearch
    site: Runner
    """It gives the addresses of the repository's pages."""


def settings_at_root() -> SettingsFile | None:
    """Returns the file that the action reads, for a command that is run in a subfolder."""
    root = Repository(Path()).root
    for name in FILE_NAMES:
        path = os.path.relpath(root / name)
        if os.path.isfile(path) and (file := library.settings_file({"config": path})):
            return file
    return None


@contextmanager
def connect(clone: Repository, settings: Settings) -> Iterator[Connection]:
    remote = _find_remote(clone)
    branch = settings.baseline_branch
    server = os.environ.get("GITHUB_SERVER_URL") or f"https://{remote.host}"
    site = Runner({"GITHUB_SERVER_URL": server, "GITHUB_REPOSITORY": remote.repository})
    try:
        with Client(remote.api_url, None, remote.repository, _find_token(remote)) as client:
            commits = Commits(client)
            # The clone may know only a fork's default branch, or one that has since been renamed.
            branch = branch or commits.default_branch()
            downloads = Downloads(client, _cache_folder(remote))
            search = BaselineSearch(
                client, commits, downloads, branch=branch, artifact=settings.artifact
            )
            yield Connection(branch, commits, search, site)
    except GitHubError as error:
        raise EvalCompareError("github", error.problem, _advice(error, remote, branch)) from None


def _find_remote(clone: Repository) -> Remote:
    """In a fork's clone, the base branch's runs are in the repository called upstream."""
    names = clone.git("remote").split()
    # `gh repo set-default` marks a remote with "base", or with another repository on its host.
    marks = {name: clone.git("config", "--get", f"remote.{name}.gh-resolved") for name in names}
    chosen = [name for name in names if marks[name]]
    usual = [name for name in ("upstream", "origin") if name in names]
    for name in chosen or usual or names:
        for address in (
            clone.git("remote", "get-url", "--", name),
            clone.git("config", "--get", f"remote.{name}.url"),
        ):
            if (found := _ADDRESS.fullmatch(address)) and ":" in address:
                return _remote_at(found, marks[name])
    raise EvalCompareError(
        "usage",
        "This folder is not in a git clone that has a remote on GitHub.",
        f"Run the command in such a clone, with git installed. {_WITHOUT_GITHUB}",
    )


def _remote_at(address: re.Match[str], mark: str) -> Remote:
    host = address["host"].lower()
    if host in ("ssh.github.com", "www.github.com"):
        host = "github.com"
    elif address["scheme"] == "https" and address["port"] not in (None, "443"):
        host += f":{address['port']}"
    named = _NAMED_REPOSITORY.search(mark)
    return Remote(host, named[0] if named else address["repository"])


def _is_run_by_github(host: str) -> bool:
    return host == "github.com" or _is_cloud(host)


def _is_cloud(host: str) -> bool:
    """Returns whether it is an enterprise's address at GitHub, whose token is in GH_TOKEN too."""
    return host.endswith(".ghe.com")


def _find_token(remote: Remote) -> str:
    """A remote can name any host, so a variable's token goes only where the user has sent it."""
    host = remote.api_host
    named_host = os.environ.get("GH_HOST", "").lower()
    names: tuple[str, ...] = ()
    if host == named_host:
        names = _TOKENS if _is_run_by_github(host) else _ENTERPRISE_TOKENS
    if os.environ.get("GITHUB_API_URL") or (host == "github.com" and not _is_cloud(named_host)):
        names += _TOKENS
    for name in names:
        if token := os.environ.get(name, "").strip():
            return _checked(token, name)
    if token := _ask_gh(host):
        return _checked(token, "gh's login")

    fix = "Run gh auth login, or set GH_TOKEN to a token that can read actions and contents."
    if "GH_TOKEN" not in names:
        fix = (
            "GH_TOKEN and GITHUB_TOKEN are not sent to it. Log in to it with gh auth login, "
            "or set GITHUB_API_URL to the address of the API that those tokens are for."
        )
    problem = f"There is no token for {quote(host)}."
    raise EvalCompareError("github", problem, f"{fix} {_WITHOUT_GITHUB}")


def _checked(token: str, source: str) -> str:
    if not is_token(token):
        raise EvalCompareError("github", f"What {source} holds is not a token.", _CHECK_TOKEN)
    return token


def _ask_gh(host: str) -> str:
    """Returns gh's stored login. Given the variables, gh would return their token for any host."""
    variables = dict(os.environ)
    for name in (*_TOKENS, *_ENTERPRISE_TOKENS):
        variables.pop(name, None)
    command = ["gh", "auth", "token", f"--hostname={host}"]
    try:
        result = subprocess.run(command, env=variables, capture_output=True, timeout=60, check=True)
    except (OSError, subprocess.SubprocessError):
        return ""
    return result.stdout.decode(errors="replace").strip()


def _cache_folder(remote: Remote) -> Path:
    """Returns a folder for this server, since ids repeat across servers. Old files are deleted."""
    root = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or "~/.cache"
    name = percent_encode(f"{remote.api_host}/{remote.repository}", safe="")
    folder = Path(root, "eval-compare", name).expanduser()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        problem = f"The cache {quote(folder)} cannot be made: {error.strerror}."
        fix = "Set XDG_CACHE_HOME to a folder that you can write to."
        raise EvalCompareError("output", problem, fix) from None
    for file in folder.iterdir():
        with suppress(OSError):
            if file.stat().st_mtime < time.time() - _CACHE_SECONDS:
                file.unlink()
    return folder


def _advice(error: GitHubError, remote: Remote, branch: str | None) -> str:
    """Returns the fix for a user in a clone. The client's own is for a workflow."""
    if isinstance(error, CertificateError):
        return error.fix
    if isinstance(error, TransientError):
        return f"Check the connection to {quote(remote.api_host)}, and try again. {_WITHOUT_GITHUB}"
    if isinstance(error, MissingPermissionError) or error.status == 422:
        fix = (
            f"Check that the token can read the actions and contents of {quote(remote.repository)}"
        )
        if branch is None:
            return f"{fix}. gh repo set-default names another repository."
        return (
            f"{fix}, and that the base branch is {quote(branch)}. --baseline-branch names another."
        )
    if error.status == 401:
        return _CHECK_TOKEN
    return "Try again."
