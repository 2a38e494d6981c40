"""Chances of sums, and one chance for several tests."""

import math
from collections.abc import Sequence

import numpy as np

from eval_compare.core.model.arrays import Floats

SMALLEST_CHANCE = 1e-9
"""Smaller chances are lost in the rounding of floats."""

_NEGLIGIBLE = 1e-15


def chance_of_at_least(chances: Floats, observed: int) -> float:
    """Returns the chance that a sum of independent whole numbers reaches `observed`.

    `chances[term, value]` is how often a term takes a value.
    """
    if observed <= 0:
        return 1.0
    while len(chances) > 1:
        chances = _added_in_pairs(chances[:, :observed])
    return max(SMALLEST_CHANCE, 1 - float(chances[0, :observed].sum()))


def _added_in_pairs(chances: Floats) -> Floats:
    """Returns the distribution of the sum, which is the convolution of its terms' distributions."""
    if len(chances) % 2:
        always_zero = np.eye(1, chances.shape[1])
        chances = np.vstack([chances, always_zero])
    width = 2 ** (2 * chances.shape[1] - 1).bit_length()
    spectra = np.fft.rfft(chances, width)
    sums = np.fft.irfft(spectra[0::2] * spectra[1::2], width)
    largest = np.flatnonzero(sums.max(axis=0) > _NEGLIGIBLE).max(initial=0)
    return sums[:, : largest + 1]


def normal_tail(z: float) -> float:
    return math.erfc(z / math.sqrt(2)) / 2


def smallest_of(chances: Sequence[float]) -> float:
    """Returns one chance for "any of these tests" (Simes's rule)."""
    ranked = enumerate(sorted(chances), 1)
    return min([1.0, *(chance * len(chances) / rank for rank, chance in ranked)])
