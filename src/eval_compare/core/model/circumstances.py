"""Facts that only the action knows: of the base branch's runs, the settings and accept comments."""

from typing import Literal

from msgspec import Struct

from eval_compare.core.model.reasons import Names

Cause = Literal["never-uploaded", "running", "expired", "damaged", "cut-short", "other-commits"]
Refusal = Literal[
    "turned-off",
    "bot",
    "edited",
    "edit-unknown",
    "not-first",
    "other-key",
    "other-commit",
    "short-sha",
    "no-reason",
    "no-permission",
    "permission-unknown",
]


class Absence(Struct, frozen=True, kw_only=True):
    """Why a branch gave no baseline."""

    cause: Cause
    branch: str
    artifact: str
    other_artifacts: Names = ()
    """What the base commit's run uploaded under other names."""
    artifacts_read: int = 0

    @property
    def may_be_first(self) -> bool:
        """Whether nothing shows that the branch ever had a baseline."""
        return self.cause in ("never-uploaded", "running")


class Damage(Struct, frozen=True):
    """What would let a run hide a regression, were it the baseline."""

    kind: Literal["unreadable", "aborted", "unscored", "errors", "lacks-shards", "unfinished"]
    problem: str = ""
    """The reader's words."""
    errors: int = 0
    shards: Names = ()


class SettingEdit(Struct, frozen=True):
    """A setting's value in the base commit and in the pull request. None is unset."""

    name: str
    before: str | None
    after: str | None
