"""Edges as the ridges of gradient magnitude."""

from collections.abc import Iterator
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from scenefit import Array, Detector, Mask, Scene
from scenefit.bits import widened
from scenefit_builtins.features.maps import OnMap
from scenefit_builtins.filters.canny import canny


class Canny(OnMap, Detector):
    """Canny's edges: thin ridges of gradient magnitude, traced from where they are strong."""

    references: ClassVar = (
        "Canny, J. (1986). A computational approach to edge detection. IEEE Transactions on Pattern Analysis and "
        "Machine Intelligence, 8, 679–698.",
    )

    type: Literal["canny"] = "canny"
    sigma: float = Field(1.5, ge=0.3, le=50, description="The Gaussian's standard deviation, in pixels.")
    low: float = Field(0.1, gt=0, description="An edge goes on while Sobel's magnitude (8 × the slope) is above this.")
    high: float = Field(0.2, gt=0, description="An edge must reach this somewhere. Both are in the map's unit.")

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low > self.high:
            raise ValueError(f"low ({self.low}) must not exceed high ({self.high})")
        return self

    @property
    def subject(self) -> str:
        return f"{self.map_name} edges"

    def masks(self, scene: Scene, valid: Array) -> Iterator[Mask]:
        values = self.map_values(scene)
        # A ridge is found by its eight neighbours, so none can be on the border or the rim of a hole.
        defined = ~widened(np.pad(np.isnan(values), 1, constant_values=True), 1)[1:-1, 1:-1]
        yield Mask(canny(values, self.sigma, self.low, self.high), defined=defined)

    def methods(self) -> str:
        settings = f"σ = {self.sigma:g} pixels, thresholds {self.low:g} and {self.high:g}"
        return f"Canny edges of {self.map_methods} ({settings})"
