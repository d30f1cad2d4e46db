"""Histograms with their fitted densities, and Q-Q plots."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from scenefit import Array, Detector, Feature, Fit, Plot, Results
from scenefit.stats.parameters import TailStart
from scenefit.stats.sample import Sample
from scenefit_builtins.analyses.fit import outlines
from scenefit_builtins.analyses.fit.words import described, fits_at, model_name
from scenefit_builtins.phrases import joined

if TYPE_CHECKING:
    from scenefit_builtins.analyses.fit.analysis import FitAnalysis

MOST_PANELS = 4
Panel = tuple[str, Array, list[Fit]]
"""A title, one of `headlines.outlines`, and the fits to those values."""


def panels(analysis: "FitAnalysis", results: Results, scene: str | None) -> Iterator[Panel]:
    """Those of one scene, or of the collection."""
    for labels, outline in outlines.stored(results.arrays(analysis, scene)):
        fits = [fit for fit in fits_at(analysis, results, scene, labels) if fit.params]
        # A power law has two tails if the values have both signs.
        drawn = [replace(fit, distribution=fit.distribution.adapted(Sample.of(outline[0]))) for fit in fits]
        name = scene if scene is None or len(scene) <= 36 else f"…{scene[-35:]}"
        yield joined(name, described(labels), by="\n"), outline, drawn


def of_examples(analysis: "FitAnalysis", results: Results) -> Iterator[Plot]:
    scenes: list[str | None] = [None]
    if analysis.per == "scene":
        measured = results.scenes.scene[results.scenes.status == "ok"]
        scenes = list(measured.iloc[:: math.ceil(len(measured) / MOST_PANELS) or 1])
    shown = [panel for scene in scenes for panel in panels(analysis, results, scene)]
    if shown and analysis.per == "scene":
        drawn = plot(shown[:MOST_PANELS], analysis.feature, analysis.where)
        yield replace(drawn, caption=f"{drawn.caption} These are examples; the fits table has all.")
    elif shown:
        yield plot(shown, analysis.feature, analysis.where)


def plot(shown: list[Panel], feature: Feature, where: Detector | None = None) -> Plot:
    """Each panel's histogram beside, or above, its Q-Q plot."""
    from scenefit.plotting import axis_label, subplots

    figure, axes = subplots(2, len(shown)) if len(shown) > 1 else subplots(1, 2)
    label = axis_label(feature.quantity, feature.unit)
    for (title, outline, fits), histogram, qq in zip(shown, axes[: len(shown)], axes[len(shown) :], strict=True):
        _draw_histogram(histogram, outline, fits)
        _draw_qq(qq, outline, fits)
        histogram.set_title(title)
        histogram.set(xlabel=label, ylabel=density_label(feature))
        qq.set(xlabel=axis_label("fitted quantile", feature.unit), ylabel=axis_label("observed quantile", feature.unit))
    keys = {line.get_label(): line for each in axes[: len(shown)] for line in (*each.patches, *each.lines)}
    figure.legend(keys.values(), keys, loc="outside lower center", ncols=5)
    values = feature.quantity + (f" at {where.methods()}" if where else "")
    caption = f"Histograms of the {values} with the fitted densities, and observed against fitted quantiles."
    return Plot("histograms", caption, figure)


def _draw_histogram(axes: Any, outline: Array, fits: list[Fit]) -> None:
    from scenefit.plotting import COLOURS

    edges, logarithmic = outline[0], _spans_decades(outline)
    _, heights = draw_steps(axes, outline, logarithmic, color="0.45", label="observed")
    x = np.geomspace(edges[1], edges[-1], 300) if logarithmic else np.linspace(edges[0], edges[-1], 601)
    for fit, colour in zip(fits, cycle(COLOURS)):
        draw_density(axes, x, fit, sum(_tail_shares(fit, outline)), color=colour, label=model_name(fit, fits))
    axes.set(xscale="log" if logarithmic else "linear", yscale="log", ylim=(heights.min() / 2, heights.max() * 10))


def draw_steps(axes: Any, outline: Array, logarithmic: bool, **style: Any) -> tuple[Any, Array]:
    """A histogram as a density. Returns the artist, and the heights of the steps that are above zero."""
    edges, below = outline[:, 1:] if logarithmic else outline  # The first cell may reach zero.
    density = np.diff(below) / np.diff(edges)
    steps = axes.stairs(np.where(density > 0, density, np.nan), edges, baseline=None, **style)
    return steps, density[density > 0]


def draw_density(axes: Any, x: Array, fit: Fit, share: float = 1, **style: Any) -> None:
    """`share` is the part of the values that the model covers."""
    with np.errstate(all="ignore"):
        density = share * np.exp(fit.distribution.logpdf(x, _params(fit)))
    axes.plot(x, np.where(density > 0, density, np.nan), **style)


def density_label(feature: Feature) -> str:
    return f"density (per {feature.unit})" if feature.unit else "density"


def _draw_qq(axes: Any, outline: Array, fits: list[Fit]) -> None:
    from scenefit.plotting import COLOURS

    observed, below = outline[:, 1:-1]
    axes.plot(observed, observed, color="0.7", linewidth=0.8)
    for fit, colour in zip(fits, cycle(COLOURS)):
        left, right = _tail_shares(fit, outline)
        level = np.where(below <= left, below, below - (1 - left - right)) / (left + right)
        shown = ((below <= left) | (below >= 1 - right)) & (level > 0) & (level < 1)
        with np.errstate(all="ignore"):
            expected = fit.distribution.quantile(level[shown], _params(fit))
        axes.plot(expected, observed[shown], ".", markersize=3, color=colour)
    if _spans_decades(outline):
        axes.set(xscale="log", yscale="log", xlim=(observed[0] / 10, observed[-1] * 10))
    elif observed.size > 1:
        margin = (observed[-1] - observed[0]) / 3
        axes.set(xlim=(observed[0] - margin, observed[-1] + margin))


def _spans_decades(outline: Array) -> bool:
    """Whether the values are magnitudes whose bulk would be lost on a linear axis."""
    edges, below = outline
    return bool(edges.size > 3 and edges[0] >= 0 and edges[-1] > 30 * np.interp(0.5, below, edges))


def _tail_shares(fit: Fit, outline: Array) -> tuple[float, float]:
    """The shares of the values at each end that a model covers: together all, unless it is of the tails alone."""
    for name, domain in fit.distribution.parameters.items():
        if isinstance(domain, TailStart):
            left, inside = np.interp([-fit.params[name], fit.params[name]], *outline)
            return left, 1 - inside
    return 1.0, 0.0


def _params(fit: Fit) -> dict[str, Array]:
    return {name: np.asarray(value) for name, value in fit.params.items()}
