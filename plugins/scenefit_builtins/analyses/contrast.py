"""Contrast statistics as regressors: one wide row a scene."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field, field_validator

from scenefit import (
    Analysis,
    Array,
    Cell,
    Combined,
    Fitter,
    Histogram,
    Labels,
    Measured,
    Measurement,
    Plot,
    Results,
    Rule,
    Scene,
    from_rows,
    select,
    strips,
)
from scenefit_builtins.analyses.fit.summary import scenes_summary
from scenefit_builtins.analyses.fit.words import CAUSES, interval_text
from scenefit_builtins.detectors.regions import Window
from scenefit_builtins.distributions.weibull import Weibull
from scenefit_builtins.features.gaussian import Sigma
from scenefit_builtins.features.magnitude import Magnitude
from scenefit_builtins.phrases import listed

Weights = tuple[float, float, float]
ChannelName = Annotated[str, Field(pattern=r"^[A-Za-z]\w*$", max_length=30)]

OPPONENT: dict[str, Weights] = {
    "grey": (0.3, 0.58, 0.11),
    "blue_yellow": (0.25, 0.25, -0.5),
    "red_green": (0.5, -0.5, 0),
}
FITTED = ("scale", "beta", "gamma")
STATISTICS = (*FITTED, "mean", "cv")
NO_COLOUR = "no_colour"
CUT_DISC = "cut_disc"
EMPTY: Labels = {"status": None, "n": None, **dict.fromkeys(("coverage", "flat_fraction", *STATISTICS), math.nan)}
MOST_POINTS = 3000
BAND = 2**19


class Region(NamedTuple):
    """A central disc or, without a radius and pixels, the whole picture."""

    radius: float | None
    pixels: Array | None
    area: float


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
        if len(set(map(_plain, numbers))) < len(numbers):
            raise ValueError("a value is repeated")
        return numbers

    def measure(self, scene: Scene) -> Measurement:
        regions = self._regions(scene)
        rows: list[Labels] = []
        for channel, weights in self.channels.items():
            absent = not round(sum(weights), 12) and _is_grey(scene.image)
            for sigma in self.sigmas:
                feature = Magnitude(sigma=sigma, channel=weights)
                found = [{"status": NO_COLOUR}] * len(regions) if absent else _measure(scene, feature, regions)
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
                yield f"In the {_words(channel)} channel at σ = {sigma:g} pixels, {over}{estimates}."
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
        from scenefit import plotting

        scenes = results.table("scenes", self)
        scenes = scenes.iloc[:: len(scenes) // MOST_POINTS + 1]
        channels = [
            channel
            for channel in self.channels
            if scenes.reindex(columns=[column("gamma", channel, sigma) for sigma in self.sigmas]).notna().any(axis=None)
        ]
        if not channels:
            return
        figure, axes = plotting.subplots(1, len(channels), panel=(3.1, 3.0), sharey=True)
        for ax, channel in zip(axes, channels, strict=True):
            for sigma, colour, marker in zip(self.sigmas, itertools.cycle(plotting.COLOURS), itertools.cycle("os^Dv")):
                beta, gamma = (scenes[column(name, channel, sigma)] for name in ("beta", "gamma"))
                size = 4 if len(scenes) < 300 else 1.5
                ax.plot(
                    beta,
                    gamma,
                    marker,
                    color=colour,
                    markersize=size,
                    alpha=0.6,
                    markeredgewidth=0,
                    label=f"σ = {sigma:g} pixels",
                )
            ax.set(xscale="log", xlabel="β (full scale/pixel)", title=_words(channel))
        axes[0].set_ylabel("γ")
        figure.legend(handles=list(axes[0].lines), loc="outside upper center", ncols=3)
        caption = "The Weibull parameters of gradient magnitude over the whole picture: a point for each scene and σ."
        yield Plot("beta-gamma", caption, figure)

    def methods(self) -> str:
        channels = "; ".join(
            "{}: {:g} R {:+g} G {:+g} B".format(_words(name), *rgb) for name, rgb in self.channels.items()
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


def column(statistic: str, channel: Cell, sigma: Cell, radius: Cell = None) -> str:
    """A name that R, MATLAB and model formulas take as it is."""
    return f"{statistic}_{channel}_s{_plain(sigma)}" + (f"_r{_plain(radius)}deg" if radius else "")


def _is_grey(image: Array) -> bool:
    """Whether there is no colour, even if the picture is stored as RGB."""
    return image.ndim == 2 or not any(
        ((part := image[strip])[..., channel] > part[..., channel - 1]).any()
        for strip in strips(image.shape[:2])
        for channel in range(3)
    )


def _measure(scene: Scene, feature: Magnitude, regions: list[Region]) -> Iterator[Labels]:
    magnitude = next(feature.maps(scene)).values
    whole, flat = next(select(None, scene, np.isfinite(magnitude))), feature.flat(scene)
    for region in regions:
        pixels = whole.pixels if region.pixels is None else whole.pixels & region.pixels
        yield {"status": "too_sparse"} if whole.too_sparse else _statistics(magnitude, pixels, flat, region.area)


def _statistics(magnitude: Array, pixels: Array, flat: Array | None, area: float) -> Labels:
    """In bands of rows, so that a large picture's copies stay in the cache."""
    sums, histograms, rows = np.zeros(3), [], max(BAND // magnitude.shape[1], 1)
    for band in (slice(top, top + rows) for top in range(0, len(magnitude), rows)):
        values = magnitude[band][pixels[band]].astype(float)
        sums += values.size, values.sum(), values @ values
        histograms.append(_histogram(values if flat is None else values[~flat[band][pixels[band]]]))
    histogram = _histogram(*np.hstack([each.points(0) for each in histograms])) if histograms[1:] else histograms[0]
    n, total, squares = sums.tolist()
    set_aside = n - histogram.counts.sum() - histogram.zeros.sum()
    table = Fitter.of(histogram).fit(Weibull(), Rule(), set_aside, tested=False)
    return {
        "status": table["status"][0],
        "n": int(n),
        "coverage": min(n / area, 1.0),
        **{name: float(table[name][0]) for name in ("flat_fraction", *FITTED)},
        "mean": total / n if n else math.nan,
        "cv": math.sqrt(max(n * squares / total**2 - 1, 0)) if total else math.nan,
    }


def _histogram(values: Array, weights: Array | None = None) -> Histogram:
    return Histogram.of_points(values, np.zeros(values.size, np.uint8), 1, weights)


def _plain(number: Cell) -> str:
    return f"{number:g}".replace(".", "p")


def _words(channel: str) -> str:
    return channel.replace("_", "-")


def _listed(numbers: Sequence[float], unit: str = "") -> str:
    return listed([f"{number:g}{unit}" for number in numbers])


def quoted(row: Mapping[Any, Any]) -> str:
    """A row of `summary` in words."""
    return f"{row['estimate']:#.3g}{interval_text((row['low'], row['high']))}"


def _share(count: int, total: int) -> str:
    return f"{count:,} of {total:,} scenes" if count < total else "these scenes" if total > 1 else "this scene"
