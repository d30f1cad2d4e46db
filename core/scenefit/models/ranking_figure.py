"""The figure of a `Ranking`."""

import pandas as pd

from scenefit import plotting
from scenefit.models.fit_figure import draw_densities
from scenefit.stats.ranking import Contest

MOST_CURVES = 6
"""More would hide each other, so only the best models' densities are drawn."""


@plotting.style()
def draw(contest: Contest, table: pd.DataFrame) -> plotting.Figure:
    """Draw a contest on one row of values. `table` has the models that have a fit, best first, by name."""
    figure, (densities, gaps) = plotting.subplots(1, 2, panel=(plotting.COLUMN_WIDTH, max(2.7, 0.22 * len(table))))
    models = [contest.models[index] for index in table.index]
    colours = [*plotting.COLOURS[:MOST_CURVES], *[plotting.GREY] * len(table)]
    draw_densities(densities, contest.sample, models[:MOST_CURVES], colours)

    for place, row in enumerate(table.itertuples()):
        gaps.plot([row.gap_low, row.gap_high], [place, place], color=colours[place])
        gaps.plot(row.gap_bits, place, "o", color=colours[place], markersize=4)
    gaps.axvline(0, color=plotting.GREY, linewidth=0.6, zorder=0)
    gaps.set_yticks(range(len(table)), table.distribution)
    gaps.set(ylim=(len(table) - 0.5, -0.5), xlabel="gap to the best (bits a value)")
    return figure
