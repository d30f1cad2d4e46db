"""Turns what a user passes in, or what a source lists, into scenes with distinct names."""

import copy
import dataclasses
import itertools
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from scenefit.errors import SpecError
from scenefit.interfaces.source import Listing, PassedOver, Source
from scenefit.pixels import is_pillow
from scenefit.scene import Scene
from scenefit.spec.experiment import SourceLike, resolve_source
from scenefit.storage.copies import needless_copies
from scenefit.storage.folder import output_test, written_files
from scenefit.storage.store import FILE_NAME
from scenefit.tables import Array

MOST_CHANNELS = 4
NAME_DIGITS = 4
MADE_UP_NAME = re.compile(r"scene-\d{4,}|scene_\d{9}")
"""Scenes without a name are named by their position."""
WRITTEN = "written by scenefit"
"""Why the files of earlier results are passed over."""

PathLike: TypeAlias = str | os.PathLike[str]
Inputs: TypeAlias = PathLike | Scene | ArrayLike | Iterable[PathLike | Scene | ArrayLike] | None
Passed: TypeAlias = list[Scene] | Iterator[Scene]
"""Scenes from Python: a list in name order, or a *stream*, which can be gone through once and in its own order."""


def read(source: SourceLike, paths: PathLike | Iterable[PathLike] | None = None) -> Iterator[Scene]:
    """Load the scenes that a run would measure, one at a time and in name order.

    Parameters
    ----------
    source : str, dict or Source
        How to read them, such as ``"images"``.
    paths : path or iterable of paths, optional
        Files, folders and patterns, which replace the source's own.

    Returns
    -------
    iterator of Scene

    Examples
    --------
    >>> import scenefit
    >>> [scene.shape for scene in scenefit.read({"type": "dead_leaves", "count": 2, "width": 64, "height": 48})]
    [(48, 64), (48, 64)]
    """
    resolved = resolve_source(source, sort_out(paths)[0])
    return map(resolved.load, list_entries(resolved).entries)


def sort_out(inputs: Inputs) -> tuple[list[PathLike], Passed]:
    """The paths and the scenes among a run's inputs. One of the two is an empty list."""
    if inputs is None:
        return [], []
    if isinstance(inputs, Mapping):  # Its keys would be taken for paths.
        raise SpecError("the inputs are a mapping; to name pictures, pass a list of scenefit.Scene(picture, name=name)")
    given: Any = [inputs] if _is_single(inputs) else inputs
    items = iter(given)
    first = list(itertools.islice(items, 1))
    if not first:
        raise SpecError("the inputs are empty" + ("; a generator can be used only once" if items is given else ""))
    items = itertools.chain(first, items)
    if isinstance(first[0], str | os.PathLike):
        return list(map(_checked_path, items)), []
    scenes = itertools.chain.from_iterable(map(_scenes_in, items))
    if not isinstance(given, list | tuple):
        return [], _stream(scenes)
    listed = list(scenes)
    digits = max(NAME_DIGITS, len(str(len(listed) - 1)))
    return [], _in_order([_named(scene, f"scene-{index:0{digits}}") for index, scene in enumerate(listed)])


def list_entries(source: Source, out: Path | None = None) -> Listing:
    """A source's scenes in name order, less the files that runs wrote, and what was passed over."""
    listing, is_output = source.scan(), output_test()
    paths = getattr(source, "paths", ())
    entries, outputs = [], dict[Path, PassedOver]()
    # A manifest lists each file on purpose, but a folder may just happen to hold what `match` copied.
    has_folder = any(Path(path).is_dir() for path in paths)
    copies = needless_copies({Path(entry.files[0]) for entry in listing.entries if entry.files and has_folder})
    for entry in listing.entries:
        if entry.files and (is_output(file := Path(entry.files[0])) or file in copies):
            outputs.setdefault(file, PassedOver(entry.name, WRITTEN, str(file)))
        elif entry.name.isascii() and entry.group.isascii():
            entries.append(entry)
        else:
            entries.append(dataclasses.replace(entry, name=printable(entry.name), group=printable(entry.group)))
    skipped = Counter(listing.skipped) + _by_extension(outputs)
    passed_over = [
        dataclasses.replace(each, reason=WRITTEN) if is_output(Path(each.path)) else each
        for each in listing.passed_over
    ]
    passed_over += outputs.values()
    if out and any(out.resolve().is_relative_to(Path(path).resolve()) for path in paths):
        own = {file.resolve() for file in (out / FILE_NAME, *written_files(out))}  # Nobody took these for inputs.
        skipped -= _by_extension(own)
        passed_over = [each for each in passed_over if Path(os.path.realpath(each.path)) not in own]
    if not entries:
        where = " in " + ", ".join(map(str, paths[:3])) if paths else ""
        passed = f"; it passed over {count_skipped(skipped)}" if skipped else ""
        raise SpecError(f"the source {source.type!r} found no scenes{where}{passed}")
    return Listing(_in_order(entries), skipped, passed_over)


def count_skipped(skipped: Mapping[str, int]) -> str:
    """The files that were passed over, as in "3 .txt, 1 .db"."""
    return ", ".join(f"{count} {kind or 'without extension'}" for kind, count in Counter(skipped).most_common())


def printable(text: str) -> str:
    """Text with the undecodable bytes of a file name spelled out."""
    return text.encode(errors="backslashreplace").decode()


def fresh(scene: Scene) -> Scene:
    """A scene with the same pixels and nothing cached. A run leaves no memory behind on the caller's own."""
    twin = copy.copy(scene)
    twin.__dict__ = {field.name: getattr(scene, field.name) for field in dataclasses.fields(scene)} | {"_cache": {}}
    return twin


def detached(scene: Scene) -> Scene:
    """A scene that stays as it is when the caller fills the same arrays and dicts with the next picture."""
    twin = fresh(scene)
    for name, value in vars(twin).items():
        if isinstance(value, np.ndarray | dict):
            setattr(twin, name, value.copy())
    return twin


def _is_array(value: object) -> bool:
    return hasattr(value, "__array__") or hasattr(value, "__array_interface__")


def _is_single(inputs: Any) -> bool:
    """Whether the inputs are one item, as opposed to a collection of them."""
    if isinstance(inputs, str | os.PathLike | Scene) or not isinstance(inputs, Iterable):
        return True
    # An array or a pandas column may hold paths or pictures, and not numbers.
    return _is_array(inputs) and getattr(getattr(inputs, "dtype", None), "kind", "") not in ("O", "U", "T")


def _checked_path(item: Any) -> PathLike:
    if not isinstance(item, str | os.PathLike):
        raise _mixed_inputs()
    if item == "":
        raise SpecError("an input is an empty string; write . for the working folder")
    return item


def _mixed_inputs() -> SpecError:
    return SpecError("the inputs mix paths with scenes; pass one kind, or load the files with scenefit.read")


def _scenes_in(item: Any) -> Iterator[Scene]:
    """The scene that an input is or, for a batch, each of its scenes."""
    if isinstance(item, Scene):
        yield fresh(item)
    elif is_pillow(item):
        yield Scene(item)  # type: ignore[arg-type]
    elif _is_array(item):
        array = item if np.ma.isMaskedArray(item) else np.asarray(item)
        yield from map(Scene, array if _is_batch(array) else [array])
    elif isinstance(item, str | os.PathLike):
        raise _mixed_inputs()
    else:
        raise SpecError(f"an input must be a path, a Scene or an array, not {type(item).__name__}")


def _is_batch(array: Array) -> bool:
    """Whether an array's first axis runs over pictures. Refuses a shape that could be read in two ways."""
    if array.ndim not in (3, 4):
        return False
    first, second, last = array.shape[0], array.shape[1], array.shape[-1]
    if not first:
        raise SpecError("the batch of pictures is empty")
    if last <= MOST_CHANNELS:
        return array.ndim == 4
    if array.ndim == 4:
        raise SpecError(
            f"a batch must be N × rows × columns × channels, with up to 4 channels, not {array.shape}; if the "
            "channels come second, pass np.moveaxis(batch, 1, -1)"
        )
    if 1 < first <= MOST_CHANNELS:
        other_reading = "one picture with its channels first, pass np.moveaxis(array, 0, -1)"
    elif first > 1 and last < min(first, second):  # As in a hyperspectral picture.
        other_reading = f"one picture with {last} bands, choose one band or mix them"
    else:
        return True
    raise SpecError(
        f"an array of shape {array.shape} is ambiguous. For {first} grey pictures, pass list(array). "
        f"For {other_reading}"
    )


def _stream(scenes: Iterator[Scene]) -> Iterator[Scene]:
    """Name each scene, and copy it before the next is asked for, since a generator may reuse its buffer."""
    taken: set[str] = set()
    for index, scene in enumerate(scenes):
        # The number of scenes is not known. Longer numbers follow an underscore, which sorts after a hyphen.
        made_up = f"scene-{index:0{NAME_DIGITS}}" if index < 10**NAME_DIGITS else f"scene_{index:09}"
        scene = _named(detached(scene), made_up)
        if scene.name in taken:
            raise SpecError(f"2 scenes are named {scene.name!r}; names must differ")
        taken.add(scene.name)
        yield scene


def _named(scene: Scene, made_up: str) -> Scene:
    scene.name = printable(str(scene.name)) or made_up
    scene.group = printable(str(scene.group))
    return scene


def _in_order(items: list[Any]) -> list[Any]:
    names = Counter(item.name for item in items)
    if "" in names:
        raise SpecError("the source listed a scene without a name")
    if len(names) < len(items):
        name, count = names.most_common(1)[0]
        raise SpecError(f"{count} scenes are named {name!r}; names must differ")
    return sorted(items, key=lambda item: item.name)


def _by_extension(files: Iterable[Path]) -> Counter[str]:
    return Counter(file.suffix.lower() for file in files)
