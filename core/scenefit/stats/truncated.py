"""A family of distributions cut down to its tails, so that it can meet a model of the tails on the same values."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from scenefit.stats.family import Family
from scenefit.stats.parameters import Params
from scenefit.tables import Array

ABOVE, BELOW = "kept above", "kept below"
"""The names of the two bounds among the parameters. They are not estimated."""


@dataclass(frozen=True)
class Truncated:
    """The distribution of X from `whole`, given that X ≥ p[ABOVE] or X ≤ p[BELOW]. The latter is -inf for one tail.

    It offers what a likelihood needs. Its parameters and their domains are those of `whole`.
    """

    whole: Family

    def __getattr__(self, name: str) -> Any:
        return getattr(self.whole, name)

    def logpdf(self, x: Array, p: Params) -> Array:
        return self.whole.logpdf(x, p) - np.logaddexp(*self._log_masses(p))

    def log_tails(self, x: Array, p: Params) -> tuple[Array, Array]:
        """log P(X ≤ x) and log P(X > x). Each is exact in its own tail, and the other is what that leaves."""
        left_mass, right_mass = self._log_masses(p)
        below, above = self.whole.log_tails(x, p)
        in_left_tail = x <= p[BELOW]
        outward = np.where(in_left_tail, below, np.minimum(above, right_mass)) - np.logaddexp(left_mass, right_mass)
        inward = np.log(-np.expm1(np.minimum(outward, 0)))
        return np.where(in_left_tail, outward, inward), np.where(in_left_tail, inward, outward)

    def cdf(self, x: Array, p: Params) -> Array:
        return np.exp(self.log_tails(x, p)[0])

    def _log_masses(self, p: Params) -> tuple[Array, Array]:
        """The log probabilities that `whole` gives to the left tail and to the right."""
        one_tail = np.isneginf(p[BELOW])
        below, above = self.whole.log_tails(np.concatenate([np.where(one_tail, 0, p[BELOW]), p[ABOVE]], axis=-1), p)
        return np.where(one_tail, -np.inf, below[..., :1]), above[..., 1:]
