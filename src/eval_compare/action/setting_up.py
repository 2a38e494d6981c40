"""Whether a pull request brings the action in, and so cannot have a baseline yet.

GitHub deletes old runs with their artifacts, so an empty list of runs does not show that.
"""

import re
from collections.abc import Collection

from eval_compare.action.target import Target
from eval_compare.github.commits import Commits
from eval_compare.github.events import workflow_path

_STARTS_THE_ACTION = re.compile(
    rb"^[^#\n]*(?:uses:[^#\n]*eval-compare|eval[-_]compare +action)", re.MULTILINE | re.IGNORECASE
)


def is_setting_up(commits: Commits, target: Target, base: str, changed: Collection[str]) -> bool:
    """`changed` are the paths that the pull request adds, edits, renames or removes."""
    if target.workflow not in changed:
        return False
    before = commits.file(base, target.workflow)
    if before is None:
        return not _removes_the_action(commits, target, base, changed)
    # Where neither version names the action, both may reach it through another file.
    after = commits.file(target.tested_sha, target.workflow)
    return _names_the_action(after) and not _names_the_action(before)


def _removes_the_action(
    commits: Commits, target: Target, base: str, changed: Collection[str]
) -> bool:
    """Returns whether another workflow loses the action, as when it is renamed to this one."""
    for path in sorted(filter(workflow_path, changed)):
        had_it = _names_the_action(commits.file(base, path))
        if had_it and not _names_the_action(commits.file(target.tested_sha, path)):
            return True
    return False


def _names_the_action(workflow: bytes | None) -> bool:
    return _STARTS_THE_ACTION.search(workflow or b"") is not None
