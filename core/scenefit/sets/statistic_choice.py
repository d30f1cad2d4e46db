"""Which columns a question is about: those that the user names, or else the main ones."""

import fnmatch
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from scenefit.errors import SpecError, suggestion
from scenefit.sets.inputs import RunInput, Statistic
from scenefit.sets.scene_set import SceneSet
from scenefit.spreadsheets import BLANK, column_key
from scenefit.text import first_few

DRESSED_NUMBER = re.compile(r"[-+−($€£\s]*\d[\d\s.,']*[-)%°$€£\s]*")
"""A number with signs around it or spaces within, such as 12%, (3.5) or 1 500."""


def choose_statistics(
    sets: list[SceneSet], patterns: Sequence[str] | str | None, label_columns: Iterable[str]
) -> tuple[list[Statistic], list[str]]:
    """Give the statistics, and remarks on columns that the user may have expected among them."""
    labels = set(map(column_key, ["scene", *label_columns]))
    if patterns is None:
        names, remarks = _by_default(sets, labels)
    else:
        names, remarks = _by_name(sets, [patterns] if isinstance(patterns, str) else patterns, labels)

    # Where a run is compared with a table, the run knows more about the column.
    inputs = sorted((each.input for each in sets), key=lambda source: not isinstance(source, RunInput))
    statistics = [next(source for source in inputs if name in source.scenes).statistic(name) for name in names]
    uses = Counter(statistic.label for statistic in statistics)
    told_apart = [
        replace(each, label=f"{each.label} ({each.name})") if uses[each.label] > 1 else each for each in statistics
    ]
    return told_apart, remarks


def _by_default(sets: list[SceneSet], labels: set[str]) -> tuple[list[str], list[str]]:
    main = dict.fromkeys(name for each in sets for name in each.input.main_columns())
    candidates = [name for name in main if column_key(name) not in labels]
    names = _with_numbers(sets, candidates)
    remarks = _on_stray_text(sets, [name for name in candidates if name not in names])
    counters = [name for name in names if all(_counts_rows(each, name) for each in sets)]
    if counters and counters != names:
        names = [name for name in names if name not in counters]
        remarks.append(f"Left out, since it only numbers the rows: {first_few(counters)}.")
    if not names:
        cure = "run an analysis that gives one, or name columns with --statistic"
        raise SpecError(" ".join([f"there is no statistic with a number for each scene; {cure}.", *remarks]))
    return names, remarks


def _by_name(sets: list[SceneSet], patterns: Iterable[str], labels: set[str]) -> tuple[list[str], list[str]]:
    columns = list(dict.fromkeys(name for each in sets for name in each.input.scenes))
    unlabelled = [name for name in columns if column_key(name) not in labels]
    names, remarks = [], []
    for pattern in map(str, patterns):
        matches = (
            [pattern] if pattern in columns else [name for name in unlabelled if fnmatch.fnmatchcase(name, pattern)]
        )
        if not matches:
            raise SpecError(f"there is no statistic {pattern!r}; {suggestion(pattern, columns)}")
        found = _with_numbers(sets, matches)
        remarks += _on_stray_text(sets, [name for name in matches if name not in found])
        if not found:
            problem = f"{pattern!r} holds text or is empty in every set, and only numbers can be compared."
            raise SpecError(" ".join([problem, *remarks]))
        names += found
    if not names:
        raise SpecError("name at least one statistic")
    return list(dict.fromkeys(names)), remarks


def _with_numbers(sets: list[SceneSet], columns: list[str]) -> list[str]:
    """The columns that hold no text, and a number for some scene."""
    inputs = {each.input for each in sets}
    numeric = [name for name in columns if all(source.numbers(name) is not None for source in inputs)]
    return [name for name in numeric if any(np.isfinite(each.values([name])).any() for each in sets)]


def _on_stray_text(sets: list[SceneSet], columns: list[str]) -> list[str]:
    """Remark on columns that are mostly numbers, so that one mistyped cell does not drop a statistic unnoticed."""
    remarks = []
    for name in columns:
        inputs = dict.fromkeys(each.input for each in sets if name in each.input.scenes)
        cells = pd.concat([source.scenes[name].dropna().astype(str) for source in inputs], ignore_index=True)
        cells = cells[~cells.isin(BLANK)]
        is_number = pd.to_numeric(cells.str.replace(",", ".").str.replace("−", "-"), errors="coerce").notna()
        meant_as_number = is_number | cells.map(DRESSED_NUMBER.fullmatch).notna()
        if not is_number.all() and meant_as_number.mean() >= 0.5:
            remarks.append(f"The column {name} is left out, since {cells[~is_number].iloc[0]!r} is no plain number.")
    return remarks


def _counts_rows(scene_set: SceneSet, column: str) -> bool:
    """Whether a table's column is a running number, from 0 or 1."""
    numbers = scene_set.input.numbers(column)
    if isinstance(scene_set.input, RunInput) or numbers is None:
        return False
    return bool(numbers[0] in (0, 1) and (np.diff(numbers) == 1).all())
