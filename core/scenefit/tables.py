"""Tables as plain dicts of columns: building a DataFrame would cost more than fitting a scene."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Cell: TypeAlias = str | float | int | bool | None
Labels: TypeAlias = Mapping[str, Cell]
Table: TypeAlias = dict[str, list[Any] | Array]
"""Columns of equal length: numeric arrays, or lists of cells. NaN and None both mean empty."""


def length(table: Table) -> int:
    return len(next(iter(table.values()), ()))


def from_rows(rows: Iterable[Labels]) -> Table:
    """A table of `rows`, with empty cells where a row lacks a column."""
    rows = list(rows)
    names = dict.fromkeys(chain.from_iterable(rows))
    return {name: [row.get(name) for row in rows] for name in names}


def concatenate(tables: Iterable[Table]) -> Table:
    """The rows of all `tables`, with empty cells where one lacks a column."""
    tables = [table for table in tables if length(table)]
    names = dict.fromkeys(chain.from_iterable(tables))
    return {name: _column(name, tables) for name in names}


def _column(name: str, tables: list[Table]) -> list[Any] | Array:
    present = [table[name] for table in tables if name in table]
    if all(isinstance(part, np.ndarray) and part.dtype.kind == "f" for part in present):
        return np.concatenate([table[name] if name in table else np.full(length(table), np.nan) for table in tables])
    parts = (table[name] if name in table else [None] * length(table) for table in tables)
    return list(chain.from_iterable(part.tolist() if isinstance(part, np.ndarray) else part for part in parts))
