"""The finding, the bow-tie figure and one scene's chart."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from scenefit import Array, Plot, Results
from scenefit.interfaces.presenting import Chart, Explanation, Finding, Trace
from scenefit.report import standard
from scenefit.tables import Labels
from scenefit.text import shortened
from scenefit_builtins.analyses.joint.counting import BINS, EDGES, REACH

if TYPE_CHECKING:
    import pandas as pd

FIGURE = "bow-tie"
MOST_PANELS = 9
MOST_GROUPS = 6
MIDDLES = (EDGES[1:-2] + EDGES[2:-1]) / 2
"""Of the bins that have two bounds."""
HISTOGRAM_COLUMNS = {"scene", "analysis", "x_lower", "x_upper", "y_lower", "y_upper", "share"}


class Axes(NamedTuple):
    """The two quantities, in words."""

    x: str
    y: str


def findings(results: Results, analysis: str, axes: Axes) -> Iterator[Finding]:
    """Does the spread of y depend on x?"""
    for finding in standard.findings(results, analysis):
        sentence = f"{finding.sentence.removesuffix('.')}, where independence would give 1."
        yield replace(finding, sentence=sentence, figure=FIGURE, question=" given ".join(axes))


def figures(results: Results, analysis: str, axes: Axes) -> Iterator[Plot]:
    """For each pair of maps, the histogram of y in each bin of x, with the spread drawn over it."""
    import pandas as pd

    from scenefit import plotting

    histograms, spreads = (results.table(name, analysis, None) for name in ("joint_histograms", "conditional_spreads"))
    if histograms.empty:
        return
    names = [name for name in histograms if name not in HISTOGRAM_COLUMNS]
    every_pair = histograms[names].drop_duplicates().to_dict("records") or [{}]
    pairs = every_pair[:MOST_PANELS]
    groups = standard.shown_groups(results.scenes["group"])
    groups = groups if len(groups) <= MOST_GROUPS else []
    colours = plotting.group_colours(results.scenes["group"])
    if not spreads.empty:
        spreads = spreads[spreads["group"].isin(groups) if groups else spreads["group"].isna()]

    across = min(len(pairs), 3)
    figure, panels = plotting.subplots(math.ceil(len(pairs) / across), across, sharex=True, sharey=True)
    for ax, labels in zip(panels, pairs, strict=False):
        _draw_histogram(ax, _rows_with(histograms, labels))
        for group, rows in () if spreads.empty else _rows_with(spreads, labels).groupby("group", dropna=False):
            _draw_spread(ax, rows, colours.get(group, plotting.COLOURS[1]), shortened(str(group), 16))
        ax.set(title=_title(labels), xlabel=f"{axes.x} (sd)", ylabel=f"{axes.y} (sd)")
        ax.set(xlim=(-REACH, REACH), ylim=(-REACH, REACH))
        ax.label_outer()
    for ax in panels[len(pairs) :]:
        ax.set_visible(False)
    if groups:
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=across + 1)
    caption = (
        f"The histogram of the {axes.y} in each bin of the {axes.x}; the darkest cell of a column is its commonest. "
        "Lines are ± its sd, as a mean over scenes with its 95% interval. Both are in each scene's own sd."
    )
    if len(pairs) < len(every_pair):
        caption += f" These are the first {len(pairs)} of {len(every_pair)} pairs of maps."
    yield Plot(FIGURE, caption, figure, pd.concat([histograms, spreads]).drop(columns=["scene", "analysis"]))


def explain(arrays: Mapping[str, Array], axes: Axes) -> Explanation:
    """One scene's spread of y in each bin of x."""
    traces = [Trace(_title(json.loads(key)) or "observed", MIDDLES, kept[1:-1, -1]) for key, kept in arrays.items()]
    chart = Chart("Conditional spread", f"{axes.x} (sd)", f"sd of {axes.y} (sd)", traces[:MOST_GROUPS])
    return Explanation(charts=[chart] if traces else [])


def _title(labels: Labels) -> str:
    return ", ".join(value if isinstance(value, str) else f"{name} {value:g}" for name, value in labels.items())


def _rows_with(table: "pd.DataFrame", labels: Labels) -> "pd.DataFrame":
    for name, value in labels.items():
        table = table[table[name] == value]
    return table


def _draw_histogram(ax: Any, rows: "pd.DataFrame") -> None:
    shares = np.zeros((BINS, BINS))
    shares[EDGES.searchsorted(rows["x_lower"]), EDGES.searchsorted(rows["y_lower"])] = rows["share"]
    inner = shares[1:-1, 1:-1]
    conditional = inner / np.maximum(inner.max(axis=1, keepdims=True), 1e-300)
    # Black would hide the lines, and the root shows the faint wings.
    shading = {"cmap": "Greys", "vmin": 0, "vmax": 1.4, "interpolation": "none"}
    ax.imshow(np.sqrt(conditional.T), origin="lower", extent=(-REACH, REACH) * 2, aspect="auto", **shading)


def _draw_spread(ax: Any, rows: "pd.DataFrame", colour: str, label: str) -> None:
    rows = rows[np.isfinite(rows["x_lower"] + rows["x_upper"])]
    x = (rows["x_lower"] + rows["x_upper"]) / 2
    for sign in (1, -1):
        ax.plot(x, sign * rows["estimate"], color=colour, linewidth=1, label=label if sign > 0 else None)
        ax.fill_between(x, sign * rows["low"], sign * rows["high"], color=colour, alpha=0.25, linewidth=0)
