"""Merges gradients that are nearly the same, so that a large picture has far fewer to steer.

The plane of (fx, fy) is cut into cells by angle and by log size, like a dartboard. All the gradients in a cell are
replaced by their mean, which then counts as many times as there were. A response is linear in the gradient, so the
mean's response is the mean of theirs, in any direction. Only the spread within a cell is lost. That is at most about 3%
of the gradient's size: one bin of a histogram for a response along the gradient, but many bins for a faint response
nearly across it. The faintest must therefore lie within a noise floor, where their sizes do not matter.

Size is measured as |fx| + |fy|, so gradients of one size lie on a diamond and not on a circle, and angle is measured
along that diamond. Those cells serve as well as round ones, and need neither a root nor an arctangent.
A *sector* is a step of angle, a *ring* is a step of size, and a cell's number is ``sector * rings + ring``.
"""

import numpy as np

from scenefit.jit import kernel
from scenefit.stats.grid import Grid
from scenefit.stats.log_bins import signed_bin32
from scenefit.tables import Array

QUARTER = 64
"""Sectors in a quarter turn. Each is 1° to 2° wide."""
STAGGER_STEP = 13
"""Multiples of this, modulo 32, put neighbouring sectors' rings far out of step. It is odd, so they take all 32 values,
and 13/32 is near the golden section, so any few in a row are spread evenly."""
SCATTER = 8
"""Occupied cells are listed this many apart, which is enough for them to fall in different bins."""
_BITS = Grid.BITS  # A kernel can read a global, but not an attribute of a class.


def merged_gradients(fx: Array, fy: Array, chosen: Array, grid: Grid) -> tuple[Array, Array, Array]:
    """Replace the gradients in each cell of angle and size by their mean.

    Parameters
    ----------
    fx, fy : ndarray of float32, 2-D
        The two derivatives.
    chosen : ndarray of bool
        The pixels that count. Both derivatives must be finite there.
    grid : Grid
        Bins about zero, which reach the largest gradient magnitude. The cells' sizes follow them.

    Returns
    -------
    fx, fy : ndarray, shape (occupied cells,)
        Each cell's mean gradient.
    amounts : ndarray of int32, shape (occupied cells,)
        How many gradients each stands for.

    Examples
    --------
    >>> fx, fy = np.float32([[3.002, 3.004, 3]]), np.float32([[1, 1, -1]])
    >>> fx, fy, amounts = merged_gradients(fx, fy, np.ones((1, 3), bool), Grid.with_floor(1, 4))
    >>> fx.round(4).tolist(), amounts.tolist()
    ([3.003, 3.0], [2, 1])
    """
    rings = grid.side + 2**Grid.BITS  # |fx| + |fy|, staggered, exceeds the magnitude by less than an octave.
    # Two more cells follow the dartboard: one for gradients of exactly zero, and one for pixels that are not chosen.
    cells = 4 * QUARTER * rings + 2
    sums, amounts = np.zeros(cells, complex), np.zeros(cells, np.int32)
    _add_up(fx, fy, chosen, 1 / grid.unit, grid.innermost, rings, sums, amounts)
    return _means(sums[:-1], amounts[:-1])  # All but the cell of the pixels that are not chosen.


@kernel
def _means(sums: Array, amounts: Array) -> tuple[Array, Array, Array]:
    """The mean fx, the mean fy and the amount of each cell that has any."""
    occupied = np.empty(amounts.size + 1, np.uint32)
    count = 0
    for cell in range(amounts.size):
        occupied[count] = cell  # An empty cell is overwritten by the next, which spares a branch.
        count += amounts[cell] > 0
    fx, fy, held = np.empty(count), np.empty(count), np.empty(count, np.int32)
    # Neighbouring cells often share a bin, and adding to one bin twice running stalls the processor. So they are listed
    # far apart.
    listed = 0
    for first in range(SCATTER):
        for cell in occupied[first:count:SCATTER]:
            held[listed] = amounts[cell]
            fx[listed], fy[listed] = sums[cell].real / amounts[cell], sums[cell].imag / amounts[cell]
            listed += 1
    return fx, fy, held


@kernel
def _add_up(
    fx: Array, fy: Array, chosen: Array, per_unit: float, innermost: int, rings: int, sums: Array, amounts: Array
) -> None:
    """Add each gradient to its cell, as the complex number fx + i·fy, so that its two sums lie side by side."""
    f32, i32 = np.float32, np.int32  # Numba would widen every result to 64 bits, which halves the speed.
    zero_cell, unchosen_cell = i32(amounts.size - 2), i32(amounts.size - 1)
    cell_of = np.empty(fx.shape[1], np.uint32)
    for y in range(len(fx)):
        across, up, is_chosen = fx[y], fy[y], chosen[y]
        # Finding the cells vectorises and adding to them does not, so they are two loops.
        for x in range(cell_of.size):
            size = f32(abs(across[x]) + abs(up[x]))
            # From rightward to leftward, fx / size falls from 1 to -1 along either half of the diamond.
            along_half = min(i32((f32(1) - across[x] / size) * f32(QUARTER)), i32(2 * QUARTER - 1))
            # Sectors run anticlockwise, so the lower half is numbered backwards.
            sector = along_half if up[x] >= 0 else i32(4 * QUARTER - 1 - along_half)
            # Each sector's rings start at another size, like courses of bricks. Rings that lined up would beat against
            # the histogram's bins, and fill some too much and others too little. The factor takes 32 values from 1 to
            # 1.12, which shift the rings by several widths. It only picks the cell, and does not enter the sums.
            stagger = f32(1) + f32(i32(sector * STAGGER_STEP) & 31) * f32(1 / 256)
            ring = min(signed_bin32(f32(size * stagger * per_unit), _BITS, innermost), i32(rings - 1))
            cell = i32(sector * i32(rings) + ring) if size > 0 else zero_cell
            cell_of[x] = cell if is_chosen[x] else unchosen_cell
        for x in range(cell_of.size):
            sums[cell_of[x]] += complex(across[x], up[x])
            amounts[cell_of[x]] += 1
