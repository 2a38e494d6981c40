import json

import pytest

import eval_compare
from tests.command import ROOT, compare

BEFORE, AFTER = ROOT / "examples/runs/main.jsonl", ROOT / "examples/runs/pr.jsonl"


def test_it_gives_the_commands_report():
    report = eval_compare.compare(eval_compare.load(BEFORE), AFTER, max_regression=0)
    assert (report.verdict, report.ok) == ("block", False)
    assert (
        json.loads(report.json())["comparison"]
        == compare(BEFORE, AFTER, "--max-regression", 0).report
    )


def test_a_report_displays_itself():
    report = eval_compare.compare(BEFORE, AFTER)
    assert report._repr_markdown_().startswith("### ⛔ Evals: block")
    assert str(report).startswith("BLOCK: 1 serious case")
    assert repr(report).startswith("<Report block:")


def test_a_loaded_run_displays_as_a_line_and_can_be_used_again():
    run = eval_compare.load(BEFORE)
    assert len(repr(run)) < 200
    assert eval_compare.compare(run, AFTER).json() == eval_compare.compare(run, AFTER).json()


def test_errors_have_a_code():
    with pytest.raises(eval_compare.EvalCompareError, match="Did you mean") as caught:
        eval_compare.compare(BEFORE, AFTER, max_regresion=0)
    assert caught.value.code == "settings"
