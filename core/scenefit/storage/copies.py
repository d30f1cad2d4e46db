"""The record of the pictures that `match` copied into a folder."""

import contextlib
import filecmp
import json
from pathlib import Path

from scenefit.storage.folder import is_export_name

COPIES = ".scenefit-copies"
"""A JSON file that lists the copies in its folder, each with the way to its original."""


def intact_copies(folder: Path) -> dict[Path, Path]:
    """By copy, its original, for those whose original is still there and the same."""
    with contextlib.suppress(OSError, ValueError, AttributeError, TypeError):  # There is no record that we can read.
        record = json.loads((folder / COPIES).read_text("utf-8"))
        pairs = [(folder / name, folder / to) for name, to in record.items() if is_export_name(name)]
        return {
            copy: original for copy, original in pairs if same_content(copy, original) and not copy.samefile(original)
        }
    return {}


def needless_copies(files: set[Path]) -> set[Path]:
    """Those of some files that are copies of others among them, and so would count twice."""
    folders = {above for folder in {file.parent for file in files} for above in (folder, *folder.parents)}
    copies = {copy: original for folder in folders for copy, original in intact_copies(folder).items() if copy in files}
    real_files = {file.resolve() for file in files} if copies else set()
    return {copy for copy, original in copies.items() if original.resolve() in real_files}


def same_content(first: Path, second: Path) -> bool:
    """Whether two files exist, and hold the same bytes."""
    return first.is_file() and second.is_file() and filecmp.cmp(first, second, shallow=False)
