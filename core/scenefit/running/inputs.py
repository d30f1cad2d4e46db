"""Turns what a user passes in, or what a source lists, into scenes with distinct names."""

import copy
import dataclasses
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from scenefit.errors import SpecError
from scenefit.interfaces.source import Entry, Source
from scenefit.scene import Scene
from scenefit.spec.experiment import SourceLike, resolve_source
from scenefit.storage.folder import output_test
from scenefit.tables import Array

UNNAMED = "scene-"
"""Scenes without a name get this, and their position."""

PathLike: TypeAlias = str | os.PathLike[str]
Inputs: TypeAlias = PathLike | Scene | Array | Iterable[PathLike | Scene | Array] | None


def read(source: SourceLike, paths: PathLike | Iterable[PathLike] | None = None) -> Iterator[Scene]:
    """The scenes that a run would measure, one at a time and in name order. `source` is a name, a dict or a Source."""
    resolved = resolve_source(source, sort_out(paths)[0])
    return map(resolved.load, list_entries(resolved)[0])


def sort_out(inputs: Inputs) -> tuple[list[PathLike], list[Scene]]:
    """The paths and the scenes among a run's inputs. One of the two lists is empty."""
    if inputs is None:
        return [], []
    single = isinstance(inputs, str | os.PathLike | Scene | np.ndarray) or not isinstance(inputs, Iterable)
    items: list[Any] = [inputs] if single else list(inputs)  # type: ignore[arg-type]
    paths = [item for item in items if isinstance(item, str | os.PathLike)]
    if not items:
        raise SpecError("the list of inputs is empty")
    if "" in paths:
        raise SpecError("an input is an empty string; write . for the working folder")
    if paths and len(paths) < len(items):
        raise SpecError("the inputs mix paths with scenes; pass one kind, or load the files with scenefit.read")
    return paths, [] if paths else _named(items)


def list_entries(source: Source, out: Path | None = None) -> tuple[list[Entry], Counter[str]]:
    """A source's scenes in name order, less the files that runs wrote, and a count of the files passed over."""
    listing = source.scan()
    is_output = output_test(out, getattr(source, "paths", ()))
    entries, outputs = [], set()
    for entry in listing.entries:
        if entry.files and is_output(file := Path(entry.files[0])):
            outputs.add(file)
        elif entry.name.isascii() and entry.group.isascii():
            entries.append(entry)
        else:
            entries.append(dataclasses.replace(entry, name=printable(entry.name), group=printable(entry.group)))
    skipped = Counter(listing.skipped) + Counter(file.suffix.lower() for file in outputs)
    if not entries:
        where = " in " + ", ".join(map(str, paths[:3])) if (paths := getattr(source, "paths", ())) else ""
        passed = f"; it passed over {count_skipped(skipped)}" if skipped else ""
        raise SpecError(f"the source {source.type!r} found no scenes{where}{passed}")
    return _in_order(entries), skipped


def count_skipped(skipped: dict[str, int]) -> str:
    return ", ".join(f"{count} {suffix or 'without extension'}" for suffix, count in Counter(skipped).most_common())


def printable(text: str) -> str:
    """Text with the undecodable bytes of a file name spelled out."""
    return text.encode(errors="backslashreplace").decode()


def fresh(scene: Scene) -> Scene:
    """A scene with the same pixels and nothing cached. A run leaves no memory behind on the caller's own."""
    twin = copy.copy(scene)
    twin.__dict__ = {field.name: getattr(scene, field.name) for field in dataclasses.fields(scene)} | {"_cache": {}}
    return twin


def detached(item: Entry | Scene) -> Entry | Scene:
    """An item that stays as it is when the caller fills the same array with the next picture."""
    if isinstance(item, Scene):
        item = fresh(item)
        item.image = item.image.copy()
    return item


def _named(items: list[Any]) -> list[Scene]:
    scenes, digits = [], max(4, len(str(len(items) - 1)))
    for index, item in enumerate(items):
        if not isinstance(item, Scene) and not hasattr(item, "__array__") and not hasattr(item, "__array_interface__"):
            raise SpecError(f"an input must be a path, a Scene or an array, not {type(item).__name__}")
        scene = fresh(item) if isinstance(item, Scene) else Scene(item)
        scene.name = printable(str(scene.name)) or f"{UNNAMED}{index:0{digits}}"
        scene.group = printable(str(scene.group))
        scenes.append(scene)
    return _in_order(scenes)


def _in_order(items: list[Any]) -> list[Any]:
    names = Counter(item.name for item in items)
    if "" in names:
        raise SpecError("the source listed a scene without a name")
    if len(names) < len(items):
        name, count = names.most_common(1)[0]
        raise SpecError(f"{count} scenes are named {name!r}; names must differ")
    return sorted(items, key=lambda item: item.name)
