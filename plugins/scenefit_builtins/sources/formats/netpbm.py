"""PBM, PGM, PPM and PFM. Pillow cuts 16-bit colour, rescales odd maxima and lacks colour PFM."""

import math
import re
from pathlib import Path

import numpy as np

from scenefit import Array, SceneError
from scenefit.pixels import native
from scenefit.scene import check_size
from scenefit_builtins.sources.formats.raster import Raster

SIGNATURES = (b"P1", b"P2", b"P3", b"P4", b"P5", b"P6", b"Pf", b"PF")
COMMENT = rb"#[^\r\n]*+"
FIELD = rb"(?:\s|" + COMMENT + rb")++([-+.\w]++)"
"""One number of the header, after any spaces and comments."""

MAX_HEADER_BYTES = 2**16

# The kinds, by the second letter of their signature.
BITMAPS = ("1", "4")
FLOATS = ("f", "F")
IN_COLOUR = ("3", "6", "F")
AS_TEXT = ("1", "2", "3")


def read(path: Path) -> Raster:
    with path.open("rb") as file:
        head = file.read(MAX_HEADER_BYTES)
        kind = chr(head[1])
        # One byte parts the header from the pixels, or two if its lines end as on Windows.
        end = rb"(?:\r\n|\s)" if head[2:4] == b"\r\n" else rb"\s"
        header = re.match(b"P." + FIELD * (2 if kind in BITMAPS else 3) + end, head)
        if header is None:
            raise SceneError("its header is damaged or cut short")
        width, height = int(header[1]), int(header[2])
        check_size(height, width)
        file.seek(header.end())
        body = file.read()
    shape = (height, width, 3) if kind in IN_COLOUR else (height, width)
    if kind in BITMAPS:
        return Raster(1 - _bits(body, kind in AS_TEXT, height, width), "Netpbm", white=1)  # A set bit is black.
    if kind in FLOATS:
        # Rows run from the bottom up. The scale's sign is the byte order; its size means nothing in practice.
        return Raster(native(_binary(body, "<f4" if float(header[3]) < 0 else ">f4", shape)[::-1]), "PFM")
    white = int(header[3])
    dtype = "u1" if white < 256 else ">u2"
    if kind in AS_TEXT:
        values = np.fromstring(re.sub(COMMENT, b"", body), np.uint32, sep=" ").reshape(shape)
    else:
        values = _binary(body, dtype, shape)
    if not 0 < white < 2**16 or values.max() > white:
        raise SceneError(f"its values do not fit its stated maximum of {white}")
    # Most writers put 65535 whatever the data's range, so that says no more than the type does.
    return Raster(native(values.astype(dtype, copy=False)), "Netpbm", None if white == 65535 else white)


def _binary(body: bytes, dtype: str, shape: tuple[int, ...]) -> Array:
    if len(body) < math.prod(shape) * np.dtype(dtype).itemsize:
        raise SceneError("it is cut short")
    return np.frombuffer(body, dtype, math.prod(shape)).reshape(shape)


def _bits(body: bytes, as_text: bool, height: int, width: int) -> Array:
    if as_text:
        digits = re.sub(COMMENT + rb"|\s+", b"", body)
        return _binary(digits, "u1", (height, width)) & 1  # The lowest bit tells "1" from "0".
    return np.unpackbits(_binary(body, "u1", (height, math.ceil(width / 8))), axis=1, count=width)
