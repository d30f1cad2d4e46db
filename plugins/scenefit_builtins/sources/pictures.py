"""The options that sources of real pictures share."""

from abc import abstractmethod
from typing import Any, Self

from pydantic import Field, model_validator

from scenefit import Entry, Scene, SceneError, Source
from scenefit_builtins.sources.resize import Resize, resize_scene


class Pictures(Source):
    """Names each scene, in its errors too, and resizes it."""

    resize: Resize | None = Field(None, description="A new size for every scene. Degrees and calibration follow.")
    linearize: bool = Field(False, description="Decode sRGB values to linear light.")

    @abstractmethod
    def read(self, entry: Entry) -> dict[str, Any]:
        """What the files hold, as arguments of `Scene`."""

    def load(self, entry: Entry) -> Scene:
        try:
            parts = self.read(entry)
        except SceneError as error:
            raise SceneError(f"scene {entry.name!r}: {error}") from error
        scene = Scene(**parts, linearize=self.linearize, name=entry.name, group=entry.group, columns=entry.columns)
        return resize_scene(scene, self.resize.shape(*scene.shape)) if self.resize else scene

    def methods(self) -> str:
        words = "Integer pixel values were scaled to 0–1, and colour was converted to "
        words += "linear-light sRGB luminance." if self.linearize else "Rec. 601 luma of the stored values."
        if self.resize:
            words += f" Images were resized {self.resize.methods()} by antialiased bicubic interpolation."
        return words


class ViewedPictures(Pictures):
    """Pictures whose size in degrees the user may state."""

    degrees_per_pixel: float | None = Field(None, gt=0, le=10, description="Visual angle of a pixel, before resizing.")
    width_degrees: float | None = Field(None, gt=0, le=360, description="Visual angle of each picture's width.")

    @model_validator(mode="after")
    def _one_angle(self) -> Self:
        if self.degrees_per_pixel and self.width_degrees:
            raise ValueError("give degrees_per_pixel or width_degrees, not both")
        return self

    def pixel_angle(self, width: int) -> float | None:
        return self.width_degrees / width if self.width_degrees else self.degrees_per_pixel

    def methods(self) -> str:
        words = super().methods()
        if self.width_degrees:
            words += f" Each image was taken to be {self.width_degrees:g}° wide."
        if self.degrees_per_pixel:
            words += f" Each original pixel was taken to span {self.degrees_per_pixel:g}°."
        return words
