"""A changed test is not a changed system."""

import pytest

from tests.command import compare, suite

TEST = {"input": "q", "expected": "unplug it", "grader": "judge-1"}


def accept(case, more=""):
    return f'[[accept]]\ncase = "{case}"\nreason = "New policy"\n{more}'


@pytest.mark.parametrize("part", list(TEST))
def test_an_edited_test_asks_for_review(part):
    after = suite(1, **TEST | {part: "other"}) + suite(**TEST)[1:]
    result = compare(suite(**TEST), after)
    assert (result.verdict, result.findings) == ("review", {"c0": "edited"})
    assert result.report["findings"]["cases"][0]["edited"] == [part]
    assert compare(suite(**TEST), after, settings=accept("c0")).verdict == "pass"
    assert compare(suite(**TEST), after, settings=accept("c0", 'metric = "x"')).verdict == "review"


def test_spacing_is_no_edit():
    assert compare(suite(**TEST), suite(**TEST | {"expected": " unplug  it\n"})).verdict == "pass"


def test_a_variable_that_every_case_shares_is_part_of_the_system():
    def run(prompt):
        return [row | {"input": {"system": prompt, "q": row["case_id"]}} for row in suite()]

    assert compare(run("Be brief"), run("Be kind")).verdict == "pass"


def test_an_edit_does_not_excuse_a_break():
    after = suite(failing=[0], **TEST | {"grader": "judge-2"})
    assert compare(suite(critical=[0], **TEST), after).findings["c0"] == "serious-broke"


def test_a_new_judge_is_said_once_with_the_entry_that_answers_it():
    before, after = suite(score=0.9, **TEST), suite(score=0.7, **TEST | {"grader": "judge-2"})
    result = compare(before, after)
    assert (result.verdict, len(result.report["shared_edits"])) == ("block", 1)
    entry = result.markdown.split("```toml\n")[1].split("```")[0]
    assert entry.count("[[accept]]") == 1
    assert compare(before, after, settings=entry).verdict == "pass"
