"""P-values and standard errors for correlated values, from how their units differ: a map's tiles, or scenes.

docs/intervals.md derives the method and gives its measured level and coverage.
"""

from dataclasses import replace

import numpy as np

from scenefit.stats import cdf_gap, likelihood, variance
from scenefit.stats.evidence import Evidence, in_reported_units, reported, shortened
from scenefit.stats.histogram import Histogram
from scenefit.stats.likelihood import Model
from scenefit.stats.parameters import Params, covered
from scenefit.stats.split import Split, wide_bins
from scenefit.stats.variance import Layout
from scenefit.tables import Array

FEWEST_UNITS = 4.5
"""In effective units: five scenes of like size will do, and five of which one has most of the pixels will not."""
SMOOTHEST = 2 / 3
"""The most `Split.smoothness` at which errors hold: that of a Gaussian field about six correlation lengths across."""

FEW_SCENES = "too few independent scenes for a p-value or standard errors"
FEW_TILES = "the values lie in too few tiles for a p-value or standard errors"
TOO_SMOOTH = "the map is too few correlation lengths across for a p-value or standard errors"


def too_few(layout: Layout) -> str:
    """Why there is no evidence, if units that lie so are too few."""
    return FEW_SCENES if layout is None else FEW_TILES


def doubts(split: Split) -> Array:
    """For each row, why no p-value or standard error would be honest. Empty where they would be."""
    reasons = np.full(len(split.share), "", object)
    if split.layout is not None:
        reasons[split.smoothness > SMOOTHEST] = TOO_SMOOTH
    reasons[variance.effective_units(split.share) < FEWEST_UNITS] = too_few(split.layout)
    return reasons


def evidence(split: Split, family: Model, replicates: Params) -> Evidence:
    """Test a family, and give the standard errors of a fit.

    Parameters
    ----------
    split : Split
        The values by unit.
    family : Model
        The family at its maximum likelihood fit.
    replicates : dict of ndarray of shape (rows, replicates)
        For each reported quantity, from `sandwich` or `jackknife`. They give the standard errors. The test uses
        `split.replicates`, which are those of the cells' shares.
    """
    notes = doubts(split)
    honest = notes == ""
    stderr, units = standard_errors(split, replicates)
    p_value, *errors = shortened(np.where(honest, [cdf_gap.p_value(split, family), *stderr.values()], np.nan))
    return Evidence(p_value, dict(zip(stderr, errors, strict=True)), shortened(units), notes.tolist())


def standard_errors(split: Split, replicates: Params) -> tuple[Params, Array]:
    """Each quantity's standard error, and the number of independent units that they rest on.

    That number is one more than the degrees of freedom, as it is for the mean of independent values.
    """
    if not replicates:
        return {}, variance.effective_units(split.share)
    found = variance.variance(np.array(list(replicates.values())) ** 2, split.share, split.layout)
    return dict(zip(replicates, np.sqrt(found.value), strict=True)), variance.common_freedom(found.freedom) + 1


def sandwich(split: Split, model: Model) -> Params:
    """The replicates of each quantity that maximum likelihood reports: (rows, replicates).

    The estimate's error is the sum over cells of a value's pull there times the error in the cell's share. The pull
    is the influence function: the inverse curvature times the score. Squaring these replicates therefore gives the
    sandwich, inverse curvature × variance of the score × inverse curvature.
    """
    if not model.distribution.estimated:
        return {}
    pulls = likelihood.influence(model, split.cells).astype(np.float32)  # (rows, parameters, cells)
    return in_reported_units(model, pulls @ split.replicates)


def jackknife(histogram: Histogram, rows: Array, model: Model) -> Params:
    """The same for any other estimator, from how far the estimate moves when each unit in turn is left out.

    `rows` is a boolean mask of the histogram's rows. The estimate is made anew each time, not to first order, and it
    gets no allowance for smoothness as the replicates of a `Split` do.
    """
    distribution, bins = model.distribution, wide_bins(histogram.sample)
    parts, shares = [], []
    for row in np.flatnonzero(rows):
        by_unit, zeros = histogram.units.counts[row].T.astype(float), histogram.units.zeros[row]
        # A stack with one row for each unit, which holds all values but that unit's.
        others = replace(bins.rows(np.full(len(by_unit), row)), weights=by_unit.sum(axis=0) - by_unit)
        others = covered(distribution.parameters, others.with_zeros(zeros.sum() - zeros))
        estimates = reported(model, distribution.estimate(others))

        sizes = by_unit.sum(axis=1) + zeros
        present = sizes > 0
        without_each = np.array(list(estimates.values()))  # (quantities, units)
        moves = without_each[:, present].mean(axis=1, keepdims=True) - without_each
        # Leaving out one of m units moves the estimate by m / (m - 1) times that unit's part in its error.
        parts.append(moves * present * (1 - 1 / present.sum()))
        shares.append(sizes / sizes.sum())
    found = variance.replicates(np.array(parts), np.array(shares), histogram.units.layout)
    return dict(zip(estimates, found.transpose(1, 0, 2), strict=True))
