"""Base rechecks through `compare`, the library and `check`, with no GitHub."""

import json
import os
from pathlib import Path

import pytest

import eval_compare
from tests.command import invoke, put, scores
from tests.evals_in_git import (
    COMMAND,
    EVALS,
    FILES,
    PYTHON,
    SETUP,
    SIZE,
    contents,
    names,
    read_calls,
    results,
)
from tests.fake_github.git_host import git


class Scene:
    """A workspace, and beside it a folder with the base commit's files."""

    def __init__(self, folder):
        self.folder, self.workspace, self.base = folder, folder / "work", folder / "base"
        for side in (self.workspace, self.base):
            for name, text in FILES.items():
                put(side, name, text)
        self.variables = {"PATH": os.environ["PATH"], "CALLS": str(folder / "calls")}

    def run(self, *words, by_change=(), by_provider=(), inside=".", **shape):
        folder = self.workspace / inside
        put(folder, "broken.txt", names(*by_change))
        put(self.folder, "pr.jsonl", results(*by_change, *by_provider, **shape))
        report = self.folder / "report.json"
        variables = self.variables | {"PROVIDER_BREAKS": names(*by_provider)}
        flags = ("--recheck-command", COMMAND, "--json", report)
        result = invoke(words[0], *flags, *words[1:], folder=folder, variables=variables)
        document = json.loads(report.read_text())
        return result._replace(report=document["comparison" if document["ok"] else "error"])

    def compare(self, *flags, history=8, by_change=(), by_provider=(), **shape):
        words = ["compare", "../main.jsonl", "../pr.jsonl", "--base-checkout", "../base", *flags]
        put(self.folder, "main.jsonl", results(**shape))
        for number in range(history):
            words += ["--history", f"../{put(self.folder, f'{number}.jsonl', results(**shape))}"]
        return self.run(*words, by_change=by_change, by_provider=by_provider, **shape)

    def check(self, *flags, **what):
        return self.run(
            "check", self.folder / "pr.jsonl", "--base-checkout", "auto", *flags, **what
        )

    def commit(self):
        git(self.workspace, "add", ".")
        git(self.workspace, "commit", "--quiet", "--message", "Change")

    @property
    def calls(self):
        return read_calls(self.folder / "calls")

    @property
    def base_calls(self):
        return [
            call for call in self.calls if not Path(call["folder"]).is_relative_to(self.workspace)
        ]


@pytest.fixture
def scene(tmp_path):
    return Scene(tmp_path)


@pytest.fixture
def clone(scene):
    """The workspace is a clone with no remote, on a branch off main."""
    git(scene.workspace, "init", "--quiet", "--initial-branch=main")
    scene.commit()
    git(scene.workspace, "switch", "--quiet", "--create", "change")
    return scene


def test_a_quiet_change_runs_nothing(scene):
    assert scene.compare("--base-setup", SETUP).verdict == "pass"
    assert scene.calls == []


@pytest.mark.parametrize("history", [0, 8])
def test_a_break_passes_on_the_base_commit_and_blocks(scene, history):
    result = scene.compare(by_change=[1], history=history)
    assert (result.code, result.findings) == (2, {"c1": "confirmed"})
    [case] = result.report["findings"]["cases"]
    here, there = case["tally"]["looks"], case["base_tally"]["looks"]
    assert (
        f"failed {here} of {here} tries here, and passed {there} of {there} on the" in result.text
    )
    spent = sum(len(call["cases"]) for call in scene.calls)
    assert f"{spent} extra case runs in {here - 1} recheck" in result.text
    assert f"and {there} base rechecks" in result.text


def test_the_provider_is_blamed_for_its_cases_and_the_change_for_its_own(scene):
    result = scene.compare(by_provider=[1, 2])
    assert (result.verdict, result.findings) == ("review", {"c1": "outside", "c2": "outside"})
    result = scene.compare(by_provider=[1, 2], by_change=[3])
    assert (result.code, result.findings["c3"]) == (2, "confirmed")


def test_a_wide_fall_is_compared_with_one_whole_base_run_on_top_of_the_budget(scene):
    result = scene.compare(by_provider=range(30), size=50)
    assert result.verdict == "review"
    assert "are worse there too" in result.reason
    on_base = sorted(len(call["cases"]) for call in scene.base_calls)
    assert on_base[-1] == 50
    assert sum(on_base[:-1]) <= 20


@pytest.mark.parametrize(("size", "budget"), [(8, 16), (50, 50)])
def test_a_side_runs_at_most_as_many_cases_as_one_run_has(scene, size, budget):
    errors = EVALS.replace("passed=case not in broken", "error='429 Too many requests'")
    put(scene.workspace, "evals.py", errors)
    scene.compare("--max-rechecks", 20, by_change=range(size // 2), size=size)
    here = [call for call in scene.calls if call not in scene.base_calls]
    assert sum(len(call["cases"]) for call in here) == budget


def test_base_setup_runs_once_after_the_last_recheck_of_the_candidate(scene):
    scene.compare("--base-setup", SETUP, by_change=[1], history=0)
    assert scene.calls[-len(scene.base_calls) :] == scene.base_calls != scene.calls
    steps = [call["cases"] == "setup" for call in scene.base_calls]
    assert steps[:2] == [True, False]
    assert steps.count(True) == 1


def test_a_serious_case_is_never_excused(scene):
    assert scene.compare(by_provider=[1], critical=[1]).code == 2


@pytest.mark.parametrize(
    ("setup", "evals", "cause"),
    [
        (f"{PYTHON} -c 'raise SystemExit(3)'", EVALS, "base-setup exited with 3"),
        ("no-such-program", EVALS, 'base-setup starts with "no-such-program"'),
        (SETUP, "raise SystemExit(4)", "exited with 4 and wrote no results"),
        (SETUP, EVALS.replace("dict(case_id", "dict(model='other', case_id"), "no result for a"),
        (SETUP, EVALS + "open('evals.py', 'w')", "exited with 0 and wrote no results"),
        (SETUP, EVALS.replace("case not in broken", "False"), "passed both here and in the base"),
    ],
    ids=["setup fails", "no program", "no evals", "another model", "fails later", "fails all"],
)
def test_a_base_checkout_that_does_not_work_lifts_nothing_and_says_why(scene, setup, evals, cause):
    put(scene.base, "evals.py", evals)
    result = scene.compare("--base-setup", setup, by_provider=[1])
    assert (result.code, result.findings) == (2, {"c1": "confirmed"})
    assert cause in result.text


def test_a_base_checkout_that_fails_everything_excuses_no_case_beside_a_block(scene):
    put(scene.base, "evals.py", EVALS.replace("case not in broken", "False"))
    result = scene.compare(by_change=[1, 2], critical=[1])
    assert result.findings == {"c1": "confirmed", "c2": "confirmed"}


def test_a_base_checkout_that_fails_everything_does_not_show_that_a_case_is_flaky(scene):
    put(scene.base, "evals.py", EVALS.replace("case not in broken", "False"))
    flaky = ("--history", f"../{put(scene.folder, 'flaky.jsonl', results(1))}")
    without = scene.compare(*flaky, "--base-checkout", "", by_change=[1], history=2)
    assert scene.compare(*flaky, by_change=[1], history=2).verdict == without.verdict != "pass"


def test_paths_into_the_workspace_lead_into_the_base_checkout(scene):
    work, base = scene.workspace, scene.base
    (scene.folder / "link").symlink_to(work)
    scene.variables |= {
        "PYTHONPATH": f"{work}/src:{work}-tools:{scene.folder}/link/lib:/other{work}",
        "NODE_OPTIONS": f"--require={work}/hook.js",
        "GH_TOKEN": "the token of a person",
    }
    command = COMMAND.replace("evals.py", f"{work}/evals.py")
    put(base, "evals.py", EVALS + "open('ran', 'w')")
    scene.compare("--base-setup", SETUP, "--recheck-command", command, by_change=[1])
    assert (base / "ran").exists()
    for variables in (call["variables"] for call in scene.base_calls):
        assert variables["PYTHONPATH"] == f"{base}/src:{work}-tools:{base}/lib:/other{work}"
        assert variables["NODE_OPTIONS"] == f"--require={base}/hook.js"
        assert "GH_TOKEN" not in variables


@pytest.mark.parametrize("program", ["run", "bin/run"])
def test_each_side_starts_its_own_copy_of_a_program(scene, program):
    for side in (scene.workspace, scene.base):
        put(side, "bin/run", f'#!/bin/sh\ncd "$(dirname "$0")/.." && exec {PYTHON} evals.py "$@"')
        (side / "bin/run").chmod(0o755)
    scene.variables["PATH"] += f":{scene.workspace}/bin"
    command = f"{program} {{cases}} {{output}}"
    assert scene.compare("--recheck-command", command, by_change=[1]).code == 2
    assert scene.base_calls


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--base-checkout", "."], "holds the code under test"),
        (["--base-checkout", ".."], "holds the code under test"),
        (["--base-checkout", "../nowhere"], "is not a folder"),
        (["--base-checkout", "auto"], "use eval-compare check or the host action"),
        (["--base-setup", "npm ci && make"], "base-setup is run with no shell"),
        (["--recheck-command", ""], "base-checkout does nothing without recheck-command"),
        (["--base-checkout", "", "--base-setup", "make"], "does nothing without base-checkout"),
    ],
)
def test_options_that_cannot_work_are_refused_before_the_first_suspect(scene, flags, message):
    result = scene.compare(*flags)
    assert result.code == 1
    assert message in result.text


@pytest.mark.parametrize("key", ["base-checkout", "base-setup"])
def test_the_settings_file_cannot_set_them(scene, key):
    put(scene.workspace, "eval-compare.toml", f"{key} = 'x'")
    assert scene.compare().report["code"] == "settings"


def test_the_library_takes_them(scene, monkeypatch):
    scene.compare(by_provider=[1])
    monkeypatch.chdir(scene.workspace)
    monkeypatch.setenv("CALLS", scene.variables["CALLS"])
    monkeypatch.setenv("PROVIDER_BREAKS", "c1")
    sides = ("../main.jsonl", "../pr.jsonl")
    options = {"history": [f"../{n}.jsonl" for n in range(8)], "recheck_command": COMMAND}
    assert eval_compare.compare(*sides, **options).verdict == "block"
    assert eval_compare.compare(*sides, **options, base_checkout=scene.base).verdict == "review"


@pytest.mark.parametrize("flags", [[], ["--base-setup", SETUP]])
def test_check_judges_uncommitted_work_with_no_github_and_leaves_it_alone(clone, flags):
    put(clone.workspace, "broken.txt", "c1")
    put(clone.workspace, "notes.txt", "not added")
    # As in a git hook.
    clone.variables["GIT_DIR"] = str(clone.workspace / ".git")
    before = contents(clone.workspace)
    result = clone.check(*flags, by_change=[1])
    assert (result.code, result.findings) == (2, {"c1": "confirmed"})
    assert f"That took {SIZE} extra case runs" in result.text
    assert contents(clone.workspace) == before
    assert not os.path.exists(clone.base_calls[0]["folder"])
    if flags:
        assert clone.calls[-len(clone.base_calls) :] == clone.base_calls


def test_with_no_stored_baseline_a_case_that_fails_on_both_sides_asks_for_review(clone):
    assert clone.check().verdict == "pass"
    result = clone.check(by_provider=[2])
    assert result.verdict == "review"
    assert '1 case ("c2") failed both here and on the base commit' in result.reason


def test_a_base_run_that_was_cut_short_is_no_baseline(clone):
    passed = '<testcase classname="test_shop" name="test_total"/>'
    broken = '<testcase name="test_cart"><error message="collection failure"/></testcase>'
    on_base = f"<testsuite>{passed}{broken}</testsuite>"
    put(clone.workspace, "evals.py", f"import sys; open(sys.argv[2], 'w').write({on_base!r})")
    git(clone.workspace, "switch", "--quiet", "main")
    clone.commit()
    put(clone.folder, "pr.xml", f"<testsuite>{passed}</testsuite>")
    result = clone.run("check", "../pr.xml", "--base-checkout", "auto")
    assert result.code == 1
    assert "could not make one. The run is incomplete" in result.text


def test_after_base_setup_the_candidate_is_not_run_again(clone):
    """Its score is low, so it is a suspect only once there is a baseline."""
    scored = EVALS.replace("passed=case not in broken", "score=0.1 if case in broken else 0.9")
    put(clone.workspace, "evals.py", scored)
    git(clone.workspace, "switch", "--quiet", "main")
    clone.commit()
    low = put(clone.folder, "low", scores(0.1, *[0.9] * 11))
    flags = ("--base-checkout", "auto", "--base-setup", SETUP)
    assert clone.run("check", f"../{low}", *flags, by_change=[0]).verdict == "review"
    assert clone.calls == clone.base_calls


def test_check_judges_commits_that_are_on_main_and_not_pushed(clone):
    git(clone.workspace, "switch", "--quiet", "main")
    git(clone.workspace, "update-ref", "refs/remotes/origin/main", "HEAD")
    put(clone.workspace, "broken.txt", "c1")
    clone.commit()
    assert clone.check(by_change=[1]).code == 2


def test_check_in_a_subfolder_runs_in_the_same_subfolder_of_the_base(clone):
    for name, text in FILES.items():
        put(clone.workspace, f"bot/{name}", text)
    result = clone.check(inside="bot")
    assert result.code == 1
    assert 'could not make one. It has no folder "bot"' in result.text

    git(clone.workspace, "switch", "--quiet", "main")
    clone.commit()
    assert clone.check(inside="bot", by_change=[1]).code == 2
    assert clone.base_calls[0]["folder"].endswith("/bot")


def test_no_checkout_is_made_inside_the_workspace(clone, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(clone.workspace))
    result = clone.check()
    assert (result.code, clone.calls) == (1, [])
    assert "Set TMPDIR" in result.text


def test_check_says_when_it_cannot_tell_the_base_commit(clone):
    result = clone.check("--baseline-branch", "release")
    assert result.code == 1
    assert 'none that HEAD shares with "release"' in result.text
