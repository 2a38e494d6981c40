"""Text for a terminal or a job's log, where escape codes and workflow commands are live."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from eval_compare.reports.redact import Redactor

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MAYBE_WIDE = re.compile("[^\x00-\u10ff→…]")


def one_line(text: str) -> str:
    """No line breaks, escape codes or changes of writing direction."""
    return _CONTROLS.sub(" ", text)


def _no_commands(line: str) -> str:
    """GitHub's runner acts on `::` at the start of a line, even after spaces, and on `##[` anywhere."""
    line = line.replace("##[", "## [")
    return f"> {line}" if line.lstrip().startswith("::") else line


def inert(text: str, redact: Redactor) -> str:
    return _no_commands(one_line(redact(text)))


def inert_lines(text: str, redact: Redactor) -> str:
    return "\n".join(inert(line, redact) for line in redact(text).split("\n"))


def _width(text: str) -> int:
    return len(text) + sum(
        unicodedata.east_asian_width(char) in "WF" for char in _MAYBE_WIDE.findall(text)
    )


def aligned(rows: Iterable[Sequence[str]], redact: Redactor) -> list[str]:
    """Columns that never wrap or truncate, which a log's narrow width would otherwise force."""
    cells = [[one_line(redact(cell)) for cell in row] for row in rows]
    widths = [min(48, max(map(_width, column))) for column in zip(*cells, strict=True)]
    lines = (
        "  ".join(
            cell + " " * (width - _width(cell))
            for cell, width in zip(row, widths, strict=True)
            if width or cell
        )
        for row in cells
    )
    return [_no_commands(f"  {line.rstrip()}") for line in lines]


def printable(text: str) -> str:
    """A file name that is not UTF-8 reaches Python as text that cannot be written as UTF-8."""
    return text.encode(errors="replace").decode()
