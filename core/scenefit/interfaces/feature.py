"""What to measure in a scene."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar, Literal

import numpy as np

from scenefit.interfaces.component import Component, wrapped
from scenefit.interfaces.obstacle import Obstacle
from scenefit.scene import Scene
from scenefit.stats.histogram import Histogram
from scenefit.tables import Array, Labels

ValueKind = Literal["response", "level", "depth_gradient"]


@dataclass(frozen=True)
class Map:
    """A value for each pixel of a scene, or for every few pixels.

    Parameters
    ----------
    values : ndarray of float
        NaN where there is no value. Its shape is the scene's, divided by `stride` and rounded up.
    labels : dict
        What tells this map from the feature's others, such as ``{"direction": 90}``. Labels become columns.
    stride : int
        ``values[i, j]`` stands for the pixel ``(i * stride, j * stride)``.

    Examples
    --------
    >>> coarse = Map(np.array([[1.0, 2.0]]), stride=2)
    >>> coarse.expanded((2, 3)).tolist()
    [[1.0, 1.0, 2.0], [1.0, 1.0, 2.0]]
    """

    values: Array
    labels: Labels = field(default_factory=dict)
    stride: int = 1

    def sampled(self, pixels: Array) -> Array:
        """Take from an array of the scene's shape, such as a mask, the pixels that `values` stands for."""
        return pixels[:: self.stride, :: self.stride]

    def expanded(self, shape: tuple[int, int]) -> Array:
        """Give the values in the scene's `shape`, each repeated down and right until the next."""
        if self.stride == 1:
            return self.values
        return self.values.repeat(self.stride, axis=0).repeat(self.stride, axis=1)[: shape[0], : shape[1]]


class Feature(Component):
    """Yields a scene's maps of values. Only `maps` is required.

    Attributes
    ----------
    value_kind : {"response", "level", "depth_gradient"} or None
        What the values are. A filter's response to the picture gets a noise floor, and a uniform surround is left out
        of it. Every pixel counts in a level, such as luminance or range. A depth gradient has no floor or surround
        either, and its exact zeros come from rounding. If None, a map is a response if it takes both signs, and
        otherwise a level. It may be a property.
    never_negative : bool
        Whether the values are zero or more by definition, so that intervals of their means may be taken in logs.
    """

    value_kind: ClassVar[ValueKind | None] = None
    never_negative: ClassVar[bool] = False

    @abstractmethod
    def maps(self, scene: Scene) -> Iterator[Map]:
        """One map at a time."""

    @property
    def quantity(self) -> str:
        """What the values are, for an axis."""
        return self.type.replace("_", " ")

    @property
    def unit(self) -> str:
        """The values' unit, for tables and axes."""
        return ""

    def valid(self, scene: Scene) -> Array:
        """Mark the scene's pixels at which any of the maps has a value."""
        valid = np.zeros(scene.shape, bool)
        for map_ in self.checked_maps(scene):
            valid |= np.isfinite(map_.expanded(scene.shape))
        return valid

    def obstacle(self, scene: Scene, where: Array) -> Obstacle | None:
        """Say why the values at the pixels `where` cannot be fitted in this scene, if they cannot."""
        return None

    def flat(self, scene: Scene) -> Array | None:
        """Flat areas and their rims, which maximum likelihood sets aside. It always sets aside exact zeros."""
        return None

    def histograms(
        self, scene: Scene, where: Array, step: float | None = None, tiled: bool = True
    ) -> Iterator[Histogram]:
        """The maps' values at `where`, binned. A feature with a faster way overrides this, and may stack its maps.

        Counts by tile are needed only if `tiled`.
        """
        for map_ in self.checked_maps(scene):
            yield Histogram.of(map_.values, map_.sampled(where), labels=map_.labels, step=step, tiled=tiled)

    def checked_maps(self, scene: Scene) -> Iterator[Map]:
        """`maps`, with a clear error for one of the wrong kind or shape. Analyses call this."""
        for map_ in wrapped(self, self.maps(scene), Map):
            if not isinstance(map_.stride, int | np.integer) or map_.stride < 1:
                raise scene.error(f"a map of {self.type!r} has the stride {map_.stride!r}; use a whole number from 1")
            shape = tuple(math.ceil(side / map_.stride) for side in scene.shape)
            if map_.values.shape != shape:
                raise scene.error(
                    f"a map of {self.type!r} has shape {map_.values.shape}; pad it with NaN to {shape}, or state the "
                    "stride of a coarser map"
                )
            yield map_
