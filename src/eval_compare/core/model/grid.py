"""The grid: one model's results on one metric, as an array of cases by runs."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from eval_compare.core.model.arrays import Bools, Floats, Ints
from eval_compare.core.model.runs import PASSED

CANDIDATE = 0
BASELINE = 1
"""The first two runs. `Suite` says where the others are."""


class Trials(NamedTuple):
    """The scored results behind a grid's means, each with its place in the grid."""

    rows: Ints
    runs: Ints
    values: Floats


class Limits(NamedTuple):
    """What the user's settings say of a grid."""

    on_mean: float | None = None
    on_case: float | None = None
    has_noise_gate: bool = True


@dataclass(frozen=True, eq=False, kw_only=True)
class Grid:
    model: str
    metric: str
    sign: int
    """-1 where lower is better."""
    cases: Ints
    """Each row's case, in ascending order. Only cases that have this metric have a row."""
    values: Floats
    """The mean of the scored trials, times `sign`, so that higher is better. NaN with none."""
    scored: Ints
    """How many trials have a value."""
    errored: Bools
    """Whether every trial that should have a value errored."""
    trials: Trials | None
    """None where no run has several trials of a case."""
    is_accepted: Bools
    """By row, whether an accept entry or an accept comment covers a loss."""
    limits: Limits = field(default_factory=Limits)

    @property
    def is_pass_flag(self) -> bool:
        return self.metric == PASSED

    def unsigned(self, values: Floats) -> Floats:
        """Returns values as the results have them. Adding 0 takes the sign off a zero."""
        return self.sign * values + 0.0

    def has_value(self, run: int) -> Bools:
        return np.isfinite(self.values[:, run])

    def row_of(self, case: int) -> int:
        """Returns a case's row. The grid must have the case."""
        return int(np.searchsorted(self.cases, case))
