"""`init`: a workflow for the eval tool that a repository uses."""

import re
from importlib.resources import files
from pathlib import Path

import jinja2

from eval_compare.cli.scaffold.plans import TOOLS, Plan
from eval_compare.cli.scaffold.questions import questions, result_files
from eval_compare.cli.scaffold.repository import Repository
from eval_compare.cli.scaffold.suites import Suite, find_suites
from eval_compare.errors import EvalCompareError, quote, quote_some

__all__ = ["TOOLS", "write_workflow"]


def write_workflow(working_folder: Path, tool: str | None) -> list[str]:
    """Returns what to tell the user."""
    repository = Repository(working_folder)
    suites = find_suites(repository)
    suite = _choose(repository, suites, tool)
    others = [other for other in suites if other != suite and other.files]

    # The repository's first suite gets the plain names, and each other one can have a workflow too.
    suffix = ""
    if suite.files and suite != suites[0]:
        suffix = "-" + "-".join(re.findall(r"[A-Za-z0-9]+", f"{suite.folder} {suite.tool}"))
    name = f"evals{suffix}"
    plan = TOOLS[suite.tool](repository, suite)
    branch = repository.default_branch()
    text = _template().render(
        title=name.capitalize(),
        name=name,
        artifact=f"eval-results{suffix}",
        branch=branch,
        plan=plan,
    )
    path = f".github/workflows/{name}.yml"
    _create(repository.root, path, text)

    lines = [f"Wrote {path} for {suite.tool}.", *_where(repository, others)]
    return [*lines, *_next_steps(plan, name, branch), *questions(repository, suite)]


def _choose(repository: Repository, suites: list[Suite], tool: str | None) -> Suite:
    """A suite in or under the working folder comes before one elsewhere."""
    fix = f"Name one with --tool: {quote_some(TOOLS, len(TOOLS))}."
    here = repository.working_folder
    if tool:
        tool = tool.lower()
        if tool not in TOOLS:
            raise EvalCompareError("usage", f"There is no tool {quote(tool)}.", fix)
        suites = [suite for suite in suites if suite.tool == tool] or [Suite(tool, here)]
    if not suites and result_files(repository):
        return Suite("custom", here)
    if not suites:
        raise EvalCompareError("usage", "No eval tool was found in this repository.", fix)
    if here == Path():
        return suites[0]
    in_this_folder = [suite for suite in suites if suite.folder == here]
    below = [suite for suite in suites if suite.folder.is_relative_to(here)]
    return (in_this_folder or below or suites)[0]


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        variable_start_string="<<",
        variable_end_string=">>",
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    source = files(__name__).joinpath("workflow.yml.j2").read_text(encoding="utf-8")
    return environment.from_string(source)


def _create(root: Path, name: str, text: str) -> None:
    path = root / name
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8", newline="\n") as file:
            file.write(text)
    except OSError as error:
        fix = "Check the folder's permissions."
        if path.exists():
            fix = "Nothing was changed. Move it away to get a new one."
        problem = f"{quote(name)} was not written: {error.strerror}."
        raise EvalCompareError("output", problem, fix) from None


def _where(repository: Repository, others: list[Suite]) -> list[str]:
    lines = []
    if not repository.is_git:
        lines.append("This folder is in no git repository, so it was taken to be the root of one.")
    elif repository.working_folder != Path():
        root = quote(repository.root)
        lines.append(f"It is under the repository's root, {root}, and its commands run there.")
    if others:
        folders = quote_some(dict.fromkeys(other.folder.as_posix() for other in others))
        lines.append(
            f"There are more suites in {folders}. "
            "Run init in each one's folder, or with its --tool, to give it a workflow too."
        )
    return lines


def _next_steps(plan: Plan, name: str, branch: str) -> list[str]:
    steps = []
    if plan.guesses:
        steps.append(f"In the workflow, check {', and '.join(plan.guesses)}.")
    for key in plan.keys:
        steps.append(f"Store the model's key as a secret: gh secret set {key}")
    steps += [
        f"Merge the workflow into {quote(branch)}. That makes the first baseline.",
        "Give it a history to learn the noise from. "
        f"Run this five times: gh workflow run {name}.yml",
        f"Make the job {name} a required check.",
    ]
    return ["", "Next:", *(f"  {number}. {step}" for number, step in enumerate(steps, 1))]
