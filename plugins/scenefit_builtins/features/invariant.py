"""The photometric invariant: a derivative that does not change with the light's intensity."""

from typing import ClassVar, Literal

import numpy as np

from scenefit import Array, Scene
from scenefit.bits import widened
from scenefit_builtins.features.gaussian import ROUNDING
from scenefit_builtins.features.steered import Steered
from scenefit_builtins.filters.gaussian import gaussian_smoothed, kernel_radius


class Invariant(Steered):
    """Steered Gaussian derivatives divided by the smoothed image: fx/f at 0°. Undefined where f is 0."""

    type: Literal["invariant"] = "invariant"  # type: ignore[assignment]

    references: ClassVar = (
        *Steered.references,
        "Geusebroek, J.-M., van den Boomgaard, R., Smeulders, A. W. M. and Geerts, H. (2001). Color invariance. "
        "IEEE Transactions on Pattern Analysis and Machine Intelligence, 23, 1338-1350.",
    )

    @property
    def quantity(self) -> str:
        return "derivative over intensity"

    @property
    def unit(self) -> str:
        return "1/pixel"

    def derivatives(self, scene: Scene, rows: Array | None = None, columns: Array | None = None) -> tuple[Array, Array]:
        fx, fy = super().derivatives(scene, rows, columns)
        latest: list[tuple[Array, tuple[Array, Array]]] = scene.cached("invariant derivatives", list)
        if not latest or latest[0][0] is not fx:
            smoothed = gaussian_smoothed(self._intensity(scene), self.sigma, rows, columns)
            smoothed[smoothed == 0] = np.nan
            latest[:] = [(fx, (fx / smoothed, fy / smoothed))]
        return latest[0][1]

    def noise(self, scene: Scene) -> float:
        return ROUNDING / self.sigma

    def methods(self) -> str:
        return f"{super().methods()}, each divided by the image smoothed at that scale"

    def _defined(self, scene: Scene) -> Array:
        has_light = self._intensity(scene) != 0
        defined = super()._defined(scene)
        return defined if has_light.all() else defined & widened(has_light, kernel_radius(self.sigma))

    def _intensity(self, scene: Scene) -> Array:
        """Give the channel in float32. Adding the pedestal back would not give an exact zero where it is black."""
        pixels, pedestal = self._pixels(scene)
        if not pedestal:
            return pixels
        return scene.cached(("intensity", self.channel), lambda: scene.mix(self.channel).astype(np.float32))
