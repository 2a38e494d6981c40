"""The test for broken cases, and the test across the board."""

import pytest

from tests.command import compare, scores, suite
from tests.core.suites import (
    against,
    flaky,
    flaky_runs,
    judged,
    judged_runs,
    on_models,
    steady,
    trials,
    with_record,
)


def test_flaky_cases_that_fail_as_usual_are_no_findings():
    result = against(flaky_runs(), flaky(0))
    assert result.counts["regressed"] > 0
    assert (result.verdict, result.findings) == ("pass", {})


def test_jitter_is_no_finding_however_serious():
    result = against(judged_runs(severity="Critical"), judged(0, severity="Critical"))
    assert result.counts["regressed"] > 20
    assert (result.verdict, result.findings) == ("pass", {})


def test_history_makes_a_small_break_visible():
    runs, broken = flaky_runs(), flaky(0, failing=[3, 4, 5])
    assert compare(runs[0], broken).verdict == "review"
    result = against(runs, broken)
    assert result.gates == ["alpha"]
    assert result.findings == dict.fromkeys(["c3", "c4", "c5"], "broke")
    assert (result.report["noise"]["broke"], result.report["noise"]["base_runs"]) == (3, 11)
    assert result.report["noise"]["broke_in_base_runs"] == [0, 0]


def test_broken_scores_are_named_worst_first_and_alone():
    result = against(judged_runs(), judged(0, values={7: 0.3, 8: 0.0, 9: 0.1}))
    assert (result.verdict, result.ids("findings")) == ("block", ["c8", "c9", "c7"])
    assert result.report["findings"]["cases"][0]["usual"] == pytest.approx(0.8, abs=0.05)


def one_off_failures(per_run):
    """In each base run, so many cases fail that fail in no other."""
    return [suite(100, range(run * per_run + 20, (run + 1) * per_run + 20)) for run in range(11)]


@pytest.mark.parametrize(
    ("broken", "verdict"), [(2, "pass"), (3, "review"), (4, "review"), (6, "block")]
)
def test_breaks_are_held_against_those_of_the_base_runs(broken, verdict):
    result = against(one_off_failures(2), suite(100, range(broken)))
    assert result.verdict == verdict
    listed = "excused" if verdict == "pass" else "findings"
    assert result.ids(listed) == [f"c{number}" for number in range(broken)]
    assert "c0" in result.markdown.split("<details")[0]


def test_a_drop_where_the_base_runs_show_no_noise_asks_for_review():
    result = against(steady(2), suite(failing=[0]))
    assert (result.verdict, result.findings) == ("review", {"c0": "dropped"})


def test_with_no_history_any_drop_asks_for_review():
    result = compare(scores(0.9, 0.5, 0.1), scores(0.89, 0.9, 0.1))
    assert (result.verdict, result.findings) == ("review", {"c0": "dropped"})


def test_a_lower_score_beside_a_fix_is_no_finding():
    assert (
        compare(suite(failing=[0], score=1), suite(1, score=0.5) + suite(score=1)[1:]).verdict
        == "pass"
    )


@pytest.mark.parametrize(("drop", "verdict"), [(0.004, "pass"), (0.006, "review")])
def test_rounding_is_under_a_thousandth_of_the_scale(drop, verdict):
    assert compare(scores(5, 5, 1), scores(5, 5, 1 - drop)).verdict == verdict


def test_rounding_everywhere_is_no_fall():
    assert compare(scores(*[0.5] * 40), scores(*[0.4999] * 40)).verdict == "pass"


def test_one_huge_value_does_not_make_other_drops_rounding():
    assert compare(scores(1e6, 1, 2, 3), scores(1e6, 0.5, 2, 3)).verdict == "review"


@pytest.mark.parametrize(
    ("size", "broken", "verdict"),
    [(2, 2, "review"), (3, 3, "block"), (6, 3, "block"), (7, 3, "review"), (8, 4, "block")],
)
def test_with_no_history_half_a_small_suite_breaking_blocks(size, broken, verdict):
    assert compare(suite(size), suite(size, range(broken))).verdict == verdict


def test_the_rule_for_small_suites_gives_way_to_settings_and_not_to_history():
    before, after = suite(6), suite(6, range(3))
    assert compare(before, after, "--alpha", 0).verdict == "review"
    assert compare(before, after, "--max-regression", 0.6).verdict == "review"
    assert compare(before, after, history=[suite(6, [0, 1, 3]), suite(6, [2, 4, 5])]).code == 2
    assert compare(suite(9, range(6, 9)), suite(9, [0, 1, 2, 6, 7, 8])).verdict == "block"


def test_a_small_suite_says_that_it_cannot_tell():
    assert "too small to tell" in compare(suite(8), suite(8, [0])).markdown


def test_fixes_do_not_hide_a_break():
    before = suite(100, range(30))
    assert against([before] * 11, suite(100, range(30, 34))).gates == ["alpha"]


@pytest.mark.parametrize(
    ("lower", "verdict"), [(0.035, "block"), (0.025, "review"), (0, "pass"), (-0.05, "pass")]
)
def test_scores_that_fall_across_the_board(lower, verdict):
    result = against(judged_runs(), judged(0, lower))
    assert result.verdict == verdict
    assert ("across" in result.text) == (verdict != "pass")
    score = result.report["models"][0]["metrics"]["score"]
    assert score["beyond_noise"] == (lower != 0)


def test_a_fall_is_held_against_how_whole_runs_differ():
    moods = [0.0, 0.03, -0.03, 0.02, -0.04, 0.04, -0.02, 0.01, 0.03, -0.01, -0.03]
    runs = [judged(seed, mood) for seed, mood in enumerate(moods, 1)]
    assert against(runs, judged(0, 0.035)).verdict == "pass"


def test_a_few_like_drops_are_no_fall_across_the_board():
    assert compare(scores(5, 5, 5), scores(4, 4, 4)).verdict == "review"


@pytest.mark.parametrize(("lower", "verdict"), [(-0.05, "block"), (0.05, "pass")])
def test_the_noise_gate_follows_a_metrics_direction(lower, verdict):
    settings = '[metrics.rudeness]\ndirection = "lower"'
    runs, candidate = judged_runs(metric="rudeness"), judged(0, lower, metric="rudeness")
    assert against(runs, candidate, settings=settings).verdict == verdict


def test_a_small_fall_on_many_models_adds_up():
    def run(seed, lower=0.0):
        return on_models(*(judged(seed * 10 + model, lower, size=20) for model in range(8)))

    assert against([run(seed) for seed in range(1, 12)], run(0, 0.018)).gates == ["alpha"]


def test_noisy_models_do_not_hide_a_break_of_another():
    before = on_models(suite(40), suite(40, range(20)))
    after = on_models(suite(40, range(7)), suite(40, range(20, 40)))
    assert compare(before, after).gates == ["alpha"]


def test_a_drop_within_the_limit_for_a_case_is_no_finding_but_counts_across_the_board():
    limit = ("--max-case-regression", 0.5)
    assert compare(scores(5, 5, 5), scores(4.5, 5, 5), *limit).verdict == "pass"
    assert compare(scores(5, 5, severity="High"), scores(4.6, 5, severity="High"), *limit).code == 2
    result = compare(scores(*[5] * 30), scores(*[4.6] * 30), *limit)
    assert (result.gates, result.findings) == (["alpha"], {})


def test_with_the_gate_off_findings_are_still_named():
    result = against(flaky_runs(), flaky(0, failing=range(6)), "--max-regression", 0.5)
    assert (result.verdict, len(result.findings)) == ("review", 6)
    assert "max-regression" in " ".join(result.report["warnings"])


@pytest.mark.parametrize(
    ("past", "is_flaky"), [("+++++++++++", False), ("+-++-+-++-+", True), ("+++---+++++", False)]
)
def test_a_regression_is_flaky_where_the_case_goes_back_and_forth(past, is_flaky):
    result = against(with_record(past, critical=()), flaky(0, failing=[0]))
    [case] = (case for case in result.report["regressed"]["cases"] if case["case_id"] == "c0")
    assert case["flaky"] == is_flaky


def test_a_fall_far_below_a_cases_small_jitter_is_not_flaky():
    result = against([scores(value, 3) for value in (5, 4.9, 5, 4.9, 5, 4.9)], scores(1, 3))
    assert result.report["regressed"]["cases"][0]["flaky"] is False
    assert result.findings == {"c0": "broke"}


def test_trials_tell_one_broken_case_from_noise_with_no_history():
    assert compare(trials(5, 5, 4, 3), trials(0, 5, 4, 3)).findings == {"c0": "broke"}
    assert compare(trials(5, 5, 4, 3), trials(0, 5, 4, 3)).verdict == "block"
    assert compare(trials(5, 5, 4, 3), trials(4, 5, 5, 3)).verdict == "pass"


def test_the_historys_trials_count_too():
    runs, candidate = [trials(*[3] * 9, 2, of=3)] * 11, trials(*[2] * 4, *[3] * 5, 2, of=3)
    assert compare(runs[0], candidate).code == 0
    assert against(runs, candidate).gates == ["alpha"]


def test_trials_that_are_copies_count_as_one():
    before, after = trials(5, 5, 0, *[5] * 7), trials(0, 0, 5, *[5] * 7)
    assert compare(before, after).verdict == "review"


def test_trials_that_agree_more_than_runs_do_count_as_one():
    runs = [trials(5, 4, *(0 if case == run else 5 for case in range(6))) for run in range(6)]
    assert against(runs, trials(0, 4, *[5] * 6)).verdict == "pass"


def test_trials_that_the_baseline_already_fails_are_not_blamed():
    runs = [trials(0, 4, 5), *[trials(5, 4, 5)] * 10]
    assert against(runs, trials(0, 4, 5)).code == 0


@pytest.mark.parametrize(
    ("values", "verdict"), [((1, 0), "block"), ((5, 1), "block"), ((5, 4), "review")]
)
def test_in_a_small_suite_scores_that_fall_far_count_as_broken(values, verdict):
    before, after = (scores(*[value] * 4) for value in values)
    assert compare(before, after).verdict == verdict


def test_flaky_cases_are_named_where_they_fail_the_test_together():
    runs = [suite(100, range(run % 6, 30, 6)) for run in range(11)]
    result = against(runs, suite(100, [*range(30), 50]))
    assert (result.verdict, len(result.findings), result.ids("findings")[0]) == ("block", 11, "c50")


def test_the_pass_rate_can_fall_across_the_board_within_the_limit_for_a_case():
    before, after = trials(*[5] * 30), trials(*[4] * 30)
    assert compare(before, after, "--max-case-regression", 0.5).gates == ["alpha"]


def test_a_fall_gives_the_usual_mean_and_the_present_one():
    def run(first, second):
        return on_models(scores(*[first] * 10), scores(*[second] * 30))

    result = compare(run(4, 2), run(3.8, 1.8), "--max-case-regression", 1)
    assert result.gates == ["alpha"]
    assert "2.3" in result.reason
    assert "2.5" in result.reason


def test_trials_on_one_side_only():
    assert compare(trials(*["+"] * 3, "-"), trials(4, 4, 4, 1)).code == 0
    assert against([trials(9, 9, 9, 9, 5, of=10)] * 11, trials("-", *["+"] * 4)).code == 0


@pytest.mark.parametrize(("now", "verdict"), [(1, "block"), (2, "review")])
def test_in_a_small_suite_a_case_with_trials_broke_if_half_of_them_fail(now, verdict):
    before, after = trials(3, 3, 3, 1, of=3), trials(now, now, now, 0, of=3)
    assert compare(before, after, "--alpha", 0.0001).verdict == verdict


def test_one_model_among_many_that_cannot_reach_alpha_is_tested_at_full_strength():
    before = on_models(suite(), *[suite(failing=[0])] * 6)
    assert compare(before, on_models(suite(failing=range(6)), *[suite()] * 6)).gates == ["alpha"]


def test_trials_that_vary_only_in_the_candidate_show_no_noise():
    assert compare(trials(5, 5, 5), trials(4, 5, 5)).findings == {"c0": "dropped"}


def test_one_score_that_improves_does_not_excuse_another_that_drops():
    before, after = ([{"id": "a", "scores": {"x": x, "y": y}}] for x, y in ((1, 2), (2, 1)))
    assert compare(before, after).verdict == "review"


def test_trials_that_all_agree_still_count_where_no_case_improved():
    assert compare(trials(5, 5, 5, 5), trials(0, 5, 5, 5)).gates == ["alpha"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([trials(*[10] * 8, 9, of=10)], trials("-", "-", *["+"] * 7)),
        ([trials(*["+"] * 9)] * 3, trials(0, *[10] * 7, 9, of=10)),
        ([trials(*["+"] * 9), trials(*[10] * 8, 9, of=10)], trials("-", "-", *["+"] * 7)),
    ],
    ids=["baseline", "candidate", "history"],
)
def test_the_trials_of_any_one_run_add_evidence(before, after):
    assert against(before, after).gates == ["alpha"]


def test_in_a_small_suite_only_cases_that_passed_can_break():
    before, after = trials(3, 3, 1, 1, of=3), trials(0, 0, 0, 0, of=3)
    assert compare(before, after, "--alpha", 0.00001).verdict == "review"


@pytest.mark.parametrize("collapsed", [{}, {0: 0.0}])
def test_a_case_that_collapses_does_not_hide_the_fall_of_the_others(collapsed):
    before = [0.6 + number / 50 for number in range(10)]
    after = [collapsed.get(n, value - 0.02 - n % 3 / 500) for n, value in enumerate(before)]
    assert compare(scores(*before), scores(*after)).verdict == "block"


def test_two_trials_already_tell_more_than_one():
    others = ["++"] * 17
    result = compare(trials("++", "++", "++", *others), trials("--", "--", "--", *others))
    assert result.gates == ["alpha"]


def test_rounding_is_a_thousandth_of_the_scale_however_large_that_is():
    assert compare(scores(900, 700, 800), scores(899.5, 700, 800)).verdict == "pass"


def test_the_trials_of_scores_count_where_no_case_got_better():
    def run(*values):
        return [row | {"trial": trial} for row in scores(*values) for trial in range(2)]

    steady_cases = [0.9] * 17
    result = compare(run(0.9, 0.9, 0.9, *steady_cases), run(0.1, 0.1, 0.1, *steady_cases))
    assert result.gates == ["alpha"]


def test_a_fall_on_one_model_blocks_beside_a_model_that_never_moves():
    def run(seed, lower=0.0):
        return on_models(judged(seed, lower), judged(0))

    runs = [run(seed) for seed in range(1, 12)]
    assert against(runs, run(0, lower=0.05)).verdict == "block"


def test_half_of_a_small_suite_breaking_blocks_where_lower_is_better():
    settings = "[metrics.score]\ndirection = 'lower'"
    assert compare(scores(*[0] * 6), scores(1, 1, 1, 0, 0, 0), settings=settings).verdict == "block"


def test_a_case_that_now_fails_half_of_its_trials_counts_towards_half_of_a_small_suite():
    assert compare(trials(*[2] * 6, of=2), trials(1, 1, 1, 2, 2, 2, of=2)).verdict == "block"


def test_half_of_a_small_suite_breaking_is_left_to_a_limit_on_the_pass_rate():
    def run(failing):
        return suite(6, failing=failing, score=0.9)

    settings = "[metrics.passed]\nmax-regression = 1"
    assert compare(run([]), run(range(3)), settings=settings).verdict == "review"


def test_a_pass_flag_that_only_one_earlier_run_has_is_compared_with_that():
    with_flag = suite(6, score=1)
    assert compare(scores(*[1] * 6), with_flag, history=[with_flag]).verdict == "pass"


def test_an_added_case_on_a_metric_that_the_baseline_lacks_is_no_failure():
    added = {"case_id": "new", "scores": {"tone": 0}}
    assert compare(scores(1, 2), [*scores(1, 2), added]).findings == {}


def test_totals_are_left_to_their_limit_and_not_tested_as_cases():
    def totals(accuracy):
        return [{"suite": f"s{number}", "accuracy": accuracy, "n": 100} for number in range(3)]

    runs = [*[totals(0.8)] * 10, totals(0.7)]
    assert against(runs, totals(0.7), "--max-regression", 0.2).verdict == "pass"


def test_cases_that_always_pass_do_not_make_the_trials_of_others_look_steady():
    def chance(padding):
        always = [5] * padding
        result = compare(trials(3, 2, 5, 5, 5, *always), trials(3, 2, 3, 2, 1, *always))
        return result.report["noise"]["p_value"], result.findings

    assert chance(20) == chance(400)


def test_models_are_tested_together_even_if_one_of_them_never_dropped():
    def run(seed, lower=0.0):
        return on_models(judged(seed, lower), judged(seed + 50, lower), judged(0))

    result = against([run(seed) for seed in range(1, 12)], run(0, 0.03))
    assert 'The mean "score" got worse across the suite' in result.text


def test_trials_about_a_mean_of_1_show_the_noise_of_a_score():
    def run(first):
        return scores(first, *[0] * 9, trial=0) + scores(first, *[2] * 9, trial=1)

    assert compare(run(3), run(2.9)).verdict == "pass"


def test_a_findings_usual_value_keeps_its_sign_where_lower_is_better():
    before, after = ([{"id": "a", "scores": {"loss": value}}] for value in (0.2, 0.9))
    assert compare(before, after).report["findings"]["cases"][0]["usual"] == pytest.approx(0.2)
