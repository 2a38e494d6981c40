"""The limits that a user sets on means, cases and usage, and the rule for totals."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from eval_compare.core import means
from eval_compare.core.matching.matched import MatchedRuns
from eval_compare.core.matching.metrics import in_reading_order
from eval_compare.core.matching.pairs import Pairs
from eval_compare.core.matching.passing import headline_scores
from eval_compare.core.model import refusals
from eval_compare.core.model.reasons import (
    CasesFell,
    CostRose,
    LatencyRose,
    MeanFell,
    NothingForFloor,
    Reason,
    TotalsFell,
    UnderFloor,
)
from eval_compare.core.model.result import ModelSummary, Shift
from eval_compare.core.model.runs import PASSED, TOLERANCE
from eval_compare.core.rules.accepts import Accepts
from eval_compare.settings import Policy

Lifts = Mapping[tuple[str, str], float]
"""By model and metric, what pooling whole runs adds to the candidate's mean."""


class _OverLimit(NamedTuple):
    worst_case: str
    cases: int
    largest_drop: float


class Limits:
    def __init__(self, runs: MatchedRuns, pairs: Pairs, accepts: Accepts, policy: Policy) -> None:
        self._runs = runs
        self._pairs = pairs
        self._policy = policy
        self._refuse_absent_metrics()
        self._accepted: dict[str, set[int]] = {}
        self._drops: dict[tuple[str, str], dict[int, float]] = {}
        for row, changes in pairs.changes.items():
            for change in changes:
                if change.gain >= 0:
                    continue
                if accepts and accepts.for_row(row, change.metric):
                    self._accepted.setdefault(change.metric, set()).add(row)
                else:
                    subject = (runs.candidate.models[row], change.metric)
                    self._drops.setdefault(subject, {})[row] = -change.gain
        self.over_limit: dict[int, str] = {}
        """The cases that fell too far, each with the metric."""
        self._case_failures = list(self._cases_that_fell())

    def _refuse_absent_metrics(self) -> None:
        found = in_reading_order(self._runs.candidate.outcomes)
        used = self._runs.metrics.rules.names_used_by(found)
        for name, rule in self._policy.metrics.items():
            if name not in used and rule.has_a_limit:
                raise refusals.limit_on_absent_metric(name, found)

    def on_case(self, metric: str, model: str) -> float | None:
        return self._limit("max_case_regression", metric, len(self._pairs.values.get(model, ())))

    def on_mean(self, metric: str, model: str) -> float | None:
        return self._limit("max_regression", metric, len(self._pairs.values.get(model, ())))

    def leaves_to_noise_gate(self, metric: str) -> bool:
        """`max-regression` replaces the noise gate, unless `alpha` is set as well."""
        if self._policy.alpha_is_set:
            return self._policy.alpha > 0
        return self._limit("max_regression", metric, len(self._pairs.metrics)) is None

    def _limit(
        self, gate: Literal["max_regression", "max_case_regression"], metric: str, metrics: int
    ) -> float | None:
        of_metric: float | None = getattr(self._runs.metrics.rules.of(metric), gate)
        general: float | None = getattr(self._policy, gate)
        if of_metric is not None:
            return of_metric
        # A limit meant for a scale of 1 to 5 must not excuse a collapse in the pass rate.
        if metric == PASSED and general != 0 and metrics > 1:
            return None
        return general

    @cached_property
    def shifts(self) -> dict[tuple[str, str], Shift]:
        """By model and metric, without the losses that are accepted."""
        shifts = {}
        for model, values in self._pairs.values.items():
            for metric, paired in values.items():
                kept = paired.without(self._accepted.get(metric, set()))
                if not kept.rows:
                    continue
                moves = self._pairs.moves[model, metric] if kept is paired else kept.moves()
                lower = self._runs.metrics.sign(metric) < 0
                shifts[model, metric] = means.shift(moves, lower_is_better=lower)
        return shifts

    def failures(self, summaries: Sequence[ModelSummary], lifts: Lifts) -> Iterator[Reason]:
        yield from self._means_that_fell(lifts)
        yield from self._case_failures
        for model in self._runs.candidate.cases:
            yield from self._under_floor(model, lifts)
        yield from _usage_rises(CostRose, "cost_usd", self._policy.max_cost_increase, summaries)
        latency_limit = self._policy.max_latency_increase
        yield from _usage_rises(LatencyRose, "latency_ms", latency_limit, summaries)

    def _means_that_fell(self, lifts: Lifts) -> Iterator[Reason]:
        for model, values in self._pairs.values.items():
            for metric in values:
                limit = self.on_mean(metric, model)
                if limit is None or (model, metric) not in self.shifts:
                    continue
                found = means.moved_by(self.shifts[model, metric], lifts.get((model, metric), 0.0))
                if -found.gain > limit + TOLERANCE:
                    yield MeanFell(
                        model=model,
                        metric=metric,
                        baseline=found.baseline,
                        candidate=found.candidate,
                        limit=limit,
                    )

    def _cases_that_fell(self) -> Iterator[Reason]:
        """A total is a mean already, so the limit on means applies to each."""
        for (model, metric), drops in sorted(self._drops.items()):
            on_case, on_mean = self.on_case(metric, model), self.on_mean(metric, model)
            if on_case is not None and (over := self._over(on_case, drops, metric)):
                yield CasesFell(model=model, metric=metric, limit=on_case, **over._asdict())
            has_limit_of_its_own = on_mean is not None and len(self._pairs.rows[model]) > 1
            if has_limit_of_its_own or (on_mean is None and on_case is None):
                totals = {row: drops[row] for row in self._pairs.totals.intersection(drops)}
                if over := self._over(on_mean or 0.0, totals, metric):
                    yield TotalsFell(model=model, metric=metric, limit=on_mean, **over._asdict())

    def _over(self, limit: float, drops: dict[int, float], metric: str) -> _OverLimit | None:
        rows = [row for row, drop in drops.items() if drop > limit + TOLERANCE]
        if not rows:
            return None
        for row in rows:
            self.over_limit.setdefault(row, metric)
        worst = min(rows, key=lambda row: (-drops[row], self._runs.name(row)))
        return _OverLimit(self._runs.name(worst), len(rows), drops[worst])

    def _under_floor(self, model: str, lifts: Lifts) -> Iterator[Reason]:
        general, rules = self._policy.fail_under, self._runs.metrics.rules
        if general is None and all(r.fail_under is None for r in self._policy.metrics.values()):
            return
        found = means.means_of(self._runs.candidate, model)
        if not found:
            yield NothingForFloor(model=model)
            return
        floors: dict[str, float | None] = {}
        if general is not None:
            usable = [metric for metric in found if self._runs.metrics.sign(metric) > 0]
            if not usable:
                raise refusals.floor_without_metric(found)
            floors = dict.fromkeys(headline_scores(usable) or usable, general)
        if self._accepted:
            found = means.means_of(self._runs.candidate, model, self._accepted)
        for metric, value in found.items():
            floor = rules.of(metric).fail_under
            floor = floors.get(metric) if floor is None else floor
            value += lifts.get((model, metric), 0.0)
            if floor is not None and value < floor - TOLERANCE:
                yield UnderFloor(model=model, metric=metric, mean=value, floor=floor)


def _usage_rises(
    kind: type[CostRose], name: str, limit: float | None, summaries: Sequence[ModelSummary]
) -> Iterator[Reason]:
    if limit is None or not summaries:
        return
    shifts = {summary.model: summary.usage[name] for summary in summaries if name in summary.usage}
    if not shifts:
        recorded = sorted({other for summary in summaries for other in summary.usage})
        raise refusals.limit_without_usage(kind.gate or "", name, recorded)
    for model, found in shifts.items():
        if found.candidate > found.baseline * (1 + limit / 100 + TOLERANCE):
            yield kind(
                model=model,
                metric=name,
                baseline=found.baseline,
                candidate=found.candidate,
                limit_percent=limit,
            )
