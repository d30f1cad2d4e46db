"""Errors whose message is written for the user, and is shown without a traceback."""

import difflib
import re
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


def nearest(word: str, valid: Iterable[str]) -> str | None:
    """The valid spelling that is most like `word`, whatever its case, or None if none is near."""
    by_lower = {name.lower(): name for name in valid}
    near = difflib.get_close_matches(word.lower(), by_lower, n=1)
    return by_lower[near[0]] if near else None


def suggestion(word: str, valid: Iterable[str]) -> str:
    """The end of a message: the nearest valid spelling of `word` or, if none is near, the choices."""
    choices = sorted(set(valid))
    if near := choices[0] if len(choices) == 1 else nearest(word, choices):
        return f"did you mean {near!r}?"
    if not choices:
        return "there are none to choose from"
    shown = choices if len(choices) <= MOST_CHOICES else [*choices[:MOST_CHOICES], "…"]
    return f"choose from {', '.join(shown)}"


def cause_of_failure(scene: str, message: str) -> str:
    """Take a scene's name out of the message on its failure, so that scenes which failed alike read the same.

    Examples
    --------
    >>> cause_of_failure("clips/a.mp4#000007", "cannot read a.mp4: it is cut short")
    'cannot read the file: it is cut short'
    """
    file = re.sub(r"#\d+$", "", scene.rpartition("/")[2])  # A page or frame has its number after its file's name.
    return message.removeprefix(f"scene {scene!r}: ").replace(f" {file}:", " the file:", 1)


def describe(error: BaseException) -> str:
    """One line on an error. If it was not written for the user, with its kind and where it arose."""
    if isinstance(error, ScenefitError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"
