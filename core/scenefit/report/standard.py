"""The findings and the figure that any analysis gets from its columns, and that built-in ones can ask for too."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from scenefit import text
from scenefit.interfaces import summaries
from scenefit.interfaces.analysis import Analysis
from scenefit.interfaces.presenting import Column, Finding, Plot
from scenefit.report.group_figure import ALL_SCENES, group_figure
from scenefit.stats.aggregation import Estimate
from scenefit.storage import descriptions
from scenefit.storage.reader import StoredResults

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["ALL_SCENES", "FIGURE", "by_group", "extremes", "findings", "sentence", "shown_groups"]

FIGURE = "by-group"


class Comparative(NamedTuple):
    """The words that set estimates against each other."""

    sure: str
    unsure: str
    more: str
    most: str
    least: str


HIGHER = Comparative("is", "seems", "higher", "highest", "lowest")
COMMONER = Comparative("are", "seem", "more common", "commonest", "rarest")


class Extremes(NamedTuple):
    """The predicate of a sentence on some estimates, and the keys of the highest and the lowest."""

    predicate: str
    top: str
    bottom: str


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

    Examples
    --------
    >>> import scenefit
    >>> results = scenefit.run("stimuli", [scenefit.testing.sample_scene(seed) for seed in (0, 1)], jobs=1)
    >>> print(*findings(results, "stimuli", ["rms_contrast"]))  # doctest: +ELLIPSIS
    The median RMS contrast is ... (2 scenes; too few for an interval).
    """
    summary = descriptions.summary(results, analysis)
    groups = shown_groups(descriptions.measured(results, analysis)["group"])
    for name, column in _chosen(results, analysis, columns).items():
        rows = summary[summary["scenes_column"] == name]
        if column.kind == "category" and len(rows):
            overall = rows[rows["group"].isna()]
            rows = rows[rows["category"] == overall.loc[overall["estimate"].idxmax(), "category"]]
        if len(rows):
            yield Finding(sentence(column, rows, groups), FIGURE)


def sentence(column: Column, rows: "pd.DataFrame", groups: Sequence[str] = ()) -> str:
    """Put one median or share into words.

    Of groups, it names the highest and the lowest. One *is* higher if their intervals are apart, or else *seems* so.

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
    by_group = rows[rows["group"].isin(groups)].dropna(subset="estimate").sort_values("estimate", kind="stable")
    if len(by_group) > 1 and by_group["estimate"].iloc[0] < by_group["estimate"].iloc[-1]:
        return _furthest_apart(column, by_group)
    if overall["n"] > 1:
        subject = (
            f"The median {column.label}" if column.is_numeric else f"The share of scenes {_which(column, overall)}"
        )
        return f"{subject} is {_quoted(column, overall)}."
    if column.is_numeric:
        return f"The scene's {column.label} is {text.with_interval(overall['estimate'], None, None, column.unit)}."
    answer = overall["category"] if column.kind == "category" else {1: "yes", 0: "no"}[overall["estimate"]]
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

    Examples
    --------
    >>> import scenefit
    >>> results = scenefit.run("stimuli", [scenefit.testing.sample_scene(seed) for seed in (0, 1)], jobs=1)
    >>> [plot.name for plot in by_group(results, "stimuli", ["rms_contrast"])]
    ['by-group']
    """
    scenes = descriptions.measured(results, analysis)
    if len(scenes) < 2:
        return
    summary = descriptions.summary(results, analysis)
    with_values = set(summary["scenes_column"])
    chosen = {name: column for name, column in _chosen(results, analysis, columns).items() if name in with_values}
    if chosen:
        yield group_figure(FIGURE, scenes, summary, chosen, shown_groups(scenes["group"]), results.scenes["group"])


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


def extremes(estimates: Mapping[str, Estimate], words: Comparative = HIGHER) -> Extremes:
    """Set the highest of two or more estimates against the lowest.

    One *is* higher if their intervals are apart, and otherwise *seems* so.

    Parameters
    ----------
    estimates : mapping
        By the words that say what each is of, such as "in forest".
    words : Comparative, optional

    Returns
    -------
    Extremes

    Examples
    --------
    >>> extremes({"in town": Estimate(0.5, 0.4, 0.6), "in forest": Estimate(0.9, 0.8, 1.0)}).predicate
    'is higher in forest than in town'
    """
    bottom, *others, top = sorted(estimates, key=lambda place: estimates[place].value)
    is_clear = estimates[top].low > estimates[bottom].high  # Not so if either has no interval.
    order = f"{words.most} {top} and {words.least} {bottom}" if others else f"{words.more} {top} than {bottom}"
    return Extremes(f"{words.sure if is_clear else words.unsure} {order}", top, bottom)


def _chosen(results: StoredResults, analysis: str | Analysis, names: Sequence[str] | None) -> dict[str, Column]:
    described = descriptions.describe(results, analysis)
    if names is None:
        return {name: column for name, column in described.items() if column.main and column.kind != "detail"}
    return {name: described[name] for name in names if name in described}


def _furthest_apart(column: Column, by_group: "pd.DataFrame") -> str:
    """Set the highest of some groups, which come in rising order, against the lowest."""
    bottom, top = by_group.iloc[0], by_group.iloc[-1]
    estimates = {f"in {row.group}": Estimate(row.estimate, row.low, row.high) for row in by_group.itertuples()}
    if column.is_numeric:
        claim = f"{_capitalised(column.label)} {extremes(estimates).predicate}"
        return f"{claim}: median {_with_interval(column, top)} against {text.number(bottom['estimate'])}."
    claim = f"Scenes {_which(column, top)} {extremes(estimates, COMMONER).predicate}"
    return f"{claim}: {_quoted(column, top)} against {bottom['count']:,.0f} of {bottom['n']:,.0f}."


def _capitalised(label: str) -> str:
    """A label as the start of a sentence. Symbols, such as γ or f01, keep their case."""
    return label[0].upper() + label[1:] if re.match(r"[a-z]{2,}\b", label) else label


def _which(column: Column, row: Any) -> str:
    """The scenes that a share counts."""
    if column.kind == "category":
        return f"whose {column.label} is {row['category'].replace('_', ' ')}"
    return f"with “{column.label}”"


def _with_interval(column: Column, row: Any) -> str:
    """A median with its interval or, failing that, with the scenes behind it."""
    if math.isnan(row["low"]):
        return _quoted(column, row)
    return text.with_interval(row["estimate"], row["low"], row["high"], column.unit)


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
