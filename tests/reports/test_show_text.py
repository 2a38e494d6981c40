"""With `show-text` off, text that a reader cannot make sense of stays out of the reports too."""

import re

import pytest

from tests.command import compare, suite

OFF = "show-text = false\n"


@pytest.mark.parametrize("field", ["passed", "score"])
def test_an_unreadable_cell_is_placed_and_not_quoted(field):
    rows = suite(score=0.5)
    rows[2][field] = "Dear Kettle 7"
    assert "Kettle" in compare(suite(score=0.5), rows).markdown
    result = compare(suite(score=0.5), rows, settings=OFF)
    assert f'"candidate.jsonl:3" has a value in "{field}"' in result.report["message"]
    assert "Kettle" not in f"{result}"


def verdicts(unknown):
    said = ["kettle"] * unknown + ["pass"] * (40 - unknown)
    return [row | {"judge_verdict": one} for row, one in zip(suite(40), said, strict=True)]


def test_an_unknown_verdict_word_is_hidden_and_can_be_gated_by_either_name():
    result = compare(verdicts(1), verdicts(20), settings=OFF)
    assert "kettle" not in f"{result}"
    [hidden] = set(re.findall(r"judge_verdict=word-\w+", result.markdown))
    for name in (hidden, "judge_verdict=kettle", "judge_verdict=kett*"):
        for switch in (OFF, ""):
            settings = f'{switch}[metrics."{name}"]\ndirection = "lower"'
            assert compare(verdicts(1), verdicts(20), settings=settings).verdict == "block"
