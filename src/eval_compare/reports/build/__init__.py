"""The step from a comparison to its report. Everything is redacted here, and before it is cut."""

from functools import partial

from eval_compare.core.model.result import Comparison
from eval_compare.core.model.runs import DEFAULT_MODEL
from eval_compare.errors import EvalCompareError
from eval_compare.reports.build.accept_entries import accept_entries
from eval_compare.reports.build.cases import shared_edit
from eval_compare.reports.build.data import baseline_sha, body, waiver_of
from eval_compare.reports.build.groups import entries, groups
from eval_compare.reports.build.means import mean_rows
from eval_compare.reports.context import Context
from eval_compare.reports.messages import steps, summaries
from eval_compare.reports.messages.noise import noise_summary
from eval_compare.reports.messages.scope import scope_of
from eval_compare.reports.messages.verdict import explain
from eval_compare.reports.report import ErrorReport, Report
from eval_compare.settings import direction_lines

_MOST_UNKNOWN_FIELDS = 30


def build_report(comparison: Comparison, context: Context) -> Report:
    scope = scope_of(comparison, context)
    explanation = explain(scope)
    qualifier, qualifier_meaning = summaries.qualifier(scope)
    others = groups(scope)
    can_be_accepted = comparison.verdict in ("block", "review")
    report = Report(
        verdict=comparison.verdict,
        fails_a_gate=bool(comparison.failed_gates),
        qualifier=qualifier,
        qualifier_meaning=qualifier_meaning,
        headline=explanation.headline,
        points=explanation.points,
        trade=explanation.trade,
        is_quiet=explanation.is_quiet,
        waiver=waiver_of(comparison),
        next_steps=steps.next_steps(scope),
        direction_lines=_direction_lines(comparison, context),
        rerun=steps.rerun(scope),
        accept_command=context.accept_command if can_be_accepted else None,
        accept_entries=accept_entries(scope) if can_be_accepted else None,
        shared_edits=[shared_edit(edit, scope) for edit in comparison.shared_edits],
        findings_title="Accepted cases" if comparison.waiver else "Cases to look at",
        findings=entries(scope),
        groups=others,
        listed_results=len(scope.findings) + sum(len(group.cases) for group in others),
        several_models=scope.several_models,
        only_model=None if scope.several_models else _named_model(comparison),
        means=list(mean_rows(comparison)),
        counts=summaries.counts_sentence(scope),
        tags=comparison.tags,
        flags=comparison.flag_deltas,
        noise=noise_summary(scope),
        notes=explanation.notes,
        sources=summaries.sources(comparison),
        baseline_files=[file.file for file in comparison.baseline.files],
        baseline_is_new=scope.baseline_is_new,
        baseline_sha=baseline_sha(scope),
        history_runs=comparison.history_runs,
        rechecks=summaries.rechecks_sentence(comparison),
        context=context,
        data=partial(body, scope, explanation),
    )
    return context.redact.all_in(report)


def build_error(error: EvalCompareError, context: Context) -> ErrorReport:
    report = ErrorReport(error.code, error.problem, error.fix, error.to_paste, context)
    return context.redact.all_in(report)


def _named_model(comparison: Comparison) -> str | None:
    return next((model for model in comparison.candidate.models if model != DEFAULT_MODEL), None)


def _direction_lines(comparison: Comparison, context: Context) -> str:
    names = []
    for reason in comparison.reasons:
        if reason.code == "unknown-field-moved":
            names.append(reason.facts.field)
    if not comparison.baseline.files:
        names = list(comparison.unknown_fields)
    names = list(dict.fromkeys(names))[:_MOST_UNKNOWN_FIELDS]
    return direction_lines(context.redact.all_in(names), context.settings_path) if names else ""
