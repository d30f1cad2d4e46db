"""The domains of a distribution's parameters. Each says where a search starts and what a step of one means."""

import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from scenefit.stats.sample import Sample
from scenefit.tables import Array

Params: TypeAlias = dict[str, Array]
"""Parameter values by name. They broadcast against each other and against the x that comes with them."""


@dataclass(frozen=True)
class Parameter:
    low: float = -math.inf
    high: float = math.inf

    def contains(self, values: Array) -> Array:
        """Which values lie strictly between the bounds."""
        return (self.low < values) & (values < self.high)

    def initial(self, sample: Sample) -> Array:
        raise NotImplementedError

    def moved(self, value: Array, steps: Array, spread: Array) -> Array:
        """`value` after some `steps`, for data whose width is `spread`."""
        return value * np.exp(steps)


class Location(Parameter):
    """A position, in the unit of the values. It is held at zero for a sample that is symmetric by construction."""

    def initial(self, sample: Sample) -> Array:
        return sample.quartiles[1]

    def moved(self, value: Array, steps: Array, spread: Array) -> Array:
        return value + steps * spread


@dataclass(frozen=True)
class Scale(Parameter):
    """A positive width, in the unit of the values."""

    low: float = 0.0

    def initial(self, sample: Sample) -> Array:
        return sample.spread


@dataclass(frozen=True)
class Shape(Parameter):
    """A number without a unit, between `low` and `high`. An estimate that reaches either is a failed fit."""

    def initial(self, sample: Sample) -> Array:
        start = 1.0 if self.low < 1 < self.high else min(self.low + 1, (self.low + self.high) / 2)
        return np.full(len(sample), start)

    def moved(self, value: Array, steps: Array, spread: Array) -> Array:
        return value * np.exp(steps) if self.low >= 0 else value + steps


@dataclass(frozen=True)
class Floor(Parameter):
    """The least magnitude that a model of the tails covers. `Distribution.floor` sets it; it is not estimated."""

    low: float = 0.0

    def initial(self, sample: Sample) -> Array:
        return np.abs(sample.values).min(axis=1) if sample.floor is None else sample.floor


def as_columns(params: Params) -> Params:
    """One value a row, shaped to broadcast along a stack's columns."""
    return {name: np.asarray(value, float)[..., None] for name, value in params.items()}


def chosen(params: Params, rows: Array) -> Params:
    return {name: value[rows] for name, value in params.items()}
