"""Histograms that also count by unit (tile or scene), so that the spread between units can be seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from scenefit.bits import Bits
from scenefit.jit import kernel, plain
from scenefit.stats.grid import Grid
from scenefit.stats.sample import Sample
from scenefit.stats.tiling import Tiling
from scenefit.tables import Array, Labels

FINE_BITS = 8
FAR_BELOW = 2.0**-150
_INFINITY, _MERGED = int(np.float64(np.inf).view(np.int64)), Grid.MERGED
OFF_THE_EDGES = 1 / 3
"""Added to whole numbers before binning, since no bin's edge lies at a third."""


@dataclass(frozen=True, eq=False)
class Units:
    """Counts by nearly independent unit. A regular subsample of the pixels will do."""

    counts: Array
    """Float32, of shape (rows, bins / Grid.MERGED, units)."""
    zeros: Array
    """Of shape (rows, units)."""
    touching: Array | None = None
    """Which tiles share a side. None for units with no neighbours, such as scenes."""


@dataclass(frozen=True, eq=False)
class Histogram:
    """A stack of histograms with the same `edges`, one a row. Exact zeros are counted apart from the bins."""

    edges: Array
    counts: Array
    values: Array
    """What stands for each bin of each row: the mean of its values, or its midpoint."""
    zeros: Array
    units: Units
    labels: Sequence[Labels]
    symmetric: Array | None = None
    """Rows that are symmetric about zero by construction."""
    rounded: bool = False
    fine: bool = False
    noise: float = 0
    """Values that span no more than this differ only by the rounding of their computation."""
    noise_floor: float = 0
    """Values nearer to zero than this count as one interval. No bin, by unit or not, straddles it. 0 is no floor."""

    @classmethod
    def of(
        cls,
        values: Array,
        where: Array | None = None,
        *,
        labels: Labels | None = None,
        step: float | None = None,
        tiled: bool = True,
    ) -> "Histogram":
        """One map's finite values at `where`, by tile. With a `step`, each stands for an interval of that width."""
        where = np.isfinite(values) if where is None else where
        # Indexing by a mask is quick only where it has long runs.
        points = values[where] if 2 * np.count_nonzero(where) > where.size else values.take(Bits.of(where).places())
        if not (finite := np.isfinite(points)).all():
            points, where = points[finite], where & np.isfinite(values)
        tiling = Tiling.of(where, values, ignore_zeros=step is None) if tiled else Tiling.whole(values.shape)
        touching = tiling.touching
        tiles = tiling.tiles_at(where) if len(touching) > 1 else np.zeros(points.size, np.uint8)
        histogram = cls.of_points(points, tiles, len(touching), step=step)
        return replace(histogram, units=replace(histogram.units, touching=touching), labels=[labels or {}])

    @classmethod
    def of_points(
        cls, values: Array, unit: Array, units: int, weights: Array | None = None, step: float | None = None
    ) -> "Histogram":
        """One histogram of finite `values`, each of which belongs to a `unit` below `units`."""
        values = values.astype(float, copy=False)
        quartiles = _quartiles(values, weights)
        if step is None:
            return cls._binned(values, unit, units, weights, quartiles[1] * Grid.needs_origin(quartiles))
        # Bin the number of steps from the median, then move each edge to the half step that it implies.
        centre = quartiles[1]
        whole = cls._binned(np.rint((values - centre) / step) + OFF_THE_EDGES, unit, units, weights, 0.0)
        edges = centre + step * (np.ceil(whole.edges - OFF_THE_EDGES) - 0.5)
        means = np.clip(centre + step * (whole.values - OFF_THE_EDGES), edges[:-1], edges[1:])
        means[np.abs(means) < 1e-3 * step] = 0  # Or the sums' rounding could put zeros outside a model's support.
        return replace(whole, edges=edges, values=means, rounded=True)

    @classmethod
    def of_draws(cls, values: Array, centred: bool) -> "Histogram":
        """Many finite `values` in bins that can stand for them, which is far quicker than sorting them.

        The bins are narrowest at zero or, if `centred`, at the median.
        """
        quartiles = _quartiles(values, None, 30_000)
        origin = quartiles[1] * (centred or Grid.needs_origin(quartiles))
        return replace(cls._binned(values, np.zeros(values.size, np.uint8), 1, None, origin, FINE_BITS), fine=True)

    @classmethod
    def _binned(
        cls, values: Array, unit: Array, units: int, weights: Array | None, origin: float, bits: int = Grid.BITS
    ) -> "Histogram":
        values = plain(values)
        nearest, farthest = _reach(values, origin)
        if nearest < farthest * FAR_BELOW:  # Strays far below the bulk share a bin, but an outlier must not make it so.
            nearest = max(nearest, _quartiles(np.abs(values - origin), weights)[0] * FAR_BELOW)
        grid = Grid.covering(nearest, farthest, origin, bits)
        edges = grid.edges
        counts, sums = np.zeros((2, edges.size - 1))
        by_unit = np.zeros((counts.size // Grid.MERGED + 1, units))
        unit, weights = unit.astype(np.uint32, copy=False), np.empty(0) if weights is None else weights
        _count(values, unit, weights, origin, bits, grid.low, counts, sums, by_unit)
        if units == 1:
            by_unit[:-1, 0] = counts.reshape(-1, Grid.MERGED).sum(axis=1)
        means = np.divide(sums, counts, out=(edges[:-1] + edges[1:]) / 2, where=counts > 0)
        zeros = by_unit[None, -1]
        split = Units(by_unit[None, :-1].astype(np.float32), zeros)
        return cls(edges, counts[None], means[None], zeros.sum(axis=1), split, [{}]).trimmed()

    def rows(self, chosen: slice) -> "Histogram":
        units = replace(self.units, counts=self.units.counts[chosen], zeros=self.units.zeros[chosen])
        stacked = ("counts", "values", "zeros", "labels", "symmetric")
        parts = {name: part[chosen] for name in stacked if (part := getattr(self, name)) is not None}
        return replace(self, units=units, **parts)

    def trimmed(self) -> "Histogram":
        """Without the bins at either end that are empty in every row."""
        used = np.flatnonzero(self.counts.any(axis=0)) // Grid.MERGED
        start, stop = (used[0], used[-1] + 1) if used.size else (0, 1)
        bins = slice(start * Grid.MERGED, stop * Grid.MERGED)
        return replace(
            self,
            edges=self.edges[bins.start : bins.stop + 1],
            counts=np.ascontiguousarray(self.counts[:, bins]),
            values=np.ascontiguousarray(self.values[:, bins]),
            units=replace(self.units, counts=np.ascontiguousarray(self.units.counts[:, start:stop])),
        )

    @cached_property
    def sample(self) -> Sample:
        """The bins, without the exact zeros."""
        edges = np.broadcast_to(self.edges, (len(self.counts), self.edges.size))
        return Sample(self.values, self.counts, edges, self.symmetric, rounded=self.rounded, fine=self.fine)

    def points(self, row: int) -> Array:
        """A row in the form that merges: its occupied values above their weights, with the exact zeros last."""
        used = self.counts[row] > 0
        return np.array([np.append(self.values[row, used], 0), np.append(self.counts[row, used], self.zeros[row])])


def _quartiles(values: Array, weights: Array | None, enough: int = 2000) -> Array:
    """Rough quartiles of the values other than zero. Each is one of the values."""
    if weights is None:
        some = values[:: values.size // enough + 1]
        some = np.sort(some[some != 0])
        return some[np.arange(1, 4) * some.size // 4] if some.size else np.zeros(3)
    order = np.argsort(values)
    total = np.cumsum((weights * (values != 0))[order])
    return values[order[total.searchsorted(total[-1] * np.array([0.25, 0.5, 0.75]))]] if total.size else np.zeros(3)


@kernel
def _reach(values: Array, origin: float) -> tuple[float, float]:
    """The least distance from `origin` other than none, and the greatest."""
    nearest, farthest = np.int64(_INFINITY), np.int64(0)
    for i in range(values.size):  # Positive floats sort as their bits do, and integer extremes vectorise.
        distance = np.float64(abs(values[i] - origin)).view(np.int64)
        nearest = np.minimum(nearest, distance if distance else _INFINITY)
        farthest = np.maximum(farthest, distance)
    return np.int64(min(nearest, farthest)).view(np.float64), np.int64(farthest).view(np.float64)


@kernel
def _count(
    values: Array,
    unit: Array,
    weights: Array,
    origin: float,
    bits: int,
    low: int,
    counts: Array,
    sums: Array,
    by_unit: Array,
) -> None:
    side, shift, first_key = counts.size // 2, 52 - bits, (low + 1023) << bits
    for i, value in enumerate(values):
        weight = weights[i] if weights.size else 1.0
        if value == 0:
            by_unit[-1, unit[i]] += weight
            continue
        out = max((np.float64(abs(value - origin)).view(np.int64) >> shift) - first_key, 0)
        at = np.uint64(side + (out ^ -(value < origin)))
        counts[at] += weight
        sums[at] += weight * value
        if by_unit.shape[1] > 1:
            by_unit[at // np.uint64(_MERGED), unit[i]] += weight
