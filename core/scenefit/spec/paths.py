"""How a result folder's spec names files: from that folder, so that a project can be moved or copied."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from scenefit.interfaces.component import walk


def relative_paths(experiment: BaseModel, folder: Path) -> dict[str, str]:
    """For each path in a spec, the way to it from `folder`."""
    return {str(path): _way(path, folder.resolve()) for path in walk(experiment) if isinstance(path, Path)}


def respelled(experiment: BaseModel, spell: Callable[[str], str]) -> dict[str, Any]:
    """The spec as JSON data, with `spell` applied to each `SpecPath`."""
    return experiment.model_dump(mode="json", context={"spell": lambda path: spell(str(path))})


def _way(path: Path, folder: Path) -> str:
    """Links are resolved only down to where the two part, since scenes are named as their user sees them."""
    for shared in (path, *path.parents):
        if folder.is_relative_to(real := os.path.realpath(shared)):
            return Path(os.path.relpath(real, folder), path.relative_to(shared)).as_posix()
    return str(path)  # It is on another drive.
