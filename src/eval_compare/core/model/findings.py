"""What can be said of a case that stands out."""

from enum import StrEnum

from msgspec import Struct, field

from eval_compare.core.model.reasons import Effect


class Kind(StrEnum):
    """Why a case stands out. `verdict/findings.py` gives each case its kind and effect."""

    CONFIRMED = "confirmed"
    """Over its tries, it fails or errors more often than its base runs explain."""
    SERIOUS_BROKE = "serious-broke"
    """It is serious and fails, and never failed in the base runs or had been fixed for good."""
    SERIOUS_FELL = "serious-fell"
    """It is serious, and its score fell further than this suite's noise takes a case."""
    SERIOUS_LOST = "serious-lost"
    """It is serious and passed, and is now removed or has no result."""
    OVER_LIMIT = "over-limit"
    """It fell by more than the user's limit for one case, or it is a total that fell."""
    BROKE = "broke"
    """It is far below its usual result. Its effect is that of the test over all such cases."""
    DROPPED = "dropped"
    """It is worse, and the base runs show no noise to hold that against."""
    SERIOUS_UNSTEADY = "serious-unsteady"
    """It is serious and does badly now, which it does only rarely on the base branch."""
    FAILED_AGAIN = "failed-again"
    """It failed two or more tries, which is too few to confirm it."""
    OUTSIDE = "outside"
    """It was steady, and now fails on the base commit too, so the cause is outside the change."""
    NEW_FAILURE = "new-failure"
    """It fails, and no base run scored it. It was added, or skipped or errored there."""
    EDITED = "edited"
    """Its input, expected answer or grader differs from the baseline's."""
    LOST = "lost"
    """It is removed, or lacks a score or some trials that the baseline has."""
    BECAME_SERIOUS = "became-serious"
    """It fails on both sides, and the candidate marks it as serious."""
    CLEARED = "cleared"
    """It failed a try, and has passed at least as often as it failed."""


class Tally(Struct, frozen=True, gc=False):
    """A case's tries: the candidate's first run, its rechecks and its earlier attempts."""

    failed: int
    tries: int = field(name="looks")


class Finding(Struct, frozen=True, gc=False):
    kind: Kind
    effect: Effect
    metric: str | None = None
    """The metric on which it did worst, where it is about one."""
    usual: float | None = None
    """The mean of that metric over the base runs that count."""
    tally: Tally | None = None
    """None until the case has a second try."""
    base_tally: Tally | None = None
    """Of its base rechecks. None where it has had none."""
