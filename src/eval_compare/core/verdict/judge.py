"""The steps from a suite to its verdict. A recheck adds results, and the steps are repeated."""

from collections.abc import Sequence
from dataclasses import dataclass

from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.attempts import Earlier, Waiver
from eval_compare.core.model.findings import Finding
from eval_compare.core.model.reasons import Effect, Reason
from eval_compare.core.model.result import Recommendation
from eval_compare.core.verdict import attempts
from eval_compare.core.verdict.attempts import Attempt
from eval_compare.core.verdict.base_suspects import find_base_suspects
from eval_compare.core.verdict.changes import Changes, against_baseline
from eval_compare.core.verdict.findings import Findings, decide, in_order
from eval_compare.core.verdict.limits import check_limits
from eval_compare.core.verdict.lost import find_lost
from eval_compare.core.verdict.noise import NoiseTests, judge_noise
from eval_compare.core.verdict.notes import notes_about
from eval_compare.core.verdict.one_result import one_result_reasons
from eval_compare.core.verdict.preconditions import require_a_comparison, require_limited_metrics
from eval_compare.core.verdict.suspects import find_suspects
from eval_compare.core.verdict.tries import Tries, judge_tries
from eval_compare.core.verdict.unknown_fields import require_an_outcome, unknown_field_reasons
from eval_compare.core.verdict.usual import Usuals, about_base_runs
from eval_compare.core.verdict.waivers import is_waived

_VERDICTS: dict[Effect, Recommendation] = {
    Effect.BLOCK: "block",
    Effect.REVIEW: "review",
    Effect.NONE: "pass",
}


@dataclass(frozen=True, kw_only=True)
class Verdict:
    recommendation: Recommendation
    findings: Findings
    """Weightiest first. Those with no effect are last."""
    notices: list[Reason]
    suspects: list[int]
    base_suspects: list[int]
    record: Earlier
    """What the next attempt on this commit must know."""

    changes: Changes
    tries: Tries
    noise: NoiseTests


def judge(
    suite: Suite,
    usuals: Usuals,
    attempt: Attempt,
    given: Sequence[Reason] = (),
    waiver: Waiver | None = None,
) -> Verdict:
    """Returns the verdict. `given` are the notices that only the caller knows."""
    require_an_outcome(suite)
    require_limited_metrics(suite)
    changes = against_baseline(suite)
    require_a_comparison(suite, changes)
    lost = find_lost(suite, changes)

    known = attempts.known_cases(suite, attempt)
    tries = judge_tries(suite, usuals, attempts.earlier_failures(suite, known))
    limits = check_limits(suite, changes, tries.is_outside)
    noise = judge_noise(suite, usuals, changes, tries)
    is_compared = changes.is_compared.any()
    findings = decide(suite, changes, limits, lost, tries, noise) if is_compared else {}
    findings, not_run = attempts.hold_cases(suite, known, tries, findings)
    findings = in_order(findings, suite, tries, noise)

    notices = [
        *limits.gates,
        *lost.reasons,
        *unknown_field_reasons(suite, changes),
        *one_result_reasons(suite),
        *about_base_runs(suite, usuals),
        *notes_about(suite),
        *noise.reasons,
        *not_run,
        *suite.accepts.notes(case for case in findings if findings[case].effect),
    ]
    is_rebased = any(notice.code == "base-fell-too" for notice in given)
    base_fails_too = is_rebased or attempts.base_shares_most(known, tries)
    gates = attempts.hold_gates(suite, attempt, notices, base_fails_too=base_fails_too)
    notices += attempts.gates_that_stand(gates, notices)
    if waiver:
        notices = [notice for notice in notices if not is_waived(notice, waiver)]
        given = [notice for notice in given if not is_waived(notice, waiver)]
    suspects = find_suspects(suite, findings, notices, lost, tries, noise) if is_compared else []

    effect = _highest([*findings.values(), *notices])
    recommendation = _VERDICTS[max(effect, _highest(given))]
    if not is_compared and effect is not Effect.BLOCK:
        recommendation = "not-compared"
    return Verdict(
        recommendation=recommendation,
        findings=findings,
        notices=[*notices, *given],
        suspects=suspects,
        base_suspects=find_base_suspects(suite, findings, notices, tries),
        record=Earlier(
            attempts=attempt.earlier.attempts + 1,
            case_runs=attempt.earlier.case_runs + attempts.case_runs(suite, attempt),
            cases=attempts.cases_to_remember(suite, attempt, known, tries, findings),
            gates=gates,
        ),
        changes=changes,
        tries=tries,
        noise=noise,
    )


def _highest(found: Sequence[Finding | Reason]) -> Effect:
    return max((each.effect for each in found), default=Effect.NONE)
