"""Finding a repository's eval suites, and the tool of each."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from eval_compare.cli.scaffold.repository import Repository

# pytest comes last, because projects that use another tool have it too.
PACKAGES = {
    "promptfoo": "promptfoo",
    "promptlens": "promptlens",
    "inspect": "inspect-ai",
    "deepeval": "deepeval",
    "lm-eval": "lm-eval",
    "pydantic-evals": "pydantic-evals",
    "ragas": "ragas",
    "pytest": "pytest",
}
PYTHON_MANIFESTS = ("pyproject.toml", "requirements*.txt", "setup.cfg", "setup.py", "Pipfile")

_IMPORT = re.compile(r"^(?:from|import) (inspect_ai|deepeval|pydantic_evals|ragas)\b", re.MULTILINE)
_TOOL_OF_MODULE = {"inspect_ai": "inspect", "pydantic_evals": "pydantic-evals"}
_LEFT_BY_A_RUN = {"promptlens_results": "promptlens", ".deepeval": "deepeval"}

LM_EVAL_TASK = re.compile(r"""^task: *["']?([\w.-]+)["']? *$""", re.MULTILINE)


class Suite(NamedTuple):
    tool: str
    folder: Path
    files: tuple[Path, ...] = ()
    """Its configuration, tasks or scripts. Empty where only the tool is known."""


def find_suites(repository: Repository) -> list[Suite]:
    """The likeliest first. A tool that is merely installed counts only if no suite is found."""
    grouped: dict[tuple[str, Path], list[Path]] = {}
    for path in repository.files:
        if tool := _tool_of_file(repository, path):
            grouped.setdefault((tool, _suite_folder(grouped, tool, path)), []).append(path)
    suites = [Suite(tool, folder, tuple(paths)) for (tool, folder), paths in grouped.items()]
    if not suites:
        suites = list(dict.fromkeys(_installed_tools(repository)))
    tools = list(PACKAGES)
    return sorted(suites, key=lambda suite: tools.index(suite.tool))


def _suite_folder(grouped: dict[tuple[str, Path], list[Path]], tool: str, path: Path) -> Path:
    """Files below a suite belong to it, except that each promptfoo configuration is a suite."""
    if tool != "promptfoo":
        for folder in path.parents:
            if (tool, folder) in grouped:
                return folder
    return path.parent


def _tool_of_file(repository: Repository, path: Path) -> str | None:
    if path.stem == "promptfooconfig":
        return "promptfoo"
    if path.suffix in (".yaml", ".yml"):
        text = repository.text(path)
        if "dataset_path:" in text and LM_EVAL_TASK.search(text):
            return "lm-eval"
        if re.search(r"^golden_set:", text, re.MULTILINE):
            return "promptlens"
    if path.suffix == ".py":
        text = repository.text(path)
        imported = _IMPORT.search(text)
        if imported and re.search(r"@task\b|\b(assert_test|evaluate\w*)\(", text):
            return _TOOL_OF_MODULE.get(imported[1], imported[1])
    return None


def _installed_tools(repository: Repository) -> Iterator[Suite]:
    for manifest in repository.named("package.json", *PYTHON_MANIFESTS):
        for tool, package in PACKAGES.items():
            if lists_package(repository.text(manifest), package):
                yield Suite(tool, manifest.parent)
    for name, tool in _LEFT_BY_A_RUN.items():
        if repository.has(repository.working_folder / name):
            yield Suite(tool, repository.working_folder)
    for log in repository.named("logs/*.eval"):
        yield Suite("inspect", log.parent.parent)
    for settings in repository.named("pytest.ini"):
        yield Suite("pytest", settings.parent)


def lists_package(manifest: str, package: str) -> bool:
    normalised = manifest.lower().replace("_", "-")
    return re.search(rf"(?<![\w-]){package}(?![\w-])", normalised) is not None
