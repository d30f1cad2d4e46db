"""A result folder: who may write it, and which of its files are ours."""

import contextlib
import errno
import functools
import hashlib
import itertools
import os
import shutil
import sqlite3
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from scenefit.errors import ScenefitError, SpecError
from scenefit.spec.experiment import SAVED_SPEC
from scenefit.spec.paths import Ways
from scenefit.storage import format_1
from scenefit.storage.columns import STANDARD
from scenefit.storage.store import FILE_NAME, Store

LOCK = ".scenefit.lock"
STAGING = ".scenefit-partial"
WRITTEN = ".scenefit-written"
"""Lists, one a line, the files in its folder that came from scenefit and that no store lists."""
SPEC = SAVED_SPEC
REPORT = "report.html"
USUAL_EXPORTS = (SPEC, REPORT, *(f"{table}.csv" for table in STANDARD))
CURE = "choose another folder, or pass --overwrite (overwrite=True in Python) to replace what is there"

Notify = Callable[[str], None]


class Folder:
    """A locked result folder. Its store lists the *exports*, the other files that scenefit wrote there.

    No file of the user's is ever deleted. An export that they edited gets another name. So does any other file that
    is in the way, if the run was told to overwrite; otherwise the run is refused. An input is never touched at all.

    Parameters
    ----------
    path : Path
        The folder, which exists.
    overwrite : bool
        Whether to start afresh.
    notify : callable
        Hears of each file that is set aside.
    inputs : iterable of Path
        The files that the run reads.
    spare : iterable of str
        Names of exports that the run leaves to the user, as they are.
    """

    def __init__(
        self, path: Path, overwrite: bool, notify: Notify, inputs: Iterable[Path] = (), spare: Iterable[str] = ()
    ) -> None:
        self.path, self.ways, self.notify = path, Ways(path), notify
        self.spared = frozenset(spare)
        self._inputs = set(map(_identity, inputs)) - {None}
        usual = set(USUAL_EXPORTS) - self.spared
        self._refuse_to_touch_inputs({FILE_NAME, *usual})
        if not (path / FILE_NAME).exists() and not overwrite:
            self._refuse_to_replace(usual)
        self.store = self._open_store(overwrite)
        self._refuse_to_touch_inputs(self.exports.keys() - self.spared)
        if overwrite:
            self.store.set(finished=None)
            self.withdraw(self.exports)
            self.store.clear()
            self.store.set(overwriting=True)

    @property
    def exports(self) -> dict[str, str]:
        """By name, each one's digest as it was written."""
        return {name: digest for name, digest in self.store.get("files", {}).items() if digest}

    def is_intact(self, name: str) -> bool:
        """Whether an export is as scenefit wrote it."""
        return self.exports.get(name) == _digest(self.path / name)

    def is_complete(self) -> bool:
        """Whether the run finished, and all its exports are as it wrote them."""
        finished = self.store.get("finished")
        if finished is None or self.store.get("exported") != finished:
            return False
        checked = self.exports.items()
        return all(name in self.spared or digest == _digest(self.path / name) for name, digest in checked)

    def upgrade(self) -> None:
        """Bring the store to the current format. Do this before writing, but after any refusal."""
        if self.store.format == 1:
            format_1.upgrade(self.store, self.ways)

    @contextlib.contextmanager
    def staging(self) -> Iterator[Path]:
        """An empty folder, whose files move in once all are written. So no export is ever half there."""
        staging = self.path / STAGING
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        try:
            yield staging
            self._move_in(staging)
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def withdraw(self, names: Iterable[str]) -> None:
        """Delete exports that are out of date. One that the user edited is set aside instead."""
        exports = self.exports
        for name in sorted(filter(is_export_name, set(names) - self.spared)):
            file, digest = self.path / name, exports.pop(name)
            if file.exists() and digest != _digest(file):
                kept = set_aside(file)
                note_written(self.path, [kept.relative_to(self.path).as_posix()])
                self.notify(f"{file} was changed after scenefit wrote it; your version is kept as {kept.name}")
            file.unlink(missing_ok=True)
            for parent in Path(name).parents[:-1]:
                with contextlib.suppress(OSError):  # It still holds something.
                    (self.path / parent).rmdir()
        self.store.set(files=exports)

    def _open_store(self, overwrite: bool) -> Store:
        try:
            return Store(self.path, create=True)
        except sqlite3.OperationalError:  # The disk is at fault, and not the file.
            raise
        except (sqlite3.DatabaseError, SpecError) as error:
            if not overwrite:
                raise SpecError(f"cannot add to {self.path / FILE_NAME} ({error}); {CURE}") from None
        self._set_aside_foreign(FILE_NAME)
        return Store(self.path, create=True)

    def _move_in(self, staging: Path) -> None:
        names = {file.relative_to(staging).as_posix() for file in staging.rglob("*") if file.is_file()}
        folders = {parent.as_posix() for name in names for parent in Path(name).parents[:-1]}
        foreign = (names - self.exports.keys()) | {name for name in folders if not (self.path / name).is_dir()}
        self._refuse_to_touch_inputs(names | foreign)
        if not self.store.get("overwriting"):
            self._refuse_to_replace(foreign)
        for name in sorted(foreign):
            if os.path.lexists(self.path / name):
                self._set_aside_foreign(name)
        self.withdraw(self.exports.keys() & names)
        # Listed before they move, so that a run killed in between leaves no file that seems to be the user's.
        self.store.set(files=self.exports | {name: _digest(staging / name) for name in sorted(names)})
        for name in names:
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).replace(self.path / name)

    def _set_aside_foreign(self, name: str) -> None:
        kept = set_aside(self.path / name)
        self.notify(f"{self.path / name} was in the way; your version is kept as {kept.name}")

    def _refuse_to_replace(self, foreign: Iterable[str]) -> None:
        if theirs := sorted(name for name in foreign if os.path.lexists(self.path / name)):
            raise SpecError(
                f"{self.path} holds {', '.join(theirs[:5])}, which scenefit did not write; choose another folder, or "
                "pass --overwrite (overwrite=True in Python) to keep such files under other names"
            )

    def _refuse_to_touch_inputs(self, names: Iterable[str]) -> None:
        for name in sorted(names):
            if _identity(self.path / name) in self._inputs:
                raise SpecError(
                    f"the results would replace {self.path / name}, which is an input of this run; choose another "
                    "folder, or rename the input"
                )


@contextlib.contextmanager
def claim(
    path: Path,
    *,
    overwrite: bool = False,
    notify: Notify = warnings.warn,
    inputs: Iterable[Path] = (),
    spare: Iterable[str] = (),
) -> Iterator[Folder]:
    """Lock a result folder for writing, and turn the disk's errors into advice. `Folder` explains the options."""
    import filelock

    try:
        path.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(path / LOCK, blocking=False)
        lock.acquire()
    except filelock.Timeout:
        raise SpecError(f"another run is writing {path}; wait for it, or choose another folder") from None
    except OSError as error:
        raise SpecError(f"cannot write results to {path}: {error.strerror}") from None
    try:
        yield Folder(path, overwrite, notify, inputs, spare)
    except (sqlite3.OperationalError, OSError) as error:
        if not is_disk_trouble(error):
            raise
        raise ScenefitError(
            f"cannot write to {path}: {error}. What was measured is kept. Once the disk has room and can be written, "
            "run the same command again (without --overwrite) to resume."
        ) from None
    finally:
        lock.release()


def set_aside(file: Path) -> Path:
    """Give a file a free name such as ``scenes.edited.csv``, and return that."""
    marks = itertools.chain(["edited"], (f"edited-{number}" for number in itertools.count(2)))
    candidates = (file.with_stem(f"{file.stem}.{mark}") for mark in marks)
    return file.rename(next(other for other in candidates if not os.path.lexists(other)))


def is_disk_trouble(error: BaseException) -> bool:
    """Whether an error means that the disk is full or cannot be written."""
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EIO)
    return isinstance(error, sqlite3.OperationalError)


def is_export_name(name: str) -> bool:
    """Whether a path stays inside the folder, and clear of the store."""
    path = Path(name)
    return bool(path.parts) and not path.anchor and ".." not in path.parts and not name.startswith((FILE_NAME, LOCK))


def is_intact_export(file: Path) -> bool:
    """Whether scenefit wrote a file at the top of a result folder, and nobody has changed it since."""
    return _listed_exports(file.parent).get(file.name) == _digest(file)


def note_written(folder: Path, names: Iterable[str]) -> None:
    """Keep later runs from taking these files for scenes."""
    (folder / WRITTEN).write_text("\n".join(sorted({*_noted(folder), *names})), "utf-8")


def written_files(folder: Path) -> set[Path]:
    """The files that runs, comparisons and matchings wrote into a folder, at any depth."""
    return {folder / name for name in (*_noted(folder), *_listed_exports(folder))}


def output_test() -> Callable[[Path], bool]:
    """Make a test of whether scenefit wrote a file, which is then no scene. It remembers the folders that it saw."""

    @functools.cache
    def written_at_or_above(folder: Path) -> set[Path]:
        above = set() if folder == folder.parent else written_at_or_above(folder.parent)
        here = written_files(folder)
        return above | here if here else above

    return lambda file: STAGING in file.parts or file in written_at_or_above(file.parent)


def _listed_exports(folder: Path) -> dict[str, str]:
    with contextlib.suppress(OSError, sqlite3.DatabaseError, SpecError), contextlib.closing(Store(folder)) as store:
        return dict(store.get("files", {}))
    return {}


def _noted(folder: Path) -> list[str]:
    with contextlib.suppress(OSError, UnicodeError):
        return (folder / WRITTEN).read_text("utf-8").splitlines()
    return []


def _identity(file: Path) -> object:
    """Equal for all names of one file, through links and in any case. None if there is no such file."""
    try:
        status = file.stat()
    except (OSError, ValueError):
        return None
    # Some network drives number no file.
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.normcase(os.path.realpath(file))


def _digest(file: Path) -> str:
    """Empty if there is no file to read."""
    with contextlib.suppress(OSError), file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
    return ""
