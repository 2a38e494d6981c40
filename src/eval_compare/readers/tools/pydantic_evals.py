"""pydantic-evals reports, as `EvaluationReportAdapter.dump_json` writes them."""

import re
from typing import Any

from eval_compare.core.runs import ERRORED, Evidence, Table, as_text
from eval_compare.readers.columns import (
    AnyMetadata,
    Record,
    labels_of,
    outcome_columns,
    per_distinct,
    seconds_to_ms,
    total,
    transposed,
)
from eval_compare.readers.files.document import Document, first_of
from eval_compare.settings import Settings

_POSITIONAL = re.compile(r"Case \d+")


class _Evaluator(Record):
    name: str = ""


class _Result(Record):
    value: bool | float | None = None
    reason: str | None = None
    source: _Evaluator | str | None = None


class _Failure(Record):
    name: str = ""
    error_message: str = ""


class _Attributes(Record):
    model: Any = None


class _Counters(Record):
    cost: float | None = None
    input_tokens: float | None = None
    output_tokens: float | None = None


class _Case(Record):
    name: str
    source_case_name: str | None = None
    inputs: Any = None
    expected_output: Any = None
    output: Any = None
    metadata: AnyMetadata = None
    attributes: _Attributes | None = None
    metrics: _Counters | None = None
    scores: dict[str, _Result] = {}
    assertions: dict[str, _Result] = {}
    evaluator_failures: list[_Failure] = []
    error_message: str | None = None
    task_duration: float | None = None


class _Report(Record):
    cases: list[_Case]
    failures: list[_Case] = []
    dataset_name: str | None = None
    experiment_metadata: _Attributes | None = None


def recognises(document: Document) -> bool:
    top = document.preview
    is_case = {"assertions", "scores", "task_duration"} <= first_of(top.get("cases")).keys()
    return is_case or (
        top.get("cases") == [] and "error_stacktrace" in first_of(top.get("failures"))
    )


def read(document: Document, _: Settings) -> Table:
    report = document.decode(_Report)
    cases = report.cases + report.failures
    scores = transposed([_values(case) for case in cases])
    passed = [_passed(case) for case in cases]
    if any(case.evaluator_failures for case in cases):
        _mark_failed_evaluators(cases, scores)
    has_assertions = any(case.assertions for case in cases)
    names = [case.source_case_name or case.name for case in cases]
    counters = [case.metrics or _Counters() for case in cases]

    # A case whose task raised has no attributes, and takes the model that the others have.
    recorded = per_distinct(as_text, [case.attributes and case.attributes.model for case in cases])
    known = set(recorded) - {""}
    overall = report.experiment_metadata and report.experiment_metadata.model
    model = known.pop() if len(known) == 1 else as_text(overall)

    def evidence(index: int) -> Evidence:
        case = cases[index]
        results = (*case.assertions.items(), *case.scores.items())
        reason = "\n".join(f"{name}: {own.reason}" for name, own in results if own.reason)
        error = case.error_message or next(
            (own.error_message for own in case.evaluator_failures), None
        )
        return Evidence(case.inputs, case.expected_output, case.output, reason, error)

    return Table(
        file=document.name,
        format="pydantic-evals",
        fields=(
            "case from name, or inputs where names are positions; pass where every "
            "assertion holds; scores from scores and assertions"
        ),
        ids=[None if _POSITIONAL.fullmatch(name) else name for name in names],
        inputs=[case.inputs for case in cases],
        tiebreaks=[case.expected_output for case in cases],
        models=[model] * len(cases),
        trials=any(case.source_case_name for case in cases),
        outcomes=outcome_columns(
            scores,
            passed if has_assertions or not scores else None,
            range(len(report.cases), len(cases)),
        ),
        labels=labels_of([case.metadata for case in cases]),
        usage={
            "cost_usd": [own.cost for own in counters],
            "latency_ms": seconds_to_ms(case.task_duration for case in cases),
            "tokens": [total(own.input_tokens, own.output_tokens) for own in counters],
        },
        evidence=evidence,
        suites=(report.dataset_name,) if report.dataset_name else (),
    )


def _values(case: _Case) -> dict[str, float]:
    results = case.scores | case.assertions
    return {
        name: ERRORED if own.value is None else float(own.value) for name, own in results.items()
    }


def _passed(case: _Case) -> float | None:
    for assertion in case.assertions.values():
        if not assertion.value:
            return 0.0
    return ERRORED if case.evaluator_failures else 1.0 if case.assertions else None


def _mark_failed_evaluators(cases: list[_Case], scores: dict[str, list[float | None]]) -> None:
    """A failed evaluator's results are simply absent. The other cases show which they would have been."""
    yields: dict[str, set[str]] = {}
    for case in cases:
        for name, result in (case.scores | case.assertions).items():
            source = result.source.name if isinstance(result.source, _Evaluator) else result.source
            yields.setdefault(source or name, set()).add(name)
    for row, case in enumerate(cases):
        for failure in case.evaluator_failures:
            for name in yields.get(failure.name, {failure.name}):
                column = scores.setdefault(name, [None] * len(cases))
                column[row] = ERRORED if column[row] is None else column[row]
