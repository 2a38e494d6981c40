"""A team whose workflow really runs, step by step, in a git repository behind the fake GitHub."""

import json
import os
import re
import shutil
import subprocess
from typing import NamedTuple
from urllib.parse import urlsplit

import yaml

from tests.command import invoke, put
from tests.fake_github import WORKFLOW

QUIET = {
    "PROMPTFOO_DISABLE_TELEMETRY": "1",
    "PROMPTFOO_DISABLE_UPDATE": "1",
    "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
    "RAGAS_DO_NOT_TRACK": "true",
    "HF_HUB_OFFLINE": "1",
}


class Gate(NamedTuple):
    code: int
    verdict: str
    report: dict


def written_by_init(folder, files, *calls):
    """Returns the workflow after `init` has been called with each list of arguments."""
    for name, text in files.items():
        put(folder, name, text)
    for arguments in calls or [[]]:
        result = invoke("init", *arguments, folder=folder, variables={"PATH": os.environ["PATH"]})
        assert result.code == 0, result.text
    return (folder / WORKFLOW).read_text()


class Team:
    def __init__(self, github, model):
        self.github = github
        self.model = model

    def run_workflow(self, pull=None):
        """Returns each job's gate, for a pull request or else for a push to main."""
        sha = pull.merge if pull else self.github.branches["main"]
        text = self.github.commits[sha].files[WORKFLOW]
        workflow = yaml.safe_load(re.sub(r"\$\{\{ secrets\.\w+ \}\}", "stub-key", text))
        run = None if pull else self.github.start_run(sha, conclusion="success")
        gates = {}
        for name, definition in workflow["jobs"].items():
            job = self.github.job(pull)
            job.variables = self._variables(definition) | job.variables
            job.variables |= workflow.get("env", {}) | definition.get("env", {})
            if run:
                job.run_id = run.id
                job.variables["GITHUB_RUN_ID"] = str(run.id)
            *steps, last = definition["steps"]
            for step in steps:
                _run_step(job, step)
            gates[name] = _run_gate(job, last)
            shutil.rmtree(job.temp)
        return gates

    def merge(self, pull):
        self.github.branches["main"] = self.github.merge(pull)
        return self.run_workflow()

    def comments_on(self, pull):
        return [comment.body for comment in self.github.comments if comment.number == pull.number]

    def _variables(self, definition):
        variables = os.environ | QUIET | {"OPENAI_BASE_URL": f"{self.model.url}/v1"}
        if "promptfoo" in json.dumps(definition):
            # As a proxy, the stub refuses whatever else promptfoo tries to reach.
            registry = subprocess.check_output(["npm", "config", "get", "registry"], text=True)
            direct = f"127.0.0.1,{urlsplit(registry).hostname}"
            variables |= dict.fromkeys(("HTTPS_PROXY", "https_proxy"), self.model.url)
            variables |= dict.fromkeys(("NO_PROXY", "no_proxy"), direct)
            variables["PROMPTFOO_CONFIG_DIR"] = str(self.github.folder / "state")
            variables["PROMPTFOO_CACHE_PATH"] = str(self.github.folder / f"{next(self.github.ids)}")
        return variables


def _run_step(job, step):
    """The job has its checkout already, and uses this machine's Python and Node.js."""
    if "run" in step:
        added_paths = job.temp / put(job.temp, "paths.txt", "")
        variables = job.variables | step.get("env", {}) | {"GITHUB_PATH": str(added_paths)}
        done = subprocess.run(["bash", "-ec", step["run"]], cwd=job.workspace, env=variables)
        assert done.returncode == 0 or step.get("continue-on-error")
        paths = [*added_paths.read_text().splitlines(), job.variables["PATH"]]
        job.variables["PATH"] = os.pathsep.join(paths)
    elif "upload-artifact" in step["uses"]:
        path = job.workspace / step["with"]["path"]
        files = path.iterdir() if path.is_dir() else [path]
        job.upload({file.name: file.read_bytes() for file in files}, step["with"]["name"])


def _run_gate(job, step):
    if "/host@" not in step["uses"]:
        del job.variables["EVAL_COMPARE_HOST"]
    job.variables |= step.get("env", {})
    outcome = job.finish(job.given(**step["with"]).start())
    print(outcome.log, outcome.summary)
    report = json.loads((job.workspace / outcome.outputs["json"]).read_text())
    return Gate(outcome.code, outcome.verdict, report["comparison"])
