"""Chooses a file's decoder, and turns whatever goes wrong in it into a message."""

import dataclasses
import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from scenefit import Array, SceneError, SpecError
from scenefit.scene import split_alpha
from scenefit.tables import Labels
from scenefit_builtins.sources.formats import arrays, exr, film_frames, film_index, netpbm, photos, tiff
from scenefit_builtins.sources.formats.raster import Raster, unsupported

TIFF_EXTENSIONS = frozenset({".tif", ".tiff"})
FILM_EXTENSIONS = frozenset({".mp4", ".m4v", ".mov", ".mkv", ".avi", ".webm"})
EXTENSIONS = frozenset(
    {
        *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".bmp", ".gif", ".avif", ".heic", ".heif", ".hif"),
        *(".pbm", ".pgm", ".ppm", ".pnm", ".pfm", ".exr", ".npy", ".mat", ".iml", ".imc"),
        *TIFF_EXTENSIONS,
        *FILM_EXTENSIONS,
    }
)

HEAD_BYTES = 64
"""Enough for every signature, and for the list of brands at the start of an AVIF or HEIC file."""

NOT_SUPPORTED = re.compile("unsupported|not supported|cannot handle|not implemented", re.IGNORECASE)
"""How decoders say that a file is valid, but beyond them. They have no exception of their own for it."""


@dataclass(frozen=True, slots=True)
class Part:
    """One of several pictures in a file: a page or a frame."""

    address: Labels = field(default_factory=dict)
    """What `read_picture` needs to find it. Empty for a file that is one picture."""
    time: float | None = None
    """Seconds from a film's first frame."""


def list_parts(path: Path, frame_rate: float | None = None) -> list[Part]:
    """The pages of a TIFF file, the frames of a film, or else the file as a whole. No pixel is decoded."""
    extension = path.suffix.lower()
    try:
        if extension in FILM_EXTENSIONS:
            with _quiet():
                return [Part(address, time) for address, time in film_index.list_frames(path, frame_rate)]
        if extension in TIFF_EXTENSIONS:
            with _quiet():
                pages = tiff.list_pages(path)
            if len(pages) > 1:
                return [Part({**address, "number": number}) for number, address in enumerate(pages, 1)]
    except SpecError:
        raise
    except Exception:  # Loading it will give the cause, as one failed scene.
        pass
    return [Part()]


def read_picture(path: Path, address: Labels | None = None, *, variable: str | None = None) -> Raster:
    """A picture as it is shown.

    Parameters
    ----------
    path : Path
        The file.
    address : mapping, optional
        Which page or frame, from `list_parts`.
    variable : str, optional
        The variable of a .mat or .npz file, or the part, layer or channel of an EXR file.
    """
    with _explained(path):
        return _decode(path, address or {}, variable, as_map=False)


def read_map(path: Path, *, variable: str | None = None) -> Raster:
    """One number a pixel, exactly as stored: tags that only say how to display the numbers are ignored."""
    with _explained(path):
        raster = _decode(path, {}, variable, as_map=True)
    colour, alpha = split_alpha(raster.values)
    first, others = colour[..., :1], colour[..., 1:]
    if others.size and ((others != first) & ~np.isnan(first)).any():
        raise SceneError(
            f"{path.name} is in colour, but a depth map has one number a pixel; save the depths themselves"
        )
    valid = raster.valid
    if alpha is not None:
        valid = alpha != 0 if valid is None else valid & (alpha != 0)
    return dataclasses.replace(raster, values=first[..., 0], valid=valid)


def read_mask(path: Path, *, variable: str | None = None) -> Array:
    """True where a picture is neither black nor transparent."""
    return read_picture(path, variable=variable).as_mask()


def _decode(path: Path, address: Labels, variable: str | None, as_map: bool) -> Raster:
    """By content where a format has a signature, since downloaded files often bear the wrong extension."""
    if not path.is_file():
        raise SceneError("there is no such file")
    extension = path.suffix.lower()
    if extension in FILM_EXTENSIONS:
        return film_frames.read(path, address)
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    if not head:
        raise SceneError("the file is empty")
    if extension in (".iml", ".imc"):
        return arrays.read_van_hateren(path)
    if extension == ".mat":
        return arrays.read_mat(path, variable)
    if extension == ".npz":
        return arrays.read_npz(path, variable)
    if head.startswith(arrays.NPY_SIGNATURE):
        return arrays.read_npy(path)
    if head.startswith(exr.SIGNATURE):
        return exr.read(path, variable, as_map)
    if head.startswith(tiff.SIGNATURES):
        return tiff.read(path, address, as_map)
    if head.startswith(netpbm.SIGNATURES):
        return netpbm.read(path)
    if photos.SIGNATURE.match(head):
        return photos.read(path)
    if photos.HEIC_SIGNATURE.match(head):
        return photos.read_heic(path)
    raise unsupported(f"it is in an unknown format (it begins with {head[:16]!r})", "save it as PNG or TIFF")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    """Every failure becomes a `SceneError` that names the file, without its folder."""
    try:
        with _quiet():
            yield
    except MemoryError:
        raise
    except Exception as error:  # Decoders raise every kind of exception on a damaged file.
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        cause = cause.replace(str(path), path.name)
        if isinstance(error, SceneError | PermissionError):
            message = cause
        elif isinstance(error, NotImplementedError) or NOT_SUPPORTED.search(cause):
            message = f"this kind of file is not supported ({cause}); save it as PNG or TIFF"
        else:
            message = f"it is damaged or cut short ({cause})"
        raise SceneError(f"cannot read {path.name}: {message}") from error


@contextmanager
def _quiet() -> Iterator[None]:
    """Decoders remark on metadata that is never used here. What matters to the pixels is checked, and raised."""
    loggers = [logging.getLogger(name) for name in ("imagecodecs", "tifffile")]
    were_disabled = [logger.disabled for logger in loggers]
    for logger in loggers:
        logger.disabled = True
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        for logger, disabled in zip(loggers, were_disabled, strict=True):
            logger.disabled = disabled
