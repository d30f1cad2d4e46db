"""The photometric invariant: a derivative that does not change with the light's intensity."""

from typing import Literal

import numpy as np

from scenefit import Array, Scene
from scenefit_builtins.features.gaussian import ROUNDING, flat_areas
from scenefit_builtins.features.steered import Steered


class Invariant(Steered):
    """Steered Gaussian derivatives divided by the smoothed image: fx/f at 0°. Undefined where f is 0."""

    type: Literal["invariant"] = "invariant"  # type: ignore[assignment]

    @property
    def quantity(self) -> str:
        return "derivative over intensity"

    @property
    def unit(self) -> str:
        return "1/pixel"

    def derivatives(self, scene: Scene) -> tuple[Array, Array]:
        fx, fy = super().derivatives(scene)

        def divided() -> tuple[Array, Array]:
            f = self.smoothed(scene)
            f[f == 0] = np.nan
            return fx / f, fy / f

        return scene.cached(("invariant", self.sigma, self.channel), divided)

    def flat(self, scene: Scene) -> Array | None:
        return flat_areas(*super().derivatives(scene), self.sigma)

    def noise(self, scene: Scene) -> float:
        return ROUNDING / self.sigma

    def methods(self) -> str:
        return f"{super().methods()}, each divided by the image smoothed at that scale"
