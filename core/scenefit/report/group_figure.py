"""Draws statistics by group: a panel for each statistic, and a row in it for each group."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from scenefit import text
from scenefit.interfaces import summaries
from scenefit.interfaces.presenting import Column, Plot
from scenefit.tables import Array

if TYPE_CHECKING:
    import pandas as pd

ALL_SCENES = "all scenes"
MOST_PANELS = 18
MOST_ROWS = 54
"""Of groups, down all the panels of one figure. More would not fit a page."""
MOST_POINTS = 300
"""Of a group's scenes in a panel. More would hide each other, and swell the PDF."""
WIDEST_LINEAR = 50
"""Positive values that span a larger ratio than this get a logarithmic axis."""
LETTERS_AN_INCH = 12


def group_figure(
    name: str,
    scenes: "pd.DataFrame",
    summary: "pd.DataFrame",
    columns: Mapping[str, Column],
    groups: Sequence[str],
    every_group: "pd.Series",
) -> Plot:
    """Draw each scene's value with the median, or the shares.

    Parameters
    ----------
    name : str
        For the plot.
    scenes, summary : pandas.DataFrame
        An analysis's measured scenes, and the medians and shares of its columns.
    columns : mapping of str to Column
        What to draw.
    groups : sequence of str
        The groups to draw. If there are none, all scenes share one row.
    every_group : pandas.Series
        Each scene's group, failed scenes included, which decides the colours.

    Returns
    -------
    Plot
        Its table has the estimates, and then the dots, each with its ``scene`` and ``value``.
    """
    import pandas as pd

    from scenefit import plotting

    panels = dict(list(columns.items())[:MOST_PANELS])
    across = min(len(panels), 2 if len(panels) == 4 else 3)
    down = math.ceil(len(panels) / across)

    members = summaries.members(list(scenes["group"]))
    largest = sorted(groups, key=lambda group: -members[group].size)[: MOST_ROWS // down]
    rows = {group: members[group] for group in sorted(largest)} or {ALL_SCENES: members[None]}
    is_drawn = summary["group"].isin(rows) if groups else summary["group"].isna()
    estimates = summary[is_drawn & summary["scenes_column"].isin(panels)]
    estimates = estimates.assign(group=estimates["group"].astype(object).fillna(ALL_SCENES))

    width = plotting.COLUMN_WIDTH if across == 1 else plotting.PAGE_WIDTH / across
    height = _panel_height(len(rows), down, list(panels.values()))
    figure, axes = plotting.subplots(down, across, panel=(width, height), sharey=True)
    colours = plotting.group_colours(every_group)
    dots = []
    for ax, (statistic, column) in zip(axes, panels.items(), strict=False):
        own = estimates[estimates["scenes_column"] == statistic]
        if column.is_numeric:
            dots.append(_sample(scenes, statistic, rows))
            _draw_values(ax, dots[-1], list(rows), column, colours)
            _draw_estimates(ax, own, list(rows), scale=1)
        elif column.kind == "category":
            _draw_shares(ax, own, list(rows), column)
        else:
            _draw_estimates(ax, own, list(rows), scale=100)
            ax.set_xlim(-2, 102)
        label = plotting.axis_label(column.label, column.unit if column.is_numeric else "% of scenes")
        ax.set_xlabel(textwrap.fill(label, int(LETTERS_AN_INCH * width)))
    axes[0].set_yticks(range(len(rows)), [f"{text.shortened(group, 24)} ({at.size:,})" for group, at in rows.items()])
    axes[0].set_ylim(len(rows) - 0.5, -0.5)
    for ax in axes[len(panels) :]:
        ax.set_visible(False)

    caption = _caption(list(panels.values()), len(columns), rows, len(groups))
    return Plot(name, caption, figure, pd.concat([estimates, *dots], ignore_index=True))


def _panel_height(rows: int, down: int, columns: list[Column]) -> float:
    """In inches: the axis and its label, any legend, and the rows, which are roomier where there are few."""
    legend = 0.45 if any(column.kind == "category" for column in columns) else 0
    return 0.75 + legend + max(rows, 2) * (0.3 if rows * down <= 12 else 0.15)


def _sample(scenes: "pd.DataFrame", statistic: str, rows: Mapping[str, Array]) -> "pd.DataFrame":
    """Choose the scenes to draw as dots. They are the same in every panel."""
    import pandas as pd

    rng = np.random.default_rng(0)
    parts = []
    for group, positions in rows.items():
        chosen = scenes.iloc[np.sort(rng.permutation(positions)[:MOST_POINTS])]
        values = chosen[statistic].astype(float)
        parts.append(
            pd.DataFrame({"scenes_column": statistic, "group": group, "scene": chosen["scene"], "value": values})
        )
    return pd.concat(parts).dropna(subset="value")


def _draw_values(ax: Any, dots: "pd.DataFrame", rows: list[str], column: Column, colours: Mapping[str, str]) -> None:
    from scenefit.plotting import GREY

    rng = np.random.default_rng(0)
    size, opacity = (6, 0.8) if len(dots) <= 50 * len(rows) else (3.5, 0.6)
    for row, group in enumerate(rows):
        values = dots.loc[dots["group"] == group, "value"]
        heights = row + rng.uniform(-0.3, 0.3, len(values))  # Scattered, so that equal values do not hide each other.
        colour = colours.get(group, GREY)
        ax.plot(values, heights, ".", markersize=size, alpha=opacity, markeredgewidth=0, color=colour)
    if column.kind == "positive" and dots["value"].max() > WIDEST_LINEAR * dots["value"].min() > 0:
        ax.set_xscale("log")
    else:  # A common factor such as 1e−4 would be written over the axis's label.
        ax.ticklabel_format(axis="x", scilimits=(-8, 8), useOffset=False)


def _draw_estimates(ax: Any, estimates: "pd.DataFrame", rows: list[str], scale: float) -> None:
    heights = estimates["group"].map(rows.index)
    low, middle, high = (scale * estimates[name].astype(float) for name in ("low", "estimate", "high"))
    ax.hlines(heights, low, high, color="black", linewidth=1, zorder=3)
    ax.plot(middle, heights, "|", color="black", markersize=8, markeredgewidth=1.5)


def _draw_shares(ax: Any, estimates: "pd.DataFrame", rows: list[str], column: Column) -> None:
    from scenefit import plotting

    colours = plotting.colours(column.levels or sorted(set(estimates["category"])))
    shares = estimates.pivot(index="group", columns="category", values="estimate")
    percent = 100 * shares.reindex(index=rows, columns=list(colours)).fillna(0)
    starts = percent.cumsum(axis=1) - percent
    occurring = [level for level in colours if percent[level].any()]
    bars = [ax.barh(range(len(rows)), percent[each], left=starts[each], color=colours[each]) for each in occurring]
    ax.set_xlim(0, 100)
    names = [text.shortened(level.replace("_", " "), 16) for level in occurring]
    ax.legend(bars, names, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, fontsize=7, handlelength=0.8)


def _caption(drawn: list[Column], statistics: int, rows: Mapping[str, Array], groups: int) -> str:
    what = "Each statistic" if len(drawn) == statistics else f"The first {len(drawn)} of {statistics} statistics"
    if not groups:
        over = "over the scenes"
    elif len(rows) < groups:
        over = f"in the {len(rows)} largest of {groups:,} groups"
    else:
        over = "by group"
    sentences = [f"{what} {over}, with the number of scenes."]
    kinds = {column.kind for column in drawn}
    if kinds & {"number", "positive"}:
        is_sample = any(positions.size > MOST_POINTS for positions in rows.values())
        sentences.append(f"Dots are a sample of {MOST_POINTS} scenes a row." if is_sample else "Dots are scenes.")
    if kinds - {"category"}:
        sentences.append("Black marks are medians or shares, with 95% intervals where there are enough scenes.")
    return " ".join(sentences)
