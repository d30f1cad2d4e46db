"""Puts files and data into the text of a page."""

import base64
import gzip
import json
from typing import Any

MEDIA_TYPES = {"pdf": "application/pdf", "csv": "text/csv", "png": "image/png", "jpeg": "image/jpeg"}


def data_url(content: bytes, kind: str) -> str:
    """Make an address that holds a whole file. `kind` is one of `MEDIA_TYPES`."""
    return f"data:{MEDIA_TYPES[kind]};base64,{base64.b64encode(content).decode()}"


def pack(data: Any) -> str:
    """Write plain data as JSON, gzipped, in base 64. The page's `unpack` reads it, and it cannot hold markup."""
    as_json = json.dumps(data, separators=(",", ":"), allow_nan=False).encode()
    # Higher levels take three times as long to save a twentieth. Without a time, the same data give the same text.
    return base64.b64encode(gzip.compress(as_json, compresslevel=4, mtime=0)).decode()
