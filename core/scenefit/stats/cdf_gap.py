"""The test of a family on correlated values: is the gap between the observed cdf and the fitted one more than noise?

The gap is weighted as in the Anderson-Darling statistic, what a change of parameters would explain is taken out, and
the rest is parted into skew and tails. These steps are linear, so the same steps, done to each replicate of the cdf's
error, show what chance alone would leave. docs/intervals.md derives the test.

The kernels work on one row of a stack at a time, in a table that has a line for each edge between cells. Its first
column is the gap, and the others are the replicates.
"""

import numpy as np
from scipy import special

from scenefit.jit import kernel, plain
from scenefit.stats import anderson_darling, variance
from scenefit.stats.likelihood import Model
from scenefit.stats.split import Split
from scenefit.tables import Array

LEAST_CDF_VARIANCE = 0.01
"""A² weighs a gap by 1 / (F (1 - F)). Few units reach the far tails, so their weight stops growing at about F = 1%."""
SKEW, TAILS = 0, 1
"""The two halves of the test, as indices."""

# Each of these is a ratio of squared lengths, below which what is left is taken for rounding error.
_NOTHING_LEFT = 1e-8
"""The noise that the parameters leave, over all the noise. The table is float32, whose error is near 1e-14 of that."""
_EMPTY_HALF = 1e-4
"""One half's noise, over that of both."""
_NO_NEW_AXIS = 1e-10
"""The part of a parameter's slopes that earlier parameters do not explain, over the whole."""


def p_value(split: Split, family: Model) -> Array:
    """Test a `family`, given at its maximum likelihood fit, on each row of `split`."""
    assert split.cells.edges is not None
    # At the inner edges: the fitted cdf (rows, edges), and its slope in each parameter (rows, edges, parameters).
    cdf, slopes = anderson_darling.linearised(family, split.cells.edges[:, 1:-1])
    # A² weighs squared gaps, so the gaps themselves take the root.
    weights = np.sqrt(anderson_darling.edge_weights(cdf, LEAST_CDF_VARIANCE))
    units, tiled = variance.effective_units(split.share), split.layout is not None
    ratio, dimensions, freedom = _f_ratios(split.observed, split.replicates, cdf, plain(slopes), weights, units, tiled)
    # The upper tail of F. The gap is like a χ² of `dimensions` terms, and the noise is like a mean of `freedom` such.
    p_skew, p_tails = special.fdtrc(dimensions, dimensions * freedom, ratio)

    least = np.minimum(p_skew, p_tails)
    p_values = least * (2 - least)  # Šidák's allowance for two tests, 1 - (1 - p)².
    if split.cells.symmetric is not None:  # These rows can have no skew.
        p_values = np.where(split.cells.symmetric, p_tails, p_values)
    return p_values


@kernel
def _f_ratios(
    observed: Array, replicates: Array, cdf: Array, slopes: Array, weights: Array, units: Array, tiled: bool
) -> tuple[Array, Array, Array]:
    """The gap's squared length over what chance would give, its dimensions, and the freedom of that noise's estimate.

    Each has the shape (skew or tails, rows). The ratio is NaN where there is nothing to test.
    """
    (rows, edges), columns = cdf.shape, 1 + replicates.shape[2]
    ratio, dimensions, freedom, noise = np.empty((2, rows)), np.empty((2, rows)), np.empty((2, rows)), np.empty(2)
    table, halves = np.empty((edges, columns), np.float32), np.empty((2, (edges + 1) // 2, columns), np.float32)
    for row in range(rows):
        _fill(table, observed[row], replicates[row], cdf[row], weights[row])
        noise_at_first = _squared_lengths(table)[1:].mean()
        _take_out(table, _orthonormal(slopes[row], weights[row]))
        _pair_edges(table, halves)

        for half in (SKEW, TAILS):
            squares = _squared_lengths(halves[half])
            ratio[half, row] = squares[0]  # The gap's. It is divided below, once the noise of both halves is known.
            noise[half], freedom[half, row] = variance.of_one(squares[1:], units[row], tiled)
            # Of tiles, the slow cosines decide the variance, and so it is their shape that counts.
            dimensions[half, row] = _dimensions(halves[half], min(variance.SLOW, columns - 1) if tiled else columns - 1)

        # With no more distinct values than parameters, any gap is explained and nothing is left to test.
        all_noise = noise[SKEW] + noise[TAILS]
        testable = all_noise >= _NOTHING_LEFT * noise_at_first
        for half in (SKEW, TAILS):
            # If the parameters explain all of one half, its gap and its noise are mere rounding error.
            ratio[half, row] /= max(noise[half], _EMPTY_HALF * all_noise) if testable else np.nan
    return ratio, dimensions, freedom


@kernel
def _fill(table: Array, observed: Array, replicates: Array, cdf: Array, weights: Array) -> None:
    """Add up the cells below each edge, which turns shares into a cdf, and weigh the edges."""
    below, errors_below = 0.0, np.zeros(replicates.shape[1], np.float32)
    for edge in range(len(table)):
        weight = np.float32(weights[edge])
        below += observed[edge]
        table[edge, 0] = weight * (below - cdf[edge])
        for i in range(errors_below.size):
            errors_below[i] += replicates[edge, i]
            table[edge, 1 + i] = weight * errors_below[i]


@kernel(reorder=True)
def _orthonormal(slopes: Array, weights: Array) -> Array:
    """Orthonormal axes (parameters, edges) for all that the parameters can do to the weighted cdf, by Gram-Schmidt.

    A parameter that is held, or that adds nothing to those before it, gets an axis of zeros.
    """
    edges, parameters = slopes.shape
    axes = np.empty((parameters, edges))
    for i in range(parameters):
        for edge in range(edges):
            axes[i, edge] = weights[edge] * slopes[edge, i] if np.isfinite(slopes[edge, i]) else 0.0
        at_first = _inner(axes, i, i)
        for earlier in range(i):
            overlap = _inner(axes, i, earlier)
            for edge in range(edges):
                axes[i, edge] -= overlap * axes[earlier, edge]
        left = _inner(axes, i, i)
        scale = 1 / np.sqrt(left) if left > _NO_NEW_AXIS * at_first else 0.0
        for edge in range(edges):
            axes[i, edge] *= scale
    return axes


@kernel(reorder=True)
def _inner(vectors: Array, first: int, second: int) -> float:
    """The inner product of two rows of `vectors`. Numba's `np.dot` would call BLAS for a few dozen numbers."""
    total = 0.0
    for i in range(vectors.shape[1]):
        total += vectors[first, i] * vectors[second, i]
    return total


@kernel(fuse=True)
def _take_out(table: Array, axes: Array) -> None:
    """Leave of each column only what the orthonormal `axes` cannot explain: its residual by least squares."""
    edges, columns = table.shape
    along = np.empty(columns, np.float32)
    for axis in axes:
        along[:] = 0
        for edge in range(edges):
            part = np.float32(axis[edge])
            for column in range(columns):
                along[column] += part * table[edge, column]
        for edge in range(edges):
            part = np.float32(axis[edge])
            for column in range(columns):
                table[edge, column] -= part * along[column]


@kernel
def _pair_edges(table: Array, halves: Array) -> None:
    """Add each edge to its mirror image about the median, for the skew, and subtract it, for the tails.

    A wrong skew moves the cdf the same way at both, and wrong tails move it in opposite ways. The two are tested apart
    because in a smooth map the skew is far noisier, and in one sum it would drown the tails.

    The cuts lie at about the same shares from either end, so edges are paired by their order. An inexact pair only
    blurs the two halves, since the replicates are paired as the gap is.
    """
    edges, columns = table.shape
    for edge in range(halves.shape[1]):
        mirror = edges - 1 - edge
        for column in range(columns):
            halves[SKEW, edge, column] = table[edge, column] + table[mirror, column]
        for column in range(columns):
            halves[TAILS, edge, column] = table[edge, column] - table[mirror, column]


@kernel(fuse=True)
def _squared_lengths(table: Array) -> Array:
    """The sum of squares of each column: the gap's first, and then each replicate's."""
    squares = np.zeros(table.shape[1], np.float32)
    for line in range(len(table)):
        for column in range(squares.size):
            squares[column] += table[line, column] * table[line, column]
    return squares


@kernel(reorder=True)
def _dimensions(table: Array, count: int) -> float:
    """The degrees of freedom of the χ² that a replicate's squared length resembles, by the first `count` of them.

    Gaps at nearby edges move together, so this is far less than the number of edges. It is tr(C)² / tr(C²) for their
    covariance C (Satterthwaite 1946), and the matrix of the replicates' inner products has the same two traces.
    """
    trace = trace_of_square = 0.0
    for first in range(1, count + 1):  # Column 0 is the gap.
        for second in range(1, first + 1):
            product = np.float32(0)
            for line in range(len(table)):
                product += table[line, first] * table[line, second]
            trace += float(product) if first == second else 0.0
            # The matrix is symmetric, so a product off its diagonal counts twice.
            trace_of_square += (1 if first == second else 2) * float(np.float64(product) ** 2)
    return max(trace**2 / trace_of_square, 1.0) if trace_of_square > 0 else 1.0
