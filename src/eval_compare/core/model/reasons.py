"""Why a verdict is what it is, as data. `reports.messages.notices` has the words for each code."""

from enum import IntEnum
from types import SimpleNamespace
from typing import Literal

from msgspec import Struct

Side = Literal["baseline", "candidate"]
Names = tuple[str, ...]
GroupKind = Literal["model", "suite", "tag"]
Facts = SimpleNamespace

Code = Literal[
    # The tests against noise.
    "cases-broke",
    "many-drops",
    "most-cases-broke",
    "scores-fell",
    "scores-may-have-fallen",
    "blocked-earlier",
    "noise-gate-off",
    # Limits.
    "mean-fell",
    "cases-fell",
    "totals-fell",
    "under-floor",
    "nothing-for-floor",
    "usage-rose",
    "too-many-lost",
    "incomplete-run",
    # What could not be judged.
    "base-branch-down",
    "baseline-errored",
    "metrics-dropped",
    "totals-shrank",
    "one-result-for-all",
    "unknown-field-moved",
    "test-changed",
    # The runs.
    "set-up-changed",
    "model-renamed",
    "suites-differ",
    "metrics-on-one-side",
    "direction-disputed",
    "rows-missing",
    "trials-errored",
    "cached-results",
    "runs-set-aside",
    "history-run-unusable",
    "recheck-results-unused",
    "reader-note",
    # Earlier attempts on the same commit.
    "failed-earlier",
    "not-run-again",
    # Running the evals on the base commit.
    "base-fell-too",
    "serious-not-excused",
    "baseline-made-now",
    "baseline-not-made",
    "fail-on-both-sides",
    "base-recheck-failed",
    "controls-failed",
    "workflow-edited",
    "base-rechecks-unused",
    # The base branch, and the search for its runs.
    "branch-is-down",
    "baseline-required",
    "no-baseline",
    "run-passed-over",
    "baseline-from-other-workflow",
    "baseline-from-default-branch",
    "base-run-unfinished",
    "part-of-stack",
    "baseline-edited",
    "history-shortened",
    "history-cut-short",
    "history-not-listed",
    "newer-shards-used",
    # Settings and accepts.
    "unused-metric-settings",
    "severity-off-scale",
    "threshold-unused",
    "settings-edited",
    "settings-deferred",
    "fork-settings-unused",
    "settings-lift-block",
    "accept-expired",
    "accept-spent",
    "accepted-in-part",
    "accept-refused",
]
Codes = tuple[Code, ...]

NOISE_GATE = "alpha"
"""It is one gate, whichever of these tests fails."""
NOISE_TESTS: Codes = ("cases-broke", "most-cases-broke", "scores-fell")
MEAN_GATES: Codes = ("scores-fell", "mean-fell")


class Effect(IntEnum):
    """What a reason or a finding does to the verdict. The highest one decides."""

    NONE = 0
    REVIEW = 1
    BLOCK = 2


class Group(Struct, frozen=True):
    """Some of the cases, tested by themselves. A reason with no group is about the whole."""

    kind: GroupKind
    name: str


class Reason(Struct, frozen=True):
    """A notice about the whole comparison. `note`, `doubt` and `failed_gate` make one."""

    code: Code
    effect: Effect
    facts: Facts
    subject: Names = ()
    """What tells it from others with its code, and stays the same between attempts."""
    gate: str | None = None
    """The name under which a failed gate is reported. A failed gate exits with 2."""
    change: float = 0.0
    """The size of what failed a gate with a numeric limit."""


def note(code: Code, **facts: object) -> Reason:
    return Reason(code, Effect.NONE, Facts(**facts))


def doubt(code: Code, *, subject: Names = (), **facts: object) -> Reason:
    return Reason(code, Effect.REVIEW, Facts(**facts), subject)


def failed_gate(
    code: Code, *, gate: str, subject: Names = (), change: float = 0.0, **facts: object
) -> Reason:
    return Reason(code, Effect.BLOCK, Facts(**facts), subject, gate, change)
