"""Small pictures of scenes, for looking at. Nothing is measured from them."""

import math

import numpy as np
import simplejpeg
from PIL import Image

from scenefit.scene import Scene
from scenefit.tables import Array

THUMBNAIL_SIZE = 160
JPEG_QUALITY = 60
"""A thumbnail of a photograph then takes about 3 kB."""
INVALID_SHADE = 255
CLIPPED_SHARE = 0.005
"""At each end of the scale, so that the sun or a dead pixel does not set the contrast."""
DISPLAY_GAMMA = 2.2


def thumbnail(scene: Scene, size: int = THUMBNAIL_SIZE) -> Array:
    """Make a small picture of a scene, fit for a screen.

    An 8-bit picture is shown as it is. Any other is stretched to the range that it uses, and gamma-encoded if it
    would look dark, as pictures that are linear in light do. Invalid pixels are white.

    Parameters
    ----------
    scene : Scene
        The scene to show.
    size : int
        The longest side, in pixels, at most. A small scene is not enlarged.

    Returns
    -------
    ndarray of uint8
        Of shape (rows, columns, 3) for a colour scene, and (rows, columns) for a grey one.

    Examples
    --------
    >>> import numpy as np
    >>> thumbnail(Scene(np.zeros((480, 640, 3), np.uint16))).shape
    (120, 160, 3)
    """
    # Averaging all of a large picture would take as long as measuring it. Two samples each way hide most aliasing.
    step = math.ceil(max(scene.shape) / (2 * size))
    pixels = scene.image[::step].take(np.arange(0, scene.shape[1], step), axis=1)  # For colour, quicker than a slice.
    valid = None if scene.mask is None else scene.mask[::step, ::step]
    if pixels.dtype != np.uint8:
        pixels = _for_display(pixels, valid)
    if valid is not None:
        pixels[~valid] = INVALID_SHADE
    picture = Image.fromarray(pixels)
    return np.asarray(picture.reduce(math.ceil(max(picture.size) / size)))


def jpeg_thumbnail(scene: Scene, size: int = THUMBNAIL_SIZE) -> bytes:
    """Make a scene's `thumbnail`, as the bytes of a JPEG file.

    Parameters
    ----------
    scene : Scene
        The scene to show.
    size : int
        The longest side, in pixels, at most.

    Returns
    -------
    bytes

    Examples
    --------
    >>> import numpy as np
    >>> jpeg_thumbnail(Scene(np.eye(8)))[6:10]
    b'JFIF'
    """
    pixels = np.atleast_3d(thumbnail(scene, size))
    colours, sampling = ("RGB", "420") if pixels.shape[2] == 3 else ("GRAY", "Gray")
    return simplejpeg.encode_jpeg(np.ascontiguousarray(pixels), JPEG_QUALITY, colours, sampling)


def _for_display(pixels: Array, valid: Array | None) -> Array:
    """Bytes that show `pixels` well, whatever their scale."""
    sparse = np.s_[:: max(1, pixels.shape[0] // 50), :: max(1, pixels.shape[1] // 50)]  # Enough for quantiles.
    sample = pixels[sparse] if valid is None else pixels[sparse][valid[sparse]]
    sample = np.sort(sample[np.isfinite(sample)], axis=None).astype(float)
    if not sample.size:
        sample = np.zeros(1)
    low, median, high = (sample[int(share * sample.size)] for share in (CLIPPED_SHARE, 0.5, 1 - CLIPPED_SHARE))
    if low == high:  # A small figure on a plain ground, or a uniform picture.
        known = pixels[np.isfinite(pixels)]
        low, high = (float(known.min()), float(known.max())) if known.size else (0, 0)
    shades = np.clip((pixels - low) / (high - low), 0, 1) if high > low else np.full(pixels.shape, 0.5)
    shades = shades.astype(np.float32)
    if median - low < (high - low) / 4:
        shades **= 1 / DISPLAY_GAMMA
    return np.where(np.isfinite(pixels), 255 * shades + 0.5, INVALID_SHADE).astype(np.uint8)
