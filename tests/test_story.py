"""A team's story, from the first pull request to an accepted change.

The results are in promptfoo's format, from a judge whose scores differ in every run.
"""

import shlex
import sys

import pytest

from benchmarks import runs
from tests.fake_github import WITH_THE_ACTION, FakeGitHub, Job
from tests.fake_github.world import WORKFLOW

BROKEN = "case-0000003"
# In place of promptfoo, it copies the results that the test prepared.
TOOL = "import shutil, sys; shutil.copy('recheck.json', sys.argv[1])"
RECHECK_COMMAND = f"{shlex.join([sys.executable, '-S', '-c', TOOL])} {{output}} {{select}}"


class Project:
    def __init__(self, github, folder):
        self.github = github
        self.folder = folder
        self.runs_made = 0

    def run_evals(self, *, broken=False, only=None):
        self.runs_made += 1
        cases = []
        for case in runs.cases(30, seed=self.runs_made, changed=0, jitter=0.05):
            case["severity"] = "medium"
            if broken and case["id"] == BROKEN:
                case |= {"passed": False, "score": 0.1, "output": "You have 14 days."}
            if only in (None, case["id"]):
                cases.append(case)
        path = self.folder / f"run-{self.runs_made}.json"
        runs.promptfoo(path, cases)
        return path.read_text(encoding="utf-8")

    def merge(self, **change):
        self.github.land({"results.json": self.run_evals(**change)}, conclusion="success")

    def dispatch(self):
        tip = self.github.branches["main"]
        run = self.github.start_run(tip, event="workflow_dispatch", conclusion="success")
        self.github.upload(run, {"results.json": self.run_evals()})

    def job(self, pull):
        return Job.of_pull(self.github, self.folder, pull).on_host()

    def judge(self, job, **change):
        job.write({"results.json": self.run_evals(**change)})
        job.write({"recheck.json": self.run_evals(only=BROKEN, **change)})
        return job.run(results="results.json", recheck_command=RECHECK_COMMAND)

    def comment_on(self, pull):
        """What the reviewer sees before the first fold."""
        comment = next(item for item in self.github.comments if item.number == pull.number)
        return comment.body[comment.body.index("###") :].partition("<details")[0]


@pytest.fixture
def project(tmp_path):
    with FakeGitHub() as github:
        yield Project(github, tmp_path)


@pytest.fixture
def with_history(project):
    project.merge()
    for _ in range(5):
        project.dispatch()


def test_the_pull_request_that_adds_the_workflow_needs_no_baseline(project):
    pull = project.github.open_pull({WORKFLOW: WITH_THE_ACTION})
    outcome = project.judge(project.job(pull))
    assert (outcome.code, outcome.verdict) == (0, "not-compared")
    assert "merging it makes the first baseline" in project.comment_on(pull)


def test_a_judges_noise_is_a_quiet_pass(project, with_history):
    pull = project.github.open_pull()
    outcome = project.judge(project.job(pull))
    assert (outcome.code, outcome.verdict) == (0, "pass")
    assert int(outcome.outputs["regressed"]) > 5
    assert project.comment_on(pull).split("\n\n") == [
        "### ✅ Evals: pass",
        "Nothing got worse beyond noise in 30 cases.",
        "",
    ]


def test_one_broken_case_blocks_until_a_comment_accepts_it(project, with_history):
    pull = project.github.open_pull()
    job = project.job(pull)
    outcome = project.judge(job, broken=True)
    assert (outcome.code, outcome.verdict) == (2, "block")
    comment = project.comment_on(pull)
    assert "block (confirmed)" in comment
    assert f"1 case (`{BROKEN}`) kept failing when run again." in comment

    accept = f"/evals accept {pull.head[:7]}"
    assert accept in comment
    project.github.comment(pull, "maintainer", f"{accept} Returns now take 14 days")
    outcome = project.judge(job.again(), broken=True)
    assert (outcome.code, outcome.verdict) == (0, "pass")
    assert "pass (accepted)" in project.comment_on(pull)
    assert "Returns now take 14 days" in project.comment_on(pull)

    project.merge(broken=True)
    outcome = project.judge(project.job(project.github.open_pull()), broken=True)
    assert (outcome.code, outcome.verdict) == (0, "pass")
    assert "failing since" in outcome.summary


def test_a_run_of_main_gives_no_advice_that_is_for_a_pull_request(project, with_history):
    github = project.github
    job = Job(github, project.folder, "push", {}, github.commit()).on_host()
    outcome = project.judge(job, broken=True)
    assert (outcome.code, outcome.verdict) == (0, "review")
    assert BROKEN in outcome.summary
    assert "recheck-command" not in outcome.summary
    assert "this pull request" not in outcome.summary
