"""Pull requests that run only some of the evals, or none."""

import os
import subprocess

import pytest
import yaml

from tests.action.conftest import GOOD
from tests.command import ROOT, jsonl, suite
from tests.fake_github import Job

SUBSET = jsonl(suite(5, critical=[0]))


def test_a_subset_passes_only_with_partial_and_says_how_much_ran(github, job):
    github.land(GOOD)
    assert job(github.open_pull()).run(SUBSET).code == 2
    assert job(github.open_pull()).run(SUBSET, partial=True).verdict == "pass"
    assert "5 of 20" in github.comments[1].body


def test_partial_has_no_effect_on_the_base_branch(github, tmp_path):
    before = github.land(GOOD).run.sha
    pushed = Job(github, tmp_path, "push", {"before": before}, github.commit())
    assert pushed.run(SUBSET, partial=True).verdict == "block"


def test_the_settings_file_cannot_make_a_run_partial(github, job):
    github.land(GOOD)
    assert job(github.open_pull({"eval-compare.toml": "partial = true"})).run(SUBSET).code == 1


@pytest.mark.parametrize(
    ("change", "depth", "skips"),
    [
        ("echo more >> docs/guide.md; echo more >> README.md", 2, True),
        ("echo more >> docs/guide.md; echo more >> prompt.txt", 2, False),
        ("echo new > tools.py", 2, False),
        ("git mv prompt.txt docs/prompt.txt", 2, False),
        ("echo more >> docs/guide.md", 1, False),
    ],
    ids=["documents", "a prompt too", "a new file", "moved into docs", "no parent fetched"],
)
def test_the_recipe_skips_the_evals_only_when_just_documents_change(tmp_path, change, depth, skips):
    workflow = yaml.safe_load((ROOT / "examples/workflows/no-evals-needed.yml").read_text())
    _, scope, *later_steps = workflow["jobs"]["evals"]["steps"]
    assert {step["if"] for step in later_steps} == {"steps.scope.outputs.skip != 'true'"}
    merge_and_check_out = f"""
        git init -qb main origin; cd origin
        git config user.name test; git config user.email test@example.com
        mkdir docs; echo text | tee docs/guide.md README.md prompt.txt model.txt
        git add .; git commit -qm Start
        git switch -qc change; {change}; git add .; git commit -qm Change
        git switch -q main; echo other >> model.txt; git commit -qam "Main moves on"
        git merge -q --no-edit change
        git clone -q --depth {depth} "file://$PWD" ../workspace; cd ../workspace
    """
    output, summary = tmp_path / "output", tmp_path / "summary"
    output.touch()
    summary.touch()
    variables = {
        "PATH": os.environ["PATH"],
        "GITHUB_OUTPUT": output,
        "GITHUB_STEP_SUMMARY": summary,
    }
    script = merge_and_check_out + scope["run"]
    subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=variables, check=True)
    assert (output.read_text() == "skip=true\n") == skips
    assert ("Evals did not run" in summary.read_text()) == skips
