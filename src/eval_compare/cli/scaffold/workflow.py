"""The workflow file: a new one, or more jobs at the end of the one that is there."""

import os
import re
import shlex
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import jinja2

from eval_compare.api.outputs import write_files
from eval_compare.cli.repository import Repository
from eval_compare.cli.scaffold.suites import Suite
from eval_compare.cli.scaffold.tools import PATH, TOOLS
from eval_compare.errors import EvalCompareError, quote

_USUAL_PATH = Path(".github/workflows/evals.yml")
_MARK = "# eval-compare init wrote this job for "
_USES_THE_ACTION = re.compile(r"^[^#\n]*uses:[^#\n]*eval-compare", re.MULTILINE)
# The last key of the file is `jobs`, and its jobs are indented by two spaces.
_ENDS_WITH_JOBS = re.compile(r"^jobs:\n  \S.*(?:\n .*)*\Z", re.MULTILINE)
_RESULTS_INPUT = re.compile(r"^(?= {10}results: eval-results\r?$)", re.MULTILINE)


class Workflow:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        texts = {}
        for path in sorted(repository.root.glob(".github/workflows/*.y*ml")):
            texts[path.relative_to(repository.root)] = repository.text(path)
        marked = [path for path, text in texts.items() if _MARK in text]
        self.path = marked[0] if marked else _USUAL_PATH
        self.name = quote(self.path.as_posix())
        self.exists = os.path.lexists(repository.root / self.path)
        self._gates = "\n".join(filter(_USES_THE_ACTION.search, texts.values()))
        """The text of every workflow that uses the action."""
        marks = self._gates.count(_MARK)
        self.has_suites = marks > 0
        self.has_unknown_suites = len(_USES_THE_ACTION.findall(self._gates)) > marks

    def has(self, suite: Suite) -> bool:
        return f"{_MARK}{suite}" in self._gates

    def add(self, suites: Sequence[Suite]) -> dict[str, Suite]:
        """Writes a job for each suite, and returns them by name."""
        has_several = len(suites) > 1 or bool(self._gates)
        jobs = self._name_jobs(suites) if has_several else {"evals": suites[0]}
        text = self._render(jobs, has_several)
        file = os.path.realpath(self._repository.root / self.path)
        write_files({file: self._ending_with(text) if self.exists else text})
        return jobs

    def _name_jobs(self, suites: Sequence[Suite]) -> dict[str, Suite]:
        """A job's name is also that of its artifact and its comment, so it must be a new one."""
        taken = re.findall(r"[\w-]+", self._gates.lower())
        jobs: dict[str, Suite] = {}
        for suite in suites:
            folder = suite.path.parent if TOOLS[suite.tool].takes_a_file else suite.path
            words = re.findall("[a-z0-9]+", f"evals {folder} {suite.tool}".lower())
            name = stem = "-".join(dict.fromkeys(words))[:60]
            number = 1
            while name in taken or name in jobs:
                number += 1
                name = f"{stem}-{number}"
            jobs[name] = suite
        return jobs

    def _render(self, jobs: dict[str, Suite], has_several: bool) -> str:
        environment = jinja2.Environment(
            variable_start_string="<<",
            variable_end_string=">>",
            trim_blocks=True,
            keep_trailing_newline=True,
        )
        environment.filters["for_suite"] = _for_suite
        source = files(__package__).joinpath("workflow.yml.j2").read_text(encoding="utf-8")
        return environment.from_string(source).render(
            is_new=not self.exists,
            branch=self._repository.default_branch(),
            jobs=jobs,
            has_several=has_several,
            tools=TOOLS,
            mark=_MARK,
            is_missing=lambda suite: not os.path.exists(self._repository.root / suite.path),
        )

    def _ending_with(self, jobs: str) -> str:
        """Returns the file's text with these jobs at its end. Every line that it has stays."""
        try:
            text = (self._repository.root / self.path).read_bytes().decode()
        except (OSError, UnicodeDecodeError):
            text = ""
        lines = [line.partition("#")[0].rstrip() for line in text.splitlines()]
        code = "\n".join(filter(None, lines))
        if not _USES_THE_ACTION.search(code):
            problem = f"{self.name} was not changed: it is not a workflow that uses eval-compare."
            raise EvalCompareError("output", problem, "Give it another name, and run init again.")
        if not _ENDS_WITH_JOBS.search(code):
            problem = f"{self.name} was not changed: it does not end with jobs as init writes them."
            fix = "Add these lines to its jobs yourself:"
            raise EvalCompareError("output", problem, fix, to_paste=jobs.strip("\n"))
        newline = "\r\n" if "\r\n" in text else "\n"
        if "comment:" not in code:
            text = _RESULTS_INPUT.sub(f"          comment: findings{newline}", text)
        if not text.endswith("\n"):
            text += newline
        return text + jobs.replace("\n", newline)


def _for_suite(command: str, suite: Suite) -> str:
    path = suite.path.as_posix()
    if not re.match(r"[\w.]", path):
        path = f"./{path}"  # So it is taken for no option.
    return command.replace(PATH, shlex.quote(path))
