"""Weighted points that stand for the values within a noise floor, under a density ∝ exp(−(distance/scale)**gamma)."""

import math

import numpy as np

from scenefit import Array
from scenefit.jit import kernel

_nodes, _weights = np.polynomial.legendre.leggauss(7)
# Substituting distance = t**4 crowds the points at the centre, and makes the density's cusp there smooth in t.
NODES = ((_nodes + 1) / 2) ** 4
LOG_NODES = np.log(NODES)
WEIGHTS = _weights / 2 * 4 * ((_nodes + 1) / 2) ** 3
POINTS = 2 * NODES.size


@kernel
def place_points(floor: float, centre: float, log_distances: Array, widths: Array) -> int:
    """Cover the floor's interval with points. Fill in their log distances from `centre`, and the width of each.

    Returns the number of points. About a centre at zero, one side stands for both.
    """
    nearest = min(max(centre, -floor), floor)
    gap, count = abs(centre - nearest), 0
    for length in (floor - nearest, floor + nearest):
        if length > 0:
            log_length = math.log(length)
            for i in range(NODES.size):
                log_distances[count] = math.log(gap + length * NODES[i]) if gap else log_length + LOG_NODES[i]
                widths[count] = length * WEIGHTS[i] * (1 if centre else 2)
                count += 1
        if not centre:
            break
    return count


@kernel
def log_mass(floor: float, centre: float, scale: float, gamma: float, scratch: Array) -> float:
    """The log of the unnormalised density's integral over the floor's interval, in units of `scale`."""
    log_distances, widths, mass = scratch[0], scratch[1], 0.0
    for i in range(place_points(floor / scale, centre / scale, log_distances, widths)):
        mass += widths[i] * math.exp(-math.exp(gamma * log_distances[i]))
    return math.log(mass)
