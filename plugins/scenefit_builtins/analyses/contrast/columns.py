"""The names and the meanings of the columns."""

from collections.abc import Sequence
from itertools import product

from scenefit.interfaces.presenting import Column
from scenefit.interfaces.responses import RULE_TERMS, SURROUND_FRACTION
from scenefit.tables import Cell

UNIT = "full scale/pixel"
STATISTICS = {
    "scale": Column(
        "Weibull scale",
        "The scale of the Weibull fit to the gradient magnitude, which grows with contrast. Most papers call it β.",
        UNIT,
    ),
    "beta": Column("Weibull β", "Geusebroek and Smeulders's β, which is the scale divided by γ^(1/γ).", UNIT),
    "gamma": Column(
        "Weibull shape",
        "The shape of the Weibull fit to the gradient magnitude: below 1 for a few strong edges among smooth areas, "
        "and 2 for dense, noise-like texture.",
    ),
    "mean": Column("mean gradient", "The mean of the gradient magnitude.", UNIT),
    "cv": Column("gradient variation", "The standard deviation of the gradient magnitude over its mean."),
}
MAIN_STATISTICS = ("scale", "gamma")
MAIN_CHANNELS = 3
"""The columns are highly correlated, so a few at one σ say nearly all. More would cost `compare` its power."""

NO_COLOUR = "no_colour"
"""The status of a colour channel of a grey picture."""

TERMS = {
    "gradient magnitude": "How steeply a channel changes at a pixel, after Gaussian smoothing. It is local contrast.",
    "σ": "The standard deviation of that Gaussian, in pixels.",
    "full scale": "The difference between black and white.",
    **RULE_TERMS,
}
LONG_TABLE = {
    "channel": "The channel's name.",
    "sigma": "In pixels.",
    "radius": "The disc's, in degrees. Empty for the whole picture.",
    "status": "`ok`, or why there is no fit. `no_colour` is a colour channel of a grey picture.",
    "n": "The number of pixels with a response.",
    "coverage": "Their share of the picture or disc.",
    "flat_fraction": "The share of them that are exactly zero.",
    "floor_fraction": "The share of them within the noise floor.",
    **{name: statistic.meaning for name, statistic in STATISTICS.items()},
    "note": "Why there is no fit, and what to do about it.",
}


def column_name(statistic: str, channel: Cell, sigma: Cell, radius: Cell = None) -> str:
    """Make a name that R, MATLAB and model formulas take as it is.

    Examples
    --------
    >>> column_name("scale", "grey", 1.5, radius=5)
    'scale_grey_s1p5_r5deg'
    """
    disc = f"_r{number_in_name(radius)}deg" if radius else ""
    return f"{statistic}_{channel}_s{number_in_name(sigma)}{disc}"


def number_in_name(number: Cell) -> str:
    """Write a number with `p` for its decimal point."""
    return f"{number:g}".replace(".", "p")


def channel_in_words(channel: str) -> str:
    """Write blue_yellow as blue-yellow."""
    return channel.replace("_", "-")


def main_sigma(sigmas: Sequence[float]) -> float:
    """Choose the σ that the report leads with: the middle one."""
    return sorted(sigmas)[len(sigmas) // 2]


def describe(channels: Sequence[str], sigmas: Sequence[float], radii: Sequence[float]) -> dict[str, Column]:
    """Describe every column of ``scenes`` that these settings can give."""
    columns = {}
    for radius, (name, statistic), channel, sigma in product([None, *radii], STATISTICS.items(), channels, sigmas):
        disc = f" in the {radius:g}° disc" if radius else ""
        leads = radius is None and channel in channels[:MAIN_CHANNELS] and sigma == main_sigma(sigmas)
        columns[column_name(name, channel, sigma, radius)] = Column(
            f"{channel_in_words(channel)} {statistic.label} at σ={sigma:g}{disc}",
            f"{statistic.meaning} σ is the filter's width in pixels. contrast.csv says why a cell is empty.",
            statistic.unit,
            kind="positive",
            main=leads and name in MAIN_STATISTICS,
        )
    for channel, sigma in product(channels, sigmas):
        columns[column_name("floor_fraction", channel, sigma)] = Column(
            f"{channel_in_words(channel)} share within the noise floor at σ={sigma:g}",
            "The share of responses below a tenth of their mean, which the fit counts as one interval.",
            kind="detail",
            main=False,
        )
    return columns | {"surround_fraction": SURROUND_FRACTION}
