"""The body of the JSON report."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

from msgspec.structs import astuple

from eval_compare.core.model.findings import Kind
from eval_compare.core.model.reasons import NOISE_GATE, Effect
from eval_compare.core.model.result import Case, Comparison, Suspect
from eval_compare.reports import json_schema as schema
from eval_compare.reports.build.evidence import evidence_of
from eval_compare.reports.messages import steps
from eval_compare.reports.messages.cases import record
from eval_compare.reports.messages.findings import count_of
from eval_compare.reports.messages.noise import noise_summary
from eval_compare.reports.messages.notices import describe
from eval_compare.reports.messages.scope import Scope
from eval_compare.reports.messages.verdict import Explanation

_EFFECTS: dict[Effect, Literal["block", "review", "none"]] = {
    Effect.BLOCK: "block",
    Effect.REVIEW: "review",
    Effect.NONE: "none",
}
_BLOCKING_ALONE = (Kind.CONFIRMED, Kind.SERIOUS_BROKE, Kind.SERIOUS_FELL, Kind.SERIOUS_LOST)
_MOST_WITH_EVIDENCE = 200


def body(scope: Scope, explanation: Explanation) -> schema.Body:
    comparison, context, cases = scope.comparison, scope.context, scope.comparison.cases
    listed = partial(_case_list, scope=scope)
    regressed = listed(cases.regressed)
    renames = [schema.Rename(c.case_id, c.model, c.renamed_from or "") for c in cases.renamed]
    found = schema.Body(
        verdict=schema.Verdict(
            recommendation=comparison.verdict,
            serious_regressions=sum(case.serious and case.blocks for case in regressed.cases),
            still_failing_serious=sum(case.level.serious for case in cases.still_failing),
            reason=explanation.headline,
            confirmed=comparison.confirmed,
            other_reasons=explanation.points,
            next_steps=[step.as_text() for step in steps.next_steps(scope)],
        ),
        trade=explanation.trade,
        rerun=steps.rerun(scope),
        findings=_findings(comparison.findings, scope, _MOST_WITH_EVIDENCE),
        suspects=_suspects(comparison.suspects),
        base_suspects=_suspects(comparison.base_suspects),
        excused=_findings(comparison.excused, scope, 0),
        rechecks=comparison.rechecks,
        shared_edits=[
            schema.SharedEdit(edit.part, count_of(edit.members), list(edit.metrics))
            for edit in comparison.shared_edits
        ],
        subset=comparison.subset,
        waiver=waiver_of(comparison),
        matched=cases.matched,
        counts=cases.counts,
        pass_rate=comparison.pass_rate,
        models=comparison.models,
        gate_failures=_failed_gates(scope),
        noise=_noise(scope),
        warnings=_warnings(scope),
        regressed=regressed,
        improved=listed(cases.improved),
        fixed=listed(cases.fixed),
        still_failing=listed(cases.still_failing),
        unscored=listed(cases.unscored),
        renamed=schema.RenameList(len(renames), renames),
        only_in_baseline=_names(cases.removed),
        only_in_candidate=_names(cases.added),
        flag_deltas=comparison.flag_deltas,
        tags=comparison.tags,
        unknown_fields=list(comparison.unknown_fields),
        sources=schema.Sources(
            baseline=list(comparison.baseline.files),
            candidate=list(comparison.candidate.files),
            history_runs=comparison.history_runs,
            baseline_sha=baseline_sha(scope),
        ),
    )
    return context.redact.all_in(found)


def baseline_sha(scope: Scope) -> str | None:
    """A new run of the base commit is of the stored run's commit only if that was not behind."""
    origin = scope.context.origin
    return None if origin is None or (scope.baseline_is_new and origin.behind) else origin.sha


def waiver_of(comparison: Comparison) -> schema.Waiver | None:
    waiver = comparison.waiver
    return schema.Waiver(waiver.by, waiver.reason, waiver.url) if waiver else None


def _failed_gates(scope: Scope) -> list[schema.FailedGate]:
    """The noise gate is one gate, however many of its tests fail."""
    gates, of_noise = [], []
    for reason in scope.comparison.failed_gates:
        text = describe(reason, scope).text
        if reason.gate == NOISE_GATE:
            of_noise.append(text)
        else:
            gates.append(schema.FailedGate(reason.gate or "", text))
    if of_noise:
        gates.append(schema.FailedGate(NOISE_GATE, " ".join(of_noise)))
    return gates


def _warnings(scope: Scope) -> list[str]:
    notes = [reason for reason in scope.comparison.reasons if not reason.effect]
    return [*scope.context.notes, *(describe(note, scope).text for note in notes)]


def _noise(scope: Scope) -> schema.Noise | None:
    noise = scope.comparison.noise
    if noise is None:
        return None
    return schema.Noise(
        p_value=noise.p_value,
        exceeded=noise.exceeded,
        base_runs=noise.base_runs,
        too_small=noise.too_small,
        summary=noise_summary(scope),
        broke=noise.broke,
        broke_in_base_runs=noise.broke_in_base_runs,
    )


def _case(case: Case, scope: Scope) -> schema.Case:
    finding = None if scope.comparison.waiver else case.finding
    return schema.Case(
        case_id=case.case_id,
        model=case.model,
        severity=case.level.name,
        serious=case.level.serious,
        flaky=case.flaky,
        blocks=bool(finding and finding.effect is Effect.BLOCK and finding.kind in _BLOCKING_ALONE),
        changes={
            each.metric: schema.Values(each.baseline, each.candidate) for each in case.changes
        },
        record=record(case, scope) or None,
        accepted=case.accepted.reason if case.accepted else None,
    )


def _case_list(cases: Sequence[Case], scope: Scope) -> schema.CaseList:
    return schema.CaseList(len(cases), [_case(case, scope) for case in cases])


def _findings(cases: Sequence[Case], scope: Scope, with_evidence: int) -> schema.FindingList:
    findings = []
    for place, case in enumerate(cases):
        if finding := case.finding:
            findings.append(
                schema.Finding(  # type: ignore[misc]
                    *astuple(_case(case, scope)),
                    kind=finding.kind,
                    effect=_EFFECTS[finding.effect],
                    status=case.status,
                    metric=finding.metric,
                    usual=finding.usual,
                    tally=finding.tally,
                    base_tally=finding.base_tally,
                    edited=case.edited,
                    evidence=evidence_of(case, scope) if place < with_evidence else None,
                )
            )
    return schema.FindingList(len(findings), findings)


def _suspects(suspects: Sequence[Suspect]) -> schema.SuspectList:
    return schema.SuspectList(len(suspects), _names(suspects))


def _names(cases: Sequence[Case | Suspect]) -> list[schema.CaseName]:
    return [schema.CaseName(case.case_id, case.model) for case in cases]
