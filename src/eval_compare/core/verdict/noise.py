"""The noise gate: is the candidate worse than the base branch's own runs explain?"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.arrays import Bools, Ints
from eval_compare.core.model.grid import Grid
from eval_compare.core.model.reasons import NOISE_GATE, Effect, Reason, doubt, failed_gate, note
from eval_compare.core.model.result import Noise
from eval_compare.core.verdict.breaks import BreakTest, judge_breaks, lone_breaks, most_cases_broke
from eval_compare.core.verdict.changes import Changes
from eval_compare.core.verdict.falls import Fall, find_falls, worst_fall
from eval_compare.core.verdict.groups import Groups, breaks_needed, groups_of
from eval_compare.core.verdict.tries import Runs, Tries
from eval_compare.core.verdict.usual import Usuals

_REVIEW_CHANCE = 0.175
"""A candidate is worth a review where an unchanged system looks as bad this often, or less."""
_REVIEW_ODDS = 2.5
"""Or where the odds are this high that it broke something."""
_FALLS_SHARE = 0.2
"""Of alpha, for the test across the board. The rest is for the test for broken cases."""
_MOST_LESSER = 10
"""How many lesser drops are named, where they and not clear breaks fail the test."""


@dataclass(frozen=True, kw_only=True)
class NoiseTests:
    reasons: list[Reason]
    effects: Ints
    """By case, the effect of the test for broken cases that it adds to."""
    points: Ints
    """By case, its loss."""
    summary: Noise | None
    groups: Groups


@dataclass(frozen=True)
class _Gate:
    """The two tests on some of the grids."""

    suite: Suite
    usuals: Usuals
    tries: Tries
    groups: Groups
    grids: list[Grid]
    falls: list[Fall]

    def breaks(self, runs: Runs) -> BreakTest:
        return judge_breaks(self.suite, self.usuals, self.groups, self._ours(runs))

    def chance(self, test: BreakTest) -> float:
        """Returns the test's chance, to hold against alpha."""
        return min(1.0, test.chance / (1 - _FALLS_SHARE if self.falls else 1))

    def failure(self, runs: Runs, test: BreakTest) -> Reason | None:
        if most := most_cases_broke(self.suite, self.tries, self._ours(runs)):
            return most
        if self.chance(test) < self.suite.policy.alpha:
            return failed_gate("cases-broke", gate=NOISE_GATE, group=test.group)
        return None

    def _ours(self, runs: Runs) -> Runs:
        return {grid: runs[grid] for grid in self.grids}


def judge_noise(suite: Suite, usuals: Usuals, changes: Changes, tries: Tries) -> NoiseTests:
    nothing = np.zeros(len(suite.cases), np.intp)
    if not usuals:
        return NoiseTests(reasons=[], effects=nothing, points=nothing, summary=None, groups={})
    groups = groups_of(suite)

    def gate_on(grids: list[Grid]) -> tuple[_Gate, BreakTest]:
        gate = _Gate(suite, usuals, tries, groups, grids, find_falls(suite, usuals, groups, grids))
        return gate, gate.breaks(tries.deciding)

    # Every metric can ask for a review, and only some may block.
    everything, test = gate_on(list(usuals))
    gated = [grid for grid in usuals if grid.limits.has_noise_gate]
    gate, gated_test = gate_on(gated) if 0 < len(gated) < len(usuals) else (everything, test)

    lone, in_base_runs = lone_breaks(suite, tries)
    still_lone = lone & tries.broke_in(tries.deciding)
    stand_out = still_lone & (lone.sum() > max(in_base_runs))
    if tries.odds_that_stand >= _REVIEW_ODDS:
        broke = tries.broke_in(tries.deciding)
        stand_out |= broke & (tries.weights >= tries.weights.max(where=broke, initial=0) - 1)
    of_breaks = None
    if gated:
        of_breaks = gate.failure(tries.deciding, gated_test) or _of_whole_runs(gate)
    if of_breaks and of_breaks.effect is Effect.BLOCK:
        named = _named(tries, gate, gated_test, of_breaks)
    elif test.chance <= _REVIEW_CHANCE:
        of_breaks = doubt("many-drops", group=test.group)
        named = stand_out | _named(tries, everything, test, of_breaks)
    else:
        of_breaks = doubt("many-drops", group=None) if stand_out.any() else of_breaks
        named = stand_out

    found = [*filter(None, [of_breaks, _of_falls(suite, gate.falls if gated else [], everything)])]
    summary = None
    if gated:
        chance = min(gate.chance(gated_test), _falls_chance(gate.falls))
        exceeded = any(reason.effect is Effect.BLOCK for reason in found)
        summary = _summary(suite, changes, chance, exceeded, int(still_lone.sum()), in_base_runs)
    return NoiseTests(
        reasons=[*found, *_where_it_is_off(suite, usuals)],
        effects=named * (of_breaks.effect if of_breaks else 0),
        points=test.points,
        summary=summary,
        groups=groups,
    )


def _of_whole_runs(gate: _Gate) -> Reason | None:
    """Returns a notice if several whole runs fail the test.

    Where each run breaks other cases, every case recovers, and the system is still worse.
    """
    whole_runs = gate.suite.whole_runs
    if len(whole_runs) == 1:
        return None
    blocked = low = 0
    for run in whole_runs:
        runs = {grid: np.full(len(grid.cases), run) for grid in gate.grids}
        test = gate.breaks(runs)
        fails = gate.failure(runs, test) is not None
        blocked += fails
        low += fails or test.chance <= _REVIEW_CHANCE
    if blocked and 2 * low > len(whole_runs):
        return failed_gate("cases-broke", gate=NOISE_GATE, group=None)
    return doubt("blocked-earlier", runs=blocked, of=len(whole_runs)) if blocked > 1 else None


def _named(tries: Tries, gate: _Gate, test: BreakTest, reason: Reason) -> Bools:
    """Returns the cases that clearly broke, and the next worst if the test fails without those."""
    broke = tries.broke_in({grid: tries.deciding[grid] for grid in gate.grids})
    if reason.code == "most-cases-broke":
        return broke
    named: Bools = broke & (tries.record.bad == 0)
    if not named[test.cases].any() or test.chance_without(named) < gate.suite.policy.alpha:
        lesser = test.cases[(test.points[test.cases] > 0) & ~named[test.cases]]
        named[lesser[np.argsort(-test.points[lesser], kind="stable")[:_MOST_LESSER]]] = True
    return named


def _falls_chance(falls: list[Fall]) -> float:
    """Returns the chance of the worst lasting fall, to hold against alpha."""
    return worst_fall(falls, only_lasting=True)[0] / _FALLS_SHARE if falls else 1.0


def _of_falls(suite: Suite, gated: list[Fall], everything: _Gate) -> Reason | None:
    if _falls_chance(gated) < suite.policy.alpha:
        _, fall = worst_fall(gated, only_lasting=True)
        return failed_gate("scores-fell", gate=NOISE_GATE, **_facts_of(fall))
    if everything.falls:
        chance, fall = worst_fall(everything.falls, only_lasting=False)
        if chance <= _REVIEW_CHANCE * _FALLS_SHARE:
            return doubt("scores-may-have-fallen", **_facts_of(fall))
    return None


def _facts_of(fall: Fall) -> dict[str, Any]:
    group = fall.group
    return {
        "group": group,
        "model": group.name if group and group.kind == "model" else None,
        "metric": fall.metric,
        "usual": fall.usual,
        "candidate": fall.candidate,
    }


def _where_it_is_off(suite: Suite, usuals: Usuals) -> Iterator[Reason]:
    if off := sorted({grid.metric for grid in usuals if not grid.limits.has_noise_gate}):
        yield note("noise-gate-off", names=tuple(off), alpha=suite.policy.alpha)


def _summary(
    suite: Suite,
    changes: Changes,
    chance: float,
    exceeded: bool,
    broke: int,
    in_base_runs: list[int],
) -> Noise:
    cases = suite.cases.most_of_one_model(changes.is_compared)
    has_history = suite.usable_base_runs > 1
    return Noise(
        p_value=float(f"{chance:.4g}"),
        exceeded=exceeded,
        base_runs=suite.usable_base_runs,
        broke=broke,
        broke_in_base_runs=(min(in_base_runs), max(in_base_runs)) if has_history else None,
        cases=cases,
        breaks_needed=breaks_needed(suite),
        too_small=not exceeded and breaks_needed(suite) > cases / 4,
    )
