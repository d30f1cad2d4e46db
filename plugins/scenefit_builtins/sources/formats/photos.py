"""JPEG, PNG, WebP, BMP, GIF, AVIF and HEIC. Pillow reads the headers, and decodes what has no better decoder."""

import io
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np

from scenefit import Array, SceneError
from scenefit.pixels import ORIENTATION_TAG, as_orientation, native, pillow_orientation, pillow_pixels, upright
from scenefit.scene import check_size, split_alpha
from scenefit_builtins.sources.formats.raster import Raster, import_extra, unpremultiplied

if TYPE_CHECKING:
    from PIL.Image import Image

SIGNATURE = re.compile(rb"\xff\xd8\xff|\x89PNG|RIFF.{4}WEBP|BM|GIF8|.{4}ftyp(.{4})*avi[fs]", re.DOTALL)
HEIC_SIGNATURE = re.compile(rb".{4}ftyp(hei[cxms]|hev[cx]|mif1|msf1)", re.DOTALL)
LOST_PIXELS = re.compile("premature end|bad huffman code|bad arithmetic code|instead of RST", re.IGNORECASE)
"""The warnings of libjpeg that mean it has made up part of the picture."""

JPEG_GREY = 128
"""What libjpeg puts where it has lost the pixels."""

_SETTINGS = threading.Lock()


def read(path: Path) -> Raster:
    data = path.read_bytes()
    with _open(data) as picture:
        check_size(picture.height, picture.width)
        values = _pixels(picture, data)
        orientation = _orientation(picture, data)
        format = str(picture.format)
    white = _png_white(data, values) if format == "PNG" else None
    lossy = format in ("JPEG", "AVIF") or (format == "WEBP" and _is_lossy_webp(data))
    return Raster(upright(values, orientation), format, white, orientation=orientation, lossy=lossy)


def read_heic(path: Path) -> Raster:
    """The file's main picture. libheif turns it upright."""
    heif = import_extra("pillow_heif", "heic")
    picture = heif.open_heif(path.read_bytes(), convert_hdr_to_8bit=False)
    check_size(*picture.size[::-1])
    values = native(np.array(picture))
    white = None
    if values.dtype == np.uint16:  # Its 10 or 12 bits come shifted to the top of 16.
        values >>= 16 - picture.info["bit_depth"]
        white = 2.0 ** picture.info["bit_depth"] - 1
    if picture.premultiplied_alpha:
        values[..., :-1] = unpremultiplied(values[..., :-1], values[..., -1:], white or 255)
    orientation = as_orientation(heif.set_orientation(dict(picture.info)))
    return Raster(values, "HEIC", white, orientation=orientation, lossy=True)


def _open(data: bytes) -> "Image":
    from PIL import Image, JpegImagePlugin

    # Pillow's own limit is below ours, and would refuse a phone's 200 megapixels.
    with _setting(Image, "MAX_IMAGE_PIXELS", None):
        if data.startswith(b"\xff\xd8"):  # `Image.open` would hide the cause of a failure, such as 12 bits a sample.
            return JpegImagePlugin.JpegImageFile(io.BytesIO(data))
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
    if picture.format == "JPEG":
        return _jpeg(picture, data)
    if picture.format == "PNG":  # Pillow would cut 16-bit colour to 8 bits.
        from imagecodecs import png_decode

        return png_decode(data)
    if picture.format == "WEBP" and not getattr(picture, "is_animated", False):
        from imagecodecs import webp_decode

        return webp_decode(data)
    if picture.format == "BMP" and picture.mode == "RGB" and _is_usual_bmp(data):
        from imagecodecs import bmp_decode

        return bmp_decode(data)
    return _by_pillow(picture)


def _is_usual_bmp(data: bytes) -> bool:
    header_size, bits_per_pixel = data[14], data[28]
    return header_size == 40 and bits_per_pixel == 24


def _is_lossy_webp(data: bytes) -> bool:
    """The pixels are in a chunk called "VP8 " if they are lossy, and "VP8L" if not."""
    chunk = re.search(b"VP8[ L]", data)
    return chunk is not None and chunk[0] == b"VP8 "


def _png_white(data: bytes, values: Array) -> float | None:
    """The value of white in a 16-bit file that states its significant bits.

    The format asks that such values be stretched over all 16 bits, but camera software often stores them as they are.
    Stretched values leave gaps between their levels, which tells a dark picture of that kind from the other.
    """
    stated = re.search(b"\0\0\0[\1-\4]sBIT(.)", data[: data.find(b"IDAT")], re.DOTALL)
    if values.dtype != np.uint16 or stated is None or not 0 < (bits := ord(stated[1])) < 16:
        return None
    colour, _ = split_alpha(values)
    if colour.max() < 2**bits:
        gaps = np.diff(np.flatnonzero(np.bincount(colour.ravel())))
        if not gaps.size or gaps.min() < 2 ** (16 - bits):
            return 2.0**bits - 1
    return 65535.0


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
        if "marker 0xd9" not in str(error) and (values[-1, -8:] == JPEG_GREY).all():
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
    return pillow_pixels(picture)


def _orientation(picture: "Image", data: bytes) -> int:
    from PIL.Image import Image

    # Pillow decodes a whole PNG to look for EXIF behind the pixels, so let it only where there may be some.
    if picture.format == "PNG" and ("exif" in picture.info or b"eXIf" not in data):
        with suppress(Exception):  # Viewers show a picture with garbled EXIF as it is stored.
            return as_orientation(Image.getexif(picture).get(ORIENTATION_TAG))
        return 1
    return pillow_orientation(picture)
