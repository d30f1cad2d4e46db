"""Puts the result tables together from a store, a piece at a time."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from types import EllipsisType

from scenefit.storage.columns import STANDARD
from scenefit.storage.packing import unpack
from scenefit.storage.store import COLLECTION, Store
from scenefit.tables import Labels, Table, from_rows

USER = ""
"""Stands for the analysis, for the columns that users brought."""
SCENES_A_PIECE = 1000


class Tables:
    """The tables of a finished store. They need no plugin, and memory stays flat."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._added_cache: dict[tuple[str, str], Table] = {}
        self.analyses: list[str] = [analysis["name"] for analysis in store.get("spec")["analyses"]]

    @cached_property
    def lengths(self) -> dict[str, int]:
        """By table, its number of rows. The standard tables come first, even where they are empty."""
        scenes = self._store.count(ok=True) + self._store.count(ok=False)
        return dict.fromkeys(STANDARD, 0) | self._store.table_lengths() | {"scenes": scenes}

    @cached_property
    def scene_columns(self) -> dict[str, dict[str, str]]:
        """For the user and each analysis, the name in `scenes` of each of their columns.

        A name that two analyses give gets each one's name in front. One of the user's that is taken gets `user`.
        """
        own = self._own_columns()
        givers = Counter(column for analysis in self.analyses for column in own[analysis])
        taken = set(STANDARD["scenes"])
        names: dict[str, dict[str, str]] = {owner: {} for owner in own}
        for owner, columns in own.items():
            prefix = f"{owner or 'user'}_"
            for column in columns:
                other_givers = givers[column] if owner == USER else givers[column] - 1
                name = prefix + column if other_givers else column
                while name in taken:
                    name = prefix + name
                taken.add(name)
                names[owner][column] = name
        return names

    def columns(self, table: str, analysis: str | None = None) -> list[str]:
        """The header of a table, or of one analysis's part of it."""
        if table == "scenes":
            return [*STANDARD[table], *(name for names in self._shown(analysis).values() for name in names.values())]
        given = [column for name in self._chosen(analysis) for column in self._store.columns(table, name)]
        return list(dict.fromkeys(["scene", "analysis", *(given or list(STANDARD.get(table, {})))]))

    def pieces(self, table: str, analysis: str | None = None, scene: str | EllipsisType = ...) -> Iterator[Table]:
        """Runs of rows, by analysis and then by scene with the collection first. A piece may lack some columns."""
        only = None if scene is ... else scene
        if table == "scenes":
            rows = self._scene_rows(analysis, only)
            while piece := from_rows(islice(rows, SCENES_A_PIECE)):
                yield piece
        else:
            for name in self._chosen(analysis):
                yield from self._analysis_pieces(table, name, only)

    def _analysis_pieces(self, table: str, analysis: str, scene: str | None) -> Iterator[Table]:
        # The columns that `combine` added run through all the scenes' rows, so each scene takes its slice.
        added = {} if scene == COLLECTION else self._added(table, analysis)
        start = self._store.length(table, analysis, before=scene) if added and scene else 0
        only = {} if scene is None else {"scene": scene}
        for part in self._store.parts(kind="rows", name=table, analysis=analysis, **only):
            piece: Table = {"scene": [part.scene or None] * part.length, "analysis": [analysis] * part.length}
            piece |= unpack(part.data)
            if part.scene != COLLECTION:
                piece |= {column: cells[start : start + part.length] for column, cells in added.items()}
                start += part.length
            yield piece

    def _scene_rows(self, analysis: str | None, only: str | None) -> Iterator[Labels]:
        shown = self._shown(analysis)
        added = {owner: self._added("scenes", owner) for owner in shown}
        position = self._store.position(only) if only and any(added.values()) else 0
        for scene, ok, cells in self._store.scenes(name=only):
            row = {"scene": scene, "status": "ok" if ok else "failed", **cells["core"]}
            for owner, names in shown.items():
                own = cells["user"] if owner == USER else cells["analyses"].get(owner, {})
                if ok:
                    own |= {column: values[position] for column, values in added[owner].items()}
                row |= {names[column]: cell for column, cell in own.items()}
            position += ok
            yield row

    def _own_columns(self) -> dict[str, list[str]]:
        """For each analysis and then the user, the columns of `scenes` as they named them."""
        own: dict[str, dict[str, object]] = {owner: {} for owner in (*self.analyses, USER)}
        for _, _, cells in self._store.scenes():
            for owner, columns in {**cells["analyses"], USER: cells["user"]}.items():
                own[owner] |= columns
        for analysis in self.analyses:
            own[analysis] |= dict.fromkeys(self._store.columns("scenes", analysis))
        return {owner: list(columns) for owner, columns in own.items()}

    def _shown(self, analysis: str | None) -> dict[str, dict[str, str]]:
        """The columns of `scenes`: all of them, or the user's and one analysis's under its own names."""
        names = self.scene_columns
        if analysis is None:
            return {owner: names[owner] for owner in (USER, *self.analyses)}
        own = {column: name if column in STANDARD["scenes"] else column for column, name in names[analysis].items()}
        return {USER: names[USER], analysis: own}

    def _chosen(self, analysis: str | None) -> list[str]:
        return self.analyses if analysis is None else [analysis]

    def _added(self, table: str, analysis: str) -> Table:
        """The columns that an analysis's `combine` added to a table."""
        if (table, analysis) not in self._added_cache:
            parts = list(self._store.parts(kind="added", name=table, analysis=analysis))
            self._added_cache[table, analysis] = unpack(parts[0].data) if parts else {}
        return self._added_cache[table, analysis]
