"""One scene's picture and charts as a matplotlib figure."""

import io
import math
import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from scenefit import text
from scenefit.errors import SceneError
from scenefit.interfaces.presenting import Chart
from scenefit.report.content import Content
from scenefit.report.scene_details import TraceColours, axis_limits
from scenefit.report.scene_table import table_columns
from scenefit.storage.reader import StoredResults

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

LETTERS_A_PANEL = 48
MOST_LINES = 16
"""Of text, in the panel that gives a scene's numbers."""


def scene_figure(results: StoredResults, scene: str) -> "Figure":
    """Draw one scene: its picture, each analysis's charts, its main numbers, and why it got its class.

    Parameters
    ----------
    results : Results
    scene : str
        Its name in ``scenes``.

    Returns
    -------
    matplotlib.figure.Figure

    Raises
    ------
    SceneError
        If the scene could not be measured.
    """
    from scenefit import plotting

    content = Content(results)
    row = measured_row(content, scene)
    explanations = content.explanations(scene)
    charts = [chart for explanation in explanations.values() for chart in explanation.charts if chart.traces]
    picture = results.picture(scene)

    with plotting.style():
        panels = bool(picture) + len(charts) + 1
        figure, axes = plotting.subplots(math.ceil(panels / 2), min(panels, 2))
        figure.suptitle(text.shortened(scene, 80))
        unused = iter(axes)
        if picture:
            _draw_picture(next(unused), picture)
        colours = TraceColours()
        for chart in charts:
            _draw_chart(next(unused), chart, colours.of(chart))
        reason = next((explanation.text for explanation in explanations.values() if explanation.text), "")
        _write_numbers(next(unused), content, row, reason)
        for ax in unused:
            ax.set_visible(False)
    content.warn_of_problems()
    return figure


def measured_row(content: Content, scene: str) -> "pd.DataFrame":
    """Get a scene's row of ``scenes``. If the scene failed, say why."""
    name = content.results.scene_name(scene)
    if failure := content.results.failures.get(name):
        raise SceneError(f"there is nothing to show of {name!r}, which could not be measured: {failure}")
    return content.measured[content.measured["scene"] == name]


def _draw_picture(ax: Any, jpeg: bytes) -> None:
    with Image.open(io.BytesIO(jpeg)) as picture:
        ax.imshow(np.asarray(picture.convert("RGB")))
    ax.set_axis_off()


def _draw_chart(ax: Any, chart: Chart, colours: list[str]) -> None:
    ax.set_title(textwrap.fill(chart.title, LETTERS_A_PANEL))
    ax.set(xlabel=chart.x_label, ylabel=chart.y_label)
    for axis, values, log in (("x", chart.traces[0].x, chart.log_x), ("y", chart.traces[0].y, chart.log_y)):
        limits = np.array(axis_limits(values, log))
        ax.set(**{f"{axis}scale": "log" if log else "linear"})
        ax.set(**{f"{axis}lim": 10**limits if log else limits})
    for trace, colour in zip(chart.traces, colours, strict=True):
        if trace.style == "steps":
            ax.stairs(trace.y, trace.x, baseline=None, color=colour, label=trace.name)
        else:
            ax.plot(trace.x, trace.y, "." if trace.style == "points" else "-", color=colour, label=trace.name)
    if len(chart.traces) > 1:
        ax.legend(fontsize=7)


def _write_numbers(ax: Any, content: Content, row: "pd.DataFrame", reason: str) -> None:
    lines = [*textwrap.wrap(reason, LETTERS_A_PANEL), ""] if reason else []
    for column in table_columns(content, row):
        if column.role == "main" and column.cells[0]:
            label = text.joined(column.analysis if len(content.analyses) > 1 else "", column.description.label)
            lines.append(f"{label}: {column.cells[0]} {column.description.unit}")
    if len(lines) > MOST_LINES:
        lines[MOST_LINES - 1 :] = ["… and more, in the table of scenes"]
    ax.text(0, 1, "\n".join(lines), va="top", fontsize=8, linespacing=1.35, transform=ax.transAxes, in_layout=False)
    ax.set_axis_off()
