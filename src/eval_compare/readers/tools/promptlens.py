"""PromptLens's results.json, and the CSV that it writes beside it."""

import re
from collections import Counter

from eval_compare.core.runs import Evidence, Table
from eval_compare.readers.columns import Record, outcome_columns, per_distinct, transposed
from eval_compare.readers.files.delimited import read_delimited
from eval_compare.readers.files.document import Document, first_of
from eval_compare.settings import Settings

# When the judge fails, PromptLens writes a score that looks real. Only the explanation tells.
_MADE_UP = re.compile(
    r"^\[Score parsing failed|^Judge evaluation failed:|LLM judge evaluation failed:"
)
_CSV_HEADER = re.compile(rb'\s*"?run_id\W+run_name\W+test_case_id\W')


class _Response(Record):
    model: str = ""
    provider: str = ""
    content: str | None = None
    error: str | None = None
    latency_ms: float | None = None
    cost_usd: float | None = None
    tokens_used: float | None = None


class _Judgement(Record):
    score: float | None = None
    explanation: str | None = None
    criteria_scores: dict[str, float | None] | None = None
    tool_usage_score: float | None = None
    tool_efficiency_score: float | None = None


class _Row(Record):
    test_case_id: str | int
    model_response: _Response
    judge_score: _Judgement | None = None
    query: str | None = None
    expected_behavior: str | None = None


class _Plan(Record):
    test_case_count: int = 0
    provider_count: int = 0


class _File(Record):
    results: list[_Row]
    run_id: str | None = None
    golden_set_name: str | None = None
    metadata: _Plan | None = None


def recognises(document: Document) -> bool:
    if document.kind == "text":
        return _CSV_HEADER.match(document.data) is not None
    top = document.preview
    has_rows = {"test_case_id", "model_response"} <= first_of(top.get("results")).keys()
    return {"run_id", "golden_set_name", "models_tested"} <= top.keys() or (
        "run_id" in top and has_rows
    )


def read(document: Document, _: Settings) -> Table:
    file = _from_csv(document) if document.kind == "text" else document.decode(_File)
    rows = file.results
    responses = [row.model_response for row in rows]
    judgements = [row.judge_score or _Judgement() for row in rows]
    scores = transposed([own.criteria_scores or {} for own in judgements])
    scores["score"] = [own.score for own in judgements]
    for name in ("tool_usage_score", "tool_efficiency_score"):
        if (column := [getattr(own, name) for own in judgements]).count(None) < len(column):
            scores[name] = column
    errors = {
        index: response.error or own.explanation or "The answer was not scored."
        for index, (response, own) in enumerate(zip(responses, judgements, strict=True))
        if response.error
        or own.score is None
        or ("failed" in (text := own.explanation or "") and _MADE_UP.search(text))
    }
    sources = [(own.provider, own.model) for own in responses]
    providers = Counter(model for _, model in set(sources))

    def evidence(index: int) -> Evidence:
        row = rows[index]
        reason = judgements[index].explanation
        return Evidence(
            row.query, row.expected_behavior, row.model_response.content, reason, errors.get(index)
        )

    plan = file.metadata or _Plan()
    return Table(
        file=document.name,
        format="PromptLens CSV" if document.kind == "text" else "PromptLens",
        fields="case from test_case_id; score from the judge",
        ids=[str(row.test_case_id) for row in rows],
        models=per_distinct(
            lambda own: "/".join(own) if providers[own[1]] > 1 else own[1], sources
        ),
        outcomes=outcome_columns(scores, errored=errors),
        usage={
            "cost_usd": [own.cost_usd for own in responses],
            "latency_ms": [own.latency_ms for own in responses],
            "tokens": [own.tokens_used for own in responses],
        },
        evidence=evidence,
        suites=(file.golden_set_name,) if file.golden_set_name else (),
        run_id=file.run_id,
        missing_rows=max(0, plan.test_case_count * plan.provider_count - len(rows)),
    )


def _from_csv(document: Document) -> _File:
    records = read_delimited(document)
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
    return _File(list(rows), next(iter(records.column("run_id")), None))
