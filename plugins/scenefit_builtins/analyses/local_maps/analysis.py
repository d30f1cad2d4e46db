"""Measures and saves the maps."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from scenefit import Analysis, Array, Combined, Distribution, Feature, Map, Measurement, Plot, Results, Scene
from scenefit.bits import bounding_box
from scenefit.interfaces.analysis import Measured
from scenefit.interfaces.obstacle import Obstacle
from scenefit.interfaces.presenting import Column, Explanation, Finding
from scenefit.interfaces.responses import RULE_TERMS, NoiseFloor, OmitSurround, Responses
from scenefit.stats.parameters import TailStart, names_of
from scenefit.tables import Cell
from scenefit.thumbnails import thumbnail
from scenefit_builtins.analyses.local_maps import report
from scenefit_builtins.analyses.local_maps.files import as_npz, file_name
from scenefit_builtins.analyses.local_maps.windows import corners, estimate_names, fit_windows
from scenefit_builtins.distributions.weibull import Weibull
from scenefit_builtins.features.magnitude import Magnitude

MAX_WINDOWS = 4_000_000
"""A scene's maps then take 16 MB each."""
MAX_OVERLAP = 32
"""Closer windows share nearly all their pixels, so they cost time and show nothing more."""
PREVIEW_SIZE = 640


class LocalMaps(Analysis):
    """Fits a distribution in sliding windows. Each scene's maps are saved as arrays, and a few are drawn."""

    type: Literal["local_maps"] = "local_maps"
    feature: Feature = Field(Magnitude(sigma=1.5), description="The values to fit. It must give one map.")
    distribution: Distribution = Field(Weibull(), description="The model to fit.")
    window: int = Field(64, ge=8, le=2048, description="A window's side, in pixels.")
    stride: int = Field(16, ge=1, le=2048, description=f"Pixels between windows: at least 1/{MAX_OVERLAP} of a side.")
    min_valid: float = Field(
        0.5,
        gt=0,
        le=1,
        description="A window is fitted if at least this share of it has values, clear of any surround.",
    )
    examples: int = Field(4, ge=0, le=24, description="How many scenes to draw, evenly spaced by name.")
    noise_floor: NoiseFloor = True
    omit_surround: OmitSurround = True

    terms: ClassVar = {"window": "A square of the picture that is fitted by itself.", **RULE_TERMS}

    @model_validator(mode="after")
    def _feasible(self) -> Self:
        if self.window > MAX_OVERLAP * self.stride:
            raise ValueError(f"stride must be at least {math.ceil(self.window / MAX_OVERLAP)} for this window")
        if names_of(TailStart, self.distribution.parameters):
            raise ValueError(f"{self.distribution.type} models only the tails, of which a window holds too little")
        return self

    def measure(self, scene: Scene) -> Measurement:
        tops, lefts = self._corners(scene)
        responses = Responses.of(scene, self.feature, noise_floor=self.noise_floor, omit_surround=self.omit_surround)
        map_, floor = self._only_map(responses)
        values = map_.expanded(scene.shape)
        # Sorting is twice as fast in float32. A level keeps its digits, since it may vary little for its size.
        if floor:
            values = values.astype(np.float32, copy=False)
        values = np.where(np.isfinite(values), values, np.nan)

        if obstacle := self._obstacle(responses):
            empty = np.full((tops.size, lefts.size), np.nan, np.float32)
            maps = dict.fromkeys(estimate_names(self.distribution), empty)
        else:
            fewest = self.min_valid * self.window**2
            maps = fit_windows(values, self.distribution, self.window, self.stride, fewest, floor)

        with_values = int(np.count_nonzero(np.isfinite(values)))
        within_floor = int(np.count_nonzero(np.abs(values) < floor))
        columns = self._summarised(maps)
        columns |= {
            "floor_fraction": within_floor / with_values if with_values else math.nan,
            "surround_fraction": responses.surround_fraction,
            "maps_note": obstacle.note if obstacle else "",
            "maps_file": file_name(self.name, scene.name),
        }
        half = (self.window - 1) / 2
        return Measurement(columns=columns, arrays=maps | {"row": tops + half, "column": lefts + half})

    def describe(self) -> Mapping[str, Column]:
        return report.describe(self._settings)

    def combine(self, measured: Iterable[Measured]) -> Combined:
        drawable = [each.scene for each in measured if each.measurement.columns["fitted_fraction"]]
        spaced = np.linspace(0, len(drawable) - 1, min(self.examples, len(drawable))).round().astype(int)
        files = ((file_name(self.name, each.scene), as_npz(each.measurement.arrays)) for each in measured)
        return Combined(files=files, examples=[drawable[index] for index in spaced])

    def preview(self, scene: Scene) -> dict[str, Array]:
        # In grey, so that the colours drawn over it can be read.
        grey = np.atleast_3d(thumbnail(scene, PREVIEW_SIZE)).mean(axis=2).astype(np.uint8)
        return {"picture": grey, "shape": np.array(scene.shape)}

    def findings(self, results: Results) -> Iterator[Finding]:
        return report.findings(results, self.name, self._settings)

    def notes(self, results: Results) -> Iterator[str]:
        return report.notes(results, self.name)

    def figures(self, results: Results) -> Iterator[Plot]:
        return report.figures(results, self.name, self._settings)

    def explain(self, results: Results, scene: str) -> Explanation:
        return report.explain(results.arrays(self, scene), self._settings)

    def methods(self) -> str:
        is_response = self.feature.value_kind == "response"
        return report.methods(self._settings, self.noise_floor and is_response, self.omit_surround and is_response)

    def methods_used(self, results: Results) -> str:
        return report.methods_used(results, self.name, self._settings)

    @property
    def _settings(self) -> report.Settings:
        return report.Settings(self.feature, self.distribution, self.window, self.stride, self.min_valid)

    def _corners(self, scene: Scene) -> tuple[Array, Array]:
        height, width = scene.shape
        tops, lefts = corners(height, self.window, self.stride), corners(width, self.window, self.stride)
        windows = tops.size * lefts.size
        if not windows:
            raise scene.error(f"it is {width}×{height}, so no window of {self.window} pixels fits in it")
        if windows > MAX_WINDOWS:
            raise scene.error(f"{windows:,} windows are past the limit of {MAX_WINDOWS:,}; raise the stride")
        return tops, lefts

    def _only_map(self, responses: Responses) -> tuple[Map, float]:
        maps = responses.maps()
        first = next(maps, None)
        if first is None or next(maps, None) is not None:
            raise responses.scene.error(f"{self.feature.type!r} must give exactly one map to be used here")
        return first

    def _obstacle(self, responses: Responses) -> Obstacle | None:
        """Ask the feature whether a window's worth of its values can be fitted."""
        rows, columns = bounding_box(responses.valid)
        one_window = np.zeros_like(responses.valid)
        one_window[rows, columns][: self.window, : self.window] = True
        return self.feature.obstacle(responses.seen, one_window)

    def _summarised(self, maps: dict[str, Array]) -> dict[str, Cell]:
        fitted = np.isfinite(next(iter(maps.values())))
        columns: dict[str, Cell] = {"windows": fitted.size, "fitted_fraction": float(fitted.mean())}
        for name, values in maps.items():
            low, median, high = np.quantile(values[fitted], [0.25, 0.5, 0.75]) if fitted.any() else [math.nan] * 3
            columns |= {f"{name}_median": float(median), f"{name}_iqr": float(high - low)}
        return columns
