"""A result folder: who may write it, and which of its files are ours."""

import contextlib
import errno
import functools
import shutil
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from scenefit.errors import ScenefitError, SpecError
from scenefit.storage.columns import STANDARD
from scenefit.storage.store import FILE_NAME, Store

LOCK = ".scenefit.lock"
STAGING = ".scenefit-partial"
SPEC = "experiment.json"
REPORT = "report.html"
USUAL_EXPORTS = (SPEC, REPORT, *(f"{table}.csv" for table in STANDARD))
CURE = "choose another folder, or pass --overwrite (overwrite=True in Python) to replace what is there"


class Folder:
    """A locked result folder. Its store lists the exports, and no other file is ever replaced unless told to."""

    def __init__(self, path: Path, overwrite: bool) -> None:
        self.path, self._overwrite = path, overwrite
        if not (path / FILE_NAME).exists():
            self._refuse_to_replace(USUAL_EXPORTS, ours=[])
        try:
            self.store = Store(path, create=True)
            self.store.get("exports")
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
            self.store.set(exports=USUAL_EXPORTS)

    @property
    def exports(self) -> list[str]:
        return list(self.store.get("exports", []))

    def is_complete(self) -> bool:
        """Whether the run finished, and all its exports are still there."""
        finished = self.store.get("finished")
        present = all((self.path / name).exists() for name in self.exports)
        return finished is not None and self.store.get("exported") == finished and present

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
            self.store.set(exports=sorted({*self.exports, *names}))
            for name in names:
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                (staging / name).replace(self.path / name)
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def withdraw(self, names: Iterable[str]) -> None:
        """Delete exports that are out of date."""
        names = set(names)
        for name in filter(is_export_name, names):
            (self.path / name).unlink(missing_ok=True)
            for parent in Path(name).parents[:-1]:
                with contextlib.suppress(OSError):  # It still holds something.
                    (self.path / parent).rmdir()
        self.store.set(exports=sorted(set(self.exports) - names))

    def _refuse_to_replace(self, names: Iterable[str], ours: list[str]) -> None:
        theirs = sorted(name for name in set(names) - set(ours) if (self.path / name).exists())
        if theirs and not self._overwrite:
            listed = ", ".join(theirs[:5])
            raise SpecError(f"{self.path} holds {listed}, which scenefit did not write; move it, {CURE}")


@contextlib.contextmanager
def claim(path: Path, *, overwrite: bool = False) -> Iterator[Folder]:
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
        yield Folder(path, overwrite)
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


def output_test(out: Path | None, inputs: Iterable[Path]) -> Callable[[Path], bool]:
    """A test for files that are no scenes: any run's exports, and all that is in `out` if it lies within an input."""
    nested = out is not None and any(Path(path).resolve() in out.resolve().parents for path in inputs)

    @functools.cache
    def exports(folder: Path) -> frozenset[Path]:
        """Of the result folders at and above `folder`."""
        above = exports(folder.parent) if folder != folder.parent else frozenset()
        with contextlib.suppress(OSError, sqlite3.DatabaseError, SpecError):
            if (folder / FILE_NAME).is_file():
                return above | {folder / name for name in Store(folder).get("exports", [])}
        return above

    @functools.cache
    def is_closed(folder: Path) -> bool:
        return STAGING in folder.parts or (
            out is not None and nested and folder.resolve().is_relative_to(out.resolve())
        )

    return lambda file: is_closed(folder := file.parent) or file in exports(folder)
