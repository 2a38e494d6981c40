import itertools
import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from eval_compare.core.model.runs import Evidence, Table
from eval_compare.core.statistics.falls import Drops, fall, together
from eval_compare.core.statistics.levels import RunLevel, run_levels, run_noise, stretches
from eval_compare.core.statistics.losses import summary_of
from eval_compare.core.statistics.patterns import Pattern, pattern_of, shared_patterns
from eval_compare.core.statistics.repeats import Repeats, both, chance_of
from eval_compare.core.statistics.tail import upper_tail
from eval_compare.core.statistics.trials import Trials, are_independent, trial_loss, within_runs
from eval_compare.core.statistics.usual import Tidying, slump
from eval_compare.core.statistics.yardstick import Yardstick, yardstick_of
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


@pytest.mark.parametrize(("chance", "observed"), [(0.0001, 40), (0.9999, 1000)])
def test_the_approximate_tail_holds_far_out_on_either_side(chance, observed):
    expected = stats.binom.sf(observed - 1, 3000, chance)
    found = upper_tail({((1, chance),): 3000}, observed)
    assert found == pytest.approx(expected, rel=0.05, abs=0)


def test_the_variance_within_runs_is_the_pooled_one():
    assert within_runs([[0.0, 1.0], [0.0, 2.0, 4.0]]) == pytest.approx((0.5 + 8) / 3)


def test_three_runs_of_one_case_have_levels_and_show_their_noise():
    levels = run_levels([(0.5, 0.6, 0.8)], sizes=[1, 1, 1])
    assert [level.mean for level in levels] == pytest.approx([-0.1, 0, 0.2])
    assert [level.error for level in levels] == pytest.approx([0.1, 0, 0.2])
    assert run_noise(levels) == pytest.approx(0.222)


def test_a_base_run_shows_the_noise_of_the_mean_if_it_scored_half_the_cases():
    def errors(scored):
        found = Drops(
            cases=20,
            candidate=[0.9, 1.1] * 10,
            base_runs=[-10.0, -10.0, 20.0],
            from_baseline=20.0,
            runs_scored=[20, 20, scored],
            level_runs=3,
        )
        return fall(found)

    assert errors(10) == errors(20) < errors(9)


@pytest.mark.parametrize(("depth", "is_slump"), [(3.5, False), (4.5, True)])
def test_a_slump_is_four_times_the_noise_between_runs(depth, is_slump):
    earlier = [RunLevel(mean, 0.0) for mean in (-0.1, -0.05, 0.0, 0.0, 0.05, 0.1)]
    noise = run_noise([RunLevel(-1.0, 0.0), *earlier])
    found = slump([RunLevel(-depth * noise, 0.0), *earlier], scale=1.0)
    assert (found is not None) == is_slump


def test_a_step_in_the_pass_rate_leaves_each_result_a_pass_or_a_fail():
    rng = random.Random(0)
    odds = [0.4] * 3 + [0.9] * 8
    records = [tuple(float(rng.random() < chance) for chance in odds) for _ in range(200)]
    tidying = Tidying(records, [200] * 11, is_score=False)
    assert tidying.level_runs == 3
    assert set().union(*(tidying.applied_to((1.0, *record)) for record in records)) <= {0, 1, None}


@pytest.mark.parametrize(("gap", "are_free"), [(0.99, True), (1.01, False)])
def test_trials_are_independent_until_runs_differ_twice_as_much_as_they_explain(gap, are_free):
    case = Trials([0.0, 1.0], [[0.0, 1.0], [gap, 1 + gap]])
    assert are_independent([case]) == are_free


def test_the_tail_of_small_and_large_losses_together():
    large = range(101)
    small_ones_suffice = [stats.binom.sf(999 - 20 * count, 100 - count, 5 / 6) for count in large]
    expected = sum(stats.binom.pmf(large, 100, 0.4) * small_ones_suffice)
    assert upper_tail({((1, 0.5), (20, 0.4)): 100}, 1000) == pytest.approx(expected)


def test_copies_of_one_trial_have_no_variance_even_by_the_rounding_of_floats():
    assert within_runs([[0.1, 0.1, 0.1]]) == 0


def test_older_runs_are_moved_by_the_whole_step_of_a_single_case():
    record = (0.5,) * 25 + (0.9,) * 26
    tidying = Tidying([record], [1] * 51, is_score=True)
    assert tidying.applied_to((0.5, *record)) == pytest.approx([0.5] * 52)


def test_a_step_leaves_a_case_that_never_moved_where_it_is():
    tidying = Tidying([(0.5,) * 25 + (0.9,) * 26], [2] * 51, is_score=True)
    assert tidying.applied_to((0.7, *[1.0] * 51)) == (0.7, *[1.0] * 51)


def test_a_deep_drop_is_limited_only_where_most_cases_dropped():
    def errors(cases):
        drops = [1.0] * 10 + [50.0]
        return fall(Drops(cases, drops, [0.0], sum(drops), [len(drops)], level_runs=1))

    assert errors(cases=40) < 1.5 < 3 < errors(cases=20)


@pytest.mark.parametrize(("span", "is_break"), [(1, True), (100, False)])
def test_a_drop_is_large_by_the_range_of_the_scores_and_not_by_their_size(span, is_break):
    yardstick = Yardstick(scale=101, span=span, prior=0.036, rounding=0.001, least_drop=0.001)
    assert yardstick.standing(summary_of((100.0, 101.0, 101.0)), 100.0).is_break == is_break


@pytest.mark.parametrize(("step", "parts"), [(4.49, 1), (4.51, 2)])
def test_the_level_steps_where_runs_are_four_and_a_half_errors_apart(step, parts):
    error_of_the_gap = math.sqrt(1 / 2 + 1)
    levels = [RunLevel(mean, 1.0) for mean in (0.0, 0.0, step * error_of_the_gap)]
    assert len(stretches(levels)) == parts


def test_a_case_with_no_result_left_has_no_pattern():
    assert pattern_of((None, None)) is None


def low_in(low, runs):
    return Pattern(tuple(low), tuple(run for run in range(runs) if run not in low))


@pytest.mark.parametrize(
    ("pattern", "alike", "is_shared"),
    [
        (low_in(range(10), 20), 2, False),
        (low_in(range(10), 20), 3, True),
        (low_in([0], 31), 3, False),
        (low_in([0], 32), 3, True),
        (low_in([5], 11), 24, False),
        (low_in([5], 11), 25, True),
    ],
    ids=["two", "three", "1 in 961", "1 in 1024", "a bad run", "an outage"],
)
def test_how_many_of_100_cases_must_be_low_together(pattern, alike, is_shared):
    assert bool(shared_patterns({pattern: alike}, cases=100)) == is_shared


@pytest.mark.parametrize("failed_again", [1, 2, 4])
def test_the_chance_of_failing_again_is_the_beta_binomial(failed_again):
    case = Repeats(base_failures=3, base_runs=11, failed_again=failed_again, other_looks=4)
    expected = stats.betabinom.sf(failed_again - 1, 4, 3 + 1 + 0.5, 8 + 0.5)
    assert chance_of([case]) == pytest.approx(expected)


def test_two_chances_are_combined_by_fishers_method():
    assert both(0.05, 0.2) == pytest.approx(stats.combine_pvalues([0.05, 0.2]).pvalue)
    assert both(0.05, 0.0) == 0


@pytest.mark.parametrize("observed", [1960, 2000, 2001, 2002, 2010, 2025, 2080])
@pytest.mark.parametrize("size", [4000, 4001])
def test_the_approximate_tail_holds_near_the_middle(size, observed):
    expected = stats.binom.sf(observed - 1, size, 0.5)
    assert upper_tail({((1, 0.5),): size}, observed) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(("observed", "expected"), [(30, 1), (66_000, 0), (70_000, 0)])
def test_the_approximate_tail_holds_at_and_past_the_ends(observed, expected):
    terms = {((1, 0.3), (22, 0.3)): 3000, ((1, 0.5), (21, 0.5)): 20}
    assert upper_tail(terms, observed) == pytest.approx(expected)


def test_near_a_decision_the_tail_is_exact():
    expected = stats.binom.sf(164, 300, 0.5)
    assert upper_tail({((1, 0.5),): 300}, 165) == pytest.approx(expected, rel=1e-9)


def test_one_pair_of_trials_has_a_variance():
    assert within_runs([[0.0, 1.0], [5.0]]) == pytest.approx(0.5)


def test_trials_that_differ_by_rounding_lose_nothing():
    case = Trials([0.9995, 0.9995], [[1.0, 1.0]])
    assert trial_loss(case, prior=0.0, span=0.0, rounding=0.001) is None


def drops_of(candidate, base_runs=11, level_runs=11):
    cases = len(candidate)
    return Drops(
        cases, candidate, [0.0] * base_runs, sum(candidate), [cases] * base_runs, level_runs
    )


def test_a_fall_needs_two_cases():
    assert fall(drops_of([1.0])) == 0
    assert fall(drops_of([1.0, 1.0])) == pytest.approx(stats.norm.isf(1 / 12**2))


def test_a_fall_has_no_unit_and_a_rise_is_its_opposite():
    drops = [1.0, 0.9, 1.3, 0.2, -0.1, 1.1]
    errors = fall(drops_of(drops))
    assert fall(drops_of([drop / 100 for drop in drops])) == pytest.approx(errors)
    assert fall(drops_of([-drop for drop in drops])) == pytest.approx(-errors)


def test_models_together_have_as_few_runs_at_their_level_as_the_one_that_stepped():
    drops = [1.0, 0.9, 1.3, 0.2, -0.1, 1.1]
    models = [drops_of(drops, level_runs=1), drops_of(drops)]
    assert fall(together(models)) == pytest.approx(fall(drops_of(drops * 2, level_runs=1)))


@pytest.mark.parametrize(
    ("values", "scale", "rounding"),
    [
        ([0.0, 0.01, 0.5], 0.5, 0.0005),
        ([0.01, 2.0, 4.0], 4.0, 0.001),
        ([1.0, 2.0, 3.0, 4.0, 1000.0], 30.0, 0.01),
    ],
)
def test_a_metrics_scale_and_rounding_pass_over_its_huge_values(values, scale, rounding):
    yardstick = yardstick_of(values, {}, cases=5, is_score=True, allowed_drop=0.0)
    assert (yardstick.scale, yardstick.rounding) == pytest.approx((scale, rounding))


@pytest.mark.parametrize(("level", "drop", "is_break"), [(100, 10, False), (0, 1, True)])
def test_where_all_values_are_alike_a_drop_is_large_by_their_size(level, drop, is_break):
    yardstick = Yardstick(scale=level, span=0, prior=0.04 * drop**2, rounding=0, least_drop=0)
    standing = yardstick.standing(summary_of((level, level, level)), level - drop)
    assert standing.is_break == is_break


def test_a_score_that_one_model_has_is_not_tested_again_for_all_models():
    """With a second score the chance doubles, and again with the test of both models on that."""

    def run(styles, tone_of_b):
        rows = [
            {"id": n, "model": "a", "scores": {"style": style}} for n, style in enumerate(styles)
        ]
        for model, tone in (("a", 0.5), ("b", tone_of_b)):
            rows.append({"id": "t", "model": model, "scores": {"tone": tone}})
        return rows

    def chance(tone_of_b):
        before = run([0.5] * 12, 0.5)
        after = run([0.45] * 11 + [0.55], tone_of_b)
        return compare(before, after, "--max-case-regression", 1).report["noise"]["p_value"]

    assert chance(tone_of_b=0.4) == pytest.approx(4 * chance(tone_of_b=0.5), rel=1e-3)


def test_cases_that_have_just_broken_together_do_not_blur_the_size_of_a_step():
    stepped = [(0.5,) * 25 + (0.9,) * 26] * 2
    broken = [(0.7,) * 2 + (0.71,) * 49] * 3
    tidying = Tidying(stepped + broken, [5] * 51, is_score=True)
    assert tidying.applied_to((0.5, *stepped[0])) == pytest.approx([0.5] * 52)


@pytest.mark.parametrize(
    ("value", "base", "is_to_blame"),
    [(0.5, (1, 0), False), (0.75, (1, 0), False), (0, (0.5, 1.5), False), (0, (0.51, 1.5), True)],
)
def test_to_be_blamed_a_value_is_below_the_usual_one_and_mostly_below_the_baseline(
    value, base, is_to_blame
):
    yardstick = Yardstick(scale=1, span=1, prior=0.01, rounding=0.001, least_drop=0.001)
    assert yardstick.standing(summary_of((value, *base)), value).over_allowance == is_to_blame


def test_cases_that_always_fail_weigh_as_little_as_those_that_always_pass():
    def chance(others):
        return p_value(trials(5, 4, *[others] * 40), trials(0, 4, *[others] * 40))

    assert chance(others=0) == chance(others=5) < 0.01


def test_a_case_with_one_trial_a_run_is_tested_by_its_runs_beside_cases_with_more():
    def chance(other):
        runs = [trials(mark, other) for mark in "+-++-"]
        return p_value(runs[0], runs[-1], history=runs[1:-1])

    assert chance(other="+-") == chance(other="+")
