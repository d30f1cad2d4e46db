"""Gaussian derivatives, and what the features that are built on them share."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from scenefit import Array, Feature, Scene
from scenefit.jit import kernel, plain
from scenefit.scene import strips
from scenefit.stats.histogram import Histogram

ROUNDING = 3e-7
Sigma = Annotated[float, Field(ge=0.3, le=200, description="The Gaussian's standard deviation, in pixels.")]


class GaussianFeature(Feature):
    """A feature of the two first derivatives at one scale."""

    value_kind = "response"

    sigma: Sigma = 3.0
    channel: tuple[float, float, float] | None = Field(
        None, description="Weights of red, green and blue. By default, luminance."
    )

    @property
    def unit(self) -> str:
        return "full scale/pixel"

    def derivatives(self, scene: Scene) -> tuple[Array, Array]:
        """The rightward and the upward derivative: float32, NaN where the kernel leaves the valid pixels."""
        # Only the latest pair is kept, so that memory does not grow with the number of scales.
        latest: dict[object, tuple[Array, Array]] = scene.cached("gaussian derivatives", dict)
        if (key := (self.sigma, self.channel)) not in latest:
            latest.clear()
            latest[key] = derivatives(self._pixels(scene, centred=True), self.sigma)
        return latest[key]

    def smoothed(self, scene: Scene) -> Array:
        return smoothed(self._pixels(scene, centred=False), self.sigma)

    def valid(self, scene: Scene) -> Array:
        return np.isfinite(self.derivatives(scene)[0])

    def flat(self, scene: Scene) -> Array | None:
        fx, fy = self.derivatives(scene)
        if self.channel is None or round(sum(self.channel), 12):
            return flat_areas(fx, fy, self.sigma)
        # Under changing light, float pixels keep a colour difference constant only to within their rounding.
        noise = scene.cached("colour noise", lambda: np.abs(3e-8 * scene.mix(), dtype=np.float32))
        flat = np.empty(scene.shape, bool)
        for strip in strips(scene.shape):
            flat[strip] = np.maximum(np.abs(fx[strip]), np.abs(fy[strip])) * self.sigma <= noise[strip]
        return _widened(flat, self.sigma) if flat.any() else None

    def histograms(
        self, scene: Scene, where: Array, step: float | None = None, tiled: bool = True
    ) -> Iterator[Histogram]:
        return (replace(each, noise=self.noise(scene)) for each in super().histograms(scene, where, step, tiled))

    def noise(self, scene: Scene) -> float:
        """How far float32 scatters responses that should be equal, as on a ramp."""
        low, high = self._extent(scene)
        return ROUNDING * (high - low) / self.sigma

    @property
    def source_methods(self) -> str:
        channel = "luminance" if self.channel is None else "the channel {:g} R {:+g} G {:+g} B".format(*self.channel)
        return f"{channel} (σ = {self.sigma:g} pixels, kernel radius {radius(self.sigma)})"

    def _extent(self, scene: Scene) -> tuple[float, float]:
        """The least and the greatest value in a few rows."""

        def compute() -> tuple[float, float]:
            some = scene.mix(self.channel, slice(None, None, scene.shape[0] // 16 + 1))
            some = some[np.isfinite(some)]
            return (float(some.min()), float(some.max())) if some.size else (0, 0)

        return scene.cached(("extent", self.channel), compute)

    def _pixels(self, scene: Scene, centred: bool) -> Array:
        """Float32. Taking off a pedestal first keeps the digits of a faint pattern on a bright ground."""
        low, high = self._extent(scene)
        pedestal = min(max(0, low), high) if centred else 0
        pixels = np.empty(scene.shape, np.float32)
        for strip in strips(scene.shape):
            np.subtract(scene.mix(self.channel, strip), pedestal, out=pixels[strip], casting="same_kind")
        return pixels


def radius(sigma: float) -> int:
    return math.ceil(4 * sigma)


def taps(sigma: float) -> tuple[Array, Array]:
    """The kernels from their centres outward. Smoothing sums to 1, and a unit ramp has slope 1."""
    offsets = np.arange(radius(sigma) + 1)
    bell = np.exp(-0.5 * (offsets / sigma) ** 2)
    smooth, slope = bell / (2 * bell.sum() - 1), offsets * bell / (2 * (offsets**2 * bell).sum())
    return smooth.astype(np.float32), slope.astype(np.float32)


def derivatives(values: Array, sigma: float) -> tuple[Array, Array]:
    """The rightward and the upward derivative, in float32. A flat area gives exactly zero."""
    smooth, slope = taps(sigma)
    return _filtered(values, smooth, slope), _filtered(values, -slope, smooth)


def smoothed(values: Array, sigma: float) -> Array:
    smooth, _ = taps(sigma)
    return _filtered(values, smooth, smooth)


def flat_areas(fx: Array, fy: Array, sigma: float) -> Array | None:
    """The responses whose kernel touches a flat area. None if there is none."""
    flat = fx == 0
    if not flat.any() or not np.logical_and(flat, fy == 0, out=flat).any():
        return None
    return _widened(flat, sigma)


def _widened(flat: Array, sigma: float) -> Array:
    """Grows `flat` in place, by two kernel radii.

    A flat area reaches a kernel radius beyond the pixels where both derivatives are zero. Within another radius, the
    responses are those of its outline, which would drown a faint texture.
    """
    for lines in (flat, flat.T):
        reach = 0
        while step := min(reach + 1, 2 * radius(sigma) - reach):
            before = lines.copy(order="K")
            lines[step:] |= before[:-step]
            lines[:-step] |= before[step:]
            reach += step
    return flat


def _filtered(values: Array, down: Array, across: Array) -> Array:
    out = np.empty(values.shape, np.float32)
    _separable(plain(values.astype(np.float32, copy=False)).ravel(), down, across, out)
    return out


@kernel
def _separable(values: Array, down: Array, across: Array, out: Array) -> None:
    (height, width), reach = out.shape, down.size - 1
    line = np.empty(width, np.float32)
    for y in range(height):
        row = out[y]
        inside = reach <= y < height - reach and width > 2 * reach
        for x in range(reach if inside else width):
            row[x] = row[width - 1 - x] = np.nan
        if inside:
            _fold(values, y * width, width, down, line)
            _fold(line, reach, np.int64(1), across, row[reach : width - reach])


@kernel(fuse=True)
def _fold(source: Array, start: int, stride: int, weights: Array, out: Array) -> None:
    """Filter along one axis. Opposite pixels are paired first, so an odd kernel cancels equal values exactly."""
    sign, last = np.float32(1 if weights[0] else -1), weights.size - 1
    centre, middle = source[start:], weights[0]
    for i in range(out.size):
        out[i] = middle * centre[i]
    for k in range(1, last + 1, 4):  # Four taps a pass save most of the loads and stores of `out`.
        a1, b1, w1 = _tap(source, start, stride, weights, k)
        a2, b2, w2 = _tap(source, start, stride, weights, k + 1)
        a3, b3, w3 = _tap(source, start, stride, weights, k + 2)
        a4, b4, w4 = _tap(source, start, stride, weights, k + 3)
        for i in range(out.size):
            total = out[i] + w1 * (a1[i] + sign * b1[i]) + w2 * (a2[i] + sign * b2[i])
            out[i] = total + w3 * (a3[i] + sign * b3[i]) + w4 * (a4[i] + sign * b4[i])


@kernel
def _tap(source: Array, start: int, stride: int, weights: Array, k: int) -> tuple[Array, Array, np.float32]:
    """The pixels `k` ahead and `k` behind, and their weight. Past the kernel's end it is zero."""
    offset = min(k, weights.size - 1) * stride
    return source[start + offset :], source[start - offset :], weights[k] if k < weights.size else np.float32(0)
