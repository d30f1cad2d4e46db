"""The power law, as a model of the tails."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from scenefit import Array, Distribution, Params, Shape, SpecError
from scenefit.stats.parameters import Parameter, TailStart
from scenefit.stats.sample import Sample
from scenefit_builtins.distributions import tail_search
from scenefit_builtins.distributions.tail_search import Magnitudes
from scenefit_builtins.distributions.tails import LOG_2, one_sided, two_sided

EXPONENT = Shape(1e-3, 1e6)
CLAUSET = (
    "Clauset, A., Shalizi, C. R. and Newman, M. E. J. (2009). Power-law distributions in empirical data. "
    "SIAM Review, 51, 661–703."
)


@dataclass(frozen=True)
class PowerLawStart(TailStart):
    """An x_min that may be searched for, and may be a whole number.

    The whole number k stands for the interval from k − ½, so that is where its tail starts.
    """

    searched: bool = False
    discrete: bool = False

    def locate(self, sample: Sample) -> Array:
        if not self.searched:
            start = super().locate(sample)
            return np.maximum(np.ceil(start), 1) - 0.5 if self.discrete else start
        starts = np.array([Magnitudes.of(sample, row, self.discrete).search().start for row in range(len(sample))])
        # With too few distinct values to search, the tail starts beyond them all, and so is empty.
        return np.where(np.isnan(starts), 4 * np.abs(sample.extremes).max(axis=0) + 1, starts)

    def initial(self, sample: Sample) -> Array:
        return np.ceil(super().initial(sample)) if self.discrete else super().initial(sample)


class PowerLaw(Distribution):
    """A power law for the tails alone: ∝ |x|^(−δ−1), for |x| ≥ x_min.

    Examples
    --------
    >>> import scenefit
    >>> counts = np.random.default_rng(0).zipf(2.5, size=5000)
    >>> found = scenefit.fit(counts, {"type": "power_law", "x_min": "search"})
    >>> found.distribution.discrete, found.params["x_min"], round(found.params["delta"] + 1, 1)
    (True, 1.0, 2.5)
    """

    type: Literal["power_law"] = "power_law"
    x_min: Annotated[float, Field(gt=0)] | Literal["search"] | None = Field(
        None,
        description='Where the tails begin. `"search"` finds the tail that is nearest to a power law. By default, at '
        "`tail_quantile`.",
    )
    tail_quantile: float = Field(0.9, ge=0, lt=1, description="The quantile of |x| that serves when no x_min is given.")
    signed: bool | None = Field(
        None, description="Whether there are two equal tails. By default, if any value is negative."
    )
    discrete: bool | None = Field(
        None, description="Whether to fit the law for whole numbers. By default, if x_min is searched for among such."
    )

    paper_critical_value: ClassVar = 1.341
    allows_for_noise_floor: ClassVar = True

    @model_validator(mode="after")
    def _is_fixed_or_searched(self) -> Self:
        if self.needs_bootstrap and self.fixed:
            raise ValueError("the search for x_min estimates both parameters, so neither can be fixed")
        return self

    @property
    def references(self) -> tuple[str, ...]:  # type: ignore[override]
        return (CLAUSET,) if self.needs_bootstrap or self.discrete else ()

    @property
    def parameters(self) -> Mapping[str, Parameter]:  # type: ignore[override]
        start = PowerLawStart(
            value=None if self.x_min == "search" else self.fixed.get("x_min", self.x_min),
            quantile=self.tail_quantile,
            searched=self.x_min == "search",
            discrete=bool(self.discrete),
        )
        return {"delta": EXPONENT, "x_min": start}

    @property
    def support(self) -> tuple[float, float]:  # type: ignore[override]
        return -math.inf if self.two_tails else 0, math.inf

    @property
    def two_tails(self) -> bool:
        """True until `signed` or the data say otherwise."""
        return self.signed is not False

    @property
    def needs_bootstrap(self) -> bool:
        return self.x_min == "search"

    @property
    def needs_exact_values(self) -> bool:
        return self.x_min == "search"

    @property
    def takes_whole_numbers(self) -> bool:
        return self.x_min == "search" if self.discrete is None else self.discrete

    def adapted(self, sample: Sample) -> Self:
        found = {}
        if self.signed is None:
            found["signed"] = bool(((sample.extremes[0] < 0) & (sample.n > 0)).any())
        if self.takes_whole_numbers:
            found["discrete"] = _is_of_whole_numbers(sample)
            if self.discrete and not found["discrete"] and sample.n.any():
                raise SpecError("a discrete power law needs whole numbers, with no noise floor and no other step")
        return self.model_copy(update=found) if found else self

    def logpdf(self, x: Array, p: Params) -> Array:
        """Give the log density or, for the discrete law, the log probability of the nearest whole number."""
        size, power = np.abs(x) if self.two_tails else x, p["delta"] + 1
        if self.discrete:
            size, x_min = np.floor(size + 0.5), np.ceil(p["x_min"])
            density = -power * np.log(np.maximum(size, 1)) - _log_zeta(power, x_min)
        else:
            x_min = p["x_min"]
            density = np.log(p["delta"] / x_min) - power * np.log(np.maximum(size / x_min, 1))
        return np.where(size > x_min * (1 - 1e-12), density - (LOG_2 if self.two_tails else 0), -np.inf)

    def log_tails(self, x: Array, p: Params) -> tuple[Array, Array]:
        size = np.abs(x) if self.two_tails else x
        if self.discrete:
            # A negative x counts among the values at or below it, so its own magnitude is among those beyond.
            next_whole = np.where(x < 0, np.ceil(size), np.floor(size) + 1)
            power, x_min = p["delta"] + 1, np.ceil(p["x_min"])
            beyond = _log_zeta(power, np.maximum(next_whole, x_min)) - _log_zeta(power, x_min)
        else:
            beyond = -p["delta"] * np.log(np.maximum(size / p["x_min"], 1))
        return two_sided(x, beyond) if self.two_tails else one_sided(beyond)

    def quantile(self, u: Array, p: Params) -> Array:
        beyond, sign = (2 * np.minimum(u, 1 - u), np.copysign(1, u - 0.5)) if self.two_tails else (1 - u, 1)
        if not self.discrete:
            return sign * p["x_min"] * beyond ** (-1 / p["delta"])
        # The sum of k^(−δ−1) from k on lies between its integrals from k and from k − ½. That leaves two candidates.
        power, x_min = p["delta"] + 1, np.ceil(p["x_min"])
        log_sum = np.log(beyond) + _log_zeta(power, x_min)
        larger = np.maximum(np.floor(np.exp(-(log_sum + np.log(p["delta"])) / p["delta"]) + 0.5), x_min)
        return sign * (larger - (_log_zeta(power, larger) < log_sum))

    def maximum_likelihood(self, sample: Sample) -> Params:
        """Give Hill's estimator. For whole numbers and other rounded values, it starts the numeric search."""
        x_min = self.parameters["x_min"].initial(sample)
        size = np.abs(sample.values) / (x_min - 0.5 if self.discrete else x_min)[:, None]
        logs = np.log(size, out=np.zeros(size.shape), where=sample.weights > 0)
        return {"delta": 1 / sample.mean(logs), "x_min": x_min}

    def bootstrap(self, sample: Sample, p: Params, rng: np.random.Generator) -> tuple[float, dict[str, float]]:
        observed = Magnitudes.of(sample, 0, bool(self.discrete))
        p_value = tail_search.p_value(observed, lambda size: np.abs(self.sample(p, size, rng)), rng)
        x_min_error, delta_error = tail_search.standard_errors(observed, rng)
        return p_value, {"delta": delta_error, "x_min": x_min_error}

    def to_scipy(self, p: Mapping[str, float]) -> Any:
        from scipy import stats  # Here, since it is slow to import.

        if self.two_tails:
            return None
        if self.discrete:
            return stats.zipf(p["delta"] + 1) if p["x_min"] == 1 else None
        return stats.pareto(p["delta"], scale=p["x_min"])

    def methods(self) -> str:
        name = " ".join(["a", *["symmetric"] * bool(self.signed), *["discrete"] * bool(self.discrete), "power law"])
        if self.x_min == "search":
            start = "the x_min that minimises the Kolmogorov–Smirnov distance, after Clauset et al. 2009"
        else:
            x_min = self.fixed.get("x_min", self.x_min)
            start = f"their {self.tail_quantile:g} quantile" if x_min is None else f"{x_min:g}"
        return f"{name} (maximum likelihood, on the magnitudes above {start})"


def _is_of_whole_numbers(sample: Sample) -> bool:
    """Whether the values were rounded to whole numbers, so that their bins' edges lie halfway between those."""
    if not sample.rounded or sample.edges is None:
        return False
    return bool((sample.edges % 1 == 0.5).all() and (np.diff(sample.edges) == 1).any())


def _log_zeta(power: Array, first: Array) -> Array:
    """`tail_search.log_zeta`, for arrays that broadcast."""
    powers, firsts = (np.array(each, float) for each in np.broadcast_arrays(power, first))
    logs = tail_search.log_zetas(powers.ravel(), firsts.ravel()).reshape(powers.shape)
    return np.where(firsts == np.inf, -np.inf, logs)
