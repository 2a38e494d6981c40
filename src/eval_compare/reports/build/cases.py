"""One case as reports show it."""

from functools import partial

from eval_compare.core.model import result
from eval_compare.core.model.runs import PASSED
from eval_compare.errors import plural, quote
from eval_compare.reports.build.exhibits import edit_exhibits, exhibits
from eval_compare.reports.build.texts import readable
from eval_compare.reports.context import Origin
from eval_compare.reports.messages import cases as words
from eval_compare.reports.messages.findings import count_of
from eval_compare.reports.messages.scope import Scope
from eval_compare.reports.report import Case, SharedEdit

_LONGEST_ERROR = 160


def shown_case(case: result.Case, scope: Scope) -> Case:
    comparison = scope.comparison
    details = comparison.details(case)
    values = details.candidate.values if details.candidate else {}
    is_failing = values.get(PASSED, 1) < 1
    metric = words.telling_metric(case)
    shown = Case(
        case_id=case.case_id,
        model=case.model,
        severity=case.level.name,
        severity_rank=case.level.rank,
        serious=case.level.serious,
        tags=details.tags,
        status=case.status,
        effect=case.effect,
        kind=words.KIND_LABELS[case.finding.kind] if case.finding else "",
        failing=is_failing,
        what_happened=words.what_happened(case, details),
        remarks=words.remarks(case, scope),
        record=words.record(case, scope),
        failing_since=_failing_since(case, scope) if is_failing else None,
        error=_error(details, scope) if case.status == "unscored" else "",
        gains={change.metric: change.gain for change in case.changes},
        metric=metric,
        history=comparison.base_values(case, metric) if comparison.history_runs else [],
        now=values.get(metric),
        exhibits=partial(exhibits, case, details, scope),
    )
    return scope.context.redact.all_in(shown)


def shared_edit(edit: result.SharedEdit, scope: Scope) -> SharedEdit:
    title = (
        f"The edit of the {words.PART_NAMES[edit.part]} in "
        f"{plural(count_of(edit.members), 'case')}, as in {quote(edit.example.case_id)}"
    )
    return SharedEdit(title, partial(edit_exhibits, edit, scope))


def _failing_since(case: result.Case, scope: Scope) -> Origin | None:
    """Returns the base run since which it has failed, where an older one passed."""
    context = scope.context
    if not context.history_origins:
        return None
    values = scope.comparison.base_values(case, PASSED)
    since = None
    for value, origin in zip(values, (context.origin, *context.history_origins), strict=False):
        if value == 1:
            return since
        if value is not None:
            since = origin
    return None


def _error(details: result.Details, scope: Scope) -> str:
    for whose, side in (("error", details.now), ("baseline's error", details.before)):
        if text := readable(side.error).strip():
            start = scope.context.redact.start_of(text, _LONGEST_ERROR)
            return f"{whose}: {quote(start.splitlines()[0])}"
    return ""
