"""The shell lines that run just the findings, for whoever fixes them. Nothing here runs them."""

import os
import shlex
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from eval_compare.api.rechecks.command import cases_json, output_name
from eval_compare.api.rechecks.selection import Request, selector_for
from eval_compare.api.rechecks.template import CASES, SELECT, Template
from eval_compare.core.model.result import Suspect
from eval_compare.core.model.runs import Run
from eval_compare.errors import EvalCompareError
from eval_compare.reports.build.texts import readable
from eval_compare.reports.context import Rerun
from eval_compare.reports.redact import Redactor
from eval_compare.reports.secret_shapes import MASK
from eval_compare.settings import Settings

_FOLDER = Path("eval-compare-rerun")
_LONGEST = 20_000
_ROOT_FLAG = "--rootdir="
_TOOLS = {
    "promptfoo": ["npx", "--yes", "promptfoo", "eval"],
    "JUnit XML": ["pytest"],
    "Inspect AI": ["inspect", "eval"],
    "lm-evaluation-harness": ["lm_eval"],
}

_Files = dict[Path, str]
"""The files that a command reads, with their texts. They hold the cases' inputs."""


def rerun_of(
    cases: Sequence[Suspect], candidate: Run, settings: Settings, redact: Redactor
) -> Rerun | None:
    """Returns None where no command can pick the cases, or where it would show too much."""
    if not cases:
        return None
    template = _selecting_template(settings)
    try:
        words, files = _command(template, cases, candidate, narrow=settings.show_text)
    except EvalCompareError:
        return None

    lines = [f"mkdir -p {_FOLDER}"] if template or files else []
    for path, text in files.items():
        lines.append(f"printf '%s' {shlex.quote(text)} > {path.as_posix()}")
    lines.append(shlex.join(words))
    script = "\n".join(lines)
    if len(script) > _LONGEST or not all(map(str.isprintable, lines)):
        return None
    if files and not settings.show_text:
        return None
    if _holds_a_secret(script, cases, redact, with_inputs=bool(files)):
        return None
    return Rerun(script, is_whole=template is not None)


def _selecting_template(settings: Settings) -> Template | None:
    if not settings.recheck_command:
        return None
    template = Template(settings.recheck_command)
    return template if template.uses(SELECT) or template.uses(CASES) else None


def _command(
    template: Template | None, cases: Sequence[Suspect], candidate: Run, *, narrow: bool
) -> tuple[list[str], _Files]:
    selection: list[str] = []
    files: _Files = {}
    if template is None or template.uses(SELECT):
        selection, files = _selection(cases, candidate, narrow=narrow)
    if template is None:
        return [*_TOOLS[cases[0].format], *selection], files

    listed, output = _FOLDER / "cases.json", _FOLDER / output_name(candidate)
    if template.uses(CASES):
        files[listed] = cases_json(cases).decode()
    return template.fill(output=output, cases=listed, selection=selection, relocate=str), files


def _selection(
    cases: Sequence[Suspect], candidate: Run, *, narrow: bool
) -> tuple[list[str], _Files]:
    """Returns the tool's arguments, with paths that hold in any checkout, and their files."""
    select = selector_for(candidate)
    if cases[0].format == "JUnit XML" and Path(os.path.expanduser("~")).is_relative_to(Path.cwd()):
        raise EvalCompareError("recheck", "A home folder is too large to search for the tests.")
    with tempfile.TemporaryDirectory() as folder:
        request = Request(
            suspects=cases,
            first_run=candidate,
            working_folder=Path.cwd(),
            folder=Path(folder),
            narrow=narrow,
            whole=False,
        )
        words = select(request)
        if words == select(replace(request, whole=True)):
            raise EvalCompareError("recheck", "The tool cannot tell these cases from the others.")
        files = {_FOLDER / path.name: path.read_text("utf-8") for path in Path(folder).iterdir()}
    return [_portable(word, folder) for word in words], files


def _portable(word: str, temporary_folder: str) -> str:
    if word.startswith(_ROOT_FLAG):
        return _ROOT_FLAG + os.path.relpath(word.removeprefix(_ROOT_FLAG))
    return word.replace(temporary_folder, str(_FOLDER))


def _holds_a_secret(
    script: str, cases: Sequence[Suspect], redact: Redactor, *, with_inputs: bool
) -> bool:
    """A tool's pattern escapes a name, which would hide a secret in it from redaction."""
    texts = [script]
    for case in cases:
        texts += filter(None, [case.tool_id, case.tool_model, case.tool_variant, case.task])
        if with_inputs:
            texts.append(readable(case.input))
    return any(MASK in redact(text) for text in texts)
