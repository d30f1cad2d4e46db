"""The cdf and its inverse, from nothing but a log density."""

import numpy as np

from scenefit.stats.family import Family
from scenefit.stats.parameters import Floor, Location, Params, Scale
from scenefit.tables import Array

NODES, NODE_WEIGHTS = np.polynomial.legendre.leggauss(4)
ONE_LESS = 1 - 2**-53


def log_tails(distribution: Family, x: Array, p: Params) -> tuple[Array, Array]:
    """Integrate between neighbours among `x` and a ladder of points, in logs, and add up from each end."""
    shape = np.broadcast_shapes(np.shape(x), *map(np.shape, p.values()))
    x = np.broadcast_to(x, shape or (1,))
    ladder = _ladder(distribution, p, 120)
    ladder = np.broadcast_to(ladder, (*x.shape[:-1], ladder.shape[-1]))
    points = np.concatenate([np.clip(x, *distribution.support), ladder], axis=-1)
    order = np.argsort(points)
    points = np.take_along_axis(points, order, -1)
    middle, half = (points[..., 1:] + points[..., :-1]) / 2, np.diff(points) / 2
    with np.errstate(all="ignore"):
        terms = np.array([distribution.logpdf(middle + node * half, p) for node in NODES])
        top = terms.max(axis=0)
        pieces = np.log(np.tensordot(NODE_WEIGHTS, np.exp(terms - top), 1) * half) + top
        pieces[~(pieces < np.inf)] = -np.inf
        nothing = np.full((*pieces.shape[:-1], 1), -np.inf)
        below = np.logaddexp.accumulate(np.concatenate([nothing, pieces], axis=-1), axis=-1)
        above = np.logaddexp.accumulate(np.concatenate([nothing, pieces[..., ::-1]], axis=-1), axis=-1)[..., ::-1]
        place = np.argsort(order)[..., : x.shape[-1]]
        low, high = ((np.take_along_axis(tail, place, -1) - below[..., -1:]).reshape(shape) for tail in (below, above))
    return low, high


def quantile(distribution: Family, u: Array, p: Params) -> Array:
    """Interpolate in log odds, on a ladder that is refined once where the mass turns out to lie."""
    points = np.unique(_ladder(distribution, p, 120))
    with np.errstate(all="ignore"):
        for _ in range(2):
            odds = np.clip(np.subtract(*distribution.log_tails(points, p)), -50, 50)
            found = points
            points = np.union1d(points, np.interp(4 * np.sinh(np.linspace(-3, 3, 1500)), odds, points))
        return np.interp(np.log(u) - np.log1p(-u), odds, found)


def _ladder(distribution: Family, p: Params, count: int) -> Array:
    """Points in geometric steps away from the centre or the ends of the support, closest at the model's own scale."""

    def first(kind: type | tuple[type, ...], default: float) -> Array:
        values = (p[name] for name, domain in distribution.parameters.items() if isinstance(domain, kind))
        return np.asarray(next(values, default), float)

    low, high = distribution.support
    rungs = np.exp(2.5 * np.sinh(np.linspace(-3.7, 3.7, count)))
    if np.isfinite(low) and np.isfinite(high):
        return low + (high - low) * np.minimum(rungs / (1 + rungs), ONE_LESS)
    finite_end = next((end for end in (low, high) if np.isfinite(end)), 0.0)
    centre = first(Location, finite_end)
    distances = first(Floor, 0.0) + first((Scale, Floor), 1.0) * rungs
    return np.clip(centre + np.concatenate([-distances, distances], axis=-1), low, high)
