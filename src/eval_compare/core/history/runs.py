"""Work along the runs of a history, in which the oldest run is first."""

from collections.abc import Collection

import numpy as np

from eval_compare.core.model.arrays import Floats, Ints

Runs = list[int]
"""Places among all runs, in ascending order."""


def carried_forward(values: Floats) -> Floats:
    """Returns the values with each gap filled by the row's last value before it."""
    places: Ints = np.where(np.isfinite(values), np.arange(values.shape[1]), 0)
    return np.take_along_axis(values, np.maximum.accumulate(places, axis=1), axis=1)


def cut_at(runs: Runs, cuts: Collection[int]) -> list[Runs]:
    """Returns the runs in parts. A part begins at each cut, and none is empty."""
    parts = np.split(np.array(runs, int), np.searchsorted(runs, sorted(cuts)))
    return [part.tolist() for part in parts if len(part)]
