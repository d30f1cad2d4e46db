"""The normal distribution."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import numpy as np
from scipy import special

from scenefit import Array, Distribution, Location, Params, Scale
from scenefit.jit import kernel, plain
from scenefit.stats.row_kernels import censored_columns
from scenefit.stats.sample import Sample
from scenefit_builtins.distributions.tails import LOG_2, two_sided

NODES, NODE_WEIGHTS = np.polynomial.legendre.leggauss(4)
EM_ROUNDS = 2
"""Each round shrinks the error by the part of the variance that lies within the floor, which is 0.1% as a rule."""


class Normal(Distribution):
    """The normal distribution, with mean `mu` and standard deviation `sigma`."""

    type: Literal["normal"] = "normal"

    parameters: ClassVar = {"mu": Location(), "sigma": Scale()}
    paper_critical_value: ClassVar = 0.787
    allows_for_noise_floor: ClassVar = True

    def logpdf(self, x: Array, p: Params) -> Array:
        return -0.5 * ((x - p["mu"]) / p["sigma"]) ** 2 - np.log(p["sigma"] * np.sqrt(2 * np.pi))

    def log_tails(self, x: Array, p: Params) -> tuple[Array, Array]:
        z = (x - p["mu"]) / p["sigma"]
        return two_sided(z, special.log_ndtr(-np.abs(z)) + LOG_2)

    def cdf(self, x: Array, p: Params) -> Array:
        return special.ndtr((x - p["mu"]) / p["sigma"])

    def quantile(self, u: Array, p: Params) -> Array:
        return p["mu"] + p["sigma"] * special.ndtri(u)

    def maximum_likelihood(self, sample: Sample) -> Params:
        known_mu = np.full(len(sample), self.fixed.get("mu", np.nan))
        if sample.symmetric is not None and "mu" not in self.fixed:
            known_mu[sample.symmetric] = 0
        floors = np.zeros(len(sample)) if sample.noise_floor is None else plain(sample.noise_floor)
        mu, sigma = _fit_rows(plain(sample.values), plain(sample.weights), floors, known_mu)
        return {"mu": mu, "sigma": sigma}

    def to_scipy(self, p: Mapping[str, float]) -> Any:
        from scipy import stats  # Here, since it is slow to import.

        return stats.norm(p["mu"], p["sigma"])

    def methods(self) -> str:
        return "a normal distribution (maximum likelihood)"


@kernel
def _fit_rows(values: Array, weights: Array, floors: Array, known_mu: Array) -> tuple[Array, Array]:
    """Each row's mean, unless that is known, and its standard deviation about that.

    Values within a noise floor enter by the EM algorithm: spread them over its interval as the model has them, and fit
    again.
    """
    mu, sigma = np.empty(len(values)), np.empty(len(values))
    for row in range(len(values)):
        x, w = values[row], weights[row]
        mu[row], sigma[row] = _moments(x, w, known_mu[row])
        start, end = censored_columns(x, floors[row])
        censored = w[start:end].sum()
        if not censored:
            continue

        # The values beyond the floor enter through two points that have their mean and variance.
        beyond = w.copy()
        beyond[start:end] = 0
        mean, sd = _moments(x, beyond, np.nan)
        points, masses = np.empty(2 + NODES.size), np.empty(2 + NODES.size)
        points[0], points[1] = mean - sd, mean + sd
        masses[0] = masses[1] = beyond.sum() / 2
        for _ in range(EM_ROUNDS):
            _spread_censored(censored, floors[row], mu[row], sigma[row], points[2:], masses[2:])
            mu[row], sigma[row] = _moments(points, masses, known_mu[row])
    return mu, sigma


@kernel
def _spread_censored(censored: float, floor: float, mu: float, sigma: float, points: Array, masses: Array) -> None:
    """Cover the floor's interval with `points`, and share the `censored` weight among them by the model."""
    nearest = np.inf  # Densities are taken over the highest, so that they do not all underflow.
    for i in range(NODES.size):
        points[i] = floor * NODES[i]
        nearest = min(nearest, abs(points[i] - mu))
    for i in range(NODES.size):
        masses[i] = NODE_WEIGHTS[i] * np.exp(0.5 * ((nearest / sigma) ** 2 - ((points[i] - mu) / sigma) ** 2))
    total = masses.sum()
    for i in range(NODES.size):
        masses[i] *= censored / total


@kernel(reorder=True)
def _moments(x: Array, w: Array, known_mean: float) -> tuple[float, float]:
    n = total = squares = 0.0
    for i in range(x.size):
        n += w[i]
        total += w[i] * x[i]
    mean = total / n if np.isnan(known_mean) else known_mean
    for i in range(x.size):
        squares += w[i] * (x[i] - mean) ** 2
    return mean, np.sqrt(squares / n)
