"""Image files, films, folders and patterns."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from scenefit import Entry, Listing
from scenefit.interfaces.component import SpecPath
from scenefit.tables import Cell
from scenefit_builtins.sources import formats, listing, parts
from scenefit_builtins.sources.pictures import PicturesAndFilms


class Images(PicturesAndFilms):
    """Image files, films, folders at any depth, and patterns such as photos/*.jpg.

    A scene's name is its path below the inputs' common parent, and its group is its folder. Each page of a multi-page
    TIFF is a scene. So is each frame of a film, with the columns `film` and `time`.
    """

    type: Literal["images"] = "images"
    paths: tuple[SpecPath, ...] = Field((), description="Files, folders and patterns.")
    variable: str | None = Field(
        None, max_length=255, description="The variable of a .mat file, or the EXR layer, where there are several."
    )
    films: bool = Field(True, description="Read films too. If false, they are passed over.")

    def scan(self) -> Listing:
        found = listing.find(self.paths)
        extensions = formats.EXTENSIONS if self.films else formats.EXTENSIONS - formats.FILM_EXTENSIONS
        named = set(self.paths)
        entries: list[Entry] = []
        for name, path in found.files.items():
            # Cameras leave a DNG beside each JPEG, and most hold raw data. So one is tried only if it is asked for.
            extension = listing.extension(name)
            if extension in extensions or (extension == ".dng" and Path(path) in named):
                whole = Entry(name, listing.folder_of(name), (Path(path),))
                entries.extend(parts.split(whole, formats.list_parts(whole.files[0], self.frame_rate)))
            else:
                found.skip(path, _why_passed_over(extension))
        if not entries:
            cure = 'to read a table that lists them, pass --source manifest (source="manifest" in Python)'
            raise found.nothing("images", cure if found.skipped[".csv"] or found.skipped[".xlsx"] else "")
        return found.listing(entries)

    def read(self, entry: Entry) -> dict[str, Any]:
        return self.picture_arguments(formats.read_picture(entry.files[0], entry.detail, variable=self.variable))

    def manifest_row(self, entry: Entry) -> dict[str, Path | Cell]:
        return super().manifest_row(entry) | parts.manifest_cells(entry)


def _why_passed_over(extension: str) -> str:
    if extension in formats.FILM_EXTENSIONS:
        return "a film, and the setting films is off"
    if extension == ".dng":
        return "a DNG file, which is tried only if you name it"
    return "not a kind of picture that scenefit reads"
