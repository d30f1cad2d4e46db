"""The test of a family on correlated values: is the gap between the observed cdf and the fitted one more than noise?

The gap is weighted as in the Anderson-Darling statistic, what a change of parameters would explain is taken out, and
the rest is parted into skew and tails. These steps are linear, so they make one matrix. That matrix times each
replicate of the cdf's error shows what chance alone would leave.
"""

import functools

import numpy as np
from scipy import special

from scenefit.stats import anderson_darling, variance
from scenefit.stats.likelihood import Model
from scenefit.stats.split import Split
from scenefit.tables import Array

LEAST_CDF_VARIANCE = 0.01
"""A² weighs a gap by 1 / (F (1 - F)). Few units reach the far tails, so their weight stops growing at about F = 1%."""


def p_value(split: Split, family: Model) -> Array:
    """Test a `family`, given at its maximum likelihood fit, on each row of `split`."""
    assert split.cells.edges is not None
    cdf, slopes = anderson_darling.linearised(family, split.cells.edges[:, 1:-1])
    weights = np.sqrt(anderson_darling.edge_weights(cdf, LEAST_CDF_VARIANCE))
    steps = _steps(weights, slopes)

    # Both get the shape (skew or tails, rows, pairs of edges, columns). The gap has one column.
    gap = _by_half(steps @ (split.cdf - cdf).astype(np.float32)[..., None])
    replicates = _by_half(steps @ split.cdf_replicates)
    noise = variance.variance(np.einsum("hrpc,hrpc->hrc", replicates, replicates), split.share, split.layout)
    all_noise = noise.value.sum(axis=0)

    # If the parameters explain all of one half, its gap and its noise are mere rounding error and must not be compared.
    ratio = np.einsum("hrpc,hrpc->hr", gap, gap) / np.maximum(noise.value, 1e-4 * all_noise)
    # Of tiles, the slow cosines decide the variance, and so it is their shape that counts.
    dimensions = _dimensions(replicates if split.layout is None else replicates[..., : variance.SLOW])
    p_skew, p_tails = special.fdtrc(dimensions, dimensions * noise.freedom, ratio)

    least = np.minimum(p_skew, p_tails)
    p_values = least * (2 - least)  # Šidák's allowance for two tests, 1 - (1 - p)².
    if split.cells.symmetric is not None:  # These rows can have no skew.
        p_values = np.where(split.cells.symmetric, p_tails, p_values)

    # With no more distinct values than parameters, any gap is explained and nothing is left to test.
    noise_before_steps = np.vecdot(weights**2, split.cdf_variance)
    return np.where(all_noise < 1e-8 * noise_before_steps, np.nan, p_values)


def _steps(weights: Array, slopes: Array) -> Array:
    """For each row, the matrix that weighs a gap, takes out what the parameters explain, and pairs the edges.

    A change of parameters moves the cdf along its `slopes`. So what they explain of a gap is its least squares fit by
    those, which is ``slopes @ solver @ gap``.
    """
    slopes = np.where(np.isfinite(slopes), slopes, 0) * weights[..., None]
    slopes /= np.maximum(np.sqrt(np.vecdot(slopes.mT, slopes.mT))[:, None], 1e-30)
    ridge = 1e-10 * np.eye(slopes.shape[2])  # A parameter that is held has no slope.
    solver = np.linalg.inv(slopes.mT @ slopes + ridge) @ slopes.mT

    pairing = _pairing(weights.shape[1])
    steps = pairing - (pairing @ slopes.astype(np.float32)) @ solver.astype(np.float32)
    steps *= weights[:, None].astype(np.float32)
    return steps


@functools.cache
def _pairing(edges: int) -> Array:
    """The matrix that adds each edge to its mirror image about the median, above the one that subtracts it.

    A wrong skew moves the cdf the same way at both, and wrong tails move it in opposite ways. The two are tested apart
    because in a smooth map the skew is far noisier, and in one sum it would drown the tails.
    """
    lower = np.eye(edges, dtype=np.float32)[: (edges + 1) // 2]
    upper = lower[:, ::-1]
    return np.concatenate([lower + upper, lower - upper])


def _by_half(paired: Array) -> Array:
    """Give the two halves of what `_pairing` makes an axis of their own, in front."""
    rows, _, columns = paired.shape
    return paired.reshape(rows, 2, -1, columns).swapaxes(0, 1)


def _dimensions(replicates: Array) -> Array:
    """The degrees of freedom of the χ² that the squared length of such columns resembles (Satterthwaite 1946).

    Gaps at nearby edges move together, so this is far less than the number of edges. It is tr(C)² / tr(C²) for their
    covariance C, and the matrix of the columns' inner products has the same two traces.
    """
    products = (replicates.mT @ replicates).astype(float)
    return np.fmax(np.einsum("...ii", products) ** 2 / np.einsum("...ij,...ij", products, products), 1)
