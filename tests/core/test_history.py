"""History is untidy: outages, steps, gaps and cached runs."""

import pytest

from tests.command import compare, scores, suite
from tests.core.suites import against, flaky, flaky_runs, judged, judged_runs, only, steady, trials

EVERY_CASE = range(100)


def test_outages_do_not_make_cases_look_flaky():
    runs = flaky_runs()
    runs[2] = runs[7] = suite(100, EVERY_CASE)
    result = against(runs, flaky(0, failing=[1, 2, 3]))
    assert (result.verdict, result.ids("findings")) == ("block", ["c1", "c2", "c3"])
    assert '"earlier-1.jsonl", "earlier-6.jsonl"' in " ".join(result.report["warnings"])


def test_an_outage_in_a_small_suite():
    runs = steady(size=8, critical=[0])
    runs[4] = suite(8, range(8))
    assert against(runs, suite(8, [0], critical=[0])).findings == {"c0": "serious-broke"}


def test_a_few_cases_that_failed_together_once_are_part_of_the_noise():
    runs = steady(size=100)
    runs[4] = suite(100, range(5))
    assert against(runs, suite(100, [0], critical=[0])).findings == {"c0": "serious-unsteady"}


def test_an_outage_in_scores_does_not_hide_a_fall():
    runs = judged_runs()
    runs[3] = judged(50, lower=0.3)
    assert against(runs, judged(0, 0.035)).gates == ["alpha"]


@pytest.mark.parametrize("since", [1, 2, 5])
def test_a_break_on_the_base_branch_is_not_blamed_and_does_not_blind(since):
    broken = suite(200, range(20))
    runs = [broken] * since + steady(11 - since, size=200)
    assert against(runs, broken).verdict == "pass"
    assert against(runs, suite(200, range(23))).ids("findings") == ["c20", "c21", "c22"]
    assert against(runs, suite(200, range(20, 23))).gates == ["alpha"]


@pytest.mark.parametrize("since", [2, 4])
def test_undoing_a_fix_of_many_cases_blocks(since):
    runs = steady(since, size=100) + [suite(100, range(20))] * (11 - since)
    assert against(runs, suite(100, range(4))).gates == ["alpha"]


@pytest.mark.parametrize("since", [1, 3])
def test_a_lasting_step_in_scores_is_the_new_level(since):
    stricter = judged_runs(since, lower=0.1) + judged_runs(11 - since, first_seed=20)
    assert against(stricter, judged(0, 0.1)).verdict == "pass"
    assert against(stricter, judged(0, 0.15)).gates == ["alpha"]
    better = judged_runs(since, lower=-0.06) + judged_runs(11 - since, first_seed=20)
    assert against(better, judged(0, -0.06)).verdict == "pass"
    assert against(better, judged(0)).gates == ["alpha"]


def test_a_score_that_the_baseline_already_lost_is_not_blamed():
    runs = [judged(1, values={0: 0.1, 1: 0.1}), *judged_runs(10, first_seed=2)]
    result = against(runs, judged(0, values={0: 0.08, 1: 0.08}))
    assert (result.verdict, result.ids("excused")) == ("pass", [])


def test_a_base_branch_that_is_far_down_asks_for_review():
    down = suite(100, range(40))
    runs = [down, down, *steady(9, size=100)]
    result = against(runs, down)
    assert (result.verdict, result.findings) == ("review", {})
    assert "60%" in result.reason
    assert against(runs, suite(100)).verdict == "pass"
    assert against([down] * 6 + steady(5, size=100), down).verdict == "pass"


def test_cases_that_the_baseline_lacks_are_held_against_earlier_runs():
    runs = [suite(5), *steady(10, size=40)]
    result = against(runs, suite(40, range(30, 34)))
    assert (result.verdict, result.counts["added"], len(result.findings)) == ("block", 35, 4)


@pytest.mark.parametrize(
    ("critical", "earlier", "verdict"),
    [
        ([0], [[], []], "block"),
        ([0], [[], [0]], "review"),
        ([0], [], "review"),
        ([], [[]], "review"),
        ([0], [[0]], "pass"),
    ],
)
def test_an_error_in_the_baseline_does_not_switch_a_case_off(critical, earlier, verdict):
    history = [suite(failing=failing) for failing in earlier]
    result = compare(suite(errored=[0]), suite(failing=[0], critical=critical), history=history)
    assert result.verdict == verdict


def test_many_errors_in_the_baseline_matter_only_where_no_earlier_run_has_results():
    errored = suite(errored=range(8))
    assert compare(errored, suite()).verdict == "review"
    assert compare(errored, suite(), history=[errored]).verdict == "review"
    assert compare(errored, suite(), history=[errored, suite()]).verdict == "pass"


def test_cached_earlier_runs_are_no_evidence():
    broken = suite(failing=[0, 1])
    assert against(steady(), broken).verdict == "block"
    assert against([suite(), *steady(10, cached=True)], broken).verdict == "review"


def test_an_earlier_run_that_cannot_be_used_is_left_out():
    result = compare(scores(1, 2), scores(1, 2), history=[scores(1) * 2])
    assert (result.verdict, result.report["sources"]["history_runs"]) == ("pass", 0)
    assert "earlier-0" in result.report["warnings"][0]


def test_after_an_outage_in_the_baseline_what_stays_down_asks_for_review():
    runs = [suite(failing=range(20)), *steady(10)]
    result = against(runs, suite(failing=[0]))
    assert result.verdict == "review"
    assert "better" not in result.text.partition("Cases against")[0]
    assert against(runs, suite()).verdict == "pass"


@pytest.mark.parametrize(("critical", "verdict"), [([0], "review"), ([], "pass")])
def test_a_serious_case_that_keeps_erroring_is_not_switched_off(critical, verdict):
    errored = suite(errored=[0], critical=critical)
    assert against([errored, *steady(3)], errored).verdict == verdict
    assert compare(errored, errored).verdict == "pass"


def test_a_few_cases_that_failed_together_now_and_then_are_part_of_the_noise():
    runs = steady(size=100)
    runs[2] = runs[6] = suite(100, range(5))
    assert against(runs, suite(100, [0], critical=[0])).findings == {"c0": "serious-unsteady"}


def test_a_recovery_from_a_slump_passes_though_some_base_runs_lack_a_case():
    slump, earlier = suite(30, range(20)), suite(30)
    baseline_lacks_one = [row for row in slump if row["case_id"] != "c25"]
    runs = [baseline_lacks_one, slump, *[earlier[:-1]] * 9]
    assert against(runs, suite(30)).verdict == "pass"


def test_an_outage_in_the_oldest_run_of_a_suite_with_trials():
    usual = trials(*["++"] * 59, "--")
    runs = [*[usual] * 8, trials(*["--"] * 60)]
    result = against(runs, trials(*["--"] * 3, *["++"] * 56, "--"))
    assert result.gates == ["alpha"]
    assert '"earlier-7.jsonl") is far off' in " ".join(result.report["warnings"])


def test_a_score_that_is_always_zero_is_no_slump():
    assert against(steady(score=0), suite(score=0)).verdict == "pass"


@pytest.mark.parametrize(("now", "is_over"), [(0.7, False), (0.8, True)])
def test_a_slump_is_not_over_while_a_case_is_a_quarter_of_the_range_down(now, is_over):
    usual, slump = scores(*[1] * 19, 0), scores(*[0.6] * 19, 0)
    runs = [slump, *[usual] * 10]
    result = against(runs, scores(now, *[1] * 18, 0))
    assert ("far worse than usual on the base branch" not in result.text) == is_over


def test_the_candidates_errors_do_not_hide_that_the_base_branch_is_down():
    runs = [suite(failing=range(8)), *steady(10)]
    result = against(runs, suite(errored=range(8)), "--max-lost", "100%")
    assert "far worse than usual on the base branch itself" in result.text


def test_a_case_that_no_run_since_a_step_has_scored_does_not_measure_the_step():
    since_the_step = [run[1:] for run in judged_runs(3, lower=0.1)]
    runs = [*since_the_step, *judged_runs(8, first_seed=4)]
    assert against(runs, judged(0, lower=0.1)).verdict == "pass"
    assert against(runs, judged(0, lower=0.15)).verdict == "block"


@pytest.mark.parametrize(("now", "verdict"), [(0.58, "review"), (0.64, "pass")])
def test_after_a_slump_the_candidate_must_be_more_than_halfway_back(now, verdict):
    def run(seed, level):
        return judged(seed, values={0: 0.0, 1: 1.0}, lower=0.7 - level, size=200)

    runs = [run(1, 0.5), *(run(seed, 0.7) for seed in range(2, 12))]
    assert against(runs, run(0, now)).verdict == verdict


def test_after_an_outage_a_case_that_also_failed_before_it_does_not_stay_down():
    runs = [suite(failing=range(20)), *steady(4), suite(failing=[0]), *steady(5)]
    assert against(runs, suite(failing=[0])).verdict == "pass"


def test_a_step_does_not_make_a_case_that_never_moved_look_noisy():
    def run(seed, lower, first=1.0):
        return judged(seed, lower, values={0: first})

    runs = [*(run(seed, 0.1) for seed in (1, 2, 3)), *(run(seed, 0) for seed in range(4, 12))]
    again = [only(run(0, 0.1, first=0.75), 0)] * 4
    assert against(runs, run(0, 0.1, first=0.75), rechecks=again).findings == {"c0": "confirmed"}


@pytest.mark.parametrize(("earlier", "verdict"), [(1, "pass"), (2, "review")])
def test_after_an_outage_a_case_stays_down_if_over_a_quarter_of_the_range_lower(earlier, verdict):
    runs = [trials(*[0] * 20, of=4), *[trials(earlier, *[4] * 19, of=4)] * 10]
    assert against(runs, trials(0, *[4] * 19, of=4)).verdict == verdict


def test_a_serious_case_that_is_better_than_in_the_baseline_never_blocks():
    def run(level):
        return scores(*[level] * 20, severity="High")

    assert against([run(0.68), run(0.93), run(0.68)], run(0.92)).findings == {}


def test_an_outage_does_not_hide_that_some_cases_were_fixed_together():
    runs = [*steady(5, size=100), *[suite(100, range(6))] * 6]
    runs[2] = suite(100, EVERY_CASE)
    result = against(runs, suite(100, [0, 1, 2]))
    assert (result.verdict, result.ids("findings")) == ("block", ["c0", "c1", "c2"])
