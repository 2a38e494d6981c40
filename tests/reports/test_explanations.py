"""The headline says what happened, and its advice works."""

import pytest

from eval_compare.settings import PLACEHOLDER_REASON
from tests.command import compare, suite
from tests.core.suites import against, judged, judged_runs, on_models, steady
from tests.reports.test_comment import accept_entries, in_the_open, pasted

SCORE_IN_EVERY_CASE = {"case": "*", "metric": "score"}


def with_entries_pasted(result, base_runs, candidate, *flags):
    settings = pasted(result.markdown).replace(PLACEHOLDER_REASON, "The judge is stricter")
    return against(base_runs, candidate, *flags, settings=settings)


@pytest.mark.parametrize("runs", [1, 11])
@pytest.mark.parametrize("flags", [(), ("--max-regression", "0.02")])
def test_a_fall_across_the_suite_has_one_entry_which_answers_it(runs, flags):
    base_runs, candidate = judged_runs(runs), judged(99, lower=0.1)
    result = against(base_runs, candidate, *flags)
    assert result.verdict == "block"
    assert result.reason.startswith('The mean "score"')
    assert "reaches every case" in in_the_open(result.markdown)
    assert accept_entries(result.markdown) == [SCORE_IN_EVERY_CASE]
    assert "accepts any drop on its metric" in result.markdown
    assert with_entries_pasted(result, base_runs, candidate, *flags).verdict == "pass"


def test_the_entry_for_a_fall_of_one_model_names_that_model():
    base_runs = [on_models(judged(seed), judged(50 + seed)) for seed in range(11)]
    result = against(base_runs, on_models(judged(97, lower=-0.01), judged(99, lower=0.1)))
    assert accept_entries(result.markdown) == [SCORE_IN_EVERY_CASE | {"model": "m1"}]


def test_a_fall_that_broken_cases_explain_has_entries_for_those_cases_only():
    candidate = judged(99, values=dict.fromkeys(range(8), 0.0))
    result = against(judged_runs(), candidate, "--max-regression", "0.02")
    assert result.gates == ["max-regression"]
    assert {entry["case"] for entry in accept_entries(result.markdown)} == {
        f"c{number}" for number in range(8)
    }


def test_a_new_judge_leads_the_headline():
    result = against(judged_runs(grader="Judge A"), judged(99, lower=0.15, grader="Judge B"))
    assert result.reason.startswith("The grader was edited in 60 cases")
    assert "got worse across the suite" in result.reason


def test_the_order_of_rows_does_not_choose_which_edited_cases_are_named():
    baseline, candidate = suite(grader="Judge A"), suite(grader="Judge B")
    assert compare(baseline, candidate).report == compare(baseline, candidate[::-1]).report


def test_one_broken_case_is_explained_in_counts_and_only_once():
    verdict = against(steady(), suite(failing=[0])).report["verdict"]
    assert "It passed all 11 runs of the base branch" in verdict["reason"]
    assert verdict["other_reasons"] == []


def test_a_block_is_not_followed_by_a_doubt_about_the_same_case():
    result = against(steady(critical=[0]), suite(failing=[0], critical=[0]))
    assert result.verdict == "block"
    assert result.report["verdict"]["other_reasons"] == []


def test_cases_that_recovered_are_not_counted_as_broken():
    result = against(steady(size=100), suite(100, failing=range(60)), rechecks=[suite(10)])
    assert result.reason.startswith("50 cases")
    assert "60" not in result.reason


def test_a_confirmed_case_that_passed_a_recheck_did_not_keep_failing():
    rechecks = [suite(1, output="Yes"), *[suite(1, failing=[0], latency_ms=n) for n in (1, 2, 3)]]
    result = against(steady(), suite(failing=[0]), rechecks=rechecks)
    assert result.findings == {"c0": "confirmed"}
    assert "too often to be bad luck" in result.reason


def test_broken_cases_that_a_limit_lets_through_are_told_with_that_cause():
    candidate = judged(99, values={0: 0, 1: 0, 2: 0})
    result = against(judged_runs(), candidate, "--max-regression", "0.2")
    assert "11 runs of the base branch" in result.reason
    assert "The noise gate is off" in in_the_open(result.markdown)


def test_a_mean_under_the_floor_has_a_next_step():
    result = compare(suite(failing=[0]), suite(failing=[0]), "--fail-under", "1")
    assert "--fail-under" in result.report["verdict"]["next_steps"][0]


def test_an_added_case_that_errored_has_lost_nothing():
    assert "is new and errored" in compare(suite(), suite(21, errored=[20])).reason


def test_a_case_that_is_accepted_on_one_model_and_blocks_on_another_is_told_apart():
    base_runs = [on_models(run, run) for run in steady()]
    broken = suite(failing=[0, 1])
    settings = '[[accept]]\ncase = "c?"\nmodel = "m0"\nreason = "It is a smaller model"'
    result = against(base_runs, on_models(broken, broken), settings=settings)
    assert result.verdict == "block"
    assert 'the change in 2 cases ("c0", "c1"), on "m0"' in result.text
