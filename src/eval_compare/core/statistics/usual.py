"""Tidying the base runs, so that they show each case's present level and its noise.

1. Runs at a level that is neither the present one nor the most common one are set aside.
2. Cases that changed level together keep only the runs at their present level.
3. What is left of a step across the board is taken out of the older runs' scores.
"""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from eval_compare.core.statistics.levels import (
    Record,
    RunLevel,
    known,
    like_runs,
    run_levels,
    run_noise,
)
from eval_compare.core.statistics.patterns import Pattern, pattern_of, shared_patterns

_FAR_DOWN = 0.15
"""Of the metric's scale."""


class Slump(NamedTuple):
    runs: int
    depth: float


class Tidying:
    def __init__(self, records: list[Record], sizes: Sequence[int], *, is_score: bool) -> None:
        """`records` are over the base runs, for the cases that moved. `sizes` counts all cases."""
        self.levels: list[RunLevel] = []
        """Of the base runs as they were."""
        self.level_runs = 1
        """How many runs show the present level of the scores."""
        self.set_aside: list[int] = []
        self._changed_together: dict[Record, Pattern] = {}
        self._older_runs: list[int] = []
        self._step = 0.0
        if len(sizes) == 1:
            return

        self.levels = run_levels(records, sizes)
        groups = like_runs(self.levels)
        present, commonest = groups[0], max(groups, key=len)
        self.level_runs = len(present)
        others = [group for group in groups[1:] if group is not commonest]
        self.set_aside = sorted(run for group in others for run in group)
        if self.set_aside:
            records = [_without(record, self.set_aside) for record in records]
        self._changed_together = _changed_together(records, max(sizes))
        if is_score and commonest is not present:
            records = [self._at_present_level(record, -math.inf) for record in records]
            self._older_runs = commonest
            self._step = _typical_step(records, present, commonest)

    def applied_to(self, record: Record) -> Record:
        """`record` begins with the candidate's value, which stays as it is."""
        if not (self.set_aside or self._changed_together or self._step):
            return record
        value, base = record[0], record[1:]
        base = _without(base, self.set_aside)
        base = self._at_present_level(base, value or 0.0)
        return (value, *self._without_the_step(base))

    def _at_present_level(self, record: Record, candidate: float) -> Record:
        pattern = self._changed_together.get(record)
        if pattern is None:
            return record
        return _without(record, _other_level(pattern, record, candidate))

    def _without_the_step(self, record: Record) -> Record:
        if not self._step or len(set(known(record))) <= 1:
            return record
        values = list(record)
        for run in self._older_runs:
            value = values[run]
            values[run] = None if value is None else value + self._step
        return tuple(values)


def _without(record: Record, runs: Sequence[int]) -> Record:
    values = list(record)
    for run in runs:
        values[run] = None
    return tuple(values)


def _changed_together(records: list[Record], cases: int) -> dict[Record, Pattern]:
    patterns: dict[Record, Pattern] = {}
    counts: Counter[Pattern] = Counter()
    for record, alike in Counter(records).items():
        if pattern := pattern_of(record):
            patterns[record] = pattern
            counts[pattern] += alike
    shared = shared_patterns(counts, cases)
    return {record: pattern for record, pattern in patterns.items() if pattern in shared}


def _other_level(pattern: Pattern, record: Record, candidate: float) -> tuple[int, ...]:
    broken_now = pattern.low[0] < pattern.high[0]
    values = known(record)
    # A case that the candidate repairs is back at its higher level. Were it held against the
    # lower one, it would count as a fix, and fixes must not make room for breaks.
    repaired = candidate >= (min(values) + max(values)) / 2
    return pattern.high if broken_now and not repaired else pattern.low


def _typical_step(records: list[Record], present: list[int], older: list[int]) -> float:
    """From the older runs' scores to the present ones."""
    steps = []
    for record in records:
        now = known([record[run] for run in present])
        before = known([record[run] for run in older])
        if now and before:
            steps.append(sum(now) / len(now) - sum(before) / len(before))
    quarter = len(steps) // 4
    middle_half = sorted(steps)[quarter : len(steps) - quarter]
    return sum(middle_half) / max(1, len(middle_half))


def slump(levels: Sequence[RunLevel], scale: float) -> Slump | None:
    """Whether the newest runs are far below most of the others."""
    if not levels:
        return None
    usual = sorted(level.mean for level in levels)[len(levels) // 2]
    far = max(_FAR_DOWN * scale, 4 * run_noise(levels), 1.7 * levels[0].error)
    low_runs = list(takewhile(lambda level: usual - level.mean > far, levels))
    return Slump(len(low_runs), usual - levels[0].mean) if low_runs else None
