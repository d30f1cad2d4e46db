"""Parameters that move an end of the support, such as the start of an exponential distribution.

If the density does not fall to zero there, the likelihood is highest with the end on the most extreme value. That is
no turning point, so the curvature says nothing of the error. The end is then found far more precisely than the other
parameters, in proportion to 1/n and not 1/√n, and counts as known for their errors.
"""

import numpy as np
from scipy import special

from scenefit.stats import anderson_darling
from scenefit.stats.evidence import in_reported_units
from scenefit.stats.likelihood import SMALL_STEP, Model
from scenefit.stats.parameters import Params, chosen
from scenefit.stats.sample import Sample
from scenefit.tables import Array

OUTWARD = (-1, 1)
"""The direction away from the values, at the lower end and at the upper."""
CELLS, DRAWS_IN_OUTER_CELL = 80, 4
CLEARANCE = 3
"""Finite differences need an end to lie this many of their steps from the values."""


def innermost(sample: Sample) -> tuple[Array, Array]:
    """How far in the lower and the upper end of a support may come, in each row, and leave every value possible."""
    rows, (first, last), extremes = np.arange(len(sample)), sample.span, list(sample.extremes)
    if sample.edges is not None:
        inner = sample.edges[rows, first + 1], sample.edges[rows, last]
        if sample.rounded:  # An end may lie anywhere within the interval of a rounded value.
            return inner
        for side, column in enumerate((first, last)):
            # A bin keeps only the mean of its values. If they are spread evenly, the farthest lies so far beyond that.
            count, mean = np.maximum(sample.weights[rows, column], 1), extremes[side]
            farthest = mean + (mean - inner[side]) * (count - 1) / (count + 1)
            extremes[side] = np.clip(farthest, sample.edges[rows, column], sample.edges[rows, column + 1])
            extremes[side] = np.where(mean == 0, 0, extremes[side])  # Exact zeros have a bin of their own.
    (least, greatest), floor = extremes, 0 if sample.noise_floor is None else sample.noise_floor
    censored = np.abs(sample.extremes) < floor
    return np.where(censored[0], floor, least), np.where(censored[1], -floor, greatest)


def has_moving_end(model: Model) -> bool:
    """Whether a finite end of the support moves with an estimated parameter, in any row."""
    if not any(np.ndim(end) for end in model.distribution.support_at(model.params)):  # Spares most families the rest.
        return False
    return any(_end_and_moves(model, side)[1].any() for side in (0, 1))


def pinned(model: Model, sample: Sample) -> Array:
    """Which parameters hold an end of the support against the values: (2 ends, rows, estimated parameters).

    An end that several parameters move pins none of them, and so leaves the fit without standard errors.
    """
    found = np.zeros((2, *model.free.shape), bool)
    if not has_moving_end(model):
        return found
    for side, limit in enumerate(innermost(sample)):
        end, moves = _end_and_moves(model, side)
        movers = moves > 0
        is_near = OUTWARD[side] * (end - limit) < CLEARANCE * moves.max(axis=1, initial=0)
        found[side] = movers & (is_near & (movers.sum(axis=1) == 1))[:, None]
    return found


def cornered(model: Model, sample: Sample) -> Array:
    """Which parameters hold an end on the outer edge of the outermost rounded values: (rows, estimated parameters).

    The likelihood has a corner there, as for uniform integers. So such a parameter has closed no gap between the
    observed cdf and the fitted one, and a test must take it as fixed.
    """
    found = np.zeros(model.free.shape, bool)
    if not (sample.rounded and has_moving_end(model)):
        return found
    assert sample.edges is not None
    rows, (first, last) = np.arange(len(sample)), sample.span
    for side, edge in enumerate((sample.edges[rows, first], sample.edges[rows, last + 1])):
        end, moves = _end_and_moves(model, side)
        is_on_edge = np.abs(end - edge) < moves.max(axis=1, initial=0)
        found |= (moves > 0) & (is_on_edge & (np.count_nonzero(moves, axis=1) == 1))[:, None]
    return found


def at_least_expected(stderr: Params, model: Model, n: float) -> Params:
    """Raise the standard errors of one fit to `n` independent draws to those that the model itself expects.

    Near a moving end, the few nearest draws decide the sandwich, which is then often far too small. The expected
    information is taken from the counts in cells, of which the outermost hold a few draws, so that it is finite.
    """
    reach = np.log(n / DRAWS_IN_OUTER_CELL)
    levels = special.expit(np.linspace(-reach, reach, CELLS))
    edges = model.distribution.quantile(levels, chosen(model.params, np.array(0)))
    (cdf,), (slopes,) = anderson_darling.linearised(model, edges[None])
    masses, mass_slopes = np.diff(cdf, prepend=0, append=1), np.diff(slopes, axis=0, prepend=0, append=0)
    # The error in each cell's count moves the estimates by its column here, and the cells' errors add as squares.
    steps = np.linalg.pinv(np.nan_to_num(mass_slopes / np.sqrt(n * masses)[:, None], posinf=0, neginf=0)) / n
    shifts = in_reported_units(model, steps[None])
    return {name: np.maximum(error, np.linalg.norm(shifts[name], axis=1)) for name, error in stderr.items()}


def with_errors_of_ends(stderr: Params, model: Model, pins: Array, n: float) -> Params:
    """Add to the standard errors of one fit to `n` independent draws the error of each pinned end.

    The share of a distribution that lies beyond the most extreme draw is exponential, with a root mean square of √2/n.
    """
    share, steps = np.sqrt(2) / n, np.zeros((1, model.free.shape[1], 2))
    inside = model.distribution.quantile(np.array([share, 1 - share]), chosen(model.params, np.array(0)))
    for side, column in zip(*np.nonzero(pins[:, 0]), strict=True):
        end, moves = _end_and_moves(model, side)
        steps[0, column, side] = SMALL_STEP * abs(inside[side] - end[0]) / moves[0, column]
    # Both ends err inward, so in a width their errors add up in full.
    shifts = in_reported_units(model, steps)
    return {name: np.hypot(error, np.abs(shifts[name]).sum(axis=1)) for name, error in stderr.items()}


def _end_and_moves(model: Model, side: int) -> tuple[Array, Array]:
    """One end of each row's support, and how far a small step in each parameter moves it: (rows, parameters)."""
    rows, count = model.free.shape
    ends = np.broadcast_to(model.distribution.support_at(model.nudged(SMALL_STEP))[side], (count + 1, rows))
    moves = np.nan_to_num(np.abs(ends[1:] - ends[0]), posinf=0).T
    return ends[0], np.where(moves > 1e-3 * SMALL_STEP * model.spread[:, None], moves, 0)  # Any less is rounding.
