"""The folder that holds the base commit: the user's own, or one that is made when it is needed."""

import os
import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from eval_compare.api.rechecks import git
from eval_compare.api.rechecks.command import Site
from eval_compare.api.rechecks.git import Remote
from eval_compare.api.rechecks.output import CommandOutput
from eval_compare.api.rechecks.process import run_command, without_github_token
from eval_compare.api.rechecks.relocation import relocated
from eval_compare.api.rechecks.template import split_command
from eval_compare.core.model.runs import Run
from eval_compare.errors import EvalCompareError, quote
from eval_compare.reports.redact import Redactor
from eval_compare.settings import Settings

AUTO = "auto"
_SETUP = "base-setup"


@dataclass(frozen=True, kw_only=True)
class BaseCommit:
    """What the caller knows of the base commit. `compare` and the library know nothing."""

    sha: str | None = None
    remote: Remote | None = None
    """Where to fetch it from, if the workspace does not have it."""
    may_be_baseline: bool = False
    """Whether a whole run of it may stand in for a missing baseline."""
    is_workflow_edited: Callable[[], bool] = lambda: False
    """Whether the candidate edits the running workflow, whose variables reach both sides."""


class Checkout(ExitStack):
    """The base checkout. If it was made here, it is removed on leaving the `with` block."""

    def __init__(
        self, settings: Settings, commit: BaseCommit, variables: Mapping[str, str]
    ) -> None:
        """Options that can never work are refused here. Nothing is made or run yet."""
        super().__init__()
        self.has_run_setup = False
        self._commit = commit
        self._variables = git.without_repository(without_github_token(variables))
        self._output = CommandOutput(Redactor(variables))
        self._workspace = git.find_root(Path.cwd()) or Path.cwd()
        self._setup = split_command(_SETUP, settings.base_setup or "")
        self._root: Path | None = None
        self._is_ready = False
        if settings.base_checkout == AUTO:
            _require_a_commit(commit)
        elif settings.base_checkout:
            self._root = _users_folder(settings.base_checkout, self._workspace)

    def site(self, first_run: Run) -> Site:
        """Returns where base rechecks run. The first call checks out and runs base-setup."""
        root = self._root = self._root or self._check_out()
        relocate = partial(relocated, workspace=self._workspace, checkout=root)
        site = Site(
            folder=root / Path.cwd().relative_to(self._workspace),
            variables={name: relocate(value) for name, value in self._variables.items()},
            first_run=first_run,
            is_base=True,
            relocate=relocate,
        )
        if not self._is_ready:
            self._require_the_base_commit(root, site.folder)
            self._run_setup(site)
            self._is_ready = True
        return site

    def _check_out(self) -> Path:
        sha = self._commit.sha or ""
        parent = self._variables.get("RUNNER_TEMP") or tempfile.gettempdir()
        if Path(parent).resolve().is_relative_to(self._workspace):
            # npm and pytest look for their settings in the folders above, too.
            problem = f"The temporary folder {quote(parent)} is inside the workspace."
            raise EvalCompareError("recheck", problem, "Set TMPDIR to a folder outside it.")
        self._output.say(f"Checking out the base commit, {sha[:7]}.")
        try:
            temp = tempfile.TemporaryDirectory(None, "base-", parent, ignore_cleanup_errors=True)
        except OSError as error:
            problem = f"No folder can be made in {quote(parent)}: {error.strerror}."
            raise EvalCompareError("recheck", problem, "Check the disk's free space.") from None
        root = Path(self.enter_context(temp)).resolve()
        git.check_out(sha, root, self._workspace, self._commit.remote, self._variables)
        return root

    def _require_the_base_commit(self, root: Path, working_folder: Path) -> None:
        wanted = self._commit.sha
        found = git.head_of(root, self._variables) if wanted else None
        if wanted and found and found != wanted:
            problem = f"{quote(root)} holds {found[:7]}, and the base commit is {wanted[:7]}."
            fix = "Check out that commit there, or set base-checkout to auto."
            raise EvalCompareError("recheck", problem, fix)
        if not working_folder.is_dir():
            problem = f"It has no folder {quote(working_folder.relative_to(root).as_posix())}."
            raise EvalCompareError("recheck", problem)

    def _run_setup(self, site: Site) -> None:
        if not self._setup:
            return
        self.has_run_setup = True
        self._output.say("Running base-setup.")
        words = list(map(site.relocate, self._setup))
        if exit_code := run_command(_SETUP, words, site.folder, site.variables, self._output.show):
            problem = f"base-setup exited with {exit_code}."
            raise EvalCompareError("recheck", problem, "See the output of base-setup in the log.")


def _require_a_commit(commit: BaseCommit) -> None:
    if commit.sha is None:
        raise EvalCompareError(
            "usage",
            "base-checkout is auto, and the base commit is not known here.",
            "Name a folder that holds it, or use eval-compare check or the host action.",
        )


def _users_folder(name: str, workspace: Path) -> Path:
    fix = "Make one, as with git worktree add ../base main, and name that."
    if not os.path.isdir(name):
        raise EvalCompareError("not-found", f"base-checkout {quote(name)} is not a folder.", fix)
    folder = Path(name).resolve()
    if Path.cwd().is_relative_to(folder):
        problem = (
            f"base-checkout {quote(name)} holds the code under test, and needs its own folder."
        )
        raise EvalCompareError("usage", problem, fix)
    return folder
