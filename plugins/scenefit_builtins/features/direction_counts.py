"""Counts the derivatives in every direction, by bin and by tile, without making their maps.

The response in a direction is ``fx cos + fy sin``. So the gradients that count are listed tile by tile, once, and that
list is steered and counted for one direction after another.

In the kernels, `across` and `up` are fx and fy. Once listed, they are divided by the grid's unit. `weights` are each
direction's cosine and sine, and `amounts` say how many times each gradient counts. Tile t has the entries
``starts[t]:starts[t + 1]`` of the list.
"""

import numpy as np

from scenefit.jit import kernel, plain
from scenefit.stats.grid import Grid
from scenefit.stats.histogram import Units
from scenefit.stats.log_bins import signed_bin32
from scenefit.stats.tiling import Tiling
from scenefit.tables import Array

_BITS, _MERGED = Grid.BITS, Grid.MERGED  # A kernel can read a global, but not an attribute of a class.
_ONCE_EACH = np.empty(0, np.int32)
"""In the place of amounts, so that the kernel is compiled only once."""


def magnitude_summary(
    fx: Array, fy: Array, where: Array, rows: Array, columns: Array
) -> tuple[Array, int, float, float]:
    """Find which samples of the gradient count, and how large they are.

    Parameters
    ----------
    fx, fy : ndarray of float32, shape (rows, columns)
        The two derivatives.
    where : ndarray of bool
        The pixels of the picture that count.
    rows, columns : ndarray of int
        The pixels at which the derivatives were taken.

    Returns
    -------
    chosen : ndarray of bool, shape (rows, columns)
        The samples that lie in `where` and are finite.
    count : int
        How many those are.
    mean, largest : float
        Of their magnitudes. Both are 0 if there are none.
    """
    chosen = np.empty(fx.shape, bool)
    # Unsigned columns spare Numba's check for a negative index.
    count, total, largest = _summarise(fx, fy, plain(where), rows, columns.view(np.uintp), chosen)
    return chosen, count, total / max(count, 1), largest


def count_by_tile(
    fx: Array, fy: Array, chosen: Array, weights: Array, grid: Grid, tiling: Tiling
) -> tuple[Array, Units]:
    """Count the responses in each direction, and in their pool.

    Parameters
    ----------
    fx, fy : ndarray of float32, 2-D
        The two derivatives.
    chosen : ndarray of bool
        The gradients that count. Both derivatives must be finite there.
    weights : ndarray of float32, shape (directions, 2)
        Each direction's cosine and sine.
    grid : Grid
        Bins about zero, which reach the largest gradient magnitude.
    tiling : Tiling
        Tiles that cover the gradients that count.

    Returns
    -------
    counts : ndarray, shape (directions + 1, bins)
        Without the exact zeros. The last row is the pool: the mean of the directions and of their opposites.
    units : Units
        The same by tile, and the exact zeros.
    """
    # The spare entry takes the gradients that are written after the last chosen one.
    across, up = np.empty((2, np.count_nonzero(chosen) + 1), np.float32)
    starts = np.zeros(tiling.shape[0] * tiling.shape[1] + 1, np.int64)
    _list_by_tile(fx, fy, chosen, 1 / grid.unit, tiling.rows, tiling.columns, across, up, starts)
    counts, by_tile, zeros = _counted(across[:-1], up[:-1], _ONCE_EACH, starts, weights, grid)
    return counts, Units(by_tile, zeros, tiling.shape)


def count_merged(fx: Array, fy: Array, amounts: Array, weights: Array, grid: Grid) -> tuple[Array, Units]:
    """Do as `count_by_tile`, with one tile, for a list of gradients that each count `amounts` times."""
    across, up = ((each / grid.unit).astype(np.float32) for each in (fx, fy))
    counts, by_tile, zeros = _counted(across, up, amounts, np.array([0, fx.size]), weights, grid)
    return counts, Units(by_tile, zeros, (1, 1))


def _counted(
    across: Array, up: Array, amounts: Array, starts: Array, weights: Array, grid: Grid
) -> tuple[Array, Array, Array]:
    """The counts by bin, by merged bin and tile, and of exact zeros by tile. Each has a last row for the pool."""
    rows, bins, tiles = len(weights) + 1, 2 * grid.side, starts.size - 1
    counts, zeros = np.zeros((rows, bins)), np.empty((rows, tiles))
    by_tile = np.empty((rows, bins // Grid.MERGED, tiles), np.float32)
    by_tile[-1] = 0  # The kernel adds to the pool's row, and overwrites the others.
    _count(across, up, amounts, starts, weights, grid.innermost, counts, by_tile, zeros)

    counts[-1], zeros[-1] = counts[:-1].sum(axis=0), zeros[:-1].mean(axis=0)
    for pool in (counts[-1], by_tile[-1]):
        # The bins are symmetric, so reversing them gives the counts of the opposite directions. The mean over
        # both has the total of one direction, so the pool's n counts each gradient once.
        pool[:] = (pool + pool[::-1]) / (2 * len(weights))
    return counts, by_tile, zeros


@kernel(reorder=True)
def _summarise(
    fx: Array, fy: Array, where: Array, rows: Array, columns: Array, chosen: Array
) -> tuple[int, float, float]:
    """Fill in `chosen`, and give the count of those samples, the sum of their magnitudes and the largest."""
    count, total, largest = 0, 0.0, np.int64(0)
    for i, y in enumerate(rows):
        line, is_chosen, across, up = where[y], chosen[i], fx[i], fy[i]
        for j in range(columns.size):
            is_chosen[j] = line[columns[j]]
        for j in range(columns.size):
            magnitude = np.sqrt(np.float64(across[j]) ** 2 + np.float64(up[j]) ** 2)
            is_chosen[j] &= magnitude < np.inf  # False for NaN too.
            magnitude = magnitude if is_chosen[j] else 0.0
            count += is_chosen[j]
            total += magnitude
            # Positive floats sort as their bits do, and the compiler vectorises a maximum only of integers.
            largest = np.maximum(largest, np.float64(magnitude).view(np.int64))
    return count, total, np.int64(largest).view(np.float64)


@kernel
def _list_by_tile(
    fx: Array,
    fy: Array,
    chosen: Array,
    per_unit: float,
    rows: Array,
    columns: Array,
    across: Array,
    up: Array,
    starts: Array,
) -> None:
    """List the chosen gradients in `across` and `up`, in the grid's unit, and note where each tile `starts`."""
    listed = np.uint64(0)  # An unsigned index spares Numba's check for a negative one.
    for tile in range(starts.size - 1):
        row, column = divmod(tile, columns.size - 1)
        for y in range(rows[row], rows[row + 1]):
            for x in range(np.uint64(columns[column]), np.uint64(columns[column + 1])):
                # Each gradient is written, and one that does not count is overwritten by the next. No branch is needed.
                across[listed], up[listed] = fx[y, x] * per_unit, fy[y, x] * per_unit
                listed += np.uint64(chosen[y, x])
        starts[tile + 1] = listed


@kernel
def _count(
    across: Array,
    up: Array,
    amounts: Array,
    starts: Array,
    weights: Array,
    innermost: int,
    counts: Array,
    by_tile: Array,
    zeros: Array,
) -> None:
    """Fill in each direction's row of `counts`, `by_tile` and `zeros`, and add up `by_tile` in its last row."""
    directions, bins, tiles = len(weights), counts.shape[1], starts.size - 1
    bin_of = np.empty(across.size, np.uint16)
    in_tile = np.zeros(bins + 1, np.int32)  # The extra bin takes exact zeros.
    for direction in range(directions):
        # Finding the bins vectorises and counting them does not, so they are two loops.
        _find_bins(across, up, weights[direction], bins // 2, innermost, bin_of)
        for tile in range(tiles):
            for i in range(np.uint64(starts[tile]), np.uint64(starts[tile + 1])):
                in_tile[bin_of[i]] += amounts[i] if amounts.size else 1

            # Hand this tile's counts on to the three results, and clear them for the next tile.
            zeros[direction, tile], in_tile[bins] = in_tile[bins], 0
            for merged in range(bins // _MERGED):
                total = np.int32(0)
                for part in range(_MERGED):
                    total = np.int32(total + in_tile[_MERGED * merged + part])
                by_tile[direction, merged, tile] = total
            for at in range(bins):
                counts[direction, at] += in_tile[at]
                in_tile[at] = 0

        for merged in range(bins // _MERGED):  # While this direction is still in the cache.
            for tile in range(tiles):
                by_tile[directions, merged, tile] += by_tile[direction, merged, tile]


@kernel
def _find_bins(across: Array, up: Array, weights: Array, side: int, innermost: int, bin_of: Array) -> None:
    """Steer each gradient by a cosine and a sine, and write its response's bin to `bin_of`."""
    cosine, sine, middle, zero_bin = weights[0], weights[1], np.int32(side), np.int32(2 * side)
    for i in range(across.size):
        response = np.float32(cosine * across[i] + sine * up[i])
        at = np.int32(middle + signed_bin32(response, _BITS, innermost))
        bin_of[i] = at if response != 0 else zero_bin
