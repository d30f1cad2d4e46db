"""The gradient magnitude of luminance or depth."""

from collections.abc import Iterator
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from scenefit import Array, Feature, Map, Scene
from scenefit.interfaces.feature import ValueKind
from scenefit.interfaces.obstacle import Obstacle
from scenefit_builtins.features.maps import UNITS, OnMap
from scenefit_builtins.filters.roberts import roberts

ROBERTS_1963 = (
    "Roberts, L. G. (1963). Machine perception of three-dimensional solids. PhD thesis, Massachusetts Institute of "
    "Technology."
)


class Gradient(OnMap, Feature):
    """Roberts gradient magnitude of luminance, range, log range or disparity."""

    references: ClassVar = (ROBERTS_1963,)
    never_negative: ClassVar = True

    type: Literal["gradient"] = "gradient"
    per: Literal["pixel", "degree"] = Field(
        "pixel", description="Per pixel, or per degree of visual angle, which can be compared between resolutions."
    )

    @property
    def value_kind(self) -> ValueKind:  # type: ignore[override]
        return "depth_gradient" if self.is_depth else "response"

    @property
    def quantity(self) -> str:
        return f"{self.map_name} gradient"

    @property
    def unit(self) -> str:
        return f"{UNITS[self.of]}/{'pixel' if self.per == 'pixel' else 'deg'}"

    def maps(self, scene: Scene) -> Iterator[Map]:
        magnitude, _ = gradient(self, scene)
        if self.per == "degree":
            magnitude = magnitude / np.float32(scene.require_degrees_per_pixel())
        yield Map(magnitude)

    def valid(self, scene: Scene) -> Array:
        _, defined = gradient(self, scene)
        return defined

    def obstacle(self, scene: Scene, where: Array) -> Obstacle | None:
        return self.rounding_obstacle(scene)

    def methods(self) -> str:
        return f"the Roberts gradient magnitude of {self.map_methods} per {self.per}"


def gradient(on: OnMap, scene: Scene) -> tuple[Array, Array]:
    """Give a map's Roberts magnitude and where it is defined. Features and detectors share one copy a scene."""

    def compute() -> tuple[Array, Array]:
        magnitude = roberts(on.map_values(scene))
        return magnitude, np.isfinite(magnitude)

    return scene.cached(("roberts", on.map_key), compute)
