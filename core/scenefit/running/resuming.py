"""Decides what a result folder may keep, and so what is left to measure."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from scenefit.errors import SpecError
from scenefit.interfaces.source import Entry
from scenefit.running import fingerprint
from scenefit.running.inputs import UNNAMED, printable
from scenefit.running.tasks import Item
from scenefit.spec.differences import differences, method, spec_digest
from scenefit.spec.experiment import Experiment, resolve
from scenefit.spec.paths import relative_paths, respelled
from scenefit.storage.folder import CURE, Folder
from scenefit.storage.store import Stamp


def stamps(experiment: Experiment, items: Mapping[str, Item]) -> dict[str, Stamp]:
    """Tie each scene to its files, and to the spec, the files that the spec names and the code."""
    settings = [value for name, value in experiment.source or () if name != "paths"]
    shared = fingerprint.digest(
        spec_digest(experiment.model_dump(mode="json")),
        fingerprint.of_named_files([settings, experiment.analyses]),
        fingerprint.of_code(experiment),
    )
    return {
        name: Stamp(fingerprint.digest(shared, fingerprint.of_scene(item)), _origin(item))
        for name, item in items.items()
    }


def reconcile(folder: Folder, experiment: Experiment, current: Mapping[str, Stamp]) -> set[str]:
    """Drop the scenes that are stale or gone, and return those that stand. Refuses a folder with other results."""
    stored, moves = folder.store.get("spec"), _moves(folder, experiment)
    spec = respelled(experiment, lambda path: moves.get(path, path))
    kept, dropped, origins = set(), [], set()
    for name, stamp, ok in folder.store.stamps():
        if ok:
            origins.add(stamp.origin)
        if current.get(name) != stamp:
            dropped.append(name)
        elif ok:
            kept.add(name)
    if origins:
        if stored != spec:
            with contextlib.suppress(SpecError):  # An earlier release may have had fewer settings to fill in.
                stored = resolve(stored).model_dump(mode="json")
        changes = [
            f"{place} was {_brief(old)} and is now {_brief(new)}"
            for place, old, new in differences(method(stored), method(spec))
        ]
        if changes:
            raise SpecError(f"{folder.path} holds the results of another spec ({'; '.join(changes[:3])}); {CURE}")
        if spec["source"] is None or stored["source"] != spec["source"]:
            listed = {stamp.origin for stamp in current.values()}
            if moves:
                new, old = next(iter(moves.items()))
                origins = {_moved(each, old, new) for each in origins - listed} | (origins & listed)
            _refuse_other_inputs(folder, origins, listed)
    folder.store.remove(dropped)
    return kept


def _moves(folder: Folder, experiment: Experiment) -> dict[str, str]:
    """Where the spec's paths used to be, for those that were moved or copied along with the folder."""
    before = folder.store.get("paths", {})
    by_way = {way: path for path, way in before.items()}
    ways = relative_paths(experiment, folder.path)
    return {path: by_way[way] for path, way in ways.items() if path not in before and way in by_way}


def _moved(origin: str, old: str, new: str) -> str:
    return os.path.normpath(Path(new, os.path.relpath(origin, old))) if Path(origin).is_absolute() else origin


def _refuse_other_inputs(folder: Folder, stored: set[str], current: set[str]) -> None:
    """Inputs may grow, and lose files that were deleted. A narrower glob must not cost the results of the rest."""
    unlisted = next((origin for origin in sorted(stored - current) if Path(origin).is_file()), None)
    if unlisted or stored.isdisjoint(current):
        example = f", such as {unlisted}" if unlisted else ""
        raise SpecError(f"{folder.path} holds the results of other inputs{example}; {CURE}")


def _brief(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_brief, value))}]"
    return str(value.get("name", value.get("type", value)) if isinstance(value, dict) else value)


def _origin(item: Item) -> str:
    if isinstance(item, Entry):
        return printable(str(item.files[0])) if item.files else fingerprint.digest(item.name)
    # A name that was made up from a position says nothing about which picture it is.
    return fingerprint.of_scene(item) if item.name.startswith(UNNAMED) else fingerprint.digest(item.name)
