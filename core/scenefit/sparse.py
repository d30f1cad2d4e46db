"""Finds the pixels of a sparse mask, such as one of edges."""

import numpy as np

from scenefit.jit import kernel
from scenefit.tables import Array


def places(pixels: Array) -> Array:
    """As `np.flatnonzero`, at a third of its cost or less where a mask has few pixels and short runs."""
    packed = np.packbits(pixels, bitorder="little")
    words = np.concatenate([packed, np.zeros(-packed.size % 8, np.uint8)]).view("<u8")
    found = np.empty(np.bitwise_count(words).sum(), np.intp)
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
