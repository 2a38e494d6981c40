"""Serious cases, which block by themselves."""

import random

import pytest

from tests.command import compare, scores, suite
from tests.core.suites import against, flaky, judged, judged_runs, trials, with_record


@pytest.mark.parametrize(
    ("past", "kind"),
    [
        ("+++++++++++", "serious-broke"),
        ("+..........", "serious-broke"),
        ("+++----++++", "serious-broke"),
        ("+++--------", "serious-broke"),
        ("++---------", "serious-broke"),
        ("+----------", "serious-unsteady"),
        ("++--------+", "serious-unsteady"),
        ("++++-++++++", "serious-unsteady"),
        ("++++++++++-", "serious-unsteady"),
        ("-++++++++++", "serious-unsteady"),
        ("+++-+++-+++", "serious-unsteady"),
        ("+-+", "serious-unsteady"),
        ("+++-+-+-+++", None),
        ("--+++++++++", None),
        ("-----------", None),
        ("-", None),
    ],
)
def test_a_serious_failure_is_held_against_its_record(past, kind):
    result = against(with_record(past), flaky(1, failing=[0], critical=[0]))
    assert result.findings.get("c0") == kind
    verdicts = {"serious-broke": "block", "serious-unsteady": "review", None: "pass"}
    assert result.verdict == verdicts[kind]


def test_a_serious_case_that_passes_is_no_finding():
    assert against(with_record("++++-++++++"), flaky(1, critical=[0])).findings == {}


def test_with_only_a_score_and_no_history_any_drop_blocks():
    before, after = (scores(value, 1, severity="High") for value in (5, 4.9))
    assert compare(before, after).findings == {"c0": "serious-fell"}
    assert compare(after, before).verdict == "pass"


@pytest.mark.parametrize(
    ("value", "verdict"), [(4.5, "pass"), (3.5, "review"), (3, "review"), (2.5, "block")]
)
def test_with_only_a_score_it_must_fall_further_than_any_case_does(value, verdict):
    """The second case falls 2 below its usual 5, in one run of 11."""
    runs = [scores(5, 3 if run == 4 else 5, *[5] * 8, severity="High") for run in range(11)]
    runs[7] = scores(5, 5, 3.5, 3.5, *[5] * 6)
    result = against(runs, scores(value, *[5] * 9), "--alpha", 0)
    assert result.verdict == verdict


def test_beside_a_pass_a_score_asks_for_review_at_most():
    fields = {"passed": True, "severity": "High"}
    result = against(judged_runs(**fields), judged(0, values={0: 0.0}, **fields), "--alpha", 0)
    assert (result.verdict, result.findings) == ("review", {"c0": "serious-unsteady"})
    assert compare(scores(1, 1, **fields), scores(0.9, 1, **fields)).findings == {"c0": "dropped"}


@pytest.mark.parametrize(
    ("before", "now", "kind"),
    [(5, 4, "serious-broke"), (4, 0, "serious-broke"), (4, 3, "serious-unsteady"), (4, 4, None)],
)
def test_a_serious_case_with_trials(before, now, kind):
    runs = [trials(before, 5, 5, 4, critical=[0])] * 6
    assert against(runs, trials(now, 5, 5, 4), "--alpha", 0).findings.get("c0") == kind


def test_serious_findings_come_first():
    result = compare(suite(40, critical=[9]), suite(40, range(10)))
    assert result.ids("findings")[0] == "c9"


def test_losing_one_score_blocks_unless_the_case_is_known_to_have_failed():
    def run(passed, score):
        return suite(1, passed=passed, score=score, severity="High") + suite(score=1)[1:]

    assert compare(run(True, 1), run(True, None)).findings == {"c0": "serious-lost"}
    assert compare(run(False, 1), run(False, None)).findings == {"c0": "lost"}
    assert compare(run(False, 1), run(True, None)).findings == {"c0": "lost"}


def test_a_score_that_the_baseline_has_already_lost_does_not_block():
    runs = [scores(value, 5, severity="High") for value in (1, 5, 5, 5)]
    assert against(runs, scores(0.99, 5)).code == 0


def test_a_case_with_only_a_score_among_cases_that_pass_or_fail():
    before, after = (scores(value, severity="High") + suite(score=1)[1:] for value in (5, 4))
    assert compare(before, after).findings == {"c0": "serious-fell"}


def test_a_lost_score_does_not_block_where_passing_is_known():
    def run(passed, first, second):
        row = {"case_id": "c0", "passed": passed, "scores": {"a": first, "b": second}}
        return [row | {"severity": "High"}, *suite(scores={"a": 1, "b": 1})[1:]]

    assert compare(run(True, 1, 1), run(True, 0.9, None)).verdict == "review"
    assert compare(run(None, 1, 1), run(None, 1, None)).verdict == "block"


def test_one_huge_value_does_not_make_a_fall_to_nothing_rounding():
    before, after = (scores(1e4, value, 0.8, severity="High") for value in (0.8, 0))
    assert against([before] * 3, after).findings == {"c1": "serious-fell"}


def test_a_drop_that_is_deep_but_small_is_no_break_of_a_serious_case():
    def run(seed, first=None):
        rng = random.Random(seed)
        values = [8 + rng.choice((-0.2, 0.2)) for _ in range(11)]
        return scores(first or values[0], *values[1:], 0, passed=True, severity="High")

    runs = [run(seed) for seed in range(1, 12)]
    assert against(runs, run(0, first=7)).findings.get("c0") != "serious-unsteady"
    assert against(runs, run(0, first=5)).findings["c0"] == "serious-unsteady"


def test_a_serious_case_that_errored_only_in_the_baseline_is_no_finding():
    runs = [suite(critical=[0], errored=[0]), suite(critical=[0])]
    assert against(runs, suite(critical=[0])).verdict == "pass"


def test_two_failures_in_a_row_are_a_break_that_was_fixed_and_not_flakiness():
    result = against(with_record("+++--++++++"), flaky(0, failing=[0], critical=[0]))
    assert result.findings["c0"] == "serious-broke"


def test_a_case_that_the_baseline_lacks_takes_no_other_cases_severity():
    baseline = suite(critical=range(20))[1:]
    assert compare(baseline, suite(failing=[0]), history=[suite()] * 3).verdict == "review"


def test_with_only_scores_a_lost_one_blocks_though_another_dropped_within_noise():
    def run(first, second):
        row = {"case_id": "c0", "severity": "High", "scores": {"a": first, "b": second}}
        return [row, *suite(scores={"a": 1, "b": 1})[1:]]

    runs = [run(first, 1) for first in (1, 0.5, 1, 0.5)]
    assert against(runs, run(0.9, None)).findings == {"c0": "serious-lost"}


def test_one_more_failed_trial_of_a_known_failure_is_no_finding():
    runs = [trials(passes, 5, 5, 4, critical=[0]) for passes in (2, 3, 5, 5, 5)]
    assert "c0" not in against(runs, trials(1, 5, 5, 4), "--alpha", 0).findings


@pytest.mark.parametrize(("past", "critical"), [("+", []), ("+", [0]), ("++++-++++++", [0])])
def test_a_case_that_fails_and_scores_lower_is_rechecked_on_passing(past, critical):
    """Other cases fail too, so the failure is less deep than the drop in the score."""
    runs = [suite(failing=[0] * (mark == "-"), critical=critical, score=1) for mark in past]
    candidate = suite(1, failing=[0], score=0) + suite(failing=range(4), score=1)[1:]
    cases = against(runs, candidate).report["findings"]["cases"]
    metric = next(case["metric"] for case in cases if case["case_id"] == "c0")
    assert metric == "passed"
