"""The JSON report: one document for the command, the action, the library and the HTTP endpoint."""

from collections.abc import Callable
from functools import lru_cache
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from eval_compare.core.result import (
    Comparison,
    GateFailure,
    ModelSummary,
    Noise,
    Pair,
    Shift,
    Status,
    TagSummary,
    Tally,
    Verdict,
)
from eval_compare.core.runs import Run
from eval_compare.errors import Code, EvalCompareError
from eval_compare.reports import phrases
from eval_compare.reports.context import Context
from eval_compare.reports.terminal import printable


class Values(Struct, gc=False):
    baseline: float
    candidate: float


class Case(Struct, gc=False):
    case_id: str
    model: str
    severity: str | None
    serious: bool
    flaky: bool
    blocks: bool
    changes: dict[str, Values]
    """Each metric that moved. "passed" is the share of passing trials."""
    record: str | None
    """How the case has done on the base branch."""
    accepted: str | None
    """The reason of the accept entry that covers it."""


class CaseName(Struct, gc=False):
    case_id: str
    model: str


class CaseList(Struct):
    count: int
    cases: list[Case]


class File(Struct):
    file: str
    format: str
    fields: str
    rows: int


class Sources(Struct):
    baseline: list[File]
    candidate: list[File]
    history_runs: int
    baseline_sha: str | None


class Body(Struct):
    verdict: Verdict
    matched: int
    counts: dict[Status, int]
    pass_rate: Shift | None
    models: list[ModelSummary]
    gate_failures: list[GateFailure]
    noise: Noise | None
    warnings: list[str]
    regressed: CaseList
    improved: CaseList
    fixed: CaseList
    still_failing: CaseList
    unscored: CaseList
    only_in_baseline: list[CaseName]
    only_in_candidate: list[CaseName]
    flag_deltas: dict[str, Tally]
    tags: dict[str, TagSummary]
    sources: Sources


class Success(Struct):
    ok: bool
    schema_version: Literal[1]
    comparison: Body


class Problem(Struct):
    code: Code
    message: str


class Failure(Struct):
    ok: bool
    error: Problem


def document(comparison: Comparison, context: Context) -> Success:
    def clean(text: str) -> str:
        return printable(context.redact(text))

    name: Callable[[str], str] = lru_cache(maxsize=None)(clean)

    def case(pair: Pair) -> Case:
        return Case(
            context.redact(pair.case_id),
            name(pair.model),
            pair.level.name and name(pair.level.name),
            pair.level.serious,
            pair.flaky,
            pair.blocks,
            {name(own.metric): Values(own.baseline, own.candidate) for own in pair.changes},
            phrases.record(comparison, pair) or None,
            name(pair.accepted.reason) if pair.accepted else None,
        )

    def listed(pairs: list[Pair]) -> CaseList:
        return CaseList(len(pairs), list(map(case, pairs)))

    def named(pairs: list[Pair]) -> list[CaseName]:
        return [CaseName(context.redact(pair.case_id), name(pair.model)) for pair in pairs]

    def files(run: Run) -> list[File]:
        return [
            File(clean(own.file), own.format, clean(own.fields), len(own.ids)) for own in run.tables
        ]

    cases, noise = comparison.cases, comparison.noise
    candidate, baseline, *history = comparison.lineup.runs
    body = Body(
        verdict=replace(comparison.verdict, reason=clean(comparison.verdict.reason)),
        matched=cases.matched,
        counts=cases.counts,
        pass_rate=comparison.pass_rate,
        models=[
            replace(
                own,
                model=name(own.model),
                metrics={name(metric): shift for metric, shift in own.metrics.items()},
            )
            for own in comparison.models
        ],
        gate_failures=[
            replace(own, message=clean(own.message)) for own in comparison.gate_failures
        ],
        noise=noise and replace(noise, summary=clean(noise.summary)),
        warnings=[clean(warning) for warning in (*context.notes, *comparison.warnings)],
        regressed=listed(cases.regressed),
        improved=listed(cases.improved),
        fixed=listed(cases.fixed),
        still_failing=listed(cases.still_failing),
        unscored=listed(cases.unscored),
        only_in_baseline=named(cases.removed),
        only_in_candidate=named(cases.added),
        flag_deltas={name(flag): own for flag, own in comparison.flag_deltas.items()},
        tags={name(tag): own for tag, own in comparison.tags.items()},
        sources=Sources(
            files(baseline.run),
            files(candidate.run),
            len(history),
            context.origin.sha if context.origin else None,
        ),
    )
    return Success(True, 1, body)


def render(comparison: Comparison, context: Context) -> str:
    return _text(document(comparison, context))


def failure(error: EvalCompareError, context: Context) -> str:
    return _text(Failure(False, Problem(error.code, printable(context.redact(str(error))))))


def _text(value: Success | Failure) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=1).decode() + "\n"
