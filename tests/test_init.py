"""`init`. The real tools run its workflows in tests/real_tools."""

import os
import shlex
import subprocess
import tomllib

import pytest
import yaml

from tests.command import SAMPLES, invoke, jsonl, put, suite
from tests.fake_github import WITH_THE_ACTION, WORKFLOW, FakeGitHub, Job
from tests.fake_github.git_host import git

INSPECT_TASK = "from inspect_ai import task\n\n@task\ndef shop(): ...\n"
PROMPTFOO = {"promptfooconfig.yaml": ""}
PYTEST = {"evals/test_shop.py": ""}


@pytest.fixture
def root(tmp_path):
    git(tmp_path, "init", "--quiet", "--initial-branch", "main")
    return tmp_path


def init(root, files, *flags, inside="."):
    for name, text in files.items():
        put(root, name, text)
    return invoke("init", *flags, folder=root / inside, variables={"PATH": os.environ["PATH"]})


def workflow_in(root):
    return yaml.safe_load((root / WORKFLOW).read_text())


def step_of(root, name, job="evals"):
    """Returns the step that has this in its name, or in that of its action."""
    steps = workflow_in(root)["jobs"][job]["steps"]
    return next(step for step in steps if name in step.get("name", step.get("uses", "")))


def inputs_of(root, job="evals"):
    return step_of(root, "org/eval-compare", job)["with"]


@pytest.mark.parametrize(
    ("name", "text", "found"),
    [
        ("apps/bot/promptfooconfig.js", "", 'promptfoo "apps/bot/promptfooconfig.js"'),
        ("tests/evals/shop/test_cart.py", "", 'pytest "tests/evals"'),
        ("evals/shop.py", INSPECT_TASK, 'inspect "evals"'),
        ("evals/test_a.py", "import deepeval\nassert_test(a)", 'deepeval "evals"'),
        ("run.py", "import deepeval\nevaluate(a)", 'deepeval-script "run.py"'),
        ("run.py", "from ragas import evaluate\nevaluate(a)", 'ragas "run.py"'),
        ("tasks/shop.yaml", "task: shop\ndataset_path: json", 'lm-eval "tasks"'),
        ("config.yaml", "golden_set: golden.yaml", 'promptlens "config.yaml"'),
    ],
)
def test_it_finds_a_suite_once(root, name, text, found):
    no_suites = {"node_modules/x/promptfooconfig.yaml": "", "tests/test_unit.py": ""}
    assert "No eval suite was found" in init(root, no_suites).text
    assert f"the job evals, for {found}\n" in init(root, {name: text}).text
    written = (root / WORKFLOW).read_text()
    result = init(root, {})
    assert (result.code, (root / WORKFLOW).read_text()) == (0, written)
    assert "Nothing was changed" in result.text


def test_a_subfolder_is_a_suite_of_its_own_if_the_tool_would_skip_it(root):
    task = "task: shop\ndataset_path: json"
    init(root, dict.fromkeys(["tasks/a.yaml", "tasks/b.yaml", "tasks/more/c.yaml"], task))
    assert list(workflow_in(root)["jobs"]) == ["evals-tasks-lm-eval", "evals-tasks-more-lm-eval"]


def test_in_a_subfolder_it_writes_where_github_looks(root):
    result = init(root, {"bot/run.py": ""}, "--tool", "custom=run.py", inside="bot")
    assert "repository's root" in result.text
    assert "python bot/run.py" in step_of(root, "Run the evals")["run"]


@pytest.mark.parametrize("folder", ["my evals", "-x", "a'b\"; $(touch c) #: *é"])
def test_a_path_stays_one_argument(root, folder):
    init(root, {f"{folder}/promptfooconfig.yaml": ""})
    script = f'npx() {{ test -f "$5"; }}\n{step_of(root, "Run the evals")["run"]}'
    assert subprocess.run(["bash", "-ec", script], cwd=root).returncode == 0
    path = shlex.split(inputs_of(root)["recheck-command"])[5]
    assert (root / path).is_file()
    assert not path.startswith("-")


@pytest.mark.parametrize(
    ("option", "says"),
    [
        ("promptfu", "NAME is one of promptfoo, pytest"),
        ("custom=nowhere.py", 'has no "nowhere.py"'),
        ("pytest=..", 'has no ".."'),
        ("custom=evals", "is a folder"),
        ("custom=${{ a }}.py", "Rename it"),
    ],
)
def test_a_suite_that_cannot_be_is_refused_and_nothing_is_written(root, option, says):
    result = init(root, PYTEST | {"${{ a }}.py": ""}, "--tool", "pytest", "--tool", option)
    assert result.code == 1
    assert says in result.text
    assert not (root / ".github").exists()


def test_several_suites_get_a_job_an_artifact_and_a_quiet_comment_each(root):
    files = {"a b/promptfooconfig.yaml": "", "a-b/promptfooconfig.yaml": ""} | PYTEST
    text = init(root, files | {"evals/more/test_more.py": ""}).text
    names = ["evals-a-b-promptfoo", "evals-a-b-promptfoo-2", "evals-pytest"]
    assert list(workflow_in(root)["jobs"]) == names
    assert f"required check: {', '.join(names)}." in text
    for name in names:
        assert step_of(root, "upload-artifact", name)["with"]["name"] == name
        inputs = inputs_of(root, name)
        assert (inputs["artifact"], inputs["comment"]) == (name, "findings")


def test_it_names_the_secrets_the_cost_and_the_suites_that_it_left_out(root):
    flags = ["--tool", "promptfoo", "--tool", "custom=run.py"]
    text = init(root, PROMPTFOO | PYTEST | {"run.py": ""}, *flags).text
    assert "gh secret set OPENAI_API_KEY --app dependabot" in text
    assert "evals-promptfoo: 20 case runs" in text
    assert "evals-custom: 10 case runs" in text
    assert 'not added: pytest "evals"' in text


def test_a_path_that_is_only_the_usual_one_is_marked(root):
    init(root, {}, "--tool", "promptfoo")
    assert "TODO: Put your suite's path" in (root / WORKFLOW).read_text()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_suite_is_added_and_the_users_edits_stay(root, newline):
    init(root, PROMPTFOO)
    assert "comment" not in inputs_of(root)
    edited = (root / WORKFLOW).read_text().replace("OPENAI", "MY").replace("org/", "my-org/")
    edited = f"{edited}# My last line".replace("\n", newline).encode()
    (root / WORKFLOW).write_bytes(edited)

    assert "Added to" in init(root, PYTEST).text
    quiet = f"          comment: findings{newline}".encode()
    assert (root / WORKFLOW).read_bytes().replace(quiet, b"", 1).startswith(edited)
    assert inputs_of(root)["comment"] == inputs_of(root, "evals-pytest")["comment"] == "findings"


def test_the_pull_request_that_adds_a_suite_to_a_merged_workflow_passes(root):
    init(root, PROMPTFOO)
    merged = (root / WORKFLOW).read_text()
    init(root, {"run.py": ""}, "--tool", "custom=run.py")
    with FakeGitHub() as github:
        github.land(jsonl(suite()), {WORKFLOW: merged})
        job = Job.of_pull(github, root, github.open_pull({WORKFLOW: (root / WORKFLOW).read_text()}))
        job.write({"eval-results/results.jsonl": jsonl(suite())})
        outcome = job.run(**inputs_of(root, "evals-custom"))
    assert (outcome.code, outcome.verdict) == (0, "not-compared")


def test_a_workflow_that_it_did_not_write_gets_only_a_suite_with_a_path(root):
    for flags in ([], ["--tool", "promptfoo"]):
        result = init(root, PROMPTFOO | PYTEST | {WORKFLOW: WITH_THE_ACTION}, *flags)
        assert (result.code, (root / WORKFLOW).read_text()) == (1, WITH_THE_ACTION)
    assert init(root, {}, "--tool", "pytest=evals").code == 0
    assert list(workflow_in(root)["jobs"]) == ["evals", "evals-pytest"]
    assert "cannot tell for which suite" in init(root, {}).text


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (b"jobs:\n  mine: {}\n", "Give it another name"),
        (b"\xff" + WITH_THE_ACTION.encode(), "Give it another name"),
        (f"{WITH_THE_ACTION}env:\n  A: b\n".encode(), "\n  evals-pytest:\n"),
        (WITH_THE_ACTION.replace("  ", "    ").encode(), "${{ secrets.OPENAI_API_KEY }}"),
    ],
)
def test_a_workflow_that_a_job_would_damage_is_left_alone(root, text, says):
    result = init(root, PYTEST | {WORKFLOW: text}, "--tool", "pytest=evals")
    assert (result.code, (root / WORKFLOW).read_bytes()) == (1, text)
    assert says in result.text


@pytest.mark.parametrize(("tool_exits_with", "step_passes"), [(0, True), (100, True), (1, False)])
def test_failed_cases_go_on_to_the_gate_and_a_crash_fails_its_own_step(
    root, tool_exits_with, step_passes
):
    init(root, PROMPTFOO)
    step = step_of(root, "Run the evals")
    assert "continue-on-error" not in step
    script = f"npx() {{ return {tool_exits_with}; }}\n{step['run']}"
    assert (subprocess.run(["bash", "-e", "-c", script], cwd=root).returncode == 0) == step_passes


def test_the_default_branch_runs_on_pushes_and_monthly_and_is_never_cancelled(root):
    git(root, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/release/v2")
    init(root, PROMPTFOO)
    workflow = workflow_in(root)
    events = workflow[True]  # YAML reads `on` as true.
    assert events["push"] == {"branches": ["release/v2"]}
    assert events["schedule"][0]["cron"].endswith(" 1 * *")
    assert workflow["concurrency"]["group"].endswith("pull_request.number || github.run_id }}")


def test_a_promptfoo_project_goes_from_init_to_its_first_comments(root):
    init(root, PROMPTFOO)
    inputs = inputs_of(root) | {"max-rechecks": 0}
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
    assert "for custom " in text
    pasted = text[text.index("[metrics") :]
    assert tomllib.loads(pasted)["metrics"].keys() == {"wobble", "toxicity"}

    (root / WORKFLOW).unlink()
    assert "[metrics" not in init(root, {"eval-compare.toml": pasted}, inside="evals").text
