"""Sums over very narrow cells of one value.

A collection's equal-count bins are known only when all its scenes are measured, and by then the pixels are gone. So
each scene keeps sums over cells that are far narrower than a bin, and each bin is later a run of whole cells. The cells
are logarithmic on both sides of zero, so they suit values of any size and are the same for every scene.
"""

from dataclasses import dataclass

import numpy as np

from scenefit import Array
from scenefit.jit import kernel
from scenefit.stats.log_bins import lower_edge, signed_bin

LOWEST_OCTAVE = -150
"""Below the least positive float32, so that zero has a cell of its own."""
OCTAVES = 128 - LOWEST_OCTAVE + 1
"""On each side of zero, up to float32's infinity."""
NUDGE = 1 - 1.8e-5
"""Values are shrunk by this to find their cell. Quantised values gather at round numbers, give or take rounding noise,
and an edge at one of those would split them."""
PAST_ALL_CELLS = 2**31


@dataclass(frozen=True)
class Cells:
    """The occupied cells of one value, in ascending order.

    Parameters
    ----------
    index : ndarray of int32
        Each cell's number, from `cell_of`.
    sums : ndarray of shape (cells, columns)
        Each cell's count, the sum of the value that decides the cell, and the sums of any other values. One
        scene's are added in float64 and kept in float32, which is exact for counts up to 16 million pixels.
    """

    index: Array
    sums: Array

    @classmethod
    def of(cls, maps: list[Array], places: Array, bits: int) -> "Cells":
        """Sum float32 `maps` at the flat indices `places`, in 2**`bits` cells an octave of the first map."""
        # Numba checks each signed index for being negative, and an unsigned one not.
        return cls(*_sum(tuple(each.ravel() for each in maps), places.view(np.uintp), bits))

    @property
    def counts(self) -> Array:
        """The number of values in each cell."""
        return self.sums[:, 0]

    def __add__(self, other: "Cells") -> "Cells":
        return Cells(*_merge(self.index, self.sums, other.index, other.sums))

    def equal_counts(self, bins: int) -> Array:
        """Find the first cells of at most `bins` runs, as equal in count as ties allow, and the cell past the last."""
        return _equal_counts(self.index, self.counts.astype(float), bins)

    def between(self, borders: Array) -> Array:
        """Add up the cells from each of `borders` up to the next. The result has the shape (columns, bins)."""
        return _add_runs(self.sums, self.index.searchsorted(borders))


@kernel
def cell_of(value: float, bits: int) -> int:
    """Number the cell of a float32 `value`, among 2**`bits` an octave. Zero is in cell 0; negatives lie below."""
    return signed_bin(value * NUDGE, bits, LOWEST_OCTAVE << bits)


def lower_edges(index: Array, bits: int) -> Array:
    """Give the value that the cells of these numbers lie above."""
    edges = np.sign(index) * lower_edge(np.abs(index) + (LOWEST_OCTAVE << bits), bits) / NUDGE
    # Move each halfway between two float32 values. A float64 value then lies on the same side as its rounded form.
    nearest = edges.astype(np.float32)
    across = np.nextafter(nearest, np.where(nearest < edges, np.inf, -np.inf).astype(np.float32))
    return (nearest.astype(float) + across) / 2


@kernel
def _sum(maps: tuple[Array, ...], places: Array, bits: int) -> tuple[Array, Array]:
    """Few of the possible octaves occur, so each is given its rows of the table only when it is first met."""
    per_octave, columns = 1 << bits, len(maps) + 1
    first_rows = np.full(2 * OCTAVES, -1)
    table = np.empty((2 * OCTAVES * per_octave, columns))
    rows_used = 0
    for place in places:
        cell = cell_of(maps[0][place], bits)
        octave, within_octave = np.uint64((cell >> bits) + OCTAVES), cell & (per_octave - 1)
        if first_rows[octave] < 0:
            first_rows[octave] = rows_used
            table[rows_used : rows_used + per_octave] = 0
            rows_used += per_octave
        row = np.uint64(first_rows[octave] + within_octave)
        table[row, 0] += 1
        for which in range(len(maps)):
            table[row, which + 1] += maps[which][place]

    # Copy the rows out in order. An empty one is overwritten by the next, which is quicker than a branch.
    index, sums = np.empty(rows_used, np.int32), np.empty((rows_used, columns), np.float32)
    occupied = 0
    for octave_number, first_row in enumerate(first_rows):
        if first_row < 0:
            continue
        for offset in range(per_octave):
            index[occupied] = (octave_number - OCTAVES) * per_octave + offset
            for column in range(len(maps) + 1):
                sums[occupied, column] = table[first_row + offset, column]
            occupied += table[first_row + offset, 0] > 0
    return index[:occupied], sums[:occupied]


@kernel
def _merge(index_a: Array, sums_a: Array, index_b: Array, sums_b: Array) -> tuple[Array, Array]:
    """Merge two sorted lists of cells, adding up those that are in both."""
    index = np.empty(index_a.size + index_b.size, np.int32)
    sums = np.empty((index.size, sums_a.shape[1]))
    a = b = size = 0
    while a < index_a.size or b < index_b.size:
        next_a = index_a[a] if a < index_a.size else PAST_ALL_CELLS
        next_b = index_b[b] if b < index_b.size else PAST_ALL_CELLS
        from_a, from_b = next_a <= next_b, next_b <= next_a
        index[size] = min(next_a, next_b)
        for column in range(sums.shape[1]):
            sums[size, column] = (sums_a[a, column] if from_a else 0.0) + (sums_b[b, column] if from_b else 0.0)
        a, b, size = a + from_a, b + from_b, size + 1
    return index[:size], sums[:size]


@kernel
def _equal_counts(index: Array, counts: Array, bins: int) -> Array:
    """Each cell goes to the bin that holds its middle value. A cell of many ties can leave bins without any."""
    total = counts.sum()
    borders = np.empty(bins + 1, np.int32)
    found, below, next_bin_starts = 0, 0.0, 0.0
    for cell, count in enumerate(counts):
        middle = below + count / 2
        if middle >= next_bin_starts:
            borders[found] = index[cell]
            found, next_bin_starts = found + 1, (int(middle * bins / total) + 1) * total / bins
        below += count
    borders[found] = index[-1] + 1
    return borders[: found + 1]


@kernel(reorder=True)
def _add_runs(sums: Array, starts: Array) -> Array:
    runs = np.empty((sums.shape[1], starts.size - 1))
    for run in range(starts.size - 1):
        for column in range(sums.shape[1]):
            total = 0.0
            for cell in range(np.uint64(starts[run]), np.uint64(starts[run + 1])):
                total += sums[cell, column]
            runs[column, run] = total
    return runs
