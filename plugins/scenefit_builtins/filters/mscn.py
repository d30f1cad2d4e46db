"""Mean-subtracted, contrast-normalised (MSCN) coefficients, and the half-size picture that BRISQUE also uses."""

import numpy as np

from scenefit.jit import kernel, plain
from scenefit.tables import Array
from scenefit_builtins.filters.gaussian import gaussian_smoothed

SIGMA, RADIUS = 7 / 6, 3
"""The 7×7 Gaussian window of Mittal, Moorthy and Bovik."""
STABILISER = 1 / 255
"""One grey level is added to the local sd, so that plain areas do not divide by zero."""
ROUNDING = 3e-7
"""A value that is within this share of its local mean differs from it only by float32's rounding."""
NEIGHBOURS = {"horizontal": (0, 1), "vertical": (1, 0), "diagonal": (1, 1), "antidiagonal": (1, -1)}
"""How many pixels down and to the right each neighbour lies."""


def mscn(image: Array) -> Array:
    """Subtract the local mean from each pixel, and divide by the local standard deviation [1]_.

    Parameters
    ----------
    image : ndarray, 2-D
        With 1 as full scale, and NaN where invalid.

    Returns
    -------
    ndarray of float32
        NaN where the window leaves the valid pixels. Exactly zero in a flat area.

    References
    ----------
    .. [1] Mittal, A., Moorthy, A. K. and Bovik, A. C. (2012). No-reference image quality assessment in the spatial
       domain. IEEE Transactions on Image Processing, 21, 4695–4708.

    Examples
    --------
    >>> checks = np.indices((9, 9)).sum(axis=0) % 2
    >>> [round(value, 2) for value in mscn(checks)[4, 2:6].tolist()]
    [nan, 0.99, -0.99, 0.99]
    """
    # The variance is a difference of squares, which keeps more digits for values near zero.
    centred = np.subtract(image, 0.5, dtype=np.float32, order="C")
    mean = gaussian_smoothed(centred, SIGMA, radius=RADIUS)
    mean_square = gaussian_smoothed(np.square(centred), SIGMA, radius=RADIUS)
    _normalise(centred.ravel(), mean.ravel(), mean_square.ravel())
    return centred


def halved(image: Array) -> Array:
    """Shrink a picture to half its size by cubic interpolation, as OpenCV's BRISQUE does.

    Parameters
    ----------
    image : ndarray, 2-D

    Returns
    -------
    ndarray of float32
        A last odd row or column is dropped.

    Examples
    --------
    >>> halved(np.tile(np.arange(6.0), (2, 1)))[0, 1].item()
    2.5
    """
    out = np.empty((len(image) // 2, image.shape[1] // 2), np.float32)
    _halve(plain(image.astype(np.float32, copy=False)), out)
    return out


@kernel
def _normalise(values: Array, mean: Array, mean_square: Array) -> None:
    zero, stabiliser, rounding = np.float32(0), np.float32(STABILISER), np.float32(ROUNDING)
    for i in range(values.size):
        excess, variance = values[i] - mean[i], mean_square[i] - mean[i] * mean[i]
        is_flat = abs(excess) <= rounding * abs(mean[i])
        values[i] = zero if is_flat else excess / (np.sqrt(max(variance, zero)) + stabiliser)


@kernel
def _halve(image: Array, out: Array) -> None:
    """Each output lies midway between two pixels. Past the border, the last pixel stands in."""
    inner, outer = np.float32(19 / 32), np.float32(-3 / 32)  # Keys's cubic with a = −0.75, at ½ and 1½ pixels.
    height, width = image.shape
    line = np.empty(width + 2, np.float32)
    for y in range(len(out)):
        above, upper = image[max(2 * y - 1, 0)], image[2 * y]
        lower, below = image[2 * y + 1], image[min(2 * y + 2, height - 1)]
        for x in range(width):
            line[x + 1] = inner * (upper[x] + lower[x]) + outer * (above[x] + below[x])
        line[0], line[-1] = line[1], line[-2]
        row = out[y]
        for x in range(row.size):
            row[x] = inner * (line[2 * x + 1] + line[2 * x + 2]) + outer * (line[2 * x] + line[2 * x + 3])
