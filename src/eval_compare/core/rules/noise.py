"""The noise gate: is the candidate worse than the base branch's own runs explain?"""

import math
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from eval_compare.core.matching.matched import BaseRun, MatchedRuns
from eval_compare.core.matching.pairs import Pairs
from eval_compare.core.model.columns import differing, pick
from eval_compare.core.model.reasons import (
    BaseBranchDown,
    MostCasesBroke,
    NoiseGateOff,
    Reason,
    RunsSetAside,
    ScoresFell,
    ScoresMayHaveFallen,
)
from eval_compare.core.model.runs import PASSED
from eval_compare.core.rules.accepts import Accepts
from eval_compare.core.rules.limits import Lifts, Limits
from eval_compare.core.rules.usual_results import Drop, UsualResults
from eval_compare.core.statistics import falls
from eval_compare.core.statistics.breaks import Losses, overall_chance
from eval_compare.core.statistics.metric import MetricHistory
from eval_compare.core.statistics.tail import normal_tail, smallest_of

REVIEW_CHANCE = 0.175
"""A candidate is worth a review where an unchanged system looks as bad this often, or less."""

_FALLS_SHARE = 0.2
"""Of alpha, for the test across the board. The rest is for the test for broken cases."""

_FEWEST_BROKEN = 3

Subject = tuple[str, str]
"""A model and a metric. The model is "" for all of them together."""


class BreakTest:
    """The test for broken cases, over some metrics of every model."""

    def __init__(
        self, usual: Mapping[str, UsualResults], metrics: Collection[str], runs: int
    ) -> None:
        self._models = {model: results.losses(metrics) for model, results in usual.items()}
        self.total = Losses(runs)
        self.drops: dict[int, Drop] = {}
        for losses in self._models.values():
            self.total.include(losses.total)
            self.drops |= losses.drops

    def chance(self, alpha: float, cleared: Collection[int] = ()) -> float:
        """That an unchanged system loses this much, not counting the cleared rows."""
        cleared_points = []
        for _, drops in self._models.values():
            cleared_points.append(sum(drops[row].loss for row in cleared if row in drops))
        models = [losses.total for losses in self._models.values()]
        return overall_chance(self.total, models, cleared_points, alpha)

    def broke(self, cleared: Collection[int]) -> int:
        return sum(drop.is_break and row not in cleared for row, drop in self.drops.items())


class WorstFall(NamedTuple):
    chance: float
    """Of any of the tested scores falling this far."""
    worst: Subject


class NoiseGate:
    def __init__(
        self,
        runs: MatchedRuns,
        pairs: Pairs,
        accepts: Accepts,
        limits: Limits,
        alpha: float,
        earlier: "NoiseGate | None" = None,
    ) -> None:
        """`earlier` is of another look at the same cases. What still holds of its work is kept."""
        self._runs = runs
        self._pairs = pairs
        self.alpha = alpha
        self.usual: dict[str, UsualResults] = {}
        for model in runs.candidate.cases:
            histories = earlier.usual[model].histories if earlier else {}
            self.usual[model] = UsualResults(runs, model, accepts, limits, histories)
        self._metrics = {metric for usual in self.usual.values() for metric in usual.histories}
        self.gated = {metric for metric in self._metrics if limits.leaves_to_noise_gate(metric)}
        run_count = len(runs.base_runs) + 1
        self.breaks = BreakTest(self.usual, self._metrics, run_count)
        """On every metric. It names the findings, and can ask for a review."""
        self.gated_breaks = self.breaks
        """On the metrics that may block."""
        if self.gated != self._metrics:
            self.gated_breaks = BreakTest(self.usual, self.gated, run_count)
        self.falls = dict(self._falls())
        """How many standard errors each score is below its usual level."""
        tests_falls = any(metric in self.gated for _, metric in self.falls)
        self._falls_share = _FALLS_SHARE if tests_falls else 0.0

    @property
    def fall_subjects(self) -> list[Subject]:
        """Every score that the test across the board could be about."""
        subjects = [
            (model, metric) for model in self.usual for metric in self.usual[model].histories
        ]
        return subjects + [("", metric) for metric in self._metrics]

    def histories_of(self, row: int) -> dict[str, MetricHistory]:
        """Of the metrics on which a case is scored and not accepted."""
        candidate = self._runs.candidate
        histories = self.usual[candidate.models[row]].histories
        found = {}
        for metric in candidate.metrics_of(row):
            if metric in histories and histories[metric].has(row):
                found[metric] = histories[metric]
        return found

    def shows_noise(self, row: int, metric: str) -> bool:
        return metric in self.usual[self._runs.candidate.models[row]].noisy

    def breaks_chance(self, cleared: Collection[int] = ()) -> float:
        """To hold against alpha. It allows for the share that the other test takes."""
        return min(1.0, self.gated_breaks.chance(self.alpha, cleared) / (1 - self._falls_share))

    def _falls(self) -> Iterator[tuple[Subject, float]]:
        """Scores on which some case dropped. One that only improved weakens no other's test."""
        by_metric: dict[str, list[falls.Drops]] = {}
        for model, usual in self.usual.items():
            for metric, history in usual.histories.items():
                if metric != PASSED or history.yardstick.least_drop > history.yardstick.rounding:
                    by_metric.setdefault(metric, []).append(history.drops)
                    if history.drops.any_dropped:
                        yield (model, metric), falls.fall(history.drops)
        for metric, models in by_metric.items():
            if len(models) > 1 and any(drops.any_dropped for drops in models):
                yield ("", metric), falls.fall(falls.together(models))

    def gated_fall(self, errors: Mapping[Subject, float]) -> WorstFall | None:
        """To hold against alpha. `errors` are `falls`, or their means over whole runs."""
        found = _worst_fall({key: z for key, z in errors.items() if key[1] in self.gated})
        return found and WorstFall(min(1.0, found.chance / _FALLS_SHARE), found.worst)

    def fall_reasons(
        self, may_block: Mapping[Subject, float], errors: Mapping[Subject, float], lifts: Lifts
    ) -> Iterator[Reason]:
        gated, any_fall = self.gated_fall(may_block), _worst_fall(errors)
        if gated and gated.chance < self.alpha:
            yield self._fall_reason(ScoresFell, gated.worst, lifts)
        elif any_fall and any_fall.chance <= REVIEW_CHANCE * _FALLS_SHARE:
            yield self._fall_reason(ScoresMayHaveFallen, any_fall.worst, lifts)

    def _fall_reason(
        self, kind: type[ScoresFell | ScoresMayHaveFallen], worst: Subject, lifts: Lifts
    ) -> Reason:
        model, metric = worst
        sign = self._runs.metrics.sign(metric)
        cases = usual = candidate = 0.0
        for name in [model] if model else self.usual:
            if history := self.usual[name].histories.get(metric):
                its_usual, its_candidate = history.means()
                cases += history.cases
                usual += history.cases * sign * its_usual
                candidate += history.cases * (sign * its_candidate + lifts.get((name, metric), 0))
        return kind(
            model=model or None,
            metric=metric,
            usual=usual / cases,
            candidate=candidate / cases,
            base_runs=len(self._runs.base_runs),
        )

    def most_cases_broke(self, cleared: Collection[int]) -> Iterator[Reason]:
        """With no history, a small suite has too few cases for any test."""
        for model, usual in self.usual.items():
            for metric, history in usual.histories.items():
                if metric not in self.gated or history.has_history:
                    continue
                if metric == PASSED or PASSED not in usual.histories:
                    passed, broke = self._passed_and_broke(model, metric, cleared)
                    if broke >= _FEWEST_BROKEN and 2 * broke >= passed:
                        yield MostCasesBroke(broke=broke, passed=passed)
                        return

    def _passed_and_broke(
        self, model: str, metric: str, cleared: Collection[int]
    ) -> tuple[int, int]:
        """A score that is only ever 0 or 1 says pass or fail as well."""
        paired = self._pairs.values.get(model, {}).get(metric)
        if paired is None or (metric != PASSED and {*paired.baseline, *paired.candidate} != {0, 1}):
            return 0, 0
        good = 1.0 if self._runs.metrics.sign(metric) > 0 else 0.0
        broke = 0
        for place in differing(paired.baseline, paired.candidate):
            row, was, now = paired.rows[place], paired.baseline[place], paired.candidate[place]
            if was == good and abs(now - was) >= 0.5 and row not in cleared:
                broke += row in self.gated_breaks.drops
        return paired.baseline.count(good), broke

    def breaks_needed(self) -> int:
        """The fewest steady cases whose failing could block, were there no noise at all."""
        orders = len(self._runs.base_runs) + 1
        return math.ceil(math.log(self.alpha or 1) / -math.log(orders))

    def notes(self) -> Iterator[Reason]:
        yield from self._slumps()
        if off := tuple(sorted(self._metrics - self.gated)):
            yield NoiseGateOff(metrics=off, because="max-regression" if self.alpha else "alpha")
        if set_aside := self._set_aside():
            yield RunsSetAside(runs=tuple(run.by_case.run.name for run in set_aside))

    def usual_runs(self) -> list[BaseRun]:
        """Those from which the usual results are known."""
        set_aside = self._set_aside()
        runs = [self._runs.baseline]
        for run in self._runs.history:
            is_a_copy = len(run.by_case.cached_rows) == len(run.by_case.keys)
            if run not in set_aside and not is_a_copy:
                runs.append(run)
        return runs

    def _set_aside(self) -> list[BaseRun]:
        numbers = set()
        for usual in self.usual.values():
            for history in usual.histories.values():
                numbers.update(history.base.tidying.set_aside)
        return pick(self._runs.base_runs, sorted(numbers))

    def _slumps(self) -> Iterator[Reason]:
        """At most one for each model."""
        for model, usual in self.usual.items():
            for metric, history in usual.histories.items():
                if slump := history.slump():
                    sign = self._runs.metrics.sign(metric)
                    baseline = history.baseline_mean()
                    yield BaseBranchDown(
                        model=model,
                        metric=metric,
                        usual=sign * (baseline + slump.depth),
                        baseline=sign * baseline,
                        runs=slump.runs,
                    )
                    break


def _worst_fall(errors: Mapping[Subject, float]) -> WorstFall | None:
    if not errors:
        return None
    groups: dict[bool, list[float]] = {}
    for (model, _), z in errors.items():
        groups.setdefault(bool(model), []).append(normal_tail(z))
    chance = smallest_of([smallest_of(chances) for chances in groups.values()])
    return WorstFall(chance, max(errors, key=errors.__getitem__))
