"""Any distribution's likelihood on a stack of samples: its derivatives, its maximum and each value's influence.

Derivatives come from finite differences, so a family needs nothing but its log density. They are taken in the
unit-free steps that each `Parameter` defines, so one step size suits values of any magnitude.
"""

import functools
from dataclasses import dataclass

import numpy as np

from scenefit.jit import kernel, plain
from scenefit.stats.curvature import inverses
from scenefit.stats.family import Family
from scenefit.stats.parameters import Location, Params, Scale, as_columns, chosen, names_of
from scenefit.stats.sample import Sample
from scenefit.tables import Array

SMALL_STEP = 1e-4
"""For second differences in float64, this balances rounding against truncation."""
STRIDES = np.array([0, 3, 1, 0.3, 0.05, 0.003])
"""The multiples of Newton's step that each round tries. The first gives the height that the others must beat."""
MOST_ROUNDS = 150
BOTH_SIDES = np.array([-1.0, 1.0])


@dataclass(frozen=True)
class Model:
    """A distribution at one set of parameters a row, which can be moved in unit-free steps.

    Parameters
    ----------
    distribution : Distribution
        The family.
    params : dict of ndarray
        One value a row.
    spread : ndarray
        Each row's width, which is a step of one for a location.
    free : ndarray of bool, of shape (rows, estimated parameters)
        Which parameters may move.
    """

    distribution: Family
    params: Params
    spread: Array
    free: Array

    @classmethod
    def on(cls, sample: Sample, distribution: Family, params: Params) -> "Model":
        """Make the model of a sample. The location of a row that is symmetric by construction is not free."""
        symmetric = np.zeros(len(sample), bool) if sample.symmetric is None else sample.symmetric
        return cls(distribution, params, sample.spread, ~(symmetric[:, None] & _is_location(distribution)))

    def moved(self, steps: Array) -> Params:
        """Give the parameters after `steps`, of shape (trials, rows or 1, estimated parameters)."""
        domains, moved, steps = self.distribution.parameters, dict(self.params), steps * self.free
        for i, name in enumerate(self.distribution.estimated):
            moved[name] = domains[name].moved(moved[name], steps[..., i], self.spread)
        for name in self.distribution.fixed:  # So that whatever is computed from them has the axis of trials too.
            moved[name] = np.broadcast_to(moved[name], steps.shape[:-1])
        return self.distribution.coupled(self.params, moved)

    def nudged(self, step: float) -> Params:
        """Give the parameters as they are, and then with each in turn moved by `step`."""
        return self.moved(step * _none_then_each(self.free.shape[1]))


def pointwise(distribution: Family, sample: Sample, params: Params) -> Array:
    """Each value's log likelihood, and zero where there is no weight.

    That is its log density or, if it is rounded or lies within the noise floor, the log probability of the interval
    that it stands for. The parameters may have axes of their own in front of the rows.
    """
    p = as_columns(params)
    if sample.rounded and sample.edges is not None:
        terms = log_probability_between(distribution, sample.edges, p)
    else:
        terms = distribution.logpdf(sample.values, p)
        if sample.noise_floor is not None and sample.n_censored.any():
            within = log_probability_between(distribution, sample.noise_floor[:, None] * BOTH_SIDES, p)
            terms = np.where(sample.censored, within, terms)
    return np.where(sample.weights > 0, terms, 0)


def log_probability_between(distribution: Family, edges: Array, p: Params) -> Array:
    """The log probability of each interval between neighbours along the last axis of `edges`."""
    below, above = distribution.log_tails(edges, p)
    edges_each = below.shape[-1]
    logs = _log_differences(plain(below).reshape(-1, edges_each), plain(above).reshape(-1, edges_each))
    return logs.reshape(*below.shape[:-1], edges_each - 1)


@kernel
def _log_differences(below: Array, above: Array) -> Array:
    """Each difference is taken in the smaller tail, where it keeps its digits."""
    logs = np.empty((len(below), below.shape[1] - 1))
    for row in range(len(logs)):
        for i in range(logs.shape[1]):
            if below[row, i + 1] < above[row, i]:
                larger, smaller = below[row, i + 1], below[row, i]
            else:
                larger, smaller = above[row, i], above[row, i + 1]
            logs[row, i] = larger + np.log(-np.expm1(smaller - larger)) if larger > -np.inf else larger
    return logs


def derivatives(model: Model, sample: Sample, location_step: float) -> tuple[Array, Array]:
    """Differentiate the log likelihood by central differences.

    Parameters
    ----------
    model : Model
        Where to differentiate.
    sample : Sample
        The values.
    location_step : float
        A wide step in the location smooths over the kink that a density such as Laplace's has at its centre.

    Returns
    -------
    scores : ndarray of shape (rows, parameters, values)
        The first derivatives of each value's log likelihood.
    curvature : ndarray of shape (rows, parameters, parameters)
        Minus the second derivatives of each row's mean log likelihood.
    """
    steps = np.where(_is_location(model.distribution), location_step, SMALL_STEP)
    stencil = _stencil(tuple(np.ravel(model.free.any(axis=0)).tolist()))
    terms = pointwise(model.distribution, sample, model.moved((stencil.moves * steps)[:, None]))
    scores, curvature = _differences(plain(terms), plain(sample.weights), steps, stencil.centre, *stencil.ends)
    return scores, model.distribution.steadied(curvature, scores, sample)


@kernel
def _differences(
    terms: Array, weights: Array, steps: Array, centre: int, ahead: Array, behind: Array
) -> tuple[Array, Array]:
    """The scores and the curvature, from the log likelihood's `terms` (points, rows, values) on a `_Stencil`."""
    (rows, values), count = weights.shape, steps.size
    scores, curvature = np.empty((rows, count, values)), np.empty((rows, count, count))
    bends = np.empty((count, count))
    for row in range(rows):
        n = weights[row].sum()
        for i in range(count):
            for at in range(values):
                scores[row, i, at] = (terms[ahead[i, i], row, at] - terms[behind[i, i], row, at]) / (2 * steps[i])
            for j in range(i + 1):
                bends[i, j] = _bend(terms, weights, row, centre, ahead[i, j], behind[i, j]) / n

        # The second difference along a direction d is d'Cd. The axes give the diagonal of C, and the sum of axes i and
        # j gives C[i, i] + 2 C[i, j] + C[j, j].
        for i in range(count):
            for j in range(i + 1):
                bend = bends[i, i] if i == j else (bends[i, j] - bends[i, i] - bends[j, j]) / 2
                curvature[row, i, j] = curvature[row, j, i] = bend / (steps[i] * steps[j])
    return scores, curvature


@kernel
def _bend(terms: Array, weights: Array, row: int, centre: int, ahead: int, behind: int) -> float:
    """Minus the second difference of a row's log likelihood. It is taken value by value, which keeps its digits."""
    total = 0.0
    for at in range(weights.shape[1]):
        total += weights[row, at] * (2 * terms[centre, row, at] - terms[ahead, row, at] - terms[behind, row, at])
    return total


def information(scores: Array, sample: Sample) -> Array:
    """The mean product of the `scores`, which is the curvature if the model is true: (rows, parameters, parameters)."""
    return (scores * (sample.weights / sample.n[:, None])[:, None]) @ scores.mT


def influence(model: Model, sample: Sample) -> Array:
    """How far each value pulls the maximum likelihood estimate, in steps: (rows, parameters, values).

    This is the sandwich form, so the standard errors that follow from it hold for a model that fits badly too.
    """
    scores, curvature = derivatives(model, sample, location_step=0.1)
    return _inverse(curvature, model.free) @ scores


def has_cusp(distribution: Family, params: Params, at: Array, spread: Array) -> Array:
    """For each row, whether the density comes to a peak of infinite slope `at` a point, or to a pole.

    Near a peak the log density drops as a power of the distance. Twice as far away, the drop is four times as large if
    the peak is smooth, twice if it is a kink, and less than that if it is a cusp.
    """
    offsets = 1e-7 * spread[:, None] * np.array([0, -1, 1, -2, 2])
    x = np.clip(at[:, None] + offsets, *distribution.support)
    heights = distribution.logpdf(x, as_columns(params))
    drops = heights[:, :1] - heights[:, 1:]
    near, far = drops[:, 0] + drops[:, 1], drops[:, 2] + drops[:, 3]
    return (heights[:, 0] == np.inf) | ((near > 1e-10) & (far < 1.998 * near))


def cusps(model: Model, sample: Sample) -> Array:
    """The free parameters that have no standard error, for a cusp: (rows, estimated parameters).

    A noise floor hides a cusp that lies within it.
    """
    distribution, found = model.distribution, np.zeros(model.free.shape, bool)
    for i in np.flatnonzero(_is_location(distribution)):
        centre = model.params[distribution.estimated[i]]
        exposed = model.free[:, i] & (sample.noise_floor is None or np.abs(centre) >= sample.noise_floor)
        if exposed.any():
            found[:, i] = exposed & has_cusp(distribution, model.params, centre, model.spread)
    return found


def maximise(
    distribution: Family, sample: Sample, start: Params | None = None, tolerance: float = 1e-10, held: str = ""
) -> Params:
    """Maximise the likelihood of all rows at once, by Newton's method.

    Parameters
    ----------
    distribution : Distribution
        The family. Its `fixed` parameters are held.
    sample : Sample
        The values.
    start : dict of ndarray, optional
        One value a row. By default, the family's `starting_values`.
    tolerance : float
        A row is done when a round gains less than this, in nats a value.
    held : str
        A further parameter to leave where it starts.

    Returns
    -------
    dict of ndarray
        The estimates, and NaN where the search fails.

    Examples
    --------
    >>> from scenefit_builtins.distributions import Normal
    >>> maximise(Normal(), Sample.of([[1, 2, 6], [10, 20, 60]]))["mu"].round(2)
    array([ 3., 30.])
    """
    with np.errstate(all="ignore"):
        params = _feasible_start(distribution, sample, start or distribution.starting_values(sample))
        failed, active = np.zeros(len(sample), bool), np.full(len(sample), bool(distribution.estimated))
        for _ in range(MOST_ROUNDS):
            if not active.any():
                break
            part = sample.rows(active)
            model = Model.on(part, distribution, chosen(params, active))
            if held:
                model.free[:, distribution.estimated.index(held)] = False
            better, gain = _climb(model, part)
            for name in distribution.estimated:
                params[name][active] = better[name]
            failed[active] = np.isnan(gain)
            active[active] = gain > tolerance
    return {name: np.where(failed | active, np.nan, value) for name, value in params.items()}


def _feasible_start(distribution: Family, sample: Sample, start: Params) -> Params:
    """A copy of `start` with the held parameters in place, at which every value is possible."""
    params = {name: np.array(value, float) for name, value in start.items()}
    if sample.symmetric is not None:
        for name in names_of(Location, distribution.parameters):
            params[name][sample.symmetric] = 0
    for name, value in distribution.fixed.items():
        params[name][:] = value
    scales = [name for name in names_of(Scale, distribution.parameters) if name in distribution.estimated]
    for _ in range(20):  # A scale that bounds the values must start beyond them.
        impossible = np.isneginf(pointwise(distribution, sample, params)).any(axis=1)
        if not impossible.any():
            break
        for name in scales:
            params[name][impossible] *= 2
    return params


def _climb(model: Model, sample: Sample) -> tuple[Params, Array]:
    """The best of several steps along Newton's direction, and what it gains. The gain is NaN where it fails."""
    distribution, names = model.distribution, model.distribution.estimated
    scores, curvature = derivatives(model, sample, location_step=0.01)
    slope = np.vecdot(scores, sample.weights[:, None]) / sample.n[:, None]

    # A parameter that is at a bound and pulls outward stays where it is.
    current = np.array([model.params[name] for name in names]).T
    low, high = np.array([(distribution.parameters[name].low, distribution.parameters[name].high) for name in names]).T
    free = model.free & ~np.where(slope > 0, current >= high, current <= low)

    # At a kink the full step can stall, so a second direction leaves the location alone.
    is_location = _is_location(distribution)
    choices = [free, free & ~is_location] if (free & is_location).any() else [free]
    directions = np.array([np.vecdot(_inverse(curvature, choice), slope[:, None]) for choice in choices])
    directions[np.isnan(directions)] = 0
    directions /= np.maximum(np.abs(directions).max(axis=-1, keepdims=True), 1)  # Trust none beyond a step of one.

    trials = model.moved((STRIDES[:, None, None, None] * directions).reshape(-1, *free.shape))
    for i, name in enumerate(names):
        trials[name] = np.minimum(np.maximum(trials[name], low[i]), high[i])
    heights = np.vecdot(pointwise(distribution, sample, trials), sample.weights) / sample.n
    best, rows = np.where(heights < np.inf, heights, -np.inf).argmax(axis=0), np.arange(len(sample))
    gain = np.where(np.isfinite(curvature).all(axis=(1, 2)), heights[best, rows] - heights[0], np.nan)
    return {name: trials[name][best, rows] for name in names}, gain


def _inverse(curvature: Array, free: Array) -> Array:
    return inverses(plain(curvature), plain(free))


def _is_location(distribution: Family) -> Array:
    domains = distribution.parameters
    return np.array([isinstance(domains[name], Location) for name in distribution.estimated], bool)


@functools.cache
def _none_then_each(count: int) -> Array:
    """No step, and then a step of one in each of `count` parameters, shaped for `Model.moved`."""
    return np.eye(count + 1)[:, None, 1:]


@dataclass(frozen=True)
class _Stencil:
    """The points at which `derivatives` evaluates the likelihood.

    Direction (i, i) is the axis of parameter i, and direction (i, j) is the sum of two axes.
    """

    moves: Array
    """The distinct points, as steps in each parameter. Those along a parameter that is held coincide with others."""
    centre: int
    """Which of the points lies at no step."""
    ends: Array
    """Of shape (2, parameters, parameters): the points at one step along each direction, and at one step against it."""


@functools.cache
def _stencil(free: tuple[bool, ...]) -> _Stencil:
    count = len(free)
    axes = np.diag(free).astype(int)
    directions = np.maximum(axes[:, None], axes).reshape(count * count, count)
    points = np.concatenate([np.zeros((1, count), int), directions, -directions])
    moves, places = np.unique(points, axis=0, return_inverse=True)
    return _Stencil(moves, int(places.ravel()[0]), places.ravel()[1:].reshape(2, count, count))
