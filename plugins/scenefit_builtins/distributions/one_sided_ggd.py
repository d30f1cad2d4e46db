"""The one-sided generalised Gaussian of Liu, Cormack and Bovik."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field
from scipy import special

from scenefit import Array, Distribution, Params, Scale
from scenefit.stats.sample import Sample
from scenefit_builtins.distributions.power_sums import SHAPE, fit_powers
from scenefit_builtins.distributions.tails import log_gamma_tail, one_sided


class OneSidedGGD(Distribution):
    """The one-sided generalised Gaussian: θ/(σΓ(1/θ))·exp(−(x/σ)^θ), for x ≥ 0."""

    type: Literal["one_sided_ggd"] = "one_sided_ggd"
    estimator: Literal["ml", "moments"] = Field(  # type: ignore[assignment]
        "ml", description="Maximum likelihood, or the paper's first two moments, which keep exact zeros."
    )

    parameters: ClassVar = {"sigma": Scale(), "theta": SHAPE}
    support: ClassVar = (0, math.inf)
    unbounded_at_zero: ClassVar = True
    allows_for_noise_floor: ClassVar = True

    def logpdf(self, x: Array, p: Params) -> Array:
        return -((x / p["sigma"]) ** p["theta"]) - np.log(p["sigma"]) - special.gammaln(1 + 1 / p["theta"])

    def log_tails(self, x: Array, p: Params) -> tuple[Array, Array]:
        return one_sided(log_gamma_tail(1 / p["theta"], (np.maximum(x, 0) / p["sigma"]) ** p["theta"]))

    def quantile(self, u: Array, p: Params) -> Array:
        return p["sigma"] * special.gammaincinv(1 / p["theta"], u) ** (1 / p["theta"])

    def sample(self, p: Params, size: int | tuple[int, ...], rng: np.random.Generator) -> Array:
        return p["sigma"] * rng.gamma(1 / p["theta"], size=size) ** (1 / p["theta"])

    def maximum_likelihood(self, sample: Sample) -> Params:
        _, width, theta = fit_powers(sample, centre=0)
        return {"sigma": width * theta ** (1 / theta), "theta": theta}

    def estimate(self, sample: Sample) -> Params:
        if self.estimator == "ml":
            return self.maximum_likelihood(sample)
        mean = sample.mean(sample.values)
        theta = shape_for_moment_ratio(np.log(sample.mean((sample.values / mean[:, None]) ** 2)))
        return {"sigma": mean * np.exp(special.gammaln(1 / theta) - special.gammaln(2 / theta)), "theta": theta}

    def fewest_for_errors(self, p: Params) -> Array | float:
        """Under a heavy tail, a sample mostly lacks the rare values that make up the second moment."""
        if self.estimator == "ml":
            return 0
        a = 1 / p["theta"]
        return 30 * np.exp(special.gammaln(5 * a) + special.gammaln(a) - 2 * special.gammaln(3 * a))

    def to_scipy(self, p: Mapping[str, float]) -> Any:
        from scipy import stats  # Here, since it is slow to import.

        return stats.halfgennorm(p["theta"], scale=p["sigma"])

    def methods(self) -> str:
        how = "maximum likelihood" if self.estimator == "ml" else "first two moments"
        return f"a one-sided generalised Gaussian, ∝ exp(−(x/σ)^θ) ({how})"


def shape_for_moment_ratio(log_ratio: Array) -> Array:
    """Solve E(x²)/E(x)² = Γ(1/θ)Γ(3/θ)/Γ(2/θ)² in logs. There is no root at or below 4/3.

    The log of the right side is convex in 1/θ, so Newton's method descends on the root from above.
    """
    a = np.where(log_ratio > math.log(4 / 3), 2 * log_ratio + 1, np.nan)
    for _ in range(40):
        miss = special.gammaln(a) + special.gammaln(3 * a) - 2 * special.gammaln(2 * a) - log_ratio
        change = miss / (special.digamma(a) + 3 * special.digamma(3 * a) - 4 * special.digamma(2 * a))
        a = a - change
        if not (np.abs(change) > 1e-11 * a).any():
            break
    return 1 / a
