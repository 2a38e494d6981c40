"""Base rechecks in the host action, from a shallow checkout of a private repository."""

import signal
import threading

import pytest

from tests.command import invoke
from tests.evals_in_git import (
    COMMAND,
    EVALS,
    FILES,
    PYTHON,
    SETUP,
    contents,
    names,
    read_calls,
    results,
)
from tests.fake_github import TOKEN, WITH_THE_ACTION, WORKFLOW
from tests.fake_github.git_host import CREDENTIALS, GitHubWithGit, git

INPUTS = {"recheck_command": COMMAND, "base_checkout": "auto", "base_setup": SETUP}


@pytest.fixture
def github(tmp_path):
    with GitHubWithGit(tmp_path) as fake:
        fake.commit(FILES)
        yield fake


@pytest.fixture
def with_history(github):
    for _ in range(6):
        github.land(results(), {WORKFLOW: WITH_THE_ACTION})


def prepare(github, *, by_change=(), by_provider=(), files=None, **inputs):
    pull = github.open_pull({"broken.txt": names(*by_change), **(files or {})})
    job = github.job(pull)
    job.variables |= {"CALLS": str(job.temp / "calls"), "PROVIDER_BREAKS": names(*by_provider)}
    return job.given(results(*by_change, *by_provider), **INPUTS | inputs)


def calls(job):
    return read_calls(job.temp / "calls")


def checkouts(job):
    return list(job.temp.glob("base-*"))


def test_a_quiet_pull_request_and_main_check_nothing_out(github, with_history):
    job = prepare(github)
    outcome = job.run()
    assert (outcome.verdict, calls(job)) == ("pass", [])
    assert "Checking out" not in outcome.log
    outcome = github.job().run(results(1), **INPUTS)
    assert outcome.code == 0
    assert "Checking out" not in outcome.log


def test_the_provider_is_blamed_for_its_cases_and_the_change_for_its_own(github, with_history):
    assert prepare(github, by_provider=[1, 2]).run().verdict == "review"
    assert "the cause is outside this change" in github.comments[0].body
    assert prepare(github, by_provider=[1, 2], by_change=[3]).run().code == 2
    assert "tries here, and passed 3 of 3 on " in github.comments[1].body
    assert "Did the model change?" not in github.comments[1].body
    assert "**Next:**\n- Fix `c3`." in github.comments[1].body


def test_without_base_rechecks_a_block_links_the_baselines_run(github, with_history):
    job = prepare(github, by_provider=[1], base_checkout="", base_setup="")
    outcome = job.run()
    files = [(job.workspace / outcome.outputs[kind]).read_text() for kind in ("json", "html")]
    for text in (github.comments[0].body, outcome.log, *files):
        step = text.partition("Did the model change?")[2][:250]
        assert "a run 2 days ago" in step
        assert f"/actions/runs/{max(github.runs)}" in step


def test_a_whole_base_run_that_became_the_baseline_is_named_as_that(github, with_history):
    outcome = prepare(github, by_provider=range(8)).run()
    assert outcome.verdict == "review"
    assert "worse there too, most clearly in 8 cases (`c0`" in github.comments[0].body
    assert "<sub>Baseline: a new run of the base commit" in github.comments[0].body


def test_the_token_reaches_no_command_and_no_file(github, with_history, tmp_path):
    copy = f"{PYTHON} -c \"import shutil; shutil.copytree('.', '{tmp_path}/copy')\""
    job = prepare(github, by_provider=[1], base_setup=copy)
    before = contents(job.workspace / ".git")
    outcome = job.run()
    assert outcome.verdict == "review"
    assert (tmp_path / "copy/.git/config").exists()
    for written in (outcome.log.encode(), *contents(tmp_path).values()):
        assert TOKEN.encode() not in written
        assert CREDENTIALS.encode() not in written
    assert contents(job.workspace / ".git") == before
    assert checkouts(job) == []


def test_a_base_commit_that_cannot_be_fetched_lifts_nothing(github, with_history):
    github.serves_git = False
    job = prepare(github, by_provider=[1])
    assert job.run().code == 2
    assert "could not be rechecked" in github.comments[0].body
    assert "git fetch failed" in github.comments[0].body
    assert checkouts(job) == []


@pytest.mark.parametrize("broken", [[1], [1, 2, 3], range(8)])
def test_a_base_recheck_lifts_the_block_of_earlier_attempts(github, with_history, broken):
    github.serves_git = False
    job = prepare(github, by_provider=broken)
    assert [job.run().verdict, job.again().run().verdict] == ["block", "block"]
    github.serves_git = True
    assert job.again().run().verdict == "review"


def test_a_folder_with_another_commit_lifts_nothing(github, with_history, tmp_path):
    for sha, verdict in (("HEAD", "block"), (github.branches["main"], "review")):
        job = prepare(github, by_provider=[1], base_checkout=tmp_path / verdict)
        git(job.workspace, "fetch", "--quiet", github.repository, github.branches["main"])
        git(job.workspace, "worktree", "add", "--quiet", "--detach", tmp_path / verdict, sha)
        assert job.run().verdict == verdict
    assert "and the base commit is" in github.comments[0].body


@pytest.mark.parametrize("inputs", [{}, {"base_recheck": "a.jsonl\nb.jsonl"}])
def test_a_pull_request_that_edits_the_workflow_has_no_block_lifted(github, with_history, inputs):
    edited = {WORKFLOW: f"env:\n  PROVIDER_BREAKS: c1\n{WITH_THE_ACTION}"}
    job = prepare(github, by_provider=[1], files=edited, **inputs)
    outcome = job.write({"a.jsonl": results(1), "b.jsonl": results(1)}).run()
    assert outcome.code == 2
    assert "edits the running workflow" in github.comments[0].body
    assert "Checking out" not in outcome.log


def test_a_pull_request_that_edits_the_workflow_is_not_told_that_the_cause_is_outside(github):
    github.land(results(0, 2), {WORKFLOW: WITH_THE_ACTION})
    edited = {WORKFLOW: f"env:\n  PROVIDER_BREAKS: c1\n{WITH_THE_ACTION}"}
    job = prepare(github, by_provider=[1], files=edited, max_rechecks=1)
    assert job.run().verdict == "review"
    assert "their results were not used" in github.comments[0].body


@pytest.mark.parametrize(("by_change", "verdict"), [([], "pass"), ([1], "block")])
def test_the_first_pull_request_is_judged(github, by_change, verdict):
    job = prepare(github, by_change=by_change, files={WORKFLOW: WITH_THE_ACTION})
    assert job.run().verdict == verdict
    assert (
        f"a new run of the base commit, `{github.branches['main'][:7]}`" in github.comments[0].body
    )


def test_a_first_pull_request_that_also_brings_the_evals_passes_and_says_why(github):
    github.commit({"evals.py": None})
    outcome = prepare(github, files={WORKFLOW: WITH_THE_ACTION, "evals.py": EVALS}).run()
    assert (outcome.code, outcome.verdict) == (0, "not-compared")
    assert "The base commit could not run the evals" in github.comments[0].body


def test_a_baseline_that_is_required_is_not_made(github):
    job = prepare(github)
    assert (job.run().code, calls(job)) == (2, [])


def test_an_edit_of_the_settings_is_held_against_the_baseline_that_was_made(github):
    github.commit({"eval-compare.toml": "max-case-regression = 0"})
    files = {WORKFLOW: WITH_THE_ACTION, "eval-compare.toml": "alpha = 0"}
    prepare(github, by_change=[1], files=files).run()
    assert "without that edit it is blocked" in github.comments[0].body


def test_a_job_that_is_cancelled_between_base_rechecks_lifts_nothing(github, with_history):
    hangs_next_time = (
        "open('evals.py', 'w').write('open(\"hangs\", \"w\"); __import__(\"time\").sleep(99)')"
    )
    github.land(results(), {"evals.py": EVALS + hangs_next_time})
    job = prepare(github, by_provider=[1], files={"evals.py": EVALS})
    before = contents(job.workspace / ".git")
    process = job.start()
    while process.poll() is None and not list(job.temp.glob("base-*/hangs")):
        threading.Event().wait(0.05)
    process.send_signal(signal.SIGTERM)
    assert job.finish(process).code == 1
    assert "interrupted" in github.comments[0].body
    assert checkouts(job) == []
    assert contents(job.workspace / ".git") == before

    # The confirmed block is on record, so one passing run does not clear it.
    assert job.again().run(results()).code == 2


@pytest.mark.parametrize(
    ("fault", "words"),
    [(None, 'now fails on "main" too'), ("dropped", "No results were read from GitHub")],
)
def test_check_uses_the_stored_runs_where_it_can_reach_them(github, with_history, fault, words):
    job = prepare(github, by_provider=[1])
    git(
        job.workspace,
        "fetch",
        "--quiet",
        "--unshallow",
        github.repository,
        "refs/commits/*:refs/x/*",
    )
    git(job.workspace, "branch", "main", github.branches["main"])
    git(job.workspace, "remote", "add", "origin", f"{github.origin}/org/shop")
    github.fault = lambda call: fault
    variables = {name: job.variables[name] for name in ("PATH", "CALLS", "PROVIDER_BREAKS")}
    variables |= {"GITHUB_API_URL": github.api_url, "GH_TOKEN": TOKEN, "HOME": str(job.temp)}
    flags = ("--base-checkout", "auto", "--recheck-command", COMMAND, "--fail-on", "review")
    result = invoke("check", "results.jsonl", *flags, folder=job.workspace, variables=variables)
    assert result.code == 2
    assert words in result.text
