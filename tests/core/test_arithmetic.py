import itertools
import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from eval_compare.core.model.runs import Evidence, Table
from eval_compare.core.statistics.falls import fall
from eval_compare.core.statistics.levels import RunLevel, run_levels, run_noise, stretches
from eval_compare.core.statistics.tail import chance_of_at_least
from eval_compare.core.statistics.together import changed_together, two_levels
from eval_compare.core.statistics.tries import Tallies, learn_shares, odds_of_a_break, weigh
from eval_compare.core.statistics.usual import learn, scale_and_rounding
from tests.command import compare, scores, suite
from tests.core.suites import trials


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
    for size in (2, 3, 4, 5, 6, 40):
        before, after = ([rng.random() for _ in range(size)] for _ in range(2))
        found = compare(scores(*before), scores(*after)).report["models"][0]["metrics"]["score"][
            "interval"
        ]
        assert found == pytest.approx(
            list(stats.ttest_rel(after, before).confidence_interval()), abs=2e-3
        )


TERM = st.lists(st.floats(0, 0.2), min_size=4, max_size=4).map(lambda rest: [1 - sum(rest), *rest])


@given(st.lists(TERM, min_size=1, max_size=5), st.integers(0, 22))
def test_the_tail_agrees_with_enumeration(terms, observed):
    draws = itertools.product(*map(enumerate, terms))
    reaching = (draw for draw in draws if sum(value for value, _ in draw) >= observed)
    expected = sum(math.prod(chance for _, chance in draw) for draw in reaching)
    assert chance_of_at_least(np.array(terms), observed) == pytest.approx(expected, abs=2e-9)


def test_over_every_order_of_the_runs_a_p_value_is_as_rare_as_it_says():
    """With nothing changed, each case's failure is equally likely in any of the four runs."""
    found = []
    for where in itertools.product(range(4), repeat=4):
        runs = [suite(4, [case for case in range(4) if where[case] == run]) for run in range(4)]
        found.append(p_value(runs[0], runs[1], history=runs[2:]))
    assert min(found) < 0.05
    assert all(sum(other <= p for other in found) / len(found) <= p * 1.001 for p in set(found))


def test_a_table_with_a_short_column_is_refused():
    with pytest.raises(ValueError, match="1 values of passed for 2 rows"):
        Table(
            file="f",
            format="f",
            fields="",
            ids=["a", "b"],
            models=["", ""],
            outcomes={"passed": [1.0]},
            evidence=Evidence,
        )


@pytest.mark.parametrize("size", [12, 40])
def test_a_fall_with_no_history_is_close_to_students_test(size):
    """The limit for a case leaves only the test across the board, which has a fifth of alpha."""
    rng = random.Random(size)
    before = [rng.random() for _ in range(size)]
    moves = [-0.05] * (size * 3 // 4) + [0.05] * (size // 4)
    after = [value + move for value, move in zip(before, moves, strict=True)]
    report = compare(scores(*before), scores(*after), "--max-case-regression", 1).report
    expected = stats.ttest_rel(after, before, alternative="less").pvalue
    assert report["noise"]["p_value"] == pytest.approx(5 * expected, rel=0.02)


@pytest.mark.parametrize("observed", [1, 1960, 2001, 2080, 2150, 4001, 5000])
def test_the_tail_of_many_terms_is_the_binomials(observed):
    expected = stats.binom.sf(observed - 1, 4001, 0.5)
    found = chance_of_at_least(np.full((4001, 2), 0.5), observed)
    assert found == pytest.approx(expected, abs=2e-9)


def test_three_runs_of_one_case_have_levels_and_show_their_noise():
    levels = run_levels(np.array([[0.5, 0.6, 0.8]]))
    assert [level.mean for level in levels] == pytest.approx([-0.1, 0, 0.2])
    assert [level.error for level in levels] == pytest.approx([0.1, 0, 0.2])
    assert run_noise(levels) == pytest.approx(0.222)


@pytest.mark.parametrize(("step", "parts"), [(4.49, 1), (4.51, 2)])
def test_the_level_steps_where_runs_are_four_and_a_half_errors_apart(step, parts):
    error_of_the_gap = math.sqrt(1 / 2 + 1)
    levels = [RunLevel(mean, 1.0) for mean in (0.0, 0.0, step * error_of_the_gap)]
    assert len(stretches(levels)) == parts


def test_a_step_in_the_pass_rate_leaves_each_result_a_pass_or_a_fail():
    passes = np.random.default_rng(0).random((200, 11)) < [0.4] * 3 + [0.9] * 8
    usual = learn(passes.astype(float), is_score=False)
    assert usual.runs_at_level == 3
    assert set(usual.base[np.isfinite(usual.base)]) == {0, 1}


def test_older_scores_are_moved_by_the_step_but_not_those_that_never_moved():
    usual = learn(np.array([[0.5] * 25 + [0.9] * 26, [1.0] * 51]), is_score=True)
    assert usual.base == pytest.approx(np.array([[0.5] * 51, [1.0] * 51]))


@pytest.mark.parametrize(
    ("low", "runs", "alike", "is_shared"),
    [
        (range(10), 20, 2, False),
        (range(10), 20, 3, True),
        ([0], 31, 3, False),
        ([0], 32, 3, True),
        ([5], 11, 24, False),
        ([5], 11, 25, True),
    ],
    ids=["two", "three", "1 in 961", "1 in 1024", "a bad run", "an outage"],
)
def test_how_many_of_100_cases_must_be_low_together(low, runs, alike, is_shared):
    base = np.ones((100, runs))
    base[:alike, low] = 0
    assert changed_together(two_levels(base)).sum() == alike * is_shared


@pytest.mark.parametrize(
    ("values", "scale", "rounding"),
    [
        ([0.0, 0.01, 0.5], 0.5, 0.0005),
        ([0.01, 2.0, 4.0], 4.0, 0.001),
        ([1.0, 2.0, 3.0, 4.0, 1000.0], 30.0, 0.01),
        ([-2.0, 3.0], 5.0, 0.005),
        ([0.0], 1.0, 0.001),
    ],
)
def test_a_metrics_scale_and_rounding_pass_over_its_huge_values(values, scale, rounding):
    assert scale_and_rounding(np.array([values])) == pytest.approx((scale, rounding))


@pytest.mark.parametrize(
    ("value", "base", "is_to_blame"),
    [(0.5, (1, 0), False), (0.75, (1, 0), False), (0, (0.5, 1.5), False), (0, (0.51, 1.5), True)],
)
def test_to_be_blamed_a_value_is_below_the_usual_one_and_mostly_below_the_baseline(
    value, base, is_to_blame
):
    usual = learn(np.array([base], float), is_score=True)
    assert usual.is_drop(np.array([[value]]), usual.rounding).item() == is_to_blame


def errors_of(candidate, base=None, runs_at_level=11):
    base = np.zeros((len(candidate), 11)) if base is None else base
    return fall(np.column_stack([candidate, base]), runs_at_level)


def test_a_fall_needs_two_cases_and_is_no_rarer_than_the_orders_of_their_runs():
    assert errors_of([1.0]) == 0
    assert errors_of([1.0, 1.0]) == pytest.approx(stats.norm.isf(1 / 12**2))


def test_a_fall_is_less_sure_soon_after_a_step():
    drops = [1.0, 0.9, 1.3, 0.2, -0.1, 1.1]
    assert 0 < errors_of(drops, runs_at_level=1) < errors_of(drops)


def test_a_base_run_shows_the_noise_of_the_mean_if_it_scored_half_the_cases():
    def errors(scored):
        base = np.zeros((20, 3))
        base[:, 2] = [1.0] * scored + [np.nan] * (20 - scored)
        return errors_of([0.9, 1.1] * 10, base)

    assert errors(10) < errors(9)


@given(st.lists(st.floats(-4, 4), min_size=2, max_size=12), st.floats(0, 4))
def test_a_deeper_drop_never_makes_a_fall_smaller(drops, more):
    assert errors_of([drops[0] + more, *drops[1:]]) >= errors_of(drops) - 1e-6


def tallies(bad, good):
    return Tallies(np.array([bad]), np.array([good]))


@pytest.mark.parametrize("record", [(0, 1), (0, 3), (0, 11), (2, 9), (5, 6)])
def test_one_more_bad_try_never_speaks_for_the_candidate(record):
    shares = learn_shares(tallies(*record))
    for good in range(4):
        weights = [
            weigh(shares, tallies(*record), tallies(bad, good), tallies(0, 0)).candidate.item()
            for bad in range(6)
        ]
        assert weights == sorted(weights)


def test_tries_that_say_nothing_leave_the_odds_even():
    assert odds_of_a_break(np.zeros(30)) == pytest.approx(1)


def test_cases_that_always_fail_weigh_as_little_as_those_that_always_pass():
    def chance(others):
        return p_value(trials(5, 4, *[others] * 40), trials(0, 4, *[others] * 40))

    assert chance(others=0) == chance(others=5) < 0.01


def test_a_case_with_one_trial_a_run_is_tested_by_its_runs_beside_cases_with_more():
    def chance(other):
        runs = [trials(mark, other) for mark in "+-++-"]
        return p_value(runs[0], runs[-1], history=runs[1:-1])

    assert chance(other="+-") == chance(other="+")
