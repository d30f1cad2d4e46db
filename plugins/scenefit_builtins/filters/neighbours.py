"""Each value's neighbour, for differences, products and joint histograms."""

import numpy as np

from scenefit.tables import Array


def shifted(values: Array, down: int, right: int) -> Array:
    """Put at each place the value that lies some way from it.

    Parameters
    ----------
    values : ndarray of float, 2-D
    down, right : int
        How far that is. Negative is up or left.

    Returns
    -------
    ndarray
        NaN where that lies outside the map.

    Examples
    --------
    >>> shifted(np.array([[1.0, 2.0], [3.0, 4.0]]), down=1, right=-1).tolist()
    [[nan, 3.0], [nan, nan]]
    """
    out = np.full(values.shape, np.nan, values.dtype)
    if abs(down) < values.shape[0] and abs(right) < values.shape[1]:
        out[_remaining(-down), _remaining(-right)] = values[_remaining(down), _remaining(right)]
    return out


def _remaining(offset: int) -> slice:
    """A line without its first `offset` values or, if that is negative, its last."""
    return slice(offset, None) if offset >= 0 else slice(None, offset)
