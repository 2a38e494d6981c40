"""One model and metric: the candidate's values against what the base runs make usual."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from eval_compare.core.model.columns import Values
from eval_compare.core.statistics import falls, usual
from eval_compare.core.statistics.base_history import BaseHistory
from eval_compare.core.statistics.levels import known
from eval_compare.core.statistics.losses import Lows, Summary
from eval_compare.core.statistics.patterns import is_one_stretch
from eval_compare.core.statistics.yardstick import Standing, Yardstick, yardstick_of

_FAR_LOWER = 0.25
"""Of the metric's range."""


class MetricHistory:
    """Cases are known by their rows. Only those that ever moved are worked on."""

    def __init__(
        self,
        base: BaseHistory,
        candidate: Values,
        *,
        allowed_drop: float,
        earlier: Yardstick | None = None,
    ) -> None:
        """`allowed_drop` is the user's limit. `earlier` is from another look at the candidate."""
        self.base = base
        self._candidate = candidate
        self.cases = len(known(candidate))
        self.moved = base.moved(candidate)
        self._counts = Counter(summary for summary in self.moved.values() if summary.width)
        yardstick = yardstick_of(
            base.distinct_values(candidate),
            self._counts,
            self.cases,
            is_score=base.is_score,
            allowed_drop=allowed_drop,
        )
        self.yardstick = earlier if earlier and earlier == yardstick else yardstick

    @property
    def rows(self) -> list[int]:
        """Of the cases that the candidate has scored."""
        pairs = zip(self.base.rows, self._candidate, strict=True)
        return [row for row, value in pairs if value is not None]

    @cached_property
    def has_history(self) -> bool:
        return self.base.runs_in_common(self._candidate) > 1

    def has(self, row: int) -> bool:
        return row in self.moved or self._value(row) is not None

    def _value(self, row: int) -> float | None:
        rows = self.base.rows
        place = bisect_left(rows, row)
        return self._candidate[place] if place < len(rows) and rows[place] == row else None

    def summary(self, row: int) -> Summary:
        if row in self.moved:
            return self.moved[row]
        return self.base.summary((self._value(row),) * (len(self.base.runs) + 1))

    def standing(self, row: int, value: float | None = None) -> Standing | None:
        """Of the candidate's value, or of a recheck's. None where no base run scored the case."""
        summary = self.summary(row)
        if len(summary.values) == 1:
            return None
        return self.yardstick.standing(summary, summary.values[0] if value is None else value)

    def lows(self) -> Iterator[tuple[int, Lows]]:
        """By row, for the cases in which some run is noticeably low."""
        for row, summary in self.moved.items():
            if summary.width and (found := self.yardstick.lows(summary)):
                yield row, found

    def is_to_blame(self, row: int) -> bool:
        """Whether the candidate is lower than the base branch, by more than the user allows."""
        standing = self.standing(row)
        return standing is not None and standing.over_allowance

    def is_flaky(self, row: int) -> bool:
        """Whether the case goes back and forth on the base branch, by about as much as now."""
        value, *base = self.summary(row).values
        low, high = min(base, default=0.0), max(base, default=0.0)
        lows = [run for run, other in enumerate(base) if other < (low + high) / 2]
        if high - low <= self.yardstick.rounding or is_one_stretch(lows):
            return False
        return value > low - (high - low) / 2

    @cached_property
    def largest_base_drop(self) -> float:
        """The furthest that any base run is below a case's mean over the others."""
        return max([0.0, *(summary.base_drop for summary in self._counts)])

    @cached_property
    def drops(self) -> falls.Drops:
        """Records that differ only by rounding do not count as moved."""
        rounding = self.yardstick.rounding
        moved = {each: cases for each, cases in self._counts.items() if each.width > rounding}
        return falls.drops(
            moved,
            cases=self.cases,
            base_runs=len(self.base.runs),
            level_runs=self.base.tidying.level_runs,
            prior=self.yardstick.prior,
        )

    def slump(self) -> usual.Slump | None:
        """The base branch's slump, unless the candidate is back at the usual level."""
        found = usual.slump(self.base.tidying.levels, self.yardstick.scale)
        if found is None:
            return None
        pairs = zip(self._candidate, self.base.runs[0], strict=True)
        gains = [now - was for now, was in pairs if now is not None and was is not None]
        recovered = math.fsum(gains) > len(gains) * found.depth / 2
        return None if recovered and not self._some_case_stays_down(found.runs) else found

    def _some_case_stays_down(self, slump_runs: int) -> bool:
        """One that is far lower, in the baseline and now, than in any run before the slump."""
        earlier_runs = self.base.runs[slump_runs:]
        for now, was, *earlier in zip(
            self._candidate, self.base.runs[0], *earlier_runs, strict=True
        ):
            lowest = min(known(earlier), default=-math.inf) - _FAR_LOWER * self.yardstick.span
            if now is not None and was is not None and max(now, was) < lowest:
                return True
        return False

    def baseline_mean(self) -> float:
        values = known(self.base.runs[0])
        return math.fsum(values) / max(1, len(values))

    def means(self) -> tuple[float, float]:
        """The usual mean and the candidate's."""
        candidate = math.fsum(known(self._candidate)) / self.cases
        gaps = []
        for summary, cases in self._counts.items():
            gaps.append(cases * (summary.usual - summary.values[0]))
        return candidate + math.fsum(gaps) / self.cases, candidate
