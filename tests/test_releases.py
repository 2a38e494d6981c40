"""What users stored with an earlier release. The reports are those that each release wrote."""

import json

import jsonschema
import pytest

from tests.command import ROOT, compare, invoke, put

STORED = ROOT / "tests/releases"
RUNS = ROOT / "examples/runs"


def key_paths(value, path=""):
    """Returns the path of each key, with all the items of a list as one."""
    if isinstance(value, list):
        return set().union(*(key_paths(item, path) for item in value))
    if not isinstance(value, dict):
        return set()
    paths = {f"{path}.{key}" for key in value}
    return paths.union(*(key_paths(item, f"{path}.{key}") for key, item in value.items()))


@pytest.mark.parametrize("release", ["1.0", "1.1"])
def test_a_stored_report_fits_todays_schema_and_todays_has_all_its_keys(release):
    stored = json.loads((STORED / f"report-{release}.json").read_text())
    jsonschema.validate(stored, json.loads((ROOT / "docs/schemas/report.json").read_text()))
    todays = compare(RUNS / "main.jsonl", RUNS / "pr.jsonl").report
    assert key_paths(stored["comparison"]) <= key_paths(todays)


def test_a_settings_file_with_every_key_still_opens(tmp_path):
    def run(model, allergy, refund):
        scores = {"allergy": allergy, "refund": refund, "greeting": 5}
        shared = {"model": model, "cost_usd": 0.01, "latency_ms": 900}
        return {"cases": [{"name": name, "score": scores[name], **shared} for name in scores]}

    put(tmp_path, "eval-compare.toml", (STORED / "eval-compare.toml").read_text())
    put(tmp_path, "history", run("old", 5, 5))
    sides = put(tmp_path, "baseline", run("old", 5, 5)), put(tmp_path, "pr", run("new", 1, 3))
    assert invoke("compare", *sides, folder=tmp_path).code == 2
    report = json.loads((tmp_path / "report.json").read_text())["comparison"]
    [finding] = report["findings"]["cases"]
    assert (finding["case_id"], finding["severity"]) == ("allergy", "P0")
