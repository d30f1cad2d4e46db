"""Log tails that stay finite far from the centre.

The tail of a generalised Gaussian is an incomplete gamma function. SciPy's underflows where a far outlier needs its
log, and works out for every point what a whole row of them shares. A picture's fits take 7,000 of these.

References
----------
.. [1] Olver, F. W. J. et al. (eds.) (2010). NIST Handbook of Mathematical Functions, equations 8.7.1 and 8.9.2.
   Cambridge University Press.
"""

import math

import numpy as np
from scipy import special

from scenefit import Array
from scenefit.jit import kernel

LOG_2 = math.log(2)
PRECISION = 1e-14
SERIES_TERMS = 400
"""Enough for any `a` up to 1,000. The built-in shapes give at most 50."""
BATCH = 32
"""A loop of a known length like this one becomes a few vector instructions."""


def one_sided(log_above: Array) -> tuple[Array, Array]:
    """Both log tails, from the upper one."""
    return np.log(-np.expm1(log_above)), log_above


def two_sided(offset: Array, log_beyond: Array) -> tuple[Array, Array]:
    """Both log tails of a symmetric distribution, from the chance of a distance beyond that of `offset`."""
    outer = log_beyond - LOG_2
    inner = np.log1p(-np.exp(outer))
    return np.where(offset < 0, outer, inner), np.where(offset < 0, inner, outer)


def log_gamma_tail(a: Array, z: Array) -> Array:
    """Give the log of the regularised upper incomplete gamma function, Γ(a, z) / Γ(a).

    Examples
    --------
    >>> log_gamma_tail(np.array(1.0), np.array([0.5, 5000]))
    array([-5.e-01, -5.e+03])
    """
    shape = np.broadcast(a, z).shape
    orders, points = np.empty((2, *(shape or (1,))))
    orders[...], points[...] = a, z
    # Both of the incomplete functions are this factor times a sum. NumPy's logs and powers are the quicker.
    with np.errstate(all="ignore"):
        log_factor = orders * np.log(points) - points - special.gammaln(a)
        sums, is_far = (each.reshape(points.shape) for each in _sums(orders.ravel(), points.ravel()))
        log_part = log_factor + np.log(sums)
        tails = np.where(is_far, log_part, np.log1p(-np.exp(log_part)))
    tails[points == np.inf] = -np.inf
    return tails.reshape(shape)


@kernel(fuse=True)
def _sums(orders: Array, points: Array) -> tuple[Array, Array]:
    """Each point's sum, and whether that is of the upper function, as it is far out, or of the lower.

    The lower one's is the sum over k of z**k / (a (a + 1) … (a + k)). Horner's rule adds it up for a batch of points of
    the same order at once, in as many terms as the largest needs.
    """
    sums, is_far = np.empty(points.size), np.empty(points.size, np.bool_)
    batch, totals = np.zeros(BATCH), np.empty(BATCH)
    start = 0
    while start < points.size:
        a, count, largest = orders[start], 0, 0.0
        far = a + 6 + math.sqrt(a)  # From here on, one minus the lower function would lose too many digits.
        while count < BATCH and start + count < points.size and (orders[start + count] == a or not count):
            z = points[start + count]
            is_far[start + count] = z > far
            batch[count] = 0.0 if z > far else z
            largest, count = max(largest, batch[count]), count + 1

        totals[:] = 1
        for k in range(_terms_needed(a, largest), 0, -1):
            reciprocal = 1 / (a + k)
            for i in range(BATCH):
                totals[i] = 1 + batch[i] * reciprocal * totals[i]

        for i in range(count):
            sums[start + i] = _continued_fraction(a, points[start + i]) if is_far[start + i] else totals[i] / a
        start += count
    return sums, is_far


@kernel
def _terms_needed(a: float, z: float) -> int:
    term = total = 1.0
    for k in range(1, SERIES_TERMS):
        term *= z / (a + k)
        total += term
        if not term > PRECISION * total:
            return k
    return SERIES_TERMS


@kernel(fuse=True)
def _continued_fraction(a: float, z: float) -> float:
    """1 / (z + 1 − a − 1 (1 − a) / (z + 3 − a − 2 (2 − a) / (z + 5 − a − …))), by Lentz's method."""
    denominator = z + 1 - a
    upper_ratio, lower_ratio = math.inf, 1 / denominator
    value = lower_ratio
    for k in range(1, SERIES_TERMS):
        numerator = -k * (k - a)
        denominator += 2
        lower_ratio = 1 / (denominator + numerator * lower_ratio)
        upper_ratio = denominator + numerator / upper_ratio
        value *= upper_ratio * lower_ratio
        if not abs(upper_ratio * lower_ratio - 1) > PRECISION:
            break
    return value
