"""One set of scenes: some rows of one input, under a name."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from scenefit.errors import SpecError, suggestion
from scenefit.sets.inputs import Input, as_labels
from scenefit.spreadsheets import column_key
from scenefit.tables import Array


@dataclass(frozen=True, eq=False)
class SceneSet:
    """One of the sets that are compared or matched.

    Parameters
    ----------
    name : str
        What the output calls it.
    input : Input
        Where its scenes come from.
    positions : ndarray of int
        Its rows of ``input.scenes``.
    folder : str
        If it is a group, the folder that its scenes' names begin with, and a slash.
    """

    name: str
    input: Input
    positions: Array
    folder: str = ""

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def scenes(self) -> pd.DataFrame:
        """Its rows."""
        return self.input.scenes.iloc[self.positions]

    def take(self, rows: Array) -> "SceneSet":
        """Keep only some rows, given by their positions in this set or by a mask."""
        return replace(self, positions=self.positions[rows])

    def labels(self, column: str) -> list[str]:
        """A column as text, which is empty where it has no value or is absent."""
        return as_labels(self.scenes[column]) if column in self.scenes else [""] * len(self)

    def values(self, columns: Sequence[str]) -> Array:
        """Columns of numbers, with a row a scene. NaN stands wherever a scene has no finite value."""
        values = np.array([self.input.numbers(name) for name in columns], float).T[self.positions]
        return np.where(np.isfinite(values), values, np.nan)


def column_named(wanted: str, inputs: Sequence[Input], purpose: str) -> str:
    """Find the column that an option names, whatever its case. Every input must have it."""
    shared = [name for name in inputs[0].scenes if all(name in other.scenes for other in inputs)]
    if wanted in shared:
        return wanted
    for name in shared:
        if column_key(name) == column_key(str(wanted)):
            return name
    raise SpecError(f"there is no column {wanted!r} to {purpose}; {suggestion(str(wanted), shared)}")
