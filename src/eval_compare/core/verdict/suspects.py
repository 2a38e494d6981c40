"""The cases for which one more try could change the verdict, most useful first."""

from collections.abc import Sequence

import numpy as np

from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.arrays import Bools
from eval_compare.core.model.findings import Kind
from eval_compare.core.model.reasons import NOISE_TESTS, Effect, Reason
from eval_compare.core.verdict.findings import Findings
from eval_compare.core.verdict.lost import Lost
from eval_compare.core.verdict.noise import NoiseTests
from eval_compare.core.verdict.tries import Tries

_STILL_OPEN = 1.0
"""The odds of a break at which cases that recovered stay suspects."""
_PASSES_THAT_CLEAR_ALL = 4
_NARROW = 0.1
"""Of alpha."""
FEW = 4
"""How many of the cases behind a block are tried on the base commit at a time."""

_MAY_RECOVER = (Kind.SERIOUS_UNSTEADY, Kind.BROKE)


def find_suspects(
    suite: Suite,
    findings: Findings,
    notices: Sequence[Reason],
    lost: Lost,
    tries: Tries,
    noise: NoiseTests,
) -> list[int]:
    if _is_past_rechecks(findings, notices, lost):
        return []
    confirmed = [case for case, finding in findings.items() if finding.kind is Kind.CONFIRMED]
    if confirmed:
        # Base rechecks come last and may excuse some of them, so the others need tries to spare.
        few = [case for case in confirmed[:FEW] if tries.is_confirmed[case]]
        return [case for case in few if len(few) > 1 and not tries.stands_alone[case]]

    failed = tries.was_mostly_good & ~tries.is_excused & (tries.here.bad > 0)
    suspects = failed & (tries.here.bad > tries.here.good)
    suspects |= _may_fail_half_the_time(failed & (tries.weights > 0), tries)
    for case, finding in findings.items():
        asks_for_review = finding.effect is Effect.REVIEW and finding.kind in _MAY_RECOVER
        suspects[case] |= finding.effect is Effect.BLOCK or asks_for_review
    # Another try cannot say whether an edit of the test is right.
    suspects[list(suite.edits.by_case)] = False
    suspects |= lost.is_errored
    if not suspects.any() and _needs_a_whole_run(suite, noise, tries):
        suspects = suite.candidate.has

    cases = np.flatnonzero(suspects)
    last_to_first = (tries.worst.depth, tries.weights, lost.is_errored, suite.ratings.is_serious)
    order = np.lexsort([-values[cases].astype(float).round(6) for values in last_to_first])
    return list(map(int, cases[order]))


def _may_fail_half_the_time(cases: Bools, tries: Tries) -> Bools:
    """Returns the cases that recovered and stay suspects.

    Such cases often pass a recheck, but seldom several between them with no failure.
    """
    failed_again = (tries.here.bad[cases] > 1).any()
    is_open = failed_again or tries.here.good[cases].sum() < _PASSES_THAT_CLEAR_ALL
    return cases & bool(is_open and tries.odds >= _STILL_OPEN)


def _is_past_rechecks(findings: Findings, notices: Sequence[Reason], lost: Lost) -> bool:
    """Returns whether it blocks for a cause that no recheck can lift."""
    for case, finding in findings.items():
        if finding.kind is Kind.SERIOUS_LOST and not lost.is_errored[case]:
            return True
    liftable = NOISE_TESTS
    if lost.is_errored.any():
        liftable += ("too-many-lost",)
    return any(notice.gate and notice.code not in liftable for notice in notices)


def _needs_a_whole_run(suite: Suite, noise: NoiseTests, tries: Tries) -> bool:
    """Returns whether scores fell as in a provider's bad hour: narrowly, or with cases that
    recovered.
    """
    if noise.summary is None or len(suite.whole_runs) > 1:
        return False
    scores_fell = any(notice.code == "scores-fell" for notice in noise.reasons)
    some_recovered = ((tries.here.bad > 0) & (tries.here.good > 0)).any()
    is_narrow = noise.summary.p_value > _NARROW * suite.policy.alpha
    return scores_fell and (is_narrow or bool(some_recovered))
