"""Scores that fell across the suite, and not only in the cases that a report names."""

from collections import defaultdict
from collections.abc import Sequence

from eval_compare.core.model.findings import Kind
from eval_compare.core.model.reasons import MEAN_GATES, Reason
from eval_compare.core.model.result import Case, ModelSummary


def wide_falls(
    notices: Sequence[Reason], findings: Sequence[Case], models: Sequence[ModelSummary]
) -> dict[str, list[str]]:
    """Returns each score of whose fall the findings are under half, with the models that fell."""
    reported = set()
    for reason in notices:
        if reason.code in MEAN_GATES or reason.code == "scores-may-have-fallen":
            reported.add((reason.facts.model, reason.facts.metric))
    if not reported:
        return {}

    named_drops = _drops_of(findings)
    falls: dict[str, list[str]] = {}
    for summary in models:
        for metric, shift in summary.metrics.items():
            is_reported = (summary.model, metric) in reported or (None, metric) in reported
            if not is_reported and not shift.beyond_noise:
                continue
            whole_drop = -shift.gain * shift.pairs
            if named_drops[summary.model, metric] < whole_drop / 2:
                falls.setdefault(metric, []).append(summary.model)
    return falls


def _drops_of(findings: Sequence[Case]) -> defaultdict[tuple[str, str], float]:
    """Returns the sums by model and metric. A finding with no history singles out no case."""
    drops: defaultdict[tuple[str, str], float] = defaultdict(float)
    for case in findings:
        if case.finding and case.finding.kind not in (Kind.DROPPED, Kind.EDITED):
            for change in case.changes:
                drops[case.model, change.metric] -= min(change.gain, 0.0)
    return drops
