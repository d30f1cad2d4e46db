"""TIFF, a picture at a time. A file is a chain of directories, which tifffile calls pages."""

import dataclasses
import re
import struct
from pathlib import Path
from typing import Any, cast

import numpy as np

from scenefit import Array, SceneError
from scenefit.pixels import ORIENTATION_TAG, as_orientation, upright
from scenefit.scene import check_size
from scenefit.tables import Labels
from scenefit_builtins.sources.formats.raster import Raster, unpremultiplied, unsupported

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
CHANNELS = {"MINISBLACK": 1, "MINISWHITE": 1, "PALETTE": 1, "RGB": 3, "YCBCR": 3, "SEPARATED": 4}
"""The colour spaces that are read, and how many samples of a pixel each takes."""

UNSPECIFIED, ASSOCIATED_ALPHA = 0, 1
"""Kinds of extra sample: one that is not alpha, and alpha by which the colour has been multiplied."""

WHITE_TAGS = (50717, 281, 341)
"""WhiteLevel, MaxSampleValue and SMaxSampleValue."""

NO_DATA_TAG = 42113
"""GDAL's, which gives the value of pixels that have no data."""

LOSSY = re.compile("JPEG|JP2000|WEBP")
"""In the names of the compressions that may change values."""


def list_pages(path: Path) -> list[Labels]:
    """The address of each picture in a file."""
    import tifffile

    with tifffile.TiffFile(path) as file:
        return _addresses(file)


def read(path: Path, address: Labels, as_map: bool) -> Raster:
    """The picture at `address`, or the file's only one. With `as_map`, its numbers and not its shades."""
    import tifffile

    with tifffile.TiffFile(path) as file:
        if "page" not in address:
            address, *others = _addresses(file)
            if others:
                raise SceneError(
                    f"it has {len(others) + 1} pages where one picture is expected; save them apart or, for a "
                    "manifest's image, choose one in a column image_number"
                )
        index, plane = cast(int, address["page"]), cast(int, address.get("plane", 0))
        if index >= len(file.pages):
            raise SceneError(f"it is cut short before page {index + 1}")
        directory = file.pages[index].aspage()
        page = _full_size(directory)
        _check(page)
        samples = _later_plane(page, plane) if plane else _samples(page)
        raster = _interpret(page, samples, as_map)
        valid = _has_data(page, samples, _mask_page(file, index, page))
        tag = page.tags.valueof(ORIENTATION_TAG) or directory.tags.valueof(ORIENTATION_TAG)
    orientation = as_orientation(tag)
    return dataclasses.replace(
        raster,
        values=upright(raster.values, orientation),
        valid=None if valid is None else upright(valid, orientation),
        orientation=orientation,
    )


def _addresses(file: Any) -> list[Labels]:
    """Leaves out thumbnails and masks. Where the chain of pages breaks off, lists the lost page, so that it fails."""
    if (planes := _planes_behind_one_directory(file)) > 1:
        return [{"page": 0, "plane": plane} for plane in range(planes)]
    pages = (_full_size(page) for page in file.pages)
    found = [index for index, page in enumerate(pages) if not (page.is_reduced or page.is_mask)] or [0]
    file.filehandle.seek(file.pages.next_page_offset)
    chain_ends = file.filehandle.read(file.tiff.offsetsize) == struct.pack(file.tiff.offsetformat, 0)
    if len(file.pages) and not chain_ends:
        found.append(len(file.pages))
    return [{"page": index} for index in found]


def _planes_behind_one_directory(file: Any) -> int:
    """ImageJ, MetaMorph and tifffile may describe only a stack's first plane, and store the rest right after it."""
    if len(file.pages) != 1:
        return 1
    if file.is_imagej:  # Its own count, so that the planes lost from a file that is cut short fail.
        return int(file.imagej_metadata.get("images", 1))
    if (file.is_stk or file.is_shaped) and file.series[0].is_truncated:
        return int(file.series[0].size // file.pages[0].size)
    return 1


def _full_size(directory: Any) -> Any:
    """The picture of a directory. DNG and others put a thumbnail there, and the picture in a subdirectory."""
    if not directory.subifds:
        return directory
    pages = [directory, *(page.aspage() for page in directory.pages)]
    if len(pages) <= len(directory.subifds):
        raise SceneError("it is cut short")
    return max(pages, key=lambda page: (not page.is_mask, not page.is_reduced, page.imagelength * page.imagewidth))


def _mask_page(file: Any, index: int, page: Any) -> Any:
    """The transparency mask that follows a picture, if there is one."""
    if index + 1 < len(file.pages):
        following = file.pages[index + 1].aspage()
        if following.is_mask and following.shape == (page.imagelength, page.imagewidth):
            return following
    return None


def _name(value: Any) -> str:
    """A tag's value. tifffile gives a plain number where the tag is missing, or its value unknown."""
    return str(getattr(value, "name", value))


def _colour_space(page: Any) -> str:
    if "PhotometricInterpretation" in page.tags:
        return _name(page.photometric)
    # As libtiff assumes: faxes are black on white, and anything else is what its number of samples suggests.
    if "CCITT" in _name(page.compression):
        return "MINISWHITE"
    return "RGB" if page.samplesperpixel >= 3 else "MINISBLACK"


def _check(page: Any) -> None:
    import tifffile

    check_size(page.imagelength, page.imagewidth)
    space, compression = _colour_space(page), _name(page.compression)
    if space in ("CFA", "LINEAR_RAW"):
        raise unsupported("it holds a camera's raw data", "develop it to a TIFF or PNG first")
    if space not in CHANNELS or (space == "YCBCR" and compression not in ("JPEG", "OJPEG")):
        raise unsupported(f"its colour space is {space}", "save it as grey or RGB")
    if page.compression not in tifffile.TIFF.DECOMPRESSORS:
        raise unsupported(f"its compression is {compression}", "save it with LZW, Deflate or none")
    if page.dtype is None or page.dtype.kind == "c":
        raise unsupported(f"it holds {page.dtype or 'an unusual type of'} values", "save it as integers or floats")
    if page.bitspersample == 24 and page.dtype.kind != "f" and page.parent.byteorder == ">":
        # tifffile and imagecodecs return these with their bytes out of order.
        raise unsupported("it holds big-endian integers of 24 bits", "save it with 16 or 32")
    extra = page.samplesperpixel - CHANNELS[space]
    is_multiband = CHANNELS[space] == 1 and UNSPECIFIED in page.extrasamples
    if page.imagedepth > 1 or not 0 <= extra <= 1 or is_multiband:
        layers = page.imagedepth * page.samplesperpixel
        raise unsupported(
            f"it has {layers} bands or slices of unstated meaning", "save it as grey or RGB, or one a page"
        )
    ends = (start + size for start, size in zip(page.dataoffsets, page.databytecounts, strict=True))
    if max(ends) > page.parent.filehandle.size:
        raise SceneError("it is cut short")


def _samples(page: Any) -> Array:
    """Rows × columns × samples, whether they are stored as planes or pixel by pixel."""
    if _is_plain_lzw(page):
        from imagecodecs import tiff_decode  # libtiff is twice as fast at the commonest kind of photograph.

        return np.atleast_3d(tiff_decode(Path(page.parent.filehandle.path).read_bytes()))
    return _samples_last(page.asarray(squeeze=False, maxworkers=1))


def _is_plain_lzw(page: Any) -> bool:
    return (
        _name(page.compression) == "LZW"
        and _name(page.photometric) in ("MINISBLACK", "RGB")
        and page.bitspersample in (8, 16)
        and page.planarconfig == 1
        and not (page.is_tiled or page.is_subifd)
        and len(page.parent.pages) == 1
    )


def _later_plane(page: Any, plane: int) -> Array:
    """A plane of a stack that lies behind one directory."""
    if not page.is_final:
        raise unsupported("it is a compressed stack behind one directory", "save it with a directory for each page")
    file, start = page.parent, page.dataoffsets[0] + plane * page.nbytes
    if start + page.nbytes > file.filehandle.size:
        raise SceneError(f"it is cut short before page {plane + 1}")
    file.filehandle.seek(start)
    return _samples_last(file.filehandle.read_array(file.byteorder + page.dtype.char, page.size).reshape(page.shaped))


def _samples_last(stored: Array) -> Array:
    """From tifffile's five axes: planes, slices, rows, columns and samples."""
    planes = stored[:, 0]
    return planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, 2)


def _interpret(page: Any, samples: Array, as_map: bool) -> Raster:
    """Grey or RGB, with any alpha."""
    space = _colour_space(page)
    if samples.dtype == bool:
        samples = samples.view(np.uint8)
    ceiling = 2 ** int(np.max(page.bitspersample)) - 1 if samples.dtype.kind == "u" else 1
    stored, alpha = np.split(samples, [CHANNELS[space]], axis=2)
    colour, white = stored, _stated_white(page, stored, ceiling)
    if UNSPECIFIED in page.extrasamples:
        alpha = alpha[..., :0]
    if ASSOCIATED_ALPHA in page.extrasamples:
        colour = unpremultiplied(colour, alpha, ceiling)
    if space == "PALETTE":
        palette = _palette(page)
        is_grey = (palette == palette[:, :1]).all()
        if not (as_map and is_grey):
            colour, white = palette[colour[..., 0]], float(np.iinfo(palette.dtype).max)
    elif space == "MINISWHITE" and not as_map:
        colour = ceiling - colour
        white = white if white == ceiling else None
    elif space == "SEPARATED":
        colour = _from_inks(colour, ceiling)
    if colour is stored and alpha.size:
        values = samples
    else:
        values = np.concatenate([colour, alpha], axis=2) if alpha.size else colour
    lossy = bool(LOSSY.search(_name(page.compression)))
    return Raster(values[..., 0] if values.shape[2] == 1 else values, "TIFF", white, lossy=lossy)


def _stated_white(page: Any, colour: Array, ceiling: int) -> float | None:
    """The value of white, where a tag or the number of bits says that it is not what the type implies."""
    levels = [np.max(value) for tag in WHITE_TAGS if (value := page.tags.valueof(tag)) is not None]
    if page.is_ome and (bits := re.search(r'SignificantBits="(\d\d?)"', page.description)):
        levels.append(2 ** int(bits[1]) - 1)
    implied = np.iinfo(colour.dtype).max if colour.dtype.kind in "iu" else 1
    # Many programs put the picture's own maximum in these tags. Only a whole number of bits is taken for a scale.
    scales = {2**bits - 1 for bits in range(8, 17)}
    for level in levels:
        if level in scales and level != implied and np.nanmax(colour) <= level:
            return float(level)
    return float(ceiling) if colour.dtype.kind == "u" and ceiling != implied else None


def _palette(page: Any) -> Array:
    """The format asks for 16-bit colours. Some writers store 8-bit ones as they are, and others in the high byte."""
    palette = page.colormap.T
    if palette.max() < 256:
        return np.asarray(palette, np.uint8)
    return np.asarray(palette) if (palette & 255).any() else np.asarray(palette >> 8, np.uint8)


def _from_inks(cmyk: Array, ceiling: int) -> Array:
    """RGB without a colour profile: each ink, and then black, takes its share of the light."""
    light = ceiling - cmyk
    rgb = light[..., :3] * np.divide(light[..., 3:], ceiling, dtype=np.float32)
    return (rgb if cmyk.dtype.kind == "f" else rgb.round()).astype(cmyk.dtype)


def _has_data(page: Any, samples: Array, mask_page: Any) -> Array | None:
    """False where the transparency mask is zero, or every channel has the no-data value."""
    valid = None if mask_page is None else mask_page.asarray() != 0
    text = page.tags.valueof(NO_DATA_TAG)
    if text is None or not str(text).strip():
        return valid
    no_data = float(str(text).replace(",", "."))
    colour = samples[..., : CHANNELS[_colour_space(page)]]
    # The tag is text, which often gives only six digits of a float such as -3.40282e+38.
    tolerance = 5e-6 if colour.dtype.kind == "f" else 0
    has_data = ~np.isclose(colour, np.float64(no_data), rtol=tolerance, atol=0, equal_nan=True).all(axis=2)
    return np.asarray(has_data if valid is None else valid & has_data)
