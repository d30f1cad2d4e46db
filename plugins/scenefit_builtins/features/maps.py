"""The maps that a scene holds or implies: luminance, range and disparity."""

import math
from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import BaseModel, Field

from scenefit import Array, Feature, Map, Scene
from scenefit.interfaces.obstacle import Obstacle
from scenefit_builtins.filters.vergence import vergence

UNITS = {"luminance": "full scale", "range": "m", "log_range": "ln m", "disparity": "deg"}

MOST_TIES = 0.05
"""The share of stored depth gradients that may be exactly zero. By here, rounding moves a fitted shape by some 7%."""
TOO_COARSE = Obstacle(
    "too_coarse",
    f"the depth is stored so coarsely that over {MOST_TIES:.0%} of its gradients are exactly zero, and rounding would "
    "decide the fit",
    'use depth from before it was rounded, or set "fit_coarse": true to fit it anyway',
)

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
    def is_depth(self) -> bool:
        """Whether the map comes from the scene's range, and not from its picture."""
        return self.of != "luminance"

    @property
    def map_key(self) -> tuple[object, ...]:
        """Equal for components whose maps are equal, so that they share cached work."""
        fill = self.fill if self.is_depth else None
        interocular = self.interocular if self.of == "disparity" else None
        return self.of, fill, interocular

    @property
    def map_name(self) -> str:
        """The map, for findings and axes."""
        return self.of.replace("_", " ")

    @property
    def map_methods(self) -> str:
        """The map with its settings, for Methods."""
        details = []
        if self.of == "disparity":
            details.append(f"eyes {self.interocular * 100:g} cm apart")
        if self.is_depth and self.fill:
            details.append(f"missing range set to {self.fill:g} m")
        return f"{self.map_name} ({', '.join(details)})" if details else self.map_name

    def map_values(self, scene: Scene) -> Array:
        """Give the map in float64. Disparity is for fixation at infinity: the distance cancels in every filter."""
        if self.of == "luminance":
            return scene.luminance
        distance = metres(scene, self.fill)
        if self.of == "log_range":
            return scene.cached(self.map_key, lambda: np.log(distance))
        if self.of == "disparity":
            return scene.cached(self.map_key, lambda: vergence(distance, self.interocular))
        return distance

    def rounding_obstacle(self, scene: Scene) -> Obstacle | None:
        """Say so if the differences between this map's neighbouring values are mostly a matter of rounding."""
        return TOO_COARSE if self.is_depth and scene.depth_ties > MOST_TIES else None


class Luminance(Feature):
    """Luminance, as a share of full scale."""

    value_kind: ClassVar = "level"
    never_negative: ClassVar = True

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

    value_kind: ClassVar = "level"
    never_negative: ClassVar = True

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

    value_kind: ClassVar = "level"

    type: Literal["disparity"] = "disparity"
    interocular: Interocular = 0.065
    fixation: float | None = Field(None, ge=0.01, le=1e6, description="Fixation distance in metres; null is infinity.")
    fill: Fill = None

    @property
    def unit(self) -> str:
        return UNITS["disparity"]

    @property
    def never_negative(self) -> bool:  # type: ignore[override]
        return self.fixation is None

    def maps(self, scene: Scene) -> Iterator[Map]:
        at_fixation = vergence(np.full((1, 1), self.fixation or math.inf), self.interocular)
        yield Map(self._map().map_values(scene) - at_fixation)

    def methods(self) -> str:
        fixation = f"{self.fixation:g} m" if self.fixation else "infinity"
        return f"{self._map().map_methods} with fixation at {fixation}"

    def _map(self) -> OnMap:
        return OnMap(of="disparity", interocular=self.interocular, fill=self.fill)


def metres(scene: Scene, fill: float | None = None) -> Array:
    """Give a scene's range map.

    Parameters
    ----------
    scene : Scene
    fill : float, optional
        The range to put in holes. What the scene's mask hides stays NaN.

    Returns
    -------
    ndarray of float64

    Examples
    --------
    >>> metres(Scene(np.ones((1, 2)), range=np.array([[2, np.nan]])), fill=1000).tolist()
    [[2.0, 1000.0]]
    """
    distance = scene.require_range()
    if fill is None:
        return distance

    def filled() -> Array:
        holes = np.isnan(distance)
        if scene.mask is not None:
            holes &= scene.mask
        return np.where(holes, fill, distance)

    return scene.cached(("filled range", fill), filled)
