"""Each scene's picture, explanation and charts, packed so that a page holds thousands."""

import io
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from scenefit.interfaces.presenting import Chart, Explanation, Trace
from scenefit.report.content import Content
from scenefit.report.embedding import data_url, pack
from scenefit.tables import Array

GRID = 250
"""A chart's points are rounded to this many steps along each axis, which is about one for each pixel on the page."""
MARGIN = 0.05
"""The share of the observed range that is added at each end of an axis."""
SCENES_A_CHUNK = 50
"""The page unpacks one chunk when a scene is chosen. Smaller ones would compress less well."""


@dataclass(frozen=True)
class SceneDetails:
    """The details of some scenes, in the order of `scenes`."""

    analyses: list[str]
    scenes: list[str]
    pictures: list[str]
    """Data URLs. Empty for a scene without a picture."""
    chunks: list[str]
    """The explanations, packed `SCENES_A_CHUNK` at a time."""
    charts_kept: int | None = None
    """How many charts each scene keeps, if there was no room for all."""

    @property
    def index(self) -> str:
        """What the page needs in order to find a scene's details, packed."""
        return pack({"analyses": self.analyses, "scenes": self.scenes, "scenesAChunk": SCENES_A_CHUNK})

    @property
    def size(self) -> int:
        """About the bytes that they add to a page."""
        return sum(map(len, [*self.pictures, *self.chunks, self.index]))


def scene_details(content: Content, pictures: dict[str, bytes | None], budget: int) -> SceneDetails:
    """Gather the details of the scenes in `pictures`. To fit `budget` bytes, charts are dropped and pictures shrunk."""
    colours = TraceColours()
    explained = []
    for scene in pictures:
        parts = []
        for analysis, explanation in content.explanations(scene).items():
            with content.attempt(f"details of some scenes from {analysis}"):
                parts.append(_explanation_data(analysis, explanation, colours))
        explained.append(parts)

    most_charts = max((sum(len(part["charts"]) for part in parts) for parts in explained), default=0)
    kept, chunks = most_charts, _chunks(explained, most_charts)
    while kept and sum(map(len, chunks)) > budget / 2:
        kept //= 2
        chunks = _chunks(explained, kept)
    addresses = _fitted_pictures(list(pictures.values()), budget - sum(map(len, chunks)))
    return SceneDetails(
        content.results.analyses, list(pictures), addresses, chunks, kept if kept < most_charts else None
    )


class TraceColours:
    """Gives traces of one name one colour in all charts, unless they bring their own."""

    def __init__(self) -> None:
        self._assigned: dict[str, str] = {}

    def of(self, chart: Chart) -> list[str]:
        """Get the colour of each trace of a chart. What was observed is grey."""
        from scenefit.plotting import GREY, colours

        names = [trace.name for trace in chart.traces[1:]]
        if not self._assigned.keys() >= set(names):
            self._assigned = colours([*self._assigned, *names])
        by_default = [GREY, *(self._assigned[name] for name in names)]
        return [trace.colour or default for trace, default in zip(chart.traces, by_default, strict=False)]


def axis_limits(values: Array, log: bool) -> tuple[float, float]:
    """Find the ends of an axis that shows `values`. On a logarithmic axis, they are the ends' logarithms."""
    positions = _positions(values, log)
    positions = positions[np.isfinite(positions)]
    if not positions.size:
        return 0.0, 1.0
    low, high = float(positions.min()), float(positions.max())
    margin = MARGIN * (high - low or abs(high) or 1)
    return low - margin, high + margin


def _positions(values: Array, log: bool) -> Array:
    values = np.asarray(values, float)
    return np.log10(np.where(values > 0, values, np.nan)) if log else values


def _explanation_data(analysis: str, explanation: Explanation, colours: TraceColours) -> dict[str, Any]:
    charts = [_chart_data(chart, colours) for chart in explanation.charts if chart.traces]
    return {"analysis": analysis, "text": explanation.text, "charts": charts}


def _chart_data(chart: Chart, colours: TraceColours) -> dict[str, Any]:
    observed = chart.traces[0]
    x_axis = _axis_data(chart.x_label, observed.x, chart.log_x)
    y_axis = _axis_data(chart.y_label, observed.y, chart.log_y)
    traces = [_trace_data(*each, x_axis, y_axis) for each in zip(chart.traces, colours.of(chart), strict=True)]
    return {"title": chart.title, "grid": GRID, "x": x_axis, "y": y_axis, "traces": traces}


def _axis_data(label: str, values: Array, log: bool) -> dict[str, Any]:
    low, high = axis_limits(values, log)
    decimals = 4 - math.floor(math.log10(high - low))  # Far finer than the grid, and far shorter than a float.
    return {"label": label, "log": bool(log), "low": round(low, decimals), "high": round(high, decimals)}


def _trace_data(trace: Trace, colour: str, x_axis: dict[str, Any], y_axis: dict[str, Any]) -> dict[str, Any]:
    x, y = _steps(trace.x, x_axis), _steps(trace.y, y_axis)
    return {"name": trace.name, "style": trace.style, "colour": colour, "x": x, "y": y}


def _steps(values: Array, axis: dict[str, Any]) -> list[int | None]:
    """Round values to the grid, and give each as the step from the one before, which is small and compresses well."""
    on_grid = (_positions(values, axis["log"]) - axis["low"]) * (GRID / (axis["high"] - axis["low"]))
    is_gap = ~np.isfinite(on_grid)
    # A point far outside the chart only has to send its line off in the right direction.
    rounded = np.rint(on_grid[~is_gap].clip(-20 * GRID, 20 * GRID)).astype(int)
    steps = np.full(on_grid.shape, None)
    steps[~is_gap] = np.diff(rounded, prepend=0)
    listed: list[int | None] = steps.tolist()
    return listed


def _chunks(explained: list[list[dict[str, Any]]], most_charts: int) -> list[str]:
    trimmed = [_with_first_charts(parts, most_charts) for parts in explained]
    return [pack(trimmed[start : start + SCENES_A_CHUNK]) for start in range(0, len(trimmed), SCENES_A_CHUNK)]


def _with_first_charts(parts: list[dict[str, Any]], count: int) -> list[dict[str, Any]]:
    trimmed = []
    for part in parts:
        charts = part["charts"][:count]
        count -= len(charts)
        trimmed.append(part | {"charts": charts})
    return trimmed


def _fitted_pictures(pictures: list[bytes | None], budget: int) -> list[str]:
    """Make the pictures into data URLs, shrinking them all alike until they fit."""
    addresses = [data_url(picture, "jpeg") if picture else "" for picture in pictures]
    scale = 1.0
    while (size := sum(map(len, addresses))) > budget:
        scale *= 0.95 * math.sqrt(max(budget, 0) / size)  # A JPEG's size goes roughly with its area.
        if scale < 0.1:
            return [""] * len(pictures)
        addresses = [data_url(_shrunk(picture, scale), "jpeg") if picture else "" for picture in pictures]
    return addresses


def _shrunk(jpeg: bytes, scale: float) -> bytes:
    smaller = io.BytesIO()
    with Image.open(io.BytesIO(jpeg)) as picture:
        side = max(picture.size) * scale
        picture.thumbnail((max(side, 1), max(side, 1)))
        picture.save(smaller, "jpeg", quality=65, optimize=True)
    return smaller.getvalue()
