"""`init`: a workflow with a job for each of a repository's eval suites."""

from collections.abc import Sequence
from pathlib import Path

from eval_compare.cli.repository import Repository
from eval_compare.cli.scaffold.questions import questions, result_files
from eval_compare.cli.scaffold.suites import HOW_TO_NAME, Suite, find_suites, named_suites
from eval_compare.cli.scaffold.tools import TOOLS
from eval_compare.cli.scaffold.workflow import Workflow
from eval_compare.errors import EvalCompareError, quote

__all__ = ["TOOLS", "write_workflow"]


def write_workflow(tools: Sequence[str]) -> list[str]:
    """Returns what to tell the user. `tools` are the values of --tool."""
    repository = Repository(Path())
    workflow = Workflow(repository)
    found = find_suites(repository)
    wanted = _wanted(repository, workflow, found, tools)
    new = [suite for suite in dict.fromkeys(wanted) if not workflow.has(suite)]
    if not new:
        return [f"Nothing was changed: {workflow.name} has these suites already.", HOW_TO_NAME]

    jobs = workflow.add(new)
    lines = [f"{'Added to' if workflow.exists else 'Wrote'} {workflow.name}:"]
    lines += [f"  the job {name}, for {suite}" for name, suite in jobs.items()]
    if not repository.is_git:
        lines.append("This folder is in no git repository, so it was taken to be the root of one.")
    elif repository.working_folder != Path():
        lines.append(f"These paths start at the repository's root, {quote(repository.root)}.")
    for suite in found:
        if suite not in new and not workflow.has(suite):
            lines.append(f"Also found, and not added: {suite}.")
    lines.append(f"Is one missing? {HOW_TO_NAME}")
    return [*lines, "", *_next_steps(jobs), "", *_cost(jobs), *questions(repository)]


def _wanted(
    repository: Repository, workflow: Workflow, found: list[Suite], tools: Sequence[str]
) -> list[Suite]:
    named = []
    for option in tools:
        named += named_suites(repository, found, option)
    has_paths = bool(tools) and all("=" in option for option in tools)
    if workflow.has_unknown_suites and not has_paths:
        problem = "A workflow uses eval-compare already, and init cannot tell for which suite."
        raise EvalCompareError("usage", f"Nothing was changed. {problem}", HOW_TO_NAME)
    if named or found or workflow.has_suites:
        return named or found
    if result_files(repository):
        return named_suites(repository, found, "custom")
    raise EvalCompareError("usage", "No eval suite was found in this repository.", HOW_TO_NAME)


def _next_steps(jobs: dict[str, Suite]) -> list[str]:
    return [
        "Next:",
        "  1. Go through the lines of the workflow that say TODO.",
        "  2. Store each secret that it names. Dependabot's pull requests need their own copy:",
        "       gh secret set OPENAI_API_KEY",
        "       gh secret set OPENAI_API_KEY --app dependabot",
        "  3. Open a pull request with the workflow. Merging it makes the first baseline.",
        f"  4. Make each job a required check: {', '.join(jobs)}.",
    ]


def _cost(jobs: dict[str, Suite]) -> list[str]:
    lines = ["That pull request costs, for a suite of 10 cases on one model:"]
    for name, suite in jobs.items():
        if TOOLS[suite.tool].recheck:
            cost = "20 case runs, since the base commit runs too, and rechecks of any that fail."
        else:
            cost = '10 case runs. It passes as "not compared", since there is no baseline yet.'
        lines.append(f"  {name}: {cost}")
    return lines
