"""Each scene's own log-log slope. Unlike a slope in metres, it does not grow with the scene's distance."""

import numpy as np

from scenefit import Array
from scenefit.jit import kernel

OWN_BINS = 20
"""The number of equal-count bins within a scene."""


@kernel
def log_slopes(curve: Array) -> Array:
    """Regress the log of each mean y on log mean x over a curve's bins.

    Bins are weighted by their counts, which differ only where ties have merged several into one. A bin is left out if
    either of its means is zero.

    Parameters
    ----------
    curve : ndarray of shape (2 + ys, bins)
        Each bin's count, sum of x, and sum of each y.

    Returns
    -------
    ndarray of shape (ys,)
        NaN where a mean is negative, or fewer than two bins are left.

    Examples
    --------
    >>> x = np.array([0.0, 1, 2, 4])
    >>> log_slopes(np.array([np.ones(4), x, 5 * x**2, x - 1])).round(6).tolist()
    [2.0, nan]
    """
    counts, x = curve[0], curve[1] / curve[0]
    slopes = np.full(len(curve) - 2, np.nan)
    for which in range(slopes.size):
        y = curve[2 + which] / counts
        used = (x > 0) & (y > 0)
        if used.sum() < 2 or x.min() < 0 or y.min() < 0:
            continue
        weights, log_x, log_y = counts[used], np.log(x[used]), np.log(y[used])
        log_x -= (weights * log_x).sum() / weights.sum()
        log_y -= log_y[0]  # Any origin will do, and with this one a constant y has a slope of exactly zero.
        slopes[which] = (weights * log_x * log_y).sum() / (weights * log_x * log_x).sum()
    return slopes
