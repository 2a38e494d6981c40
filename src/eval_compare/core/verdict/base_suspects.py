"""The cases that are worth a try on the base commit, most useful first."""

from collections.abc import Sequence

import numpy as np

from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.arrays import row_means, where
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
    is_erroring = (tries.keeps_erroring > 0) & ~is_tried
    can_run = suite.baseline.has & ((tries.worst.failed > 0) | is_erroring)
    can_run[list(suite.edits.by_case)] = False
    reported = [case for case in findings if findings[case].effect and can_run[case]]
    blocking = [case for case in reported if findings[case].effect is Effect.BLOCK]
    broke = [case for case in reported if tries.here.bad[case] or is_erroring[case]]
    means_fell = any(notice.code in MEAN_GATES for notice in notices)
    is_wide = means_fell or not is_tried[blocking].all()
    is_down_there = _is_half_as_far_down(suite, tries)
    # A few cases cannot show whether a small fall of a mean is there too.
    if suite.whole_base_run is None and is_wide and (is_down_there or (means_fell and not broke)):
        return where(suite.baseline.has)
    if (tries.is_confirmed & (on_base.good >= _PASSES_THAT_SETTLE)).any():
        return []

    # A case that failed once on the base commit may only have been unlucky there.
    is_settled = tries.is_excused & ((on_base.bad > 1) | (tries.here.good > 0))
    in_doubt = [case for case in broke if not is_settled[case]]
    # For small drops, one result is often enough to show that the score jitters.
    return in_doubt[:FEW] or [case for case in reported if not is_tried[case]][:1]


def _is_half_as_far_down(suite: Suite, tries: Tries) -> bool:
    """Returns whether the cases that broke have, on the base commit, half of their drop here."""
    if not suite.base_rechecks:
        return False
    here = there = 0.0
    for grid, marks in tries.marks.items():
        drops = (marks.usual.mean[:, None] - grid.values) / marks.usual.scale
        on_base = row_means(drops[:, suite.base_rechecks])
        broke = (tries.here.bad[grid.cases] > 0) & (tries.worst.metric[grid.cases] == grid.metric)
        counts = broke & np.isfinite(on_base)
        here += row_means(drops[:, suite.try_runs])[counts].sum()
        there += on_base[counts].sum()
    return bool(here > 0 and 2 * there >= here)
