"""Where two specs differ."""

from collections.abc import Iterator
from typing import Any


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
