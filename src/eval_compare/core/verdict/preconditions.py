"""Comparing nothing is an error, never a pass. So is a limit on nothing."""

from eval_compare.core.matching.metrics import in_reading_order
from eval_compare.core.matching.rows import Rows
from eval_compare.core.matching.suite import Suite
from eval_compare.core.model import refusals
from eval_compare.core.model.arrays import row_any, where
from eval_compare.core.model.grid import BASELINE, CANDIDATE
from eval_compare.core.model.runs import DEFAULT_MODEL, Run
from eval_compare.core.model.text import as_text
from eval_compare.core.verdict.changes import Changes


def require_limited_metrics(suite: Suite) -> None:
    found = in_reading_order(suite.candidate.run.metrics)
    used = suite.metrics.rules.names_used_by(found)
    for name, rule in suite.policy.metrics.items():
        if name not in used and rule.has_a_limit:
            raise refusals.limit_on_absent_metric(name, found)


def require_a_comparison(suite: Suite, changes: Changes) -> None:
    if changes.is_compared.any():
        return
    candidate, baseline = suite.candidate, suite.baseline
    has_results = row_any(suite.has_result().T)
    if not has_results[CANDIDATE]:
        raise _nothing_scored("candidate", candidate, suite.policy.show_text)
    if not baseline.run.tables:
        return
    our_models, their_models = suite.models_of(CANDIDATE), suite.models_of(BASELINE)
    if not their_models:
        others = {model or DEFAULT_MODEL for model in baseline.column("models")}
        raise refusals.no_shared_model(sorted(others), our_models)
    if not has_results[BASELINE]:
        raise _nothing_scored("baseline", baseline, suite.policy.show_text)
    if changes.is_matched.any():
        raise refusals.no_shared_metric(sorted(baseline.run.metrics), sorted(candidate.run.metrics))
    if suite.accepts.whole_cases()[baseline.has].all():
        return
    if set(our_models).isdisjoint(their_models):
        raise refusals.no_shared_model(their_models, our_models)
    old, new = (sorted(set(map(suite.cases.name, where(run.has)))) for run in (baseline, candidate))
    raise refusals.no_shared_case(old, new, _pairing_field(baseline.run, candidate.run))


def _nothing_scored(side: str, rows: Rows, show_text: bool) -> Exception:
    firsts = rows.first_rows(where(rows.has))
    errors = []
    if show_text:
        errors = [as_text(table.evidence(row).error) for table, row in map(rows.locate, firsts)]
    first_line = min(filter(None, errors), default="").partition("\n")[0]
    return refusals.nothing_scored(side, rows.run.name, len(firsts), first_line)


def _pairing_field(baseline: Run, candidate: Run) -> str | None:
    """Returns the field that has most values in common, of those that could name the cases."""
    before, after = _other_ids(baseline), _other_ids(candidate)
    shared = {field: len(before[field] & after[field]) for field in after if field in before}
    best = max(shared, key=shared.__getitem__, default=None)
    return best if best and 2 * shared[best] >= len(after[best]) else None


def _other_ids(run: Run) -> dict[str, set[str]]:
    values: dict[str, set[str]] = {}
    for table in run.tables:
        for field, column in table.other_ids().items():
            values.setdefault(field, set()).update(column)
    return values
