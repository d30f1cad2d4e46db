"""How a result folder names files: by the way from that folder. A project can then be moved, and no path is given away.

In a *marked* spec each path is such a way, with `MARK` in front. That tells it from other text without the plugins.
"""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from scenefit.privacy import hide_folders, reveal_folders

MARK = "\0"
"""No path has this character."""


def way(path: Path, folder: Path) -> str:
    """The relative path from `folder` to `path`, with forward slashes. Absolute, if they are on different drives."""
    shared = _shared_folder(path, folder.resolve())
    if shared is None:
        return path.as_posix()
    return Path(os.path.relpath(os.path.realpath(shared), folder.resolve()), path.relative_to(shared)).as_posix()


class Ways:
    """Turns absolute paths into what a result folder may store of them, and back."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        # Thousands of files share a few folders.
        self._way_to_folder = functools.cache(self._way_to_folder)  # type: ignore[method-assign]

    def to(self, path: Path) -> str:
        """The way to a file, a folder or a pattern."""
        if path.is_dir() and self._folder.is_relative_to(os.path.realpath(path)):
            return way(path, self._folder)
        return self.to_file(path)

    def to_file(self, path: Path) -> str:
        """The way to what is known to be no folder, which is quicker to find."""
        return (self._way_to_folder(path.parent) / path.name).as_posix()

    def back(self, stored: str) -> Path:
        """The absolute path at the end of a way."""
        return reveal_folders(Path(os.path.normpath(self._folder / stored)))

    def marked_spec(self, experiment: BaseModel) -> dict[str, Any]:
        """An experiment as JSON data, with the marked way to each `SpecPath`."""
        return experiment.model_dump(mode="json", context={"spell": lambda path: MARK + self.to(Path(path))})

    def absolute_spec(self, marked: dict[str, Any]) -> dict[str, Any]:
        """A marked spec with its paths absolute again."""
        return unmarked(marked, lambda stored: str(self.back(stored)))

    def _way_to_folder(self, path: Path) -> Path:
        shared = _shared_folder(path, self._folder)
        # A way that climbs to the root and down again spells out the whole absolute path.
        if shared is None or shared == shared.parent:
            return hide_folders(path)
        return Path(way(path, self._folder))


def unmarked(marked: dict[str, Any], change: Callable[[str], str] = str) -> dict[str, Any]:
    """A marked spec without its marks, and with `change` applied to each way."""
    return dict(map_text(marked, lambda text: change(text.removeprefix(MARK)) if text.startswith(MARK) else text))


def map_text(node: Any, change: Callable[[str], str]) -> Any:
    """A copy of JSON data, with `change` applied to each string that is not a key."""
    if isinstance(node, dict):
        return {key: map_text(value, change) for key, value in node.items()}
    if isinstance(node, list):
        return [map_text(item, change) for item in node]
    return change(node) if isinstance(node, str) else node


def _shared_folder(path: Path, folder: Path) -> Path | None:
    """The deepest part of `path` that holds `folder`. Links below it stay, as scenes are named by what users see."""
    return next((above for above in (path, *path.parents) if folder.is_relative_to(os.path.realpath(above))), None)
