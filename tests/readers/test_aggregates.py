import json
import shutil

import pytest

from tests.command import SAMPLES, compare, put

SHAPES = {
    "keyed breakdown": lambda value: {
        "accuracy": value,
        "by_category": {"a": {"recall": 1}, "b": {"recall": 1}},
    },
    "listed breakdown": lambda value: {
        "accuracy": value,
        "per_class": [{"label": "a", "precision": 1}],
    },
    "in a breakdown": lambda value: {
        "accuracy": 1,
        "per_class": [{"label": "a", "precision": value}],
    },
    "a score per suite": lambda value: {"qa": {"f1": 1}, "safety": {"f1": value}},
    "a row per task": lambda value: [
        {"task": f"t{n}", "accuracy": 1 if n else value} for n in range(9)
    ],
    "under a wrapper": lambda value: {"metrics": {"f1": value}},
    "a headline beside suites": lambda value: {"f1": value, "results": {"qa": {"f1": 1}}},
    "a row per metric": lambda value: [{"metric": "f1", "value": value}],
    "counts": lambda value: {"total": 50, "passed": round(50 * value)},
    "failures": lambda value: {"accuracy": 1, "num_failed": round(10 - 10 * value)},
    "a nested loss": lambda value: {"loss": {"mean": 1 - value}},
    "a name like bookkeeping": lambda value: {"accuracy": 1, "step_success": value},
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_drop_blocks_and_a_rise_passes(shape):
    good, bad = SHAPES[shape](0.9), SHAPES[shape](0)
    assert (compare(good, bad).gates, compare(bad, good).verdict) == (["max-regression"], "pass")


def test_sizes_and_settings_are_not_quality():
    before = {
        "accuracy": 0.9,
        "p95": 800,
        "top_k": 5,
        "support": 10,
        "total": 50,
        "failed": 2,
        "incorrect": 2,
    }
    after = {
        "accuracy": 0.9,
        "p95": 700,
        "top_k": 3,
        "support": 9,
        "total": 100,
        "failed": 3,
        "incorrect": 0,
    }
    assert compare(before, after).verdict == "pass"


def test_a_total_that_shrank_is_lost_cases():
    assert compare({"passed": 450, "total": 500}, {"passed": 3, "total": 3}).verdict == "block"


def test_a_count_is_compared_as_a_share_of_its_total():
    assert compare({"passed": 45, "total": 50}, {"passed": 50, "total": 100}).verdict == "block"


def test_files_of_totals_side_by_side_are_suites(tmp_path):
    for side, value in (("old", 0.9), ("new", 0.1)):
        put(tmp_path, f"{side}/qa.json", {"accuracy": 0.9})
        put(tmp_path, f"{side}/rag.json", {"accuracy": value})
    assert compare(tmp_path / "old", tmp_path / "new").ids("regressed") == ["rag"]


def test_a_small_shard_is_not_set_aside_as_totals(tmp_path):
    put(tmp_path, "a.json", {f"c{n}": {"score": 0.5} for n in range(9)})
    put(tmp_path, "b.json", {"x": {"score": 0.5}, "y": {"score": 0.5}})
    assert compare(tmp_path, tmp_path).counts == {"unchanged": 11}


def test_an_lm_eval_task_with_no_samples_file_counts_and_a_group_does_not(tmp_path):
    for side, value in (("old", 0.9), ("new", 0.1)):
        shutil.copytree(SAMPLES / "lm-eval/main/baseline", tmp_path / side)
        [path] = (tmp_path / side).rglob("results_*.json")
        summary = json.loads(path.read_text())
        summary["results"] |= {name: {"acc,none": value} for name in ("other", "group")}
        path.write_text(json.dumps(summary | {"group_subtasks": {"group": ["other"], "other": []}}))
    assert compare(tmp_path / "old", tmp_path / "new").ids("regressed") == ["other"]
