"""A shortcut for files in which every test has the exact form that pytest writes.

The XML parser calls back into Python for every element, which is most of the time for a large
file. Here one pattern cuts out all the tests, and the parser checks what is left. A file with
anything else in it is left to the parser alone.
"""

import re
from collections.abc import Sequence
from itertools import compress, count

from eval_compare.errors import EvalCompareError
from eval_compare.readers.files.decoding import Bytes, pieces
from eval_compare.readers.generic.records import Records
from eval_compare.readers.tools.junit.parsing import Problem, Tests, full_name, parse

_START_BYTES = 1 << 18
_MOST_PROPERTIES = 50
_DECLARATION = b'<?xml version="1.0" encoding="utf-8"?>'
_PROPERTY_NAME = re.compile(rb'<property name="([^"]*)"')

_OPENING = rb'<testcase classname="([^"]*+)" name="([^"]*+)" time="([^"]*+)"'
_PROPERTY = rb'(?:<property name="%b" value="([^"]*+)" />)?+'
_PROBLEM = (
    rb'(?:<(failure|error|skipped) (?:type="([^"]*+)" )?+message="([^"]++)"'
    rb"(?: />|>[^<]*+</(?:failure|error|skipped)>))?+"
)
_CAPTURED_OUTPUT = rb"(?:<system-(?:out|err)(?: />|>[^<]*+</system-(?:out|err)>))*+"

_ESCAPES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&#10;": "\n", "&#13;": "\r", "&#09;": "\t"}
_OTHER_ESCAPE = re.compile(r"&(?!amp;)")
_SEPARATOR = "\0"
"""XML cannot hold this character."""


def parse_if_from_pytest(name: str, data: Bytes) -> Tests | None:
    start = data[:_START_BYTES]
    properties = list(dict.fromkeys(_PROPERTY_NAME.findall(start)))
    if not start.startswith(_DECLARATION) or len(properties) > _MOST_PROPERTIES:
        return None
    try:
        return _parse(name, data, properties)
    except (EvalCompareError, ValueError):
        return None


def _parse(name: str, data: Bytes, properties: list[bytes]) -> Tests:
    """Piece by piece, so that the file's bytes and its texts are never both in memory."""
    pattern = _test_pattern(properties)
    width = pattern.groups + 1
    names: list[str] = []
    times: list[str | None] = []
    problems: dict[int, Problem] = {}
    columns: dict[str, list[str | None]] = {key: [] for key in _texts(properties)}
    rest = []
    for _, piece in pieces(data, b"><testcase "):
        parts = pattern.split(piece)
        between, classnames, test_names, test_times, *values, kinds, types, messages = [
            parts[group::width] for group in range(width)
        ]
        rest.append(b"".join(between))
        # A test inside a comment or a CDATA section is none.
        if b"<testcase" in rest[-1] or b"<!" in rest[-1]:
            raise ValueError("not written by pytest")
        problems |= _problems(kinds, types, messages, first_row=len(names))
        names += map(full_name, _texts(classnames), _texts(test_names))
        times += _texts(test_times)
        for column, its_values in zip(columns.values(), values, strict=True):
            column += _column(its_values)

    tests = parse(name, b"".join(rest))
    tests.names = names
    tests.times = times
    tests.problems = problems
    tests.properties = Records(name, len(names))
    for key, column in sorted(columns.items()):
        if column.count(None) < len(column):
            tests.properties.columns[key] = column
    return tests


def _test_pattern(property_names: list[bytes]) -> re.Pattern[bytes]:
    properties = b"".join(_PROPERTY % re.escape(name) for name in property_names)
    body = rb"(?:<properties>%b</properties>)?+" % properties + _PROBLEM + _CAPTURED_OUTPUT
    return re.compile(_OPENING + rb"(?: />|>%b</testcase>)" % body)


def _problems(
    kinds: list[bytes], types: list[bytes | None], messages: list[bytes], first_row: int
) -> dict[int, Problem]:
    rows = list(compress(count(), kinds))
    problems = map(
        Problem,
        _texts([kinds[row] for row in rows]),
        _texts([types[row] or b"" for row in rows]),
        _texts([messages[row] for row in rows]),
    )
    return {first_row + row: problem for row, problem in zip(rows, problems, strict=True)}


def _column(values: list[bytes | None]) -> list[str | None]:
    """A property's values, with None for the tests that did not record it."""
    texts = _texts([value for value in values if value is not None])
    if len(texts) == len(values):
        return list(texts)
    remaining = iter(texts)
    return [None if value is None else next(remaining) for value in values]


def _texts(values: Sequence[bytes]) -> list[str]:
    """Raises ValueError for bytes or escapes that pytest does not write."""
    joined = _SEPARATOR.encode().join(values)
    if b"&" not in joined:
        return list(map(bytes.decode, values))
    text = joined.decode()
    for escape, character in _ESCAPES.items():
        text = text.replace(escape, character)
    if _OTHER_ESCAPE.search(text) or text.count(_SEPARATOR) >= len(values):
        raise ValueError("not written by pytest")
    return text.replace("&amp;", "&").split(_SEPARATOR)
