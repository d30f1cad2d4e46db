"""Keeps the names of the user's folders out of results, which get shared and published."""

import contextlib
import glob
import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path

HIDDEN_FOLDER = re.compile(r"#[0-9a-f]{8}")

_PATH_START = r"(?<![\w.~/\\)\]>])"
"""Not within a word, a relative path, a URL, or a ratio such as (a+b)/c/d."""
_PLAIN_FOLDERS = re.compile(rf"""{_PATH_START}(?:/|[A-Za-z]:[\\/]+|\\\\+)(?:[^\s/\\'":]+[\\/]+)+""")


_revealed_names: dict[str, str] = {}
"""By digest. A spec may name thousands of files in the same few folders."""


def without_folders(message: str, known: Iterable[Path] = ()) -> str:
    """Cut each absolute path in a message down to its last part.

    Where a path ends cannot be told if it has spaces. So the folders above the `known` paths, the working folder and
    the home folder are looked for as they are.

    Examples
    --------
    >>> without_folders("cannot read /srv/Our scans/a.png", [Path("/srv/Our scans/b.png")])
    'cannot read a.png'
    """
    own = [Path(os.path.expanduser("~"), "any"), Path.cwd() / "any"]  # noqa: PTH111 (Path.home may raise)
    paths = {form for path in {*known, *own} for form in (path, Path(os.path.realpath(path)))}
    folders = {f"{folder}{os.sep}" for path in paths if path.is_absolute() for folder in path.parents[:-1]}
    folders |= {repr(folder)[1:-1] for folder in folders}  # OSError quotes a path, which doubles its backslashes.
    for folder in sorted(folders, key=len, reverse=True):
        if folder in message:
            message = re.sub(_PATH_START + re.escape(folder), "", message)
    return _PLAIN_FOLDERS.sub("", message)


def hide_folders(path: Path) -> Path:
    """Put a digest, such as ``#3fa2c1d0``, in the place of each folder of an absolute path. Patterns stay.

    Only a machine that has those folders can turn it back, with `reveal_folders`.
    """
    hidden, real = Path(path.anchor), Path(path.anchor)
    for name in path.parts[1:]:
        real /= name
        is_pattern = glob.escape(name) != name and not os.path.lexists(real)
        hidden /= name if is_pattern else _digest(name)
    return hidden


def reveal_folders(path: Path) -> Path:
    """Undo `hide_folders`, by looking for each folder in the one above it. One that is not there stays hidden."""
    if "#" not in str(path):
        return path
    revealed = Path()
    for name in path.parts:
        if HIDDEN_FOLDER.fullmatch(name) and name not in _revealed_names:
            with contextlib.suppress(OSError):
                _revealed_names.update(
                    (name, child.name) for child in revealed.iterdir() if _digest(child.name) == name
                )
        revealed /= _revealed_names.get(name, name)
    return revealed


def _digest(name: str) -> str:
    return "#" + hashlib.sha256(os.fsencode(name)).hexdigest()[:8]
