"""From findings and reasons to block, review or pass. Fixes never offset a break."""

from collections.abc import Iterable, Sequence

from eval_compare.core.model.looks import Waiver, hashed
from eval_compare.core.model.reasons import Effect, Reason
from eval_compare.core.model.result import Case, Finding, Kind, Recommendation

EFFECTS = {
    Kind.CONFIRMED: Effect.BLOCK,
    Kind.SERIOUS_BROKE: Effect.BLOCK,
    Kind.SERIOUS_FELL: Effect.BLOCK,
    Kind.SERIOUS_LOST: Effect.BLOCK,
    Kind.OVER_LIMIT: Effect.BLOCK,
    Kind.FAILED_AGAIN: Effect.REVIEW,
    Kind.SERIOUS_UNSTEADY: Effect.REVIEW,
    Kind.DROPPED: Effect.REVIEW,
    Kind.NEW_FAILURE: Effect.REVIEW,
    Kind.EDITED: Effect.REVIEW,
    Kind.LOST: Effect.REVIEW,
    Kind.BECAME_SERIOUS: Effect.REVIEW,
    Kind.BROKE: Effect.NONE,
    Kind.CLEARED: Effect.NONE,
}
"""What a finding does by itself. One that adds to a failed gate also has that gate's effect."""

_VERDICTS: dict[Effect, Recommendation] = {
    Effect.BLOCK: "block",
    Effect.REVIEW: "review",
    Effect.NONE: "pass",
}


def verdict_of(findings: Iterable[Finding], reasons: Iterable[Reason]) -> Recommendation:
    effects = {found.effect for found in findings} | {reason.effect for reason in reasons}
    return _VERDICTS[max(effects, default=Effect.NONE)]


def blockers_of(findings: Iterable[Case], reasons: Iterable[Reason]) -> frozenset[str]:
    cases = (case for case in findings if case.level.serious and case.effect is Effect.BLOCK)
    gates = (reason for reason in reasons if reason.effect is Effect.BLOCK)
    return frozenset(
        [
            *(hashed(case.model, case.key) for case in cases),
            *(hashed(reason.gate or "", *_subject(reason)) for reason in gates),
        ]
    )


def _subject(reason: Reason) -> Sequence[str]:
    """The noise gate is one gate, whichever of its tests fails in an attempt."""
    return () if reason.gate == "alpha" else reason.subject


def waives(waiver: Waiver, blockers: frozenset[str]) -> bool:
    """Nobody has accepted what was not yet reported."""
    return waiver.reported is None or blockers <= waiver.reported
