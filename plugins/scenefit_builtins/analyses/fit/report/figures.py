"""The figures of the analysis `fit`: histograms with their fits, and the leading parameter by label and group."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from scenefit import Feature, Plot, Results
from scenefit.report import standard
from scenefit.text import joined, shortened
from scenefit_builtins.analyses.fit.report import charts, estimates, reading
from scenefit_builtins.analyses.fit.report.estimates import Leading
from scenefit_builtins.analyses.fit.report.reading import Subject, Values
from scenefit_builtins.display_names import labels_text

HISTOGRAMS, ESTIMATES = "histograms", "estimates"
MOST_PANELS = 9
PANELS_A_ROW = 3
MOST_ROWS = 40
MOST_GROUPS_A_ROW = 6


def is_first(results: Results, subject: Subject) -> bool:
    """Tell whether an analysis leads its study."""
    return bool(results.analyses[0] == subject.name)


def figures(results: Results, subject: Subject) -> Iterator[Plot]:
    """Draw the estimates where there are several to compare, and the histograms."""
    leading = estimates.leading(results, subject)
    of_estimates, of_fits = names_to_cite(results, subject, leading)
    if leading and _has_own_estimates_figure(results, subject, leading):
        yield _estimates(results, subject, leading, of_estimates)
    if of_fits == HISTOGRAMS and (panels := _panels(results, subject)):
        examples = "" if reading.of_whole(results, subject) is not None else " These are examples."
        with_quantiles = is_first(results, subject) or len(reading.measured_names(results)) > 1
        yield histograms(results, panels, subject.fitting.feature, f"the {subject.values}", examples, with_quantiles)


def names_to_cite(results: Results, subject: Subject, leading: Leading | None) -> tuple[str, str]:
    """Name the figure that shows the estimates, and the one that shows how well the models fit. Either may be empty."""
    is_one_scene = len(reading.measured_names(results)) == 1
    of_estimates = ""
    if leading and _has_own_estimates_figure(results, subject, leading):
        # Under the standard name, it takes the place of a standard figure with a panel for each of many columns.
        of_estimates = standard.FIGURE if estimates.groups(results) else ESTIMATES
    elif leading and subject.per == "scene" and subject.naming.distributions and not is_one_scene:
        of_estimates = standard.FIGURE

    # Drawing takes most of the time of a run on one scene, so there a later analysis gets one figure only.
    has_its_one_figure = is_one_scene and of_estimates and not is_first(results, subject)
    of_fits = HISTOGRAMS if subject.draw and not has_its_one_figure else ""
    return of_estimates or of_fits, of_fits or of_estimates


def histograms(
    results: Results,
    panels: Sequence[tuple[str, Values]],
    feature: Feature,
    about: str,
    remark: str = "",
    with_quantiles: bool = True,
) -> Plot:
    """Draw titled histograms with their fits. Up to three get Q-Q plots too."""
    from scenefit.plotting import COLUMN_WIDTH, PAGE_WIDTH, subplots

    colours = charts.model_colours(results)
    drawn = [charts.histogram(title, values, feature, colours, charts.POINTS_IN_PRINT) for title, values in panels]
    with_quantiles = with_quantiles and len(panels) <= PANELS_A_ROW
    if with_quantiles:
        drawn += [charts.quantiles(values, feature, colours) for _, values in panels]

    columns = len(drawn) if len(panels) == 1 else 2 if len(panels) == 4 else min(len(panels), PANELS_A_ROW)
    rows = math.ceil(len(drawn) / columns)
    figure, axes = subplots(rows, columns, panel=(min(COLUMN_WIDTH, PAGE_WIDTH / columns), 2.9 if rows == 1 else 2.3))
    for ax, chart in zip(axes, drawn, strict=False):
        charts.draw(ax, chart, narrow=columns > 2)
    for position, ax in enumerate(axes):
        ax.set_visible(position < len(drawn))
        ax.yaxis.label.set_visible(len(panels) == 1 or position % columns == 0)
    charts.add_legend(figure, axes[: len(panels)])

    caption = f"Histograms of {about}, with the fitted densities.{remark}"
    if with_quantiles:
        caption += " In the plots of observed against fitted quantiles, a perfect fit lies on the grey line."
    return Plot(HISTOGRAMS, caption, figure, charts.as_table(drawn))


def _has_own_estimates_figure(results: Results, subject: Subject, leading: Leading) -> bool:
    if len(leading.by_labels) > 1:
        return True
    [only] = leading.by_labels.values()
    return subject.per == "collection" and len(only) > 1


def _panels(results: Results, subject: Subject) -> list[tuple[str, Values]]:
    """All the histograms of the collection or of one scene or, if a scene has but one, those of a few scenes."""
    if (whole := reading.of_whole(results, subject)) is not None:
        panels = [(labels_text(values.labels), values) for values in whole if values.outline is not None]
        return panels[:MOST_PANELS]
    fitted = [
        scene
        for scene, histograms in reading.of_scenes(results, subject).items()
        if any(model.fit.params for values in histograms for model in values.models.values())
    ]
    panels = []
    for scene in fitted[:: math.ceil(len(fitted) / PANELS_A_ROW) or 1]:
        drawn = [values for values in reading.read(results, subject, scene) if values.outline is not None]
        panels += [(joined(shortened(scene, 26), labels_text(each.labels), by="\n"), each) for each in drawn]
        if len(drawn) > 1:
            break
    return panels[:MOST_PANELS]


def _estimates(results: Results, subject: Subject, leading: Leading, name: str) -> Plot:
    """A row for each histogram with a mark for each group or, if there is one histogram, a row for each group."""
    import pandas as pd

    from scenefit import plotting

    groups = estimates.groups(results)
    table = pd.DataFrame(
        {"histogram": labels, "group": group or standard.ALL_SCENES, "estimate": found.value}
        | {"low": found.low, "high": found.high, "scenes": found.n}
        for labels, by_group in leading.by_labels.items()
        for group, found in by_group.items()
        if group is None or group in groups
    )
    down = "histogram" if len(leading.by_labels) > 1 else "group"
    rows = list(table[down].unique()[:MOST_ROWS])
    series = list(table["group"].unique())
    if down == "histogram" and len(series) > MOST_GROUPS_A_ROW + 1:
        series = [standard.ALL_SCENES]
    marks_a_row = len(series) if down == "histogram" else 1

    labels = [shortened(row, 36) for row in rows]
    width = plotting.COLUMN_WIDTH if max(map(len, labels)) < 22 else 5.0
    height = min(0.9 + len(rows) * (0.16 + 0.06 * marks_a_row), 9)
    figure, [ax] = plotting.subplots(panel=(width, height))
    colours = plotting.group_colours(results.scenes["group"])
    for position, group in enumerate(series):
        own = table[(table["group"] == group) & table[down].isin(rows)]
        y = np.array([rows.index(row) for row in own[down]], float)
        y += 0.7 * ((position + 0.5) / marks_a_row - 0.5) if marks_a_row > 1 else 0
        colour = colours.get(group, "black" if group == standard.ALL_SCENES else plotting.GREY)
        ax.hlines(y, own["low"], own["high"], color=colour, linewidth=1)
        ax.plot(own["estimate"], y, "o", markersize=3.5, color=colour, label=shortened(group))
    ax.set_yticks(range(len(rows)), labels)
    ax.set(xlabel=plotting.axis_label(leading.words, leading.unit), ylim=(len(rows) - 0.5, -0.5))
    if marks_a_row > 1:
        charts.add_legend(figure, [ax])

    median = "median " if reading.of_whole(results, subject) is None else ""
    caption = f"The {median}{leading.words} of the {leading.model} for the {subject.values}, with 95% intervals."
    if len(rows) < table[down].nunique() or len(series) < table["group"].nunique():
        caption += " There is no room for all. The figure's data has the rest."
    return Plot(name, caption, figure, table)
