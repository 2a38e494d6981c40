"""`init`. The real tools run its workflows in tests/real_tools."""

import os
import subprocess
import tomllib

import pytest
import yaml

from tests.command import SAMPLES, invoke, put, suite
from tests.fake_github import WORKFLOW, FakeGitHub, Job

INSPECT_TASK = "from inspect_ai import task\n\n@task\ndef shop(): ...\n"


@pytest.fixture
def root(tmp_path):
    subprocess.run(["git", "init", "--quiet", "--initial-branch", "main"], cwd=tmp_path, check=True)
    return tmp_path


def init(root, files, *flags, inside="."):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return invoke("init", *flags, folder=root / inside, variables={"PATH": os.environ["PATH"]})


def steps_of(path):
    """By name, or by the action that they use."""
    [job] = yaml.safe_load(path.read_text())["jobs"].values()
    return {step.get("name") or step["uses"].partition("@")[0]: step for step in job["steps"]}


@pytest.mark.parametrize(
    ("name", "text", "tool"),
    [
        ("promptfooconfig.yaml", "tests: []", "promptfoo"),
        ("apps/bot/evals/promptfooconfig.js", "", "promptfoo"),
        ("requirements-dev.txt", "pytest\ninspect_ai>=0.3", "inspect"),
        ("evals/shop.py", INSPECT_TASK, "inspect"),
        ("pyproject.toml", '[project]\ndependencies = ["pytest", "DeepEval"]', "deepeval"),
        ("tasks/shop.yaml", "task: shop\ndataset_path: json", "lm-eval"),
        ("config.yaml", "golden_set: golden.yaml", "promptlens"),
        ("backend/pytest.ini", "", "pytest"),
    ],
)
def test_it_finds_the_tool_and_overwrites_nothing(root, name, text, tool):
    assert "--tool" in init(root, {"node_modules/x/promptfooconfig.yaml": ""}).text
    assert f"for {tool}." in init(root, {name: text}).text
    (root / WORKFLOW).write_text("mine")
    assert init(root, {}).code == 1
    assert (root / WORKFLOW).read_text() == "mine"


def test_in_a_subfolder_it_writes_where_github_looks(root):
    files = {"my evals/promptfooconfig.yaml": "providers: [anthropic:messages:claude]"}
    assert "repository's root" in init(root, files, inside="my evals").text
    assert not (root / "my evals/.github").exists()
    steps = steps_of(root / WORKFLOW)
    evals, gate = steps["Run the evals"], steps["org/eval-compare/host"]
    assert "--config 'my evals/promptfooconfig.yaml' --no-cache" in evals["run"]
    assert "--config 'my evals/promptfooconfig.yaml' {select}" in gate["with"]["recheck-command"]
    assert evals["env"] == gate["env"] == {"ANTHROPIC_API_KEY": "${{ secrets.ANTHROPIC_API_KEY }}"}


def test_each_suite_can_have_a_workflow_and_an_artifact(root):
    files = {"bot/promptfooconfig.yaml": "", "search/shop.py": INSPECT_TASK}
    assert 'more suites in "search"' in init(root, files).text
    assert init(root, {}, inside="search").code == 0
    artifacts = set()
    for path in (root / WORKFLOW).parent.iterdir():
        steps = steps_of(path)
        uploaded = steps["actions/upload-artifact"]["with"]["name"]
        assert steps["org/eval-compare/host"]["with"].get("artifact", "eval-results") == uploaded
        artifacts.add(uploaded)
    assert len(artifacts) == 2


@pytest.mark.parametrize(
    ("files", "line"),
    [
        ({}, "pip install inspect-ai openai"),
        ({"app/requirements.txt": ""}, "pip install -r app/requirements.txt inspect-ai openai"),
        ({"app/pyproject.toml": "[build-system]"}, "pip install ./app inspect-ai openai"),
        ({"setup.py": ""}, "pip install . inspect-ai openai"),
        (
            {"pyproject.toml": '[project]\ndependencies = ["anthropic>=1"]'},
            "pip install 'anthropic>=1' inspect-ai openai anthropic",
        ),
    ],
)
def test_it_installs_the_project_the_tool_and_what_the_model_needs(root, files, line):
    init(root, files | {"app/evals/shop.py": INSPECT_TASK})
    assert steps_of(root / WORKFLOW)["Install"]["run"].strip() == line


@pytest.mark.parametrize(("tool_exits_with", "step_passes"), [(0, True), (100, True), (1, False)])
def test_failed_cases_go_on_to_the_gate_and_a_crash_fails_its_own_step(
    root, tool_exits_with, step_passes
):
    init(root, {"promptfooconfig.yaml": ""})
    step = steps_of(root / WORKFLOW)["Run the evals"]
    assert "continue-on-error" not in step
    script = f"npx() {{ return {tool_exits_with}; }}\n{step['run']}"
    assert (subprocess.run(["bash", "-e", "-c", script], cwd=root).returncode == 0) == step_passes


def test_the_default_branch_runs_on_pushes_and_monthly(root):
    origin_head = ["symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/release/v2"]
    subprocess.run(["git", *origin_head], cwd=root, check=True)
    assert "five times: gh workflow run evals.yml" in init(root, {}, "--tool", "custom").text
    events = yaml.safe_load((root / WORKFLOW).read_text())[True]  # YAML reads `on` as true.
    assert events["push"] == {"branches": ["release/v2"]}
    assert events["schedule"][0]["cron"].endswith(" 1 * *")


def test_a_promptfoo_project_goes_from_init_to_its_first_comments(root):
    put(root, "promptfooconfig.yaml", "tests: []")
    init(root, {})
    inputs = steps_of(root / WORKFLOW)["org/eval-compare/host"]["with"] | {"max-rechecks": 0}
    before = (SAMPLES / "promptfoo/errors/baseline.json").read_bytes()
    after = (SAMPLES / "promptfoo/errors/candidate.json").read_bytes()
    with FakeGitHub() as github:
        for files, results in (({WORKFLOW: (root / WORKFLOW).read_text()}, before), (None, after)):
            job = Job.of_pull(github, root, github.open_pull(files))
            job.variables["EVAL_COMPARE_HOST"] = "true"
            outcome = job.write({"eval-results/results.json": results}).run(**inputs)
            github.land({"results.json": before})
    assert "first baseline" in github.comments[0].body
    assert outcome.outputs["regressed"] == "1"


def test_it_asks_once_about_the_unknown_fields_of_results_that_it_finds(root):
    put(root, "evals/results.jsonl", suite(wobble=0.25, toxicity=0.5))
    text = init(root, {}).text
    assert "for custom." in text
    pasted = text[text.index("[metrics") :]
    assert tomllib.loads(pasted)["metrics"].keys() == {"wobble", "toxicity"}

    (root / WORKFLOW).unlink()
    assert "[metrics" not in init(root, {"eval-compare.toml": pasted}, inside="evals").text
