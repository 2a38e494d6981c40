"""The tests of any JUnit file, in one pass with no tree. Entities are refused, so none expands."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import NoReturn
from xml.parsers import expat

from eval_compare.errors import EvalCompareError, quote
from eval_compare.readers.files.decoding import Bytes
from eval_compare.readers.generic.records import Records

_DECLARED_WIDE = re.compile(rb"\s*<\?xml[^>]*encoding=.utf-?(16|32)", re.IGNORECASE)
_FEED_BYTES = 1 << 24


@dataclass
class Problem:
    kind: str
    """The element's name: failure, error or skipped."""
    type: str
    message: str


@dataclass
class Tests:
    properties: Records
    names: list[str] = field(default_factory=list)
    times: list[str | None] = field(default_factory=list)
    repeated: dict[tuple[int, str], list[str]] = field(default_factory=dict)
    """The earlier values of a property that was recorded again, by row and name."""
    problems: dict[int, Problem] = field(default_factory=dict)
    suites: set[str] = field(default_factory=set)
    declared: int | None = None
    """How many tests the suites say that they have."""


def parse(name: str, data: Bytes) -> Tests:
    # The bytes are UTF-8 by now, whatever a redirect left in the declaration.
    parser = expat.ParserCreate("utf-8" if _DECLARED_WIDE.match(data) else None)
    collector = _Collector(name, parser)
    parser.StartElementHandler = collector.start
    parser.EntityDeclHandler = partial(_refuse_entities, name)
    try:
        for offset in range(data.find(b"<"), len(data), _FEED_BYTES):
            parser.Parse(data[offset : offset + _FEED_BYTES])
        parser.Parse(b"", True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        cause = quote(str(error).partition(":")[0])
        line = parser.CurrentLineNumber
        problem = f"{quote(name)} is cut off or not valid XML at line {line}: {cause}."
        fix = "Let the tests finish writing it, then try again."
        raise EvalCompareError("unreadable", problem, fix) from None
    finally:
        # The two refer to each other, and the command runs with no garbage collector.
        parser.StartElementHandler = None
    return collector.finish()


def _refuse_entities(name: str, *_: object) -> NoReturn:
    problem = f"{quote(name)} declares XML entities, which are not read."
    raise EvalCompareError("unreadable", problem, "Remove its DOCTYPE.")


class _Collector:
    def __init__(self, name: str, parser: "expat.XMLParserType") -> None:
        self._lines: list[int] = []
        self._tests = Tests(Records(name, lines=self._lines))
        self._rows: list[dict[str, str]] = []
        self._parser = parser
        self._properties: dict[str, str] | None = None
        """The current test's properties. Those of a suite are not kept."""

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "property":
            name = attributes.get("name", "")
            if "value" in attributes:
                self._property(name, attributes["value"])
            else:
                self._await_text(partial(self._property, name))
        elif tag == "testcase":
            self._test(attributes)
        elif tag in ("failure", "error", "skipped"):
            self._problem(Problem(tag, attributes.get("type", ""), attributes.get("message", "")))
        elif tag == "testsuite":
            self._suite(attributes)

    def finish(self) -> Tests:
        self._tests.properties.extend(self._rows)
        return self._tests

    def _suite(self, attributes: dict[str, str]) -> None:
        self._properties = None
        self._tests.suites.add(attributes.get("name", ""))
        if attributes.get("tests", "").isdecimal():
            self._tests.declared = (self._tests.declared or 0) + int(attributes["tests"])

    def _test(self, attributes: dict[str, str]) -> None:
        tests = self._tests
        self._properties = {}
        self._rows.append(self._properties)
        classname, name = attributes.get("classname"), attributes.get("name", "")
        tests.names.append(f"{classname}::{name}" if classname else name)
        tests.times.append(attributes.get("time"))
        self._lines.append(self._parser.CurrentLineNumber)

    def _property(self, name: str, value: str) -> None:
        properties = self._properties
        if properties is None:
            return
        if name in properties:
            row = len(self._tests.names) - 1
            self._tests.repeated.setdefault((row, name), []).append(properties[name])
        properties[name] = value

    def _problem(self, problem: Problem) -> None:
        row = len(self._tests.names) - 1
        earlier = self._tests.problems.get(row)
        if row < 0 or (earlier and earlier.kind == "failure"):
            return
        self._tests.problems[row] = problem
        if not problem.message:
            self._await_text(partial(setattr, problem, "message"))

    def _await_text(self, receive: Callable[[str], None]) -> None:
        """Text is heard only where it is needed: a call for every piece would double the time."""
        pieces: list[str] = []

        def end(_: str) -> None:
            self._parser.CharacterDataHandler = None
            self._parser.EndElementHandler = None
            receive("".join(pieces).strip())

        self._parser.CharacterDataHandler = pieces.append
        self._parser.EndElementHandler = end
