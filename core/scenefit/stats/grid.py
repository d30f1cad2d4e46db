"""Logarithmic bins on both sides of an origin. They hold a sharp peak and a long tail together."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from scenefit.tables import Array


@dataclass(frozen=True)
class Grid:
    """Bins for distances from `origin` between 2**low and 2**high. The innermost bins take all that is nearer.

    Each octave is split evenly, so a value's bin can be read off its leading bits.
    """

    BITS: ClassVar[int] = 5
    """By default, an octave has 2**BITS bins."""
    UNIT_BITS: ClassVar[int] = 3
    """The same for the counts per tile or scene, which only show how those differ."""
    MERGED: ClassVar[int] = 2 ** (BITS - UNIT_BITS)

    low: int
    high: int
    origin: float = 0.0
    bits: int = BITS

    @classmethod
    def covering(cls, nearest: float, farthest: float, origin: float = 0.0, bits: int = BITS) -> "Grid":
        high = max(math.frexp(farthest)[1], -900)
        return cls(max(min(math.frexp(nearest)[1] - 2, high - 1), -1000), high, origin, bits)

    @staticmethod
    def needs_origin(quartiles: Array) -> Array:
        """Whether values lie so far from zero that bins about zero would be too wide for them."""
        return np.abs(quartiles[1]) > 2 * (quartiles[2] - quartiles[0])

    def side(self, bits: int | None = None) -> int:
        """The number of bins on each side of the origin."""
        return (self.high - self.low) << (bits or self.bits)

    @property
    def edges(self) -> Array:
        first = ((self.low + 1023) << self.bits) + 1
        distances = (np.arange(first, first + self.side()) << (52 - self.bits)).view(float)
        return self.origin + np.concatenate([-distances[::-1], [0], distances])
