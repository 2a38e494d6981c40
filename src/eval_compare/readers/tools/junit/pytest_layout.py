"""A shortcut for files in which every test has the exact form that pytest writes.

The XML parser calls back into Python for every element, which is most of the time for a large
file. Here one pattern cuts out all the tests, and the parser checks what is left. A file with
anything else in it is left to the parser alone.
"""

import re
from collections.abc import Sequence
from itertools import compress, count

from eval_compare.errors import EvalCompareError
from eval_compare.readers.files.decoding import Bytes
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
    pattern = _test_pattern(properties)
    pieces = pattern.split(data)
    width = pattern.groups + 1
    rest = b"".join(pieces[::width])
    # A test inside a comment or a CDATA section is none.
    if b"<testcase" in rest or b"<!" in rest:
        return None
    try:
        tests = parse(name, rest)
        classnames, names, times, *values, kinds, types, messages = [
            pieces[group::width] for group in range(1, width)
        ]
        tests.names = list(map(full_name, _texts(classnames), _texts(names)))
        tests.times = list(_texts(times))
        tests.problems = _problems(kinds, types, messages)
        columns = dict(sorted(zip(_texts(properties), map(_column, values), strict=True)))
    except (EvalCompareError, ValueError):
        return None
    recorded = {key: column for key, column in columns.items() if column.count(None) < len(column)}
    tests.properties = Records(name, len(names), dict(recorded))
    return tests


def _test_pattern(property_names: list[bytes]) -> re.Pattern[bytes]:
    properties = b"".join(_PROPERTY % re.escape(name) for name in property_names)
    body = rb"(?:<properties>%b</properties>)?+" % properties + _PROBLEM + _CAPTURED_OUTPUT
    return re.compile(_OPENING + rb"(?: />|>%b</testcase>)" % body)


def _problems(
    kinds: list[bytes], types: list[bytes | None], messages: list[bytes]
) -> dict[int, Problem]:
    rows = list(compress(count(), kinds))
    problems = map(
        Problem,
        _texts([kinds[row] for row in rows]),
        _texts([types[row] or b"" for row in rows]),
        _texts([messages[row] for row in rows]),
    )
    return dict(zip(rows, problems, strict=True))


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
