"""The joint histogram of the two gradients, and the priors that are fitted to it and scored on it.

It is held as `Cells`. A cell's number is ``class * VALUE_CELLS + value_cell``, where the class is that of the known
gradient, and the value is the gradient to predict. Its sums are the count and the sum of the values.
"""

import math
from typing import NamedTuple

import numpy as np

from scenefit import Array
from scenefit.jit import kernel
from scenefit.stats.sample import Sample
from scenefit.tables import Table
from scenefit_builtins.analyses.curves.cells import OCTAVES, Cells, cell_of, lower_edges
from scenefit_builtins.distributions import OneSidedGGD
from scenefit_builtins.features.gradient import Gradient
from scenefit_builtins.prior import RangePrior

CLASS_BITS, VALUE_BITS = 1, 5
"""Two classes an octave, and 32 cells an octave of the value."""
CLASSES, VALUE_CELLS = OCTAVES << CLASS_BITS, OCTAVES << VALUE_BITS
MIN_CLASS_PIXELS = 1000


class Priors(NamedTuple):
    """A prior with a distribution for each class, and its rival with one for all."""

    conditional: RangePrior
    unconditional: RangePrior


def histogram(values: Array, given: Array, pixels: Array) -> Cells:
    """Count the `values` above zero at the boolean `pixels`, by their own cell and the class of `given`."""
    # Only the rows of classes that occur are ever touched, so most of the table takes no memory.
    table, occurs = np.zeros((CLASSES, VALUE_CELLS, 2)), np.zeros(CLASSES, bool)
    _count(values.ravel(), given.ravel(), pixels.ravel(), table, occurs)
    classes, table = np.flatnonzero(occurs), table[occurs]
    row, value_cell = np.nonzero(table[..., 0])
    return Cells((classes[row] * VALUE_CELLS + value_cell).astype(np.int32), table[row, value_cell])


def fit_priors(joint: Cells, feature: Gradient, given: Gradient, min_share: float) -> Priors | None:
    """Fit both priors by maximum likelihood. Returns None if there are too few pixels or a fit fails."""
    if joint.counts.sum() < MIN_CLASS_PIXELS:
        return None
    classes, value_cells = np.divmod(joint.index, VALUE_CELLS)
    first_classes = _merged_classes(np.bincount(classes, joint.counts), min_share)

    # One histogram of the values for each merged class, and a last one of them all, to be fitted as one stack.
    rows = first_classes.searchsorted(classes, "right")
    occupied, columns = np.unique(value_cells, return_inverse=True)
    table = np.zeros((first_classes.size + 2, occupied.size, 2))
    np.add.at(table.reshape(-1, 2), rows * occupied.size + columns, joint.sums)
    table[-1] = table.sum(axis=0)
    counts, sums = table[..., 0], table[..., 1]
    means = np.where(counts > 0, sums / np.maximum(counts, 1), sums[-1] / counts[-1])  # An empty cell still needs one.

    fit = OneSidedGGD().estimate(Sample(means, counts))
    if not (OneSidedGGD.parameters["theta"].contains(fit["theta"]) & (fit["sigma"] > 0)).all():
        return None
    sigma, theta = tuple(fit["sigma"].tolist()), tuple(fit["theta"].tolist())
    edges = tuple(lower_edges(first_classes, CLASS_BITS).tolist())
    return Priors(
        RangePrior(feature=feature, given=given, edges=edges, sigma=sigma[:-1], theta=theta[:-1]),
        RangePrior(feature=feature, given=given, edges=(), sigma=sigma[-1:], theta=theta[-1:]),
    )


def gain_bits(priors: Priors, joint: Cells) -> float:
    """Give the conditional prior's gain in log likelihood over the unconditional one, in bits a pixel."""
    values, given = joint.sums[:, 1] / joint.counts, _class_tops(joint)
    gains = priors.conditional.logpdf(values, given) - priors.unconditional.logpdf(values, given)
    return float(np.average(gains, weights=joint.counts)) / math.log(2)


def prior_table(prior: RangePrior, joint: Cells) -> Table:
    """Give a row for each class of the `prior`, which was fitted to `joint`."""
    from scipy.special import gammaln

    sigma, theta = np.array(prior.sigma), np.array(prior.theta)
    return {
        "lower": [None, *prior.edges],
        "upper": [*prior.edges, None],
        "n": np.bincount(np.searchsorted(prior.edges, _class_tops(joint)), joint.counts).astype(int),
        "sigma": sigma,
        "theta": theta,
        "mean": sigma * np.exp(gammaln(2 / theta) - gammaln(1 / theta)),
        "median": OneSidedGGD().quantile(np.full(sigma.size, 0.5), {"sigma": sigma, "theta": theta}),
    }


@kernel
def _count(values: Array, given: Array, pixels: Array, table: Array, occurs: Array) -> None:
    for i in range(pixels.size):
        if pixels[i] and values[i] > 0:
            class_, value_cell = cell_of(given[i], CLASS_BITS), cell_of(values[i], VALUE_BITS)
            table[class_, value_cell, 0] += 1
            table[class_, value_cell, 1] += values[i]
            occurs[class_] = True


def _merged_classes(counts: Array, min_share: float) -> Array:
    """The first class of each merged run after the first. Merging goes down from the rare, strong gradients."""
    least = max(min_share * counts.sum(), MIN_CLASS_PIXELS)
    in_run, below, first_classes = 0.0, counts.sum(), []
    for class_ in np.flatnonzero(counts)[::-1]:
        in_run += counts[class_]
        below -= counts[class_]
        if in_run >= least and below >= least:
            first_classes.append(class_)
            in_run = 0
    return np.array(first_classes[::-1], int)


def _class_tops(joint: Cells) -> Array:
    """For each cell, a known gradient that lies in its class: the upper edge."""
    return lower_edges(joint.index // VALUE_CELLS + 1, CLASS_BITS)
