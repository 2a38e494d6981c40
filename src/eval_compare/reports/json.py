"""The JSON report: one document for the command, the action, the library and the HTTP endpoint."""

import io
from collections.abc import Sequence
from typing import Literal

import msgspec
from msgspec.structs import astuple

from eval_compare.core.model.reasons import Effect
from eval_compare.errors import EvalCompareError, message_of
from eval_compare.reports import json_schema as schema
from eval_compare.reports.case_view import CaseView
from eval_compare.reports.context import Context
from eval_compare.reports.view import ErrorView, View

_EFFECTS: dict[Effect, Literal["block", "review", "none"]] = {
    Effect.BLOCK: "block",
    Effect.REVIEW: "review",
    Effect.NONE: "none",
}


class _Entries:
    """A case can be in several lists, and its entry is made once."""

    def __init__(self) -> None:
        self._made: dict[int, schema.Case] = {}

    def of(self, case: CaseView) -> schema.Case:
        entry = self._made.get(case.identity)
        if entry is None:
            entry = self._made[case.identity] = _case(case)
        return entry


def render(view: View) -> bytes:
    """It can be tens of megabytes, and a file needs no copy of it as text."""
    return _encoded(schema.Success(ok=True, schema_version=1, comparison=_body(view)))


def failure(error: EvalCompareError, context: Context) -> bytes:
    shown = ErrorView(error, context)
    message = message_of(shown.problem, shown.fix, shown.to_paste)
    return _encoded(schema.Failure(ok=False, error=schema.Problem(shown.code, message)))


def _encoded(document: schema.Success | schema.Failure) -> bytes:
    """The buffer grows in place, where adding two byte strings would copy the whole report."""
    buffer = io.BytesIO(msgspec.json.format(msgspec.json.encode(document), indent=1))
    buffer.seek(0, io.SEEK_END)
    buffer.write(b"\n")
    return buffer.getvalue()


def _body(view: View) -> schema.Body:
    lists = view.lists
    entries = _Entries()
    regressed = _cases(lists.regressed, entries)
    still_failing = _cases(lists.still_failing, entries)
    origin = view.context.origin
    return schema.Body(
        verdict=_verdict(view, regressed, still_failing),
        findings=_findings(lists.findings, entries),
        suspects=_suspects(view.suspects),
        base_suspects=_suspects(view.base_suspects),
        excused=_findings(lists.excused, entries),
        rechecks=view.recheck_counts,
        shared_edits=[
            schema.SharedEdit(edit.part, edit.cases, edit.metrics) for edit in view.shared_edits
        ],
        subset=view.subset,
        waiver=_waiver(view),
        matched=lists.matched,
        counts=lists.counts,
        pass_rate=view.pass_rate,
        models=view.models,
        gate_failures=view.failed_gates,
        noise=_noise(view),
        warnings=view.warnings,
        regressed=regressed,
        improved=_cases(lists.improved, entries),
        fixed=_cases(lists.fixed, entries),
        still_failing=still_failing,
        unscored=_cases(lists.unscored, entries),
        renamed=_renames(lists.renamed),
        only_in_baseline=_names(lists.removed),
        only_in_candidate=_names(lists.added),
        flag_deltas=view.flags,
        tags=view.tags,
        unknown_fields=view.unknown_fields,
        sources=schema.Sources(
            baseline=view.baseline_files,
            candidate=view.candidate_files,
            history_runs=view.history_runs,
            baseline_sha=origin.sha if origin else None,
        ),
    )


def _suspects(names: list[tuple[str, str]]) -> schema.SuspectList:
    return schema.SuspectList(len(names), [schema.CaseName(*name) for name in names])


def _verdict(
    view: View, regressed: schema.CaseList, still_failing: schema.CaseList
) -> schema.Verdict:
    return schema.Verdict(
        recommendation=view.verdict,
        serious_regressions=sum(case.serious and case.blocks for case in regressed.cases),
        still_failing_serious=sum(case.serious for case in still_failing.cases),
        reason=view.headline,
        confirmed=view.confirmed,
        other_reasons=view.points,
        next_steps=view.next_steps,
    )


def _noise(view: View) -> schema.Noise | None:
    noise = view.noise
    if noise is None:
        return None
    return schema.Noise(
        p_value=noise.p_value,
        exceeded=noise.exceeded,
        base_runs=noise.base_runs,
        too_small=noise.too_small,
        summary=view.noise_summary,
        broke=noise.broke,
        broke_in_base_runs=noise.broke_in_base_runs,
    )


def _waiver(view: View) -> schema.Waiver | None:
    waiver = view.waiver
    if waiver is None:
        return None
    return schema.Waiver(waiver.by, waiver.reason, waiver.url)


def _case(case: CaseView) -> schema.Case:
    changes = {}
    for metric, change in case.changes.items():
        changes[metric] = schema.Values(change.baseline, change.candidate)
    return schema.Case(
        case_id=case.case_id,
        model=case.model,
        severity=case.severity,
        serious=case.serious,
        flaky=case.flaky,
        blocks=case.blocks_alone,
        changes=changes,
        record=case.record or None,
        accepted=case.accepted,
    )


def _cases(cases: Sequence[CaseView], entries: _Entries) -> schema.CaseList:
    return schema.CaseList(len(cases), list(map(entries.of, cases)))


def _findings(cases: Sequence[CaseView], entries: _Entries) -> schema.FindingList:
    findings = []
    for case in cases:
        if finding := case.finding:
            findings.append(
                schema.Finding(  # type: ignore[misc]
                    *astuple(entries.of(case)),
                    kind=finding.kind,
                    effect=_EFFECTS[finding.effect],
                    status=case.status,
                    metric=finding.metric,
                    usual=finding.usual,
                    tally=finding.tally,
                    base_tally=finding.base_tally,
                    edited=case.edited,
                )
            )
    return schema.FindingList(len(findings), findings)


def _names(cases: Sequence[CaseView]) -> list[schema.CaseName]:
    return [schema.CaseName(case.case_id, case.model) for case in cases]


def _renames(cases: Sequence[CaseView]) -> schema.RenameList:
    renames = [schema.Rename(case.case_id, case.model, case.renamed_from or "") for case in cases]
    return schema.RenameList(len(renames), renames)
