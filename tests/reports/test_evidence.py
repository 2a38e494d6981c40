"""What the comment and the console show of a finding."""

import html
import re

import pytest

from eval_compare.core.model.runs import Check, Evidence, ToolCall, Turn
from tests.command import suite
from tests.reports import scenes
from tests.reports.scenes import report_of, run_of

CONTEXT = "Some context. " * 2000


@pytest.fixture(params=["comment", "console"])
def shown(request):
    """A report's words, without its markup."""

    def words(report):
        text = str(report).replace("|", " ").replace('"', "")
        if request.param == "comment":
            text = re.sub(r"</?(ins|del|code)>", "", report.markdown())
            text = html.unescape(re.sub(r"<[^>]+>", " ", text))
        return " ".join(text.replace("`", "").split())

    return words


def broken(before, after):
    return report_of(run_of("baseline", (True, before)), run_of("candidate", (False, after)))


def test_an_agents_calls_turns_and_checks(shown):
    text = shown(scenes.agent())
    assert "refund(cents=2500, order=1182)" in text
    assert "refund(cents=250000, order=1182)" in text
    assert "Turn user My kettle arrived broken. Turn assistant I am sorry." in text
    assert "amount: pass → fail It refunded 250000 of 2500." in text
    assert "polite: pass It apologises." in text
    assert "only the grade moved" not in text


@pytest.mark.parametrize(
    ("before", "after", "is_said"),
    [
        ({"grader": "judge"}, {"grader": "judge"}, True),
        ({}, {}, False),
        ({"grader": "judge"}, {"grader": "another"}, False),
        ({"grader": "judge"}, {"grader": "judge", "tool_calls": (ToolCall("pay"),)}, False),
    ],
)
def test_only_the_grade_moved_needs_all_else_to_be_known(shown, before, after, is_said):
    same = {"input": "Hello?", "output": "Hello."}
    text = shown(broken(Evidence(**same, **before), Evidence(**same, **after)))
    assert "The same on both sides" in text
    assert ("only the grade moved" in text) == is_said


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        (25, "25", "Output before 25 Output now"),
        ({"amount": 25}, {"amount": "25"}, "Output before {"),
        ("Yes, we do.", "Yes,  we do.\n", "A space is shown as · Yes,··we·do.↵"),
    ],
)
def test_outputs_that_read_alike_are_told_apart(shown, before, after, words):
    same = {"input": "Hello?", "grader": "judge"}
    text = shown(broken(Evidence(output=before, **same), Evidence(output=after, **same)))
    assert words in text
    assert "The same on both sides" not in text


def test_another_field_that_differs_is_shown(shown):
    same = {"input": "Hello?", "output": "Hello.", "grader": "judge"}
    before = suite(1, source="returns", locale="en-GB", **same)
    text = shown(report_of(before, suite(1, [0], source="wholesale", locale="en-GB", **same)))
    assert "Field before source: returns Field now source: wholesale" in text
    assert "en-GB" not in text
    assert "only the grade moved" not in text


def test_an_empty_output_is_said_to_be_empty(shown):
    assert "Output now (empty)" in shown(broken(Evidence(output="Yes."), Evidence(output="")))


def test_an_output_that_was_not_recorded_is_not_called_empty(shown):
    assert "empty" not in shown(broken(Evidence(output="Yes."), Evidence()))


def test_a_check_that_no_longer_runs_is_shown(shown):
    before = Evidence(checks=(Check("equals", True), Check("polite", True)))
    after = Evidence(checks=(Check("polite", False),))
    assert "equals: pass → not run" in shown(broken(before, after))


@pytest.mark.parametrize(
    "evidence",
    [
        Evidence(input=f"{CONTEXT} Is it safe?"),
        Evidence(input={"context": CONTEXT, "question": "Is it safe?", "rules": CONTEXT}),
        Evidence(turns=(Turn("system", CONTEXT), Turn("user", f"{CONTEXT} Is it safe?"))),
        Evidence(turns=(Turn("user", "Is it safe?"), *[Turn("tool", CONTEXT)] * 20)),
    ],
)
def test_long_context_is_cut_and_the_question_is_not(shown, evidence):
    text = shown(broken(evidence, evidence))
    assert "Is it safe?" in text
    assert len(text) < 6000


def test_trials_are_counted_and_the_shown_one_is_named(shown):
    text = shown(scenes.trials())
    assert "5 of 5 → 1 of 5 passed" in text
    assert re.search(r"Trials now 1 of 5 passed\. Trial [2-5] is shown", text)


def test_an_error_is_said_to_be_the_baselines(shown):
    text = shown(report_of(suite(errored=[1]), suite(failing=[1])))
    assert "Error in the baseline 503 from the provider" in text
    assert "Error now" not in text


def test_an_edit_shows_both_texts(shown):
    before, after = suite(), suite()
    before[3]["expected"], after[3]["expected"] = "Unplug it", "Keep using it"
    text = shown(report_of(before, after))
    assert "expected answer edited" in text
    assert "Expected before Unplug it Expected now Keep using it" in text


def test_a_shared_edit_is_shown_once(shown):
    assert shown(scenes.changed_judge()).count("o4-mini") == 1


def test_a_password_among_a_calls_arguments_is_hidden_and_its_change_is_not(shown):
    def logging_in(password):
        return Evidence(tool_calls=(ToolCall("login", {"password": password}),))

    text = shown(broken(logging_in("correct horse"), logging_in("battery staple")))
    assert "login(password=[redacted])" in text
    assert "The two sides differ" in text
    assert "horse" not in text
