"""The variance of a statistic, from how the units that it sums over differ. Units are tiles of a map, or scenes.

To first order, a statistic's error is a sum of one part from each unit. `replicates` turns those parts into
stand-ins for the error itself, and `variance` takes their mean square. docs/intervals.md derives both.
"""

import functools
from typing import NamedTuple

import numpy as np

from scenefit.tables import Array

Layout = tuple[int, int] | None
"""The number of tiles down and across. None for units that have no neighbours, such as scenes."""

SLOWEST = 2
"""The half waves down and across a picture. They alone see all of a change that spans it."""
SLOW = 8
"""The cosines up to one wave each way, which see changes that span a few tiles."""
QUICK_FROM = 15
"""The cosines from this one on have more than one and a half waves, and see what differs from tile to tile."""


class Variance(NamedTuple):
    """An estimated variance, and the degrees of freedom of that estimate."""

    value: Array
    freedom: Array


def effective_units(share: Array) -> Array:
    """How many units of equal size would be as good as units with these shares of the values (Kish 1965)."""
    return 1 / np.vecdot(share, share)


def replicates(parts: Array, share: Array, layout: Layout) -> Array:
    """Stand-ins for the error of a statistic, each of which has that error's variance if the units are independent.

    Parameters
    ----------
    parts : ndarray of shape (rows, statistics, units)
        What each unit adds to the error of each statistic. They sum to zero over the units.
    share : ndarray of shape (rows, units)
        Each unit's share of the values.
    layout : tuple of int, or None
        How the units lie, if they are tiles.

    Returns
    -------
    ndarray of shape (rows, statistics, replicates)
        For scenes, one replicate a scene. For tiles, one for each cosine across the grid, slowest first.
    """
    if layout is None:
        # Centring the parts took the share 1 / effective_units out of their sum of squares.
        gain = np.sqrt(share.shape[1] / (1 - 1 / effective_units(share)))
        return parts * gain[:, None, None].astype(parts.dtype)
    waves = _cosines(layout)
    # The error is the sum of the parts with weight 1. A sum with a cosine for weights is as variable, once the cosine
    # has a variance of 1 over the values. With equal tiles it has that already, but a mask makes them unequal.
    wave_variance = share @ waves**2 - (share @ waves) ** 2
    gain = 1 / np.sqrt(np.maximum(wave_variance, 1e-6))
    one_product = parts.reshape(-1, len(waves)) @ waves  # Quicker than a matrix product for each row.
    sums = one_product.reshape(*parts.shape[:2], waves.shape[1])
    sums *= gain[:, None].astype(sums.dtype)
    return sums


def variance(squares: Array, share: Array, layout: Layout) -> Variance:
    """The variance of a statistic, from the squares of its replicates.

    Parameters
    ----------
    squares : ndarray of shape (..., rows, replicates)
        The squared `replicates`. For a vector of statistics, their sum gives the total variance.
    share, layout
        As for `replicates`.

    References
    ----------
    .. [1] Müller, U. K. (2007). A theory of robust long-run variance estimation. Journal of Econometrics 141,
       1331-1352.
    """
    most_freedom = effective_units(share) - 1
    if layout is None or squares.shape[-1] <= QUICK_FROM:
        of_all = squares.mean(axis=-1, dtype=float)
        return Variance(of_all, np.broadcast_to(most_freedom, of_all.shape))
    means = squares @ _averaging(squares.shape[-1])
    of_slowest, of_slow, of_all, of_quick = means[..., 0], means[..., 1], means[..., 2], means[..., 3]

    # Tiles that resemble their neighbours cancel in the quick cosines, and add up in the slow ones as they do in the
    # statistic. So the slow ones are right. They are few and noisy, though, and may come out low by chance.
    largest = np.maximum(np.maximum(of_slowest, of_slow), of_all)

    # The further the quick cosines fall short, the fewer cosines the estimate rests on. The cube is set by simulation:
    # it leaves 8 degrees of freedom at a half, and 2 at a third.
    quick_share = np.minimum(of_quick / largest, 1)
    return Variance(largest, np.maximum(most_freedom * quick_share**3, SLOWEST))


def common_freedom(freedom: Array) -> Array:
    """One number of degrees of freedom for several statistics of the same units, which lie along the first axis.

    Each statistic's own is a noisy reading of how alike the tiles are. Their harmonic mean is steadier, and leans to
    the least. A statistic with no variance has NaN, and is left out.
    """
    known = np.isfinite(freedom)
    return known.sum(axis=0) / np.where(known, 1 / freedom, 0).sum(axis=0)


@functools.cache
def _averaging(cosines: int) -> Array:
    """Columns that take the means over the slowest, the slow, all and the quick cosines. One product does all four."""
    place = np.arange(cosines)
    chosen = np.column_stack([place < SLOWEST, place < SLOW, place >= 0, place >= QUICK_FROM])
    return chosen / chosen.sum(axis=0)


@functools.cache
def _cosines(layout: tuple[int, int]) -> Array:
    """The two-dimensional DCT's basis without its constant, slowest first: (tiles, tiles - 1), with mean square 1."""
    down, across = (np.cos(np.pi * np.outer(np.arange(side) + 0.5, np.arange(side)) / side) for side in layout)
    waves: Array = np.kron(down, across)
    waves /= np.sqrt((waves**2).mean(axis=0))
    half_waves_down, half_waves_across = np.indices(layout).reshape(2, -1)
    frequency = np.hypot(half_waves_down / layout[0], half_waves_across / layout[1])
    return waves[:, np.argsort(frequency, kind="stable")[1:]].astype(np.float32)
