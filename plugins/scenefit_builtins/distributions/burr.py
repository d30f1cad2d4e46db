"""Burr's distribution XII, for magnitudes whose density is a power law at both ends."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import numpy as np
from scipy import special

from scenefit import Array, Distribution, Params, Scale, Shape
from scenefit.jit import kernel, plain
from scenefit.stats.sample import Sample
from scenefit_builtins.distributions.tails import one_sided

LEAST_SHAPE, GREATEST_SHAPE = 1e-3, 1e3
"""As d grows the family becomes the Weibull, and as c grows the Pareto. At these bounds it cannot be told from them."""
MOST_ROUNDS = 200
MOST_HALVINGS = 30
SETTLED = 1e-13
"""The search ends when a step gains less than this, in nats a value."""
LEAST_BEND = 1e-9
"""A flatter likelihood than this is taken to have this curvature, so that Newton's step is finite and uphill."""


class BurrXII(Distribution):
    """Burr XII for magnitudes: P(X > x) = (1 + (x/scale)^c)^(−d).

    The density goes as x^(c−1) near zero, and as x^(−cd−1) far out. The parameters are those of SciPy's `burr12`.
    """

    references: ClassVar = (
        "Burr, I. W. (1942). Cumulative frequency functions. Annals of Mathematical Statistics, 13, 215–232.",
    )

    type: Literal["burr12"] = "burr12"

    parameters: ClassVar = {
        "scale": Scale(),
        "c": Shape(LEAST_SHAPE, GREATEST_SHAPE),
        "d": Shape(LEAST_SHAPE, GREATEST_SHAPE),
    }
    support: ClassVar = (0, math.inf)
    unbounded_at_zero: ClassVar = True

    def logpdf(self, x: Array, p: Params) -> Array:
        z = x / p["scale"]
        factor = p["c"] * p["d"] / p["scale"]
        return np.log(factor) + special.xlogy(p["c"] - 1, z) - (p["d"] + 1) * _log_one_plus_power(z, p["c"])

    def log_tails(self, x: Array, p: Params) -> tuple[Array, Array]:
        return one_sided(-p["d"] * _log_one_plus_power(np.maximum(x, 0) / p["scale"], p["c"]))

    def quantile(self, u: Array, p: Params) -> Array:
        # This is log(1 + z^c). For a small d its exponential can overflow although z does not.
        log_sum = -np.log1p(-u) / p["d"]
        return p["scale"] * np.exp(log_sum / p["c"]) * (-np.expm1(-log_sum)) ** (1 / p["c"])

    def maximum_likelihood(self, sample: Sample) -> Params:
        sample = sample.condensed
        scale, c, d = _fit_rows(plain(sample.values), plain(sample.weights))
        return {"scale": scale, "c": c, "d": d}

    def to_scipy(self, p: Mapping[str, float]) -> Any:
        from scipy import stats  # Here, since it is slow to import.

        return stats.burr12(p["c"], p["d"], scale=p["scale"])

    def methods(self) -> str:
        return "a Burr XII distribution, P(X > x) = (1 + (x/scale)^c)^(−d) (maximum likelihood)"


def _log_one_plus_power(z: Array, c: Array) -> Array:
    """log(1 + z^c), without overflow. `np.logaddexp` is not vectorised, and takes five times as long."""
    exponent = c * np.log(z)
    return np.maximum(exponent, 0) + np.log1p(np.exp(-np.abs(exponent)))


@kernel
def _fit_rows(values: Array, weights: Array) -> Array:
    """Each row's scale, c and d, from its positive values."""
    found = np.full((3, len(values)), np.nan)
    logs, shares = np.empty(values.shape[1]), np.empty(values.shape[1])
    for row in range(len(values)):
        used, total, sum_of_logs = 0, 0.0, 0.0
        for value, weight in zip(values[row], weights[row]):  # noqa: B905  (Numba has no `strict`.)
            if weight > 0 and value > 0:
                logs[used], shares[used] = math.log(value), weight
                used, total, sum_of_logs = used + 1, total + weight, sum_of_logs + weight * logs[used]
        mean_log, variance = sum_of_logs / total, 0.0
        for i in range(used):
            logs[i] -= mean_log
            shares[i] /= total
            variance += shares[i] * logs[i] ** 2
        if variance > 0:
            # The search starts from d = 1, where log x is logistic with a standard deviation of π / (c √3).
            c, offset, d = _climb(logs[:used], shares[:used], math.pi / math.sqrt(3 * variance))
            found[0, row], found[1, row], found[2, row] = math.exp(mean_log - offset / c), c, d
    return found


@kernel
def _climb(logs: Array, shares: Array, c: float) -> tuple[float, float, float]:
    """Maximise `_profile` by Newton's method. Give c, the offset and d, or NaN if the search does not settle."""
    offset = 0.0
    height, d, c_step, offset_step = _profile(logs, shares, c, offset)
    for _ in range(MOST_ROUNDS):
        # No step may more than halve c, or move the offset by more than the larger of one and its own size.
        stride = 1 / max(1, 2 * abs(c_step) / c, abs(offset_step) / max(1, abs(offset)))
        for _ in range(MOST_HALVINGS):
            trial = _profile(logs, shares, c + stride * c_step, offset + stride * offset_step)
            if trial[0] > height - SETTLED:
                break
            stride /= 2
        else:
            break
        c, offset, gain = c + stride * c_step, offset + stride * offset_step, trial[0] - height
        height, d, c_step, offset_step = trial
        if gain < SETTLED or max(c, d) >= GREATEST_SHAPE:
            return c, offset, d
    return math.nan, math.nan, math.nan


@kernel
def _profile(logs: Array, shares: Array, c: float, offset: float) -> tuple[float, float, float, float]:
    """The mean log likelihood at the best d, that d, and Newton's step in c and in the offset.

    Let u = c·t + offset be log (x/scale)^c, where t is log x less its mean, and let S be the mean of log(1 + e^u). The
    best d is 1/S. That leaves log c + offset − S − log S, but for a constant.
    """
    # S, and its first and second derivatives by c and by the offset.
    s = s_c = s_o = s_cc = s_co = s_oo = 0.0
    for t, share in zip(logs, shares):  # noqa: B905
        u = c * t + offset
        small = math.exp(-abs(u))
        rise = share * (1 if u > 0 else small) / (1 + small)
        bend = share * small / (1 + small) ** 2
        s += share * (max(u, 0) + math.log1p(small))
        s_c, s_o = s_c + rise * t, s_o + rise
        s_cc, s_co, s_oo = s_cc + bend * t * t, s_co + bend * t, s_oo + bend
    d = 1 / s
    slope_c, slope_o = 1 / c - (1 + d) * s_c, 1 - (1 + d) * s_o
    bend_cc = 1 / c**2 + (1 + d) * s_cc - (d * s_c) ** 2
    bend_co = (1 + d) * s_co - d**2 * s_c * s_o
    bend_oo = (1 + d) * s_oo - (d * s_o) ** 2

    # The likelihood is not concave everywhere. Adding to the diagonal makes the smaller eigenvalue positive.
    smaller = (bend_cc + bend_oo) / 2 - math.hypot((bend_cc - bend_oo) / 2, bend_co)
    lift = max(abs(smaller), LEAST_BEND) - smaller
    bend_cc, bend_oo = bend_cc + lift, bend_oo + lift
    determinant = bend_cc * bend_oo - bend_co**2
    c_step = (bend_oo * slope_c - bend_co * slope_o) / determinant
    offset_step = (bend_cc * slope_o - bend_co * slope_c) / determinant
    return math.log(c) + offset - s - math.log(s), d, c_step, offset_step
