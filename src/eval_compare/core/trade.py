"""What a reviewer weighs beside the findings: gains, cost, and where the findings are."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from eval_compare.core.listing import has_effect
from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.arrays import where
from eval_compare.core.model.columns import scored
from eval_compare.core.model.result import Case, Cluster, ModelSummary, Trade, UsageChange
from eval_compare.core.verdict.judge import Verdict

_LEAST_SHARE = 0.25
_LEAST_CHANGE = {"cost_usd": 0.0, "latency_ms": 50.0}
"""A test that takes 2 ms in place of 1 ms is no news."""
_USUAL_STEPS = 3
"""A move is beyond noise at this many times the usual move from one base run to the next."""
_FEWEST_IN_A_CLUSTER = 3
_LEAST_EXCESS = 1.5
"""A cluster's share of the findings is at least this many times its share of the cases."""


def find_trade(
    suite: Suite, verdict: Verdict, cases: dict[int, Case], models: Sequence[ModelSummary]
) -> Trade:
    return Trade(
        now_pass=[cases[case] for case in _now_pass(suite, verdict)],
        usage=list(_usage_changes(suite, models)),
        cluster=_cluster(suite, verdict),
    )


def _now_pass(suite: Suite, verdict: Verdict) -> list[int]:
    """Returns the cases that failed all their trials in every base run, and pass every try."""
    found = suite.no_cases()
    for grid in suite.grids:
        if grid.is_pass_flag:
            passed_before = (grid.values[:, [*suite.base_runs, *suite.base_rechecks]] > 0).any(1)
            fails_now = (grid.values[:, suite.try_runs] < 1).any(axis=1)
            found[grid.cases] = ~passed_before & ~fails_now
    found[[*suite.edits.by_case, *verdict.findings]] = False
    return sorted(where(found & verdict.changes.is_fixed), key=suite.cases.keys.__getitem__)


def _usage_changes(suite: Suite, models: Sequence[ModelSummary]) -> Iterator[UsageChange]:
    for metric, least_change in _LEAST_CHANGE.items():
        for summary in models:
            shift = summary.usage.get(metric)
            if shift is None or not shift.beyond_noise:
                continue
            if abs(shift.delta) < max(least_change, _LEAST_SHARE * shift.baseline):
                continue
            if _step(shift.baseline, shift.candidate) > _USUAL_STEPS * _usual_step(suite, metric):
                yield UsageChange(summary.model, metric, shift)


def _usual_step(suite: Suite, metric: str) -> float:
    """A busy provider slows a whole run, which the cases of two runs cannot show."""
    means = []
    for run in suite.base_runs:
        tables = suite.runs[run].run.tables
        values = [value for table in tables for value in scored(table.usage.get(metric, ()))]
        if sum(values) > 0:
            means.append(sum(values) / len(values))
    steps = list(map(_step, means, means[1:]))
    return float(np.median(steps)) if steps else 0.0


def _step(first: float, second: float) -> float:
    return abs(math.log(second / first)) if first > 0 and second > 0 else math.inf


def _cluster(suite: Suite, verdict: Verdict) -> Cluster | None:
    """Returns the smallest of the groups that hold the most findings, if it stands out."""
    is_finding = has_effect(suite, verdict)
    findings = int(is_finding.sum())
    # A removed case is in no group, so a count of a group's findings could be too low.
    if findings < _FEWEST_IN_A_CLUSTER or not suite.candidate.has[is_finding].all():
        return None
    clusters = []
    for group, cases in verdict.noise.groups.items():
        inside = int(is_finding[cases].sum())
        is_most = inside >= _FEWEST_IN_A_CLUSTER and 2 * inside > findings
        if is_most and inside / findings >= _LEAST_EXCESS * len(cases) / suite.candidate.has.sum():
            clusters.append(Cluster(group, findings=inside, cases=len(cases)))
    return min(clusters, key=lambda cluster: (-cluster.findings, cluster.cases), default=None)
