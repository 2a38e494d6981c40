"""One model and metric: the candidate's values against what the base runs make usual."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import compress, count, starmap
from operator import ne

from msgspec import Struct

from eval_compare.core.columns import Values, all_scored, pick
from eval_compare.core.statistics import falls, losses, usual
from eval_compare.core.statistics.levels import Record, known
from eval_compare.core.statistics.patterns import is_one_stretch

_ROUNDING = 0.001
"""Of the metric's scale."""

_FAR_LOWER = 0.25
"""Of the metric's range."""


class Standing(Struct, frozen=True, gc=False):
    """Where one value stands against a case's base runs."""

    value: float
    base: Sequence[float]
    """The base values that count, newest first."""
    usual: float
    depth: float = 0.0
    """How many spreads the value is below the usual result. 0 where it is not to blame."""
    is_break: bool = False
    over_allowance: bool = False


class MetricHistory:
    """Cases are known by their rows. Only those that ever moved are worked on."""

    def __init__(
        self,
        rows: Sequence[int],
        candidate: Values,
        base_runs: Sequence[Values],
        *,
        is_score: bool,
        allowed_drop: float = 0.0,
    ) -> None:
        """`rows` ascend, and the candidate scored each. `allowed_drop` is the user's limit."""
        self.runs = len(base_runs) + 1
        self.cases = len(rows)
        self.rows = rows
        self._candidate = candidate
        self._base_runs = base_runs
        moved = sorted(set[int]().union(*(_differing(candidate, run) for run in base_runs)))
        now = known(pick(candidate, moved))
        records = list(zip(*(pick(run, moved) for run in base_runs), strict=True))
        sizes = [_size(run) for run in base_runs]
        tidied = usual.tidy(records, now, sizes, is_score=is_score)
        self.has_history = sum(map(bool, sizes)) > 1
        self.set_aside = tidied.set_aside
        self._level_runs = tidied.level_runs
        self.levels = tidied.levels
        self.records: dict[int, Record] = {
            rows[index]: (value, *record)
            for index, value, record in zip(moved, now, tidied.records, strict=True)
        }
        """By row: the candidate's value, then the tidied base values."""
        summaries = starmap(losses.summary_of, Counter(self.records.values()).items())
        self.moved = list(filter(_varies, summaries))
        self._standings: dict[tuple[Record, float | None], Standing | None] = {}

        values = known(list(set(candidate).union(*records)))
        self.scale = _scale(values) if is_score else 1.0
        self.rounding = _ROUNDING * min(self.scale, _small_scale(values))
        self.least_drop = max(self.rounding, allowed_drop + 1e-9)
        self.span = max(values, default=0.0) - min(values, default=0.0)
        self.prior = losses.suite_variance(self.moved, max(1, self.cases), self.span)

    def record(self, row: int) -> Record:
        if row in self.records:
            return self.records[row]
        record = [self._candidate[bisect_left(self.rows, row)]] * self.runs
        for run in self.set_aside:
            record[run + 1] = None
        return tuple(record)

    def has(self, row: int) -> bool:
        if row in self.records:
            return True
        place = bisect_left(self.rows, row)
        return place < self.cases and self.rows[place] == row

    def standing(self, row: int, value: float | None = None) -> Standing | None:
        """Of the candidate's value, or of a recheck's. None where no base run scored the case."""
        key = (self.record(row), value)
        if key not in self._standings:
            self._standings[key] = self._standing(*key)
        return self._standings[key]

    def _standing(self, record: Record, value: float | None) -> Standing | None:
        first, *base = known(record)
        if not base:
            return None
        value = first if value is None else value
        usual = sum(base) / len(base)
        if value >= usual or base[0] <= losses.baseline_to_beat(value, usual, self.rounding):
            return Standing(value, base, usual)
        depth = (usual - value) / losses.spread(losses.sum_of_squares(base), len(base), self.prior)
        loss = losses.points(depth, (usual - value) / (self.span or self.scale or 1.0))
        over_allowance = base[0] - value > self.least_drop
        return Standing(value, base, usual, depth, losses.is_break(depth, loss), over_allowance)

    def is_to_blame(self, row: int) -> bool:
        """Whether the candidate is lower than the base branch, by more than the user allows."""
        standing = self.standing(row)
        return standing is not None and standing.over_allowance

    def is_flaky(self, row: int) -> bool:
        """Whether the case goes back and forth on the base branch, by about as much as now."""
        value, *base = known(self.record(row))
        low, high = min(base, default=0.0), max(base, default=0.0)
        lows = [run for run, other in enumerate(base) if other < (low + high) / 2]
        if high - low <= self.rounding or is_one_stretch(lows):
            return False
        return value > low - (high - low) / 2

    @cached_property
    def largest_base_drop(self) -> float:
        """The furthest that any base run is below a case's mean over the others."""
        largest = 0.0
        for summary in self.moved:
            base = summary.values[1:]
            if len(base) > 1:
                largest = max(largest, (sum(base) - min(base)) / (len(base) - 1) - min(base))
        return largest

    @cached_property
    def drops(self) -> falls.Drops:
        """Records that differ only by rounding do not count as moved."""
        moved = (each for each in self.moved if max(each.values) - min(each.values) > self.rounding)
        return falls.drops(moved, self.cases, self.runs, self._level_runs, self.prior)

    def slump(self) -> usual.Slump | None:
        """The base branch's slump, unless the candidate is back at the usual level."""
        found = usual.slump(self.levels, self.scale)
        if found is None:
            return None
        pairs = zip(self._candidate, self._base_runs[0], strict=True)
        gains = [now - was for now, was in pairs if now is not None and was is not None]
        recovered = math.fsum(gains) > len(gains) * found.depth / 2
        return None if recovered and not self._some_case_stays_down(found.runs) else found

    def _some_case_stays_down(self, slump_runs: int) -> bool:
        """One that is far lower, in the baseline and now, than in any run before the slump."""
        earlier_runs = self._base_runs[slump_runs:]
        for now, was, *earlier in zip(
            self._candidate, self._base_runs[0], *earlier_runs, strict=True
        ):
            lowest = min(known(earlier), default=-math.inf) - _FAR_LOWER * self.span
            if now is not None and was is not None and max(now, was) < lowest:
                return True
        return False

    def baseline_mean(self) -> float:
        values = known(self._base_runs[0])
        return math.fsum(values) / max(1, len(values))

    def means(self) -> tuple[float, float]:
        """The usual mean and the candidate's."""
        candidate = math.fsum(known(self._candidate)) / self.cases
        gaps = []
        for summary in self.moved:
            value, *base = summary.values
            gaps.append(summary.cases * (sum(base) / len(base) - value))
        return candidate + math.fsum(gaps) / self.cases, candidate


def _size(run: Values) -> int:
    return len(run) if all_scored(run) else len(run) - run.count(None)


def _varies(summary: losses.Summary) -> bool:
    return summary.values.count(summary.values[0]) < len(summary.values)


def _differing(first: Values, second: Values) -> list[int]:
    return [] if first == second else list(compress(count(), map(ne, first, second)))


def _scale(values: Sequence[float]) -> float:
    """The largest size of a value, unless that is far beyond the typical one."""
    sizes = sorted(filter(None, map(abs, values)))
    return min(sizes[-1], 10 * sizes[len(sizes) // 2]) if sizes else 0.0


def _small_scale(values: Sequence[float]) -> float:
    """On an open scale, large values must not make the drops of small ones pass for rounding."""
    return max(1.0, 10 * min(filter(None, map(abs, values)), default=0.0))
