"""One picture, with whatever else is known about it."""

import hashlib
import math
from collections.abc import Callable, Hashable
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from scenefit.errors import SceneError
from scenefit.jit import kernel, plain
from scenefit.pixels import is_pillow, pillow_orientation, pillow_pixels, strips, upright, way_up
from scenefit.tables import Array, Labels
from scenefit.white_level import MOST_OVERSHOOT, suspect

T = TypeVar("T")

MAX_PIXELS = 250_000_000
REC_601 = (0.299, 0.587, 0.114)
"""The weights of red, green and blue in the luma of stored values."""
REC_709 = (0.2126, 0.7152, 0.0722)
"""Their weights in the luminance of linear light, with sRGB's primaries."""


def check_size(height: int, width: int) -> None:
    """Refuse a picture past the limit. Sources call this on a file's header, before they decode it."""
    if height * width > MAX_PIXELS:
        raise SceneError(f"{width}×{height} pixels is past the limit of {MAX_PIXELS // 10**6} megapixels; shrink it")


@dataclass(frozen=True)
class Camera:
    """A pinhole camera, in pixels. The centre of the top left pixel is (0, 0).

    Parameters
    ----------
    fx, fy : float
        The focal length, across and down.
    cx, cy : float
        The column and the row of the principal point.
    """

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

    Parameters
    ----------
    image : array_like or PIL.Image.Image
        Rows × columns, or rows × columns × channels: grey, grey and alpha, RGB or RGBA. A Pillow image may have any
        mode, and is turned as its EXIF orientation says. A pixel is invalid where it is not finite, fully transparent
        or outside `mask`.
    range : array_like, optional
        Metres along the line of sight. Zero, negative and non-finite values are holes, and become NaN.
    mask : array_like, optional
        True where pixels count.
    degrees_per_pixel : float, optional
        The visual angle of a pixel. By default it comes from `camera`.
    camera : Camera, optional
        The calibration.
    linearize : bool
        Decode sRGB values to linear light.
    white_level : float, optional
        The stored value that stands for 1, such as 4095 for 12-bit data. By default, the type's maximum for integers
        of up to 16 bits, and 1 for other numbers.
    name, group : str
        What the results call the scene, and the group that it is summarised in.
    columns : mapping
        Your own cells, which pass through to the `scenes` table.
    seed_name : str
        Stands for the name in random draws, so that two versions of a scene can draw the same pixels.
    labels : mapping
        Tell such versions apart. They label every selection, so that no collection pools the versions.
    file_format : str
        The format that the image was stored in, such as "JPEG". Sources set this and the next two.
    orientation : int
        The EXIF orientation by which the image has already been turned. 1 means that it was stored upright.
    depth_ties : float
        The share of depth gradients that were exactly zero as stored; see `share_of_ties`.

    Examples
    --------
    >>> scene = Scene(np.array([[0, 51], [102, 255]], np.uint8), mask=[[1, 1], [1, 0]])
    >>> scene.luminance
    array([[0. , 0.2],
           [0.4, nan]])
    """

    image: Array
    _: KW_ONLY
    range: Array | None = None
    mask: Array | None = None
    degrees_per_pixel: float | None = None
    camera: Camera | None = None
    linearize: bool = False
    white_level: float | None = None
    name: str = ""
    group: str = ""
    columns: Labels = field(default_factory=dict)
    seed_name: str = ""
    labels: Labels = field(default_factory=dict)
    file_format: str = ""
    orientation: int = 1
    depth_ties: float = 0.0
    _cache: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        self._convert_pillow_images()
        hidden = np.ma.getmask(self.image)
        self._accept_image()
        if self.mask is not None:
            self.mask = np.nan_to_num(self._registered(self.mask, "mask")) != 0
        if np.any(hidden):
            self._restrict(~np.asarray(np.reshape(hidden, (*self.shape, -1)).any(axis=2)))
        self._separate_alpha()
        self._accept_range()
        self._check_scale()
        if self.degrees_per_pixel is None and self.camera is not None:
            self.degrees_per_pixel = self.camera.degrees_per_pixel
        if self.degrees_per_pixel is not None and not 0 < self.degrees_per_pixel < math.inf:
            raise self.error(f"degrees_per_pixel must be positive, not {self.degrees_per_pixel}")

    def __repr__(self) -> str:
        return f"Scene({self.name!r}, {self.shape[1]}×{self.shape[0]}{'' if self.range is None else ', with range'})"

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return self.image.shape[0], self.image.shape[1]

    @property
    def full_scale(self) -> float:
        """The stored value that stands for 1."""
        if self.white_level is not None:
            return float(self.white_level)
        return float(np.iinfo(self.image.dtype).max) if self.image.dtype.kind in "iu" else 1.0

    @cached_property
    def suspected_white_level(self) -> float:
        """What the values suggest for `white_level`, if none was stated and `full_scale` looks wrong. Else NaN."""
        return suspect(self.image) if self.white_level is None else math.nan

    @cached_property
    def luminance(self) -> Array:
        """Rec. 601 luma of the stored values, or sRGB luminance if linearized. Float64, NaN where invalid."""
        luminance = self.mix()
        luminance.flags.writeable = False  # Every component shares it.
        return luminance

    def mix(
        self,
        weights: tuple[float, float, float] | None = None,
        rows: slice = slice(None),
        *,
        less: float = 0,
        dtype: type[np.floating] = np.float64,
    ) -> Array:
        """A weighted sum of red, green and blue, with full scale as 1.

        Parameters
        ----------
        weights : tuple of float, optional
            For red, green and blue. By default, those of luminance. A grey image counts as all three.
        rows : slice, optional
            The rows to compute.
        less : float, optional
            A level to subtract before the sum is rounded to `dtype`, so that a faint pattern on it keeps its digits.
        dtype : {np.float64, np.float32}, optional
            Of the result.

        Returns
        -------
        ndarray
            NaN where invalid.
        """
        red, green, blue = map(float, weights or (REC_709 if self.linearize else REC_601))
        total = round(red + green + blue, 12)  # So that weights which sum to 0 or 1 on paper do so exactly.
        image = self.image[rows]
        mixed = np.empty(image.shape[:2], dtype)
        for strip in strips(mixed.shape):
            stored, full_scale = image[strip], self.full_scale
            if self.linearize:
                stored, full_scale = _linear_light(stored / full_scale), 1.0
            # Numba compiles once for each type, and again for writeable arrays, so keep the kinds few.
            kind = stored.dtype if stored.dtype in (np.uint8, np.uint16) else float
            flat = np.ascontiguousarray(stored, kind).ravel()
            flat.flags.writeable = False
            _mix(flat, red, blue, total, full_scale, float(less), mixed[strip].ravel())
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
            if self.image[strip].max() < int(self.full_scale):
                continue
            full = plain(self.image[strip] >= int(self.full_scale))
            if full.ndim == 3:
                full = _any_channel(full.ravel()).reshape(full.shape[:2])
            if self.mask is not None:
                full = full & self.mask[strip]
            count += int(np.count_nonzero(full))
        return count / self.area

    def freeze(self) -> "Scene":
        """Make the pixels read-only here, though not for whoever handed them in. Components share them."""
        for name in ("image", "range", "mask"):
            if (pixels := getattr(self, name)) is not None:
                view = pixels.view()
                view.flags.writeable = False
                setattr(self, name, view)
        return self

    def require_range(self) -> Array:
        """The range map. Raises `SceneError`, with the cure, if there is none."""
        if self.range is None:
            raise self.error("it has no range map; use a source that reads depth, or pass Scene(image, range=metres)")
        return self.range

    def require_degrees_per_pixel(self) -> float:
        """The visual angle of a pixel. Raises `SceneError`, with the cure, if it is unknown."""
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
        """An error to raise, which names this scene."""
        return SceneError(f"scene {self.name!r}: {cause}" if self.name else cause)

    def _convert_pillow_images(self) -> None:
        picture = self.image
        if is_pillow(picture):
            stored = pillow_pixels(picture)
            self.orientation = pillow_orientation(picture)
            self.image = upright(stored, self.orientation)
            self.file_format = self.file_format or {"MPO": "JPEG"}.get(picture.format or "", picture.format or "")
        for name in ("mask", "range"):
            overlay, own_orientation = getattr(self, name), 1
            if is_pillow(overlay):
                stored = _pillow_mask(overlay) if name == "mask" else np.asarray(overlay)
                own_orientation = pillow_orientation(overlay)
                overlay = upright(stored, own_orientation)
            if overlay is not None and is_pillow(picture) and own_orientation == 1:
                overlay = self._turned_like_image(np.asanyarray(overlay), name)
            setattr(self, name, overlay)

    def _turned_like_image(self, values: Array, name: str) -> Array:
        """A mask or range map that came with a Pillow image, upright."""
        if self.orientation == 1 or values.squeeze().ndim != 2:
            return values
        values = values.squeeze()
        lies = way_up(values.shape, self.shape, self.orientation)
        if lies is None:
            raise self.error(
                f"the image has EXIF orientation {self.orientation}, and it is unclear which way up `{name}` is; pass "
                "ImageOps.exif_transpose(image) if it is upright, or np.asarray(image) if it lies as stored"
            )
        return upright(np.ma.filled(values, 0), self.orientation) if lies == "stored" else values

    def _accept_image(self) -> None:
        image = np.asarray(self.image)
        if image.dtype.kind not in "biuf":
            raise self.error(f"the image must hold real numbers, not {image.dtype}")
        given = image.shape
        while not _is_picture(image.shape) and image.shape[:1] == (1,):  # A batch of one, or one channel first.
            image = image[0]
        if not _is_picture(image.shape):
            raise self.error(
                f"the image must be rows × columns, with up to 4 channels last, not {given}; if its channels come "
                "first, pass np.moveaxis(image, -3, -1), and if it is a stack of pictures, pass list(stack) to run"
            )
        check_size(*image.shape[:2])
        if image.shape[2:] == (1,):
            image = image[..., 0]
        if image.dtype.kind in "iu" and image.itemsize > 2:  # No picture fills such a type's range.
            image = image.astype(float)
        self.image = image

    def _separate_alpha(self) -> None:
        colour, alpha = split_alpha(self.image)
        if alpha is not None:
            self._restrict(alpha != 0)
            self.image = colour if colour.shape[2] == 3 else colour[..., 0]

    def _accept_range(self) -> None:
        if self.range is None:
            return
        given = self._registered(np.ma.filled(self.range, 0), "range map")
        self.range = np.array(given, float, order="C")
        _keep_positive(self.range.ravel())
        if self.mask is not None:
            np.copyto(self.range, np.nan, where=~self.mask)
        if _is_coarse_type(given.dtype):
            self.depth_ties = share_of_ties(given, np.isfinite(self.range))

    def _check_scale(self) -> None:
        if self.white_level is not None:
            if not 0 < self.white_level < math.inf:
                raise self.error(f"white_level must be positive, not {self.white_level}")
            valid = True if self.mask is None else self.mask.reshape(self.shape + (1,) * (self.image.ndim - 2))
            if self.image.dtype.kind in "iu" and (top := self.image.max(where=valid, initial=0)) > self.white_level:
                raise self.error(f"its values reach {top}, but white_level is {self.white_level:g}; raise that")
        if self.linearize and self.image.dtype.kind == "f":
            too_high = (self.image > MOST_OVERSHOOT * self.full_scale) & (self.image < np.inf)
            if too_high.any():
                raise self.error("linearize decodes sRGB values from 0 to 1, and these go higher; set white_level")

    def _registered(self, values: Array, what: str) -> Array:
        """A map in the image's shape. Axes of length 1 may come and go."""
        values = np.asarray(values)
        if values.squeeze().shape != tuple(side for side in self.shape if side > 1):
            raise self.error(
                f"the image has shape {self.shape} but its {what} has {values.shape}; resize or crop one to match"
            )
        return values.reshape(self.shape)

    def _restrict(self, keep: Array) -> None:
        if not keep.all():
            self.mask = keep if self.mask is None else self.mask & keep


def split_alpha(pixels: Array) -> tuple[Array, Array | None]:
    """A picture's colour, as rows × columns × 1 or 3 channels, and its alpha if it has one."""
    channels = np.atleast_3d(pixels)
    return (channels[..., :-1], channels[..., -1]) if channels.shape[2] in (2, 4) else (channels, None)


def shown_pixels(pixels: Array, lossy: bool = False) -> Array:
    """Read a picture as a mask: true where it is neither black nor transparent.

    Lossy compression leaves ripples in the black, so there a pixel must reach half of the highest value.

    Examples
    --------
    >>> shown_pixels(np.array([[0, 3, 250]], np.uint8), lossy=True)
    array([[False, False,  True]])
    """

    def is_on(values: Array) -> Array:
        return values > values.max() / 2 if lossy else abs(values) > 0

    colour, alpha = split_alpha(pixels)
    shown = np.asarray(is_on(colour).any(axis=2))
    return shown if alpha is None else shown & is_on(alpha)


def share_of_ties(stored: Array, valid: Array) -> float:
    """The share of gradients that are exactly zero in a depth map that was rounded when it was stored.

    Where that share is large, the rounding decides the shape of the gradients' distribution.

    Parameters
    ----------
    stored : ndarray
        The values as the file holds them, before any conversion.
    valid : ndarray of bool
        The pixels that count.

    Returns
    -------
    float
        The share of valid 2×2 blocks whose Roberts gradient is zero. It is 0 unless the values are whole numbers or
        16-bit floats: in finer numbers, a tie is a surface that really is flat.

    Examples
    --------
    >>> share_of_ties(np.array([[5, 5, 6], [5, 5, 6]]), np.ones((2, 3), bool))
    0.5
    """
    if not _is_coarse_type(stored.dtype):
        by_strip = ((stored[rows][valid[rows]] % 1).any() for rows in strips(stored.shape))
        if any(by_strip):
            return 0.0
    blocks = valid[:-1, :-1] & valid[:-1, 1:] & valid[1:, :-1] & valid[1:, 1:]
    tied = (stored[:-1, :-1] == stored[1:, 1:]) & (stored[:-1, 1:] == stored[1:, :-1])
    return int(np.count_nonzero(tied & blocks)) / max(1, int(np.count_nonzero(blocks)))


def _pillow_mask(picture: Any) -> Array:
    return shown_pixels(pillow_pixels(picture), lossy=picture.format in ("JPEG", "MPO", "AVIF"))


def _is_coarse_type(dtype: np.dtype) -> bool:
    return dtype.kind != "f" or dtype.itemsize == 2


def _is_picture(shape: tuple[int, ...]) -> bool:
    return 0 not in shape and (len(shape) == 2 or (len(shape) == 3 and shape[2] <= 4))


def _linear_light(srgb: Array) -> Array:
    """The sRGB decoding of IEC 61966-2-1. `abs` only keeps the unused branch from warning."""
    return np.where(srgb > 0.04045, ((np.abs(srgb) + 0.055) / 1.055) ** 2.4, srgb / 12.92)


@kernel
def _mix(stored: Array, red: float, blue: float, total: float, full_scale: float, less: float, out: Array) -> None:
    """Mix flattened grey or RGB values into `out`. `total` is the sum of all three weights."""
    if stored.size == out.size:
        for i in range(out.size):
            value = total * stored[i] / full_scale
            out[i] = value - less if abs(value) < np.inf else np.nan
    else:
        for i in range(out.size):
            # Taken about green, so that a grey pixel gives the same value whether stored as grey or as RGB.
            green = np.float64(stored[3 * i + 1])
            value = (total * green + red * (stored[3 * i] - green) + blue * (stored[3 * i + 2] - green)) / full_scale
            out[i] = value - less if abs(value) < np.inf else np.nan


@kernel
def _keep_positive(metres: Array) -> None:
    """Turn all but positive, finite values into NaN, in place."""
    for i in range(metres.size):
        metres[i] = metres[i] if 0 < metres[i] < np.inf else np.nan


@kernel
def _any_channel(flags: Array) -> Array:
    """`any` over flattened RGB flags. NumPy is slow along so short an axis."""
    pixels = np.empty(flags.size // 3, np.bool_)
    for i in range(pixels.size):
        pixels[i] = flags[3 * i] | flags[3 * i + 1] | flags[3 * i + 2]
    return pixels
