"""The fields of a repository's results whose meaning only its owners know."""

import contextlib
from pathlib import Path

from eval_compare.api import library
from eval_compare.api.sides import load_side
from eval_compare.cli.repository import Repository
from eval_compare.core.inspection import inspect
from eval_compare.errors import EvalCompareError, quote
from eval_compare.settings import direction_lines, layer

_USUAL_NAMES = ("*result*", "*result*/*", "promptlens_results/*/*", "logs/*.eval")
_DATA_SUFFIXES = (".json", ".jsonl", ".csv", ".xml", ".eval")
_MOST_TRIED = 5


def result_files(repository: Repository) -> list[Path]:
    data = [path for path in repository.files if path.suffix in _DATA_SUFFIXES]
    return [path for path in data if any(map(path.match, _USUAL_NAMES))]


def questions(repository: Repository) -> list[str]:
    """Returns the lines that ask about the first result file with unknown fields, if any."""
    for path in result_files(repository)[:_MOST_TRIED]:
        try:
            unknown, settings_path = _unknown_fields(repository.root, path)
        except EvalCompareError as error:
            if error.code == "ambiguous":
                return ["", *str(error).split("\n")]
            continue
        if not unknown:
            continue
        return [
            "",
            f"The meaning of these fields in {quote(path.as_posix())} is not known. "
            f"To say what it is, add to {settings_path} in the repository's root:",
            "",
            *direction_lines(unknown, settings_path).split("\n"),
        ]
    return []


def _unknown_fields(root: Path, path: Path) -> tuple[tuple[str, ...], str]:
    """Returns the fields that the workflow's settings do not explain, and those settings' file."""
    with contextlib.chdir(root):
        settings = layer(library.settings_file({}), {})
        return inspect(load_side(path, settings), settings).unknown_fields, settings.path
