"""The texts at the top of a file, which say how its run was set up."""

import pytest

import eval_compare
from tests.command import put, suite


def context_of(folder, content):
    [table] = eval_compare.load(folder / put(folder, "results", content)).tables
    return table.context


def test_texts_beside_the_rows_and_in_the_settings(tmp_path):
    top = {"prompt_version": "v2", "config": {"judge": {"name": "o3"}, "seed": 1}, "cases": suite()}
    assert context_of(tmp_path, top) == {"prompt_version": "v2", "config.judge.name": "o3"}


@pytest.mark.parametrize(
    "content",
    [suite(output="Yes"), {"greeting": "PASS", "refund": "FAIL"}, suite(1, output="Yes")[0]],
    ids=["lines", "verdicts by case", "one case"],
)
def test_what_a_row_holds_is_no_context(tmp_path, content):
    assert context_of(tmp_path, content) == {}


def test_the_model_that_inspect_was_served(tmp_path):
    assert context_of(tmp_path, inspect_log("snapshot-2")) == {
        "served model": "snapshot-2",
        "dataset": "shop",
    }


def inspect_log(served_model):
    sample = {"id": "a", "output": {"model": served_model}, "scores": {"match": {"value": "C"}}}
    header = {"task": "shop", "model": "openai/gpt-5", "dataset": {"name": "shop"}}
    return {"status": "success", "eval": header, "plan": {}, "samples": [sample]}
