"""What `on-main` tells of: all that is down in the newest run, and has not been accepted."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, FiniteFloat

from eval_compare.core.history.cuts import find_cuts
from eval_compare.core.history.missing import lasting_errors
from eval_compare.core.history.series import Series
from eval_compare.core.history.standing import (
    Drop,
    Standing,
    is_still_down,
    newest_value,
    standing_of,
)
from eval_compare.core.history.trend import Trend
from eval_compare.core.matching.accepts import Accepts
from eval_compare.core.model.arrays import where
from eval_compare.core.model.attempts import ERRORED, Stored, Waiver, hashed
from eval_compare.core.model.runs import TOLERANCE
from eval_compare.settings import Accept

_LARGE_STEP = 0.06
"""Of the metric's scale. A smaller one has to show in a second run."""
_SHARE_THAT_SETTLES = 0.75
_RUNS_LOOKED_BACK = 3


class RunId(NamedTuple):
    commit: Annotated[str, Field(pattern="^[0-9a-f]*$")]
    """It is empty for a committed baseline."""
    number: int


class Fall(Stored):
    """A fall as it is stored, so that it can be judged again when its runs are gone."""

    kind: Literal["case", "mean", "slide", "errors"]
    series: str
    """The hash of the model and the metric. For errors it is that of the model."""
    cases: tuple[str, ...] = ()
    """The hashes of the one case, or of those that moved a mean most."""
    earlier: FiniteFloat = 0.0
    lower: FiniteFloat = 0.0
    last_good: RunId
    first_bad: RunId

    @property
    def subject(self) -> tuple[str, ...]:
        return (self.series, *self.cases) if self.kind == "case" else (self.series,)


class Down(NamedTuple):
    fall: Fall
    model: str
    series: Series | None
    """None for errors."""
    cases: list[int]
    """The suite's cases that must be accepted to settle it."""
    now: float = 0.0
    is_serious: bool = False


class Acceptance(NamedTuple):
    """What people have said since a fall's last good run."""

    entries: Sequence[Accept]
    spent: Sequence[Accept]
    """Those that the last good run's commit already had. They were meant for something else."""
    waivers: Sequence[Waiver] = ()
    """The accept comments of the pull requests that may have caused it."""


def find_down(trend: Trend, runs: Sequence[RunId], remembered: Sequence[Fall] = ()) -> list[Down]:
    """Returns what is down. The oldest fall of each case and mean comes first."""
    found = list(_errors(trend, runs, remembered))
    for standing in trend.standings:
        known = [*remembered, *_seen_lately(trend, standing.series, runs)]
        for fall, drop in (
            *_still_down(trend, standing, runs, known),
            *_new(trend, standing, runs),
        ):
            if not _is_within_limits(standing.series, drop):
                found.append(_down(standing.series, fall, drop))
    return found


def not_accepted(
    trend: Trend,
    found: Sequence[Down],
    acceptance: Callable[[RunId, RunId], Acceptance],
    today: date,
) -> list[Down]:
    """Returns one for each case and mean. `acceptance` takes the last good and first bad run."""
    said: dict[tuple[RunId, RunId], tuple[Accepts, Sequence[Waiver]]] = {}
    kept: dict[tuple[str, ...], Down] = {}
    for down in found:
        runs = down.fall.last_good, down.fall.first_bad
        if runs not in said:
            entries, spent, waivers = acceptance(*runs)
            waivers = [_up_to_its_sizes(waiver, trend, found) for waiver in waivers]
            said[runs] = Accepts(trend.suite.cases, entries, spent, today), waivers
        if not _is_accepted(trend, down, *said[runs]):
            kept.setdefault(down.fall.subject, down)
    return list(kept.values())


def _errors(trend: Trend, runs: Sequence[RunId], remembered: Sequence[Fall]) -> Iterator[Down]:
    known = {fall.series: fall for fall in remembered if fall.kind == "errors"}
    for model in trend.suite.cases.numbers:
        name = hashed(model)
        if errors := lasting_errors(trend.suite, trend.presence, model, had_results=name in known):
            last_good, first_bad = runs[errors.first_bad - 1], runs[errors.first_bad]
            fall = Fall(kind="errors", series=name, last_good=last_good, first_bad=first_bad)
            yield Down(known.get(name, fall), model, None, errors.cases)


def _new(trend: Trend, standing: Standing, runs: Sequence[RunId]) -> Iterator[tuple[Fall, Drop]]:
    series = standing.series
    for drop in standing.drops:
        is_small = drop.earlier - drop.lower < _LARGE_STEP * series.scale
        if drop.kind != "case" and is_small and drop.first_bad == series.runs[-1]:
            continue
        fall = Fall(
            kind=drop.kind,
            series=hashed(series.grid.model, series.grid.metric),
            cases=tuple(_hashed_key(trend, series, row) for row in drop.rows),
            earlier=drop.earlier,
            lower=drop.lower,
            last_good=runs[drop.last_good],
            first_bad=runs[drop.first_bad],
        )
        yield fall, drop


def _seen_lately(trend: Trend, series: Series, runs: Sequence[RunId]) -> Iterator[Fall]:
    """Yields the steps of the mean that the last few runs showed.

    A step near the bar shows in one run and not in the next, which is no recovery.
    """
    for left_out in range(1, min(_RUNS_LOOKED_BACK + 1, len(series.runs) - 1)):
        [cuts] = find_cuts([series.without(series.runs[-left_out:])])
        yield from (fall for fall, _ in _new(trend, standing_of(cuts), runs) if fall.kind == "mean")


def _still_down(
    trend: Trend, standing: Standing, runs: Sequence[RunId], remembered: Sequence[Fall]
) -> Iterator[tuple[Fall, Drop]]:
    """Yields those of the remembered falls that are of this series, and still hold."""
    series = standing.series
    name = hashed(series.grid.model, series.grid.metric)
    row_of = {_hashed_key(trend, series, row): row for row in where(series.still_runs)}
    for fall in remembered:
        rows = [row_of[case] for case in fall.cases if case in row_of]
        is_removed = bool(fall.cases) and _is_settled(len(rows), len(fall.cases))
        if fall.kind == "errors" or fall.series != name or is_removed:
            continue
        earlier_runs = sum(run.number < fall.first_bad.number for run in runs)
        drop = Drop(fall.kind, rows, earlier_runs - 1, earlier_runs, fall.earlier, fall.lower)
        if is_still_down(standing.cuts, drop):
            yield fall, drop


def _hashed_key(trend: Trend, series: Series, row: int) -> str:
    return hashed(trend.suite.cases.keys[series.grid.cases[row]])


def _down(series: Series, fall: Fall, drop: Drop) -> Down:
    rows = drop.rows or where(series.still_runs)
    cases: list[int] = series.grid.cases[rows].tolist()
    if drop.kind != "case":
        return Down(fall, series.grid.model, series, cases, float(series.levels[-1]))
    newest = newest_value(series, rows[0])
    now = newest if math.isfinite(newest) else fall.lower
    return Down(fall, series.grid.model, series, cases, now, bool(series.is_serious[rows[0]]))


def _is_within_limits(series: Series, drop: Drop) -> bool:
    """Returns whether the user's limits let a pull request make this drop, which is no news."""
    limit, on_case, _ = series.grid.limits
    if drop.kind == "case":
        if series.is_serious[drop.rows[0]]:
            return False
        limit = limit if on_case is None else on_case
    return limit is not None and drop.earlier - drop.lower <= limit + TOLERANCE


def _up_to_its_sizes(waiver: Waiver, trend: Trend, found: Sequence[Down]) -> Waiver:
    """Returns it without the means that have fallen much further than it accepted."""
    if waiver.reported is None:
        return waiver
    of_means: dict[str, float] = {}
    of_cases: defaultdict[str, float] = defaultdict(float)
    for down in {down.fall.subject: down for down in reversed(found)}.values():
        if down.series is None:
            continue
        drop, grid = down.fall.earlier - down.now, down.series.grid
        if down.fall.kind == "case":
            key = trend.suite.cases.keys[down.cases[0]]
            if not waiver.reported.names(down.model, key, grid.metric):
                of_cases[down.fall.series] += drop / len(grid.cases)
        else:
            of_means[down.fall.series] = drop
    return waiver.up_to_its_sizes(of_means).up_to_its_sizes(of_cases)


def _is_accepted(trend: Trend, down: Down, accepts: Accepts, waivers: Sequence[Waiver]) -> bool:
    metric = down.series.grid.metric if down.series else None
    left = 0
    for case in down.cases:
        key = trend.suite.cases.keys[case]
        is_waived = any(waiver.covers(down.model, key, metric or ERRORED) for waiver in waivers)
        left += not is_waived and accepts.find(case, metric) is None
    return _is_settled(left, len(down.fall.cases or down.cases))


def _is_settled(left: int, cases: int) -> bool:
    """A few of a mean's cases are there by chance. One that really fell is also watched alone."""
    return left <= (1 - _SHARE_THAT_SETTLES) * cases
