"""A scene for each page of a TIFF file and each frame of a film."""

from collections.abc import Iterator
from pathlib import Path

from scenefit import Entry
from scenefit.tables import Cell
from scenefit_builtins.sources.formats import Part

FRAME_DIGITS = 6
"""Enough for nine hours at 30 frames a second. With a fixed width, a film that grows keeps its frames' names."""


def split(whole: Entry, parts: list[Part]) -> Iterator[Entry]:
    """An entry for each part of a file, named as in `film.mp4#000001` so that the names sort in order."""
    if not parts[0].address:
        yield whole
        return
    digits = len(str(len(parts)))
    if parts[0].time is not None:
        digits = max(digits, FRAME_DIGITS)
    for number, part in enumerate(parts, 1):
        yield of_part(whole, part, f"{whole.name}#{number:0{digits}}", film=whole.name)


def of_part(whole: Entry, part: Part, name: str, film: str) -> Entry:
    """The entry of one part. A frame gets the columns `film` and `time`, and a user's own `time` moves aside."""
    columns = dict(whole.columns)
    if part.time is not None:
        if "time" in columns:
            columns["manifest_time"] = columns["time"]
        columns |= {"film": columns.get("film") or film, "time": part.time}
    return Entry(name, whole.group, whole.files, {**whole.detail, **part.address}, columns)


def manifest_cells(entry: Entry) -> dict[str, Path | Cell]:
    """The cells that pick an entry's page or frame in a manifest."""
    return {"image_number": entry.detail["number"]} if "number" in entry.detail else {}
