"""Roberts gradient magnitude: the most local measure of change that a pixel grid allows."""

import math
from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from scenefit import Array, Feature, Map, Scene
from scenefit.jit import kernel
from scenefit_builtins.features.maps import UNITS, OnMap


class Gradient(OnMap, Feature):
    """Roberts gradient magnitude of luminance, range, log range or disparity."""

    type: Literal["gradient"] = "gradient"
    per: Literal["pixel", "degree"] = Field(
        "pixel", description="Per pixel, or per degree of visual angle, which can be compared between resolutions."
    )

    @property
    def quantity(self) -> str:
        return f"{self.map_name} gradient"

    @property
    def unit(self) -> str:
        return f"{UNITS[self.of]}/{'pixel' if self.per == 'pixel' else 'deg'}"

    def maps(self, scene: Scene) -> Iterator[Map]:
        magnitude, _ = gradient(self, scene)
        yield Map(magnitude if self.per == "pixel" else magnitude / np.float32(scene.require_degrees_per_pixel()))

    def valid(self, scene: Scene) -> Array:
        return gradient(self, scene)[1]

    def methods(self) -> str:
        return f"the Roberts gradient magnitude of {self.map_methods} per {self.per}"


def gradient(on: OnMap, scene: Scene) -> tuple[Array, Array]:
    """The map's Roberts magnitude and where it is defined, computed once a scene."""
    return scene.cached(("roberts", on.map_key), lambda: roberts(on.map_values(scene)))


def roberts(values: Array) -> tuple[Array, Array]:
    """The float32 magnitude for the 2×2 block below and right of each pixel, and where it is defined.

    A ramp of slope 1 gives 1. Differences are taken in float64, so that rounding separates no equal values.
    """
    magnitude, defined = np.empty(values.shape, np.float32), np.empty(values.shape, bool)
    _roberts(values.ravel(), values.shape[1], magnitude.ravel(), defined.ravel())
    magnitude[-1] = magnitude[:, -1] = np.nan
    defined[-1] = defined[:, -1] = False
    return magnitude, defined


@kernel
def _roberts(upper: Array, width: int, magnitude: Array, defined: Array) -> None:
    lower = upper[width:]
    for x in range(lower.size - 1):
        falling, rising = upper[x] - lower[x + 1], upper[x + 1] - lower[x]
        size = math.sqrt((falling * falling + rising * rising) / 2)
        # Two colours of one luma can differ in their last bit.
        magnitude[x] = 0.0 if size < 1e-15 * abs(upper[x]) else size
        defined[x] = np.float32(size) < np.inf
