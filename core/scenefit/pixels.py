"""Upright arrays of pixels, from stored ones and from Pillow images."""

import itertools
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, TypeGuard

import numpy as np

from scenefit.tables import Array

if TYPE_CHECKING:
    from PIL.Image import Image

ORIENTATION_TAG = 274
"""In EXIF and TIFF. Its values run from 1, which is upright, to 8."""

SIDEWAYS = (5, 6, 7, 8)
"""The orientations that exchange rows and columns."""

BITS_TAG, PHOTOMETRIC_TAG, WHITE_IS_ZERO = 258, 262, 0

COLUMNS_IN_CACHE = 256

WayUp = Literal["stored", "upright"]
"""A depth map or a mask lies either as its picture is stored, or as that picture is shown."""


def strips(shape: tuple[int, ...], pixels: int = 2**16) -> Iterator[slice]:
    """Runs of rows that are short enough to keep temporaries in cache, and memory flat.

    Examples
    --------
    >>> list(strips((4, 10), pixels=20))
    [slice(0, 2, None), slice(2, 4, None)]
    """
    rows = max(1, pixels // shape[1])
    return (slice(top, top + rows) for top in range(0, shape[0], rows))


def native(values: Array) -> Array:
    """The values in C order and this machine's byte order, which compiled loops need."""
    return np.ascontiguousarray(values, dtype=values.dtype.newbyteorder("="))


def as_orientation(tag: object) -> int:
    """An orientation tag's value. Viewers take a missing or invalid one for 1."""
    return next((orientation for orientation in range(2, 9) if tag == orientation), 1)


def upright(values: Array, orientation: int) -> Array:
    """Turn and mirror stored pixels as an EXIF orientation says.

    Examples
    --------
    >>> upright(np.array([[1, 2]]), 8)
    array([[2],
           [1]])
    """
    if orientation == 1:
        return native(values)
    if orientation in SIDEWAYS:
        values = values.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        values = values[:, ::-1]
    if orientation in (3, 4, 7, 8):
        values = values[::-1]
    # NumPy copies a turned picture several times faster by channel and in blocks that stay in the cache.
    turned = np.empty(values.shape, values.dtype.newbyteorder("="))
    source, target = np.atleast_3d(values, turned)
    for left, channel in itertools.product(range(0, source.shape[1], COLUMNS_IN_CACHE), range(source.shape[2])):
        block = np.s_[:, left : left + COLUMNS_IN_CACHE, channel]
        target[block] = source[block]
    return turned


def way_up(map_shape: tuple[int, ...], picture_shape: tuple[int, ...], orientation: int) -> WayUp | None:
    """Which way up a map lies, or None if its shape cannot tell.

    Parameters
    ----------
    map_shape : tuple of int
        Rows and columns of a depth map or mask that has no orientation of its own.
    picture_shape : tuple of int
        Rows and columns of its picture, once upright.
    orientation : int
        The picture's EXIF orientation.

    Examples
    --------
    >>> way_up((30, 40), (400, 300), orientation=6)
    'stored'
    """
    if orientation == 1:
        return "upright"
    if orientation not in SIDEWAYS:
        return None
    # Positive if both are landscape or both portrait, and zero if either is square.
    agreement = (map_shape[0] - map_shape[1]) * (picture_shape[0] - picture_shape[1])
    if agreement == 0:
        return None
    return "upright" if agreement > 0 else "stored"


def is_pillow(value: object) -> TypeGuard["Image"]:
    """Whether a value is a Pillow image. If nobody has imported Pillow, it is not."""
    module = sys.modules.get("PIL.Image")
    return module is not None and isinstance(value, module.Image)


def pillow_orientation(picture: "Image") -> int:
    """The EXIF orientation that a loaded image still needs. Pillow turns a TIFF by itself, as it loads it."""
    try:
        return as_orientation(picture.getexif().get(ORIENTATION_TAG))
    except Exception:  # Viewers show a picture with garbled EXIF as it is stored.
        return 1


def pillow_pixels(picture: "Image") -> Array:
    """The colours of a Pillow image of any mode: grey or RGB, with alpha last if it has any. They are not turned.

    Examples
    --------
    >>> from PIL import Image
    >>> pillow_pixels(Image.new("CMYK", (1, 1), (0, 255, 255, 0)))
    array([[[255,   0,   0]]], dtype=uint8)
    """
    picture.load()
    if picture.mode.startswith(("I", "F")):
        return _deep_grey(picture)
    if picture.mode in ("La", "RGBa"):  # Premultiplied alpha converts only to its plain form.
        picture = picture.convert(picture.mode.upper())
    opaque = "L" if picture.mode in ("1", "L") else "RGB"
    mode = "RGBA" if picture.has_transparency_data else opaque
    width, height = picture.size
    values = np.empty((height, width) if mode == "L" else (height, width, len(mode)), np.uint8)
    for rows in strips(values.shape):
        strip = picture.crop((0, rows.start, width, min(rows.stop, height)))
        values[rows] = np.asarray(strip.convert(mode))
    return values


def _deep_grey(picture: "Image") -> Array:
    """Grey of more than 8 bits, which Pillow's conversions would clip."""
    values = native(np.asarray(picture))
    if picture.mode == "I" and picture.format in ("PNG", "PPM"):  # Pillow widens their 16 bits to 32.
        values = values.astype(np.uint16)
    # Pillow leaves these tags of a TIFF file unapplied.
    tags = getattr(picture, "tag_v2", {})
    bits = tags.get(BITS_TAG)
    if picture.mode == "I" and bits == (16,):
        values = values.astype(np.int16)
    elif picture.mode.startswith("I;16") and bits == (12,):
        values = values / 4095
    if tags.get(PHOTOMETRIC_TAG) == WHITE_IS_ZERO:
        values = (65535 if values.dtype == np.uint16 else 1) - values
    if "transparency" in picture.info:
        opaque = values != picture.info["transparency"]
        return np.dstack([values, opaque.astype(values.dtype)])
    return values
