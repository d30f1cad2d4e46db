"""Image files, folders and patterns."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, cast

from pydantic import Field

from scenefit import Entry, Listing
from scenefit.interfaces.component import SpecPath
from scenefit_builtins.sources import formats, listing
from scenefit_builtins.sources.pictures import ViewedPictures


class Images(ViewedPictures):
    """Image files, folders at any depth, and patterns such as photos/*.jpg.

    A scene's name is its path below the inputs' common parent, and its group is its folder. Each page of a multi-page
    TIFF is a scene.
    """

    type: Literal["images"] = "images"
    paths: tuple[SpecPath, ...] = Field((), description="Files, folders and patterns.")
    variable: str | None = Field(
        None, max_length=255, description="The variable of a .mat file, or the EXR layer, where there are several."
    )

    def scan(self) -> Listing:
        found = listing.find(self.paths)
        entries: list[Entry] = []
        for name, path in found.files.items():
            if listing.extension(name) in formats.EXTENSIONS:
                entries.extend(_entries(name, Path(path)))
            else:
                found.skip(name)
        if not entries:
            cure = 'to read a CSV file that lists them, pass --source manifest (source="manifest" in Python)'
            raise found.nothing("images", cure if found.skipped[".csv"] else "")
        return Listing(entries, found.skipped)

    def read(self, entry: Entry) -> dict[str, Any]:
        page = cast(int | None, entry.detail.get("page"))
        image = formats.read_image(entry.files[0], page=page, variable=self.variable)
        return {"image": image, "degrees_per_pixel": self.pixel_angle(image.shape[1])}


def _entries(name: str, path: Path) -> Iterator[Entry]:
    group = listing.folder_of(name)
    pages = formats.pages(path) if listing.extension(name) in formats.TIFF_EXTENSIONS else []
    if len(pages) < 2:
        yield Entry(name, group, (path,))
        return
    digits = len(str(len(pages)))
    for number, page in enumerate(pages, 1):
        yield Entry(f"{name}#{number:0{digits}}", group, (path,), {"page": page})
