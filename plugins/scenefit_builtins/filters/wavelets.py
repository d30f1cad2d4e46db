"""The subbands of a separable wavelet transform, with no value where a filter leaves the valid pixels."""

import math
from collections.abc import Iterator

import numpy as np

from scenefit.tables import Array

ORIENTATIONS = "horizontal", "vertical", "diagonal"
"""Of the edges that each subband responds to, in the order of PyWavelets."""


def subbands(image: Array, wavelet: str, levels: int) -> Iterator[dict[str, Array]]:
    """Take a picture's wavelet coefficients [1]_, level by level from the finest.

    Parameters
    ----------
    image : ndarray, 2-D
        NaN where invalid.
    wavelet : str
        The name of a discrete wavelet in PyWavelets, such as "haar" or "sym4".
    levels : int
        How many levels to give.

    Yields
    ------
    dict of str to ndarray
        By orientation, the coefficients of one level. At level k, their shape is the picture's over 2**k, rounded up.
        The parent of the one at (i, j) is at (i // 2, j // 2) of the next level.

    References
    ----------
    .. [1] Mallat, S. G. (1989). A theory for multiresolution signal decomposition: the wavelet representation. IEEE
       Transactions on Pattern Analysis and Machine Intelligence, 11, 674–693.

    Examples
    --------
    >>> [finest] = subbands(np.array([[3.0, 3.0], [1.0, 1.0]]), "haar", levels=1)
    >>> {orientation: values.round(6).tolist() for orientation, values in finest.items()}
    {'horizontal': [[2.0]], 'vertical': [[0.0]], 'diagonal': [[0.0]]}
    """
    import pywt

    approximation = image
    for _ in range(levels):
        rows, columns = (math.ceil(side / 2) for side in approximation.shape)
        # The periodic transform halves each side exactly. A filter that wraps round crosses this NaN, and so is NaN.
        padding = [(0, 2 + side % 2) for side in approximation.shape]
        padded = np.pad(approximation, padding, constant_values=np.nan)
        approximation, details = pywt.dwt2(padded, wavelet, mode="periodization")
        approximation = approximation[:rows, :columns]
        yield {name: values[:rows, :columns] for name, values in zip(ORIENTATIONS, details, strict=True)}
