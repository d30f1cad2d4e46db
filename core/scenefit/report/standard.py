"""The findings and the figure that any analysis gets from its columns, and that built-in ones can ask for too."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from scenefit import text
from scenefit.interfaces import summaries
from scenefit.interfaces.analysis import Analysis
from scenefit.interfaces.presenting import Column, Finding, Plot
from scenefit.storage import descriptions
from scenefit.storage.reader import StoredResults

if TYPE_CHECKING:
    import pandas as pd

FIGURE = "by-group"
ALL_SCENES = "all scenes"
MOST_PANELS = 18
MOST_ROWS = 54
"""Of groups, down all the panels of one figure. More would not fit a page."""
MOST_POINTS = 300
"""Of a group's scenes in a panel. More would hide each other, and swell the PDF."""


def findings(
    results: StoredResults, analysis: str | Analysis, columns: Sequence[str] | None = None
) -> Iterator[Finding]:
    """Give a sentence on each of some columns: its median or its commonest value, by group where there are groups.

    Parameters
    ----------
    results : Results
    analysis : str or Analysis
    columns : sequence of str, optional
        By default, the main ones.

    Yields
    ------
    Finding
        Each points to the figure that `by_group` draws.
    """
    summary = descriptions.summary(results, analysis)
    groups = shown_groups(descriptions.measured(results, analysis)["group"])
    for name, column in _chosen(results, analysis, columns).items():
        rows = summary[summary["column"] == name]
        if column.kind == "category" and len(rows):
            overall = rows[rows["group"].isna()]
            rows = rows[rows["level"] == overall.loc[overall["estimate"].idxmax(), "level"]]
        if len(rows):
            yield Finding(sentence(column, rows, groups), FIGURE)


def sentence(column: Column, rows: "pd.DataFrame", groups: Sequence[str] = ()) -> str:
    """Put one median or share into words.

    Parameters
    ----------
    column : Column
    rows : pandas.DataFrame
        Its rows of ``summary``, for all scenes and for each group.
    groups : sequence of str
        The groups to set against each other, from `shown_groups`.

    Returns
    -------
    str
    """
    overall = rows[rows["group"].isna()].iloc[0]
    subject = _subject(column, overall)
    by_group = rows[rows["group"].isin(groups)].sort_values("estimate", kind="stable")
    if len(by_group) > 1 and by_group["estimate"].iloc[0] < by_group["estimate"].iloc[-1]:
        lowest, highest = (f"{_quoted(column, row)} in {row['group']}" for _, row in by_group.iloc[[0, -1]].iterrows())
        if len(by_group) == 2:
            return f"{subject} is {highest} and {lowest}."
        return f"{subject} runs from {lowest} to {highest}, over {len(by_group):,} groups."
    if overall["n"] > 1:
        return f"{subject} is {_quoted(column, overall)}."
    if column.is_numeric:
        return f"The scene's {column.label} is {text.with_interval(overall['estimate'], None, None, column.unit)}."
    answer = overall["level"] if column.kind == "category" else {1: "yes", 0: "no"}[overall["estimate"]]
    return f"For this scene, {column.label}: {'undecided' if 'undecided' in overall['note'] else answer}."


def by_group(results: StoredResults, analysis: str | Analysis, columns: Sequence[str] | None = None) -> Iterator[Plot]:
    """Draw some columns by group: each scene's value with the median, or the shares.

    Parameters
    ----------
    results : Results
    analysis : str or Analysis
    columns : sequence of str, optional
        By default, the main ones. The first 18 are drawn.

    Yields
    ------
    Plot
        One, or none if there is only one scene or nothing to draw.
    """
    from scenefit import plotting

    scenes, summary = descriptions.measured(results, analysis), descriptions.summary(results, analysis)
    with_values = set(summary["column"])
    chosen = [(name, each) for name, each in _chosen(results, analysis, columns).items() if name in with_values]
    if len(scenes) < 2 or not chosen:
        return
    panels = dict(chosen[:MOST_PANELS])
    across = min(len(panels), 2 if len(panels) == 4 else 3)
    down = math.ceil(len(panels) / across)

    members = summaries.members(list(scenes["group"]))
    every_group = shown_groups(scenes["group"])
    largest = sorted(every_group, key=lambda group: -members[group].size)[: MOST_ROWS // down]
    positions = {group: members[group] for group in sorted(largest)} or {ALL_SCENES: members[None]}
    summary = summary[summary["column"].isin(panels)]
    if every_group:
        summary = summary[summary["group"].isin(positions)]
    else:
        summary = summary[summary["group"].isna()].assign(group=ALL_SCENES)

    width = plotting.COLUMN_WIDTH if across == 1 else plotting.PAGE_WIDTH / across
    figure, axes = plotting.subplots(down, across, panel=(width, 0.75 + 0.16 * max(len(positions), 3)), sharey=True)
    colours = plotting.group_colours(results.scenes["group"])
    for ax, (name, column) in zip(axes, panels.items(), strict=False):
        rows = summary[summary["column"] == name]
        if column.is_numeric:
            _draw_values(ax, scenes[name].to_numpy(float), positions, colours)
        if column.kind == "category":
            _draw_shares(ax, rows, list(positions), column)
        else:
            _draw_estimates(ax, rows, list(positions), scale=1 if column.is_numeric else 100)
        label = plotting.axis_label(column.label, column.unit if column.is_numeric else "% of scenes")
        ax.set_xlabel(label if len(label) < 13 * width else label.replace(" (", "\n("))
    names = [f"{text.shortened(group, 24)} ({scenes.size:,})" for group, scenes in positions.items()]
    axes[0].set_yticks(range(len(positions)), names)
    axes[0].set_ylim(len(positions) - 0.5, -0.5)
    for ax in axes[len(panels) :]:
        ax.set_visible(False)

    which = (
        f"the {len(positions)} largest of {len(every_group):,} groups" if len(largest) < len(every_group) else "group"
    )
    caption = text.joined(
        f"Each statistic by {which}, with the number of scenes." if every_group else "Each statistic over the scenes.",
        "Black marks are medians or shares, with 95% intervals.",
        f"Dots are scenes, up to {MOST_POINTS} a row." if any(each.is_numeric for each in panels.values()) else "",
        by=" ",
    )
    yield Plot(FIGURE, caption, figure, summary.reset_index(drop=True))


def shown_groups(groups: "pd.Series") -> list[str]:
    """Choose the groups that findings and figures go by: the top folders or, if there is only one, its subfolders.

    Parameters
    ----------
    groups : pandas.Series
        Each scene's group.

    Returns
    -------
    list of str
        Empty if there is only one group.

    Examples
    --------
    >>> import pandas as pd
    >>> shown_groups(pd.Series(["bark/oak", "bark/elm", "cloth"]))
    ['bark', 'cloth']
    """
    summarised = [group for group in summaries.members(list(groups.unique())) if group is not None]
    top = [group for group in summarised if "/" not in group]
    return top if len(top) > 1 else summarised


def _chosen(results: StoredResults, analysis: str | Analysis, names: Sequence[str] | None) -> dict[str, Column]:
    described = descriptions.describe(results, analysis)
    if names is None:
        return {name: column for name, column in described.items() if column.main and column.kind != "detail"}
    return {name: described[name] for name in names if name in described}


def _subject(column: Column, row: Any) -> str:
    if column.is_numeric:
        return f"The median {column.label}"
    if column.kind == "category":
        return f"The share of scenes whose {column.label} is {row['level'].replace('_', ' ')}"
    return f"The share of scenes with “{column.label}”"


def _quoted(column: Column, row: Any) -> str:
    """An estimate, with the scenes behind it and its interval."""
    write = text.number if column.is_numeric else text.percent
    scenes = text.count_of(row["n"], "scene")
    if not column.is_numeric:
        scenes = f"{row['count']:,.0f} of {scenes}"
    interval = f"95% interval {write(row['low'])} to {write(row['high'])}"
    if math.isnan(row["low"]):
        interval = "too few for an interval" if row["units"] == row["n"] else "too few independent ones for an interval"
    return f"{text.joined(write(row['estimate']), column.unit, by=' ')} ({scenes}; {interval})"


def _draw_values(ax: Any, values: Any, positions: Mapping[str, Any], colours: Mapping[str, str]) -> None:
    from scenefit.plotting import COLOURS

    rng = np.random.default_rng(0)
    for row, (group, scenes) in enumerate(positions.items()):
        shown = rng.permutation(values[scenes])[:MOST_POINTS]
        heights = row + rng.uniform(-0.3, 0.3, shown.size)  # Scattered, so that equal values do not hide each other.
        ax.plot(shown, heights, ".", markersize=3, alpha=0.5, markeredgewidth=0, color=colours.get(group, COLOURS[0]))


def _draw_estimates(ax: Any, rows: "pd.DataFrame", groups: list[str], scale: float) -> None:
    heights = rows["group"].map(groups.index)
    ax.hlines(heights, scale * rows["low"], scale * rows["high"], color="black", linewidth=1)
    ax.plot(scale * rows["estimate"], heights, "|", color="black", markersize=8, markeredgewidth=1.5)


def _draw_shares(ax: Any, rows: "pd.DataFrame", groups: list[str], column: Column) -> None:
    from scenefit.plotting import colours

    levels = list(column.levels or sorted(set(rows["level"])))
    shares = 100 * rows.pivot(index="group", columns="level", values="estimate").reindex(index=groups, columns=levels)
    starts = shares.cumsum(axis=1) - shares
    for level, colour in colours(levels).items():
        ax.barh(range(len(groups)), shares[level], left=starts[level], color=colour, label=level.replace("_", " "))
    ax.set_xlim(0, 100)
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, fontsize=7, handlelength=0.8, columnspacing=1)
