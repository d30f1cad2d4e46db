"""Bands of Roberts gradient magnitude: strong edges, weak edges and non-edges."""

import math
from collections.abc import Iterator
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from scenefit import Array, Detector, Mask, Scene
from scenefit_builtins.features.gradient import ROBERTS_1963, gradient
from scenefit_builtins.features.maps import OnMap

TIE = 1e-6
"""Luminance gradients within this share of full scale are one value, which a threshold must not split."""
GREY_LEVELS = 256
USUAL_BANDS = {(0.9, None): "strong {} edges", (0.5, 0.6): "weak {} edges", (None, 0.1): "{} non-edges"}
"""By their quantiles, the bands that Liu, Cormack and Bovik name."""


class Roberts(OnMap, Detector):
    """Pixels whose Roberts gradient magnitude lies in a band: above < magnitude ≤ below."""

    references: ClassVar = (ROBERTS_1963,)

    type: Literal["roberts"] = "roberts"
    above: float | None = Field(None, ge=0, lt=1, description="The lower threshold; 0.9 if neither is given.")
    below: float | None = Field(None, gt=0, le=1, description="The upper threshold, itself included.")
    relative_to: Literal["quantile", "max"] = Field(
        "quantile", description="Whether thresholds are quantiles of each scene's magnitudes, or shares of its largest."
    )

    @model_validator(mode="before")
    @classmethod
    def _strong_by_default(cls, fields: Any) -> Any:
        unbounded = isinstance(fields, dict) and fields.get("above") is None and fields.get("below") is None
        return {**fields, "above": 0.9} if unbounded else fields

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.above is not None and self.below is not None and self.above >= self.below:
            raise ValueError(f"above ({self.above}) must be less than below ({self.below})")
        return self

    @property
    def subject(self) -> str:
        low, high = 100 * (self.above or 0), 100 * (self.below or 1)
        gradients = f"{self.map_name} gradients"
        if self.relative_to == "max":
            return f"{gradients} of {low:g}% to {high:g}% of the largest"
        if usual := USUAL_BANDS.get((self.above, self.below)):
            return usual.format(self.map_name)
        if high == 100:
            return f"the strongest {100 - low:.4g}% of {gradients}"
        if low == 0:
            return f"the weakest {high:g}% of {gradients}"
        return f"{gradients} between percentiles {low:g} and {high:g}"

    def masks(self, scene: Scene, valid: Array) -> Iterator[Mask]:
        magnitude, defined = gradient(self, scene)
        # Detectors that judge the same pixels share one copy of their values, and the masks made from it.
        judged = (np.packbits(defined) & np.packbits(valid)).tobytes()
        ranked = scene.cached(("ranked", self.map_key, judged), lambda: _Ranked(magnitude[defined & valid]))
        yield scene.cached((self, judged), lambda: Mask(self._band(magnitude, ranked, scene), defined=defined))

    def methods(self) -> str:
        scale = "the scene's {:g} quantile" if self.relative_to == "quantile" else "{:g} times the scene's largest"
        bounds = (("above", self.above), ("at most", self.below))
        limits = " and ".join(f"{word} {scale.format(level)}" for word, level in bounds if level is not None)
        return f"pixels whose Roberts gradient magnitude of {self.map_methods} is {limits}"

    def _band(self, magnitude: Array, ranked: "_Ranked", scene: Scene) -> Array:
        if not ranked.values.size:
            return np.zeros(scene.shape, bool)
        if self.below is None:
            return magnitude > self._threshold(self.above or 0, ranked, scene)
        pixels = magnitude <= self._threshold(self.below, ranked, scene)
        if self.above is not None:
            pixels &= magnitude > self._threshold(self.above, ranked, scene)
        return pixels

    def _threshold(self, level: float, ranked: "_Ranked", scene: Scene) -> np.float32:
        threshold = ranked.quantile(level) if self.relative_to == "quantile" else level * ranked.quantile(1)
        if self.is_depth:
            return np.float32(threshold)
        full_scale = 1.0
        if scene.image.dtype.kind == "f":
            # Floats have none. It is taken as 1, unless the largest gradient would then be under one grey level.
            full_scale = min(1, GREY_LEVELS * ranked.quantile(1))
        return np.float32(threshold + TIE * full_scale)


class _Ranked:
    """Order statistics on demand, without a full sort. Each one found splits the values, so the next searches fewer."""

    def __init__(self, values: Array) -> None:
        self.values = values
        self._in_place = {-1, values.size}
        """The ranks that hold their own value, with all smaller values before them, and one beyond each end."""

    def quantile(self, level: float) -> float:
        """As NumPy's `inverted_cdf`."""
        rank = max(math.ceil(level * self.values.size - 1), 0)
        if rank not in self._in_place:
            start = max(other for other in self._in_place if other < rank) + 1
            stop = min(other for other in self._in_place if other > rank)
            self.values[start:stop].partition(rank - start)
            self._in_place.add(rank)
        return float(self.values[rank])
