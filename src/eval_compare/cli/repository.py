"""The repository that the user is in. Paths are relative to its root."""

import os
import subprocess
from functools import cached_property
from pathlib import Path

from eval_compare.api.rechecks.git import find_root

_DEEPEST = 5
_MOST_CHARACTERS = 200_000
_NEVER_SUITES = ("node_modules", "site-packages", "__pycache__", "build", "dist")


class Repository:
    def __init__(self, working_folder: Path) -> None:
        working_folder = working_folder.resolve()
        root = find_root(working_folder)
        self.is_git = root is not None
        self.root = root or working_folder
        self.working_folder = working_folder.relative_to(self.root)

    @cached_property
    def files(self) -> list[Path]:
        """The files that can belong to a suite, those nearest the root first."""
        found = []
        for folder, subfolders, names in os.walk(self.root):
            relative = Path(folder).relative_to(self.root)
            subfolders[:] = [name for name in subfolders if self._is_searched(relative / name)]
            found += [relative / name for name in names]
        return sorted(found, key=lambda path: (len(path.parts), path))

    def _is_searched(self, folder: Path) -> bool:
        if self.working_folder.is_relative_to(folder):
            return True
        if folder.name.startswith(".") or folder.name in _NEVER_SUITES:
            return False
        if len(folder.parts) > len(self.working_folder.parts) + _DEEPEST:
            return False
        return not os.path.exists(self.root / folder / "pyvenv.cfg")

    def text(self, path: Path) -> str:
        """Returns the start of a file, or no text if it cannot be read."""
        if not os.path.isfile(self.root / path):
            return ""
        try:
            with (self.root / path).open(encoding="utf-8-sig", errors="replace") as file:
                return file.read(_MOST_CHARACTERS)
        except OSError:
            return ""

    def default_branch(self) -> str:
        if remote := self.git("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"):
            return remote.removeprefix("refs/remotes/origin/")
        for name in ("main", "master"):
            if self.git("for-each-ref", f"refs/heads/{name}", f"refs/remotes/origin/{name}"):
                return name
        return self.git("branch", "--show-current") or "main"

    def git(self, *words: str) -> str:
        """Returns what git prints, or no text if git is missing or has no answer."""
        try:
            result = subprocess.run(["git", *words], cwd=self.root, capture_output=True)
        except OSError:
            return ""
        return result.stdout.decode(errors="replace").strip()
