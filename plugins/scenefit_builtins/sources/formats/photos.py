"""JPEG, PNG, WebP, BMP and GIF. Pillow reads the headers, and decodes whatever has no better decoder."""

import io
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np

from scenefit import Array, SceneError
from scenefit.scene import check_size, strips
from scenefit_builtins.sources.formats.raster import Raster, upright

if TYPE_CHECKING:
    from PIL.Image import Image

SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG", b"RIFF", b"BM", b"GIF8")
JPEG = ("JPEG", "MPO")
"""Phones add previews and gain maps to a JPEG, which Pillow then calls MPO."""

ORIENTATION = 0x0112
LOST_PIXELS = re.compile("premature end|bad huffman code|bad arithmetic code|instead of RST", re.IGNORECASE)
"""The warnings of libjpeg that mean it has made up part of the picture."""

_SETTINGS = threading.Lock()


def read(path: Path) -> Raster:
    data = path.read_bytes()
    with _open(data) as picture:
        check_size(picture.height, picture.width)
        values = _pixels(picture, data)
        orientation = _orientation(picture, data)
        lossy = picture.format in JPEG
    return Raster(upright(values, orientation), lossy=lossy)


def _open(data: bytes) -> "Image":
    from PIL import Image

    # Pillow's own limit is below ours, and would refuse a phone's 200 megapixels.
    with _setting(Image, "MAX_IMAGE_PIXELS", None):
        try:
            return Image.open(io.BytesIO(data))
        except Image.UnidentifiedImageError:
            raise SceneError("its header is damaged or cut short") from None


@contextmanager
def _setting(module: ModuleType, name: str, value: object) -> Iterator[None]:
    """Pillow's settings belong to the whole process, so each is put back as the user had it."""
    with _SETTINGS:
        before = getattr(module, name)
        setattr(module, name, value)
        try:
            yield
        finally:
            setattr(module, name, before)


def _pixels(picture: "Image", data: bytes) -> Array:
    if picture.format in JPEG:
        return _jpeg(picture, data)
    if picture.format == "PNG":  # Pillow would cut 16-bit colour to 8 bits.
        from imagecodecs import png_decode

        return png_decode(data)
    if picture.format == "WEBP" and not getattr(picture, "is_animated", False):
        from imagecodecs import webp_decode

        return webp_decode(data)
    if picture.format == "BMP" and picture.mode == "RGB" and data[14] == 40 and data[28] == 24:  # The usual kind.
        from imagecodecs import bmp_decode

        return bmp_decode(data)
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
    with _setting(ImageFile, "LOAD_TRUNCATED_IMAGES", False):
        picture.load()
    opaque = "L" if picture.mode in ("1", "L") else "RGB"
    mode = "RGBA" if picture.has_transparency_data else opaque
    width, height = picture.size
    values = np.empty((height, width) if mode == "L" else (height, width, len(mode)), np.uint8)
    for rows in strips(values.shape):
        values[rows] = np.asarray(picture.crop((0, rows.start, width, min(rows.stop, height))).convert(mode))
    return values


def _orientation(picture: "Image", data: bytes) -> object:
    from PIL.Image import Image

    # Pillow decodes a whole PNG to look for EXIF behind the pixels, so let it only where there may be some.
    skip_search = picture.format == "PNG" and ("exif" in picture.info or b"eXIf" not in data)
    try:
        return (Image.getexif(picture) if skip_search else picture.getexif()).get(ORIENTATION)
    except Exception:  # Viewers show a picture with garbled EXIF as it is stored.
        return None
