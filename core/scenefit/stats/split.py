"""A histogram in a few cells, with the sampling error of each cell's share as its tiles or scenes show it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scenefit.jit import kernel, plain
from scenefit.stats import variance
from scenefit.stats.grid import Grid
from scenefit.stats.histogram import Histogram
from scenefit.stats.sample import Sample
from scenefit.stats.variance import Layout
from scenefit.tables import Array

CELLS = 32
"""With 24, standard errors come out 5% too small, since all values in a cell are taken to pull on an estimate alike."""


@dataclass(frozen=True)
class Split:
    """A stack of histograms in a few cells a row, and how their units differ in those cells.

    Every statistic that we need is, to first order, a weighted sum of the cells' shares. The same weighted sum of
    `replicates` then gives that statistic's own replicates.

    Attributes
    ----------
    cells : Sample
        The cells as bins. They hold like numbers of values, but for finer ones in the tails.
    observed : ndarray of shape (rows, cells)
        Each cell's share of the values that were counted by unit.
    replicates : ndarray of shape (rows, cells, replicates)
        Stand-ins for the error in `observed`. See `variance.replicates`.
    share : ndarray of shape (rows, units)
        Each unit's share of the values.
    layout : tuple of int, or None
        How the units lie, if they are tiles.
    smoothness : ndarray of shape (rows,)
        How well a value's unit tells whether it is below the median: 0 for not at all, 1 for fully.
    """

    cells: Sample
    observed: Array
    replicates: Array
    share: Array
    layout: Layout
    smoothness: Array

    @classmethod
    def of(cls, histogram: Histogram, sample: Sample, zeros_count: Array, cells: int = CELLS) -> "Split":
        """Split the values that a model was fitted to by the histogram's units.

        Parameters
        ----------
        histogram : Histogram
            All the values.
        sample : Sample
            The histogram's own, or the tails of that. What lies within its noise floor becomes one cell.
        zeros_count : ndarray of bool
            The rows whose exact zeros, which a histogram keeps apart from its bins, are among the values.
        cells : int
            How many cells a row gets.
        """
        bins = wide_bins(sample)
        # A sample of the tails has none of the inner bins, and a part of the bin in which each tail starts.
        kept = np.fmin(bins.weights / np.diff(histogram.sample.cumulative[:, :: Grid.MERGED]), 1)

        if zeros_count.any():
            zeros_column = np.count_nonzero(bins.values < 0, axis=1)[:, None]
            bins = bins.with_zeros(histogram.zeros * zeros_count)
            cuts = bins.cuts(cells)
            after_zeros = cuts > zeros_column  # The units' counts lack that column, so these cuts are one less there.
            counts = _count_by_cell(plain(histogram.units.counts), kept, cuts - after_zeros)
            rows = np.flatnonzero(zeros_count)
            counts[rows, after_zeros[rows].argmax(axis=1) - 1] += histogram.units.zeros[rows]
        else:
            cuts = bins.cuts(cells)
            counts = _count_by_cell(plain(histogram.units.counts), kept, cuts)

        observed, share, excess = _compare_units(counts)
        layout, smoothness = histogram.units.layout, _smoothness(observed, share, excess, sample)
        replicates = variance.replicates(excess, share, layout)
        if layout is not None:
            # A smooth map has so few independent values that first-order errors are too small. This allowance is set by
            # simulation: 2% of the variance for a typical photograph, and 40% at ten correlation lengths across.
            replicates *= np.sqrt(1 + 2 * np.fmin(smoothness, 1) ** 2)[:, None, None]
        return cls(bins.merged(cuts), observed, replicates, share, layout, smoothness)

    def rows(self, chosen: Array) -> "Split":
        """The rows that a boolean mask picks."""
        if chosen.all():
            return self
        observed, replicates, share = self.observed[chosen], self.replicates[chosen], self.share[chosen]
        return Split(self.cells.rows(chosen), observed, replicates, share, self.layout, self.smoothness[chosen])

    @cached_property
    def cdf(self) -> Array:
        """The observed cdf at the edges between cells: (rows, cells - 1)."""
        return np.cumsum(self.observed[:, :-1], axis=1)

    @cached_property
    def cdf_replicates(self) -> Array:
        """Stand-ins for the error in `cdf`: (rows, cells - 1, replicates)."""
        cells = self.observed.shape[1]
        running_sum = np.tri(cells - 1, cells, dtype=np.float32)  # Far quicker than `cumsum` along a middle axis.
        return running_sum @ self.replicates

    @cached_property
    def cdf_variance(self) -> Array:
        """The variance of `cdf` if the units were independent: (rows, cells - 1)."""
        return np.vecdot(self.cdf_replicates, self.cdf_replicates) / self.replicates.shape[2]


def wide_bins(sample: Sample) -> Sample:
    """A histogram's sample in the wider bins in which its units are counted."""
    cuts = np.arange(0, sample.values.shape[1] + 1, Grid.MERGED)
    return sample.merged(np.broadcast_to(cuts, (len(sample), cuts.size)))


def _compare_units(counts: Array) -> tuple[Array, Array, Array]:
    """Each cell's share of all values, each unit's share, and each unit's excess in each cell.

    The excess is what a unit has in a cell, less what it would have if it were like the whole, over all values. It is
    that unit's part in the error of the cell's share. It overwrites `counts`, since a new array would cost as much.
    """
    unit_sizes = counts.sum(axis=1)
    n = np.maximum(unit_sizes.sum(axis=1, keepdims=True), 1e-30)
    observed = np.einsum("rcu->rc", counts) / n  # Along a short last axis, this is quicker than `sum`.
    _turn_into_excess(counts, observed, unit_sizes, n[:, 0])
    return observed, unit_sizes / n, counts


def _smoothness(observed: Array, share: Array, excess: Array, sample: Sample) -> Array:
    """The part of the variance of "below the median" that lies between units, as in an analysis of variance.

    It is about one over the number of independent values in a unit.
    """
    lower_half = slice(observed.shape[1] // 2)
    below, excess_below = observed[:, lower_half].sum(axis=1), excess[:, lower_half].sum(axis=1)
    between_units = (excess_below**2 / np.maximum(share, 1e-30)).sum(axis=1)
    smoothness = between_units / (below * (1 - below))
    symmetric = sample.symmetric
    if symmetric is not None and symmetric.any() and not symmetric.all() and sample.tail_start is None:
        # A pool of directions is half below its median in every unit, so the directions must tell for it. In
        # simulations its test starts to reject too often at two thirds of the smoothness at which theirs does.
        smoothness[symmetric] = 1.5 * smoothness[~symmetric].mean()
    return smoothness


@kernel
def _turn_into_excess(counts: Array, observed: Array, unit_sizes: Array, n: Array) -> None:
    for row in range(len(counts)):
        sizes, per_value = unit_sizes[row], np.float32(1) / n[row]
        for cell in range(counts.shape[1]):
            by_unit, usual_share = counts[row, cell], observed[row, cell]
            for unit in range(sizes.size):
                by_unit[unit] = (by_unit[unit] - usual_share * sizes[unit]) * per_value


@kernel
def _count_by_cell(counts: Array, kept: Array, cuts: Array) -> Array:
    """Add up `counts` (rows, bins, units) between each row's `cuts`, taking the share `kept` of each bin."""
    cells = np.zeros((len(cuts), cuts.shape[1] - 1, counts.shape[2]), np.float32)
    for row in range(len(cuts)):
        for cell in range(cuts.shape[1] - 1):
            total = cells[row, cell]
            for at in range(cuts[row, cell], cuts[row, cell + 1]):
                share, by_unit = np.float32(kept[row, at]), counts[row, at]
                if share:
                    for unit in range(total.size):
                        total[unit] += share * by_unit[unit]
    return cells
