"""A repository's eval suites: those that are found, and those that the user names."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from eval_compare.cli.repository import Repository
from eval_compare.cli.scaffold.tools import TOOLS
from eval_compare.errors import EvalCompareError, quote

HOW_TO_NAME = f"Name a suite with --tool NAME=PATH. NAME is one of {', '.join(TOOLS)}."

_IMPORT = re.compile(r"^(?:from|import) (inspect_ai|deepeval|pydantic_evals|ragas)\b", re.MULTILINE)
_EVALUATES = re.compile(r"@task\b|\b(assert_test|evaluate\w*)\(")
_TOOL_OF_MODULE = {
    "inspect_ai": "inspect",
    "deepeval": "deepeval-script",
    "pydantic_evals": "pydantic-evals",
    "ragas": "ragas",
}


class Suite(NamedTuple):
    tool: str
    path: Path
    """The file or folder that the tool is given."""

    def __str__(self) -> str:
        return f"{self.tool} {quote(self.path.as_posix())}"

    def holds(self, other: "Suite") -> bool:
        if self.tool == "lm-eval":
            return other == self  # It does not search subfolders.
        return other.tool == self.tool and other.path.is_relative_to(self.path)


def find_suites(repository: Repository) -> list[Suite]:
    found: list[Suite] = []
    for path in filter(_fits_in_a_workflow, repository.files):
        suite = _suite_of_file(repository, path)
        if suite and not any(known.holds(suite) for known in found):
            found.append(suite)
    return found


def _suite_of_file(repository: Repository, path: Path) -> Suite | None:
    if path.stem == "promptfooconfig":
        return Suite("promptfoo", path)
    if path.suffix == ".py":
        return _suite_of_python(path, repository.text(path))
    if path.suffix in (".yaml", ".yml"):
        keys = re.findall(r"^(\w+):", repository.text(path), re.MULTILINE)
        if "task" in keys and "dataset_path" in keys:
            return Suite("lm-eval", path.parent)
        if "golden_set" in keys:
            return Suite("promptlens", path)
    return None


def _suite_of_python(path: Path, text: str) -> Suite | None:
    modules = _IMPORT.findall(text) if _EVALUATES.search(text) else []
    if path.name.startswith("test_"):
        if "deepeval" in modules:
            return Suite("deepeval", path.parent)
        # Tests in any other folder are more likely to be unit tests.
        folders = [folder for folder in path.parents if folder.name in ("eval", "evals")]
        return Suite("pytest", folders[-1]) if folders else None
    if not modules:
        return None
    tool = _TOOL_OF_MODULE[modules[0]]
    return Suite(tool, path if TOOLS[tool].takes_a_file else path.parent)


def named_suites(repository: Repository, found: list[Suite], option: str) -> list[Suite]:
    """Returns what one --tool names. With no path, those in the working folder come first."""
    tool, _, path = option.partition("=")
    tool = tool.lower()
    if tool not in TOOLS:
        raise EvalCompareError("usage", f"There is no tool {quote(tool)}.", HOW_TO_NAME)
    if path:
        return [_suite_at(repository, tool, path)]
    of_tool = [suite for suite in found if suite.tool == tool]
    here = [suite for suite in of_tool if suite.path.is_relative_to(repository.working_folder)]
    usual = repository.working_folder / TOOLS[tool].usual_path
    return here or of_tool or [Suite(tool, _checked(usual))]


def _suite_at(repository: Repository, tool: str, name: str) -> Suite:
    path = Path(os.path.realpath(name))
    if not os.path.exists(path) or not path.is_relative_to(repository.root):
        problem = f"This repository has no {quote(name)}."
        raise EvalCompareError("not-found", problem, "Give the suite's path from this folder.")
    if TOOLS[tool].takes_a_file and path.is_dir():
        problem = f"{quote(name)} is a folder, and a {tool} suite is a file."
        raise EvalCompareError("usage", problem, f"Name one, such as {TOOLS[tool].usual_path}.")
    return Suite(tool, _checked(path.relative_to(repository.root)))


def _checked(path: Path) -> Path:
    if not _fits_in_a_workflow(path):
        problem = f"{quote(path.as_posix())} has a brace or a character that cannot be printed."
        raise EvalCompareError("usage", problem, "A workflow cannot hold that path. Rename it.")
    return path


def _fits_in_a_workflow(path: Path) -> bool:
    """GitHub and the recheck command both give braces a meaning, and no quoting turns that off."""
    return str(path).isprintable() and "{" not in str(path)
