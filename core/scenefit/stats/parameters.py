"""The domains of a distribution's parameters. Each says where a search starts and what a step of one means."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from scenefit.stats.sample import Sample
from scenefit.tables import Array

Params: TypeAlias = dict[str, Array]
"""Parameter values by name. They broadcast against each other and against the x that comes with them."""


@dataclass(frozen=True)
class Parameter:
    """The values that one parameter may take.

    Parameters
    ----------
    low, high : float
        The bounds. An estimate that reaches either is a failed fit.
    """

    low: float = -math.inf
    high: float = math.inf

    def contains(self, values: Array) -> Array:
        """Find which values lie strictly between the bounds."""
        return (self.low < values) & (values < self.high)

    def initial(self, sample: Sample) -> Array:
        """Give each row's value from which to search."""
        raise NotImplementedError

    def moved(self, value: Array, steps: Array, spread: Array) -> Array:
        """Move `value` by some `steps`, for data whose width is `spread`. A step of one is a large change."""
        return value * np.exp(steps)


class Location(Parameter):
    """A position, in the unit of the values. It is held at zero for a sample that is symmetric by construction.

    Examples
    --------
    >>> Location().initial(Sample.of([1, 2, 9]))
    array([2.])
    """

    def initial(self, sample: Sample) -> Array:
        return sample.quartiles[1]

    def moved(self, value: Array, steps: Array, spread: Array) -> Array:
        return value + steps * spread


@dataclass(frozen=True)
class Scale(Parameter):
    """A positive width, in the unit of the values.

    Examples
    --------
    >>> Scale().contains(np.array([0, 2.5]))
    array([False,  True])
    """

    low: float = 0.0

    def initial(self, sample: Sample) -> Array:
        return sample.spread


@dataclass(frozen=True)
class Shape(Parameter):
    """A number without a unit.

    Parameters
    ----------
    low, high : float
        The bounds. An estimate that reaches either is a failed fit.

    Examples
    --------
    >>> Shape(0.1, 200).contains(np.array([0.1, 5]))
    array([False,  True])
    """

    def initial(self, sample: Sample) -> Array:
        start = 1.0 if self.low < 1 < self.high else min(self.low + 1, (self.low + self.high) / 2)
        return np.full(len(sample), start)

    def moved(self, value: Array, steps: Array, spread: Array) -> Array:
        return value * np.exp(steps) if self.low >= 0 else value + steps


@dataclass(frozen=True)
class TailStart(Parameter):
    """The least magnitude that a model of the tails covers. It chooses the values, and is not estimated from them.

    Parameters
    ----------
    value : float, optional
        Where the tails begin.
    quantile : float
        The quantile of |x| that serves when there is no `value`.
    """

    low: float = 0.0
    value: float | None = None
    quantile: float = 0.9

    def locate(self, sample: Sample) -> Array:
        """Find where the tails of each row of a whole sample begin."""
        return sample.magnitude_quantile(self.quantile) if self.value is None else np.full(len(sample), self.value)

    def initial(self, sample: Sample) -> Array:
        return np.abs(sample.values).min(axis=1) if sample.tail_start is None else sample.tail_start


def names_of(kind: type[Parameter], domains: Mapping[str, Parameter]) -> list[str]:
    """The names of the parameters of one `kind`."""
    return [name for name, domain in domains.items() if isinstance(domain, kind)]


def covered(domains: Mapping[str, Parameter], sample: Sample) -> Sample:
    """The part of `sample` that a family with these parameters describes: its tails, or else all of it."""
    for domain in domains.values():
        if isinstance(domain, TailStart) and sample.n.any():
            start = domain.locate(sample)
            # Within a noise floor no magnitude is known, so the tails cannot begin there.
            return sample.beyond(start if sample.noise_floor is None else np.maximum(start, sample.noise_floor))
    return sample


def as_columns(params: Params) -> Params:
    """One value a row, shaped to broadcast along a stack's columns."""
    return {name: np.asarray(value, float)[..., None] for name, value in params.items()}


def chosen(params: Params, rows: Array | np.integer) -> Params:
    """The parameters of the `rows` that a mask, an index or an array of them picks."""
    return {name: value[rows] for name, value in params.items()}
