"""The figures of a comparison and of a matching."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from scenefit import plotting
from scenefit.sets.sets import Sets
from scenefit.tables import Array

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

MOST_ROWS = 150
MOST_PANELS = 6
BLUE, RED, GREEN, GREY = (plotting.COLOURS[index] for index in (0, 1, 2, 7))
VERDICTS = {"different": (RED, "D"), "equivalent": (GREEN, "o"), "undecided": (GREY, "s")}


@plotting.style()
def effects(table: "pd.DataFrame", names: tuple[str, str], margin: float, level: str) -> "Figure":
    """Each statistic's effect with its interval, against the margin."""
    figure, ax, table = _ladder(table, "effect", names, margin, "margin")
    for verdict, (colour, marker) in VERDICTS.items():
        if len(rows := table[(table["verdict"] == verdict) & table["effect"].notna()]):
            ax.hlines(rows.index, rows["effect_low"], rows["effect_high"], color=colour)
            ax.plot(rows["effect"], rows.index, marker, color=colour, markersize=4, label=verdict)
    ax.set_xlabel(f"{ax.get_xlabel()}, with {level} interval")
    figure.legend(loc="outside upper center", ncols=4)
    return figure


@plotting.style()
def balance(table: "pd.DataFrame", names: tuple[str, str], tolerance: float) -> "Figure":
    """Each statistic's standardised difference before and after matching."""
    figure, ax, table = _ladder(table, "effect_before", names, tolerance, "tolerance")
    ax.plot(table["effect_before"], table.index, "o", color=GREY, fillstyle="none", markersize=5, label="before")
    ax.plot(table["effect_after"], table.index, "o", color=BLUE, markersize=4, label="after")
    figure.legend(loc="outside upper center", ncols=3)
    return figure


@plotting.style()
def distributions(sets: Sets, statistics: list[str], before: Sets | None = None) -> "Figure":
    """The cumulative distributions of the first few `statistics`. Those of the sets `before` are dotted."""
    statistics = statistics[:MOST_PANELS]
    columns = min(len(statistics), 3)
    figure, axes = plotting.subplots(math.ceil(len(statistics) / columns), columns, panel=(3.2, 2.6), sharey=True)
    curves = [(sets.a, BLUE, "-"), (sets.b, RED, "-")]
    curves += [(before.a, BLUE, ":"), (before.b, RED, ":")] if before else []
    for ax, statistic in zip(axes, statistics, strict=False):
        for side, colour, style in curves:
            ax.step(*_cumulative(side.values([statistic])), where="post", color=colour, linestyle=style, linewidth=1.2)
        ax.set_xlabel(statistic)
        ax.locator_params("x", nbins=4)
    for ax in axes[::columns]:
        ax.set_ylabel("share of scenes")
    for ax in axes[len(statistics) :]:
        ax.set_axis_off()
    labels = [f"{side.name} ({len(side)})" for side, _, _ in curves]
    figure.legend(axes[0].lines, labels, loc="outside upper center", ncols=2)
    return figure


def _ladder(
    table: "pd.DataFrame", size: str, names: tuple[str, str], band: float, band_name: str
) -> tuple["Figure", Any, "pd.DataFrame"]:
    """Axes with a line for each statistic (the largest in `size`, if they are too many), and those rows."""
    table = table.loc[table[size].abs().sort_values(ascending=False).index[:MOST_ROWS].sort_values()]
    table = table.reset_index(drop=True)
    figure, (ax,) = plotting.subplots(panel=(6.5, 1.2 + 0.17 * len(table)))
    ax.axvspan(-band, band, color="0.92", label=f"{band_name} (±{band:g} sd)")
    ax.axvline(0, color="0.4", linewidth=0.6)
    ax.set_yticks(table.index, table["statistic"])
    ax.set_ylim(len(table) - 0.4, -0.6)
    ax.set_xlabel(f"{names[1]} − {names[0]} (sd)")
    return figure, ax, table


def _cumulative(values: Array) -> tuple[Array, Array]:
    known = np.sort(values[np.isfinite(values)])
    ranks = np.unique(np.linspace(0, known.size - 1, min(known.size, 1000)).astype(int))
    return np.r_[known[:1], known[ranks]], np.r_[np.zeros(min(known.size, 1)), (ranks + 1) / max(known.size, 1)]
