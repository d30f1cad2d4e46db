"""Every direction's histogram from one pass over the pixels.

A response is the gradient's size times a gain that depends only on its angle. On a log scale a gain is a shift, so
each direction's histogram is a sum of shifted rows of one histogram of angle × log size. Size is |fx| + |fy|, and
angle is the place along that diamond, which needs neither a root nor an arctangent.
"""

import functools
import math

import numpy as np

from scenefit import Array
from scenefit.jit import kernel
from scenefit.stats.grid import Grid

QUADRANT = 128
"""Cells of angle in a quarter turn."""
OCTAVE = 32
TOLERANCE = 4e-4
"""The error in a direction's mean log response above which it must be counted pixel by pixel."""


def counts(fx: Array, fy: Array, where: Array, steering: Array, grid: Grid) -> tuple[Array, Array]:
    """Each direction's counts, as `binning.counts` gives them, and the directions for which they are too rough."""
    sizes = (grid.high - grid.low) * OCTAVE
    cells = np.zeros(4 * QUADRANT * sizes + 2, np.int32)
    _count(fx, fy, where, grid.low, sizes, cells)
    zeros, table = cells[-2], cells[:-2].reshape(-1, sizes)
    by_angle = table.sum(axis=1)
    gains, spreads = _gains(steering.tobytes())

    shifted = np.zeros((len(steering), 2, 2 * sizes + 1), np.float32)
    _project(table.astype(np.float32), gains, shifted)
    below = np.cumsum(shifted, axis=2, dtype=float)
    below *= by_angle.sum() / np.maximum(below[..., -1].sum(axis=1), 1)[:, None, None]
    place = (np.log2(grid.edges[grid.side() + 1 :]) - grid.low) * OCTAVE + sizes
    at = np.minimum(place.astype(int), 2 * sizes - 1)
    sides = np.diff(below[..., at] + (place - at) * (below[..., at + 1] - below[..., at]), prepend=0)
    found = np.column_stack([sides[:, 1, ::-1], sides[:, 0], np.full(len(steering), zeros)])

    # Angles are taken as even within a cell. That fails where a cell stands out from its neighbours, as in a grating.
    bumps = by_angle - (np.roll(by_angle, 1) + np.roll(by_angle, -1)) / 2
    return np.maximum(found, 0), np.sqrt(spreads**2 @ bumps**2) > TOLERANCE * by_angle.sum()


@functools.cache
def _gains(steering: bytes) -> tuple[Array, Array]:
    """Each direction's gain at the cells' bounds, and roughly how far its log spreads within each cell."""
    place = np.linspace(0, 4, 4 * QUADRANT + 1)
    diamond = np.abs(place - 2) - 1, np.interp(place, range(5), [0, 1, 0, -1, 0])
    gains = np.frombuffer(steering, np.float32).reshape(-1, 2) @ np.array(diamond)
    return gains, np.abs(np.diff(gains)) / (np.abs(gains[:, 1:]) + np.abs(gains[:, :-1]))


@kernel(reorder=True)
def _count(fx: Array, fy: Array, where: Array, low: int, sizes: int, cells: Array) -> None:
    """The last two cells take the zeros and the pixels that are not chosen."""
    f4, i4 = np.float32, np.int32
    index = np.empty(fx.shape[1], np.uint32)
    first, top, zero = i4((low + 127) * OCTAVE), i4(sizes - 1), i4(cells.size - 2)
    for y in range(len(fx)):
        across, up, chosen = fx[y], fy[y], where[y]
        for x in range(index.size):
            size = f4(abs(across[x]) + abs(up[x]))
            bits = size.view(np.int32)
            f = f4(i4(bits & 0x7FFFFF)) * f4(2.0**-23)
            log2 = f * (f4(1.42286) + f * (f4(0.15922) * f - f4(0.58208)))  # Of 1 + f, to within 0.001.
            level = min(max(i4((bits >> 23) * OCTAVE + i4(log2 * f4(OCTAVE)) - first), i4(0)), top)
            turn = min(i4((f4(1) - across[x] / size) * f4(QUADRANT)), i4(2 * QUADRANT - 1))
            angle = turn if up[x] >= 0 else i4(4 * QUADRANT - 1 - turn)
            cell = i4(angle * i4(sizes) + level) if size > 0 else zero
            index[x] = cell if chosen[x] else i4(zero + 1)
        for x in range(index.size):
            cells[index[x]] += 1


@kernel(reorder=True)
def _project(table: Array, gains: Array, out: Array) -> None:
    """Add each row of `table`, shifted down by its log gain, to each direction's positive or negative side."""
    sizes = table.shape[1]
    for k in range(len(gains)):
        for cell in range(len(table)):
            row, start, change = table[cell], gains[k, cell], gains[k, cell + 1] - gains[k, cell]
            # Near a direction's null the gain changes fast, so the cell is taken in parts.
            parts = int(min(1 + 12 * abs(change) / (abs(start + change / 2) + 1e-30), 8))
            for part in range(parts):
                gain = start + change * (part + 0.5) / parts
                place = max(sizes + OCTAVE * math.log2(abs(gain)), 0.0)
                at = min(int(place), sizes - 1)
                upper, lower = np.float32((place - at) / parts), np.float32((at + 1 - place) / parts)
                side = out[k, int(gain < 0), at + 1 :]
                side[0] += lower * row[0]
                side[sizes] += upper * row[sizes - 1]
                for i in range(sizes - 1):
                    side[i + 1] += lower * row[i + 1] + upper * row[i]
