"""How a column is stored changes no byte of a report."""

import json
import math
import random

import pytest

from eval_compare.core.model import sparse
from tests.command import compare, invoke, jsonl, put
from tests.readers.test_tools import PAIRS, sample

SIZE = 60


def both_ways(monkeypatch, work):
    """The result with lists only, which must also be the result with sparse columns."""
    results = []
    for rows_per_value in (math.inf, 0, sparse._ROWS_PER_VALUE):
        monkeypatch.setattr(sparse, "_ROWS_PER_VALUE", rows_per_value)
        results.append(work())
    assert results[1] == results[0]
    assert results[2] == results[0]
    return results[0]


def rubric_per_case(seed, *, flag=True, write=float, models=("",), trials=1):
    """Some cases fall, error or lose their score, and the rows are in any order."""
    chance = random.Random(seed)
    rows = []
    for number in range(SIZE):
        for model in models:
            for trial in range(trials):
                row = {"case_id": f"c{number}x", "model": model, "trial": trial}
                score = chance.choices([1, 0], [9, 1])[0]
                row["scores"] = {f"rubric_{number}": write(score)}
                if flag:
                    row["passed"] = bool(score)
                row |= chance.choices([{}, {"error": "503"}, {"scores": {}}], [60, 1, 1])[0]
                rows.append(row)
    chance.shuffle(rows)
    return rows


SHAPES = {
    "numbers": {},
    "no pass flag": {"flag": False},
    "true or false": {"flag": False, "write": bool},
    "objects": {"write": lambda score: {"score": score, "reason": "Judged."}},
    "models and trials": {"models": ("a", "b"), "trials": 2},
}


@pytest.mark.parametrize("flags", [(), ("--pass-threshold", "0.5", "--fail-under", "0.5")])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_metric_for_each_case(monkeypatch, shape, flags):
    baseline, candidate, *history = (rubric_per_case(seed, **SHAPES[shape]) for seed in range(4))
    result = both_ways(monkeypatch, lambda: compare(baseline, candidate, *flags, history=history))
    assert result.counts["regressed"]


@pytest.mark.parametrize("write", [jsonl, json.dumps])
def test_a_field_for_each_case(monkeypatch, write):
    """The outputs are long, so that JSON Lines are read in several pieces."""

    def run(seed):
        rows = rubric_per_case(seed)
        for row in rows:
            row |= {f"{name}_score": score for name, score in row.pop("scores").items()}
            row["output"] = "word " * 1000
        return write(rows)

    assert both_ways(monkeypatch, lambda: compare(run(0), run(1))).counts["regressed"]


@pytest.mark.parametrize(
    "words",
    [
        "compare run0 run1 --recheck run2 --recheck run3",
        "calibrate run0 run1 run2",
        "inspect run0",
    ],
)
def test_a_metric_for_each_case_in_shards(monkeypatch, tmp_path, words):
    for seed in range(4):
        rows = rubric_per_case(seed)
        for shard in range(3):
            put(tmp_path, f"run{seed}/shard-{shard}.jsonl", rows[shard::3])
    result = both_ways(monkeypatch, lambda: invoke(*words.split(), folder=tmp_path))
    assert result.code != 1


@pytest.mark.parametrize("name", PAIRS)
def test_the_tools_files(monkeypatch, name):
    both_ways(monkeypatch, lambda: compare(*sample(name)[:2]))
