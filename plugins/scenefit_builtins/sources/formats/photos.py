"""JPEG, PNG, WebP, BMP and GIF."""

import importlib
import io
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from scenefit import Array, check_size
from scenefit_builtins.sources.formats.raster import Raster, upright

if TYPE_CHECKING:
    from PIL.Image import Image

PLUGINS = {b"\xff\xd8\xff": "Jpeg", b"\x89PNG": "Png", b"RIFF": "WebP", b"BM": "Bmp", b"GIF8": "Gif"}
"""Pillow's name for the format that each signature marks."""

ORIENTATION = 0x0112


def read(path: Path) -> Raster:
    data = path.read_bytes()
    with _open(data) as picture:
        check_size(picture.height, picture.width)
        if picture.format == "PNG":
            import imagecodecs  # Pillow would cut 16-bit colour to 8 bits.

            values = imagecodecs.png_decode(data)
        else:
            values = _pixels(picture)
        orientation = _orientation(picture, data)
        lossy = picture.format == "JPEG"
    return Raster(upright(values, orientation), lossy=lossy)


def _open(data: bytes) -> "Image":
    """Not `Image.open`, whose own limit on size is below ours and can only be lifted for the whole process."""
    name = next(name for signature, name in PLUGINS.items() if data.startswith(signature))
    return getattr(importlib.import_module(f"PIL.{name}ImagePlugin"), f"{name}ImageFile")(io.BytesIO(data))


def _pixels(picture: "Image") -> Array:
    from PIL import ImageFile

    # Training scripts often switch this on, and a truncated picture would then come out half grey.
    lenient, ImageFile.LOAD_TRUNCATED_IMAGES = ImageFile.LOAD_TRUNCATED_IMAGES, False
    try:
        picture.load()
    finally:
        ImageFile.LOAD_TRUNCATED_IMAGES = lenient
    mode = "RGBA" if picture.has_transparency_data else "L" if picture.mode in ("1", "L") else "RGB"
    return np.asarray(picture if picture.mode == mode else picture.convert(mode))


def _orientation(picture: "Image", data: bytes) -> object:
    from PIL.Image import Image

    # Pillow decodes a whole PNG to look for EXIF behind the pixels, so let it only where there may be some.
    skip_search = picture.format == "PNG" and b"eXIf" not in data
    try:
        return (Image.getexif(picture) if skip_search else picture.getexif()).get(ORIENTATION)
    except Exception:  # Viewers show a picture with garbled EXIF as it is stored.
        return None
