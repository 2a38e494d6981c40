"""Reasons that only the action knows: of the base branch's runs, the settings and the attempts."""

from typing import Literal

from msgspec import Struct

from eval_compare.core.model.reasons import Doubt, FailedGate, Names, Reason

Cause = Literal["never-uploaded", "running", "expired", "damaged", "cut-short", "other-commits"]
Refusal = Literal[
    "turned-off",
    "bot",
    "edited",
    "edit-unknown",
    "other-key",
    "other-commit",
    "short-sha",
    "no-reason",
    "no-permission",
    "permission-unknown",
]

# The baseline and the history.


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


class BaselineRequired(FailedGate, frozen=True):
    gate = "on-missing-baseline"
    absence: Absence


class NoBaseline(Reason, frozen=True):
    """There is none, and the job passes all the same."""

    absence: Absence
    excuse: Literal["setting-up", "on-missing-baseline", "base-branch"]


class Damage(Struct, frozen=True):
    """What would let a run hide a regression, were it the baseline."""

    kind: Literal["unreadable", "aborted", "unscored", "errors", "lacks-shards", "unfinished"]
    problem: str = ""
    """The reader's words."""
    errors: int = 0
    shards: Names = ()


class RunPassedOver(Reason, frozen=True):
    run: str
    damage: Damage


class BaselineFromOtherWorkflow(Reason, frozen=True):
    workflow: str


class BaselineFromDefaultBranch(Reason, frozen=True):
    base_branch: str
    default_branch: str


class BaseRunUnfinished(Reason, frozen=True):
    """The baseline is of an older commit, as the base commit's run has uploaded nothing yet."""


class PartOfStack(Reason, frozen=True):
    pass


class BaselineEdited(Doubt, frozen=True):
    """The pull request edits a committed baseline, and so is compared with its own results."""

    files: Names


class HistoryShortened(Reason, frozen=True):
    runs: int
    because: Literal["requests", "rate-limit"]


class HistoryCutShort(Reason, frozen=True):
    artifacts_read: int


class HistoryNotListed(Reason, frozen=True):
    problem: str


class NewerShardsUsed(Reason, frozen=True):
    """The download step may have fetched an earlier attempt's, so the action fetched its own."""

    shards: Names


# Running the evals on the base commit.


class BaselineMadeNow(Reason, frozen=True):
    """There was no baseline, so a whole run of the base commit is the baseline."""

    commit: str | None
    case_runs: int


class BaselineNotMade(Reason, frozen=True):
    """There is no baseline, and the base commit could not run the evals."""

    problem: str
    fix: str


class FailOnBothSides(Doubt, frozen=True):
    """With no stored run, nothing shows that these cases failed before this change."""

    case_ids: Names


class BaseRecheckFailed(Reason, frozen=True):
    problem: str
    fix: str


class ControlsFailed(Reason, frozen=True):
    """Cases that pass here and in every base run fail in the base checkout."""

    cases: int


class WorkflowEdited(Reason, frozen=True):
    """The pull request edits the running workflow, which a base recheck runs under too."""


class BaseRechecksUnused(Reason, frozen=True):
    """They would have excused something, and another reason says why they may not."""

    case_runs: int


# The settings.


class SettingEdit(Struct, frozen=True):
    """A setting's value in the base commit and in the pull request. None is unset."""

    name: str
    before: str | None
    after: str | None


class SettingsEdited(Reason, frozen=True):
    file: str
    names: Names


class SettingsDeferred(Reason, frozen=True):
    """Edits that count only once they are merged."""

    file: str
    names: Names


class ForkSettingsUnused(Reason, frozen=True):
    file: str


class SettingsLiftBlock(Doubt, frozen=True):
    """Under the base commit's settings there is a block, or an error."""

    file: str
    edits: tuple[SettingEdit, ...]
    error: str | None = None


# Accept comments.


class AcceptedInPart(Reason, frozen=True):
    """An accept comment counts, and does not cover all that is found now."""

    by: str


class AcceptRefused(Reason, frozen=True):
    by: str
    because: Refusal
