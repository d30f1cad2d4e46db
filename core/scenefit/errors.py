"""Errors whose message is written for the user, and is shown without a traceback."""

import difflib
import traceback
from collections.abc import Iterable
from pathlib import Path

MOST_CHOICES = 50


class ScenefitError(Exception):
    """Something the user can mend."""


class SpecError(ScenefitError, ValueError):
    """A wrong call or spec, found before any scene is measured."""


class SceneError(ScenefitError, ValueError):
    """One scene cannot be read or measured. The run records it and goes on."""


def suggestion(word: str, valid: Iterable[str]) -> str:
    """The nearest valid spelling of `word` or, if none is near, the choices."""
    by_lower = {name.lower(): name for name in valid}
    if near := difflib.get_close_matches(word.lower(), by_lower, n=1):
        return f"did you mean {by_lower[near[0]]!r}?"
    names = ", ".join(sorted(by_lower.values())[:MOST_CHOICES])
    if len(by_lower) > MOST_CHOICES:
        names += ", …"
    return f"choose from {names}" if names else "there are none to choose from"


def describe(error: BaseException) -> str:
    """One line on an error. If it was not written for the user, with its kind and where it arose."""
    if isinstance(error, ScenefitError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"
