"""Contrast statistics as regressors: one wide row a scene."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, ClassVar, Literal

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
from scenefit_builtins.analyses.fit.words import CAUSES, scenes_summary
from scenefit_builtins.distributions.weibull import Weibull
from scenefit_builtins.features.gaussian import Sigma
from scenefit_builtins.features.magnitude import Magnitude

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
MOST_POINTS = 3000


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
        radii = self.discs if scene.degrees_per_pixel else ()
        rows: list[Labels] = []
        for channel, weights in self.channels.items():
            absent = _lacks(scene, weights)
            for sigma in self.sigmas:
                feature = Magnitude(sigma=sigma, channel=weights)
                found = itertools.repeat({"status": NO_COLOUR}) if absent else _regions(scene, feature, radii)
                for radius, row in zip((None, *radii), found, strict=False):
                    rows.append({"channel": channel, "sigma": sigma, "radius": radius, **row})
        columns = {
            column(name, row["channel"], row["sigma"], row["radius"]): row.get(name, math.nan)
            for row in sorted(rows, key=lambda row: row["radius"] is not None)
            for name in STATISTICS
        }
        return Measurement({"contrast": from_rows(rows)}, columns)

    def combine(self, measured: Iterable[Measured]) -> Combined:
        causes: Counter[str] = Counter()
        for each in measured:
            table = each.measurement.tables["contrast"]
            causes.update(set(table["status"]) - {"ok"})
            discs = [
                share
                for radius, share in zip(table["radius"], table.get("coverage", ()), strict=False)
                if radius and share is not None
            ]
            causes["cut_disc"] += any(share < 0.9 for share in discs)
        return Combined(
            {"summary": scenes_summary(measured)}, arrays={name: np.array([count]) for name, count in causes.items()}
        )

    def statistics(self, columns: Sequence[str]) -> list[str]:
        """`scale` follows from β and γ."""
        return [name for name in columns if not name.startswith("scale_")]

    def findings(self, results: Results) -> Iterator[str]:
        summary = results.table("summary", self, None)
        rows = {row["statistic"]: row for row in summary.to_dict("records")} if len(summary) else {}
        sigma, total = self._middle_sigma, int((results.scenes["status"] == "ok").sum())
        for channel in self.channels:
            beta, gamma = (rows.get(f"median {column(name, channel, sigma)}") for name in ("beta", "gamma"))
            if beta and gamma:
                over = f"the median of {beta['n']:,} scenes has " if beta["n"] > 1 else ""
                yield f"In the {_words(channel)} channel at σ = {sigma:g}, {over}β = {_quoted(beta)} and γ = {_quoted(gamma)}."
        causes = {name: int(count[0]) for name, count in results.arrays(self).items()}
        if self.discs and (unknown := total - int(results.scenes["degrees_per_pixel"].notna().sum())):
            yield f"No central discs for {_share(unknown, total)}: state the size in degrees, as in --set source.width_degrees=20."
        if cut := causes.pop("cut_disc", 0):
            yield f"In {_share(cut, total)}, over a tenth of a disc lies outside the picture's valid part; see `coverage` in contrast.csv."
        for status, count in causes.items():
            cause = "a grey picture has no colour channels" if status == NO_COLOUR else CAUSES[status]
            yield f"Some cells are empty in {_share(count, total)}: {cause}."

    def figures(self, results: Results) -> Iterator[Plot]:
        from matplotlib import ticker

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
                    label=f"σ = {sigma:g}",
                )
            ax.set(xscale="log", xlabel="β (full scale/pixel)", title=_words(channel))
            ax.xaxis.set_minor_formatter(ticker.LogFormatterSciNotation(minor_thresholds=(0.5, 0.1)))
        axes[0].set_ylabel("γ")
        figure.legend(handles=list(axes[0].lines), loc="outside upper center", ncols=3, frameon=False)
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

    @property
    def _middle_sigma(self) -> float:
        return sorted(self.sigmas)[len(self.sigmas) // 2]


def column(statistic: str, channel: Cell, sigma: Cell, radius: Cell = None) -> str:
    """A name that R, MATLAB and model formulas take as it is."""
    return f"{statistic}_{channel}_s{_plain(sigma)}" + (f"_r{_plain(radius)}deg" if radius else "")


def _lacks(scene: Scene, weights: Weights) -> bool:
    """Whether the channel is a colour difference and the picture is grey, however it is stored."""
    if round(sum(weights), 12):
        return False
    image = scene.image
    return image.ndim == 2 or not any((np.ptp(image[strip], axis=2) > 0).any() for strip in strips(scene.shape))


def _regions(scene: Scene, feature: Magnitude, radii: Sequence[float]) -> Iterator[Labels]:
    """The statistics of the whole picture, and then of each disc."""
    magnitude, flat = next(feature.maps(scene)).values, feature.flat(scene)
    whole = next(select(None, scene, np.isfinite(magnitude)))
    for radius in (None, *radii):
        if whole.too_sparse:
            yield {"status": "too_sparse"}
        elif radius is None:
            yield _statistics(magnitude, flat, whole.pixels, magnitude.size)
        else:
            reach = radius / scene.require_degrees_per_pixel()
            box, disc = _central_disc(scene.shape, reach)
            pixels = disc & whole.pixels[box]
            yield _statistics(magnitude[box], None if flat is None else flat[box], pixels, math.pi * reach**2)


def _central_disc(shape: tuple[int, int], reach: float) -> tuple[tuple[slice, ...], Array]:
    """The box around the disc, and the disc within it."""
    margins = [max(int(side / 2 - reach) - 1, 0) for side in shape]
    y, x = (np.arange(margin, side - margin) - (side - 1) / 2 for margin, side in zip(margins, shape, strict=True))
    box = tuple(slice(margin, side - margin) for margin, side in zip(margins, shape, strict=True))
    return box, x**2 < (reach**2 - y**2)[:, None]


def _statistics(magnitude: Array, flat: Array | None, pixels: Array, area: float) -> Labels:
    values = magnitude[pixels].astype(float)
    uneven = values if flat is None else values[~flat[pixels]]
    histogram = Histogram.of_points(uneven, np.zeros(uneven.size, np.uint8), 1)
    table = Fitter.of(histogram).fit(Weibull(), Rule(), values.size - uneven.size, tested=False)
    row: dict[str, Cell] = {"status": table["status"][0], "n": values.size, "coverage": min(values.size / area, 1)}
    row |= {name: float(table[name][0]) for name in ("flat_fraction", *FITTED)}
    if values.size:
        row["mean"] = mean = float(values.mean())
        values -= mean
        row["cv"] = math.sqrt(values @ values / values.size) / mean if mean else math.nan
    return row


def _plain(number: Cell) -> str:
    return f"{number:g}".replace(".", "p")


def _words(channel: str) -> str:
    return channel.replace("_", "-")


def _listed(numbers: Sequence[float], unit: str = "") -> str:
    *others, last = (f"{number:g}{unit}" for number in numbers)
    return f"{', '.join(others)} and {last}" if others else last


def _quoted(row: dict) -> str:
    interval = f" (95% interval {row['low']:.3g} to {row['high']:.3g})" if row["low"] < row["high"] else ""
    return f"{row['estimate']:.3g}{interval}"


def _share(count: int, total: int) -> str:
    return "this scene" if total == 1 else f"{count:,} of {total:,} scenes"
