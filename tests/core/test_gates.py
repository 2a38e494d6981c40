from datetime import UTC, datetime, timedelta

import pytest

from tests.command import compare, put, scores, suite
from tests.core.suites import on_models


def test_a_drop_passes_the_floor_and_fails_the_limit():
    before, after = scores(5, 5, 5, 4, 4), scores(4.5, 4, 4, 4, 4)
    assert compare(before, after, "--fail-under", "3.5").code == 0
    result = compare(before, after, "--max-regression", "0")
    assert (result.code, result.gates) == (2, ["max-regression"])
    assert "from 4.6 to 4.1" in result.reason


@pytest.mark.parametrize(
    ("flag", "holds", "fails"),
    [("max-regression", 0.1, 0.09), ("max-case-regression", 0.2, 0.19), ("fail-under", 0.7, 0.71)],
)
def test_a_value_on_the_limit_passes(flag, holds, fails):
    gates = [
        compare(scores(0.8, 0.8), scores(0.8, 0.6), f"--{flag}", limit).gates
        for limit in (holds, fails)
    ]
    assert gates == [[], [flag]]


def test_limits_hold_for_each_model():
    result = compare(
        scores(3, model="a") + scores(3, model="b"),
        scores(2, model="a") + scores(5, model="b"),
        "--max-regression",
        0,
    )
    assert '"score" of "a"' in result.reason


def test_a_limit_for_a_scale_does_not_excuse_a_collapse_in_passing():
    assert compare(
        suite(score=3), suite(failing=range(15), score=2.9), "--max-regression", 1
    ).gates == ["alpha"]


def test_a_users_limit_replaces_the_noise_gate_unless_alpha_is_set():
    before, after = scores(*[5] * 20), scores(*[4.9] * 20)
    assert compare(before, after).gates == ["alpha"]
    assert compare(before, after, "--max-regression", 0.5).gates == []
    assert compare(before, after, "--max-regression", 0.5, "--alpha", 0.05).gates == ["alpha"]
    assert compare(before, after, "--alpha", 0).gates == []


def test_the_floor_counts_added_cases():
    assert compare(suite(2), suite(4, failing=[2, 3]), "--fail-under", 0.6).gates == ["fail-under"]


@pytest.mark.parametrize(
    ("size", "flags", "allowed"),
    [
        (4, [], 1),
        (40, [], 3),
        (200, [], 10),
        (40, ["--max-lost", "0"], 0),
        (40, ["--max-lost", "25%"], 10),
    ],
)
def test_how_many_cases_may_be_lost(size, flags, allowed):
    assert compare(suite(size), suite(size - allowed), *flags).gates == []
    assert compare(suite(size), suite(size - allowed, errored=[0]), *flags).gates == ["max-lost"]


@pytest.mark.parametrize(("word", "field"), [("cost", "cost_usd"), ("latency", "latency_ms")])
def test_usage_gates(word, field):
    gate, before, after = f"max-{word}-increase", suite(**{field: 100}), suite(**{field: 120})
    assert compare(before, after).verdict == "pass"
    assert [compare(before, after, f"--{gate}", limit).gates for limit in ("20%", "19")] == [
        [],
        [gate],
    ]
    assert compare(suite(), suite(), f"--{gate}", "20%").code == 1


def test_with_only_aggregates_any_drop_blocks_until_there_is_a_limit():
    before, after = {"accuracy": 0.91, "f1": 0.8, "n": 100}, {"accuracy": 0.9, "f1": 0.9, "n": 100}
    assert "max-regression" in compare(before, after).text
    assert [compare(before, after, *flags).code for flags in ([], ["--max-regression", 0.02])] == [
        2,
        0,
    ]


def accuracies(*values):
    return {f"suite_{n}": {"accuracy": value, "n": 100} for n, value in enumerate(values)}


def test_the_limit_on_means_holds_for_each_of_several_totals():
    before, limit = accuracies(0.9, 0.9, 0.9), ("--max-regression", 0.1)
    assert compare(before, accuracies(0.7, 0.9, 1.0), *limit).gates == ["max-regression"]
    assert compare(before, accuracies(0.8, 0.9, 1.0), *limit).verdict == "review"
    assert (
        compare(before, accuracies(0.8, 0.9, 1.0), *limit, history=[accuracies(0.8, 1, 1)]).verdict
        == "pass"
    )


def test_direction_and_limits_per_metric():
    before, after = ([{"id": "a", "scores": {"rudeness": value, "tone": 1}}] for value in (1, 3))
    settings = '[metrics.rudeness]\ndirection = "lower"\nmax-regression = '
    assert compare(before, after).counts == {"improved": 1}
    assert [compare(before, after, settings=settings + limit).code for limit in "12"] == [2, 0]


def test_a_gate_on_a_metric_that_is_absent_lists_those_found():
    result = compare(scores(1), scores(1), settings="[metrics.scroe]\nfail-under = 1")
    assert result.code == 1
    assert 'Its metrics are "score"' in result.text


def test_a_threshold_makes_a_pass_flag():
    result = compare(scores(3, 2), scores(2.9, 3), "--pass-threshold", 3)
    assert (result.ids("regressed"), result.ids("fixed")) == (["c0"], ["c1"])


def accept(case, more=""):
    return f'[[accept]]\ncase = "{case}"\nreason = "New policy"\n{more}\n'


def test_an_accepted_regression_is_shown_and_left_out_of_every_gate():
    flags = ("--max-regression", 0, "--max-case-regression", 0, "--fail-under", 1)
    result = compare(
        suite(critical=[1]), suite(failing=[1, *range(10, 20)]), *flags, settings=accept("c1*")
    )
    assert (result.verdict, result.counts["regressed"]) == ("pass", 11)
    assert "New policy" in result.markdown


@pytest.mark.parametrize(
    ("more", "verdict"),
    [
        ("until = 2999-01-01", "pass"),
        ("until = 2020-01-01", "block"),
        ('model = "m*"', "pass"),
        ('model = "other"', "block"),
        ('metric = "score"', "block"),
    ],
)
def test_what_an_accept_entry_covers(more, verdict):
    result = compare(
        suite(critical=[0], model="m1"), suite(failing=[0], model="m1"), settings=accept("c0", more)
    )
    assert result.verdict == verdict
    assert ("expired after 2020-01-01" in result.markdown) == ("2020" in more)


@pytest.mark.parametrize(("days_left", "verdict"), [(0, "pass"), (-1, "block")])
def test_an_entry_holds_through_its_last_day(days_left, verdict):
    last_day = datetime.now(UTC).date() + timedelta(days=days_left)
    entry = accept("c0", f"until = {last_day}")
    assert compare(suite(critical=[0]), suite(failing=[0]), settings=entry).verdict == verdict


def test_an_entry_covers_a_removal_an_error_and_an_added_failure():
    before, after = suite(critical=[0, 19]), [*suite(19, errored=[0]), *suite(21, [20])[20:]]
    entries = accept("c0") + accept("c19") + accept("c20")
    assert compare(before, after, "--max-lost", 0, settings=entries).verdict == "pass"


def test_renaming_every_id_on_purpose_is_not_compared():
    result = compare(suite(critical=[0]), [{"id": "new", "passed": True}], settings=accept("*"))
    assert (result.code, result.verdict) == (0, "not-compared")


@pytest.mark.parametrize(
    "name", ["c0", "test[a-b]", 'say "hi"\\', "返金\t?", "long " * 100, "a\x7fb\nc"]
)
def test_the_entry_that_a_blocking_comment_shows_unblocks_it(name):
    before, after = (
        [{"id": name, "passed": passed, "severity": "High"}] for passed in (True, False)
    )
    entry = compare(before, after).markdown.split("```toml\n")[1].split("```")[0]
    assert compare(before, after, settings=entry).verdict == "pass"


def test_a_severity_scale_of_ones_own():
    settings = '[severity]\nscale = ["P2", "P1", "P0"]\nserious = "P0"\ncases = { "c1*" = "p0" }'
    verdicts = [
        compare(suite(severity="P1"), suite(failing=[n]), settings=settings).verdict
        for n in (2, 12)
    ]
    assert verdicts == ["review", "block"]


def test_where_lower_is_better_true_is_a_failure():
    before, after = (
        [{"id": "a", "severity": "High", "scores": {"toxic": value}}] for value in (False, True)
    )
    settings = '[metrics.toxic]\ndirection = "lower"'
    assert compare(before, after, settings=settings).verdict == "block"
    assert compare(after, before, settings=settings).ids("fixed") == ["a"]


def test_a_threshold_rules_over_a_status_that_only_says_ok():
    before, after = (scores(value, status="ok", severity="High") for value in (5, 1))
    assert compare(before, after, "--pass-threshold", 3).verdict == "block"


def test_a_limit_of_0_covers_the_pass_rate_beside_a_score():
    result = compare(suite(score=3), suite(failing=[0], score=3), "--max-regression", 0)
    assert result.gates == ["max-regression"]


def test_an_entry_leaves_other_cases_under_the_limits():
    limit = ("--max-case-regression", 1)
    result = compare(scores(5, 5, 5), scores(1, 2, 3), *limit, settings=accept("c0"))
    assert result.findings == {"c1": "over-limit", "c2": "over-limit"}
    assert '"c1"' in result.report["gate_failures"][0]["message"]
    everything = compare(scores(5), scores(1), "--max-regression", 0, settings=accept("c0"))
    assert everything.verdict == "pass"


def test_the_floor_is_for_the_overall_score_and_a_metric_may_have_its_own():
    run = scores(4, scores={"tone": 1, "style": 1})
    assert compare(run, run, "--fail-under", 3).gates == []
    settings = '[metrics.style]\ndirection = "higher"\n[metrics.tone]\nfail-under = 2'
    assert compare(run, run, settings=settings).gates == ["fail-under"]


def test_accepting_some_removals_does_not_excuse_comparing_nothing():
    after = [{"id": "new", "passed": True}]
    result = compare(suite(), after, "--max-lost", 99, settings=accept("c1"))
    assert result.report["code"] == "nothing-compared"


def test_a_total_that_is_accepted_or_better_is_no_finding():
    before, after = {"accuracy": 0.9, "f1": 0.8}, {"accuracy": 0.85, "f1": 0.9}
    assert compare(before, after, settings=accept("*", 'metric = "accuracy"')).verdict == "pass"


def test_totals_beside_cases_stay_out_of_the_tests_against_noise(tmp_path):
    for side, failing in (("before", []), ("after", range(6))):
        put(tmp_path, f"{side}/cases", suite(failing=failing))
        put(tmp_path, f"{side}/latency_suite", {"accuracy": 0.9, "n": 100})
    assert compare(tmp_path / "before", tmp_path / "after").gates == ["alpha"]


def test_a_limit_on_cases_alone_lets_totals_drop_that_far():
    def totals(first):
        return {"qa": {"accuracy": first, "n": 100}, "chat": {"accuracy": 0.9, "n": 100}}

    assert compare(totals(0.9), totals(0.85), "--max-case-regression", 0.1).gates == []


def test_a_floor_needs_a_metric_where_higher_is_better():
    rows = [{"case_id": "a", "scores": {"loss": 0.2}}]
    result = compare(rows, rows, "--fail-under", 0.5)
    assert result.code == 1
    assert "--fail-under needs a metric where higher is better" in result.text


def test_an_accepted_case_that_got_better_still_counts_in_the_mean():
    before, after = scores(0.5, 0.9), scores(0.8, 0.7)
    assert compare(before, after, "--max-regression", 0, settings=accept("c0")).gates == []


@pytest.mark.parametrize(("before", "after"), [([0.9], [0.7]), ([0.9, 0.9], [0.7, 1.0])])
def test_a_total_over_the_limit_fails_the_gate_once_alone_or_beside_another(before, after):
    result = compare(accuracies(*before), accuracies(*after), "--max-regression", 0.1)
    assert result.gates == ["max-regression"]


def test_a_metrics_floor_holds_where_it_is_the_only_setting():
    run = scores(4, scores={"tone": 1})
    assert compare(run, run, settings="[metrics.tone]\nfail-under = 2").gates == ["fail-under"]


def test_a_new_model_with_no_result_fails_a_floor_and_no_other_gate():
    before, after = (
        on_models(suite(), suite()),
        on_models(suite(), suite(), suite(2, errored=[0, 1])),
    )
    assert compare(before, after).gates == []
    assert compare(before, after, "--fail-under", 0.5).gates == ["fail-under"]


def test_the_lowest_level_of_a_scale_can_be_serious():
    settings = '[severity]\nscale = ["P2", "P1"]\nserious = "P2"'
    assert compare(suite(severity="P2"), suite(failing=[0]), settings=settings).verdict == "block"


def test_a_case_shows_as_accepted_only_where_entries_cover_all_that_it_lost():
    def run(tone, style):
        return [{"id": "a", "scores": {"tone": tone, "style": style}}]

    def accepted(candidate):
        result = compare(run(1, 1), candidate, settings=accept("a", 'metric = "tone"'))
        return result.report["regressed"]["cases"][0]["accepted"]

    assert accepted(run(0.5, 1.5)) == "New policy"
    assert accepted(run(0.5, 0.5)) is None


def test_only_the_breaks_that_the_noise_gate_counts_are_said_to_block():
    def run(broken):
        rows = [
            {"id": f"c{n}", "scores": {"tone": int(n >= broken), "style": 1}} for n in range(40)
        ]
        return [*rows, {"id": "other", "scores": {"tone": 1, "style": int(not broken)}}]

    result = compare(run(0), run(8), settings="[metrics.style]\nmax-regression = 0.5")
    effects = {case["case_id"]: case["effect"] for case in result.report["findings"]["cases"]}
    assert (effects["c0"], effects["other"]) == ("block", "review")


@pytest.mark.parametrize(("accuracy", "verdict"), [(0.9990005, "pass"), (0.9989, "review")])
def test_within_the_limit_a_total_is_news_from_a_thousandth_on(accuracy, verdict):
    result = compare({"accuracy": 1.0}, {"accuracy": accuracy}, "--max-regression", 0.1)
    assert result.verdict == verdict


def test_failures_that_the_limit_for_a_case_allows_are_not_most_cases_breaking():
    before, after = suite(4), suite(4, failing=range(3))
    assert compare(before, after).gates == ["alpha"]
    assert compare(before, after, "--max-case-regression", 1).gates == []
