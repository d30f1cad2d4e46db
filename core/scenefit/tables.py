"""Tables as plain dicts of columns: building a DataFrame would cost more than fitting a scene."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
"""A NumPy array of any shape and type."""
Cell: TypeAlias = str | float | int | bool | None
"""One value of a table."""
Labels: TypeAlias = Mapping[str, Cell]
"""Cells by the names of their columns: a row of a table, or the part of one that says what the row is about."""
Table: TypeAlias = dict[str, list[Any] | Array]
"""Columns of equal length: numeric arrays, or lists of cells. NaN and None both mean empty."""


def length(table: Table) -> int:
    """Count a table's rows.

    Examples
    --------
    >>> length({"band": [1, 2]}), length({})
    (2, 0)
    """
    first_column = next(iter(table.values()), ())
    return len(first_column)


def from_rows(rows: Iterable[Labels]) -> Table:
    """Make a table of `rows`, with empty cells where a row lacks a column.

    Examples
    --------
    >>> from_rows([{"band": 1, "n": 40}, {"band": 2}])
    {'band': [1, 2], 'n': [40, None]}
    """
    rows = list(rows)
    return {name: [row.get(name) for row in rows] for name in _column_names(rows)}


def concatenate(tables: Iterable[Table]) -> Table:
    """Stack the rows of all `tables`, with empty cells where one lacks a column.

    Examples
    --------
    >>> concatenate([{"band": [1], "mean": np.array([0.5])}, {"band": [2]}])
    {'band': [1, 2], 'mean': array([0.5, nan])}
    """
    tables = [table for table in tables if length(table)]
    lengths = list(map(length, tables))
    return {name: _joined_column([table.get(name) for table in tables], lengths) for name in _column_names(tables)}


def _column_names(parts: Iterable[Mapping[str, Any]]) -> list[str]:
    """Each name once, in the order in which they first occur."""
    return list(dict.fromkeys(chain.from_iterable(parts)))


def _joined_column(parts: list[list[Any] | Array | None], lengths: list[int]) -> list[Any] | Array:
    """Arrays of floats stay an array, since they can hold NaN for an empty cell. All else becomes a list.

    A part is None where a table lacks the column.
    """
    if all(part is None or (isinstance(part, np.ndarray) and part.dtype.kind == "f") for part in parts):
        filled = [np.full(rows, np.nan) if part is None else part for part, rows in zip(parts, lengths, strict=True)]
        return np.concatenate(filled)

    cells: list[Any] = []
    for part, rows in zip(parts, lengths, strict=True):
        cells.extend([None] * rows if part is None else part.tolist() if isinstance(part, np.ndarray) else part)
    return cells
