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


def is_setting_up(
    commits: Commits, target: Target, base: str, changed: Collection[str], artifact: str
) -> bool:
    """Returns whether this pull request adds the action for this artifact.

    `changed` are the paths that the pull request adds, edits, renames or removes.
    """
    if target.workflow not in changed:
        return False
    before = commits.file(base, target.workflow)
    if before is None:
        return not _removes_the_action(commits, target, base, changed)
    after = commits.file(target.tested_sha, target.workflow) or b""
    is_new_suite = _names(after, artifact) and not _names(before, artifact)
    # Where neither version has a step, both may reach the action through another file.
    return _steps(after) > _steps(before) and (is_new_suite or not _steps(before))


def _removes_the_action(
    commits: Commits, target: Target, base: str, changed: Collection[str]
) -> bool:
    """Returns whether another workflow loses the action, as when it is renamed to this one."""
    for path in sorted(filter(workflow_path, changed)):
        if _steps(commits.file(base, path)) > _steps(commits.file(target.tested_sha, path)):
            return True
    return False


def _steps(workflow: bytes | None) -> int:
    """Returns how many of a workflow's steps run the action."""
    return len(_STARTS_THE_ACTION.findall(workflow or b""))


def _names(workflow: bytes, artifact: str) -> bool:
    whole_name = rb"(?<![\w.-])%s(?![\w.-])" % re.escape(artifact.encode())
    return re.search(whole_name, workflow) is not None
