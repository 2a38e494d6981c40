"""promptfoo's JSON and JSONL, result versions 2 and 3."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from msgspec import Raw, field

from eval_compare.core.runs import ERRORED, Evidence, Table, as_text, decoded
from eval_compare.readers.columns import (
    AnyMetadata,
    Record,
    labels_of,
    outcome_columns,
    per_distinct,
    transposed,
)
from eval_compare.readers.files.document import Document, first_of
from eval_compare.settings import Settings

_FORMAT = "promptfoo"
_PROVIDER_ERROR = 2
# Before graderError existed, only the reason told a judge's outage from its verdict.
_JUDGE_OUTAGE = re.compile(
    r"API (call |response )?error|Error( parsing [\w ]+)?:|No output\W*$"
    r"|Could not extract JSON|[\w-]+ produced malformed response"
)
_JUDGED = re.compile(
    r"rubric|model-graded|factuality|g-eval|relevance|context-|similar|moderation|classifier"
)


_Column = tuple[int, str, str]
"""A position, a provider and a prompt."""

_NULL = Raw(b"null")
"""Raw fields are rarely needed, and cheaper to skip than to decode. None is kept: it would pin the whole file."""


class _GraderNotes(Record, rename="camel"):
    grader_error: Any = None


class _Component(Record):
    passed: bool | None = field(default=None, name="pass")
    reason: Any = None
    assertion: Raw = _NULL
    metadata: _GraderNotes | None = None


class _Grading(Record, rename="camel"):
    reason: Any = None
    component_results: list[_Component] | None = None


class _Test(Record):
    description: Any = None
    vars: Any = None
    metadata: AnyMetadata = None
    assertions: Raw = field(default=_NULL, name="assert")


class _Provider(Record):
    id: str = ""
    label: str | None = None


class _Prompt(Record):
    label: str | None = None
    display: str | None = None


class _Usage(Record):
    total: float | None = None


class _Response(Record, rename="camel"):
    output: Any = None
    token_usage: _Usage | None = None


class _Row(Record, rename="camel", kw_only=True):
    provider: _Provider
    prompt: _Prompt
    success: bool
    score: float | None = None
    named_scores: dict[str, float | None] | None = None
    failure_reason: int | None = None
    error: Any = None
    grading_result: _Grading | None = None
    response: _Response | None = None
    test_case: _Test | None = None
    vars: Raw = _NULL
    test_idx: int = 0
    prompt_idx: int = 0
    cost: float | None = None
    latency_ms: float | None = None


class _Line(Record):
    test: _Test


class _Head(Record):
    prompts: list[_Prompt] = []


class _Grid(Record):
    head: _Head
    body: list[_Line]


class _Stats(Record):
    successes: int = 0
    failures: int = 0
    errors: int = 0


class _Summary(Record):
    results: list[_Row]
    table: _Grid | None = None
    stats: _Stats | None = None


class _Config(Record):
    description: Any = None


class _File(Record, rename="camel"):
    results: _Summary
    eval_id: str | None = None
    config: _Config | None = None


def recognises(document: Document) -> bool:
    top = document.preview
    inner = top.get("results")
    return _is_row(top) or _is_summary(top) or (isinstance(inner, dict) and _is_summary(inner))


def _is_row(row: dict[str, Any]) -> bool:
    return {"success", "provider", "prompt"} <= row.keys() and (
        "promptIdx" in row or "namedScores" in row
    )


def _is_summary(value: dict[str, Any]) -> bool:
    return "version" in value and (
        _is_row(first_of(value.get("results"))) or {"prompts", "stats"} <= value.keys()
    )


def read(document: Document, _: Settings) -> Table:
    if _is_row(document.preview):
        file = _File(_Summary(document.rows(_Row)))
    else:
        file = (
            _File(document.decode(_Summary))
            if _is_summary(document.preview)
            else document.decode(_File)
        )
    rows, grid, stats = file.results.results, file.results.table, file.results.stats
    tests = _tests(rows, grid)

    passed: list[float | None] = [float(row.success) for row in rows]
    scores = transposed([row.named_scores or {} for row in rows])
    if "score" in scores:
        scores["score metric"] = scores.pop("score")
    scores["score"] = [row.score for row in rows]
    errors: dict[int, object] = {}
    for index in [index for index, row in enumerate(rows) if not row.success or row.error]:
        row = rows[index]
        if row.failure_reason == _PROVIDER_ERROR or (
            row.error and not row.grading_result and not row.failure_reason
        ):
            errors[index] = row.error
            passed[index] = scores["score"][index] = ERRORED
        elif outages := _judge_outages(row, tests[index]):
            errors[index] = outages[0][0].reason
            failed = sum(part.passed is False for part in _parts(row))
            passed[index] = 0.0 if failed > len(outages) else ERRORED
            for metric in ("score", *(metric for _, metric in outages)):
                if metric in scores:
                    scores[metric][index] = ERRORED

    placed = [
        (
            row.prompt_idx,
            row.provider.label or row.provider.id,
            row.prompt.label or row.prompt.display or "",
        )
        for row in rows
    ]
    placed = per_distinct(lambda own: own, placed)
    columns = sorted(set(placed))
    heads = [prompt.label or prompt.display for prompt in grid.head.prompts] if grid else []
    order = sorted(
        dict.fromkeys(label for _, _, label in columns),
        key=lambda label: (*heads, label).index(label),
    )
    ids = [as_text(test.description) if test.description else None for test in tests]
    nameless = [index for index, test in enumerate(tests) if not test.description and not test.vars]
    for index in nameless:
        ids[index] = f"test {rows[index].test_idx + 1}"
    responses = [row.response for row in rows]
    outputs = [response and response.output for response in responses]
    reasons = [_reason(row) for row in rows]
    inputs, assertions = [test.vars for test in tests], [bytes(test.assertions) for test in tests]

    def evidence(index: int) -> Evidence:
        expected = [
            f"{own.get('type')}: {as_text(own.get('value'))}".removesuffix(": ")
            for own in _objects(assertions[index])
        ]
        return Evidence(
            inputs[index], "\n".join(expected), outputs[index], reasons[index], errors.get(index)
        )

    return Table(
        file=document.name,
        format=_FORMAT,
        fields="case from description or vars; pass from success; scores from score and namedScores",
        ids=ids,
        id_kind="labels",
        inputs=inputs,
        tiebreaks=assertions,
        models=list(map(_models(columns).__getitem__, placed)),
        variants=[label for _, _, label in placed],
        variant_order=tuple(order),
        trials=True,
        outcomes=outcome_columns(scores, passed),
        labels=labels_of([test.metadata for test in tests]),
        usage={
            "cost_usd": [row.cost for row in rows],
            "latency_ms": [row.latency_ms for row in rows],
            "tokens": [
                own.token_usage.total if own and own.token_usage else None for own in responses
            ],
        },
        evidence=evidence,
        suites=(as_text(file.config.description),)
        if file.config and file.config.description
        else (),
        run_id=file.eval_id,
        missing_rows=max(0, stats.successes + stats.failures + stats.errors - len(rows))
        if stats
        else 0,
        warnings=(
            "Some promptfoo tests have no description and no vars, so they pair by position.",
        )
        * bool(nameless),
    )


def exports_beside(table: Table) -> list[str]:
    """The poorer forms in which `-o` may have written the same run."""
    stem = table.file.rpartition(".")[0]
    return [stem + suffix for suffix in (".csv", ".junit.xml")] if table.format == _FORMAT else []


def _tests(rows: list[_Row], grid: _Grid | None) -> list[_Test]:
    """Version 2 keeps each test in its table, and only the vars in a row."""
    by_vars = {as_text(line.test.vars): line.test for line in grid.body} if grid else {}
    return [
        row.test_case
        or by_vars.get(as_text(bytes(row.vars)))
        or _Test(vars=decoded(bytes(row.vars)))
        for row in rows
    ]


def _objects(raw: Raw | bytes) -> list[dict[str, Any]]:
    value = decoded(bytes(raw))
    return [own for own in (value if isinstance(value, list) else [value]) if isinstance(own, dict)]


def _reason(row: _Row) -> object:
    """A test that passes says only "All assertions passed", so its score is explained by its judge's words."""
    for part in _parts(row) if row.success else ():
        if part.reason != "Assertion passed":
            return part.reason
    return row.grading_result and row.grading_result.reason


def _parts(row: _Row) -> Sequence[_Component]:
    return (row.grading_result and row.grading_result.component_results) or ()


def _judge_outages(row: _Row, test: _Test) -> list[tuple[_Component, str]]:
    """The assertions that failed because their judge did, each with its metric."""
    outages = []
    for position, part in enumerate(_parts(row)):
        marked = part.metadata and part.metadata.grader_error
        if marked or (
            not part.passed and isinstance(part.reason, str) and _JUDGE_OUTAGE.match(part.reason)
        ):
            kind = next(iter(_objects(part.assertion) or _objects(test.assertions)[position:]), {})
            if marked or not kind or _JUDGED.search(as_text(kind.get("type"))):
                outages.append((part, as_text(kind.get("metric"))))
    return outages


def _models(columns: list[_Column]) -> dict[_Column, str]:
    """Two providers may share an id. They still have a column each, and must not merge as trials."""
    seen: Counter[tuple[str, str]] = Counter()
    names = {}
    for position, provider, label in columns:
        seen[provider, label] += 1
        names[position, provider, label] = (
            provider if seen[provider, label] == 1 else f"{provider} ({seen[provider, label]})"
        )
    return names
