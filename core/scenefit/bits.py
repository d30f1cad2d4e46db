"""Masks at a bit a pixel. Crossing and counting them moves an eighth of the memory."""

import math
from typing import NamedTuple

import numpy as np

from scenefit.jit import kernel
from scenefit.tables import Array


class Bits(NamedTuple):
    words: Array
    shape: tuple[int, ...]

    @classmethod
    def of(cls, mask: Array) -> "Bits":
        packed = np.packbits(mask, bitorder="little")
        if packed.size % 8:
            packed = np.concatenate([packed, np.zeros(-packed.size % 8, np.uint8)])
        return cls(packed.view("<u8"), mask.shape)

    def __and__(self, other: "Bits") -> "Bits":
        return Bits(self.words & other.words, self.shape)

    def total(self) -> int:
        return int(np.bitwise_count(self.words).sum())

    def mask(self) -> Array:
        flat = np.unpackbits(self.words.view(np.uint8), count=math.prod(self.shape), bitorder="little")
        return flat.view(bool).reshape(self.shape)

    def places(self) -> Array:
        """As `np.flatnonzero`, at a third of its cost or less where a mask has few pixels and short runs."""
        found = np.empty(self.total(), np.intp)
        _places(self.words, found)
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
