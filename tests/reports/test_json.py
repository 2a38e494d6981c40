import json
from pathlib import Path

import jsonschema
import pytest

from tests.command import ROOT, compare, suite
from tests.reports import scenes

SCHEMAS = (Path(__file__).with_name("report-v1.schema.json"), ROOT / "docs/schemas/report.json")
"""As first released, and as documented now."""


@pytest.mark.parametrize("scene", scenes.SCENES, ids=lambda scene: scene.__name__)
def test_the_report_fits_version_1(scene):
    text = scene().json()
    for schema in SCHEMAS:
        jsonschema.validate(json.loads(text), json.loads(schema.read_text()))


def evidence_of(result):
    [finding] = result.report["findings"]["cases"]
    return finding["evidence"]


def answer(text, source, *, passed):
    checks = [
        {"name": "polite", "passed": True},
        {"name": "days", "passed": passed, "reason": text},
    ]
    row = {"case_id": "a", "input": "How long?", "expected": "30 days", "output": text}
    row |= {"reason": f"It says {text}", "checks": checks, "passed": passed}
    return [row | {"retrieved": [source], "request_time": source, "locale": "en"}]


def test_a_finding_has_what_is_needed_to_find_the_cause():
    result = compare(answer("30", "returns.md", passed=True), answer("14", "b2b.md", passed=False))
    assert evidence_of(result) == {
        "input": "How long?",
        "conversation": None,
        "expected": "30 days\nChecks: days, polite",
        "output": {"baseline": "30", "candidate": "14"},
        "checks": [{"name": "days", "passed": False, "score": None, "reason": "14"}],
        "reason": "It says 14",
        "error": None,
        "other_changes": {"retrieved": {"baseline": '["returns.md"]', "candidate": '["b2b.md"]'}},
    }


def test_an_agents_finding_has_its_conversation_and_calls():
    [finding] = json.loads(scenes.agent().json())["comparison"]["findings"]["cases"]
    assert finding["evidence"]["conversation"].startswith("user: My kettle arrived broken.")
    assert "cents=250000" in finding["evidence"]["other_changes"]["tool_calls"]["candidate"]


def test_with_show_text_off_a_finding_has_no_text():
    sides = answer("thirty", "returns.md", passed=True), answer("fourteen", "b2b.md", passed=False)
    result = compare(*sides, "--no-show-text")
    assert result.findings == {"a": "dropped"}
    assert not any(text in f"{result}" for text in ("How long", "fourteen", "thirty", "b2b"))


def test_the_findings_are_first_among_the_cases_that_regressed():
    comparison = json.loads(scenes.three_breaks().json())["comparison"]
    first = {case["case_id"] for case in comparison["regressed"]["cases"][:3]}
    assert first == {"refund-6", "refund-18", "refund-42"}


def test_findings_and_suspects_name_the_broken_cases():
    comparison = json.loads(scenes.three_breaks().json())["comparison"]
    broken = {("refund-6", "gpt-5"), ("refund-18", "gpt-5"), ("refund-42", "gpt-5")}
    for name in ("findings", "suspects"):
        listed = comparison[name]
        assert listed["count"] == 3
        assert {(case["case_id"], case["model"]) for case in listed["cases"]} == broken
    assert {case["kind"] for case in comparison["findings"]["cases"]} == {"broke"}
    assert comparison["regressed"]["count"] > 3


def test_only_a_case_that_blocks_alone_is_marked_so():
    report = compare(
        suite(failing=[9], critical=[1, 9]), suite(failing=[1, 2, 9], critical=[1, 9])
    ).report
    blocks = {case["case_id"]: case["blocks"] for case in report["regressed"]["cases"]}
    assert blocks == {"c1": True, "c2": False}
    assert report["verdict"]["serious_regressions"] == 1
    assert report["verdict"]["still_failing_serious"] == 1


def test_a_failed_gate_and_a_note_have_their_words():
    report = compare(suite(suite="a"), suite(failing=[1], suite="b"), "--fail-under", 1).report
    assert [gate["gate"] for gate in report["gate_failures"]] == ["fail-under"]
    assert "0.95" in report["gate_failures"][0]["message"]
    assert any('the baseline ran "a"' in warning for warning in report["warnings"])


def test_the_noise_gate_is_listed_once_though_two_of_its_tests_fail():
    report = scenes.changed_judge()
    assert len(report.comparison.failed_gates) > 1
    gates = json.loads(report.json())["comparison"]["gate_failures"]
    assert [gate["gate"] for gate in gates] == ["alpha"]
