"""The examples, our own workflows, and those of the README and of `init`."""

import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import yaml

from eval_compare.cli.scaffold import TOOLS
from tests.command import ROOT, invoke
from tests.fake_github import WORKFLOW

BIN = Path(sys.executable).parent
CONTAINER = "org/eval-compare@v1"
HOST = "org/eval-compare/host@v1"


@pytest.fixture(scope="module")
def workflows(tmp_path_factory):
    found = [*ROOT.glob("examples/workflows/*.yml"), *ROOT.glob(".github/workflows/*.yml")]
    for tool in TOOLS:
        folder = tmp_path_factory.mktemp(tool)
        assert invoke("init", "--tool", tool, folder=folder).code == 0
        found.append(folder / WORKFLOW)

    # The last of them gets a job for every other tool.
    assert invoke("init", *(f"--tool={tool}" for tool in TOOLS), folder=folder).code == 0
    return found


def passes(*command, folder=ROOT):
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.strip()


def yaml_blocks(page):
    return re.findall(r"(?ms)^```yaml\n(.*?)^```", (ROOT / page).read_text())


def with_last_step(workflow, step):
    return workflow[: workflow.index("      - uses: org/")] + textwrap.indent(step, "      ")


def our_steps(path):
    found = []
    for job in yaml.safe_load(path.read_text())["jobs"].values():
        for step in job["steps"]:
            if step.get("uses") in (CONTAINER, HOST):
                found.append((job, step))
    return found


def test_every_input_exists_and_no_gate_can_be_skipped(workflows):
    inputs = yaml.safe_load((ROOT / "action.yml").read_text())["inputs"]
    for path in workflows:
        steps = our_steps(path)
        assert steps or path.parent == ROOT / ".github/workflows"
        for job, step in steps:
            assert step["with"].keys() <= inputs.keys()
            assert step["uses"] == HOST or "recheck-command" not in step["with"]
            assert "continue-on-error" not in step
            if path.name != "no-evals-needed.yml":
                assert step.get("if") in (None, "${{ !cancelled() }}")
            if path.name != "forks.yml":
                assert job.get("if") == ("always()" if "needs" in job else None)


def test_the_schemas_and_zizmor_accept_them(workflows):
    actions = ("action.yml", "host/action.yml")
    passes(BIN / "check-jsonschema", "--builtin-schema", "vendor.github-actions", *actions)
    passes(BIN / "check-jsonschema", "--builtin-schema", "vendor.github-workflows", *workflows)
    passes(BIN / "zizmor", "--offline", "--config", ".github/zizmor.yml", *workflows, *actions)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_actionlint_accepts_them_and_the_readmes(workflows, tmp_path):
    shortest, last_step = yaml_blocks("README.md")
    (tmp_path / "shortest.yml").write_text(shortest)
    (tmp_path / "rechecks.yml").write_text(with_last_step(shortest, last_step))
    assert passes("actionlint", *workflows, *tmp_path.iterdir()) == ""


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_actionlint_accepts_the_host_actions_steps(tmp_path):
    """It reads only workflows, so the steps are put into one that has the same inputs."""
    action = yaml.safe_load((ROOT / "host/action.yml").read_text())
    job = {"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"]}
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    workflow = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"host": job}}
    (tmp_path / "host.yml").write_text(yaml.safe_dump(workflow))
    assert passes("actionlint", tmp_path / "host.yml") == ""


def test_a_release_tags_both_actions_with_no_workflows_and_leaves_main_alone(tmp_path):
    def git(*words):
        author = ("-c", "user.name=test", "-c", "user.email=test@example.com")
        return passes("git", *author, *words, folder=tmp_path)

    def image(repository, ref):
        metadata = git("--git-dir", repository, "show", f"{ref}:action.yml")
        return yaml.safe_load(metadata)["runs"]["image"]

    git("init", "--initial-branch", "main")
    git("init", "--bare", "origin")
    git("remote", "add", "origin", "./origin")
    shutil.copy(ROOT / "action.yml", tmp_path)
    for folder in ("host", ".github"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    git("add", "action.yml", "host", ".github")
    git("commit", "--message", "Start")
    images = {"v1.0.0": "a" * 64, "v1.0.1": "b" * 64}
    for version, digest in images.items():
        git("switch", "main")
        name = f"images.example/gate@sha256:{digest}"
        passes(ROOT / "scripts/tag-release", version, name, folder=tmp_path)

    assert image(".git", "main") == "Dockerfile"
    assert image("origin", "v1.0.0") == f"docker://images.example/gate@sha256:{'a' * 64}"
    assert image("origin", "v1") == f"docker://images.example/gate@sha256:{'b' * 64}"
    tagged = git("--git-dir", "origin", "ls-tree", "-r", "--name-only", "v1")
    assert "host/action.yml" in tagged
    assert ".github/workflows" not in tagged
    assert ".github/workflows" in git("ls-tree", "-r", "--name-only", "main")
