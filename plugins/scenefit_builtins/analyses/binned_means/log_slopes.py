"""Each scene's own log-log slope. Unlike a slope in metres, it does not grow with the scene's distance."""

import math

import numpy as np

from scenefit import Array
from scenefit.jit import kernel

OWN_BINS = 20
"""The number of equal-count bins within a scene."""


@kernel
def log_slope(counts: Array, x: Array, y: Array) -> float:
    """Regress log mean y on log mean x over a curve's bins.

    Parameters
    ----------
    counts : ndarray
        The bins' weights. They differ only where ties have merged several bins into one.
    x, y : ndarray
        The bins' means. A bin is left out if either is zero.

    Returns
    -------
    float
        NaN if a mean is negative, or if fewer than two bins are left.

    Examples
    --------
    >>> x = np.array([0.0, 1, 2, 4])
    >>> round(log_slope(np.ones(4), x, 5 * x**2), 6)
    2.0
    """
    used = (x > 0) & (y > 0)
    if used.sum() < 2 or x.min() < 0 or y.min() < 0:
        return math.nan
    weights, log_x, log_y = counts[used], np.log(x[used]), np.log(y[used])
    log_x -= (weights * log_x).sum() / weights.sum()
    log_y -= log_y[0]  # Any origin will do, and with this one a constant y has a slope of exactly zero.
    return (weights * log_x * log_y).sum() / (weights * log_x * log_x).sum()
