"""Sums over very narrow cells of one value. They merge across scenes, and any run of them is an exact bin.

A value's cell is read off its float32 bits, so cells are equally narrow in relative terms at every scale.
"""

from dataclasses import dataclass

import numpy as np

from scenefit import Array, kernel

MANTISSA = 23
OFFSET = 201
"""Borders lie this many floats above the round numbers, where ties gather that rounding noise could split."""


@dataclass(frozen=True)
class Cells:
    """The occupied cells in ascending order, with a row of `sums` for the count, the sorting value and each other."""

    index: Array
    sums: Array

    @classmethod
    def of(cls, maps: list[Array], pixels: Array, bits: int) -> "Cells":
        """Sum float32 `maps` at `pixels`, in 2**`bits` cells an octave of the first."""
        at = np.flatnonzero(pixels)
        if not at.size:
            return cls(np.empty(0, np.int32), np.empty((len(maps) + 1, 0)))
        values, slots = maps[0].ravel().take(at), np.empty(at.size, np.uint32)
        index = _assign(values.view(np.int32), MANTISSA - bits, slots)
        sums = np.zeros((len(maps) + 1, index.size))
        _count(values, slots, sums[0], sums[1])
        for other, row in zip(maps[1:], sums[2:], strict=True):
            _add(other.ravel(), at.view(np.uint64), slots, row)
        return cls(index, sums)

    def __add__(self, other: "Cells") -> "Cells":
        index = np.concatenate([self.index, other.index])
        order = index.argsort(kind="stable")
        starts = np.flatnonzero(np.diff(index[order], prepend=np.int64(-(2**40))))
        return Cells(
            index[order[starts]], np.add.reduceat(np.hstack([self.sums, other.sums])[:, order], starts, axis=1)
        )

    def equal_counts(self, bins: int) -> Array:
        """The first cell of each of at most `bins` runs, as equal in count as ties allow, and the cell past the last."""
        reached = self.sums[0].cumsum()
        targets = np.arange(1, bins) * (reached[-1] / bins)
        split = reached.searchsorted(targets)
        split += reached[split] - targets < self.sums[0, split] / 2
        inner = self.index[sorted(set(split.tolist()) - {0, self.index.size})]
        return np.concatenate([self.index[:1], inner, self.index[-1:] + 1])

    def between(self, borders: Array) -> Array:
        """The sums of the runs of cells from each of `borders` up to the next, which together hold every cell."""
        starts = self.index.searchsorted(borders)
        filled = starts[:-1] < starts[1:]
        sums = np.zeros((len(self.sums), filled.size))
        sums[:, filled] = np.add.reduceat(self.sums, starts[:-1][filled], axis=1)
        return sums


def lower_edges(index: Array, bits: int) -> Array:
    """Where cells begin: halfway between two float32 values, so that float64 values fall on the same side."""
    order = (index.astype(np.int64) << (MANTISSA - bits)) + np.array([[OFFSET - 1], [OFFSET]])
    return (np.sign(order) * np.abs(order).astype(np.int32).view(np.float32)).mean(axis=0)


@kernel
def _assign(raw: Array, shift: int, slots: Array) -> Array:
    """The occupied cells of float32 values, given as their bits. `slots` gets each value's place among them."""
    cells = slots.view(np.int32)
    low, high = 2**31, -(2**31)
    for i in range(raw.size):
        cell = ((raw[i] if raw[i] >= 0 else -(raw[i] & 0x7FFFFFFF)) - OFFSET) >> shift
        cells[i], low, high = cell, min(low, cell), max(high, cell)
    places = np.zeros(high - low + 1, np.uint32)
    for i in range(raw.size):
        slots[i] = cells[i] - low
        places[slots[i]] = 1
    index, found = np.empty(min(raw.size, places.size) + 1, np.int32), 0
    for cell in range(places.size):
        occupied = places[cell]
        index[found], places[cell] = low + cell, found
        found += occupied
    for i in range(raw.size):
        slots[i] = places[slots[i]]
    return index[:found]


@kernel
def _count(values: Array, slots: Array, counts: Array, sums: Array) -> None:
    for i in range(slots.size):
        counts[slots[i]] += 1
        sums[slots[i]] += values[i]


@kernel
def _add(values: Array, at: Array, slots: Array, sums: Array) -> None:
    for i in range(slots.size):
        sums[slots[i]] += values[at[i]]
