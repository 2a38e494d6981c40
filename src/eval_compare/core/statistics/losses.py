"""One case and metric: how far each run is below the others, in units of the case's spread."""

import math
from collections.abc import Mapping, Sequence

from msgspec import Struct

from eval_compare.core.statistics.levels import Record, known

CANDIDATE = 0
"""Its place in a record, ahead of the base runs."""

_PRIOR_RUNS = 3.0
"""A case's own spread is mixed with the suite's, which counts as this many runs."""

_WIDEST_SPREAD = 0.17
"""Of the metric's range. A large break must not pass for a noisy suite."""

_VARIANCE_STEP = 1.02

_NOTICEABLE = 1.0
_LARGE = 0.7
_DEEP = 8.0
_POINTS = 8.0
_FARTHEST = 16.0

FAR = 2.7
"""Spreads below the usual result at which a look fails."""

_BROKEN_DEPTH = 4.0
_BROKEN_LOSS = 7


class Low(Struct, frozen=True, gc=False):
    """One run's value, where it is noticeably below the case's other values.

    It has no fractions, so many cases have the same ones.
    """

    run: int
    loss: int
    is_far: bool
    is_break: bool
    baselines: int
    """A bit for each other run that, as the baseline, would leave this one to blame."""
    observed: bool
    """It is the candidate's, and the real baseline leaves it to blame."""


class Lows(Struct, frozen=True, gc=False, eq=False):
    """Cases with one record share one of these, so it is compared by identity."""

    by_run: tuple[Low, ...]
    runs: int
    """How many runs scored the case."""
    observed_depth: float
    """In spreads. It and the loss are 0 unless the candidate is low and to blame."""
    observed_loss: int


def points(depth: float, share: float) -> int:
    """The loss that a drop counts as. `share` is the drop's part of the metric's range.

    It grows slowly with the depth, so that one wild case cannot decide. A drop that is neither
    large nor deep counts for little, so that many jittering scores do not drown a few breaks.
    """
    if depth <= _NOTICEABLE:
        return 0
    weight = min(1.0, max(share / _LARGE, depth / _DEEP)) ** 2
    return round(_POINTS * weight * math.log(min(depth, _FARTHEST) / _NOTICEABLE))


def is_break(depth: float, loss: int) -> bool:
    """Whether a drop is one that jitter, even over a large suite, hardly ever reaches."""
    return depth >= _BROKEN_DEPTH and loss >= _BROKEN_LOSS


class Summary(Struct, frozen=True, gc=False, eq=False):
    """The candidate's value, then the tidied base values. Cases with one record share one."""

    record: Record
    values: Sequence[float]
    """The record without its gaps."""
    mean: float
    squares: float
    width: float
    """From the lowest value to the highest."""
    usual: float
    """The mean of the base values."""
    base_drop: float
    """The furthest that a base value is below the mean of the other ones."""


def summary_of(record: Record) -> Summary:
    values = known(record)
    base = values[1:] or values
    total, lowest = sum(base), min(base)
    return Summary(
        record=record,
        values=values,
        mean=sum(values) / len(values),
        squares=sum_of_squares(values),
        width=max(values) - min(lowest, values[0]),
        usual=total / len(base),
        base_drop=(total - lowest) / (len(base) - 1) - lowest if len(base) > 1 else 0.0,
    )


def sum_of_squares(values: Sequence[float]) -> float:
    """About their mean."""
    mean = sum(values) / len(values)
    return math.dist(values, [mean] * len(values)) ** 2


def suite_variance(moved: Mapping[Summary, int], cases: int, span: float) -> float:
    """The typical case's variance. Those of the `cases` that did not move have none.

    It goes in small steps. A few late results then leave it, and all that rests on it, as it was.
    """
    variances = (count * each.squares / (len(each.values) - 1) for each, count in moved.items())
    variance, widest = math.fsum(variances) / cases, widest_variance(span)
    if not 0 < variance < widest:
        return min(variance, widest)
    steps = round(math.log(variance / widest, _VARIANCE_STEP))
    return widest * _VARIANCE_STEP**steps


def widest_variance(span: float) -> float:
    return (_WIDEST_SPREAD * span) ** 2


def spread(squares: float, others: int, prior: float, size: int = 1) -> float:
    """Of the mean of `size` new values about that of `others`, whose sum of squares is given."""
    variance = (max(0.0, squares) + _PRIOR_RUNS * prior) / (others - 1 + _PRIOR_RUNS)
    return math.sqrt(variance * (1 / size + 1 / others)) or math.inf


def baseline_to_beat(value: float, usual: float, least_drop: float) -> float:
    """A value is the pull request's doing only where the baseline is above this.

    At least half of its way down from the usual result must lie below the baseline. So what the
    base branch has already broken is not blamed on the candidate.
    """
    return max(value + least_drop, (value + usual) / 2)


def lows(summary: Summary, prior: float, span: float, least_drop: float) -> Lows | None:
    """None where no run is noticeably low."""
    values, mean = summary.values, summary.mean
    size = len(values)
    found = []
    observed_depth, observed_loss = 0.0, 0
    for value in sorted(set(values)):
        drop = (mean - value) * size / (size - 1)
        if drop <= 0:
            break
        depth = drop / spread(summary.squares - drop * (mean - value), size - 1, prior)
        loss = points(depth, drop / span)
        if not loss:
            break
        bar = baseline_to_beat(value, value + drop, least_drop)
        baselines = _runs_above(summary.record, bar)
        broke = is_break(depth, loss)
        for run, other in enumerate(summary.record):
            if other == value:
                observed = run == CANDIDATE and values[1] > bar
                found.append(Low(run, loss, depth >= FAR, broke, baselines, observed))
                if observed:
                    observed_depth, observed_loss = depth, loss
    return Lows(tuple(found), size, observed_depth, observed_loss) if found else None


def _runs_above(record: Record, lowest: float) -> int:
    bits = 0
    for run, other in enumerate(record):
        if other is not None and other > lowest:
            bits |= 1 << run
    return bits
