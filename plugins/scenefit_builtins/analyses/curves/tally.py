"""Means and slopes over a collection. A scene's pixels are not independent, so intervals rest on clusters of scenes."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from scenefit import Array
from scenefit.jit import kernel
from scenefit.stats.aggregation import TAIL, Estimate
from scenefit.stats.clusters import FEWEST_CLUSTERS, ClusterSums


class Line(NamedTuple):
    """The least-squares line through a curve, with its bins weighted by their counts.

    `slope_within` takes each scene about its own means. `r` is the correlation of the curve's points.
    """

    slope: Estimate
    slope_within: Estimate
    intercept: float
    r: float


class Tally:
    """Adds up the scenes' curves, and keeps their clusters apart.

    A curve is an array of sums with a column for each bin. Its rows are the count, x, and each y.
    """

    def __init__(self) -> None:
        self._sums = ClusterSums()
        self._products_within = ClusterSums()
        self.scenes_in_bin: Array | int = 0

    @property
    def scenes(self) -> int:
        """The number of scenes that were added."""
        return self._sums.scenes

    @property
    def total(self) -> Array:
        """The collection's curve."""
        return functools.reduce(np.add, self._sums.parts)

    def add(self, cluster: int, sums: Array) -> None:
        """Add one scene's curve, which has at least one pixel."""
        self._sums.add(cluster, sums)
        self._products_within.add(cluster, _cross_products(sums, sums))
        self.scenes_in_bin = self.scenes_in_bin + (sums[0] > 0)

    def intervals(self, never_negative: Sequence[bool]) -> Array:
        """Give the 95% limits of each y's mean in each bin, by the jackknife over clusters.

        Parameters
        ----------
        never_negative : sequence of bool
            For each y, whether it is a magnitude. The mean of one is skewed, so its interval is taken in logs.

        Returns
        -------
        ndarray of shape (2, ys, bins)
            The low limits and the high ones. NaN in bins that too few clusters reach.
        """
        parts = np.array(self._sums.parts)
        counts, sums = parts[:, :1], parts[:, 2:]
        if len(parts) < FEWEST_CLUSTERS:
            return np.full((2, *sums.shape[1:]), np.nan)
        units = np.count_nonzero(counts, axis=0)
        with np.errstate(all="ignore"):  # Bins can be empty, or have a mean of zero.
            mean, squared_shifts = _leave_one_out(sums, counts)
            reach = stdtrit(units - 1, 1 - TAIL) * np.sqrt(squared_shifts * (units - 1) / units)
            reach = np.where(units < FEWEST_CLUSTERS, np.nan, reach)
            both_ways = np.array([-reach, reach])
            in_logs = np.array(never_negative)[:, None] & (mean > 0)
            return np.where(in_logs, mean * np.exp(both_ways / mean), mean + both_ways)

    def lines(self) -> list[Line]:
        """Fit a line to each y."""
        total = self.total
        slopes = self._slopes(np.array([_cross_products(part, total) for part in self._sums.parts]))
        slopes_within = self._slopes(np.array(self._products_within.parts))

        occupied = total[:, total[0] > 0]
        counts, sums = occupied[0], occupied[1:]
        means = sums.sum(axis=1) / counts.sum()
        x_spread, *y_spreads = ((sums / counts - means[:, None]) ** 2 @ counts).tolist()
        x_mean, *y_means = means.tolist()
        lines = []
        for slope, within, y_mean, y_spread in zip(slopes, slopes_within, y_means, y_spreads, strict=True):
            r = slope.value * math.sqrt(x_spread / y_spread) if counts.size > 2 and y_spread else math.nan
            lines.append(Line(slope, within, y_mean - slope.value * x_mean, r))
        return lines

    def _slopes(self, products: Array) -> list[Estimate]:
        """Σxy / Σxx for each y, from each cluster's share in them.

        The variance is HC3 (MacKinnon and White 1985) with clusters as the observations: the jackknife's, without its
        factor (n − 1)/n. That makes up for clusters of unequal weight.
        """
        xx, xy = products[:, :1], products[:, 1:]
        units = int(np.count_nonzero(xx))
        with np.errstate(all="ignore"):
            slopes, squared_shifts = _leave_one_out(xy, xx)
        t = stdtrit(units - 1, 1 - TAIL) if units >= FEWEST_CLUSTERS else math.nan
        reaches = (t * np.sqrt(squared_shifts)).tolist()
        return [
            Estimate(slope, slope - reach, slope + reach, self.scenes, units)
            for slope, reach in zip(slopes.tolist(), reaches, strict=True)
        ]


def _leave_one_out(numerators: Array, denominators: Array) -> tuple[Array, Array]:
    """The ratio of two sums over clusters, and the sum of its squared shifts as each cluster is left out in turn."""
    numerator, denominator = numerators.sum(axis=0), denominators.sum(axis=0)
    ratio = numerator / denominator
    without = (numerator - numerators) / (denominator - denominators)
    return ratio, ((without - ratio) ** 2).sum(axis=0)


@kernel
def _cross_products(part: Array, whole: Array) -> Array:
    """The share of `part` in Σxx and in each Σxy, about the means of the curve `whole`, and with x at its bin means."""
    totals, occupied = np.zeros(len(whole)), 0
    for bin_ in range(whole.shape[1]):  # Numba takes seconds longer to compile NumPy's own sums.
        occupied += whole[0, bin_] > 0
        for row in range(len(whole)):
            totals[row] += whole[row, bin_]

    products = np.zeros(len(whole) - 1)
    if occupied < 2:  # Or rounding noise would pass for a spread in x.
        return products
    for bin_ in range(whole.shape[1]):
        count = part[0, bin_]
        if count > 0:
            x = whole[1, bin_] / whole[0, bin_] - totals[1] / totals[0]
            products[0] += x * x * count
            for row in range(2, len(whole)):
                products[row - 1] += x * (part[row, bin_] - count * totals[row] / totals[0])
    return products
