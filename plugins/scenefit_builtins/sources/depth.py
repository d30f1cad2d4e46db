"""From the numbers in a depth file to range: metres along the line of sight."""

from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from scenefit import Array, Camera, Component, SceneError
from scenefit_builtins.sources import formats
from scenefit_builtins.sources.geometry import ray_lengths
from scenefit_builtins.sources.pictures import Pictures
from scenefit_builtins.sources.resize import MAX_SIDE, resize_depth

METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}
INVERSE = ("inverse_depth", "disparity")


class Calibration(BaseModel):
    """A pinhole camera, in the image's pixels before any resizing. The centre of the top left pixel is (0, 0)."""

    model_config = Component.model_config

    fx: float | None = Field(None, ge=1, le=1e7, description="Focal length in pixels.")
    fy: float | None = Field(None, ge=1, le=1e7, description="Vertical focal length, if it differs from fx.")
    cx: float | None = Field(None, ge=-1e6, le=1e6, description="Column of the principal point, if not the centre.")
    cy: float | None = Field(None, ge=-1e6, le=1e6, description="Row of the principal point, if not the centre.")
    baseline_mm: float | None = Field(None, gt=0, le=1e9, description="Distance between the stereo cameras.")
    doffs: float = Field(0, ge=-1e6, le=1e6, description="Pixels added to disparity: the principal points' offset.")
    width: int | None = Field(None, ge=1, le=MAX_SIDE, description="Refuse images of any other width.")
    height: int | None = Field(None, ge=1, le=MAX_SIDE, description="Refuse images of any other height.")

    def camera(self, shape: tuple[int, ...]) -> Camera | None:
        height, width = shape[:2]
        if (self.width or width, self.height or height) != (width, height):
            raise SceneError(
                f"the image is {width}×{height} but the calibration is for {self.width or width}×"
                f"{self.height or height}; give the calibration of the cropped or resized image"
            )
        if self.fx is None:
            return None
        cx = (width - 1) / 2 if self.cx is None else self.cx
        cy = (height - 1) / 2 if self.cy is None else self.cy
        return Camera(self.fx, self.fy or self.fx, cx, cy)

    def rays(self, shape: tuple[int, ...], purpose: str) -> Array:
        camera = self.camera(shape)
        if camera is None:
            raise SceneError(f"{purpose} needs the focal length in pixels; set calibration.fx, or add a column fx")
        return ray_lengths(camera, shape)


class Encoding(BaseModel):
    """What the numbers in a depth file mean. Zero, NaN and infinity always mark a hole."""

    model_config = Component.model_config

    holds: Literal["range", "axial_depth", "inverse_depth", "disparity"] | None = Field(
        None,
        description="Distance along the line of sight, distance along the optical axis, one over the latter, "
        "or stereo disparity in the map's own pixels.",
    )
    unit: Literal["m", "cm", "mm"] | None = Field(None, description="The unit of distance. Disparity needs none.")
    divisor: float = Field(1, ge=1e-12, le=1e12, description="Stored values are first divided by this.")
    invalid: float | None = Field(None, ge=-1e308, le=1e308, description="Another stored value that marks a hole.")
    variable: str | None = Field(
        None, max_length=255, description="The variable of a .mat or .npz file, or the EXR channel."
    )
    resize_to_image: bool = Field(False, description="The map shows the image's field of view at another size.")
    dtype: Literal["uint16"] | None = Field(None, description="Refuse files that hold any other type of number.")


class DepthMap:
    """A depth file's values, in the quantity that it holds. `role` is the setting that describes it."""

    def __init__(
        self, path: Path, encoding: Encoding, calibration: Calibration, shape: tuple[int, ...], role: str = "depth"
    ) -> None:
        self.encoding, self.calibration, self.role = encoding, calibration, role
        if encoding.holds is None:
            raise self._missing("holds", "range, axial_depth, inverse_depth or disparity")
        stored = formats.read_map(path, variable=encoding.variable)
        if encoding.dtype and stored.dtype != encoding.dtype:
            raise SceneError(
                f"{path.name} holds {stored.dtype}, not {encoding.dtype}; state its encoding whole, as in "
                f"""--set 'source.{role}={{"holds": "axial_depth", "unit": "m"}}'"""
            )
        with np.errstate(over="ignore", invalid="ignore"):
            holes = ~np.isfinite(stored) | (stored == 0)
            if encoding.invalid is not None:
                holes |= stored == encoding.invalid
            self.values = np.divide(stored, encoding.divisor, dtype=np.float64)
        np.copyto(self.values, np.nan, where=holes)
        if stored.shape != shape[:2]:
            self._resize(shape[0], shape[1])
        if encoding.holds == "disparity":
            self.values += calibration.doffs

    def range(self) -> Array:
        """NaN where invalid."""
        return self.to_range(self.values * self.to_metric())

    def to_range(self, metric: Array) -> Array:
        """Range from this map's quantity in metres or, if it is an inverse, in 1/metres."""
        metric = np.where(metric > 0, metric, np.nan)
        if self.encoding.holds == "range":
            return metric
        return (np.divide if self.encoding.holds in INVERSE else np.multiply)(self._rays, metric, out=metric)

    def from_range(self, metres: Array) -> Array:
        """The reverse of `to_range`."""
        if self.encoding.holds == "range":
            return metres
        return self._rays / metres if self.encoding.holds in INVERSE else metres / self._rays

    def to_metric(self) -> float:
        """The factor that brings the values to metres, or to 1/metres."""
        if self.encoding.holds == "disparity":
            fx, baseline = self.calibration.fx, self.calibration.baseline_mm
            if fx is None or baseline is None:
                raise SceneError(
                    "disparity needs the focal length and the baseline; set calibration.fx and "
                    "calibration.baseline_mm, or add columns fx and baseline_mm"
                )
            return 1000 / (fx * baseline)
        if self.encoding.unit is None:
            raise self._missing("unit", "m, cm or mm")
        return METRES[self.encoding.unit] ** (-1 if self.encoding.holds in INVERSE else 1)

    @cached_property
    def _rays(self) -> Array:
        return self.calibration.rays(self.values.shape, f"turning {self.encoding.holds} into range")

    def _resize(self, height: int, width: int) -> None:
        rows, columns = self.values.shape
        if not self.encoding.resize_to_image:
            raise SceneError(
                f"the image is {width}×{height} but its {self.role} map is {columns}×{rows}; crop or resize one to "
                f"match or, in a manifest whose maps show the same field of view, set {self.role}.resize_to_image"
            )
        self.values = resize_depth(self.values, (height, width))
        if self.encoding.holds == "disparity":
            self.values *= width / columns

    def _missing(self, key: str, choices: str) -> SceneError:
        role = self.role
        return SceneError(f"{role}.{key} is not stated; set it to {choices}, in the source or a column {role}_{key}")


class Scans(Pictures):
    """Pictures with depth."""

    max_depth: float | None = Field(
        None, gt=0, le=1e9, description="Pixels farther than this along the optical axis are invalid. Metres."
    )
    max_range: float | None = Field(
        None, gt=0, le=1e9, description="Pixels farther than this along the line of sight are invalid. Metres."
    )

    def within_reach(self, metres: Array, calibration: Calibration) -> Array:
        # The margin keeps a value stored as exactly the limit, whatever rounding did to it on the way.
        margin = 1 + 1e-12
        if self.max_range:
            metres = np.where(metres <= self.max_range * margin, metres, np.nan)
        if self.max_depth:
            rays = calibration.rays(metres.shape, "max_depth, unlike max_range,")
            metres = np.where(metres <= self.max_depth * margin * rays, metres, np.nan)
        return metres

    def methods(self) -> str:
        words = super().methods()
        if self.resize:
            words += " Depth was resampled from the nearest pixel along its local slope, never across an edge or hole."
        for limit, axis in ((self.max_depth, "optical axis"), (self.max_range, "line of sight")):
            if limit:
                words += f" Points beyond {limit:g} m along the {axis} were excluded."
        return words
