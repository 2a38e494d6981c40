"""The examples, our own workflows, and those that `init` writes."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from eval_compare.cli.scaffold import TOOLS
from tests.command import ROOT, SAMPLES, invoke, put
from tests.fake_github import WORKFLOW, FakeGitHub, Job

BIN = Path(sys.executable).parent


@pytest.fixture(scope="module")
def workflows(tmp_path_factory):
    found = [*ROOT.glob("examples/workflows/*.yml"), *ROOT.glob(".github/workflows/*.yml")]
    for tool in TOOLS:
        folder = tmp_path_factory.mktemp(tool)
        assert invoke("init", "--tool", tool, folder=folder).code == 0
        found.append(folder / WORKFLOW)
    return found


def passes(*command, folder=ROOT):
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.strip()


def our_steps(path):
    jobs = yaml.safe_load(path.read_text())["jobs"].values()
    return [
        (job, step)
        for job in jobs
        for step in job["steps"]
        if step.get("uses") == "org/eval-compare@v1"
    ]


def test_every_input_exists_and_no_gate_can_be_skipped(workflows):
    inputs = yaml.safe_load((ROOT / "action.yml").read_text())["inputs"]
    steps = [(path, *own) for path in workflows for own in our_steps(path)]
    assert len(steps) == 4 + len(TOOLS)
    for path, job, step in steps:
        assert step["with"].keys() <= inputs.keys()
        assert step.keys().isdisjoint({"if", "continue-on-error"})
        assert job.get("if") == ("always()" if "needs" in job else None) or path.name == "forks.yml"


def test_the_schemas_and_zizmor_accept_them(workflows):
    passes(BIN / "check-jsonschema", "--builtin-schema", "vendor.github-actions", "action.yml")
    passes(BIN / "check-jsonschema", "--builtin-schema", "vendor.github-workflows", *workflows)
    passes(BIN / "zizmor", "--offline", "--config", ".github/zizmor.yml", *workflows)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_actionlint_accepts_them(workflows):
    assert passes("actionlint", *workflows) == ""


@pytest.mark.parametrize(
    ("name", "text", "tool"),
    [
        ("promptfooconfig.yaml", "tests: []", "promptfoo"),
        ("requirements-dev.txt", "pytest\ninspect_ai>=0.3", "inspect"),
        ("pyproject.toml", '[project]\ndependencies = ["pytest", "DeepEval"]', "deepeval"),
        ("pytest.ini", "", "pytest"),
    ],
)
def test_init_finds_the_tool_and_overwrites_nothing(tmp_path, name, text, tool):
    assert "--tool" in invoke("init", folder=tmp_path).text
    put(tmp_path, name, text)
    assert f"for {tool}." in invoke("init", folder=tmp_path).text
    (tmp_path / WORKFLOW).write_text("mine")
    assert invoke("init", folder=tmp_path).code == 1
    assert (tmp_path / WORKFLOW).read_text() == "mine"


def test_a_promptfoo_project_goes_from_init_to_its_first_comments(tmp_path):
    put(tmp_path, "promptfooconfig.yaml", "tests: []")
    invoke("init", folder=tmp_path)
    [(_, step)] = our_steps(tmp_path / WORKFLOW)
    before, after = (
        (SAMPLES / f"promptfoo/errors/{side}.json").read_bytes()
        for side in ("baseline", "candidate")
    )
    with FakeGitHub() as github:
        for files, results in (({WORKFLOW: "new"}, before), (None, after)):
            job = Job.of_pull(github, tmp_path, github.open_pull(files))
            outcome = job.write({"eval-results/results.json": results}).run(**step["with"])
            github.land({"results.json": before})
    assert "merging it makes the first baseline" in github.comments[0].body
    assert outcome.outputs["regressed"] == "1"


def test_a_release_tags_the_image_and_leaves_main_alone(tmp_path):
    def git(*words):
        return passes(
            "git",
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.com",
            *words,
            folder=tmp_path,
        )

    git("init", "--initial-branch", "main")
    git("init", "--bare", "origin")
    git("remote", "add", "origin", "./origin")
    shutil.copy(ROOT / "action.yml", tmp_path)
    git("add", "action.yml")
    git("commit", "--message", "Start")
    for version, digit in (("v1.0.0", "a"), ("v1.0.1", "b")):
        git("switch", "main")
        passes(
            ROOT / "scripts/tag-release",
            version,
            f"images.example/gate@sha256:{digit * 64}",
            folder=tmp_path,
        )
    images = [
        yaml.safe_load(git("--git-dir", folder, "show", f"{ref}:action.yml"))["runs"]["image"]
        for folder, ref in ((".git", "main"), ("origin", "v1.0.0"), ("origin", "v1"))
    ]
    assert images == [
        "Dockerfile",
        *(f"docker://images.example/gate@sha256:{digit * 64}" for digit in "ab"),
    ]
