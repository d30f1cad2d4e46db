"""P-values and standard errors for correlated values, from how their units differ: a map's tiles, or scenes.

docs/intervals.md derives the method and gives its measured level and coverage.
"""

from dataclasses import replace

import numpy as np
from scipy import special

from scenefit.stats import anderson_darling, likelihood, variance
from scenefit.stats.evidence import Evidence, in_reported_units, reported
from scenefit.stats.grid import Grid
from scenefit.stats.histogram import Histogram, Units
from scenefit.stats.likelihood import Model
from scenefit.stats.parameters import Params, covered
from scenefit.stats.split import Split, layout_of
from scenefit.stats.variance import FEWEST_UNITS
from scenefit.tables import Array

SMOOTHEST = 2 / 3
"""The most `Split.smoothness` at which errors hold: that of a Gaussian field about six correlation lengths across."""
LEAST_CDF_VARIANCE = 0.01
"""A² weighs a gap by 1 / (F (1 - F)). Few units reach the far tails, so their weight stops growing at about F = 1%."""

FEW_SCENES = "too few independent scenes for a p-value or standard errors"
FEW_TILES = "the values lie in too few tiles for a p-value or standard errors"
TOO_SMOOTH = "the map is too few correlation lengths across for a p-value or standard errors"


def too_few(units: Units) -> str:
    """Why there is no evidence, if the units turn out to be too few."""
    return FEW_SCENES if layout_of(units) is None else FEW_TILES


def doubts(split: Split) -> Array:
    """For each row, why no p-value or standard error would be honest. Empty where they would be."""
    reasons = np.full(len(split.share), "", object)
    if split.layout is not None:
        reasons[split.smoothness > SMOOTHEST] = TOO_SMOOTH
    enough = variance.effective_units(split.share) >= FEWEST_UNITS
    reasons[~enough] = FEW_SCENES if split.layout is None else FEW_TILES
    return reasons


def evidence(split: Split, family: Model, replicates: Params, reason: str = "") -> Evidence:
    """Test a family, and give the standard errors of a fit.

    Parameters
    ----------
    split : Split
        The values by unit.
    family : Model
        The family at its maximum likelihood fit.
    replicates : dict of ndarray
        For each reported quantity, from `sandwich` or `jackknife`.
    """
    notes = doubts(split)
    honest = notes == ""
    found = variance.variance(np.array(list(replicates.values())) ** 2, split.share, split.layout)
    stderr = dict(zip(replicates, np.where(honest, np.sqrt(found.value), np.nan), strict=True))
    p_values = np.where(honest, p_value(split, family), np.nan)
    return Evidence(p_values, stderr, _common_freedom(found.freedom) + 1, notes.tolist())


def sandwich(split: Split, model: Model) -> Params:
    """The replicates of each quantity that maximum likelihood reports: (rows, replicates).

    The estimate's error is the sum over cells of a value's pull there times the error in the cell's share.
    """
    pulls = likelihood.influence(model, split.cells).astype(np.float32)
    return in_reported_units(model, pulls @ split.replicates)


def jackknife(histogram: Histogram, rows: Array, model: Model) -> Params:
    """The same for any other estimator, from how far the estimate moves when each unit in turn is left out."""
    distribution, all_parts, shares = model.distribution, [], []
    wide_bounds = np.arange(0, histogram.edges.size, Grid.MERGED)
    for row in np.flatnonzero(rows):
        by_unit, zeros = histogram.units.counts[row].T.astype(float), histogram.units.zeros[row]
        wide_bins = histogram.sample.rows(np.array([row])).merged(wide_bounds[None])
        # A stack with one row for each unit, which holds all values but that unit's.
        others = replace(wide_bins.rows(np.zeros(len(by_unit), int)), weights=by_unit.sum(axis=0) - by_unit)
        others = covered(distribution.parameters, others.with_zeros(zeros.sum() - zeros))
        estimates = reported(model, distribution.estimate(others))

        sizes = by_unit.sum(axis=1) + zeros
        present = sizes > 0
        without_each = np.array(list(estimates.values()))
        moves = without_each[:, present].mean(axis=1, keepdims=True) - without_each
        # Leaving out one of m units moves the estimate by m / (m - 1) times that unit's part in its error.
        all_parts.append(moves * present * (1 - 1 / present.sum()))
        shares.append(sizes / sizes.sum())
    found = variance.replicates(np.array(all_parts), np.array(shares), layout_of(histogram.units))
    return dict(zip(estimates, found.transpose(1, 0, 2), strict=True))


def p_value(split: Split, family: Model) -> Array:
    """Test whether the gap between the observed cdf and the family's is larger than its own sampling noise."""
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


def _common_freedom(freedom: Array) -> Array:
    """One number of degrees of freedom a row, from those of each quantity: (quantities, rows).

    Each is a noisy reading of how alike the tiles are. Their harmonic mean is steadier, and leans to the least.
    """
    known = np.isfinite(freedom)
    return known.sum(axis=0) / np.where(known, 1 / freedom, 0).sum(axis=0)
