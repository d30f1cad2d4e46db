"""A family of distributions: its density, its estimators and its critical values."""

import functools
import math
from abc import abstractmethod
from collections.abc import Mapping
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from scenefit.interfaces.component import Component
from scenefit.stats import likelihood, null, quadrature
from scenefit.stats.null import Null
from scenefit.stats.parameters import Floor, Parameter, Params
from scenefit.stats.sample import Sample
from scenefit.tables import Array


class Distribution(Component):
    """Needs only `parameters`, `support` and `logpdf`. All else has a numeric default that a subclass may override.

    Methods work on stacks: `p` maps each parameter's name to an array that broadcasts against `x`.
    """

    parameters: ClassVar[Mapping[str, Parameter]]
    support: ClassVar[tuple[float, float]] = (-math.inf, math.inf)
    paper_critical_value: ClassVar[float | None] = None
    """The published 5% point of A², which `reference_n` is judged against. 0.757 serves where there is none."""

    estimator: Literal["ml"] = Field("ml", description="How the parameters are estimated.")

    @property
    def keeps_zeros(self) -> bool:
        """Whether the estimator uses exact zeros and flat areas. Maximum likelihood sets them aside."""
        return str(self.estimator) == "moments"

    @abstractmethod
    def logpdf(self, x: Array, p: Params) -> Array:
        """The log density, for x inside the support."""

    def log_tails(self, x: Array, p: Params) -> tuple[Array, Array]:
        """log P(X ≤ x) and log P(X > x), for any x. The parameters are constant along the last axis."""
        return quadrature.log_tails(self, x, p)

    def cdf(self, x: Array, p: Params) -> Array:
        with np.errstate(all="ignore"):
            return np.exp(self.log_tails(np.asarray(x, float), p)[0])

    def quantile(self, u: Array, p: Params) -> Array:
        """The inverse of the cdf, for one set of parameters."""
        return quadrature.quantile(self, u, p)

    def sample(self, p: Params, size: int | tuple[int, ...], rng: np.random.Generator) -> Array:
        """Independent draws, for one set of parameters."""
        return self.quantile(rng.random(size), p)

    def maximum_likelihood(self, sample: Sample) -> Params:
        """Each parameter's estimate for each row of `sample`. NaN where there is none."""
        return likelihood.maximise(self, sample.condensed)

    def estimate(self, sample: Sample) -> Params:
        """The estimates that `estimator` names. The sample holds its exact zeros only if `keeps_zeros`."""
        return self.maximum_likelihood(sample)

    def floor(self, sample: Sample) -> Array | None:
        """For a model of the tails alone, the least magnitude that it covers in each row."""
        return None

    def derived(self, p: Params) -> Params:
        """Further quantities to report beside the parameters. They get standard errors too."""
        return {}

    def irregular(self, p: Params) -> Params:
        """By parameter, the rows in which the likelihood has a cusp, so that no standard error exists."""
        return {}

    def fewest_for_errors(self, p: Params) -> Array | float:
        """The number of values below which standard errors would be too small."""
        return 0

    def admissible(self, p: Params) -> Array | bool:
        """The rows whose estimates may be accepted at all."""
        return True

    def null(self, p: Params, n: int) -> Null:
        """The distribution of A² for `n` independent draws from this family, fitted by maximum likelihood."""
        return null.calibrated(self, p, n)

    def critical_value(self, p: Params, n: int, alpha: float = 0.05) -> float:
        """The calibrated A² above which `n` independent draws reject the family."""
        return self.null(p, n).critical_value(alpha)

    @property
    def estimated(self) -> list[str]:
        """The names of the parameters that are estimated."""
        return _estimated(type(self))


@functools.cache
def _estimated(family: type[Distribution]) -> list[str]:
    return [name for name, domain in family.parameters.items() if not isinstance(domain, Floor)]
