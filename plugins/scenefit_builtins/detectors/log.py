"""Edges as zero crossings in a bank of Laplacian-of-Gaussian filters."""

import math
from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, field_validator

from scenefit import Array, Detector, Mask, Scene
from scenefit_builtins.detectors import crossings
from scenefit_builtins.features.maps import OnMap
from scenefit_builtins.phrases import listed

MAX_CYCLES_PER_PIXEL = 0.31
"""Above this, the sampled filter no longer peaks where it should."""


class LoG(OnMap, Detector):
    """Zero crossings of Laplacian-of-Gaussian filters, one mask for each band in cycles per degree."""

    type: Literal["log"] = "log"
    bands: tuple[Annotated[float, Field(ge=0.01, le=1000)], ...] = Field(
        (3, 4, 5, 6),
        min_length=1,
        max_length=32,
        validate_default=True,
        description="Centre frequencies in cycles per degree. A scene skips those above 0.31 cycles per pixel.",
    )
    contrast: float = Field(
        0.75, ge=0, le=100, description="The step across a crossing must exceed this times the mean absolute response."
    )
    stereoacuity: float = Field(
        10, ge=0, le=3600, description="For disparity only: the disparity step must also exceed this many arcsec."
    )

    @field_validator("bands")
    @classmethod
    def _distinct(cls, bands: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(sorted(set(bands)))

    def skipped(self, scene: Scene) -> list[float]:
        """The bands that are too fine for the scene's pixels."""
        return [band for band in self.bands if band * scene.require_degrees_per_pixel() > MAX_CYCLES_PER_PIXEL]

    def masks(self, scene: Scene, valid: Array) -> Iterator[Mask]:
        values, skipped = self.map_values(scene), self.skipped(scene)
        found: dict[float, Mask] = scene.cached(("log", self.map_key, self.contrast, self.stereoacuity), dict)
        bands = [band for band in self.bands if band not in skipped]
        fresh = self._edges(scene, values, [band for band in bands if band not in found])
        for band in bands:
            if band not in found:
                edges, defined = next(fresh)
                found[band] = Mask(edges, {"band": band}, defined)
            yield found[band]

    def methods(self) -> str:
        bands = listed(f"{band:g}" for band in self.bands)
        acuity = f" and a disparity step above {self.stereoacuity:g} arcsec" if self.of == "disparity" else ""
        return (
            f"zero crossings of Laplacian-of-Gaussian filters of {self.map_methods} centred on {bands} cycles/degree "
            f"(up to {MAX_CYCLES_PER_PIXEL} cycles/pixel), with a step above {self.contrast:g} times the mean absolute "
            f"response{acuity}"
        )

    def _edges(self, scene: Scene, values: Array, bands: list[float]) -> Iterator[Array]:
        curvature = crossings.laplacian(values, self._precision(scene))
        allowed = crossings.large_steps(values, self.stereoacuity / 3600) if self.of == "disparity" else None
        response = np.empty_like(curvature)
        for band in bands:
            sigma = 1 / (math.sqrt(2) * math.pi * band * scene.require_degrees_per_pixel())
            mean = crossings.respond(curvature, sigma, response)
            yield crossings.zero_crossings(response, self.contrast * mean, allowed)

    def _precision(self, scene: Scene) -> float:
        """How finely the map was stored. Range is taken as float32, which is finer than any scanner."""
        if self.of != "luminance":
            return float(np.finfo(np.float32).eps)
        return max(1e-13, float(np.finfo(scene.image.dtype).eps) if scene.image.dtype.kind == "f" else 0)
