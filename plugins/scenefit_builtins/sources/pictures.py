"""The options that sources of real pictures share."""

import dataclasses
import math
from abc import abstractmethod
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from scenefit import Entry, Scene, SceneError, Source
from scenefit_builtins.sources.formats.arrays import VAN_HATEREN
from scenefit_builtins.sources.formats.raster import Raster
from scenefit_builtins.sources.resize import Resize, resize_scene

SCALE_OF_LIGHT = {VAN_HATEREN: 65535, "EXR": 1}
"""These formats hold amounts of light, with no white that could be in doubt. This value stands for 1."""


class Pictures(Source):
    """Names each scene, in its errors too, and applies the settings to files and to arrays alike."""

    resize: Resize | None = Field(None, description="A new size for every scene. Degrees and calibration follow.")
    linearize: bool = Field(False, description="Decode sRGB values to linear light.")
    white_level: float | None = Field(
        None,
        gt=0,
        le=1e38,
        description="The stored value of white in pictures of more than 8 bits that do not state it: 4095 for 12-bit "
        "data, or 255 for floats of 0–255. By default, 65535 for 16 bits and 1 for floats.",
    )

    @abstractmethod
    def read(self, entry: Entry) -> dict[str, Any]:
        """What the files hold, as arguments of `Scene`."""

    def load(self, entry: Entry) -> Scene:
        try:
            held = self.read(entry)
        except SceneError as error:
            raise SceneError(f"scene {entry.name!r}: {error}") from error
        held["columns"] = {**held.get("columns", {}), **entry.columns}
        return self._resized(Scene(**held, linearize=self.linearize, name=entry.name, group=entry.group))

    def adopt(self, scene: Scene) -> Scene:
        changes = self.settings_for(scene)
        return self._resized(dataclasses.replace(scene, **changes) if changes else scene)

    def settings_for(self, scene: Scene) -> dict[str, Any]:
        """What this source's settings change in a scene from Python. What the scene states for itself stays."""
        changes: dict[str, Any] = {}
        if self.linearize and not scene.linearize:
            changes["linearize"] = True
        if self.white_level and scene.white_level is None and scene.image.itemsize > 1:
            changes["white_level"] = self.white_level
        return changes

    def picture_arguments(self, picture: Raster) -> dict[str, Any]:
        """The arguments of `Scene` that a picture file gives."""
        image, white = picture.values, picture.white
        if image.dtype == np.uint8 and white and 255 % white == 0:  # 1, 2 and 4 bits stretch exactly to 8.
            image, white = image if white == 255 else image * np.uint8(255 // white), None
        elif image.dtype == np.float16:
            image = image.astype(np.float32)
        if white is None and image.itemsize > 1:
            white = self.white_level or SCALE_OF_LIGHT.get(picture.format)
        return {
            "image": image,
            "mask": picture.valid,
            "white_level": white,
            "file_format": picture.format,
            "orientation": picture.orientation,
        }

    def methods(self) -> str:
        words = "Integer pixel values were scaled to 0–1"
        if self.white_level:
            words += f", with {self.white_level:g} as white in images of more than 8 bits that stated no level"
        if self.linearize:
            words += ". They were decoded from sRGB to linear light, and luminance, where used, had sRGB's weights."
        else:
            words += ". Luminance, where used, was the Rec. 601 luma of the stored values."
        if self.resize:
            words += f" Images were resized {self.resize.methods()} by antialiased bicubic interpolation."
        return words

    def _resized(self, scene: Scene) -> Scene:
        return resize_scene(scene, self.resize.shape(*scene.shape)) if self.resize else scene


class ViewedPictures(Pictures):
    """Pictures whose size in degrees the user may state."""

    degrees_per_pixel: float | None = Field(None, gt=0, le=10, description="Visual angle of a pixel, before resizing.")
    width_degrees: float | None = Field(None, gt=0, le=360, description="Visual angle of each picture's width.")
    viewing_distance_cm: float | None = Field(
        None, ge=1, le=1e6, description="From the eye to the screen. With pixel_pitch_mm, it gives the visual angle."
    )
    pixel_pitch_mm: float | None = Field(
        None, gt=0, le=100, description="The width on the screen of a picture's pixel, before resizing."
    )

    @model_validator(mode="after")
    def _one_angle(self) -> Self:
        if bool(self.viewing_distance_cm) != bool(self.pixel_pitch_mm):
            raise ValueError("give viewing_distance_cm and pixel_pitch_mm together")
        ways = [name for name in ("degrees_per_pixel", "width_degrees", "viewing_distance_cm") if getattr(self, name)]
        if len(ways) > 1:
            raise ValueError(f"give {ways[0]} or {ways[1]}, not both")
        return self

    def pixel_angle(self, width: int) -> float | None:
        """Degrees per pixel in a picture of this width, if the settings say."""
        if self.width_degrees:
            return self.width_degrees / width
        if self.degrees_per_pixel:
            return self.degrees_per_pixel
        if self.viewing_distance_cm and self.pixel_pitch_mm:
            return math.degrees(self.pixel_pitch_mm / (10 * self.viewing_distance_cm))
        return None

    def settings_for(self, scene: Scene) -> dict[str, Any]:
        changes = super().settings_for(scene)
        if scene.degrees_per_pixel is None and (angle := self.pixel_angle(scene.shape[1])):
            changes["degrees_per_pixel"] = angle
        return changes

    def picture_arguments(self, picture: Raster) -> dict[str, Any]:
        return super().picture_arguments(picture) | {"degrees_per_pixel": self.pixel_angle(picture.values.shape[1])}

    def methods(self) -> str:
        words = super().methods()
        if self.width_degrees:
            words += f" Each image was taken to be {self.width_degrees:g}° wide."
        if self.degrees_per_pixel:
            words += f" Each original pixel was taken to span {self.degrees_per_pixel:g}°."
        if self.viewing_distance_cm:
            words += (
                f" Each original pixel was taken to be {self.pixel_pitch_mm:g} mm wide and "
                f"{self.viewing_distance_cm:g} cm away."
            )
        return words


class PicturesAndFilms(ViewedPictures):
    """Pictures that may be the frames of films."""

    frame_rate: float | None = Field(
        None,
        ge=1e-4,
        le=1000,
        description="Take the frame on display this many times a second. By default, each frame is taken once.",
    )

    def methods(self) -> str:
        words = super().methods()
        if self.frame_rate:
            words += f" From films, the frame on display was taken {self.frame_rate:g} times a second."
        return words
