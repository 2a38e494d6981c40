"""pydantic-evals reports, as `EvaluationReportAdapter.dump_json` writes them."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from msgspec import Raw

from eval_compare.core.matching.passing import passes_all
from eval_compare.core.model.runs import ERRORED, Check, Evidence, Table
from eval_compare.core.model.text import as_text, decoded
from eval_compare.readers.columns import (
    NULL,
    AnyMetadata,
    Numbers,
    Shape,
    labels_of,
    outcome_columns,
    per_distinct,
    seconds_to_ms,
    total,
    transposed,
)
from eval_compare.readers.files.document import Document, first_of
from eval_compare.readers.tools.descriptions import describe
from eval_compare.settings import Settings

_POSITIONAL = re.compile(r"Case \d+")
_FIELDS = (
    "case from name, or inputs where names are positions; pass where every "
    "assertion holds; scores from scores and assertions"
)


class _Evaluator(NamedTuple):
    name: str
    text: str
    is_judge: bool


class _Evaluators(NamedTuple):
    """One case's evaluators, as text."""

    judges: str
    others: str


class _Result(Shape):
    value: bool | float | None = None
    reason: str | None = None
    source: Raw = NULL


class _Failure(Shape):
    name: str = ""
    error_message: str = ""


class _Attributes(Shape):
    model: Any = None


class _Counters(Shape):
    cost: float | None = None
    input_tokens: float | None = None
    output_tokens: float | None = None


class _Case(Shape):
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


class _Report(Shape):
    cases: list[_Case]
    failures: list[_Case] = []
    dataset_name: str | None = None
    experiment_metadata: _Attributes | None = None


def recognises(document: Document) -> bool:
    top = document.preview
    if top.get("cases") == []:
        return "error_stacktrace" in first_of(top.get("failures"))
    return {"assertions", "scores", "task_duration"} <= first_of(top.get("cases")).keys()


def read(document: Document, _: Settings) -> Table:
    report = document.decode(_Report)
    cases = report.cases + report.failures
    scores = _scores(cases)
    has_pass_flag = not scores or any(case.assertions for case in cases)
    passed = list(map(_passed, cases)) if has_pass_flag else None
    evaluators = list(map(_evaluators, cases))
    raised = range(len(report.cases), len(cases))
    names = [case.source_case_name or case.name for case in cases]
    counters = [case.metrics or _Counters() for case in cases]

    def evidence(row: int) -> Evidence:
        case = cases[row]
        used = evaluators[row] or _Evaluators("", "")
        errors = [failure.error_message for failure in case.evaluator_failures]
        return Evidence(
            input=case.inputs,
            expected="\n".join(filter(None, [as_text(case.expected_output), used.others])),
            output=case.output,
            error=case.error_message or "\n".join(errors) or None,
            grader=used.judges or None,
            checks=_checks(case),
        )

    return Table(
        file=document.name,
        format="pydantic-evals",
        fields=_FIELDS,
        ids=[None if _POSITIONAL.fullmatch(name) else name for name in names],
        inputs=[case.inputs for case in cases],
        tiebreaks=[case.expected_output for case in cases],
        expected=[
            used and (case.expected_output, used.others)
            for case, used in zip(cases, evaluators, strict=True)
        ],
        graders=[used and used.judges for used in evaluators],
        models=[_model(report)] * len(cases),
        trials=any(case.source_case_name for case in cases),
        outcomes=outcome_columns(scores, passed, raised),
        labels=labels_of([case.metadata for case in cases]),
        usage={
            "cost_usd": [counted.cost for counted in counters],
            "latency_ms": seconds_to_ms(case.task_duration for case in cases),
            "tokens": [total(one.input_tokens, one.output_tokens) for one in counters],
        },
        evidence=evidence,
        suites=(report.dataset_name,) if report.dataset_name else (),
    )


def _model(report: _Report) -> str:
    """A case whose task raised has no attributes, and takes the model that the others have."""
    recorded = [case.attributes.model for case in report.cases if case.attributes]
    models = set(per_distinct(as_text, recorded)) - {""}
    if len(models) == 1:
        return models.pop()
    return as_text(report.experiment_metadata and report.experiment_metadata.model)


def _scores(cases: list[_Case]) -> dict[str, Numbers]:
    rows = []
    has_failures = any(case.evaluator_failures for case in cases)
    produced = _results_by_evaluator(cases) if has_failures else {}
    for case in cases:
        values: dict[str, float] = {}
        # A failed evaluator's results are absent. The other cases show which they would have been.
        for failure in case.evaluator_failures:
            values |= dict.fromkeys(produced.get(failure.name, {failure.name}), ERRORED)
        for name, result in (case.scores | case.assertions).items():
            values[name] = ERRORED if result.value is None else float(result.value)
        rows.append(values)
    return transposed(rows)


def _passed(case: _Case) -> float | None:
    verdicts = [bool(assertion.value) for assertion in case.assertions.values()]
    return passes_all([*verdicts, ERRORED] if case.evaluator_failures else verdicts)


def _checks(case: _Case) -> tuple[Check, ...]:
    checks = []
    for name, result in case.assertions.items():
        checks.append(Check(name, passed=bool(result.value), reason=result.reason))
    for name, result in case.scores.items():
        checks.append(Check(name, score=result.value, reason=result.reason))
    return tuple(checks)


def _evaluators(case: _Case) -> _Evaluators | None:
    """Returns None for a case where an error hid some of them."""
    if case.error_message is not None or case.evaluator_failures:
        return None
    results = (case.scores | case.assertions).values()
    used = sorted({_evaluator(bytes(result.source)) for result in results})
    judges = [evaluator.text for evaluator in used if evaluator.is_judge]
    others = [evaluator.text for evaluator in used if not evaluator.is_judge]
    return _Evaluators("\n".join(judges), "\n".join(others))


@lru_cache(maxsize=256)
def _evaluator(source: bytes) -> _Evaluator:
    written = decoded(source)
    if not isinstance(written, dict):
        written = {"name": written}
    name = as_text(written.get("name"))
    arguments = written.get("arguments")
    is_judge = "judge" in name.lower() or (isinstance(arguments, dict) and "model" in arguments)
    return _Evaluator(name, describe(name, arguments), is_judge)


def _results_by_evaluator(cases: list[_Case]) -> dict[str, set[str]]:
    """The names of the results that each evaluator gave for any case."""
    names: dict[str, set[str]] = {}
    for case in cases:
        for name, result in (case.scores | case.assertions).items():
            evaluator = _evaluator(bytes(result.source))
            names.setdefault(evaluator.name or name, set()).add(name)
    return names
