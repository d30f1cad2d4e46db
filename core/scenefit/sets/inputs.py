"""What `compare` and `match` read: a result folder, a CSV or Excel table, or a DataFrame."""

import contextlib
import os
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from scenefit.errors import ScenefitError, SpecError
from scenefit.interfaces.presenting import Column
from scenefit.interfaces.source import Entry, Source
from scenefit.results import Results, load
from scenefit.spreadsheets import BLANK, column_key, read_spreadsheet
from scenefit.stats.clusters import FILM
from scenefit.storage.columns import STANDARD
from scenefit.storage.descriptions import describe
from scenefit.storage.store import FILE_NAME
from scenefit.tables import Array, Cell

InputLike: TypeAlias = Results | pd.DataFrame | str | os.PathLike[str]
ManifestRow: TypeAlias = Mapping[str, Path | Cell]

PAIR = "pair"
"""The column by which a source, or a user, links scenes of different sets."""
FILE_COLUMNS = ("image", "mask", "depth")
"""The columns in which a manifest names a scene's files."""
PART_OF_FILE = "image_number"
"""The column with which a manifest picks one page or frame from a file that holds many."""
SPECIAL_COLUMNS = ("scene", "group", PAIR, FILM, *FILE_COLUMNS)
"""In a table, these are known whatever their case."""

MEASURED_PRECISION = 1e-6
"""Relative. Filters work in single precision, and so can set apart values that are equal in truth."""
STATED_PRECISION = 1e-12
"""Relative. The user's own numbers are taken as exact, but for the rounding of double precision."""


@dataclass(frozen=True)
class Statistic:
    """A column of numbers by which sets are judged.

    Parameters
    ----------
    name : str
        Of the column.
    label : str
        The quantity in words.
    unit : str
        Empty for a pure number.
    positive : bool
        Whether it is declared to be above zero, so that it may be compared in logs.
    measured : bool
        Whether scenefit measured it. If not, it is the user's own.
    """

    name: str
    label: str
    unit: str = ""
    positive: bool = False
    measured: bool = False

    @property
    def precision(self) -> float:
        """Values that differ by less than this share count as equal."""
        return MEASURED_PRECISION if self.measured else STATED_PRECISION


class Input(ABC):
    """Scenes with their statistics.

    Attributes
    ----------
    scenes : pandas.DataFrame
        A row a scene, indexed from zero. It has at least the columns ``scene`` and ``group``.
    path : Path or None
        The folder or file that it was read from, in full.
    """

    scenes: pd.DataFrame
    path: Path | None

    @property
    def failed(self) -> Array:
        """Which scenes could not be measured."""
        if not self.is_scenes_table:
            return np.zeros(len(self.scenes), bool)
        return (self.scenes["status"] == "failed").to_numpy(bool)

    @property
    def is_scenes_table(self) -> bool:
        """Whether scenefit wrote these rows, so that columns such as ``status`` mean what they do in ``scenes``."""
        return {"status", "message", "width", "height"} <= set(self.scenes)

    def numbers(self, column: str) -> Array | None:
        """A column as floats, with NaN where it is empty or absent. None if it holds text."""
        if column not in self.scenes:
            return np.full(len(self.scenes), np.nan)
        cells = self.scenes[column]
        if cells.dtype.kind in "biuf":
            return cells.to_numpy(float, na_value=np.nan)
        # Users' own columns may be text, so that "001" stays as it was typed.
        cells = cells.astype(object)
        blank = cells.isna() | cells.isin(BLANK)
        numbers = pd.to_numeric(cells.mask(blank), errors="coerce")
        return numbers.to_numpy(float) if (numbers.notna() | blank).all() else None

    def statistic(self, column: str) -> Statistic:
        """Say what a column holds."""
        return Statistic(column, column.replace("_", " "))

    @abstractmethod
    def main_columns(self) -> list[str]:
        """The columns that are worth comparing by default, if they hold numbers."""

    @abstractmethod
    def manifest_row(self, position: int) -> ManifestRow:
        """The cells with which a manifest would give a scene again. Empty if its files are not known."""


class RunInput(Input):
    """The results of a run."""

    def __init__(self, results: Results) -> None:
        self.results, self.scenes, self.path = results, results.scenes, results.folder

    def statistic(self, column: str) -> Statistic:
        if (described := self._described.get(column)) is None:
            return super().statistic(column)
        return Statistic(column, described.label, described.unit, described.kind == "positive", measured=True)

    def main_columns(self) -> list[str]:
        return [name for name, column in self._described.items() if column.main and column.is_numeric]

    def manifest_row(self, position: int) -> ManifestRow:
        return self.manifest_rows.get(self.scenes["scene"].iloc[position], {})

    @cached_property
    def _described(self) -> dict[str, Column]:
        """By their names in ``scenes``, the columns of all analyses."""
        described: dict[str, Column] = {}
        for analysis in self.results.spec["analyses"]:
            names = self.results.scene_columns(analysis["name"])
            columns = describe(self.results, analysis["name"])
            described |= {names[own]: column for own, column in columns.items() if own in names}
        return described

    @cached_property
    def manifest_rows(self) -> dict[str, ManifestRow]:
        """By scene, for those that the run's source still lists."""
        try:
            source = self.results.source
            if source is None:
                return {}
            return {entry.name: _manifest_row(source, entry) for entry in source.scan().entries}
        except (ScenefitError, OSError):  # The pictures have moved, or came from Python.
            return {}


def _manifest_row(source: Source, entry: Entry) -> ManifestRow:
    """With the user's own columns. A frame gets its film and time again when the manifest is read."""
    row = source.manifest_row(entry)
    derived = (FILM, "time") if PART_OF_FILE in row and FILM in entry.columns else ()
    return row | {name: cell for name, cell in entry.columns.items() if name not in derived}


class TableInput(Input):
    """The user's own table. Its rows are named by ``scene``, or else by its index."""

    def __init__(self, table: pd.DataFrame, path: Path | None = None) -> None:
        self.path = path
        scenes = table.rename(columns=_known_title)
        if repeated := scenes.columns[scenes.columns.duplicated()].tolist():
            raise SpecError(f"the table has more than one column called {repeated[0]!r}; rename or remove one")
        # A named index, such as one of group and picture, serves as columns too.
        for level, name in enumerate(table.index.names):
            if name is not None and _known_title(name) not in scenes:
                scenes[_known_title(name)] = table.index.get_level_values(level)
        self._index_columns = [_known_title(name) for name in table.index.names if name is not None]
        if "scene" not in scenes:
            scenes["scene"] = table.index.to_flat_index()
        scenes["group"] = as_labels(scenes["group"]) if "group" in scenes else ""
        self.scenes = scenes.reset_index(drop=True)

    def main_columns(self) -> list[str]:
        other = {"scene", "group", PAIR, FILM, *self._index_columns}
        if self.is_scenes_table:
            other |= set(STANDARD["scenes"])
        if FILM in self.scenes:
            other.add("time")
        # pandas calls a column "Unnamed: 0" where an index was saved without a title.
        titled = [name for name in self.scenes if name and not name.startswith("Unnamed: ")]
        other |= set(self.scenes.select_dtypes(["bool", "category", "datetime", "datetimetz"]))
        return [name for name in titled if name not in other]

    def manifest_row(self, position: int) -> ManifestRow:
        row = self.scenes.iloc[position]
        folder = self.path.parent if self.path else Path.cwd()
        cells = {"image": row["scene"]} | {name: row[name] for name in FILE_COLUMNS if name in row}
        # Manifests that were typed on Windows have backslashes.
        named = {name: str(cell).replace("\\", "/") for name, cell in cells.items() if isinstance(cell, str | Path)}
        files = {name: folder / cell for name, cell in named.items() if os.path.isfile(folder / cell)}  # noqa: PTH113
        return files if "image" in files else {}


class SpreadsheetInput(TableInput):
    """A CSV or Excel file. Its rows are named by ``scene``, by ``image``, or by a first column that can name them."""

    def __init__(self, path: Path) -> None:
        self._sheet = read_spreadsheet(path)
        if not self._sheet.rows:
            raise SpecError(f"{path} has no rows below its header")
        self._numbers = cache(self._sheet.numbers)  # Each set asks for each column, and parsing is slow.
        self._positions = {_known_title(title): at for at, title in enumerate(self._sheet.header) if title}
        table = pd.DataFrame({title: list(self._sheet.values(at)) for title, at in self._positions.items()})
        table.index = pd.Index(self._row_names())
        super().__init__(table, path.absolute())

    def numbers(self, column: str) -> Array | None:
        if column not in self._positions:
            return super().numbers(column)
        # The reader knows the file's decimal mark, and refuses a number that can be read in two ways.
        numbers = self._numbers(self._positions[column])
        return None if numbers is None else np.array(numbers)

    def _row_names(self) -> list[str]:
        if "image" in self._positions and self._numbers(self._positions["image"]) is None:
            return self._sheet.cells(self._positions["image"])
        first = self._sheet.cells(0)
        can_name = len(set(first)) == len(first) and (not self._sheet.header[0] or self._numbers(0) is None)
        return first if can_name else [f"row {number}" for number in range(1, len(first) + 1)]


class EditedScenesInput(SpreadsheetInput):
    """A copy of ``scenes.csv`` in its run's folder, perhaps with more columns. The run knows files and statistics."""

    def __init__(self, path: Path, run: RunInput) -> None:
        super().__init__(path)
        self._run = run

    def statistic(self, column: str) -> Statistic:
        return self._run.statistic(column)

    def main_columns(self) -> list[str]:
        main = self._run.main_columns()
        return [name for name in super().main_columns() if name in main or name not in self._run.scenes]

    def manifest_row(self, position: int) -> ManifestRow:
        return self._run.manifest_rows.get(str(self.scenes["scene"].iloc[position])) or super().manifest_row(position)


def open_input(given: InputLike) -> Input:
    """Read whatever the user gave."""
    if isinstance(given, Results):
        return RunInput(given)
    if isinstance(given, pd.DataFrame):
        return TableInput(given)
    if not isinstance(given, str | os.PathLike):
        raise SpecError(f"expected a result folder, Results, a table's file or a DataFrame, not {type(given).__name__}")
    path = Path(given).expanduser()
    if not path.exists():
        raise SpecError(f"there is no result folder or table {given}")
    if path.name == FILE_NAME:
        path = path.parent
    if path.is_dir():
        return RunInput(load(path))
    table = SpreadsheetInput(path)
    if table.is_scenes_table:
        with contextlib.suppress(SpecError):  # It lies in no finished result folder.
            return EditedScenesInput(path, RunInput(load(path.parent)))
    return table


def as_label(cell: Any) -> str:
    """A cell as the name of a group or unit, which is empty for a missing one.

    Examples
    --------
    >>> as_label("faces "), as_label(2.0), as_label(float("nan"))
    ('faces', '2', '')
    """
    if pd.isna(cell) is True:
        return ""
    # pandas turns a column of whole numbers into floats as soon as one cell is empty.
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    # macOS stores the é of a folder's name as two characters, and a keyboard types it as one.
    return unicodedata.normalize("NFC", str(cell).strip())


def as_labels(cells: pd.Series) -> list[str]:
    """A column as labels."""
    return [as_label(cell) for cell in cells.tolist()]


def _known_title(title: Any) -> str:
    return column_key(str(title)) if column_key(str(title)) in SPECIAL_COLUMNS else str(title)
