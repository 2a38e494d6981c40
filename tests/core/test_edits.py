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


@pytest.mark.parametrize("part", ["expected", "grader"])
def test_deleting_part_of_a_test_is_an_edit_unless_the_test_stopped_early(part):
    rest = {name: text for name, text in TEST.items() if name != part}
    before, others = suite(**TEST), suite(**TEST)[1:]
    assert compare(before, suite(1, **rest) + others).findings == {"c0": "edited"}
    assert compare(before, suite(**rest)).verdict == "review"
    failed = compare(before, suite(1, failing=[0], **rest) + others)
    assert failed.report["findings"]["cases"][0]["edited"] == []


def test_a_shared_edit_asks_for_review_and_its_entry_covers_no_other_edit():
    judged_anew = suite(**TEST | {"grader": "judge-2"})
    assert compare(suite(**TEST), judged_anew).verdict == "review"
    judged_anew[0]["expected"] = "keep using it"
    result = compare(suite(**TEST), judged_anew, settings=accept("*", 'metric = "passed"'))
    assert result.findings == {"c0": "edited"}


def test_an_edit_is_a_finding_beside_a_break_that_noise_explains():
    runs = [suite(100, [20 + run, 40 + run], **TEST) for run in range(11)]
    after = suite(1, [0], **TEST | {"expected": "other"}) + suite(100, **TEST)[1:]
    assert compare(runs[0], after, history=runs[1:]).findings == {"c0": "edited"}


def test_deleting_a_check_is_an_edit():
    def checks(*names):
        return [{"name": name, "passed": True} for name in names]

    before = suite(checks=checks("polite", "safe"))
    result = compare(before, suite(1, checks=checks("polite")) + before[1:])
    assert result.findings == {"c0": "edited"}
    assert "safe" in result.markdown
