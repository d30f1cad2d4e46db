"""Lays ``summary`` out for reading: a row for each statistic, and a column for each group."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from scenefit import text
from scenefit.interfaces.analysis import Analysis
from scenefit.interfaces.presenting import Column
from scenefit.report import standard
from scenefit.report.content import Content
from scenefit.report.scene_table import cell_text
from scenefit.storage import descriptions

if TYPE_CHECKING:
    import pandas as pd

MOST_GROUPS = 12
MOST_ROWS = 200
"""For each analysis. summary.csv has the rest."""
MOST_OWN_IN_VIEW = 8
"""If an analysis gives more statistics of its own than this, they are folded away."""
NOT_LABELS = {"scene", "analysis", *descriptions.SUMMARY_COLUMNS}
"""Any other column of ``summary`` mostly says what a statistic is of, such as its band."""


@dataclass(frozen=True)
class Entry:
    """One estimate, in words."""

    estimate: str
    interval: str
    scenes: str
    further: str
    """Any other results in its row of ``summary``."""
    note: int | None
    """The number of its footnote."""


@dataclass(frozen=True)
class Row:
    """One statistic. `entries` are by group, with the empty name for all scenes."""

    title: str
    labels: str
    is_main: bool
    entries: dict[str, Entry] = field(default_factory=dict)

    @property
    def notes(self) -> list[int]:
        """The numbers of its footnotes."""
        return [entry.note for entry in self.entries.values() if entry.note]


@dataclass(frozen=True)
class Summary:
    """One analysis's part of ``summary``."""

    analysis: str
    groups: list[str]
    rows: list[Row]
    notes: list[str]
    left_out: int
    """The number of estimates that are only in summary.csv."""


def summaries(content: Content) -> list[Summary]:
    """Lay out the summary of each analysis that has one."""
    groups = ["", *standard.shown_groups(content.measured["group"])[:MOST_GROUPS]]
    found = []
    for analysis in content.analyses:
        with content.attempt(f"the summary of {analysis.name}"):
            found.append(_lay_out(content, analysis, groups))
    return [summary for summary in found if summary.rows]


def _lay_out(content: Content, analysis: Analysis, groups: list[str]) -> Summary:
    own = [each for each in _records(content.results.table("summary", analysis, None)) if "scenes_column" not in each]
    # The medians of one scene would only repeat its numbers.
    shared = _records(descriptions.summary(content.results, analysis)) if len(content.measured) > 1 else []
    values = _further_values(own)
    few_own = sum("group" not in record for record in own) <= MOST_OWN_IN_VIEW

    rows: dict[tuple[str, str], Row] = {}
    notes: dict[str, int] = {}
    for record in shared + own:
        column = content.columns[analysis.name].get(record.get("scenes_column", ""))
        title, labels = _title(record, column), _listed(record, record.keys() - NOT_LABELS - values)
        if record.get("group", "") in groups and ((title, labels) in rows or len(rows) < MOST_ROWS):
            row = rows.setdefault((title, labels), Row(title, labels, is_main=column.main if column else few_own))
            row.entries[record.get("group", "")] = _entry(record, column, _listed(record, values), notes)

    used = [group for group in groups if any(group in row.entries for row in rows.values())]
    left_out = len(shared) + len(own) - sum(len(row.entries) for row in rows.values())
    return Summary(analysis.name, used, list(rows.values()), list(notes), left_out)


def _further_values(records: list[dict[Any, Any]]) -> set[str]:
    """Find the columns that hold results, such as a count of scenes, and are no labels.

    A label takes the same values for a group as for all scenes. A result need not.
    """
    overall = {pair for record in records if "group" not in record for pair in record.items()}
    of_groups = {pair for record in records if "group" in record for pair in record.items()}
    return {name for name, cell in of_groups - overall if overall and not isinstance(cell, str)} - NOT_LABELS


def _records(table: "pd.DataFrame") -> list[dict[Any, Any]]:
    """Give the rows of a table without their empty cells."""
    rows = table.astype(object).where(table.notna(), "").to_dict("records")
    return [{name: cell for name, cell in row.items() if cell != ""} for row in rows]


def _title(record: Mapping[str, Any], column: Column | None) -> str:
    if column is None:
        return str(record.get("statistic", "")).replace("_", " ")
    if column.is_numeric:
        return f"median {column.label} ({column.unit})" if column.unit else f"median {column.label}"
    return f"{column.label}: {record.get('category', 'yes')}"


def _listed(record: Mapping[str, Any], names: set[str]) -> str:
    return ", ".join(f"{name.replace('_', ' ')}: {cell_text(cell)}" for name, cell in record.items() if name in names)


def _entry(record: Mapping[str, Any], column: Column | None, further: str, notes: dict[str, int]) -> Entry:
    is_share = "count" in record or bool(column and not column.is_numeric)
    write = text.percent if is_share else text.number
    estimate = write(record["estimate"]) if "estimate" in record else ""
    interval = f"{write(record['low'])} to {write(record['high'])}" if {"low", "high"} <= record.keys() else ""
    scenes = ""
    if "n" in record:
        scenes = f"{record['count']:,.0f} of {record['n']:,.0f}" if "count" in record else f"n = {record['n']:,.0f}"
    note = notes.setdefault(record["note"], len(notes) + 1) if "note" in record else None
    return Entry(estimate, interval, scenes, further, note)
