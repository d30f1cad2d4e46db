"""How far models lie behind the best of them in log likelihood, and how sure that is. docs/ranking.md derives it."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import special

from scenefit.stats import likelihood, variance
from scenefit.stats.likelihood import Model
from scenefit.stats.nesting import can_imitate
from scenefit.stats.parameters import as_columns
from scenefit.stats.sample import Sample
from scenefit.stats.split import Split
from scenefit.stats.variance import Variance
from scenefit.tables import Array

NATS_IN_A_BIT = np.log(2)
ALPHA = 0.05
"""Intervals miss with this chance."""
LEAST_NESTED_FREEDOM = 3
"""Set by simulation. With the tiles' own 2, a photograph's normal fit can be a bit a value behind and not be beaten."""
CELLS = 128
"""Two log densities differ most in the far tails. With 32 cells, a gap's error can come out a quarter too small."""


@dataclass(frozen=True)
class Noise:
    """How much a mean over the values would vary if they were drawn again.

    Attributes
    ----------
    cells : Sample
        The values, or bins that stand for them.
    split : Split or None
        The same cells by tile or scene. None for independent draws.
    doubt : ndarray of str
        For each row, why no interval or p-value would be honest. Empty where they would be.
    """

    cells: Sample
    split: Split | None
    doubt: Array

    def of_mean(self, per_value: Array) -> Variance:
        """The variance of the mean of a quantity that has the shape (..., rows, cells)."""
        if self.split is None:
            freedom = np.broadcast_to(self.cells.n - 1, per_value.shape[:-1])
            return Variance(_spread(self.cells, per_value) / freedom, freedom)
        replicates = (per_value[..., None, :] @ self.split.replicates)[..., 0, :]
        return variance.variance(replicates**2, self.split.share, self.split.layout)

    def cost(self, per_value: Array) -> Array:
        """One over the number of independent values whose mean of that quantity would be as precise."""
        of_independent = 1 / self.cells.n
        if self.split is None:
            return of_independent
        return np.fmax(self.of_mean(per_value).value / _spread(self.cells, per_value), of_independent)


class Gaps(NamedTuple):
    """How far models lie behind a rival, in bits a value. NaN stands where no honest value exists.

    Attributes
    ----------
    bits, low, high : ndarray
        The gap, and its 95% interval.
    p_value : ndarray
        For the hypothesis that the model is as good as its rival.
    """

    bits: Array
    low: Array
    high: Array
    p_value: Array


class Pair(NamedTuple):
    """How one model compares with another, in nats a value.

    Attributes
    ----------
    lead : ndarray
        The first model's mean log likelihood less the second's.
    gap : ndarray
        The same, less any charge for parameters.
    error : Variance
        The variance of `lead`, to first order.
    extra : ndarray
        How many more parameters the first has.
    cost : ndarray
        One over the number of independent values. A needless parameter adds half of this to a lead, on average.
    """

    lead: Array
    gap: Array
    error: Variance
    extra: Array
    cost: Array


def behind_best(models: Sequence[Model], sample: Sample, noise: Noise) -> tuple[Array, Gaps]:
    """Find each row's best model, and each model's gap to it.

    Parameters
    ----------
    models : sequence of Model
        Each at its maximum likelihood fit to `sample`. NaN parameters leave a model out of a row.
    sample : Sample
        The values, which are the same for all.
    noise : Noise
        How means over those values vary.

    Returns
    -------
    best : ndarray of int, of shape (rows,)
    gaps : Gaps
        Of shape (models, rows). The best model has a gap of zero, and neither interval nor p-value.
    """
    # Each model's mean log likelihood, its log likelihood in each cell, and its number of parameters.
    means = np.array([sample.mean(likelihood.pointwise(each.distribution, sample, each.params)) for each in models])
    terms = np.array([likelihood.pointwise(each.distribution, noise.cells, each.params) for each in models])
    sizes = np.array([each.free.sum(axis=1) for each in models])
    has_fit, rows = np.isfinite(means), np.arange(len(sample))
    means[~has_fit] = np.nan

    # As in AIC, a parameter is charged one nat among all independent values. Those may be far fewer than the pixels.
    likeliest = np.where(has_fit, means, -np.inf).argmax(axis=0)
    charges = (sizes - sizes[likeliest, rows]) * noise.cost(terms[likeliest, rows] - terms)
    best = np.where(has_fit, means - charges, -np.inf).argmax(axis=0)

    lead, differences, extra = (each[best, rows] - each for each in (means, terms, sizes))
    cost = noise.cost(differences)
    # Each pair has its own cost, so a near tie can go the other way here than above. It then stays a tie.
    gap = np.maximum(lead - extra * cost, 0)
    pair = Pair(lead, gap, _error_of_lead(differences, terms[best, rows], noise), extra, cost)

    # Any two might have come out as the best and another, so the intervals must hold for all pairs at once.
    comparisons = np.maximum(special.comb(has_fit.sum(axis=0), 2), 1)
    gaps = between_rivals(pair, comparisons)

    nested, widening = np.zeros(means.shape, bool), np.ones(means.shape)
    for larger, smaller in itertools.permutations(range(len(models)), 2):
        met = (best == larger) & has_fit[smaller] & (extra[smaller] > 0)
        # Nesting is a property of the two families, so one row can tell.
        if met.any() and can_imitate(models[larger], terms[smaller], noise.cells, int(met.argmax())):
            nested[smaller, met] = True
            widening[smaller, met] = _widening(models[larger], differences[smaller], noise.cells)[met]
    if nested.any():
        gaps = Gaps(*np.where(nested, between_nested(pair, comparisons, widening, LEAST_NESTED_FREEDOM), gaps))

    untested = (np.arange(len(models))[:, None] == best) | (noise.doubt != "")
    return best, Gaps(gaps.bits, *np.where(untested, np.nan, (gaps.low, gaps.high, gaps.p_value)))


def _error_of_lead(differences: Array, log_likelihoods: Array, noise: Noise) -> Variance:
    """The variance of the mean of `differences`.

    The best model's own `log_likelihoods` follow contrast, and so give a second reading of how alike the tiles are.
    """
    error, second_reading = noise.of_mean(differences), noise.of_mean(log_likelihoods)
    both = np.array(np.broadcast_arrays(error.freedom, second_reading.freedom))
    return Variance(error.value, variance.common_freedom(both))


def between_rivals(pair: Pair, comparisons: Array | int = 1) -> Gaps:
    """The gap between two models of which neither contains the other, by Vuong's test.

    The risk of error is shared among this many `comparisons` (Bonferroni).

    References
    ----------
    .. [1] Vuong, Q. H. (1989). Likelihood ratio tests for model selection and non-nested hypotheses. Econometrica 57,
       307-333.
    """
    _, gap, error, extra, cost = pair
    # Where the two fits nearly coincide, the first-order variance vanishes. What is left is the noise of fitting: half
    # a χ² times `cost` for each parameter that they do not share.
    stderr = np.sqrt(error.value + np.maximum(np.abs(extra), 1) * cost**2 / 2)
    p_value = 2 * special.stdtr(error.freedom, -np.abs(gap) / stderr)
    reach = special.stdtrit(error.freedom, 1 - ALPHA / comparisons / 2) * stderr
    return _in_bits(gap, gap - reach, gap + reach, p_value * comparisons)


def between_nested(
    pair: Pair, comparisons: Array | int = 1, widening: Array | float = 1.0, least_freedom: float = 0
) -> Gaps:
    """The gap between a model and a special case of it, by a likelihood ratio test that allows for correlation.

    `widening` is how many times too large the variance is for the test, because it was measured at the fits and not
    where they coincide. The test and the interval's lower end have at least `least_freedom` degrees of freedom: a lead
    that is too large by chance comes with a large variance, so they need less caution than the upper end.
    """
    lead, gap, error, extra, cost = pair
    directions = np.maximum(extra, 1)
    # The lead is half a squared distance between the fits, so it is its root that has normal errors. As the fits come
    # together the first form of the root's error becomes 0 / 0, and the second is its limit.
    root = np.sqrt(np.maximum(lead, 0))
    root_stderr = np.where(lead > cost, np.sqrt(error.value) / (2 * root), np.sqrt(cost / 2))
    freedom_of_test = np.maximum(error.freedom, least_freedom)
    p_value = special.fdtrc(directions, freedom_of_test, widening * (root / root_stderr) ** 2 / directions)

    down, up = (
        np.sqrt(directions * special.fdtri(directions, freedom, 1 - ALPHA / comparisons)) * root_stderr
        for freedom in (freedom_of_test, error.freedom)
    )
    # Errors shrink on the way down to zero. This power of the lead allows for that, and is the root if they do not.
    # It puts the lower end at zero just when the test does not reject.
    power = 0.5 / np.sqrt(widening)
    low = root**2 * np.fmax(1 - 2 * power * down / root, 0) ** (1 / power)
    return _in_bits(gap, np.minimum(low, gap), (root + up) ** 2, p_value * comparisons)


def _in_bits(gap: Array, low: Array, high: Array, p_value: Array) -> Gaps:
    return Gaps(gap / NATS_IN_A_BIT, low / NATS_IN_A_BIT, high / NATS_IN_A_BIT, np.minimum(p_value, 1))


def _widening(larger: Model, differences: Array, cells: Sample) -> Array:
    """The variance of the `differences` in log density between nested models, over twice their mean.

    For close fits this is 1. For a normal within a heavy-tailed family it can pass 10, which would leave the test no
    power where the normal is at its worst. It is taken under the `larger` model, so that any further variance, which
    comes of both models being wrong, still counts against the test. It never exceeds the same ratio among the values.
    """
    inner_cuts = np.arange(1, cells.values.shape[1])
    edges = cells.bounds(np.broadcast_to(inner_cuts, (len(cells), inner_cuts.size)))
    cdf = larger.distribution.cdf(edges, as_columns(larger.params))
    expected = replace(cells, weights=np.diff(cdf, prepend=0, append=1) * (cells.weights > 0))
    # Under the larger model exp(-difference) - 1 has a mean of zero. Adding it makes every term positive, so
    # that coarse cells do no harm.
    expected_lead = expected.mean(differences + np.expm1(-differences))
    observed_ratio = _spread(cells, differences) / (2 * cells.mean(differences))
    widening = np.minimum(_spread(expected, differences) / (2 * expected_lead), observed_ratio)
    return np.where(widening > 0, widening, 1)  # Fits that coincide give 0 / 0.


def _spread(cells: Sample, per_value: Array) -> Array:
    """The variance of a quantity among single values."""
    return cells.mean((per_value - cells.mean(per_value)[..., None]) ** 2)
