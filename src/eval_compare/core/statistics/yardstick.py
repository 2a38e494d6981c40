"""One model and metric: how large a drop is, against the range and the noise of the whole suite."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from msgspec import Struct

from eval_compare.core.statistics import losses
from eval_compare.core.statistics.losses import Lows, Summary

_ROUNDING = 0.001
"""Of the metric's scale."""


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


@dataclass(frozen=True, kw_only=True)
class Yardstick:
    """It remembers what it measured, so one look can take over an equal one from another."""

    scale: float
    span: float
    """From the lowest value of any case to the highest."""
    prior: float
    """The typical case's variance."""
    rounding: float
    least_drop: float
    """A smaller drop is rounding, or within the user's limit."""
    _lows: dict[Summary, Lows | None] = field(default_factory=dict, compare=False)
    _standings: dict[tuple[Summary, float], Standing] = field(default_factory=dict, compare=False)

    def lows(self, summary: Summary) -> Lows | None:
        if summary not in self._lows:
            self._lows[summary] = losses.lows(summary, self.prior, self.span, self.least_drop)
        return self._lows[summary]

    def standing(self, summary: Summary, value: float) -> Standing:
        """Some base run must have scored the case."""
        key = (summary, value)
        if key not in self._standings:
            self._standings[key] = self._standing(value, summary.values[1:], summary.usual)
        return self._standings[key]

    def _standing(self, value: float, base: Sequence[float], usual: float) -> Standing:
        if value >= usual or base[0] <= losses.baseline_to_beat(value, usual, self.rounding):
            return Standing(value, base, usual)
        depth = (usual - value) / losses.spread(losses.sum_of_squares(base), len(base), self.prior)
        loss = losses.points(depth, (usual - value) / (self.span or self.scale or 1.0))
        over_allowance = base[0] - value > self.least_drop
        return Standing(value, base, usual, depth, losses.is_break(depth, loss), over_allowance)


def yardstick_of(
    values: Sequence[float],
    moved: Mapping[Summary, int],
    cases: int,
    *,
    is_score: bool,
    allowed_drop: float,
) -> Yardstick:
    """`values` are the distinct ones of all runs, in ascending order."""
    sizes = sorted(filter(None, map(abs, values)))
    scale = _scale(sizes) if is_score else 1.0
    rounding = _ROUNDING * min(scale, _small_scale(sizes))
    span = values[-1] - values[0]
    return Yardstick(
        scale=scale,
        span=span,
        prior=losses.suite_variance(moved, cases, span),
        rounding=rounding,
        least_drop=max(rounding, allowed_drop + 1e-9),
    )


def _scale(sizes: Sequence[float]) -> float:
    """The largest size of a value, unless that is far beyond the typical one."""
    return min(sizes[-1], 10 * sizes[len(sizes) // 2]) if sizes else 0.0


def _small_scale(sizes: Sequence[float]) -> float:
    """On an open scale, large values must not make the drops of small ones pass for rounding."""
    return max(1.0, 10 * sizes[0]) if sizes else 1.0
