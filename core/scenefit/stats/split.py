"""A histogram in a few cells, with the sampling error of each cell's share as its tiles or scenes show it."""

from dataclasses import dataclass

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
_TINY = 1e-30
"""The least divisor, so that an empty row or unit gives 0 and not NaN. Its inverse fits in a float32."""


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
    def of(cls, histogram: Histogram, sample: Sample, includes_zeros: Array, cells: int = CELLS) -> "Split":
        """Split the values that a model was fitted to by the histogram's units.

        Parameters
        ----------
        histogram : Histogram
            All the values.
        sample : Sample
            The histogram's own, or the tails of that. What lies within its noise floor becomes one cell.
        includes_zeros : ndarray of bool
            For each row, whether its exact zeros, which a histogram keeps apart from its bins, are among the values.
        cells : int
            How many cells a row gets.
        """
        bins = wide_bins(sample)
        # `kept` is the fraction of each wide bin that is in the sample. A sample of the tails has none of the inner
        # bins, and a part of the bin in which each tail starts. For an empty bin, `fmin` turns 0 / 0 into 1.
        cumulative = histogram.sample.cumulative[:, :: Grid.MERGED]
        in_histogram = cumulative[:, 1:] - cumulative[:, :-1]
        kept = np.fmin(bins.weights / in_histogram, 1)

        if includes_zeros.any():
            # The zeros get a column among the bins, so that the cuts allow for them. A cut is a number of columns.
            zeros_column = np.count_nonzero(bins.values < 0, axis=1)[:, None]
            bins = bins.with_zeros(histogram.zeros * includes_zeros)
            cuts = bins.cuts(cells)
            after_zeros = cuts > zeros_column  # The units' counts lack that column, so these cuts are one less there.
            counts = _count_by_cell(plain(histogram.units.counts), kept, cuts - after_zeros)
            rows = np.flatnonzero(includes_zeros)
            zeros_cell = after_zeros[rows].argmax(axis=1) - 1  # It ends at the first cut after the zeros.
            counts[rows, zeros_cell] += histogram.units.zeros[rows]
        else:
            cuts = bins.cuts(cells)
            counts = _count_by_cell(plain(histogram.units.counts), kept, cuts)

        observed, share, excess = _compare_units(counts)
        layout, smoothness = histogram.units.layout, _smoothness(observed, share, excess)
        if sample.symmetric is not None and sample.tail_start is None:
            _judge_pool_by_directions(smoothness, sample.symmetric)
        # A smooth map has so few independent values that first-order errors are too small. This allowance is set by
        # simulation: 2% of the variance at a typical photograph's smoothness of 0.1, and 40% at 0.45, which is that of
        # a map ten correlation lengths across.
        allowance = 1 + 2 * np.fmin(smoothness, 1) ** 2
        replicates = variance.replicates(excess, share, layout, allowance)
        return cls(bins.merged(cuts), observed, replicates, share, layout, smoothness)

    def rows(self, chosen: Array) -> "Split":
        """The rows that a boolean mask picks."""
        if chosen.all():
            return self
        observed, replicates, share = self.observed[chosen], self.replicates[chosen], self.share[chosen]
        return Split(self.cells.rows(chosen), observed, replicates, share, self.layout, self.smoothness[chosen])


def wide_bins(sample: Sample) -> Sample:
    """A histogram's sample in the wider bins in which its units are counted."""
    cuts = np.arange(0, sample.values.shape[1] + 1, Grid.MERGED)
    return sample.merged(cuts[None].repeat(len(sample), axis=0))


@kernel(reorder=True)
def _compare_units(counts: Array) -> tuple[Array, Array, Array]:
    """Each cell's share of all values, each unit's share, and each unit's excess in each cell.

    The excess is what a unit has in a cell, less what it would have if it were like the whole, over all values. It is
    that unit's part in the error of the cell's share. It overwrites `counts`, since a new array would cost as much.

        excess[cell, unit] = counts[cell, unit] / total - observed[cell] * share[unit]

    Each has a first axis of rows too.
    """
    rows, cells, units = counts.shape
    observed, share = np.empty((rows, cells), np.float32), np.zeros((rows, units), np.float32)
    for row in range(rows):
        for cell in range(cells):
            in_cell = np.float32(0)
            for unit in range(units):
                in_cell += counts[row, cell, unit]
                share[row, unit] += counts[row, cell, unit]
            observed[row, cell] = in_cell  # This and `share` hold counts until the total is known.

        over_total = np.float32(1 / max(observed[row].sum(), _TINY))
        for unit in range(units):
            share[row, unit] *= over_total
        for cell in range(cells):
            cell_share = observed[row, cell] = observed[row, cell] * over_total
            for unit in range(units):
                counts[row, cell, unit] = counts[row, cell, unit] * over_total - cell_share * share[row, unit]
    return observed, share, counts


@kernel(reorder=True)
def _smoothness(observed: Array, share: Array, excess: Array) -> Array:
    """The part of the variance of "below the median" that lies between units, as in an analysis of variance.

    It is about one over the number of independent values in a unit.
    """
    rows, cells, units = excess.shape
    smoothness, excess_below = np.empty(rows), np.empty(units, np.float32)
    for row in range(rows):
        below = between_units = 0.0
        excess_below[:] = 0
        for cell in range(cells // 2):  # The cut after these is near the median, and `below` is their true share.
            below += observed[row, cell]
            for unit in range(units):
                excess_below[unit] += excess[row, cell, unit]
        for unit in range(units):
            between_units += excess_below[unit] ** 2 / max(share[row, unit], _TINY)
        smoothness[row] = between_units / (below * (1 - below))
    return smoothness


def _judge_pool_by_directions(smoothness: Array, is_pool: Array) -> None:
    """A pool of directions is half below its median in every unit, so the directions must tell its `smoothness`.

    A pool is the row that counts the derivatives in all directions and their opposites, and so is `symmetric`. In
    simulations its test starts to reject too often at two thirds of the smoothness at which theirs does. So it gets
    3/2 of their mean, in place, and one limit serves both.
    """
    if (of_directions := smoothness[~is_pool]).size:
        smoothness[is_pool] = 1.5 * of_directions.sum() / of_directions.size


@kernel(fuse=True)
def _count_by_cell(counts: Array, kept: Array, cuts: Array) -> Array:
    """Add up `counts` (rows, bins, units) between each row's `cuts`, taking the fraction `kept` of each bin."""
    rows, cells, units = len(cuts), cuts.shape[1] - 1, counts.shape[2]
    totals = np.zeros((rows, cells, units), np.float32)
    for row in range(rows):
        for cell in range(cells):
            for at in range(cuts[row, cell], cuts[row, cell + 1]):
                fraction = np.float32(kept[row, at])
                if fraction:
                    for unit in range(units):
                        totals[row, cell, unit] += fraction * counts[row, at, unit]
    return totals
