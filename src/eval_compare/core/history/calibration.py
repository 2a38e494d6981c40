"""Replaying a team's own runs against each other, to see what their settings would have done."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from eval_compare.core.history.planting import planted, victims
from eval_compare.core.matching.match import Rules, Runs, match
from eval_compare.core.matching.passing import headline_scores
from eval_compare.core.matching.suite import Suite
from eval_compare.core.model import refusals
from eval_compare.core.model.arrays import Bools, Ints, row_highest, row_lowest, where
from eval_compare.core.model.grid import BASELINE
from eval_compare.core.model.reasons import Effect
from eval_compare.core.model.runs import PASSED, TOLERANCE, Run
from eval_compare.core.verdict.attempts import Attempt
from eval_compare.core.verdict.judge import Verdict, judge
from eval_compare.core.verdict.usual import Usuals, learn_usual
from eval_compare.settings import Policy

_RECHECKS = 4
RUNS_FOR_RECHECKS = 1 + _RECHECKS + 3
"""The candidate, its rechecks, and three base runs."""

_SIZES = (1, 2, 3, 5, 8, 12, 20, 30, 50, 100, 200, 500, 1000, 5000)
_RELIABLY = 0.8
_PLANTED_CASES = 200_000
"""Replays per size shrink as the suite grows, to about this many cases in all."""


class FlakyCase(Struct, frozen=True):
    case_id: str
    model: str
    flips: int
    values: list[float]


class Catch(Struct, frozen=True):
    broken: int
    caught: int
    tries: int


class Replay(Struct, frozen=True):
    """How the gate did, with or without rechecks."""

    verdicts: Counter[str]
    causes: Counter[str]
    """Of the blocks: gates by name, and kinds of finding."""
    extra_share: float
    """The case runs that rechecks took, as a share of one run."""
    catches: list[Catch]

    @property
    def reliable_from(self) -> int | None:
        """Returns the smallest break that was caught four times in five."""
        sizes = (catch.broken for catch in self.catches if catch.caught >= _RELIABLY * catch.tries)
        return next(sizes, None)


class Calibration(Struct, frozen=True):
    runs: int
    cases: int
    metric: str
    one_run: Replay
    with_rechecks: Replay | None
    flaky: list[FlakyCase]
    left_out: dict[str, str]
    """The runs that could not be used, each with the problem."""


def calibrate(runs: Sequence[Run], policy: Policy) -> Calibration:
    """Replays each run as the candidate, with the next as its baseline and the rest as history."""
    if len(runs) < 2:
        raise refusals.too_few_runs()
    rules = Rules(policy.model_copy(update={"accept": ()}))
    first = _in_turn(runs, 0, rules)
    usable = [run for run, rows in zip(runs, first.runs, strict=True) if rows.run.tables]
    turns = [_in_turn(usable, turn, rules) for turn in range(len(usable))]
    one_run = _replay(turns, rechecks=0)
    metrics = first.candidate.run.metrics
    metric = PASSED if PASSED in metrics else headline_scores(sorted(metrics))[0]
    unusable = [notice.facts for notice in first.notes if notice.code == "history-run-unusable"]
    return Calibration(
        runs=len(turns),
        cases=_size(first),
        metric=metric,
        one_run=one_run,
        with_rechecks=_replay(turns, _RECHECKS) if len(turns) >= RUNS_FOR_RECHECKS else None,
        flaky=_flaky(first, metric),
        left_out={facts.run: facts.problem for facts in unusable},
    )


def _in_turn(runs: Sequence[Run], turn: int, rules: Rules) -> Suite:
    candidate, baseline, *history = [*runs[turn:], *runs[:turn]]
    return match(Runs(candidate=candidate, baseline=baseline, history=history), rules)


def _size(suite: Suite) -> int:
    return suite.cases.most_of_one_model(suite.candidate.has)


class _Outcome(NamedTuple):
    verdict: Verdict
    case_runs: int
    """How many the rechecks took."""


def _replay(turns: list[Suite], rechecks: int) -> Replay:
    tries = max(5, min(40, _PLANTED_CASES // (_size(turns[0]) * len(turns))))
    sizes = [size for size in _SIZES if size <= max(1, _size(turns[0]) // 2)]
    generator = np.random.default_rng(0)
    verdicts: Counter[str] = Counter()
    causes: Counter[str] = Counter()
    extra = 0
    smallest_caught = []
    for number, turn in enumerate(turns):
        # The oldest runs serve as the rechecks.
        kept = range(BASELINE, len(turn.runs) - rechecks)
        suite = replace(turn, base_runs=kept, rechecks=range(kept.stop, len(turn.runs)))
        usuals = learn_usual(suite)
        unchanged = _settle(suite, usuals, suite.no_cases())
        verdicts[unchanged.verdict.recommendation] += 1
        causes.update(_causes(suite, unchanged.verdict))
        extra += unchanged.case_runs
        for _ in range(number, tries, len(turns)):
            smallest_caught.append(
                _smallest_caught(suite, usuals, victims(suite, generator), sizes)
            )
    return Replay(
        verdicts=verdicts,
        causes=causes,
        extra_share=extra / sum(int(turn.candidate.has.sum()) for turn in turns),
        catches=list(_catches(sizes, smallest_caught)),
    )


def _smallest_caught(suite: Suite, usuals: Usuals, in_order: Ints, sizes: list[int]) -> float:
    """Breaks more and more cases, until that blocks. Returns infinity where it never does."""
    is_broken = suite.no_cases()
    for size in sizes:
        is_broken[in_order[:size]] = True
        if _settle(suite, usuals, is_broken).verdict.recommendation == "block":
            return size
    return math.inf


def _catches(sizes: list[int], smallest_caught: list[float]) -> Iterator[Catch]:
    """Yields how often a break of each size is caught.

    A break counts as caught where a part of it is.
    """
    for size in sizes:
        caught = sum(smallest <= size for smallest in smallest_caught)
        yield Catch(size, caught, len(smallest_caught))
        if caught == len(smallest_caught):
            return


def _settle(suite: Suite, usuals: Usuals, is_broken: Bools) -> _Outcome:
    """Judges the suite with some cases broken, and rechecks its suspects while there are any."""
    is_run = np.ones((len(suite.cases), len(suite.runs)), bool)
    is_run[:, suite.rechecks] = False
    for run in [*suite.rechecks, None]:
        grids = {grid: planted(grid, suite.try_runs, is_broken, is_run) for grid in suite.grids}
        now = replace(suite, grids=list(grids.values()))
        verdict = judge(now, {grids[grid]: usuals[grid] for grid in usuals}, Attempt())
        if run is None or not verdict.suspects:
            break
        is_run[verdict.suspects, run] = True
    return _Outcome(verdict, int(is_run[:, suite.rechecks].sum()))


def _causes(suite: Suite, verdict: Verdict) -> set[str]:
    causes = {notice.gate for notice in verdict.notices if notice.gate}
    blocking = [case for case, found in verdict.findings.items() if found.effect is Effect.BLOCK]
    if suite.ratings.is_serious[blocking].any():
        causes.add("serious case")
    elif blocking and not causes:
        causes.add("confirmed case")
    return causes


def _flaky(suite: Suite, metric: str) -> list[FlakyCase]:
    found = []
    for grid in suite.grids:
        moves = row_highest(grid.values) - row_lowest(grid.values) > TOLERANCE
        for row in where(moves & suite.candidate.has[grid.cases] & (grid.metric == metric)):
            values = grid.unsigned(grid.values[row, np.isfinite(grid.values[row])])
            flips = int((abs(np.diff(values)) > TOLERANCE).sum())
            name = suite.cases.name(grid.cases[row])
            found.append(FlakyCase(name, grid.model, flips, values.tolist()))
    return sorted(found, key=_flakiest_first)


def _flakiest_first(case: FlakyCase) -> tuple[float, int, str, str]:
    return min(case.values) - max(case.values), -case.flips, case.case_id, case.model
