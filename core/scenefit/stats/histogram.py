"""Histograms with logarithmic bins, which stand in for a map's values in every fit.

A million pixels become a few hundred counts, so a fit costs the same for any picture. The values are also counted by
*unit*: a tile of the picture, or a scene of a collection. Neighbouring pixels are not independent, so standard errors
and p-values come from how the units' counts differ.

Two kinds of value are special. Exact zeros are counted apart from the bins. Values within the *noise floor* have sizes
that rounding and compression decide, so a fit uses only how many they are. The floor lies on an edge for that reason.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from scenefit.bits import Bits
from scenefit.jit import kernel, plain
from scenefit.stats.grid import Grid
from scenefit.stats.log_bins import signed_bin
from scenefit.stats.sample import Sample
from scenefit.stats.tiling import Tiling
from scenefit.tables import Array, Labels

FINE_BITS = 8
"""With 256 bins an octave, a fit to the bins is as likely as one to the raw draws, to within 1e-6 a draw."""
FAR_BELOW = 2.0**-150
"""Values smaller than the bulk by this factor share the middle bins. One stray could otherwise add a thousand octaves
of empty bins. The factor is extreme because a very sharp peak does spread its values over many octaves."""
_INFINITY_BITS = int(np.float64(np.inf).view(np.int64))
_MERGED = Grid.MERGED  # A kernel can read a global, but not an attribute of a class.


@dataclass(frozen=True, eq=False)
class Units:
    """The same values as their `Histogram`, or an even sample of them, counted by tile or by scene.

    Parameters
    ----------
    counts : ndarray of float32, shape (rows, bins / Grid.MERGED, units)
        Each run of `Grid.MERGED` bins of the histogram is one bin here.
    zeros : ndarray, shape (rows, units)
        The counts of exact zeros.
    layout : (int, int) or None
        For tiles, how many there are down and across. They are in reading order. None for scenes.
    """

    counts: Array
    zeros: Array
    layout: tuple[int, int] | None = None


@dataclass(frozen=True, eq=False)
class Histogram:
    """A stack of histograms that share their bins, one a row, such as one for each direction of a derivative.

    Parameters
    ----------
    edges : ndarray, shape (bins + 1,)
        The bounds of the bins, ascending. See `Grid`.
    counts : ndarray, shape (rows, bins)
        Without the exact zeros.
    values : ndarray, shape (rows, bins)
        What stands for each bin: the mean of its values where that is known, and otherwise its midpoint.
    zeros : ndarray, shape (rows,)
        The counts of exact zeros. They are kept apart because a logarithmic bin cannot hold them, and some
        likelihoods are infinite there.
    units : Units
        The counts by tile or scene.
    labels : sequence of dict
        What tells each row from the others.
    symmetric : ndarray of bool, optional
        The rows that are symmetric about zero by construction, as a pool of directions and their opposites is.
    rounded : bool
        Whether the values were rounded to a step, so that each bin is a run of whole steps. Zeros are then in the bins.
    fine : bool
        Whether the bins are so narrow that they can stand for raw draws.
    noise : float
        Values that span no more than this differ only by the rounding of their computation.
    noise_floor : float
        Values nearer to zero than this count as one interval. No bin, by unit or not, straddles it. 0 is no floor.

    Examples
    --------
    >>> histogram = Histogram.of(np.array([[0, 0.1, 1], [-2, 4, np.nan]]), noise_floor=0.5)
    >>> histogram.n.tolist(), histogram.zeros.tolist(), histogram.floor_fraction.tolist()
    ([5.0], [1.0], [0.4])
    """

    edges: Array
    counts: Array
    values: Array
    zeros: Array
    units: Units
    labels: Sequence[Labels]
    symmetric: Array | None = None
    rounded: bool = False
    fine: bool = False
    noise: float = 0
    noise_floor: float = 0

    @classmethod
    def of(
        cls,
        values: Array,
        where: Array | None = None,
        *,
        labels: Labels | None = None,
        step: float | None = None,
        tiled: bool = True,
        noise_floor: float = 0,
    ) -> "Histogram":
        """Bin the finite values of one map.

        Parameters
        ----------
        values : ndarray, 2-D
            The map.
        where : ndarray of bool, optional
            The pixels to count. By default, all.
        labels : dict, optional
            The labels of the one row.
        step, noise_floor : float, optional
            As for `of_points`.
        tiled : bool
            Whether to count by tile, as standard errors and p-values need. If not, the map is one unit.
        """
        where = np.isfinite(values) if where is None else where
        points = _gather(values, where)
        finite = np.isfinite(points)
        if not finite.all():
            points, where = points[finite], where & np.isfinite(values)

        tiling = Tiling.of(where) if tiled else Tiling.whole(values.shape)
        tiles = tiling.shape[0] * tiling.shape[1]
        tile_of_point = tiling.tiles_at(where) if tiles > 1 else None
        histogram = cls.of_points(points, tile_of_point, tiles, step=step, noise_floor=noise_floor)
        return replace(histogram, units=replace(histogram.units, layout=tiling.shape), labels=[labels or {}])

    @classmethod
    def of_points(
        cls,
        values: Array,
        unit: Array | None = None,
        units: int = 1,
        weights: Array | None = None,
        step: float | None = None,
        noise_floor: float = 0,
    ) -> "Histogram":
        """Bin a list of values into one row.

        Parameters
        ----------
        values : ndarray, 1-D
            Finite.
        unit : ndarray of int, optional
            The unit that each value belongs to, from 0. It is not needed if there is only one.
        units : int
            The number of units.
        weights : ndarray, optional
            How many times each value counts. By default, once.
        step : float, optional
            The step that the values were rounded to. Each then stands for an interval of that width, and there is no
            noise floor.
        noise_floor : float
            The magnitude below which values count as one interval.
        """
        quartiles = _rough_quartiles(values, weights)
        median = float(quartiles[1])
        if step is not None:
            return cls._of_rounded(values, unit, units, weights, step, median)

        off_centre = bool(Grid.needs_origin(quartiles))
        if noise_floor and off_centre and np.abs(values).min() >= noise_floor:
            noise_floor = 0  # It holds nothing, as on a steep ramp, so the bins can go where the values are.
        if noise_floor:
            _, farthest = _distances(plain(values), 0.0)
            grid = Grid.with_floor(noise_floor, farthest)
        else:
            grid = _grid_about(median if off_centre else 0.0, values, weights)
        return replace(cls._counted(grid, values, unit, units, weights), noise_floor=noise_floor)

    @classmethod
    def of_draws(cls, values: Array, centred: bool) -> "Histogram":
        """Bin many finite `values` so finely that the bins can stand for them. That is far quicker than sorting them.

        The bins are narrowest at zero or, if `centred`, at the median.
        """
        # Bins are narrow only near the origin, so it must be found more precisely than for a map.
        quartiles = _rough_quartiles(values, None, enough=30_000)
        origin = float(quartiles[1]) if centred or Grid.needs_origin(quartiles) else 0.0
        grid = _grid_about(origin, values, None, FINE_BITS)
        return replace(cls._counted(grid, values, None, 1, None), fine=True)

    @classmethod
    def _of_rounded(
        cls, values: Array, unit: Array | None, units: int, weights: Array | None, step: float, median: float
    ) -> "Histogram":
        """Bin values that lie a whole number of steps from their `median`, so that no bin splits a step."""
        # No edge of a grid lies at a third, so adding one leaves no doubt which bin a whole number is in. It also
        # keeps the median's own step from being set apart as an exact zero.
        third = 1 / 3
        steps = np.rint((values.astype(float, copy=False) - median) / step) + third
        in_steps = cls._counted(_grid_about(0.0, steps, weights), steps, unit, units, weights)

        # A bin begins half a step below the first whole number that it can hold. One that can hold none has no width.
        first_whole = np.ceil(in_steps.edges - third)
        edges = median + step * (first_whole - 0.5)
        means = np.clip(median + step * (in_steps.values - third), edges[:-1], edges[1:])
        # A bin of zeros gets a mean of ±rounding error, which could lie outside a model's support. A thousandth of a
        # step is far more than that error, and far less than the next value.
        means[np.abs(means) < 1e-3 * step] = 0
        return replace(in_steps, edges=edges, values=means, rounded=True)

    @classmethod
    def _counted(cls, grid: Grid, values: Array, unit: Array | None, units: int, weights: Array | None) -> "Histogram":
        """Count `values` in the bins of `grid`, which must reach them all."""
        # The kernel takes an empty array for "none", so that it is compiled only once.
        unit = np.empty(0, np.uint32) if unit is None or units == 1 else unit.astype(np.uint32)
        weights = np.empty(0) if weights is None else plain(weights.astype(float, copy=False))
        if unit.size and (unit.size != values.size or unit.max() >= units):
            raise ValueError(f"each value needs a unit from 0 to {units - 1}")

        counts, sums = np.zeros((2, 2 * grid.side))
        by_unit, zeros_by_unit = np.zeros((counts.size // Grid.MERGED, units)), np.zeros(units)
        binning = grid.origin, grid.unit, grid.bits, grid.innermost
        _count(plain(values), unit, weights, *binning, counts, sums, by_unit, zeros_by_unit)
        if not unit.size:  # The kernel has left `by_unit` alone, since the one unit has all the counts.
            by_unit[:, 0] = counts.reshape(-1, Grid.MERGED).sum(axis=1)

        edges = grid.edges
        midpoints = (edges[:-1] + edges[1:]) / 2
        means = np.divide(sums, counts, out=midpoints, where=counts > 0)  # An empty bin keeps its midpoint.
        # Each [None] makes a stack of one row.
        unit_counts = Units(by_unit[None].astype(np.float32), zeros_by_unit[None])
        zeros = unit_counts.zeros.sum(axis=1)
        return cls(edges, counts[None], means[None], zeros, unit_counts, labels=[{}]).trimmed()

    @property
    def n(self) -> Array:
        """The number of values in each row, exact zeros included."""
        return self.counts.sum(axis=1) + self.zeros

    @cached_property
    def floor_fraction(self) -> Array:
        """Each row's share of values within the noise floor, exact zeros included. It is 0 if there is no floor."""
        if not self.noise_floor:
            return np.zeros(len(self.counts))
        midpoints = (self.edges[:-1] + self.edges[1:]) / 2
        within = self.counts[:, np.abs(midpoints) < self.noise_floor].sum(axis=1) + self.zeros
        return np.divide(within, self.n, out=np.zeros_like(within), where=within > 0)

    @cached_property
    def sample(self) -> Sample:
        """The bins, without the exact zeros, in the form that estimators take."""
        edges = np.broadcast_to(self.edges, (len(self.counts), self.edges.size))
        return Sample(self.values, self.counts, edges, self.symmetric, rounded=self.rounded, fine=self.fine)

    def rows(self, chosen: slice) -> "Histogram":
        """Keep some of the rows."""
        units = replace(self.units, counts=self.units.counts[chosen], zeros=self.units.zeros[chosen])
        return replace(
            self,
            counts=self.counts[chosen],
            values=self.values[chosen],
            zeros=self.zeros[chosen],
            units=units,
            labels=self.labels[chosen],
            symmetric=None if self.symmetric is None else self.symmetric[chosen],
        )

    def trimmed(self) -> "Histogram":
        """Drop the bins at either end that are empty in every row, a merged bin at a time."""
        occupied = np.flatnonzero(self.counts.any(axis=0)) // Grid.MERGED
        merged = slice(occupied[0], occupied[-1] + 1) if occupied.size else slice(0, 1)
        bins = slice(merged.start * Grid.MERGED, merged.stop * Grid.MERGED)
        return replace(
            self,
            edges=self.edges[bins.start : bins.stop + 1],
            counts=np.ascontiguousarray(self.counts[:, bins]),
            values=np.ascontiguousarray(self.values[:, bins]),
            units=replace(self.units, counts=np.ascontiguousarray(self.units.counts[:, merged])),
        )

    def points(self, row: int) -> Array:
        """Give a row as weighted values, which `of_points` can bin again together with those of other scenes.

        Returns
        -------
        ndarray, shape (2, occupied bins + 1)
            The values, and their counts. The exact zeros come last.
        """
        occupied = self.counts[row] > 0
        values = np.append(self.values[row, occupied], 0)
        counts = np.append(self.counts[row, occupied], self.zeros[row])
        return np.array([values, counts])


def _gather(values: Array, where: Array) -> Array:
    """Give ``values[where]``. Indexing by a mask is quick only where it has long runs, as a dense one does."""
    is_dense = 2 * np.count_nonzero(where) > where.size
    return values[where] if is_dense else values.take(Bits.of(where).places())


def _grid_about(origin: float, values: Array, weights: Array | None, bits: int = Grid.BITS) -> Grid:
    """Make bins that are narrowest at `origin`, and reach from the nearest of `values` to the farthest."""
    nearest, farthest = _distances(plain(values), origin)
    if nearest < farthest * FAR_BELOW:
        # Judge by the bulk, since the cause may be one huge value and not one tiny one.
        lower_quartile = _rough_quartiles(np.abs(values - origin), weights)[0]
        nearest = max(nearest, lower_quartile * FAR_BELOW)
    return Grid.covering(nearest, farthest, origin, bits)


def _rough_quartiles(values: Array, weights: Array | None, enough: int = 2000) -> Array:
    """Give the quartiles of the values other than zero, from about `enough` of them. Each is one of the values.

    They only place the bins, so they can be rough: 2,000 values put each within about a percentile. Zeros are left out
    because they are not binned. If no other value is seen, all three are 0.
    """
    levels = np.array([0.25, 0.5, 0.75])
    if weights is None:
        some = values[:: values.size // enough + 1]
        some = np.sort(some[some != 0]).astype(float)
        return some[(levels * some.size).astype(int)] if some.size else np.zeros(3)
    if not values.size:
        return np.zeros(3)
    order = np.argsort(values)
    weight_up_to = np.cumsum((weights * (values != 0))[order])
    return values[order[weight_up_to.searchsorted(levels * weight_up_to[-1])]]


@kernel
def _distances(values: Array, origin: float) -> tuple[float, float]:
    """Find the least distance from `origin` other than zero, and the greatest. Both are 0 if there is none."""
    # Positive floats sort as their bits do, and the compiler vectorises the extremes of integers but not of floats.
    nearest, farthest = np.int64(_INFINITY_BITS), np.int64(0)
    for i in range(values.size):
        distance = np.float64(abs(values[i] - origin)).view(np.int64)
        nearest = np.minimum(nearest, distance if distance else _INFINITY_BITS)
        farthest = np.maximum(farthest, distance)
    # If every distance is zero, `nearest` is still infinite, and the minimum makes it 0.
    return np.int64(min(nearest, farthest)).view(np.float64), np.int64(farthest).view(np.float64)


@kernel
def _count(
    values: Array,
    unit: Array,
    weights: Array,
    origin: float,
    grid_unit: float,
    bits: int,
    innermost: int,
    counts: Array,
    sums: Array,
    by_unit: Array,
    zeros_by_unit: Array,
) -> None:
    """Add each value to its bin's count and sum, and to its unit's count. `unit` and `weights` may be empty.

    `origin` to `innermost` are the fields of a `Grid`. The last four arrays are the results, and start as zeros:
    `counts` and `sums` (bins,), `by_unit` (merged bins, units) and `zeros_by_unit` (units,).
    """
    side = counts.size // 2
    for i, value in enumerate(values):
        weight = weights[i] if weights.size else 1.0
        if value == 0:
            zeros_by_unit[unit[i] if unit.size else np.uint32(0)] += weight
            continue
        # An unsigned index spares Numba's check for a negative one.
        at = np.uint64(side + signed_bin((value - origin) / grid_unit, bits, innermost))
        counts[at] += weight
        sums[at] += weight * value
        if unit.size:
            by_unit[at // np.uint64(_MERGED), unit[i]] += weight
