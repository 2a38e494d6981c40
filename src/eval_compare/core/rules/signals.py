"""What the candidate's first run says about each case, before any recheck."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from eval_compare.core.matching.matched import MatchedRuns
from eval_compare.core.matching.pairs import Pairs
from eval_compare.core.model.columns import is_scored, pick, scored
from eval_compare.core.model.result import Kind
from eval_compare.core.model.runs import PASSED
from eval_compare.core.rules.accepts import Accepts
from eval_compare.core.rules.noise import NoiseGate
from eval_compare.core.rules.severity import Rater
from eval_compare.core.statistics.losses import FAR
from eval_compare.core.statistics.metric import MetricHistory
from eval_compare.core.statistics.patterns import is_one_stretch
from eval_compare.core.statistics.yardstick import Standing

_PASSES_SINCE_A_FIX = 3
_RARELY = 0.25
_WORTH_NAMING = 4
"""The loss of a failure in a case that failed up to a quarter of its base runs."""


class Signal(Struct, frozen=True, gc=False):
    """A result that stands out. More results of the case can bear it out, or clear it."""

    kind: Kind
    metric: str
    depth: float
    usual: float | None = None
    """Signed so that higher is better."""
    is_break: bool = False


class Signals:
    def __init__(
        self, runs: MatchedRuns, pairs: Pairs, noise: NoiseGate, rater: Rater, accepts: Accepts
    ) -> None:
        self._runs = runs
        self._pairs = pairs
        self._noise = noise
        self._rater = rater
        self._accepts = accepts
        self._baseline_ends: dict[str, list[float]] = {}
        self.by_row: dict[int, Signal] = {}
        if runs.baseline.by_case.cases:
            for row in set(self._worth_a_look()):
                if signal := self._signal(row):
                    self.by_row[row] = signal

    def _worth_a_look(self) -> Iterator[int]:
        yield from self._pairs.added
        yield from self._pairs.unscored
        yield from self._noise.breaks.drops
        for row, changes in self._pairs.changes.items():
            for change in changes:
                if change.gain < 0 and self._any_drop_may_count(row):
                    yield row
        for usual in self._noise.usual.values():
            if PASSED in usual.histories:
                moved = usual.histories[PASSED].moved
                yield from (row for row, summary in moved.items() if summary.values[0] != 1)

    def _any_drop_may_count(self, row: int) -> bool:
        """Otherwise only a drop that the test for broken cases found does."""
        usual = self._noise.usual[self._runs.candidate.models[row]]
        all_show_noise = len(usual.noisy) == len(usual.histories)
        return not all_show_noise or row in self._pairs.totals or self._rater.of_case(row).serious

    def _signal(self, row: int) -> Signal | None:
        if row in self._pairs.totals:
            return self._total_dropped(row)
        histories = self._noise.histories_of(row)
        if self._rater.of_case(row).serious and (signal := self._serious(row, histories)):
            return signal
        return self._dropped(row, histories) or self._broke(row, histories) or self._new(row)

    def _flag(self, row: int) -> float | None:
        flags = self._runs.candidate.outcomes.get(PASSED)
        return None if flags is None else flags[row]

    def _serious(self, row: int, histories: dict[str, MetricHistory]) -> Signal | None:
        """Where a case passes or fails, only that can block. Its scores can ask for review."""
        has_flag = is_scored(self._flag(row))
        found = []
        for metric, history in histories.items():
            standing = history.standing(row)
            if standing is None:
                continue
            if metric == PASSED:
                drop = self._noise.breaks.drops.get(row)
                kind = _serious_failure(standing, broke=drop is not None and drop.is_break)
            elif not has_flag and beyond_all_noise(history, standing):
                kind = Kind.SERIOUS_FELL
            else:
                kind = self._serious_drop(row, metric, standing)
            if kind:
                found.append(
                    Signal(kind, metric, standing.depth, standing.usual, standing.is_break)
                )
        return max(found, key=_gravity, default=None)

    def _serious_drop(self, row: int, metric: str, standing: Standing) -> Kind | None:
        if not self._noise.shows_noise(row, metric):
            return Kind.DROPPED if standing.depth else None
        return Kind.SERIOUS_UNSTEADY if standing.is_break else None

    def _dropped(self, row: int, histories: dict[str, MetricHistory]) -> Signal | None:
        changes = self._pairs.changes.get(row)
        if changes and changes[0].metric == PASSED and changes[0].gain > 0:
            return None
        worst = None
        for metric, history in histories.items():
            if self._noise.shows_noise(row, metric):
                continue
            standing = history.standing(row)
            if standing is None or not standing.over_allowance:
                continue
            signal = Signal(Kind.DROPPED, metric, standing.depth, standing.usual, standing.is_break)
            if metric == PASSED:
                return signal
            if worst is None or signal.depth > worst.depth:
                worst = signal
        return worst

    def _broke(self, row: int, histories: dict[str, MetricHistory]) -> Signal | None:
        drop = self._noise.breaks.drops.get(row)
        if drop is None or (drop.depth < FAR and drop.loss < _WORTH_NAMING):
            return None
        standing = histories[drop.metric].standing(row)
        usual = standing.usual if standing else None
        return Signal(Kind.BROKE, drop.metric, drop.depth, usual, drop.is_break)

    def _new(self, row: int) -> Signal | None:
        """With only scores, a case fails where it is as bad as the baseline's worst."""
        if row in self._pairs.changes or self._runs.base_values(row):
            return None
        values = self._runs.candidate.values(row)
        for metric in [PASSED] if PASSED in values else values:
            if self._fails(metric, values[metric]) and not self._accepts.for_row(row, metric):
                return Signal(Kind.NEW_FAILURE, metric, 0.0)
        return None

    def _fails(self, metric: str, value: float) -> bool:
        if metric == PASSED:
            return value < 1
        sign = self._runs.metrics.sign(metric)
        if metric not in self._baseline_ends:
            baseline = self._runs.baseline.by_case
            column = baseline.outcomes.get(metric)
            values = scored(pick(column, baseline.rows)) if column else []
            self._baseline_ends[metric] = [min(values), max(values)] if values else []
        ends = [sign * end for end in self._baseline_ends[metric]]
        return bool(ends) and sign * value <= min(ends) and sign * value < max(ends)

    def _total_dropped(self, row: int) -> Signal | None:
        """Within the user's limit. It is news where no base run was as low."""
        for change in self._pairs.changes.get(row, ()):
            if change.gain >= 0 or self._accepts.for_row(row, change.metric):
                continue
            sign = self._runs.metrics.sign(change.metric)
            earlier = [run.value(change.metric, row) for run in self._runs.base_runs]
            lowest = min(sign * value for value in earlier if value is not None)
            if lowest - sign * change.candidate > abs(lowest) / 1000:
                return Signal(Kind.DROPPED, change.metric, 0.0, sign * change.baseline)
        return None


def _gravity(signal: Signal) -> tuple[bool, bool, float]:
    blocks = signal.kind in (Kind.SERIOUS_BROKE, Kind.SERIOUS_FELL)
    return blocks, signal.metric == PASSED, signal.depth


def beyond_all_noise(history: MetricHistory, standing: Standing) -> bool:
    drop = standing.usual - standing.value
    return standing.depth > 0 and drop > history.largest_base_drop + history.yardstick.rounding


def _serious_failure(standing: Standing, *, broke: bool) -> Kind | None:
    if standing.value == 1:
        return None
    failed = [run for run, value in enumerate(standing.base) if value < 1]
    if must_pass(standing.base):
        return Kind.SERIOUS_BROKE
    if standing.depth and standing.value < min(standing.base):
        # It fails some trials on the base branch too, but never this many.
        return Kind.SERIOUS_BROKE if broke else Kind.SERIOUS_UNSTEADY
    is_known_failure = failed[:2] == [0, 1] or len(failed) == len(standing.base)
    is_rare = len(failed) <= max(1, _RARELY * len(standing.base))
    if not is_known_failure and (is_rare or is_one_stretch(failed)):
        return Kind.SERIOUS_UNSTEADY
    return None


def must_pass(base: Sequence[float]) -> bool:
    """It never failed, or it was broken for a time, then fixed, and has passed since."""
    failed = [run for run, value in enumerate(base) if value < 1]
    return not failed or (is_one_stretch(failed) and failed[0] >= _PASSES_SINCE_A_FIX)
