"""Weighted values: the one form in which raw draws and histograms reach an estimator."""

import functools
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from scenefit.jit import kernel, plain
from scenefit.tables import Array

CONDENSED_SIZE = 1024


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
        _accumulate(plain(self.weights), total)
        return total

    @property
    def n(self) -> Array:
        return self.cumulative[:, -1]

    @cached_property
    def span(self) -> tuple[Array, Array]:
        """Each row's first column that has weight, and its last."""
        present = self.weights > 0
        return present.argmax(axis=1), present.shape[1] - 1 - present[:, ::-1].argmax(axis=1)

    @cached_property
    def extremes(self) -> tuple[Array, Array]:
        rows = np.arange(len(self))
        return self.values[rows, self.span[0]], self.values[rows, self.span[1]]

    @cached_property
    def quartiles(self) -> Array:
        return take(self.values, self._columns_at(np.array([0.25, 0.5, 0.75]))).T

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
        _invert_within(self.cumulative, np.interp([sizes, -sizes], edges, np.arange(edges.size)), level, places)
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
        cuts[:, 0], cuts[:, -1] = self.span[0], self.span[1] + 1
        cuts[:, 1:-2] = self._columns_at(_levels(count - 1), nearest_bound=True)
        # A cell across zero would hide a cusp there, or the gap between two tails.
        cuts[:, -2] = np.minimum(np.maximum(self._negatives, cuts[:, 0]), cuts[:, -1])
        cuts.sort()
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
        _merge(plain(self.values), plain(self.weights), plain(cuts), edges, weights, means)
        return replace(self, values=means, weights=weights, edges=edges)

    @cached_property
    def condensed(self) -> "Sample":
        """A stand-in that is quick to evaluate a model on: a long raw sample in fine bins, any other as it is."""
        is_long = not self.coarse and self.weights.shape[1] > 4 * CONDENSED_SIZE
        return replace(self.merged(self.cuts(CONDENSED_SIZE)), fine=True) if is_long else self

    @cached_property
    def _negatives(self) -> Array:
        return (self.values < 0).argmin(axis=1) + (self.values[:, -1] < 0) * self.values.shape[1]

    def _columns_at(self, levels: Array, nearest_bound: bool = False) -> Array:
        """The column in which each row's cumulative share reaches each of the rising `levels`."""
        columns = np.empty((len(self), levels.size), int)
        _search(self.cumulative, levels, nearest_bound, columns)
        return columns


def take(stack: Array, columns: Array) -> Array:
    """Each row of `stack` at its own `columns`."""
    return stack[np.arange(len(stack))[:, None], columns]


@functools.cache
def _levels(count: int) -> Array:
    """The inner bounds of `count` cells. Two thirds of their spacing is even in probability, one third in log odds."""
    odds = np.linspace(-12, 12, 2001)
    share = 1 / (1 + np.exp(-odds))
    progress = (2 * share + (odds + 12) / 24) / 3
    return 1 / (1 + np.exp(-np.interp(np.arange(1, count) / count, progress, odds)))


@kernel
def _accumulate(weights: Array, out: Array) -> None:
    for row in range(len(weights)):
        out[row, 0] = total = 0.0
        for at in range(weights.shape[1]):
            total += weights[row, at]
            out[row, at + 1] = total


@kernel
def _search(cumulative: Array, levels: Array, nearest_bound: bool, out: Array) -> None:
    for row in range(len(out)):
        below, at = cumulative[row], 0
        for i in range(levels.size):
            wanted = levels[i] * below[-1]
            for stride in (256, 8, 1):
                while at + stride < below.size - 1 and below[at + stride] < wanted:
                    at += stride
            out[row, i] = at + (nearest_bound and below[at] + below[at + 1] < 2 * wanted)


@kernel(reorder=True)
def _merge(values: Array, weights: Array, cuts: Array, edges: Array, sums: Array, means: Array) -> None:
    for row in range(len(cuts)):
        for cell in range(cuts.shape[1] - 1):
            weight = moment = 0.0
            for at in range(np.uint64(cuts[row, cell]), np.uint64(cuts[row, cell + 1])):
                weight += weights[row, at]
                moment += weights[row, at] * values[row, at]
            low, high = edges[row, cell], edges[row, cell + 1]
            sums[row, cell], means[row, cell] = weight, min(max(moment / weight, low), high) if weight > 0 else high


@kernel
def _invert_within(cumulative: Array, columns: Array, level: float, out: Array) -> None:
    """The place along the widening pairs of fractional `columns` at which they hold `level` of each row's weight."""
    for row in range(len(out)):
        below, before = cumulative[row], 0.0
        for i in range(columns.shape[1]):
            within = _at(below, columns[0, i]) - _at(below, columns[1, i]) - level * below[-1]
            out[row] = i - within / (within - before) if within > before else i
            if within >= 0:
                break
            before = within


@kernel
def _at(row: Array, column: float) -> float:
    whole = min(int(column), row.size - 2)
    return row[whole] + (column - whole) * (row[whole + 1] - row[whole])
