"""Presents edge density: whether each kind of edge is denser high up or low down, and the curves."""

import json
from collections.abc import Iterator
from typing import Any

from scenefit import Plot, Results
from scenefit.interfaces.presenting import Chart, Explanation, Finding, Trace
from scenefit.text import count_of, joined
from scenefit_builtins.analyses.curves import drawing, reading
from scenefit_builtins.analyses.curves.reading import Row, labels_of, matching, named
from scenefit_builtins.analyses.curves.rows import Axis

ELEVATION, RANGE = Axis("elevation", "deg"), Axis("range", "m")
DENSITY = Axis("edge density", "share of pixels", never_negative=True)

FIGURE, FIGURE_BY_GROUP = "curves", "curves-by-group"
SLOPE_UNIT, PERCENT = "percentage points a degree", 100
SLIVER = 0.02
"""Bins with less than this share of the mean count are not drawn, or a few pixels would set the scale."""


def findings(results: Results, analysis: str) -> Iterator[Finding]:
    """Say how each detector's density goes with elevation within scenes, at its mask that rests on most of them."""
    summary = reading.rows_of(results, "summary", analysis)
    if not reading.used_labels(summary):
        yield Finding(f"There is no curve of edge density: {reading.why_nothing(summary)}.")
        return
    groups = reading.groups_in(results, summary)
    figure = FIGURE_BY_GROUP if groups and "group_curves" in results.tables else FIGURE
    for name, slopes in _slopes_by_detector(summary, "slope_within").items():
        if not (slopes := [row for row in slopes if "estimate" in row]):
            yield Finding(f"The {name} edges have no slope against elevation, as they lie in one bin of it.", figure)
        elif len(of_groups := reading.fullest_by_group(slopes, groups)) > 1:
            edges = _edges(reading.shared_labels(list(of_groups.values())))
            claim = reading.by_group(of_groups, SLOPE_UNIT, PERCENT)
            yield Finding(f"The slope against elevation of the density of {edges} {claim}.", figure)
        else:
            yield Finding(_sentence(reading.fullest(matching(slopes))), figure)


def notes(results: Results, analysis: str) -> Iterator[str]:
    """Say which scenes were left out."""
    return reading.left_out(reading.rows_of(results, "summary", analysis), "the curves of edge density")


def figures(results: Results, analysis: str) -> Iterator[Plot]:
    """Draw density by elevation for each group where there are groups, and overall by elevation and by range."""
    from scenefit.plotting import group_colours

    group_rows = [row for row in reading.rows_of(results, "group_curves", analysis) if _is_by_elevation(row)]
    if groups := reading.groups_in(results, group_rows):
        rows = [
            row
            for slopes in _slopes_by_detector(reading.rows_of(results, "summary", analysis), "slope").values()
            for group, slope in reading.fullest_by_group(slopes, groups).items()
            for row in matching(group_rows, group, **labels_of(slope))
        ]
        shown = _without_slivers(drawing.panels(rows, lambda row: row["group"], title=lambda row: row["edges"]))
        figure, axes = drawing.draw(shown, colours=group_colours(results.scenes["group"]))
        for ax, panel in zip(axes, shown, strict=True):
            ax.set_title(_edges(reading.shared_labels(drawing.rows_in(panel))).replace(" (", "\n("))
            _choose_y_scale(ax, panel)
        caption = "The share of pixels that are edges in each group, by elevation above the optical axis."
        yield Plot(FIGURE_BY_GROUP, f"{caption} {drawing.shading(shown)}", figure, drawing.as_table(shown))

    if rows := reading.rows_of(results, "curves", analysis):
        shown = _without_slivers(drawing.panels_by_selection(rows))
        figure, axes = drawing.draw(shown)
        for ax, panel in zip(axes, shown, strict=True):
            ax.set_xscale("linear" if _is_by_elevation(drawing.rows_in(panel)[0]) else "log")
            _choose_y_scale(ax, panel)
        caption = "The share of pixels that are edges, by elevation above the optical axis and by range."
        yield Plot(FIGURE, f"{caption} {drawing.shading(shown)}", figure, drawing.as_table(shown))


def explain(results: Results, analysis: str, scene: str) -> Explanation:
    """Show the scene's own density of each kind of edge, by elevation."""
    arrays, traces = results.arrays(analysis, scene), []
    for labels, (by_elevation, _) in zip(arrays.get("labels", ()), arrays.get("curves", ()), strict=True):
        pixels, elevations, edges = by_elevation[:, by_elevation[0] > SLIVER * by_elevation[0].max()]
        traces.append(Trace(_edges(json.loads(labels)), elevations / pixels, edges / pixels))
    if not traces:
        return Explanation()
    traces.sort(key=lambda trace: -trace.y.max())  # The first trace sets the axes.
    return Explanation(charts=[Chart("Edge density", "elevation (deg)", DENSITY.unit, traces)])


def _slopes_by_detector(summary: list[Row], statistic: str) -> dict[str, list[Row]]:
    found: dict[str, list[Row]] = {}
    for row in summary:
        if row["statistic"] == statistic and _is_by_elevation(row):
            found.setdefault(row["edges"], []).append(row)
    return found


def _sentence(slope: Row) -> str:
    edges, estimate = _edges(labels_of(slope)), reading.quoted(slope, SLOPE_UNIT, PERCENT)
    if "low" not in slope:
        return f"The density of {edges} changes with elevation by {estimate}, {reading.too_few(slope)}."
    trend = {1: "is greater higher up", -1: "is greater lower down", 0: "has no clear trend with elevation"}
    return (
        f"The density of {edges} {trend[reading.direction(slope)]}, over {count_of(slope['n'], 'scene')}: {estimate}."
    )


def _edges(labels: Row) -> str:
    """As in "range edges (2 cycles/deg)"."""
    others = named({name: cell for name, cell in labels.items() if name != "edges"})
    return joined(f"{labels['edges']} edges", f"({others})" if others else "", by=" ")


def _is_by_elevation(row: Row) -> bool:
    return row.get("x_quantity") == ELEVATION.quantity


def _without_slivers(shown: list[drawing.Panel]) -> list[drawing.Panel]:
    def kept(curve: list[Row]) -> list[Row]:
        least = SLIVER * drawing.column(curve, "n").mean()
        return [row for row in curve if row["n"] >= least]

    return [{name: kept(curve) for name, curve in panel.items()} for panel in shown]


def _choose_y_scale(ax: Any, panel: drawing.Panel) -> None:
    """Edges of range are far rarer than those of luminance, so the axis is logarithmic unless a density is zero."""
    if all(row["y"] for row in drawing.rows_in(panel)):
        drawing.use_log_y(ax, panel)
