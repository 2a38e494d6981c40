"""`check` and `trend` from a real git clone, whose commits the fake knows too."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.action.conftest import BAD, GOOD, downloads
from tests.command import invoke, jsonl, suite
from tests.fake_github import FAULTS, TOKEN
from tests.fake_github.world import Commit

_IDENTITY = ("-c", "user.name=Test", "-c", "user.email=test@example.com")


class Project:
    """A repository that stands for GitHub's, and a user's clone of it."""

    def __init__(self, github, folder):
        self.github = github
        self.origin, self.clone, self.programs = folder / "origin", folder / "clone", folder / "bin"
        self.programs.mkdir()
        (self.programs / "git").symlink_to(shutil.which("git"))
        self.variables = {
            "PATH": str(self.programs),
            "HOME": str(folder),
            "GITHUB_API_URL": github.api_url,
            "GH_TOKEN": TOKEN,
        }
        self.git(folder, "init", "--initial-branch=main", "origin")

    def git(self, folder, *words):
        variables = {"PATH": os.environ["PATH"], "HOME": self.variables["HOME"]}
        command = ["git", *_IDENTITY, *words]
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, check=True)
        return done.stdout.decode().strip()

    def land(self, results, settings="", name="eval-results"):
        github = self.github
        (self.origin / "eval-compare.toml").write_text(settings)
        self.git(self.origin, "add", ".")
        self.git(self.origin, "commit", "--allow-empty", "--message", "Change")
        sha = self.git(self.origin, "rev-parse", "HEAD")
        github.commits[sha] = Commit(sha, [github.branches["main"]], github.now(), {})
        github.branches["main"] = sha
        github.upload(github.start_run(sha), results, name)
        return sha

    def check_out(self, address="git@github.com:org/shop.git"):
        self.git(self.origin.parent, "clone", "origin", "clone")
        self.git(self.clone, "remote", "set-url", "origin", address)
        self.git(self.clone, "switch", "--create", "change")
        self.git(self.clone, "commit", "--allow-empty", "--message", "Not pushed")

    def install_gh(self, host):
        """Like the real one, it prefers a variable's token, whatever the host."""
        script = f"""#!/bin/sh
            test -n "$GH_ENTERPRISE_TOKEN" && echo "$GH_ENTERPRISE_TOKEN" && exit
            test "$*" = "auth token --hostname={host}" && echo {TOKEN}"""
        (self.programs / "gh").write_text(script)
        (self.programs / "gh").chmod(0o755)

    def run(self, *words, folder="."):
        return invoke(*words, folder=self.clone / folder, variables=self.variables)

    def check(self, results, *flags, folder="."):
        (self.clone / folder).mkdir(exist_ok=True)
        (self.clone / folder / "results.jsonl").write_text(results)
        return self.run("check", "results.jsonl", *flags, folder=folder)


@pytest.fixture
def project(github, tmp_path):
    return Project(github, tmp_path)


@pytest.fixture
def cloned(project):
    project.land(GOOD)
    project.check_out()
    return project


def test_it_judges_with_history_and_a_second_call_downloads_nothing(project, github):
    for _ in range(4):
        base = project.land(GOOD)
    project.check_out()
    first = project.check(BAD, "--json", "report.json", "--markdown", "comment.md")
    assert (first.code, downloads(github)) == (2, 4)
    assert "behind" not in first.text
    report = json.loads((project.clone / "report.json").read_text())
    assert report["comparison"]["verdict"]["recommendation"] == "block"
    assert (
        f"https://github.com/org/shop/commit/{base}" in (project.clone / "comment.md").read_text()
    )
    assert (project.check(GOOD).code, downloads(github)) == (0, 4)


def test_a_branch_that_is_behind_is_told_so_and_not_blamed(project):
    project.land(BAD)
    project.check_out()
    project.land(GOOD)
    project.land(GOOD)
    result = project.check(BAD)
    assert result.code == 0
    assert 'Your branch is 2 commits behind "main"' in result.text


def test_a_clone_with_no_shared_commit_is_held_against_the_newest(cloned):
    cloned.git(cloned.clone, "switch", "--orphan", "apart")
    result = cloned.check(BAD)
    assert (result.code, "none of the recent commits" in result.text) == (2, True)


def test_an_accept_entry_counts_only_if_the_branch_adds_it(project):
    entry = '[[accept]]\ncase = "c0"\nreason = "{}"\n'
    project.land(GOOD, entry.format("Long ago"))
    project.check_out()
    assert project.check(BAD).code == 2
    (project.clone / "eval-compare.toml").write_text(entry.format("Meant"))
    assert project.check(BAD).code == 0


def test_in_a_subfolder_the_repositorys_settings_count(project):
    project.land(GOOD, "fail-under = 1.1")
    project.check_out()
    assert project.check(GOOD, folder="evals").code == 2


def test_a_recheck_clears_a_block(project):
    for _ in range(4):
        project.land(GOOD)
    project.check_out()
    (project.clone / "good.jsonl").write_text(GOOD)
    script = "import shutil, sys; shutil.copy('good.jsonl', sys.argv[1])"
    command = f'{sys.executable} -c "{script}" {{output}}'
    assert project.check(BAD, "--recheck-command", command).code == 0


def test_no_baseline_is_no_pass_and_the_artifact_can_be_named(project):
    project.land(GOOD, name="evals")
    project.check_out()
    result = project.check(GOOD)
    assert (result.code, '"evals"' in result.text) == (2, True)
    assert project.check(GOOD, "--artifact", "evals").code == 0


@pytest.mark.parametrize(
    "address",
    [
        "https://github.com/org/shop",
        "https://user:secret-password@github.com/org/shop.git/",
        "ssh://git@ssh.github.com:443/org/shop.git",
        "work-alias:org/shop.git",
    ],
)
def test_the_repository_comes_from_any_form_of_address(project, address):
    project.land(GOOD)
    project.check_out(address)
    result = project.check(BAD)
    assert (result.code, "secret-password" in result.text) == (2, False)


def test_in_a_forks_clone_upstream_has_the_baseline(project):
    project.land(GOOD)
    project.check_out("git@github.com:contributor/shop.git")
    assert 'can read the actions and contents of "contributor/shop"' in project.check(BAD).text
    project.git(project.clone, "remote", "add", "upstream", "git@github.com:org/shop.git")
    assert project.check(BAD).code == 2


def test_the_base_branch_is_that_of_the_repository_with_the_baseline(project, github):
    """The fork's default branch is main, which the repository has left behind."""
    project.land(BAD)
    project.check_out("git@github.com:contributor/shop.git")
    project.git(project.clone, "remote", "add", "upstream", "git@github.com:org/shop.git")
    github.default_branch = "develop"
    for _ in range(4):
        sha = project.land(BAD)
        github.branches["develop"] = sha
        github.upload(github.start_run(sha, "develop"), GOOD)
    project.git(project.clone, "pull", "--rebase", str(project.origin), "main")
    assert project.check(BAD).code == 2
    assert project.run("trend").code == 0
    read = {
        github.artifacts[int(call.query)].run.branch for call in github.calls if not call.is_api
    }
    assert read == {"develop"}


@pytest.mark.parametrize(("remote", "mark"), [("origin", "base"), ("upstream", "org/shop")])
def test_the_repository_that_was_chosen_with_gh_goes_first(cloned, remote, mark):
    cloned.git(cloned.clone, "remote", "add", "upstream", "git@github.com:template/shop.git")
    assert "gh repo set-default" in cloned.check(BAD).text
    cloned.git(cloned.clone, "config", f"remote.{remote}.gh-resolved", mark)
    assert cloned.check(BAD).code == 2


def test_the_token_comes_from_either_variable_or_from_gh(cloned, github):
    cloned.variables["GITHUB_TOKEN"] = cloned.variables.pop("GH_TOKEN")
    assert cloned.check(GOOD).code == 0
    del cloned.variables["GITHUB_TOKEN"]
    result = cloned.check(GOOD)
    assert (result.code, "gh auth login, or set GH_TOKEN" in result.text) == (1, True)
    cloned.install_gh(github.origin.removeprefix("http://"))
    assert cloned.check(GOOD).code == 0


@pytest.mark.parametrize("named_host", ["", "another.example"])
def test_no_token_goes_to_a_host_that_only_the_remote_names(project, github, named_host):
    project.land(GOOD)
    project.check_out(github.origin.replace("http:", "https:") + "/org/shop.git")
    project.install_gh("github.com")
    del project.variables["GITHUB_API_URL"]
    project.variables |= {"GH_ENTERPRISE_TOKEN": TOKEN, "GH_HOST": named_host}
    result = project.check(GOOD)
    assert result.code == 1
    assert "There is no token for" in result.text
    assert "are not sent to it" in result.text


@pytest.mark.parametrize("token", ["wrong", "two words"])
def test_a_bad_token_is_named(cloned, token):
    cloned.variables["GH_TOKEN"] = token
    result = cloned.check(GOOD)
    assert (result.code, "Check the token in GH_TOKEN" in result.text) == (1, True)
    assert "github-token" not in result.text


def test_with_no_network_it_says_what_to_do_and_leaves_no_old_report(cloned, github):
    assert cloned.check(GOOD, "--json", "report.json").code == 0
    github.fault = lambda call: "dropped"
    result = cloned.check(GOOD, "--json", "report.json")
    assert result.code == 1
    assert "Check the connection" in result.text
    assert "eval-compare compare" in result.text
    assert json.loads((cloned.clone / "report.json").read_text())["ok"] is False


@pytest.mark.parametrize("fault", FAULTS)
def test_no_lasting_fault_gives_a_pass_or_spoils_the_cache(project, github, fault):
    project.land(BAD)
    project.land(GOOD)
    project.check_out()
    project.check(BAD, "--history-runs", "0")
    for request in dict.fromkeys(call[:3] for call in github.calls):
        shutil.rmtree(project.clone.parent / ".cache")
        github.fault = lambda call, request=request: call[:3] == request and fault
        assert project.check(BAD, "--history-runs", "0").code in (1, 2), request
        github.fault = lambda call: None
        assert project.check(BAD, "--history-runs", "0").code == 2, request


def test_outside_a_clone_it_says_so(project, tmp_path):
    (tmp_path / "results.jsonl").write_text(GOOD)
    result = invoke("check", "results.jsonl", folder=tmp_path, variables=project.variables)
    assert (result.code, "not in a git clone" in result.text) == (1, True)


def test_trend_names_the_commit_of_a_step_in_the_last_runs(project, github):
    fallen = jsonl(suite(failing=range(8)))
    commits = [project.land(results) for results in [fallen] * 3 + [GOOD] * 6 + [fallen] * 3]
    project.land("not results")
    project.check_out()
    result = project.run("trend", "--runs", "10", "--html", "trend.html")
    assert (result.code, downloads(github)) == (0, 10)
    day = f"{github.commits[commits[9]].date:%Y-%m-%d}"
    since = f'Since run 7 ("{commits[9][:7]}" of {day}), 8 cases are down.'
    assert result.text.startswith(f"Worse than it was. {since}\n9 runs")
    assert "is left out" in result.text
    assert f'/org/shop/commit/{commits[9]}"' in (project.clone / "trend.html").read_text()


def test_trend_names_the_range_where_commits_had_no_run(project, github):
    last_good = [project.land(GOOD) for _ in range(4)][-1]
    for _ in range(2):
        project.land(GOOD, name="something-else")
    first_bad = project.land(jsonl(suite(failing=range(8))))
    project.check_out()
    result = project.run("trend", "--html", "trend.html")
    assert f'It came with one of the 3 commits after "{last_good[:7]}".' in result.text
    page = (project.clone / "trend.html").read_text()
    assert f'/org/shop/compare/{last_good}...{first_bad}">3 commits' in page


def test_trend_with_too_few_runs_says_what_to_check(cloned):
    result = cloned.run("trend")
    assert (result.code, "has 1 usable run" in result.text) == (1, True)
