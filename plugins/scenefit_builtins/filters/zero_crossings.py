"""Edges as the places where a filter's response changes sign."""

import math

import numpy as np

from scenefit.bits import Bits
from scenefit.jit import kernel
from scenefit.tables import Array

RIGHT, DOWN = np.uint8(1), np.uint8(2)
"""Flags for the two neighbours that a pixel is compared with."""
BLOCK = 8192
"""So many pixels are marked at a time. It is a multiple of 64, so that each block fills whole words."""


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
    edges, _ = packed_crossings(response, least_step, allowed)
    return edges.mask()


def packed_crossings(response: Array, least_step: float = 0, allowed: Array | None = None) -> tuple[Bits, Bits]:
    """Give the `zero_crossings`, and where the response is defined, from one reading of it.

    Parameters
    ----------
    response, least_step, allowed
        As for `zero_crossings`.

    Returns
    -------
    edges, defined : Bits

    Examples
    --------
    >>> edges, defined = packed_crossings(np.pad([[3.0, -3.0]], 1, constant_values=np.nan))
    >>> edges.total(), defined.total()
    (1, 2)
    """
    response = np.ascontiguousarray(response, np.float32)
    flags = np.empty(0, np.uint8) if allowed is None else allowed.ravel()
    packed = np.empty((2, math.ceil(response.size / 64)), "<u8")
    _pack_crossings(response.ravel(), response.shape[1], np.float32(least_step), flags, *packed.view(np.uint8))
    return Bits(packed[0], response.shape), Bits(packed[1], response.shape)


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
def _pack_crossings(
    response: Array, width: int, least_step: np.float32, allowed: Array, edges: Array, defined: Array
) -> None:
    """Fill `edges` and `defined` with eight pixels a byte. Each block is marked, and packed while in cache."""
    marks = np.empty(BLOCK, np.uint8)
    eights = marks.view(np.uint64)
    for start in range(0, response.size, BLOCK):
        marks[:] = 0
        first, end = max(start, width), min(start + BLOCK, response.size - width)  # Without the outer rows.
        if first < end:
            _mark(response[first - width :], width, least_step, allowed[first:], marks[first - start : end - start])
        edge_bytes, defined_bytes = edges[start // 8 :], defined[start // 8 :]
        for i in range(min(eights.size, edge_bytes.size)):
            edge_bytes[i] = _lowest_bits(eights[i])
            defined_bytes[i] = _lowest_bits(eights[i] >> np.uint64(1))


@kernel
def _mark(upper: Array, width: int, least_step: np.float32, allowed: Array, marks: Array) -> None:
    """Mark the pixels from one row below the start of `upper`: 1 for an edge, plus 2 if it is defined.

    The loop runs over the flattened map and has no branches, so that it vectorises.
    """
    from_left, lower = upper[width - 1 :], upper[2 * width :]
    for x in range(marks.size):
        left, here, right = from_left[x], from_left[x + 1], from_left[x + 2]
        above, below = upper[x], lower[x]
        crosses_right = ((left if here == 0 else here) * right < 0) & (abs(here - right) > least_step)
        crosses_down = ((above if here == 0 else here) * below < 0) & (abs(here - below) > least_step)
        flags = allowed[x] if allowed.size else RIGHT | DOWN
        is_edge = (crosses_right & (flags & RIGHT != 0)) | (crosses_down & (flags & DOWN != 0))
        marks[x] = is_edge + 2 * np.isfinite(here)


@kernel
def _lowest_bits(eight_bytes: np.uint64) -> np.uint64:
    """Gather the lowest bit of each byte into one byte. The product moves that of byte k up to bit 56 + k."""
    return (eight_bytes & np.uint64(0x0101010101010101)) * np.uint64(0x0102040810204080) >> np.uint64(56)


@kernel
def _large_steps(upper: Array, width: int, least_step: float, flags: Array) -> None:
    lower = upper[width:]
    for x in range(lower.size):
        to_right, downward = abs(upper[x + 1] - upper[x]), abs(lower[x] - upper[x])
        flags[x] = RIGHT * (to_right > least_step) + DOWN * (downward > least_step)
