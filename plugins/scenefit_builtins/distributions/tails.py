"""Log tails that stay finite far from the centre."""

import numpy as np
from scipy import special

from scenefit import Array

LOG_2 = float(np.log(2))


def log_gamma_tail(a: Array, z: Array) -> Array:
    """The log of the regularised upper incomplete gamma function."""
    # SciPy's lower function is much the quicker, and has digits to spare until the upper tail is small.
    tail = np.asarray(np.log1p(-special.gammainc(a, z)))
    far = tail < -14
    if far.any():
        a, z = (np.broadcast_to(part, tail.shape)[far] for part in (a, z))
        asymptote = (a - 1) * np.log(z) - z - special.gammaln(a) - np.log1p((1 - a) / z)
        tail[far] = np.where(z < 600, np.log(special.gammaincc(a, z)), np.nan_to_num(asymptote, nan=-np.inf))
    return tail


def one_sided(log_above: Array) -> tuple[Array, Array]:
    """Both log tails, from the upper one."""
    return np.log(-np.expm1(log_above)), log_above


def two_sided(offset: Array, log_beyond: Array) -> tuple[Array, Array]:
    """Both log tails of a symmetric distribution, from the chance of a distance beyond that of `offset`."""
    outer = log_beyond - LOG_2
    inner = np.log1p(-np.exp(outer))
    return np.where(offset < 0, outer, inner), np.where(offset < 0, inner, outer)
