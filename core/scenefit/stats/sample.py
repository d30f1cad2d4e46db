"""Weighted values: the one form in which raw draws and histograms reach an estimator."""

import functools
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from scenefit.jit import plain
from scenefit.stats import row_kernels
from scenefit.tables import Array

CONDENSED_SIZE = 1024
QUARTERS = np.array([0.25, 0.5, 0.75])


@dataclass(frozen=True, eq=False)
class Sample:
    """A stack of samples, one a row. `values` ascend along each row, and `weights` count them."""

    values: Array
    weights: Array
    edges: Array | None = None
    """For binned values, the bins' bounds: one more column than `values`."""
    symmetric: Array | None = None
    """Rows that are symmetric about zero by construction, so that their centre is known."""
    floor: Array | None = None
    """For a sample of the tails alone, each row's least magnitude."""
    rounded: bool = False
    """Whether the bins are the intervals that rounded values stand for."""
    fine: bool = False
    """Whether the bins are so narrow that they can stand for the raw draws."""

    @classmethod
    def of(cls, draws: Array) -> "Sample":
        """Raw draws: one sample, or one a row."""
        values = np.sort(np.atleast_2d(np.asarray(draws, float)))
        return cls(values, np.ones_like(values))

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def coarse(self) -> bool:
        return self.edges is not None and not self.fine

    def rows(self, chosen: Array) -> "Sample":
        """The rows that a boolean mask or an array of indices picks."""
        if chosen.dtype == bool and chosen.all():
            return self
        stacked = ("values", "weights", "edges", "symmetric", "floor")
        return replace(self, **{name: part[chosen] for name in stacked if (part := getattr(self, name)) is not None})

    @cached_property
    def cumulative(self) -> Array:
        """The weight below each bound between values, from none to all."""
        total = np.empty((len(self), self.weights.shape[1] + 1))
        row_kernels.accumulate(plain(self.weights), total)
        return total

    @property
    def n(self) -> Array:
        return self.cumulative[:, -1]

    @cached_property
    def span(self) -> tuple[Array, Array]:
        """Each row's first column that has weight, and its last."""
        return row_kernels.span(plain(self.weights))

    @cached_property
    def extremes(self) -> tuple[Array, Array]:
        rows = np.arange(len(self))
        return self.values[rows, self.span[0]], self.values[rows, self.span[1]]

    @cached_property
    def quartiles(self) -> Array:
        return take(self.values, row_kernels.search(self.cumulative, QUARTERS)).T

    @cached_property
    def spread(self) -> Array:
        """A robust width that is positive unless the row is constant."""
        between = self.quartiles[2] - self.quartiles[0]
        return np.where(between > 0, between, (self.extremes[1] - self.extremes[0]) / 4)

    def mean(self, of_values: Array) -> Array:
        """Each row's weighted mean of a quantity that has the shape of `values`."""
        total = np.vecdot(of_values, self.weights)
        if np.isnan(total).any():  # The quantity need not exist where there is no weight.
            total = np.vecdot(np.where(self.weights > 0, of_values, 0), self.weights)
        return total / self.n

    def magnitude_quantile(self, level: float) -> Array:
        """Each row's quantile of |x|. Binned rows must share their edges."""
        if self.edges is None:
            return np.quantile(np.abs(self.values), level, axis=1)
        edges, places = self.edges[0], np.empty(len(self))
        sizes = np.unique(np.abs(edges))
        row_kernels.invert_within(
            self.cumulative, np.interp([sizes, -sizes], edges, np.arange(edges.size)), level, places
        )
        return np.interp(places, np.arange(sizes.size), sizes)

    def beyond(self, floor: Array) -> "Sample":
        """The values whose magnitude is at least their row's `floor`."""
        least = floor[:, None]
        if self.edges is None:
            kept = np.abs(self.values) >= least
            columns = kept.any(axis=0) if kept.any() else slice(None)
            return replace(self, values=self.values[:, columns], weights=(self.weights * kept)[:, columns], floor=floor)
        lower, upper = self.edges[0, :-1], self.edges[0, 1:]
        if self.rounded:  # An interval is in or out as a whole.
            sizes = np.unique(np.abs(self.edges[0]))
            least = sizes[np.abs(sizes - least).argmin(axis=1), None]
        inner, outer = np.maximum(lower, -upper), np.maximum(upper, -lower)
        weights, values = self.weights * (outer > least), self.values.copy()
        row, cut = np.nonzero((inner < least) & (outer > least))
        # Where the values begin in that bin, they do not fill it, and all of it belongs to the tail.
        filled = (weights.sum(axis=1) < self.n * (1 - 1e-12))[row]
        row, cut = (at[filled | (np.abs(values[row, cut]) < least[row, 0])] for at in (row, cut))
        weights[row, cut] *= (outer[cut] - least[row, 0]) / (outer[cut] - inner[cut])
        values[row, cut] = np.copysign((outer[cut] + least[row, 0]) / 2, values[row, cut])
        return replace(self, values=values, weights=weights, floor=least[:, 0])

    def with_zeros(self, zeros: Array) -> "Sample":
        """With each row's count of exact zeros put back. The result has no bins."""
        values = np.column_stack([self.values, np.zeros(len(self))])
        order = np.argsort(values, kind="stable")
        weights = np.column_stack([self.weights, zeros])
        return replace(self, values=take(values, order), weights=take(weights, order), edges=None, rounded=False)

    def cuts(self, count: int) -> Array:
        """Bounds that split each row into `count` cells of like weight, finer in the tails. Some may coincide."""
        cuts = np.empty((len(self), count + 1), int)
        row_kernels.cut(plain(self.values), self.cumulative, *self.span, _levels(count - 1), cuts)
        return cuts

    def bounds(self, cuts: Array) -> Array:
        """Where the `cuts` lie. Between raw values, halfway."""
        if self.edges is not None:
            return take(self.edges, cuts)
        last = self.values.shape[1] - 1
        return (take(self.values, np.maximum(cuts - 1, 0)) + take(self.values, np.minimum(cuts, last))) / 2

    def merged(self, cuts: Array) -> "Sample":
        """The cells between `cuts` as bins, each at the mean of its values."""
        edges = self.bounds(cuts)
        weights, means = np.empty((2, len(self), cuts.shape[1] - 1))
        row_kernels.merge(plain(self.values), plain(self.weights), plain(cuts), edges, weights, means)
        return replace(self, values=means, weights=weights, edges=edges)

    @cached_property
    def condensed(self) -> "Sample":
        """A stand-in that is quick to evaluate a model on: a long raw sample in fine bins, any other as it is."""
        is_long = not self.coarse and self.weights.shape[1] > 4 * CONDENSED_SIZE
        return replace(self.merged(self.cuts(CONDENSED_SIZE)), fine=True) if is_long else self


def take(stack: Array, columns: Array) -> Array:
    """Each row of `stack` at its own `columns`."""
    if len(stack) == 1 or not stack.strides[0]:
        return stack[0].take(columns)
    return stack.take(columns + stack.shape[1] * np.arange(len(stack))[:, None])


@functools.cache
def _levels(count: int) -> Array:
    """The inner bounds of `count` cells. Two thirds of their spacing is even in probability, one third in log odds."""
    odds = np.linspace(-12, 12, 2001)
    share = 1 / (1 + np.exp(-odds))
    progress = (2 * share + (odds + 12) / 24) / 3
    return 1 / (1 + np.exp(-np.interp(np.arange(1, count) / count, progress, odds)))
