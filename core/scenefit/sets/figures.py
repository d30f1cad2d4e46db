"""The figures of a comparison and of a matching. Each comes with its table, and fits on a page."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from scenefit import plotting
from scenefit.interfaces.presenting import Plot
from scenefit.sets.inputs import Statistic
from scenefit.sets.scene_set import SceneSet
from scenefit.text import joined, shortened

PAGE_HEIGHT = 9.0
"""In inches: what a journal's page leaves for a figure above its caption."""
LADDER_ROW, LADDER_MARGINS = 0.19, 1.1
"""In inches: the height of one statistic's row, and of the legend and the axis together."""
BOX_ROW, PANEL_MARGINS = 0.24, 0.85
"""In inches: the height of one set's row in a panel, and of the panel's axis with its label."""
MOST_BOX_ROWS = 30
PANELS_ACROSS = 3
LONGEST_LABEL, LONGEST_NAME, PANEL_LABEL_WIDTH = 52, 18, 30
"""In characters: of a statistic in a ladder, of a set's name, and of a line below a panel."""

BLUE, RED, GREEN = plotting.COLOURS[:3]
VERDICTS = {"different": (RED, "D"), "equivalent": (GREEN, "o"), "undecided": (plotting.GREY, "s")}


@plotting.style()
def effects(table: pd.DataFrame, sets: Sequence[str], margin: float, level: str) -> Plot:
    """Draw each statistic's effect with its interval, against the margin."""
    rows, left_out = _rows_that_fit(table, "effect")
    figure, ax = _ladder(rows, sets, (-margin, margin), f"margin (±{margin:g} sd)")
    for verdict, (colour, marker) in VERDICTS.items():
        some = rows[(rows["verdict"] == verdict) & rows["effect"].notna()]
        if len(some):
            ax.hlines(some.index, some["effect_low"], some["effect_high"], color=colour)
            ax.plot(some["effect"], some.index, marker, color=colour, markersize=4, label=verdict)
    for at, row in rows[rows["effect"].isna()].iterrows():
        words = "not tested" if math.isnan(row["sd"]) else f"no spread: {row['verdict']}"
        ax.annotate(words, (0, at), (3, 0), textcoords="offset points", va="center", fontsize=7, color=plotting.GREY)
    if len(sets) > 2:
        pairs = [_minus(row.a, row.b) if math.isfinite(row.sd) else "" for row in rows.itertuples()]
        right = ax.secondary_yaxis("right")
        right.set_ticks(rows.index, pairs, fontsize=7)
        right.tick_params(length=0)
        right.spines["right"].set_visible(False)
    figure.legend(loc="outside upper center", ncols=4)

    which = "" if len(sets) == 2 else " between the two sets that lie furthest apart"
    in_logs = "Statistics that can only be positive are compared in logs." if rows["in_logs"].any() else ""
    caption = f"The difference of means{which}, in standard deviations between scenes, with its {level} interval."
    columns = ["statistic", "label", "a", "b", "effect", "effect_low", "effect_high", "in_logs", "verdict"]
    return Plot("effects", joined(caption, in_logs, left_out, by=" "), figure, rows[columns])


@plotting.style()
def balance(table: pd.DataFrame, sets: Sequence[str], tolerance: float) -> Plot:
    """Draw each statistic's difference of means before and after matching, against the tolerance."""
    rows, left_out = _rows_that_fit(table, "effect_before")
    band = (-tolerance if len(sets) == 2 else 0, tolerance)
    figure, ax = _ladder(rows, sets, band, f"tolerance ({tolerance:g} sd)")
    ax.plot(rows["effect_before"], rows.index, "o", color=plotting.GREY, fillstyle="none", markersize=5, label="before")
    ax.plot(rows["effect_after"], rows.index, "o", color=BLUE, markersize=4, label="after")
    figure.legend(loc="outside upper center", ncols=3)
    caption = "How far the sets' means lie apart before and after matching, in standard deviations between scenes."
    return Plot("balance", joined(caption, left_out, by=" "), figure, rows)


@plotting.style()
def distributions(
    name: str, summary: pd.DataFrame, statistics: Sequence[Statistic], scene_sets: Sequence[SceneSet]
) -> Plot:
    """Draw a panel of box plots for as many of the first `statistics` as fit.

    If `summary` has the column ``scenes``, all scenes are drawn in grey above the chosen ones.
    """
    all_sets = [each.name for each in scene_sets]
    sets, colours = all_sets[:MOST_BOX_ROWS], _colours(scene_sets)
    panel_height = PANEL_MARGINS + BOX_ROW * len(sets)
    shown = statistics[: PANELS_ACROSS * int(PAGE_HEIGHT / panel_height)]
    across = min(len(shown), PANELS_ACROSS)
    panel = (min(plotting.COLUMN_WIDTH, plotting.PAGE_WIDTH / across), panel_height)
    figure, axes = plotting.subplots(math.ceil(len(shown) / across), across, panel=panel, sharey=True)

    has_choice = "scenes" in summary
    for ax, statistic in zip(axes, shown, strict=False):
        rows = summary[(summary["statistic"] == statistic.name) & summary["set"].isin(sets)]
        if has_choice:
            _boxes(ax, rows[rows["scenes"] == "all"], ["0.7"] * len(sets), offset=-0.24, thickness=0.2)
            rows = rows[rows["scenes"] == "chosen"]
        _boxes(ax, rows, [colours[each] for each in sets], offset=0.14 if has_choice else 0, thickness=0.42)
        label = shortened(plotting.axis_label(statistic.label, statistic.unit), 3 * PANEL_LABEL_WIDTH)
        ax.set_xlabel(textwrap.fill(label, PANEL_LABEL_WIDTH), fontsize=8)
        ax.tick_params("y", length=0)
    axes[0].set_yticks(range(len(sets)), [shortened(each, LONGEST_NAME) for each in sets])
    axes[0].set_ylim(len(sets) - 0.4, -0.6)
    for ax in axes[len(shown) :]:
        ax.set_axis_off()

    caption = joined(
        "Each set's scenes: the median, the quartiles, and the 5th and 95th percentiles.",
        "Grey is all scenes, and colour the chosen." if has_choice else "",
        _on_left_out(len(shown), len(statistics)),
        f"Shown are the first {len(sets)} of {len(all_sets)} sets." if sets != all_sets else "",
        by=" ",
    )
    return Plot(name, caption, figure, summary)


def _colours(sets: Sequence[SceneSet]) -> dict[str, str]:
    """Sets that are groups of one run keep the colours that they have in its report."""
    names = [each.name for each in sets]
    of_groups = plotting.group_colours(sets[0].input.scenes["group"])
    return of_groups if of_groups.keys() >= set(names) else plotting.group_colours(names)


def _boxes(ax: Any, rows: pd.DataFrame, colours: list[str], offset: float, thickness: float) -> None:
    """Draw a box plot for each row of quantiles."""
    places = np.arange(len(rows)) + offset
    ax.hlines(places, rows["q05"], rows["q95"], colors=colours, linewidth=0.9)
    ax.barh(places, rows["q75"] - rows["q25"], thickness, rows["q25"], color=colours, zorder=2)
    ax.vlines(
        rows["median"], places - 0.7 * thickness, places + 0.7 * thickness, colors="black", linewidth=0.9, zorder=3
    )
    ax.use_sticky_edges = False  # Or a box could end at the very edge of its panel.


def _rows_that_fit(table: pd.DataFrame, size: str) -> tuple[pd.DataFrame, str]:
    """The rows that are largest in `size`, in the table's order, and words on the others."""
    most = int((PAGE_HEIGHT - LADDER_MARGINS) / LADDER_ROW)
    largest = table[size].abs().sort_values(ascending=False, kind="stable").index[:most]
    return table.loc[largest.sort_values()].reset_index(drop=True), _on_left_out(len(largest), len(table))


def _on_left_out(shown: int, statistics: int) -> str:
    return f"Shown are the {shown} of {statistics} statistics that differ most." if shown < statistics else ""


def _ladder(rows: pd.DataFrame, sets: Sequence[str], band: tuple[float, float], band_name: str) -> tuple[Any, Any]:
    """A figure and its axes, with a line for each statistic and a band of differences that do not matter."""
    figure, (ax,) = plotting.subplots(panel=(plotting.PAGE_WIDTH, LADDER_MARGINS + LADDER_ROW * len(rows)))
    ax.axvspan(*band, color="0.92", label=band_name)
    ax.axvline(0, color="0.4", linewidth=0.6)
    ax.set_yticks(rows.index, [shortened(label, LONGEST_LABEL) for label in rows["label"]])
    ax.set_ylim(len(rows) - 0.4, -0.6)
    ax.set_xlabel(f"{_minus(*sets) if len(sets) == 2 else 'largest difference between two sets'} (sd)")
    return figure, ax


def _minus(first: str, second: str) -> str:
    return f"{shortened(second, LONGEST_NAME)} − {shortened(first, LONGEST_NAME)}"
