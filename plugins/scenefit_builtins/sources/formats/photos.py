"""JPEG, PNG, WebP, BMP and GIF. Pillow reads the headers, and decodes whatever has no better decoder."""

import importlib
import io
import re
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from scenefit import Array, SceneError, check_size, strips
from scenefit_builtins.sources.formats.raster import Raster, upright

if TYPE_CHECKING:
    from PIL.Image import Image

PLUGINS = {b"\xff\xd8\xff": "Jpeg", b"\x89PNG": "Png", b"RIFF": "WebP", b"BM": "Bmp", b"GIF8": "Gif"}
"""Pillow's name for the format that each signature marks."""

ORIENTATION = 0x0112
LOST_PIXELS = re.compile("premature end|bad huffman code|bad arithmetic code|instead of RST", re.IGNORECASE)
"""The warnings of libjpeg that mean it has made up part of the picture."""


def read(path: Path) -> Raster:
    data = path.read_bytes()
    with _open(data) as picture:
        check_size(picture.height, picture.width)
        values = _pixels(picture, data)
        orientation = _orientation(picture, data)
        lossy = picture.format == "JPEG"
    return Raster(upright(values, orientation), lossy=lossy)


def _open(data: bytes) -> "Image":
    """Not `Image.open`, whose own limit on size is below ours and can only be lifted for the whole process."""
    name = next(name for signature, name in PLUGINS.items() if data.startswith(signature))
    return getattr(importlib.import_module(f"PIL.{name}ImagePlugin"), f"{name}ImageFile")(io.BytesIO(data))


def _pixels(picture: "Image", data: bytes) -> Array:
    if picture.format == "JPEG":
        return _jpeg(picture, data)
    if picture.format == "PNG":  # Pillow would cut 16-bit colour to 8 bits.
        from imagecodecs import png_decode

        return png_decode(data)
    if picture.format == "WEBP" and not getattr(picture, "is_animated", False):
        from imagecodecs import webp_decode

        return webp_decode(data)
    return _by_pillow(picture)


def _jpeg(picture: "Image", data: bytes) -> Array:
    """Pillow hides libjpeg's warnings, so a file that has lost its middle would come out partly grey."""
    from simplejpeg import decode_jpeg

    try:
        values = decode_jpeg(data, {"L": "GRAY"}.get(picture.mode, picture.mode), strict=True)
    except ValueError as error:
        if LOST_PIXELS.search(str(error)):
            raise
        # Many cameras write harmless oddities. Only the first is told, so unless it came at the end marker, look for
        # the grey that libjpeg fills in.
        values = _by_pillow(picture)
        if "marker 0xd9" not in str(error) and (values[-1, -8:] == 128).all():
            raise SceneError(f"it is malformed ({error}) and ends in grey, as if cut short; save it again") from error
        return values
    if picture.mode == "CMYK":  # Pillow knows which writers invert their inks.
        del values
        return _by_pillow(picture)
    return values[..., 0] if picture.mode == "L" else values


def _by_pillow(picture: "Image") -> Array:
    from PIL import ImageFile

    # Training scripts often switch this on, and a truncated picture would then come out half grey.
    lenient, ImageFile.LOAD_TRUNCATED_IMAGES = ImageFile.LOAD_TRUNCATED_IMAGES, False
    try:
        picture.load()
    finally:
        ImageFile.LOAD_TRUNCATED_IMAGES = lenient
    mode = "RGBA" if picture.has_transparency_data else "L" if picture.mode in ("1", "L") else "RGB"
    width, height = picture.size
    values = np.empty((height, width) if mode == "L" else (height, width, len(mode)), np.uint8)
    for rows in strips(values.shape):
        values[rows] = picture.crop((0, rows.start, width, min(rows.stop, height))).convert(mode)
    return values


def _orientation(picture: "Image", data: bytes) -> object:
    from PIL.Image import Image

    # Pillow decodes a whole PNG to look for EXIF behind the pixels, so let it only where there may be some.
    skip_search = picture.format == "PNG" and ("exif" in picture.info or b"eXIf" not in data)
    try:
        return (Image.getexif(picture) if skip_search else picture.getexif()).get(ORIENTATION)
    except Exception:  # Viewers show a picture with garbled EXIF as it is stored.
        return None
