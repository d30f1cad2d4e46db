"""The cdf and its inverse, from nothing but a log density."""

import numpy as np

from scenefit.stats.family import Family
from scenefit.stats.parameters import Location, Params, Scale, TailStart, names_of
from scenefit.tables import Array

NODES, NODE_WEIGHTS = np.polynomial.legendre.leggauss(4)
RUNGS = np.exp(2.5 * np.sinh(np.linspace(-3.7, 3.7, 120)))
"""Distances from 1e-22 to 1e22 scales, which resolve a cusp and reach a power-law tail. They are densest near one."""
JUST_BELOW_ONE = 1 - 2**-53
LOG_ODDS = 4 * np.sinh(np.linspace(-3, 3, 1500))
"""From −40 to 40, where the inverse cdf is tabulated."""


def log_tails(distribution: Family, x: Array, p: Params) -> tuple[Array, Array]:
    """log P(X ≤ x) and log P(X > x). The parameters are constant along the last axis of `x`.

    The density is integrated between neighbours among `x` and a ladder of points that spans the support. The pieces
    are added up from each end, in logs, so that both tails keep their digits.
    """
    shape = np.broadcast_shapes(np.shape(x), *map(np.shape, p.values()))
    x = np.broadcast_to(np.clip(x, *distribution.support_at(p)), shape or (1,))
    ladder = _ladder(distribution, p)
    points = np.concatenate([x, np.broadcast_to(ladder, (*x.shape[:-1], ladder.shape[-1]))], axis=-1)
    order = np.argsort(points)
    places_of_x = np.argsort(order)[..., : x.shape[-1]]

    with np.errstate(all="ignore"):
        pieces = _log_integrals(distribution, np.take_along_axis(points, order, -1), p)
        nothing = np.full((*pieces.shape[:-1], 1), -np.inf)
        below = np.logaddexp.accumulate(np.concatenate([nothing, pieces], axis=-1), axis=-1)
        above = np.logaddexp.accumulate(np.concatenate([nothing, pieces[..., ::-1]], axis=-1), axis=-1)[..., ::-1]
        total = below[..., -1:]  # Dividing by it takes out most of the quadrature's error.
        lower = np.take_along_axis(below, places_of_x, -1) - total
        upper = np.take_along_axis(above, places_of_x, -1) - total
    return lower.reshape(shape), upper.reshape(shape)


def quantile(distribution: Family, u: Array, p: Params) -> Array:
    """The inverse of the cdf for one set of parameters, by interpolation in the log odds."""

    def log_odds(points: Array) -> Array:
        lower, upper = distribution.log_tails(points, p)
        return np.clip(lower - upper, -50, 50)

    with np.errstate(all="ignore"):
        ladder = np.unique(_ladder(distribution, p))
        refined = np.union1d(ladder, np.interp(LOG_ODDS, log_odds(ladder), ladder))  # More points where the mass lies.
        return np.interp(np.log(u) - np.log1p(-u), log_odds(refined), refined)


def _log_integrals(distribution: Family, points: Array, p: Params) -> Array:
    """The log of the mass between neighbours among ascending `points`, by Gauss-Legendre quadrature."""
    middle, half_width = (points[..., 1:] + points[..., :-1]) / 2, np.diff(points) / 2
    heights = np.array([distribution.logpdf(middle + node * half_width, p) for node in NODES])
    highest = heights.max(axis=0)
    pieces = np.log(np.tensordot(NODE_WEIGHTS, np.exp(heights - highest), 1) * half_width) + highest
    return np.where(pieces < np.inf, pieces, -np.inf)


def _ladder(distribution: Family, p: Params) -> Array:
    """Points in geometric steps away from the model's centre, or else from the finite ends of its support."""

    def first(*kinds: type, default: float) -> Array:
        names = [name for kind in kinds for name in names_of(kind, distribution.parameters)]
        return np.asarray(p[names[0]] if names else default, float)

    low, high = (np.asarray(end, float) for end in distribution.support_at(p))
    if np.isfinite(high - low).all():
        return low + (high - low) * np.minimum(RUNGS / (1 + RUNGS), JUST_BELOW_ONE)
    distances = first(TailStart, default=0) + first(Scale, TailStart, default=1) * RUNGS
    finite_end = np.where(np.isfinite(low), low, np.where(np.isfinite(high), high, 0))
    centre = first(Location, default=0) if names_of(Location, distribution.parameters) else finite_end
    return np.clip(centre + np.concatenate([-distances, distances], axis=-1), low, high)
