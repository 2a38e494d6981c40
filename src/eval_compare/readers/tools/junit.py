"""JUnit XML, as pytest and others write it. Scores and text come from each test's properties."""

import re

from eval_compare.core.runs import Evidence, Table
from eval_compare.errors import quote
from eval_compare.readers.columns import numbered_by_pytest, outcome_columns, seconds_to_ms
from eval_compare.readers.files.document import Document
from eval_compare.readers.generic.records import Records
from eval_compare.readers.generic.roles import Roles, assign
from eval_compare.readers.generic.tabular import labels, scores_of, usage
from eval_compare.readers.tools.junit_xml import Problem, parse
from eval_compare.settings import Settings

USES_FIELDS = True

_ROOT = re.compile(rb"<testsuites?[\s/>]")
# Any exception in a test's body is a <failure>. These are the provider's, not the system's under test.
_OUTAGE = re.compile(
    r"[\w.]*(Timeout|TimedOut|Connect|RateLimit|APIError|APIStatus|OpenAIError|Authentication|PermissionDenied"
    r"|Unavailable|Overloaded|ServerError|ResourceExhausted|Throttl|RemoteProtocol|HTTPError|HTTPStatus)\w*(:|$)"
)


def recognises(document: Document) -> bool:
    return document.kind == "xml" and _ROOT.search(document.data, 0, 1 << 16) is not None


def read(document: Document, settings: Settings) -> Table:
    tests = parse(document)
    records, problems, ids = tests.properties, tests.problems, tests.names
    roles = assign(records, settings.field)
    scores = scores_of(records, roles)
    passed: list[float | None] = [1.0] * len(ids)
    errored = {row for row, problem in problems.items() if _is_error(problem)}
    for row, problem in problems.items():
        passed[row] = 0.0
        for column in (passed, *scores.values()) if problem.kind == "skipped" else ():
            column[row] = None

    inputs, expected, outputs, reasons, models = (
        records.column(roles.fields.get(role, ""))
        for role in ("input", "expected", "output", "reason", "model")
    )
    positional = dict(numbered_by_pytest(ids))
    for row, test in positional.items():
        ids[row] = test if inputs[row] else ids[row]

    def evidence(row: int) -> Evidence:
        message = problems[row].message if row in problems else None
        reason, error = (
            (reasons[row] or message, None) if passed[row] == 0 else (reasons[row], message)
        )
        return Evidence(inputs[row], expected[row], outputs[row], reason, error)

    uncollected = [ids[row] for row in errored if problems[row].message == "collection failure"]
    seconds = usage(
        Records(document.name, len(ids), {"time": tests.times}), Roles({"latency_ms": "time"})
    )
    roles.fields = {
        role: name for role, name in roles.fields.items() if role not in ("id", "passed", "error")
    }
    known = set(models) - {None}
    fields = [
        "case from classname and name; pass where a test has no failure",
        roles.describe(records),
    ]
    by_position = (
        "Some tests are named by position, as in test[row0], and pair that way. Give them ids."
    )
    return Table(
        file=document.name,
        format="JUnit XML",
        fields="; ".join(filter(None, fields)),
        ids=ids,
        id_kind="labels",
        inputs=inputs if positional else None,
        # A test's name already tells its models apart, and a test that errors early records none.
        models=[known.pop() if len(known) == 1 else ""] * len(ids),
        outcomes=outcome_columns(scores, passed, errored),
        labels=labels(records, roles),
        usage={"latency_ms": seconds_to_ms(seconds["latency_ms"])} | usage(records, roles),
        evidence=evidence,
        lines=records.lines,
        suites=tuple(sorted(tests.suites - {""})),
        aborted=f"reports that {quote(min(uncollected))} could not be collected"
        if uncollected
        else None,
        warnings=() if all(inputs[row] for row in positional) else (by_position,),
    )


def _is_error(problem: Problem) -> bool:
    outage = problem.kind == "failure" and (
        _OUTAGE.match(problem.message) or _OUTAGE.match(problem.type)
    )
    return problem.kind == "error" or bool(outage)
