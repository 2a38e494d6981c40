import pytest

from tests.command import compare, scores, suite


def test_two_fixes_do_not_offset_a_critical_regression():
    result = compare(suite(4, failing=[0, 1], critical=[2]), suite(4, failing=[2], critical=[2]))
    rate = result.report["pass_rate"]
    assert (rate["baseline"], rate["candidate"], rate["delta"]) == (0.5, 0.75, 0.25)
    assert (result.code, result.verdict, result.report["verdict"]["serious_regressions"]) == (
        2,
        "block",
        1,
    )
    assert result.ids("fixed") == ["c0", "c1"]


def row(passed=None, **values):
    return {"case_id": "x", "passed": passed, "scores": {"a": 1, "b": 1} | values}


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        (row(True), row(False, a=2), "regressed"),
        (row(False), row(True, a=0), "improved"),
        (row(True), row(True, a=2, b=0), "regressed"),
        (row(True), row(True, a=0, b=None), "regressed"),
        (row(True), row(True, a=2, b=None), "unscored"),
        (row(True), row(True, a=float("nan")), "unscored"),
        (row(True), row(True, a=float("inf")), "unscored"),
        (row(True), row(False) | {"error": "timeout"}, "unscored"),
        (row(True), row(True, a=2), "improved"),
        (row(True), row(True, a=1 - 1e-10), "unchanged"),
    ],
)
def test_the_first_rule_that_fits_gives_the_status(before, after, status):
    steady = row(True) | {"case_id": "steady"}
    counts = compare([before, steady], [after, steady]).report["counts"]
    assert counts[status] == 1 + (status == "unchanged")


def test_added_removed_and_unscored_cases_are_left_out_of_every_mean():
    after = [
        *scores(4, 4, 1)[:2],
        {"case_id": "c2", "error": "down"},
        {"case_id": "new", "score": 0},
    ]
    result = compare(scores(4, 4, 1, 1), after, "--max-lost", "2")
    assert result.counts == {"unchanged": 2, "unscored": 1, "added": 1, "removed": 1}
    assert result.report["matched"] == 3
    assert result.report["models"][0]["metrics"]["score"]["delta"] == 0
    assert result.verdict == "review"


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ("High", "Low", "block"),
        ("Low", "CRITICAL", "block"),
        ("Sev1", "Sev1", "block"),
        ("Moderate", "minor", "review"),
        (None, None, "review"),
    ],
)
def test_severity_on_either_side_counts(before, after, verdict):
    result = compare(suite(severity=before), suite(failing=[3], severity=after))
    assert result.verdict == verdict
    assert ("not on the scale" in result.text) == (before == "Sev1")


@pytest.mark.parametrize("after", [suite()[1:], suite(errored=[0])], ids=["removed", "unscored"])
def test_losing_a_serious_case_that_passed_blocks(after):
    assert compare(suite(critical=[0]), after).verdict == "block"
    assert compare(suite(critical=[0], failing=[0]), after).verdict == "review"


def test_a_known_serious_failure_is_named_and_does_not_move_the_verdict():
    result = compare(suite(failing=[0], critical=[0]), suite(failing=[0], critical=[0]))
    assert (result.verdict, result.report["verdict"]["still_failing_serious"]) == ("pass", 1)
    assert '"c0"' in result.reason


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        (suite(failing=[0]), suite(failing=[0], critical=[0]), "now marked as serious"),
        (suite(score=1), suite(), "could not be compared"),
        (suite(errored=range(8)), suite(), "baseline has errors on 8 cases"),
    ],
)
def test_what_else_asks_for_review(before, after, reason):
    result = compare(before, after)
    assert (result.code, result.verdict) == (0, "review")
    assert reason in result.reason


@pytest.mark.parametrize(
    ("fail_on", "codes"), [("block", [0, 0, 2]), ("REVIEW", [0, 2, 2]), ("never", [0, 0, 0])]
)
def test_fail_on_chooses_which_verdicts_exit_with_2(fail_on, codes):
    runs = [suite(failing=failing, critical=[0]) for failing in ([], [1], [0])]
    assert [compare(runs[0], run, "--fail-on", fail_on).code for run in runs] == codes


def test_regressions_are_listed_by_severity_then_drop_then_id():
    after = scores(4, 1, 4, 4.9)
    after[3]["severity"] = "Medium"
    assert compare(scores(5, 5, 5, 5), after).ids("regressed") == ["c3", "c1", "c0", "c2"]


def test_flags_are_counted_over_matched_pairs():
    after = [*suite(2), {"case_id": "new", "passed": True, "flags": ["missed"]}]
    result = compare([*suite(1, flags=["missed"]), *suite(2)[1:]], after)
    assert result.report["flag_deltas"] == {"missed": {"baseline": 1, "candidate": 0, "delta": -1}}


def test_differing_suites_give_a_warning():
    [warning] = compare(scores(1, suite="v1"), scores(1, suite="v2")).report["warnings"]
    assert warning == 'The suites differ: the baseline ran "v1" and the candidate "v2".'


@pytest.mark.parametrize(
    ("after", "message"),
    [
        ([{"id": "other", "passed": True}], "No case is in both runs"),
        (suite(errored=range(20)), "Nothing in the candidate"),
        (scores(1, 1), "is scored on both sides"),
    ],
)
def test_comparing_nothing_is_an_error(after, message):
    result = compare(suite(), after, "--fail-on", "never")
    assert (result.code, result.report["code"]) == (1, "nothing-compared")
    assert message in result.text


@pytest.mark.parametrize("order", [1, -1])
def test_an_added_case_is_held_against_the_worst_case_and_not_the_worst_trial(order):
    uneven = [{"case_id": "c0", "trial": n, "score": score} for n, score in enumerate((0.9, 0.1))]
    before = [*uneven[::order], {"case_id": "c1", "trial": 0, "score": 0.9}]
    added = {"case_id": "c2", "trial": 0, "score": 0.4}
    assert compare(before, [*before, added]).findings == {"c2": "new-failure"}
