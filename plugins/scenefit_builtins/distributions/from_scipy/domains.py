"""The domains of SciPy's parameters, where the core's `Shape` and `Location` do not suit them."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from scenefit import Array, Shape
from scenefit.stats.parameters import Parameter

REACH = math.log(1e6)
"""How many steps a shape may take from the middle of its domain. Farther out, a family is its own limit."""


@dataclass(frozen=True)
class Offset(Parameter):
    """A `loc` that is no centre of symmetry, such as the start of a gamma distribution.

    Unlike a `Location`, it is not held at zero for symmetric values, and is differentiated in small steps.
    """

    def moved(self, value: Array, steps: Array, spread: Array) -> Array:
        return value + steps * spread


@dataclass(frozen=True)
class OpenShape(Shape):
    """A shape that moves along its domain stretched to a whole line, so that no step leaves the domain.

    Parameters
    ----------
    low, high : float
        Where the search gives up: a little inside the domain.
    ends : tuple of float
        The domain. A finite upper end comes with a finite lower one.
    """

    ends: tuple[float, float] = (-math.inf, math.inf)

    @classmethod
    def between(cls, start: float, end: float) -> "OpenShape":
        """Make the shape with this domain."""
        low, high = cls(ends=(start, end)).from_line(np.array([-REACH, REACH])).tolist()
        return cls(low, high, (start, end))

    def from_line(self, position: Array) -> Array:
        """Give the shape at a position on the line, whose zero is the middle of the domain."""
        start, end = self.ends
        if math.isfinite(end):
            return start + (end - start) * special.expit(position)
        return start + np.exp(position) if math.isfinite(start) else np.sinh(position)

    def to_line(self, value: Array) -> Array:
        """Invert `from_line`."""
        start, end = self.ends
        if math.isfinite(end):
            return special.logit((value - start) / (end - start))
        return np.log(value - start) if math.isfinite(start) else np.arcsinh(value)

    def moved(self, value: Array, steps: Array, spread: Array) -> Array:
        # The way to the line and back would round a shape that is at a bound to just inside it.
        return np.where(steps == 0, value, self.from_line(self.to_line(value) + steps))
