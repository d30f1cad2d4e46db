"""A prior on the range gradient given the luminance gradient, as the `range_prior` analysis saves it."""

import os
from itertools import pairwise
from pathlib import Path
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict, PositiveFloat, model_validator

from scenefit import Array
from scenefit_builtins.distributions import OneSidedGGD
from scenefit_builtins.features.gradient import Gradient


class RangePrior(BaseModel):
    """A one-sided generalised Gaussian of the range gradients above zero, for each class of luminance gradient [1]_.

    Parameters
    ----------
    feature, given : Gradient
        What the two gradients are, and so their units.
    edges : tuple of float
        Class ``i`` holds ``edges[i - 1] < luminance gradient <= edges[i]``. The first and last are open-ended.
    sigma, theta : tuple of float
        Each class's scale and shape.

    References
    ----------
    .. [1] Liu, Y., Cormack, L. K. and Bovik, A. C. (2009). Luminance, disparity and range statistics in 3D natural
       scenes. Proceedings of SPIE, 7240.

    Examples
    --------
    >>> prior = RangePrior(feature=Gradient(of="range"), given=Gradient(), edges=[0.1], sigma=[1, 4], theta=[1, 1])
    >>> prior.parameters([0.05, 0.2])["sigma"].tolist()
    [1.0, 4.0]
    >>> np.exp(prior.logpdf(0, [0.05, 0.2])).round(2).tolist()
    [1.0, 0.25]
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    version: Literal[1] = 1
    feature: Gradient
    given: Gradient
    edges: tuple[float, ...]
    sigma: tuple[PositiveFloat, ...]
    theta: tuple[PositiveFloat, ...]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        ascending = all(a < b for a, b in pairwise(self.edges))
        if not (ascending and len(self.sigma) == len(self.theta) == len(self.edges) + 1):
            raise ValueError("edges must ascend, and sigma and theta must each have one value more than edges")
        return self

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read the JSON file that the analysis wrote to its result folder."""
        return cls.model_validate_json(Path(path).read_text(encoding="utf-8-sig"))

    def parameters(self, luminance_gradient: ArrayLike) -> dict[str, Array]:
        """Give `sigma` and `theta` at each luminance gradient, with NaN where that is NaN."""
        given = np.asarray(luminance_gradient, float)
        if (given < 0).any():
            raise ValueError("the luminance gradient is a magnitude, and cannot be negative")
        classes, unknown = np.searchsorted(self.edges, given), np.isnan(given)
        return {
            "sigma": np.where(unknown, np.nan, np.take(self.sigma, classes)),
            "theta": np.where(unknown, np.nan, np.take(self.theta, classes)),
        }

    def logpdf(self, range_gradient: ArrayLike, luminance_gradient: ArrayLike) -> Array:
        """Give the natural log of the density. The arguments broadcast, and NaN in either gives NaN."""
        x = np.asarray(range_gradient, float)
        return np.where(x < 0, -np.inf, OneSidedGGD().logpdf(np.abs(x), self.parameters(luminance_gradient)))

    def sample(self, luminance_gradient: ArrayLike, rng: np.random.Generator | int | None = None) -> Array:
        """Draw an independent range gradient for each luminance gradient."""
        parameters = self.parameters(luminance_gradient)
        return OneSidedGGD().sample(parameters, parameters["sigma"].shape, np.random.default_rng(rng))
