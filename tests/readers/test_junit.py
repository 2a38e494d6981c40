"""JUnit XML: what counts as one test."""

from xml.etree import ElementTree

import pytest

from tests.command import compare

DECLARATION = '<?xml version="1.0" encoding="utf-8"?>'


def junit(*bodies):
    cases = "".join(f'<testcase name="t{n}">{body}</testcase>' for n, body in enumerate(bodies))
    return f"<testsuite>{cases}</testsuite>"


def as_pytest(*tests):
    """Each test is a name, its properties, and its failure's message or None."""
    suite = ElementTree.Element("testsuite", name="pytest", tests=str(len(tests)))
    for name, properties, failure in tests:
        case = ElementTree.SubElement(suite, "testcase", classname="m", name=name, time="0.1")
        if properties:
            holder = ElementTree.SubElement(case, "properties")
            for key, value in properties.items():
                ElementTree.SubElement(holder, "property", name=key, value=value)
        if failure:
            ElementTree.SubElement(case, "failure", message=failure).text = failure
    return DECLARATION + ElementTree.tostring(suite, encoding="unicode")


def passing(*names):
    return as_pytest(*[(name, {}, None) for name in names])


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ('<failure message="assert 1 == 2"/>', "regressed"),
        ("<failure>text only</failure>", "regressed"),
        ('<failure type="AssertionError" message="429 Too Many Requests"/>', "regressed"),
        ('<failure type="Error" message="429 Slow down."/>', "unscored"),
        ('<error message="setup"/>', "unscored"),
        ("<skipped/>", "unscored"),
    ],
)
def test_outcomes(body, status):
    assert compare(junit("", ""), junit("", body)).counts == {"unchanged": 1, status: 1}


def test_a_score_that_is_recorded_twice_counts_with_both_values():
    before, after = (
        junit(f'<property name="score" value="{n}"/><property name="score" value="1"/>')
        for n in (1, 0)
    )
    assert compare(before, after).counts == {"regressed": 1}


def test_a_severity_that_is_recorded_twice_is_the_last():
    twice = '<property name="severity" value="low"/><property name="severity" value="critical"/>'
    passing = [""] * 19
    result = compare(junit(twice, *passing), junit(f"{twice}<failure>no</failure>", *passing))
    assert result.verdict == "block"


def test_two_tests_that_share_a_name_are_not_taken_for_a_retry():
    twins = as_pytest(("a", {}, "assert 0"), ("b", {}, None), ("b", {}, None))
    assert compare(twins, twins).report["code"] == "duplicate-case"


@pytest.mark.parametrize(
    ("names", "cases"),
    [
        (["t[1-2]", "t[2-2]"], 1),
        (["t[a-1-2]", "t[a-2-2]", "t[b-1-2]", "t[b-2-2]"], 2),
        (["t[1-30]", "t[14-30]"], 2),
        (["t[1-2]", "t[2-2]", "t[3-2]"], 3),
        (["t[1-2]", "t[2-2]", "t[1-3]", "t[2-3]"], 4),
    ],
)
def test_only_whole_sets_of_repeats_are_trials(names, cases):
    assert compare(passing(*names), passing(*names)).counts == {"unchanged": cases}


def test_repeats_pair_with_a_run_that_had_none():
    assert compare(passing("t[a]"), passing("t[a-1-2]", "t[a-2-2]")).counts == {"unchanged": 1}


@pytest.mark.parametrize(
    ("name", "verdict"), [("expected", "review"), ("input", "review"), ("prompt", "pass")]
)
def test_a_recorded_edit_of_the_test_needs_review(name, verdict):
    before, after = (as_pytest(("t", {name: value}, None)) for value in ("yes", "no"))
    assert compare(before, after).verdict == verdict


def test_an_unknown_property_that_moves_needs_review():
    before, after = (
        as_pytest(*[(f"t{n}", {"zorp": str(level + n % 2)}, None) for n in range(20)])
        for level in (1, 9)
    )
    assert compare(before, after).verdict == "review"


def test_a_test_that_is_commented_out_is_not_read():
    both = passing("a", "b")
    second = '<testcase classname="m" name="b" time="0.1" />'
    assert compare(both, both.replace(second, f"<!--{second}-->")).counts["removed"] == 1


def test_a_file_from_pytest_that_is_cut_off_is_refused():
    whole = passing("a", "b")
    assert "cut off" in compare(whole, whole.removesuffix("</testsuite>")).text
