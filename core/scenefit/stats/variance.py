"""The variance of a statistic, from how the units that it sums over differ. Units are tiles of a map, or scenes.

To first order, a statistic's error is a sum of one part from each unit. `replicates` turns those parts into
stand-ins for the error itself, and `variance` takes their mean square. Nothing is resampled.

Scenes are independent, so each one's part, rescaled, is a replicate. Tiles are not, and the squares of their parts
would miss what neighbours share. But the error is the sum of the parts with the weight 1, which is a cosine of
frequency 0. A sum weighted by a slow cosine across the grid adds up neighbours in nearly the same way, so it varies
about as much, and unlike the plain sum it is not forced to zero by the fit. Those sums are the replicates of tiles.

docs/intervals.md derives both.
"""

import functools
from typing import NamedTuple

import numpy as np

from scenefit.jit import kernel, plain
from scenefit.tables import Array

Layout = tuple[int, int] | None
"""The number of tiles down and across. None for units that have no neighbours, such as scenes."""

# These are numbers of cosines, counted from the slowest. They were chosen by simulation. The waves that they name are
# those of 8×8 tiles: on a longer grid, more of the slow cosines run along its length.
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


def replicates(parts: Array, share: Array, layout: Layout, allowance: Array | None = None) -> Array:
    """Stand-ins for the error of a statistic, each of which has that error's variance if the units are independent.

    Parameters
    ----------
    parts : ndarray of shape (rows, statistics, units)
        What each unit adds to the error of each statistic. They sum to zero over the units.
    share : ndarray of shape (rows, units)
        Each unit's share of the values.
    layout : tuple of int, or None
        How the units lie, if they are tiles.
    allowance : ndarray of shape (rows,), optional
        For tiles, a factor by which to raise each row's variances.

    Returns
    -------
    ndarray of shape (rows, statistics, replicates)
        For scenes, one replicate a scene. For tiles, one for each cosine across the grid, slowest first.
    """
    if layout is None:
        # The variance is the parts' sum of squares, and `variance` takes a mean, hence the factor `scenes`. Centring
        # the parts took the share 1 / effective_units out of that sum, so it is put back, as by Bessel's correction.
        scenes = share.shape[1]
        gain = np.sqrt(scenes / (1 - 1 / effective_units(share)))
        return parts * gain[:, None, None].astype(parts.dtype)
    waves = _cosines(layout)
    one_product = parts.reshape(-1, len(waves)) @ waves  # Quicker than a matrix product for each row.
    sums = one_product.reshape(*parts.shape[:2], waves.shape[1])
    _standardise(sums, share @ waves, share @ waves**2, np.ones(len(share)) if allowance is None else allowance)
    return sums


@kernel
def _standardise(sums: Array, wave_means: Array, wave_mean_squares: Array, allowance: Array) -> None:
    """Scale the `sums`, in place, as if each cosine had a variance of 1 over the values.

    The error is the sum of the parts with weight 1, and a sum with such a cosine for weights is as variable. With equal
    tiles the cosines have that variance already, but a mask makes the tiles unequal.
    """
    rows, statistics, waves = sums.shape
    gain = np.empty(waves, sums.dtype)
    for row in range(rows):
        for wave in range(waves):
            wave_variance = wave_mean_squares[row, wave] - wave_means[row, wave] ** 2
            # A cosine that is the same in all occupied tiles has no variance, and its sum is mere rounding error. The
            # least divisor keeps that from being magnified.
            gain[wave] = np.sqrt(allowance[row] / max(wave_variance, 1e-6))
        for statistic in range(statistics):
            for wave in range(waves):
                sums[row, statistic, wave] *= gain[wave]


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
    stacked = plain(squares.astype(float, copy=False).reshape(-1, *squares.shape[-2:]))
    value, freedom = _of_each(stacked, effective_units(share), layout is not None)
    return Variance(value.reshape(squares.shape[:-1]), freedom.reshape(squares.shape[:-1]))


@kernel
def _of_each(squares: Array, units: Array, tiled: bool) -> tuple[Array, Array]:
    """Apply `of_one` to `squares` (statistics, rows, replicates), given each row's effective `units`."""
    statistics, rows, _ = squares.shape
    value, freedom = np.empty((statistics, rows)), np.empty((statistics, rows))
    for i in range(statistics):
        for row in range(rows):
            value[i, row], freedom[i, row] = of_one(squares[i, row], units[row], tiled)
    return value, freedom


@kernel(reorder=True)
def of_one(squares: Array, units: float, tiled: bool) -> tuple[float, float]:
    """The variance of one statistic and its degrees of freedom, from its squared replicates and the effective units."""
    most_freedom, of_all = units - 1, squares.mean()
    if not tiled or squares.size <= QUICK_FROM:  # A tiny map has no quick cosines to compare the slow ones with.
        return of_all, most_freedom
    of_slowest, of_slow, of_quick = squares[:SLOWEST].mean(), squares[:SLOW].mean(), squares[QUICK_FROM:].mean()

    # Tiles that resemble their neighbours cancel in the quick cosines, and add up in the slow ones as they do in the
    # statistic. So the slow ones are right. They are few and noisy, though, and may come out low by chance.
    # Taking the largest of three means guards against both, and errs towards wide intervals.
    largest = np.maximum(np.maximum(of_slowest, of_slow), of_all)

    # The further the quick cosines fall short, the fewer cosines the estimate rests on. The cube is set by simulation:
    # it leaves 8 degrees of freedom at a half, and 2 at a third. It never rests on fewer than the SLOWEST cosines.
    quick_share = np.minimum(of_quick / largest, 1)
    return largest, np.maximum(most_freedom * quick_share**3, SLOWEST)


def common_freedom(freedom: Array) -> Array:
    """One number of degrees of freedom for several statistics of the same units, which lie along the first axis.

    Each statistic's own is a noisy reading of how alike the tiles are. Their harmonic mean is steadier, and leans to
    the least. A statistic with no variance has NaN, and is left out.
    """
    known = np.isfinite(freedom)
    return known.sum(axis=0) / np.where(known, 1 / freedom, 0).sum(axis=0)


@functools.cache
def _cosines(layout: tuple[int, int]) -> Array:
    """The two-dimensional DCT's basis without its constant, slowest first: (tiles, tiles - 1), with mean square 1."""
    down, across = (np.cos(np.pi * np.outer(np.arange(side) + 0.5, np.arange(side)) / side) for side in layout)
    waves: Array = np.kron(down, across)  # A row for each tile, in reading order, and a column for each cosine.
    waves /= np.sqrt((waves**2).mean(axis=0))
    half_waves_down, half_waves_across = np.indices(layout).reshape(2, -1)
    frequency = np.hypot(half_waves_down / layout[0], half_waves_across / layout[1])  # In half waves a tile.
    return waves[:, np.argsort(frequency, kind="stable")[1:]].astype(np.float32, order="C")
