"""Each case over all of its tries: which broke, and how likely it is that the candidate did it."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.arrays import Bools, Floats, Ints, from_each_row, row_any, where
from eval_compare.core.model.grid import BASELINE, CANDIDATE, Grid
from eval_compare.core.model.text import as_text
from eval_compare.core.statistics.tries import Tallies, learn_shares, odds_of_a_break, weigh
from eval_compare.core.verdict.marks import Marks, bad_on_base, deciding_runs, mark
from eval_compare.core.verdict.usual import Usuals
from eval_compare.core.verdict.worst import Worst, worst_metrics

_ODDS_TIMES_ALPHA = 0.45
"""A break is confirmed at odds of this over alpha, which by default is 9 to 1."""
_CULPRIT = math.log(8)
_UNUSUAL = math.log(4)
"""The weights at which a case that failed twice shares in such odds, and is worth a review."""

_OUTSIDE = math.log(30)
"""The weight at which a case that fails on both sides was not just flaky."""
_MOST_FROM_ONE_RUN = 5.0
"""How far cases that failed once and recovered can raise the odds. It may have been an outage."""
_MARGIN = 2.0

_ERRORS_OF_A_BREAK = 3
_REFUSED = re.compile(
    r"\b(40[123]|429)\b|rate.?limit|too.?many.?requests|throttl|quota|resource.?exhausted|credit"
    r"|api.?key|unauthori[sz]ed|authenticat|credentials",
    re.IGNORECASE,
)
"""An error that is about the account, and says nothing of the case."""

Runs = dict[Grid, Ints]
"""For each row of each grid, one run."""


@dataclass(frozen=True, kw_only=True)
class Tries:
    """The arrays are by case. A try is bad if it is bad on any metric."""

    marks: dict[Grid, Marks]
    deciding: Runs
    worst: Worst
    is_bad: Bools
    """By case and run."""
    was_good: Bools
    """Whether it was good in the newest base run that scored it."""
    was_fixed: Bools
    """Whether the base branch fixed it after a long break."""
    record: Tallies
    here: Tallies
    on_base: Tallies
    """Of the base runs, the candidate's tries and the base rechecks."""

    evidence: Tallies
    """The candidate's tries that the model weighs, with those of earlier attempts."""
    weights: Floats
    """How much its tries say that the candidate broke it, as the logarithm of a ratio."""
    odds: float
    """That the candidate broke anything."""
    odds_that_stand: float
    """The same without the cases that failed once and recovered."""
    is_confirmed: Bools
    stands_alone: Bools
    """Whether it would be confirmed even if every other case were excused."""
    is_excused: Bools
    """Whether base rechecks show that the candidate is not to blame."""
    is_outside: Bools
    """Whether it is excused, and fails on both sides more than its base runs explain."""
    failed_again: Bools
    keeps_erroring: Ints
    """For a case that has shown itself broken by its errors, in how many tries."""

    @property
    def was_mostly_good(self) -> Bools:
        return self.was_good & (self.was_fixed | (self.record.good >= self.record.bad))

    def broke_in(self, runs: Runs) -> Bools:
        """Returns the cases that were good, and are bad in these runs of these grids."""
        is_bad = np.zeros(len(self.was_good), bool)
        for grid, its_runs in runs.items():
            is_bad[grid.cases] |= from_each_row(self.marks[grid].broke, its_runs)
        return is_bad & self.was_good


def judge_tries(suite: Suite, usuals: Usuals, earlier_failures: Ints) -> Tries:
    """Weighs the tries.

    `earlier_failures` are by case the bad tries of earlier attempts that still count.
    """
    has_pass_flag = suite.has_pass_flag()
    all_marks = [mark(suite, grid, usual, has_pass_flag) for grid, usual in usuals.items()]
    was_good = _was_good(suite, all_marks)
    is_bad, is_good = _by_case(suite, all_marks, was_good)
    worst = worst_metrics(suite, all_marks)

    def tallies(runs: Sequence[int]) -> Tallies:
        return Tallies(is_bad[:, runs].sum(axis=1), is_good[:, runs].sum(axis=1))

    record, here = tallies(suite.base_runs), tallies(suite.try_runs)
    on_base = _on_base(suite, all_marks, worst, has_broken=here.bad > 0)
    was_fixed, rose_far = suite.no_cases(), suite.no_cases()
    for marks in all_marks:
        was_fixed[marks.grid.cases] |= marks.usual.was_fixed
        rose_far[marks.grid.cases] |= marks.rose_far

    # A copy of the first run is no evidence, though it counts in a tally.
    evidence = tallies([run for run in suite.try_runs if run not in suite.copies])
    evidence = Tallies(evidence.bad + earlier_failures * (evidence.bad > 0), evidence.good)
    shares = learn_shares(_with_fixes(record, tallies([CANDIDATE]), rose_far))
    # A base recheck may really have run the candidate's code, so it excuses no serious case.
    trusted = Tallies(on_base.bad * ~suite.ratings.is_serious, on_base.good)
    weights, outside = weigh(shares, record, evidence, trusted)
    could_break = was_good & (here.bad + here.good > 0)
    weights = np.where(could_break, weights, -np.inf)
    odds = odds_of_a_break(_one_for_each_key(suite, weights))
    has_recovered = (evidence.bad == 1) & (evidence.good > 0)
    without_those = np.where(has_recovered, weights.clip(max=0), weights)
    odds_that_stand = odds_of_a_break(_one_for_each_key(suite, without_those))

    is_excused = was_good & (trusted.bad > 0) & (weights < 0)
    deciding = {}
    for marks in all_marks:
        runs = deciding_runs(suite, marks)
        deciding[marks.grid] = np.where(is_excused[marks.grid.cases], BASELINE, runs)

    needed = _ODDS_TIMES_ALPHA / suite.policy.alpha if suite.policy.alpha else math.inf
    is_beyond_chance = min(odds, _MOST_FROM_ONE_RUN * odds_that_stand) >= needed
    is_culprit = (evidence.bad > 1) & (weights >= _CULPRIT) & _may_block(suite, all_marks)
    return Tries(
        marks={marks.grid: marks for marks in all_marks},
        worst=worst,
        deciding=deciding,
        is_bad=is_bad,
        was_good=was_good,
        was_fixed=was_fixed,
        evidence=evidence,
        record=record,
        here=here,
        on_base=on_base,
        weights=weights,
        odds=odds,
        odds_that_stand=odds_that_stand,
        is_confirmed=is_beyond_chance & is_culprit,
        stands_alone=weights >= math.log(_MARGIN * needed * max(1, could_break.sum())),
        is_excused=is_excused,
        is_outside=is_excused & (here.bad > here.good) & (outside >= _OUTSIDE),
        failed_again=(np.maximum(here.bad, evidence.bad) > 1) & (weights >= _UNUSUAL),
        keeps_erroring=_errored_tries(suite),
    )


def _was_good(suite: Suite, all_marks: list[Marks]) -> Bools:
    """Returns the cases that can break.

    A case that fails on the base branch cannot break. One with a low score can, on others.
    """
    is_good, fails = suite.no_cases(), suite.no_cases()
    for marks in all_marks:
        is_good[marks.grid.cases] |= marks.was_good
        if marks.grid.is_pass_flag:
            fails[marks.grid.cases] = marks.usual.newest < marks.usual.bad_below
    return is_good & ~fails


def _by_case(suite: Suite, all_marks: list[Marks], was_good: Bools) -> tuple[Bools, Bools]:
    """Returns by case and run which results are bad, and which good."""
    is_bad, is_tried, is_unsure = np.zeros((3, len(suite.cases), len(suite.runs)), bool)
    for marks in all_marks:
        cases = marks.grid.cases
        is_bad[cases] |= np.where(was_good[cases, None], marks.broke, marks.is_bad)
        is_tried[cases] |= marks.is_tried
        # A recheck that lacks the metric in doubt does not speak for the case.
        lacks_it = marks.broke[:, CANDIDATE, None] & ~marks.is_tried[:, suite.rechecks]
        is_unsure[cases[:, None], suite.rechecks] |= lacks_it
    return is_bad, is_tried & ~is_bad & ~is_unsure


def _on_base(suite: Suite, all_marks: list[Marks], worst: Worst, has_broken: Bools) -> Tallies:
    """Returns the base rechecks' tallies. For a case that broke, only its worst metric counts."""
    if not suite.base_rechecks:
        return Tallies(*np.zeros((2, len(suite.cases)), np.intp))
    is_bad, is_tried = np.zeros((2, len(suite.cases), len(suite.base_rechecks)), bool)
    for marks in all_marks:
        cases = marks.grid.cases
        counts = (~has_broken[cases] | (worst.metric[cases] == marks.grid.metric))[:, None]
        is_bad[cases] |= counts & bad_on_base(suite, marks)
        is_tried[cases] |= counts & marks.is_tried[:, suite.base_rechecks]
    return Tallies(is_bad.sum(axis=1), (is_tried & ~is_bad).sum(axis=1))


def _with_fixes(record: Tallies, first: Tallies, rose_far: Bools) -> Tallies:
    """Returns the results that show how flaky the suite is.

    With no history, the cases that the candidate fixed are the only sign of that. As many of the
    good cases are taken to have failed by chance, whichever did, so that no break excuses another.
    """
    never_good, always_good = record.good == 0, (record.bad == 0) & (record.good > 0)
    # A score that rose far passed for good in the baseline, so it counts for both of the two.
    fixes = (first.good * never_good).sum() + 2 * (rose_far & always_good).sum()
    is_unlucky = always_good & (always_good.cumsum() <= fixes)
    bad = np.where(never_good, first.bad, is_unlucky)
    good = np.where(never_good, first.good, always_good & ~is_unlucky)
    return record.plus(Tallies(bad, good)).of(np.flatnonzero(record.bad + record.good))


def _one_for_each_key(suite: Suite, weights: Floats) -> Floats:
    """Returns each case's highest weight over the models, since one cause can fail it under all."""
    highest = np.full(len(weights), -np.inf)
    np.maximum.at(highest, suite.cases.key_numbers(), weights)
    return np.compress(np.isfinite(highest), highest)


def _may_block(suite: Suite, all_marks: list[Marks]) -> Bools:
    may_block = suite.ratings.is_serious.copy()
    for marks in all_marks:
        if marks.grid.limits.has_noise_gate:
            may_block[marks.grid.cases] |= marks.broke[:, suite.try_runs].any(axis=1)
    return may_block


def _errored_tries(suite: Suite) -> Ints:
    """Returns by case how many tries errored, where that shows a break.

    An agent that hangs on a few cases, try after try, is broken.
    """
    errors = np.zeros(len(suite.cases), np.intp)
    has_result, has_error = suite.has_result(), suite.has_error()
    if 2 * has_result[:, CANDIDATE].sum() <= suite.candidate.has.sum():
        return errors
    runs = [run for run in suite.try_runs if run not in suite.copies]
    always_scored = has_result[:, BASELINE] & ~has_error[:, suite.base_runs].any(axis=1)
    only_errors = has_error[:, CANDIDATE] & ~has_result[:, runs].any(axis=1)
    is_accepted = suite.accepts.whole_cases() | suite.waived.loss
    is_excused = is_accepted | _errors_on_base_too(suite, has_result, has_error)
    for case in where(always_scored & only_errors & ~is_excused):
        errored_runs = [run for run in runs if has_error[case, run]]
        if len(errored_runs) >= _ERRORS_OF_A_BREAK:
            errors[case] = sum(not _was_refused(suite, case, run) for run in errored_runs)
    return np.where(errors >= _ERRORS_OF_A_BREAK, errors, 0)


def _errors_on_base_too(suite: Suite, has_result: Bools, has_error: Bools) -> Bools:
    """Returns the ordinary cases that only error on the base commit, where others have results."""
    results, errors = has_result[:, suite.base_rechecks], has_error[:, suite.base_rechecks]
    only_errors = row_any(errors) & ~row_any(results)
    return only_errors & results.any() & ~suite.ratings.is_serious


def _was_refused(suite: Suite, case: int, run: int) -> bool:
    rows = suite.runs[run]
    errors = (table.evidence(row).error for table, row in map(rows.locate, rows.rows_of(case)))
    return any(_REFUSED.search(as_text(error)) for error in errors)
