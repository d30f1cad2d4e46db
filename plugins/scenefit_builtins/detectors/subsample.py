"""A random part of one selection, as large as another."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from scenefit import Array, Detector, Mask, Scene
from scenefit.interfaces.detector import Selection, select
from scenefit.tables import Labels


class Subsample(Detector):
    """A seeded random subset of one selection, matched scene by scene to the size of another."""

    type: Literal["subsample"] = "subsample"
    of: Detector = Field(description="The pixels to draw from. Where they are too few, all are kept.")
    match: Detector = Field(description="The selection whose count is matched: one mask, or one for each of `of`.")
    seed: int = Field(0, ge=0, lt=2**32, description="With the scene's name, this decides the draw.")

    @property
    def subject(self) -> str:
        return self.of.subject

    def masks(self, scene: Scene, valid: Array) -> Iterator[Mask]:
        models = list(select(self.match, scene, valid))
        rng = scene.rng(self.seed)
        for pool in select(self.of, scene, valid):
            alike = models if len(models) == 1 else [model for model in models if model.labels == pool.labels]
            if not alike:
                raise scene.error("the `match` of a subsample must give one mask, or masks labelled as those of `of`")
            model = alike[0]
            yield Mask(_draw(pool, model.n, rng), pool.labels, pool.defined, pool.obstacle or model.obstacle)

    def methods(self) -> str:
        return self.methods_for([])

    def methods_for(self, labels: Sequence[Labels]) -> str:
        return (
            f"{self.of.methods_for(labels)}, subsampled at random (seed {self.seed}) in each scene to at most the "
            f"number of {self.match.methods_for(labels)}"
        )


def _draw(pool: Selection, count: int, rng: np.random.Generator) -> Array:
    """`count` of the pool's pixels, or all if it has no more."""
    surplus = pool.n - count
    if surplus <= 0:
        return pool.pixels
    # It is quicker to draw whichever are fewer: the pixels to keep, or those to drop.
    if count < surplus:
        pixels = np.zeros_like(pool.pixels)
        pixels.put(rng.choice(pool.places, count, replace=False, shuffle=False), True)
    else:
        pixels = pool.pixels.copy()
        pixels.put(rng.choice(pool.places, surplus, replace=False, shuffle=False), False)
    return pixels
