"""The symmetric Weibull of Geusebroek and Smeulders, which others call the generalised Gaussian."""

import functools
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
from scipy import special

from scenefit import Array, Distribution, Location, Params, Scale
from scenefit.stats.null import Null
from scenefit.stats.sample import Sample
from scenefit_builtins.distributions.power_sums import SHAPE, fit_powers
from scenefit_builtins.distributions.tails import log_gamma_tail, two_sided

NULL_TABLE = Path(__file__).with_name("symmetric_weibull_null.json")


def log_density(offset: Array, beta: Array, gamma: Array) -> Array:
    """The log density at an `offset` from the centre."""
    constant = np.log(2 * beta) + np.log(gamma) / gamma + special.gammaln(1 + 1 / gamma)
    return -(np.abs(offset / beta) ** gamma) / gamma - constant


def log_beyond(offset: Array, beta: Array, gamma: Array) -> Array:
    """The log chance of a distance from the centre beyond that of `offset`."""
    return log_gamma_tail(1 / gamma, np.abs(offset / beta) ** gamma / gamma)


def usual_scale(p: Params) -> Params:
    """The scale of everyone else's Weibull and generalised Gaussian."""
    return {"scale": p["beta"] * p["gamma"] ** (1 / p["gamma"])}


class SymmetricWeibull(Distribution):
    """The symmetric Weibull, or generalised Gaussian: ∝ exp(−|(x−μ)/β|^γ/γ)."""

    type: Literal["symmetric_weibull"] = "symmetric_weibull"

    references: ClassVar = (
        "Geusebroek, J.-M. and Smeulders, A. W. M. (2003). Fragmentation in the vision of scenes. Proceedings of the "
        "Ninth IEEE International Conference on Computer Vision, 130–135.",
    )
    parameters: ClassVar = {"mu": Location(), "beta": Scale(), "gamma": SHAPE}
    paper_critical_value: ClassVar = 0.757
    unbounded_at_zero: ClassVar = True
    allows_for_noise_floor: ClassVar = True

    def logpdf(self, x: Array, p: Params) -> Array:
        return log_density(x - p["mu"], p["beta"], p["gamma"])

    def log_tails(self, x: Array, p: Params) -> tuple[Array, Array]:
        offset = x - p["mu"]
        return two_sided(offset, log_beyond(offset, p["beta"], p["gamma"]))

    def cdf(self, x: Array, p: Params) -> Array:
        offset = x - p["mu"]
        beyond = np.exp(log_beyond(offset, p["beta"], p["gamma"])) / 2
        return np.where(offset < 0, beyond, 1 - beyond)

    def quantile(self, u: Array, p: Params) -> Array:
        power = special.gammainccinv(1 / p["gamma"], 2 * np.minimum(u, 1 - u))
        return p["mu"] + np.sign(u - 0.5) * p["beta"] * (p["gamma"] * power) ** (1 / p["gamma"])

    def sample(self, p: Params, size: int | tuple[int, ...], rng: np.random.Generator) -> Array:
        distance = p["beta"] * rng.gamma(1 / p["gamma"], p["gamma"], size) ** (1 / p["gamma"])
        return p["mu"] + rng.choice([-1, 1], size) * distance

    def maximum_likelihood(self, sample: Sample) -> Params:
        mu, beta, gamma = fit_powers(sample, self.fixed.get("mu"))
        return {"mu": mu, "beta": beta, "gamma": gamma}

    def derived(self, p: Params) -> Params:
        return usual_scale(p)

    def null(self, p: Params, n: int) -> Null:
        """From a simulated table, because the cusp at the centre defeats large-sample theory."""
        if self.fixed:  # The table is for all three parameters estimated.
            return super().null(p, n)
        table = _log_null_table()
        logs = table["a2"]  # Of shape (gamma, n, p-value). Each round interpolates along the first axis that is left.
        for axis, value in (("gamma", p["gamma"]), ("n", n)):
            place = float(np.interp(np.log(value), table[axis], np.arange(len(logs))))
            before = min(int(place), len(logs) - 2)
            logs = logs[before] + (place - before) * (logs[before + 1] - logs[before])
        return Null(np.exp(logs), np.exp(table["p_values"]))

    def to_scipy(self, p: Mapping[str, float]) -> Any:
        from scipy import stats  # Here, since it is slow to import.

        return stats.gennorm(p["gamma"], p["mu"], p["beta"] * p["gamma"] ** (1 / p["gamma"]))

    def methods(self) -> str:
        return "a symmetric Weibull distribution, ∝ exp(−|(x−μ)/β|^γ/γ) (maximum likelihood)"


@functools.cache
def _log_null_table() -> dict[str, Array]:
    return {name: np.log(values) for name, values in json.loads(NULL_TABLE.read_bytes()).items()}
