"""A whole plugin: the bands of a steerable pyramid as a feature, and a study that fits each band."""

from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

import scenefit

LARGEST_FILTER = 17
"""In pixels. pyrtools refuses to build a level that is smaller than its low-pass filter, which is at most this wide."""
ROUNDING = 1e-12
"""A coefficient below this share of the picture's largest value is what rounding leaves of a flat area."""


class SteerablePyramid(scenefit.Feature):
    """Steerable pyramid coefficients: a map for each `level` and `direction`, with a value every 2^level pixels."""

    value_kind: ClassVar = "response"  # So the fits get a noise floor, and leave out a uniform surround.
    references: ClassVar = (
        "Simoncelli, E. P. and Freeman, W. T. (1995). The steerable pyramid: a flexible architecture for multi-scale "
        "derivative computation. Proceedings of the IEEE International Conference on Image Processing, 3, 444–447.",
    )

    type: Literal["steerable_pyramid"] = "steerable_pyramid"
    levels: int = Field(3, ge=1, le=6, description="How many levels, an octave apart. Level 0 is the finest.")
    directions: Literal[2, 4, 6] = Field(
        4, description="How many directions of change, in degrees anticlockwise from rightward."
    )

    @property
    def quantity(self) -> str:
        return "pyramid coefficient"

    def maps(self, scene: scenefit.Scene) -> Iterator[scenefit.Map]:
        import pyrtools  # Here, since it takes a second or more, and every scenefit command loads every plugin.

        # Masked pixels are NaN, which spreads to each coefficient whose filter touches one. The border is treated
        # alike: a filter that wraps round the picture crosses this NaN. It also makes a small picture large enough.
        smallest_side = LARGEST_FILTER * 2 ** (self.levels - 1)
        padding = [(0, max(1, smallest_side - side)) for side in scene.shape]
        padded = np.pad(scene.luminance, padding, constant_values=np.nan)
        pyramid = pyrtools.pyramids.SteerablePyramidSpace(
            padded, height=self.levels, order=self.directions - 1, edge_type="circular"
        )

        negligible = ROUNDING * np.nanmax(np.abs(padded), initial=0)
        for level in range(self.levels):
            stride = 2**level
            rows, columns = scene.luminance[::stride, ::stride].shape
            for band in range(self.directions):
                values = pyramid.pyr_coeffs[level, band][:rows, :columns]
                values = np.where(np.abs(values) < negligible, 0, values)
                labels = {"level": level, "direction": band * 180 // self.directions}
                yield scenefit.Map(values, labels, stride=stride)

    def methods(self) -> str:
        return (
            f"the coefficients of a steerable pyramid of luminance (Simoncelli and Freeman 1995), from pyrtools, in "
            f"{self.directions} directions at {self.levels} level{'s' if self.levels > 1 else ''}"
        )


@scenefit.hookimpl
def scenefit_components() -> list[type[scenefit.Component]]:
    return [SteerablePyramid]


@scenefit.hookimpl
def scenefit_experiments() -> dict[str, Path]:
    return {"pyramid": Path(__file__).with_name("pyramid.json")}
