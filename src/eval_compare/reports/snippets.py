"""Lines to paste into the settings file."""

from collections.abc import Iterator

from msgspec import Struct

from eval_compare.core.result import Case, Comparison, Kind
from eval_compare.errors import quote
from eval_compare.reports.messages import Scope
from eval_compare.reports.redact import Redactor
from eval_compare.reports.secret_shapes import MASK
from eval_compare.settings import PLACEHOLDER_REASON

_LONGEST_GLOB = 300


class AcceptEntries(Struct, frozen=True):
    toml: str
    left_out: int


class _Target(Struct, frozen=True, gc=False):
    case_id: str | None
    """None for every case, which needs a metric."""
    model: str | None = None
    metric: str | None = None


def accept_entries(scope: Scope, most: int) -> AcceptEntries | None:
    """Entries that cover the findings, and nothing that is healthy."""
    targets = list(dict.fromkeys(_targets(scope)))
    if not targets:
        return None
    header = "[[accept]]"
    if scope.context.settings_path.endswith("pyproject.toml"):
        header = "[[tool.eval-compare.accept]]"
    entries = [_entry(header, target, scope.context.redact) for target in targets[:most]]
    return AcceptEntries("\n\n".join(entries), len(targets) - len(entries))


def _targets(scope: Scope) -> Iterator[_Target]:
    comparison = scope.comparison
    for edit in comparison.shared_edits:
        for metric in edit.metrics:
            yield _Target(None, metric=metric)

    cases = [case for case in comparison.findings if not _follows_a_shared_edit(case, comparison)]
    models_of: dict[str, set[str]] = {}
    for case in cases:
        models_of.setdefault(case.key, set()).add(case.model)
    every_model = {*comparison.baseline.models, *comparison.candidate.models}
    for case in cases:
        if models_of[case.key] == every_model:
            yield _Target(case.case_id)
        else:
            yield _Target(case.case_id, case.model)


def _follows_a_shared_edit(case: Case, comparison: Comparison) -> bool:
    """Whether the metric-wide entries cover all that the case lost."""
    covered: set[str] = set()
    for edit in comparison.shared_edits:
        if edit.part in case.edited:
            covered.update(edit.metrics)
    lost = {change.metric for change in case.changes if change.gain < 0}
    is_edit = case.finding is not None and case.finding.kind is Kind.EDITED
    return bool(lost) and lost <= covered and not is_edit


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
    """A narrow glob that covers the name, and that survives being shown and pasted."""
    glob = redact(name).replace("*", "?").replace(MASK, "*")
    if len(glob) > _LONGEST_GLOB:
        glob = glob[:_LONGEST_GLOB] + "*"
    if not glob.strip("*"):
        return "?" * len(name)
    return "".join(char if char.isprintable() else "?" for char in glob)
