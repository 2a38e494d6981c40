"""The host action's own steps, run as the runner runs them, against the fake GitHub.

They install the dependencies that the image has, and no others. That makes these the tests of
that set, which lacks `cryptography`.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.command import ROOT, jsonl, put, suite
from tests.fake_github import TOKEN, FakeGitHub, Job

ACTION = yaml.safe_load((ROOT / "host/action.yml").read_text())
FIND_PYTHON, COMPARE, UPLOAD = ACTION["runs"]["steps"]
WHEELS = Path(sys.prefix, "wheels")


@pytest.fixture(scope="module")
def runner_temp(tmp_path_factory):
    """One for all tests, as for all steps of a job, so that the dependencies are installed once."""
    return tmp_path_factory.mktemp("runner temp")


@pytest.fixture
def github():
    with FakeGitHub() as github:
        for _ in range(8):
            github.land(jsonl(suite()))
        yield github


def run_compare_step(job, runner_temp, inputs, python=sys.executable, **job_variables):
    inputs = dict.fromkeys(ACTION["inputs"], "") | {"github-token": TOKEN} | inputs
    expressions = {
        "${{ steps.python.outputs.python-path }}": str(python),
        "${{ toJSON(inputs) }}": json.dumps(inputs, indent=2),
    }
    variables = {name: expressions[value] for name, value in COMPARE["env"].items()}
    for name, value in job.variables.items():
        if name.startswith("GITHUB_"):
            variables[name] = value
    variables |= {"GITHUB_ACTION_PATH": str(ROOT / "host"), "RUNNER_TEMP": str(runner_temp)}
    variables |= {"PATH": os.environ["PATH"], **pip_source(), **job_variables}
    result = subprocess.run(
        ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", COMPARE["run"]],
        cwd=job.workspace,
        env=variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    return job.outcome(result.returncode, result.stdout)


def pip_source():
    """`make test` downloads the wheels first. Without them, pip goes to its index."""
    if WHEELS.exists():
        return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(WHEELS)}
    return {name: value for name, value in os.environ.items() if name.startswith(("PIP_", "HOME"))}


def pull_job(github, folder, files=None):
    return Job.of_pull(github, folder, github.open_pull(files)).given(jsonl(suite(failing=[3])))


def test_it_has_the_containers_inputs_and_outputs():
    container = yaml.safe_load((ROOT / "action.yml").read_text())
    assert ACTION["inputs"] == container["inputs"]
    for name in container["outputs"]:
        assert ACTION["outputs"][name]["value"] == f"${{{{ steps.compare.outputs.{name} }}}}"


RECHECK = """
import json, os, sys
cases = json.load(open(sys.argv[1]))
with open(sys.argv[2], "w") as file:
    for case in cases:
        print(json.dumps({"case_id": case["case_id"], "passed": False}), file=file)
json.dump(dict(os.environ), open("variables.json", "w"))
"""


def test_it_confirms_a_break_whatever_the_job_did_to_its_python(github, tmp_path, runner_temp):
    trap = "raise SystemExit('The checkout replaced a module.')"
    files = {"json.py": trap, "click.py": trap, "pip.py": trap, "tools/recheck.py": RECHECK}
    job = pull_job(github, tmp_path, files | {"constraints.txt": "click==1.0"})
    command = f"'{sys.executable}' -I tools/recheck.py {{cases}} {{output}}"
    settings = {
        "PYTHONPATH": str(job.workspace),
        "PIP_CONSTRAINT": "constraints.txt",
        "PIP_USER": "1",
        "OPENAI_API_KEY": "the key of the model",
    }
    inputs = {"results": "results.jsonl", "recheck-command": command}
    outcome = run_compare_step(job, runner_temp, inputs, **settings)

    assert (outcome.code, outcome.outputs["verdict"]) == (2, "block"), outcome.log
    assert outcome.outputs.keys() >= ACTION["outputs"].keys()
    seen = (job.workspace / "variables.json").read_text()
    assert TOKEN not in seen
    assert json.loads(seen).items() >= (settings | {"PATH": os.environ["PATH"]}).items()
    assert FIND_PYTHON["with"]["update-environment"] is False

    [output] = re.findall(r"steps\.compare\.outputs\.([\w-]+)", UPLOAD["with"]["path"])
    assert "c3" in Path(outcome.outputs[output]).read_text()
    assert f"actions/runs/{job.variables['GITHUB_RUN_ID']}" in github.comments[0].body


NEEDS_ITS_LIBRARY = f"""#!/bin/bash
test -e "${{LD_LIBRARY_PATH%%:*}}/libpython.so" || exit 127
exec '{sys.executable}' "$@"
"""


@pytest.mark.parametrize("libraries", [{}, {"LD_LIBRARY_PATH": "/job/lib:/job/more"}])
def test_its_python_finds_its_library_and_the_command_finds_the_jobs(
    github, tmp_path, runner_temp, libraries
):
    python = tmp_path / put(tmp_path, "tool cache/bin/python", NEEDS_ITS_LIBRARY)
    python.chmod(0o755)
    put(tmp_path, "tool cache/lib/libpython.so", "")
    job = pull_job(github, tmp_path, {"recheck.py": RECHECK})
    command = f"'{sys.executable}' recheck.py {{cases}} {{output}}"
    inputs = {"results": "results.jsonl", "recheck-command": command}
    outcome = run_compare_step(job, runner_temp, inputs, python, **libraries)

    assert outcome.code == 2, outcome.log
    seen = json.loads((job.workspace / "variables.json").read_text())
    assert seen.get("LD_LIBRARY_PATH") == libraries.get("LD_LIBRARY_PATH")


def test_a_misspelt_input_is_refused(github, tmp_path, runner_temp):
    inputs = {"results": "results.jsonl", "max-regresion": "0"}
    outcome = run_compare_step(pull_job(github, tmp_path), runner_temp, inputs)
    assert outcome.code == 1
    assert 'Did you mean "max-regression"?' in outcome.log


def test_every_module_imports_with_only_the_images_dependencies(github, tmp_path, runner_temp):
    run_compare_step(pull_job(github, tmp_path), runner_temp, {"results": "results.jsonl"})
    [dependencies] = runner_temp.glob("eval-compare-*/click")
    assert not (dependencies.parent / "cryptography").exists()
    script = ROOT / "scripts/import_all.py"
    command = [sys.executable, "-I", "-S", script, ROOT / "src", dependencies.parent]
    assert subprocess.run(command).returncode == 0


def test_a_failed_install_fails_the_step_and_is_not_kept(github, tmp_path):
    no_source = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "", "PIP_CONFIG_FILE": os.devnull}
    outcome = run_compare_step(pull_job(github, tmp_path), tmp_path, {}, **no_source)
    assert outcome.code == 1
    assert "nothing was compared" in outcome.log
    assert not list(tmp_path.glob("eval-compare-*"))
