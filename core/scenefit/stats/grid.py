"""Logarithmic bins on both sides of an origin. They hold a sharp peak and a long tail together."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from scenefit.stats.log_bins import log_bin, lower_edge
from scenefit.tables import Array

SMALLEST_DISTANCE = 2.0**-1000
"""Bins stop safely short of 2**-1022. Below that a float64 is subnormal, and its exponent does not tell its octave."""


@dataclass(frozen=True)
class Grid:
    """Bins that widen in proportion to their distance from `origin`, the same on both sides of it.

    A value lies in bin ``side + signed_bin((value - origin) / unit, bits, innermost)``, counted from the left. So the
    two middle bins meet at the origin, and take every value that is nearer to it than the next bins.

    Parameters
    ----------
    innermost : int
        The `log_bin` of the middle bins. It is a multiple of `MERGED`.
    side : int
        The number of bins on each side of the origin. It is a multiple of `MERGED`.
    origin : float
        Where the bins are narrowest.
    unit : float
        What distances are divided by. ``origin - unit`` and ``origin + unit`` are edges, if the bins reach them.
        This is a unit of measure, and has nothing to do with a histogram's `Units`.
    bits : int
        An octave of distance has ``2**bits`` bins.
    """

    BITS: ClassVar[int] = 5
    """With 32 bins an octave, a bin is 1.6% to 3.1% wide, and binning moves an estimate by 0.1% or less."""
    MERGED: ClassVar[int] = 4
    """Counts by tile or scene only show how those differ, so there this many neighbouring bins are merged into one."""

    innermost: int
    side: int
    origin: float = 0.0
    unit: float = 1.0
    bits: int = BITS

    @classmethod
    def covering(cls, nearest: float, farthest: float, origin: float = 0.0, bits: int = BITS) -> "Grid":
        """Make bins for the distances from `nearest` to `farthest`."""
        # Starting an octave below `nearest` keeps it out of the middle bins, which are wide.
        first, last = (log_bin(max(distance, SMALLEST_DISTANCE), bits) for distance in (nearest / 2, farthest))
        return cls._spanning(first, last, origin, 1.0, bits)

    @classmethod
    def with_floor(cls, noise_floor: float, farthest: float) -> "Grid":
        """Make bins about zero with an edge at `noise_floor`, and only one merged bin on each side within it."""
        # In units of the floor, log bin 0 starts at the floor. So log bins -MERGED to -1 are the merged bin within it,
        # and the first of them reaches down to zero. Log bin 0 is there even if no value passes the floor.
        first, last = -cls.MERGED, log_bin(max(farthest / noise_floor, 1.0), cls.BITS)
        return cls._spanning(first, last, 0.0, noise_floor, cls.BITS)

    @classmethod
    def _spanning(cls, first: int, last: int, origin: float, unit: float, bits: int) -> "Grid":
        """Widen the run of log bins from `first` to `last` to whole merged bins."""
        start = first // cls.MERGED * cls.MERGED
        stop = (last // cls.MERGED + 1) * cls.MERGED
        return cls(start, stop - start, origin, unit, bits)

    @staticmethod
    def needs_origin(quartiles: Array) -> Array:
        """Tell whether values lie so far from zero, for their spread, that bins about zero would be too wide.

        A bin's width is up to 1/32 of its distance from the origin. So while the median lies within two interquartile
        ranges of zero, about 16 bins or more span that range. `quartiles` has the shape (3, ...).
        """
        lower, median, upper = quartiles
        return np.abs(median) > 2 * (upper - lower)

    @property
    def edges(self) -> Array:
        """The bounds of the bins, from left to right."""
        # A bin ends where the next log bin starts. The middle bins start at the origin, not at their log bin's edge.
        outer_bounds = self.unit * lower_edge(self.innermost + 1 + np.arange(self.side), self.bits)
        return self.origin + np.concatenate([-outer_bounds[::-1], [0], outer_bounds])
