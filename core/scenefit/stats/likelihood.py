"""Any distribution's likelihood on a stack of samples: its derivatives, its maximum and each value's influence."""

import functools
import itertools
from dataclasses import dataclass

import numpy as np

from scenefit.stats.family import Family
from scenefit.stats.parameters import Location, Params, Scale, as_columns, chosen
from scenefit.stats.sample import Sample
from scenefit.tables import Array

SMALL_STEP = 1e-4
STRIDES = np.array([0, 3, 1, 0.3, 0.05, 0.003])
"""The multiples of Newton's step that each round tries."""


@dataclass(frozen=True)
class Model:
    """A distribution at one set of parameters a row, which can be moved in unit-free steps."""

    distribution: Family
    params: Params
    spread: Array
    free: Array
    """Of shape (rows, estimated parameters): which of them may move."""

    @classmethod
    def on(cls, sample: Sample, distribution: Family, params: Params) -> "Model":
        symmetric = np.zeros(len(sample), bool) if sample.symmetric is None else sample.symmetric
        return cls(distribution, params, sample.spread, ~(symmetric[:, None] & _locations(distribution)))

    def moved(self, steps: Array) -> Params:
        """The parameters after `steps`, of shape (trials, rows or 1, estimated parameters)."""
        moved, steps = dict(self.params), steps * self.free
        for i, name in enumerate(self.distribution.estimated):
            moved[name] = self.distribution.parameters[name].moved(moved[name], steps[..., i], self.spread)
        return moved

    def nudged(self, step: float) -> Params:
        """The parameters as they are, and then with each in turn moved by `step`."""
        return self.moved(step * np.eye(self.free.shape[1] + 1)[:, None, 1:])


def pointwise(distribution: Family, sample: Sample, params: Params) -> Array:
    """Each value's log likelihood: its density, or the mass of the interval that it stands for if it is rounded."""
    p = as_columns(params)
    if sample.rounded and sample.edges is not None:
        below, above = distribution.log_tails(sample.edges, p)
        # The difference is taken in the smaller tail, where it keeps its digits.
        left = below[..., 1:] < above[..., :-1]
        large, small = np.where(left, below[..., 1:], above[..., :-1]), np.where(left, below[..., :-1], above[..., 1:])
        terms = large + np.log(-np.expm1(small - large))
    else:
        terms = distribution.logpdf(sample.values, p)
    return np.where(sample.weights > 0, terms, 0)


def derivatives(model: Model, sample: Sample, location_step: float) -> tuple[Array, Array]:
    """Each value's score, of shape (rows, parameters, values), and each row's mean curvature.

    A wide `location_step` smooths over the kink that a density such as Laplace's has at its centre.
    """
    size = model.free.shape[1]
    steps = np.where(_locations(model.distribution), location_step, SMALL_STEP)
    distinct, each, (first, second) = _stencil(tuple(np.ravel(model.free.any(axis=0)).tolist()))
    terms = pointwise(model.distribution, sample, model.moved((distinct * steps)[:, None]))[each]
    ahead, behind = terms[1:].reshape(2, -1, *terms.shape[1:])
    scores = (ahead[:size] - behind[:size]) / (2 * steps[:, None, None])
    bends = np.vecdot(2 * terms[0] - ahead - behind, sample.weights) / sample.n
    curvature = np.empty((size, size, len(sample)))
    curvature[range(size), range(size)] = bends[:size]
    curvature[first, second] = curvature[second, first] = (bends[size:] - bends[first] - bends[second]) / 2
    return scores.transpose(1, 0, 2), curvature.transpose(2, 0, 1) / np.outer(steps, steps)


def influence(model: Model, sample: Sample) -> Array:
    """How far each value pulls the maximum likelihood estimate, in steps: (rows, parameters, values).

    This is the sandwich form, so the standard errors that follow from it hold for a model that fits badly too.
    """
    scores, curvature = derivatives(model, sample, location_step=0.1)
    return _inverse(curvature, model.free) @ scores


def maximise(distribution: Family, sample: Sample, start: Params | None = None, tolerance: float = 1e-10) -> Params:
    """Newton's method on all rows at once, until a round gains less than `tolerance` a value. NaN where it fails."""
    start = start or {name: domain.initial(sample) for name, domain in distribution.parameters.items()}
    params = {name: np.array(value, float) for name, value in start.items()}
    if sample.symmetric is not None:
        for name in itertools.compress(distribution.estimated, _locations(distribution)):
            params[name][sample.symmetric] = 0
    failed, active = np.zeros(len(sample), bool), np.ones(len(sample), bool)
    with np.errstate(all="ignore"):
        for _ in range(20):  # A scale that bounds the values must start beyond them.
            if not (outside := np.isneginf(pointwise(distribution, sample, params)).any(axis=1)).any():
                break
            for name, domain in distribution.parameters.items():
                if isinstance(domain, Scale):
                    params[name][outside] *= 2
        for _ in range(150):
            part = sample.rows(active)
            better, gain = _climb(Model.on(part, distribution, chosen(params, active)), part)
            for name in distribution.estimated:
                params[name][active] = better[name]
            failed[active] = np.isnan(gain)
            active[active] = gain > tolerance
            if not active.any():
                break
    return {name: np.where(failed | active, np.nan, value) for name, value in params.items()}


def _climb(model: Model, sample: Sample) -> tuple[Params, Array]:
    """The best of several steps along Newton's direction, and what it gains."""
    distribution, located = model.distribution, _locations(model.distribution)
    scores, curvature = derivatives(model, sample, location_step=0.01)
    slope = np.vecdot(scores, sample.weights[:, None]) / sample.n[:, None]
    values = np.array([model.params[name] for name in distribution.estimated]).T
    domains = [distribution.parameters[name] for name in distribution.estimated]
    low, high = np.array([(domain.low, domain.high) for domain in domains]).T
    free = model.free & ~np.where(slope > 0, values >= high, values <= low)
    # At a kink the full step can stall, so the others also try without the location.
    frees = np.array([free, free & ~located] if (free & located).any() else [free])
    newton = (_inverse(curvature, frees) @ slope[..., None])[..., 0]
    newton[np.isnan(newton)] = 0
    newton /= np.maximum(np.abs(newton).max(axis=-1, keepdims=True), 1)
    trials = model.moved((STRIDES[:, None, None, None] * newton).reshape(-1, *free.shape))
    for i, name in enumerate(distribution.estimated):
        trials[name] = np.minimum(np.maximum(trials[name], low[i]), high[i])
    heights = np.vecdot(pointwise(distribution, sample, trials), sample.weights) / sample.n
    best, rows = np.where(heights < np.inf, heights, -np.inf).argmax(axis=0), np.arange(len(sample))
    gain = np.where(np.isfinite(curvature).all(axis=(1, 2)), heights[best, rows] - heights[0], np.nan)
    return {name: trials[name][best, rows] for name in distribution.estimated}, gain


def _inverse(curvature: Array, free: Array) -> Array:
    """The inverse among the `free` parameters. Taking each curvature's size keeps a step uphill at a saddle."""
    both = free[..., None] & free[..., None, :]
    sound = np.isfinite(curvature).all(axis=(1, 2), keepdims=True)
    sizes, axes = np.linalg.eigh(np.where(both & sound, curvature, np.eye(free.shape[-1])))
    inverse = (axes / np.maximum(np.abs(sizes), 1e-9)[..., None, :]) @ axes.mT
    return np.where(sound, inverse * both, np.nan)


def _locations(distribution: Family) -> Array:
    return np.array([isinstance(distribution.parameters[name], Location) for name in distribution.estimated])


@functools.cache
def _stencil(free: tuple[bool, ...]) -> tuple[Array, Array, tuple[Array, ...]]:
    """No step; a step ahead in each parameter and each pair of them; the same steps back.

    Returns the distinct steps, which of those each one is, and the pairs.
    """
    pairs, eye = np.triu_indices(len(free), 1), np.diag(free).astype(int)
    ahead = np.concatenate([eye, eye[pairs[0]] + eye[pairs[1]]])
    distinct, each = np.unique(np.concatenate([0 * ahead[:1], ahead, -ahead]), axis=0, return_inverse=True)
    return distinct, each.ravel(), pairs
