"""Edges as the places where a filter's response changes sign."""

import numpy as np

from scenefit.jit import kernel
from scenefit.tables import Array

RIGHT, DOWN = np.uint8(1), np.uint8(2)
"""Flags for the two neighbours that a pixel is compared with."""


def zero_crossings(response: Array, least_step: float = 0, allowed: Array | None = None) -> Array:
    """Mark the pixels whose right or lower neighbour has the opposite sign.

    An edge that is centred on a pixel gives exactly zero there, between the two signs. That pixel is marked.

    Parameters
    ----------
    response : ndarray of shape (rows, columns)
        NaN where undefined. That must include the outer rows and columns, as it does after a filter.
    least_step : float
        The response must change by more than this.
    allowed : ndarray of uint8, optional
        From `large_steps`: which neighbours count. By default, both.

    Returns
    -------
    ndarray of bool

    Examples
    --------
    >>> response = np.pad([[3.0, -3.0, -0.1, 0.1]], 1, constant_values=np.nan)
    >>> zero_crossings(response, least_step=1)[1].astype(int)
    array([0, 1, 0, 0, 0, 0])
    """
    response = np.ascontiguousarray(response, np.float32)
    edges = np.empty(response.shape, bool)
    edges[0] = edges[-1] = False
    flags = np.empty(0, np.uint8) if allowed is None else allowed.ravel()
    _zero_crossings(response.ravel(), response.shape[1], np.float32(least_step), flags, edges.ravel())
    return edges


def large_steps(values: Array, least_step: float) -> Array:
    """Flag the neighbours that differ from each pixel by more than `least_step`.

    Parameters
    ----------
    values : ndarray of shape (rows, columns)
    least_step : float

    Returns
    -------
    ndarray of uint8
        The sum of the flags `RIGHT` and `DOWN` that hold. Zero in the last row and column.

    Examples
    --------
    >>> large_steps(np.array([[0, 0, 5], [0, 5, 5]]), 1)
    array([[0, 3, 0],
           [0, 0, 0]], dtype=uint8)
    """
    values = np.ascontiguousarray(values, float)
    flags = np.empty(values.shape, np.uint8)
    _large_steps(values.ravel(), values.shape[1], float(least_step), flags.ravel())
    flags[-1] = flags[:, -1] = 0
    return flags


@kernel
def _zero_crossings(upper: Array, width: int, least_step: np.float32, allowed: Array, edges: Array) -> None:
    """One loop over the flattened map, from its second row. It has no branches, so that it vectorises."""
    from_left, lower = upper[width - 1 :], upper[2 * width :]
    allowed, edges = allowed[width:], edges[width:]
    for x in range(lower.size):
        left, here, right = from_left[x], from_left[x + 1], from_left[x + 2]
        above, below = upper[x], lower[x]
        crosses_right = ((left if here == 0 else here) * right < 0) & (abs(here - right) > least_step)
        crosses_down = ((above if here == 0 else here) * below < 0) & (abs(here - below) > least_step)
        flags = allowed[x] if allowed.size else RIGHT | DOWN
        edges[x] = (crosses_right & (flags & RIGHT != 0)) | (crosses_down & (flags & DOWN != 0))


@kernel
def _large_steps(upper: Array, width: int, least_step: float, flags: Array) -> None:
    lower = upper[width:]
    for x in range(lower.size):
        to_right, downward = abs(upper[x + 1] - upper[x]), abs(lower[x] - upper[x])
        flags[x] = RIGHT * (to_right > least_step) + DOWN * (downward > least_step)
