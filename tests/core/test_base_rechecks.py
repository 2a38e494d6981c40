"""Results of the base commit that are made now, and what they do to the verdict."""

import pytest

from tests.command import compare, put, suite
from tests.core.suites import judged, judged_runs, only, steady
from tests.core.test_identity import inspect_log


@pytest.fixture
def judge(tmp_path):
    def judged_with(runs, candidate, rechecks, on_base, *flags):
        for number, run in enumerate(on_base):
            flags += ("--base-recheck", tmp_path / put(tmp_path, f"base-{number}", run))
        return compare(runs[0], candidate, *flags, history=runs[1:], rechecks=rechecks)

    return judged_with


def of_c0(marks):
    return [suite(1, failing=[0] * (mark == "-")) for mark in marks]


@pytest.mark.parametrize(
    ("base_runs", "on_base", "verdict", "kind", "is_asked_for"),
    [
        (1, "", "review", "failed-again", True),
        (1, "++", "block", "confirmed", True),
        (1, "+++", "block", "confirmed", False),
        (1, "--", "review", "outside", False),
        (11, "", "block", "confirmed", True),
        (11, "-", "review", "outside", True),
        (11, "--", "review", "outside", False),
        (11, "-+++", "review", "failed-again", True),
    ],
)
def test_the_base_commit_tells_whose_fault_it_is(
    judge, base_runs, on_base, verdict, kind, is_asked_for
):
    result = judge(steady(base_runs), suite(failing=[0]), of_c0("----"), of_c0(on_base))
    assert (result.verdict, result.findings) == (verdict, {"c0": kind})
    assert result.ids("base_suspects") == ["c0"] * is_asked_for


def test_a_case_that_is_flaky_on_both_sides_is_no_finding(judge):
    result = judge([suite(failing=[5, 6])], suite(failing=[0, 6]), of_c0("+-"), of_c0("-+"))
    assert (result.verdict, result.findings) == ("pass", {})


def test_a_real_break_blocks_beside_those_of_the_provider(judge):
    broken, on_base = suite(failing=range(3)), suite(3, failing=range(2))
    result = judge(steady(3), broken, [broken[:3]] * 3, [on_base] * 3)
    assert result.findings == {"c2": "confirmed", "c0": "outside", "c1": "outside"}


def test_a_failure_on_the_base_commit_never_lifts_the_block_of_a_serious_case(judge):
    result = judge(steady(critical=[0]), suite(failing=[0]), of_c0("--"), of_c0("---"))
    assert (result.verdict, result.findings) == ("block", {"c0": "confirmed"})


@pytest.mark.parametrize("other", [{"model": "other"}, {"expected": "b"}, {"input": "other"}])
def test_a_base_result_counts_only_for_the_baselines_own_test(judge, other):
    test = {"model": "m", "input": "q", "expected": "a"}
    broken = suite(failing=[0], **test)
    on_base = [suite(1, failing=[0], **test | other)] * 2
    assert judge(steady(**test), broken, [broken[:1]] * 2, on_base).verdict == "block"


@pytest.mark.parametrize(("fails_there", "asked_for"), [(range(4), 40), ([], 4)])
def test_a_few_cases_are_tried_before_the_whole_suite(judge, fails_there, asked_for):
    runs, broken = steady(size=40), suite(40, range(12))
    assert judge(runs, broken, [], []).ids("base_suspects") == ["c0", "c1", "c10", "c11"]
    few = only(suite(40, [0, 1, 10, 11][: len(fails_there)]), 0, 1, 10, 11)
    assert len(judge(runs, broken, [], [few]).ids("base_suspects")) == asked_for


@pytest.mark.parametrize(("critical", "verdict"), [([], "review"), ([0], "block")])
def test_where_the_whole_base_commit_is_down_the_candidate_is_compared_with_that(
    judge, critical, verdict
):
    down = suite(40, range(12), critical)
    result = judge(steady(size=40, critical=critical), down, [], [down])
    assert (result.verdict, result.counts) == (verdict, {"unchanged": 40})
    assert "outside this change" in result.text


@pytest.mark.parametrize(("lower_there", "verdict"), [(0.06, "review"), (0, "block")])
def test_a_fall_of_the_scores_is_held_against_a_whole_base_run(judge, lower_there, verdict):
    flags = ("--max-case-regression", 1)
    assert len(judge(judged_runs(), judged(0, 0.06), [], [], *flags).ids("base_suspects")) == 60
    result = judge(judged_runs(), judged(0, 0.06), [], [judged(20, lower_there)], *flags)
    assert (result.verdict, result.ids("base_suspects")) == (verdict, [])


def test_with_no_history_one_base_result_shows_that_a_score_jitters(judge):
    first = judge([judged(3)], judged(4), [], [])
    [case] = first.ids("base_suspects")
    result = judge([judged(3)], judged(4), [], [only(judged(5), int(case[1:]))])
    assert (first.verdict, result.verdict) == ("review", "pass")


def test_a_quiet_pull_request_asks_for_nothing(judge):
    assert judge(steady(), suite(), [], []).ids("base_suspects") == []


def test_a_base_result_counts_where_the_change_edits_the_prompt_that_all_inputs_share(judge):
    def log(prompt, failing=(), numbers=range(10)):
        cases = [(f"{prompt}: q{number}", "I" if number in failing else "C") for number in numbers]
        return inspect_log(*cases)

    again, on_base = log("Reply", [0], [0]), log("Answer", [0], [0])
    result = judge([log("Answer")] * 11, log("Reply", [0]), [again] * 2, [on_base] * 2)
    assert result.verdict == "review"
