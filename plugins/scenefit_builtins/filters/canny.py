"""Canny's edges, with holes in the map respected."""

import functools
import math

import numpy as np

from scenefit.tables import Array
from scenefit_builtins.filters.banded import BandedMatrix


def canny(values: Array, sigma: float = 1.5, low: float = 0.1, high: float = 0.2) -> Array:
    """Find edges as the ridges of gradient magnitude [1]_, by `skimage.feature.canny`.

    Parameters
    ----------
    values : ndarray of shape (rows, columns)
        NaN where there is no value. Neither the rim of a hole nor the border makes an edge.
    sigma : float
        Of the Gaussian that smooths them first, in pixels.
    low, high : float
        A ridge counts where it is above `low`, if it is above `high` anywhere. As in scikit-image and OpenCV, they are
        thresholds on Sobel's magnitude, which is 8 times the slope per pixel.

    Returns
    -------
    ndarray of bool

    References
    ----------
    .. [1] Canny, J. (1986). A computational approach to edge detection. IEEE Transactions on Pattern Analysis and
       Machine Intelligence, 8, 679–698.

    Examples
    --------
    >>> step = np.tile(np.clip(np.arange(20.0) - 9, 0, 2), (20, 1))
    >>> np.flatnonzero(canny(step)[10])
    array([10])
    """
    from skimage import feature

    # Smoothing here takes a fifth of the time that it would in scikit-image, which is then told to do none.
    known = np.isfinite(values)
    if known.all():
        return feature.canny(_smoothed(values, sigma), 0, low, high, mode="nearest")
    # Beside a hole, the mean is over the part of the kernel that lies on values.
    total, weight = _smoothed(np.where(known, values, 0), sigma), _smoothed(known, sigma)
    return feature.canny(np.divide(total, weight, out=total, where=known), 0, low, high, mask=known, mode="nearest")


def _smoothed(values: Array, sigma: float) -> Array:
    vertical, horizontal = (_gaussian(sigma, length) for length in values.shape)
    return horizontal.across(vertical.down(np.ascontiguousarray(values, np.float32)))


@functools.lru_cache(maxsize=8)
def _gaussian(sigma: float, length: int) -> BandedMatrix:
    radius = math.ceil(4 * sigma)
    bell = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return BandedMatrix.correlation(bell / bell.sum(), length)
