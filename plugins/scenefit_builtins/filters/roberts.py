"""Roberts's gradient magnitude: the most local measure of change that a pixel grid allows."""

import math

import numpy as np

from scenefit.jit import kernel
from scenefit.tables import Array

ROUNDING = 1e-15
"""A gradient below this share of the pixel's value is zero: two colours of one luma can differ in their last bit."""


def roberts(values: Array) -> Array:
    """Give the gradient magnitude of the 2×2 block below and to the right of each pixel.

    Parameters
    ----------
    values : ndarray of shape (rows, columns)
        NaN where invalid.

    Returns
    -------
    ndarray of float32
        The root mean square of the block's two diagonal differences, so that a ramp of slope 1 gives 1. NaN in the last
        row and column, and wherever the block has an invalid pixel.

    References
    ----------
    .. [1] Roberts, L. G. (1963). Machine perception of three-dimensional solids. PhD thesis, MIT.

    Examples
    --------
    >>> roberts(np.array([[0, 1, 3], [0, 1, 3]]))
    array([[ 1.,  2., nan],
           [nan, nan, nan]], dtype=float32)
    """
    # Differences are taken in float64, so that rounding does not separate gradients that are equal.
    values = np.ascontiguousarray(values, float)
    magnitude = np.empty(values.shape, np.float32)
    _roberts(values.ravel(), values.shape[1], magnitude.ravel())
    magnitude[-1] = magnitude[:, -1] = np.nan
    return magnitude


@kernel
def _roberts(upper: Array, width: int, magnitude: Array) -> None:
    """One loop over the flattened map. The last column's blocks wrap round to the next row, and mean nothing."""
    lower = upper[width:]
    for x in range(lower.size - 1):
        falling = upper[x] - lower[x + 1]
        rising = upper[x + 1] - lower[x]
        size = math.sqrt((falling * falling + rising * rising) / 2)
        magnitude[x] = 0.0 if size < ROUNDING * abs(upper[x]) else size
