"""Rechecks of every case, which count towards the means and the tests against noise."""

import pytest

from tests.command import compare, scores, suite
from tests.core.suites import (
    against,
    flaky,
    flaky_runs,
    judged,
    judged_runs,
    only,
    trials,
)


def test_rechecks_of_some_cases_lift_no_mean():
    before, after = scores(*[1] * 10), scores(0, *[1] * 9)
    result = compare(before, after, "--max-regression", 0.06, rechecks=[scores(1)])
    assert result.gates == ["max-regression"]
    assert result.report["models"][0]["metrics"]["score"]["candidate"] == 0.9
    fallen = against(judged_runs(), judged(0, 0.035), rechecks=[judged(30)[:20]])
    assert fallen.gates == ["alpha"]


@pytest.mark.parametrize("limit", [("--max-regression", 0.06), ("--fail-under", 0.94)])
def test_whole_runs_are_pooled_for_means_and_their_limits(limit):
    before, after = scores(*[1] * 10), scores(0, *[1] * 9)
    result = compare(before, after, *limit, rechecks=[before])
    assert result.gates == []
    assert result.report["models"][0]["metrics"]["score"]["candidate"] == 0.95
    assert compare(before, before, *limit, rechecks=[after, scores(0, 0, *[1] * 8)]).code == 2


def test_a_fall_blocks_while_most_whole_runs_show_it():
    assert against(judged_runs(), judged(0, 0.035), rechecks=[judged(30, 0.035)]).code == 2
    assert against(judged_runs(), judged(0, 0.3), rechecks=[judged(30)]).verdict == "review"


def test_whole_runs_that_each_break_other_cases_keep_blocking():
    first, second, third = (flaky(seed, failing=range(seed, 40, 8)) for seed in (0, 1, 2))
    assert against(flaky_runs(), first, rechecks=[second]).gates == ["alpha"]
    assert against(flaky_runs(), first, rechecks=[flaky(3)]).verdict == "pass"
    result = against(flaky_runs(), first, rechecks=[second, flaky(3), flaky(4)])
    assert result.verdict == "review"
    assert against(flaky_runs(), flaky(3), rechecks=[second, third]).gates == ["alpha"]


def test_a_pooled_fall_gives_the_pooled_mean():
    before, lower = scores(*[1] * 30), scores(*[0.7] * 30)
    result = compare(before, before, "--max-case-regression", 1, rechecks=[lower, lower])
    assert "0.8" in result.reason


def test_a_recheck_of_nearly_all_cases_is_no_whole_run():
    before, after = scores(*[0.9] * 20), scores(*[0.7] * 20)
    limit = ("--max-regression", 0.15)
    assert compare(before, after, *limit, rechecks=[before]).gates == []
    assert compare(before, after, *limit, rechecks=[before[:19]]).gates == ["max-regression"]


def test_a_whole_recheck_is_judged_by_its_trials_as_the_first_run_is():
    def run(first):
        return trials(*["--" if first <= n < first + 3 else "++" for n in range(20)])

    # Only the last case breaks in the recheck. With its two trials, that is worse than usual.
    assert compare(run(20), run(0), rechecks=[run(19)]).gates == ["alpha"]


def test_a_whole_recheck_stays_whole_when_one_of_its_cases_errors():
    before, after = scores(*[0.9] * 20), scores(*[0.7] * 20)
    recheck = [*before[:19], {"case_id": "c19", "error": "503 from the provider"}]
    assert compare(before, after, "--max-regression", 0.15, rechecks=[recheck]).gates == []


def test_a_whole_recheck_with_an_error_holds_each_other_case_against_its_own_history():
    def with_an_error(run):
        return [{"case_id": "c0", "error": "503 from the provider"}, *run[1:]]

    runs, lower = judged_runs(), judged(0, lower=0.05)
    still_lower = [with_an_error(judged(seed, lower=0.05)) for seed in (20, 21)]
    assert against(runs, lower, rechecks=still_lower).verdict == "block"
    recovered = [with_an_error(judged(seed)) for seed in (20, 21)]
    assert against(runs, lower, rechecks=recovered).verdict != "block"


def test_whole_runs_that_each_break_most_cases_block_though_no_case_fails_twice():
    first, *others = (suite(9, failing) for failing in ([0, 1, 2], [3, 4, 5], []))
    assert compare(suite(9, failing=[6, 7, 8]), first, rechecks=others).gates == ["alpha"]


@pytest.mark.parametrize(("errors", "verdict"), [(6, "review"), (7, "block")])
def test_a_recheck_is_whole_until_more_than_a_tenth_of_it_errored(errors, verdict):
    again = suite(errors, errored=range(errors)) + judged(30)[errors:]
    assert against(judged_runs(), judged(0, 0.06), rechecks=[again]).verdict == verdict


def test_a_whole_recheck_with_more_trials_counts_by_their_mean():
    again = judged(30, trial=0) + judged(31, lower=0.12, trial=1)
    assert against(judged_runs(), judged(0, 0.06), rechecks=[again]).verdict == "block"


def test_a_whole_recheck_in_which_nothing_dropped_is_not_low():
    before, after = scores(*[0.9] * 20), scores(*[0.8] * 20)
    result = compare(before, after, rechecks=[scores(*[0.9] * 20, latency_ms=1)])
    assert result.verdict == "review"


def test_a_bad_run_whose_worst_cases_recover_asks_for_a_whole_one():
    bad_day, rechecks = judged(0, 0.05, values=dict.fromkeys(range(3), 0.1)), []
    while len(suspects := against(judged_runs(), bad_day, rechecks=rechecks).ids("suspects")) < 60:
        assert 0 < len(suspects) < 15
        rechecks.append(only(judged(30 + len(rechecks), -0.05), *(int(c[1:]) for c in suspects)))
    assert against(judged_runs(), bad_day, rechecks=rechecks).code == 2
    assert against(judged_runs(), bad_day, rechecks=[*rechecks, judged(40)]).code == 0


@pytest.mark.parametrize(("lower", "suspects"), [(0.03, 60), (0.06, 0)])
def test_only_a_narrow_fall_is_worth_a_whole_run(lower, suspects):
    result = against(judged_runs(), judged(0, lower), "--max-case-regression", 1)
    assert (result.verdict, len(result.ids("suspects"))) == ("block", suspects)
