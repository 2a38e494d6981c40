"""The examples of 1.0 and 1.1 that need GitHub. tests/test_docs.py runs the others."""

import re
import shlex

import pytest
import yaml

from tests.action.test_check import Project
from tests.command import ROOT, SAMPLES, put
from tests.fake_github import Job
from tests.test_workflows import yaml_blocks

PAGE = "tests/old_docs.md"
TEXT = (ROOT / PAGE).read_text()
RESULTS = {"results.json": (SAMPLES / "promptfoo/errors/baseline.json").read_bytes()}


@pytest.mark.parametrize("action", ["action.yml", "host/action.yml"])
def test_every_input_is_still_there(action):
    names = TEXT.rpartition("\n\n")[2].split()
    assert len(names) == 37
    assert set(names) <= yaml.safe_load((ROOT / action).read_text())["inputs"].keys()


@pytest.mark.parametrize("text", yaml_blocks(PAGE), ids=lambda _: "")
def test_the_steps_pass_an_unchanged_system(github, tmp_path, text):
    value = yaml.safe_load(re.sub(r"\$\{\{ github.event_name .*?\}\}", "true", text))
    step = (value["jobs"]["evals"]["steps"] if "jobs" in value else value)[-1]
    github.land(RESULTS)
    job = Job.of_pull(github, tmp_path, github.open_pull()).write(RESULTS)
    if "/host@" in step.get("uses", ""):
        job.on_host()
    if "run" in step:
        token = job.variables.pop("INPUT_GITHUB-TOKEN")
        job.variables |= step["env"] | {"INPUT_GITHUB_TOKEN": token}
    outcome = job.run(**step.get("with", {}))
    assert (outcome.code, outcome.verdict) == (0, "pass")


@pytest.mark.parametrize("line", re.findall("(?m)^eval-compare (check results.*)", TEXT))
def test_check_passes_an_unchanged_system(github, tmp_path, line):
    clone = Project(github, tmp_path)
    clone.land(RESULTS)
    clone.check_out()
    put(clone.clone, "results.json", RESULTS["results.json"])
    assert clone.run(*shlex.split(line)).code == 0
