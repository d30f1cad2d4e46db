"""Each scene's maps, as a file in the result folder."""

import hashlib
import io
import re
from typing import Any

import numpy as np

UNSAFE = re.compile(r'[\x00-\x1f<>:"\\|?*\ud800-\udfff]|^\.*$')
"""What some disk refuses in a name, and the names that would lead out of the folder."""
LONGEST_NAME = 200
"""In bytes. Disks allow 255, and the rest is for a digest and the extension."""


def file_name(analysis: str, scene: str) -> str:
    """Name a scene's file after it, where any disk can hold that name. A digest keeps a changed name distinct.

    Examples
    --------
    >>> file_name("local_maps", "woods/1.png")
    'local_maps/woods/1.png.npz'
    """
    parts = (UNSAFE.sub("_", part).encode()[:LONGEST_NAME].decode(errors="ignore") for part in scene.split("/"))
    safe = "/".join(parts)
    if safe != scene:
        safe += "-" + hashlib.sha256(scene.encode(errors="surrogatepass")).hexdigest()[:8]
    return f"{analysis}/{safe}.npz"


def as_npz(arrays: dict[str, Any]) -> bytes:
    """Give the bytes of a file that `np.load` opens."""
    np.savez(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()
