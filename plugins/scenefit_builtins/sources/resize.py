"""Changing a scene's size, since filters are measured in pixels."""

import dataclasses
import math
from typing import Self

import numpy as np
from pydantic import BaseModel, Field, model_validator

from scenefit import Array, Component, Scene
from scenefit.pixels import strips
from scenefit.scene import MAX_PIXELS
from scenefit_builtins.sources.geometry import ray_lengths, rescaled

MAX_SIDE = 100_000
WHITE_16_BIT = 65535


class Resize(BaseModel):
    """A new size: a scale, a longest side, or a width or height (both together may change the aspect ratio)."""

    model_config = Component.model_config

    scale: float | None = Field(None, ge=0.001, le=16, description="Factor on both sides.")
    longest_side: int | None = Field(None, ge=1, le=MAX_SIDE, description="Pixels along the longer side.")
    width: int | None = Field(None, ge=1, le=MAX_SIDE, description="Pixels across.")
    height: int | None = Field(None, ge=1, le=MAX_SIDE, description="Pixels down.")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if sum(map(bool, (self.scale, self.longest_side, self.width or self.height))) != 1:
            raise ValueError("give one of: scale; longest_side; width, height or both")
        if (self.width or 1) * (self.height or 1) > MAX_PIXELS:
            raise ValueError(f"that is past the limit of {MAX_PIXELS // 10**6} megapixels")
        return self

    def shape(self, height: int, width: int) -> tuple[int, int]:
        """The new rows and columns of a picture of this size."""
        sides = ((self.longest_side, max(height, width)), (self.width, width), (self.height, height))
        scale = self.scale or next(new / old for new, old in sides if new)
        return self.height or max(1, round(height * scale)), self.width or max(1, round(width * scale))

    def methods(self) -> str:
        if self.scale:
            return f"by a factor of {self.scale:g}"
        sides = {"a longest side": self.longest_side, "a width": self.width, "a height": self.height}
        return "to " + " and ".join(f"{side} of {pixels}" for side, pixels in sides.items() if pixels) + " pixels"


def resize_scene(scene: Scene, shape: tuple[int, int]) -> Scene:
    """The scene at another size, with its camera and degrees per pixel to match."""
    if shape == scene.shape:
        return scene
    if math.prod(shape) > MAX_PIXELS:
        raise scene.error(f"resized to {shape[1]}×{shape[0]}, it is past the limit of {MAX_PIXELS // 10**6} megapixels")
    down, across = shape[0] / scene.shape[0], shape[1] / scene.shape[1]
    image, mask = resize_image(scene, shape)
    camera = scene.camera and rescaled(scene.camera, across, down)
    metres = None
    if scene.range is not None:
        # Inverse axial depth is linear across any plane.
        inverse = (ray_lengths(scene.camera, scene.shape) if scene.camera else 1) / scene.range
        metres = (ray_lengths(camera, shape) if camera else 1) / resize_depth(inverse, shape)
    degrees = scene.degrees_per_pixel and scene.degrees_per_pixel / math.sqrt(across * down)
    # A dark 8-bit picture in its new 16 bits must not look like 12-bit data. A doubt that was there stays.
    is_in_doubt = math.isfinite(scene.suspected_white_level)
    white = None if is_in_doubt else WHITE_16_BIT if image.dtype == np.uint16 else 1
    return dataclasses.replace(
        scene, image=image, mask=mask, range=metres, camera=camera, degrees_per_pixel=degrees, white_level=white
    )


def resize_image(scene: Scene, shape: tuple[int, int]) -> tuple[Array, Array | None]:
    """Antialiased bicubic resampling from valid pixels alone. A new pixel is valid if they give half its weight.

    Pictures of up to 16 bits come out in 16, so that rounding adds next to nothing and saturation can still be told.
    Others come out as floats, with white at 1.
    """
    channels = np.atleast_3d(scene.image)
    valid = scene.mask
    if channels.dtype.kind == "f" and not (finite := np.isfinite(channels).all(axis=2)).all():
        valid = finite if valid is None else valid & finite
    weight = None if valid is None else _bicubic(valid, shape)

    stays_integer = channels.dtype in (np.uint8, np.uint16)
    gain = (WHITE_16_BIT if stays_integer else 1) / scene.full_scale
    resized = np.empty((*shape, channels.shape[2]), np.uint16 if stays_integer else np.float32)
    valid_values = channels if valid is None else channels[valid]
    low, high = (float(valid_values.min()), float(valid_values.max())) if valid_values.size else (0, 0)
    for index, channel in enumerate(np.moveaxis(channels, 2, 0)):
        values = _bicubic(channel if valid is None else np.where(valid, channel, 0), shape)
        if weight is not None:
            values = values / np.maximum(weight, 0.5)
        # The kernel overshoots at edges, which must not make light negative.
        values = values.clip(low, high) * np.float32(gain)
        resized[..., index] = values.round() if stays_integer else values
    return resized, None if weight is None else weight >= 0.5


def resize_depth(values: Array, shape: tuple[int, int]) -> Array:
    """Each new pixel takes the nearest old one, moved along that pixel's own surface. NaN marks holes.

    The surface's slope is the smaller of the two one-sided differences, and zero if they disagree in sign (minmod).
    So a plane stays a plane, but no value is blended across an edge or a hole.
    """
    for axis, size in enumerate(shape):
        old = values.shape[axis]
        # The new pixels' centres, in the old pixels' coordinates.
        centres = (np.arange(size) + 0.5) * old / size - 0.5
        nearest = np.floor(centres + 0.5).astype(int)
        before, here, after = (values.take(nearest + step, axis, mode="clip") for step in (-1, 0, 1))
        back, forth = here - before, after - here
        gentler = np.where(abs(back) < abs(forth), back, forth)
        slope = np.where(back * forth > 0, gentler, 0)
        values = here + slope * np.expand_dims(centres - nearest, 1 - axis)
    return values


def _bicubic(values: Array, shape: tuple[int, int]) -> Array:
    """Across, a strip at a time, and then down: a large picture is never held whole as floats."""
    from PIL import Image

    def resized(part: Array, height: int) -> Array:
        picture = Image.fromarray(part.astype(np.float32, copy=False))
        return np.asarray(picture.resize((shape[1], height), Image.Resampling.BICUBIC))

    parts = (values[rows] for rows in strips(values.shape))
    return resized(np.concatenate([resized(part, len(part)) for part in parts]), shape[0])
