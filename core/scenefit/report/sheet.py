"""The table of scenes as text, packed so that a page can hold tens of thousands."""

import base64
import gzip
import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

ROWS_A_PAGE, MOST_ROWS = 50, 100_000
LONGEST_LABEL, LONGEST_TEXT = 25, 300


@dataclass(frozen=True)
class Column:
    name: str
    numeric: bool
    first: list[str]
    """The cells of the first page, which shows without any script."""
    packed: str
    """All cells: JSON, gzipped, in base 64."""


@dataclass(frozen=True)
class Sheet:
    rows: int
    columns: list[Column]
    left_out: list[str]
    """The names of the columns that there was no room for."""


def pack(table: "pd.DataFrame", budget: int) -> Sheet:
    """As much of the table as fits in `budget` bytes, without its empty columns."""
    table = table.head(MOST_ROWS)
    kept: list[Column] = []
    left_out = []
    for name, series in table.items():
        cells = [text(cell) for cell in series.astype(object).where(series.notna(), "").tolist()]
        if not any(cells):
            continue
        packed = base64.b64encode(gzip.compress(json.dumps(cells, separators=(",", ":")).encode(), 4, mtime=0))
        size = len(packed) + sum(len(cell) + 30 for cell in cells[:ROWS_A_PAGE])
        if size <= budget:
            budget -= size
            kept.append(Column(str(name), series.dtype.kind in "iuf", cells[:ROWS_A_PAGE], packed.decode()))
        elif kept:
            left_out.append(str(name))
        else:  # Rows are no use without their names.
            return pack(table.head(len(table) // 2), budget)
    # Sentences go last, or they would push the numbers out of sight.
    kept[1:] = sorted(kept[1:], key=lambda column: max(map(len, column.first)) > LONGEST_LABEL)
    return Sheet(len(table), kept, left_out)


def text(cell: Any) -> str:
    if isinstance(cell, float):  # A count in a column with gaps is a float too.
        return f"{cell:.0f}" if 999 < abs(cell) < 1e16 else f"{cell:.4g}"
    cell = str(cell)
    return cell if len(cell) <= LONGEST_TEXT else f"{cell[: LONGEST_TEXT // 2]}…{cell[-LONGEST_TEXT // 2 :]}"
