"""The table of scenes as text, packed so that a page can hold tens of thousands."""

import base64
import gzip
import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

ROWS_A_PAGE = 50
LONGEST_LABEL, LONGEST_TEXT = 25, 300


@dataclass(frozen=True)
class Column:
    name: str
    numeric: bool
    first: list[str]
    """The cells of the first page, which shows without any script."""
    packed: str
    """All cells: JSON, gzipped, in base 64."""


def columns(table: "pd.DataFrame", budget: int) -> tuple[list[Column], list[str]]:
    """The columns that are not empty and fit in `budget` bytes, and the names of those that do not fit."""
    kept, left_out = [], []
    for name, series in table.dropna(axis="columns", how="all").items():
        cells = [text(cell) for cell in series.astype(object).where(series.notna(), "").tolist()]
        if not any(cells):
            continue
        packed = base64.b64encode(gzip.compress(json.dumps(cells, separators=(",", ":")).encode(), 4, mtime=0))
        size = len(packed) + sum(len(cell) + 30 for cell in cells[:ROWS_A_PAGE])
        if size > budget:
            left_out.append(str(name))
        else:
            budget -= size
            kept.append(Column(str(name), series.dtype.kind in "iuf", cells[:ROWS_A_PAGE], packed.decode()))
    # Sentences go last, or they would push the numbers out of sight.
    kept[1:] = sorted(kept[1:], key=lambda column: max(map(len, column.first)) > LONGEST_LABEL)
    return kept, left_out


def text(cell: Any) -> str:
    if isinstance(cell, float):  # A count in a column with gaps is a float too.
        return f"{cell:.0f}" if 999 < abs(cell) < 1e16 else f"{cell:.4g}"
    cell = str(cell)
    return cell if len(cell) <= LONGEST_TEXT else f"{cell[: LONGEST_TEXT // 2]}…{cell[-LONGEST_TEXT // 2 :]}"
