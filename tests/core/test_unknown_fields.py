"""Fields whose meaning the reader does not know."""

import random
import re

import pytest

from tests.command import compare, invoke, put, suite


def with_field(values, name="zorp", **options):
    return [
        row | {name: value}
        for row, value in zip(suite(len(values), **options), values, strict=True)
    ]


def noise(seed, shift=0.0):
    rng = random.Random(seed)
    return [rng.gauss(5 + shift, 1) for _ in range(40)]


def direction(name, way):
    return f'[metrics."{name}"]\ndirection = "{way}"'


@pytest.mark.parametrize(("shift", "verdict"), [(0, "pass"), (1.5, "review"), (-1, "review")])
def test_a_field_that_moves_beyond_noise_asks_for_review(shift, verdict):
    result = compare(with_field(noise(1)), with_field(noise(2, shift)))
    assert (result.verdict, result.report["unknown_fields"]) == (verdict, ["zorp"])


@pytest.mark.parametrize(
    ("after", "verdict"), [([3, 9, 2, 2], "review"), ([3, 2, 2, 2], "pass"), ([3, 1, 3, 2], "pass")]
)
def test_in_a_small_suite_half_the_cases_moving_one_way_is_enough(after, verdict):
    assert compare(with_field([2, 2, 2, 2]), with_field(after)).verdict == verdict


def test_a_flag_that_is_absent_is_false():
    assert compare(suite(), with_field([True] * 20)).verdict == "review"
    assert compare(with_field([True] * 20), suite()).verdict == "review"
    assert compare(suite(), with_field([False] * 20)).verdict == "pass"


def test_one_wild_value_does_not_hide_that_the_rest_moved():
    assert compare(with_field([1e4] + [1] * 19), with_field([0] + [2] * 19)).verdict == "review"


def test_a_field_that_swings_from_run_to_run_has_not_moved():
    swings = [with_field(noise(seed, shift)) for seed, shift in enumerate((0, 2, 0, 2, 0), 5)]
    assert compare(swings[0], with_field(noise(2, 1)), history=swings[1:]).verdict == "pass"
    stepped = swings[::2] + swings[1::2]
    assert compare(swings[0], with_field(noise(2, 1)), history=stepped[1:]).verdict == "review"


@pytest.mark.parametrize("name", ["zorp", "z*"])
@pytest.mark.parametrize(
    ("way", "verdict"), [("lower", "block"), ("higher", "pass"), ("ignore", "pass")]
)
def test_a_direction_makes_it_a_metric(name, way, verdict):
    result = compare(with_field([1] * 20), with_field([2] * 20), settings=direction(name, way))
    assert result.verdict == verdict
    assert ("zorp" in result.report["models"][0]["metrics"]) == (way != "ignore")


def test_an_exact_name_goes_before_a_glob_and_no_glob_touches_passing():
    settings = direction("zorp", "lower") + "\n" + direction("*", "ignore")
    assert compare(with_field([1] * 20), with_field([2] * 20), settings=settings).code == 2
    assert compare(suite(), suite(failing=range(9)), settings=direction("*", "lower")).code == 2


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"accuracy": 0.9, "zorp": 0.1}, {"accuracy": 0.9, "zorp": 0.2}),
        ([{"id": name, "zorp": 1} for name in "abc"],) * 2,
        (with_field([0.1] * 9, "toxicity"), with_field([0.9] * 9, "toxicity")),
    ],
    ids=["totals", "no known outcome", "a name that is used both ways"],
)
def test_where_it_could_decide_the_user_is_asked(before, after):
    result = compare(before, after)
    assert (result.code, result.report["code"]) == (1, "ambiguous")
    lines = result.text[result.text.index("[metrics.") :]
    assert compare(before, after, settings=lines).code == 0


@pytest.mark.parametrize(("good", "bad", "worse"), [(0.1, 0.9, 0.3), (0.9, 0.1, 0.7)])
def test_the_pass_flag_tells_the_direction(good, bad, worse):
    before, after = (
        with_field([bad] + [value] * 19, "toxicity", failing=[0]) for value in (good, worse)
    )
    assert compare(before, after).counts == {"regressed": 19, "unchanged": 1}


def test_a_few_large_moves_among_many_small_ones_count():
    after = [9] * 16 + [4.9] * 24
    assert compare(with_field([5] * 40), with_field(after)).verdict == "review"


def test_a_total_that_did_not_move_asks_nothing():
    totals = {"accuracy": 0.9, "zorp": 0.1}
    assert compare(totals, totals).verdict == "pass"


def test_a_number_on_one_side_only_is_only_listed():
    assert compare(suite(), with_field([3] * 20)).verdict == "pass"
    assert compare(with_field([3] * 20), suite()).verdict == "pass"


@pytest.mark.parametrize(
    ("file", "start"),
    [
        ("eval-compare.toml", "alpha = 0.01\n"),
        ("pyproject.toml", "[tool.eval-compare]\nalpha = 0.01\n"),
    ],
)
def test_the_lines_in_the_errors_comment_work_when_pasted_into_the_users_file(
    tmp_path, file, start
):
    put(tmp_path, file, start)
    sides = [put(tmp_path, f"{rate}.json", {"zorp_rate": rate}) for rate in (0.6, 0.1)]
    asked = invoke("compare", *sides, "--markdown", "comment.md", folder=tmp_path)
    comment = (tmp_path / "comment.md").read_text()
    lines = comment.partition("```toml\n")[2].partition("```")[0]
    assert f"Add these lines to `{file}`" in comment
    assert lines in asked.text

    put(tmp_path, file, start + lines)
    assert invoke("compare", *sides, folder=tmp_path).code == 2


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize(
    ("levels", "verdict"),
    [((0, 1, 0, 1), "pass"), ((0, 2, 0, 2), "pass"), ((0, 1, 1, 0), "review"), ((0, 0), "review")],
)
def test_a_move_that_the_base_branch_makes_again_and_again_is_no_news(way, levels, verdict):
    baseline, *history = (with_field([5 + way * level] * 20) for level in levels)
    assert compare(baseline, with_field([5 + way] * 20), history=history).verdict == verdict


def test_ignoring_the_only_score_leaves_nothing_to_compare():
    rows = [{"case_id": "a", "score": 1}]
    result = compare(rows, rows, settings=direction("score", "ignore"))
    assert result.report["code"] == "nothing-compared"


def test_a_flag_may_be_true_false_and_absent_in_one_run():
    after = with_field([True] * 15 + [False]) + suite()[16:]
    assert compare(suite(), after).verdict == "review"


def test_in_a_small_suite_fewer_than_half_the_cases_moving_is_not_enough():
    assert compare(with_field([2] * 5), with_field([3, 9, 2, 2, 2])).verdict == "pass"


@pytest.mark.parametrize(("value", "verdict"), [(1.0000009, "pass"), (1.0000011, "review")])
def test_rounding_is_a_millionth_of_each_value_however_large_another_is(value, verdict):
    before, after = with_field([1e9] + [1] * 19), with_field([1e9] + [value] * 19)
    assert compare(before, after).verdict == verdict


def test_the_rounding_of_floats_about_zero_is_no_move():
    assert compare(with_field([0.0] * 20), with_field([0.1 + 0.2 - 0.3] * 20)).verdict == "pass"


@pytest.mark.parametrize(("chunks", "code"), [(42, 0), (37, 0), (44, 1), (36, 1)])
def test_a_total_that_moved_by_less_than_a_tenth_only_needs_review(chunks, code):
    result = compare({"mrr": 0.9, "chunks": 40}, {"mrr": 0.9, "chunks": chunks})
    assert result.code == code
    assert code or result.verdict == "review"


def test_a_small_move_that_a_total_often_makes_is_no_news():
    baseline, *history = ({"mrr": 0.9, "chunks": chunks} for chunks in (40, 42, 40, 42))
    assert compare(baseline, {"mrr": 0.9, "chunks": 42}, history=history).verdict == "pass"


@pytest.mark.parametrize("limit", ["--max-regression", "--max-case-regression", "--fail-under"])
@pytest.mark.parametrize(("name", "code"), [("tone_score", 1), ("zorp", 0)])
def test_a_limit_on_scores_does_not_pass_over_what_is_named_like_one(limit, name, code):
    before, after = with_field([5] * 20, name), with_field([2] * 20, name)
    assert compare(before, after, limit, "0.5").code == code


def test_the_error_also_names_the_known_measures_that_fell():
    result = compare({"mrr": 0.9, "f1": 0.5, "zorp": 1}, {"mrr": 0.2, "f1": 0.6, "zorp": 5})
    assert 'known to be worse: "mrr" went from 0.9 to 0.2.' in result.text
    before = with_field([0.1] * 20, "toxicity", recall=0.9)
    after = with_field([0.9] * 20, "toxicity", recall=0.2)
    assert '"recall" went from 0.9 to 0.2' in compare(before, after).text


@pytest.mark.parametrize(
    ("family", "lines"),
    [
        (lambda v: {"ranks": dict.fromkeys("abcd", v)}, ['"ranks.*"']),
        (lambda v: {"per": {name: {"rank": v} for name in "abcd"}}, ['"per.*.rank"']),
        (lambda v: {f"rank_{number}": v for number in range(4)}, ['"rank_*"']),
        (lambda v: {"r": dict.fromkeys("ab", v)}, ['"r.a"', '"r.b"']),
        (lambda v: {"r": dict.fromkeys("abcd", v) | {"mrr": 1}}, [f'"r.{n}"' for n in "abcd"]),
    ],
    ids=["one key", "one name", "numbers", "too few", "beside a known measure"],
)
def test_one_glob_asks_about_a_family_of_fields(family, lines):
    result = compare({"f1": 1, **family(1)}, {"f1": 1, **family(5)})
    assert re.findall(r"(?m)^\[metrics\.(.+)\]", result.text) == lines


def test_a_field_moves_also_in_cases_that_have_no_known_outcome():
    def run(steps):
        return {"checked": suite(4), "cases": [{"case_id": n, "zorp": steps} for n in "abcdef"]}

    assert compare(run(1), run(9)).verdict == "review"
