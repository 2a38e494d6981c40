"""What is below its earlier level in the newest run, and has been neither repaired nor accepted."""

import math
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from functools import cached_property
from itertools import accumulate, combinations
from typing import NamedTuple

from eval_compare.core.history.changes import SeriesChanges
from eval_compare.core.history.series import Series, known
from eval_compare.core.history.trend import Trend
from eval_compare.core.matching.accepts import Accepts
from eval_compare.core.model.arrays import where
from eval_compare.core.model.attempts import Waiver, hashed
from eval_compare.core.model.columns import pick
from eval_compare.core.model.runs import TOLERANCE
from eval_compare.settings import Accept

_LARGE_STEP = 0.06
"""Of the metric's scale. A smaller one has to show in a second run."""
_MOST_CASES_OF_A_MEAN = 100
_SHARE_THAT_SETTLES_A_MEAN = 0.75
_RUNS_UNTIL_GONE = 3
"""One run may lack a case only because its shard failed."""
_RUNS_KNOWN_TO_BE_LATER = 10
_NEAR = 2.5
_CLEARLY_ABOVE = 3.5
"""Standard errors."""


class RunId(NamedTuple):
    commit: str
    number: int


class Fall(NamedTuple):
    """It can be stored, and judged again when its runs are gone. Names are hashed."""

    series: str
    cases: tuple[str, ...]
    """The one case, or those that moved a mean most. None where it fell across the board."""
    is_mean: bool
    is_drift: bool
    earlier: float
    lower: float
    last_good: RunId
    first_bad: RunId

    @property
    def subject(self) -> tuple[str, ...]:
        return (self.series,) if self.is_mean else (self.series, *self.cases)


class Down(NamedTuple):
    fall: Fall
    series: Series
    rows: list[int]
    """The fall's cases that still count."""
    now: float
    is_serious: bool


class Acceptance(NamedTuple):
    """What people have said since a fall's last good run."""

    entries: Sequence[Accept]
    spent: Sequence[Accept]
    """Those that the last good run's commit already had. They were meant for something else."""
    waiver: Waiver | None = None
    """The accept comment of the pull request that caused it."""


class Falls:
    def __init__(self, trend: Trend, runs: Sequence[RunId], today: date) -> None:
        self._trend = trend
        self._runs = runs
        self._today = today

    def down(self, remembered: Sequence[Fall] = ()) -> list[Down]:
        """The oldest fall of each case and mean comes first."""
        found: list[Down] = []
        for changes in self._trend.by_series:
            judge = _SeriesFalls(self._trend, changes, self._runs)
            ours = [fall for fall in remembered if fall.series == judge.name]
            for fall in (*ours, *judge.of_means(), *judge.of_cases()):
                down = judge.still_down(fall)
                if down and not self._is_within_limits(down):
                    found.append(down)
        return found

    def _is_within_limits(self, down: Down) -> bool:
        """A drop that the user's limits let a pull request make is no news on the base branch."""
        limit, on_case, _ = down.series.grid.limits
        if not down.fall.is_mean:
            if down.is_serious:
                return False
            limit = limit if on_case is None else on_case
        return limit is not None and down.fall.earlier - down.fall.lower <= limit + TOLERANCE

    def not_accepted(
        self, found: Sequence[Down], acceptance: Callable[[RunId, RunId], Acceptance]
    ) -> list[Down]:
        """One for each case and mean. `acceptance` takes a last good run and a first bad one."""
        said: dict[tuple[RunId, RunId], tuple[Accepts, Waiver | None]] = {}
        kept: dict[tuple[str, ...], Down] = {}
        for down in found:
            runs = down.fall.last_good, down.fall.first_bad
            if runs not in said:
                entries, spent, waiver = acceptance(*runs)
                said[runs] = Accepts(self._trend.suite.cases, entries, spent, self._today), waiver
            if not _is_accepted(down, *said[runs]):
                kept.setdefault(down.fall.subject, down)
        return list(kept.values())


def _is_accepted(down: Down, accepts: Accepts, waiver: Waiver | None) -> bool:
    series = down.series
    rows = down.rows or range(len(series.cases))
    left = 0
    for row in rows:
        is_waived = waiver and waiver.covers(series.model, series.keys[row], series.metric)
        left += not is_waived and accepts.find(series.cases[row], series.metric) is None
    return _is_settled(left, len(down.fall.cases) or len(rows))


def _is_settled(left: int, cases: int) -> bool:
    """A few of a mean's cases are there by chance. One that really fell is also watched alone."""
    return left <= (1 - _SHARE_THAT_SETTLES_A_MEAN) * cases


class _SeriesFalls:
    def __init__(self, trend: Trend, changes: SeriesChanges, runs: Sequence[RunId]) -> None:
        self._trend = trend
        self._changes = changes
        self._series = series = changes.series
        self._runs = pick(runs, series.runs)
        self.name = hashed(series.model, series.metric)

    @cached_property
    def _rows(self) -> dict[str, int]:
        """Of the cases that still run, by their hashed keys."""
        series = self._series
        still_runs = self._trend.suite.no_cases()
        for rows in self._trend.suite.runs[:_RUNS_UNTIL_GONE]:
            if series.metric in rows.run.metrics:
                still_runs |= rows.has
        return {hashed(series.keys[row]): row for row in where(still_runs[series.cases])}

    def of_means(self) -> Iterator[Fall]:
        series = self._series
        for shift, moves in self._changes.recent_falls():
            depth = shift.mean_before - shift.mean_after
            if len(shift.after) == 1 and depth < _LARGE_STEP * series.scale:
                continue
            cases = [hashed(series.keys[move.row]) for move in moves[:_MOST_CASES_OF_A_MEAN]]
            explained = sum(move.before - move.after for move in moves) / series.sizes[shift.end]
            yield Fall(
                series=self.name,
                cases=tuple(cases) if explained >= depth / 2 else (),
                is_mean=True,
                is_drift=shift.is_drift,
                earlier=shift.mean_before,
                lower=shift.mean_after,
                last_good=self._runs[shift.start],
                first_bad=self._runs[shift.start + 1 if shift.is_drift else shift.end],
            )

    def of_cases(self) -> Iterator[Fall]:
        for stretch in self._changes.low_stretches:
            if stretch.is_open and (before := stretch.before):
                yield Fall(
                    series=self.name,
                    cases=(hashed(self._series.keys[stretch.row]),),
                    is_mean=False,
                    is_drift=False,
                    earlier=self._series.case_mean(stretch.row, before),
                    lower=self._series.case_mean(stretch.row, stretch.low),
                    last_good=self._runs[before[-1]],
                    first_bad=self._runs[stretch.low[0]],
                )

    def still_down(self, fall: Fall) -> Down | None:
        series = self._series
        rows = [self._rows[case] for case in fall.cases if case in self._rows]
        if not self._rows or (fall.cases and _is_settled(len(rows), len(fall.cases))):
            return None
        if fall.is_mean:
            down = Down(fall, series, rows, series.means[-1], is_serious=False)
            return None if self._has_recovered(fall) else down
        now = known(series.records[rows[0]])[-1]
        if now > (fall.earlier + fall.lower) / 2:
            return None
        is_serious = self._trend.is_serious(series.model, series.keys[rows[0]])
        return Down(fall, series, rows, now, is_serious)

    def _has_recovered(self, fall: Fall) -> bool:
        """Whether some runs in a row were back at the earlier level. A later fall is a new one."""
        means = pick(self._series.means, self._columns_after(fall))
        sums = [0.0, *accumulate(means)]
        depth = fall.earlier - fall.lower
        for start, stop in combinations(range(len(sums)), 2):
            level = (sums[stop] - sums[start]) / (stop - start)
            error = self._changes.noise / math.sqrt(stop - start)
            is_back = fall.earlier - level <= max(_NEAR * error, depth / 10)
            if is_back and level - fall.lower > max(_CLEARLY_ABOVE * error, depth / 2):
                return True
        return False

    def _columns_after(self, fall: Fall) -> list[int]:
        """A drift's first runs are still near the earlier level, so it counts from its low end."""
        columns = self._series.columns
        start = max(0, len(columns) - _RUNS_KNOWN_TO_BE_LATER)
        if fall.first_bad in self._runs:
            start = self._runs.index(fall.first_bad) + 1
        if fall.is_drift:
            start = min(columns[start:] or [len(columns) - 1], key=self._series.means.__getitem__)
        return [column for column in columns[start:] if column not in self._changes.odd]
