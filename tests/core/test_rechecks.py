"""Rechecks: suspects, and what further results do to the verdict."""

import pytest

from tests.command import compare, scores, suite
from tests.core.suites import (
    against,
    flaky,
    flaky_runs,
    judged,
    judged_runs,
    only,
    steady,
    trials,
    with_record,
)


def tries(marks, *cases):
    """One recheck of these cases for each mark: + passes, - fails, ! errors."""
    runs = {"+": suite(100), "-": suite(100, range(100)), "!": suite(100, errored=range(100))}
    return [only(runs[mark], *cases) for mark in marks]


def noisy_runs():
    """Two cases fail in each base run that fail in no other."""
    return [suite(100, [50 + run, 70 + run]) for run in range(11)]


@pytest.mark.parametrize(
    ("marks", "verdict", "kind", "suspects"),
    [
        ("", "pass", None, ["c0"]),
        ("+", "pass", None, []),
        ("-", "review", "failed-again", ["c0"]),
        ("--", "block", "confirmed", []),
        ("-++", "review", "failed-again", []),
        ("!", "review", "broke", ["c0"]),
        ("!!", "review", "broke", ["c0"]),
    ],
)
def test_one_ordinary_case_in_a_noisy_suite(marks, verdict, kind, suspects):
    result = against(noisy_runs(), suite(100, [0]), rechecks=tries(marks, 0))
    assert (result.verdict, result.findings.get("c0")) == (verdict, kind)
    assert result.ids("suspects") == suspects
    assert result.counts.get("removed") is None


def test_in_a_quiet_suite_one_recheck_confirms():
    result = against(steady(), suite(failing=[0]), rechecks=tries("-", 0))
    assert (result.verdict, result.report["verdict"]["confirmed"]) == ("block", True)
    assert result.report["rechecks"]["case_runs"] == 1


def test_a_cleared_case_stays_listed_with_its_tally():
    result = against(steady(), suite(failing=[0]), rechecks=tries("++", 0))
    assert (result.verdict, result.ids("excused"), result.tallies) == (
        "pass",
        ["c0"],
        {"c0": (1, 3)},
    )


@pytest.mark.parametrize(("marks", "verdict"), [("--", "review"), ("----", "block")])
def test_with_no_history_only_failing_every_try_confirms(marks, verdict):
    assert compare(suite(6), suite(6, failing=[0]), rechecks=tries(marks, 0)).verdict == verdict


def test_with_no_history_a_noisy_suite_confirms_nothing():
    result = compare(suite(40, [5, 6, 7]), suite(40, [0]), rechecks=tries("----", 0))
    assert result.verdict == "review"


@pytest.mark.parametrize(
    ("marks", "verdict", "open_"),
    [
        ("", "block", True),
        ("+", "pass", False),
        ("!", "block", True),
        ("-", "block", True),
        ("-+", "block", True),
        ("-++", "review", False),
        ("--", "block", False),
    ],
)
def test_a_serious_case_blocks_while_it_fails_most_tries(marks, verdict, open_):
    result = against(noisy_runs(), suite(100, [0], critical=[0]), rechecks=tries(marks, 0))
    assert (result.verdict, result.ids("suspects") == ["c0"]) == (verdict, open_)


@pytest.mark.parametrize("past", ["-++++++++++", "-----------"])
def test_what_the_baseline_fails_never_blocks(past):
    candidate = flaky(1, failing=[0], critical=[0])
    assert against(with_record(past), candidate, rechecks=tries("------", 0)).code == 0


def test_a_case_is_confirmed_against_its_own_record():
    result = against(
        with_record("++-++++-+++", critical=()), flaky(1, failing=[0]), rechecks=tries("--", 0)
    )
    assert result.code == 0


def test_cases_that_fail_half_the_time_are_confirmed_together():
    candidate = suite(100, range(4))
    rechecks = [only(suite(100, failing), 0, 1, 2, 3) for failing in ([0, 1], [2], [0, 2])]
    result = against(noisy_runs(), candidate, rechecks=rechecks)
    assert result.findings == dict.fromkeys(["c0", "c2", "c1"], "confirmed")


def test_cases_that_recovered_stay_suspects_while_others_fail_again():
    rechecks = [only(suite(100, [0]), 0, 1, 2)]
    result = against(noisy_runs(), suite(100, range(3)), rechecks=rechecks)
    assert result.ids("suspects") == ["c0", "c1", "c2"]


def test_a_block_by_bad_luck_is_lifted():
    candidate = flaky(0, failing=range(4))
    assert against(flaky_runs(), candidate).verdict == "block"
    result = against(flaky_runs(), candidate, rechecks=tries("+", *range(4)))
    assert (result.verdict, result.ids("suspects")) == ("pass", [])
    assert compare(suite(4), suite(4, range(3)), rechecks=tries("+", 0, 1, 2)).verdict == "pass"


def test_nothing_is_a_suspect_where_no_result_can_change_the_verdict():
    assert against(flaky_runs(), flaky(1)).ids("suspects") == []
    assert compare(suite(), suite(failing=[0]), "--max-regression", 0).ids("suspects") == []
    assert compare(suite(critical=[19]), suite(19, [0])).ids("suspects") == []
    assert compare(judged(3), judged(4)).ids("suspects") == []


@pytest.mark.parametrize(
    "other",
    [
        {"model": "other"},
        {"input": "other"},
        {"expected": "other"},
        {"grader": "other"},
        {"cached": True},
    ],
)
def test_a_result_counts_only_for_the_very_same_test(other):
    test = {"model": "m", "input": "q", "expected": "a", "grader": "judge"}
    before, after = suite(critical=[0], **test), suite(failing=[0], **test)
    assert compare(before, after, rechecks=[suite(1, **test)]).verdict == "pass"
    result = compare(before, after, rechecks=[suite(1, **test | other)])
    assert result.verdict == "block"
    assert "recheck-0" in " ".join(result.report["warnings"])


def test_a_recheck_that_numbers_its_cases_afresh_pairs_by_input():
    def run(texts, failing=""):
        return [
            {"id": number, "input": text, "passed": text not in failing, "severity": "High"}
            for number, text in enumerate(texts, 1)
        ]

    assert compare(run("abc"), run("abc", "c"), rechecks=[run("c")]).verdict == "pass"
    assert compare(run("abc"), run("abc", "a"), rechecks=[run("c")]).verdict == "block"


def test_a_recheck_without_the_doubtful_metric_clears_nothing():
    def run(**values):
        return [{"id": "a", "severity": "High", "scores": values}]

    assert compare(run(a=1, b=1), run(a=0, b=1), rechecks=[run(b=1)]).verdict == "block"
    assert compare(run(a=1, b=1), run(a=0, b=1), rechecks=[run(a=1, b=1)]).verdict == "pass"


@pytest.mark.parametrize(("again", "verdict"), [(0.05, "block"), (0.58, "pass")])
def test_a_score_is_confirmed_or_cleared(again, verdict):
    result = against(judged_runs(), judged(0, values={0: 0.0}), rechecks=[scores(again)] * 3)
    assert result.verdict == verdict


@pytest.mark.parametrize(
    ("marks", "verdict"),
    [("", "block"), ("!", "block"), ("+", "pass"), ("-", "block"), ("-+", "pass")],
)
def test_an_errored_case_gets_its_first_result_from_a_recheck(marks, verdict):
    result = compare(suite(critical=[0]), suite(errored=[0]), rechecks=tries(marks, 0))
    assert (result.verdict, result.ids("suspects")) == (verdict, ["c0"] * (verdict == "block"))


@pytest.mark.parametrize("part", ["expected", "grader"])
@pytest.mark.parametrize(("text", "findings"), [("Strict", {}), ("Lax", {"c0": "edited"})])
def test_a_result_in_an_errors_place_brings_the_test_that_the_error_left_out(part, text, findings):
    before = suite(**{part: "Strict"})
    errored = [*suite(1, errored=[0]), *before[1:]]
    assert compare(before, errored, rechecks=[suite(1, **{part: text})]).findings == findings


def test_errored_trials_are_suspects_too():
    before, after = trials(*[5] * 8), trials(*["+!!!!"] * 8)
    assert len(compare(before, after).ids("suspects")) == 8
    assert compare(before, after, rechecks=[before]).verdict == "pass"


def test_a_serious_case_that_fails_only_the_rechecks_blocks():
    runs, candidate = steady(critical=[0]), suite()
    assert against(runs, candidate, rechecks=tries("-", 0)).verdict == "pass"
    assert against(runs, candidate, rechecks=tries("--", 0)).verdict == "block"


def test_a_recheck_that_names_a_model_is_not_of_a_candidate_that_names_none():
    result = compare(suite(critical=[0]), suite(failing=[0]), rechecks=[suite(1, model="other")])
    assert result.verdict == "block"


def test_a_case_that_keeps_failing_says_so_though_it_is_not_confirmed():
    result = compare(suite(), suite(failing=[0]), rechecks=tries("---", 0))
    assert (result.findings, result.tallies) == ({"c0": "failed-again"}, {"c0": (4, 4)})


def test_a_recheck_with_an_id_made_up_for_it_pairs_by_input():
    def run(rows, name):
        return [
            row | {"case_id": f"{name}-{row['case_id']}-x", "input": row["case_id"]} for row in rows
        ]

    before, after = run(suite(critical=[0]), "a"), run(suite(failing=[0]), "a")
    assert compare(before, after, rechecks=[run(suite(1), "b")]).verdict == "pass"


@pytest.mark.parametrize("order", [1, -1])
def test_the_worst_trial_of_a_recheck_takes_an_errors_place(order):
    def run(*values):
        return [{"id": "a", "trial": n, "score": value} for n, value in enumerate(values)]

    result = compare(run(0.5, 0.5), run(float("nan"), 0.5), rechecks=[run(0.1, 0.9)[::order]])
    assert result.counts == {"regressed": 1}


def test_a_few_errored_trials_that_decide_nothing_are_not_run_again():
    assert compare(trials(*[5] * 20), trials("++++!", *[5] * 19)).ids("suspects") == []


def test_the_baselines_own_file_is_no_recheck():
    result = compare(suite(critical=[0]), suite(failing=[0]), "--recheck", "baseline.jsonl")
    assert result.verdict == "block"


def test_an_errored_recheck_of_a_case_that_fails_now_and_then_changes_nothing():
    runs = noisy_runs()
    runs[3][0]["passed"] = False
    assert against(runs, suite(100, [0]), rechecks=tries("!", 0)).verdict == "pass"


def test_with_no_history_a_break_among_jitter_is_confirmed_and_the_jitter_is_not_run_again():
    def run(seed, broken=False):
        rows = judged(seed, size=6, passed=True)
        return [rows[0] | {"passed": not broken}, *rows[1:]]

    rechecks = []
    for seed in range(3, 7):
        assert compare(run(1), run(2, broken=True), rechecks=rechecks).ids("suspects") == ["c0"]
        rechecks.append(run(seed, broken=True)[:1])
    assert compare(run(1), run(2, broken=True), rechecks=rechecks).findings["c0"] == "confirmed"


def test_a_small_drop_that_comes_again_is_not_called_a_failure():
    before, after = scores(0.87, 0.5, 0.2, 0.9), scores(0.85, 0.55, 0.25, 0.95)
    assert compare(before, after, rechecks=[scores(0.85)]).findings == {"c0": "dropped"}


def test_an_accepted_case_may_fail_every_recheck():
    accept = '[[accept]]\ncase = "c0"\nreason = "The policy changed"'
    broken = suite(failing=[0])
    result = against(steady(), broken, rechecks=[only(broken, 0)] * 3, settings=accept)
    assert (result.verdict, result.tallies) == ("pass", {})


@pytest.mark.parametrize(("others", "verdict"), [(2, "pass"), (4, "block")])
def test_a_block_stays_if_a_second_whole_run_is_also_worse_than_usual(others, verdict):
    second = suite(100, range(20, 20 + others))
    assert against(noisy_runs(), suite(100, range(8)), rechecks=[second]).verdict == verdict


def test_an_added_case_that_fails_a_recheck_too_still_asks_for_review():
    candidate = suite(21, failing=[20])
    result = against(steady(), candidate, rechecks=[only(candidate, 20)])
    assert result.findings == {"c20": "new-failure"}


def test_a_recheck_after_an_errored_one_still_clears():
    result = against(noisy_runs(), suite(100, [0]), rechecks=tries("!+", 0))
    assert (result.verdict, result.tallies) == ("pass", {"c0": (1, 2)})


def test_rechecks_confirm_no_ordinary_case_where_a_limit_replaces_the_noise_gate():
    broken = suite(100, [0])
    result = against(steady(size=100), broken, "--max-regression", 0.5, rechecks=tries("----", 0))
    assert (result.verdict, result.findings) == ("review", {"c0": "failed-again"})


def two_scores(seed, first=None, second=None, **fields):
    """`first` and `second` set the scores of c0."""
    runs = [
        judged(seed + 100 * place, size=20, metric=name, values=value and {0: value}, **fields)
        for place, (name, value) in enumerate([("accuracy", first), ("tone", second)])
    ]
    return [a | {"scores": a["scores"] | b["scores"]} for a, b in zip(*runs, strict=True)]


def two_score_runs(**fields):
    return [two_scores(seed, **fields) for seed in range(1, 12)]


def test_a_recheck_is_judged_on_the_score_that_was_in_doubt():
    recheck = only(two_scores(21, second=0.01), 0)
    result = against(two_score_runs(), two_scores(20, first=0.01), rechecks=[recheck])
    assert result.tallies["c0"] == (1, 2)


def test_a_score_that_breaks_only_in_the_rechecks_counts_too():
    rechecks = [only(two_scores(seed, first=0.01), 0) for seed in (21, 22)]
    assert against(two_score_runs(), two_scores(20), rechecks=rechecks).tallies["c0"] == (2, 3)


def test_a_flaky_case_with_a_score_may_fail_its_rechecks():
    def run(fails):
        return suite(failing=[0] if fails else [], scores={"accuracy": 1})

    runs = [run(number % 3 == 1) for number in range(11)]
    assert against(runs, run(False), rechecks=[only(run(True), 0)] * 4).verdict == "pass"


def test_a_trial_that_errors_on_the_base_branch_too_is_not_run_again():
    before = trials("++!", *["+++"] * 9)
    assert compare(before, trials("++!", "+++")).ids("suspects") == []


@pytest.mark.parametrize("base_runs", [1, 4])
def test_of_two_scores_that_dropped_alike_the_first_is_the_one_in_doubt(base_runs):
    def run(seed, first=None):
        values = judged(seed, values={0: first or 0.9})
        return [row | {"scores": dict.fromkeys("ab", row["scores"]["score"])} for row in values]

    runs = [run(seed) for seed in range(base_runs)]
    report = against(runs, run(0, first=0.1)).report
    finding = (report["findings"]["cases"] + report["excused"]["cases"])[0]
    assert (finding["case_id"], finding["metric"]) == ("c0", "a")


def test_a_confirmed_case_is_named_before_one_that_was_not_run_again():
    result = against(steady(), suite(failing=range(3)), rechecks=tries("--", 2))
    assert list(result.findings.items())[:2] == [("c2", "confirmed"), ("c0", "broke")]


def test_a_recheck_does_not_clear_a_total():
    before, after, again = ({"accuracy": value} for value in (0.9, 0.85, 0.86))
    result = compare(before, after, "--max-regression", 0.1, rechecks=[again])
    assert result.verdict == "review"


def test_a_serious_case_that_the_baseline_fails_is_not_cleared_by_failing_fewer_trials():
    runs = [trials(passes, 5, 5, critical=[0]) for passes in (0, 5, 5, 5, 5)]
    result = against(runs, trials(0, 5, 5), rechecks=[trials(4)])
    assert result.tallies == {"c0": (2, 2)}


def test_a_serious_case_is_confirmed_also_where_a_limit_replaces_the_noise_gate():
    runs, rechecks = steady(critical=[0]), tries("--", 0)
    result = against(runs, suite(failing=[0]), "--max-regression", 0.5, rechecks=rechecks)
    assert result.findings == {"c0": "confirmed"}


def test_a_score_just_below_1_on_the_base_branch_is_no_failure():
    runs = [scores(1 if run == 0 else 0.98, *[1] * 19) for run in range(11)]
    result = against(runs, scores(0, *[1] * 19), rechecks=[scores(0)])
    assert result.findings == {"c0": "confirmed"}


def test_a_case_that_always_fails_one_trial_is_confirmed_when_it_fails_them_all():
    runs = [trials(4, *[5] * 19)] * 11
    result = against(runs, trials(0, *[5] * 19), rechecks=[trials(0)] * 2)
    assert result.findings == {"c0": "confirmed"}


def test_a_serious_case_that_fails_only_rechecks_is_named_for_what_it_did():
    runs = flaky_runs(runs=1, critical=[0])
    assert against(runs, runs[0], rechecks=tries("--", 0)).findings == {"c0": "serious-broke"}


@pytest.mark.parametrize(
    ("first", "again", "verdict"),
    [
        ("+----", ["+"], "block"),
        ("+----", ["+++"], "block"),
        ("+----", ["++++"], "pass"),
        ("+----", ["++", "++"], "pass"),
        ("++++-", ["+"], "pass"),
        ("++++-", ["--+"], "block"),
    ],
)
def test_a_serious_case_blocks_until_rechecks_pass_as_many_trials_as_it_failed(
    first, again, verdict
):
    runs = [trials(*[5] * 9, critical=[0])] * 4
    result = against(runs, trials(first, *[5] * 8), rechecks=[trials(marks) for marks in again])
    assert result.verdict == verdict


def test_every_broken_case_is_a_suspect_and_a_recheck_of_a_few_settles_a_large_break():
    runs, candidate = steady(size=100), suite(100, range(60), critical=[59])
    suspects = against(runs, candidate).ids("suspects")
    assert (len(suspects), suspects[0]) == (60, "c59")
    failed = against(runs, candidate, rechecks=tries("-", *range(10)))
    assert (failed.verdict, failed.ids("suspects")) == ("block", [])
    passed = against(runs, candidate, rechecks=tries("+", *range(10)))
    assert (passed.verdict, len(passed.ids("suspects"))) == ("block", 50)


def test_after_an_outage_one_more_failure_confirms_nothing():
    rechecks = [only(suite(100, failing), *range(30)) for failing in ([], [], [0])]
    assert against(noisy_runs(), suite(100, range(30)), rechecks=rechecks).verdict == "review"


@pytest.mark.parametrize(("again", "verdict"), [(0.9, "review"), (1, "pass")])
def test_with_no_noise_to_go_by_a_score_must_come_all_the_way_back(again, verdict):
    assert compare(scores(1, 1), scores(0.5, 1), rechecks=[scores(again)]).verdict == verdict


@pytest.mark.parametrize(("alpha", "verdict"), [(0.05, "review"), (0.4, "block")])
def test_alpha_sets_the_odds_that_confirm(alpha, verdict):
    result = compare(suite(), suite(failing=[0]), "--alpha", alpha, rechecks=tries("---", 0))
    assert result.verdict == verdict


def erroring(error, *cases):
    return [{"case_id": f"c{case}", "error": error} for case in cases]


@pytest.mark.parametrize(
    ("errors", "verdict"),
    [
        (["Timed out"] * 2, "review"),
        (["Timed out"] * 3, "block"),
        (["Timed out", "429 Too Many Requests", "Timed out"], "review"),
        (["Rate limit reached"] * 4, "review"),
        (["Incorrect API key provided"] * 3, "review"),
    ],
)
def test_a_case_that_errors_in_three_tries_is_broken_unless_it_was_refused(errors, verdict):
    first, *again = (erroring(error, 0) for error in errors)
    result = against(steady(3), [*first, *suite()[1:]], rechecks=again)
    assert result.verdict == verdict
    assert result.ids("suspects") == ([] if verdict == "block" else ["c0"])


def test_errors_confirm_nothing_in_an_outage_or_where_the_base_branch_has_them_too():
    again = [erroring("Timed out", 0)] * 3
    in_an_outage = against(steady(3), suite(errored=range(10)), rechecks=again)
    assert set(in_an_outage.findings.values()) == {"lost"}
    runs = [suite(), suite(errored=[0])]
    assert against(runs, suite(errored=[0]), rechecks=again).verdict == "review"


def test_a_case_whose_test_was_edited_is_no_suspect():
    before, after = suite(expected="a"), suite(failing=[0, 1], expected="a")
    after[0]["expected"] = "b"
    assert against([before] * 4, after).ids("suspects") == ["c1"]


@pytest.mark.parametrize(("output", "verdict"), [("No", "review"), ("Never", "block")])
def test_a_copy_of_the_first_run_confirms_no_ordinary_case(output, verdict):
    again = [suite(failing=[0], output=output)]
    assert against(steady(), suite(failing=[0], output="No"), rechecks=again).verdict == verdict


def test_a_copy_of_the_first_run_counts_against_a_serious_case():
    broken = suite(failing=[0], critical=[0])
    assert against(noisy_runs(), broken, "--partial", rechecks=[broken, suite(1)]).code == 2


def test_a_low_score_in_the_baseline_does_not_hide_that_the_case_now_fails():
    runs = [judged(1, values={0: 0.0}, passed=True), *judged_runs(8, first_seed=2, passed=True)]
    first, *others = judged(0, passed=True)
    assert against(runs, [first | {"passed": False}, *others]).ids("suspects") == ["c0"]
