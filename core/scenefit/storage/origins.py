"""Which scene a stored measurement is of, however that scene has changed since."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple

from scenefit.spec.paths import Ways


class Origin(NamedTuple):
    """A scene is the same one if either field is the same.

    The digest finds a file again after the result folder was moved on its own. The way finds it after both were moved
    together.
    """

    digest: str
    """Of the file's absolute path or, where there is no file, of whatever else tells the scene from others."""
    way: str = ""
    """From the result folder to the file."""

    @classmethod
    def of_file(cls, path: Path, ways: Ways) -> "Origin":
        """The origin of a scene that is read from `path`."""
        digest = hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
        return cls(digest, ways.to_file(path).encode(errors="backslashreplace").decode())

    @classmethod
    def parse(cls, text: str) -> "Origin":
        """Undo `str`."""
        return cls(*text.split(" ", 1))

    def __str__(self) -> str:
        return f"{self.digest} {self.way}" if self.way else self.digest
