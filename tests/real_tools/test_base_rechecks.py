"""Pull requests in a real git repository, through every step of the workflow that `init` writes.

Each job and each base checkout installs for itself, so this takes some minutes.
"""

import json
import shutil

import pytest

from tests.command import invoke
from tests.fake_github import WORKFLOW
from tests.fake_github.git_host import GitHubWithGit, git
from tests.real_tools.model import BROKEN, CASES, GARBLED, QUESTIONS, Model
from tests.real_tools.projects import ASK
from tests.real_tools.team import Team, written_by_init
from tests.real_tools.test_real_tools import Project

# In both projects the helper words each question. It garbles number 5 if it is edited, 6 with a
# newer dependency, and 7 if the variable TONE is set.
PYTHON_HELPER = f"""
import os, webcolors

EDITED = False

def worded(question):
    is_newer = not hasattr(webcolors, "CSS3_NAMES_TO_HEX")
    faults = {{"5": EDITED, "6": is_newer, "7": os.getenv("TONE")}}
    return question + ("{GARBLED}" if faults.get(question[13]) else "")
"""
PYTEST = {
    "pyproject.toml": """
[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"

[project]
name = "shop"
version = "1"
dependencies = ["webcolors==1.13", "pytest"]
""",
    "src/shop/__init__.py": "",
    "src/shop/helper.py": PYTHON_HELPER,
    "tests/test_not_an_eval.py": "def test_unit(): pass",
    "evals/test_shop.py": f"""{ASK}
import pytest
from shop.helper import worded

@pytest.mark.parametrize("name", QUESTIONS)
def test_answer(name):
    assert ask(worded(QUESTIONS[name])) == "yes"
""",
}

NODE_HELPER = f"""
const escape = require("escape-string-regexp");
const EDITED = false;
module.exports = (question) => {{
  const faults = {{ 5: EDITED, 6: escape("-") !== "-", 7: process.env.TONE }};
  return question + (faults[question[13]] ? "{GARBLED}" : "");
}};
"""
NODE_PACKAGES = {"promptfoo": "latest", "shop": "file:shop", "escape-string-regexp": "1.0.5"}
PROMPTFOO = {
    "package.json": json.dumps({"dependencies": NODE_PACKAGES}),
    "shop/package.json": json.dumps({"name": "shop", "version": "1.0.0", "main": "helper.js"}),
    "shop/helper.js": NODE_HELPER,
    "prompt.js": 'module.exports = ({ vars }) => "Answer: " + require("shop")(vars.question);',
    "promptfooconfig.yaml": json.dumps(
        {
            "prompts": ["file://prompt.js"],
            "providers": ["openai:chat:gpt-4o-mini"],
            "defaultTest": {"assert": [{"type": "equals", "value": "yes"}]},
            "tests": [
                {"description": name, "vars": {"question": text}}
                for name, text in QUESTIONS.items()
            ],
        }
    ),
}

# For each tool: its files, and edits of them as the file, its old text and its new.
STORIES = {
    "pytest": (
        PYTEST,
        ("src/shop/helper.py", "EDITED = False", "EDITED = True"),
        ("pyproject.toml", "==1.13", "==24.11.1"),
    ),
    "promptfoo": (
        PROMPTFOO,
        ("shop/helper.js", "EDITED = false", "EDITED = true"),
        ("package.json", "1.0.5", "4.0.0"),
    ),
}
INSTALLS = {"pytest": "pip install --editable .", "promptfoo": "npm install"}
EDIT_OF_THE_PROMPT = ("prompt.js", "Answer: ", "Please answer: ")
EDIT_OF_A_VARIABLE = (WORKFLOW, "\njobs:", "\nenv:\n  TONE: rude\n\njobs:")


def propose(team, *edits, more=None):
    """Returns the verdict, the kind of each finding by its question, and the comment."""
    github = team.github
    on_main = github.commits[github.branches["main"]].files
    files = {name: on_main[name].replace(old, new) for name, old, new in edits}
    pull = github.open_pull({"README.md": "Hello", **files, **(more or {})})
    gate = team.run_workflow(pull)["evals"]
    kinds = {}
    for case in gate.report["findings"]["cases"]:
        [number] = [n for n in range(2, 10) if CASES[n] in case["case_id"]]
        kinds[number] = case["kind"]
    return gate.verdict, kinds, github.comments[-1].body


@pytest.mark.parametrize("tool", STORIES)
def test_the_provider_is_told_from_the_pull_request(tool, tmp_path):
    files, edit_of_the_helper, edit_of_a_dependency = STORIES[tool]
    text = written_by_init(tmp_path / "project", files)
    workflow = {WORKFLOW: text.replace("INSTALL: |", f"INSTALL: |\n        {INSTALLS[tool]}")}

    with GitHubWithGit(tmp_path) as github, Model() as model:
        team = Team(github, model)
        github.commit(files)
        first = github.open_pull(workflow)
        gate = team.run_workflow(first)["evals"]
        assert (gate.verdict, gate.report["counts"]["unchanged"]) == ("pass", len(CASES))
        artifact = max(github.artifacts.values(), key=lambda uploaded: uploaded.id).data

        assert propose(team, edit_of_the_helper, more=workflow)[:2] == ("block", {5: "confirmed"})

        for _ in range(4):
            github.land(artifact, workflow)
        verdict, kinds, comment = propose(team, EDIT_OF_A_VARIABLE)
        assert (verdict, kinds) == ("block", {7: "confirmed"})
        assert "edits the running workflow" in comment
        assert propose(team, edit_of_a_dependency)[:2] == ("block", {6: "confirmed"})

        model.failures_left.update({CASES[2]: 1000, CASES[3]: 1000})
        verdict, kinds, comment = propose(team)
        assert (verdict, kinds) == ("review", {2: "outside", 3: "outside"})
        assert "a change of the provider's model" in comment

        others = [EDIT_OF_THE_PROMPT] if tool == "promptfoo" else []
        verdict, kinds, comment = propose(team, edit_of_the_helper, *others)
        assert (verdict, kinds) == ("block", {2: "outside", 3: "outside", 5: "confirmed"})


@pytest.mark.parametrize("name", ["inspect", "lm-eval"])
def test_the_tool_runs_some_cases_and_all_of_them_on_the_base_commit(name, tmp_path):
    with Model() as model:
        project = Project(name, model)
        baseline = project.run_evals("baseline")
        model.failures_left.update({BROKEN: 100})
        candidate = project.run_evals("candidate")
        flags = ["--recheck-command", project.steps[-1]["with"]["recheck-command"]]
        base = shutil.copytree(project.folder, tmp_path / "base")
        history = []
        for number in range(4):
            history += ["--history", shutil.copytree(baseline, f"{baseline}-{number}")]
        result = project.compare(baseline, candidate, *history, *flags, "--base-checkout", base)
        assert list(result.findings.values()) == ["outside"]

        git(base, "add", ".")
        git(base, "commit", "--quiet", "--message", "Start")
        flags += ["--base-checkout", "auto"]
        result = invoke("check", candidate, *flags, folder=base, variables=project.variables)
    assert f"That took {len(CASES)} extra case runs" in result.text
    assert "failed both here and on the base commit" in result.text
