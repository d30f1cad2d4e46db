"""Sequential fragmentation: a picture that is cut, and whose pieces are cut again."""

from typing import Annotated, Literal, cast

import numpy as np
from pydantic import Field

from scenefit import Array, Entry, Listing, Scene, Source

DARKEST, BRIGHTEST = 0.1, 0.9
INDEX_BITS = 32
"""The low bits of a lot hold its pixel's index, so that the highest lot also tells who drew it."""


class Fragments(Source):
    """Simulated scenes of sequential fragmentation, in a group for each number of generations.

    In a generation, every fragment is cut in two along a line of random direction through one of its pixels. At the
    end, each fragment gets a grey of its own. All scenes are independent, within groups and between them.
    """

    type: Literal["fragments"] = "fragments"
    generations: tuple[Annotated[int, Field(ge=1, le=64)], ...] = Field(
        (1, 2, 4, 8, 12, 16, 24, 32, 40), min_length=1, description="After g generations there are up to 2^g fragments."
    )
    count: int = Field(5, ge=1, le=100_000, description="Number of scenes for each number of generations.")
    width: int = Field(384, ge=8, le=4096, description="Pixels across.")
    height: int = Field(384, ge=8, le=4096, description="Pixels down.")
    seed: int = Field(0, ge=0, lt=2**63, description="A scene depends on this, its generations and its number.")
    roughness: float = Field(
        0, ge=0, le=1, description="How far the cuts wander, as fractals, from straight lines; a share of the width."
    )
    noise: float = Field(0.01, ge=0, le=1, description="Standard deviation of white noise in luminance.")

    def scan(self) -> Listing:
        entries = [
            Entry(f"{group}/{index:05}", group, detail={"index": index}, columns={"generations": generations})
            for generations in sorted(set(self.generations))
            for group in [f"generation-{generations:02}"]
            for index in range(self.count)
        ]
        return Listing(entries)

    def load(self, entry: Entry) -> Scene:
        fragments, rng = self.fragments(entry), self._rng(entry, 1)
        grey = rng.uniform(DARKEST, BRIGHTEST, fragments.max() + 1)
        return Scene(rng.normal(grey[fragments], self.noise), name=entry.name, group=entry.group, columns=entry.columns)

    def fragments(self, entry: Entry) -> Array:
        """The truth: which fragment each pixel belongs to, numbered from 0."""
        rng = self._rng(entry, 0)
        places = np.indices((self.height, self.width), float)
        if self.roughness:  # A straight cut through displaced pixels is a wandering one in the picture.
            places += self.roughness * self.width * _brownian(places.shape, rng)
        y, x = places.reshape(2, -1)
        fragments = np.zeros(x.size, int)
        for _ in range(cast(int, entry.columns["generations"])):
            pivot = _random_members(fragments, rng)
            normal_down, normal_across = rng.normal(size=(2, pivot.size))[:, fragments]
            beyond_cut = normal_down * (y - y[pivot][fragments]) + normal_across * (x - x[pivot][fragments]) > 0
            halves = 2 * fragments + beyond_cut
            # Number the halves that hold any pixel from 0, without gaps.
            fragments = (np.cumsum(np.bincount(halves) > 0) - 1)[halves]
        return fragments.reshape(self.height, self.width)

    def methods(self) -> str:
        cut = f"fractal curve (roughness {self.roughness:g})" if self.roughness else "straight line"
        return (
            f"We simulated {self.count} scenes of {self.width}×{self.height} pixels (seed {self.seed}) for each of "
            f"{', '.join(map(str, sorted(set(self.generations))))} generations of sequential fragmentation. In a "
            f"generation, every fragment was cut along a random {cut} through one of its pixels. Fragments got "
            f"independent greys, uniform between {DARKEST} and {BRIGHTEST}, and white noise of standard deviation "
            f"{self.noise:g} was added."
        )

    def _rng(self, entry: Entry, stream: int) -> np.random.Generator:
        scene = cast(list[int], [entry.columns["generations"], entry.detail["index"]])
        return np.random.default_rng([stream, *scene, self.seed])


def _random_members(fragments: Array, rng: np.random.Generator) -> Array:
    """One pixel of each fragment: the one that draws the highest lot."""
    lots = rng.integers(2**31, size=fragments.size) << INDEX_BITS | np.arange(fragments.size)
    highest = np.zeros(fragments.max() + 1, np.int64)
    np.maximum.at(highest, fragments, lots)
    return highest % 2**INDEX_BITS


def _brownian(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    """Brownian surfaces of unit variance. Their level lines have dimension 1.5."""
    frequency = np.hypot(np.fft.fftfreq(shape[-2])[:, None], np.fft.rfftfreq(shape[-1]))
    frequency[0, 0] = np.inf  # So that the mean is zero.
    surfaces = np.fft.irfft2(np.fft.rfft2(rng.normal(size=shape)) * frequency**-1.5, shape[-2:])
    return surfaces / surfaces.std()
