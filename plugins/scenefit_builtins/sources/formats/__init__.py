"""Files into arrays: upright, in the stored type, and with the size checked before any pixel is decoded."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from scenefit import Array, SceneError
from scenefit_builtins.sources.formats import arrays, netpbm, photos, tiff
from scenefit_builtins.sources.formats.raster import Raster

TIFF_EXTENSIONS = frozenset({".tif", ".tiff"})
EXTENSIONS = TIFF_EXTENSIONS | {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".bmp", ".gif"),
    *(".pbm", ".pgm", ".ppm", ".pnm", ".pfm", ".exr", ".npy", ".mat", ".iml", ".imc"),
}


def read_image(path: Path, *, page: int | None = None, variable: str | None = None) -> Array:
    """A picture, on the scale that `Scene` expects."""
    return _decode(path, page, variable, ()).full_range()


def read_map(path: Path, *, variable: str | None = None) -> Array:
    """One number a pixel, exactly as stored."""
    values = _decode(path, None, variable, ("Z",)).values
    if values.ndim == 2:
        return values
    colour, _ = _split_alpha(values)
    first = colour[..., :1]
    if ((colour != first) & (first == first)).any():
        raise SceneError(
            f"{path.name} is in colour, but a depth map has one number a pixel; save the depths themselves"
        )
    return first[..., 0]


def read_mask(path: Path, *, variable: str | None = None) -> Array:
    """True where a picture is neither black nor transparent."""
    raster = _decode(path, None, variable, ())
    colour, alpha = _split_alpha(raster.values.reshape(*raster.values.shape[:2], -1))
    # JPEG leaves faint ripples in the black.
    keep = np.asarray((colour > 127 if raster.lossy else abs(colour) > 0).any(axis=2))
    return keep if alpha is None else keep & (alpha != 0)


def pages(path: Path) -> list[int]:
    """The pages of a TIFF file that are pictures in their own right. Empty if that cannot be told."""
    try:
        with _quiet():
            return tiff.pages(path)
    except Exception:  # Loading it will give the cause, as one failed scene.
        return []


def _split_alpha(values: Array) -> tuple[Array, Array | None]:
    return (values[..., :-1], values[..., -1]) if values.shape[2] in (2, 4) else (values, None)


def _decode(path: Path, page: int | None, variable: str | None, channels: tuple[str, ...]) -> Raster:
    try:
        with _quiet():
            return _dispatch(path, page, variable, channels)
    except MemoryError:
        raise
    except Exception as error:  # Decoders raise every kind of exception on a damaged file.
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        if not isinstance(error, SceneError | PermissionError):
            cause = f"it is damaged or cut short ({cause})"
        raise SceneError(f"cannot read {path.name}: {cause}") from error


def _dispatch(path: Path, page: int | None, variable: str | None, channels: tuple[str, ...]) -> Raster:
    """By content where a format has a signature, since downloaded files often bear the wrong extension."""
    if not path.is_file():
        raise SceneError(f"there is no such file in {path.parent}")
    with path.open("rb") as file:
        head = file.read(16)
    extension = path.suffix.lower()
    if not head:
        raise SceneError("the file is empty")
    if extension in (".iml", ".imc"):
        return arrays.read_van_hateren(path)
    if extension == ".mat":
        return arrays.read_mat(path, variable)
    if extension == ".npz":
        return arrays.read_npz(path, variable)
    if head.startswith(b"\x93NUMPY"):
        return arrays.read_npy(path)
    if head.startswith(b"v/1\x01"):
        return arrays.read_exr(path, variable, channels)
    if head.startswith(tiff.SIGNATURES):
        return tiff.read(path, page)
    if head.startswith(netpbm.SIGNATURES):
        return netpbm.read(path)
    if head.startswith(photos.SIGNATURES):
        return photos.read(path)
    raise SceneError(f"it is not a picture in a known format (it begins with {head!r})")


@contextmanager
def _quiet() -> Iterator[None]:
    """Decoders remark on metadata that is never used here. What matters to the pixels is checked, and raised."""
    loggers = [logging.getLogger(name) for name in ("imagecodecs", "tifffile")]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
