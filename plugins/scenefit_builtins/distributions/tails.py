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

from scenefit import Array
from scenefit.jit import kernel

LOG_2 = math.log(2)
PRECISION = 1e-14
SERIES_TERMS = 400
"""Enough for any `a` up to 1,000. The built-in shapes give at most 50."""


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
    shape = np.broadcast_shapes(np.shape(a), np.shape(z))
    orders, points = np.empty((2, *(shape or (1,))))
    orders[...], points[...] = a, z
    return _log_tails(orders.ravel(), points.ravel()).reshape(shape)


@kernel(fuse=True)
def _log_tails(orders: Array, points: Array) -> Array:
    tails, reciprocals = np.empty(points.size), np.empty(SERIES_TERMS)
    a, log_gamma, known = np.nan, np.nan, 0
    for i, z in enumerate(points):
        if orders[i] != a:
            a, log_gamma, known = orders[i], math.lgamma(orders[i]), 0
        if not (0 < z < math.inf and a > 0):
            tails[i] = 0.0 if z == 0 and a > 0 else -math.inf if z == math.inf else np.nan
            continue
        log_factor = a * math.log(z) - z - log_gamma
        if z > a + 6 + math.sqrt(a):  # From here on, one minus the lower function would lose too many digits.
            tails[i] = log_factor + math.log(_continued_fraction(a, z))
            continue

        # The lower function is the factor times the sum over k of z**k / (a (a + 1) … (a + k)).
        term = total = 1.0
        for k in range(SERIES_TERMS):
            if k == known:
                reciprocals[k], known = 1 / (a + k + 1), known + 1
            term *= z * reciprocals[k]
            total += term
            if term < PRECISION * total:
                break
        tails[i] = math.log1p(-math.exp(log_factor) * total / a)
    return tails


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
        if abs(upper_ratio * lower_ratio - 1) < PRECISION:
            break
    return value
