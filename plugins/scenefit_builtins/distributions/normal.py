"""The normal distribution."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import numpy as np
from scipy import special

from scenefit import Array, Distribution, Location, Params, Scale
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
        mu, sigma = self._moments(sample.values, sample.weights, sample.symmetric)
        if sample.noise_floor is None or not sample.n_censored.any():
            return {"mu": mu, "sigma": sigma}

        # By the EM algorithm: spread the censored values over the floor's interval as the model has them, and fit
        # again. The values beyond the floor enter through two points that have their mean and variance.
        beyond = np.where(sample.censored, 0, sample.weights)
        mean, sd = Normal()._moments(sample.values, beyond, None)
        points = np.column_stack([mean - sd, mean + sd, sample.noise_floor[:, None] * NODES])
        weights = np.empty_like(points)
        weights[:, :2] = (sample.n - sample.n_censored)[:, None] / 2
        for _ in range(EM_ROUNDS):
            exponent = -0.5 * ((points[:, 2:] - mu[:, None]) / sigma[:, None]) ** 2
            density = NODE_WEIGHTS * np.exp(exponent - exponent.max(axis=1, keepdims=True))
            weights[:, 2:] = density * (sample.n_censored / density.sum(axis=1))[:, None]
            mu, sigma = self._moments(points, weights, sample.symmetric)
        return {"mu": mu, "sigma": sigma}

    def _moments(self, values: Array, weights: Array, symmetric: Array | None) -> tuple[Array, Array]:
        """Each row's mean, unless that is known, and its standard deviation about that."""
        n = weights.sum(axis=1)
        mu = np.vecdot(values, weights) / n
        if "mu" in self.fixed:
            mu[:] = self.fixed["mu"]
        elif symmetric is not None:
            mu[symmetric] = 0
        return mu, np.sqrt(np.vecdot(np.square(values - mu[:, None]), weights) / n)

    def to_scipy(self, p: Mapping[str, float]) -> Any:
        from scipy import stats  # Here, since it is slow to import.

        return stats.norm(p["mu"], p["sigma"])

    def methods(self) -> str:
        return "a normal distribution (maximum likelihood)"
