"""The size below which a filter's responses are decided by rounding, dither and compression, and not by the scene."""

import numpy as np

from scenefit.jit import kernel, plain
from scenefit.tables import Array

FLOOR_SHARE = 0.1
"""Of the mean absolute response. That needs no bit depth and no knowledge of the filter, so it serves any feature."""


def noise_floor(responses: Array, where: Array | None = None) -> float:
    """Give the noise floor of some responses: a tenth of their mean absolute value.

    Parameters
    ----------
    responses : ndarray
        Those that are not finite are passed over.
    where : ndarray of bool, optional
        The responses that count. By default, all.

    Returns
    -------
    float
        0 if there are none.

    Examples
    --------
    >>> noise_floor(np.array([-10, 30, np.nan]))
    2.0
    """
    responses = responses if responses.dtype == np.float32 else responses.astype(float, copy=False)
    where = np.ones(responses.shape, bool) if where is None else where
    if where.shape != responses.shape:
        raise ValueError(f"`where` has shape {where.shape}, and the responses {responses.shape}")
    return FLOOR_SHARE * _mean_size(plain(responses).ravel(), plain(where).ravel())


@kernel(reorder=True)
def _mean_size(responses: Array, where: Array) -> float:
    """Take one pass and make no copy, which is ten times as fast as indexing by the mask."""
    total, count = 0.0, 0
    for i in range(responses.size):
        size = np.float64(abs(responses[i]))
        counts = where[i] & (size < np.inf)
        total += size if counts else 0.0
        count += counts
    return total / max(count, 1)
