"""Draws rows of `curves`: a panel for each pair of quantities, with a line for each selection or group."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from scenefit import Array
from scenefit.stats.clusters import FEWEST_CLUSTERS
from scenefit.text import count_of, shortened
from scenefit_builtins.analyses.curves.reading import SIDE, Row, labels_of, named, shared_labels

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

MARKERS = "os^Dv<>p"
MOST_SHADED = 3
"""More bands of shading would hide each other, so then only the first curve has one."""
ROOM_FOR_SHADING = 5
"""A logarithmic axis reaches at most this factor beyond the means."""
MOST_ACROSS = 3
LEGEND_ROW = 0.17
"""In inches."""

Panel = dict[str, list[Row]]
"""Each curve's bins, under its name."""


def panels(rows: list[Row], curve_name: Callable[[Row], str], title: Callable[[Row], str] | None = None) -> list[Panel]:
    """Sort rows into panels, by their quantities and any `title`, and into curves by `curve_name`."""
    found: dict[tuple[Any, ...], Panel] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        place = row["x_quantity"], row["y_quantity"], row.get("y_unit"), title and title(row)
        found[place][curve_name(row)].append(row)
    return list(found.values())


def panels_by_selection(rows: list[Row]) -> list[Panel]:
    """Sort rows into a curve for each selection. Predicted and reference depth get panels of their own."""

    def curve_name(row: Row) -> str:
        return named({name: cell for name, cell in labels_of(row).items() if name != SIDE})

    return panels(rows, curve_name, title=lambda row: row.get(SIDE, ""))


def draw(shown: list[Panel], y_prefix: str = "", colours: Mapping[str, str] | None = None) -> tuple["Figure", Any]:
    """Draw the panels with their intervals and one legend, on linear axes.

    Parameters
    ----------
    shown : list of Panel
    y_prefix : str
        Goes before each y's name, such as "mean ".
    colours : mapping of str to str, optional
        By curve. By default, the shared palette in order.

    Returns
    -------
    figure : Figure
    axes : ndarray of Axes
        One for each panel.
    """
    from scenefit import plotting

    names = list(dict.fromkeys(name for panel in shown for name in panel))
    colours = plotting.colours(names) | dict(colours or {})
    across = min(len(shown), 2 if len(shown) == 4 else MOST_ACROSS)
    figure, axes = plotting.subplots(math.ceil(len(shown) / across), across)
    lines, scenes = {}, dict.fromkeys(names, 0)
    for ax, panel in zip(axes, shown, strict=False):
        for position, (name, curve) in enumerate(panel.items()):
            x, colour, marker = column(curve, "x"), colours[name], MARKERS[names.index(name) % len(MARKERS)]
            [lines[name]] = ax.plot(x, column(curve, "y"), color=colour, marker=marker, markersize=3)
            scenes[name] = max(scenes[name], *(row["scenes"] for row in curve))
            if _has_interval(curve) and (position == 0 or len(panel) <= MOST_SHADED):
                low, high = column(curve, "y_low"), column(curve, "y_high")
                ax.fill_between(x, low, high, color=colour, alpha=0.13, linewidth=0)
        first = curve[0]
        ax.set_title(shared_labels(rows_in(panel)).get(SIDE, ""))
        ax.set_xlabel(plotting.axis_label(first["x_quantity"], first.get("x_unit", "")))
        ax.set_ylabel(plotting.axis_label(y_prefix + first["y_quantity"], first.get("y_unit", "")).replace(" (", "\n("))
    for ax in axes[len(shown) :]:
        ax.remove()
    if any(names):
        entries = [f"{shortened(name)} ({count_of(scenes[name], 'scene')})" for name in names]
        _add_legend(figure, [lines[name] for name in names], entries)
    return figure, axes[: len(shown)]


def use_log_y(ax: Any, panel: Panel) -> None:
    """Make the y axis logarithmic, and keep a wide interval from flattening the curves. The means must be positive."""
    ax.set_yscale("log")
    means, (bottom, top) = column(rows_in(panel), "y"), ax.get_ylim()
    ax.set_ylim(max(bottom, means.min() / ROOM_FOR_SHADING), min(top, means.max() * ROOM_FOR_SHADING))


def shading(shown: list[Panel]) -> str:
    """Explain the shading, for a caption."""
    if not any(_has_interval(curve) for panel in shown for curve in panel.values()):
        return f"Intervals need at least {FEWEST_CLUSTERS} independent scenes."
    which = " for the first curve" if len(shown[0]) > MOST_SHADED else ""
    return f"Shading: 95% intervals{which}, in bins that at least {FEWEST_CLUSTERS} independent scenes reach."


def column(rows: list[Row], name: str) -> Array:
    """Gather one column of some rows, with NaN for an empty cell."""
    return np.array([row.get(name, np.nan) for row in rows], float)


def rows_in(panel: Panel) -> list[Row]:
    """List the bins of all a panel's curves."""
    return [row for curve in panel.values() for row in curve]


def as_table(shown: list[Panel]) -> "pd.DataFrame":
    """Give what was drawn as a table."""
    import pandas as pd

    return pd.DataFrame([row for panel in shown for row in rows_in(panel)]).drop(columns="analysis")


def _has_interval(curve: list[Row]) -> bool:
    return any("y_low" in row for row in curve)


def _add_legend(figure: "Figure", lines: list[Any], entries: list[str]) -> None:
    """Above the panels, in as many columns as fit. The figure grows by its rows."""
    entry_inches = 0.5 + 0.062 * max(map(len, entries))  # A sample of the line, and letters of 8 points.
    across = max(1, min(len(entries), int(figure.get_figwidth() / entry_inches)))
    figure.set_figheight(figure.get_figheight() + LEGEND_ROW * math.ceil(len(entries) / across))
    figure.legend(lines, entries, loc="outside upper center", ncols=across, columnspacing=1, handlelength=1.5)
