"""The magnitude of the Gaussian gradient."""

from collections.abc import Iterator
from typing import Literal

from scenefit import Map, Scene
from scenefit_builtins.features.gaussian import GaussianFeature
from scenefit_builtins.filters.gaussian import gradient_magnitude


class Magnitude(GaussianFeature):
    """Gaussian gradient magnitude, √(fx² + fy²)."""

    type: Literal["magnitude"] = "magnitude"
    never_negative = True

    @property
    def quantity(self) -> str:
        return "gradient magnitude"

    @property
    def smallest_side(self) -> int:
        return 8

    def maps(self, scene: Scene) -> Iterator[Map]:
        fx, fy = self.derivatives(scene, *self.map_places(scene))
        yield Map(gradient_magnitude(fx, fy), stride=self.stride or 1)

    def methods(self) -> str:
        return f"the Gaussian gradient magnitude of {self.source_methods}"
