"""The angle between the two eyes' lines of sight to a point. Binocular disparity is a difference of two such angles."""

import math

import numpy as np

from scenefit.jit import kernel
from scenefit.tables import Array

SERIES_LIMIT = 1 / 8
"""Up to here, eight terms of atan's series are exact to rounding. For human eyes that is all beyond 26 cm."""
TWICE_IN_DEGREES = 2 * 180 / math.pi


def vergence(distance: Array, interocular: float) -> Array:
    """Give the angle that the two eyes subtend at each distance, 2·atan(interocular / (2·distance)).

    Parameters
    ----------
    distance : ndarray of shape (rows, columns)
        Positive, or NaN where unknown.
    interocular : float
        The distance between the eyes, in the same unit.

    Returns
    -------
    ndarray
        In degrees.

    Examples
    --------
    >>> vergence(np.array([[0.0325, 1.0, np.inf]]), 0.065).round(2)
    array([[90.  ,  3.72,  0.  ]])
    """
    distance = np.ascontiguousarray(distance, float)
    angle = np.empty(distance.shape)
    _vergence(distance, interocular / 2, angle)
    return angle


@kernel(reorder=True)
def _vergence(distance: Array, half_interocular: float, angle: Array) -> None:
    """A loop over atan's series vectorises, and one over atan does not. So only very near points get the real one."""
    for y in range(len(distance)):
        distances, angles = distance[y], angle[y]
        too_near = 0
        for x in range(distances.size):
            tangent = half_interocular / distances[x]
            square = tangent * tangent
            last_terms = 1 / 9 - square * (1 / 11 - square * (1 / 13 - square * (1 / 15)))
            series = 1 - square * (1 / 3 - square * (1 / 5 - square * (1 / 7 - square * last_terms)))
            angles[x] = TWICE_IN_DEGREES * tangent * series
            too_near += tangent > SERIES_LIMIT
        if too_near:
            for x in range(distances.size):
                tangent = half_interocular / distances[x]
                if tangent > SERIES_LIMIT:
                    angles[x] = TWICE_IN_DEGREES * math.atan(tangent)
