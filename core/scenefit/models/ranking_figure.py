"""The figure of a `Ranking`."""

from typing import Any

import numpy as np
import pandas as pd

from scenefit import plotting
from scenefit.stats.likelihood import Model, log_probability_between
from scenefit.stats.parameters import as_columns
from scenefit.stats.ranking import Contest

BINS = 48
MOST_CURVES = 6
"""More would hide each other, so only the best models' densities are drawn."""


@plotting.style()
def draw(contest: Contest, table: pd.DataFrame) -> plotting.Figure:
    """Draw a contest on one row of values. `table` has the models that have a fit, best first, by name."""
    figure, (densities, gaps) = plotting.subplots(1, 2, panel=(plotting.COLUMN_WIDTH, max(2.7, 0.22 * len(table))))
    models = [contest.models[index] for index in table.index]
    colours = [*plotting.COLOURS[:MOST_CURVES], *[plotting.GREY] * len(table)]
    _draw_densities(densities, contest, models[:MOST_CURVES], colours)

    for place, row in enumerate(table.itertuples()):
        gaps.plot([row.gap_low, row.gap_high], [place, place], color=colours[place])
        gaps.plot(row.gap_bits, place, "o", color=colours[place], markersize=4)
    gaps.axvline(0, color=plotting.GREY, linewidth=0.6, zorder=0)
    gaps.set_yticks(range(len(table)), table.distribution)
    gaps.set(ylim=(len(table) - 0.5, -0.5), xlabel="gap to the best (bits a value)")
    return figure


def _draw_densities(ax: Any, contest: Contest, models: list[Model], colours: list[str]) -> None:
    """The values' density in some bins, and each model's mean density in the same bins."""
    bins = contest.sample.merged(contest.sample.cuts(BINS))
    assert bins.edges is not None
    edges, centres, widths = bins.edges[0], bins.values[0], np.diff(bins.edges[0])
    shown = (widths > 0) & (bins.weights[0] > 0)
    if bins.tail_start is not None:  # Nothing lies between two tails, though bins may reach across.
        edges = np.where(np.abs(edges) < bins.tail_start[0], np.nan, edges)
        widths = np.diff(edges)
        shown |= np.isnan(widths)

    observed = (bins.weights[0] / bins.n[0])[shown] / widths[shown]
    ax.plot(centres[shown], observed, "o", color=plotting.GREY, markersize=2.5)
    with np.errstate(all="ignore"):
        for model, colour in zip(models, colours, strict=False):
            masses = np.exp(log_probability_between(model.distribution, bins.edges, as_columns(model.params))[0])
            ax.plot(centres[shown], (masses / widths)[shown], color=colour)

    # A model's tail may fall far below the values, and must not set the scale.
    limits = np.nanmin(observed) / 5, np.nanmax(observed) * 3
    ax.set(yscale="log", ylim=limits, xlabel="value", ylabel="density")
    if centres[shown].min() > 0 and centres[shown].max() > 30 * np.median(centres[shown]):
        ax.set_xscale("log")
