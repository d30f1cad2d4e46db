"""Reads the tables, arrays and pictures of a finished run."""

import contextlib
import os
import sqlite3
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from types import EllipsisType
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from scenefit.errors import ScenefitError, SpecError, suggestion
from scenefit.interfaces.analysis import Analysis
from scenefit.interfaces.source import Entry, Source
from scenefit.spec.differences import spec_digest
from scenefit.spec.experiment import Experiment, resolve, resolve_source
from scenefit.spec.paths import Ways
from scenefit.storage import format_1
from scenefit.storage.assembly import Tables
from scenefit.storage.columns import STANDARD
from scenefit.storage.packing import unpack
from scenefit.storage.store import COLLECTION, FILE_NAME, Store
from scenefit.tables import Array, Table, concatenate, length
from scenefit.thumbnails import THUMBNAIL_SIZE, jpeg_thumbnail

if TYPE_CHECKING:
    import pandas as pd


class StoredResults:
    """All of `scenefit.Results` but its drawing. Each table is loaded on first use.

    Wherever an `analysis` is asked for, give its name or the analysis itself.
    """

    def __init__(
        self,
        store: Store,
        folder: Path | None = None,
        experiment: Experiment | None = None,
        store_previews: Callable[[], None] | None = None,
    ) -> None:
        self.folder = folder
        """The result folder, or None if the results are only in memory."""
        self.spec: dict[str, Any] = _absolute_spec(store, folder)
        """The spec with every default filled in, as plain JSON data. Its paths are absolute."""
        self.versions: dict[str, str] = store.get("versions")
        """Of scenefit and each plugin, by package."""
        self.skipped: dict[str, int] = store.get("skipped")
        """How many files were passed over, by extension."""
        self.passed_over: dict[str, str] = store.get("passed_over", {})
        """By name, why each of them was. Empty if the source, or the release that ran it, only counted them."""
        self.from_python: bool = store.get("from_python", self.spec["source"] is None)
        """Whether the scenes were passed from Python. A source then read no files, and only applied its settings."""
        self._opened, self._finished, self._experiment = store, store.get("finished"), experiment
        self._assembled, self._store_previews = Tables(store), store_previews

    def __repr__(self) -> str:
        ok, failed = self._store.count(ok=True), self._store.count(ok=False)
        where = f", in {self.folder}" if self.folder else ""
        return f"Results({ok} measured, {failed} failed; {', '.join(self._tables.analyses)}{where})"

    @classmethod
    def open(cls, folder: str | os.PathLike[str]) -> Self:
        """Open a result folder, as `scenefit.load` does."""
        path = Path(folder).expanduser().absolute()
        if not (path / FILE_NAME).is_file():
            inner = ", ".join(sorted(str(Path(folder, file.parent.name)) for file in path.glob(f"*/{FILE_NAME}")))
            hint = f". Try {inner}" if inner else ""
            raise SpecError(f"{folder} is not a result folder: it has no {FILE_NAME}{hint}")
        try:
            store = Store(path)
            if store.get("finished") is None:
                raise SpecError(f"the run in {folder} has not finished; if it was stopped, run it again to resume")
            return cls(store, path)
        except sqlite3.DatabaseError as error:
            raise SpecError(f"cannot read {Path(folder, FILE_NAME)}: {error}") from None

    @property
    def finished(self) -> datetime:
        """When the run finished, in this machine's time zone."""
        return datetime.fromtimestamp(self._finished / 1e9, UTC).astimezone()

    @property
    def inputs(self) -> list[str]:
        """The files, folders and patterns that were read, without the folders above them. Empty if there were none."""
        paths = [Path(path) for path in (self.spec["source"] or {}).get("paths", ())]
        # A pattern such as *.jpg says little without its folder.
        names = (f"{path.parent.name}/{path.name}" if "*" in path.name else path.name for path in paths)
        return list(dict.fromkeys(names))

    @property
    def analyses(self) -> list[str]:
        """The names of the analyses."""
        return list(self._assembled.analyses)

    @property
    def experiment(self) -> Experiment:
        """The spec as objects. Unlike the tables, it needs the plugins that it names."""
        self._experiment = self._experiment or resolve(self.spec)
        return self._experiment

    @cached_property
    def source(self) -> Source | None:
        """What read the scenes, or None if they came from Python. It needs no plugin but its own."""
        if self.from_python or self.spec["source"] is None:
            return None
        return self._experiment.source if self._experiment else resolve_source(self.spec["source"], [])

    @property
    def digest(self) -> str:
        """Tells the spec from others. It leaves out the description and the source's paths."""
        return spec_digest(self.spec)

    @cached_property
    def scenes(self) -> "pd.DataFrame":
        """One row a scene."""
        return self.table("scenes")

    @cached_property
    def fits(self) -> "pd.DataFrame":
        """One row for each scene (or the collection), analysis, set of labels and distribution."""
        return self.table("fits")

    @cached_property
    def curves(self) -> "pd.DataFrame":
        """One row for each bin of a binned-means curve."""
        return self.table("curves")

    @cached_property
    def summary(self) -> "pd.DataFrame":
        """One row for each figure about the collection or a group."""
        return self.table("summary")

    @property
    def tables(self) -> list[str]:
        """The names that `table` takes."""
        return list(self._tables.lengths)

    @property
    def failures(self) -> dict[str, str]:
        """By scene, why it failed."""
        return {name: cells["core"]["message"] for name, _, cells in self._store.scenes(ok=False)}

    def has_rows(self, table: str) -> bool:
        """Whether a table has any rows. Only then is it written as CSV."""
        return bool(self._tables.lengths.get(table))

    def scene_columns(self, analysis: str | Analysis) -> dict[str, str]:
        """An analysis's columns, each with its name in `scenes`. That differs where two analyses give the same name."""
        return dict(self._tables.scene_columns[self._name(analysis)])

    def table(
        self, name: str, analysis: str | Analysis | None = None, scene: str | EllipsisType | None = ...
    ) -> "pd.DataFrame":
        """Load one of `tables`, or a part of it.

        Parameters
        ----------
        name : str
            The table's.
        analysis : str or Analysis, optional
            Only its rows. For `scenes` this picks columns instead, and they keep the names that it gave them.
        scene : str or None, optional
            Only one scene's rows or, if None, the collection's. Both are quick however long the table is.

        Returns
        -------
        pandas.DataFrame
            Empty if nothing gave it rows.
        """
        import pandas as pd

        table = self.cells(name, analysis, scene)
        if name == "scenes":
            columns = self._tables.columns(name, None if analysis is None else self._name(analysis))
        else:
            columns = list(table) or list(STANDARD.get(name, ["scene", "analysis"]))
        empty = [None] * length(table)
        return pd.DataFrame({column: _typed(column, table.get(column, empty)) for column in columns})

    def cells(self, name: str, analysis: str | Analysis | None = None, scene: str | EllipsisType | None = ...) -> Table:
        """Load what `table` does as a plain dict of columns, which is much quicker for one scene's rows.

        Parameters
        ----------
        name, analysis, scene
            As for `table`.

        Returns
        -------
        dict of str to list or ndarray
            It has no columns if there are no rows.
        """
        if name not in self._tables.lengths:
            raise SpecError(f"these results have no table {name!r}; {suggestion(name, self._tables.lengths)}")
        analysis = None if analysis is None else self._name(analysis)
        return concatenate(self._tables.pieces(name, analysis, ... if scene is ... else self._scene(scene)))

    def arrays(self, analysis: str | Analysis, scene: str | None = None) -> dict[str, Array]:
        """Load the arrays that an analysis kept.

        Parameters
        ----------
        analysis : str or Analysis
        scene : str, optional
            By default, the arrays are those of the whole collection.

        Returns
        -------
        dict of str to ndarray
        """
        parts = list(self._store.parts(kind="arrays", name="", analysis=self._name(analysis), scene=self._scene(scene)))
        return unpack(parts[0].data) if parts else {}

    def previews(self, analysis: str | Analysis) -> dict[str, dict[str, Array]]:
        """Load the small pictures of an analysis's examples.

        Parameters
        ----------
        analysis : str or Analysis

        Returns
        -------
        dict of str to dict
            By scene, in the order in which the analysis named them, what its `preview` gave. Empty if the spec says
            ``"pictures": false``. Of a generator's scenes, only the first two dozen can be among them.
        """
        name = self._name(analysis)
        pending, self._store_previews = self._store_previews, None
        if pending:
            pending()
        found = {part.scene: unpack(part.data) for part in self._store.parts(kind="preview", name="", analysis=name)}
        return {scene: found[scene] for scene in self._store.get("examples").get(name, ()) if scene in found}

    def thumbnail(self, scene: str) -> bytes | None:
        """Get a small picture of a scene.

        A result folder holds one of each scene in runs of up to 2,000, and beyond that of the extremes and a sample.

        Parameters
        ----------
        scene : str
            Its name in `scenes`.

        Returns
        -------
        bytes or None
            A JPEG file, at most 160 pixels each way. None if there is no picture.
        """
        stored = next(self._store.parts(kind="thumbnail", name="", analysis="", scene=self._scene(scene)), None)
        if stored:
            return stored.data
        return None if self.folder else self._read_again(scene, THUMBNAIL_SIZE)

    def picture(self, scene: str, size: int = 640) -> bytes | None:
        """Get a picture of any scene, by reading its file again. If that is out of reach, get its `thumbnail`.

        Parameters
        ----------
        scene : str
            Its name in `scenes`.
        size : int
            The longest side, in pixels, at most.

        Returns
        -------
        bytes or None
            A JPEG file. None if there is no picture, or if the spec says ``"pictures": false``.
        """
        return self._read_again(self._scene(scene), size) or self.thumbnail(scene)

    def scene_name(self, scene: str | os.PathLike[str]) -> str:
        """Find a scene's name in `scenes` from that name, or from a path that ends in it."""
        parts = Path(scene).parts
        endings = [str(scene), *("/".join(parts[start:]) for start in range(len(parts)))]
        return self._scene(next(filter(self._store.has, endings), str(scene)))

    def files(self, scene: str) -> tuple[Path, ...]:
        """The files that a scene was read from, with its image first. Empty if it had none or they are out of reach."""
        entry = self._entries.get(self._scene(scene))
        return entry.files if entry else ()

    def _read_again(self, scene: str, size: int) -> bytes | None:
        if not self.spec.get("pictures", True) or scene not in self._entries:
            return None
        assert self.source is not None
        try:
            return jpeg_thumbnail(self.source.load(self._entries[scene]), size)
        except (ScenefitError, OSError, ValueError):
            return None

    @cached_property
    def _entries(self) -> dict[str, Entry]:
        """The scenes that the source lists now, by name."""
        with contextlib.suppress(ScenefitError, OSError):  # The files, or the plugin that reads them, are away.
            if self.source:
                return {entry.name: entry for entry in self.source.scan().entries}
        return {}

    @property
    def _store(self) -> Store:
        self._check_unchanged()
        return self._opened

    @property
    def _tables(self) -> Tables:
        self._check_unchanged()
        return self._assembled

    def _check_unchanged(self) -> None:
        if self.folder and self._opened.get("finished") != self._finished:
            raise ScenefitError(f"another run has changed {self.folder} since these results were opened; load it again")

    def _scene(self, scene: str | None) -> str:
        if scene is not None and not self._store.has(scene):
            names = (name for name, _, _ in self._store.stamps())
            raise SpecError(f"these results have no scene {scene!r}; {suggestion(str(scene), names)}")
        return scene or COLLECTION

    def _name(self, analysis: str | Analysis) -> str:
        name = analysis if isinstance(analysis, str) else analysis.name
        if name not in self._assembled.analyses:
            raise SpecError(f"these results have no analysis {name!r}; {suggestion(name, self._assembled.analyses)}")
        return name


def _absolute_spec(store: Store, folder: Path | None) -> dict[str, Any]:
    if folder is None:
        return dict(store.get("spec"))
    ways = Ways(folder)
    return ways.absolute_spec(format_1.marked_spec(store, ways) if store.format == 1 else store.get("spec"))


def _typed(name: str, cells: list[Any] | Array) -> Any:
    """A DataFrame's column, whose dtype does not depend on whether it happens to have empty cells."""
    import pandas as pd

    if isinstance(cells, np.ndarray):
        if name != "accepted":
            return cells
        cells = cells.tolist()
    kinds = set(map(type, cells))
    if float in kinds and all(cell != cell for cell in cells if type(cell) is float):  # NaN is only an empty cell.
        kinds = kinds - {float} | {type(None)}
    has_gaps, kinds = type(None) in kinds, kinds - {type(None)}
    if (name == "accepted" and str not in kinds) or (kinds == {bool} and has_gaps):
        return pd.array(np.array(cells, object), dtype="boolean")
    if not kinds and name in ("scene", "analysis"):
        return np.array(cells, object)
    return np.array(cells, float) if kinds <= {float} else cells
