"""Presents the local maps, from the stored results alone."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from scenefit import Array, Distribution, Feature, Location, Plot, Results, Scale, Shape, text
from scenefit.interfaces.presenting import Chart, Column, Explanation, Finding, Trace
from scenefit.interfaces.responses import FLOOR_FRACTION, SURROUND_FRACTION, rules_in_words
from scenefit.report import standard
from scenefit.stats.parameters import names_of
from scenefit.storage import descriptions
from scenefit_builtins.analyses.local_maps.windows import estimate_names
from scenefit_builtins.display_names import GREEK

FIRST_EXAMPLE = "scene-1"
MOST_MAPS_DRAWN = 3
MOST_CELLS_A_SIDE = 256
"""A figure cannot show more windows along a side, and its table would be huge."""
CHART_BINS = 20


@dataclass(frozen=True)
class Settings:
    """What was measured. See `LocalMaps`."""

    feature: Feature
    distribution: Distribution
    window: int
    stride: int
    min_valid: float

    @property
    def main_parameters(self) -> list[str]:
        """The scales and shapes, since a centre is seldom of interest."""
        parameters = self.distribution.parameters
        return [name for name, domain in parameters.items() if isinstance(domain, Scale | Shape)] or list(parameters)

    def unit(self, estimate: str) -> str:
        """Give the unit of a parameter, or of what is derived from the parameters."""
        has_unit = isinstance(self.distribution.parameters.get(estimate), Location | Scale) or estimate == "scale"
        return self.feature.unit if has_unit else ""


def describe(settings: Settings) -> dict[str, Column]:
    """Describe the columns of ``scenes``."""
    columns = {}
    positive = names_of(Scale, settings.distribution.parameters)
    for name in estimate_names(settings.distribution):
        symbol, unit, main = GREEK.get(name, name), settings.unit(name), name in settings.main_parameters
        of_fit = f"{symbol} of {settings.distribution.methods()}. Empty if no window has a fit."
        columns[f"{name}_median"] = Column(
            f"local {symbol}",
            f"The median over the scene's windows of {of_fit}",
            unit,
            "positive" if name in positive else "number",
            main,
        )
        columns[f"{name}_iqr"] = Column(
            f"spread of local {symbol}",
            f"How far the scene's parts differ: the interquartile range over its windows of {of_fit}",
            unit,
            main=main,
        )
    details = {
        "windows": ("windows", "The number of windows."),
        "fitted_fraction": ("share of windows fitted", "The share of the windows that have a fit."),
        "maps_note": ("note on the maps", "Why no window was fitted, if there is one cause for all."),
        "maps_file": ("file of maps", "The .npz file with the scene's maps, below the result folder."),
    }
    columns |= {name: Column(*words, kind="detail", main=False) for name, words in details.items()}
    return columns | {"floor_fraction": FLOOR_FRACTION, "surround_fraction": SURROUND_FRACTION}


def findings(results: Results, name: str, settings: Settings) -> Iterator[Finding]:
    """Give each main parameter's typical value, and then how far it varies within a scene."""
    has_one_scene = len(descriptions.measured(results, name)) == 1
    for priority, summary in ((1, "median"), (0, "iqr")):
        columns = [f"{parameter}_{summary}" for parameter in settings.main_parameters]
        for finding in standard.findings(results, name, columns):
            yield replace(finding, priority=priority, figure=FIRST_EXAMPLE if has_one_scene else finding.figure)


def notes(results: Results, name: str) -> Iterator[str]:
    """Say how many windows have no fit, and why."""
    scenes = descriptions.measured(results, name)
    if scenes.empty:
        return
    total, fitted = int(scenes["windows"].sum()), round((scenes["windows"] * scenes["fitted_fraction"]).sum())
    if fitted < total:
        causes = "they are mostly flat, lack values or have no solution"
        yield f"Of {total:,} windows, {total - fitted:,} have no fit: {causes}."
    if "maps_note" in scenes:
        for note, count in scenes["maps_note"].value_counts().drop("", errors="ignore").items():
            yield f"No window was fitted in {text.count_of(count, 'scene')}: {note}."


def figures(results: Results, name: str, settings: Settings) -> Iterator[Plot]:
    """Draw the examples' maps over their pictures, and then the scenes' medians and spreads by group."""
    for number, (scene, preview) in enumerate(results.previews(name).items(), 1):
        yield _example(f"scene-{number}", scene, preview, results.arrays(name, scene), settings)
    yield from standard.by_group(results, name)


def explain(maps: Mapping[str, Array], settings: Settings) -> Explanation:
    """Show how each main parameter is spread over one scene's windows."""
    charts = []
    for name in settings.main_parameters[:MOST_MAPS_DRAWN]:
        values = maps[name][np.isfinite(maps[name])].astype(float)
        if values.size and values.min() < values.max():
            counts, bounds = np.histogram(values, CHART_BINS)
            symbol, unit = GREEK.get(name, name), settings.unit(name)
            traces = [Trace("windows", bounds, counts, "steps")]
            charts.append(Chart(f"local {symbol}", f"{symbol} ({unit})" if unit else symbol, "windows", traces))
    return Explanation(charts=charts)


def methods(settings: Settings, noise_floor: bool, omit_surround: bool) -> str:
    """Give the Methods text."""
    return text.joined(
        f"In square windows of {settings.window} pixels, {settings.stride} pixels apart, we fitted "
        f"{settings.distribution.methods()} to {settings.feature.methods()}.",
        f"A window was fitted if at least {settings.min_valid:.0%} of it had values.",
        rules_in_words(noise_floor, omit_surround),
        by=" ",
    )


def methods_used(results: Results, name: str, settings: Settings) -> str:
    """Give the Methods text with the rules that some scene had a use for."""
    scenes = descriptions.measured(results, name)
    if "floor_fraction" not in scenes:  # Stored by version 0.1.0, which had neither rule.
        by_likelihood = settings.distribution.estimator == "ml"
        return text.joined(methods(settings, False, False), "Flat areas were set aside." * by_likelihood, by=" ")
    return methods(settings, (scenes["floor_fraction"] > 0).any(), (scenes["surround_fraction"] > 0).any())


def _example(
    name: str, scene: str, preview: Mapping[str, Array], maps: Mapping[str, Array], settings: Settings
) -> Plot:
    import pandas as pd

    from scenefit import plotting

    parameters = settings.main_parameters[:MOST_MAPS_DRAWN]
    every = -(-max(maps[parameters[0]].shape) // MOST_CELLS_A_SIDE)
    rows, columns = maps["row"][::every], maps["column"][::every]
    drawn = {parameter: maps[parameter][::every, ::every] for parameter in parameters}

    height, width = preview["shape"]
    panel_width = plotting.PAGE_WIDTH / (len(parameters) + 1)
    panel_height = panel_width * np.clip(height / width, 0.25, 1.5) + 0.7  # The rest is for the colour bar.
    figure, axes = plotting.subplots(1, len(parameters) + 1, panel=(panel_width, panel_height))
    for ax in axes:
        ax.imshow(preview["picture"], "gray", extent=(-0.5, width - 0.5, height - 0.5, -0.5), vmin=0, vmax=255)
        ax.set_axis_off()
        ax.set(autoscale_on=False, anchor="S")
    half = every * settings.stride / 2
    extent = columns[0] - half, columns[-1] + half, rows[-1] + half, rows[0] - half
    for ax, (parameter, values) in zip(axes[1:], drawn.items(), strict=True):
        label = plotting.axis_label(GREEK.get(parameter, parameter), settings.unit(parameter))
        limits = np.nanquantile(maps[parameter], [0.01, 0.99])
        _overlay(ax, values, extent, limits, label, isinstance(settings.distribution.parameters[parameter], Scale))

    caption = (
        f"The scene {scene}, and the fits to its {settings.feature.quantity} in {settings.window}-pixel windows, each "
        "drawn at its window's centre. Uncoloured parts have no fit."
    )
    centres = {"row": rows.repeat(columns.size), "column": np.tile(columns, rows.size)}
    return Plot(name, caption, figure, pd.DataFrame(centres | {key: each.ravel() for key, each in drawn.items()}))


def _overlay(ax: Any, values: Array, extent: tuple[float, ...], limits: Array, label: str, is_scale: bool) -> None:
    from matplotlib import colors, ticker

    low, high = limits
    logarithmic = is_scale and high > 10 * low
    norm = colors.LogNorm(low, high) if logarithmic else colors.Normalize(low, high)
    image = ax.imshow(values, "viridis", norm, alpha=0.7, interpolation="nearest", extent=extent)
    ticks = None if logarithmic else ticker.MaxNLocator(3)
    ax.figure.colorbar(image, ax=ax, location="bottom", shrink=0.9, pad=0.02, label=label, ticks=ticks)
