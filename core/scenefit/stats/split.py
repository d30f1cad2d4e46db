"""A histogram in a few cells, with the sampling error of each cell's share as its tiles or scenes show it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scenefit.jit import kernel, plain
from scenefit.stats import variance
from scenefit.stats.grid import Grid
from scenefit.stats.histogram import Histogram, Units
from scenefit.stats.sample import Sample
from scenefit.stats.variance import Layout
from scenefit.tables import Array

CELLS = 32
"""With 24, standard errors come out 5% too small, since all values in a cell are taken to pull on an estimate alike."""


@dataclass(frozen=True)
class Split:
    """A stack of histograms in `CELLS` cells a row, and how their units differ in those cells.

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
    def of(cls, histogram: Histogram, sample: Sample) -> "Split":
        """Split `sample`, which is the histogram's own or the tails of that, by the histogram's units."""
        # Units are counted in wider bins than the whole is, so cells must be made of those.
        wide_bounds = np.arange(0, histogram.edges.size, Grid.MERGED)
        wide_bins = sample.merged(np.broadcast_to(wide_bounds, (len(sample), wide_bounds.size)))
        # A sample of the tails has none of the inner bins, and a part of the bin in which each tail starts.
        kept = np.fmin(wide_bins.weights / np.diff(histogram.sample.cumulative[:, :: Grid.MERGED]), 1)

        unit_counts = histogram.units.counts
        if sample.noise_floor is not None and histogram.zeros.any():  # Exact zeros count, in a bin of their own.
            place = np.count_nonzero(wide_bins.values[0] < 0)
            wide_bins, kept = wide_bins.with_zeros(histogram.zeros), np.insert(kept, place, 1, axis=1)
            unit_counts = np.insert(unit_counts, place, histogram.units.zeros, axis=1)
        cuts = wide_bins.cuts(CELLS)

        counts = _count_by_cell(plain(unit_counts), kept, cuts)
        observed, share, excess = _compare_units(counts)
        layout = layout_of(histogram.units)
        replicates = variance.replicates(excess, share, layout)
        return cls(wide_bins.merged(cuts), observed, replicates, share, layout, _smoothness(observed, share, excess))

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
        running_sum = np.tri(CELLS - 1, CELLS, dtype=np.float32)  # Far quicker than `cumsum` along a middle axis.
        return running_sum @ self.replicates


def layout_of(units: Units) -> Layout:
    if hasattr(units, "layout"):
        return units.layout
    if units.touching is None:
        return None
    across = int(np.flatnonzero(units.touching[0])[-1]) if len(units.touching) > 1 else 1
    return len(units.touching) // across, across


def _compare_units(counts: Array) -> tuple[Array, Array, Array]:
    """Each cell's share of all values, each unit's share, and each unit's excess in each cell.

    The excess is what a unit has in a cell, less what it would have if it were like the whole, over all values.
    """
    unit_sizes = counts.sum(axis=1)
    n = np.maximum(unit_sizes.sum(axis=1, keepdims=True), 1e-30)
    observed = counts.sum(axis=2) / n
    excess = (counts - observed[:, :, None] * unit_sizes[:, None]) / n[:, :, None]
    return observed, unit_sizes / n, excess


def _smoothness(observed: Array, share: Array, excess: Array) -> Array:
    """The part of the variance of "below the median" that lies between units, as in an analysis of variance.

    It is about one over the number of independent values in a unit.
    """
    lower_half = slice(CELLS // 2)
    below, excess_below = observed[:, lower_half].sum(axis=1), excess[:, lower_half].sum(axis=1)
    between_units = (excess_below**2 / np.maximum(share, 1e-30)).sum(axis=1)
    return between_units / (below * (1 - below))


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
