"""Merges scenes' histograms in flat memory, and keeps the scenes apart as units."""

from dataclasses import dataclass, field, replace

import numpy as np

from scenefit.stats.histogram import Histogram
from scenefit.tables import Array, Labels

MOST_UNITS = 64


@dataclass
class Collection:
    """The sum of many histograms.

    Past 64 clusters, they are dealt in turn into 64 units, which are as independent of each other as the clusters are.
    """

    step: float | None = None
    symmetric: bool = False
    _units: dict[int, Array] = field(default_factory=dict)

    def add(self, points: Array, cluster: int) -> None:
        """Add one row's `Histogram.points`. Number the independent clusters, such as scenes, from zero."""
        unit = cluster % MOST_UNITS
        if unit in self._units:
            points = self._binned([self._units[unit], points]).points(0)
        self._units[unit] = points

    def histogram(self, labels: Labels) -> Histogram:
        histogram = self._binned(list(self._units.values()) or [np.zeros((2, 0))])
        return replace(histogram, labels=[labels], symmetric=np.array([self.symmetric]))

    def _binned(self, parts: list[Array]) -> Histogram:
        values, weights = np.concatenate(parts, axis=1)
        unit = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
        used = weights > 0
        return Histogram.of_points(values[used], unit[used], len(parts), weights[used], self.step)
