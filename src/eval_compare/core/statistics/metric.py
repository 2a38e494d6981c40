"""One model and metric: the candidate's values against what the base runs make usual."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import compress, count
from operator import ne
from typing import NamedTuple

from eval_compare.core.statistics import falls, losses, usual
from eval_compare.core.statistics.levels import Record, known
from eval_compare.core.statistics.patterns import is_one_stretch

Values = list[float | None]

_ROUNDING = 0.001
"""Of the metric's scale."""


class Standing(NamedTuple):
    """Where one value stands against a case's base runs."""

    value: float
    base: list[float]
    """The base values that count, newest first."""
    usual: float
    depth: float
    """How many spreads the value is below the usual result. 0 where it is not to blame."""
    is_break: bool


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
        """The candidate has a value for every row. `allowed_drop` is the user's own limit."""
        self.runs = len(base_runs) + 1
        self.cases = len(rows)
        self.rows = rows
        self._candidate = candidate
        self._base_runs = base_runs
        moved = sorted(set[int]().union(*(_differing(candidate, run) for run in base_runs)))
        now = known([candidate[index] for index in moved])
        records = list(zip(*([run[index] for index in moved] for run in base_runs), strict=True))
        sizes = [len(run) - run.count(None) for run in base_runs]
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
        # In a fixed order, so that sums do not depend on the order of a file's rows.
        counts = Counter(self.records.values())
        self.counts = {record: counts[record] for record in sorted(counts, key=known)}

        values = known(list(set(candidate).union(*records)))
        self.scale = _scale(values) if is_score else 1.0
        self.rounding = _ROUNDING * self.scale
        self.least_drop = max(self.rounding, allowed_drop + 1e-9)
        self.span = max(values, default=0.0) - min(values, default=0.0)
        self.prior = losses.suite_variance(self.counts, max(1, self.cases), self.span)

    def record(self, row: int) -> Record:
        if row in self.records:
            return self.records[row]
        record = [self._candidate[self._places[row]]] * self.runs
        for run in self.set_aside:
            record[run + 1] = None
        return tuple(record)

    def has(self, row: int) -> bool:
        return row in self.records or row in self._places

    @cached_property
    def _places(self) -> dict[int, int]:
        return dict(zip(self.rows, count()))

    def standing(self, row: int, value: float | None = None) -> Standing | None:
        """Of the candidate's value, or of a recheck's. None where no base run scored the case."""
        first, *others = known(self.record(row))
        value = first if value is None else value
        if not others:
            return None
        mean = sum(others) / len(others)
        depth, loss = 0.0, 0
        if value < mean and others[0] > losses.baseline_to_beat(value, mean, self.rounding):
            unit = losses.spread(losses.sum_of_squares(others), len(others), self.prior)
            depth = (mean - value) / unit
            loss = losses.points(depth, (mean - value) / (self.span or self.scale or 1.0))
        return Standing(value, others, mean, depth, losses.is_break(depth, loss))

    def is_to_blame(self, row: int) -> bool:
        """Whether the candidate is lower than the base branch, by more than the user allows."""
        value, *base = known(self.record(row))
        if not base:
            return False
        usual = sum(base) / len(base)
        return value < usual and base[0] > losses.baseline_to_beat(value, usual, self.least_drop)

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
        for record in self.counts:
            base = known(record[1:])
            if len(base) > 1:
                largest = max(largest, (sum(base) - min(base)) / (len(base) - 1) - min(base))
        return largest

    @cached_property
    def drops(self) -> falls.Drops:
        """Records that differ only by rounding do not count as moved."""
        counts = {
            record: cases
            for record, cases in self.counts.items()
            if max(known(record)) - min(known(record)) > self.rounding
        }
        return falls.drops(counts, self.cases, self.runs, self._level_runs, self.prior)

    def slump(self) -> usual.Slump | None:
        """The base branch's slump, where the candidate shares at least half of it."""
        found = usual.slump(self.levels, self.scale)
        if found is None:
            return None
        pairs = zip(self._candidate, self._base_runs[0], strict=True)
        gains = [now - was for now, was in pairs if now is not None and was is not None]
        recovered = math.fsum(gains) > len(gains) * found.depth / 2
        return None if recovered else found

    def baseline_mean(self) -> float:
        values = known(self._base_runs[0])
        return math.fsum(values) / max(1, len(values))

    def means(self) -> tuple[float, float]:
        """The usual mean and the candidate's."""
        candidate = math.fsum(known(self._candidate)) / self.cases
        gaps = []
        for record, cases in self.counts.items():
            value, *base = known(record)
            if base:
                gaps.append(cases * (sum(base) / len(base) - value))
        return candidate + math.fsum(gaps) / self.cases, candidate


def _differing(first: Values, second: Values) -> list[int]:
    return [] if first == second else list(compress(count(), map(ne, first, second)))


def _scale(values: list[float]) -> float:
    """The largest size of a value, unless that is far beyond the typical one."""
    sizes = sorted(filter(None, map(abs, values)))
    return min(sizes[-1], 10 * sizes[len(sizes) // 2]) if sizes else 0.0
