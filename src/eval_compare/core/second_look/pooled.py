"""The tests against noise, over every whole run of the candidate.

Rechecks of some cases pick the worst ones, so they never count towards a mean.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

from eval_compare.core.first_look import FirstLook
from eval_compare.core.model.columns import mean, pick
from eval_compare.core.model.reasons import (
    BlockedEarlier,
    CasesBroke,
    Effect,
    ManyDrops,
    Reason,
)
from eval_compare.core.model.result import Noise
from eval_compare.core.rules.noise import REVIEW_CHANCE, Subject
from eval_compare.core.second_look.seen import WholeRun

_NARROW = 0.05
"""Of alpha."""

_LOW = 1.0
"""Standard errors below the usual level."""


class Pooled:
    def __init__(self, look: FirstLook, runs: Sequence[WholeRun], cleared: Collection[int]) -> None:
        """The first of `runs` is the first look."""
        self._look = look
        self._runs = runs
        self._cleared = cleared
        first = runs[0]
        falls = {
            subject: mean([run.falls.get(subject, 0.0) for run in runs])
            for subject in sorted(set().union(*(run.falls for run in runs)))
        }
        # One bad run among good ones, as in an outage, is worth a review and no more.
        self._falls = {
            subject: errors if _most_runs_are_low(subject, runs) else 0.0
            for subject, errors in falls.items()
        }
        deltas = _means(first.deltas, [run.deltas for run in runs]) if len(runs) > 1 else {}
        self.lifts = {subject: delta - first.deltas[subject] for subject, delta in deltas.items()}
        self._breaks_chance = look.noise.breaks_chance(cleared) if cleared else first.breaks_chance
        breaks = list(self._break_reasons())
        self.breaks = max((reason.effect for reason in breaks), default=Effect.NONE)
        self.reasons = [*breaks, *look.noise.fall_reasons(self._falls, falls, self.lifts)]

    def _break_reasons(self) -> Iterator[Reason]:
        noise = self._look.noise
        blocked = sum(run.blocks for run in self._runs)
        # Where each run breaks other cases, every case recovers, and the system is still worse.
        low = sum(run.blocks or run.breaks_chance <= REVIEW_CHANCE for run in self._runs)
        stays_worse = blocked > 0 and low > 1 and 2 * low > len(self._runs)
        if most := next(noise.most_cases_broke(self._cleared), None):
            yield most
        elif self._breaks_chance < noise.alpha or stays_worse:
            yield CasesBroke()
        elif noise.breaks.chance(REVIEW_CHANCE, self._cleared) <= REVIEW_CHANCE:
            yield ManyDrops()
        elif blocked > 1:
            yield BlockedEarlier(runs=blocked, of=len(self._runs))

    @property
    def may_be_a_bad_run(self) -> bool:
        """Whether the only whole run may have met a provider's bad hour.

        Many cases broke in it, or its scores fell by little more than noise explains.
        """
        noise = self._look.noise
        fall = noise.gated_fall(self._falls)
        is_narrow = fall is not None and _NARROW * noise.alpha < fall.chance < noise.alpha
        return len(self._runs) == 1 and (self._runs[0].blocks or is_narrow)

    def summary(self) -> Noise | None:
        noise = self._look.noise
        if not noise.gated:
            return None
        fall = noise.gated_fall(self._falls)
        chance = min(self._breaks_chance, fall.chance if fall else 1.0)
        exceeded = any(reason.effect is Effect.BLOCK for reason in self.reasons)
        in_base_runs = noise.breaks.total.broken_by_run[1:]
        pairs = self._look.pairs
        unscored = Counter(pick(self._look.runs.candidate.models, list(pairs.unscored)))
        cases = max((len(rows) - unscored[model] for model, rows in pairs.rows.items()), default=0)
        return Noise(
            p_value=float(f"{chance:.4g}"),
            exceeded=exceeded,
            base_runs=len(in_base_runs),
            broke=noise.breaks.broke(self._cleared),
            broke_in_base_runs=(min(in_base_runs), max(in_base_runs)) if in_base_runs[1:] else None,
            cases=cases,
            breaks_needed=noise.breaks_needed(),
            too_small=not exceeded and noise.breaks_needed() > cases / 4,
        )


def _most_runs_are_low(subject: Subject, runs: Sequence[WholeRun]) -> bool:
    errors = [run.falls.get(subject, 0.0) for run in runs]
    return 2 * sum(z >= _LOW for z in errors) > len(errors)


def _means(
    subjects: Collection[Subject], runs: Sequence[Mapping[Subject, float]]
) -> dict[Subject, float]:
    return {subject: mean([run[subject] for run in runs if subject in run]) for subject in subjects}
