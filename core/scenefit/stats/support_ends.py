"""Parameters that move an end of the support, such as the start of an exponential distribution.

If the density does not fall to zero there, the likelihood is highest with the end on the most extreme value. That is
no turning point, so the curvature says nothing of the error. The end is then found far more precisely than the other
parameters, in proportion to 1/n and not 1/√n, and counts as known for their errors.
"""

import numpy as np

from scenefit.stats.evidence import in_reported_units
from scenefit.stats.likelihood import SMALL_STEP, Model
from scenefit.stats.parameters import Params, chosen
from scenefit.stats.sample import Sample
from scenefit.tables import Array

OUTWARD = (-1, 1)
"""The direction away from the values, at the lower end and at the upper."""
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


def pinned(model: Model, sample: Sample) -> Array:
    """Which parameters hold an end of the support against the values: (2 ends, rows, estimated parameters).

    An end that several parameters move pins none of them, and so leaves the fit without standard errors.
    """
    found = np.zeros((2, *model.free.shape), bool)
    if not any(np.ndim(end) for end in model.distribution.support_at(model.params)):  # No end depends on them.
        return found
    for side, limit in enumerate(innermost(sample)):
        end, moves = _end_and_moves(model, side)
        movers = moves > 1e-3 * SMALL_STEP * model.spread[:, None]  # Any less is rounding.
        is_near = OUTWARD[side] * (end - limit) < CLEARANCE * moves.max(axis=1, initial=0)
        found[side] = movers & (is_near & (movers.sum(axis=1) == 1))[:, None]
    return found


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
    return ends[0], np.nan_to_num(np.abs(ends[1:] - ends[0]), posinf=0).T
