"""The joint histogram of the two gradients, and the priors that are fitted to it and scored on it."""

import functools
import math
import operator

import numpy as np

from scenefit import Array
from scenefit.jit import kernel
from scenefit.stats.sample import Sample
from scenefit.tables import Table
from scenefit_builtins.analyses.curves.cells import MANTISSA, OFFSET, Cells, lower_edges
from scenefit_builtins.distributions import OneSidedGGD
from scenefit_builtins.features.gradient import Gradient
from scenefit_builtins.prior import RangePrior

# A joint cell's index is its class of luminance gradient (two an octave), then its range gradient (32 an octave).
CLASS_BITS, VALUE_BITS = 1, 5
CLASSES, VALUE_CELLS = 256 << CLASS_BITS, 256 << VALUE_BITS
MIN_CLASS_PIXELS = 1000


def cells_of(values: Array, given: Array, pixels: Array) -> Cells:
    """The count and sum of the `values` above zero in each joint cell. Class 0 holds a `given` of zero."""
    table, present = np.zeros((CLASSES, VALUE_CELLS, 2)), np.zeros(CLASSES, bool)
    _count(values.ravel(), given.ravel().view(np.int32), pixels.ravel(), table, present)
    classes, table = np.flatnonzero(present), table[present]
    row, column = np.nonzero(table[..., 0])
    return Cells((classes[row] * VALUE_CELLS + column).astype(np.int32), table[row, column])


def fit_priors(
    parts: list[Cells], feature: Gradient, given: Gradient, min_share: float
) -> tuple[RangePrior, RangePrior] | None:
    """The conditional prior and the unconditional one, or None if a fit fails."""
    if sum(part.counts.sum() for part in parts) < MIN_CLASS_PIXELS:
        return None
    found = functools.reduce(operator.add, parts)
    classes, value_cells = np.divmod(found.index, VALUE_CELLS)
    firsts = _merged(np.bincount(classes, found.counts), min_share)
    rows, (occupied, columns) = firsts.searchsorted(classes, "right"), np.unique(value_cells, return_inverse=True)
    table = np.zeros((firsts.size + 2, occupied.size, 2))
    np.add.at(table.reshape(-1, 2), rows * occupied.size + columns, found.sums)
    table[-1] = table.sum(axis=0)
    counts, sums = table[..., 0], table[..., 1]
    means = np.where(counts > 0, sums / np.maximum(counts, 1), sums[-1] / counts[-1])
    fit = OneSidedGGD().estimate(Sample(means, counts))
    if not (OneSidedGGD.parameters["theta"].contains(fit["theta"]) & (fit["sigma"] > 0)).all():
        return None

    def prior(edges: list[float], part: slice) -> RangePrior:
        parameters = {name: fit[name][part].tolist() for name in ("sigma", "theta")}
        return RangePrior(feature=feature, given=given, edges=tuple(edges), **parameters)

    return prior(lower_edges(firsts - 1, CLASS_BITS).tolist(), slice(-1)), prior([], slice(-1, None))


def gain_bits(conditional: RangePrior, unconditional: RangePrior, found: Cells) -> float:
    """In bits a pixel."""
    values, given = found.sums[:, 1] / found.counts, _given(found)
    gains = conditional.logpdf(values, given) - unconditional.logpdf(values, given)
    return float(np.average(gains, weights=found.counts)) / math.log(2)


def prior_table(prior: RangePrior, found: Cells) -> Table:
    from scipy.special import gammaln

    sigma, theta = np.array(prior.sigma), np.array(prior.theta)
    return {
        "lower": [None, *prior.edges],
        "upper": [*prior.edges, None],
        "n": np.bincount(np.searchsorted(prior.edges, _given(found)), found.counts).astype(int),
        "sigma": sigma,
        "theta": theta,
        "mean": sigma * np.exp(gammaln(2 / theta) - gammaln(1 / theta)),
        "median": OneSidedGGD().quantile(np.full(sigma.size, 0.5), {"sigma": sigma, "theta": theta}),
    }


@kernel
def _count(values: Array, given_bits: Array, pixels: Array, table: Array, present: Array) -> None:
    value_bits = values.view(np.int32)
    for i in range(pixels.size):
        if pixels[i] and values[i] > 0:
            row = ((given_bits[i] - OFFSET) >> (MANTISSA - CLASS_BITS)) + 1
            column = value_bits[i] >> (MANTISSA - VALUE_BITS)
            table[row, column, 0] += 1
            table[row, column, 1] += values[i]
            present[row] = True


def _merged(counts: Array, min_share: float) -> Array:
    """The first class of each merged run after the first. Merging goes down from the rare, strong gradients."""
    least, below, held, firsts = max(min_share * counts.sum(), MIN_CLASS_PIXELS), counts.sum(), 0.0, []
    for first in np.flatnonzero(counts)[::-1]:
        held, below = held + counts[first], below - counts[first]
        if held >= least and below >= least:
            firsts.append(first)
            held = 0
    return np.array(firsts[::-1], int)


def _given(found: Cells) -> Array:
    """A luminance gradient inside each cell's class: its upper edge."""
    return lower_edges(found.index // VALUE_CELLS, CLASS_BITS)
