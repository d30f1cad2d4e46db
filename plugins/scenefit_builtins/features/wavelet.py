"""Wavelet coefficients, by level and orientation."""

from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal

from pydantic import Field, field_validator

from scenefit import Array, Feature, Map, Scene
from scenefit.errors import suggestion
from scenefit.interfaces.feature import ValueKind
from scenefit.interfaces.obstacle import Obstacle
from scenefit.text import listed
from scenefit_builtins.features.maps import UNITS, OnMap
from scenefit_builtins.filters.neighbours import shifted
from scenefit_builtins.filters.wavelets import ORIENTATIONS, subbands

RELATIVES = {"parent": "parent", "right": "right neighbour", "below": "lower neighbour"}


class Wavelet(OnMap, Feature):
    """Wavelet coefficients: a map for each `level` and `orientation`, with a value for every 2^level pixels."""

    references: ClassVar = (
        "Mallat, S. G. (1989). A theory for multiresolution signal decomposition: the wavelet representation. IEEE "
        "Transactions on Pattern Analysis and Machine Intelligence, 11, 674–693.",
        "Lee, G. R., Gommers, R., Wasilewski, F., Wohlfahrt, K. and O'Leary, A. (2019). PyWavelets: a Python package "
        "for wavelet analysis. Journal of Open Source Software, 4(36), 1237.",
    )

    type: Literal["wavelet"] = "wavelet"
    wavelet: str = Field("sym4", description="A discrete wavelet of PyWavelets, such as `haar`, `db2` or `bior4.4`.")
    levels: tuple[Annotated[int, Field(ge=1, le=12)], ...] = Field(
        (1, 2, 3), min_length=1, max_length=12, description="Which levels to give. 1 is the finest."
    )
    orientations: tuple[Literal["horizontal", "vertical", "diagonal"], ...] = Field(
        ("horizontal", "vertical", "diagonal"),
        min_length=1,
        max_length=3,
        description="Which subbands to give, by the edges that they respond to.",
    )
    relative: Literal["parent", "right", "below"] | None = Field(
        None,
        description="Give in each coefficient's place its parent at the next level, or that neighbour, for `joint`.",
    )

    @field_validator("wavelet")
    @classmethod
    def _is_discrete(cls, name: str) -> str:
        import pywt

        if name not in (names := pywt.wavelist(kind="discrete")):
            raise ValueError(f"unknown wavelet {name!r}; {suggestion(name, names)}")
        return name

    @field_validator("levels", mode="before")
    @classmethod
    def _up_to(cls, levels: object) -> object:
        """A number of levels is the usual way to ask for them."""
        return tuple(range(1, min(levels, 13) + 1)) if type(levels) is int else levels

    @property
    def value_kind(self) -> ValueKind:  # type: ignore[override]
        return "depth_gradient" if self.is_depth else "response"

    @property
    def quantity(self) -> str:
        coefficient = f"{self.map_name} wavelet coefficient" if self.is_depth else "wavelet coefficient"
        return RELATIVES[self.relative] if self.relative else coefficient

    @property
    def unit(self) -> str:
        return UNITS[self.of]

    def maps(self, scene: Scene) -> Iterator[Map]:
        for level in sorted(set(self.levels)):
            for orientation in ORIENTATIONS:
                if orientation in self.orientations:
                    labels = {"level": level, "orientation": orientation}
                    yield Map(self._values(scene, level, orientation), labels, stride=2**level)

    def obstacle(self, scene: Scene, where: Array) -> Obstacle | None:
        return self.rounding_obstacle(scene)

    def methods(self) -> str:
        levels = sorted(set(self.levels))
        coefficients = (
            f"the {self.wavelet} wavelet coefficients of {self.map_methods} in the {listed(self.orientations)} "
            f"subbands of level{'s' * (len(levels) > 1)} {listed(map(str, levels))}"
        )
        return f"the {RELATIVES[self.relative]}s of {coefficients}" if self.relative else coefficients

    def _values(self, scene: Scene, level: int, orientation: str) -> Array:
        own = self._subband(scene, level, orientation)
        if self.relative == "parent":
            return Map(self._subband(scene, level + 1, orientation), stride=2).expanded((len(own), own.shape[1]))
        if self.relative:
            return shifted(own, down=int(self.relative == "below"), right=int(self.relative == "right"))
        return own

    def _subband(self, scene: Scene, level: int, orientation: str) -> Array:
        """Each level is computed once a scene, when a feature first needs it."""
        key = "wavelet", self.map_key, self.wavelet
        done: list[dict[str, Array]] = scene.cached((*key, "done"), list)
        remaining = scene.cached(key, lambda: subbands(self.map_values(scene), self.wavelet, levels=13))
        while len(done) < level:
            done.append(next(remaining))
        return done[level - 1][orientation]
