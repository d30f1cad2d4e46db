"""Gathers the scenes' cells from a store, and gives each analysis its clusters and its summaries."""

import math
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from scenefit.interfaces import summaries
from scenefit.interfaces.analysis import Analysis, Combined
from scenefit.stats import clusters
from scenefit.storage import descriptions
from scenefit.storage.store import Store
from scenefit.tables import Labels, Table, concatenate, from_rows

SCENES_AT_ONCE = 1000
"""Numbers are packed into arrays after this many scenes. As Python objects they take eight times the room."""


@dataclass(frozen=True)
class Gathered:
    """The cells of all the scenes that were measured, in name order."""

    scenes: Table
    """The columns that clusters go by."""
    cells: dict[str, Table]
    """By analysis, its columns."""

    @classmethod
    def of(cls, store: Store, analyses: tuple[Analysis, ...]) -> "Gathered":
        """Read them in one pass."""
        wanted = {"group", clusters.FILM, *(analysis.cluster for analysis in analyses if analysis.cluster)}
        scenes: Table = {name: [] for name in wanted}
        pieces: dict[str, list[Table]] = {analysis.name: [] for analysis in analyses}
        stored = (cells for _, _, cells in store.scenes(ok=True))
        while some := list(islice(stored, SCENES_AT_ONCE)):
            for name, column in scenes.items():
                column += [cells["core"].get(name, cells["user"].get(name)) for cells in some]
            for name, found in pieces.items():
                found.append(_packed([cells["analyses"][name] for cells in some]))
        return cls(scenes, {name: _joined(found, len(scenes["group"])) for name, found in pieces.items()})

    def cluster_numbers(self, analysis: Analysis) -> list[int]:
        """Each scene's independent unit, for this analysis."""
        return list(clusters.by_setting(analysis.cluster, self.scenes).numbers.tolist())

    def shared_tables(self, analysis: Analysis, combined: Combined) -> dict[str, Table]:
        """The analysis's `summary`, with the median or shares of each of its columns, and what those columns hold."""
        cells = self.cells[analysis.name] | combined.columns.get("scenes", {})
        if not cells:
            return {}
        columns = summaries.complete(analysis, cells, {**analysis.describe(), **combined.described})
        own = combined.tables.get("summary", {})
        given = set(own.get("statistic", ()))  # Where an analysis has its own way to a figure, that stands.
        rows = summaries.summarise(cells, columns, self.scenes, analysis.cluster)
        shared = from_rows(row for row in rows if row["statistic"] not in given)
        return {"summary": concatenate([own, shared]), descriptions.TABLE: descriptions.as_table(columns)}


def _packed(rows: list[Labels]) -> Table:
    """A table in which a cell that a scene lacks is NaN. None is a cell that it gave: an undecided flag."""
    table: Table = {}
    for name in dict.fromkeys(name for row in rows for name in row):
        cells: list[Any] = [row.get(name, math.nan) for row in rows]
        table[name] = np.array(cells, float) if set(map(type, cells)) <= {int, float} else cells
    return table


def _joined(pieces: list[Table], scenes: int) -> Table:
    """The `_packed` pieces end to end, with NaN throughout a piece that lacks a column."""
    if len(pieces) == 1:
        return pieces[0]
    names = dict.fromkeys(name for piece in pieces for name in piece)
    lengths = (min(SCENES_AT_ONCE, scenes - start) for start in range(0, scenes, SCENES_AT_ONCE))
    blanks = (dict.fromkeys(names, np.full(length, np.nan)) for length in lengths)
    return concatenate(blank | piece for blank, piece in zip(blanks, pieces, strict=True))
