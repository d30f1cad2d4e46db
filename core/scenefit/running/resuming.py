"""Decides what a result folder may keep, and so what is left to measure.

A measurement leaves the folder only if its scene has changed or was clearly deleted. Every doubt is a refusal, made
before anything is written.
"""

import contextlib
import functools
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from scenefit.errors import ScenefitError, SpecError
from scenefit.interfaces.source import Entry
from scenefit.running import fingerprint
from scenefit.running.inputs import MADE_UP_NAME
from scenefit.running.tasks import Item, files_of
from scenefit.scene import Scene
from scenefit.spec.differences import differences, method, shared_settings, spec_digest
from scenefit.spec.experiment import Experiment, resolve, setting_paths
from scenefit.spec.paths import unmarked
from scenefit.storage import format_1
from scenefit.storage.folder import CURE, Folder
from scenefit.storage.origins import Origin
from scenefit.storage.store import Outcome, Stamp
from scenefit.text import count_of, first_few

IDENTIFYING_FIELDS = (
    *("image", "range", "mask", "degrees_per_pixel", "camera", "linearize"),
    *("name", "seed_name", "labels", "group", "columns"),
)
"""What tells a scene without a name from others. Stored folders go by this list, so it must stay as it is."""
DROP = "pass --drop-missing (drop_missing=True in Python)"


class Resumption:
    """What a result folder holds, set against the scenes of this run. Refuses a folder with another spec's results.

    Parameters
    ----------
    folder : Folder
    experiment : Experiment
    drop_missing : bool
        Whether the user has said that all stored scenes that are not among the inputs may go.

    Attributes
    ----------
    stamps : dict of str to Stamp
        Of each scene that was passed to `is_kept`.
    kept : int
        How many of those need no measuring.
    """

    def __init__(self, folder: Folder, experiment: Experiment, drop_missing: bool = False) -> None:
        self._folder, self._experiment, self._drop_missing = folder, experiment, drop_missing
        store = folder.store
        stamps = list(store.stamps())
        self._stored = {name: stamp for name, stamp, _ in stamps}
        self._measured = {name for name, _, ok in stamps if ok}
        if store.format == 1:
            self._origins = format_1.origins(store, folder.ways)
        else:
            self._origins = {name: Origin.parse(stamp.origin) for name, stamp in self._stored.items()}
        if self._measured:
            _refuse_other_spec(folder, experiment)
        self._setting_paths = setting_paths(experiment)
        self._shared_digest = fingerprint.digest(
            spec_digest(experiment.model_dump(mode="json")),
            fingerprint.of_named_files(self._setting_paths),
            fingerprint.Code.of(experiment).digest(),
        )
        # The frames of a film share one file, and thousands of scenes share a folder.
        self._of_file = functools.lru_cache(maxsize=8)(fingerprint.of_file)
        self._holds_files = functools.cache(_holds_files)
        self.stamps: dict[str, Stamp] = {}
        self.kept = 0

    def is_kept(self, item: Item) -> bool:
        """Stamp one of this run's scenes, and say whether its stored measurement stands."""
        self.stamps[item.name] = self._stamp(item)
        stands = self._stands(item.name)
        self.kept += stands
        return stands

    def unkept_of_stream(self, stream: Iterable[Scene]) -> Iterator[Scene]:
        """The scenes of a stream that need measuring.

        What else the stream holds is not known until its end. So its first scene must be one that the folder knows.
        """
        for position, scene in enumerate(stream):
            is_kept = self.is_kept(scene)
            if position == 0 and self._measured and not self._drop_missing:
                known = {origin.digest for origin in self._origins.values()}
                if self.stamps[scene.name].origin not in known:
                    raise SpecError(f"{self._folder.path} holds the results of other inputs; {CURE}")
            if not is_kept:
                yield scene

    def absent_scenes(self, items: Mapping[str, Item]) -> list[str]:
        """The measured scenes that this run lacks, once all of its own are stamped. Refuses if they should not go."""
        listed = {mark: name for name, stamp in self.stamps.items() for mark in Origin.parse(stamp.origin) if mark}
        absent, needed = [], []
        for name in sorted(name for name in self._measured if not self._stands(name)):
            origin = self._origins[name]
            name_now = listed.get(origin.digest) or listed.get(origin.way)
            if name_now:  # It is to be measured again, which takes all its files and those that the spec names.
                needed += [*files_of(items.get(name) or items.get(name_now)), *self._setting_paths]
            elif items or name not in self.stamps:  # In a stream, a new scene has already taken the name.
                absent.append(name)
        if not self._drop_missing:
            self._refuse_loss(absent, needed)
        return absent

    def apply(self, absent: list[str]) -> None:
        """Drop the scenes that this run lacks, and say so. A stale scene stays until it is replaced."""
        store = self._folder.store
        store.remove(self._stored.keys() - self.stamps.keys())
        if not all(map(self._stands, self._measured)):
            store.set(finished=None)
        standing = filter(self._stands, self._measured)
        store.amend({name: self.stamps[name].origin for name in standing if self.stamps[name] != self._stored[name]})
        if absent:
            reason = "no longer among the inputs" if self._drop_missing else "deleted"
            self._folder.notify(f"{count_of(len(absent), 'scene')} left the tables ({reason}): {first_few(absent, 3)}")

    def guard(self, outcome: Outcome, item: Item | None) -> None:
        """Stop if a drive has gone during the run, so that failures do not replace what was measured from it."""
        if outcome.ok or outcome.name not in self._measured or self._drop_missing:
            return
        if lost := _unreadable([*files_of(item), *self._setting_paths]):
            raise ScenefitError(f"{lost[0]} can no longer be reached; reconnect it, and run the same command to resume")

    def _stands(self, name: str) -> bool:
        return name in self._measured and self._stored[name].digest == self.stamps.get(name, Stamp()).digest

    def _stamp(self, item: Item) -> Stamp:
        files = files_of(item)
        if isinstance(item, Entry):
            content = fingerprint.of_entry(item, list(map(self._of_file, files)))
        else:
            content = fingerprint.of_scene(item)
        if files:
            origin = Origin.of_file(files[0], self._folder.ways)
        elif isinstance(item, Scene) and MADE_UP_NAME.fullmatch(item.name):  # Its position does not say what it is.
            origin = Origin(fingerprint.of_scene(item, IDENTIFYING_FIELDS))
        else:
            origin = Origin(fingerprint.digest(item.name))
        return Stamp(fingerprint.digest(self._shared_digest, content), str(origin))

    def _refuse_loss(self, absent: list[str], needed: list[Path]) -> None:
        path = self._folder.path
        files = [self._folder.ways.back(way) for name in absent if (way := self._origins[name].way)]
        if left_out := next(filter(os.path.isfile, files), None):
            raise SpecError(
                f"{path} holds the results of other inputs, such as {left_out}; to drop those, {DROP}; or else {CURE}"
            )
        out_of_reach = _unreadable(needed) + [file for file in dict.fromkeys(files) if not self._was_deleted(file)]
        if out_of_reach:
            raise SpecError(
                f"{path} holds results of {count_of(len(out_of_reach), 'file')} that cannot be reached, such as "
                f"{out_of_reach[0]}. Nothing was dropped. If a drive is unplugged, reconnect it; if they are gone for "
                f"good, {DROP}"
            )
        if 2 * len(absent) > len(self._measured):
            raise SpecError(
                f"{path} holds the results of other inputs: {len(absent):,} of its "
                f"{count_of(len(self._measured), 'scene')} are missing, such as {absent[0]}. Nothing was dropped. "
                f"To drop those, {DROP}; or else {CURE}"
            )

    def _was_deleted(self, file: Path) -> bool:
        """Whether a missing file was deleted, as opposed to being on a drive that is away.

        Such a drive leaves behind an empty folder, a broken link, or nothing where an input used to be.
        """
        nearest = next((place for place in (file, *file.parents) if os.path.lexists(place)), None)
        if nearest is None or not self._holds_files(nearest):
            return False
        inputs = getattr(self._experiment.source, "paths", ())
        is_within_input = any(nearest.is_relative_to(form) for path in inputs for form in (path, path.resolve()))
        return nearest == file.parent or is_within_input


def _refuse_other_spec(folder: Folder, experiment: Experiment) -> None:
    store, ways = folder.store, folder.ways
    stored = format_1.marked_spec(store, ways) if store.format == 1 else store.get("spec")
    current, completed = ways.marked_spec(experiment), stored
    if stored == current:
        return
    with contextlib.suppress(SpecError):  # An earlier release may have spelled a setting another way.
        completed = ways.marked_spec(resolve(ways.absolute_spec(stored)))
    if stored["source"] is None and not getattr(experiment.source, "paths", True):
        current["source"] = None  # Format 1 recorded no source for scenes from Python.
    # A file counts by its name here, since it may have moved. Its stamp tells whether it changed.
    before, now = (method(unmarked(spec, lambda way: PurePosixPath(way).name)) for spec in (completed, current))
    before, now = shared_settings(before, stored), shared_settings(now, stored)
    changes = [
        f"{place} was {_brief(old)} and is now {_brief(new)}"
        for place, old, new in differences(shared_settings(before, now), now)
        if not (store.format == 1 and isinstance(old, bool) and new is None)  # A flag has since become automatic.
    ]
    if changes:
        raise SpecError(f"{folder.path} holds the results of another spec ({'; '.join(changes[:3])}); {CURE}")


def _brief(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_brief, value))}]"
    return str(value.get("name", value.get("type", value)) if isinstance(value, dict) else value)


def _unreadable(files: Iterable[Path]) -> list[Path]:
    return [file for file in dict.fromkeys(files) if not os.access(file, os.R_OK)]


def _holds_files(folder: Path) -> bool:
    """Whether a folder can be listed, and has anything in it that is not hidden."""
    try:
        return any(not child.name.startswith(".") for child in folder.iterdir())
    except OSError:
        return False
