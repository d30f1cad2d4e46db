"""The settings, the columns and the words."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field, field_validator

from scenefit import Analysis, Combined, Measurement, Plot, Results, Scene
from scenefit.interfaces.analysis import Measured
from scenefit.tables import Labels, from_rows
from scenefit_builtins.analyses.contrast.figures import beta_gamma
from scenefit_builtins.analyses.contrast.names import channel_name, column, in_name
from scenefit_builtins.analyses.contrast.regions import FITTED, Region, by_region, is_grey
from scenefit_builtins.analyses.summaries import scenes_summary
from scenefit_builtins.detectors.regions import Window
from scenefit_builtins.distributions.weibull import Weibull
from scenefit_builtins.features.gaussian import Sigma
from scenefit_builtins.features.magnitude import Magnitude
from scenefit_builtins.phrases import CAUSES, listed, quoted

Weights = tuple[float, float, float]
ChannelName = Annotated[str, Field(pattern=r"^[A-Za-z]\w*$", max_length=30)]

OPPONENT: dict[str, Weights] = {
    "grey": (0.3, 0.58, 0.11),
    "blue_yellow": (0.25, 0.25, -0.5),
    "red_green": (0.5, -0.5, 0),
}
STATISTICS = (*FITTED, "mean", "cv")
NO_COLOUR = "no_colour"
CUT_DISC = "cut_disc"
EMPTY: Labels = {"status": None, "n": None, **dict.fromkeys(("coverage", "flat_fraction", *STATISTICS), math.nan)}


class Contrast(Analysis):
    """The Weibull fit, mean and coefficient of variation of gradient magnitude, by colour channel, σ and disc."""

    type: Literal["contrast"] = "contrast"
    sigmas: tuple[Sigma, ...] = Field((1.5, 3.0, 6.0), min_length=1, max_length=12, description="Scales, in pixels.")
    channels: dict[ChannelName, Weights] = Field(
        OPPONENT, min_length=1, max_length=8, description="Each channel's weights of red, green and blue."
    )
    discs: tuple[Annotated[float, Field(ge=0.01, le=180)], ...] = Field(
        (1.5, 5.0),
        max_length=8,
        description="Radii of central discs, in degrees. They are added for scenes whose size in degrees is known.",
    )

    column_docs: ClassVar = {
        "scenes": {
            "<statistic>_<channel>_s<sigma>": "`scale`, `beta`, `gamma`, `mean` or `cv` of the whole picture. In a "
            "name, `p` stands for the decimal point.",
            "<statistic>_<channel>_s<sigma>_r<radius>deg": "The same within a central disc.",
        },
        "contrast": {
            "channel": "The channel's name.",
            "sigma": "In pixels.",
            "radius": "The disc's, in degrees. Empty for the whole picture.",
            "status": "`ok`, or why there is no fit. `no_colour` is a colour channel of a grey picture.",
            "n": "The number of pixels with a response.",
            "coverage": "Their share of the picture or disc.",
            "flat_fraction": "The share of them that the fit set aside as flat. The mean and `cv` keep them.",
            "scale": "The Weibull's usual scale, β·γ^(1/γ), in full scale per pixel.",
            "beta": "In full scale per pixel.",
            "gamma": "The Weibull's shape.",
            "mean": "Of the gradient magnitude, in full scale per pixel.",
            "cv": "Its standard deviation over its mean.",
        },
    }

    @field_validator("sigmas", "discs")
    @classmethod
    def _distinct(cls, numbers: tuple[float, ...]) -> tuple[float, ...]:
        if len(set(map(in_name, numbers))) < len(numbers):
            raise ValueError("a value is repeated")
        return numbers

    def measure(self, scene: Scene) -> Measurement:
        regions = self._regions(scene)
        rows: list[Labels] = []
        for channel, weights in self.channels.items():
            absent = not round(sum(weights), 12) and is_grey(scene.image)
            for sigma in self.sigmas:
                feature = Magnitude(sigma=sigma, channel=weights)
                found = [{"status": NO_COLOUR}] * len(regions) if absent else by_region(scene, feature, regions)
                for region, row in zip(regions, found, strict=True):
                    rows.append({"channel": channel, "sigma": sigma, "radius": region.radius, **EMPTY, **row})
        columns = {
            column(name, row["channel"], row["sigma"], row["radius"]): row[name]
            for first in range(len(regions))
            for row in rows[first :: len(regions)]
            for name in STATISTICS
        }
        return Measurement({"contrast": from_rows(rows)}, columns)

    def combine(self, measured: Iterable[Measured]) -> Combined:
        """Beside the medians, how many scenes each shortcoming touches."""
        counts: Counter[str] = Counter()
        for each in measured:
            table = each.measurement.tables["contrast"]
            counts.update(sorted(set(table["status"]) - {"ok"}))
            shares = zip(table["radius"], table["coverage"], strict=True)
            counts[CUT_DISC] += any(radius and share < 0.9 for radius, share in shares)
        arrays = {name: np.array([count]) for name, count in counts.items()}
        return Combined({"summary": scenes_summary(measured)}, arrays=arrays)

    def statistics(self, columns: Sequence[str]) -> list[str]:
        """`scale` follows from β and γ."""
        return [name for name in columns if not name.startswith("scale_")]

    def findings(self, results: Results) -> Iterator[str]:
        summary = results.table("summary", self, None)
        rows = {row["statistic"]: row for row in summary.to_dict("records")} if len(summary) else {}
        sigma, total = sorted(self.sigmas)[len(self.sigmas) // 2], int((results.scenes["status"] == "ok").sum())
        for channel in self.channels:
            beta, gamma = (rows.get(f"median {column(name, channel, sigma)}") for name in ("beta", "gamma"))
            if beta and gamma:
                over = f"the median of {beta['n']:,} scenes has " if beta["n"] > 1 else ""
                estimates = f"β = {quoted(beta)} and γ = {quoted(gamma)}"
                yield f"In the {channel_name(channel)} channel at σ = {sigma:g} pixels, {over}{estimates}."
        causes = {name: int(count[0]) for name, count in results.arrays(self).items()}
        if self.discs and (unknown := total - int(results.scenes["degrees_per_pixel"].notna().sum())):
            how = "--set source.width_degrees=20" if results.spec["source"] else "Scene(image, degrees_per_pixel=0.02)"
            cure = f"state the size in degrees, as in {how}"
            yield f"There are no central discs in {_share(unknown, total)}: {cure}."
        if cut := causes.pop(CUT_DISC, 0):
            place = "`coverage` in contrast.csv"
            yield f"Over a tenth of a disc lies outside the picture's valid part in {_share(cut, total)}; see {place}."
        for status, count in causes.items():
            cause = "a grey picture has no colour channels" if status == NO_COLOUR else CAUSES[status]
            yield f"Some cells are empty in {_share(count, total)}: {cause}."

    def figures(self, results: Results) -> Iterator[Plot]:
        return beta_gamma(results.table("scenes", self), list(self.channels), self.sigmas)

    def methods(self) -> str:
        channels = "; ".join(
            "{}: {:g} R {:+g} G {:+g} B".format(channel_name(name), *rgb) for name, rgb in self.channels.items()
        )
        discs = ""
        if self.discs:
            discs = (
                f" and, where its size in degrees was known, within central discs of radius {_listed(self.discs, '°')}"
            )
        return (
            f"Gaussian gradient magnitude was taken at σ = {_listed(self.sigmas)} pixels in each channel ({channels}). "
            f"Over the whole picture{discs}, we took its mean and its coefficient of variation, and fitted "
            f"{Weibull().methods()}, with flat areas set aside."
        )

    def _regions(self, scene: Scene) -> list[Region]:
        regions = [Region(None, None, math.prod(scene.shape))]
        if self.discs and scene.degrees_per_pixel:
            discs = Window(radii=self.discs).masks(scene, np.ones(scene.shape, bool))
            for radius, disc in zip(self.discs, discs, strict=True):
                regions.append(Region(radius, disc.pixels, math.pi * (radius / scene.degrees_per_pixel) ** 2))
        return regions


def _listed(numbers: Sequence[float], unit: str = "") -> str:
    return listed([f"{number:g}{unit}" for number in numbers])


def _share(count: int, total: int) -> str:
    if count < total:
        return f"{count:,} of {total:,} scenes"
    return "these scenes" if total > 1 else "this scene"
