"""Discs that fall on one another: scenes whose edges and depths are known exactly."""

import math
from typing import Literal, Self, cast

import numpy as np
from pydantic import Field, model_validator

from scenefit import Array, Entry, Listing, Scene, Source
from scenefit.jit import kernel

BATCH = 4096
"""Leaves drawn at a time, until no pixel is bare."""

DARKEST, BRIGHTEST = 0.1, 0.9


class DeadLeaves(Source):
    """Simulated scenes of overlapping discs, each of one grey and one range.

    Radii have density r⁻³, which makes the scenes scale-invariant. A leaf is nearer than any that it hides. With no
    noise, range and luminance change only at the leaves' outlines. At a `coupling` of 1, luminance falls linearly from
    0.9 at `near` to 0.1 at `far`, so that the range gradient is (far − near)/0.8 times the luminance gradient.
    """

    type: Literal["dead_leaves"] = "dead_leaves"
    count: int = Field(10, ge=1, le=1_000_000, description="Number of scenes.")
    width: int = Field(256, ge=8, le=8192, description="Pixels across.")
    height: int = Field(256, ge=8, le=8192, description="Pixels down.")
    seed: int = Field(0, ge=0, lt=2**63, description="Scene i depends on this and on i, not on the count.")
    min_radius: float = Field(4, ge=1, le=4096, description="Smallest leaf, in pixels.")
    max_radius: float = Field(128, ge=1, le=4096, description="Largest leaf, in pixels.")
    near: float = Field(2, gt=0, le=1e6, description="Least range, in metres.")
    far: float = Field(20, gt=0, le=1e6, description="Greatest range, in metres.")
    coupling: float = Field(0, ge=0, le=1, description="Weight of nearness in a leaf's grey; the rest is random.")
    noise: float = Field(0.005, ge=0, le=1, description="Standard deviation of white noise in luminance.")
    range_noise: float = Field(0.001, ge=0, le=1e3, description="The same in range, in metres.")
    degrees_per_pixel: float = Field(0.05, gt=0, le=10, description="Visual angle of a pixel.")

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min_radius > self.max_radius or self.near >= self.far:
            raise ValueError("min_radius must not exceed max_radius, and near must be less than far")
        return self

    def scan(self) -> Listing:
        return Listing([Entry(f"leaves-{index:06}", detail={"index": index}) for index in range(self.count)])

    def load(self, entry: Entry) -> Scene:
        leaves = self.leaves(entry)
        rng = self._rng(entry, 1)
        # Leaves are numbered from the nearest, so sorting keeps each nearer than any that it hides.
        distance = np.sort(rng.random(leaves.max() + 1))
        shade = self.coupling * (1 - distance) + (1 - self.coupling) * rng.random(distance.size)
        grey = DARKEST + (BRIGHTEST - DARKEST) * shade
        metres = self.near + (self.far - self.near) * distance
        return Scene(
            rng.normal(grey[leaves], self.noise),
            range=rng.normal(metres[leaves], self.range_noise),
            degrees_per_pixel=self.degrees_per_pixel,
            name=entry.name,
            group=entry.group,
            columns=entry.columns,
        )

    def leaves(self, entry: Entry) -> Array:
        """The truth: which leaf each pixel shows, numbered from 0 for the nearest."""
        rng = self._rng(entry, 0)
        leaves = np.full((self.height, self.width), -1, np.int32)
        # Only leaves that can touch the picture are drawn, or a small one would wait long among far-flung centres.
        # Those of radius r fall in an area of (w + 2r)(h + 2r), which weights the density r⁻³.
        # Radii come from that cdf, tabulated by the trapezoid rule. A grid that is even in log r adds a factor r.
        radii = np.geomspace(self.min_radius, self.max_radius, 1025)
        weights = (self.width + 2 * radii) * (self.height + 2 * radii) / radii**2
        cumulative = np.concatenate([[0], np.cumsum(weights[1:] + weights[:-1])])
        visible, bare = 0, leaves.size
        while bare:
            radius = np.interp(rng.random(BATCH) * cumulative[-1], cumulative, radii)
            x, y = (rng.uniform(-0.5 - radius, side - 0.5 + radius) for side in (self.width, self.height))
            visible, bare = _drop(leaves, x, y, radius, visible, bare)
        return leaves

    def methods(self) -> str:
        return (
            f"We simulated {self.count} dead-leaves scenes of {self.width}×{self.height} pixels (seed {self.seed}): "
            f"opaque discs with radii of density r⁻³ between {self.min_radius:g} and {self.max_radius:g} pixels, at "
            f"ranges uniform between {self.near:g} and {self.far:g} m. Nearness had a weight of {self.coupling:g} in "
            f"each disc's grey. White noise had a standard deviation of {self.noise:g} in luminance and "
            f"{self.range_noise:g} m in range."
        )

    def _rng(self, entry: Entry, stream: int) -> np.random.Generator:
        return np.random.default_rng([stream, cast(int, entry.detail["index"]), self.seed])


@kernel
def _drop(leaves: Array, x: Array, y: Array, radius: Array, visible: int, bare: int) -> tuple[int, int]:
    """Slide each disc under those already there. Returns the counts of visible leaves and of bare pixels."""
    for leaf in range(radius.size):
        before, r = bare, radius[leaf]
        for row in range(max(0, math.ceil(y[leaf] - r)), min(leaves.shape[0], math.floor(y[leaf] + r) + 1)):
            half_chord = math.sqrt(max(0.0, r * r - (row - y[leaf]) ** 2))
            first, last = math.ceil(x[leaf] - half_chord), math.floor(x[leaf] + half_chord)
            for column in range(max(0, first), min(leaves.shape[1], last + 1)):
                if leaves[row, column] < 0:
                    leaves[row, column] = visible
                    bare -= 1
        visible += bare < before
        if not bare:
            break
    return visible, bare
