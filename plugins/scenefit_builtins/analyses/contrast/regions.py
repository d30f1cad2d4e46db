"""The statistics of one channel at one σ, in each region of a picture."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from scenefit import Array, Scene
from scenefit.interfaces.detector import select
from scenefit.scene import strips
from scenefit.stats.fitting import Fitter, Rule
from scenefit.stats.histogram import Histogram
from scenefit.tables import Labels
from scenefit_builtins.distributions.weibull import Weibull
from scenefit_builtins.features.magnitude import Magnitude

FITTED = ("scale", "beta", "gamma")
BAND = 2**19


class Region(NamedTuple):
    """A central disc or, without a radius and pixels, the whole picture."""

    radius: float | None
    pixels: Array | None
    area: float


def is_grey(image: Array) -> bool:
    """Whether there is no colour, even if the picture is stored as RGB."""
    return image.ndim == 2 or not any(
        ((part := image[strip])[..., channel] > part[..., channel - 1]).any()
        for strip in strips(image.shape[:2])
        for channel in range(3)
    )


def by_region(scene: Scene, feature: Magnitude, regions: list[Region]) -> Iterator[Labels]:
    magnitude = next(feature.maps(scene)).values
    whole, flat = next(select(None, scene, np.isfinite(magnitude))), feature.flat(scene)
    for region in regions:
        pixels = whole.pixels if region.pixels is None else whole.pixels & region.pixels
        yield {"status": "too_sparse"} if whole.too_sparse else _statistics(magnitude, pixels, flat, region.area)


def _statistics(magnitude: Array, pixels: Array, flat: Array | None, area: float) -> Labels:
    """In bands of rows, so that a large picture's copies stay in the cache."""
    sums, histograms = np.zeros(3), []
    for band in strips(magnitude.shape, BAND):
        values = magnitude[band][pixels[band]].astype(float)
        sums += values.size, values.sum(), values @ values
        histograms.append(_histogram(values if flat is None else values[~flat[band][pixels[band]]]))
    histogram = _histogram(*np.hstack([each.points(0) for each in histograms])) if histograms[1:] else histograms[0]
    n, total, squares = sums.tolist()
    set_aside = n - histogram.counts.sum() - histogram.zeros.sum()
    fits = Fitter.of(histogram).fit(Weibull(), Rule(), set_aside, tested=False)
    return {
        "status": fits.status[0],
        "n": int(n),
        "coverage": min(n / area, 1.0),
        "flat_fraction": float(fits.flat_fraction[0]),
        **{name: float(fits.params[name][0]) for name in FITTED},
        "mean": total / n if n else math.nan,
        "cv": math.sqrt(max(n * squares / total**2 - 1, 0)) if total else math.nan,
    }


def _histogram(values: Array, weights: Array | None = None) -> Histogram:
    return Histogram.of_points(values, np.zeros(values.size, np.uint8), 1, weights)
