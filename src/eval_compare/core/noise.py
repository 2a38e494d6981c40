"""The noise gate: is the candidate worse than the base branch's own runs explain?"""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from eval_compare.core.align import Aligned, Values, earlier_values
from eval_compare.core.history import Record, Spell, at_present_level, shared_spells
from eval_compare.core.keyed import Keyed, Lineup
from eval_compare.core.permutation import Loss, across_runs, across_trials, p_value
from eval_compare.core.result import Noise
from eval_compare.core.runs import PASSED, differing, pick, scored
from eval_compare.errors import plural, quote

_SPENT = 0.8
"""With history, the rest of alpha pays for choosing which runs to leave out as real changes."""


class Past(NamedTuple):
    """One model and metric on the base branch. Values are signed so that higher is better."""

    runs: list[Values]
    spells: set[Spell]

    def record(self, index: int) -> Record:
        return tuple([run[index] for run in self.runs])


def pasts_of(lineup: Lineup, aligned: Aligned) -> dict[str, Past]:
    pasts = {}
    for metric, earlier in earlier_values(lineup, aligned).items():
        runs = [
            _signed(run, lineup.directions.sign(metric))
            for run in (aligned.baseline[metric], *earlier)
        ]
        pasts[metric] = Past(
            runs, shared_spells(Counter(zip(*runs, strict=True))) if earlier else set()
        )
    return pasts


def _signed(values: Values, sign: int) -> Values:
    return values if sign > 0 else [None if value is None else -value for value in values]


class _Test(NamedTuple):
    p: float
    model: str
    metric: str


def noise_gate(
    lineup: Lineup,
    models: Sequence[tuple[Aligned, dict[str, Past]]],
    metrics: Collection[str],
    alpha: float,
) -> Noise | None:
    if not alpha or not metrics or all(len(own.aggregates) == len(own.keys) for own, _ in models):
        return None
    tests = []
    orders = 2
    for aligned, pasts in models:
        for metric in metrics:
            values = _signed(list(aligned.candidate[metric]), lineup.directions.sign(metric))
            for index in aligned.aggregates:
                values[index] = None
            losses = []
            for index, loss, ways in _trial_losses(lineup, aligned, metric, pasts[metric]):
                values[index], orders = None, max(orders, ways)
                losses += [(loss, 1)] if loss else []
            p, smallest = p_value([*losses, *_run_losses(values, pasts[metric])])
            # A test that could never be significant need not use up any of alpha.
            if smallest <= alpha:
                tests.append(_Test(p, aligned.model, metric))
    tests.sort()
    base_runs = max(len(past.runs) for _, pasts in models for past in pasts.values())
    # Simes's rule: one error rate for all tests, which costs little when metrics move together.
    combined = min([1.0, *(test.p * len(tests) / rank for rank, test in enumerate(tests, 1))])
    overall = min(1.0, combined / _SPENT) if base_runs > 1 else combined
    cases = max(len(aligned.keys) - len(aligned.unscored) for aligned, _ in models)
    needed = math.ceil(math.log(alpha) / -math.log(max(orders, base_runs + 1)))
    exceeded = overall <= alpha
    too_small = not exceeded and needed > cases / 4
    basis = "no earlier runs" if base_runs == 1 else f"{base_runs} runs of the base branch"
    if exceeded:
        odds = "under 0.1%" if overall < 0.001 else f"at most {overall:.1%}"
        _, model, metric = tests[0]
        whose = f" of {quote(model)}" if len(models) > 1 else ""
        what = (
            f"More cases{whose} broke"
            if metric == PASSED
            else f"Cases{whose} got worse on {quote(metric)} by more"
        )
        summary = f"{what} than noise explains. An unchanged system looks this bad {odds} of the time, given {basis}."
    elif too_small:
        summary = (
            f"With {plural(cases, 'case')} and {basis}, the suite is too small to tell a regression "
            f"from noise: at least {needed} would have to break."
        )
    else:
        summary = f"The changes are within what noise explains, given {basis}."
    return Noise(float(f"{overall:.4g}"), exceeded, base_runs, too_small, summary)


def _run_losses(candidate: Values, past: Past) -> Iterator[tuple[Loss, int]]:
    # Only the cases that moved at some time can say anything, and in a large suite they are few.
    moved = sorted(set[int]().union(*(differing(candidate, run) for run in past.runs)))
    for values, cases in Counter(
        zip(*(pick(run, moved) for run in (candidate, *past.runs)), strict=True)
    ).items():
        now, record = values[0], values[1:]
        if now is None:
            continue
        if past.spells:
            present = at_present_level(record, past.spells)
            # Repairing what the base branch broke is a fix, and fixes do not offset regressions.
            if len(present) < len(record) and now > max(scored(present)) and now >= _middle(record):
                continue
            record = present
        if loss := across_runs(now, scored(record)):
            yield loss, cases


def _middle(record: Record) -> float:
    known = scored(record)
    return (min(known) + max(known)) / 2


def _trial_losses(
    lineup: Lineup, aligned: Aligned, metric: str, past: Past
) -> list[tuple[int, Loss | None, int]]:
    """The cases whose trials can be ordered in more ways than their runs, and so say more."""
    candidate, baseline = lineup.runs[:2]
    if not candidate.trials and not baseline.trials:
        return []
    sign = lineup.directions.sign(metric)

    def trials(run: Keyed, row: int) -> list[float]:
        return [
            sign * value
            for value in scored(pick(run.trial_outcomes[metric], run.trials.get(row, [row])))
        ]

    found = []
    vary = moves_by_itself = False
    for index, value in enumerate(aligned.candidate[metric]):
        if value is None:
            continue
        now, was = (
            trials(candidate, aligned.candidate_rows[index]),
            trials(baseline, aligned.baseline_rows[index]),
        )
        record = scored(at_present_level(past.record(index), past.spells))
        vary = vary or min(now) < max(now) or min(was) < max(was)
        moves_by_itself = moves_by_itself or min(now) > max(was) or min(record) < max(record)
        if (ways := math.comb(len(now) + len(was), len(now))) > len(record) + 1:
            found.append((index, across_trials(now, was, record[1:]), ways))
    # Trials that never disagree, where whole runs do, are cached copies of one trial.
    return found if vary or not moves_by_itself else []
