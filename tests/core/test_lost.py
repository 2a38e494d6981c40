"""Cases, trials and totals that are added, lost or not run."""

import pytest

from tests.command import compare, scores, suite
from tests.core.suites import on_models, trials


@pytest.mark.parametrize(
    ("added", "findings"),
    [
        ({"passed": True}, {}),
        ({"passed": False}, {"new": "new-failure"}),
        ({"error": "503 from the provider"}, {"new": "lost"}),
    ],
)
def test_an_added_case(added, findings):
    result = compare(suite(), [*suite(), {"case_id": "new", **added}])
    assert (result.verdict, result.findings) == ("review" if findings else "pass", findings)


def test_an_added_model_that_fails_asks_for_review():
    result = compare(on_models(suite(), suite()), on_models(suite(), suite(), suite(failing=[3])))
    assert result.findings == {"c3": "new-failure"}


def test_the_default_allowance_holds_for_each_model():
    before = on_models(*[suite()] * 4)
    assert compare(before, on_models(*[suite(19)] * 4)).gates == []
    assert compare(before, on_models(*[suite(19)] * 4), "--max-lost", 3).gates == ["max-lost"]
    assert compare(before, on_models(suite(16), *[suite()] * 3)).gates == ["max-lost"]


def test_cases_that_the_baseline_did_not_score_are_not_lost():
    before = suite(errored=range(17, 20))
    assert compare(before, suite(17), "--max-lost", 0).gates == []
    assert compare(before, before, "--max-lost", 0).gates == []


@pytest.mark.parametrize(
    ("marks", "cases", "verdict"),
    [("++++!", 1, "pass"), ("++!!!", 1, "review"), ("++++!", 15, "pass"), ("++++!", 16, "block")],
)
def test_an_errored_trial_is_its_share_of_a_lost_case(marks, cases, verdict):
    after = trials(*[marks] * cases, *[5] * (20 - cases))
    assert compare(trials(*[5] * 20), after).verdict == verdict


def test_trials_that_error_on_the_base_branch_too_are_not_lost():
    run = trials(*["++!!!"] * 20)
    assert compare(run, run).verdict == "pass"


@pytest.mark.parametrize(("cases", "verdict"), [(500, "pass"), (499, "review"), (3, "block")])
def test_a_total_over_fewer_cases_has_lost_the_others(cases, verdict):
    assert compare({"accuracy": 0.9, "n": 500}, {"accuracy": 0.9, "n": cases}).verdict == verdict


@pytest.mark.parametrize("side", [0, 1])
def test_an_aborted_run_blocks(side):
    def log(status):
        samples = [{"id": "a", "input": "q", "target": "t", "scores": {"match": {"value": "C"}}}]
        return {"status": status, "eval": {"task": "t"}, "plan": {}, "samples": samples}

    runs = [log("success"), log("success")]
    runs[side] = log("cancelled")
    assert compare(*runs).gates == compare(*runs, "--partial").gates == ["incomplete-run"]


def test_with_partial_absent_cases_are_not_run():
    result = compare(suite(100, critical=[50, 60]), suite(22), "--partial")
    assert (result.verdict, result.counts) == ("pass", {"unchanged": 22})
    assert result.report["subset"] == {"ran": 22, "of": 100, "serious_not_run": 2}
    assert "22 of 100" in result.reason


def test_partial_excuses_no_error():
    assert compare(suite(100), suite(22, errored=range(5)), "--partial").gates == ["max-lost"]


def test_partial_excuses_only_the_metrics_of_cases_that_did_not_run():
    other = {"case_id": "x", "scores": {"tone": 1}}
    assert compare([*scores(1), other], scores(1), "--partial").verdict == "pass"
    assert compare(scores(1, 1, scores={"tone": 1}), scores(1), "--partial").verdict == "review"


@pytest.mark.parametrize(
    ("before", "added", "verdict"),
    [((1, 1), 0, "review"), ((1, 0), 0, "review"), ((1, 0), 0.5, "pass"), ((1, 1), 1, "pass")],
)
def test_an_added_case_with_only_a_score_fails_at_the_bottom_of_the_scale(before, added, verdict):
    assert compare(scores(*before), scores(*before, added)).verdict == verdict


def test_a_share_of_lost_cases_on_the_limit_passes():
    assert compare(suite(1000), suite(971), "--max-lost", "2.9%").gates == []


def test_errored_trials_count_once_and_not_where_accepted():
    before = trials(*[5] * 20)
    assert compare(before, trials(*["!!!!!"] * 3, *[5] * 17)).gates == []
    entry = '[[accept]]\ncase = "*"\nreason = "New policy"'
    assert compare(before, trials(*["+!!!!"] * 20), settings=entry).verdict == "pass"


def test_a_smaller_total_may_be_accepted_or_partial_and_a_larger_one_offsets_nothing():
    def totals(*counts):
        return {f"suite_{n}": {"accuracy": 0.9, "n": count} for n, count in enumerate(counts)}

    entry = '[[accept]]\ncase = "suite_0"\nreason = "New policy"'
    assert compare(totals(100, 100), totals(90, 100)).gates == []
    assert compare(totals(100, 100), totals(89, 200)).gates == ["max-lost"]
    assert compare(totals(100, 100), totals(50, 100), settings=entry).verdict == "pass"
    assert compare(totals(100, 100), totals(50, 100), "--partial").verdict == "pass"


def test_an_error_on_one_metric_makes_a_case_a_suspect():
    def run(first):
        return [
            {"id": "a", "scores": {"x": first, "y": 1}},
            {"id": "b", "scores": {"x": 1, "y": 1}},
        ]

    assert compare(run(1), run(float("nan")), "--max-lost", 1).ids("suspects") == ["a"]


def test_partial_excuses_no_metric_that_one_case_which_ran_had():
    before = scores(1, scores={"tone": 1}) + scores(1, 1, 1)[1:]
    assert "could not" in compare(before, scores(1, 1), "--partial", "--max-lost", 5).text


def test_a_case_whose_trials_all_errored_is_not_also_counted_by_its_trials():
    after = trials(*["!!!!!"] * 2, *["++++!"] * 5, *[5] * 13)
    assert compare(trials(*[5] * 20), after).gates == []


def test_a_total_counts_as_its_cases_and_no_more():
    before, after = ({"accuracy": 0.9, "n": cases} for cases in (99, 89))
    assert compare(before, after, "--max-lost", "10%").gates == ["max-lost"]


def test_with_nothing_left_to_compare_a_limit_on_cost_is_idle():
    entry = '[[accept]]\ncase = "*"\nreason = "A new suite"'
    after = [{"id": "new", "passed": True}]
    assert compare(suite(), after, "--max-cost-increase", 5, settings=entry).code == 0


@pytest.mark.parametrize(("lost", "gates"), [(1, []), (2, ["max-lost"])])
def test_a_share_of_lost_cases_is_of_those_that_the_baseline_scored(lost, gates):
    before, after = suite(errored=range(10)), suite(errored=range(10 + lost))
    assert compare(before, after, "--max-lost", "10%").gates == gates


def test_each_of_two_models_has_its_own_allowance():
    before, after = on_models(suite(8), suite(8)), on_models(suite(8), suite(5))
    assert compare(before, after).gates == ["max-lost"]


@pytest.mark.parametrize("before", ["++", "!!"])
def test_errors_in_half_of_a_cases_trials_are_a_finding(before):
    others = ["++"] * 9
    history = [trials("++", *others)]
    result = compare(trials(before, *others), trials("+!", *others), history=history)
    assert result.findings == {"c0": "lost"}


def test_an_added_case_that_passes_is_no_finding_for_a_low_score():
    before = scores(0.5, 0.9, passed=True)
    assert compare(before, scores(0.5, 0.9, 0.1, passed=True)).verdict == "pass"


def test_an_added_case_fails_if_any_of_its_trials_does():
    result = compare(trials("++", "--"), trials("++", "--", "+-"))
    assert result.findings == {"c2": "new-failure"}


def test_errored_trials_lose_nothing_where_the_baseline_had_no_result():
    assert compare(trials("!!", "++"), trials("+!", "++"), "--max-lost", 0).gates == []


def test_a_count_of_cases_that_only_one_side_gives_loses_nothing():
    with_count, without = {"accuracy": 0.9, "n": 100}, {"accuracy": 0.9}
    assert compare(with_count, without).verdict == compare(without, with_count).verdict == "pass"


@pytest.mark.parametrize(("limit", "gates"), [("34%", []), ("33%", ["max-lost"])])
def test_a_model_whose_cases_are_all_gone_counts_as_its_cases_and_no_more(limit, gates):
    before = on_models(suite(4), suite(4), suite(4))
    after = on_models(suite(4), suite(4), [{"case_id": "new", "passed": True}])
    assert compare(before, after, "--max-lost", limit).gates == gates


def test_errored_trials_that_together_block_are_counted_and_run_again():
    result = compare(trials(*[5] * 20), trials(*["++++!"] * 16, *[5] * 4))
    assert "includes 16 errored trials" in result.reason
    assert len(result.ids("suspects")) == 16


def test_with_nothing_in_common_a_few_errors_are_not_called_the_cause():
    after = [{"id": "new", "passed": True}, {"id": "other", "error": "503 from the provider"}]
    entry = '[[accept]]\ncase = "*"\nreason = "A new suite"'
    assert compare(suite(), after, settings=entry).verdict == "not-compared"
