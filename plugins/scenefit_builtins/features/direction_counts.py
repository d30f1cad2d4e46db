"""Counts the derivatives in every direction, by bin and by tile, without making their maps.

The response in a direction is ``fx cos + fy sin``. So a few hundred gradients at a time are kept in the cache, and
steered and counted for one direction after another.
"""

import numpy as np

from scenefit.jit import kernel, plain
from scenefit.stats.grid import Grid
from scenefit.stats.log_bins import signed_bin32
from scenefit.stats.tiling import Tiling
from scenefit.tables import Array

BATCH = 2048
"""This many gradients, their bins and one direction's counts fit in the fastest cache."""
_BITS, _MERGED = Grid.BITS, Grid.MERGED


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
    count, total, largest = _summarise(fx, fy, plain(where), rows, columns.view(np.uintp), chosen)
    return chosen, count, total / max(count, 1), largest


def count_directions(
    fx: Array, fy: Array, amounts: Array, weights: Array, grid: Grid, tiling: Tiling
) -> tuple[Array, Array, Array]:
    """Count the responses in each direction.

    Parameters
    ----------
    fx, fy : ndarray of float32, 2-D
        The two derivatives.
    amounts : ndarray of bool or int
        How many times each gradient counts. Both derivatives must be finite wherever it does.
    weights : ndarray of float32, shape (directions, 2)
        Each direction's cosine and sine.
    grid : Grid
        Bins about zero, which reach the largest gradient magnitude.
    tiling : Tiling
        Tiles that cover the gradients that count.

    Returns
    -------
    counts : ndarray, shape (directions, bins)
    by_tile : ndarray, shape (directions, bins / Grid.MERGED, tiles)
    zeros_by_tile : ndarray, shape (directions, tiles)
        The exact zeros, which are in neither of the others.
    """
    directions, bins, tiles = len(weights), 2 * grid.side, tiling.shape[0] * tiling.shape[1]
    counts = np.zeros((directions, bins), np.int32)
    by_tile = np.empty((tiles, directions, bins // Grid.MERGED), np.float32)
    zeros_by_tile = np.empty((tiles, directions))
    bounds = tiling.rows, tiling.columns
    _count_tiles(fx, fy, amounts, weights, 1 / grid.unit, grid.innermost, *bounds, counts, by_tile, zeros_by_tile)
    return counts, by_tile.transpose(1, 2, 0), zeros_by_tile.T


@kernel(reorder=True)
def _summarise(
    fx: Array, fy: Array, where: Array, rows: Array, columns: Array, chosen: Array
) -> tuple[int, float, float]:
    count, total, largest = 0, 0.0, np.int64(0)
    for i, y in enumerate(rows):
        line, counts_here, across, up = where[y], chosen[i], fx[i], fy[i]
        for j in range(columns.size):
            counts_here[j] = line[columns[j]]
        for j in range(columns.size):
            magnitude = np.sqrt(np.float64(across[j]) ** 2 + np.float64(up[j]) ** 2)
            counts_here[j] &= magnitude < np.inf
            magnitude = magnitude if counts_here[j] else 0.0
            count += counts_here[j]
            total += magnitude
            # Positive floats sort as their bits do, and the compiler vectorises a maximum only of integers.
            largest = np.maximum(largest, np.float64(magnitude).view(np.int64))
    return count, total, np.int64(largest).view(np.float64)


@kernel
def _count_tiles(
    fx: Array,
    fy: Array,
    amounts: Array,
    weights: Array,
    per_unit: float,
    innermost: int,
    rows: Array,
    columns: Array,
    counts: Array,
    by_tile: Array,
    zeros_by_tile: Array,
) -> None:
    directions, bins = counts.shape
    in_tile = np.zeros((directions, bins + 1), np.int32)  # The extra column takes the exact zeros.
    batch_x, batch_y = np.empty(BATCH, np.float32), np.empty(BATCH, np.float32)
    batch_amounts = np.empty(BATCH, np.int32)
    for tile in range(len(by_tile)):
        row, column = divmod(tile, columns.size - 1)
        held = np.int64(0)
        for y in range(rows[row], rows[row + 1]):
            for x in range(columns[column], columns[column + 1]):
                # Each gradient is written, and one that does not count is overwritten by the next. No branch is needed.
                batch_x[held], batch_y[held] = fx[y, x] * per_unit, fy[y, x] * per_unit
                batch_amounts[held] = amounts[y, x]
                held += amounts[y, x] > 0
                if held == BATCH:
                    _count_batch(batch_x, batch_y, batch_amounts, weights, innermost, in_tile)
                    held = np.int64(0)
        _count_batch(batch_x[:held], batch_y[:held], batch_amounts[:held], weights, innermost, in_tile)

        for direction in range(directions):
            _hand_in(in_tile[direction], counts[direction], by_tile[tile, direction])
            zeros_by_tile[tile, direction] = in_tile[direction, bins]
        in_tile[:] = 0


@kernel
def _count_batch(fx: Array, fy: Array, amounts: Array, weights: Array, innermost: int, in_tile: Array) -> None:
    side = np.int32(in_tile.shape[1] // 2)
    zero_bin = np.int32(2 * side)
    bin_of = np.empty(fx.size, np.uint32)
    for direction in range(len(weights)):
        cosine, sine, tally = weights[direction, 0], weights[direction, 1], in_tile[direction]
        # Finding the bins vectorises and counting them does not, so they are two loops.
        for i in range(fx.size):
            response = np.float32(cosine * fx[i] + sine * fy[i])
            at = np.int32(side + signed_bin32(response, _BITS, innermost))
            bin_of[i] = at if response != 0 else zero_bin
        for i in range(fx.size):
            tally[bin_of[i]] += amounts[i]


@kernel
def _hand_in(tally: Array, counts: Array, merged: Array) -> None:
    """Add one tile's `tally` to the picture's `counts`, and keep it in `merged` bins."""
    for i in range(counts.size):
        counts[i] += tally[i]
    for i in range(merged.size):
        total = np.int32(0)
        for part in range(_MERGED):
            total = np.int32(total + tally[_MERGED * i + part])
        merged[i] = total
