"""What the features that are built on Gaussian derivatives share."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from scenefit import Array, Feature, Map, Scene
from scenefit.bits import bounding_box, widened
from scenefit.interfaces.obstacle import Obstacle
from scenefit.stats.histogram import Histogram
from scenefit_builtins.filters.gaussian import gaussian_derivatives, kernel_radius

Sigma = Annotated[float, Field(ge=0.3, le=200, description="The Gaussian's standard deviation, in pixels.")]

ROUNDING = 3e-7
"""How far float32 scatters a filtered value, as a share of the values that went in: a few times its precision."""


class GaussianFeature(Feature):
    """A feature of the two first derivatives at one scale."""

    value_kind = "response"

    sigma: Sigma = 3.0
    channel: tuple[float, float, float] | None = Field(
        None, description="Weights of red, green and blue. By default, luminance."
    )
    stride: int | None = Field(
        None,
        ge=1,
        le=256,
        description="Take every so many pixels each way; 1 takes them all. By default maps have every pixel, and the "
        "fits of `steered` and `invariant` skip pixels as far as σ and the picture's size allow.",
    )

    @property
    def unit(self) -> str:
        return "full scale/pixel"

    @property
    @abstractmethod
    def smallest_side(self) -> int:
        """The side of the smallest square of responses to fit, in units of σ.

        Responses within about σ of each other are nearly the same value, and a fit to few values is biased. This is
        the size at which the median γ of Gaussian noise comes within 10% of the true 2.
        """

    @property
    def source_methods(self) -> str:
        """Words for what is filtered, and how."""
        channel = "luminance" if self.channel is None else "the channel {:g} R {:+g} G {:+g} B".format(*self.channel)
        sampled = f", taken every {self.stride} pixels" if self.stride and self.stride > 1 else ""
        return f"{channel} (σ = {self.sigma:g} pixels, kernel radius {kernel_radius(self.sigma)}{sampled})"

    def derivatives(self, scene: Scene, rows: Array | None = None, columns: Array | None = None) -> tuple[Array, Array]:
        """Give the rightward and the upward derivative: float32, and NaN where the kernel leaves the valid pixels.

        They are taken at the given `rows` and `columns`, or else at every pixel. Do not write to them.
        """
        places = tuple(None if each is None else each.tobytes() for each in (rows, columns))
        # Only the latest pair is kept, so that memory does not grow with the number of scales.
        latest: dict[object, tuple[Array, Array]] = scene.cached("gaussian derivatives", dict)
        if (key := (self.sigma, self.channel, places)) not in latest:
            latest.clear()
            latest[key] = gaussian_derivatives(self._pixels(scene)[0], self.sigma, rows, columns)
        return latest[key]

    def map_places(self, scene: Scene) -> tuple[Array, Array]:
        """Give the rows and the columns that the maps hold."""
        height, width = scene.shape
        return np.arange(0, height, self.stride), np.arange(0, width, self.stride)

    def valid(self, scene: Scene) -> Array:
        stride = self.stride or 1
        return Map(self._defined(scene)[::stride, ::stride], stride=stride).expanded(scene.shape)

    def obstacle(self, scene: Scene, where: Array) -> Obstacle | None:
        inner = math.ceil(self.smallest_side * self.sigma)
        needed = inner**2
        pixels = np.count_nonzero(where)
        fits_kernel = min(scene.shape) > 2 * kernel_radius(self.sigma)
        if pixels >= needed or (not pixels and fits_kernel) or _area_covered(where, self.sigma) >= needed:
            return None
        side = inner + 2 * kernel_radius(self.sigma)
        return Obstacle(
            "too_small",
            f"the picture or region is too small for σ = {self.sigma:g} pixels",
            f"use a smaller σ, or a picture of at least {side}×{side} pixels with regions of at least {inner}×{inner}",
            poolable=True,
        )

    def histograms(
        self, scene: Scene, where: Array, step: float | None = None, tiled: bool = True, floors: Sequence[float] = ()
    ) -> Iterator[Histogram]:
        for histogram in super().histograms(scene, where, step, tiled, floors):
            yield replace(histogram, noise=self.noise(scene))

    def noise(self, scene: Scene) -> float:
        """Give how far rounding scatters responses that should be equal, as on a ramp."""
        low, high = _extremes(scene, self.channel)
        spread = high - low
        if is_colour_difference(self.channel) and scene.image.dtype.kind == "f":
            # A colour difference between float pixels is only as exact as the pixels themselves.
            spread = max(spread, *map(abs, _extremes(scene, None)))
        return ROUNDING * spread / self.sigma

    def _defined(self, scene: Scene) -> Array:
        """Mark the pixels whose whole kernel lies on valid pixels. That needs no filtering."""
        radius = kernel_radius(self.sigma)
        defined = np.zeros(scene.shape, bool)
        defined[radius:-radius, radius:-radius] = True
        if scene.area < defined.size:
            defined &= ~widened(~np.isfinite(self._pixels(scene)[0]), radius)
        return defined

    def _pixels(self, scene: Scene) -> tuple[Array, float]:
        """Give the channel in float32 less a pedestal, and that pedestal.

        Derivatives do not depend on it, and taking it off keeps the digits of a faint pattern on a bright ground.
        """
        latest: dict[object, tuple[Array, float]] = scene.cached("float32 channel", dict)
        if self.channel not in latest:
            latest.clear()
            low, high = _extremes(scene, self.channel)
            pedestal = min(max(0, low), high)  # The value in their range that is nearest to zero.
            latest[self.channel] = scene.mix(self.channel, less=pedestal, dtype=np.float32), pedestal
        return latest[self.channel]


def is_colour_difference(channel: tuple[float, float, float] | None) -> bool:
    """Tell whether a channel's weights sum to zero, so that it is zero for any grey.

    Examples
    --------
    >>> is_colour_difference((0.1, 0.2, -0.3)), is_colour_difference(None)
    (True, False)
    """
    return channel is not None and not round(sum(channel), 12)


def _extremes(scene: Scene, channel: tuple[float, float, float] | None) -> tuple[float, float]:
    """Give the least and the greatest value in 16 evenly spread rows."""

    def compute() -> tuple[float, float]:
        some = scene.mix(channel, slice(None, None, scene.shape[0] // 16 + 1))
        some = some[np.isfinite(some)]
        return (float(some.min()), float(some.max())) if some.size else (0, 0)

    return scene.cached(("extremes", channel), compute)


def _area_covered(where: Array, sigma: float) -> int:
    """Count the pixels of the σ-wide squares that hold a chosen pixel. A lone pixel speaks for its whole square."""
    side, box = max(1, math.floor(sigma)), where[bounding_box(where)]
    rows, columns = np.nonzero(box)
    squares = np.unique(rows // side * box.shape[1] + columns // side).size
    return min(squares * side**2, box.size)
