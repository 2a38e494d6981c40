"""`make check-runner`: both actions on GitHub's own runner, against the fake GitHub.

The runner is handed one job's steps. A script stands in for `docker`, and starts the action with
the variables and folders that the runner passes. Small actions stand in for `actions/setup-python`
and `actions/upload-artifact`, and the second uploads with GitHub's artifact client. Of a
`container:` job, which needs Docker, only the moved tool cache is imitated.
"""

import json
import subprocess
import sys
import threading

import pytest

from tests.command import jsonl, suite
from tests.fake_github import TOKEN, FakeGitHub, Job
from tests.real_runner.machine import Machine

CONTAINER, HOST = "org/eval-compare@v1", "org/eval-compare/host@v1"
both_actions = pytest.mark.parametrize("action", [CONTAINER, HOST], ids=["container", "host"])

KEEP_OUTPUTS = {
    "id": "keep",
    "if": "always()",
    "env": {"OUTPUTS": "${{ toJSON(steps.gate.outputs) }}"},
    "run": 'echo "$OUTPUTS" > outputs.json',
}

C3_IS_BROKEN = """
import json, os, sys
with open(sys.argv[2], "w") as file:
    for case in json.load(open(sys.argv[1])):
        name = case["case_id"]
        print(json.dumps({"case_id": name, "passed": name != "c3"}), file=file)
json.dump(dict(os.environ), open("variables.json", "w"))
print("::error::from the eval tool")
"""
HANGS = """
import os, sys, time
os.symlink(f"/proc/{os.getpid()}", os.environ["STARTED"])
time.sleep(200)
"""


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    return Machine(tmp_path_factory.mktemp("machine"))


@pytest.fixture
def github():
    with FakeGitHub() as github:
        for _ in range(8):
            github.land(jsonl(suite()))
        yield github


@pytest.fixture
def job(github, tmp_path):
    """Returns a job of one pull request, with these cases failing."""
    pull = github.open_pull()

    def make(failing=(), recheck=""):
        files = {"results.jsonl": jsonl(suite(failing=failing)), "recheck.py": recheck}
        return Job.of_pull(github, tmp_path, github.push(pull)).write(files)

    return make


def steps(action, inputs=None, variables=None):
    inputs = {"results": "results.jsonl"} | (inputs or {})
    return [{"id": "gate", "uses": action, "with": inputs, "env": variables or {}}, KEEP_OUTPUTS]


def steps_with_rechecks(**variables):
    command = f"'{sys.executable}' recheck.py {{cases}} {{output}}"
    return steps(HOST, {"recheck-command": command}, variables)


def read(ended, name):
    return json.loads((ended.workspace / name).read_text())


@both_actions
def test_a_pass_comments_and_uploads_its_page(machine, github, job, action):
    ended = machine.run(job(), steps(action))
    assert ended.conclusion == "succeeded"
    outputs = read(ended, "outputs.json")
    assert outputs["verdict"] == "pass"
    [comment] = github.comments
    assert "Evals: pass" in comment.body
    assert "Evals: pass" in ended.summary
    [upload] = github.uploads.started.values()
    assert upload.content_type == "text/html"
    assert b"<html" in upload.content
    assert (ended.workspace / outputs["html"]).is_file()


@both_actions
def test_a_block_fails_the_job_and_still_gives_outputs_and_the_page(machine, github, job, action):
    ended = machine.run(job(failing=[3]), steps(action, {"max-regression": "0"}))
    assert ended.conclusion == "failed"
    assert read(ended, "outputs.json").items() >= {"verdict": "block", "regressed": "1"}.items()
    assert "##[error]The pass rate" in ended.log
    [upload] = github.uploads.started.values()
    assert upload.finalized


def test_rechecks_confirm_a_break_and_clear_a_flake(machine, github, job):
    ended = machine.run(job([3, 4], C3_IS_BROKEN), steps_with_rechecks(MODEL_KEY="of the model"))
    assert ended.conclusion == "failed"
    report = read(ended, read(ended, "outputs.json")["json"])["comparison"]
    [finding] = report["findings"]["cases"]
    assert (finding["case_id"], finding["kind"]) == ("c3", "confirmed")

    seen = read(ended, "variables.json")
    assert seen["MODEL_KEY"] == "of the model"
    assert TOKEN not in json.dumps(seen)
    assert "LD_LIBRARY_PATH" not in seen
    assert "| ::error::from the eval tool" in ended.log


@both_actions
def test_a_job_that_is_cancelled_during_a_download_replaces_its_pass(machine, github, job, action):
    job().run(results="results.jsonl")
    assert "Evals: pass" in github.comments[0].body
    downloading, released = threading.Event(), threading.Event()

    def hang(call):
        if not call.is_api:
            downloading.set()
            released.wait(200)

    github.fault = hang
    ended = machine.run(job(), steps(action), cancel_when=downloading.is_set)
    released.set()
    assert ended.conclusion == "canceled"
    [comment] = github.comments
    assert "was interrupted" in comment.body


def test_a_job_that_is_cancelled_during_a_recheck_stops_the_command(machine, github, job, tmp_path):
    started = tmp_path / "started"
    with_rechecks = steps_with_rechecks(STARTED=str(started))
    # The runner kills what is left when the job ends, so a step before that has to look.
    look = {"id": "look", "if": "always()", "run": f"test -e '{started}' || touch stopped"}
    ended = machine.run(job([3], HANGS), [*with_rechecks, look], cancel_when=started.exists)
    assert ended.conclusion == "canceled"
    assert "was interrupted" in github.comments[0].body
    assert (ended.workspace / "stopped").exists()


def test_the_host_action_starts_from_a_moved_tool_cache(machine, job, tmp_path):
    tool_cache = machine.moved_tool_cache(tmp_path / "moved")
    alone = subprocess.run([tool_cache / "Python/bin/python", "-V"], capture_output=True, env={})
    assert b"error while loading shared libraries" in alone.stderr

    with_rechecks = steps_with_rechecks(LD_LIBRARY_PATH="/job/lib")
    ended = machine.run(job([3], C3_IS_BROKEN), with_rechecks, tool_cache=tool_cache)
    assert read(ended, "outputs.json")["verdict"] == "block"
    assert read(ended, "variables.json")["LD_LIBRARY_PATH"] == "/job/lib"
