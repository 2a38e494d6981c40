"""`trend`: get the runs, from files or from GitHub, and show their trend."""

import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import click

from eval_compare.api import interrupts, outputs
from eval_compare.api.sides import load_history_run
from eval_compare.cli.progress import progress
from eval_compare.cli.repository import Repository
from eval_compare.core.history.trend import find_trend
from eval_compare.core.model.reasons import Reason
from eval_compare.core.model.runs import Run
from eval_compare.errors import EvalCompareError, plural, quote
from eval_compare.reports.context import Context
from eval_compare.reports.trend import console, page
from eval_compare.reports.trend.labels import RunLabel, RunNames
from eval_compare.reports.trend.view import left_out, view_of
from eval_compare.settings import Settings

_NUMBER = re.compile("[0-9]+")


def show_trend(
    files: Sequence[str], count: int, html: str | None, settings: Settings, context: Context
) -> None:
    paths = {"html": html} if html else {}
    try:
        with interrupts.as_errors(), progress("Reading"):
            outputs.check_paths(paths, files)
            runs = _from_files(files, settings) if files else _from_github(count, settings)
            outputs.check_paths(paths, [table.file for run in runs.runs for table in run.tables])
            trend = find_trend(runs.runs, settings)
            names = RunNames(runs.labels, runs.repository_url)
            view = view_of(trend, names, runs.notes, context.redact)
            if html:
                outputs.write_files({html: page.render(view)})
    except EvalCompareError as error:
        outputs.write_failure(error, context, paths)
        raise
    click.echo(console.render(view), err=html == "/dev/stdout")


class _Runs:
    """The runs of a trend, oldest first, with their labels."""

    def __init__(self) -> None:
        self.runs: list[Run] = []
        self.labels: list[RunLabel] = []
        self.notes: list[str] = []
        self.repository_url = ""


def _from_files(files: Sequence[str], settings: Settings) -> _Runs:
    if len(files) < 2:
        raise EvalCompareError(
            "usage",
            f"A trend needs two runs or more, and {quote(files[0])} counts as one.",
            "Name each run by itself, oldest first. Leave a glob unquoted, as in runs/*.json.",
        )
    found = _Runs()
    in_order = _in_order_of_numbers(files)
    if in_order != list(files):
        found.notes.append("The files are taken in the order of their numbers, with 9 before 10.")
    for file in in_order:
        run = load_history_run(file, settings)
        found.runs.append(run)
        found.labels.append(RunLabel(name=run.name))
    return found


def _in_order_of_numbers(files: Sequence[str]) -> list[str]:
    """A shell puts run-10 before run-2. Any order that no shell would give is the user's own."""
    ordered = []
    for _, alike in groupby(files, key=_NUMBER.split):
        names = list(alike)
        # Most locales sort without regard to punctuation.
        shell_orders = sorted(names), sorted(names, key=lambda name: re.sub(r"[\W_]", "", name))
        if names in shell_orders:
            names.sort(key=lambda name: list(map(int, _NUMBER.findall(name))))
        ordered += names
    return ordered


def _from_github(count: int, settings: Settings) -> _Runs:
    # The GitHub client is slow to import.
    from eval_compare.cli.clone import connect

    found = _Runs()
    with connect(Repository(Path()), settings) as github:
        found.repository_url = github.site.url("")
        uploads = github.search.recent(github.branch, count)[::-1]
        for upload, run in github.search.load_all(uploads, settings):
            if isinstance(run, Reason):
                found.notes.append(left_out(run))
                continue
            sha = upload.commit.sha
            day = f"{upload.created:%Y-%m-%d}"
            found.runs.append(run)
            found.labels.append(RunLabel(sha[:7], day, sha, upload.behind))
    if len(found.runs) < 2:
        problem = (
            f"A trend needs two runs or more, and {quote(github.branch)} has "
            f"{plural(len(found.runs), 'usable run')} with the artifact {quote(settings.artifact)}."
        )
        if found.notes:
            problem += f" {found.notes[-1]}"
        fix = "Check --artifact and --baseline-branch, or name result files."
        raise EvalCompareError("not-found", problem, fix)
    return found
