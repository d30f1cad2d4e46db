"""The magnitude of the Gaussian gradient."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from scenefit import Array, Map, Scene
from scenefit.jit import kernel
from scenefit_builtins.features.gaussian import GaussianFeature


class Magnitude(GaussianFeature):
    """Gaussian gradient magnitude, √(fx² + fy²)."""

    type: Literal["magnitude"] = "magnitude"
    never_negative = True

    @property
    def quantity(self) -> str:
        return "gradient magnitude"

    def maps(self, scene: Scene) -> Iterator[Map]:
        fx, fy = self.derivatives(scene)
        magnitude = np.empty_like(fx)
        _hypot(fx.ravel(), fy.ravel(), magnitude.ravel())
        yield Map(magnitude)

    def methods(self) -> str:
        return f"the Gaussian gradient magnitude of {self.source_methods}"


@kernel
def _hypot(fx: Array, fy: Array, out: Array) -> None:
    """Unlike NumPy's, this vectorises. In float64 the squares cannot overflow."""
    for i in range(out.size):
        out[i] = np.sqrt(np.float64(fx[i]) ** 2 + np.float64(fy[i]) ** 2)
