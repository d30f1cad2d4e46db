"""Whether two specs ask for the same measurements, and where they differ."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from typing import Any


def method(spec: Mapping[str, Any]) -> dict[str, Any]:
    """The part of a spec that says how to measure: all but its description, its inputs and `pictures`."""
    source = spec["source"] and {key: value for key, value in spec["source"].items() if key != "paths"}
    return {"version": spec["version"], "source": source, "analyses": spec["analyses"]}


def spec_digest(spec: Mapping[str, Any]) -> str:
    """A short text that tells one `method` from others."""
    text = json.dumps(method(spec))  # Unsorted, since an analysis may go by the order of a mapping.
    return hashlib.sha256(json.dumps([text]).encode()).hexdigest()[:32]


def differences(first: Any, second: Any, *steps: str | int) -> Iterator[tuple[str, Any, Any]]:
    """Each place at which two JSON documents differ, with both values. A missing key counts as null.

    Components of different types, and lists of different lengths, differ as a whole.
    """
    if isinstance(first, dict) and isinstance(second, dict) and first.get("type") == second.get("type"):
        for key in first | second:
            yield from differences(first.get(key), second.get(key), *steps, key)
    elif isinstance(first, list) and isinstance(second, list) and len(first) == len(second):
        for index, (ours, theirs) in enumerate(zip(first, second, strict=True)):
            yield from differences(ours, theirs, *steps, index)
    elif first != second:
        yield ".".join(map(str, steps)), first, second


def shared_settings(node: Any, other: Any) -> Any:
    """A part of a spec, less the settings that the same component lacks in `other`, which another release wrote."""
    if isinstance(node, list) and isinstance(other, list) and len(node) == len(other):
        return list(map(shared_settings, node, other))
    if not (isinstance(node, dict) and isinstance(other, dict) and node.get("type") == other.get("type")):
        return node
    # In an object that is no component, the keys may be the user's own.
    keys = [key for key in node if key in other or "type" not in node]
    return {key: shared_settings(node[key], other.get(key)) for key in keys}
