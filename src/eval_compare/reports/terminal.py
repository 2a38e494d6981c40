"""Text for a terminal or a job's log, where escape codes and workflow commands are live."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from eval_compare.reports.redact import Redactor

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MAYBE_WIDE = re.compile("[^\x00-\u10ff→…]")
_WIDEST_COLUMN = 48


def one_line(text: str) -> str:
    """Returns the text with no line breaks, escape codes or changes of writing direction."""
    return _CONTROLS.sub(" ", text)


def first_few(texts: Sequence[str], most: int) -> list[str]:
    """Returns the first texts, and then a count of the others."""
    others = len(texts) - most
    return [*texts[:most], f"and {others:,} more"] if others > 0 else list(texts)


def log_line(text: str) -> str:
    """GitHub's runner acts on `::` at a line's start, even after spaces, and on `##[` anywhere."""
    line = one_line(text).replace("##[", "## [")
    if line.lstrip().startswith("::"):
        return f"> {line}"
    return line


def inert(text: str, redact: Redactor) -> str:
    """Returns a line for the log, of text that is not from a report and so is not redacted."""
    return log_line(redact(text))


def inert_lines(text: str, redact: Redactor) -> str:
    return "\n".join(log_line(line) for line in redact(text).split("\n"))


def aligned(rows: Iterable[Sequence[str]], redact: Redactor) -> list[str]:
    """Returns `columns` of text that is not from a report."""
    return columns([redact(cell) for cell in row] for row in rows)


def columns(rows: Iterable[Sequence[str]]) -> list[str]:
    """Returns the rows as aligned lines, which are never wrapped or cut."""
    cells = [list(map(one_line, row)) for row in rows]
    widths = []
    for column in zip(*cells, strict=True):
        widths.append(min(_WIDEST_COLUMN, max(map(_width, column))))

    lines = []
    for row in cells:
        line = ""
        for cell, width in zip(row, widths, strict=True):
            if width:
                line += f"  {cell}{' ' * (width - _width(cell))}"
        lines.append(log_line(line.rstrip()))
    return lines


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(char) in "WF" for char in _MAYBE_WIDE.findall(text))
    return len(text) + wide
