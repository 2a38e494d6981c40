"""`init`: a workflow for the eval tool that a repository uses."""

import json
import re
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import jinja2

from eval_compare.errors import EvalCompareError, quote, quote_some

_WORKFLOW = ".github/workflows/evals.yml"
_MANIFESTS = (
    "pyproject.toml",
    "requirements*.txt",
    "package.json",
    "setup.cfg",
    "setup.py",
    "Pipfile",
)


class Tool(NamedTuple):
    package: str
    """Its name in a list of dependencies."""
    command: str
    """Writes its results into the folder eval-results."""
    own_files: str = ""
    check: str = ""
    """What the user still has to fill in."""


# pytest comes last, because projects that use another tool have it too.
TOOLS = {
    "promptfoo": Tool(
        "promptfoo",
        "npx --yes promptfoo eval --no-cache --output eval-results/results.json",
        "promptfooconfig.*",
    ),
    "promptlens": Tool(
        "promptlens",
        "promptlens run config.yaml\ncp -rL promptlens_results/latest/. eval-results",
        "promptlens_results",
        "the configuration's path",
    ),
    "inspect": Tool(
        "inspect-ai",
        "inspect eval evals --model openai/gpt-4o-mini --log-dir eval-results",
        "logs/*.eval",
        "the tasks' path and the model",
    ),
    "deepeval": Tool(
        "deepeval",
        "DEEPEVAL_RESULTS_FOLDER=eval-results deepeval test run tests",
        ".deepeval",
        "the tests' path",
    ),
    "lm-eval": Tool(
        "lm-eval",
        "lm_eval --model hf --model_args pretrained=gpt2 --tasks arc_easy --log_samples --output_path eval-results",
        check="the model and the tasks",
    ),
    "pydantic-evals": Tool(
        "pydantic-evals",
        "python evals.py",
        check="that the script writes EvaluationReportAdapter.dump_json(report) to eval-results/results.json",
    ),
    "ragas": Tool(
        "ragas",
        "python evals.py",
        check="that the script writes result.to_pandas().to_csv() to eval-results/results.csv",
    ),
    "pytest": Tool(
        "pytest",
        "pytest --junitxml=eval-results/results.xml",
        "pytest.ini",
        "which tests are evals",
    ),
    "custom": Tool(
        "", "python evals.py", check="that the script writes its results into eval-results"
    ),
}


def write_workflow(root: Path, name: str | None) -> str:
    name = name.lower() if name else _detect(root)
    if name not in TOOLS:
        problem = (
            f"There is no tool {quote(name)}." if name else "No eval tool was found in this folder."
        )
        raise EvalCompareError(
            "usage", problem, f"Name one with --tool: {quote_some(TOOLS, len(TOOLS))}."
        )
    tool, path = TOOLS[name], root / _WORKFLOW
    template = jinja2.Template(
        files("eval_compare.cli").joinpath("workflow.yml.j2").read_text(encoding="utf-8"),
        variable_start_string="<<",
        variable_end_string=">>",
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    text = template.render(
        tool=tool,
        node=name == "promptfoo",
        install=_install(root, tool),
        branch=json.dumps(_default_branch(root)),
    )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        fix = (
            "Nothing was changed. Move it away to get a new one."
            if path.exists()
            else "Check the folder's permissions."
        )
        raise EvalCompareError(
            "output", f"{quote(_WORKFLOW)} was not written: {error.strerror}.", fix
        ) from None
    checks = ", and ".join(filter(None, [tool.check, "the model key's secret"]))
    return (
        f"Wrote {_WORKFLOW} for {name}.\nIn its eval step, check {checks}.\nThen open a "
        "pull request, and make the job a required check."
    )


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""


def _detect(root: Path) -> str | None:
    manifests = (
        "\n".join(_read(path) for pattern in _MANIFESTS for path in root.glob(pattern))
        .lower()
        .replace("_", "-")
    )
    for name, tool in TOOLS.items():
        listed = tool.package and re.search(rf"(?<![\w-]){tool.package}(?![\w-])", manifests)
        if listed or (tool.own_files and any(root.glob(tool.own_files))):
            return name
    return None


def _install(root: Path, tool: Tool) -> str:
    project = (
        "-r requirements.txt"
        if (root / "requirements.txt").is_file()
        else "."
        if "[project]" in _read(root / "pyproject.toml")
        else ""
    )
    # Nothing says that a package named promptlens on an index is the tool, so it must come from the project's own list.
    packages = " ".join(
        filter(None, [project, tool.package if tool.package != "promptlens" else ""])
    )
    return f"pip install {packages}" if packages else ""


def _default_branch(root: Path) -> str:
    remote = (
        _read(root / ".git/refs/remotes/origin/HEAD").strip().partition("refs/remotes/origin/")[2]
    )
    heads = root / ".git/refs/heads"
    return remote or (
        "master" if (heads / "master").exists() and not (heads / "main").exists() else "main"
    )
