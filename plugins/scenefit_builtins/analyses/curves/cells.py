"""Sums over very narrow cells of one value. They merge across scenes, and any run of them is an exact bin.

A value's cell is read off its float32 bits, so cells are equally narrow in relative terms at every scale.
"""

from dataclasses import dataclass

import numpy as np

from scenefit import Array
from scenefit.jit import kernel

MANTISSA = 23
OCTAVES = 257
"""Of float32 on each side of zero, with one to spare for the offset."""
OFFSET = 201
"""Borders lie this many floats above the round numbers, where ties gather that rounding noise could split."""


@dataclass(frozen=True)
class Cells:
    """The occupied cells in ascending order. Each has a row of `sums`: its count, the sorting value, and the others."""

    index: Array
    sums: Array

    @classmethod
    def of(cls, maps: list[Array], places: Array, bits: int) -> "Cells":
        """Sum float32 `maps` at flat `places`, in 2**`bits` cells an octave of the first."""
        return cls(*_sum(tuple(each.ravel() for each in maps), places.view(np.uintp), bits))

    @property
    def counts(self) -> Array:
        return self.sums[:, 0]

    def __add__(self, other: "Cells") -> "Cells":
        return Cells(*_merge(self.index, self.sums, other.index, other.sums))

    def equal_counts(self, bins: int) -> Array:
        """The first cells of at most `bins` runs, as equal in count as ties allow, and the cell past the last."""
        reached = self.counts.cumsum()
        targets = np.arange(1, bins) * (reached[-1] / bins)
        split = reached.searchsorted(targets)
        split += reached[split] - targets < self.counts[split] / 2
        inner = self.index[sorted(set(split.tolist()) - {0, self.index.size})]
        return np.concatenate([self.index[:1], inner, self.index[-1:] + 1])

    def between(self, borders: Array) -> Array:
        """A column of sums for the run of cells from each of `borders` up to the next."""
        return _add_runs(self.sums, self.index.searchsorted(borders))


def lower_edges(index: Array, bits: int) -> Array:
    """Where cells begin: halfway between two float32 values, so that float64 values fall on the same side."""
    order = (index.astype(np.int64) << (MANTISSA - bits)) + np.array([[OFFSET - 1], [OFFSET]])
    return (np.sign(order) * np.abs(order).astype(np.int32).view(np.float32)).sum(axis=0) / 2


@kernel
def _sum(maps: tuple[Array, ...], at: Array, bits: int) -> tuple[Array, Array]:
    """Few of the octaves occur, so each gets its page of the table when it is first met."""
    raw, page = maps[0].view(np.int32), 1 << bits
    starts, table = np.full(2 * OCTAVES, -1), np.empty((2 * OCTAVES * page, len(maps) + 1))
    end = occupied = 0
    for place in at:
        cell = ((raw[place] if raw[place] >= 0 else -(raw[place] & 0x7FFFFFFF)) - OFFSET) >> (MANTISSA - bits)
        octave = np.uint64((cell >> bits) + OCTAVES)
        if starts[octave] < 0:
            starts[octave], end = end, end + page
            table[end - page : end] = 0
        row = np.uint64(starts[octave] + (cell & (page - 1)))
        table[row, 0] += 1
        for k in range(len(maps)):
            table[row, k + 1] += maps[k][place]
    index, sums = np.empty(end, np.int32), np.empty((end, len(maps) + 1))
    for number, start in enumerate(starts):
        for cell in range(page if start >= 0 else 0):
            index[occupied] = (number - OCTAVES) * page + cell
            for k in range(len(maps) + 1):
                sums[occupied, k] = table[start + cell, k]
            occupied += table[start + cell, 0] > 0
    return index[:occupied], sums[:occupied]


@kernel
def _merge(index_a: Array, sums_a: Array, index_b: Array, sums_b: Array) -> tuple[Array, Array]:
    index = np.empty(index_a.size + index_b.size, np.int32)
    sums = np.empty((index.size, sums_a.shape[1]))
    a = b = size = 0
    while a < index_a.size or b < index_b.size:
        next_a, next_b = index_a[a] if a < index_a.size else 2**31, index_b[b] if b < index_b.size else 2**31
        index[size] = min(next_a, next_b)
        for k in range(sums.shape[1]):
            sums[size, k] = (sums_a[a, k] if next_a <= next_b else 0) + (sums_b[b, k] if next_b <= next_a else 0)
        a, b, size = a + (next_a <= next_b), b + (next_b <= next_a), size + 1
    return index[:size], sums[:size]


@kernel
def _add_runs(sums: Array, starts: Array) -> Array:
    runs = np.zeros((sums.shape[1], starts.size - 1))
    for run in range(starts.size - 1):
        for cell in range(starts[run], starts[run + 1]):
            for k in range(sums.shape[1]):
                runs[k, run] += sums[cell, k]
    return runs
