"""One picture, with whatever else is known about it."""

import hashlib
import math
from collections.abc import Callable, Hashable, Iterator
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from scenefit.errors import SceneError
from scenefit.jit import kernel, plain
from scenefit.tables import Array, Labels

T = TypeVar("T")

MAX_PIXELS = 250_000_000
REC_601 = (0.299, 0.587, 0.114)
REC_709 = (0.2126, 0.7152, 0.0722)


def check_size(height: int, width: int) -> None:
    """Refuse a picture past the limit. Sources call this on a file's header, before they decode it."""
    if height * width > MAX_PIXELS:
        raise SceneError(f"{width}×{height} pixels is past the limit of {MAX_PIXELS // 10**6} megapixels; shrink it")


@dataclass(frozen=True)
class Camera:
    """A pinhole camera, in pixels. The centre of the top left pixel is (0, 0)."""

    fx: float
    fy: float
    cx: float
    cy: float

    @property
    def degrees_per_pixel(self) -> float:
        """At the principal point."""
        return math.degrees(1 / math.sqrt(self.fx * self.fy))


@dataclass(eq=False, repr=False)
class Scene:
    """A grey or colour image, and optionally its range map.

    `image` has shape (rows, columns) or (rows, columns, channels): grey, grey and alpha, RGB or RGBA. Integers of up to
    16 bits are divided by their type's maximum; other numbers stay as they are. `range` is metres along the line of
    sight. A pixel is invalid where it is not finite, fully transparent or outside `mask`. `linearize` decodes sRGB
    values to linear light.
    """

    image: Array
    _: KW_ONLY
    range: Array | None = None
    mask: Array | None = None
    degrees_per_pixel: float | None = None
    camera: Camera | None = None
    linearize: bool = False
    name: str = ""
    seed_name: str = ""
    """Stands for the name in random draws, so that two versions of a scene can draw the same pixels."""
    labels: Labels = field(default_factory=dict)
    """Tell such versions apart. They label every selection, so that no collection pools the versions."""
    group: str = ""
    columns: Labels = field(default_factory=dict)
    _cache: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        hidden = np.ma.getmask(self.image)
        self.image = np.asarray(self.image)
        if self.image.ndim == 3 and self.image.shape[2] == 1:
            self.image = self.image[..., 0]
        if self.image.dtype.kind not in "biuf":
            raise self.error(f"the image must hold real numbers, not {self.image.dtype}")
        if self.image.ndim not in (2, 3) or self.image.shape[2:] > (4,) or not self.image.size:
            raise self.error(f"the image must be rows × columns, with up to 4 channels last, not {self.image.shape}")
        check_size(*self.shape)
        if self.image.dtype.kind in "iu" and self.image.itemsize > 2:  # No picture fills such a type's range.
            self.image = self.image.astype(float)
        if self.mask is not None:
            self.mask = np.nan_to_num(self._registered(self.mask, "mask")) != 0
        if np.any(hidden):
            self._restrict(~np.asarray(np.atleast_3d(hidden).any(axis=2)))
        if self.image.shape[2:] in ((2,), (4,)):
            self._restrict(self.image[..., -1] != 0)
            self.image = self.image[..., :3] if self.image.shape[2] == 4 else self.image[..., 0]
        if self.range is not None:
            metres = self._registered(np.ma.filled(self.range, 0), "range map")
            self.range = np.array(metres, float, order="C")
            _keep_positive(self.range.ravel())
            if self.mask is not None:
                np.copyto(self.range, np.nan, where=~self.mask)
        if self.linearize and self.image.dtype.kind == "f" and np.any((self.image > 2) & (self.image < np.inf)):
            raise self.error("linearize decodes sRGB values from 0 to 1; divide these by their full scale first")
        if self.degrees_per_pixel is None and self.camera is not None:
            self.degrees_per_pixel = self.camera.degrees_per_pixel
        if self.degrees_per_pixel is not None and not 0 < self.degrees_per_pixel < math.inf:
            raise self.error(f"degrees_per_pixel must be positive, not {self.degrees_per_pixel}")

    def __repr__(self) -> str:
        return f"Scene({self.name!r}, {self.shape[1]}×{self.shape[0]}{'' if self.range is None else ', with range'})"

    @property
    def shape(self) -> tuple[int, int]:
        return self.image.shape[0], self.image.shape[1]

    @property
    def full_scale(self) -> float:
        """The stored value that stands for 1."""
        return float(np.iinfo(self.image.dtype).max) if self.image.dtype.kind in "iu" else 1.0

    @cached_property
    def luminance(self) -> Array:
        """Rec. 601 luma of the stored values, or sRGB luminance if linearized. Float64, NaN where invalid."""
        luminance = self.mix()
        luminance.flags.writeable = False  # Every component shares it.
        return luminance

    def mix(self, weights: tuple[float, float, float] | None = None, rows: slice = slice(None)) -> Array:
        """A weighted sum of red, green and blue; by default, luminance. Float64, NaN where invalid."""
        red, green, blue = map(float, weights or (REC_709 if self.linearize else REC_601))
        image = self.image[rows]
        mixed = np.empty(image.shape[:2])
        for strip in strips(mixed.shape):
            stored, full_scale = image[strip], self.full_scale
            if self.linearize:
                stored, full_scale = _linear_light(stored / full_scale), 1.0
            flat = np.ascontiguousarray(stored, None if stored.dtype in (np.uint8, np.uint16) else float).ravel()
            flat.flags.writeable = False  # Or Numba would compile for both kinds.
            _mix(flat, red, blue, round(red + green + blue, 12), full_scale, mixed[strip].ravel())
        if self.mask is not None:
            np.copyto(mixed, np.nan, where=~self.mask[rows])
        return mixed

    @cached_property
    def area(self) -> int:
        """The number of valid pixels in the image."""
        if self.image.dtype.kind != "f":
            return math.prod(self.shape) if self.mask is None else int(np.count_nonzero(self.mask))
        return sum(int(np.count_nonzero(np.isfinite(self.mix(rows=strip)))) for strip in strips(self.shape))

    @cached_property
    def saturated_fraction(self) -> float:
        """The share of valid pixels with a channel at full scale. NaN for floats, which have no ceiling."""
        if self.image.dtype.kind == "f" or not self.area:
            return math.nan
        count = 0
        for strip in strips(self.shape):
            full = plain(self.image[strip] == int(self.full_scale))
            if full.any():
                full = _any_channel(full.ravel()).reshape(full.shape[:2]) if full.ndim == 3 else full
                count += int(np.count_nonzero(full if self.mask is None else full & self.mask[strip]))
        return count / self.area

    def freeze(self) -> "Scene":
        """Make the pixels read-only here, though not for whoever handed them in. Components share them."""
        for name in ("image", "range", "mask"):
            if (pixels := getattr(self, name)) is not None:
                setattr(self, name, pixels := pixels.view())
                pixels.flags.writeable = False
        return self

    def require_range(self) -> Array:
        if self.range is None:
            raise self.error("it has no range map; use a source that reads depth, or pass Scene(image, range=metres)")
        return self.range

    def require_degrees_per_pixel(self) -> float:
        if self.degrees_per_pixel is None:
            raise self.error("its size in degrees is unknown; state degrees_per_pixel or the camera's calibration")
        return self.degrees_per_pixel

    def cached(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Do work that several components need once. Components are hashable, so they can be keys."""
        if key not in self._cache:
            self._cache[key] = compute()
        return self._cache[key]

    def rng(self, seed: int = 0) -> np.random.Generator:
        """A generator that depends only on `seed` and the scene's name or `seed_name`."""
        digest = hashlib.sha256((self.seed_name or self.name).encode(errors="surrogatepass")).digest()
        return np.random.default_rng([seed, int.from_bytes(digest)])

    def error(self, cause: str) -> SceneError:
        return SceneError(f"scene {self.name!r}: {cause}" if self.name else cause)

    def _registered(self, values: Array, what: str) -> Array:
        values = np.asarray(values)
        if values.squeeze().shape != tuple(side for side in self.shape if side > 1):
            raise self.error(
                f"the image has shape {self.shape} but its {what} has {values.shape}; resize or crop one to match"
            )
        return values.reshape(self.shape)

    def _restrict(self, keep: Array) -> None:
        if not keep.all():
            self.mask = keep if self.mask is None else self.mask & keep


def strips(shape: tuple[int, ...], pixels: int = 2**16) -> Iterator[slice]:
    """Runs of rows that are short enough to keep temporaries in cache, and memory flat."""
    rows = max(1, pixels // shape[1])
    return (slice(top, top + rows) for top in range(0, shape[0], rows))


def _linear_light(srgb: Array) -> Array:
    return np.where(srgb > 0.04045, ((np.abs(srgb) + 0.055) / 1.055) ** 2.4, srgb / 12.92)


@kernel
def _mix(stored: Array, red: float, blue: float, total: float, full_scale: float, out: Array) -> None:
    if stored.size == out.size:
        for i in range(out.size):
            value = total * stored[i] / full_scale
            out[i] = value if abs(value) < np.inf else np.nan
    else:
        for i in range(out.size):
            # Taken about green, so that a grey pixel gives the same value whether stored as grey or as RGB.
            green = np.float64(stored[3 * i + 1])
            value = (total * green + red * (stored[3 * i] - green) + blue * (stored[3 * i + 2] - green)) / full_scale
            out[i] = value if abs(value) < np.inf else np.nan


@kernel
def _keep_positive(metres: Array) -> None:
    for i in range(metres.size):
        metres[i] = metres[i] if 0 < metres[i] < np.inf else np.nan


@kernel
def _any_channel(flags: Array) -> Array:
    pixels = np.empty(flags.size // 3, np.bool_)
    for i in range(pixels.size):
        pixels[i] = flags[3 * i] | flags[3 * i + 1] | flags[3 * i + 2]
    return pixels
