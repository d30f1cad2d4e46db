"""The SQLite file that holds everything a run has measured and combined."""

import json
import re
import sqlite3
import weakref
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from scenefit.errors import SpecError
from scenefit.storage.packing import pack
from scenefit.tables import Table

FILE_NAME = "scenefit.sqlite"
FORMAT = 1
"""Every later release must open every earlier format. tests/core/running/stored/ holds a sample of each."""
COLLECTION = ""
"""Stands for the scene, in parts that belong to the whole collection."""

SCHEMA = f"""
BEGIN;
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE scenes (name TEXT PRIMARY KEY, stamp TEXT, origin TEXT, ok INTEGER, cells TEXT);
CREATE TABLE parts (scene TEXT, analysis TEXT, kind TEXT, name TEXT, length INTEGER, columns TEXT, data BLOB);
CREATE UNIQUE INDEX parts_by_scene ON parts (scene, analysis, kind, name);
CREATE INDEX parts_by_table ON parts (kind, name, analysis, scene, length);
PRAGMA user_version = {FORMAT};
COMMIT;
"""

Kind = Literal["rows", "added", "arrays", "preview", "thumbnail"]
"""Rows of a table; columns that `combine` added to the scenes' rows of a table; arrays; or a scene's preview."""


class Part(NamedTuple):
    scene: str
    analysis: str
    kind: Kind
    name: str
    length: int
    columns: str
    data: bytes

    @classmethod
    def of_table(cls, scene: str, analysis: str, kind: Kind, name: str, table: Table) -> "Part":
        if not re.fullmatch(r"\w[\w-]*", name) or (kind == "rows" and name.lower() == "scenes"):
            raise ValueError(f"{name!r} cannot be the name of an analysis's table")
        if reserved := {"scene", "analysis"} & table.keys():
            raise ValueError(f"the table {name!r} has a column {reserved.pop()!r}, which scenefit adds itself")
        columns = {column: _column(column, cells) for column, cells in table.items()}
        lengths = {len(cells) for cells in columns.values()}
        if len(lengths) > 1:
            raise ValueError(f"the columns of the table {name!r} differ in length: {sorted(lengths)}")
        return cls(scene, analysis, kind, name, max(lengths, default=0), json.dumps(list(columns)), pack(columns))

    @classmethod
    def of_arrays(cls, scene: str, analysis: str, kind: Kind, arrays: Mapping[str, Any]) -> "Part":
        return cls(scene, analysis, kind, "", 0, "[]", pack({name: np.asarray(item) for name, item in arrays.items()}))


def _column(name: str, cells: Any) -> Any:
    if isinstance(cells, list):
        return cells
    if np.ndim(cells) != 1:
        raise ValueError(f"the column {name!r} must be a list or a 1-D array, not of shape {np.shape(cells)}")
    if not isinstance(cells, np.ndarray):
        return list(cells)
    return cells if cells.dtype.kind in "biuf" and not np.ma.isMaskedArray(cells) else cells.tolist()


class Outcome(NamedTuple):
    """All that is kept of one scene."""

    name: str
    ok: bool
    cells: str
    """JSON: its cells of `scenes`, as {"core": {...}, "user": {...}, "analyses": {name: {...}}}."""
    parts: list[Part]


class Stamp(NamedTuple):
    digest: str
    """Changes with anything that could change the scene's measurements."""
    origin: str
    """Which scene it is, however it has changed. For a file, its path."""


class Store:
    """A store in a folder, or in memory. Each write is one transaction, so a killed run leaves whole scenes.

    The meta key "finished" is there only while the combined results agree with the scenes.
    """

    def __init__(self, folder: Path | None, *, create: bool = False) -> None:
        mode = "rwc" if create else "rw"
        target = f"{(folder / FILE_NAME).absolute().as_uri()}?mode={mode}" if folder else ":memory:"
        self._db = sqlite3.connect(target, uri=True, timeout=60, check_same_thread=False)
        weakref.finalize(self, self._db.close)
        version = self._value("PRAGMA user_version")
        if version > FORMAT:
            raise SpecError(f"{folder} was written by a later scenefit, in format {version}; upgrade to open it")
        if version == 0 and create:
            self._db.executescript(SCHEMA)

    def get(self, key: str, default: Any = None) -> Any:
        text = self._value("SELECT value FROM meta WHERE key = ?", key)
        return default if text is None else json.loads(text)

    def set(self, **values: Any) -> None:
        with self._db:
            rows = [(key, json.dumps(value)) for key, value in values.items()]
            self._db.executemany("REPLACE INTO meta VALUES (?, ?)", rows)

    def clear(self) -> None:
        with self._db:
            for table in ("meta", "scenes", "parts"):
                self._db.execute(f"DELETE FROM {table}")

    def stamps(self) -> Iterator[tuple[str, Stamp, bool]]:
        """Each scene's name, stamp and whether it was measured."""
        for name, digest, origin, ok in self._db.execute("SELECT name, stamp, origin, ok FROM scenes"):
            yield name, Stamp(digest, origin), bool(ok)

    def put(self, outcomes: Iterable[tuple[Outcome, Stamp]]) -> None:
        with self._db:
            for outcome, stamp in outcomes:
                row = (outcome.name, *stamp, outcome.ok, outcome.cells)
                if self._db.execute("SELECT * FROM scenes WHERE name = ?", row[:1]).fetchone() == row:
                    continue  # It failed as it did before.
                self._remove(outcome.name)
                self._db.execute("INSERT INTO scenes VALUES (?, ?, ?, ?, ?)", row)
                self._insert(outcome.parts)

    def remove(self, names: Iterable[str]) -> None:
        with self._db:
            for name in names:
                self._remove(name)

    def put_combined(self, parts: Iterable[Part]) -> None:
        """Replace all that was derived from the whole collection."""
        with self._db:
            self._db.execute("DELETE FROM parts WHERE scene = ? OR kind = 'preview'", (COLLECTION,))
            self._insert(parts)

    def add(self, parts: Iterable[Part]) -> None:
        with self._db:
            self._insert(parts)

    def keep_thumbnails(self, scenes: Iterable[str]) -> list[str]:
        """Delete the thumbnails of all other scenes, and return those of `scenes` that lack one."""
        stored = {name for (name,) in self._db.execute("SELECT scene FROM parts WHERE kind = 'thumbnail'")}
        with self._db:
            unwanted = [(name,) for name in stored.difference(scenes)]
            self._db.executemany("DELETE FROM parts WHERE kind = 'thumbnail' AND scene = ?", unwanted)
        return [name for name in scenes if name not in stored]

    def has(self, scene: str) -> bool:
        return bool(self._value("SELECT 1 FROM scenes WHERE name = ?", scene))

    def count(self, *, ok: bool) -> int:
        return int(self._value("SELECT count(*) FROM scenes WHERE ok = ?", ok))

    def scenes(self, *, ok: bool | None = None) -> Iterator[tuple[str, bool, dict[str, Any]]]:
        """Each scene's name, whether it was measured, and its cells. In name order."""
        query = "SELECT name, ok, cells FROM scenes WHERE ok = coalesce(?, ok) ORDER BY name"
        for name, measured, cells in self._db.execute(query, (ok,)):
            yield name, bool(measured), json.loads(cells)

    def parts(self, **equal: str) -> Iterator[Part]:
        """The parts whose fields have the given values, in scene-name order."""
        where = " AND ".join(f"{field} = :{field}" for field in equal)
        return map(Part._make, self._db.execute(f"SELECT * FROM parts WHERE {where} ORDER BY scene", equal))

    def table_names(self) -> list[str]:
        return [name for (name,) in self._db.execute("SELECT DISTINCT name FROM parts WHERE kind = 'rows' ORDER BY 1")]

    def columns(self, table: str, analysis: str) -> list[str]:
        """The columns that an analysis gave a table, in order of first appearance."""
        query = "SELECT columns FROM parts WHERE kind = ? AND name = ? AND analysis = ? ORDER BY scene"
        layouts = dict.fromkeys(
            text for kind in ("rows", "added") for (text,) in self._db.execute(query, (kind, table, analysis))
        )
        return list(dict.fromkeys(column for text in layouts for column in json.loads(text)))

    def length(self, table: str, analysis: str, before: str | None = None) -> int:
        """How many rows an analysis gave a table from single scenes, or from those whose name sorts `before`."""
        query = """SELECT total(length) FROM parts WHERE kind = 'rows' AND name = ? AND analysis = ?
                   AND scene > '' AND coalesce(scene < ?, TRUE)"""
        return int(self._value(query, table, analysis, before))

    def _insert(self, parts: Iterable[Part]) -> None:
        self._db.executemany("INSERT INTO parts VALUES (?, ?, ?, ?, ?, ?, ?)", parts)

    def _remove(self, name: str) -> None:
        self._db.execute("DELETE FROM meta WHERE key = 'finished'")
        self._db.execute("DELETE FROM scenes WHERE name = ?", (name,))
        self._db.execute("DELETE FROM parts WHERE scene = ?", (name,))

    def _value(self, query: str, *arguments: Any) -> Any:
        row = self._db.execute(query, arguments).fetchone()
        return row and row[0]
