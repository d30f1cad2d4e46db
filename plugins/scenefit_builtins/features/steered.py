"""Gaussian derivatives in any direction, steered from the two along the axes.

A fit needs only each direction's histogram, so the maps are not made for it. The two derivatives are sampled every few
pixels, and `direction_counts` steers and counts them. For a large picture, `polar` first merges like gradients.

The *pool* is a last row that counts all directions and their opposites together. `weights` here are always the steering
weights: each direction's cosine and sine, in an array of shape (directions, 2).
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from scenefit import Array, Map, Scene
from scenefit.bits import bounding_box
from scenefit.stats.grid import Grid
from scenefit.stats.histogram import Histogram, Units
from scenefit.stats.noise_floor import FLOOR_SHARE
from scenefit.stats.tiling import Tiling
from scenefit.tables import Labels
from scenefit_builtins.features.direction_counts import count_by_tile, count_merged, magnitude_summary
from scenefit_builtins.features.gaussian import GaussianFeature
from scenefit_builtins.features.polar import merged_gradients
from scenefit_builtins.filters.gaussian import kernel_radius
from scenefit_builtins.filters.steering import steer, steering_weights

STRIDE_RULES = ((2 / 3, 30_000), (4 / 3, 350_000))
"""A stride may be up to this many σ if it leaves this many samples. Responses are smooth at the scale of σ, so skipping
pixels then moves an estimate by a few tenths of a percent, which is far below its standard error."""
SPARSE_SHARE = 0.2
"""A selection of less than this share of the picture, such as its edges, is counted at every pixel."""
MERGE_FROM = 300_000
MERGE_ABOVE_DIRECTIONS = 8
"""With that many samples and more than this many directions, it pays to merge like gradients before steering them."""
TILE_SPACING = 4 / 3
"""In σ. Samples this far apart show how tiles differ nearly as well as all the pixels do."""


class Gradients(NamedTuple):
    """The derivatives at every `stride` pixels, and which of them count."""

    fx: Array
    fy: Array
    rows: Array
    columns: Array
    """The pixels at which they were taken."""
    chosen: Array
    samples: int
    """How many are chosen."""
    stride: int
    pixels_each: float
    """How many pixels each chosen sample stands for."""
    mean_magnitude: float
    largest_magnitude: float


class Steered(GaussianFeature):
    """Gaussian derivatives in evenly spaced directions, and all of them pooled. 0° is rightward and 90° upward."""

    type: Literal["steered"] = "steered"
    directions: int = Field(
        72, ge=1, le=720, description="Around the full circle. Of two opposite directions, the first is reported."
    )

    references: ClassVar[tuple[str, ...]] = (
        "Freeman, W. T. and Adelson, E. H. (1991). The design and use of steerable filters. IEEE Transactions on "
        "Pattern Analysis and Machine Intelligence, 13, 891-906.",
    )

    @property
    def quantity(self) -> str:
        return "Gaussian derivative"

    @property
    def smallest_side(self) -> int:
        # Too few responses bias γ upward, and a pool's most: turning a few gradients through every angle gives many
        # values, but no tail.
        return 24 if len(self.angles) > 1 else 16

    @property
    def angles(self) -> Array:
        """The reported directions, in degrees. Opposite directions differ only in sign."""
        reported = self.directions if self.directions % 2 else self.directions // 2
        return np.arange(reported) * 360 / self.directions

    @property
    def rows_per_mask(self) -> int:
        return len(self.angles) + 1

    def maps(self, scene: Scene) -> Iterator[Map]:
        fx, fy = self.derivatives(scene, *self.map_places(scene))
        for angle in self.angles.tolist():
            yield Map(steer(fx, fy, angle), {"direction": angle}, self.stride or 1)

    def noise_floors(self, scene: Scene, where: Array) -> list[float]:
        """Give all directions one floor. Around the circle, the mean of |cos| is 2/π."""
        mean_response = 2 / math.pi * self.gradients(scene, where).mean_magnitude
        return [FLOOR_SHARE * mean_response] * len(self.angles)

    def histograms(
        self, scene: Scene, where: Array, step: float | None = None, tiled: bool = True, floors: Sequence[float] = ()
    ) -> Iterator[Histogram]:
        """Yield one stack with a row for each direction, and a last row for the pool.

        If their shared bins are too wide for some direction, yield a histogram for each direction and then the pool.
        """
        if step is not None:
            raise scene.error(f"the values of {self.type!r} are not rounded, so it takes no step")
        floor = floors[0] if floors else 0.0
        stack = self._stack(scene, where, tiled, floor)
        if _has_narrow_row(stack) and not self.obstacle(scene, where):
            yield from self._each_direction(scene, where, tiled, floor)
            stack = stack.rows(slice(-1, None))  # The pool is symmetric about zero, so it keeps its bins.
        yield stack

    def methods(self) -> str:
        return f"Gaussian derivatives of {self.source_methods} in {self.directions} directions, each alone and pooled"

    def _stack(self, scene: Scene, where: Array, tiled: bool, floor: float) -> Histogram:
        gradients, weights = self.gradients(scene, where), steering_weights(self.angles)
        # Without a noise floor, the narrow bins must still begin somewhere. Nothing is then censored below that.
        bins_from = floor or _faintest(gradients, weights)
        # A response can pass the magnitude by a rounding error, and the kernels do not check their bins.
        grid = Grid.with_floor(bins_from, 1.001 * gradients.largest_magnitude)
        may_merge = floor > 0 and not self.stride  # A stated stride asks for exactly those samples.
        counts, zeros, units = self._count(gradients, weights, grid, tiled, may_merge)

        # Counts are of pixels whatever the stride, so that a collection weighs each scene by its size.
        counts, zeros = counts * gradients.pixels_each, zeros * gradients.pixels_each
        edges = grid.edges
        is_pool = np.arange(len(counts)) == len(weights)
        return Histogram(
            edges,
            counts,
            values=np.tile((edges[:-1] + edges[1:]) / 2, (len(counts), 1)),
            zeros=zeros,
            units=units,
            labels=[{"direction": angle} for angle in [*self.angles.tolist(), None]],
            symmetric=is_pool,
            noise=self.noise(scene),
            noise_floor=floor,
        ).trimmed()

    def _count(
        self, gradients: Gradients, weights: Array, grid: Grid, tiled: bool, may_merge: bool
    ) -> tuple[Array, Array, Units]:
        """Give the counts by bin, of exact zeros, and by tile. For a large picture, merge like gradients first.

        That needs a noise floor, since it blurs the faintest responses. It also forgets where gradients lie, so the
        tiles are then counted from every second sample each way. If those would lie too far apart, the tiles need every
        sample to be steered anyway, and merging saves nothing.
        """
        fx, fy, chosen = gradients.fx, gradients.fy, gradients.chosen
        is_large = gradients.samples >= MERGE_FROM and len(weights) > MERGE_ABOVE_DIRECTIONS
        can_thin = 2 * gradients.stride <= TILE_SPACING * self.sigma
        # Thinning keeps about a quarter of the samples, unless they lie in stripes that it falls between.
        if not (may_merge and is_large and can_thin and 8 * np.count_nonzero(chosen[::2, ::2]) >= gradients.samples):
            tiling = Tiling.of(chosen) if tiled else Tiling.whole(chosen.shape)
            counts, units = count_by_tile(fx, fy, chosen, weights, grid, tiling)
            return counts, units.zeros.sum(axis=1), units

        counts, units = count_merged(*merged_gradients(fx, fy, chosen, grid), weights, grid)
        zeros = units.zeros.sum(axis=1)
        if tiled:
            fx, fy, chosen = fx[::2, ::2], fy[::2, ::2], chosen[::2, ::2].copy()
            _, units = count_by_tile(fx, fy, chosen, weights, grid, Tiling.of(chosen))
        return counts, zeros, units

    def _each_direction(self, scene: Scene, where: Array, tiled: bool, floor: float) -> Iterator[Histogram]:
        """Give each direction bins about its own centre. On a steep ramp, bins about zero are too wide."""
        places = zip(self.map_places(scene), bounding_box(where), strict=True)
        rows, columns = (lines[(lines >= box.start) & (lines < box.stop)] for lines, box in places)
        (fx, fy), chosen = self.derivatives(scene, rows, columns), where[np.ix_(rows, columns)]
        for angle in self.angles.tolist():
            labels: Labels = {"direction": angle}
            histogram = Histogram.of(steer(fx, fy, angle), chosen, labels=labels, tiled=tiled, noise_floor=floor)
            yield replace(histogram, noise=self.noise(scene))

    def gradients(self, scene: Scene, where: Array) -> Gradients:
        """Give the derivatives that are fitted. They are taken only where the pixels `where` are sampled."""
        # The floor and the histograms ask in turn for the same pixels, so the latest (feature, where, gradients) is
        # kept, in a list of one. Comparing by identity spares a pass over the mask.
        latest: list[tuple[Steered, Array, Gradients]] = scene.cached("sampled gradients", list)
        if not (latest and latest[0][0] is self and latest[0][1] is where):
            latest[:] = [(self, where, self._sampled(scene, where))]
        return latest[0][2]

    def _sampled(self, scene: Scene, where: Array) -> Gradients:
        pixels = int(np.count_nonzero(where))
        if self.stride:
            stride, (rows, columns) = self.stride, self.map_places(scene)
        else:
            stride = automatic_stride(self.sigma, pixels) if pixels >= SPARSE_SHARE * where.size else 1
            rows, columns = (_staggered(side, kernel_radius(self.sigma), stride) for side in scene.shape)
        fx, fy = self.derivatives(scene, rows, columns)
        chosen, count, mean, largest = magnitude_summary(fx, fy, where, rows, columns)
        stands_for_others = not self.stride and stride > 1 and count
        pixels_each = pixels / count if stands_for_others else 1.0
        return Gradients(fx, fy, rows, columns, chosen, count, stride, pixels_each, mean, largest)


def automatic_stride(sigma: float, pixels: int) -> int:
    """Choose how many pixels apart the responses are sampled for a fit.

    Parameters
    ----------
    sigma : float
        The Gaussian's standard deviation, in pixels.
    pixels : int
        How many pixels there are to sample from.

    Returns
    -------
    int

    Examples
    --------
    >>> [automatic_stride(3, side**2) for side in (200, 400, 1000, 4000)]
    [1, 2, 2, 4]
    """
    allowed = (min(sigmas * sigma, math.sqrt(pixels / samples)) for sigmas, samples in STRIDE_RULES)
    return max(1, math.floor(max(allowed)))


def _staggered(side: int, margin: int, stride: int) -> Array:
    """Give lines `stride` apart between the margins, which slip by one pixel after each of `stride` equal runs.

    A strict lattice would see only some phases of a grating whose period is a multiple of the stride. With the slips,
    it sees them all equally.

    Examples
    --------
    >>> _staggered(18, margin=0, stride=3).tolist()
    [0, 3, 7, 10, 14, 17]
    """
    lines = max(side - 2 * margin, 0)
    count = lines // stride or min(lines, 1)
    steps = np.arange(count) * stride
    slips = steps // max(count, 1)  # They rise evenly from 0, and stay below the stride.
    return margin + steps + slips


def _faintest(gradients: Gradients, weights: Array) -> float:
    """Without a noise floor, say where the bins begin: below all but about 1% of each direction's responses."""
    places = np.flatnonzero(gradients.chosen)
    places = places[:: places.size // 512 + 1]  # Up to 512 samples, of which five lie below the first percentile.
    sizes = np.abs(weights @ np.array([gradients.fx.take(places), gradients.fy.take(places)]))
    if not sizes.any():
        return gradients.largest_magnitude or 1.0
    sizes[sizes == 0] = gradients.largest_magnitude  # Exact zeros need no bin, so they are sorted last.
    first_percentile = float(np.sort(sizes)[:, places.size // 100].min())
    # That percentile is rough, so the bins begin two octaves lower. Responses are counted in units of the result, and
    # the largest must then stay well below float32's limit of 2**128.
    return max(first_percentile / 4, gradients.largest_magnitude * 2.0**-100)


def _has_narrow_row(stack: Histogram) -> bool:
    """Tell whether some direction's responses lie far from zero for their spread."""
    quartiles = stack.sample.quartiles
    # Within the floor the bins are too wide to tell, and the values' places do not matter.
    return bool(
        (Grid.needs_origin(quartiles) & (np.abs(quartiles[1]) > stack.noise_floor) & (stack.sample.n > 0)).any()
    )
