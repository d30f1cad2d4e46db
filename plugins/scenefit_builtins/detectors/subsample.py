"""A random part of one selection, as large as another."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from scenefit import Array, Detector, Mask, Scene
from scenefit.interfaces.detector import Selection, select


class Subsample(Detector):
    """A seeded random subset of one selection, matched scene by scene to the size of another."""

    type: Literal["subsample"] = "subsample"
    of: Detector = Field(description="The pixels to draw from. Where they are too few, all are kept.")
    match: Detector = Field(description="The selection whose count is matched: one mask, or one for each of `of`.")
    seed: int = Field(0, ge=0, lt=2**32, description="With the scene's name, this decides the draw.")

    def masks(self, scene: Scene, valid: Array) -> Iterator[Mask]:
        counts = {tuple(other.labels.items()): other.n for other in select(self.match, scene, valid)}
        rng = scene.rng(self.seed)
        for pool in select(self.of, scene, valid):
            count = next(iter(counts.values())) if len(counts) == 1 else counts.get(tuple(pool.labels.items()))
            if count is None:
                raise scene.error("the `match` of a subsample must give one mask, or masks labelled as those of `of`")
            yield Mask(_draw(pool, count, rng), pool.labels, pool.defined)

    def methods(self) -> str:
        return (
            f"{self.of.methods()}, subsampled at random (seed {self.seed}) in each scene to at most the number of "
            f"{self.match.methods()}"
        )


def _draw(pool: Selection, count: int, rng: np.random.Generator) -> Array:
    surplus = pool.n - count
    if surplus <= 0:
        return pool.pixels
    # Draw whichever is smaller: the pixels to keep, or those to drop.
    keep = count < surplus
    drawn = np.zeros_like(pool.pixels) if keep else pool.pixels.copy()
    drawn.ravel()[rng.choice(pool.places, min(count, surplus), replace=False, shuffle=False)] = keep
    return drawn
