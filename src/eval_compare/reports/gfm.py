"""Users' text in GitHub's Markdown.

GitHub makes mentions, references and emoji after parsing, whatever is escaped, and leaves only code
alone. So users' text always ends up inside a code element.
"""

import json
import re
from collections.abc import Iterable, Sequence
from html import escape

from eval_compare.reports.redact import Redactor
from eval_compare.reports.terminal import one_line

_LONGEST_NAME = 160
_LONGEST_SENTENCE = 2000
_TOKEN = re.compile(r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*"|[^\s"]+|"')
_PLAIN_WORD = re.compile(
    r"\(?(?!www\.|gh-\d|[0-9a-f]{7})[a-z0-9+=→\u2212·%]+(?:[-'.,][a-z0-9%]+)*\)?|[()]*",
    re.IGNORECASE | re.ASCII,
)


class Writer:
    """Redacts, shortens and then escapes."""

    def __init__(self, redact: Redactor) -> None:
        self._redact = redact

    def _short(self, text: str, length: int) -> str:
        return one_line(self._redact.start_of(text, length))

    def code(self, text: str, length: int = _LONGEST_NAME) -> str:
        text = self._short(text, length)
        if not text.strip():
            return "(blank)"
        ticks = "`" * (_longest_ticks(text) + 1)
        pad = " " if text[0] in "` " or text[-1] in "` \\" else ""
        return f"{ticks}{pad}{text}{pad}{ticks}"

    def html_code(self, text: str, length: int = _LONGEST_NAME) -> str:
        """For a line of HTML, such as a summary, where Markdown is not parsed."""
        return f"<code>{escape(self._short(text, length))}</code>"

    def prose(self, sentence: str, *, in_html: bool = False) -> str:
        """Our sentence, with its quoted parts, and any word that Markdown could act on, as code."""
        code = self.html_code if in_html else self.code
        sentence = one_line(self._redact.start_of(sentence, _LONGEST_SENTENCE))
        parts: list[str] = []
        end = 0
        for found in _TOKEN.finditer(sentence):
            token = found[0]
            # Two code spans that touch would run together.
            if found.start() > end or (parts and parts[-1].endswith("`") and not _is_plain(token)):
                parts.append(" ")
            end = found.end()
            if len(token) > 1 and token[0] == '"':
                parts.append(code(json.loads(token), 300))
            elif _is_plain(token):
                parts.append(token)
            else:
                word = token.rstrip(".,;:)") or token
                parts += [code(word), token[len(word) :]] if word != token else [code(word)]
        return "".join(parts).strip()

    def fence(self, text: str, language: str) -> str:
        lines = [one_line(line) for line in self._redact(text).split("\n")]
        ticks = "`" * max(3, _longest_ticks(text) + 1)
        return "\n".join([ticks + language, *lines, ticks])


def _is_plain(token: str) -> bool:
    return _PLAIN_WORD.fullmatch(token.rstrip(".,;:)")) is not None


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def html_text(text: str) -> str:
    """Text for inside `<code>` on one line of HTML. GitHub's style hides a `<br>` there, and keeps a line feed."""
    return "&#10;".join(escape(one_line(line)) for line in text.replace("\r\n", "\n").split("\n"))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Columns that are empty throughout are left out."""
    body = list(rows)
    kept = [index for index in range(len(header)) if any(row[index] for row in body)]

    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(cells[index].replace("|", "\\|") for index in kept) + " |"

    return "\n".join([line(header), "|" + "---|" * len(kept), *map(line, body)])


def folded(summary: str, body: str, *, is_open: bool = False) -> str:
    return f"<details{' open' * is_open}><summary>{summary}</summary>\n\n{body}\n\n</details>"


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)
