"""Quick operations on boolean masks."""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.extending import intrinsic

from scenefit.jit import kernel
from scenefit.tables import Array

AT_ONCE = 8
"""The places of a word's pixels are written so many at a time. Few words of an edge map have more."""


class Bits(NamedTuple):
    """A mask at a bit a pixel. Keeping, crossing and counting masks then moves an eighth of the memory.

    Parameters
    ----------
    words : ndarray of uint64
        Pixel ``i``, in reading order, is bit ``i % 64`` of word ``i // 64``. Spare bits are zero.
    shape : tuple of int
        The mask's.

    Examples
    --------
    >>> diagonal = Bits.of(np.eye(3, dtype=bool))
    >>> diagonal.total(), diagonal.places().tolist()
    (3, [0, 4, 8])
    """

    words: Array
    shape: tuple[int, ...]

    @classmethod
    def of(cls, mask: Array) -> "Bits":
        """Pack a boolean array."""
        packed = np.packbits(mask, bitorder="little")
        packed.resize(packed.size + -packed.size % 8, refcheck=False)  # In place, with zeros.
        return cls(packed.view("<u8"), mask.shape)

    def __and__(self, other: "Bits") -> "Bits":
        return Bits(self.words & other.words, self.shape)

    def total(self) -> int:
        """Count the pixels that are set."""
        return _total(self.words)

    def mask(self) -> Array:
        """Unpack into a boolean array."""
        flat = np.unpackbits(self.words.view(np.uint8), count=math.prod(self.shape), bitorder="little")
        return flat.view(bool).reshape(self.shape)

    def places(self) -> Array:
        """Do as `np.flatnonzero`, at a third of its cost or less where a mask has few pixels and short runs."""
        found = np.empty(self.total() + AT_ONCE, np.intp)
        _places(self.words, found)
        return found[:-AT_ONCE]


def widened(mask: Array, reach: int) -> Array:
    """Dilate a mask by a square.

    Parameters
    ----------
    mask : ndarray of bool, 2-D
        It is left unchanged.
    reach : int
        How many pixels to add on each side.

    Returns
    -------
    ndarray of bool

    Examples
    --------
    >>> widened(np.array([[0, 0, 0, 1, 0, 0]], bool), 1).astype(int).tolist()
    [[0, 0, 1, 1, 1, 0]]
    """
    grown = mask.copy()
    for lines in (grown, grown.T):
        # A mask that has grown by n can be shifted by n + 1 without leaving a gap, so its reach doubles at each turn.
        done = 0
        while done < reach:
            shift = min(done + 1, reach - done)
            before = lines.copy(order="K")
            lines[shift:] |= before[:-shift]
            lines[:-shift] |= before[shift:]
            done += shift
    return grown


def bounding_box(mask: Array) -> tuple[slice, slice]:
    """Find the rows and columns from a mask's first pixel to its last.

    Parameters
    ----------
    mask : ndarray of bool, 2-D
        If it has no pixel, the box is empty.

    Returns
    -------
    rows, columns : slice

    Examples
    --------
    >>> bounding_box(np.array([[0, 1, 1, 0], [0, 0, 0, 0]], bool))
    (slice(0, 1, None), slice(1, 3, None))
    """
    rows, columns = np.flatnonzero(mask.any(axis=1)).tolist(), np.flatnonzero(mask.any(axis=0)).tolist()
    if not rows:
        return slice(0, 0), slice(0, 0)
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def _population_count(typing_context: Any, word: Any) -> Any:
    """Give Numba the signature and the code of the instruction that counts a word's set bits."""
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(*arguments)


_count_ones: Any = intrinsic(_population_count)
"""For kernels, since Numba lacks `np.bitwise_count`."""


@kernel
def _total(words: Array) -> int:
    total = np.uint64(0)
    for i in range(words.size):
        total += _count_ones(words[i])
    return int(total)


@kernel
def _places(words: Array, found: Array) -> None:
    """A loop that stopped at each word's last pixel would be mispredicted at every word.

    So this one writes `AT_ONCE` places whether or not there are so many, and the next word overwrites the surplus.
    """
    one, count = np.uint64(1), np.uint64(0)
    for i, word in enumerate(words):
        at = count
        count += _count_ones(word)
        while word:
            for _ in range(AT_ONCE):
                # Subtracting one clears the lowest set bit, and sets all those below it.
                found[at] = 64 * i + np.int64(_count_ones(~word & (word - one)))
                word &= word - one
                at += one
