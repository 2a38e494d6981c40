"""Each run of the candidate reduced to which cases failed in it, and how its means did."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from eval_compare.core.first_look import FirstLook
from eval_compare.core.matching.by_case import RunByCase
from eval_compare.core.matching.rechecks import Recheck, RecheckRow
from eval_compare.core.model.columns import mean
from eval_compare.core.model.result import Kind
from eval_compare.core.model.runs import PASSED
from eval_compare.core.model.sparse import column_of
from eval_compare.core.rules.noise import Subject
from eval_compare.core.rules.signals import Signal, beyond_all_noise
from eval_compare.core.statistics.losses import FAR
from eval_compare.core.statistics.metric import MetricHistory
from eval_compare.errors import EvalCompareError

_WHOLE = 0.9
"""The share of the cases that a run must have results for, to count towards the means."""


@dataclass(frozen=True)
class WholeRun:
    breaks_chance: float
    blocks: bool
    """Whether its broken cases fail the noise gate."""
    falls: Mapping[Subject, float]
    deltas: Mapping[Subject, float]


@dataclass(frozen=True)
class Seen:
    failed: Collection[int]
    passed: Collection[int] | None
    """None where every case passed that neither failed nor is unusable."""
    unusable: Collection[int] = field(default_factory=set)
    results: int = 0
    whole: WholeRun | None = None
    is_repeat: bool = False
    """Its results are identical to another attempt's."""
    only_scores: Collection[int] = ()
    """The serious cases in `failed` that passed, with a low score."""

    def with_passes(self, rows: set[int]) -> "Seen":
        """With these failures counted as passes."""
        if not rows:
            return self
        passed = None if self.passed is None else rows.union(self.passed)
        return replace(self, failed=set(self.failed) - rows, passed=passed)

    def passes(self, row: int) -> bool:
        if self.passed is not None:
            return row in self.passed
        return row not in self.failed and row not in self.unusable


def whole_run(look: FirstLook) -> WholeRun:
    deltas = {subject: shift.delta for subject, shift in look.limits.shifts.items()}
    chance = look.noise.breaks_chance()
    blocks = chance < look.noise.alpha or any(look.noise.most_cases_broke(()))
    return WholeRun(chance, blocks, look.noise.falls, deltas)


def failed_first(look: FirstLook) -> dict[int, Signal]:
    """The first look's signals that further looks can bear out or clear."""
    return {
        row: signal
        for row, signal in look.signals.by_row.items()
        if signal.kind is not Kind.NEW_FAILURE and row not in look.pairs.totals
    }


def of_first_look(look: FirstLook) -> Seen:
    candidate = look.runs.candidate
    unusable = {*look.pairs.unscored, *look.lost.errored, *candidate.cached_rows}
    failed = failed_first(look).keys()
    flags = candidate.outcomes.get(PASSED)
    passing = [row for row in failed if flags[row] == 1] if flags else []
    seen = Seen(failed, None, unusable, len(candidate.keys), whole_run(look))
    return replace(seen, only_scores=_serious(look, passing))


def _serious(look: FirstLook, rows: Iterable[int]) -> set[int]:
    return {row for row in rows if look.rater.of_case(row).serious}


def of_recheck(look: FirstLook, recheck: Recheck) -> Seen:
    fails = {row: _fails(look, row, _means(results)) for row, results in recheck.results.items()}
    failed = {row for row in fails if fails[row]}
    passed = {row for row in fails if fails[row] is False}
    unusable = recheck.unusable | fails.keys() - failed - passed
    cases = len(look.runs.candidate.rows)
    whole = None
    if (
        len(recheck.results) + len(recheck.unusable) >= cases
        and len(recheck.results) >= _WHOLE * cases
    ):
        # It may have nothing in common with the baseline, though it has with the candidate.
        with suppress(EvalCompareError):
            whole = whole_run(look.of(_as_candidate(look, recheck)))
    # Where the first look had only a low score, any failure here bears that out.
    passing = (
        row
        for row in failed
        if _means(recheck.results[row]).get(PASSED) == 1 or _had_only_a_low_score(look, row)
    )
    seen = Seen(failed, passed, unusable, recheck.run.size, whole)
    return replace(seen, only_scores=_serious(look, passing))


def _had_only_a_low_score(look: FirstLook, row: int) -> bool:
    return row in look.signals.by_row and look.runs.candidate.values(row).get(PASSED) == 1


def without_low_scores_beside_failures(looks: Sequence[Seen]) -> list[Seen]:
    """A serious case's low score must not add to its failures, which can block by themselves.

    It counts only where the first look has it too, and no look is a real failure.
    """
    counted = set(looks[0].only_scores)
    for seen in looks:
        counted -= counted.intersection(seen.failed).difference(seen.only_scores)
    return [seen.with_passes(set(seen.only_scores) - counted) for seen in looks]


def _means(results: Sequence[RecheckRow]) -> dict[str, float]:
    values: dict[str, list[float]] = {}
    for result in results:
        for metric, value in result.values.items():
            values.setdefault(metric, []).append(value)
    return {metric: mean(trials) for metric, trials in values.items()}


def _fails(look: FirstLook, row: int, values: dict[str, float]) -> bool | None:
    """None where the result lacks the metric that was in doubt."""
    histories = look.noise.histories_of(row)
    signal = look.signals.by_row.get(row)
    if signal and signal.metric not in values:
        return None
    for metric in values.keys() & histories.keys():
        value = look.runs.metrics.sign(metric) * values[metric]
        if signal and metric == signal.metric:
            if _fails_again(look, row, signal, histories[metric], value):
                return True
        elif standing := histories[metric].standing(row, value):
            is_failure = metric == PASSED and standing.base[0] == 1 and value < 1
            if is_failure or (not signal and standing.is_break):
                return True
    return False


def _fails_again(
    look: FirstLook, row: int, signal: Signal, history: MetricHistory, value: float
) -> bool:
    first, standing = history.standing(row), history.standing(row, value)
    if first is None or standing is None:
        return False
    if signal.metric == PASSED and (standing.base[0] == 1 or not first.depth):
        return value < 1
    if signal.kind is Kind.SERIOUS_FELL and beyond_all_noise(history, standing):
        return True
    if signal.kind is Kind.DROPPED or first.depth < FAR:
        # With no noise to go by, a case has recovered when it is more than halfway back.
        return value <= (first.value + first.usual) / 2
    return standing.depth >= FAR


def _as_candidate(look: FirstLook, recheck: Recheck) -> RunByCase:
    """A whole recheck, in the candidate's rows."""
    candidate = look.runs.candidate
    cells: dict[str, dict[int, float]] = {metric: {} for metric in candidate.outcomes}
    for case, results in recheck.results.items():
        rows = candidate.trial_rows(case)
        trials = [result.values for result in results]
        if len(trials) > len(rows):
            trials = [_means(results)]
        for row, values in zip(rows, trials, strict=False):
            for metric in values.keys() & cells.keys():
                cells[metric][row] = values[metric]
    columns = {metric: column_of(len(candidate.keys), cells[metric]) for metric in cells}
    return candidate.with_outcomes(columns)
