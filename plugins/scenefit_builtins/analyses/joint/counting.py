"""Two maps' joint histogram in standard scores, and the spread of one in each bin of the other."""

import math
from typing import NamedTuple

import numpy as np

from scenefit import Array
from scenefit.jit import kernel
from scenefit_builtins.filters.levels import moments

BINS_AN_SD, REACH = 4, 4
"""The bins are a quarter of a standard deviation wide, out to four from the mean."""
EDGES = np.concatenate([[-np.inf], np.arange(-REACH * BINS_AN_SD, REACH * BINS_AN_SD + 1) / BINS_AN_SD, [np.inf]])
"""The outermost bins take all that lies beyond."""
BINS = EDGES.size - 1
NEAR, FAR = 0.5, 1.0
"""The spread ratio sets values over `FAR` sd from their mean against those within `NEAR`."""
FEWEST_VALUES = 20
"""For a spread. With fewer, it comes out too small on average."""


class Pairs(NamedTuple):
    """What is kept of two maps in one scene. Each is in standard scores, so that every scene weighs the same.

    Attributes
    ----------
    counts : ndarray of shape (bins of x, bins of y)
    spreads : ndarray of shape (bins of x,)
        The standard deviation of y. NaN where the values are too few.
    correlation : float
        Pearson's.
    spread_ratio : float
        The standard deviation of y where x is far from its mean, over that where x is near. 1 if they are independent.
    """

    counts: Array
    spreads: Array
    correlation: float
    spread_ratio: float

    @classmethod
    def of(cls, x: Array, y: Array) -> "Pairs | None":
        """Count finite values that are paired. None if they are too few, or one of the two does not vary."""
        of_x, of_y = moments(x), moments(y)
        if x.size < FEWEST_VALUES or not (of_x.sd > 0 and of_y.sd > 0):
            return None
        counts, sums = np.zeros((BINS, BINS), np.int64), np.zeros((BINS, 3))
        _count((x - of_x.mean) / of_x.sd, (y - of_y.mean) / of_y.sd, counts, sums)
        n, (totals, squares, products) = counts.sum(axis=1), sums.T

        # Each bin's spread is about its own mean, so that a mere correlation is not taken for a change of spread.
        scatter, freedom = np.maximum(squares - totals**2 / np.maximum(n, 1), 0), np.maximum(n - 1, 0)
        spreads = np.sqrt(np.divide(scatter, freedom, out=np.full(BINS, np.nan), where=n >= FEWEST_VALUES))
        distance = np.minimum(np.abs(EDGES[:-1]), np.abs(EDGES[1:]))
        ratio = math.nan
        far, near = distance >= FAR, distance < NEAR
        if min(freedom[far].sum(), freedom[near].sum()) >= FEWEST_VALUES and scatter[near].any():
            ratio = math.sqrt(scatter[far].sum() / freedom[far].sum() / (scatter[near].sum() / freedom[near].sum()))
        return cls(counts, spreads, float(products.sum()) / x.size, ratio)


@kernel
def _count(x: Array, y: Array, counts: Array, sums: Array) -> None:
    for i in range(x.size):
        at = _bin(x[i])
        counts[at, _bin(y[i])] += 1
        sums[at, 0] += y[i]
        sums[at, 1] += y[i] * y[i]
        sums[at, 2] += x[i] * y[i]


@kernel
def _bin(score: float) -> int:
    return int(min(max((score + REACH) * BINS_AN_SD + 1, 0), BINS - 1))
