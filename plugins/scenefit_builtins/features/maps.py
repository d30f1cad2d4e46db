"""The maps that a scene holds or implies: luminance, range and disparity."""

import math
from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field

from scenefit import Array, Feature, Map, Scene
from scenefit.jit import kernel

UNITS = {"luminance": "full scale", "range": "m", "log_range": "ln m", "disparity": "deg"}

Interocular = Annotated[
    float, Field(ge=0.001, le=10, description="Distance between the eyes in metres, for disparity.")
]
Fill = Annotated[
    float | None,
    Field(gt=0, le=1e6, description="Metres to put where range is missing. 1000 suits sky, but not a scanner's holes."),
]


class OnMap(BaseModel):
    """The parameters of a feature or detector that works on one of a scene's maps."""

    of: Literal["luminance", "range", "log_range", "disparity"] = Field("luminance", description="The map to work on.")
    interocular: Interocular = 0.065
    fill: Fill = None

    @property
    def map_key(self) -> tuple[object, ...]:
        """Equal for components whose maps are equal, so that they share cached work."""
        return self.of, self.of != "luminance" and self.fill, self.of == "disparity" and self.interocular

    @property
    def map_name(self) -> str:
        return self.of.replace("_", " ")

    @property
    def map_methods(self) -> str:
        details = [f"eyes {self.interocular * 100:g} cm apart"] if self.of == "disparity" else []
        if self.fill and self.of != "luminance":
            details.append(f"missing range set to {self.fill:g} m")
        return f"{self.map_name} ({', '.join(details)})" if details else self.map_name

    def map_values(self, scene: Scene) -> Array:
        """Float64. Disparity is for fixation at infinity, since the fixation distance cancels in every filter."""
        if self.of == "luminance":
            return scene.luminance
        if self.of == "range":
            return metres(scene, self.fill)
        if self.of == "log_range":
            return scene.cached(self.map_key, lambda: np.log(metres(scene, self.fill)))
        return scene.cached(self.map_key, lambda: vergence(metres(scene, self.fill), self.interocular))


class Luminance(Feature):
    """Luminance, as a share of full scale."""

    type: Literal["luminance"] = "luminance"

    @property
    def unit(self) -> str:
        return UNITS["luminance"]

    def maps(self, scene: Scene) -> Iterator[Map]:
        yield Map(scene.luminance)

    def methods(self) -> str:
        return "luminance"


class Range(Feature):
    """Distance along the line of sight."""

    type: Literal["range"] = "range"
    fill: Fill = None

    @property
    def unit(self) -> str:
        return UNITS["range"]

    def maps(self, scene: Scene) -> Iterator[Map]:
        yield Map(metres(scene, self.fill))

    def methods(self) -> str:
        return OnMap(of="range", fill=self.fill).map_methods + " along the line of sight"


class Disparity(Feature):
    """Binocular disparity for an observer at the camera; positive nearer than fixation."""

    type: Literal["disparity"] = "disparity"
    interocular: Interocular = 0.065
    fixation: float | None = Field(None, ge=0.01, le=1e6, description="Fixation distance in metres; null is infinity.")
    fill: Fill = None

    @property
    def unit(self) -> str:
        return UNITS["disparity"]

    def maps(self, scene: Scene) -> Iterator[Map]:
        fixated = vergence(np.full((1, 1), self.fixation or math.inf), self.interocular)
        yield Map(self._map().map_values(scene) - fixated)

    def methods(self) -> str:
        fixation = f"{self.fixation:g} m" if self.fixation else "infinity"
        return f"{self._map().map_methods} with fixation at {fixation}"

    def _map(self) -> OnMap:
        return OnMap(of="disparity", interocular=self.interocular, fill=self.fill)


def metres(scene: Scene, fill: float | None) -> Array:
    """The range map, with its holes filled if asked. What the scene's mask hides stays hidden."""

    def compute() -> Array:
        values = np.ascontiguousarray(scene.require_range())
        if fill is None:
            return values
        return np.where(np.isnan(values) & (True if scene.mask is None else scene.mask), fill, values).copy()

    return scene.cached(("metres", fill), compute)


def vergence(distance: Array, interocular: float) -> Array:
    """The angle in degrees that the eyes subtend at each distance: 2·atan(I/2r)."""
    angle = np.empty(distance.shape)
    _vergence(distance, interocular / 2, angle)
    return angle


@kernel(reorder=True)
def _vergence(distance: Array, half: float, out: Array) -> None:
    for y in range(len(distance)):
        row, angle, near = distance[y], out[y], 0
        # Unlike atan, its series vectorises. Up to 1/8 it is exact to rounding, and that is beyond 26 cm.
        for x in range(row.size):
            t = half / row[x]
            u = t * t
            tail = 1 / 9 - u * (1 / 11 - u * (1 / 13 - u * (1 / 15)))
            angle[x] = 360 / math.pi * t * (1 - u * (1 / 3 - u * (1 / 5 - u * (1 / 7 - u * tail))))
            near += t > 1 / 8
        if near:
            for x in range(row.size):
                if half > row[x] / 8:
                    angle[x] = 360 / math.pi * math.atan(half / row[x])
