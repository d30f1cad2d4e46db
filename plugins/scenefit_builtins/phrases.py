"""Pieces of English for findings and Methods."""

from collections.abc import Iterable


def listed(items: Iterable[str]) -> str:
    """As in "a, b and c"."""
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last
