"""A family of distributions: its density, its estimators and its critical values."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from scenefit.interfaces.component import Component
from scenefit.stats import likelihood, null, quadrature
from scenefit.stats.null import Null
from scenefit.stats.parameters import Parameter, Params, TailStart
from scenefit.stats.sample import Sample
from scenefit.tables import Array


class Distribution(Component):
    """A family of distributions. It needs only `parameters`, `logpdf` and, unless that is the whole line, `support`.

    Every other method is a formula with a numeric default. A subclass overrides those that it knows in closed form.
    Methods work on stacks: `p` maps each parameter's name to an array that broadcasts against `x`.

    Attributes
    ----------
    parameters : mapping of str to Parameter
        Each parameter's domain: a `Location`, a `Scale` or a `Shape`. A class variable, or a property if it depends
        on the settings.
    support : tuple of float
        The bounds that the values never leave, whatever the parameters. A class variable or a property.
    paper_critical_value : float or None
        The published 5% point of A², against which `reference_n` is judged. A class variable.
    unbounded_at_zero : bool
        Whether a spike on exact zeros can raise the likelihood without bound, so that maximum likelihood must set them
        aside. If this is not declared, they are set aside where they make the fit fail or come to a spike. A class
        variable.
    allows_for_noise_floor : bool
        Whether the family's own `maximum_likelihood` treats `Sample.censored` values as an interval. If not, its
        answer starts a numeric search that does. A class variable.
    allows_for_rounding : bool
        The same for a sample that is `Sample.rounded`.

    Examples
    --------
    >>> import scenefit
    >>> class Exponential(scenefit.Distribution):
    ...     type: Literal["exponential"] = "exponential"
    ...     parameters: ClassVar = {"mean": scenefit.Scale()}
    ...     support: ClassVar = (0, np.inf)
    ...
    ...     def logpdf(self, x, p):
    ...         return -x / p["mean"] - np.log(p["mean"])
    >>> round(scenefit.fit([0.5, 1, 1, 2, 2, 3, 6, 8.5], Exponential()).params["mean"], 3)
    3.0
    """

    parameters: ClassVar[Mapping[str, Parameter]]
    support: ClassVar[tuple[float, float]] = (-math.inf, math.inf)
    paper_critical_value: ClassVar[float | None] = None
    unbounded_at_zero: ClassVar[bool] = False
    allows_for_noise_floor: ClassVar[bool] = False
    allows_for_rounding: ClassVar[bool] = False

    estimator: Literal["ml"] = Field("ml", description="How the parameters are estimated.")
    fixed: dict[str, float] = Field(
        default_factory=dict, description='Parameters to hold at given values, such as `{"mu": 0}`.'
    )

    @model_validator(mode="after")
    def _can_be_fixed(self) -> Self:
        for name, value in self.fixed.items():
            domain = self.parameters.get(name)
            if domain is None:
                raise ValueError(f"there is no parameter {name!r} to fix; choose from {', '.join(self.parameters)}")
            if not domain.low < value < domain.high:
                raise ValueError(f"{name} can be fixed between {domain.low:g} and {domain.high:g}, not at {value:g}")
        if self.fixed and self.estimator != "ml":
            raise ValueError('fixed parameters need "estimator": "ml"')
        return self

    def __hash__(self) -> int:
        return hash((self.type, tuple(sorted(self.fixed.items()))))  # The default cannot hash a dict.

    @abstractmethod
    def logpdf(self, x: Array, p: Params) -> Array:
        """Give the log density, for x inside `support`. It is −∞ outside `support_at`."""

    def support_at(self, p: Params) -> tuple[Array | float, Array | float]:
        """Give the bounds of the values at these parameters."""
        return self.support

    def log_tails(self, x: Array, p: Params) -> tuple[Array, Array]:
        """Give log P(X ≤ x) and log P(X > x), for any x. The parameters are constant along the last axis."""
        return quadrature.log_tails(self, x, p)

    def cdf(self, x: Array, p: Params) -> Array:
        """Give P(X ≤ x)."""
        with np.errstate(all="ignore"):
            return np.exp(self.log_tails(np.asarray(x, float), p)[0])

    def quantile(self, u: Array, p: Params) -> Array:
        """Give the inverse of the cdf, for one set of parameters."""
        return quadrature.quantile(self, u, p)

    def sample(self, p: Params, size: int | tuple[int, ...], rng: np.random.Generator) -> Array:
        """Give independent draws, for one set of parameters."""
        return self.quantile(rng.random(size), p)

    def derived(self, p: Params) -> Params:
        """Give further quantities to report beside the parameters. They get standard errors too."""
        return {}

    def adapted(self, sample: Sample) -> Self:
        """Give this family with the settings that were left to the data filled in, before it is fitted to them."""
        return self

    def starting_values(self, sample: Sample) -> Params:
        """Give the parameters from which the numeric search starts, for each row of `sample`."""
        return {name: domain.initial(sample) for name, domain in self.parameters.items()}

    def coupled(self, before: Params, after: Params) -> Params:
        """Give the parameters `after` a small step, adjusted so that one alone moves each end of the support."""
        return after

    def steadied(self, curvature: Array, scores: Array, sample: Sample) -> Array:
        """Give the likelihood's `curvature`, or a stand-in from its `scores` where second differences mislead."""
        return curvature

    def maximum_likelihood(self, sample: Sample) -> Params:
        """Give each parameter's estimate for each row of `sample`, and NaN where there is none.

        A formula may take the values as exact and ignore `fixed`. Its answer then starts a numeric search.
        """
        return likelihood.maximise(self, sample.condensed)

    def estimate(self, sample: Sample) -> Params:
        """Give the estimates that `estimator` names. Any but maximum likelihood gets the exact zeros too."""
        return self.maximum_likelihood(sample)

    def why_unfitted(self, p: Params) -> str:
        """Say why one row's estimates `p` are NaN or at a bound, if the family knows better than the general note."""
        return ""

    def fewest_for_errors(self, p: Params) -> Array | float:
        """Give the number of values below which standard errors would be too small."""
        return 0

    def null(self, p: Params, n: int) -> Null:
        """Give the distribution of A² for `n` independent draws from this family, fitted by maximum likelihood."""
        return null.calibrated(self, p, n)

    def critical_value(self, p: Params, n: int, alpha: float = 0.05) -> float:
        """Give the A² above which `n` independent draws reject the family. An override decides the verdict."""
        return self.null(p, n).critical_value(alpha)

    def bootstrap(self, sample: Sample, p: Params, rng: np.random.Generator) -> tuple[float, dict[str, float]]:
        """Give the p-value and the standard errors of the fit `p` to one row of draws, if it `needs_bootstrap`."""
        raise NotImplementedError

    def to_scipy(self, p: Mapping[str, float]) -> Any:
        """Give the frozen distribution of scipy.stats that has these parameters, or None if SciPy has none."""
        return None

    def methods(self) -> str:
        settings = self.model_dump(mode="json", exclude={"type", "fixed"})
        return f"{self.type} ({', '.join(f'{name} = {value}' for name, value in settings.items())})"

    @property
    def needs_exact_values(self) -> bool:
        """Whether estimates hinge on single values, so that not even a long array may be put in bins."""
        return False

    @property
    def needs_bootstrap(self) -> bool:
        """Whether the fit involves a search that only `bootstrap` allows for."""
        return False

    @property
    def takes_whole_numbers(self) -> bool:
        """Whether the family has a discrete form, for which floats that are all whole count as integers."""
        return False

    @property
    def estimated(self) -> list[str]:
        """The names of the parameters that are estimated."""
        held = self.fixed
        return [name for name, kind in self.parameters.items() if name not in held and not isinstance(kind, TailStart)]

    @property
    def has_own_critical_value(self) -> bool:
        """Whether a subclass overrides `critical_value`. If not, comparing with it is comparing p with alpha."""
        return type(self).critical_value is not Distribution.critical_value
