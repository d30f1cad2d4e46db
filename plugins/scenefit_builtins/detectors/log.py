"""Edges as zero crossings in a bank of Laplacian-of-Gaussian filters."""

import math
from collections.abc import Iterator, Sequence
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field, field_validator

from scenefit import Array, Detector, Mask, Scene
from scenefit.interfaces.obstacle import Obstacle
from scenefit.tables import Labels
from scenefit.text import listed
from scenefit_builtins.features.maps import OnMap
from scenefit_builtins.filters.laplacian_of_gaussian import laplacian, smooth_laplacian
from scenefit_builtins.filters.zero_crossings import large_steps, packed_crossings

MAX_CYCLES_PER_PIXEL = 0.31
"""Above this, the sampled filter no longer peaks where it should."""
BAND_TOO_FINE = Obstacle("skipped", "the pixels are too coarse for the band", "use lower bands, or finer pictures")
ARCSEC_PER_DEGREE = 3600
LUMINANCE_ROUNDING = 1e-13
"""A safe bound on the relative error of luminance that was mixed from integers in float64."""


class LoG(OnMap, Detector):
    """Zero crossings of Laplacian-of-Gaussian filters, one mask for each band in cycles per degree."""

    references: ClassVar = (
        "Marr, D. and Hildreth, E. (1980). Theory of edge detection. Proceedings of the Royal Society of London B, "
        "207, 187–217.",
    )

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

    @property
    def subject(self) -> str:
        return f"{self.map_name} edges"

    def masks(self, scene: Scene, valid: Array) -> Iterator[Mask]:
        values = self.map_values(scene)
        usable = [band for band in self.bands if band * scene.require_degrees_per_pixel() <= MAX_CYCLES_PER_PIXEL]
        # Detectors that differ only in their bands share the masks that they have in common.
        found: dict[float, Mask] = scene.cached(("log", self.map_key, self.contrast, self.stereoacuity), dict)
        if missing := [band for band in usable if band not in found]:
            found.update(zip(missing, self._edges(scene, values, missing), strict=True))
        for band in self.bands:
            yield found[band] if band in usable else Mask.empty(scene, {"band": band}, BAND_TOO_FINE)

    def methods(self) -> str:
        return self.methods_for([])

    def methods_for(self, labels: Sequence[Labels]) -> str:
        used = [band for band in self.bands if any(each.get("band") == band for each in labels)]
        bands = listed(f"{band:g}" for band in used or self.bands)
        acuity = f" and a disparity step above {self.stereoacuity:g} arcsec" if self.of == "disparity" else ""
        return (
            f"zero crossings of Laplacian-of-Gaussian filters of {self.map_methods} centred on {bands} cycles/degree "
            f"(up to {MAX_CYCLES_PER_PIXEL} cycles/pixel), with a step above {self.contrast:g} times the mean absolute "
            f"response{acuity}"
        )

    def _edges(self, scene: Scene, values: Array, bands: list[float]) -> Iterator[Mask]:
        """All the bands are smoothed from one Laplacian, into one buffer."""
        curvature = laplacian(values, self._precision(scene))
        visible = large_steps(values, self.stereoacuity / ARCSEC_PER_DEGREE) if self.of == "disparity" else None
        response = None
        for band in bands:
            cycles_per_pixel = band * scene.require_degrees_per_pixel()
            sigma = 1 / (math.sqrt(2) * math.pi * cycles_per_pixel)
            response, mean_size = smooth_laplacian(curvature, sigma, out=response)
            edges, defined = packed_crossings(response, self.contrast * mean_size, visible)
            yield Mask(edges, {"band": band}, defined)

    def _precision(self, scene: Scene) -> float:
        """The relative rounding error of the map. Depth is taken as float32, which is finer than any scanner."""
        if self.is_depth:
            return float(np.finfo(np.float32).eps)
        if scene.image.dtype.kind == "f":
            return max(LUMINANCE_ROUNDING, float(np.finfo(scene.image.dtype).eps))
        return LUMINANCE_ROUNDING
