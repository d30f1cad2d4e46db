"""Curves in words and in figures, from the result tables."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from scenefit import Feature
from scenefit_builtins.analyses.curves.tally import MIN_UNITS

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from scenefit import Results

Row = dict[str, Any]

CURVE_COLUMNS = {"x_quantity", "x_unit", "y_quantity", "y_unit", "bin", "lower", "upper", "n", "scenes", "x", "y"}
NOT_LABELS = CURVE_COLUMNS | {"y_low", "y_high", "scene", "analysis", "statistic", "group", "estimate", "low", "high"}
MARKERS = "os^Dv<>p"
MAX_SHADED = 3


def overall(results: "Results", analysis: str, statistic: str, **labels: Any) -> list[Row]:
    """An analysis's `summary` rows for the whole collection, without their empty cells."""
    table = results.summary
    chosen = table[(table["analysis"] == analysis) & (table["statistic"] == statistic)].to_dict("records")
    rows = [{name: cell for name, cell in row.items() if not _empty(cell)} for row in chosen]
    return [row for row in rows if "group" not in row and labels.items() <= row.items()]


def with_interval(row: Row) -> str:
    return f"{row['estimate']:.3g}" + (f", 95% interval {row['low']:.3g} to {row['high']:.3g}" if "low" in row else "")


def trend(results: "Results", analysis: str, x: Feature, y: Feature, expected: str | None) -> Iterator[str]:
    """The line through the curve that rests on most scenes."""
    named = {"y_quantity": y.quantity} | ({"y_unit": y.unit} if y.unit else {})
    slopes = [row for row in overall(results, analysis, "slope", **named) if "estimate" in row]
    if not slopes:
        return
    slope = max(slopes, key=lambda row: row["n"])
    labels = _labels(slope)
    [r], [within] = (overall(results, analysis, name, **named, **labels) for name in ("r", "slope_within"))
    direction = "rising" if slope["estimate"] > 0 else "falling" if slope["estimate"] < 0 else "flat"
    details = [_name(labels), f"r = {r['estimate']:.2f}" if "estimate" in r else "", f"slope {with_interval(slope)}"]
    text = f"{analysis}: the curve of mean {y.quantity} against {x.quantity} is {direction}"
    text += f" ({', '.join(filter(None, details))})"
    if "low" not in slope:
        text += f", but an interval needs at least {MIN_UNITS} independent scenes."
    else:
        text += "." if _sign(slope) else ", but scenes differ too much to be sure of its direction."
    if expected and direction != expected:
        text += f" This disagrees with the expected {expected} curve."
    if slope["n"] > 1 and "estimate" in within:
        opposite = " has the opposite sign:" if within["estimate"] * slope["estimate"] < 0 else " is"
        text += f" Within scenes the slope{opposite} {with_interval(within)}."
    if differing := [_name(_labels(row)) for row in slopes if row["estimate"] * slope["estimate"] < 0]:
        text += f" The slope has the other sign at {'; '.join(differing)}."
    yield text


def density_trends(results: "Results", analysis: str) -> Iterator[str]:
    slopes = [row for row in overall(results, analysis, "slope", x_quantity="elevation") if "estimate" in row]
    unclear = [row["edges"] for row in slopes if not _sign(row)]
    parts = [
        f"{row['edges']} edges are denser {'above' if _sign(row) > 0 else 'below'} (slope per degree {with_interval(row)})"
        for row in slopes
        if _sign(row)
    ]
    parts += [f"{', '.join(unclear)} edges show no clear trend with elevation"] if unclear else []
    if parts:
        caveat = "" if "low" in slopes[0] else f" Intervals need at least {MIN_UNITS} independent scenes."
        yield f"{analysis}: {'; '.join(parts)}.{caveat}"


def left_out(results: "Results", analysis: str) -> Iterator[str]:
    """Selections for which no scene, or not every scene, was dense enough; and resolutions that differ."""
    counts = overall(results, analysis, "scenes")
    if counts and not any(row["estimate"] for row in counts):
        shares = [row["estimate"] for row in overall(results, analysis, "valid_fraction")]
        if any("too sparse" in row.get("note", "") for row in counts):
            yield f"{analysis} has no result: the data are too sparse, and its kernels leave {max(shares):.1%} of pixels."
        else:
            yield f"{analysis} has no result, since all scenes were left out ({counts[0]['note']})."
    elif sparse := [_name(_labels(row)) for row in counts if "too sparse" in row.get("note", "")]:
        at = f" at {'; '.join(sparse)}" if any(sparse) else ""
        yield f"{analysis} leaves out scenes that are too sparse{at}; the summary table counts them."
    table = results.summary
    spans = table[table["statistic"] == "degrees_per_pixel_min"] if counts else table[:0]
    if len(spans) and spans["analysis"].iloc[0] == analysis:  # Said once, however many analyses report it.
        low, high = (overall(results, analysis, f"degrees_per_pixel_{end}")[0]["estimate"] for end in ("min", "max"))
        if high > 1.2 * low:
            yield f"Resolutions span {low:.3g} to {high:.3g} degrees a pixel, so gradients per pixel mix scales."


def shading(results: "Results", analysis: str) -> str:
    """The end of a caption."""
    curves = _curves(results, analysis)
    if curves["y_low"].isna().all():
        return f" Intervals need at least {MIN_UNITS} scenes."
    crowded = len({_name(_labels(row)) for row in curves[curves["bin"] == 0].to_dict("records")}) > MAX_SHADED
    return f" Shading: 95% intervals over scenes{', for the first curve' if crowded else ''}."


def draw_means(results: "Results", analysis: str) -> "Figure | None":
    """A panel for each y."""
    curves = _curves(results, analysis)
    if curves.empty:
        return None
    panels = [panel for _, panel in curves.groupby(["y_quantity", "y_unit"], sort=False, dropna=False)]
    figure, axes = _draw(panels, legend_counts=True)
    for ax, panel in zip(axes, panels, strict=False):
        x, alone = panel["x"], panel["bin"].is_unique
        if x.min() > 0 and x.max() > 30 * x.min():
            _logarithmic(ax, "x")
            if panel["y"].min() > 0 and panel["y"].max() > 15 * panel["y"].min():
                _logarithmic(ax, "y")
        elif alone and len(panel) > 2:
            named = {"y_quantity": panel["y_quantity"].iloc[0]}
            slope, intercept = (overall(results, analysis, name, **named)[0] for name in ("slope", "intercept"))
            line = intercept["estimate"] + slope["estimate"] * x
            ax.plot(x, line, "--", color="0.3", linewidth=1, label="least-squares line")
            ax.legend(frameon=False)
    return figure


def draw_density(results: "Results", analysis: str) -> "Figure | None":
    """A panel for elevation and one for range."""
    curves = _curves(results, analysis)
    if curves.empty:
        return None
    # A sliver of pixels at either end would set the scale.
    panels = [panel[panel["n"] >= 0.02 * panel["n"].mean()] for _, panel in curves.groupby("x_quantity", sort=False)]
    figure, axes = _draw(panels, legend_counts=False)
    _logarithmic(axes[1], "x")
    for ax in axes:
        ax.set_ylim(bottom=0)
    return figure


def _draw(panels: list["DataFrame"], *, legend_counts: bool) -> tuple["Figure", Any]:
    from scenefit import plotting

    columns = min(len(panels), 3)
    figure, axes = plotting.subplots(math.ceil(len(panels) / columns), columns, panel=(3.6, 3.0))
    for ax, panel in zip(axes, panels, strict=False):
        names = [_name(_labels(row)) for row in panel.to_dict("records")]
        for i, (name, curve) in enumerate(panel.assign(note=names).groupby("note", sort=False)):
            colour, scenes = plotting.COLOURS[i % len(plotting.COLOURS)], int(curve["scenes"].max())
            label = f"{name} ({scenes} scenes)" if name and legend_counts and scenes > 1 else name
            style = {"marker": MARKERS[i % len(MARKERS)], "markersize": 3, "linewidth": 1.2}
            ax.plot(curve["x"], curve["y"], color=colour, label=str(label).replace("$", r"\$"), **style)
            if i == 0 or len(set(names)) <= MAX_SHADED:
                ax.fill_between(curve["x"], curve["y_low"], curve["y_high"], color=colour, alpha=0.13, linewidth=0)
        first = panel.iloc[0].fillna("")
        ax.set_xlabel(plotting.axis_label(first["x_quantity"], first["x_unit"]))
        ax.set_ylabel(plotting.axis_label(f"mean {first['y_quantity']}", first["y_unit"]).replace(" (", "\n("))
    for ax in axes[len(panels) :]:
        ax.remove()
    handles, labels = axes[0].get_legend_handles_labels() if any(names) else ([], [])
    if handles:
        figure.legend(handles, labels, loc="outside upper center", ncols=min(len(labels), 3), frameon=False)
    return figure, axes


def _logarithmic(ax: Any, which: str) -> None:
    """Plain numbers and no minor ticks: typeset powers of ten take longer to draw than all the rest."""
    from matplotlib import ticker

    ax.set(**{f"{which}scale": "log"})
    axis = getattr(ax, f"{which}axis")
    low, high = axis.get_view_interval()
    axis.set_major_locator(ticker.LogLocator(subs=(1,) if high > 100 * low else (1, 2, 5)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(ticker.NullLocator())


def _curves(results: "Results", analysis: str) -> "DataFrame":
    table = results.curves
    return table[table["analysis"] == analysis]


def _sign(row: Row) -> int:
    """By the interval, or by the estimate where there is none."""
    return int(row.get("low", row["estimate"]) > 0) - int(row.get("high", row["estimate"]) < 0)


def _labels(row: Row) -> Row:
    return {name: cell for name, cell in row.items() if name not in NOT_LABELS and name != "note" and not _empty(cell)}


def label_text(name: str, value: Any) -> str:
    if name == "band":
        return f"{value:g} cycles/deg"
    return str(value) if name == "edges" else f"{name} {value}"


def _name(labels: Row) -> str:
    return ", ".join(label_text(name, labels[name]) for name in sorted(labels, key=lambda name: name != "edges"))


def _empty(cell: Any) -> bool:
    import pandas as pd

    return bool(pd.isna(cell) or cell == "")
