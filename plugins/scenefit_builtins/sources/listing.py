"""Finding the files that a run's inputs name. Paths are strings here, since 50,000 `Path` objects are slow."""

import errno
import glob
import os
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from scenefit import Entry, Listing, SpecError
from scenefit.interfaces.source import PassedOver

THUMBNAIL_FOLDERS = ("@eaDir", "__MACOSX")
"""Where Synology drives and macOS archives keep small files that have the pictures' extensions."""


class Names:
    """Names files by their path below the common parent of some folders.

    Folders on different drives share only the root, and the way from there would be the user's absolute path. Their
    files are named from each drive's own folder instead, or from as far above it as tells the drives apart.
    """

    def __init__(self, folders: Iterable[Path]) -> None:
        by_drive: dict[Path, list[Path]] = {}
        for folder in set(folders):
            by_drive.setdefault(Path(*folder.parts[:2]), []).append(folder)
        tops = {drive: common_parent(held) for drive, held in by_drive.items()}
        self.root = common_parent(tops.values())
        self._roots: dict[Path, Path] = {}
        if len(tops) > 1 and all(drive.name for drive in tops):
            for _ in range(max(len(top.parts) for top in tops.values())):
                if len({top.name for top in tops.values()}) == len(tops):
                    self._roots = {drive: top.parent for drive, top in tops.items()}
                    break
                tops = {drive: top if top == drive else top.parent for drive, top in tops.items()}

    def of(self, path: str) -> str:
        """A file's name, with forward slashes."""
        root = self._roots.get(Path(*Path(path).parts[:2]), self.root) if self._roots else self.root
        name = path.removeprefix(str(root)).lstrip(os.sep).replace(os.sep, "/")
        # Bytes that are not UTF-8 could not be written to a table.
        return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")


@dataclass
class Found:
    """Files by their names, and what was passed over."""

    names: Names
    inputs: Sequence[Path]
    files: dict[str, str] = field(default_factory=dict)
    skipped: Counter[str] = field(default_factory=Counter)
    passed_over: list[PassedOver] = field(default_factory=list)

    def skip(self, path: str, reason: str, kind: str = "") -> None:
        """Note that a file or folder is passed over. It is counted under `kind`, or else its extension."""
        self.skipped[kind or extension(path) or "no extension"] += 1
        self.passed_over.append(PassedOver(self.names.of(path) or self.names.root.name, reason, path))

    def listing(self, entries: list[Entry]) -> Listing:
        """Some scenes, with what was passed over."""
        return Listing(entries, self.skipped, self.passed_over)

    def nothing(self, wanted: str, cure: str = "") -> SpecError:
        """The error for inputs that hold nothing of use."""
        passed = ", ".join(f"{count} {kind}" for kind, count in self.skipped.most_common())
        where = str(self.inputs[0]) + (" or the other inputs" if len(self.inputs) > 1 else "")
        skipped = f" (passed over: {passed})" if passed else ""
        return SpecError(f"found no {wanted} in {where}{skipped}" + (f"; {cure}" if cure else ""))


def find(inputs: Sequence[Path]) -> Found:
    """Every file that `inputs` name: files, folders at any depth, and patterns. Each file counts once."""
    if not inputs:
        raise SpecError("no inputs: name files, folders or patterns, or give the source `paths`")
    expanded = [_expand(absolute(path)) for path in inputs]
    # Names depend on the inputs and not on what they hold, so adding a file renames no scene.
    found = Found(Names(base for base, _ in expanded), inputs)
    matches = {match for _, matches in expanded for match in matches}
    folders = sorted(filter(os.path.isdir, matches))
    paths = matches.difference(folders)
    for _, files in _walk(folders, found.skip):
        paths.update(files)
    visible = []
    for path in sorted(paths):
        if path.rpartition(os.sep)[2].startswith("."):
            found.skip(path, "hidden", f"hidden {extension(path) or 'file'}")
        else:
            visible.append(path)
    found.files = {found.names.of(path): path for path in _once_each(visible, found)}
    return found


def absolute(path: Path) -> Path:
    """Links are not resolved: a scene is named as its user sees it."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def common_parent(folders: Iterable[Path]) -> Path:
    """The deepest folder that holds them all."""
    try:
        return Path(os.path.commonpath(set(folders)))
    except ValueError:  # Different drives.
        return Path()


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
    matches = _matches(str(base), path.relative_to(base).parts)
    if not matches:
        raise SpecError(f"nothing matches {path}" if glob.escape(pattern) != pattern else f"{path} does not exist")
    return base, matches


def _matches(folder: str, pattern: Sequence[str]) -> list[str]:
    """What a pattern, given as its parts, matches below a folder. `glob` alone would follow `**` round a link loop."""
    if not pattern:
        return [folder]
    first, *rest = pattern
    if first == "**":
        inside = [each for each, _ in _walk([folder], lambda *_: None)] if rest else [folder]
    else:
        inside = [str(Path(folder, name)) for name in glob.glob(first, root_dir=folder)]  # noqa: PTH207
    return [match for each in inside if not rest or Path(each).is_dir() for match in _matches(each, rest)]


def _walk(roots: Sequence[str], skip: Callable[[str, str, str], None]) -> Iterator[tuple[str, list[str]]]:
    """Each folder at or below `roots`, once, with its files. Links are followed last, so real paths name the scenes."""
    real_roots = {root: Path(os.path.realpath(root)) for root in roots}
    pending = deque((root, real_roots[root]) for root in sorted(roots, key=os.path.islink))
    visited: set[str] = set()
    while pending:
        folder, came_from = pending.popleft()
        real = os.path.realpath(folder)
        leads_back_up = Path(real) in came_from.parents
        if real in visited or leads_back_up:
            continue
        visited.add(real)
        try:
            items = sorted(os.scandir(folder), key=lambda item: item.name)
        except OSError:
            skip(folder, "a folder that cannot be opened", "unreadable folder")
            continue
        files = []
        for item in items:
            if item.name.startswith(".scenefit"):  # A result folder's own locks and lists.
                continue
            if not (os.path.isdir(item) if item.is_symlink() else item.is_dir()):  # noqa: PTH112
                files.append(item.path)
            elif item.name.startswith(".") or item.name in THUMBNAIL_FOLDERS:
                skip(item.path, "a hidden folder, or one of thumbnails", "hidden folder")
            elif item.is_symlink():
                pending.append((item.path, Path(real)))
            else:
                pending.appendleft((item.path, Path(real)))
        yield folder, files


def _once_each(paths: list[str], found: Found) -> list[str]:
    """The paths, less link loops and less those that lead to the same file as another."""
    by_identity: dict[object, str] = {}
    for path in paths:
        try:
            status = os.stat(path)  # noqa: PTH116
        except OSError as error:
            if error.errno == errno.ELOOP:
                found.skip(path, "a link that leads round in a loop", "link loop")
            else:  # A link to a drive that is unplugged stays a scene, so that its results are kept.
                by_identity[path] = path
            continue
        # Some network drives give no inode number, or one that is not unique; hence the size and time.
        file = (
            (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns)
            if status.st_ino
            else os.path.realpath(path)
        )
        identity = (file, extension(path))
        if identity in by_identity:
            path, repeat = sorted([by_identity[identity], path], key=os.path.islink)
            found.skip(repeat, "the same file as another, through a link", "repeated through a link")
        by_identity[identity] = path
    return sorted(by_identity.values())
