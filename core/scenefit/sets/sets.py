"""The two sets of scenes that a question is about, and their statistics."""

import os
import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from scenefit.errors import SpecError, suggestion
from scenefit.results import Results, load
from scenefit.sets import likeness
from scenefit.sets.side import Side
from scenefit.sets.statistics import by_default, by_name
from scenefit.text import first_few

if TYPE_CHECKING:
    import pandas as pd

ResultsLike: TypeAlias = Results | str | os.PathLike[str]

PAIR = "pair"
"""The column by which a source, or a user, links two scenes."""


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
            found = first_few(sorted(set(first.scenes["group"]) - {""}), 20) or "none"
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
        chosen = by_default([first, second], sides) if statistics is None else by_name(statistics, sides)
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
        ours, theirs = (side.positions(column) for side in (self.a, self.b))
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
