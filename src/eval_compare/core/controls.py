"""Controls: cases that are good in every base run and every try, and so should be on the base too.

A base checkout that lacks a key, a file or a package fails every case. Without a control, that
would excuse any break.
"""

from eval_compare.core import listing
from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.arrays import where
from eval_compare.core.model.result import Controls
from eval_compare.core.verdict.tries import Tries


def find_controls(suite: Suite, tries: Tries) -> Controls:
    is_never_bad = tries.record.bad + tries.here.bad == 0
    is_control = is_never_bad & tries.was_good & (tries.here.good > 0) & suite.baseline.has
    is_control[list(suite.edits.by_case)] = False
    failed, passed = tries.on_base.bad > 0, tries.on_base.good > 0
    return Controls(
        passed=int((is_control & passed).sum()),
        failed=int((is_control & failed).sum()),
        untried=listing.suspects(suite, suite.baseline, where(is_control & ~failed & ~passed)[:1]),
    )
