"""The accept entries that a report offers for the settings file."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from eval_compare.core.model.reasons import MEAN_GATES
from eval_compare.core.model.result import Case, Comparison, SharedEdit
from eval_compare.core.model.runs import PASSED
from eval_compare.errors import quote
from eval_compare.reports.messages.cases import LOST_KINDS, is_about_passing
from eval_compare.reports.messages.scope import Scope
from eval_compare.reports.redact import Redactor
from eval_compare.reports.report import AcceptEntries
from eval_compare.reports.secret_shapes import MASK
from eval_compare.settings import PLACEHOLDER_REASON, table_prefix

_LONGEST_GLOB = 300
_MOST_NAMED = 10
_MOST_ENTRIES = 200
_COVERS_ALL = "An entry for all cases accepts any drop on its metric, also a serious one."


class _Target(Struct, frozen=True, gc=False):
    case_id: str | None
    """It is None for every case, which needs a metric."""
    model: str | None = None
    metric: str | None = None


def accept_entries(scope: Scope) -> AcceptEntries | None:
    """Returns entries for the findings, or for a metric where the change reaches most cases."""
    targets = list(dict.fromkeys(_targets(scope)))
    if not targets:
        return None
    header = f"[[{table_prefix(scope.context.settings_path)}accept]]"
    entries = [_entry(header, target, scope.context.redact) for target in targets[:_MOST_ENTRIES]]
    return AcceptEntries(entries, len(targets), _COVERS_ALL if targets[0].case_id is None else "")


def _targets(scope: Scope) -> Iterator[_Target]:
    comparison = scope.comparison
    wide = list(_wide_targets(scope))
    yield from wide

    cases = []
    for case in comparison.findings:
        if not _is_answered_by(wide, case, scope):
            cases.append(case)
    models_with_a_finding = Counter(case.key for case in cases)
    every_model = {*comparison.baseline.models, *comparison.candidate.models}
    for case in cases:
        if models_with_a_finding[case.key] == len(every_model):
            yield _Target(case.case_id)
        else:
            yield _Target(case.case_id, case.model)


def _wide_targets(scope: Scope) -> Iterator[_Target]:
    """Yields entries for a score in every case, after a shared edit or a fall across the suite."""
    edited: list[str] = []
    for edit in scope.comparison.shared_edits:
        edited += _wide_scores(edit, scope)
    yield from (_Target(None, metric=metric) for metric in edited)

    if _blocks_for_another_cause(scope.comparison):
        return
    for metric, models in scope.comparison.wide_falls.items():
        if metric in edited:
            continue
        if len(models) == len(scope.comparison.models):
            yield _Target(None, metric=metric)
        else:
            yield from (_Target(None, model, metric) for model in models)


def _blocks_for_another_cause(comparison: Comparison) -> bool:
    """A block that no fall causes can be lifted without an entry that covers healthy cases."""
    fell = any(reason.code in MEAN_GATES for reason in comparison.reasons)
    return comparison.verdict == "block" and not fell


def _wide_scores(edit: SharedEdit, scope: Scope) -> list[str]:
    """Returns the scores for which one entry answers an edit of many cases.

    An entry for passing in every case would accept any failure, so those cases are named.
    """
    is_wide = edit.cases > min(_MOST_NAMED, scope.comparison.cases.matched // 2)
    return [metric for metric in edit.metrics if is_wide and metric != PASSED]


def _is_answered_by(wide: list[_Target], case: Case, scope: Scope) -> bool:
    if not wide or case.finding is None or case.finding.kind in LOST_KINDS:
        return False
    if case.status == "unscored" or is_about_passing(case):
        return False
    if case.edited:
        edits = [edit for edit in scope.shared_edits_of(case) if _wide_scores(edit, scope)]
        return len(edits) == len(case.edited)
    metrics = {target.metric for target in wide if target.model in (None, case.model)}
    worse = {change.metric for change in case.changes if change.gain < 0}
    return {case.finding.metric, *worse} <= metrics


def _entry(header: str, target: _Target, redact: Redactor) -> str:
    case = "*" if target.case_id is None else _glob(target.case_id, redact)
    lines = [header, f"case = {quote(case)}"]
    if target.model is not None:
        lines.append(f"model = {quote(_glob(target.model, redact))}")
    if target.metric is not None:
        lines.append(f"metric = {quote(redact(target.metric))}")
    lines.append(f"reason = {quote(PLACEHOLDER_REASON)}")
    return "\n".join(lines)


def _glob(name: str, redact: Redactor) -> str:
    """Returns a narrow glob that covers the name, and that survives being shown and pasted."""
    glob = redact(name).replace("*", "?").replace(MASK, "*")
    if len(glob) > _LONGEST_GLOB:
        glob = glob[:_LONGEST_GLOB] + "*"
    if not glob.strip("*"):
        return "?" * len(name)
    return "".join(char if char.isprintable() else "?" for char in glob)
