"""TIFF, a page at a time."""

import struct
from pathlib import Path
from typing import Any

import numpy as np

from scenefit import Array, SceneError
from scenefit.scene import check_size
from scenefit_builtins.sources.formats.raster import Raster, upright

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
CHANNELS = {"MINISBLACK": 1, "MINISWHITE": 1, "PALETTE": 1, "RGB": 3, "YCBCR": 3, "SEPARATED": 4}
UNSPECIFIED = 0
"""The kind of extra sample that is not alpha."""


def pages(path: Path) -> list[int]:
    import tifffile

    with tifffile.TiffFile(path) as file:
        return _pictures(file)


def read(path: Path, index: int | None) -> Raster:
    import tifffile

    with tifffile.TiffFile(path) as file:
        if index is None:
            index, *others = _pictures(file)
            if others:
                raise SceneError(f"it has {len(others) + 1} pages where one picture is expected; save them apart")
        if index >= len(file.pages):
            raise SceneError(f"it is cut short before page {index + 1}")
        page = file.pages[index].aspage()
        _check(page, file.filehandle.size)
        values, white = _interpret(page, _samples(page))
        return Raster(upright(values[..., 0] if values.shape[2] == 1 else values, page.tags.valueof(274)), white)


def _pictures(file: Any) -> list[int]:
    """Leaves out thumbnails and masks. Where the chain of pages breaks off, lists the lost page, so that it fails."""
    found = [index for index, page in enumerate(file.pages) if not (page.is_reduced or page.is_mask)] or [0]
    file.filehandle.seek(file.pages.next_page_offset)
    ended = file.filehandle.read(file.tiff.offsetsize) == struct.pack(file.tiff.offsetformat, 0)
    return found if ended or not len(file.pages) else [*found, len(file.pages)]


def _check(page: Any, file_size: int) -> None:
    check_size(page.imagelength, page.imagewidth)
    space = getattr(page.photometric, "name", page.photometric)
    if space not in CHANNELS or (space == "YCBCR" and page.compression.name not in ("JPEG", "OJPEG")):
        raise SceneError(f"its colour space is {space}; save it as grey or RGB")
    extra = page.samplesperpixel - CHANNELS[space]
    bands = CHANNELS[space] == 1 and UNSPECIFIED in page.extrasamples
    if page.imagedepth > 1 or not 0 <= extra <= 1 or bands:
        layers = page.imagedepth * page.samplesperpixel
        raise SceneError(f"it has {layers} bands or slices of unstated meaning; save it as grey or RGB, or one a page")
    if any(start + size > file_size for start, size in zip(page.dataoffsets, page.databytecounts, strict=True)):
        raise SceneError("it is cut short")


def _samples(page: Any) -> Array:
    """Rows × columns × samples, whether they are stored as planes or pixel by pixel."""
    plain = page.photometric.name in ("MINISBLACK", "RGB") and page.planarconfig == 1 and not page.is_tiled
    if plain and page.compression.name == "LZW" and page.bitspersample in (8, 16) and len(page.parent.pages) == 1:
        from imagecodecs import tiff_decode  # libtiff is twice as fast at the commonest kind of photograph.

        return np.atleast_3d(tiff_decode(Path(page.parent.filehandle.path).read_bytes()))
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    return planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, 2)


def _interpret(page: Any, samples: Array) -> tuple[Array, int | None]:
    """Grey or RGB with any alpha, and the value of white if it is an unsigned integer."""
    space = page.photometric.name
    if samples.dtype == bool:
        samples = samples.view(np.uint8)
    white = 2 ** int(np.max(page.bitspersample)) - 1 if samples.dtype.kind == "u" else None
    colour, alpha = np.split(samples, [CHANNELS[space]], axis=2)
    if UNSPECIFIED in page.extrasamples:
        alpha = alpha[..., :0]
    if space == "PALETTE":
        palette = page.colormap.T
        # Some writers store 8-bit colours as they are, and others shifted into the high byte.
        if palette.max() < 256 or not (palette & 255).any():
            palette = (palette if palette.max() < 256 else palette >> 8).astype(np.uint8)
        colour, white = palette[colour[..., 0]], None
    elif space == "MINISWHITE":
        colour = (white or 1) - colour
    elif space == "SEPARATED":
        light = (white or 1) - colour
        mixed = light[..., :3] * np.divide(light[..., 3:], white or 1, dtype=np.float32)
        colour = (mixed.round() if white else mixed).astype(samples.dtype)
    elif alpha.size:
        return samples, white
    return (np.concatenate([colour, alpha], axis=2) if alpha.size else colour), white
