"""Draws an analysis's main statistics against time, for scenes that are frames of films."""

import math
from collections.abc import Iterator

from scenefit import text
from scenefit.interfaces.analysis import Analysis
from scenefit.interfaces.presenting import Plot
from scenefit.stats.clusters import FILM
from scenefit.storage import descriptions
from scenefit.storage.reader import StoredResults

TIME = "time"
MOST_FILMS = 12
"""More lines could not be told apart."""
MOST_PANELS = 18
MOST_IN_ONE_COLUMN = 6


def time_courses(results: StoredResults, analysis: Analysis) -> Iterator[Plot]:
    """Draw one panel for each main statistic, with a line for each film.

    Parameters
    ----------
    results : Results
    analysis : Analysis

    Yields
    ------
    Plot
        One, or none if no film has two frames.
    """
    from scenefit import plotting

    if not {FILM, TIME} <= set(results.scenes) or results.scenes[TIME].dtype.kind not in "iuf":
        return
    scenes = descriptions.measured(results, analysis)
    frames = scenes.dropna(subset=[FILM, TIME]).sort_values([FILM, TIME], kind="stable")
    described = descriptions.describe(results, analysis).items()
    main = [(name, each) for name, each in described if each.main and each.is_numeric and frames[name].notna().any()]
    if not main or not frames[FILM].duplicated().any():
        return

    panels = dict(main[:MOST_PANELS])
    across = 1 if len(panels) <= MOST_IN_ONE_COLUMN else 2
    down = math.ceil(len(panels) / across)
    size = (plotting.PAGE_WIDTH / across, 0.85 + 1 / down)
    figure, axes = plotting.subplots(down, across, panel=size, sharex=True)
    colours = plotting.colours(frames[FILM].unique())
    films = list(colours)[:MOST_FILMS]
    for film in films:
        course = frames[frames[FILM] == film]
        style = {"color": colours[film], "linewidth": 0.9, "label": text.shortened(str(film), 28)}
        for ax, name in zip(axes, panels, strict=False):
            ax.plot(course[TIME], course[name].to_numpy(float), marker="." if len(course) == 1 else "", **style)

    for ax, column in zip(axes, panels.values(), strict=False):
        ax.set_title(plotting.axis_label(column.label, column.unit), loc="left")
    for ax in axes[len(panels) - across : len(panels)]:
        ax.set_xlabel("time (s)")
        ax.tick_params(labelbottom=True)
    for ax in axes[len(panels) :]:
        ax.set_visible(False)
    lines = axes[0].lines
    figure.legend(lines, [line.get_label() for line in lines], loc="outside lower center", ncols=3)

    which = "each film" if len(films) == len(colours) else f"the first {len(films)} of {len(colours):,} films"
    caption = f"Time course of the main statistics in {which}. A gap is a frame without a value."
    yield Plot("time-courses", caption, figure, frames[["scene", FILM, TIME, *panels]].reset_index(drop=True))
