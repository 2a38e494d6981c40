"""One run of the recheck command: its arguments, its process and the results that it wrote."""

import os
import posixpath
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from eval_compare import readers
from eval_compare.api.rechecks.output import CommandOutput
from eval_compare.api.rechecks.process import run_command, without_github_token
from eval_compare.api.rechecks.selection import Request, Selector, selector_for
from eval_compare.api.rechecks.template import SELECT, Template
from eval_compare.api.rechecks.usable import NoUsableResults
from eval_compare.core.model.result import Suspect
from eval_compare.core.model.runs import Run
from eval_compare.core.model.text import decoded
from eval_compare.errors import EvalCompareError
from eval_compare.reports.redact import Redactor
from eval_compare.settings import Settings

_EVENTS_WITH_SECRETS_FOR_FORKS = ("workflow_run", "pull_request_target")
_FORMATS_IN_FOLDERS = ("Inspect AI", "lm-evaluation-harness")


class Site(NamedTuple):
    """Where the command runs for one side."""

    folder: Path
    variables: Mapping[str, str]
    first_run: Run
    """The run whose cases it repeats."""
    is_base: bool = False
    relocate: Callable[[str], str] = str
    """It rewrites the paths in a word of the command for this side."""


class Command:
    def __init__(
        self, text: str, candidate: Run, settings: Settings, variables: Mapping[str, str]
    ) -> None:
        """A command that can never work is refused here, and not on the day of the first flake."""
        _refuse_untrusted_event(variables)
        self._template = Template(text)
        self._selector: Selector | None = None
        if self._template.uses(SELECT):
            self._selector = selector_for(candidate)
        self._output_name = output_name(candidate)
        self._settings = settings
        self.here = Site(Path.cwd(), without_github_token(variables), candidate)
        self.output = CommandOutput(Redactor(variables))
        self.was_narrowed = False
        """Whether the last run used filters that can miss a case."""

    def run(
        self,
        name: str,
        site: Site,
        cases: Sequence[Suspect],
        *,
        narrow: bool = False,
        whole: bool = False,
    ) -> Run:
        """Returns new results of `cases`. With `whole`, the tool runs every case that it has."""
        with tempfile.TemporaryDirectory(prefix="recheck-", ignore_cleanup_errors=True) as temp:
            folder = Path(temp)
            listed = folder / "cases.json"
            listed.write_bytes(cases_json(cases))
            output = folder / "results" / self._output_name
            output.parent.mkdir()
            request = Request(
                suspects=cases,
                first_run=site.first_run,
                working_folder=site.folder,
                folder=folder,
                narrow=narrow,
                whole=whole,
            )
            words = self._template.fill(
                output=output, cases=listed, selection=self._select(request), relocate=site.relocate
            )
            exit_code = run_command(
                "The recheck command", words, site.folder, site.variables, self.output.show
            )
            return self._load(name, output, exit_code)

    def _select(self, request: Request) -> list[str]:
        if self._selector is None:
            return []
        wide = self._selector(replace(request, narrow=False))
        selection = self._selector(request)
        self.was_narrowed = selection != wide
        return selection

    def _load(self, name: str, output: Path, exit_code: int) -> Run:
        """The exit code decides nothing: eval tools exit with an error when a case fails."""
        ended = f"The recheck command exited with {exit_code}"
        fix = "See its output in the log, and check that it writes its results to {output}."
        if not output.exists():
            raise NoUsableResults(f"{ended} and wrote no results.", fix)
        try:
            found = readers.resolve(str(output), self._settings.output_dir)
            run = readers.load_run(name, [found], self._settings)
        except EvalCompareError as error:
            problem = f"{ended}, and its results cannot be read. {error.problem}"
            raise NoUsableResults(problem, fix) from None
        return _without_folder(run, output.parent)


def _without_folder(run: Run, folder: Path) -> Run:
    """Returns the run with its files named after it, since their folder is about to be deleted."""
    tables = []
    for table in run.tables:
        in_folder = Path(os.path.relpath(table.file, folder)).as_posix()
        tables.append(msgspec.structs.replace(table, file=f"{run.name}/{in_folder}"))
    return msgspec.structs.replace(run, tables=tuple(tables))


def _refuse_untrusted_event(variables: Mapping[str, str]) -> None:
    event = variables.get("GITHUB_EVENT_NAME")
    if event in _EVENTS_WITH_SECRETS_FOR_FORKS:
        raise EvalCompareError(
            "recheck",
            f"A recheck command is never run under {event}, where the job has the repository's "
            "secrets and the results may come from a fork.",
            "Remove recheck-command from this workflow, or run it on pull_request.",
        )


def cases_json(suspects: Sequence[Suspect]) -> bytes:
    cases = []
    for suspect in suspects:
        given = suspect.input
        if isinstance(given, bytes):
            given = decoded(given)
        cases.append({"case_id": suspect.case_id, "model": suspect.model, "input": given})
    return msgspec.json.encode(cases)


def output_name(candidate: Run) -> str:
    """Returns the candidate's own file name, since tools choose their format by the extension."""
    largest = max(candidate.tables, key=lambda table: len(table.ids))
    if largest.format in _FORMATS_IN_FOLDERS:
        return "logs"
    return posixpath.basename(largest.file)
