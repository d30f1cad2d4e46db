"""Measures the gradient magnitude of each channel, at each σ and in each region."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field, field_validator

from scenefit import Analysis, Combined, Measurement, Plot, Results, Scene
from scenefit.interfaces.analysis import Measured
from scenefit.interfaces.presenting import Column, Explanation, Finding
from scenefit.interfaces.responses import NoiseFloor, OmitSurround, Responses
from scenefit.tables import Cell, Labels, from_rows
from scenefit_builtins.analyses.contrast import columns, report, statistics
from scenefit_builtins.analyses.contrast.columns import STATISTICS, column_name
from scenefit_builtins.detectors.regions import Window
from scenefit_builtins.features.gaussian import Sigma, is_colour_difference
from scenefit_builtins.features.magnitude import Magnitude
from scenefit_builtins.filters.colour import is_grey
from scenefit_builtins.filters.lgn import OPPONENT_CHANNELS

Weights = tuple[float, float, float]
ChannelName = Annotated[str, Field(pattern=r"^[A-Za-z]\w*$", max_length=30)]


class Contrast(Analysis):
    """The Weibull fit, mean and coefficient of variation of gradient magnitude, by colour channel, σ and disc."""

    type: Literal["contrast"] = "contrast"
    sigmas: tuple[Sigma, ...] = Field((1.5, 3.0, 6.0), min_length=1, max_length=12, description="Scales, in pixels.")
    channels: dict[ChannelName, Weights] = Field(
        OPPONENT_CHANNELS, min_length=1, max_length=8, description="Each channel's weights of red, green and blue."
    )
    discs: tuple[Annotated[float, Field(ge=0.01, le=180)], ...] = Field(
        (1.5, 5.0),
        max_length=8,
        description="Radii of central discs, in degrees. They are added for scenes whose size in degrees is known.",
    )
    noise_floor: NoiseFloor = True
    omit_surround: OmitSurround = True

    column_docs: ClassVar = {"contrast": columns.LONG_TABLE}
    terms: ClassVar = columns.TERMS
    references: ClassVar = (
        "Scholte, H. S., Ghebreab, S., Waldorp, L., Smeulders, A. W. M. and Lamme, V. A. F. (2009). Brain responses "
        "strongly correlate with Weibull image statistics when processing natural images. Journal of Vision, 9(4), 29.",
    )

    @field_validator("sigmas", "discs")
    @classmethod
    def _distinct(cls, numbers: tuple[float, ...]) -> tuple[float, ...]:
        if len(set(map(columns.number_in_name, numbers))) < len(numbers):
            raise ValueError("a value is repeated")
        return numbers

    def measure(self, scene: Scene) -> Measurement:
        # The whole picture has no radius.
        areas: dict[float | None, float] = {None: math.prod(scene.shape)}
        if scene.degrees_per_pixel:
            areas |= {radius: math.pi * (radius / scene.degrees_per_pixel) ** 2 for radius in self.discs}
        discs = Window(radii=self.discs) if len(areas) > 1 else None
        shown = next(iter(self.channels)), columns.main_sigma(self.sigmas), None

        rows: list[Labels] = []
        arrays, surround_fraction = {}, 0.0
        for channel, weights in self.channels.items():
            is_absent = is_colour_difference(weights) and is_grey(scene.image)
            for sigma in self.sigmas:
                if is_absent:
                    cells = statistics.without_colour()
                    rows += [{"channel": channel, "sigma": sigma, "radius": radius, **cells} for radius in areas]
                    continue
                feature = Magnitude(sigma=sigma, channel=weights)
                responses = Responses.of(scene, feature, noise_floor=self.noise_floor, omit_surround=self.omit_surround)
                surround_fraction = responses.surround_fraction
                regions = chain(responses.binned(tiled=False), responses.binned(discs, tiled=False) if discs else ())
                for (radius, area), binned in zip(areas.items(), regions, strict=True):
                    cells = statistics.statistics(binned, area)
                    rows.append({"channel": channel, "sigma": sigma, "radius": radius, **cells})
                    if (channel, sigma, radius) == shown and cells["status"] == "ok":
                        arrays["outline"] = statistics.outline(binned.histogram)
                        arrays["weibull"] = np.array([cells["scale"], cells["gamma"]])
        wide = _wide(rows, list(areas))
        wide["surround_fraction"] = surround_fraction
        return Measurement({"contrast": from_rows(rows)}, wide, arrays)

    def describe(self) -> Mapping[str, Column]:
        return columns.describe(list(self.channels), self.sigmas, self.discs)

    def combine(self, measured: Iterable[Measured]) -> Combined:
        """Count the scenes that each shortcoming touches."""
        counts: Counter[str] = Counter()
        for each in measured:
            table = each.measurement.tables["contrast"]
            counts.update(sorted(set(table["status"]) - {"ok"}))
            coverages = zip(table["radius"], table["coverage"], strict=True)
            counts[report.CUT_DISC] += any(radius and coverage < report.WHOLE_DISC for radius, coverage in coverages)
        return Combined(arrays={name: np.array([count]) for name, count in counts.items()})

    def findings(self, results: Results) -> Iterator[Finding]:
        return report.findings(results, self.name, self._settings)

    def notes(self, results: Results) -> Iterator[str]:
        return report.notes(results, self.name, self._settings)

    def figures(self, results: Results) -> Iterator[Plot]:
        return report.figures(results, self.name, self._settings)

    def explain(self, results: Results, scene: str) -> Explanation:
        return report.explain(results.arrays(self, scene), self._settings)

    def methods(self) -> str:
        return report.methods(self._settings)

    def methods_used(self, results: Results) -> str:
        return report.methods_used(results, self.name, self._settings)

    @property
    def _settings(self) -> report.Settings:
        return report.Settings(self.channels, self.sigmas, self.discs, self.noise_floor, self.omit_surround)


def _wide(rows: list[Labels], radii: list[float | None]) -> dict[str, Cell]:
    """Lay the long table's rows out as one: the whole picture's statistics, each disc's, then the floors' shares."""
    wide: dict[str, Cell] = {}
    for radius in radii:
        for row in (row for row in rows if row["radius"] == radius):
            wide |= {column_name(name, row["channel"], row["sigma"], radius): row[name] for name in STATISTICS}
    for row in (row for row in rows if row["radius"] is None):
        wide[column_name("floor_fraction", row["channel"], row["sigma"])] = row["floor_fraction"]
    return wide
