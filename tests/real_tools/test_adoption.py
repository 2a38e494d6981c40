"""A new user's first pull requests, with the workflows of the docs and of `init`."""

import json
import re

import pytest

from tests.fake_github import WORKFLOW
from tests.fake_github.git_host import GitHubWithGit
from tests.real_tools.model import CASES, GARBLED, QUESTIONS, Model
from tests.real_tools.projects import CUSTOM, PYTEST
from tests.real_tools.team import Team, written_by_init
from tests.test_workflows import with_last_step, yaml_blocks

NINE = CASES[2:11]
BROKEN = CASES[5]
PROMPTFOO = {
    "prompt.txt": "Answer: {{question}}",
    "promptfooconfig.yaml": json.dumps(
        {
            "prompts": ["file://prompt.txt"],
            "providers": ["openai:chat:gpt-4o-mini"],
            "defaultTest": {"assert": [{"type": "equals", "value": "yes"}]},
            "tests": [
                {"description": name, "vars": {"question": QUESTIONS[name]}} for name in NINE
            ],
        }
    ),
}
HARMLESS = {"README.md": "Hello"}
BREAKS_ONE = {
    "prompt.txt": "Answer: {{question}}{% if '05' in question %}" + GARBLED + "{% endif %}"
}
BREAKS_ALL = {"prompt.txt": "Answer: {{question}}" + GARBLED}


@pytest.fixture
def team(tmp_path):
    with GitHubWithGit(tmp_path) as github, Model() as model:
        yield Team(github, model)


def test_with_the_readmes_rechecks_nine_cases_get_a_verdict_a_quiet_pass_and_a_block(team):
    team.github.commit(PROMPTFOO)
    first = team.github.open_pull({WORKFLOW: with_last_step(*yaml_blocks("README.md"))})
    gate = team.run_workflow(first)["evals"]
    assert (gate.verdict, gate.report["counts"]["unchanged"]) == ("pass", 9)
    assert len(team.model.calls) == 18
    team.merge(first)

    second = team.github.open_pull(HARMLESS)
    team.model.calls.clear()
    assert team.run_workflow(second)["evals"].verdict == "pass"
    assert len(team.model.calls) == 9
    [comment] = team.comments_on(second)
    unfolded = comment[comment.index("###") :].partition("<details")[0]
    assert len(unfolded.strip().split("\n\n")) == 2

    third = team.github.open_pull(BREAKS_ONE)
    gate = team.run_workflow(third)["evals"]
    assert (gate.code, gate.verdict) == (2, "block")
    assert [case["case_id"] for case in gate.report["findings"]["cases"]] == [BROKEN]
    assert "block (confirmed)" in team.comments_on(third)[0]


def test_of_three_suites_only_the_broken_one_comments(team, tmp_path):
    files = PROMPTFOO | {"evals/test_shop.py": PYTEST, "quality/run.py": CUSTOM}
    workflow = written_by_init(tmp_path / "project", files, [], ["--tool", "custom=quality/run.py"])
    team.github.commit(files)
    first = team.github.open_pull({WORKFLOW: workflow})
    assert {name: gate.verdict for name, gate in team.run_workflow(first).items()} == {
        "evals-promptfoo": "pass",
        "evals-pytest": "pass",
        "evals-quality-custom": "not-compared",
    }
    team.merge(first)

    broken = PYTEST.replace("ask(QUESTIONS[name])", "ask(QUESTIONS[name] + ending(name))")
    broken += f"\ndef ending(name):\n    return {GARBLED!r} if name == {BROKEN!r} else ''\n"
    pull = team.github.open_pull({"evals/test_shop.py": broken})
    assert [gate.code for gate in team.run_workflow(pull).values()] == [0, 2, 0]
    [comment] = team.comments_on(pull)
    [heading] = re.findall("(?m)^### .*", comment)
    assert "evals-pytest" in heading
    assert "block (confirmed)" in heading


OF_1_0, OF_1_1, RECHECKS_OF_1_1 = [
    text for text in yaml_blocks("tests/old_docs.md") if "npx --yes" in text
]


@pytest.mark.parametrize(
    "workflow",
    [
        pytest.param(yaml_blocks("README.md")[0], id="today"),
        pytest.param(OF_1_0, id="1.0"),
        pytest.param(OF_1_1, id="1.1"),
        pytest.param(with_last_step(OF_1_1, RECHECKS_OF_1_1), id="1.1 with rechecks"),
    ],
)
def test_a_readmes_workflow_makes_a_baseline_and_blocks_a_break(team, workflow):
    team.github.commit(PROMPTFOO)
    first = team.github.open_pull({WORKFLOW: workflow})
    assert team.run_workflow(first)["evals"][:2] == (0, "not-compared")
    team.merge(first)
    assert team.run_workflow(team.github.open_pull(HARMLESS))["evals"][:2] == (0, "pass")
    assert team.run_workflow(team.github.open_pull(BREAKS_ALL))["evals"][:2] == (2, "block")
