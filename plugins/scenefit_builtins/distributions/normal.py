"""The normal distribution."""

from typing import ClassVar, Literal

import numpy as np
from scipy import special

from scenefit import Array, Distribution, Location, Params, Scale
from scenefit.stats.sample import Sample
from scenefit_builtins.distributions.tails import LOG_2, two_sided


class Normal(Distribution):
    """The normal distribution, with mean `mu` and standard deviation `sigma`."""

    type: Literal["normal"] = "normal"

    parameters: ClassVar = {"mu": Location(), "sigma": Scale()}
    paper_critical_value: ClassVar = 0.787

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
        mu = sample.mean(sample.values)
        if sample.symmetric is not None:
            mu[sample.symmetric] = 0
        return {"mu": mu, "sigma": np.sqrt(sample.mean((sample.values - mu[:, None]) ** 2))}

    def methods(self) -> str:
        return "a normal distribution (maximum likelihood)"
