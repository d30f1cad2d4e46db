"""What to measure in a scene."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal

import numpy as np

from scenefit.interfaces.component import Component, wrapped
from scenefit.interfaces.obstacle import Obstacle
from scenefit.scene import Scene
from scenefit.stats.histogram import Histogram
from scenefit.stats.noise_floor import noise_floor
from scenefit.tables import Array, Cell, Labels

ValueKind = Literal["response", "level", "depth_gradient"]

KEPT_MAP_BYTES = 2**27
"""A feature's maps are needed several times, so they are kept with the scene if they take no more than this."""


@dataclass(frozen=True)
class Map:
    """A value for each pixel of a scene, or for every few pixels.

    Parameters
    ----------
    values : ndarray of float
        NaN where there is no value. Its shape is the scene's, divided by `stride` and rounded up.
    labels : dict
        What tells this map from the feature's others, such as ``{"direction": 90}``. Labels become columns.
    stride : int
        ``values[i, j]`` stands for the pixel ``(i * stride, j * stride)``.

    Examples
    --------
    >>> coarse = Map(np.array([[1.0, 2.0]]), stride=2)
    >>> coarse.expanded((2, 3)).tolist()
    [[1.0, 1.0, 2.0], [1.0, 1.0, 2.0]]
    """

    values: Array
    labels: Labels = field(default_factory=dict)
    stride: int = 1

    def __post_init__(self) -> None:
        # A label that comes out of an array is a NumPy scalar, which JSON cannot hold.
        labels = {name: cell.item() if isinstance(cell, np.generic) else cell for name, cell in self.labels.items()}
        object.__setattr__(self, "labels", labels)

    def sampled(self, pixels: Array) -> Array:
        """Take from an array of the scene's shape, such as a mask, the pixels that `values` stands for."""
        return pixels[:: self.stride, :: self.stride]

    def expanded(self, shape: tuple[int, int]) -> Array:
        """Give the values in the scene's `shape`, each repeated down and right until the next."""
        if self.stride == 1:
            return self.values
        return self.values.repeat(self.stride, axis=0).repeat(self.stride, axis=1)[: shape[0], : shape[1]]


class Feature(Component):
    """Yields a scene's maps of values. Only `maps` is required.

    Attributes
    ----------
    value_kind : {"response", "level", "depth_gradient"} or None
        What the values are. A filter's response to the picture gets a noise floor, and a uniform surround is left out
        of it. Every pixel counts in a level, such as luminance or range. A depth gradient has no floor or surround
        either, and its exact zeros come from rounding. If None, a map is a response if it takes both signs, and
        otherwise a level. It may be a property.
    never_negative : bool
        Whether the values are zero or more by definition, so that intervals of their means may be taken in logs.
    """

    value_kind: ClassVar[ValueKind | None] = None
    never_negative: ClassVar[bool] = False

    @abstractmethod
    def maps(self, scene: Scene) -> Iterator[Map]:
        """Yield one map at a time."""

    @property
    def quantity(self) -> str:
        """What the values are, for an axis."""
        return self.type.replace("_", " ")

    @property
    def unit(self) -> str:
        """The values' unit, for tables and axes."""
        return ""

    @property
    def rows_per_mask(self) -> int:
        """How many histograms it gives of each mask, if its settings can make those many. Specs are limited by this."""
        return 1

    def obstacle(self, scene: Scene, where: Array) -> Obstacle | None:
        """Say why the values at the pixels `where` cannot be fitted in this scene, if they cannot."""
        return None

    # The next three follow from `maps`. A feature overrides them only if it knows a faster way.

    def valid(self, scene: Scene) -> Array:
        """Mark the scene's pixels at which any of the maps has a value."""
        valid = np.zeros(scene.shape, bool)
        for map_ in self.checked_maps(scene):
            valid |= np.isfinite(map_.expanded(scene.shape))
        return valid

    def noise_floors(self, scene: Scene, where: Array) -> list[float]:
        """Give each map's noise floor: a tenth of its mean absolute value at `where`, or 0 if it is no response."""
        return [
            noise_floor(map_.values, map_.sampled(where)) if self.is_response(map_) else 0.0
            for map_ in self.checked_maps(scene)
        ]

    def histograms(
        self, scene: Scene, where: Array, step: float | None = None, tiled: bool = True, floors: Sequence[float] = ()
    ) -> Iterator[Histogram]:
        """Bin the maps' values.

        Parameters
        ----------
        scene : Scene
            What the maps are of.
        where : ndarray of bool
            The pixels to count, in the scene's shape.
        step : float, optional
            The step that the values were rounded to.
        tiled : bool
            Whether counts by tile are needed.
        floors : sequence of float
            What `noise_floors` gave. Empty for no floor.

        Yields
        ------
        Histogram
            One for each map. An override may stack maps that share their floor, and add rows such as a pool.
        """
        for number, map_ in enumerate(self.checked_maps(scene)):
            floor = floors[number] if floors else 0
            chosen = map_.sampled(where)
            yield Histogram.of(map_.values, chosen, labels=map_.labels, step=step, tiled=tiled, noise_floor=floor)

    def is_response(self, map_: Map) -> bool:
        """Tell whether one of the maps is a filter's response to the picture. See `value_kind`."""
        if self.value_kind is not None:
            return self.value_kind == "response"
        values = map_.values[np.isfinite(map_.values)]
        return bool(values.size and values.min() < 0 < values.max())

    def checked_maps(self, scene: Scene) -> Iterator[Map]:
        """Yield `maps`, with a clear error for one of the wrong kind or shape. Analyses call this."""
        # Only the latest feature's maps are kept, so that memory does not grow with the number of analyses.
        latest: list[tuple[Feature, list[Map]]] = scene.cached("latest maps", list)
        if latest and latest[0][0] is self:
            yield from latest[0][1]
            return
        latest.clear()

        kept: list[Map] = []
        size = 0
        seen: set[frozenset[tuple[str, Cell]]] = set()
        given = self.maps(scene)
        if not isinstance(given, Iterable) or isinstance(given, np.ndarray):
            raise scene.error(
                f"`maps` of {self.type!r} returns {type(given).__name__}; use `yield scenefit.Map(array)`"
            )
        for map_ in wrapped(self, given, Map):
            self._check(map_, scene)
            if (labels := frozenset(map_.labels.items())) in seen:
                raise scene.error(
                    f"two maps of {self.type!r} have the labels {dict(map_.labels)}; tell them apart, as in "
                    '`Map(array, {"band": 2})`'
                )
            seen.add(labels)
            size += map_.values.nbytes
            kept = [*kept, map_] if size <= KEPT_MAP_BYTES else []
            yield map_
        if not seen:
            raise scene.error(f"`maps` of {self.type!r} yielded no map")
        if kept:
            latest[:] = [(self, kept)]

    def _check(self, map_: Map, scene: Scene) -> None:
        if np.iscomplexobj(map_.values):
            raise scene.error(f"a map of {self.type!r} is complex; yield its real part or its magnitude")
        if not isinstance(map_.stride, int | np.integer) or map_.stride < 1:
            raise scene.error(f"a map of {self.type!r} has the stride {map_.stride!r}; use a whole number from 1")
        shape = tuple(math.ceil(side / map_.stride) for side in scene.shape)
        if map_.values.shape != shape:
            raise scene.error(
                f"a map of {self.type!r} has shape {map_.values.shape}; pad it with NaN to {shape}, or state the "
                "stride of a coarser map"
            )
