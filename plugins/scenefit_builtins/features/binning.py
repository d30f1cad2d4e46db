"""Counts steered responses without making their maps. In each row of counts, the exact zeros come last."""

import numpy as np

from scenefit import Array
from scenefit.jit import kernel
from scenefit.stats.grid import Grid
from scenefit.stats.tiling import Tiling

SURVEYED = 512
CHUNK = 2048


def survey(fx: Array, fy: Array, where: Array, pixels: int, steering: Array) -> tuple[Grid, bool]:
    """Bins that suit every direction, and whether one of them lies too far from zero for those."""
    some = np.empty((2, SURVEYED), np.float32)
    found, farthest = _survey(fx, fy, where, pixels // SURVEYED + 1, some)
    if not found:
        return Grid.covering(farthest, farthest), False
    responses = np.sort(steering @ some[:, :found])
    sizes = np.sort(np.where(responses == 0, farthest, np.abs(responses)))
    quartiles = responses[:, [found // 4, found // 2, 3 * found // 4]].T
    nearest = max(float(sizes[:, found // 100].min()), 1e-36)
    return Grid.covering(nearest, 1.001 * farthest), bool(Grid.needs_origin(quartiles).any())


def counts(fx: Array, fy: Array, where: Array, steering: Array, grid: Grid) -> Array:
    return _counted(fx, fy, where, steering, grid, Grid.BITS, Tiling.whole(fx.shape), 1)[..., 0]


def counts_by_tile(
    fx: Array, fy: Array, where: Array, steering: Array, grid: Grid, tiling: Tiling, stride: int
) -> Array:
    return _counted(fx, fy, where, steering, grid, Grid.UNIT_BITS, tiling, stride)


def _counted(
    fx: Array, fy: Array, where: Array, steering: Array, grid: Grid, bits: int, tiling: Tiling, stride: int
) -> Array:
    out = np.zeros((tiling.shape[0] * tiling.shape[1], len(steering), 2 * grid.side(bits) + 1), np.int32)
    _count(fx, fy, where, steering, tiling.rows, tiling.columns, stride, 23 - bits, (grid.low + 127) << bits, out)
    return out.transpose(1, 2, 0)


@kernel
def _survey(fx: Array, fy: Array, where: Array, every: int, some: Array) -> tuple[int, float]:
    """Put the gradients of evenly spread pixels in `some`. Returns their number, and the largest |fx| + |fy|."""
    found, skip, largest = 0, 0, np.int32(0)
    for y in range(len(fx)):
        across, up, chosen, here = fx[y], fy[y], where[y], np.int32(0)
        for x in range(across.size):  # Positive floats sort as their bits do, and a maximum of integers vectorises.
            size = np.float32(abs(across[x]) + abs(up[x])).view(np.int32)
            largest = max(largest, np.int32(size * chosen[x]))
            here = np.int32(here + chosen[x])
        x = seen = 0
        while skip < here:
            # A full row is entered at once, and any other is walked.
            first_guess = here * 2 > chosen.size and chosen[skip]
            while not first_guess and (seen < skip or not chosen[x]):
                seen += chosen[x]
                x += 1
            at = skip if first_guess else x
            some[0, found], some[1, found] = across[at], up[at]
            found, skip = found + 1, skip + every
        skip -= int(here)
    return found, float(np.int32(largest).view(np.float32))


@kernel
def _count(
    fx: Array,
    fy: Array,
    where: Array,
    steering: Array,
    rows: Array,
    columns: Array,
    stride: int,
    shift: int,
    first_key: int,
    out: Array,
) -> None:
    across, up, bins = np.empty(CHUNK, np.float32), np.empty(CHUNK, np.float32), np.empty(CHUNK, np.uint32)
    for tile in range(len(out)):
        row, column = divmod(tile, columns.size - 1)
        held = np.int64(0)
        for y in range(rows[row], rows[row + 1], stride):
            for x in range(columns[column], columns[column + 1], stride):
                across[held], up[held] = fx[y, x], fy[y, x]
                held += where[y, x]
                if held == CHUNK:
                    _count_chunk(across, up, held, steering, shift, first_key, bins, out[tile])
                    held = np.int64(0)
        _count_chunk(across, up, held, steering, shift, first_key, bins, out[tile])


@kernel
def _count_chunk(
    across: Array, up: Array, held: np.int64, steering: Array, shift: int, first_key: int, bins: Array, out: Array
) -> None:
    i4 = np.int32  # Numba widens every sum to 64 bits, which would halve the vectors.
    side, first = i4(out.shape[1] // 2), i4(first_key << shift)
    for k in range(len(steering)):
        cos, sin, tally = steering[k, 0], steering[k, 1], out[k]
        for i in range(held):  # Apart from the counting, this loop vectorises.
            bits = np.float32(cos * across[i] + sin * up[i]).view(np.int32)
            size = i4(bits & 0x7FFFFFFF)
            away = np.uint32(max(size, first) - first) >> np.uint32(shift & 31)
            bins[i] = i4(side + i4(i4(away) ^ i4(bits >> 31))) if size else i4(2 * side)
        for i in range(held):
            tally[bins[i]] += 1
