"""The texts at the top of a file, which say how its run was set up."""

import pytest

import eval_compare
from tests.command import invoke, put, suite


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


def test_trend_names_the_model_that_inspect_was_served(tmp_path):
    logs = [inspect_log("snapshot-1", "C", 8)] * 6 + [inspect_log("snapshot-2", "I", 8)] * 3
    files = [put(tmp_path, f"run-{number}", log) for number, log in enumerate(logs)]
    result = invoke("trend", *files, folder=tmp_path)
    assert 'The served model changed from "snapshot-1" to "snapshot-2".' in result.text


def inspect_log(served_model, grade="C", size=1):
    sample = {"output": {"model": served_model}, "scores": {"match": {"value": grade}}}
    samples = [{"id": f"case-{number}", **sample} for number in range(size)]
    header = {"task": "shop", "model": "openai/gpt-5", "dataset": {"name": "shop"}}
    return {"status": "success", "eval": header, "plan": {}, "samples": samples}
