"""The magnitude of the Gaussian gradient."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from scenefit import Map, Scene, strips
from scenefit_builtins.features.gaussian import GaussianFeature


class Magnitude(GaussianFeature):
    """Gaussian gradient magnitude, √(fx² + fy²)."""

    type: Literal["magnitude"] = "magnitude"

    @property
    def quantity(self) -> str:
        return "gradient magnitude"

    def maps(self, scene: Scene) -> Iterator[Map]:
        fx, fy = self.derivatives(scene)
        magnitude = np.empty_like(fx)
        for strip in strips(scene.shape):  # Several times quicker than hypot, and as safe in float64.
            magnitude[strip] = np.sqrt(np.square(fx[strip], dtype=float) + np.square(fy[strip], dtype=float))
        yield Map(magnitude)

    def methods(self) -> str:
        return f"the Gaussian gradient magnitude of {self.source_methods}"
