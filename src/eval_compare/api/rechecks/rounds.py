"""The loop: compare, run the command on the suspects, and compare again."""

import posixpath
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import click
import msgspec

from eval_compare import readers
from eval_compare.api.rechecks.output import CommandOutput
from eval_compare.api.rechecks.process import run_command, without_github_token
from eval_compare.api.rechecks.selection import Request, Selector, selector_for
from eval_compare.api.rechecks.template import SELECT, Template
from eval_compare.api.rechecks.usable import NoUsableResults, refuse_unchecked_pass, refuse_unusable
from eval_compare.core.matching.match import Runs
from eval_compare.core.model.result import Comparison, Suspect
from eval_compare.core.model.runs import Run
from eval_compare.core.model.text import decoded
from eval_compare.errors import EvalCompareError, plural, quote_some
from eval_compare.reports.redact import Redactor
from eval_compare.reports.terminal import inert
from eval_compare.settings import Settings

_EVENTS_WITH_SECRETS_FOR_FORKS = ("workflow_run", "pull_request_target")
_FORMATS_IN_FOLDERS = ("Inspect AI", "lm-evaluation-harness")
_FIRST_ROUND = 10

Judge = Callable[[Runs], Comparison]


class Judged(NamedTuple):
    runs: Runs
    comparison: Comparison


class Rounds:
    def __init__(
        self, command: str, candidate: Run, settings: Settings, variables: Mapping[str, str]
    ) -> None:
        """A command that can never work is refused here, and not on the day of the first flake."""
        _refuse_untrusted_event(variables)
        self._template = Template(command)
        self._selector: Selector | None = None
        if self._template.uses(SELECT):
            self._selector = selector_for(candidate)
        self._candidate = candidate
        self._settings = settings
        self._variables = without_github_token(variables)
        self._redact = Redactor(variables)
        self._narrow = True
        self._was_narrowed = False

    def run(self, judge: Judge, runs: Runs) -> Judged:
        comparison = judge(runs)
        asked: list[Suspect] = []
        for number in range(1, self._settings.max_rechecks + 1):
            suspects = comparison.suspects[: self._next_size(len(asked))]
            if not suspects:
                break
            asked += suspects
            self._announce(number, suspects)
            try:
                recheck = self._run_once(f"recheck {number}", suspects)
                with_recheck = replace(runs, rechecks=[*runs.rechecks, recheck])
                judged = judge(with_recheck)
                refuse_unusable(recheck, judged)
            except NoUsableResults:
                if not self._was_narrowed or number == self._settings.max_rechecks:
                    raise
                # A provider can have one name in the configuration and another in the results.
                self._say("That gave no results. The next recheck selects more widely.")
                self._narrow = False
                continue
            runs, comparison = with_recheck, judged
        refuse_unchecked_pass(asked, comparison)
        return Judged(runs, comparison)

    def _next_size(self, spent: int) -> int:
        """A few of the likeliest suspects often settle a large break, so rounds start small."""
        return max(_FIRST_ROUND, 3 * spent)

    def _announce(self, number: int, suspects: Sequence[Suspect]) -> None:
        cases = plural(len(suspects), "case")
        names = quote_some(dict.fromkeys(suspect.case_id for suspect in suspects), 5)
        self._say(f"Recheck {number} of at most {self._settings.max_rechecks}, of {cases}: {names}")

    def _run_once(self, name: str, suspects: Sequence[Suspect]) -> Run:
        with tempfile.TemporaryDirectory(prefix="recheck-", ignore_cleanup_errors=True) as temp:
            folder = Path(temp)
            cases = folder / "cases.json"
            cases.write_bytes(_cases_json(suspects))
            output = folder / "results" / _output_name(self._candidate)
            output.parent.mkdir()
            selection = self._select(suspects, folder)
            words = self._template.fill(output=output, cases=cases, selection=selection)
            exit_code = run_command(words, self._variables, CommandOutput(self._redact).show)
            return self._load(name, output, exit_code)

    def _select(self, suspects: Sequence[Suspect], folder: Path) -> list[str]:
        if self._selector is None:
            return []
        request = Request(suspects=suspects, candidate=self._candidate, folder=folder, narrow=False)
        wide = self._selector(request)
        selection = self._selector(replace(request, narrow=self._narrow))
        self._was_narrowed = selection != wide
        return selection

    def _load(self, name: str, output: Path, exit_code: int) -> Run:
        """The exit code decides nothing: eval tools exit with an error when a case fails."""
        ended = f"The recheck command exited with {exit_code}"
        fix = "See its output in the log, and check that it writes its results to {output}."
        if not output.exists():
            raise NoUsableResults(f"{ended} and wrote no results.", fix)
        try:
            found = readers.resolve(str(output), self._settings.output_dir)
            return readers.load_run(name, [found], self._settings)
        except EvalCompareError as error:
            problem = f"{ended}, and its results cannot be read. {error.problem}"
            raise NoUsableResults(problem, fix) from None

    def _say(self, line: str) -> None:
        click.echo(inert(line, self._redact), err=True)


def _refuse_untrusted_event(variables: Mapping[str, str]) -> None:
    event = variables.get("GITHUB_EVENT_NAME")
    if event in _EVENTS_WITH_SECRETS_FOR_FORKS:
        raise EvalCompareError(
            "recheck",
            f"A recheck command is never run under {event}, where the job has the repository's "
            "secrets and the results may come from a fork.",
            "Remove recheck-command from this workflow, or run it on pull_request.",
        )


def _cases_json(suspects: Sequence[Suspect]) -> bytes:
    cases = []
    for suspect in suspects:
        given = suspect.input
        if isinstance(given, bytes):
            given = decoded(given)
        cases.append({"case_id": suspect.case_id, "model": suspect.model, "input": given})
    return msgspec.json.encode(cases)


def _output_name(candidate: Run) -> str:
    """The candidate's own file name, since tools choose their format by the extension."""
    largest = max(candidate.tables, key=lambda table: len(table.ids))
    if largest.format in _FORMATS_IN_FOLDERS:
        return "logs"
    return posixpath.basename(largest.file)
