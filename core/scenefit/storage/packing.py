"""The stored form of a table or a set of arrays: a JSON header, then raw array data. Nothing is pickled."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic_core import from_json, to_json

ALIGNMENT = 8


def pack(items: Mapping[str, Any]) -> bytes:
    """Lists go in the header as they are. An array is there as its dtype and shape."""
    header: dict[str, Any] = {}
    data: list[Any] = []
    for name, item in items.items():
        if isinstance(item, np.ndarray):
            if item.dtype.kind not in "biufcU":
                raise TypeError(f"the array {name!r} must hold numbers, not {item.dtype}")
            header[name] = {"dtype": item.dtype.str, "shape": item.shape}
            data += [np.ascontiguousarray(item).data, bytes(-item.nbytes % ALIGNMENT)]
        else:
            header[name] = item
    text = to_json(header, fallback=plain)
    text += b" " * (-len(text) % ALIGNMENT)
    return b"".join([len(text).to_bytes(ALIGNMENT, "little"), text, *data])


def unpack(blob: bytes) -> dict[str, Any]:
    offset = ALIGNMENT + int.from_bytes(blob[:ALIGNMENT], "little")
    items: dict[str, Any] = from_json(blob[ALIGNMENT:offset])
    writable = bytearray(blob)
    for name, item in items.items():
        if isinstance(item, dict):
            array = np.frombuffer(writable, item["dtype"], math.prod(item["shape"]), offset)
            items[name] = array.reshape(item["shape"])
            offset += array.nbytes + -array.nbytes % ALIGNMENT
    return items


def plain(cell: Any) -> Any:
    """The Python form of a NumPy scalar, for JSON."""
    if isinstance(cell, np.generic | np.ndarray) and cell.ndim == 0:
        return cell.item()
    raise TypeError(f"a cell must be text, a number, a boolean or None, not {type(cell).__name__}")
