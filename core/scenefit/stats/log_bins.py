"""Logarithmic bins, read off the bits of a float.

A positive float is stored as an exponent followed by a fraction: it is ``2**exponent * (1 + fraction)``. Read as one
integer, its bits therefore grow with the float, by the same amount in every octave. Dropping all but the first `bits`
bits of the fraction leaves the number of a bin, with ``2**bits`` bins of equal width in each octave. That costs a
subtraction and a shift where a logarithm would cost twenty times as much, and no rounding blurs a bin's edge.

Bin 0 starts at 1, so bin ``k << bits`` starts at ``2**k``. The functions that number bins can be called from Numba
kernels, which inline and vectorise them.
"""

import numpy as np

from scenefit.jit import kernel
from scenefit.tables import Array

FRACTION_BITS_64 = 52
FRACTION_BITS_32 = 23
# The bits of 1.0, read as an integer. Subtracting them makes bin 0 start at 1.
_ONE_64 = int(np.float64(1).view(np.int64))
_ONE_32 = int(np.float32(1).view(np.int32))


@kernel
def log_bin(value: float, bits: int) -> int:
    """Number the bin that holds the magnitude of `value`.

    Parameters
    ----------
    value : float
        Finite. Zero lies in a bin below all others.
    bits : int
        An octave has ``2**bits`` bins.

    Returns
    -------
    int

    Examples
    --------
    >>> [log_bin(value, 2) for value in (0.9, 1.0, 1.25, 2.0, -2.0)]
    [-1, 0, 1, 4, 4]
    """
    return (np.float64(abs(value)).view(np.int64) - _ONE_64) >> (FRACTION_BITS_64 - bits)  # type: ignore[return-value]


@kernel
def signed_bin(value: float, bits: int, innermost: int) -> int:
    """Number the bins on both sides of zero: 0, 1, 2, … above it and -1, -2, -3, … below it.

    Parameters
    ----------
    value : float
        Finite.
    bits : int
        An octave has ``2**bits`` bins.
    innermost : int
        The `log_bin` that becomes bin 0, and mirrored bin -1. These two also take every value nearer to zero.

    Returns
    -------
    int

    Examples
    --------
    >>> [signed_bin(value, 0, 0) for value in (-2.5, -0.1, 0.1, 1.5, 2.5)]
    [-2, -1, 0, 0, 1]
    """
    outward = max(log_bin(value, bits) - innermost, 0)
    return -1 - outward if value < 0 else outward


@kernel
def signed_bin32(value: np.float32, bits: int, innermost: int) -> np.int32:
    """Do as `signed_bin` in 32 bits, so that a vectorised loop takes twice as many values at a time.

    Parameters
    ----------
    value : float32
        Finite.
    bits, innermost : int
        As for `signed_bin`. The innermost bin must start at ``2**-126`` or above, where float32 has all its digits.

    Returns
    -------
    int32

    Examples
    --------
    >>> signed_bin32(np.float32(-2.5), 0, 0)
    -2
    """
    # Numba widens the result of every integer operation to 64 bits, so each is narrowed again.
    i32 = np.int32
    # The mask changes nothing, but shows the compiler that the shift fits in 32 bits.
    dropped_bits = np.uint32((FRACTION_BITS_32 - bits) & 31)
    # These two are floats read as integers: the innermost bin's lower edge, and the magnitude.
    innermost_edge = i32(_ONE_32 + (innermost << dropped_bits))
    magnitude = np.float32(abs(value)).view(np.int32)
    outward = i32(np.uint32(max(magnitude, innermost_edge) - innermost_edge) >> dropped_bits)
    return i32(-1 - outward) if value < 0 else outward


def lower_edge(number: Array | int, bits: int) -> Array:
    """Give the least magnitude in each bin, undoing `log_bin`.

    Parameters
    ----------
    number : int or ndarray of int
        Bins, as `log_bin` numbers them.
    bits : int
        An octave has ``2**bits`` bins.

    Returns
    -------
    ndarray of float64

    Examples
    --------
    >>> lower_edge(np.arange(-1, 5), 2).tolist()
    [0.875, 1.0, 1.25, 1.5, 1.75, 2.0]
    """
    octave, place = np.divmod(number, 2**bits)
    return np.ldexp(1 + place / 2**bits, octave)
