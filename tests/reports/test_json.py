import json
from pathlib import Path

import jsonschema
import pytest

from tests.command import ROOT, compare, suite
from tests.reports import scenes

SCHEMAS = (Path(__file__).with_name("report-v1.schema.json"), ROOT / "docs/schemas/report.json")
"""As first released, and as documented now."""


@pytest.mark.parametrize("scene", scenes.SCENES, ids=lambda scene: scene.__name__)
def test_the_report_fits_version_1_and_holds_no_inputs_or_outputs(scene):
    text = scene().json()
    for schema in SCHEMAS:
        jsonschema.validate(json.loads(text), json.loads(schema.read_text()))
    assert not any(words in text for words in ("receipt", "your refund", "kettle", "Is it correct"))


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
