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
from scenefit.storage.columns import STANDARD
from scenefit.storage.store import FILE_NAME, Store

LOCK = ".scenefit.lock"
STAGING = ".scenefit-partial"
WRITTEN = ".scenefit-written"
"""Lists, one a line, the files in its folder that came from scenefit and that no store lists."""
SPEC = "experiment.json"
REPORT = "report.html"
USUAL_EXPORTS = (SPEC, REPORT, *(f"{table}.csv" for table in STANDARD))
CURE = "choose another folder, or pass --overwrite (overwrite=True in Python) to replace what is there"

Notify = Callable[[str], None]


class Folder:
    """A locked result folder. Its store lists the exports, and no other file is ever replaced unless told to.

    An export that the user has changed is never deleted. It gets another name, of which `notify` hears.
    """

    def __init__(self, path: Path, overwrite: bool, notify: Notify) -> None:
        self.path, self._overwrite, self._notify = path, overwrite, notify
        if not (path / FILE_NAME).exists():
            self._refuse_to_replace(USUAL_EXPORTS, ours=[])
        try:
            self.store = Store(path, create=True)
            self.store.get("files")
        except sqlite3.OperationalError:
            raise
        except (sqlite3.DatabaseError, SpecError) as error:
            if not overwrite:
                raise SpecError(f"cannot add to {path / FILE_NAME} ({error}); {CURE}") from None
            (path / FILE_NAME).unlink()
            self.store = Store(path, create=True)
        if overwrite:
            self.store.set(finished=None)
            self.withdraw(self.exports)
            self.store.clear()
            self.store.set(files=dict.fromkeys(USUAL_EXPORTS))

    @property
    def exports(self) -> dict[str, str | None]:
        """Each one's digest as it was written. None marks a name that we were told to overwrite."""
        return dict(self.store.get("files", {}))

    def is_intact(self, name: str) -> bool:
        return (digest := self.exports.get(name)) is not None and digest == _digest(self.path / name)

    def is_complete(self) -> bool:
        """Whether the run finished, and all its exports are as it wrote them."""
        finished = self.store.get("finished")
        intact = (digest in (None, _digest(self.path / name)) for name, digest in self.exports.items())
        return finished is not None and self.store.get("exported") == finished and all(intact)

    @contextlib.contextmanager
    def staging(self) -> Iterator[Path]:
        """An empty folder, whose files move in once all are written. So no export is ever half there."""
        staging = self.path / STAGING
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        try:
            yield staging
            names = [file.relative_to(staging).as_posix() for file in staging.rglob("*") if file.is_file()]
            self._refuse_to_replace(names, ours=self.exports)
            self.withdraw(self.exports.keys() & names)
            self.store.set(files=self.exports | {name: _digest(staging / name) for name in sorted(names)})
            for name in names:
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                (staging / name).replace(self.path / name)
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def withdraw(self, names: Iterable[str]) -> None:
        """Delete exports that are out of date."""
        exports = self.exports
        for name in sorted(filter(is_export_name, names)):
            digest = exports.pop(name)
            if digest and (self.path / name).exists() and digest != _digest(self.path / name):
                self._set_aside(Path(name))
            (self.path / name).unlink(missing_ok=True)
            for parent in Path(name).parents[:-1]:
                with contextlib.suppress(OSError):  # It still holds something.
                    (self.path / parent).rmdir()
        self.store.set(files=exports)

    def _set_aside(self, name: Path) -> None:
        marks = itertools.chain(["edited"], (f"edited-{number}" for number in itertools.count(2)))
        names = (name.with_stem(f"{name.stem}.{mark}") for mark in marks)
        kept = next(other for other in names if not os.path.lexists(self.path / other))
        note_written(self.path, [kept.as_posix()])
        (self.path / name).rename(self.path / kept)
        self._notify(f"{self.path / name} was changed after scenefit wrote it; your version is kept as {kept.name}")

    def _refuse_to_replace(self, names: Iterable[str], ours: Iterable[str]) -> None:
        theirs = sorted(name for name in set(names) - set(ours) if (self.path / name).exists())
        if theirs and not self._overwrite:
            listed = ", ".join(theirs[:5])
            raise SpecError(f"{self.path} holds {listed}, which scenefit did not write; move it, {CURE}")


def _digest(file: Path) -> str:
    """Empty if there is no file to read."""
    with contextlib.suppress(OSError), file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
    return ""


@contextlib.contextmanager
def claim(path: Path, *, overwrite: bool = False, notify: Notify = warnings.warn) -> Iterator[Folder]:
    """Lock a result folder for writing, and turn the disk's errors into advice."""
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
        yield Folder(path, overwrite, notify)
    except (sqlite3.OperationalError, OSError) as error:
        if not is_disk_trouble(error):
            raise
        raise ScenefitError(
            f"cannot write to {path}: {error}. What was measured is kept. Once the disk has room and can be written, "
            "run the same command again (without --overwrite) to resume."
        ) from None
    finally:
        lock.release()


def is_disk_trouble(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EIO)
    return isinstance(error, sqlite3.OperationalError)


def is_export_name(name: str) -> bool:
    """Whether a path stays inside the folder, and clear of the store."""
    path = Path(name)
    return bool(path.parts) and not path.anchor and ".." not in path.parts and not name.startswith((FILE_NAME, LOCK))


def note_written(folder: Path, names: Iterable[str]) -> None:
    """Keep later runs from taking these files for scenes."""
    (folder / WRITTEN).write_text("\n".join(sorted({*_written(folder), *names})), "utf-8")


def _written(folder: Path) -> list[str]:
    with contextlib.suppress(OSError, UnicodeError):
        return (folder / WRITTEN).read_text("utf-8").splitlines()
    return []


def output_test(out: Path | None, inputs: Iterable[Path]) -> Callable[[Path], bool]:
    """A test for files that are no scenes: all that scenefit wrote, and all in `out` if it lies within an input."""
    nested = out is not None and any(Path(path).resolve() in out.resolve().parents for path in inputs)

    @functools.cache
    def exports(folder: Path) -> frozenset[Path]:
        """Of the folders at and above `folder`."""
        above = exports(folder.parent) if folder != folder.parent else frozenset()
        names = _written(folder)
        with contextlib.suppress(OSError, sqlite3.DatabaseError, SpecError):
            if (folder / FILE_NAME).is_file():
                names += Store(folder).get("files", {})
        return above | {folder / name for name in names} if names else above

    @functools.cache
    def is_closed(folder: Path) -> bool:
        return STAGING in folder.parts or (
            out is not None and nested and folder.resolve().is_relative_to(out.resolve())
        )

    return lambda file: is_closed(folder := file.parent) or file in exports(folder)
