"""Gaussian derivatives in any direction, steered from the two along the axes."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field
from scipy import special

from scenefit import Array, Map, Scene
from scenefit.stats.grid import Grid
from scenefit.stats.histogram import Histogram, Units
from scenefit.stats.tiling import Tiling
from scenefit_builtins.features import binning, polar
from scenefit_builtins.features.gaussian import GaussianFeature

POLAR_FROM = 9_000_000
"""The number of responses, over all directions, from which one polar histogram is the quicker way."""
FEWEST_FOR_TILES = 10_000


class Steered(GaussianFeature):
    """Gaussian derivatives in evenly spaced directions, and all of them pooled. 0° is rightward and 90° upward."""

    type: Literal["steered"] = "steered"
    directions: int = Field(
        72, ge=1, le=720, description="Around the full circle. Of two opposite directions, the first is reported."
    )

    @property
    def quantity(self) -> str:
        return "Gaussian derivative"

    @property
    def angles(self) -> Array:
        """The reported directions, in degrees."""
        return np.arange(self.directions if self.directions % 2 else self.directions // 2) * 360 / self.directions

    def maps(self, scene: Scene) -> Iterator[Map]:
        fx, fy = self.derivatives(scene)
        for angle, (cos, sin) in zip(self.angles.tolist(), self._steering(), strict=True):
            yield Map(cos * fx + sin * fy, {"direction": angle})

    def histograms(
        self, scene: Scene, where: Array, step: float | None = None, tiled: bool = True
    ) -> Iterator[Histogram]:
        """One stack with a row for each direction, and a last row for the pool."""
        if step is not None:
            raise scene.error(f"the values of {self.type!r} are not rounded, so it takes no step")
        fx, fy = self.derivatives(scene)
        where, steering = where & np.isfinite(fx), self._steering()
        pixels = int(np.count_nonzero(where))
        grid, off_centre = binning.survey(fx, fy, where, pixels, steering)

        counts, rough = np.zeros((len(steering), 2 * grid.side() + 1)), np.ones(len(steering), bool)
        if pixels * len(steering) >= POLAR_FROM and len(steering) > 4:
            counts, rough = polar.counts(fx, fy, where, steering, grid)
        if rough.any():
            counts[rough] = binning.counts(fx, fy, where, steering[rough], grid)

        tiling = Tiling.of(where, fx, fy) if tiled else Tiling.whole(fx.shape)
        if tiling.shape == (1, 1):
            by_tile = np.add.reduceat(counts, np.arange(0, counts.shape[1], Grid.MERGED), axis=1)[..., None]
        else:  # Responses closer than σ say little that is new about how tiles differ.
            stride = max(1, min(round(self.sigma), int((pixels / FEWEST_FOR_TILES) ** 0.5)))
            by_tile = binning.counts_by_tile(fx, fy, where, steering, grid, tiling, stride)
        counts, by_tile, edges = _with_pool(counts, float), _with_pool(by_tile, np.float32), grid.edges
        stack = Histogram(
            edges,
            counts[:, :-1],
            np.broadcast_to((edges[:-1] + edges[1:]) / 2, counts[:, :-1].shape),
            counts[:, -1],
            Units(by_tile[:, :-1], by_tile[:, -1], tiling.touching),
            [{"direction": angle} for angle in [*self.angles.tolist(), None]],
            symmetric=np.arange(len(counts)) == len(steering),
            noise=self.noise(scene),
        ).trimmed()
        if off_centre:  # As on a steep ramp: each direction then needs bins about its own centre.
            yield from super().histograms(scene, where, tiled=tiled)
            stack = stack.rows(slice(-1, None))
        yield stack

    def methods(self) -> str:
        return f"Gaussian derivatives of {self.source_methods} in {self.directions} directions, each alone and pooled"

    def _steering(self) -> Array:
        """Each direction's cosine and sine, exactly zero along the axes."""
        return np.column_stack([special.cosdg(self.angles), special.sindg(self.angles)]).astype(np.float32)


def _with_pool(counts: Array, dtype: type) -> Array:
    """With one more row: the mean of the others and their mirror images, so that it too counts pixels."""
    stack: Array = np.empty((len(counts) + 1, *counts.shape[1:]), dtype)
    stack[:-1] = counts
    stack[-1] = stack[:-1].mean(axis=0)
    stack[-1, :-1] = (stack[-1, :-1] + stack[-1, -2::-1]) / 2
    return stack
