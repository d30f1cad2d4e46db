"""For the studies that describe a picture as it is shown: its valid part, and what to say of the set as a whole."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from scenefit import Scene
from scenefit.interfaces.presenting import Column
from scenefit.text import count_of, number

if TYPE_CHECKING:
    import pandas as pd

NOTE = Column("note", "Why some of the picture's cells are empty.", kind="detail", main=False)
DISPLAYABLE = -0.5, 2.0
"""Filtering can push floats somewhat past black or white. Beyond this, 1 cannot be their white."""
HOLES = (
    "the spectrum, CE and SC need a picture without holes, so they are empty; "
    "put it on the background that it is shown on"
)
UNKNOWN_WHITE = (
    "its values lie far outside 0 to 1, so what depends on the level of white is empty; "
    "divide them by that level, or state it as white_level"
)
NOTHING_VALID = "no pixel is valid; check its mask or transparency"


@dataclass(frozen=True)
class ValidPart:
    """The smallest rectangle that holds a picture's valid pixels. A mask that only crops a picture leaves no holes."""

    box: tuple[slice, slice]
    has_holes: bool
    white_is_known: bool

    @classmethod
    def of(cls, scene: Scene) -> "ValidPart":
        """Find it, or fail a scene that has no valid pixel."""
        if not scene.area:
            raise scene.error(NOTHING_VALID)
        rows, columns = range(scene.shape[0]), range(scene.shape[1])
        if scene.area < math.prod(scene.shape):
            valid = np.isfinite(scene.luminance)
            used_rows, used_columns = np.flatnonzero(valid.any(axis=1)), np.flatnonzero(valid.any(axis=0))
            rows, columns = range(used_rows[0], used_rows[-1] + 1), range(used_columns[0], used_columns[-1] + 1)
        white_is_known = scene.image.dtype.kind != "f" or (
            DISPLAYABLE[0] <= np.nanmin(scene.luminance) and np.nanmax(scene.luminance) <= DISPLAYABLE[1]
        )
        box = slice(rows.start, rows.stop), slice(columns.start, columns.stop)
        return cls(box, len(rows) * len(columns) > scene.area, bool(white_is_known))

    @property
    def obstacles(self) -> list[str]:
        """Why filters that span the picture, with thresholds in shares of white, cannot be applied."""
        return [HOLES] * self.has_holes + [UNKNOWN_WHITE] * (not self.white_is_known)


def notes(scenes: "pd.DataFrame") -> Iterator[str]:
    """Say if the pictures differ in size or resolution, and count the notes that single ones have."""
    sizes = set(zip(scenes[["width", "height"]].max(axis=1), scenes[["width", "height"]].min(axis=1), strict=True))
    if len(sizes) > 1:
        smallest, largest = ("{:.0f}×{:.0f}".format(*pick(sizes, key=math.prod)) for pick in (min, max))
        yield (
            f"The pictures differ in size, from {smallest} to {largest} pixels. Filters and frequencies are in pixels, "
            "so resize them as they are shown before you compare them, as in --set source.resize.width=800."
        )
    finest, coarsest = scenes["degrees_per_pixel"].min(), scenes["degrees_per_pixel"].max()
    if coarsest > 1.01 * finest:
        yield (
            f"The pictures differ in resolution, from {number(1 / coarsest)} to {number(1 / finest)} pixels a degree, "
            "so one filter spans different angles in them."
        )
    for note, count in scenes["note"].value_counts().items():
        if note:
            yield f"In {count:,} of {count_of(len(scenes), 'picture')}, {note}."
