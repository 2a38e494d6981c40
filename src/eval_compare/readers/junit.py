"""JUnit XML, as pytest and others write it. Scores and text come from each test's properties."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from eval_compare.core.runs import Evidence, Table
from eval_compare.errors import EvalCompareError, quote
from eval_compare.readers import limits
from eval_compare.readers.columns import is_numbering, outcome_columns, seconds_to_ms
from eval_compare.readers.document import Document
from eval_compare.readers.records import Records
from eval_compare.readers.roles import Roles, assign
from eval_compare.readers.tabular import labels, scores_of, usage
from eval_compare.settings import Settings

if TYPE_CHECKING:
    from lxml.etree import _Element

_ROOT = re.compile(rb"<testsuites?[\s/>]")
# Any exception in a test's body is a <failure>. These are the provider's, not the system's under test.
_OUTAGE = re.compile(
    r"[\w.]*(Timeout|TimedOut|Connect|RateLimit|APIError|APIStatus|OpenAIError|Authentication|PermissionDenied"
    r"|Unavailable|Overloaded|ServerError|ResourceExhausted|Throttl|RemoteProtocol|HTTPError|HTTPStatus)\w*(:|$)"
)
_POSITIONAL = re.compile(r"(.+)\[([A-Za-z_]+)(\d+)\]")


def recognises(document: Document) -> bool:
    return document.kind == "xml" and _ROOT.search(document.data, 0, 1 << 16) is not None


def read(document: Document, settings: Settings) -> Table:
    root = _parse(document)
    ids: list[str] = []
    lines, times, properties = [], [], []
    passed: list[float | None] = []
    messages: dict[int, str] = {}
    errored, skipped, aborted = set[int](), set[int](), None
    for case in root.iter("testcase"):
        name = f"{case.get('classname', '')}::{case.get('name', '')}".removeprefix("::")
        own, outcome, message = _children(case)
        if outcome == "error" and ids and ids[-1] == name:
            # pytest repeats a failed test to report an error in its teardown.
            continue
        row = len(ids)
        ids.append(name)
        lines.append(case.sourceline or 0)
        times.append(case.get("time"))
        properties.append(own)
        passed.append(1.0 if outcome is None else 0.0 if outcome == "failure" else None)
        if outcome:
            messages[row] = message
            if outcome != "failure":
                (errored if outcome == "error" else skipped).add(row)
            if message == "collection failure":
                aborted = f"reports that {quote(name)} could not be collected"

    records = Records(document.name, lines=lines).extend(properties)
    roles = assign(records, settings.field)
    scores = scores_of(records, roles)
    for column in scores.values():
        for row in skipped:
            column[row] = None
    inputs, expected, outputs, reasons = (
        records.column(roles.fields.get(role, "")) for role in ("input", "expected", "output", "reason")
    )
    positional = list(_positional(ids))
    by_position = [row for row, _ in positional if not inputs[row]]
    for row, test in positional:
        ids[row] = test if inputs[row] else ids[row]
    seconds = usage(Records(document.name, len(ids), {"time": times}), Roles({"latency_ms": "time"}))

    def evidence(row: int) -> Evidence:
        failed = passed[row] == 0
        message = messages.get(row)
        return Evidence(
            inputs[row],
            expected[row],
            outputs[row],
            reasons[row] or (message if failed else None),
            None if failed else message,
        )

    roles.fields = {role: name for role, name in roles.fields.items() if role not in ("id", "passed", "error")}
    models = records.column(roles.fields.get("model", ""))
    known = set(models) - {None}
    return Table(
        file=document.name,
        format="JUnit XML",
        fields="; ".join(
            filter(None, ["case from classname and name; pass where a test has no failure", roles.describe(records)])
        ),
        ids=ids,
        id_kind="labels",
        inputs=inputs if positional else None,
        # A test's name already tells its models apart, and a test that errors early records none.
        models=[known.pop() if len(known) == 1 else ""] * len(ids),
        outcomes=outcome_columns(scores, passed, errored),
        labels=labels(records, roles),
        usage={"latency_ms": seconds_to_ms(seconds["latency_ms"])} | usage(records, roles),
        evidence=evidence,
        lines=lines,
        suites=tuple(sorted({suite.get("name", "") for suite in root.iter("testsuite")} - {""})),
        aborted=aborted,
        warnings=("Some tests are named by position, as in test[row0], and pair that way. Give them ids.",)
        * bool(by_position),
    )


def _parse(document: Document) -> "_Element":
    from lxml import etree

    if b"<!ENTITY" in document.data[: (found := _ROOT.search(document.data)) and found.start()]:
        problem = f"{quote(document.name)} declares XML entities, which are not read."
        raise EvalCompareError("unreadable", problem, "Remove its DOCTYPE.")
    # The bytes are UTF-8 by now, whatever a redirect left in the declaration.
    declared = re.match(rb"\s*<\?xml[^>]*encoding=.(?i:utf-?(16|32))", document.data)
    parser = etree.XMLParser(encoding="utf-8" if declared else None, resolve_entities=False, huge_tree=True)
    try:
        return etree.fromstring(document.data.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        if "depth" in error.msg:
            raise limits.too_deep(document.name) from None
        problem = f"{quote(document.name)} is cut off or not valid XML at line {error.lineno}: {quote(error.msg)}."
        raise EvalCompareError("unreadable", problem, "Let the tests finish writing it, then try again.") from None


def _children(case: "_Element") -> tuple[dict[str, str], str | None, str]:
    """A test's properties, its outcome unless it passed, and the message."""
    properties: dict[str, str] = {}
    outcome, message = None, ""
    for child in case:
        tag = child.tag
        if tag == "properties":
            properties = {own.get("name", ""): own.get("value") or own.text or "" for own in child}
        elif tag in ("failure", "error", "skipped") and outcome != "failure":
            outcome, message = str(tag), child.get("message") or (child.text or "").strip()
            if tag == "failure" and (_OUTAGE.match(message) or _OUTAGE.match(child.get("type", ""))):
                outcome = "error"
    return properties, outcome, message


def _positional(ids: list[str]) -> Iterator[tuple[int, str]]:
    """The rows that pytest named `test[row0]`, `test[row1]` and so on, each with its test's name."""
    groups: dict[tuple[str, str], dict[int, str]] = {}
    for row, name in enumerate(ids):
        if name[-2:-1].isdigit() and (found := _POSITIONAL.fullmatch(name)):
            groups.setdefault((found[1], found[2]), {})[row] = found[3]
    for (test, _), numbers in groups.items():
        if "0" in numbers.values() and is_numbering(numbers.values()):
            yield from ((row, test) for row in numbers)
