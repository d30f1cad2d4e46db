"""The centre of a density ∝ exp(−(|x − centre|/scale)**gamma), for a given scale and gamma.

Below gamma = 1 the likelihood has a cusp at every value, so no search here uses derivatives.
"""

import numpy as np

from scenefit import Array
from scenefit.jit import kernel
from scenefit.stats.row_kernels import count_below
from scenefit_builtins.distributions.condensing import condense
from scenefit_builtins.distributions.floor_quadrature import log_mass

SHRINK = 1.8
"""How fast the pattern search's step falls. Below 2, later steps can still undo a wrong one."""


@kernel
def within_floor(
    x: Array, w: Array, floor: float, censored: float, scale: float, gamma: float, scratch: Array
) -> float:
    """The best centre if it lies well within the noise floor, and otherwise NaN.

    `x` and `w` are the values beyond the floor, and `censored` is the weight within it. No value lies near such a
    centre, so the likelihood is smooth there, and a parabola through three points finds its top.
    """
    step = floor / 2
    left = _cost(x, w, -step, floor, censored, scale, gamma, scratch)
    middle = _cost(x, w, 0.0, floor, censored, scale, gamma, scratch)
    right = _cost(x, w, step, floor, censored, scale, gamma, scratch)
    bend = left - 2 * middle + right
    vertex = step * (left - right) / (2 * bend)
    return vertex if bend > 0 and abs(vertex) < 0.7 * floor else np.nan


@kernel
def by_pattern_search(
    x: Array,
    w: Array,
    centre: float,
    step: float,
    finest: float,
    floor: float,
    censored: float,
    scale: float,
    gamma: float,
    ratio: float,
    scratch: Array,
) -> float:
    """Try a `step` to each side of `centre`, take it if it helps, and shrink it until it is `finest`."""
    avoids_values = gamma < 1 and x.size > 1
    centre = _between_values(x, centre, floor) if avoids_values else centre
    least, direction = _condensed_cost(x, w, centre, floor, censored, scale, gamma, ratio, scratch), 1.0
    while step > finest:
        for _ in range(2):
            trial = centre + direction * step
            trial = _between_values(x, trial, floor) if avoids_values else trial
            if trial != centre:
                cost = _condensed_cost(x, w, trial, floor, censored, scale, gamma, ratio, scratch)
                if cost < least:
                    centre, least = trial, cost
                    break
            direction = -direction
        step /= SHRINK
    return centre


@kernel
def _between_values(x: Array, centre: float, floor: float) -> float:
    """The point halfway between the values around `centre`. On a bin's value, its whole weight would make a cusp."""
    if abs(centre) < floor:
        return centre
    above = min(max(count_below(x, centre), 1), x.size - 1)
    if floor and x[above - 1] < floor and x[above] > -floor:  # One of the two lies within the floor or across it.
        return floor if centre > 0 else -floor
    return (x[above - 1] + x[above]) / 2


@kernel
def among_values(
    x: Array, w: Array, centre: float, reach: float, scale: float, gamma: float, ratio: float, scratch: Array
) -> float:
    """The best of the raw values within `reach` of `centre`, for gamma < 1, where each is a local maximum.

    The search is by branch and bound. Between two values, the sum of powers over all that lie outside them is concave,
    so it is least at one of the two. That bounds what any value between them can achieve.
    """
    costs = np.full(x.size, np.nan)
    least = _condensed_cost(x, w, centre, 0.0, 0.0, scale, gamma, ratio, scratch)

    # A stack of ranges of values that are still to be searched, each as its first and last index.
    ranges, middle = np.empty((64, 2), np.int64), min(count_below(x, centre), x.size - 1)
    ranges[0, 0], ranges[0, 1] = count_below(x, centre - reach), middle
    ranges[1, 0], ranges[1, 1] = middle, min(count_below(x, centre + reach), x.size - 1)
    pending = 2
    while pending:
        pending -= 1
        first, last, bound = ranges[pending, 0], ranges[pending, 1], np.inf
        between, weights = x[first + 1 : last], w[first + 1 : last]
        for end in (first, last):
            if np.isnan(costs[end]):
                costs[end] = _condensed_cost(x, w, x[end], 0.0, 0.0, scale, gamma, ratio, scratch)
            if costs[end] < least:
                centre, least = x[end], costs[end]
            own_part = _condensed_cost(between, weights, x[end], 0.0, 0.0, scale, gamma, 4.0, scratch)
            bound = min(bound, costs[end] - own_part)
        if between.size and bound < least * (1 - 1e-6 * gamma):  # Smaller gains are lost in the sums' rounding.
            ranges[pending, 1] = ranges[pending + 1, 0] = (first + last) // 2
            ranges[pending + 1, 1] = last
            pending += 2
    return centre


@kernel
def _condensed_cost(
    x: Array,
    w: Array,
    centre: float,
    floor: float,
    censored: float,
    scale: float,
    gamma: float,
    ratio: float,
    scratch: Array,
) -> float:
    count = condense(x, w, centre, ratio, scratch)
    return _cost(scratch[0, :count], scratch[1, :count], centre, floor, censored, scale, gamma, scratch)


@kernel
def _cost(
    x: Array, w: Array, centre: float, floor: float, censored: float, scale: float, gamma: float, scratch: Array
) -> float:
    """Minus the log likelihood, but for terms that do not depend on the centre. `scratch` is written last."""
    cost = 0.0
    for i in range(x.size):
        # Powers are twice as quick in single precision.
        cost += w[i] * np.float32(abs(x[i] - centre) / scale) ** np.float32(gamma)
    return cost - censored * log_mass(floor, centre, scale, gamma, scratch) if censored else cost
