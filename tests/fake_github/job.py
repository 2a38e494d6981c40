"""The runner's part: a workspace, an event and variables in; log, summary and outputs out."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.fake_github import replies
from tests.fake_github.world import HOME, TOKEN, WORKFLOW, Run


class Outcome(NamedTuple):
    code: int
    log: str
    summary: str
    outputs: dict

    @property
    def verdict(self):
        return self.outputs["verdict"]


class Job:
    def __init__(
        self, github, folder, event_name, payload, sha, ref="refs/heads/main", checkout=True
    ):
        """`checkout` is True for the event's own commit, another commit, or False for none."""
        self.github = github
        self.temp = Path(tempfile.mkdtemp(dir=folder))
        self.workspace = self.temp / "workspace"
        self.workspace.mkdir()
        if checkout:
            commit = github.commits[sha if checkout is True else checkout]
            self.write(commit.files | {".git/HEAD": f"{commit.sha}\n"})
        (self.temp / "event.json").write_text(
            json.dumps(payload | {"repository": replies.repository(HOME)})
        )
        self.run_id = next(github.ids)
        variables = {
            "ACTIONS": "true",
            "API_URL": github.api_url,
            "GRAPHQL_URL": github.graphql_url,
            "SERVER_URL": replies.WEB,
            "REPOSITORY": "org/shop",
            "EVENT_NAME": event_name,
            "EVENT_PATH": self.temp / "event.json",
            "SHA": sha,
            "REF": ref,
            "RUN_ID": self.run_id,
            "RUN_ATTEMPT": 1,
            "WORKFLOW_REF": f"org/shop/{WORKFLOW}@{ref}",
            "WORKSPACE": self.workspace,
            "OUTPUT": self.temp / "output",
            "STEP_SUMMARY": self.temp / "summary",
        }
        self.variables = {f"GITHUB_{name}": str(value) for name, value in variables.items()}
        self.variables["INPUT_GITHUB-TOKEN"] = TOKEN
        self.variables |= github.uploads.variables(self.run_id)

    @classmethod
    def of_pull(cls, github, folder, pull, event_name="pull_request", extra=None, **options):
        payload = {"number": pull.number, "pull_request": replies.pull(pull) | (extra or {})}
        sha = pull.merge if event_name == "pull_request" else github.branches["main"]
        job = cls(
            github, folder, event_name, payload, sha, f"refs/pull/{pull.number}/merge", **options
        )
        job.variables["GITHUB_BASE_REF"] = pull.base
        return job

    @classmethod
    def after_run(cls, github, folder, run):
        return cls(
            github,
            folder,
            "workflow_run",
            {"workflow_run": replies.run(run)},
            github.branches["main"],
            "",
            False,
        )

    @classmethod
    def in_queue(cls, github, folder, pull):
        """The merge queue's job for a pull request, with nothing ahead of it."""
        base = github.branches["main"]
        ref = f"refs/heads/gh-readonly-queue/main/pr-{pull.number}-{base}"
        head = github.commit(github.commits[pull.merge].files, branch=ref)
        group = {"head_sha": head, "head_ref": ref, "base_sha": base, "base_ref": "refs/heads/main"}
        return cls(github, folder, "merge_group", {"merge_group": group}, head, ref)

    def on_host(self):
        """As the host action starts it: in a `run:` step, which cannot upload."""
        del self.variables["ACTIONS_RUNTIME_TOKEN"], self.variables["ACTIONS_RESULTS_URL"]
        self.variables |= {"EVAL_COMPARE_HOST": "true", "RUNNER_TEMP": str(self.temp)}
        return self

    def again(self):
        """After "Re-run jobs"."""
        self.variables["GITHUB_RUN_ATTEMPT"] = str(int(self.variables["GITHUB_RUN_ATTEMPT"]) + 1)
        return self

    def upload(self, content, name="eval-results"):
        """An artifact of this job's run."""
        if self.run_id not in self.github.runs:
            run = Run(self.run_id, "", "", "pull_request", HOME, "in_progress", self.github.now())
            self.github.runs[run.id] = run
        return self.github.upload(self.github.runs[self.run_id], content, name)

    def write(self, files):
        for name, content in files.items():
            (self.workspace / name).parent.mkdir(parents=True, exist_ok=True)
            (self.workspace / name).write_bytes(
                content.encode() if isinstance(content, str) else content
            )
        return self

    def given(self, content=None, **inputs):
        """`content` is the text of this run's results. Inputs are named as in Python."""
        if content is not None:
            self.write({"results.jsonl": content})
            inputs = {"results": "results.jsonl"} | inputs
        self.variables |= {
            f"INPUT_{name.upper().replace('_', '-')}": str(value) for name, value in inputs.items()
        }
        for name in ("output", "summary"):
            (self.temp / name).write_text("")
        return self

    def run(self, content=None, **inputs):
        # The image's smoke test uses the rest of this class where the package is not installed.
        from tests.command import invoke

        self.given(content, **inputs)
        result = invoke("action", folder=self.workspace, variables=self.variables)
        return self.outcome(result.code, result.text)

    def start(self):
        """As a separate process."""
        command = [sys.executable, "-I", "-m", "eval_compare", "action"]
        variables = {"PATH": os.environ["PATH"], **self.variables}
        return subprocess.Popen(
            command,
            cwd=self.workspace,
            env=variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def finish(self, process):
        log = process.communicate()[0]
        return self.outcome(process.returncode, log)

    def outcome(self, code, log):
        outputs = dict(
            line.split("=", 1) for line in (self.temp / "output").read_text().splitlines()
        )
        return Outcome(code, log, (self.temp / "summary").read_text(), outputs)
