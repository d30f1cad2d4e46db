"""One analysis's columns in a finished run: what they hold, their cells and their summaries."""

import dataclasses
import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from scenefit.interfaces import summaries
from scenefit.interfaces.analysis import Analysis
from scenefit.interfaces.presenting import Column
from scenefit.stats import clusters
from scenefit.storage.reader import StoredResults
from scenefit.tables import Table, from_rows

if TYPE_CHECKING:
    import pandas as pd

TABLE = "columns"
"""The result table that describes the analyses' columns of ``scenes``."""
SUMMARY_COLUMNS = [
    "statistic",
    "group",
    "estimate",
    "low",
    "high",
    "n",
    "units",
    "count",
    "note",
    "scenes_column",
    "category",
]


def as_table(columns: Mapping[str, Column]) -> Table:
    """The rows of the table ``columns``."""
    return from_rows(
        {"column": name, **vars(column), "levels": json.dumps(column.levels) if column.levels else ""}
        for name, column in columns.items()
    )


def describe(results: StoredResults, analysis: str | Analysis) -> dict[str, Column]:
    """Say what each of an analysis's columns of ``scenes`` holds.

    Parameters
    ----------
    results : Results
    analysis : str or Analysis

    Returns
    -------
    dict of str to Column
        By the names that the analysis gave them. `Results.scene_columns` has their names in ``scenes``.
    """
    if results.has_rows(TABLE):
        return {row["column"]: _column(row) for row in results.table(TABLE, analysis, None).to_dict("records")}
    # A folder of format 1 has no such table.
    if not results.scene_columns(analysis):
        return {}
    component = _component(results, analysis)
    return summaries.complete(component, _cells(results, analysis), component.describe())


def measured(results: StoredResults, analysis: str | Analysis) -> "pd.DataFrame":
    """Get the rows of ``scenes`` that were measured, with an analysis's columns under the names that it gave them.

    Parameters
    ----------
    results : Results
    analysis : str or Analysis

    Returns
    -------
    pandas.DataFrame
    """
    import pandas as pd

    scenes = results.scenes[results.scenes["status"] == "ok"]
    names = results.scene_columns(analysis).items()
    renamed = {name: own for own, name in names if own != name and own not in ("scene", "group")}
    if not renamed:
        return scenes
    # A column that has one of those names already, such as the user's, gives way.
    kept = scenes.drop(columns=list(renamed.values()), errors="ignore")
    return pd.concat([kept, scenes[list(renamed)].rename(columns=renamed)], axis=1)


def summary(results: StoredResults, analysis: str | Analysis) -> "pd.DataFrame":
    """Get the median or the shares of each of an analysis's columns, overall and by group.

    Parameters
    ----------
    results : Results
    analysis : str or Analysis

    Returns
    -------
    pandas.DataFrame
        Those rows of ``summary``. ``group`` is empty in the rows about all scenes.
    """
    import pandas as pd

    if results.has_rows(TABLE):
        rows = results.table("summary", analysis, None).reindex(columns=SUMMARY_COLUMNS)
        return rows[rows["scenes_column"].notna()]
    # In a folder of format 1, few analyses have such rows.
    scenes, setting = measured(results, analysis), _component(results, analysis).cluster
    units: Table = {name: list(scenes[name]) for name in ("group", clusters.FILM, setting) if name and name in scenes}
    found = summaries.summarise(_cells(results, analysis), describe(results, analysis), units, setting)
    return pd.DataFrame(list(found), columns=SUMMARY_COLUMNS)


def _column(row: Mapping[Any, Any]) -> Column:
    fields: dict[str, Any] = {field.name: row[field.name] for field in dataclasses.fields(Column)}
    fields["levels"] = tuple(json.loads(row["levels"] or "[]"))
    return Column(**fields)


def _component(results: StoredResults, analysis: str | Analysis) -> Analysis:
    if isinstance(analysis, Analysis):
        return analysis
    return next(each for each in results.experiment.analyses if each.name == analysis)


def _cells(results: StoredResults, analysis: str | Analysis) -> Table:
    """An analysis's columns as it gave them: arrays of numbers, and lists with None for an empty cell."""
    scenes, cells = measured(results, analysis), Table()
    for own, name in results.scene_columns(analysis).items():
        column = scenes[name]
        is_number = column.dtype.kind in "iuf"
        cells[own] = column.to_numpy(float) if is_number else column.astype(object).where(column.notna(), None).tolist()
    return cells
