"""The stored form of a table or a set of arrays. Nothing is pickled, so a result folder is safe to open.

It is the length of a JSON header, the header, and then the data of each array. The header holds lists as they are,
and for an array its dtype and shape. A store may compress the whole with Zstandard, which format 1 never did.
"""

import json
import math
from collections.abc import Mapping
from typing import Any

import imagecodecs
import numpy as np
from pydantic_core import from_json, to_json

ALIGNMENT = 8
"""In bytes. Each array starts at a multiple of this, so that it can be used where it lies."""
ZSTANDARD_START = b"\x28\xb5\x2f\xfd"
"""Read as a header's length, this would be 4 GB. So it tells which blobs are compressed."""


def pack(items: Mapping[str, Any]) -> bytes:
    """Turn lists of cells and numeric arrays into bytes."""
    header: dict[str, Any] = {}
    data: list[Any] = []
    for name, item in items.items():
        if not isinstance(item, np.ndarray):
            header[name] = item
        elif item.dtype.kind in "biufcU":
            header[name] = {"dtype": item.dtype.str, "shape": item.shape}
            data += [np.ascontiguousarray(item).data, bytes(_padding(item.nbytes))]
        else:
            raise TypeError(f"the array {name!r} must hold numbers, not {item.dtype}")
    text = to_json(header, fallback=plain)
    text += b" " * _padding(len(text))
    return b"".join([len(text).to_bytes(ALIGNMENT, "little"), text, *data])


def unpack(blob: bytes) -> dict[str, Any]:
    """Undo `pack`. The arrays are writable."""
    whole = bytearray(_decompressed(blob))
    offset = ALIGNMENT + int.from_bytes(whole[:ALIGNMENT], "little")
    items: dict[str, Any] = from_json(whole[ALIGNMENT:offset])
    for name, item in items.items():
        if isinstance(item, dict):
            array = np.frombuffer(whole, item["dtype"], math.prod(item["shape"]), offset)
            items[name] = array.reshape(item["shape"])
            offset += array.nbytes + _padding(array.nbytes)
    return items


def pack_cells(cells: Mapping[str, Any]) -> bytes:
    """Turn a scene's cells into JSON."""
    return json.dumps(cells, default=plain, separators=(",", ":")).encode()


def unpack_cells(stored: bytes | str) -> dict[str, Any]:
    """Undo `pack_cells`. Format 1 had the JSON as text."""
    return dict(json.loads(stored if isinstance(stored, str) else _decompressed(stored)))


def plain(cell: Any) -> Any:
    """The Python form of a NumPy scalar, for JSON."""
    if isinstance(cell, np.generic | np.ndarray) and cell.ndim == 0:
        return cell.item()
    raise TypeError(f"a cell must be text, a number, a boolean or None, not {type(cell).__name__}")


def compressed(data: bytes) -> bytes:
    """A smaller form of what `pack` or `pack_cells` gave, which unpacks alike."""
    return bytes(imagecodecs.zstd_encode(data, level=3))  # On a table of fits, higher levels gain under 2%.


def _decompressed(blob: bytes) -> bytes:
    return bytes(imagecodecs.zstd_decode(blob)) if blob.startswith(ZSTANDARD_START) else blob


def _padding(size: int) -> int:
    return -size % ALIGNMENT
