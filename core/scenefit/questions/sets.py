"""The two sets of scenes that a question is about, and their statistics."""

import contextlib
import fnmatch
import os
import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from scenefit.errors import SpecError, suggestion
from scenefit.questions import likeness
from scenefit.results import Results, load
from scenefit.tables import Array

if TYPE_CHECKING:
    import pandas as pd

ResultsLike: TypeAlias = Results | str | os.PathLike[str]

PAIR = "pair"
"""The column by which a source, or a user, links two scenes."""


@dataclass(frozen=True)
class Side:
    """One set: its name, and the rows of `scenes` that were measured."""

    name: str
    scenes: "pd.DataFrame"
    folder: str = ""
    """What all of a group's scene names begin with."""

    def __len__(self) -> int:
        return len(self.scenes)

    def values(self, statistics: Sequence[str]) -> Array:
        """A row a scene and a column a statistic, with NaN where a scene has no finite value."""
        # Users' own columns are text, so that "001" stays as it was typed.
        values = self.scenes.reindex(columns=statistics).replace("", None).astype(float).to_numpy()
        return np.where(np.isfinite(values), values, np.nan)

    def rows(self, positions: Array) -> "Side":
        return replace(self, scenes=self.scenes.iloc[positions])

    def keys(self, column: str | None) -> list[Any]:
        """What pairs each scene: a column, or else its name without the group's folder and the extension."""
        if column is not None:
            return [None if cell == "" else cell for cell in self.scenes[column].astype(object).fillna("")]
        return [_without_extension(name.removeprefix(self.folder)) for name in self.scenes["scene"]]


@dataclass(frozen=True)
class Sets:
    """Two sets that were measured alike, the statistics to judge them by, and what the user should know."""

    a: Side
    b: Side
    statistics: list[str]
    remarks: list[str]

    @classmethod
    def of(
        cls,
        a: ResultsLike,
        b: ResultsLike | None,
        groups: Sequence[str] | None,
        statistics: Sequence[str] | str | None,
    ) -> "Sets":
        first = _opened(a)
        second = first if b is None else _opened(b)
        likeness.refuse_unlike_analyses(first, second)
        if groups is not None and (isinstance(groups, str) or len(groups) != 2):
            raise SpecError(f"groups must be two names, not {groups!r}")
        if groups is None and b is None:
            found = listed(sorted(set(first.scenes["group"]) - {""}), 20) or "none"
            raise SpecError(f"name a second result folder, or two groups with --groups A B; this one's groups: {found}")
        wanted = (None, None) if groups is None else tuple(str(group).rstrip("/") for group in groups)
        tables = [_group(first, wanted[0]), _group(second, wanted[1])]
        if b is None and len(tables[0].index.intersection(tables[1].index)):
            raise SpecError(f"the groups {wanted[0]!r} and {wanted[1]!r} share scenes; choose two that do not")
        sides, remarks = [], []
        for name, table, group in zip(_names(first, second, wanted), tables, wanted, strict=True):
            folder = posixpath.commonpath([posixpath.dirname(f"/{scene}") for scene in table["scene"]]) if group else ""
            sides.append(side := Side(name, table[table["status"] == "ok"], f"{folder[1:]}/"))
            if not len(side):
                raise SpecError(f"no scene of {name} could be measured")
            if len(side) < len(table):
                remarks.append(f"Left out, since they failed: {len(table) - len(side)} of the scenes of {name}.")
        chosen = _defaults([first, second], sides) if statistics is None else _named(statistics, sides)
        remarks += likeness.unlike_reading(first, second)
        remarks += likeness.unlike_pictures({side.name: side.scenes for side in sides})
        return cls(sides[0], sides[1], chosen, remarks)

    @property
    def linked(self) -> bool:
        """Whether the column `pair` links the sets: every scene has its own value, and most have a partner."""
        distinct = (len(set(side.keys(PAIR)) - {None}) == len(side) for side in (self.a, self.b))
        return self._linking_column is not None and all(distinct) and self.look_paired

    @property
    def look_paired(self) -> bool:
        """Whether most scenes have a namesake in the other set."""
        ours, theirs = (set(side.keys(self._linking_column)) - {None} for side in (self.a, self.b))
        return 2 * len(ours & theirs) > max(len(self.a), len(self.b))

    def paired(self, column: str | None) -> "Sets":
        """Only the scenes that have a partner, in the same order on both sides."""
        columns = self.a.scenes.columns.intersection(self.b.scenes.columns)
        if column is not None and column not in columns:
            raise SpecError(f"there is no column {column!r} to pair by; {suggestion(column, columns)}")
        column = column or self._linking_column
        ours, theirs = (_positions(side, column) for side in (self.a, self.b))
        pairs = np.array([(at, theirs[key]) for key, at in ours.items() if key in theirs])
        if not len(pairs):
            raise SpecError(
                f"no scene of {self.a.name} has the same {column or 'name'} as one of {self.b.name}, so there are no "
                "pairs; name a column that links them with --pair-by"
            )
        alone = [f"{len(side) - len(pairs)} of {side.name}" for side in (self.a, self.b) if len(side) > len(pairs)]
        remarks = [f"Scenes left out, since they have no partner: {' and '.join(alone)}."] if alone else []
        return replace(self, a=self.a.rows(pairs[:, 0]), b=self.b.rows(pairs[:, 1]), remarks=self.remarks + remarks)

    @property
    def _linking_column(self) -> str | None:
        linked = all(PAIR in side.scenes and side.scenes[PAIR].notna().any() for side in (self.a, self.b))
        return PAIR if linked else None


def pooled_sd(a: Array, b: Array) -> Array:
    """The spread between scenes within a set, which is the unit of effects, margins and balance."""
    return np.sqrt((a.var(axis=0, ddof=1) + b.var(axis=0, ddof=1)) / 2)


def rounding(a: Array, b: Array) -> Array:
    """How far single-precision filters can set apart values that are equal in truth."""
    return 1e-6 * np.maximum(np.abs(a).max(axis=0), np.abs(b).max(axis=0))


def _opened(results: ResultsLike) -> Results:
    if not isinstance(results, Results | str | os.PathLike):
        raise SpecError(f"expected a result folder or Results, not {type(results).__name__}")
    return results if isinstance(results, Results) else load(results)


def _group(results: Results, group: str | None) -> "pd.DataFrame":
    """A group holds its subfolders too."""
    scenes = results.scenes
    if group is None:
        return scenes
    members = scenes[(scenes["group"] + "/").str.startswith(f"{group}/")]
    if members.empty:
        raise SpecError(f"there is no group {group!r}; {suggestion(group, set(scenes['group']) - {''})}")
    return members


def _names(first: Results, second: Results, groups: tuple[str | None, ...]) -> list[str]:
    """The shortest names that tell the sets apart."""
    folders = [results.folder or Path() for results in (first, second)]
    for names in (
        groups,
        [folder.name for folder in folders],
        [Path(*folder.parts[-2:]).as_posix() for folder in folders],
    ):
        if names[0] != names[1] and not {None, "", "."} & set(names):
            return list(map(str, names))
    return ["A", "B"]


def _defaults(runs: list[Results], sides: list[Side]) -> list[str]:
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


def _named(patterns: Sequence[str] | str, sides: list[Side]) -> list[str]:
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


def _positions(side: Side, column: str | None) -> dict[Any, int]:
    positions: dict[Any, int] = {}
    for at, key in enumerate(side.keys(column)):
        if key is not None and positions.setdefault(key, at) != at:
            first, second = side.scenes["scene"].iloc[[positions[key], at]]
            raise SpecError(
                f"{first!r} and {second!r} of {side.name} have the same {column or 'name'}, so their partner is "
                "unclear; choose groups with --groups, or another column with --pair-by"
            )
    return positions


def _without_extension(name: str) -> str:
    """Keeps what only looks like one, as in `contrast0.5` and `stack.tif#2`."""
    stem, extension = posixpath.splitext(name)
    return stem if extension[1:2].isalpha() and extension[1:].isalnum() and len(extension) <= 5 else name


def listed(names: Sequence[str], limit: int = 6) -> str:
    return ", ".join(names[:limit]) + (f" and {len(names) - limit} more" if len(names) > limit else "")
