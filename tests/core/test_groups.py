"""Models, suites and tags, which are tested by themselves as well as together."""

import random

import pytest

from tests.command import compare, jsonl, put, suite
from tests.core.suites import against, judged, on_models, steady


def noisy(seed, field, collapsed=False):
    """200 cases that pass 4 times in 5, in ten groups. The others make up for a collapse of g0."""
    rng = random.Random(seed)
    rows = []
    for number in range(200):
        passed = rng.random() < (0.87 if collapsed else 0.8)
        if collapsed and number < 20:
            passed = number < 3
        group = {field: f"g{number // 20}"} if field else {}
        rows.append({"id": f"c{number}", "passed": passed, **group})
    return rows


@pytest.mark.parametrize(
    ("field", "words"), [("category", 'tagged "g0"'), ("suite", 'in the suite "g0"'), (None, None)]
)
def test_a_group_that_collapses_blocks_though_the_whole_looks_flat(field, words):
    result = against([noisy(seed, field) for seed in range(7)], noisy(7, field, collapsed=True))
    assert (result.verdict == "block") == bool(words)
    assert not words or words in result.text


def test_a_pull_request_cannot_dissolve_a_group():
    runs = [noisy(seed, "category") for seed in range(7)]
    assert against(runs, noisy(7, None, collapsed=True)).verdict == "block"


def test_the_files_of_a_run_are_suites(tmp_path):
    def files(seed, collapsed=False):
        rows = noisy(seed, None, collapsed)
        put(tmp_path, f"{seed}/first.jsonl", jsonl(rows[:20]))
        put(tmp_path, f"{seed}/second.jsonl", jsonl(rows[20:]))
        return tmp_path / str(seed)

    assert against([files(seed) for seed in range(7)], files(7, collapsed=True)).code == 2


def test_the_scores_of_one_tag_can_fall_while_the_others_rise():
    def run(seed, shift=0.0):
        down, up = judged(seed, shift, tags=["billing"]), judged(seed, -shift / 2, tags=["other"])
        return down[:20] + up[20:]

    result = against([run(seed) for seed in range(1, 12)], run(0, 0.08), "--max-case-regression", 1)
    assert result.gates == ["alpha"]
    assert 'got worse in the cases tagged "billing"' in result.reason


def test_groups_stay_within_alpha():
    blocks = 0
    for first in range(0, 240, 4):
        candidate, *runs = (noisy(seed, "category") for seed in range(first, first + 4))
        blocks += against(runs, candidate).verdict == "block"
    assert blocks <= 4


def test_tags_that_are_too_small_to_fail_take_none_of_alpha():
    def tagged(run):
        return [row | {"tags": [row["case_id"]]} for row in run]

    runs, broken = steady(), suite(failing=[0, 1])
    with_tags = against(list(map(tagged, runs)), tagged(broken))
    assert with_tags.report["noise"]["p_value"] == against(runs, broken).report["noise"]["p_value"]


def test_a_case_that_breaks_under_every_model_counts_once():
    before = on_models(*[suite()] * 6)
    assert compare(before, on_models(*[suite(failing=[0])] * 6)).verdict == "review"
    assert compare(before, on_models(*(suite(failing=[n]) for n in range(6)))).verdict == "block"


def test_a_recheck_that_fails_under_every_model_counts_once():
    broken = on_models(*[suite(failing=[0])] * 6)
    again = on_models(*[suite(1, failing=[0])] * 6)
    assert compare(on_models(*[suite()] * 6), broken, rechecks=[again]).verdict == "review"


def test_scores_that_models_share_count_once():
    def chance(models):
        runs = [on_models(*[judged(seed)] * models) for seed in range(1, 6)]
        return against(runs, on_models(*[judged(0, 0.02)] * models)).report["noise"]["p_value"]

    assert chance(models=6) >= chance(models=1)


def test_half_of_one_models_cases_breaking_blocks_beside_other_models():
    before, after = on_models(suite(5), suite(40)), on_models(suite(5, range(3)), suite(40))
    assert compare(before, after).verdict == "block"
