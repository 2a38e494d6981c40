"""The one place that gives each case its kind."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.arrays import ABSENT, Bools, from_each_row, where
from eval_compare.core.model.findings import Finding, Kind, Tally
from eval_compare.core.model.reasons import Effect
from eval_compare.core.verdict.changes import Changes
from eval_compare.core.verdict.limits import OverLimits
from eval_compare.core.verdict.lost import Lost
from eval_compare.core.verdict.noise import NoiseTests
from eval_compare.core.verdict.serious import judge_serious
from eval_compare.core.verdict.tries import Tries
from eval_compare.core.verdict.untested import dropped_totals, new_failures

Findings = dict[int, Finding]
"""By case."""

BLOCK, REVIEW, NONE = Effect.BLOCK, Effect.REVIEW, Effect.NONE


class _Rule(NamedTuple):
    kind: Kind
    effect: Effect
    cases: Bools
    metrics: dict[int, str] | None = None
    """By case. None where the rule is about the tries on the case's worst metric."""


def decide(
    suite: Suite,
    changes: Changes,
    limits: OverLimits,
    lost: Lost,
    tries: Tries,
    noise: NoiseTests,
) -> Findings:
    """Returns each case's finding, by the first rule that holds for it."""

    def listed(kind: Kind, effect: Effect, metrics: dict[int, str]) -> _Rule:
        return _Rule(kind, effect, _mask(suite, metrics), metrics)

    worst = tries.worst
    serious = judge_serious(suite, tries)
    broke = tries.broke_in(tries.deciding)
    # A recheck that gave only errors must not leave a break standing as noise.
    is_unchecked = suite.has_error()[:, suite.rechecks].any(axis=1) & (worst.tries == 1)
    is_in_doubt = broke & (tries.was_fixed | (is_unchecked & (tries.record.bad == 0)))
    is_in_doubt |= broke & _fell_furthest_by_far(suite, tries)
    was_suspect = tries.was_mostly_good | suite.ratings.is_serious
    became_serious = changes.still_fails & suite.ratings.became_serious & ~suite.waived.edit
    rules = [
        _Rule(Kind.CONFIRMED, BLOCK, tries.is_confirmed),
        _Rule(Kind.CONFIRMED, BLOCK, tries.keeps_erroring > 0, {}),
        _Rule(Kind.SERIOUS_BROKE, BLOCK, serious.broke),
        _Rule(Kind.SERIOUS_FELL, BLOCK, serious.fell),
        _Rule(Kind.SERIOUS_LOST, BLOCK, lost.is_serious_loss, {}),
        listed(Kind.OVER_LIMIT, BLOCK, limits.cases),
        _Rule(Kind.FAILED_AGAIN, REVIEW, tries.failed_again),
        _Rule(Kind.SERIOUS_UNSTEADY, REVIEW, serious.is_unsteady),
        _Rule(Kind.BROKE, BLOCK, noise.effects == BLOCK),
        _Rule(Kind.DROPPED, REVIEW, _dropped(suite, tries) & ~changes.passes_more),
        listed(Kind.DROPPED, REVIEW, dropped_totals(suite, changes)),
        _Rule(Kind.BROKE, REVIEW, (noise.effects == REVIEW) | is_in_doubt),
        _Rule(Kind.OUTSIDE, REVIEW, tries.is_outside),
        listed(Kind.NEW_FAILURE, REVIEW, new_failures(suite)),
        _Rule(Kind.LOST, REVIEW, lost.lacks_results, {}),
        _Rule(
            Kind.EDITED, REVIEW, _mask(suite, _edits_that_are_news(suite)) & ~suite.waived.edit, {}
        ),
        _Rule(Kind.BECAME_SERIOUS, REVIEW, became_serious & ~suite.accepts.whole_cases(), {}),
        _Rule(Kind.BROKE, NONE, broke & (tries.record.bad == 0)),
        _Rule(
            Kind.CLEARED, NONE, was_suspect & (worst.failed > 0) & (2 * worst.failed <= worst.tries)
        ),
    ]
    first_rules = np.select([rule.cases for rule in rules], range(len(rules)), ABSENT)

    findings = {}
    for case in where(first_rules != ABSENT):
        kind, effect, _, metrics = rules[first_rules[case]]
        # Whatever its kind, a case that adds to a failed noise gate has that gate's effect.
        effect = max(effect, Effect(noise.effects[case]))
        if metrics is None:
            findings[case] = _on_worst_metric(case, kind, effect, tries)
        else:
            errors = int(tries.keeps_erroring[case])
            tally = Tally(errors, errors) if errors else None
            findings[case] = Finding(kind, effect, metrics.get(case), tally=tally)
    return findings


def _on_worst_metric(case: int, kind: Kind, effect: Effect, tries: Tries) -> Finding:
    worst, on_base = tries.worst, tries.on_base
    base_tally = Tally(int(on_base.bad[case]), int(on_base.bad[case] + on_base.good[case]))
    tally = Tally(int(worst.failed[case]), int(worst.tries[case]))
    return Finding(
        kind,
        effect,
        metric=worst.metric[case],
        usual=float(worst.usual[case]),
        tally=tally if tally.failed and tally.tries > 1 else None,
        base_tally=base_tally if base_tally.tries and tally.failed else None,
    )


def in_order(findings: Findings, suite: Suite, tries: Tries, noise: NoiseTests) -> Findings:
    """Returns the findings by how much each adds to the verdict."""
    weights = np.where(tries.here.bad > 0, tries.weights.round(6), -np.inf).tolist()
    points, depths = noise.points.tolist(), tries.worst.depth.tolist()

    def weightiest_first(case: int) -> tuple[object, ...]:
        finding, level = findings[case], suite.ratings.levels[case]
        return (
            -finding.effect,
            not level.serious,
            finding.kind is not Kind.CONFIRMED,
            -weights[case],
            -points[case],
            -level.rank,
            -depths[case],
            suite.cases.keys[case],
        )

    return {case: findings[case] for case in sorted(sorted(findings), key=weightiest_first)}


def _mask(suite: Suite, cases: Iterable[int]) -> Bools:
    mask = suite.no_cases()
    mask[list(cases)] = True
    return mask


def _dropped(suite: Suite, tries: Tries) -> Bools:
    dropped = suite.no_cases()
    for marks in tries.marks.values():
        dropped[marks.grid.cases] |= from_each_row(marks.dropped, tries.deciding[marks.grid])
    return dropped


def _fell_furthest_by_far(suite: Suite, tries: Tries) -> Bools:
    """Returns the cases that fell twice as far as any does in the base runs.

    The tests count a case once, so in a short history another's slight dip can outweigh it.
    """
    fell = suite.no_cases()
    for grid, marks in tries.marks.items():
        drops = marks.usual.mean - from_each_row(grid.values, tries.deciding[grid])
        if marks.usual.largest_drop > marks.usual.rounding:
            fell[grid.cases] |= drops > 2 * marks.usual.largest_drop
    return fell


def _edits_that_are_news(suite: Suite) -> Iterable[int]:
    """Yields the edited cases that are not accepted.

    An edit that many cases share is accepted by an entry for any one metric.
    """
    for case, edits in suite.edits.by_case.items():
        is_shared = all(edit in suite.edits.shared for edit in edits)
        if not suite.accepts.find(case) and not (is_shared and case in suite.accepts.by_case):
            yield case
