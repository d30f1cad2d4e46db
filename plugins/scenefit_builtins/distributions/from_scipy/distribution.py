"""Any continuous distribution of scipy.stats, as `scipy:NAME`."""

import functools
import sys
from collections.abc import Collection, Mapping
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from scenefit import Array, Distribution, Params, SpecError
from scenefit.stats.parameters import Parameter, chosen
from scenefit.stats.sample import QUARTERS, Sample
from scenefit_builtins.distributions.from_scipy import search
from scenefit_builtins.distributions.from_scipy.form import RENAMED, Form, form
from scenefit_builtins.distributions.from_scipy.standard import CIRCULAR, TOO_SLOW, continuous, quietly

PREFIX = "scipy:"


class SciPyFamily(Distribution):
    """Any continuous distribution of scipy.stats, such as `scipy:t`, with SciPy's names for its parameters.

    Examples
    --------
    >>> import scenefit
    >>> draws = np.random.default_rng(0).gamma(3, 2, size=5000)
    >>> found = scenefit.fit(draws, {"type": "scipy:gamma", "fixed": {"loc": 0}})
    >>> {name: round(value) for name, value in found.params.items()}
    {'a': 3, 'loc': 0, 'scale': 2}
    """

    type: str = Field(
        "scipy", validate_default=True, description="`scipy:` and the distribution's name in scipy.stats."
    )

    allows_for_noise_floor: ClassVar = True
    allows_for_rounding: ClassVar = True
    references: ClassVar = (
        "Virtanen, P., et al. (2020). SciPy 1.0: fundamental algorithms for scientific computing in Python. "
        "Nature Methods, 17, 261–272.",
    )

    @classmethod
    def family(cls) -> Collection[str]:
        return continuous().keys()

    @classmethod
    def claim(cls, foreign: object) -> Mapping[str, Any] | None:
        stats = sys.modules.get("scipy.stats")  # Whoever holds one of its objects has imported it.
        if stats is None:
            return None
        unfrozen = getattr(foreign, "dist", foreign)
        if isinstance(unfrozen, stats.rv_discrete):
            raise SpecError(f"{unfrozen.name} is discrete, and only SciPy's continuous distributions can be fitted")
        if not isinstance(unfrozen, stats.rv_continuous):
            return None
        names = [name for name, known in continuous().items() if type(known) is type(unfrozen)]
        if not names:
            raise SpecError("this distribution is not one of scipy.stats; subclass scenefit.Distribution for your own")
        name = unfrozen.name if unfrozen.name in names else names[0]
        if unfrozen is not foreign:
            raise SpecError(
                f"this {name} is frozen, so it has nothing to estimate; pass scipy.stats.{name} itself, or hold some "
                f'parameters with {{"type": "{PREFIX}{name}", "fixed": {{"loc": 0}}}}'
            )
        return {"type": PREFIX + name}

    @field_validator("type")
    @classmethod
    def _can_be_fitted(cls, tag: str) -> str:
        name = tag.removeprefix(PREFIX)
        if name == tag or name not in continuous():
            raise ValueError(f'expected a continuous distribution of scipy.stats, as in "{PREFIX}t"')
        if name in TOO_SLOW:
            raise ValueError(f"{name} cannot be fitted: SciPy takes too long over each value of its density")
        if name in CIRCULAR:
            raise ValueError(f"{name} is for angles, and cannot be fitted on a line; use {PREFIX}{name}_line")
        return tag

    @model_validator(mode="after")
    def _has_valid_shapes(self) -> Self:
        if not self._form.candidates["loc"].size:
            raise ValueError(f"SciPy's {self._form.name} has no member with the fixed values {self.fixed}")
        for shape in self._form.standard.whole_numbers:
            if (name := RENAMED.get(shape, shape)) not in self.fixed:
                raise ValueError(f'{name} is a whole number, so it must be given, as in "fixed": {{"{name}": 3}}')
        return self

    @property
    def _form(self) -> Form:
        return form(self.type.removeprefix(PREFIX), tuple(sorted(self.fixed.items())))

    @property
    def parameters(self) -> Mapping[str, Parameter]:  # type: ignore[override]
        return self._form.parameters

    @property
    def support(self) -> tuple[float, float]:  # type: ignore[override]
        return self._form.support

    @property
    def needs_exact_values(self) -> bool:
        return True

    def support_at(self, p: Params) -> tuple[Array, Array]:
        return self._form.ends(p)

    def coupled(self, before: Params, after: Params) -> Params:
        return self._form.coupled(before, after)

    def steadied(self, curvature: Array, scores: Array, sample: Sample) -> Array:
        return self._form.steadied(curvature, scores, sample)

    def logpdf(self, x: Array, p: Params) -> Array:
        return self._form.logpdf(x, p)

    def log_tails(self, x: Array, p: Params) -> tuple[Array, Array]:
        if self._form.standard.has_quick_tails:
            return self._form.log_tails(x, p)
        # The core's quadrature looks for the mass around zero, unless `loc` is a `Location`.
        return super().log_tails(x - p["loc"], _at_zero(p))

    def quantile(self, u: Array, p: Params) -> Array:
        standard = self._form.standard
        if not standard.has_quick_quantiles:
            return p["loc"] + super().quantile(u, _at_zero(p))
        return p["loc"] + p["scale"] * standard.quantile(u, self._form.shapes(p))

    def to_scipy(self, p: Mapping[str, float]) -> Any:
        with quietly():
            return self._form.standard.scipy(*(p[name] for name in self._form.shape_names), p["loc"], p["scale"])

    def starting_values(self, sample: Sample) -> Params:
        return search.starting_values(self, self._form, _quartiles_of_candidates(self), sample)

    def maximum_likelihood(self, sample: Sample) -> Params:
        return search.maximise(self, self._form, _quartiles_of_candidates(self), sample)

    def why_unfitted(self, p: Params) -> str:
        if p["scale"] == 0:
            return "the likelihood has no maximum, since the density can be made infinite at one value; fix loc"
        for name, domain in self._form.free_shapes.items():
            if p[name] <= domain.low or p[name] >= domain.high:
                limit = domain.ends[int(p[name] >= domain.high)]
                return f"the likelihood keeps rising as {name} tends to {limit:g}; fix {name}, or take a simpler family"
        return "the likelihood has no maximum that a search could find; fix a parameter, or take another family"

    def methods(self) -> str:
        held = "".join(f", {name} fixed at {value:g}" for name, value in self.fixed.items())
        return f"SciPy's {self._form.name} distribution (maximum likelihood{held})"


def _at_zero(p: Params) -> Params:
    return p | {"loc": np.zeros_like(p["loc"])}


@functools.lru_cache(maxsize=256)
def _quartiles_of_candidates(family: SciPyFamily) -> Array:
    """Of shape (3, candidates)."""
    candidates = family._form.candidates
    with np.errstate(all="ignore"):
        return np.array([family.quantile(QUARTERS, chosen(candidates, i)) for i in np.arange(len(candidates["loc"]))]).T
