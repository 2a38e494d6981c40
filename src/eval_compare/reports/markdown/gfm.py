"""Users' text in GitHub's Markdown. The text is redacted already.

GitHub makes mentions, references and emoji after parsing, whatever is escaped, and leaves only code
alone. So users' text always ends up inside a code element.
"""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from html import escape

from eval_compare.reports.report import QUOTED
from eval_compare.reports.terminal import one_line

_LONGEST_NAME = 160
_LONGEST_QUOTE = 300
_LONGEST_SENTENCE = 2000
_TOKEN = re.compile(QUOTED.pattern + r'|[^\s"]+|"')
_PLAIN_WORD = re.compile(
    r"\(?(?!www\.|gh-\d|[0-9a-f]{7})[a-z0-9+=→\u2212·%]+(?:[-'.,][a-z0-9%]+)*\)?|[()]*",
    re.IGNORECASE | re.ASCII,
)
_PUNCTUATION = ".,;:?)"


def _shortened(text: str, length: int) -> str:
    if len(text) > length:
        text = text[:length] + "…"
    return one_line(text)


def code(text: str, length: int = _LONGEST_NAME) -> str:
    text = _shortened(text, length)
    if not text.strip():
        return "(blank)"
    ticks = "`" * (_longest_ticks(text) + 1)
    if text[0] in "` " or text[-1] in "` \\":
        text = f" {text} "
    return f"{ticks}{text}{ticks}"


def html_code(text: str, length: int = _LONGEST_NAME) -> str:
    """Returns code for a line of HTML, such as a summary, where Markdown is not parsed."""
    return f"<code>{escape(_shortened(text, length))}</code>"


def prose(sentence: str) -> str:
    """Returns a sentence with its quoted parts, and any word that Markdown acts on, as code."""
    return _with_code(sentence, code)


def html_prose(sentence: str) -> str:
    return _with_code(sentence, html_code)


def _with_code(sentence: str, as_code: Callable[[str, int], str]) -> str:
    written = ""
    end = 0
    for found in _TOKEN.finditer(one_line(sentence)):
        if len(written) > _LONGEST_SENTENCE:
            return f"{written} …"
        token = _written_token(found[0], as_code)
        spans_would_touch = written.endswith("`") and token.startswith("`")
        if found.start() > end or spans_would_touch:
            written += " "
        written += token
        end = found.end()
    return written.strip()


def _written_token(token: str, as_code: Callable[[str, int], str]) -> str:
    if len(token) > 1 and token[0] == '"':
        return as_code(json.loads(token), _LONGEST_QUOTE)
    word = token.rstrip(_PUNCTUATION)
    if len(word) <= _LONGEST_NAME and _PLAIN_WORD.fullmatch(word):
        return token[: 2 * _LONGEST_NAME]
    return as_code(word, _LONGEST_NAME) + token[len(word) :][:_LONGEST_NAME]


def fence(text: str, language: str) -> str:
    lines = [one_line(line) for line in text.split("\n")]
    ticks = "`" * max(3, _longest_ticks(text) + 1)
    return "\n".join([ticks + language, *lines, ticks])


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def html_text(text: str) -> str:
    """Returns text for inside `<code>`, where GitHub hides a `<br>` but not a line feed."""
    lines = text.replace("\r\n", "\n").split("\n")
    return "&#10;".join(escape(one_line(line)) for line in lines)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Columns that are empty throughout are left out."""
    body = list(rows)
    if not body:
        return ""
    kept = [index for index in range(len(header)) if any(row[index] for row in body)]

    def line(cells: Sequence[str]) -> str:
        escaped = [cells[index].replace("|", "\\|") for index in kept]
        return f"| {' | '.join(escaped)} |"

    return "\n".join([line(header), "|" + "---|" * len(kept), *map(line, body)])


def folded(summary: str, body: str, *, is_open: bool = False) -> str:
    tag = "<details open>" if is_open else "<details>"
    return f"{tag}<summary>{summary}</summary>\n\n{body}\n\n</details>"


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def blocks(parts: Iterable[str]) -> str:
    """Empty parts are left out."""
    return "\n\n".join(filter(None, parts))


def dotted(parts: Iterable[str]) -> str:
    return " · ".join(filter(None, parts))


def left_out(count: int) -> str:
    if count <= 0:
        return ""
    return f"_{count:,} more not shown. The HTML page and the JSON report have more._"


def sentences(texts: Sequence[str], most: int) -> str:
    return blocks([bullets(map(prose, texts[:most])), left_out(len(texts) - most)])
