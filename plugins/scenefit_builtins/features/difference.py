"""The difference between neighbours along one axis. It needs only two valid pixels, so it suits sparse scans."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from scenefit import Array, Feature, Map, Scene
from scenefit.interfaces.feature import ValueKind
from scenefit.interfaces.obstacle import Obstacle
from scenefit_builtins.features.maps import UNITS, OnMap
from scenefit_builtins.filters.neighbours import shifted


class Difference(OnMap, Feature):
    """The change in luminance, range, log range or disparity from each pixel to its neighbour along one axis."""

    type: Literal["difference"] = "difference"
    axis: Literal["horizontal", "vertical"] = Field(
        "horizontal", description="The neighbour is to the right, or above. A laser's lines are mostly horizontal."
    )
    distance: int = Field(1, ge=1, le=10_000, description="How far away it is, in pixels.")
    absolute: bool = Field(False, description="Give the size of the change, without its sign.")

    @property
    def value_kind(self) -> ValueKind:  # type: ignore[override]
        return "depth_gradient" if self.is_depth else "response"

    @property
    def never_negative(self) -> bool:  # type: ignore[override]
        return self.absolute

    @property
    def quantity(self) -> str:
        return f"{'absolute ' * self.absolute}{self.axis} {self.map_name} difference"

    @property
    def unit(self) -> str:
        return UNITS[self.of]

    def maps(self, scene: Scene) -> Iterator[Map]:
        values = self.map_values(scene)
        down, right = (0, self.distance) if self.axis == "horizontal" else (-self.distance, 0)
        change = shifted(values, down, right) - values
        yield Map(np.abs(change) if self.absolute else change)

    def obstacle(self, scene: Scene, where: Array) -> Obstacle | None:
        return self.rounding_obstacle(scene)

    def methods(self) -> str:
        apart = "neighbouring pixels" if self.distance == 1 else f"pixels {self.distance} apart"
        return f"the {'absolute ' * self.absolute}{self.axis} differences in {self.map_methods} between {apart}"
