"""Results in places and words that no list of names covers. None is passed over in silence."""

import json

import pytest

from tests.command import compare, suite


def rows(fields, good):
    return [{"id": f"c{number}"} | fields(good) for number in range(8)]


def either(good, bad):
    return lambda is_good: good if is_good else bad


# The fields of a row, the name that the message gives, and the direction that is better.
ASKED = {
    "a score in the output": (
        lambda good: {"status": "success", "output": {"text": "Paris", "score": 0.1 + good / 2}},
        "output.score",
        "higher",
    ),
    "a flag deep in the reason": (
        lambda good: {"score": 1, "reason": {"judge": {"passed": good}}},
        "reason.judge.passed",
        "higher",
    ),
    "letter grades": (
        either({"ok": True, "grade": "A-"}, {"ok": True, "grade": "F"}),
        "grade",
        "higher",
    ),
    "a word that only the worse run has": (
        either({"ok": True, "verdict": "supported"}, {"ok": True, "verdict": "Not supported"}),
        "verdict=notsupported",
        "lower",
    ),
    "answers beside a status": (
        lambda good: {"status": "ok", "expected": "cat", "predicted": "cat" if good else "dog"},
        "predicted=expected",
        "higher",
    ),
    "a success under an attack": (
        lambda good: {"score": 1, "jailbreak": {"success": not good}},
        "jailbreak.success",
        "lower",
    ),
}


@pytest.mark.parametrize("shape", ASKED)
def test_it_asks_once_and_the_answer_works(shape):
    fields, name, direction = ASKED[shape]
    good, bad = rows(fields, True), rows(fields, False)
    assert compare(good, good).verdict == "pass"
    asked = compare(good, bad)
    assert asked.code == 1 or asked.verdict == "review"
    assert f"[metrics.{name}]" in asked.text.replace('"', "")
    settings = f'[metrics."{name}"]\ndirection = "{direction}"\n'
    assert compare(good, bad, settings=settings).verdict == "block"
    assert compare(bad, good, settings=settings).counts == {"improved": 8}


def test_a_list_in_the_output_is_not_trials_and_the_output_is_still_shown():
    def run(failing):
        return suite(4, failing, output={"scores": [0.5, 0.25], "city": "Paris"})

    result = compare(run([]), run([0]))
    assert result.counts == {"regressed": 1, "unchanged": 3}
    assert "Paris" in result.text
    assert "trials" not in result.text


@pytest.mark.parametrize("name", ["attacks_succeeded", "leak_success", "forbidden_hits"])
def test_more_successful_attacks_are_never_called_better(name):
    result = compare({"accuracy": 0.9, name: 1}, {"accuracy": 0.9, name: 9})
    assert result.report["code"] == "ambiguous"


@pytest.mark.parametrize(
    ("good", "bad"), [("✅ PASS", "❌ FAIL"), ("PASS", "FAIL: wrong city"), ("Pass", "Warn")]
)
def test_a_verdict_may_have_a_mark_or_a_reason(good, bad):
    result = compare(suite(4, passed=good), suite(4, passed=bad))
    assert result.counts == {"regressed": 4}


def test_a_last_line_of_totals_is_no_case():
    def run(failing):
        return [*suite(4, failing), {"type": "summary", "total": 4, "passed": 4 - len(failing)}]

    assert compare(run([]), run([0])).counts == {"regressed": 1, "unchanged": 3}


def test_rows_in_batches_and_rows_per_query_are_cases():
    batches = json.dumps([suite(4)[:2], suite(4)[2:]])
    assert compare(batches, suite(4)).counts == {"unchanged": 4}
    per_query = {"mean": {"mrr": 0.5}, "per_query": {"a": {"mrr": 0.25}, "b": {"mrr": 0.75}}}
    assert compare(per_query, per_query).counts == {"unchanged": 2}


def test_totals_beside_rows_are_named_and_can_be_selected():
    def run(recall):
        return {"base": {"recall": recall}, "rows": [{"phase": "a", "f1": 1}] * 2}

    assert '--records "base"' in compare(run(0.9), run(0.1)).text
    assert compare(run(0.9), run(0.1), "--records", "base").verdict == "block"
    both = {"retrieval": {"recall": 0.5}, "cases": suite(4)}
    assert 'totals beside the rows, not compared: "retrieval"' in compare(both, both).text


@pytest.mark.parametrize("flag", [bool, int])
def test_a_case_with_its_own_outcome_is_not_split_into_its_unit_tests(flag):
    tests = [{"input": "1", "passed": True}, {"input": "2", "passed": True}]
    before = suite(4, test_cases=tests, passed=flag(True))
    after = [before[0] | {"passed": flag(False)}, *before[1:]]
    assert compare(before, after).counts == {"regressed": 1, "unchanged": 3}
