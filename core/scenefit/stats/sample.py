"""Weighted values: the one form in which raw draws and histograms reach an estimator."""

import functools
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from scenefit.jit import plain
from scenefit.stats import row_kernels
from scenefit.tables import Array

CONDENSED_SIZE = 1024
"""With this many cells, estimates are far nearer to those from the raw draws than their standard errors."""
FOLDED_SIZE = 32
QUARTERS = np.array([0.25, 0.5, 0.75])
NO_FLOOR = np.empty(0)
"""What a kernel takes in the place of None."""


@dataclass(frozen=True, eq=False)
class Sample:
    """A stack of samples, one a row, so that one call can fit them all.

    Parameters
    ----------
    values : ndarray of shape (rows, columns)
        Ascending along each row. For binned values, each bin's mean or midpoint.
    weights : ndarray of shape (rows, columns)
        How many values each column stands for.
    edges : ndarray of shape (rows, columns + 1), optional
        For binned values, the bins' bounds.
    symmetric : ndarray of bool, optional
        The rows that are symmetric about zero by construction, so that their centre is known.
    tail_start : ndarray, optional
        For a sample of the tails alone, each row's least magnitude.
    rounded : bool
        Whether the bins are the intervals that rounded values stand for.
    fine : bool
        Whether the bins are so narrow that they can stand for the raw draws.
    noise_floor : ndarray, optional
        For each row, the magnitude below which a value is known only to lie between minus and plus that magnitude.
        Such a value is censored. No bin straddles the floor.

    Examples
    --------
    >>> sample = Sample.of([[3, 1, 2], [10, 30, 20]])
    >>> sample.mean(sample.values)
    array([ 2., 20.])
    """

    values: Array
    weights: Array
    edges: Array | None = None
    symmetric: Array | None = None
    tail_start: Array | None = None
    rounded: bool = False
    fine: bool = False
    noise_floor: Array | None = None

    @classmethod
    def of(cls, draws: Array) -> "Sample":
        """Take raw draws: one sample, or one a row."""
        values = np.sort(np.atleast_2d(np.asarray(draws, float)))
        return cls(values, np.ones_like(values))

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def coarse(self) -> bool:
        """Whether the values are in bins too wide to stand for raw draws."""
        return self.edges is not None and not self.fine

    @cached_property
    def cumulative(self) -> Array:
        """The weight before each column, and then that of the whole row."""
        return row_kernels.accumulate(plain(self.weights))

    @property
    def n(self) -> Array:
        """The number of values in each row."""
        return self.cumulative[:, -1]

    @cached_property
    def span(self) -> tuple[Array, Array]:
        """Each row's first column that has weight, and its last."""
        return row_kernels.span(plain(self.weights))

    @cached_property
    def extremes(self) -> tuple[Array, Array]:
        """Each row's least value, and its greatest."""
        rows, (first, last) = np.arange(len(self)), self.span
        return self.values[rows, first], self.values[rows, last]

    @cached_property
    def quartiles(self) -> Array:
        """Of shape (3, rows). Each is one of the values."""
        return take(self.values, row_kernels.search(self.cumulative, QUARTERS)).T

    @cached_property
    def spread(self) -> Array:
        """A robust width that is positive unless the row is constant."""
        between_quartiles = self.quartiles[2] - self.quartiles[0]
        least, greatest = self.extremes
        return np.where(between_quartiles > 0, between_quartiles, (greatest - least) / 4)

    @cached_property
    def censored(self) -> Array:
        """Which columns lie within the noise floor."""
        if self.noise_floor is None:
            return np.zeros(self.values.shape, bool)
        return np.abs(self.values) < self.noise_floor[:, None]

    @cached_property
    def n_censored(self) -> Array:
        """The number of values within the noise floor."""
        if self.noise_floor is None:
            return np.zeros(len(self))
        return row_kernels.weight_within(plain(self.values), self.cumulative, plain(self.noise_floor))

    def mean(self, of_values: Array) -> Array:
        """Take each row's weighted mean of a quantity that has the shape of `values`."""
        total = np.vecdot(of_values, self.weights)
        if np.isnan(total).any():  # The quantity need not exist where there is no weight.
            total = np.vecdot(np.where(self.weights > 0, of_values, 0), self.weights)
        return total / self.n

    def magnitude_quantile(self, level: float) -> Array:
        """Find each row's quantile of the absolute values."""
        if self.edges is not None:
            return row_kernels.magnitude_quantile(self.distinct_edges, self.cumulative, level)
        draws = (np.repeat(row, counts) for row, counts in zip(self.values, self.weights.astype(int), strict=True))
        return np.array([np.quantile(np.abs(row), level) for row in draws])

    @cached_property
    def distinct_edges(self) -> Array:
        """For kernels: `edges` with one row if all rows share it, and with no columns for raw values."""
        if self.edges is None:
            return np.empty((1, 0))
        return plain(self.edges if self.edges.strides[0] else self.edges[:1])

    def rows(self, chosen: Array) -> "Sample":
        """Keep the rows that a boolean mask or an array of indices picks."""
        if chosen.dtype == bool and chosen.all():
            return self
        stacked = ("values", "weights", "edges", "symmetric", "tail_start", "noise_floor")
        return replace(self, **{name: part[chosen] for name in stacked if (part := getattr(self, name)) is not None})

    def with_zeros(self, zeros: Array) -> "Sample":
        """Put each row's count of exact zeros among its values, in a column of their own.

        The result's `noise_floor` is never None, and is zero where there is no floor. That marks a sample in which
        exact zeros count.
        """
        nothing = np.zeros(len(self))
        noise_floor = nothing if self.noise_floor is None else self.noise_floor
        if not zeros.any():
            return self if self.noise_floor is not None else replace(self, noise_floor=noise_floor)
        place = np.count_nonzero(self.values < 0, axis=1)
        values = row_kernels.insert_column(plain(self.values), place, nothing)
        weights = row_kernels.insert_column(plain(self.weights), place, zeros.astype(float))
        edges = self.edges
        if edges is not None:
            edges = row_kernels.insert_column(plain(edges), np.count_nonzero(edges < 0, axis=1), nothing)
        return replace(self, values=values, weights=weights, edges=edges, noise_floor=noise_floor)

    def beyond(self, tail_start: Array) -> "Sample":
        """Keep the values whose magnitude is at least their row's `tail_start`. Bins keep their columns."""
        if self.edges is None:
            kept = np.abs(self.values) >= tail_start[:, None]
            columns = kept.any(axis=0) if kept.any() else slice(None)
            values, weights = self.values[:, columns], (self.weights * kept)[:, columns]
        else:
            if self.rounded:  # An interval is in or out as a whole, so the tails start at the nearest edge.
                magnitudes = np.abs(self.edges)
                tail_start = take(magnitudes, np.abs(magnitudes - tail_start[:, None]).argmin(axis=1)[:, None])[:, 0]
            values, weights = row_kernels.tails(
                plain(self.values), plain(self.weights), self.distinct_edges, plain(tail_start)
            )
        return replace(self, values=values, weights=weights, tail_start=tail_start, noise_floor=None)

    def folded(self) -> "Sample":
        """Turn a binned sample of two tails into one of their magnitudes."""
        assert self.edges is not None
        assert self.tail_start is not None
        first, last = self.span
        farthest = np.abs(take(self.edges, np.column_stack([first, last + 1]))).max(axis=1)
        # Most values lie near the start, so the bins are narrowest there.
        octaves = np.log2(farthest / self.tail_start)[:, None] * np.linspace(0, 1, FOLDED_SIZE + 1) ** 1.5
        edges = self.tail_start[:, None] * 2**octaves
        nearer = row_kernels.weight_nearer(self.distinct_edges, self.cumulative, edges)
        nearer[:, 0] = 0
        return Sample((edges[:, :-1] + edges[:, 1:]) / 2, np.diff(nearer), edges, tail_start=self.tail_start)

    def cuts(self, count: int) -> Array:
        """Split each row into `count` cells of like weight, but finer in the tails.

        A cut is the number of columns before it. Some cuts may coincide. One lies at zero or, if there is a noise
        floor, at each end of it, so that the censored values are one cell.
        """
        has_floor = self.noise_floor is not None and self.noise_floor.any()
        floors = plain(self.noise_floor) if has_floor else NO_FLOOR  # type: ignore[arg-type]
        levels = cell_levels(count - 2 if has_floor else count - 1)
        return row_kernels.cut(plain(self.values), self.cumulative, *self.span, levels, floors)

    def bounds(self, cuts: Array) -> Array:
        """Find where the `cuts` lie: between raw values, halfway."""
        if self.edges is not None:
            return take(self.edges, cuts)
        last = self.values.shape[1] - 1
        return (take(self.values, np.maximum(cuts - 1, 0)) + take(self.values, np.minimum(cuts, last))) / 2

    def merged(self, cuts: Array) -> "Sample":
        """Make the cells between `cuts` into bins, each at the mean of its values."""
        edges = self.bounds(cuts)
        means, weights = row_kernels.merge(plain(self.values), plain(self.weights), plain(cuts), edges)
        return replace(self, values=means, weights=weights, edges=edges)

    @cached_property
    def condensed(self) -> "Sample":
        """A stand-in that is quick to evaluate a model on: a long raw sample in fine bins, any other as it is."""
        is_long = not self.coarse and self.weights.shape[1] > 4 * CONDENSED_SIZE
        return replace(self.merged(self.cuts(CONDENSED_SIZE)), fine=True) if is_long else self


def take(stack: Array, columns: Array) -> Array:
    """Each row of `stack` at its own `columns`. This is `np.take_along_axis`, at a fraction of its cost."""
    if len(stack) == 1 or not stack.strides[0]:
        return stack[0].take(columns)
    return stack.take(columns + stack.shape[1] * np.arange(len(stack))[:, None])


@functools.cache
def cell_levels(count: int) -> Array:
    """The shares of the values below the inner bounds of `count` cells.

    Even steps in probability would leave each tail one cell, and even steps in log odds would starve the bulk. So the
    steps are even in a blend of two thirds probability and one third log odds, from −12 to 12.
    """
    log_odds = np.linspace(-12, 12, 2001)
    blend = 2 / 3 / (1 + np.exp(-log_odds)) + 1 / 3 * (log_odds + 12) / 24
    return 1 / (1 + np.exp(-np.interp(np.arange(1, count) / count, blend, log_odds)))
