"""The limits that a user sets on means, cases and usage, and the rule for totals."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from eval_compare.core.matching.passing import headline_scores
from eval_compare.core.matching.suite import Suite
from eval_compare.core.model import refusals
from eval_compare.core.model.arrays import Bools
from eval_compare.core.model.grid import BASELINE, CANDIDATE, Grid
from eval_compare.core.model.reasons import Code, Reason, failed_gate
from eval_compare.core.model.runs import TOLERANCE
from eval_compare.core.verdict.changes import Changes, Pairs, pairs_of
from eval_compare.core.verdict.means import outcome_shift, tidy, usage_shift


class OverLimits(NamedTuple):
    gates: list[Reason]
    cases: dict[int, str]
    """The cases that fell too far, each with the metric."""


def check_limits(suite: Suite, changes: Changes, is_outside: Bools) -> OverLimits:
    """Returns the failed limits. That on single cases spares those that fail on the base too."""
    found = OverLimits([], {})
    all_pairs = [_without_accepted_drops(suite, pairs) for pairs in changes.pairs]
    all_pairs = [pairs for pairs in all_pairs if len(pairs.rows)]
    for pairs in all_pairs:
        found.gates.extend(_mean_that_fell(suite, pairs))
    for pairs in all_pairs:
        for gate, over in _cases_that_fell(suite, changes, pairs.only(~is_outside[pairs.cases])):
            found.gates.append(gate)
            for case in over.cases[~pairs.grid.is_accepted[over.rows]].tolist():
                found.cases.setdefault(case, pairs.grid.metric)

    policy = suite.policy
    found.gates.extend(_under_floors(suite))
    usage = pairs_of(suite.usage, changes.is_compared)
    if changes.is_matched.any():
        cost, latency = policy.max_cost_increase, policy.max_latency_increase
        found.gates.extend(_usage_rises("max-cost-increase", "cost_usd", cost, usage))
        found.gates.extend(_usage_rises("max-latency-increase", "latency_ms", latency, usage))
    return found


def _without_accepted_drops(suite: Suite, pairs: Pairs) -> Pairs:
    """Returns the pairs that the limits apply to.

    Only the settings take a drop out. An accept comment covers a limit up to a size.
    """
    return pairs.only((pairs.gains >= 0) | ~suite.accepts.covers(pairs.cases, pairs.grid.metric))


def _mean_that_fell(suite: Suite, pairs: Pairs) -> Iterator[Reason]:
    grid, limit = pairs.grid, pairs.grid.limits.on_mean
    if limit is None:
        return
    shift = outcome_shift(suite, [pairs])
    if -shift.gain > limit + TOLERANCE:
        yield failed_gate(
            "mean-fell",
            gate="max-regression",
            subject=(grid.model, grid.metric),
            change=abs(shift.candidate - shift.baseline),
            model=grid.model,
            metric=grid.metric,
            shift=shift,
            limit=limit,
        )


def _cases_that_fell(
    suite: Suite, changes: Changes, pairs: Pairs
) -> Iterator[tuple[Reason, Pairs]]:
    """Yields the gates that single cases fail.

    A total is a mean already, so the limit on means applies to each.
    """
    on_mean, on_case, _ = pairs.grid.limits
    checks: list[tuple[Code, str, float | None, Pairs]] = []
    if on_case is not None:
        checks.append(("cases-fell", "max-case-regression", on_case, pairs))
    has_several = changes.is_matched[suite.cases.of_model(pairs.grid.model)].sum() > 1
    if has_several if on_mean is not None else on_case is None:
        totals = pairs.only(suite.is_total[pairs.cases])
        checks.append(("totals-fell", "max-regression", on_mean, totals))

    for code, gate, limit, checked in checks:
        over = checked.only(-checked.gains > (limit or 0.0) + TOLERANCE)
        if len(over.rows):
            largest_drop = float(-over.gains.min())
            reason = failed_gate(
                code,
                gate=gate,
                subject=(pairs.grid.model, pairs.grid.metric),
                change=largest_drop,
                model=pairs.grid.model,
                metric=pairs.grid.metric,
                worst_case=suite.cases.name(over.cases[over.gains.argmin()]),
                cases=len(over.rows),
                largest_drop=largest_drop,
                limit=limit,
            )
            yield reason, over


def _under_floors(suite: Suite) -> Iterator[Reason]:
    general = suite.policy.fail_under
    if general is None and all(rule.fail_under is None for rule in suite.policy.metrics.values()):
        return
    scored = (grid for grid in suite.grids if grid.has_value(CANDIDATE).any())
    by_model = {model: list(grids) for model, grids in groupby(scored, lambda grid: grid.model)}
    for model in suite.models_of(CANDIDATE):
        if model not in by_model:
            yield failed_gate("nothing-for-floor", gate="fail-under", model=model)
            continue
        floors = _general_floors(by_model[model], general)
        for grid in by_model[model]:
            floor = suite.metrics.rules.of(grid.metric).fail_under
            yield from _under_floor(
                suite, grid, floors.get(grid.metric) if floor is None else floor
            )


def _general_floors(grids: list[Grid], floor: float | None) -> dict[str, float]:
    if floor is None:
        return {}
    usable = [grid.metric for grid in grids if grid.sign > 0]
    if not usable:
        raise refusals.floor_without_metric(grid.metric for grid in grids)
    return dict.fromkeys(headline_scores(usable) or usable, floor)


def _under_floor(suite: Suite, grid: Grid, floor: float | None) -> Iterator[Reason]:
    dropped = grid.values[:, CANDIDATE] < grid.values[:, BASELINE] - TOLERANCE
    counts = grid.has_value(CANDIDATE) & ~(dropped & suite.accepts.covers(grid.cases, grid.metric))
    if floor is None or not counts.any():
        return
    mean = tidy(grid.sign * float(np.mean(suite.pooled(grid)[counts])))
    if mean < floor - TOLERANCE:
        yield failed_gate(
            "under-floor",
            gate="fail-under",
            subject=(grid.model, grid.metric),
            change=floor - mean,
            model=grid.model,
            metric=grid.metric,
            mean=mean,
            floor=floor,
        )


def _usage_rises(gate: str, name: str, limit: float | None, usage: list[Pairs]) -> Iterator[Reason]:
    if limit is None:
        return
    recorded = sorted({pairs.grid.metric for pairs in usage})
    if name not in recorded:
        raise refusals.limit_without_usage(gate, name, recorded)
    for pairs in usage:
        shift = usage_shift(pairs)
        rose_too_far = shift.candidate > shift.baseline * (1 + limit / 100 + TOLERANCE)
        if pairs.grid.metric == name and rose_too_far:
            yield failed_gate(
                "usage-rose",
                gate=gate,
                subject=(pairs.grid.model, name),
                change=shift.candidate - shift.baseline,
                model=pairs.grid.model,
                metric=name,
                shift=shift,
                limit=limit,
            )
