"""Histograms with their fitted densities, and Q-Q plots."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from scenefit import Array, Detector, Feature, Fit, Floor, Plot, Results
from scenefit_builtins.analyses.fit.headlines import described
from scenefit_builtins.analyses.fit.words import fits_at, model_name

if TYPE_CHECKING:
    from scenefit_builtins.analyses.fit.analysis import FitAnalysis

MOST_PANELS = 4
Panel = tuple[str, Array, list[Fit]]
"""A title, one of `headlines.outlines`, and the fits to those values."""


def panels(analysis: "FitAnalysis", results: Results, scene: str | None) -> Iterator[Panel]:
    """Those of one scene, or of the collection."""
    for key, outline in results.arrays(analysis, scene).items():
        if key.startswith("{"):
            labels = json.loads(key)
            fits = [fit for fit in fits_at(analysis, results, scene, labels) if fit.params]
            name = scene if scene is None or len(scene) <= 36 else f"…{scene[-35:]}"
            yield "\n".join(filter(None, [name, described(labels)])), outline, fits


def of_examples(analysis: "FitAnalysis", results: Results) -> Iterator[Plot]:
    scenes: list[str | None] = [None]
    if analysis.per == "scene":
        measured = results.scenes.scene[results.scenes.status == "ok"]
        scenes = list(measured.iloc[:: -(-len(measured) // MOST_PANELS) or 1])
    shown = [panel for scene in scenes for panel in panels(analysis, results, scene)]
    if shown:
        drawn = plot(shown[: MOST_PANELS if scenes[0] else None], analysis.feature, analysis.where)
        yield replace(drawn, caption=drawn.caption + " These are examples; the fits table has all." * bool(scenes[0]))


def plot(shown: list[Panel], feature: Feature, where: Detector | None = None) -> Plot:
    """Each panel's histogram beside, or above, its Q-Q plot."""
    from scenefit.plotting import axis_label, subplots

    figure, axes = subplots(2, len(shown)) if len(shown) > 1 else subplots(1, 2)
    label = axis_label(feature.quantity, feature.unit)
    for (title, outline, fits), histogram, qq in zip(shown, axes[: len(shown)], axes[len(shown) :], strict=True):
        draw_histogram(histogram, outline, fits)
        draw_qq(qq, outline, fits)
        histogram.set_title(title)
        histogram.set(xlabel=label, ylabel=axis_label("density", feature.unit and f"per {feature.unit}"))
        qq.set(xlabel=axis_label("fitted quantile", feature.unit), ylabel=axis_label("observed quantile", feature.unit))
    keys = {line.get_label(): line for each in axes[: len(shown)] for line in (*each.patches, *each.lines)}
    figure.legend(keys.values(), keys, loc="outside lower center", ncols=5)
    values = feature.quantity + (f" at {where.methods()}" if where else "")
    caption = f"Histograms of the {values} with the fitted densities, and observed against fitted quantiles."
    return Plot("histograms", f"{caption} Exact zeros and flat areas are left out.", figure)


def draw_histogram(axes: Any, outline: Array, fits: list[Fit]) -> None:
    from scenefit.plotting import COLOURS

    edges, below = outline
    logarithmic = _spans_decades(outline)
    density = np.diff(below) / np.diff(edges)
    first = int(logarithmic)  # The first cell may reach zero.
    axes.stairs(
        np.where(density > 0, density, np.nan)[first:], edges[first:], baseline=None, color="0.45", label="observed"
    )
    x = np.geomspace(edges[1], edges[-1], 300) if logarithmic else np.linspace(edges[0], edges[-1], 601)
    for fit, colour in zip(fits, COLOURS * len(fits), strict=False):
        left, right = _tail_shares(fit, outline)
        with np.errstate(all="ignore"):
            model = (left + right) * np.exp(fit.distribution.logpdf(x, _params(fit)))
        axes.plot(x, np.where(model > 0, model, np.nan), color=colour, label=model_name(fit, fits))
    seen = density[first:][density[first:] > 0] if density[first:].any() else density
    axes.set(xscale="log" if logarithmic else "linear", yscale="log", ylim=(seen.min() / 2, seen.max() * 10))


def draw_qq(axes: Any, outline: Array, fits: list[Fit]) -> None:
    from scenefit.plotting import COLOURS

    observed, below = outline[:, 1:-1]
    axes.plot(observed, observed, color="0.7", linewidth=0.8)
    for fit, colour in zip(fits, COLOURS * len(fits), strict=False):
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
        if isinstance(domain, Floor):
            left, inside = np.interp([-fit.params[name], fit.params[name]], *outline)
            return left, 1 - inside
    return 1.0, 0.0


def _params(fit: Fit) -> dict[str, Array]:
    return {name: np.asarray(value) for name, value in fit.params.items()}
