"""Sums over very narrow cells of one value. They merge across scenes, and any run of them is an exact bin.

A value's cell is read off its float32 bits, so cells are equally narrow in relative terms at every scale.
"""

from dataclasses import dataclass

import numpy as np

from scenefit import Array, kernel

MANTISSA = 23
OCTAVES = 257
"""Of float32 on each side of zero, with one to spare for the offset."""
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
        return cls(*_sum(tuple(each.ravel() for each in maps), places(pixels), bits))

    def __add__(self, other: "Cells") -> "Cells":
        index = np.concatenate([self.index, other.index])
        order = index.argsort(kind="stable")
        starts = np.flatnonzero(np.diff(index[order], prepend=np.int64(-(2**40))))
        return Cells(
            index[order[starts]], np.add.reduceat(np.hstack([self.sums, other.sums])[:, order], starts, axis=1)
        )

    def equal_counts(self, bins: int) -> Array:
        """The first cells of at most `bins` runs, as equal in count as ties allow, and the cell past the last."""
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


def places(pixels: Array) -> Array:
    """As `np.flatnonzero`, at a quarter of its cost on masks of edges."""
    packed = np.packbits(pixels, bitorder="little")
    words = np.concatenate([packed, np.zeros(-packed.size % 8, np.uint8)]).view("<u8")
    found = np.empty(np.bitwise_count(words).sum(), np.uint32)
    _places(words, found)
    return found


@kernel
def _places(words: Array, found: Array) -> None:
    count = 0
    for i, word in enumerate(words):
        while word:
            rest = word & (word - np.uint64(1))
            # The lowest bit's place is its exponent as a float.
            found[count] = 64 * i + (np.float64(word ^ rest).view(np.int64) >> 52) - 1023
            word, count = rest, count + 1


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
    return index[:occupied], sums[:occupied].T
