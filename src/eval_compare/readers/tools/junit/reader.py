"""A table from the tests of a JUnit file."""

import re
from collections import Counter
from collections.abc import Callable

from msgspec.structs import replace

from eval_compare.core.model.columns import mean, scored
from eval_compare.core.model.runs import Column, Evidence, Table
from eval_compare.core.model.text import normalised_name
from eval_compare.errors import quote
from eval_compare.readers.columns import outcome_columns, seconds_to_ms
from eval_compare.readers.files.document import Document
from eval_compare.readers.generic.evidence import evidence_of
from eval_compare.readers.generic.outcomes import scores_of, unknown_of
from eval_compare.readers.generic.records import Records
from eval_compare.readers.generic.roles import Roles, assign
from eval_compare.readers.generic.tabular import labels, usage
from eval_compare.readers.generic.vocabulary import ROLES
from eval_compare.readers.outages import is_outage
from eval_compare.readers.tools.junit.attempts import keep_last_attempts
from eval_compare.readers.tools.junit.parsing import Problem, Tests, parse
from eval_compare.readers.tools.pytest_names import numbered_by_position, without_repeats
from eval_compare.settings import Settings

_TEXTS = {*ROLES["input"], *ROLES["expected"], *ROLES["output"], *ROLES["reason"], "severity"}
_ROOT = re.compile(rb"<testsuites?[\s/>]")
_FIELDS = "case from classname and name; pass where a test has no failure"
_BY_POSITION = (
    "Some tests are named by position, as in test[row0], and pair that way. Give them ids."
)


def recognises(document: Document) -> bool:
    return _ROOT.search(document.data, 0, 1 << 16) is not None


def read(document: Document, settings: Settings) -> Table:
    tests = parse(document.name, document.data)
    _average_repeated_numbers(tests)
    retries = keep_last_attempts(tests)
    records = tests.properties
    roles = assign(records, settings.field)
    # The test's element says these, whatever its properties are called.
    for role in ("id", "trial", "passed", "error"):
        roles.fields.pop(role, None)

    ids, trials = without_repeats(tests.names)
    positional = numbered_by_position(ids)
    inputs = roles.column(records, "input")
    warnings = set()
    for row, function in positional.items():
        if inputs and inputs[row]:
            ids[row] = function
        else:
            warnings.add(_BY_POSITION)
    # A prompt changes with the system under test, so a new one is no edit of the test.
    if normalised_name(roles.fields.get("input", "")) == "prompt" and not positional:
        inputs = None

    errored = _errored_rows(tests.problems)
    return Table(
        file=document.name,
        format="JUnit XML",
        fields="; ".join(filter(None, [_FIELDS, roles.describe()])),
        ids=ids,
        id_kind="labels",
        inputs=inputs,
        expected=roles.column(records, "expected"),
        graders=roles.column(records, "grader"),
        tool_ids=_selectable(tests.names, ids),
        models=[_only_model(records, roles)] * len(ids),
        trials=list(map(trials.get, range(len(ids)))) if trials else False,
        outcomes=_outcomes(tests, roles, errored),
        unknown=dict(unknown_of(records, roles)),
        labels=labels(records, roles),
        usage=_durations(tests) | usage(records, roles),
        evidence=_evidence(tests, roles, errored, retries),
        lines=records.lines,
        suites=tuple(sorted(tests.suites - {""})),
        aborted=_collection_failure(tests),
        warnings=tuple(warnings),
    )


def _average_repeated_numbers(tests: Tests) -> None:
    """A test may record `score` several times. Of a text, the last value counts."""
    attempts = Counter(tests.names)
    for (row, name), earlier in tests.repeated.items():
        column = tests.properties.columns[name]
        values = Records("", columns={name: [*earlier, column[row]]})
        numbers = scored(values.numbers(name, lenient=True))
        # A retried test also lists what its failed attempts recorded.
        if numbers and attempts[tests.names[row]] == 1 and normalised_name(name) not in _TEXTS:
            column[row] = mean(numbers)


def _selectable(names: list[str], ids: list[str]) -> list[str] | None:
    """A repeat or a position is recognised only beside the others, so its whole function runs."""
    if names == ids:
        return None
    pairs = zip(names, ids, strict=True)
    return [name if name == case else name.partition("[")[0] for name, case in pairs]


def _only_model(records: Records, roles: Roles) -> str:
    """A test's name already tells its models apart, and a test that errors early records none."""
    models = set(roles.column(records, "model") or ()) - {None}
    return str(models.pop()) if len(models) == 1 else ""


def _errored_rows(problems: dict[int, Problem]) -> set[int]:
    """Any exception in a test's body is a <failure>, also one that the provider caused."""
    rows = set()
    for row, problem in problems.items():
        text = f"{problem.type}: {problem.message}" if problem.type else problem.message
        if problem.kind == "error" or (problem.kind == "failure" and is_outage(text)):
            rows.add(row)
    return rows


def _outcomes(tests: Tests, roles: Roles, errored: set[int]) -> dict[str, Column]:
    scores = scores_of(tests.properties, roles)
    passed: list[float | None] = [1.0] * len(tests.names)
    for row, problem in tests.problems.items():
        passed[row] = 0.0
        if problem.kind == "skipped":
            for column in (passed, *scores.values()):
                column[row] = None
    return outcome_columns(scores, passed, errored)


def _durations(tests: Tests) -> dict[str, Column]:
    times = Records(tests.properties.file, len(tests.times), {"time": tests.times})
    return {"latency_ms": seconds_to_ms(times.numbers("time", lenient=True))}


def _collection_failure(tests: Tests) -> str | None:
    for row, problem in tests.problems.items():
        if problem.kind == "error" and problem.message == "collection failure":
            return f"reports that {quote(tests.names[row])} could not be collected"
    return None


def _evidence(
    tests: Tests, roles: Roles, errored: set[int], retries: Counter[str]
) -> Callable[[int], Evidence]:
    from_properties = evidence_of(tests.properties, roles, errored=set())

    def evidence(row: int) -> Evidence:
        recorded = from_properties(row)
        reasons = [recorded.reason]
        error = None
        if problem := tests.problems.get(row):
            if row in errored or problem.kind == "skipped":
                error = problem.message
            else:
                reasons.append(problem.message)
        if retried := retries[tests.names[row]]:
            reasons.append(f"This is attempt {retried + 1}. The earlier ones failed.")
        reason = "\n".join(map(str, filter(None, reasons)))
        return replace(recorded, reason=reason or None, error=error)

    return evidence
