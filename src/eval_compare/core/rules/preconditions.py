"""Comparing nothing is an error, never a pass."""

from eval_compare.core.matching.by_case import RunByCase
from eval_compare.core.matching.matched import MatchedRuns
from eval_compare.core.matching.pairs import Pairs
from eval_compare.core.model import refusals
from eval_compare.core.model.runs import Run
from eval_compare.core.model.text import as_text
from eval_compare.core.rules.accepts import Accepts


def require_a_comparison(runs: MatchedRuns, pairs: Pairs, accepts: Accepts) -> None:
    if pairs.matched > len(pairs.unscored):
        return
    candidate, baseline = runs.candidate, runs.baseline.by_case
    _require_scores("candidate", candidate, runs.naming.show_text)
    if not baseline.run.tables:
        return
    if not baseline.cases:
        raise refusals.no_shared_model(sorted(set(baseline.models)), candidate.cases)
    _require_scores("baseline", baseline, runs.naming.show_text)
    if pairs.matched:
        raise refusals.no_shared_metric(baseline.outcomes, candidate.outcomes)
    if all(accepts.find(baseline.keys[row], baseline.models[row]) for row in baseline.rows):
        return
    if candidate.cases.keys().isdisjoint(baseline.cases):
        raise refusals.no_shared_model(baseline.cases, candidate.cases)
    old, new = (sorted(set(map(runs.naming.name, run.keys))) for run in (baseline, candidate))
    raise refusals.no_shared_case(old, new, _pairing_field(baseline.run, candidate.run))


def _require_scores(side: str, run: RunByCase, show_text: bool) -> None:
    if any(map(run.values, run.rows)):
        return
    errors = []
    if show_text:
        errors = [as_text(table.evidence(row).error) for table, row in map(run.locate, run.rows)]
    first_line = min(filter(None, errors), default="").partition("\n")[0]
    raise refusals.nothing_scored(side, run.run.name, len(run.rows), first_line)


def _pairing_field(baseline: Run, candidate: Run) -> str | None:
    """The field that has most values in common, among those that could name the cases."""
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
