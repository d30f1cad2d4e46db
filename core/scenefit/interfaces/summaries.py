"""The summaries that every analysis gets: the median or the shares of each of its columns, overall and by group."""

from collections.abc import Iterator, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from scenefit.interfaces.analysis import Analysis
from scenefit.interfaces.presenting import Column
from scenefit.stats import aggregation, clusters
from scenefit.stats.aggregation import Estimate
from scenefit.tables import Array, Labels, Table

UNGROUPED = "(no group)"
MOST_GROUPS = 1000
"""Past this, only the top folders are summarised. Nobody reads more, and they would take longer than the scenes."""
MOST_LEVELS = 12
"""Undescribed text with more distinct values than this is taken for notes, and not for a category."""


def complete(analysis: Analysis, cells: Table, described: Mapping[str, Column]) -> dict[str, Column]:
    """Describe each of an analysis's columns, from its name and its cells where nothing else does.

    Parameters
    ----------
    analysis : Analysis
    cells : table
        Its columns of ``scenes``.
    described : mapping of str to Column
        What it has said of them.

    Returns
    -------
    dict of str to Column
        Those that it described, in that order, and then the others.
    """
    columns = {name: column for name, column in described.items() if name in cells}
    # An analysis's docstring says what it measures, which is the best account there is of such a column.
    account = (type(analysis).__doc__ or "").strip().partition("\n")[0]
    meanings = analysis.column_docs.get("scenes", {})
    for name, values in cells.items():
        if name not in columns:
            meaning = meanings.get(name) or account or f"Measured by the analysis {analysis.name}."
            kind = _kind(values)
            columns[name] = Column(name.replace("_", " "), meaning, kind=kind, main=kind != "detail")
    return columns


def members(groups: Sequence[str]) -> dict[str | None, Array]:
    """Find the scenes of each group that is summarised.

    Parameters
    ----------
    groups : sequence of str
        Each scene's group, with slashes between the folders of a path.

    Returns
    -------
    dict
        The positions of all scenes under None. Where there are several groups, those of each, and of each top folder
        together with its subfolders.

    Examples
    --------
    >>> found = members(["bark/oak", "bark/elm", "cloth"])
    >>> {group: positions.tolist() for group, positions in found.items()}
    {None: [0, 1, 2], 'bark': [0, 1], 'bark/elm': [1], 'bark/oak': [0], 'cloth': [2]}
    """
    own: dict[str, list[int]] = {}
    top: dict[str, list[int]] = {}
    for position, group in enumerate(groups):
        own.setdefault(group or UNGROUPED, []).append(position)
        top.setdefault(group.partition("/")[0] or UNGROUPED, []).append(position)
    by_group: dict[str, list[int]] = {}
    for level in (own, top):
        if 1 < len(level) <= MOST_GROUPS:
            by_group |= level
    return {None: np.arange(len(groups)), **{group: np.array(by_group[group]) for group in sorted(by_group)}}


def summarise(cells: Table, columns: Mapping[str, Column], scenes: Table, cluster: str | None) -> Iterator[Labels]:
    """Give the rows of ``summary`` for an analysis's columns.

    Parameters
    ----------
    cells : table
        Its columns of ``scenes``, for the scenes that were measured.
    columns : mapping of str to Column
        What they hold.
    scenes : table
        The same scenes' columns that `scenefit.stats.clusters.by_setting` needs.
    cluster : str or None
        The analysis's setting.

    Yields
    ------
    dict
        One row for each median or share, of all scenes and then of each group.
    """
    summarised = [each for name, column in columns.items() for each in _statistics(name, column, cells[name])]
    for group, positions in members(list(scenes["group"])).items():
        pooled = {name: [column[at] for at in positions] for name, column in scenes.items()}
        units = clusters.by_setting(cluster, pooled)
        for statistic in summarised:
            is_share = not columns[statistic.column].is_numeric
            found = (aggregation.share if is_share else aggregation.median)(statistic.values[positions], units.numbers)
            if found.n:
                undecided = 0 if statistic.undecided is None else int(statistic.undecided[positions].sum())
                yield {
                    "statistic": statistic.name,
                    "group": group,
                    **as_cells(found),
                    "count": round(found.value * found.n) if is_share else None,
                    "note": _note(found, units.unit, positions.size, undecided),
                    "scenes_column": statistic.column,
                    "category": statistic.level,
                }


def as_cells(found: Estimate) -> Labels:
    """An estimate as cells of a row of ``summary``."""
    return {"estimate": found.value, "low": found.low, "high": found.high, "n": found.n, "units": found.units}


def _kind(cells: Sequence[Any] | Array) -> Any:
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "iuf":
        return "number"
    present = {cell for cell in cells if cell is not None and cell == cell}
    if all(isinstance(cell, bool | np.bool_) for cell in present):
        return "flag"
    if all(isinstance(cell, Real) for cell in present):
        return "number"
    return "category" if len(present) <= MOST_LEVELS else "detail"


class _Statistic(NamedTuple):
    """One median or share, and each scene's part in it: a number, 0 or 1, or NaN if it has none."""

    name: str
    column: str
    values: Array
    level: str | None = None
    undecided: Array | None = None


def _statistics(name: str, column: Column, cells: Sequence[Any] | Array) -> Iterator[_Statistic]:
    if column.is_numeric:
        yield _Statistic(f"median {name}", name, np.array(cells, float))
    elif column.kind == "flag":
        # An undecided scene counts, though not as true. A share of the decided ones alone would flatter a model.
        undecided = np.array([cell is None for cell in cells])
        yield _Statistic(f"share {name}", name, np.where(undecided, 0, np.array(cells, float)), undecided=undecided)
    elif column.kind == "category":
        texts = np.array(["" if cell is None or cell != cell else str(cell) for cell in cells])
        for level in column.levels or sorted(set(texts.tolist()) - {""}):
            yield _Statistic(f"share {name} {level}", name, np.where(texts == "", np.nan, texts == level), level)


def _note(found: Estimate, unit: str, scenes: int, undecided: int) -> str:
    parts = []
    if found.units < found.n:
        parts.append(f"each {unit} counts as one unit")
    if np.isnan(found.low):
        parts.append("too few for an interval")
    if found.n < scenes:
        parts.append(f"{scenes - found.n} without a value")
    if undecided:
        parts.append(f"{undecided} undecided")
    return "; ".join(parts)
