"""Reads the numbers back off a figure that came without its table."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.collections import PathCollection
from matplotlib.container import BarContainer
from matplotlib.figure import Figure
from matplotlib.patches import StepPatch

from scenefit.tables import Array, Table, concatenate


def drawn_data(figure: Figure) -> Table:
    """List the points of a figure's lines, scatter plots, steps and bars.

    Parameters
    ----------
    figure : matplotlib.figure.Figure

    Returns
    -------
    table
        With the columns ``panel``, ``series``, ``x`` and ``y``. A step or a bar is given by its middle.

    Examples
    --------
    >>> figure = Figure()
    >>> _ = figure.subplots().plot([1, 2], [3, 4], label="rise")
    >>> drawn_data(figure)
    {'panel': ['1', '1'], 'series': ['rise', 'rise'], 'x': array([1., 2.]), 'y': array([3., 4.])}
    """
    pieces: list[Table] = []
    for panel, ax in enumerate(figure.axes, 1):
        for number, (artist, points) in enumerate(_series(ax), 1):
            label = str(artist.get_label())
            series = f"series {number}" if label.startswith("_") else label  # So matplotlib marks the unlabelled.
            x, y = np.asarray(points, float).reshape(-1, 2).T
            pieces.append(
                {"panel": [ax.get_title() or str(panel)] * x.size, "series": [series] * x.size, "x": x, "y": y}
            )
    return concatenate(pieces)


def _series(ax: Any) -> Iterator[tuple[Any, Array]]:
    for line in ax.lines:
        if line.get_transform() == ax.transData:  # Others, such as `axhline`, are guides.
            yield line, line.get_xydata()
    for collection in ax.collections:
        if isinstance(collection, PathCollection):
            yield collection, np.asarray(collection.get_offsets())
    for patch in ax.patches:
        if isinstance(patch, StepPatch):
            heights, edges, _ = patch.get_data()
            yield patch, np.column_stack([(edges[:-1] + edges[1:]) / 2, heights])
    for bars in ax.containers:
        if isinstance(bars, BarContainer) and bars.datavalues is not None and len(bars):
            points = np.array([bar.get_center() for bar in bars])
            points[:, 1 if bars.orientation == "vertical" else 0] = bars.datavalues
            yield bars, points
