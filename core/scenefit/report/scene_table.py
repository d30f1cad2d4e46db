"""The table of scenes: its columns in order, what each means, and its cells, packed so that tens of thousands fit."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from scenefit import text
from scenefit.interfaces.presenting import Column
from scenefit.interfaces.summaries import UNGROUPED
from scenefit.report import standard
from scenefit.report.content import Content
from scenefit.report.embedding import pack
from scenefit.storage.columns import STANDARD

if TYPE_CHECKING:
    import pandas as pd

ROWS_A_PAGE = 25
MOST_ROWS = 100_000
MOST_LEVELS = 50
"""Text with more distinct values than this is filtered by typing, and not from a list."""
LONGEST_LEVEL = 40
LONGEST_TEXT = 300
DIGITS, USERS_DIGITS = 4, 8
"""Significant digits. The user's own numbers, such as a frame's time, tell scenes apart, so they keep more."""
MARKUP_A_COLUMN = 3000
"""About the bytes that a column's heading, filter and first cells need around their text."""

Role = Literal["name", "main", "user", "other", "note"]
ROLES: tuple[Role, ...] = ("name", "main", "user", "other", "note")
"""In the table's order. Sentences go last, or they would push the numbers out of sight."""

CORE_LABELS = {"degrees_per_pixel": "degrees a pixel", "saturated_fraction": "saturated share"}
SOURCE_MEANINGS = {
    "film": "The film that the scene is a frame of.",
    "time": "For a frame of a film, its time in seconds.",
    "format": "The format of the scene's file.",
    "coverage": "For predicted depth, the share of the reference's valid pixels that have a prediction.",
    "abs_rel": "For predicted depth, AbsRel: the mean of |predicted − reference| / reference, after alignment.",
    "delta1": "For predicted depth, δ1: the share of pixels within a factor of 1.25 of the reference.",
    "boundary_f1": "For predicted depth, the F1 score of its steps of 5% to 25% between neighbouring pixels "
    "(Bochkovskii et al. 2024). Empty if neither map has such a step.",
}
"""The columns that built-in sources give."""


@dataclass(frozen=True)
class TableColumn:
    """One column, as the page shows it."""

    name: str
    description: Column
    analysis: str
    """Empty for the core's columns and the user's."""
    role: Role
    is_numeric: bool
    cells: list[str]
    levels: list[str]
    """The values to filter by, if there are few."""
    colours: dict[str, str]
    """By level, for a column that points can be coloured by."""

    @property
    def empty_cells(self) -> int:
        """How many scenes have no value."""
        return self.cells.count("")

    def as_data(self) -> dict[str, Any]:
        """All that the page's scripts need to know."""
        return {
            "name": self.name,
            "label": self.description.label,
            "unit": self.description.unit,
            "meaning": self.description.meaning,
            "analysis": self.analysis,
            "role": self.role,
            "isNumeric": self.is_numeric,
            "isPositive": self.description.kind == "positive",
            # Only groups and classes get a dot in their cells. More dots would give one colour several meanings.
            "isMarked": self.name == "group" or self.description.kind == "category",
            "levels": self.levels,
            "colours": list(self.colours.items()),
            "cells": self.cells,
        }


@dataclass(frozen=True)
class PackedTable:
    """As much of the table as a page has room for."""

    columns: list[TableColumn]
    packed: list[str]
    """Each column's data."""
    left_out: list[str]
    """The names of the columns that there was no room for."""

    @property
    def rows(self) -> int:
        """The number of scenes."""
        return len(self.columns[0].cells) if self.columns else 0

    @property
    def size(self) -> int:
        """About the bytes that it adds to a page."""
        return sum(map(_size, self.columns, self.packed))


def table_columns(content: Content, scenes: "pd.DataFrame") -> Iterator[TableColumn]:
    """Write some rows of ``scenes`` as text, a column at a time, with the name and then the main results first."""
    described = sorted(_describe(content), key=lambda each: ROLES.index(each[3]))
    for name, description, analysis, role in described:
        series = scenes[name]
        cells = _as_text(series, USERS_DIGITS if role == "user" else DIGITS)
        is_numeric = series.dtype.kind in "iuf" and description.kind not in ("flag", "category")
        if name == "group":
            if not any(cells):
                continue
            cells = [cell or UNGROUPED for cell in cells]
            levels, colours = _group_levels(content, cells)
        elif is_numeric or role in ("name", "note"):
            levels, colours = [], {}
        else:
            levels, colours = _category_levels(description, cells)
        yield TableColumn(name, description, analysis, role, is_numeric, cells, levels, colours)


def pack_table(columns: list[TableColumn], budget: int) -> PackedTable:
    """Keep the columns that fit in `budget` bytes, in their order. Wholly empty ones are dropped."""
    table = PackedTable([], [], [])
    for column in columns:
        if not any(column.cells):
            continue
        packed = pack(column.as_data())
        if _size(column, packed) <= budget or column.role == "name":  # The page finds all else by the names.
            budget -= _size(column, packed)
            table.columns.append(column)
            table.packed.append(packed)
        else:
            table.left_out.append(column.name)
    return table


def rows_that_fit(scenes: "pd.DataFrame", featured: list[str], budget: int) -> "pd.DataFrame":
    """Choose the table's rows: all, unless their names alone would take half the room. The `featured` always stay."""
    count = min(len(scenes), MOST_ROWS)
    while count and len(pack(list(scenes["scene"][:count]))) > budget / 2:
        count //= 2
    names = scenes["scene"]
    return scenes[names.isin(names[:count]) | names.isin(featured)]


def cell_text(cell: Any, digits: int = DIGITS) -> str:
    """Write one cell: numbers short but counts whole, flags as yes or no, and long text cut in the middle."""
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, float):  # A count in a column with gaps is a float too.
        return f"{cell:.0f}" if 10 ** (digits - 1) <= abs(cell) < 1e16 else f"{cell:.{digits}g}"
    return text.shortened(str(cell), LONGEST_TEXT)


def _describe(content: Content) -> Iterator[tuple[str, Column, str, Role]]:
    """Give each column's name in ``scenes``, its description, its analysis and its role."""
    core = {name: Column(CORE_LABELS.get(name, name), meaning) for name, meaning in STANDARD["scenes"].items()}
    yield "scene", core.pop("scene"), "", "name"
    yield "group", core.pop("group"), "", "main"
    del core["status"], core["message"]  # Scenes that failed are listed apart.

    given = set(STANDARD["scenes"])
    for analysis, columns in content.columns.items():
        names = content.results.scene_columns(analysis)
        given.update(names.values())
        for own in dict.fromkeys([*columns, *names]):
            description = columns.get(own, Column(own, main=False))
            yield names[own], description, analysis, _role(description, content.measured[names[own]])
    for name in content.measured:
        if name not in given:
            meaning = SOURCE_MEANINGS.get(str(name), "Came with the scenes.")
            yield str(name), Column(str(name), meaning), "", "user"
    for name, description in core.items():
        yield name, description, "", "other"


def _role(description: Column, series: "pd.Series") -> Role:
    if description.kind != "detail":
        return "main" if description.main else "other"
    return "other" if series.dtype.kind in "iufb" else "note"


def _as_text(series: "pd.Series", digits: int) -> list[str]:
    if series.name == "scene":  # A name is the key to its scene, so it stays whole.
        return series.tolist()
    return [cell_text(cell, digits) for cell in series.astype(object).where(series.notna(), "").tolist()]


def _group_levels(content: Content, cells: list[str]) -> tuple[list[str], dict[str, str]]:
    """List the groups and their top folders, and colour the ones that findings and figures go by."""
    from scenefit.plotting import GREY, group_colours

    colours = group_colours(content.results.scenes["group"])
    levels = sorted({*cells, *(group.partition("/")[0] for group in cells)})
    shown = standard.shown_groups(content.measured["group"])
    return levels if len(levels) <= MOST_LEVELS else [], {group: colours.get(group, GREY) for group in shown}


def _category_levels(description: Column, cells: list[str]) -> tuple[list[str], dict[str, str]]:
    from scenefit.plotting import colours

    present = set(cells) - {""}
    if len(present) > MOST_LEVELS or any(len(level) > LONGEST_LEVEL for level in present):
        return [], {}
    known = ("yes", "no") if description.kind == "flag" else description.levels
    in_order = colours([*known, *sorted(present)])
    shown = {level: colour for level, colour in in_order.items() if level in present}
    return list(shown), shown


def _size(column: TableColumn, packed: str) -> int:
    return len(packed) + sum(map(len, column.cells[:ROWS_A_PAGE])) + MARKUP_A_COLUMN
