"""The mean colour and the colourfulness of sRGB pixels."""

import math

import numpy as np

from scenefit.tables import Array
from scenefit_builtins.filters.levels import moments

PIXELS_AT_ONCE = 2**14
"""The conversion makes many temporary arrays. At this size they stay in the cache."""


def mean_lab(pixels: Array, full_scale: float = 1.0) -> tuple[float, float, float]:
    """Find the means of CIELAB L*, a* and b*, for the white of D65.

    Parameters
    ----------
    pixels : ndarray of shape (n, 3) or (n,)
        Red, green and blue in sRGB, or grey.
    full_scale : float
        The value that stands for white.

    Returns
    -------
    tuple of float

    Examples
    --------
    >>> [round(each) for each in mean_lab(np.array([[1.0, 0.0, 0.0]]))]
    [53, 80, 67]
    """
    from skimage.color import rgb2lab

    total = np.zeros(3)
    for start in range(0, len(pixels), PIXELS_AT_ONCE):
        some = pixels[start : start + PIXELS_AT_ONCE]
        # Planes of one channel each are much quicker to work on than interleaved ones.
        planes = np.empty((3, len(some)), np.float32)
        np.divide(some.T, np.float32(full_scale), out=planes, casting="same_kind")
        total += rgb2lab(planes.T).T.sum(axis=1, dtype=float)
    lightness, a, b = (total / len(pixels)).tolist()
    # The published sRGB matrix is rounded, which would give grey a tint of 0.005.
    return (lightness, a, b) if pixels.ndim == 2 else (lightness, 0.0, 0.0)


def colourfulness(pixels: Array, full_scale: float = 1.0) -> float:
    """Find Hasler and Süsstrunk's colourfulness [1]_: 0 for grey, about 33 if moderate and over 100 if extreme.

    Parameters
    ----------
    pixels : ndarray of shape (n, 3) or (n,)
        Red, green and blue in sRGB, or grey.
    full_scale : float
        The value that stands for white.

    Returns
    -------
    float

    References
    ----------
    .. [1] Hasler, D. and Süsstrunk, S. E. (2003). Measuring colourfulness in natural images. Proceedings of SPIE, 5007,
       87–95.

    Examples
    --------
    >>> round(colourfulness(np.array([[1.0, 0.0, 0.0]])))
    86
    """
    if pixels.ndim == 1:
        return 0.0
    red, green, blue = pixels.T.astype(np.float32, order="C")
    red_green, yellow_blue = moments(red - green), moments((red + green) / 2 - blue)
    spread, offset = math.hypot(red_green.sd, yellow_blue.sd), math.hypot(red_green.mean, yellow_blue.mean)
    return 255 / full_scale * (spread + 0.3 * offset)


def is_grey(image: Array) -> bool:
    """Find whether a picture has no colour, even if it is stored as RGB.

    Parameters
    ----------
    image : ndarray of shape (rows, columns) or (rows, columns, 3)

    Returns
    -------
    bool

    Examples
    --------
    >>> is_grey(np.ones((4, 4, 3)))
    True
    """
    if image.ndim == 2:
        return True
    rows = max(1, PIXELS_AT_ONCE // image.shape[1])  # Colour mostly shows in the first few.
    for top in range(0, len(image), rows):
        some = image[top : top + rows]
        # Of three channels in a ring, one exceeds the one before it unless all are equal. NaN exceeds nothing.
        if any((some[..., channel] > some[..., channel - 1]).any() for channel in range(3)):
            return False
    return True
