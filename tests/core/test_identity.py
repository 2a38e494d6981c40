import json
import uuid
from pathlib import Path

import pytest

from tests.command import SAMPLES, compare, invoke, put, scores, suite


def test_one_model_on_each_side_is_an_upgrade():
    result = compare(suite(model="old"), suite(failing=[1], model="new"))
    assert result.counts == {"regressed": 1, "unchanged": 19}
    assert 'model changed from "old" to "new"' in result.text


def test_models_pair_by_name_or_as_told():
    before, after = (
        scores(1, model="a") + scores(2, model="b"),
        scores(1, model="c") + scores(2, model="b"),
    )
    assert compare(before, after).counts == {"unchanged": 1, "added": 1, "removed": 1}
    assert compare(before, after, "--pair-model", "a=c").counts == {"unchanged": 2}
    assert compare(after, after, "--pair-model", "a=c").counts == {"unchanged": 2}, (
        "idle once it is merged"
    )
    assert compare(before, after, "--model", "b").counts == {"unchanged": 1}


@pytest.mark.parametrize(
    "flags", [("--model", "z"), ("--pair-model", "y=z"), ("--pair-model", "a=z")]
)
def test_an_unknown_model_lists_those_found(flags):
    rows = scores(1, model="a") + scores(1, model="b")
    result = compare(rows, rows, *flags)
    assert result.code == 1
    assert 'Its models are "a", "b"' in result.text


def test_a_case_in_two_pooled_files_is_refused_with_both_places(tmp_path):
    put(tmp_path, "a", suite(3))
    put(tmp_path, "b", suite(3)[2:])
    result = invoke("compare", "a.jsonl,b.jsonl", "a.jsonl", "--repeats", folder=tmp_path)
    assert result.code == 1
    assert 'case "c2" is in both "a.jsonl:3" and "b.jsonl' in result.text


def test_repeated_rows_are_trials_only_where_something_says_so():
    before, after = suite(1) * 2, suite(1) + suite(1, failing=[0])
    assert "add --repeats" in compare(before, after).text
    numbered = ([row | {"trial": n} for n, row in enumerate(rows)] for rows in (before, after))
    for result in (compare(before, after, "--repeats"), compare(*numbered)):
        assert result.report["regressed"]["cases"][0]["changes"] == {
            "passed": {"baseline": 1, "candidate": 0.5}
        }


def test_ids_are_text():
    before, after = (
        [{"id": name, "passed": True} for name in names]
        for names in ([7, "007", 8.0], ["7", "007", 8])
    )
    assert compare(before, after).counts == {"unchanged": 3}


def test_ids_that_are_positions_give_way_to_the_input():
    before, after = (
        [{"id": n, "input": text, "passed": text != "b"} for n, text in enumerate(texts, 1)]
        for texts in ("abc", "xabc")
    )
    result = compare(before, after)
    assert (result.counts, result.ids("only_in_candidate")) == ({"unchanged": 3, "added": 1}, ["x"])


def test_one_input_under_two_real_ids_stays_two_cases():
    result = compare(suite(2, input="same"), suite(2, failing=[1], input="same"))
    assert (result.counts["unchanged"], result.ids("regressed")) == (1, ["c1"])


def test_editing_a_promptfoo_prompt_unpairs_nothing():
    original = SAMPLES / "promptfoo/repeat-jsonl/baseline.jsonl"
    rows = [json.loads(line) for line in Path(original).read_text().splitlines()]
    for row in rows:
        row["prompt"] = {name: f"Answer briefly. {text}" for name, text in row["prompt"].items()}
        row["promptId"], row["testIdx"] = "edited", row["testIdx"] + 1
    assert compare(original, rows[::-1]).counts == compare(original, original).counts


def inspect_log(*samples):
    rows = [
        {"id": number, "input": text, "target": "t", "scores": {"match": {"value": grade}}}
        for number, (text, grade) in enumerate(samples, 1)
    ]
    return {"status": "success", "eval": {"task": "t"}, "plan": {}, "samples": rows}


def test_a_question_asked_twice_stays_two_cases_after_an_insertion():
    before = inspect_log(("q", "PASS"), ("q", "FAIL"), ("r", "PASS"))
    result = compare(
        before, inspect_log(("new", "PASS"), ("q", "FAIL"), ("q", "PASS"), ("r", "PASS"))
    )
    assert result.counts == {"regressed": 1, "improved": 1, "unchanged": 1, "added": 1}


def test_editing_the_wrapping_of_inputs_while_inserting_one():
    cases = [("q1", "C"), ("q2", "I"), ("q3", "C")]
    before = inspect_log(*((f"Answer: {text}", grade) for text, grade in cases))
    after = inspect_log(
        *((f"Please answer {text} briefly", grade) for text, grade in [("new", "C"), *cases])
    )
    assert compare(before, after).counts == {"unchanged": 3, "added": 1}


def test_deepeval_names_that_pytest_numbered():
    before, after = (
        {
            "testCases": [
                {
                    "name": f"test_a[row{n}]",
                    "input": text,
                    "success": text != "b",
                    "metricsData": [{"name": "m", "score": 1}],
                }
                for n, text in enumerate(texts)
            ]
        }
        for texts in ("abc", "xabc")
    )
    assert compare(before, after).counts == {"unchanged": 3, "added": 1}


def promptfoo_row(column, prompt, success, *assertions):
    test = {
        "vars": {"q": "same"},
        "assert": [{"type": "llm-rubric", "value": own} for own in assertions],
    }
    return {
        "provider": {"id": "m"},
        "prompt": {"label": prompt},
        "promptIdx": column,
        "success": success,
        "testCase": test,
    }


def test_prompts_that_are_all_edited_pair_by_position():
    before, after = (
        [promptfoo_row(column, prompt, bool(column)) for column, prompt in enumerate(prompts)]
        for prompts in (
            ("Be brief: {{q}}", "Be kind and slow: {{q}}"),
            ("Be kind and brief: {{q}}", "Take time: {{q}}"),
        )
    )
    assert compare(before, after).counts == {"unchanged": 2}


def test_rewording_a_rubric_keeps_tests_with_the_same_vars_paired():
    before, after = (
        [promptfoo_row(0, "p", own == "a", rubric, own) for own in "ab"]
        for rubric in ("Polite", "Kind")
    )
    assert compare(before, after).counts == {"unchanged": 2}


@pytest.mark.parametrize(
    ("reason", "status"),
    [
        ("Error handling is missing", "regressed"),
        ("No output format is given", "regressed"),
        ("No output", "unscored"),
    ],
)
def test_a_judges_verdict_is_not_taken_for_its_outage(reason, status):
    steady = promptfoo_row(1, "other", True, "Polite")
    grading = {
        "gradingResult": {"componentResults": [{"pass": False, "reason": reason}]},
        "failureReason": 1,
    }
    result = compare(
        [promptfoo_row(0, "p", True, "Polite"), steady],
        [promptfoo_row(0, "p", False, "Polite") | grading, steady],
    )
    assert result.counts == {status: 1, "unchanged": 1}


def cases(names, inputs, failing=""):
    return [
        {"id": name, "input": text, "passed": text not in failing}
        for name, text in zip(names, inputs, strict=True)
    ]


def test_a_renamed_case_keeps_its_history_and_its_severity():
    before, after = cases(["safety", "b", "c"], "xyz"), cases(["other", "b", "c"], "xyz", "x")
    settings = '[severity.cases]\n"safety*" = "High"'
    result = compare(before, after, history=[before] * 2, settings=settings)
    assert (result.findings, result.ids("renamed")) == ({"other": "serious-broke"}, ["other"])
    assert result.report["findings"]["cases"][0]["record"] == "passed the last 3 runs"


def test_an_input_that_is_not_unique_pairs_nothing():
    result = compare(cases("abcde", "xxyzw"), cases("fbcde", "xxyzw"))
    assert result.counts == {"unchanged": 4, "added": 1, "removed": 1}


def test_spacing_in_an_id_does_not_matter():
    before, after = ([{"id": name, "passed": True}] for name in ("a b", "a\N{NO-BREAK SPACE} b"))
    result = compare(before, after)
    assert (result.counts, result.ids("renamed")) == ({"unchanged": 1}, [])


@pytest.mark.parametrize("prefix", ["", "test_"])
def test_numbered_ids_give_way_to_the_input_and_then_pair_by_number(prefix):
    def run(inputs, failing=""):
        return cases([f"{prefix}{n}" for n in range(1, len(inputs) + 1)], inputs, failing)

    inserted = compare(run("abcde"), run("xabcde", failing="b"))
    assert inserted.counts == {"regressed": 1, "unchanged": 4, "added": 1}
    deleted = compare(run("abcde"), run("bcde"))
    assert deleted.counts == {"unchanged": 4, "removed": 1}
    swapped_and_edited = compare(run("abcde"), run("bacdx"))
    assert swapped_and_edited.counts == {"unchanged": 5}
    assert list(swapped_and_edited.findings.values()) == ["edited"]


def test_ids_that_each_run_makes_up_are_no_identity():
    def run(failing=""):
        rows = cases([str(uuid.uuid4()) for _ in "xyz"], "xyz", failing)
        return [{"case_id": row.pop("id"), **row} for row in rows]

    result = compare(run(), run("y"))
    assert (result.ids("regressed"), result.ids("renamed")) == (["y"], [])


def test_files_pool_where_their_rows_number_their_trials(tmp_path):
    put(tmp_path, "a", suite(3, trial=1))
    put(tmp_path, "b", suite(3, failing=[0], trial=2))
    put(tmp_path, "c", suite(3, failing=[1], trial=2))
    assert "83.3%" in invoke("compare", "a.jsonl", "a.jsonl,b.jsonl", folder=tmp_path).text
    assert invoke("compare", "a.jsonl", "b.jsonl,c.jsonl", folder=tmp_path).code == 1


def test_an_added_case_whose_input_pandas_left_as_nan():
    before = [{"case_id": "q1", "input": "Why?", "passed": True}]
    added = {"case_id": "q2", "input": float("nan"), "passed": True}
    assert compare(before, [*before, added]).counts == {"unchanged": 1, "added": 1}
