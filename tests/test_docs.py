import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import get_args

import jsonschema
import pytest
import yaml

from eval_compare.errors import Code
from scripts import generate
from tests.command import ROOT, compare, invoke, put, scores

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])

# make and pip would start these tests again or change their environment, so they only plan.
PRELUDE = f"""set -e
make() {{ command make --dry-run --directory '{ROOT}' "$@"; }}
pip() {{ (cd '{ROOT}' && python -m pip "$@" --dry-run --no-deps --no-index --no-build-isolation); }}
eval-compare() {{ command eval-compare "$@" || test $? = 2; }}
"""


def blocks(language):
    found = (
        (page, re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text()))
        for page in (*PAGES, ROOT / "tests/old_docs.md")
    )
    return pytest.mark.parametrize(
        "text", [pytest.param(own, id=page.name) for page, texts in found for own in texts]
    )


def validate(value, schema):
    jsonschema.validate(value, json.loads((ROOT / f"docs/schemas/{schema}.json").read_text()))


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    return tmp_path


def test_generated_files_are_up_to_date():
    assert [
        name for name, text in generate.files().items() if (ROOT / name).read_text() != text
    ] == []


def test_no_default_in_action_yml_overrides_the_settings_file():
    inputs = yaml.safe_load((ROOT / "action.yml").read_text())["inputs"]
    assert [name for name, own in inputs.items() if "default" in own] == ["github-token"]


@blocks("sh")
def test_commands(folder, text):
    with socket.create_server(("127.0.0.1", 0)) as free:
        script = PRELUDE + text.replace("8000", str(free.getsockname()[1]))
    variables = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    with subprocess.Popen(
        ["bash", "-c", script], cwd=folder, env=variables, start_new_session=True
    ) as shell:
        assert shell.wait() == 0
        if " &\n" in text:
            os.killpg(shell.pid, signal.SIGTERM)


@blocks("python")
def test_python(folder, text):
    assert subprocess.run([sys.executable, "-c", text], cwd=folder).returncode == 0


@blocks("toml")
def test_settings(text):
    assert compare(scores(5), scores(5), settings=text).code == 0
    validate(json.loads(json.dumps(tomllib.loads(text), default=str)), "settings")


@blocks("yaml")
def test_workflow_steps_name_real_inputs(text):
    value = yaml.safe_load(text)
    step = (value["jobs"]["evals"]["steps"] if "jobs" in value else value)[-1]
    names = step.get("with") or [
        name.removeprefix("INPUT_").lower().replace("_", "-") for name in step["env"]
    ]
    assert set(names) <= yaml.safe_load((ROOT / "action.yml").read_text())["inputs"].keys()


@blocks("json")
def test_rows(text):
    validate(json.loads(text), "result")
    assert compare(text, text).counts == {"unchanged": 1}


def test_the_schemas_describe_the_examples_and_the_reports(folder):
    for line in (folder / "examples/runs/pr.jsonl").read_text().splitlines():
        validate(json.loads(line), "result")
    for candidate in ("examples/runs/pr.jsonl", put(folder, "empty", "")):
        invoke(
            "compare", "examples/runs/main.jsonl", candidate, "--json", "report.json", folder=folder
        )
        validate(json.loads((folder / "report.json").read_text()), "report")
    for value, schema in (
        ({"id": "a"}, "result"),
        ({"alfa": 1}, "settings"),
        ({"ok": True}, "report"),
    ):
        with pytest.raises(jsonschema.ValidationError):
            validate(value, schema)


def test_every_error_is_listed():
    assert set(re.findall(r"(?m)^\| `(.+?)`", (ROOT / "docs/errors.md").read_text())) == set(
        get_args(Code)
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((?!http)(.+?)\)", page.read_text())
    ):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            assert re.search(rf"(?mi)^#+ {anchor.replace('-', '[- ]')}$", target.read_text()), (
                anchor
            )
