"""The Anderson-Darling statistic, and how it depends on the parameters.

With F the model's cdf and G the sample's, A²/n = ∫ (G − F)² / (F (1 − F)) dF. Since dF / (F (1 − F)) is the change in
the log odds of F, this is the squared gap between the two cdfs, integrated over the model's log odds.

References
----------
.. [1] Anderson, T. W. and Darling, D. A. (1954). A test of goodness of fit. Journal of the American Statistical
   Association, 49, 765–769.
"""

import math

import numpy as np

from scenefit.jit import kernel, plain
from scenefit.stats.evidence import shortened
from scenefit.stats.family import Family
from scenefit.stats.likelihood import Model
from scenefit.stats.parameters import Params, as_columns
from scenefit.stats.row_kernels import censored_columns
from scenefit.stats.sample import CONDENSED_SIZE, Sample, cell_levels
from scenefit.tables import Array

CELLS = 64
"""For a histogram, the cdfs are compared at about this many points. That gives a picture's misfit within a few %."""
MOST_GAPS = 24
"""How many wide gaps between a row's values are marked at both ends."""
NUDGE = 1e-5
"""The step of the finite differences, in the unit-free steps of `Model`."""


def misfit(distribution: Family, sample: Sample, params: Params) -> Array:
    """Measure how far each row's values lie from a model.

    Parameters
    ----------
    distribution : Distribution
        The family.
    sample : Sample
        The values. Those within a noise floor count as one interval.
    params : dict of ndarray
        One value a row.

    Returns
    -------
    ndarray
        A²/n, which does not grow with the number of values.
    """
    p = as_columns(params)
    is_short = sample.edges is None and sample.weights.shape[1] <= 4 * CONDENSED_SIZE
    if is_short and not sample.n_censored.any():
        return _of_raw_values(sample, *distribution.log_tails(sample.values, p))
    knots, observed = _knots(
        plain(sample.values),
        sample.cumulative,
        sample.distinct_edges,
        np.zeros(len(sample)) if sample.noise_floor is None else plain(sample.noise_floor),
        cell_levels(CELLS if sample.coarse else CONDENSED_SIZE),
        plain(sample.quartiles[1]),
        sample.spread,
        sample.rounded,
    )
    log_below, log_above = distribution.log_tails(knots, p)
    found = _integrate(observed, plain(log_below), plain(log_above))
    return shortened(found) if sample.coarse else found


def _of_raw_values(sample: Sample, log_below: Array, log_above: Array) -> Array:
    """The textbook sum, in which (2i − 1)/n is twice the middle of the cdf's step at each value."""
    n = sample.n[:, None]
    # A value on the very end of the support counts as half a draw inside it.
    log_below, log_above = (np.where(np.isneginf(tail), -np.log(2 * n), tail) for tail in (log_below, log_above))
    twice_middle = (sample.cumulative[:, :-1] + sample.cumulative[:, 1:]) / n
    return -1 - sample.mean(twice_middle * log_below + (2 - twice_middle) * log_above)


@kernel
def _knots(
    values: Array,
    cumulative: Array,
    edges: Array,
    noise_floor: Array,
    levels: Array,
    median: Array,
    spread: Array,
    rounded: bool,
) -> tuple[Array, Array]:
    """The points at which to compare the cdfs, and the share of each row's values below them.

    They lie near the `levels`, at zero, at both ends of the noise floor, and at both ends of each wide gap between
    values. A row with fewer than the others repeats its last.
    """
    room = levels.size + 2 * MOST_GAPS + 8
    knots, observed = np.empty((len(values), room)), np.empty((len(values), room))
    longest = 1
    for row in range(len(values)):
        x, below, bounds, floor = values[row], cumulative[row], edges[row % len(edges)], noise_floor[row]
        n, (floor_start, floor_end) = below[-1], censored_columns(x, floor)
        count = next_level = gaps = 0
        previous, previous_high = -1, 0.0
        least_gap = spread[row] / 4
        for column in range(x.size):
            if below[column + 1] == below[column]:
                continue
            censored = floor_start <= column < floor_end
            if censored and previous >= floor_start:
                continue
            # The range of the values that the column stands for, and the weight up to its end.
            if censored:
                low, high, through = -floor, floor, below[floor_end]
            elif bounds.size and (rounded or x[column] != 0):
                low, high, through = bounds[column], bounds[column + 1], below[column + 1]
            else:
                low, high, through = x[column], x[column], below[column + 1]

            # A level is marked at whichever end of a column is nearer to it.
            at_level = False
            while next_level < levels.size and levels[next_level] * n < (below[column] + through) / 2:
                next_level, at_level = next_level + 1, True
            if previous < 0:
                knots[row, 0], observed[row, 0], count = low, 0.0, 1
            else:
                # A gap is wide beside the bulk of the values, and beside its own distance from their median.
                gap = low - previous_high
                wide_gap = gap > least_gap and gaps < MOST_GAPS and gap > abs(low - gap / 2 - median[row]) / 4.5
                at_floor = censored or floor_start <= previous < floor_end
                at_zero = floor == 0 and x[previous] < 0 <= x[column]
                if wide_gap or at_floor:
                    knots[row, count], knots[row, count + 1] = previous_high, max(low, previous_high)
                    observed[row, count] = observed[row, count + 1] = below[column] / n
                    count, gaps = count + 2, gaps + wide_gap
                elif at_level or at_zero:
                    knots[row, count], observed[row, count] = (previous_high + low) / 2, below[column] / n
                    count += 1
            previous, previous_high = column, high
        knots[row, count:], observed[row, count:] = previous_high, 1.0
        longest = max(longest, count + 1)
    return knots[:, :longest].copy(), observed[:, :longest].copy()


@kernel
def _integrate(observed: Array, log_below: Array, log_above: Array) -> Array:
    """Integrate the squared gap between the `observed` cdf and the model's, whose log tails are at the same knots."""
    totals = np.empty(len(observed))
    for row in range(len(observed)):
        seen, lower, upper = observed[row], log_below[row], log_above[row]
        start = math.exp(lower[0])
        # Below all the values the gap is F itself, and ∫ F / (1 − F) dF = −log(1 − F) − F. Above them, likewise.
        total = (-upper[0] - start) + (-lower[-1] - math.exp(upper[-1]))
        for i in range(seen.size - 1):
            end = math.exp(lower[i + 1])
            log_odds = (lower[i + 1] - upper[i + 1]) - (lower[i] - upper[i])
            gap_start, gap_end = seen[i] - start, seen[i + 1] - end
            # Between two knots, take the values to be spread as the model's are, so that the gap is linear in F.
            # Where they outnumber what the model allows, as in a tail that is too light, that would crowd them at the
            # inner end, so take the gap as linear in the log odds. In a narrow cell the two agree.
            if log_odds == math.inf or (log_odds > 0.5 and gap_end < gap_start):
                rises = lower[i + 1] - lower[i], upper[i] - upper[i + 1]
                total += _linear_in_cdf(start, end, gap_start, gap_end, rises[0], rises[1])
            elif log_odds > 0:
                total += log_odds * (gap_start**2 + gap_start * gap_end + gap_end**2) / 3
            start = end
        totals[row] = total
    return totals


@kernel
def _linear_in_cdf(
    start: float, end: float, gap_start: float, gap_end: float, log_ratio_below: float, log_ratio_above: float
) -> float:
    """∫ gap² / (F (1 − F)) dF from `start` to `end`, for a gap that is linear in F.

    By partial fractions, the integrand is gap(0)² / F + gap(1)² / (1 − F) − slope². The log ratios are the integrals
    of the two fractions. One is infinite at an end of the support, where the gap vanishes and so its term does.
    """
    if not end > start:  # So far into a tail, F has no digits left to differ in.
        return 0.0
    slope = (gap_end - gap_start) / (end - start)
    total = -(slope**2) * (end - start)
    if log_ratio_below < math.inf:
        total += (gap_start - slope * start) ** 2 * log_ratio_below
    if log_ratio_above < math.inf:
        total += (gap_end + slope * (1 - end)) ** 2 * log_ratio_above
    return max(total, 0.0)


def linearised(model: Model, edges: Array) -> tuple[Array, Array]:
    """The cdf at each row's `edges`, and its slopes in the parameters: (rows, edges, parameters)."""
    cdfs = model.distribution.cdf(edges, as_columns(model.nudged(NUDGE)))
    return cdfs[0], (cdfs[1:] - cdfs[0]).transpose(1, 2, 0) / NUDGE


def edge_weights(cdf: Array, least: float) -> Array:
    """What each edge's squared gap counts for in A²/n, with the variance of the cdf taken as at least `least`."""
    # By the trapezoid rule, an edge stands for half the probability between its two neighbours.
    between_neighbours = np.ones_like(cdf)
    between_neighbours[..., :-1] = cdf[..., 1:]
    between_neighbours[..., 1:] -= cdf[..., :-1]
    return np.maximum(between_neighbours, 0) / 2 / np.maximum(cdf * (1 - cdf), least)
