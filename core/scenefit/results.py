"""What a run gives back, and what `load` reads from a result folder."""

import os
import sqlite3
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from types import EllipsisType
from typing import TYPE_CHECKING, Any

import numpy as np

from scenefit.errors import ScenefitError, SpecError, suggestion
from scenefit.interfaces.analysis import Analysis
from scenefit.running import fingerprint
from scenefit.spec.experiment import Experiment, resolve
from scenefit.storage.assembly import Tables
from scenefit.storage.columns import STANDARD
from scenefit.storage.packing import unpack
from scenefit.storage.store import COLLECTION, FILE_NAME, Store
from scenefit.tables import Array, concatenate, length

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class Results:
    """The tables, arrays and figures of a run. Each is loaded on first use.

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
        self.spec: dict[str, Any] = store.get("spec")
        """The spec with every default filled in, as plain JSON data. Its paths are those of the last run, in full."""
        self.versions: dict[str, str] = store.get("versions")
        """Of scenefit and each plugin, by package."""
        self.skipped: dict[str, int] = store.get("skipped")
        """How many files were passed over, by extension."""
        self._opened, self._finished, self._experiment = store, store.get("finished"), experiment
        self._assembled, self._store_previews = Tables(store), store_previews

    def __repr__(self) -> str:
        ok, failed = self._store.count(ok=True), self._store.count(ok=False)
        where = f", in {self.folder}" if self.folder else ""
        return f"Results({ok} measured, {failed} failed; {', '.join(self._tables.analyses)}{where})"

    def _repr_html_(self) -> str:
        from scenefit.report import results_html

        return results_html(self)

    @property
    def experiment(self) -> Experiment:
        """The spec as objects. Unlike the tables, it needs the plugins that it names."""
        self._experiment = self._experiment or resolve(self.spec)
        return self._experiment

    @property
    def digest(self) -> str:
        """Tells the spec from others. It leaves out the description and the source's paths."""
        return fingerprint.of_spec(self.spec)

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
        return list(self._tables.names)

    @property
    def failures(self) -> dict[str, str]:
        """By scene, why it failed."""
        return {name: cells["core"]["message"] for name, _, cells in self._store.scenes(ok=False)}

    def scene_columns(self, analysis: str | Analysis) -> dict[str, str]:
        """An analysis's columns, each with its name in `scenes`. That differs where two analyses give the same name."""
        return dict(self._tables.scene_columns[self._name(analysis)])

    def table(
        self, name: str, analysis: str | Analysis | None = None, scene: str | EllipsisType | None = ...
    ) -> "pd.DataFrame":
        """One of `tables`, or one analysis's part of it. It is empty if nothing gave it rows.

        `scene` picks one scene's rows or, if None, the collection's; both are quick however long the table is.
        For `scenes`, an `analysis` picks columns instead of rows, and they keep the names that it gave them.
        """
        import pandas as pd

        if name not in self._tables.names:
            raise SpecError(f"these results have no table {name!r}; {suggestion(name, self._tables.names)}")
        analysis = None if analysis is None else self._name(analysis)
        table = concatenate(self._tables.pieces(name, analysis, ... if scene is ... else self._scene(scene)))
        if name == "scenes":
            columns = self._tables.columns(name, analysis)
        else:
            columns = list(table) or list(STANDARD.get(name, ["scene", "analysis"]))
        empty = [None] * length(table)
        return pd.DataFrame({column: _series(column, table.get(column, empty)) for column in columns}, copy=False)

    def arrays(self, analysis: str | Analysis, scene: str | None = None) -> dict[str, Array]:
        """The arrays that an analysis kept of one scene or, by default, made of the collection."""
        parts = list(self._store.parts(kind="arrays", name="", analysis=self._name(analysis), scene=self._scene(scene)))
        return unpack(parts[0].data) if parts else {}

    def previews(self, analysis: str | Analysis) -> dict[str, dict[str, Array]]:
        """By scene, the small pictures of an analysis's examples, in the order in which it named them."""
        name = self._name(analysis)
        pending, self._store_previews = self._store_previews, None
        if pending:
            pending()
        found = {part.scene: unpack(part.data) for part in self._store.parts(kind="preview", name="", analysis=name)}
        return {scene: found[scene] for scene in self._store.get("examples").get(name, ()) if scene in found}

    def figures(self) -> dict[str, "Figure"]:
        """The report's figures, by name."""
        from scenefit.report import figures

        return figures(self)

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


def load(folder: str | os.PathLike[str]) -> Results:
    """Open a result folder. Its tables load without the images, and without the plugins that made them."""
    path = Path(folder).expanduser().absolute()
    if not (path / FILE_NAME).is_file():
        inner = ", ".join(sorted(str(Path(folder, file.parent.name)) for file in path.glob(f"*/{FILE_NAME}")))
        hint = f". Try {inner}" if inner else ""
        raise SpecError(f"{folder} is not a result folder: it has no {FILE_NAME}{hint}")
    try:
        store = Store(path)
        if store.get("finished") is None:
            raise SpecError(f"the run in {folder} has not finished; if it was stopped, run it again to resume")
        return Results(store, path)
    except sqlite3.DatabaseError as error:
        raise SpecError(f"cannot read {Path(folder, FILE_NAME)}: {error}") from None


def _series(name: str, cells: list[Any] | Array) -> "pd.Series":
    """A column whose dtype does not depend on whether it happens to have empty cells."""
    import pandas as pd

    if name == "accepted" and pd.api.types.infer_dtype(cells) != "string":
        return pd.Series(cells, dtype=object).astype("boolean")
    if isinstance(cells, np.ndarray):
        return pd.Series(cells, copy=False)
    column = pd.Series(cells, dtype=object)
    if column.isna().all():
        return column if name in ("scene", "analysis") else column.astype(float)
    if pd.api.types.infer_dtype(column) == "boolean" and column.hasnans:
        return column.astype("boolean")
    return pd.Series(cells)
