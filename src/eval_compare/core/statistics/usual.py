"""Tidying the base runs, so that they show each case's present level and its noise.

1. Runs at a level that is neither the present one nor the most common one are set aside.
2. Cases that changed level together keep only the runs at their present level.
3. What is left of a step across the board is taken out of the older runs' scores.
"""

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


class Tidied(NamedTuple):
    records: list[Record]
    set_aside: list[int]
    levels: list[RunLevel]
    """Of the base runs as they were."""
    level_runs: int
    """How many runs show the present level of the scores."""


def tidy(
    records: list[Record], candidate: Sequence[float], sizes: Sequence[int], *, is_score: bool
) -> Tidied:
    """`records` are over the base runs, for the cases that moved. `sizes` counts all cases."""
    if len(sizes) == 1:
        return Tidied(records, [], [], 1)
    levels = run_levels(records, sizes)
    groups = like_runs(levels)
    present, commonest = groups[0], max(groups, key=len)
    set_aside = [run for group in groups[1:] if group is not commonest for run in group]
    if set_aside:
        records = [_without(record, set_aside) for record in records]
    records = _at_present_level(records, candidate, max(sizes))
    if is_score and commonest is not present:
        records = _moved_to(present, commonest, records)
    return Tidied(records, sorted(set_aside), levels, len(present))


def _without(record: Record, runs: Sequence[int]) -> Record:
    values = list(record)
    for run in runs:
        values[run] = None
    return tuple(values)


def _at_present_level(
    records: list[Record], candidate: Sequence[float], cases: int
) -> list[Record]:
    patterns = {record: pattern_of(record) for record in set(records)}
    counts = Counter(filter(None, map(patterns.__getitem__, records)))
    shared = shared_patterns(counts, cases)
    if not shared:
        return records
    tidied = []
    for record, value in zip(records, candidate, strict=True):
        pattern = patterns[record]
        if pattern is not None and pattern in shared:
            record = _without(record, _other_level(pattern, record, value))
        tidied.append(record)
    return tidied


def _other_level(pattern: Pattern, record: Record, candidate: float) -> tuple[int, ...]:
    broken_now = pattern.low[0] < pattern.high[0]
    values = known(record)
    # A case that the candidate repairs is back at its higher level. Were it held against the
    # lower one, it would count as a fix, and fixes must not make room for breaks.
    repaired = candidate >= (min(values) + max(values)) / 2
    return pattern.high if broken_now and not repaired else pattern.low


def _moved_to(present: list[int], older: list[int], records: list[Record]) -> list[Record]:
    """The older runs' scores, moved by the typical case's step."""
    steps = []
    for record in records:
        now = known([record[run] for run in present])
        before = known([record[run] for run in older])
        if now and before:
            steps.append(sum(now) / len(now) - sum(before) / len(before))
    quarter = len(steps) // 4
    middle_half = sorted(steps)[quarter : len(steps) - quarter]
    step = sum(middle_half) / max(1, len(middle_half))
    moved = []
    for record in records:
        values = list(record)
        if len(set(known(record))) > 1:
            for run in older:
                value = values[run]
                values[run] = None if value is None else value + step
        moved.append(tuple(values))
    return moved


def slump(levels: Sequence[RunLevel], scale: float) -> Slump | None:
    """Whether the newest runs are far below most of the others."""
    if not levels:
        return None
    usual = sorted(level.mean for level in levels)[len(levels) // 2]
    far = max(_FAR_DOWN * scale, 4 * run_noise(levels), 1.7 * levels[0].error)
    low_runs = list(takewhile(lambda level: usual - level.mean > far, levels))
    return Slump(len(low_runs), usual - levels[0].mean) if low_runs else None
