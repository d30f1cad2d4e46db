"""A manifest's rows, sorted into files, settings and the user's own columns."""

import difflib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from scenefit import SpecError
from scenefit.pixels import WayUp
from scenefit.spreadsheets import BLANK, Spreadsheet, column_key, read_spreadsheet
from scenefit_builtins.sources.depth import Calibration, Encoding
from scenefit_builtins.sources.formats import EXTENSIONS
from scenefit_builtins.sources.listing import absolute, extension
from scenefit_builtins.sources.pictures import ViewedPictures

FILES = ("image", "depth", "reference", "mask")
CALIBRATION = ("fx", "fy", "cx", "cy", "baseline_mm", "doffs")
ENCODING = ("holds", "unit", "divisor", "invalid", "variable", "orientation")
ANGLES = ("degrees_per_pixel", "width_degrees")
FIELDS = {
    **{name: Calibration.model_fields[name] for name in CALIBRATION},
    **{name: ViewedPictures.model_fields[name] for name in (*ANGLES, "white_level")},
    **{f"{role}_{name}": Encoding.model_fields[name] for role in ("depth", "reference") for name in ENCODING},
}
SETTINGS: dict[str, Any] = {
    **{name: Annotated[field.annotation, *field.metadata, ...] for name, field in FIELDS.items()},
    "mask_orientation": WayUp,
    "image_number": Annotated[int, Field(ge=1)],
}
"""The columns that hold a setting for their row, each with the type and bounds of its cells."""

WORDS = ("_holds", "_unit", "_orientation")
"""The endings of the settings that hold a word and not a number."""

MAX_PROBLEMS = 20


@dataclass
class Row:
    """One row of a manifest. `place` names its file and line, for messages."""

    place: str
    scene: str = ""
    group: str | None = None
    files: dict[str, Path] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    columns: dict[str, Any] = field(default_factory=dict)


def read_rows(manifests: Sequence[Path]) -> list[Row]:
    """Raises all that is wrong with the cells at once."""
    rows, problems = [], []
    for path in manifests:
        sheet = read_spreadsheet(path, "image")
        if not sheet.rows:
            raise SpecError(f"{path} has no rows below its header")
        found = [Row(f"{path}, line {line}") for line in sheet.rows]
        for column in range(len(sheet.header)):
            problems += _fill(found, sheet, column, path)
        for row in found:  # A scene's first file must be its image, whatever the order of the columns.
            row.files = {name: row.files[name] for name in FILES if name in row.files}
        problems += [f"{row.place}: it names no image" for row in found if "image" not in row.files]
        rows += found
    refuse(problems)
    return rows


def refuse(problems: list[str]) -> None:
    """Raise the problems as one `SpecError`, if there are any."""
    if problems:
        more = [f"and {len(problems) - MAX_PROBLEMS} more"] if len(problems) > MAX_PROBLEMS else []
        raise SpecError("\n".join(problems[:MAX_PROBLEMS] + more))


def _fill(rows: list[Row], sheet: Spreadsheet, column: int, manifest: Path) -> list[str]:
    """Copy one column into `rows`, and return what is wrong with it."""
    title = sheet.header[column]
    name = column_key(title)
    cells = list(zip(rows, sheet.cells(column), strict=True))
    if name in SETTINGS:
        return _fill_setting(cells, sheet, name)
    if name in FILES:
        for row, cell in cells:
            if cell not in BLANK:
                path = os.path.expanduser(cell.replace("\\", "/"))  # noqa: PTH111
                row.files[name] = absolute(manifest.parent / path)
    elif name in ("scene", "group"):
        for row, cell in cells:
            setattr(row, name, cell)
    elif title or any(cell for _, cell in cells):
        for row, value in zip(rows, sheet.values(column), strict=True):
            row.columns[title or f"column_{column + 1}"] = value
        return _misnamed(sheet, column, manifest)
    return []


def _misnamed(sheet: Spreadsheet, column: int, manifest: Path) -> list[str]:
    """A column of files called `masks` or `depth_path` would pass through, and its files be ignored."""
    title = sheet.header[column]
    absent = set(FILES).difference(map(column_key, sheet.header))
    stem = re.sub("_?(path|file|filename|map)s?$", "", column_key(title))
    meant = difflib.get_close_matches(stem, absent, n=1, cutoff=0.8)
    if meant and any(extension(cell) in EXTENSIONS for cell in sheet.cells(column)):
        return [f"{manifest}: the files under {title!r} would be ignored; call that column {meant[0]!r}"]
    return []


def _fill_setting(cells: list[tuple[Row, str]], sheet: Spreadsheet, name: str) -> list[str]:
    adapter = TypeAdapter(SETTINGS[name])
    problems = []
    for row, cell in cells:
        if cell in BLANK:
            continue
        try:
            text = column_key(cell) if name.endswith(WORDS) else sheet.number(cell)
            row.settings[name] = adapter.validate_python(text)
        except ValidationError as error:
            problems.append(f"{row.place}: {name} is {cell!r}. {error.errors()[0]['msg']}")
        except ValueError as error:
            problems.append(f"{row.place}: {name} {error}")
    return problems
