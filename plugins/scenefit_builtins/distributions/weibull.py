"""The Weibull distribution proper, for magnitudes."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import numpy as np
from scipy import special

from scenefit import Array, Distribution, Params, Scale
from scenefit.stats.sample import Sample
from scenefit_builtins.distributions.power_sums import SHAPE, fit_powers
from scenefit_builtins.distributions.symmetric_weibull import usual_scale
from scenefit_builtins.distributions.tails import one_sided


class Weibull(Distribution):
    """The Weibull for magnitudes: ∝ x^(γ−1)·exp(−(x/β)^γ/γ)."""

    type: Literal["weibull"] = "weibull"

    parameters: ClassVar = {"beta": Scale(), "gamma": SHAPE}
    support: ClassVar = (0, math.inf)
    paper_critical_value: ClassVar = 0.757
    unbounded_at_zero: ClassVar = True
    allows_for_noise_floor: ClassVar = True

    def logpdf(self, x: Array, p: Params) -> Array:
        z = x / p["beta"]
        return special.xlogy(p["gamma"] - 1, z) - z ** p["gamma"] / p["gamma"] - np.log(p["beta"])

    def log_tails(self, x: Array, p: Params) -> tuple[Array, Array]:
        return one_sided(-((np.maximum(x, 0) / p["beta"]) ** p["gamma"]) / p["gamma"])

    def quantile(self, u: Array, p: Params) -> Array:
        return p["beta"] * (-p["gamma"] * np.log1p(-u)) ** (1 / p["gamma"])

    def maximum_likelihood(self, sample: Sample) -> Params:
        _, scale, gamma = fit_powers(sample, centre=0, weibull=True)
        return {"beta": scale / gamma ** (1 / gamma), "gamma": gamma}

    def derived(self, p: Params) -> Params:
        return usual_scale(p)

    def to_scipy(self, p: Mapping[str, float]) -> Any:
        from scipy import stats  # Here, since it is slow to import.

        return stats.weibull_min(p["gamma"], scale=p["beta"] * p["gamma"] ** (1 / p["gamma"]))

    def methods(self) -> str:
        return "a Weibull distribution, ∝ x^(γ−1)·exp(−(x/β)^γ/γ) (maximum likelihood)"
