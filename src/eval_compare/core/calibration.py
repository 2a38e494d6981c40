"""Replaying a team's own runs against each other, to see what their settings would have done."""

import random
from collections import Counter
from collections.abc import Sequence
from datetime import date
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from eval_compare.core.compare import judge
from eval_compare.core.keyed import Keyed, Lineup, line_up
from eval_compare.core.metrics import headline_scores
from eval_compare.core.result import base_record
from eval_compare.core.runs import PASSED, TOLERANCE, Column, Run, differing, pick, scored
from eval_compare.errors import EvalCompareError
from eval_compare.settings import Policy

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


class Calibration(Struct, frozen=True):
    runs: int
    cases: int
    metric: str
    verdicts: dict[str, int]
    causes: dict[str, int]
    flaky: list[FlakyCase]
    catches: list[Catch]
    reliable_from: int | None
    """The smallest break that was caught four times in five."""
    warnings: list[str]


def calibrate(runs: Sequence[Run], policy: Policy, today: date) -> Calibration:
    """Each run in turn is the candidate, the next its baseline, and the rest the history."""
    policy = policy.model_copy(update={"accept": ()})
    lineup = line_up(runs, policy) if len(runs) > 1 else None
    if lineup is None or len(lineup.runs) < 2:
        raise EvalCompareError(
            "usage", "Calibrating takes at least two runs.", "Five or more give useful figures."
        )
    turns = [
        replace(lineup, runs=lineup.runs[turn:] + lineup.runs[:turn])
        for turn in range(len(lineup.runs))
    ]
    verdicts: Counter[str] = Counter({"block": 0, "review": 0, "pass": 0})
    causes: Counter[str] = Counter()
    for turn in turns:
        comparison = judge(turn, policy, today)
        verdicts[comparison.verdict.recommendation] += 1
        causes.update({failure.gate for failure in comparison.gate_failures})
        cases = comparison.cases
        causes.update(
            ["serious case"]
            * any(pair.blocks for pair in (*cases.regressed, *cases.removed, *cases.unscored))
        )

    first = lineup.runs[0]
    metric = PASSED if PASSED in first.outcomes else headline_scores(first.outcomes)[0]
    size = max(map(len, first.cases.values()))
    tries = max(5, min(40, _PLANTED_CASES // (size * len(turns))))
    catches: list[Catch] = []
    generator = random.Random(0)
    for broken in (count for count in _SIZES if count <= max(1, size // 2)):
        planted = (
            _broken(turns[attempt % len(turns)], metric, broken, generator)
            for attempt in range(tries)
        )
        caught = sum(
            judge(turn, policy, today).verdict.recommendation == "block" for turn in planted
        )
        catches.append(Catch(broken, caught, tries))
        if caught == tries:
            break
    return Calibration(
        runs=len(turns),
        cases=size,
        metric=metric,
        verdicts=dict(verdicts),
        causes=dict(sorted(causes.items())),
        flaky=_flaky(replace(lineup, runs=[first, *lineup.runs]), metric),
        catches=catches,
        reliable_from=next(
            (own.broken for own in catches if own.caught >= _RELIABLY * own.tries), None
        ),
        warnings=lineup.notes,
    )


def _flaky(lineup: Lineup, metric: str) -> list[FlakyCase]:
    found = []
    for model, rows in lineup.runs[0].cases.items():
        for key in rows:
            values = base_record(lineup, model, key, metric)
            if flips := sum(abs(first - second) > TOLERANCE for first, second in pairwise(values)):
                found.append(FlakyCase(lineup.naming.name(key), model, flips, values))
    return sorted(
        found,
        key=lambda own: (min(own.values) - max(own.values), -own.flips, own.case_id, own.model),
    )


def _broken(lineup: Lineup, metric: str, count: int, generator: random.Random) -> Lineup:
    """The candidate with some cases that were good in the baseline at their worst, on one model."""
    candidate, baseline = lineup.runs[:2]
    model = generator.choice(sorted(candidate.cases.keys() & baseline.cases.keys()))
    sign = lineup.directions.sign(metric)
    keys = sorted(candidate.cases[model].keys() & baseline.cases[model].keys())
    before = pick(
        baseline.outcomes.get(metric) or [None] * len(baseline.labels),
        [baseline.cases[model][key] for key in keys],
    )
    worst = _worst(candidate, metric, sign)
    good = [
        keys[index]
        for index in differing(before, [worst] * len(keys))
        if scored(before[index : index + 1])
    ]
    rows = [candidate.cases[model][key] for key in generator.sample(good, min(count, len(good)))]
    rows = [trial for row in rows for trial in candidate.trials.get(row, [row])]

    def planted(columns: dict[str, Column]) -> dict[str, Column]:
        changed = {name: list(column) for name, column in columns.items()}
        for name, column in changed.items():
            value = _worst(candidate, name, lineup.directions.sign(name))
            for row in rows:
                column[row] = None if column[row] is None else value
        return dict(changed)

    broken = replace(
        candidate,
        outcomes=planted(candidate.outcomes),
        trial_outcomes=planted(candidate.trial_outcomes),
    )
    return replace(lineup, runs=[broken, *lineup.runs[1:]])


def _worst(run: Keyed, metric: str, sign: int) -> float:
    values = scored(run.trial_outcomes.get(metric, ()))
    if sign < 0:
        return max(values, default=0.0)
    # A suite in which nothing fails does not show the bottom of its scale.
    return 0.0 if metric == PASSED or len(set(values)) < 2 else min(values)
