"""`make check-tools`: the workflows that `init` writes, with the real eval tools on a stub model.

Each tool is installed by its workflow's own line, into the folder that REAL_TOOLS names.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.command import invoke
from tests.real_tools.model import BROKEN, CASES, FLAKY, Model
from tests.real_tools.projects import PROJECTS
from tests.real_tools.team import QUIET, written_by_init

CAN_SELECT = ("promptfoo", "inspect", "pytest", "lm-eval")


class Project:
    def __init__(self, name, model):
        self.tool = name.split()[0]
        self.model = model
        home = Path(os.environ["REAL_TOOLS"]).resolve() / self.tool
        self.folder = home / "project"
        for leftover in (".github", "runs"):
            shutil.rmtree(self.folder / leftover, ignore_errors=True)
        self.folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["git", "init", "--quiet"], cwd=self.folder, check=True)
        if not (home / "venv").exists():
            subprocess.run([sys.executable, "-m", "venv", home / "venv"], check=True)
        self.variables = os.environ | QUIET | {"PATH": f"{home}/venv/bin:{os.environ['PATH']}"}

        flags = ["--tool", "custom"] if self.tool == "custom" else []
        workflow = written_by_init(self.folder, PROJECTS[name], flags)
        assert f"this job for {self.tool} " in workflow
        # lm-eval takes the model's address only as an argument.
        address = f"base_url={model.url}/v1/chat/completions"
        workflow = workflow.replace("model=gpt-4o-mini", f"model=gpt-4o-mini,{address}")
        job = yaml.safe_load(workflow)["jobs"]["evals"]
        self.steps = job["steps"]
        self.variables |= job["env"]
        self._run_step("Install")
        if self.tool == "promptfoo":
            subprocess.run(
                ["npx", "--yes", "promptfoo", "--version"], env=self.variables, check=True
            )

        # As a proxy, the stub refuses whatever else a tool tries to reach.
        self.variables |= {
            "OPENAI_BASE_URL": f"{model.url}/v1",
            "OPENAI_API_KEY": "stub",
            "PROMPTFOO_CONFIG_DIR": str(home / "state"),
            **dict.fromkeys(("HTTPS_PROXY", "https_proxy"), model.url),
            **dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1"),
            "npm_config_offline": "true",
        }

    def _run_step(self, name):
        for step in self.steps:
            if step.get("name") == name:
                command = ["bash", "-e", "-c", step["run"]]
                subprocess.run(command, cwd=self.folder, env=self.variables, check=True)

    def run_evals(self, name):
        self._run_step("Run the evals")
        return shutil.move(self.folder / "eval-results", self.folder / "runs" / name)

    def compare(self, *arguments):
        words = ["compare", *arguments, "--json", "runs/report.json"]
        result = invoke(*words, folder=self.folder, variables=self.variables)
        print(result.text)
        assert result.code != 1
        report = json.loads((self.folder / "runs/report.json").read_text())
        return result._replace(report=report["comparison"])


@pytest.mark.parametrize("name", PROJECTS)
def test_the_workflow_runs_and_its_recheck_tells_a_break_from_a_flake(name):
    with Model() as model:
        project = Project(name, model)
        baseline = project.run_evals("baseline")
        model.failures_left.update({BROKEN: 100, FLAKY: 1})
        candidate = project.run_evals("candidate")
        assert project.compare(baseline, candidate).counts["regressed"] == 2

        command = project.steps[-1]["with"].get("recheck-command")
        assert bool(command) == (project.tool in CAN_SELECT)
        if not command:
            return
        history = []
        for number in range(8):
            history += ["--history", shutil.copytree(baseline, f"{baseline}-{number}")]
        model.calls.clear()
        result = project.compare(baseline, candidate, *history, "--recheck-command", command)

    assert result.code == 2
    [finding] = result.report["findings"]["cases"]
    assert finding["kind"] == "confirmed"
    assert BROKEN in finding["case_id"] or "question 00" in finding["case_id"]
    [flake] = result.report["excused"]["cases"]
    assert flake["kind"] == "cleared"

    asked = set(model.calls)
    if project.tool == "lm-eval":
        asked.remove((CASES[6], "gpt-4o-mini"))  # The one document of the task with no suspect.
    assert asked == {(BROKEN, "gpt-4o-mini"), (FLAKY, "gpt-4o-mini")}
    assert model.calls.count((FLAKY, "gpt-4o-mini")) <= 4
