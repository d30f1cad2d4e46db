"""Bands of Roberts gradient magnitude: strong edges, weak edges and non-edges."""

import math
from collections.abc import Iterator
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from scenefit import Array, Detector, Mask, Scene
from scenefit_builtins.features.gradient import gradient
from scenefit_builtins.features.maps import OnMap

TIE = 1e-6
"""Luminance gradients within this share of full scale are one value, which a threshold must not split."""


class Roberts(OnMap, Detector):
    """Pixels whose Roberts gradient magnitude lies in a band: above < magnitude ≤ below."""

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

    def masks(self, scene: Scene, valid: Array) -> Iterator[Mask]:
        magnitude, defined = gradient(self, scene)
        # Detectors that judge the same pixels share one copy of their values, and the thresholds found in it.
        key = "thresholds", self.map_key, (np.packbits(defined) & np.packbits(valid)).tobytes()
        ranked = scene.cached(key, lambda: _Ranked(magnitude[defined & valid]))
        if not ranked.values.size:
            pixels = np.zeros(scene.shape, bool)
        elif self.below is None:
            pixels = magnitude > self._threshold(self.above or 0, ranked, scene)
        else:
            pixels = magnitude <= self._threshold(self.below, ranked, scene)
            if self.above is not None:
                pixels &= magnitude > self._threshold(self.above, ranked, scene)
        yield Mask(pixels, defined=defined)

    def methods(self) -> str:
        scale = "the scene's {:g} quantile" if self.relative_to == "quantile" else "{:g} times the scene's largest"
        bounds = (("above", self.above), ("at most", self.below))
        limits = " and ".join(f"{word} {scale.format(level)}" for word, level in bounds if level is not None)
        return f"pixels whose Roberts gradient magnitude of {self.map_methods} is {limits}"

    def _threshold(self, level: float, ranked: "_Ranked", scene: Scene) -> np.float32:
        threshold = ranked.quantile(level) if self.relative_to == "quantile" else level * ranked.quantile(1)
        if self.of == "luminance":
            # Floats have no full scale. It is taken as 1, unless they are too small for that.
            threshold += TIE * (min(1, 256 * ranked.quantile(1)) if scene.image.dtype.kind == "f" else 1)
        return np.float32(threshold)


class _Ranked:
    """Order statistics on demand. Each one found splits the values, so that the next searches fewer."""

    def __init__(self, values: Array) -> None:
        self.values = values
        self.placed = {-1, values.size}

    def quantile(self, level: float) -> float:
        """As NumPy's `inverted_cdf`."""
        rank = max(math.ceil(level * self.values.size - 1), 0)
        if rank not in self.placed:
            start = max(place for place in self.placed if place < rank) + 1
            stop = min(place for place in self.placed if place > rank)
            self.values[start:stop].partition(rank - start)
            self.placed.add(rank)
        return float(self.values[rank])
