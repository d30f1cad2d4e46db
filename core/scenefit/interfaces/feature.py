"""What to measure in a scene."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from scenefit.interfaces.component import Component, wrapped
from scenefit.scene import Scene
from scenefit.stats.histogram import Histogram
from scenefit.tables import Array, Labels


@dataclass(frozen=True)
class Map:
    """Float `values` of the scene's shape, NaN where undefined, and the labels that tell this map from the others."""

    values: Array
    labels: Labels = field(default_factory=dict)


class Feature(Component):
    """Yields a scene's maps of values. Only `maps` is required."""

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
        """Where any of the maps has a value."""
        valid = np.zeros(scene.shape, bool)
        for map_ in self.checked_maps(scene):
            valid |= np.isfinite(map_.values)
        return valid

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
            yield Histogram.of(map_.values, where, labels=map_.labels, step=step, tiled=tiled)

    def checked_maps(self, scene: Scene) -> Iterator[Map]:
        """`maps`, with a clear error for one of the wrong kind or shape. Analyses call this."""
        for map_ in wrapped(self, self.maps(scene), Map):
            if map_.values.shape != scene.shape:
                raise scene.error(
                    f"a map of {self.type!r} has shape {map_.values.shape}; pad it with NaN to {scene.shape}"
                )
            yield map_
