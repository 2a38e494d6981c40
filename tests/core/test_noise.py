import itertools
import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks import noise as benchmark
from eval_compare.core.statistics.tail import upper_tail
from tests.command import compare, invoke, put, scores, suite


def p_value(*runs, **more):
    return compare(*runs, "--alpha", 0.5, **more).report["noise"]["p_value"]


@pytest.mark.parametrize(("worse", "better"), [(5, 0), (7, 2), (12, 12), (60, 41), (400, 350)])
def test_with_two_runs_it_is_the_exact_sign_test(worse, better):
    before, after = suite(1000, range(better)), suite(1000, range(better, better + worse))
    expected = stats.binomtest(worse, worse + better, alternative="greater").pvalue
    assert p_value(before, after) == pytest.approx(expected, rel=2e-3)


def test_with_trials_one_case_gets_fishers_exact_test():
    before, after = (
        [{"id": "a", "trial": n, "passed": n >= failures} for n in range(10)] for failures in (1, 7)
    )
    assert p_value(before, after) == pytest.approx(
        stats.fisher_exact([[7, 3], [1, 9]], "greater").pvalue, rel=1e-3
    )


def test_the_interval_is_students():
    rng = random.Random(1)
    for size in (2, 5, 6, 40):
        before, after = ([rng.random() for _ in range(size)] for _ in range(2))
        found = compare(scores(*before), scores(*after)).report["models"][0]["metrics"]["score"][
            "interval"
        ]
        assert found == pytest.approx(
            list(stats.ttest_rel(after, before).confidence_interval()), abs=2e-3
        )


TERM = st.dictionaries(st.integers(1, 9), st.floats(0.01, 0.3), min_size=1, max_size=3).map(
    lambda chances: tuple(sorted(chances.items()))
)


@given(st.dictionaries(TERM, st.integers(1, 2), min_size=1, max_size=3), st.integers(0, 30))
def test_the_tail_agrees_with_enumeration(terms, observed):
    each = [
        (*term, (0, 1 - sum(p for _, p in term)))
        for term, count in terms.items()
        for _ in range(count)
    ]
    draws = (
        draw for draw in itertools.product(*each) if sum(value for value, _ in draw) >= observed
    )
    assert upper_tail(terms, observed) == pytest.approx(
        sum(math.prod(p for _, p in draw) for draw in draws)
    )


def test_over_every_order_of_the_runs_a_p_value_is_as_rare_as_it_says():
    """With nothing changed, each case's failure is equally likely in any of the four runs."""
    found = []
    for where in itertools.product(range(4), repeat=4):
        runs = [suite(4, [case for case in range(4) if where[case] == run]) for run in range(4)]
        found.append(p_value(runs[0], runs[1], history=runs[2:]))
    assert min(found) < 0.05
    assert all(sum(other <= p for other in found) / len(found) <= p for p in set(found))


def test_history_makes_a_small_break_visible():
    runs = [suite(100, random.Random(seed).sample(range(20), 8)) for seed in range(12)]
    after = [row | {"passed": False} if number > 96 else row for number, row in enumerate(runs[1])]
    assert compare(runs[0], after).verdict == "review"
    assert compare(runs[0], after, history=runs[2:]).gates == ["alpha"]
    assert compare(runs[0], runs[1], history=runs[2:]).gates == []


@pytest.mark.parametrize(
    ("past", "flaky", "record"),
    [
        ("++++++", False, "passed the last 6 runs"),
        ("+-++-+", True, "failed 2 of the last 6"),
        ("++----", False, "fixed 2 runs ago"),
        ("+---++", False, "failed 3 of the last 6"),
        ("+--+++", False, "failed 2 of the last 6"),
        ("+.....", False, "no earlier runs"),
    ],
)
@pytest.mark.parametrize("serious", [False, True])
def test_a_regressions_record_on_the_base_branch(past, flaky, record, serious):
    baseline, *history = (
        suite(failing=[0] * (mark == "-"), critical=[0] * serious)[mark == "." :] for mark in past
    )
    result = compare(baseline, suite(failing=[0]), history=history)
    [case] = result.report["regressed"]["cases"]
    assert (case["flaky"], case["record"]) == (flaky, record)
    assert result.verdict == ["pass", "review", "block"][serious + (not flaky)]


def test_a_break_on_the_base_branch_is_not_blamed_and_does_not_blind():
    broken = suite(100, range(20))
    history = [broken, *[suite(100)] * 8]
    unchanged = compare(broken, broken, history=history)
    assert unchanged.verdict == "pass"
    assert unchanged.report["still_failing"]["cases"][0]["record"] == "failing for the last 2 runs"
    assert compare(broken, suite(100, range(23)), history=history).gates == ["alpha"]


def test_fixes_do_not_hide_a_break():
    before = suite(100, range(30))
    assert compare(before, suite(100, range(30, 34)), history=[before] * 10).gates == ["alpha"]


def test_a_small_suite_says_that_it_cannot_tell():
    assert "too small to tell" in compare(suite(8), suite(8, [0])).markdown


@pytest.mark.parametrize(
    ("settings", "broken", "caught"),
    [({}, 3, 0.9), ({"lately": 20}, 5, 0.8), ({"graded": True}, 5, 0.8)],
)
def test_simulated_pull_requests(settings, broken, caught):
    """A sample of the benchmark. Forty tries can show only a gross excess of false blocks."""
    assert sum(benchmark.simulate(seed, **settings) for seed in range(40)) <= 4
    assert (
        sum(benchmark.simulate(seed, broken=broken, **settings) for seed in range(20))
        >= 20 * caught
    )


def test_calibrate_replays_runs(tmp_path):
    names = [put(tmp_path, f"run{n}", suite(50, [7] * (n % 2) + [9] * (n == 3))) for n in range(8)]
    result = invoke("calibrate", *names, folder=tmp_path)
    assert "Blocked an unchanged system: 0 of 8" in result.text
    assert result.text.index("c7 ") < result.text.index("c9 ")
    assert "A break of 3 cases (6%) is caught" in result.text
    strict = invoke("calibrate", *names, "--max-case-regression", 0, folder=tmp_path)
    assert "Blocked an unchanged system: 4 of 8 (50%), by max-case-regression 4" in strict.text
    assert invoke("calibrate", names[0], folder=tmp_path).code == 1
