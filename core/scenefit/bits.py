"""Quick operations on boolean masks."""

import math
from typing import NamedTuple

import numpy as np

from scenefit.jit import kernel
from scenefit.tables import Array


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
        if spare_bytes := -packed.size % 8:
            packed = np.concatenate([packed, np.zeros(spare_bytes, np.uint8)])
        return cls(packed.view("<u8"), mask.shape)

    def __and__(self, other: "Bits") -> "Bits":
        return Bits(self.words & other.words, self.shape)

    def total(self) -> int:
        """Count the pixels that are set."""
        return int(np.bitwise_count(self.words).sum(dtype=np.uint32))  # Enough for any scene, and quicker.

    def mask(self) -> Array:
        """Unpack into a boolean array."""
        flat = np.unpackbits(self.words.view(np.uint8), count=math.prod(self.shape), bitorder="little")
        return flat.view(bool).reshape(self.shape)

    def places(self) -> Array:
        """Do as `np.flatnonzero`, at a third of its cost or less where a mask has few pixels and short runs."""
        found = np.empty(self.total(), np.intp)
        _places(self.words, found)
        return found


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


@kernel
def _places(words: Array, found: Array) -> None:
    count = 0
    for i, word in enumerate(words):
        while word:
            without_lowest = word & (word - np.uint64(1))
            lowest = word ^ without_lowest
            # That is a power of two, so its place in the word is its exponent as a float: the bits above the 52 of the
            # fraction, less their bias.
            found[count] = 64 * i + (np.float64(lowest).view(np.int64) >> 52) - 1023
            word, count = without_lowest, count + 1
