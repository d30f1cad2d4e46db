"""Writes tables as CSV files that are safe to open in a spreadsheet."""

import functools
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_json

from scenefit.tables import Array, Table, length

FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def write_csv(path: Path, columns: list[str], pieces: Iterable[Table]) -> None:
    """Numbers keep every digit. Text that a spreadsheet would take for a formula gets an apostrophe in front.

    The `csv` module would spend longer on a scene's floats than a small scene takes to measure.
    """
    with path.open("wb") as file:
        file.write(b",".join(map(_cell, columns)) + b"\n")
        for piece in pieces:
            if rows := length(piece):
                empty = [b""] * rows
                cells = [_cells(piece[column]) if column in piece else empty for column in columns]
                file.write(b"\n".join(map(b",".join, zip(*cells, strict=True))) + b"\n")


def _cells(column: list[Any] | Array) -> list[bytes]:
    if not isinstance(column, np.ndarray):
        if not set(map(type, column)) <= {int, float, type(None)}:
            return list(map(_cell, column))
    elif column.dtype.kind == "b":
        return list(map(_cell, column.tolist()))
    else:
        column = column.tolist()
    return to_json(column)[1:-1].replace(b"NaN", b"").replace(b"null", b"").replace(b"Infinity", b"inf").split(b",")


@functools.lru_cache(maxsize=4096, typed=True)
def _cell(cell: Any) -> bytes:
    if cell is None or cell != cell:
        return b""
    text = str(cell)
    if isinstance(cell, str) and FORMULA.match(text):
        text = "'" + text
    if NEEDS_QUOTES.search(text):
        text = '"' + text.replace('"', '""') + '"'
    return text.encode(errors="backslashreplace")
