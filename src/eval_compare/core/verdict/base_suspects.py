"""The cases that are worth a try on the base commit, most useful first."""

from collections.abc import Sequence

from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.arrays import where
from eval_compare.core.model.reasons import MEAN_GATES, Effect, Reason
from eval_compare.core.verdict.findings import Findings
from eval_compare.core.verdict.suspects import FEW
from eval_compare.core.verdict.tries import Tries

_PASSES_THAT_SETTLE = 3


def find_base_suspects(
    suite: Suite, findings: Findings, notices: Sequence[Reason], tries: Tries
) -> list[int]:
    on_base = tries.on_base
    is_tried = on_base.bad + on_base.good > 0
    can_run = suite.baseline.has & (tries.worst.failed > 0)
    can_run[list(suite.edits.by_case)] = False
    reported = [case for case in findings if findings[case].effect and can_run[case]]
    blocking = [case for case in reported if findings[case].effect is Effect.BLOCK]
    if (tries.is_confirmed & (on_base.good >= _PASSES_THAT_SETTLE)).any():
        return []

    broke = [case for case in reported if tries.here.bad[case]]
    means_fell = any(notice.code in MEAN_GATES for notice in notices)
    is_wide = means_fell or not is_tried[blocking].all()
    is_down_there = 2 * (on_base.bad > on_base.good).sum() >= max(1, is_tried.sum())
    # A few cases cannot show whether a small fall of a mean is there too.
    if suite.whole_base_run is None and is_wide and (is_down_there or (means_fell and not broke)):
        return where(suite.baseline.has)

    # A case that failed once on the base commit may only have been unlucky there.
    is_settled = tries.is_excused & ((on_base.bad > 1) | (tries.here.good > 0))
    in_doubt = [case for case in broke if not is_settled[case]]
    # For small drops, one result is often enough to show that the score jitters.
    return in_doubt[:FEW] or [case for case in reported if not is_tried[case]][:1]
