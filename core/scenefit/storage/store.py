"""The SQLite file that holds everything a run has measured and combined.

It has three tables. ``scenes`` has a row for each scene. ``parts`` has all that is too large for that row, each as one
packed blob. ``meta`` has JSON values by key:

============  ====================================================================================================
spec          The spec with its paths marked; see `scenefit.spec.paths`.
versions      Of scenefit and each plugin.
skipped       How many files were passed over, by kind.
passed_over   By name, why each of them was.
from_python   Whether the scenes were passed from Python, and not listed by the source.
examples      By analysis, the scenes that it wants previews of.
finished      When the scenes were combined, in nanoseconds. It is there only while that result agrees with them.
exported      The value of ``finished`` for which all tables and the report were written.
findings      The report's leading sentences.
doubt         A sentence on scenes whose full scale is in doubt, if there are any.
files         The files in the folder that scenefit wrote, each with its digest.
overwriting   Whether the user's files may be set aside, until the run that was told to overwrite is complete.
to_scrub      Whether the exports still date from format 1, and may hold absolute paths.
============  ====================================================================================================
"""

import atexit
import functools
import json
import re
import sqlite3
import weakref
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from scenefit.errors import SpecError
from scenefit.storage.packing import compressed, pack, pack_cells, unpack_cells
from scenefit.tables import Table

FILE_NAME = "scenefit.sqlite"
FORMAT = 2
"""Every later release must open every earlier format. tests/core/running/stored/ holds a sample of each."""
COLLECTION = ""
"""Stands for the scene, in parts that belong to the whole collection."""
BUSY_SECONDS = 60
"""How long to wait while another process reads or writes."""

PAGE_BYTES = 1024
"""A scene's parts take a few kB each. With SQLite's default of 4096, a sixth of the file would be gaps between them."""

FILE_SETTINGS = f"PRAGMA page_size = {PAGE_BYTES}; PRAGMA auto_vacuum = FULL;"
SCHEMA = f"""
BEGIN;
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE scenes (name TEXT PRIMARY KEY, stamp TEXT, origin TEXT, ok INTEGER, cells BLOB);
CREATE TABLE parts (scene TEXT, analysis TEXT, kind TEXT, name TEXT, length INTEGER, columns TEXT, data BLOB);
CREATE UNIQUE INDEX parts_by_scene ON parts (scene, analysis, kind, name);
CREATE INDEX parts_by_table ON parts (kind, name, analysis, scene, length);
PRAGMA user_version = {FORMAT};
COMMIT;
"""

Kind = Literal["rows", "added", "arrays", "preview", "thumbnail"]
"""Rows of a table; columns that `combine` added to the scenes' rows of a table; arrays; or pictures of a scene."""


class Part(NamedTuple):
    """A row of ``parts``."""

    scene: str
    analysis: str
    kind: Kind
    name: str
    """The table's. Empty for other kinds, which have no length or columns either."""
    length: int
    columns: str
    """A JSON list, so that a table's header can be found without unpacking it."""
    data: bytes

    @classmethod
    def of_table(cls, scene: str, analysis: str, kind: Kind, name: str, table: Table) -> "Part":
        """Check and pack a table that an analysis gave."""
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
        """Pack the arrays that an analysis gave."""
        return cls(scene, analysis, kind, "", 0, "[]", pack({name: np.asarray(item) for name, item in arrays.items()}))

    @classmethod
    def of_thumbnail(cls, scene: str, jpeg: bytes) -> "Part":
        """A scene's thumbnail, which belongs to no analysis."""
        return cls(scene, "", "thumbnail", "", 0, "[]", jpeg)


def _column(name: str, cells: Any) -> Any:
    """A plain numeric array, or else a list."""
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
    cells: bytes
    """Packed: its cells of `scenes`, as {"core": {...}, "user": {...}, "analyses": {name: {...}}}."""
    parts: list[Part]


class Stamp(NamedTuple):
    """What a scene was measured from. Only a run into a folder needs it."""

    digest: str = ""
    """Changes with anything that could change the scene's measurements."""
    origin: str = ""
    """Which scene it is, however it has changed: an `Origin` as text."""


@functools.cache
def _empty_store() -> sqlite3.Connection:
    """A new store to copy. That is far quicker than making its tables, which a run of one picture would notice."""
    database = sqlite3.connect(":memory:", check_same_thread=False)
    database.executescript(SCHEMA)
    atexit.register(database.close)
    return database


class Store:
    """A store in a folder, or in memory. Each write is one transaction, so a killed run leaves whole scenes.

    Parameters
    ----------
    folder : Path or None
        The result folder, or None for a store in memory.
    create : bool
        Whether to make a new store where there is none.
    compress : bool
        Whether to compress what is written. A table of fits then takes a quarter of the room.
    """

    def __init__(self, folder: Path | None, *, create: bool = False, compress: bool = True) -> None:
        self._compress = compress
        if folder and not create and not (folder / FILE_NAME).is_file():
            raise sqlite3.OperationalError("there is no such file")
        # A plain path and not a URI, since SQLite refuses the URI of a Windows network share.
        target = (folder / FILE_NAME).absolute() if folder else ":memory:"
        self._db = sqlite3.connect(target, timeout=BUSY_SECONDS, check_same_thread=False)
        self.close = weakref.finalize(self, self._db.close)
        try:
            self._prepare(folder, create)
        except BaseException:
            self.close()  # Windows can neither rename nor delete an open file.
            raise

    def _prepare(self, folder: Path | None, create: bool) -> None:
        if folder is None:
            _empty_store().backup(self._db)
            return
        self._db.execute("PRAGMA secure_delete = ON")  # Or deleted names and pictures would linger in free pages.
        if self.format > FORMAT:
            raise SpecError(f"{folder} was written by a later scenefit, in format {self.format}; upgrade to open it")
        if self.format == 0 and self._value("SELECT count(*) FROM sqlite_master"):
            raise sqlite3.DatabaseError("it is another program's database")
        if self.format == 0 and create:
            self._db.executescript(FILE_SETTINGS + SCHEMA)

    @property
    def format(self) -> int:
        """The version of the format that the file is in."""
        return int(self._value("PRAGMA user_version"))

    # Reading

    def get(self, key: str, default: Any = None) -> Any:
        """A value of ``meta``."""
        text = self._value("SELECT value FROM meta WHERE key = ?", key)
        return default if text is None else json.loads(text)

    def has(self, scene: str) -> bool:
        """Whether there is a scene of this name, measured or failed."""
        return bool(self._value("SELECT 1 FROM scenes WHERE name = ?", scene))

    def count(self, *, ok: bool) -> int:
        """How many scenes were measured, or how many failed."""
        return int(self._value("SELECT count(*) FROM scenes WHERE ok = ?", ok))

    def stamps(self) -> Iterator[tuple[str, Stamp, bool]]:
        """Each scene's name, stamp and whether it was measured."""
        for name, digest, origin, ok in self._db.execute("SELECT name, stamp, origin, ok FROM scenes"):
            yield name, Stamp(digest, origin), bool(ok)

    def scenes(self, *, ok: bool | None = None, name: str | None = None) -> Iterator[tuple[str, bool, dict[str, Any]]]:
        """Each scene's name, whether it was measured, and its cells, in name order. `ok` and `name` select some."""
        named = "" if name is None else "AND name = :name"
        query = f"SELECT name, ok, cells FROM scenes WHERE ok = coalesce(:ok, ok) {named} ORDER BY name"
        for scene, measured, cells in self._db.execute(query, {"ok": ok, "name": name}):
            yield scene, bool(measured), unpack_cells(cells)

    def position(self, scene: str) -> int:
        """How many measured scenes come before this one in name order."""
        return int(self._value("SELECT count(*) FROM scenes WHERE ok AND name < ?", scene))

    def parts(self, **equal: str) -> Iterator[Part]:
        """The parts whose fields have the given values, in scene-name order."""
        where = " AND ".join(f"{field} = :{field}" for field in equal)
        return map(Part._make, self._db.execute(f"SELECT * FROM parts WHERE {where} ORDER BY scene", equal))

    def table_lengths(self) -> dict[str, int]:
        """By the name of each table that the analyses gave, its number of rows."""
        return dict(self._db.execute("SELECT name, sum(length) FROM parts WHERE kind = 'rows' GROUP BY 1 ORDER BY 1"))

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

    def pictured(self, kind: Kind, analysis: str = "") -> list[str]:
        """The scenes that have a thumbnail, or a preview by an analysis."""
        query = "SELECT scene FROM parts WHERE kind = ? AND name = '' AND analysis = ?"
        return [scene for (scene,) in self._db.execute(query, (kind, analysis))]

    # Writing

    def set(self, **values: Any) -> None:
        """Set values of ``meta``."""
        with self._db:
            self._set(values)

    def clear(self) -> None:
        """Delete everything, which leaves a new store of the current format."""
        with self._db:
            for table in ("meta", "scenes", "parts"):
                self._db.execute(f"DELETE FROM {table}")
        self.raise_format()

    def put(self, outcomes: Iterable[tuple[Outcome, Stamp]]) -> None:
        """Store scenes, in the place of any of the same names."""
        with self._db:
            for outcome, stamp in outcomes:
                row = (outcome.name, *stamp, outcome.ok, self._stored_form(outcome.cells))
                if self._db.execute("SELECT * FROM scenes WHERE name = ?", (outcome.name,)).fetchone() == row:
                    continue  # It failed as it did before.
                self._remove(outcome.name)
                self._db.execute("INSERT INTO scenes VALUES (?, ?, ?, ?, ?)", row)
                self._insert(outcome.parts)

    def amend(self, origins: Mapping[str, str], messages: Mapping[str, str] | None = None, **meta: Any) -> None:
        """Change some scenes' origins, some failed scenes' messages and values of ``meta``, all or none."""
        with self._db:
            self._set(meta)
            for name, origin in origins.items():
                self._db.execute("UPDATE scenes SET origin = ? WHERE name = ?", (origin, name))
            for name, message in (messages or {}).items():
                [(_, _, cells)] = self.scenes(name=name)
                cells["core"]["message"] = message
                self._db.execute("UPDATE scenes SET cells = ? WHERE name = ?", (pack_cells(cells), name))

    def remove(self, names: Iterable[str]) -> None:
        """Delete scenes."""
        with self._db:
            for name in names:
                self._remove(name)

    def put_combined(self, parts: Iterable[Part]) -> None:
        """Replace all that was derived from the whole collection."""
        with self._db:
            self._db.execute("DELETE FROM parts WHERE scene = ?", (COLLECTION,))
            self._insert(parts)

    def add(self, parts: Iterable[Part]) -> None:
        """Add parts to scenes that are stored."""
        with self._db:
            self._insert(parts)

    def keep_pictures(self, scenes: Collection[str], kind: Kind, analysis: str = "") -> None:
        """Delete the thumbnails, or an analysis's previews, of all but these scenes."""
        unwanted = [(scene, analysis, kind) for scene in set(self.pictured(kind, analysis)).difference(scenes)]
        with self._db:
            self._db.executemany("DELETE FROM parts WHERE scene = ? AND analysis = ? AND kind = ?", unwanted)

    def raise_format(self) -> None:
        """Declare the current format. The file is rebuilt first, since format 1 left deleted text in free pages."""
        self._db.executescript(f"PRAGMA auto_vacuum = FULL; VACUUM; PRAGMA user_version = {FORMAT};")

    def _set(self, values: Mapping[str, Any]) -> None:
        rows = [(key, json.dumps(value)) for key, value in values.items()]
        self._db.executemany("REPLACE INTO meta VALUES (?, ?)", rows)

    def _insert(self, parts: Iterable[Part]) -> None:
        # A thumbnail is a JPEG, and is compressed already.
        rows = (
            part if part.kind == "thumbnail" else part._replace(data=self._stored_form(part.data)) for part in parts
        )
        self._db.executemany("INSERT INTO parts VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def _stored_form(self, packed: bytes) -> bytes:
        return compressed(packed) if self._compress else packed

    def _remove(self, name: str) -> None:
        self._db.execute("DELETE FROM meta WHERE key = 'finished'")
        self._db.execute("DELETE FROM scenes WHERE name = ?", (name,))
        self._db.execute("DELETE FROM parts WHERE scene = ?", (name,))

    def _value(self, query: str, *arguments: Any) -> Any:
        row = self._db.execute(query, arguments).fetchone()
        return None if row is None else row[0]
