"""One set of scenes: its values, and what pairs its scenes with another set's."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from scenefit.errors import SpecError
from scenefit.tables import Array

if TYPE_CHECKING:
    import pandas as pd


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

    def positions(self, column: str | None) -> dict[Any, int]:
        """The row of each of the `keys`, which must differ."""
        positions: dict[Any, int] = {}
        for at, key in enumerate(self.keys(column)):
            if key is not None and positions.setdefault(key, at) != at:
                first, second = self.scenes["scene"].iloc[[positions[key], at]]
                raise SpecError(
                    f"{first!r} and {second!r} of {self.name} have the same {column or 'name'}, so their partner is "
                    "unclear; choose groups with --groups, or another column with --pair-by"
                )
        return positions


def _without_extension(name: str) -> str:
    """Keeps what only looks like one, as in `contrast0.5` and `stack.tif#2`."""
    stem, extension = posixpath.splitext(name)
    return stem if extension[1:2].isalpha() and extension[1:].isalnum() and len(extension) <= 5 else name
