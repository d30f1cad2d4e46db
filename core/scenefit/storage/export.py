"""Writes tables as CSV files that are safe to open in a spreadsheet.

The `csv` module and pandas would spend longer on a scene's floats than a small scene takes to measure. So numbers are
formatted by a JSON encoder, thousands of rows at a time.
"""

import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_json

from scenefit.tables import Array, Table, concatenate, length

ROWS_AT_ONCE = 2000
FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
MOST_DECIMALS = 300
"""Keeps ten to this power finite."""


def write_csv(path: Path, columns: list[str], pieces: Iterable[Table], digits: int | None = None) -> None:
    """Write a table. Text that a spreadsheet would take for a formula gets an apostrophe in front.

    Parameters
    ----------
    path : Path
        The file to write.
    columns : list of str
        The header. A piece that lacks a column has empty cells in it.
    pieces : iterable of table
        Runs of rows.
    digits : int, optional
        Round floats to this many significant digits, though never to tens. By default every digit is kept.
    """
    with path.open("wb") as file:
        file.write(b",".join(map(_cell, columns)) + b"\n")
        for table in _blocks(pieces):
            rows = zip(*_formatted(table, columns, digits), strict=True)
            file.write(b"\n".join(map(b",".join, rows)) + b"\n")


def _blocks(pieces: Iterable[Table]) -> Iterator[Table]:
    """The pieces, joined into tables of about `ROWS_AT_ONCE` rows."""
    waiting, rows = [], 0
    for piece in pieces:
        waiting.append(piece)
        rows += length(piece)
        if rows >= ROWS_AT_ONCE:
            yield concatenate(waiting)
            waiting, rows = [], 0
    if rows:
        yield concatenate(waiting)


def _formatted(table: Table, columns: list[str], digits: int | None) -> Iterator[list[bytes]]:
    """For each column, its text in each row. Neighbouring arrays of floats come as one, with commas between."""
    empty = np.full(length(table), np.nan)
    cells = (_floats_as_array(table.get(column, empty)) for column in columns)
    for are_floats, neighbours in itertools.groupby(cells, lambda column: isinstance(column, np.ndarray)):
        if are_floats:  # `concatenate` has turned all other arrays into lists.
            yield _float_rows(np.stack(list(neighbours), axis=1, dtype=float), digits)
        else:
            yield from map(_list_cells, neighbours)


def _floats_as_array(column: list[Any] | Array) -> list[Any] | Array:
    is_float_list = isinstance(column, list) and all(cell is None or type(cell) is float for cell in column)
    return np.array(column, float) if is_float_list else column


def _float_rows(values: Array, digits: int | None) -> list[bytes]:
    if digits is not None:
        values = _rounded(values, digits)
    # All are formatted as one flat list, which is much the quickest. Then each row's last comma becomes a line end.
    text = np.frombuffer(bytearray(_numbers(values.ravel().tolist())), np.uint8)
    width = values.shape[1]
    commas = np.flatnonzero(text == ord(","))
    text[commas[width - 1 :: width]] = ord("\n")
    return text.tobytes().split(b"\n")


def _rounded(values: Array, digits: int) -> Array:
    with np.errstate(divide="ignore", invalid="ignore"):
        digits_before_point = np.floor(np.log10(np.abs(values))) + 1
        decimals = np.nan_to_num(digits - digits_before_point).clip(0, MOST_DECIMALS)
    scale = 10.0**decimals
    return np.rint(values * scale) / scale


def _list_cells(column: Any) -> list[bytes]:
    kinds = set(map(type, column)) - {type(None)}
    if kinds <= {int, float}:
        return _numbers(column).replace(b"null", b"").split(b",")
    if kinds <= {str, bool}:  # Labels repeat, so each is formatted once. Among numbers, True would pass for 1.
        formatted = {cell: _cell(cell) for cell in set(column)}
        return list(map(formatted.__getitem__, column))
    return list(map(_cell, column))


def _numbers(values: list[Any]) -> bytes:
    """Numbers with commas between. NaN is empty, and infinity is as pandas and R read it."""
    return to_json(values)[1:-1].replace(b"NaN", b"").replace(b"Infinity", b"inf")


def _cell(cell: Any) -> bytes:
    if cell is None or cell != cell:  # NaN differs from itself.
        return b""
    text = str(cell)
    if isinstance(cell, str) and FORMULA.match(text):
        text = "'" + text
    if NEEDS_QUOTES.search(text):
        text = '"' + text.replace('"', '""') + '"'
    return text.encode(errors="backslashreplace")
