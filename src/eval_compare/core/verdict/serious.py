"""Serious cases, which block by themselves."""

from typing import NamedTuple

import numpy as np

from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.arrays import Bools, Ints, from_each_row, row_lowest
from eval_compare.core.model.grid import CANDIDATE
from eval_compare.core.model.runs import TOLERANCE
from eval_compare.core.statistics.together import is_one_stretch
from eval_compare.core.verdict.marks import Marks
from eval_compare.core.verdict.tries import Tries

_PASSES_SINCE_A_FIX = 3
_RARELY = 0.25


class Serious(NamedTuple):
    """By case."""

    broke: Bools
    fell: Bools
    is_unsteady: Bools


def judge_serious(suite: Suite, tries: Tries) -> Serious:
    found = Serious(suite.no_cases(), suite.no_cases(), suite.no_cases())
    for marks in tries.marks.values():
        cases, deciding = marks.grid.cases, tries.deciding[marks.grid]
        if marks.grid.is_pass_flag:
            found.broke[cases], is_unsteady = _judge_pass_flag(suite, marks, deciding)
        else:
            found.fell[cases] |= from_each_row(marks.fell, deciding)
            is_unsteady = _newly_bad(suite, marks, deciding)
        found.is_unsteady[cases] |= is_unsteady & suite.ratings.is_serious[cases]
    return found._replace(broke=found.broke & suite.ratings.is_serious)


def _judge_pass_flag(suite: Suite, marks: Marks, deciding: Ints) -> tuple[Bools, Bools]:
    """Returns by row whether a serious case would have broken, and whether it would be unsteady."""
    base = marks.usual.base
    is_scored, failed = np.isfinite(base), base < 1
    was_one_break = is_one_stretch(failed, is_scored)
    passes_since = (is_scored & ~np.logical_or.accumulate(failed, axis=1)).sum(axis=1)
    was_fixed = was_one_break & (passes_since >= _PASSES_SINCE_A_FIX)
    is_steady = is_scored.any(axis=1) & (~failed.any(axis=1) | was_fixed)
    # A case may fail some of its trials on the base branch too, and now fail most.
    fails_most = _newly_bad(suite, marks, deciding)
    broke = np.where(is_steady, _has_failed_more_trials(suite, marks), fails_most)

    among_newest = is_scored & (is_scored.cumsum(axis=1) <= 2)
    is_known_failure = failed.all(axis=1, where=among_newest)
    is_rare = failed.sum(axis=1) <= np.maximum(1, _RARELY * is_scored.sum(axis=1))
    value = from_each_row(marks.grid.values, deciding)
    fails_rarely = (value < 1) & ~is_known_failure & (is_rare | was_one_break)
    is_drop = marks.usual.is_drop(value[:, None], marks.usual.rounding)[:, 0]
    return broke, ~is_steady & (fails_rarely | (is_drop & (value < row_lowest(base))))


def _newly_bad(suite: Suite, marks: Marks, deciding: Ints) -> Bools:
    never_bad = ~marks.is_bad[:, suite.base_runs].any(axis=1)
    return never_bad & from_each_row(marks.is_bad, deciding)


def _has_failed_more_trials(suite: Suite, marks: Marks) -> Bools:
    """Returns whether a case failed more trials than it passed, a failed first try's aside."""
    trials = marks.grid.scored[:, suite.try_runs]
    passed = np.floor(np.nan_to_num(marks.grid.values[:, suite.try_runs]) * trials + TOLERANCE)
    failed = trials - passed
    passed[failed[:, CANDIDATE] > 0, CANDIDATE] = 0
    has_failed_more: Bools = failed.sum(axis=1) > passed.sum(axis=1)
    return has_failed_more
