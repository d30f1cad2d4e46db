"""Finding the files that a run's inputs name. Paths are strings here, since 50,000 `Path` objects are slow."""

import glob
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from scenefit import SpecError
from scenefit_builtins.phrases import joined

THUMBNAIL_FOLDERS = ("@eaDir", "__MACOSX")


@dataclass
class Found:
    """Files by their path below the inputs' common parent, `root`, and a count of what was passed over."""

    root: Path
    inputs: Sequence[Path]
    files: dict[str, str] = field(default_factory=dict)
    skipped: Counter[str] = field(default_factory=Counter)

    def skip(self, name: str) -> None:
        self.skipped[extension(name) or "no extension"] += 1

    def nothing(self, wanted: str, cure: str = "") -> SpecError:
        passed = ", ".join(f"{count} {kind}" for kind, count in self.skipped.most_common())
        where = str(self.inputs[0]) + (" or the other inputs" if len(self.inputs) > 1 else "")
        skipped = f" (passed over: {passed})" if passed else ""
        return SpecError(joined(f"found no {wanted} in {where}{skipped}", cure, by="; "))


def find(inputs: Sequence[Path]) -> Found:
    """Every file that `inputs` name: files, folders at any depth, and patterns. Hidden files are passed over."""
    if not inputs:
        raise SpecError("no inputs: name files, folders or patterns, or give the source `paths`")
    expanded = [_expand(absolute(path)) for path in inputs]
    # The root depends on the inputs and not on what they hold, so adding a file renames no scene.
    found = Found(common_parent(base for base, _ in expanded), inputs)
    paths: set[str] = set()
    for match in {match for _, matches in expanded for match in matches}:
        paths.update(_walk(match, (), found.skipped) if Path(match).is_dir() else [match])
    for path in sorted(paths):
        if path.rpartition(os.sep)[2].startswith("."):
            found.skipped[f"hidden {extension(path) or 'file'}"] += 1
        else:
            found.files[name_below(found.root, path)] = path
    return found


def absolute(path: Path) -> Path:
    """Links are not resolved: a scene is named as its user sees it."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def common_parent(folders: Iterable[Path]) -> Path:
    try:
        return Path(os.path.commonpath(set(folders)))
    except ValueError:  # Different drives.
        return Path()


def name_below(root: Path, path: str) -> str:
    name = path.removeprefix(str(root)).lstrip(os.sep).replace(os.sep, "/")
    # Bytes that are not UTF-8 could not be written to a table.
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")


def folder_of(name: str) -> str:
    return name.rpartition("/")[0]


def extension(name: str) -> str:
    return os.path.splitext(name)[1].lower()  # noqa: PTH122


def _expand(path: Path) -> tuple[Path, list[str]]:
    """The deepest folder that an input names outright, and the files and folders that it matches."""
    if os.path.lexists(path):
        return path if path.is_dir() else path.parent, [str(path)]
    base = next((parent for parent in path.parents if parent.is_dir()), path.parent)
    pattern = str(path.relative_to(base))
    matches = glob.glob(pattern, root_dir=base, recursive=True)  # noqa: PTH207
    if not matches:
        raise SpecError(f"nothing matches {path}" if glob.escape(pattern) != pattern else f"{path} does not exist")
    return base, [f"{base}{os.sep}{match}".rstrip(os.sep) for match in matches]


def _walk(folder: str, above: tuple[str, ...], skipped: Counter[str]) -> Iterator[str]:
    """Follows links, but never back into a folder that it came through."""
    real = os.path.realpath(folder)
    if any(Path(visited).is_relative_to(real) for visited in above):
        return
    try:
        items = list(os.scandir(folder))
    except OSError:
        skipped["unreadable folder"] += 1
        return
    for item in items:
        if not item.is_dir():
            yield item.path
        elif item.name.startswith(".") or item.name in THUMBNAIL_FOLDERS:
            skipped["hidden folder"] += 1
        else:
            yield from _walk(item.path, (*above, real), skipped)
