"""The test of a family on correlated values: is the gap between the observed cdf and the fitted one more than noise?

The gap is weighted as in the Anderson-Darling statistic, and what a change of parameters would explain is taken out.
Both steps are linear. So the same steps, done to each replicate of the cdf's error, show what chance alone would leave.
"""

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
    weight = np.sqrt(anderson_darling.edge_weights(cdf, LEAST_CDF_VARIANCE))[..., None]

    # The gap goes in front of its replicates, so that each step treats them alike: (rows, edges, 1 + replicates).
    gaps = np.concatenate([(split.cdf - cdf)[..., None], split.cdf_replicates], axis=2, dtype=np.float32)
    gaps *= weight.astype(np.float32)
    noise_before = _sum_of_squares(gaps[..., 1:])
    gaps -= _explained_by(slopes * weight, gaps)
    noise_left = _sum_of_squares(gaps[..., 1:])

    # Pair each edge with its mirror image about the median. A wrong skew moves the cdf the same way at both, and
    # wrong tails move it in opposite ways. In a smooth map the skew is far noisier, and would drown the tails.
    pairs = (gaps.shape[1] + 1) // 2
    lower, upper = gaps[:, :pairs], gaps[:, ::-1][:, :pairs]
    p_skew, p_tails = _f_test(np.array([lower + upper, lower - upper]), split, 1e-4 * noise_left)
    either = np.minimum(p_skew, p_tails)
    p_values = either * (2 - either)  # Šidák's allowance for two tests, 1 - (1 - p)².
    if split.cells.symmetric is not None:  # These rows can have no skew.
        p_values = np.where(split.cells.symmetric, p_tails, p_values)

    # With no more distinct values than parameters, any gap is explained and nothing is left to test.
    return np.where(noise_left < 1e-8 * noise_before, np.nan, p_values)


def _explained_by(slopes: Array, gaps: Array) -> Array:
    """The part of `gaps` that a change of parameters would close: their least squares fit by the cdf's `slopes`."""
    slopes = np.where(np.isfinite(slopes), slopes, 0)
    slopes /= np.maximum(np.sqrt(np.vecdot(slopes.mT, slopes.mT))[:, None], 1e-30)
    ridge = 1e-10 * np.eye(slopes.shape[2])  # A parameter that is held has no slope.
    solver = np.linalg.solve(slopes.mT @ slopes + ridge, slopes.mT)
    return slopes.astype(np.float32) @ (solver.astype(np.float32) @ gaps)


def _f_test(gaps: Array, split: Split, least_noise: Array) -> Array:
    """The p-value of the squared length of a gap, which stands before its replicates: (..., rows, edges, 1 + those).

    `least_noise` keeps a gap and a noise that are both mere rounding error from being compared.
    """
    squares = np.einsum("...er,...er->...r", gaps, gaps)
    noise = variance.variance(squares[..., 1:], split.share, split.layout)

    # Gaps at nearby edges move together, so the squared length is like a χ² with far fewer degrees of freedom than
    # there are edges. Satterthwaite's (1946) count is tr(C)² / tr(C²), for their covariance C. It is taken from the
    # slow cosines, since those decide the variance. The replicates' inner products have the same traces as C.
    trusted = gaps[..., 1:] if split.layout is None else gaps[..., 1 : 1 + variance.SLOW]
    products = (trusted.mT @ trusted).astype(float)
    dimensions = np.fmax(np.einsum("...ii", products) ** 2 / _sum_of_squares(products), 1)
    ratio = squares[..., 0] / np.maximum(noise.value, least_noise / (gaps.shape[-1] - 1))
    return special.fdtrc(dimensions, dimensions * noise.freedom, ratio)


def _sum_of_squares(stack: Array) -> Array:
    return np.einsum("...ij,...ij->...", stack, stack)
