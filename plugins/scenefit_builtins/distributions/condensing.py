"""Shortens a sorted, weighted sample without changing the sum of any smooth function of the distance from a centre."""

import math

from scenefit import Array
from scenefit.jit import kernel


@kernel
def condense(x: Array, w: Array, centre: float, ratio: float, out: Array) -> int:
    """Replace each run of values whose distances from `centre` are within `ratio` by two weighted points.

    The pair is the run's two-point Gauss rule: it has the run's weight and its first three moments, so it sums any
    cubic exactly. A million values come down to about a hundred points.

    Parameters
    ----------
    x, w : ndarray
        Ascending values, and their weights.
    centre : float
        Runs are shortest here, where powers of the distance change fastest.
    ratio : float
        Greater than one.
    out : ndarray of shape (2, at least x.size)
        Receives the points, above their weights.

    Returns
    -------
    int
        The number of points.
    """
    count = stop = 0
    while stop < x.size:
        start, offset = stop, x[stop] - centre
        limit = centre + (offset * ratio if offset > 0 else offset / ratio)
        stop += 1
        while stop < x.size and x[stop] <= limit:
            stop += 1
        if stop - start <= 2:
            for i in range(start, stop):
                if w[i] > 0:
                    out[0, count], out[1, count] = x[i], w[i]
                    count += 1
            continue

        # Moments are taken about the run's first value and in units of its distance, so that none overflows.
        per_offset = 1 / offset if offset else 0.0
        weight = first = second = third = 0.0
        for i in range(start, stop):
            d = (x[i] - x[start]) * per_offset
            weight += w[i]
            first += w[i] * d
            second += w[i] * d * d
            third += w[i] * d * d * d
        if weight > 0:
            middle, half, lower_share = _gauss_pair(first / weight, second / weight, third / weight)
            half = math.copysign(half, offset)  # So that the points ascend on both sides of the centre.
            if offset < 0:
                lower_share = 1 - lower_share
            out[0, count], out[1, count] = x[start] + (middle - half) * offset, weight * lower_share
            out[0, count + 1], out[1, count + 1] = x[start] + (middle + half) * offset, weight * (1 - lower_share)
            count += 2
    return count


@kernel
def _gauss_pair(mean: float, second: float, third: float) -> tuple[float, float, float]:
    """The midpoint of the two points with these raw moments, half their distance, and the lower one's share."""
    variance = second - mean**2
    if variance < 1e-14:
        return mean, 0.0, 0.5
    third_central = third - mean * (3 * variance + mean**2)
    lean = third_central / (2 * variance)
    half = math.sqrt(variance + lean**2)
    return mean + lean, half, (1 + lean / half) / 2
