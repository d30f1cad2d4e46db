"""Cuts a map into 64 tiles. How the tiles differ shows how uncertain a statistic of the whole map is."""

import math
from dataclasses import dataclass

import numpy as np

from scenefit.jit import kernel, plain
from scenefit.tables import Array

TILES = 64
"""Enough to tell slow changes across a picture from quick ones, and few enough to count a histogram for each."""


@dataclass(frozen=True, eq=False)
class Tiling:
    """A grid of tiles, which are numbered in reading order.

    Attributes
    ----------
    rows, columns : ndarray of int
        The bounds of the tiles in pixels. Tile (i, j) is ``[rows[i]:rows[i + 1], columns[j]:columns[j + 1]]``.
    """

    rows: Array
    columns: Array

    @classmethod
    def of(cls, where: Array) -> "Tiling":
        """Tile the pixels that the boolean map `where` chooses.

        The grid is 8×8, or 4×16, 2×32 or 1×64 if that makes the tiles squarer. Each row of tiles has about the same
        number of chosen pixels, and so has each column. A tiny map gets fewer tiles, and a mask may leave some empty.
        """
        in_each_row, in_each_column = _count_chosen(plain(where).view(np.uint8))
        if not in_each_row.any():
            return cls(np.zeros(2, int), np.zeros(2, int))
        height, width = _extent(in_each_row), _extent(in_each_column)
        # Square tiles need sqrt(64 * height / width) rows. The nearest power of two divides 64.
        rows = min(2 ** max(round(math.log2(TILES * height / width) / 2), 0), TILES)
        return cls(_even_bounds(in_each_row, rows), _even_bounds(in_each_column, TILES // rows))

    @classmethod
    def whole(cls, shape: tuple[int, ...]) -> "Tiling":
        """One tile, for a map whose fits need no p-value or standard errors."""
        return cls(np.array([0, shape[0]]), np.array([0, shape[1]]))

    @property
    def shape(self) -> tuple[int, int]:
        """The number of tiles down and across."""
        return self.rows.size - 1, self.columns.size - 1

    def tiles_at(self, where: Array) -> Array:
        """The number of the tile of each pixel that `where` chooses, in the order of ``values[where]``."""
        # A byte a pixel keeps the painted map small. It can number up to 256 tiles.
        numbers = np.arange(self.shape[0] * self.shape[1], dtype=np.uint8).reshape(self.shape)
        painted = numbers.repeat(np.diff(self.columns), axis=1).repeat(np.diff(self.rows), axis=0)
        return painted[where[self.rows[0] : self.rows[-1], self.columns[0] : self.columns[-1]]]


def _extent(counts: Array) -> float:
    """How many lines the chosen pixels fill. Unlike their bounding box, this is not moved by a few strays.

    It is 1 / Σ share², which is k for k equally full lines, and to which a nearly empty line adds nearly nothing.
    """
    share = counts / counts.sum()
    return float(1 / (share @ share))


@kernel
def _even_bounds(counts: Array, parts: int) -> Array:
    """Bounds that split lines with these `counts` of pixels into at most `parts` bands of about equal count."""
    first_occupied = int(np.argmax(counts > 0))
    bounds, total, so_far, parts_filled = [first_occupied], counts.sum(), 0, 0
    for line, count in enumerate(counts):
        so_far += count
        # A band ends on the line that reaches the next multiple of total / parts. A line that passes several multiples
        # still ends only one band, so none is empty.
        if so_far * parts // total > parts_filled:
            parts_filled = so_far * parts // total
            bounds.append(line + 1)
    return np.array(bounds)


@kernel
def _count_chosen(where: Array) -> tuple[Array, Array]:
    """The sums of each row and of each column, in one pass. NumPy takes ten times as long."""
    in_each_row, in_each_column = np.zeros(where.shape[0], np.int32), np.zeros(where.shape[1], np.int32)
    for y, line in enumerate(where):
        total = np.int32(0)
        for x in range(line.size):
            in_each_column[x] += line[x]
            total = np.int32(total + line[x])  # Numba would widen the sum to 64 bits, which halves the speed.
        in_each_row[y] = total
    return in_each_row, in_each_column
