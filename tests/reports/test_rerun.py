"""The command in the JSON report and the console that runs just the findings."""

import json
import shlex
import subprocess
import sys

import pytest

from tests.command import SAMPLES, compare, invoke, put, suite
from tests.evals_in_git import COMMAND, FILES, read_calls

KEY = "sk-proj-" + "a1B2c3D4e5F6g7H8" * 3


def report_in(folder, *arguments):
    result = invoke("compare", *arguments, "--json", "report.json", folder=folder)
    return result._replace(report=json.loads((folder / "report.json").read_text())["comparison"])


def shell(command, folder, **variables):
    variables["PATH"] = "/usr/bin:/bin"
    return subprocess.run(["sh", "-ec", command], cwd=folder, env=variables, check=False)


def with_a_recheck_command(folder, given, *flags):
    for name, text in FILES.items():
        put(folder, name, text)
    sides = [
        put(folder, name, suite(failing=failing, input=given))
        for name, failing in (("baseline", []), ("candidate", [3, 7]))
    ]
    return report_in(folder, *sides, "--recheck-command", COMMAND, "--max-rechecks", 0, *flags)


def test_the_recheck_command_is_given_just_the_findings_and_their_text_stays_text(tmp_path):
    given = "It's $(touch ran) `touch ran` 100%s\\n\n'; touch ran; ' é"
    result = with_a_recheck_command(tmp_path, given)
    rerun = result.report["rerun"]
    assert shell(rerun["command"], tmp_path, CALLS="calls").returncode == 0
    assert [call["cases"] for call in read_calls(tmp_path / "calls")] == [["c3", "c7"]]
    listed = json.loads((tmp_path / "eval-compare-rerun/cases.json").read_text())
    assert [case["input"] for case in listed] == [given, given]
    assert not (tmp_path / "ran").exists()
    assert rerun["description"] == "To run just the findings"


@pytest.mark.parametrize(
    ("given", "flags"),
    [(f"Use {KEY}", ()), ({"password": "correct horse"}, ()), ("Hello", ["--no-show-text"])],
    ids=["a key", "a password", "show-text is off"],
)
def test_there_is_none_where_it_would_show_what_the_report_hides(given, flags, tmp_path):
    result = with_a_recheck_command(tmp_path, given, *flags)
    assert (len(result.findings), result.report["rerun"]) == (2, None)


def promptfoo(description, *, passed):
    def result(place, name, success):
        return {
            "testIdx": place,
            "promptIdx": 0,
            "prompt": {"raw": "Answer", "label": "Answer"},
            "namedScores": {},
            "provider": {"id": "echo"},
            "testCase": {"description": name},
            "vars": {"question": f"Question {place}"},
            "success": success,
            "score": float(success),
            "gradingResult": {"pass": success, "score": float(success)},
        }

    results = [result(0, description, passed), result(1, "other", True)]
    return {"evalId": "eval", "results": {"version": 3, "results": results}}


@pytest.mark.parametrize(
    ("description", "command"),
    [
        ("refund", "npx --yes promptfoo eval --no-cache --filter-pattern '^(?:refund$)'"),
        (f"uses {KEY}", None),
    ],
    ids=["plain", "a key, which the pattern would escape"],
)
def test_promptfoo_is_given_the_descriptions(description, command):
    result = compare(promptfoo(description, passed=True), promptfoo(description, passed=False))
    assert len(result.findings) == 1
    assert (result.report["rerun"] or {}).get("command") == command


def test_pytest_runs_the_test_that_broke_and_the_console_says_so_before_accepting(tmp_path):
    tests = """
import os, pytest

@pytest.mark.parametrize("name", ["a b", "it's", "c", "d", "e"])
def test_answer(name):
    print(name, file=open("calls", "a"), flush=True)
    assert name == "c" or name == "d" or not os.getenv("BROKEN")
"""
    put(tmp_path, "evals/test_shop.py", tests)
    run = f"{shlex.quote(sys.executable)} -m"
    shell(f"{run} pytest --junitxml baseline.xml", tmp_path)
    shell(f"{run} pytest --junitxml candidate.xml", tmp_path, BROKEN="1")
    (tmp_path / "calls").unlink()

    result = report_in(tmp_path, "baseline.xml", "candidate.xml")
    command = result.report["rerun"]["command"]
    assert str(tmp_path) not in command
    shell(f"{run} {command}", tmp_path)
    assert sorted((tmp_path / "calls").read_text().splitlines()) == ["a b", "e", "it's"]
    assert result.text.index(command) < result.text.index("Intended?")


def test_there_is_none_where_the_cases_cannot_be_picked():
    home_made = compare(suite(), suite(failing=[1]))
    folder = SAMPLES / "pytest/main"
    without_its_files = compare(folder / "baseline.xml", folder / "candidate.xml")
    for result in (home_made, without_its_files):
        assert result.findings
        assert result.report["rerun"] is None
