"""Changes of a series' mean: in one step, or slowly over many runs."""

import math
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from eval_compare.core.history.drift import Ramp, find_ramp
from eval_compare.core.history.series import Series
from eval_compare.core.model.columns import pick
from eval_compare.core.statistics.levels import stretches

Columns = list[int]

_CLEAR_GAP = 3.5
"""Standard errors between neighbouring stretches."""
_FEWEST_TO_CUT_AGAIN = 8


class MeanShift(NamedTuple):
    start: int
    """The last column before a step, or the first of a drift."""
    end: int
    """The first column after a step, or the last of a drift."""
    before: Columns
    after: Columns
    """The runs that show the two levels."""
    mean_before: float
    mean_after: float
    is_drift: bool = False


class MeanShifts(NamedTuple):
    shifts: list[MeanShift]
    odd: Columns
    """Single runs that were far off their neighbours, such as an outage."""


def find_shifts(series: Series, columns: range) -> MeanShifts:
    if not series.moved:
        return MeanShifts([], [])
    parts = _stretches(series, list(columns))
    odd = list(_odd_runs(series, parts))
    if odd:
        parts = _stretches(series, [column for column in columns if column not in odd])

    shifts = []
    previous: Columns = []
    while parts:
        count, ramp = _longest_drift(series, parts)
        first = last = list(chain.from_iterable(parts[:count]))
        parts = parts[count:]
        if ramp:
            drift = _drift(first, ramp)
            first, last = drift.before, drift.after
        if previous and _differ_clearly(series, previous, first):
            means = series.mean_over(previous), series.mean_over(first)
            shifts.append(MeanShift(previous[-1], first[0], previous, first, *means))
        if ramp and abs(ramp.after - ramp.before) > series.rounding:
            shifts.append(drift)
        previous = last
    return MeanShifts(shifts, odd)


def _stretches(series: Series, columns: Columns) -> list[Columns]:
    """A rough time makes the whole series look noisy, so each stretch is judged again alone."""
    parts = [pick(columns, part) for part in stretches(pick(series.levels, columns))]
    if len(parts) == 1:
        return parts
    finer: list[Columns] = []
    for part in parts:
        pieces = _stretches(series, part) if len(part) >= _FEWEST_TO_CUT_AGAIN else [part]
        for piece in pieces:
            if finer and not _differ_clearly(series, finer[-1], piece):
                finer[-1] += piece
            else:
                finer.append(piece)
    return finer


def _differ_clearly(series: Series, first: Columns, second: Columns) -> bool:
    variance = 0.0
    for columns in (first, second):
        errors = [level.error for level in pick(series.levels, columns)]
        variance += (math.hypot(*errors) / len(columns)) ** 2
    gap = abs(series.mean_over(first) - series.mean_over(second))
    return gap > max(series.rounding, _CLEAR_GAP * math.sqrt(variance))


def _odd_runs(series: Series, parts: list[Columns]) -> Iterator[int]:
    """A single run between its neighbours' levels is on the way from one to the other."""
    for before, part, after in zip(parts, parts[1:], parts[2:], strict=False):
        low, high = sorted([series.mean_over(before), series.mean_over(after)])
        if len(part) == 1 and not low <= series.mean_over(part) <= high:
            yield part[0]


def _longest_drift(series: Series, parts: list[Columns]) -> tuple[int, Ramp | None]:
    """How many of the first stretches are one drift. With no drift, the first stands alone."""
    for count in range(len(parts), 0, -1):
        means = [pick(series.means, part) for part in parts[:count]]
        errors = [series.levels[column].error for column in chain.from_iterable(parts[:count])]
        if ramp := find_ramp(means, errors):
            return count, ramp
    return 1, None


def _drift(columns: Columns, ramp: Ramp) -> MeanShift:
    quarter = (ramp.end - ramp.start + 1) // 4
    return MeanShift(
        start=columns[ramp.start],
        end=columns[ramp.end],
        before=columns[: ramp.start + quarter],
        after=columns[ramp.end - quarter + 1 :],
        mean_before=ramp.before,
        mean_after=ramp.after,
        is_drift=True,
    )
