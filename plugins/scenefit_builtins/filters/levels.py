"""Statistics of a map's values, whatever their places. NaN is left out."""

import math
from typing import NamedTuple

import numpy as np

from scenefit.jit import kernel
from scenefit.tables import Array

GREY_LEVELS = 256


class Moments(NamedTuple):
    """The first three moments of some values.

    Attributes
    ----------
    n : int
        The number of values.
    mean, sd, skewness : float
        The variance behind `sd` is divided by n, and not by n - 1.
    """

    n: int
    mean: float
    sd: float
    skewness: float


def moments(values: Array) -> Moments:
    """Find the first three moments, summing in float64.

    Parameters
    ----------
    values : ndarray of float

    Returns
    -------
    Moments
        The skewness is NaN if all values are the same, and so is everything if there are none.

    Examples
    --------
    >>> moments(np.array([1.0, 3.0, np.nan]))
    Moments(n=2, mean=2.0, sd=1.0, skewness=0.0)
    """
    flat = values.ravel()
    n, total, _, _ = _power_sums(flat, 0.0)
    if not n:
        return Moments(0, math.nan, math.nan, math.nan)
    # A second pass about the mean keeps the digits of a faint pattern on a bright ground.
    mean = total / n
    _, _, squares, cubes = _power_sums(flat, mean)
    sd = math.sqrt(squares / n)
    if sd <= 1e-9 * abs(mean):  # This is no more than the rounding of the sum.
        return Moments(int(n), mean, 0.0, math.nan)
    return Moments(int(n), mean, sd, cubes / n / sd**3)


def entropy(luminance: Array) -> float:
    """Find Shannon's entropy of the histogram of 256 grey levels.

    Parameters
    ----------
    luminance : ndarray of float
        From 0 to 1.

    Returns
    -------
    float
        In bits.

    Examples
    --------
    >>> entropy(np.array([0, 0.25, 0.5, 1]))
    2.0
    """
    half_level = 0.5 / (GREY_LEVELS - 1)
    counts = equal_bins(luminance, -half_level, 1 + half_level, GREY_LEVELS)
    shares = counts[counts > 0] / counts.sum()
    return float(shares @ np.log2(1 / shares))


def equal_bins(values: Array, low: float, high: float, bins: int) -> Array:
    """Count values in bins of equal width, as `numpy.histogram` does but several times as fast.

    Parameters
    ----------
    values : ndarray of float
    low, high : float
        The outer bounds. Values beyond them go to the outer bins.
    bins : int

    Returns
    -------
    ndarray of int

    Examples
    --------
    >>> equal_bins(np.array([0.0, 0.4, 1.0]), 0, 1, 2)
    array([2, 1])
    """
    counts = np.zeros(bins, np.int64)
    _count(values.ravel(), float(low), bins / (float(high) - float(low)), counts)
    return counts


@kernel(reorder=True)
def _power_sums(values: Array, centre: float) -> tuple[float, float, float, float]:
    n = first = second = third = 0.0
    for i in range(values.size):
        known = values[i] == values[i]
        offset = np.float64(values[i]) - centre if known else 0.0
        n += known
        first += offset
        second += offset * offset
        third += offset * offset * offset
    return n, first, second, third


@kernel
def _count(values: Array, low: float, bins_per_unit: float, counts: Array) -> None:
    last = counts.size - 1.0
    for value in values:
        if value == value:
            counts[np.uint64(min(max((value - low) * bins_per_unit, 0.0), last))] += 1
