"""Checking a commit out with git, into a repository of its own.

A worktree would write into the user's clone, run its hooks, and share its stored credentials.
"""

import base64
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from eval_compare.api.rechecks.process import run_command
from eval_compare.errors import EvalCompareError, quote

_NAME_A_REPOSITORY = (
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_WORK_TREE",
)


@dataclass(frozen=True)
class Remote:
    url: str
    token: str = field(repr=False)


def find_root(folder: Path) -> Path | None:
    """Returns the root of the git clone that a folder is in."""
    for parent in (folder, *folder.parents):
        if os.path.exists(parent / ".git"):
            return parent
    return None


def without_repository(variables: Mapping[str, str]) -> dict[str, str]:
    """Returns the variables without those of a git hook, which point git at the user's clone."""
    return {name: value for name, value in variables.items() if name not in _NAME_A_REPOSITORY}


def head_of(root: Path, variables: Mapping[str, str]) -> str | None:
    """Returns the commit that is checked out. A plain copy of the files has none."""
    if not os.path.exists(root / ".git"):
        return None
    return _git(root, variables, "rev-parse", "HEAD")


def check_out(
    sha: str, root: Path, clone: Path, remote: Remote | None, variables: Mapping[str, str]
) -> None:
    """The commit comes from the clone, or from the remote if the clone is too shallow."""
    fetch = ("fetch", "--quiet", "--no-tags", "--depth=1", "--")
    _git(root, variables, "init", "--quiet", "--template=")
    try:
        _git(root, variables, *fetch, str(clone), sha)
    except EvalCompareError:
        if remote is None:
            raise
        _git(root, _with_token(variables, remote), *fetch, remote.url, sha)
    _git(root, variables, "checkout", "--quiet", "--detach", sha)


def _with_token(variables: Mapping[str, str], remote: Remote) -> dict[str, str]:
    """Returns variables that give one git command the token, which so stays out of every file."""
    credentials = base64.b64encode(f"x-access-token:{remote.token}".encode()).decode()
    count = int(variables.get("GIT_CONFIG_COUNT") or 0)
    return {
        **variables,
        "GIT_CONFIG_COUNT": str(count + 1),
        f"GIT_CONFIG_KEY_{count}": f"http.{remote.url}.extraheader",
        f"GIT_CONFIG_VALUE_{count}": f"Authorization: Basic {credentials}",
        "GIT_TERMINAL_PROMPT": "0",
    }


def _git(folder: Path, variables: Mapping[str, str], command: str, *arguments: str) -> str:
    """Returns the last line that git printed."""
    words = ["git", "-c", f"core.hooksPath={os.devnull}", command, *arguments]
    lines = [""]
    if run_command("The checkout", words, folder, variables, lines.append):
        cause = next((line for line in lines if line.startswith("fatal:")), lines[-1])
        raise EvalCompareError(
            "recheck",
            f"git {command} failed with {quote(cause)}.",
            "Fetch the base commit first, or set base-checkout to a folder that holds it.",
        )
    return lines[-1]
