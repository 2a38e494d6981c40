"""PromptLens's results.json, and the CSV that it writes beside it."""

import re
from collections import Counter
from typing import Any

from msgspec.structs import replace

from eval_compare.core.model.runs import Check, Evidence, Table
from eval_compare.readers.columns import Numbers, Shape, outcome_columns, per_distinct, transposed
from eval_compare.readers.files.document import Document, first_of
from eval_compare.readers.generic.evidence import tool_call
from eval_compare.readers.generic.records import Records
from eval_compare.readers.tools.chat import objects_in
from eval_compare.settings import Settings

# When the judge fails, PromptLens writes a score that looks real. Only the explanation tells.
_MADE_UP = re.compile(
    r"^\[Score parsing failed|^Judge evaluation failed:|LLM judge evaluation failed:"
)
_CSV_CUTS_AT = 100
_CSV_MARKS = {"run_id", "run_name", "test_case_id", "expected_behavior", "explanation"}


class _Response(Shape):
    model: str = ""
    provider: str = ""
    content: str | None = None
    error: str | None = None
    latency_ms: float | None = None
    cost_usd: float | None = None
    tokens_used: float | None = None
    tool_calls: Any = None


class _Judgement(Shape):
    score: float | None = None
    explanation: str | None = None
    criteria_scores: dict[str, float | None] | None = None
    tool_usage_score: float | None = None
    tool_efficiency_score: float | None = None
    judge_model: str | None = None


class _Row(Shape):
    test_case_id: str | int
    model_response: _Response
    judge_score: _Judgement | None = None
    query: str | None = None
    expected_behavior: str | None = None


class _Plan(Shape):
    test_case_count: int = 0
    provider_count: int = 0


class _File(Shape):
    results: list[_Row]
    run_id: str | None = None
    golden_set_name: str | None = None
    metadata: _Plan | None = None


def recognises(document: Document) -> bool:
    top = document.preview
    if {"run_id", "golden_set_name", "models_tested"} <= top.keys():
        return True
    first_row = first_of(top.get("results"))
    return "run_id" in top and {"test_case_id", "model_response"} <= first_row.keys()


def read(document: Document, _: Settings) -> Table:
    return _table(document.name, document.decode(_File))


def _table(name: str, file: _File) -> Table:
    rows = file.results
    responses = [row.model_response for row in rows]
    judgements = [row.judge_score or _Judgement() for row in rows]
    errors = _errors(responses, judgements)
    plan = file.metadata or _Plan()

    def evidence(index: int) -> Evidence:
        row = rows[index]
        response = row.model_response
        judgement = judgements[index]
        return Evidence(
            input=row.query,
            expected=row.expected_behavior,
            output=None if response.error else response.content,
            reason=None if judgement.criteria_scores else judgement.explanation,
            error=errors.get(index),
            grader=judgement.judge_model,
            checks=_checks(judgement),
            tool_calls=tuple(map(tool_call, objects_in(response.tool_calls))),
        )

    return Table(
        file=name,
        format="PromptLens",
        fields="case from test_case_id; score from the judge",
        ids=[str(row.test_case_id) for row in rows],
        inputs=[row.query for row in rows],
        expected=[row.expected_behavior for row in rows],
        graders=[judgement.judge_model for judgement in judgements],
        models=_models(responses),
        outcomes=outcome_columns(_scores(judgements), errored=errors),
        usage={
            "cost_usd": [response.cost_usd for response in responses],
            "latency_ms": [response.latency_ms for response in responses],
            "tokens": [response.tokens_used for response in responses],
        },
        evidence=evidence,
        suites=(file.golden_set_name,) if file.golden_set_name else (),
        run_id=file.run_id,
        missing_rows=max(0, plan.test_case_count * plan.provider_count - len(rows)),
    )


def _scores(judgements: list[_Judgement]) -> dict[str, Numbers]:
    scores = transposed([judgement.criteria_scores or {} for judgement in judgements])
    scores["score"] = [judgement.score for judgement in judgements]
    for name in ("tool_usage_score", "tool_efficiency_score"):
        column = [getattr(judgement, name) for judgement in judgements]
        if column.count(None) < len(column):
            scores[name] = column
    return scores


def _errors(responses: list[_Response], judgements: list[_Judgement]) -> dict[int, str]:
    errors = {}
    for row, (response, judgement) in enumerate(zip(responses, judgements, strict=True)):
        explanation = judgement.explanation or ""
        made_up = "failed" in explanation and _MADE_UP.search(explanation)
        if response.error or made_up or judgement.score is None:
            errors[row] = response.error or explanation or "The answer was not scored."
    return errors


def _models(responses: list[_Response]) -> list[str]:
    """The provider is part of the name only where two of them serve one model."""
    sources = [(response.provider, response.model) for response in responses]
    providers = Counter(model for _, model in set(sources))

    def name(source: tuple[str, str]) -> str:
        provider, model = source
        return f"{provider}/{model}" if providers[model] > 1 else model

    return per_distinct(name, sources)


def _checks(judgement: _Judgement) -> tuple[Check, ...]:
    if not judgement.criteria_scores:
        return ()
    checks = [Check("score", score=judgement.score, reason=judgement.explanation)]
    for criterion, score in judgement.criteria_scores.items():
        checks.append(Check(criterion, score=score))
    return tuple(checks)


def is_its_csv(document: Document, records: Records) -> bool:
    return document.kind == "text" and records.columns.keys() >= _CSV_MARKS


def read_csv(records: Records) -> Table:
    def uncut(name: str) -> list[str | None]:
        """The CSV cuts long texts, which would look like an edit beside the JSON's."""
        texts = records.column(name)
        return [text if text and len(text) < _CSV_CUTS_AT else None for text in texts]

    texts = map(records.column, ("model", "provider", "response", "error"))
    usage = (records.numbers(name) for name in ("latency_ms", "cost_usd", "tokens_used"))
    rows = map(
        _Row,
        records.column("test_case_id"),
        map(_Response, *texts, *usage),
        map(_Judgement, records.numbers("score"), records.column("explanation")),
        records.column("query"),
        records.column("expected_behavior"),
    )
    table = _table(records.file, _File(list(rows), records.column("run_id")[0]))
    inputs, expected = uncut("query"), uncut("expected_behavior")
    return replace(table, format="PromptLens CSV", inputs=inputs, expected=expected)
