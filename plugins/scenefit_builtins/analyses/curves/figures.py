"""Curves in figures, from the result tables."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from scenefit import Array, Plot, Results
from scenefit_builtins.analyses.curves import words
from scenefit_builtins.analyses.curves.tally import MIN_UNITS
from scenefit_builtins.analyses.curves.words import Row
from scenefit_builtins.phrases import counted

MARKERS = "os^Dv<>p"
MOST_SHADED = 3
SLIVER = 0.02
"""Bins with less than this share of the mean count are not drawn, or a few pixels would set the scale."""

Panel = dict[str, list[Row]]
"""Each curve's bins, under its name."""


def means(results: Results, analysis: str, caption: str) -> Iterator[Plot]:
    """A panel for each y."""
    if not (panels := _panels(results, analysis)):
        return
    summary = words.rows_of(results, "summary", analysis)
    figure, axes = _draw(panels, "mean ")
    for ax, panel in zip(axes, panels, strict=True):
        rows = [row for curve in panel.values() for row in curve]
        x, y = _column(rows, "x"), _column(rows, "y")
        wide = 0 < 30 * x.min() < x.max()
        if wide or len(panel) > 1:
            # On a linear axis, one uncertain bin could flatten every curve.
            tall = 0 < 15 * y.min() < np.fmax(y, _column(rows, "y_high")).max()
            ax.set(xscale="log" if wide else "linear", yscale="log" if tall else "linear")
        elif x.size > 2:
            named = {name: rows[0][name] for name in ("y_quantity", "y_unit") if name in rows[0]}
            slope, intercept = (words.matching(summary, statistic=name, **named)[0] for name in ("slope", "intercept"))
            line = ax.plot(x, intercept["estimate"] + slope["estimate"] * x, "--", color="0.3", linewidth=1)
            ax.legend(line, ["least-squares line"], loc="upper left" if slope["estimate"] > 0 else "upper right")
    yield Plot("curves", caption + _shading(panels[0]) + words.missing_curves(summary), figure)


def density(results: Results, analysis: str) -> Iterator[Plot]:
    """A panel for elevation and one for range."""
    if not (panels := _panels(results, analysis)):
        return
    for panel in panels:
        for curve in panel.values():
            least = SLIVER * _column(curve, "n").mean()
            curve[:] = [row for row in curve if row["n"] >= least]
    figure, (by_elevation, by_range) = _draw(panels, "")
    by_range.set(xscale="log")
    for ax, panel in zip((by_elevation, by_range), panels, strict=True):
        # Edges of range are far rarer than those of luminance.
        ax.set(yscale="log" if all(row["y"] for curve in panel.values() for row in curve) else "linear")
    caption = "The share of pixels that are edges, by elevation above the optical axis and by range."
    yield Plot("curves", caption + _shading(panels[0]), figure)


def _panels(results: Results, analysis: str) -> list[Panel]:
    panels: dict[tuple[Any, ...], Panel] = defaultdict(lambda: defaultdict(list))
    for row in words.rows_of(results, "curves", analysis):
        axes = tuple(row.get(name) for name in ("x_quantity", "y_quantity", "y_unit"))
        panels[axes][words.named(words.labels_of(row))].append(row)
    return list(panels.values())


def _draw(panels: list[Panel], prefix: str) -> tuple[Any, Any]:
    from scenefit.plotting import COLOURS, axis_label, subplots

    columns = min(len(panels), 3)
    figure, axes = subplots(math.ceil(len(panels) / columns), columns, panel=(3.6, 3.0))
    for ax, panel in zip(axes, panels, strict=False):
        for i, curve in enumerate(panel.values()):
            x, colour = _column(curve, "x"), COLOURS[i % len(COLOURS)]
            ax.plot(x, _column(curve, "y"), color=colour, marker=MARKERS[i % len(MARKERS)], markersize=3)
            if i == 0 or len(panel) <= MOST_SHADED:
                ax.fill_between(x, _column(curve, "y_low"), _column(curve, "y_high"), color=colour, alpha=0.13, lw=0)
        first = curve[0]
        ax.set_xlabel(axis_label(first["x_quantity"], first.get("x_unit", "")))
        ax.set_ylabel(axis_label(prefix + first["y_quantity"], first.get("y_unit", "")).replace(" (", "\n("))
    for ax in axes[len(panels) :]:
        ax.remove()
    if any(panels[0]):
        names = [f"{name} ({counted(_column(curve, 'scenes').max())})" for name, curve in panels[0].items()]
        figure.legend(axes[0].lines, names, loc="outside upper center", ncols=min(len(names), columns + 1))
    return figure, axes[: len(panels)]


def _shading(panel: Panel) -> str:
    if not any("y_low" in row for curve in panel.values() for row in curve):
        return f" {words.NO_INTERVAL}"
    which = " for the first curve" if len(panel) > MOST_SHADED else ""
    return f" Shading: 95% intervals{which}, in bins that at least {MIN_UNITS} scenes reach."


def _column(rows: list[Row], name: str) -> Array:
    return np.array([row.get(name, np.nan) for row in rows], float)
