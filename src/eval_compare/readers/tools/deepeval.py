"""DeepEval's test runs."""

import re
from typing import Any

from msgspec.structs import replace

from eval_compare.core.matching.passing import passes_all
from eval_compare.core.runs import ERRORED, Evidence, Labels, Table, as_text
from eval_compare.readers.columns import (
    AnyMetadata,
    Record,
    labels_of,
    names,
    numbered_by_pytest,
    outcome_columns,
    per_distinct,
    seconds_to_ms,
    total,
    transposed,
)
from eval_compare.readers.files.document import Document, first_of
from eval_compare.settings import Settings

_POSITIONAL = re.compile(r"(?:conversational_)?test_case_\d+|(.*)\[(?:\w*(?:case|golden)\d+)\]")


class _Metric(Record):
    name: str
    score: float | None = None
    threshold: float | None = None
    success: bool | None = None
    reason: str | None = None
    error: str | None = None
    flaky: bool | None = None

    @property
    def errored(self) -> bool:
        return bool(self.error) or self.score is None or self.score != self.score


class _Turn(Record):
    role: str | None = None
    content: Any = None


class _Case(Record, rename="camel"):
    name: str | None = None
    input: Any = None
    scenario: str | None = None
    turns: list[_Turn] | None = None
    expected_output: Any = None
    actual_output: Any = None
    success: bool | None = None
    metrics_data: list[_Metric] | None = None
    token_cost: float | None = None
    completion_time: float | None = None
    input_token_count: float | None = None
    output_token_count: float | None = None
    tags: tuple[str, ...] | None = None
    metadata: AnyMetadata = None
    additional_metadata: AnyMetadata = None

    def said_by(self, role: str) -> str:
        return "\n".join(as_text(turn.content) for turn in self.turns or () if turn.role == role)


class _Run(Record, rename="camel"):
    test_cases: list[_Case] = []
    conversational_test_cases: list[_Case] = []
    hyperparameters: dict[str, Any] | None = None
    identifier: str | None = None
    dataset_alias: str | None = None
    test_file: str | None = None


class _Latest(Record, rename="camel"):
    test_run_data: _Run


def recognises(document: Document) -> bool:
    top = document.preview
    return (
        "testRunData" in top
        or "conversationalTestCases" in top
        or "metricsData" in first_of(top.get("testCases"))
    )


def read(document: Document, _: Settings) -> Table:
    run = (
        document.decode(_Latest).test_run_data
        if "testRunData" in document.preview
        else document.decode(_Run)
    )
    cases = run.test_cases + run.conversational_test_cases
    inputs = [
        case.input if case.turns is None else case.scenario or case.said_by("user")
        for case in cases
    ]
    given = [case.name or "test_case_0" for case in cases]
    positional = {
        row: found[1] for row, name in enumerate(given) if (found := _POSITIONAL.fullmatch(name))
    }
    positional.update(numbered_by_pytest(given))
    settings = {key.lower(): value for key, value in (run.hyperparameters or {}).items()}
    labels = labels_of([case.metadata or case.additional_metadata for case in cases])

    def evidence(index: int) -> Evidence:
        case = cases[index]
        metrics = case.metrics_data or []
        telling = [own for own in metrics if own.success is False] or metrics
        return Evidence(
            inputs[index],
            case.expected_output,
            case.actual_output or case.said_by("assistant"),
            "\n".join(f"{own.name}: {own.reason}" for own in telling if own.reason),
            next((own.error for own in metrics if own.error), None),
        )

    suite = run.dataset_alias or run.identifier or run.test_file
    return Table(
        file=document.name,
        format="DeepEval",
        fields="case from name, or input where names are positions; pass from success; scores from metricsData",
        ids=[None if row in positional else name for row, name in enumerate(given)],
        id_kind="labels",
        inputs=inputs,
        tiebreaks=[(positional.get(row), case.expected_output) for row, case in enumerate(cases)],
        models=[as_text(settings.get("model") or settings.get("model_name"))] * len(cases),
        outcomes=outcome_columns(
            transposed([_scores(case) for case in cases]), [_passed(case) for case in cases]
        ),
        lower_is_better=_directions(cases),
        labels=per_distinct(_tagged, list(zip(labels, (case.tags for case in cases), strict=True))),
        usage={
            "cost_usd": [case.token_cost for case in cases],
            "latency_ms": seconds_to_ms(case.completion_time for case in cases),
            "tokens": [total(case.input_token_count, case.output_token_count) for case in cases],
        },
        evidence=evidence,
        suites=(suite,) if suite else (),
    )


def _tagged(own: tuple[Labels, tuple[str, ...] | None]) -> Labels:
    labels, tags = own
    return replace(labels, tags=names([*labels.tags, *(tags or ())]))


def _scores(case: _Case) -> dict[str, float]:
    scores: dict[str, float] = {}
    for metric in case.metrics_data or ():
        name = metric.name if metric.name not in scores else f"{metric.name} ({len(scores) + 1})"
        scores[name] = ERRORED if metric.error or metric.score is None else metric.score
    return scores


def _passed(case: _Case) -> float | None:
    if case.success:
        return 1.0 if case.metrics_data else None
    deciding = [own for own in case.metrics_data or () if not own.flaky]
    if any(own.errored for own in deciding):
        return passes_all([ERRORED if own.errored else own.success for own in deciding])
    return None if case.success is None else 0.0


def _directions(cases: list[_Case]) -> dict[str, bool]:
    """The file does not say, and it differs between releases. A pass below the threshold gives it away."""
    hints = {
        (own.name, own.success == (own.score < own.threshold))
        for case in cases
        for own in case.metrics_data or ()
        if own.score is not None and own.threshold is not None and own.success is not None
        if not own.error and own.score != own.threshold and own.score == own.score
    }
    return {name: lower for name, lower in hints if (name, not lower) not in hints}
