"""The search for where a power law begins, and the bootstraps that allow for it.

Each distinct magnitude is tried as x_min. The one wins whose fitted law is nearest to the values from there on, by
the Kolmogorov-Smirnov distance.

References
----------
.. [1] Clauset, A., Shalizi, C. R. and Newman, M. E. J. (2009). Power-law distributions in empirical data. SIAM Review,
   51, 661–703.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from scenefit import Array
from scenefit.jit import kernel, plain
from scenefit.stats.fitting import FEWEST_VALUES
from scenefit.stats.sample import Sample

FEWEST_DISTINCT = 3
"""One exponent can match the shares of two distinct values exactly, so such a tail would always win."""
RUNS, RUNS_IF_LONG, LONG = 1000, 200, 50_000
"""The samples that each bootstrap draws. It draws fewer if the values have more than `LONG` distinct magnitudes."""
PASSES = (8**6, 8**5, 8**4, 8**3, 8**2, 8, 1)
"""The strides of the passes over the candidates."""
GOLDEN = (math.sqrt(5) - 1) / 2


class Tail(NamedTuple):
    """The outcome of a search. All are NaN if there are too few values to search."""

    start: float
    """The least magnitude in the tail, or the lower end of the interval that it stands for."""
    delta: float
    distance: float


@dataclass(frozen=True)
class Magnitudes:
    """The positive magnitudes of some values, ascending, as cells.

    Parameters
    ----------
    low : ndarray
        The lower end of the interval that each cell stands for. For an exact value, that value.
    values, counts : ndarray
        Each cell's magnitude, and its number of values.
    others : float
        How many values cannot be in a tail: zeros, and those within the noise floor.
    discrete : bool
        Whether the values are whole numbers, for the discrete law. The cell of k is then from k − ½ to k + ½.
    """

    low: Array
    values: Array
    counts: Array
    others: float
    discrete: bool

    @classmethod
    def of(cls, sample: Sample, row: int, discrete: bool) -> "Magnitudes":
        """Take one row of a sample."""
        weights = sample.weights[row]
        values = np.abs(sample.values[row])
        low = values if sample.edges is None else np.maximum(sample.edges[row, :-1], -sample.edges[row, 1:])
        kept = np.flatnonzero((weights > 0) & (low > 0) & ~sample.censored[row])
        starts, cell = np.unique(low[kept], return_inverse=True)
        counts = np.bincount(cell, weights[kept], starts.size)
        means = starts if low is values else np.bincount(cell, (weights * values)[kept], starts.size) / counts
        return cls(starts, means, counts, max(sample.n[row] - counts.sum(), 0), discrete)

    def search(self) -> Tail:
        """Find the tail that is nearest to a power law."""
        return Tail(*_search(plain(self.low), plain(self.values), plain(self.counts), self.discrete))

    def resampled(self, rng: np.random.Generator, size: int, below: float = math.inf) -> "Magnitudes":
        """Draw `size` of the values that lie `below` a magnitude, with replacement."""
        shares = np.append(self.counts[self.low < below], self.others)
        counts = rng.multinomial(size, shares / shares.sum()) if size else np.zeros(shares.size)
        drawn = np.flatnonzero(counts[:-1])
        return Magnitudes(self.low[drawn], self.values[drawn], counts[drawn].astype(float), counts[-1], self.discrete)

    def followed_by(self, draws: Array, half_step: float) -> "Magnitudes":
        """Append larger `draws`, each of which stands for an interval that begins a `half_step` below it."""
        values, counts = np.unique(draws, return_counts=True)
        return replace(
            self,
            low=np.append(self.low, values - half_step),
            values=np.append(self.values, values),
            counts=np.append(self.counts, counts),
        )


def p_value(observed: Magnitudes, draw: Callable[[int], Array], rng: np.random.Generator) -> float:
    """The share of samples with a true power-law tail in which the search ends at least as far from one.

    Below x_min, such a sample repeats the `observed` values. Above it, `draw` gives so many from the fitted law.
    """
    tail = observed.search()
    n, n_tail = round(observed.counts.sum() + observed.others), observed.counts[observed.low >= tail.start].sum()
    step = 2 * float(observed.values[0] - observed.low[0])
    distances = []
    for size in rng.binomial(n, n_tail / n, _runs(observed)):
        body, draws = observed.resampled(rng, n - size, below=tail.start), draw(size)
        if step:  # The draws are rounded as the values were.
            draws = tail.start + step * (np.floor((draws - tail.start) / step) + 0.5)
        distances.append(body.followed_by(draws, step / 2).search().distance)
    searched = np.array(distances)[np.isfinite(distances)]
    return float((1 + np.count_nonzero(searched >= tail.distance)) / (1 + searched.size))


def standard_errors(observed: Magnitudes, rng: np.random.Generator) -> tuple[float, float]:
    """How much x_min and the exponent vary when the values are resampled and the search is run again."""
    n = round(observed.counts.sum() + observed.others)
    tails = np.array([observed.resampled(rng, n).search() for _ in range(_runs(observed))])
    starts, deltas, _ = tails[np.isfinite(tails).all(axis=1)].T
    return float(starts.std(ddof=1)), float(deltas.std(ddof=1))


def _runs(observed: Magnitudes) -> int:
    return RUNS if observed.counts.size <= LONG else RUNS_IF_LONG


@kernel
def _search(low: Array, values: Array, counts: Array, discrete: bool) -> tuple[float, float, float]:
    """The start, exponent and distance of the best tail.

    Measuring every candidate in full would take time as the square of the cells. But a candidate has lost as soon as
    one of its gaps exceeds the best distance so far. So sparse passes over the candidates come first, to set a high
    bar, and each candidate is first tried at the cell that put its neighbour out. The winner is the same.
    """
    from_here = np.cumsum(counts[::-1])[::-1]
    logs_from_here = np.cumsum((counts * np.log(values))[::-1])[::-1]
    candidates = min(int(np.count_nonzero(from_here >= FEWEST_VALUES)), low.size - FEWEST_DISTINCT + 1)
    best, best_delta, best_distance, widest = -1, math.nan, math.inf, 0
    for stride in PASSES:
        for first in range(0, candidates, stride):
            x_min = low[first] + 0.5 if discrete else low[first]
            mean_log = logs_from_here[first] / from_here[first] - math.log(x_min)
            if first == best or not mean_log > 0:  # The values may differ only in their last digits.
                continue
            delta = _discrete_exponent(mean_log, x_min) if discrete else 1 / mean_log
            distance, widest = _distance(low, from_here, first, delta, discrete, max(widest, first), best_distance)
            if distance < best_distance or (distance == best_distance and first < best):
                best, best_delta, best_distance = first, delta, distance
    return (low[best], best_delta, best_distance) if best >= 0 else (math.nan, math.nan, math.nan)


@kernel
def _distance(
    low: Array, from_here: Array, first: int, delta: float, discrete: bool, cell: int, enough: float
) -> tuple[float, int]:
    """The widest gap between the tail from the cell `first` and its law, and where it lies.

    The cells are taken in a scattered order from `cell` on, until a gap is more than `enough`. As in the authors'
    program for continuous values, the cdfs are compared just below each value.
    """
    cells, stride, distance, widest = low.size - first, 0, 0.0, cell
    for _ in range(cells):
        gap = abs(from_here[cell] / from_here[first] - _beyond(low[cell], low[first], delta, discrete))
        if gap > distance:
            distance, widest = gap, cell
            if distance > enough:
                break
        stride = stride or _scattering_stride(cells)
        cell = first + (cell - first + stride) % cells
    return distance, widest


@kernel
def _scattering_stride(count: int) -> int:
    """A stride that visits each of `count` places once, and spreads its first visits evenly."""
    stride = max(int(GOLDEN * count), 1)
    while math.gcd(stride, count) > 1:
        stride += 1
    return stride


@kernel
def _beyond(edge: float, start: float, delta: float, discrete: bool) -> float:
    """The chance of a magnitude beyond an `edge`, for a tail that begins at the edge `start`."""
    if not discrete:
        return float((edge / start) ** -delta)
    return math.exp(log_zeta(delta + 1, edge + 0.5) - log_zeta(delta + 1, start + 0.5))


@kernel
def _discrete_exponent(mean_log: float, x_min: float) -> float:
    """The likeliest δ of the discrete law, given the mean of log(x / x_min), by Newton's method on differences."""
    delta = 1 / (mean_log + math.log(x_min / (x_min - 0.5)))  # The continuous law's, from half a step earlier.
    for _ in range(50):
        step = 1e-4 * delta
        before = _log_relative_zeta(1 + delta - step, x_min)
        here, after = _log_relative_zeta(1 + delta, x_min), _log_relative_zeta(1 + delta + step, x_min)
        change = -(mean_log + (after - before) / (2 * step)) * step**2 / (after - 2 * here + before)
        delta = min(max(delta + change, delta / 2), delta * 2)
        if abs(change) < 1e-6 * delta:
            break
    return delta


@kernel
def log_zeta(power: float, first: float) -> float:
    """The log of Hurwitz's zeta function, Σ k^−power over k = first, first + 1, and so on. SciPy's underflows."""
    return _log_relative_zeta(power, first) - power * math.log(first)


@kernel
def log_zetas(powers: Array, firsts: Array) -> Array:
    """`log_zeta` along two flat arrays."""
    return np.array([log_zeta(powers[i], firsts[i]) for i in range(powers.size)], np.float64)


@kernel
def _log_relative_zeta(power: float, first: float) -> float:
    """The same with each term divided by the first: a few terms, and the Euler-Maclaurin formula for the rest."""
    total, k, term = 0.0, first, 1.0
    while k < 4 * (power + 4) and term > 1e-17:  # From there on, the formula is good to about 1e-11.
        total, k = total + term, k + 1
        term = (k / first) ** -power
    second = (power + 1) * (power + 2) / k**2
    third = second * (power + 3) * (power + 4) / k**2
    return math.log(total + term * (k / (power - 1) + 0.5 + power / k * (1 / 12 - second / 720 + third / 30240)))
