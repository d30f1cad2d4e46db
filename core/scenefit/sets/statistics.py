"""Which columns of `scenes` a question is about."""

import contextlib
import fnmatch
from collections.abc import Sequence

import numpy as np

from scenefit.errors import SpecError, suggestion
from scenefit.results import Results
from scenefit.sets.side import Side


def by_default(runs: list[Results], sides: list[Side]) -> list[str]:
    names = []
    for analysis in runs[0].experiment.analyses:
        columns = runs[0].scene_columns(analysis) | runs[1].scene_columns(analysis)
        names += [columns[name] for name in analysis.statistics(list(columns)) if name in columns]
    if not (names := _with_numbers(names, sides)):
        raise SpecError(
            "these analyses give no number for each scene; run one that does, or name columns of scenes.csv with "
            "--statistic"
        )
    return names


def by_name(patterns: Sequence[str] | str, sides: list[Side]) -> list[str]:
    columns = list(dict.fromkeys(name for side in sides for name in side.scenes))
    names = []
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        matches = [pattern] if pattern in columns else [name for name in columns if fnmatch.fnmatchcase(name, pattern)]
        if not matches:
            raise SpecError(f"there is no statistic {pattern!r}; {suggestion(pattern, _with_numbers(columns, sides))}")
        if not (found := _with_numbers(matches, sides)):
            raise SpecError(f"{pattern!r} holds text or is empty in both sets, and only numbers can be compared")
        names += found
    if not names:
        raise SpecError("name at least one statistic")
    return list(dict.fromkeys(names))


def _with_numbers(columns: list[str], sides: list[Side]) -> list[str]:
    """The columns that hold no text, and a number for some scene."""
    found = []
    for name in columns:
        with contextlib.suppress(ValueError):
            if np.isfinite(np.concatenate([side.values([name]) for side in sides])).any():
                found.append(name)
    return found
