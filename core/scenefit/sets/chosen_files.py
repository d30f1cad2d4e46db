"""Hands over the scenes that `match` chose: as a manifest, and as copies in a folder for each set."""

import json
import os
import re
import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from scenefit.errors import ScenefitError, SpecError
from scenefit.sets.inputs import PART_OF_FILE, ManifestRow
from scenefit.sets.scene_set import SceneSet
from scenefit.spec.paths import way
from scenefit.storage.copies import COPIES, intact_copies, same_content
from scenefit.text import count_of

NOT_IN_FILE_NAMES = re.compile(r'[<>:"/\\|?*\x00-\x1f]')
"""On Windows, which allows the least."""


class ChosenFiles:
    """The files of the chosen scenes. Whatever stands in the way of copying them is refused at once.

    Parameters
    ----------
    sets : sequence of SceneSet
        The chosen scenes.
    folder : Path
        Where the manifest will be.
    copy : bool
        Whether the pictures are to be copied there.
    """

    def __init__(self, sets: Sequence[SceneSet], folder: Path, copy: bool) -> None:
        self._sets, self._folder = sets, folder.absolute()
        self._rows = [[each.input.manifest_row(position) for position in each.positions] for each in sets]
        self._earlier_copies = intact_copies(self._folder)
        self._copies = self._plan_copies() if copy else {}
        """By set and original, where its copy goes."""

    def manifest(self) -> pd.DataFrame:
        """A row a scene, with paths that lead from the folder. Where a file is not known, its name has to do."""
        uses = Counter(name for each in self._sets for name in each.labels("scene"))
        names_clash = max(uses.values()) > 1
        table = []
        for scene_set, rows in zip(self._sets, self._rows, strict=True):
            for scene, row in zip(scene_set.labels("scene"), rows, strict=True):
                name = portable_name(scene, self._folder)
                cells = {column: self._cell(scene_set.name, cell) for column, cell in row.items()}
                unique_name = f"{scene_set.name}/{name}" if names_clash else name
                table.append({"image": name, "scene": unique_name, "group": scene_set.name} | cells)
        return pd.DataFrame(table, dtype=object)

    def update_copies(self) -> None:
        """Make the copies, and remove those of an earlier choice, which would be taken for part of this one."""
        wanted = {copy: original for (_, original), copy in self._copies.items()}
        in_use = {
            cell.resolve() for rows in self._rows for row in rows for cell in row.values() if isinstance(cell, Path)
        }
        try:
            for copy in self._earlier_copies:
                if copy.resolve() not in in_use:
                    copy.unlink()
            # A file that the user put there first stays the user's, even if it is the same picture.
            new = {copy: original for copy, original in wanted.items() if not copy.exists()}
            record = {copy.relative_to(self._folder).as_posix(): way(new[copy], self._folder) for copy in new}
            if record or self._earlier_copies:
                (self._folder / COPIES).write_text(json.dumps(record, indent=0), "utf-8")
            for copy, original in new.items():
                _copy_whole(original, copy)
        except OSError as error:
            raise ScenefitError(f"cannot copy the chosen files to {self._folder.name}: {error.strerror}") from None

    def _cell(self, set_name: str, cell: object) -> object:
        if not isinstance(cell, Path):
            return cell
        path = way(self._copies.get((set_name, cell), cell), self._folder)
        # A spreadsheet would take a name such as -1.png for a formula.
        return path if path[0].isalnum() or path[0] in "./" else f"./{path}"

    def _plan_copies(self) -> dict[tuple[str, Path], Path]:
        folders = [NOT_IN_FILE_NAMES.sub("_", each.name).strip(". ") or "_" for each in self._sets]
        if len({name.lower() for name in folders}) < len(folders):
            raise SpecError("two sets would be copied to one folder, since their names are too alike; rename one")
        copies = {}
        for scene_set, rows, folder in zip(self._sets, self._rows, folders, strict=True):
            originals = _whole_pictures(scene_set, rows)
            # Subfolders are kept, so that files of one name stay apart and views of one thing stay together.
            parent = os.path.commonpath([original.parent for original in originals])
            for original in originals:
                copy = self._folder / folder / original.relative_to(parent)
                self._refuse_to_replace(copy, original)
                copies[scene_set.name, original] = copy
        return copies

    def _refuse_to_replace(self, copy: Path, original: Path) -> None:
        if copy.resolve() == original.resolve():
            problem = "is the chosen file itself"
        elif os.path.lexists(copy) and copy not in self._earlier_copies and not same_content(copy, original):
            problem = "is another file, and a copy never replaces one"
        else:
            return
        raise SpecError(f"{copy.relative_to(self._folder.parent)} {problem}; choose another folder")


def portable_name(scene: str, folder: Path) -> str:
    """A scene's name or, if that is an absolute path, the way to it from `folder`."""
    return way(Path(scene), folder) if Path(scene).is_absolute() else scene


def _whole_pictures(scene_set: SceneSet, rows: list[ManifestRow]) -> list[Path]:
    """The file of each scene, which must hold no other."""
    pictures, lost = [], []
    for scene, row in zip(scene_set.labels("scene"), rows, strict=True):
        if row.get(PART_OF_FILE) is not None:
            raise SpecError(f"{scene!r} is one page or frame of a file, so it cannot be copied; leave out --copy")
        if isinstance(picture := row.get("image"), Path) and picture.is_file():
            pictures.append(picture)
        else:
            lost.append(scene)
    if lost:
        raise SpecError(
            f"cannot find the files of {count_of(len(lost), 'scene')} of {scene_set.name}, such as {lost[0]!r}. "
            "A run's pictures must be where they were, seen from its folder. A table names them in a column `image`"
        )
    return pictures


def _copy_whole(original: Path, copy: Path) -> None:
    """Leave no half of a picture under its name, even if the disk fills."""
    copy.parent.mkdir(parents=True, exist_ok=True)
    partial = copy.with_name(f".{copy.name}.scenefit-partial")
    try:
        shutil.copyfile(original, partial)
        partial.rename(copy)
    finally:
        partial.unlink(missing_ok=True)
