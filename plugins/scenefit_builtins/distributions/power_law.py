"""The power law, as a model of the tails."""

import math
from collections.abc import Mapping
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from scenefit import Array, Distribution, Params, Shape
from scenefit.stats.parameters import Parameter, TailStart
from scenefit.stats.sample import Sample
from scenefit_builtins.distributions.tails import LOG_2, one_sided, two_sided

EXPONENT = Shape(1e-3, 1e6)


class PowerLaw(Distribution):
    """A power law for the tails alone: ½δ·x_min^δ·|x|^(−δ−1), for |x| ≥ x_min."""

    type: Literal["power_law"] = "power_law"
    x_min: float | None = Field(None, gt=0, description="Where the tails begin. By default, at `tail_quantile`.")
    tail_quantile: float = Field(0.9, ge=0, lt=1, description="The quantile of |x| that serves when no x_min is given.")
    signed: bool | None = Field(
        None, description="Whether there are two equal tails. By default, if any value is negative."
    )

    paper_critical_value: ClassVar = 1.341
    allows_for_noise_floor: ClassVar = True

    @property
    def parameters(self) -> Mapping[str, Parameter]:  # type: ignore[override]
        start = TailStart(value=self.fixed.get("x_min", self.x_min), quantile=self.tail_quantile)
        return {"delta": EXPONENT, "x_min": start}

    @property
    def support(self) -> tuple[float, float]:  # type: ignore[override]
        return -math.inf if self.two_tails else 0, math.inf

    @property
    def two_tails(self) -> bool:
        """True until `signed` or the data say otherwise."""
        return self.signed is not False

    def adapted(self, sample: Sample) -> Self:
        if self.signed is not None:
            return self
        has_negative = (sample.extremes[0] < 0) & (sample.n > 0)
        return self.model_copy(update={"signed": bool(has_negative.any())})

    def logpdf(self, x: Array, p: Params) -> Array:
        size = (np.abs(x) if self.two_tails else x) / p["x_min"]
        log_sides = LOG_2 if self.two_tails else 0
        density = np.log(p["delta"] / p["x_min"]) - (p["delta"] + 1) * np.log(np.maximum(size, 1)) - log_sides
        return np.where(size > 1 - 1e-12, density, -np.inf)

    def log_tails(self, x: Array, p: Params) -> tuple[Array, Array]:
        beyond = -p["delta"] * np.log(np.maximum((np.abs(x) if self.two_tails else x) / p["x_min"], 1))
        return two_sided(x, beyond) if self.two_tails else one_sided(beyond)

    def quantile(self, u: Array, p: Params) -> Array:
        beyond, sign = (2 * np.minimum(u, 1 - u), np.copysign(1, u - 0.5)) if self.two_tails else (1 - u, 1)
        return sign * p["x_min"] * beyond ** (-1 / p["delta"])

    def maximum_likelihood(self, sample: Sample) -> Params:
        x_min = self.parameters["x_min"].initial(sample)
        size = np.abs(sample.values) / x_min[:, None]
        logs = np.log(size, out=np.zeros(size.shape), where=sample.weights > 0)  # Hill's estimator.
        return {"delta": 1 / sample.mean(logs), "x_min": x_min}

    def methods(self) -> str:
        start = f"their {self.tail_quantile:g} quantile" if self.x_min is None else f"{self.x_min:g}"
        name = "symmetric power law" if self.signed else "power law"
        return f"a {name} (maximum likelihood, on the magnitudes above {start})"
