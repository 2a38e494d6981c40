"""A planted break in a real project, found and run again from the JSON report alone."""

import subprocess

import pytest

from tests.real_tools.model import BROKEN, CASES, QUESTIONS, Model
from tests.real_tools.test_real_tools import Project

PLANTED = (BROKEN, CASES[5])


@pytest.mark.parametrize("name", ["promptfoo", "promptfoo without descriptions", "pytest"])
@pytest.mark.parametrize("has_recheck_command", [False, True])
def test_the_report_gives_the_cause_and_runs_just_those_cases(name, has_recheck_command):
    with Model() as model:
        project = Project(name, model)
        baseline = project.run_evals("baseline")
        model.failures_left.update(dict.fromkeys(PLANTED, 100))
        candidate = project.run_evals("candidate")
        flags = []
        if has_recheck_command:
            command = project.steps[-1]["with"]["recheck-command"]
            flags = ["--recheck-command", command, "--max-rechecks", 0]
        report = project.compare(baseline, candidate, *flags).report

        folder = project.folder
        if project.tool == "promptfoo" and not has_recheck_command:
            folder /= "evals"  # There it is installed, and needs no argument for its configuration.
        model.calls.clear()
        shell = ["bash", "-ec", report["rerun"]["command"]]
        subprocess.run(shell, cwd=folder, env=project.variables, check=False)
    assert sorted(model.calls) == [(case, model.failing_model) for case in sorted(PLANTED)]

    for finding, case in zip(report["findings"]["cases"], sorted(PLANTED), strict=True):
        evidence = finding["evidence"]
        if project.tool == "pytest":
            assert case in finding["case_id"]
            assert "assert 'no' == 'yes'" in evidence["reason"]
        else:
            assert QUESTIONS[case] in evidence["input"]
            assert evidence["output"] == {"baseline": "yes", "candidate": "no"}
            assert "yes" in evidence["checks"][0]["reason"]
