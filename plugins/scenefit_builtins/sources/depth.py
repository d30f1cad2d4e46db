"""From the numbers in a depth file to range: metres along the line of sight."""

from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field

from scenefit import Array, Camera, Component, Scene, SceneError
from scenefit.pixels import WayUp
from scenefit.scene import share_of_ties
from scenefit_builtins.sources import formats
from scenefit_builtins.sources.formats.raster import Raster
from scenefit_builtins.sources.geometry import ray_lengths
from scenefit_builtins.sources.overlays import turned_like_picture
from scenefit_builtins.sources.pictures import Pictures
from scenefit_builtins.sources.resize import MAX_SIDE, resize_depth

METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}
INVERSE = ("inverse_depth", "disparity")
"""The quantities that fall as distance grows."""

LIMIT_MARGIN = 1 + 1e-12
"""Keeps a value that was stored as exactly the limit, whatever rounding did to it on the way."""


class Calibration(BaseModel):
    """A pinhole camera, in the upright image's pixels before resizing. The centre of the top left pixel is (0, 0)."""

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
        """The camera of an image of this shape. None without a focal length."""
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


def rays(camera: Camera | None, shape: tuple[int, ...], purpose: str) -> Array:
    """Range over axial depth at each pixel. Without a camera, an error says what `purpose` needed it."""
    if camera is None:
        raise SceneError(f"{purpose} needs the focal length in pixels; set calibration.fx, or add a column fx")
    return ray_lengths(camera, shape)


class Encoding(BaseModel):
    """What the numbers in a depth file mean. NaN and infinity mark a hole; so does zero, unless a shift is fitted."""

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
    orientation: WayUp | None = Field(
        None,
        description="Whether the map lies as its image is stored, or upright as the image's EXIF orientation shows it. "
        "Needed only where their shapes cannot tell.",
    )
    dtype: Literal["uint16"] | None = Field(None, description="Refuse files that hold any other type of number.")


class DepthMap:
    """A depth file's values, in the quantity that it holds, on its picture's pixels.

    Parameters
    ----------
    path : Path
        The file.
    encoding : Encoding
        What its numbers mean.
    calibration : Calibration
        The camera.
    picture : Raster
        The picture that it belongs to.
    role : str
        The setting that describes it, for messages.
    zero_is_hole : bool
        False for a prediction whose shift is free: networks often scale theirs to run from exactly 0 to 1.

    Attributes
    ----------
    stored : ndarray
        The file's own numbers, upright but not resized.
    values : ndarray
        Those after the divisor, at the picture's size, with NaN for holes.
    """

    def __init__(
        self,
        path: Path,
        encoding: Encoding,
        calibration: Calibration,
        picture: Raster,
        role: str = "depth",
        zero_is_hole: bool = True,
    ) -> None:
        self.path, self.encoding, self.calibration, self.role = path, encoding, calibration, role
        if encoding.holds is None:
            raise self._missing("holds", "range, axial_depth, inverse_depth or disparity")
        shape = picture.values.shape[:2]
        raster = formats.read_map(path, variable=encoding.variable)
        raster = turned_like_picture(raster, shape, picture.orientation, encoding.orientation, f"{role}.orientation")
        self.stored = raster.values
        if encoding.dtype and self.stored.dtype != encoding.dtype:
            raise SceneError(
                f"{path.name} holds {self.stored.dtype}, not {encoding.dtype}; state its encoding whole, as in "
                f"""--set 'source.{role}={{"holds": "axial_depth", "unit": "m"}}'"""
            )
        self._holes = self._find_holes(raster.valid, zero_is_hole)
        with np.errstate(over="ignore", invalid="ignore"):
            self.values = np.divide(self.stored, encoding.divisor, dtype=np.float64)
        np.copyto(self.values, np.nan, where=self._holes)
        if self.stored.shape != shape:
            self._resize(*shape)
        if encoding.holds == "disparity":
            self.values += calibration.doffs

    def range(self) -> Array:
        """Metres along the line of sight. NaN where invalid."""
        if not (self.values > 0).any():
            raise SceneError(
                f"{self.path.name} has no valid pixel: all its values are negative, as along the z axis of a camera "
                "that looks down −z; save them with the other sign"
            )
        return self.to_range(self.values * self.to_metric())

    def ties(self, metres: Array) -> float:
        """The share of gradients that are exactly zero as stored, among the pixels that `metres` keeps."""
        was_resized = self.stored.shape != metres.shape
        return share_of_ties(self.stored, ~self._holes if was_resized else np.isfinite(metres))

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
        shape = self.values.shape
        return rays(self.calibration.camera(shape), shape, f"turning {self.encoding.holds} into range")

    def _find_holes(self, has_data: Array | None, zero_is_hole: bool) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            holes = ~np.isfinite(self.stored)
            if zero_is_hole:
                holes |= self.stored == 0
            if self.encoding.invalid is not None:
                holes |= self.stored == self.encoding.invalid
        if has_data is not None:
            holes |= ~has_data
        if holes.all():
            raise SceneError(
                f"{self.path.name} has no valid pixel: it holds only zeros, NaN or the value that marks a hole; check "
                f"{self.role}.invalid and {self.role}.variable, and that metres were not rounded to integers when saved"
            )
        return np.asarray(holes)

    def _resize(self, height: int, width: int) -> None:
        rows, columns = self.values.shape
        sizes = f"the image is {width}×{height} but its {self.role} map is {columns}×{rows}"
        if (rows - columns) * (height - width) < 0:
            raise SceneError(
                f"{sizes}: one is landscape and the other portrait; turn or transpose the map to match, or check "
                f"{self.role}.orientation"
            )
        if not self.encoding.resize_to_image:
            raise SceneError(
                f"{sizes}; crop or resize one to match or, in a manifest whose maps show the same field of view, set "
                f"{self.role}.resize_to_image"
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

    def within_reach(self, metres: Array, camera: Camera | None) -> Array:
        """Range with NaN beyond the limits. Raises `SceneError` if they leave nothing."""
        if not (self.max_range or self.max_depth):
            return metres
        near = np.isfinite(metres)
        if self.max_range:
            near &= metres <= self.max_range * LIMIT_MARGIN
        if self.max_depth:
            near &= metres <= self.max_depth * LIMIT_MARGIN * rays(camera, metres.shape, "max_depth, unlike max_range,")
        if not near.any() and np.isfinite(metres).any():
            raise SceneError(
                f"its depth has no valid pixel: the nearest is {np.nanmin(metres):.4g} m away, beyond max_depth or "
                "max_range; check the depth's unit and divisor"
            )
        return np.where(near, metres, np.nan)

    def camera_for(self, scene: Scene) -> Camera | None:
        """The camera of a scene from Python."""
        return scene.camera

    def settings_for(self, scene: Scene) -> dict[str, Any]:
        changes = super().settings_for(scene)
        camera = self.camera_for(scene)
        if camera != scene.camera:
            changes["camera"] = camera
        if scene.range is not None and (self.max_range or self.max_depth):
            changes["range"] = self.within_reach(scene.range, camera)
        return changes

    def methods(self) -> str:
        words = super().methods()
        if self.resize:
            words += " Depth was resampled from the nearest pixel along its local slope, never across an edge or hole."
        for limit, axis in ((self.max_depth, "optical axis"), (self.max_range, "line of sight")):
            if limit:
                words += f" Points beyond {limit:g} m along the {axis} were excluded."
        return words
