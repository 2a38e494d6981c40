"""The test cases of a JUnit file, in one pass and with no tree. Entities are refused, so none can expand."""

import re
from dataclasses import dataclass
from typing import NoReturn
from xml.parsers import expat

from eval_compare.errors import EvalCompareError, quote
from eval_compare.readers.files.document import Document
from eval_compare.readers.generic.records import Records

_DECLARED_WIDE = re.compile(rb"\s*<\?xml[^>]*encoding=.utf-?(16|32)", re.IGNORECASE)
_BATCH = 500
_FEED_BYTES = 1 << 24


@dataclass
class Problem:
    kind: str
    """failure, error or skipped."""
    type: str
    message: str


@dataclass
class Tests:
    names: list[str]
    times: list[str | None]
    properties: Records
    problems: dict[int, Problem]
    suites: set[str]


def parse(document: Document) -> Tests:
    lines: list[int] = []
    tests = Tests([], [], Records(document.name, lines=lines), {}, set())
    names, times, problems = tests.names, tests.times, tests.problems
    batch: list[dict[str, str]] = []
    own: dict[str, str] = {}
    # The bytes are UTF-8 by now, whatever a redirect left in the declaration.
    parser = expat.ParserCreate("utf-8" if _DECLARED_WIDE.match(document.data) else None)

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal own
        if tag == "property":
            name = attributes.get("name", "")
            if name in own:
                own[f"earlier {name}" if f"earlier {name}" not in own else f"{len(own)} {name}"] = (
                    own[name]
                )
            try:
                own[name] = attributes["value"]
            except KeyError:
                text_into(own, name)
        elif tag == "testcase":
            if len(batch) == _BATCH:
                tests.properties.extend(batch)
                batch.clear()
            batch.append(own := {})
            group, name = attributes.get("classname"), attributes.get("name", "")
            names.append(f"{group}::{name}" if group else name)
            times.append(attributes.get("time"))
            lines.append(parser.CurrentLineNumber)
        elif tag == "properties":
            pass
        elif tag == "testsuite":
            tests.suites.add(attributes.get("name", ""))
            own = {}
        elif tag in ("failure", "error", "skipped") and batch:
            problem(Problem(tag, attributes.get("type", ""), attributes.get("message", "")))

    def problem(found: Problem) -> None:
        row = len(names) - 1
        if found.kind == "error" and row - 1 in problems and names[row - 1] == names[row]:
            # pytest repeats a failed test to report an error in its teardown.
            for column in (names, times, lines, batch):
                column.pop()
        elif row not in problems or problems[row].kind != "failure":
            problems[row] = found
            if not found.message:
                text_into(vars(found), "message")

    def text_into(target: dict[str, str], key: str) -> None:
        """Text is heard only where it is needed: a call for every piece would double the time."""
        pieces: list[str] = []

        def end(_: str) -> None:
            target[key] = "".join(pieces).strip()
            parser.CharacterDataHandler = parser.EndElementHandler = None

        parser.CharacterDataHandler, parser.EndElementHandler = pieces.append, end

    def refuse(*_: object) -> NoReturn:
        raise EvalCompareError(
            "unreadable",
            f"{quote(document.name)} declares XML entities, which are not read.",
            "Remove its DOCTYPE.",
        )

    parser.StartElementHandler, parser.EntityDeclHandler = start, refuse
    try:
        for offset in range(document.data.find(b"<"), len(document.data), _FEED_BYTES):
            parser.Parse(document.data[offset : offset + _FEED_BYTES])
        parser.Parse(b"", True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        place = f"line {parser.CurrentLineNumber}"
        fault = f"{quote(document.name)} is cut off or not valid XML at {place}: {quote(str(error).partition(':')[0])}."
        raise EvalCompareError(
            "unreadable", fault, "Let the tests finish writing it, then try again."
        ) from None
    finally:
        # The handler and the parser refer to each other, and the command runs with no garbage collector.
        parser.StartElementHandler = None
    tests.properties.extend(batch)
    return tests
