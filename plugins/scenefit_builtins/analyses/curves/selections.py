"""Which pixels each scene gave to a curve, and which scenes gave none and why."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from scenefit import Array, Detector, Scene
from scenefit.interfaces.analysis import Measured
from scenefit.interfaces.detector import TOO_SPARSE, Selection, select
from scenefit.interfaces.obstacle import Obstacle
from scenefit.storage.packing import plain
from scenefit.tables import Labels
from scenefit.text import count_of

Key = tuple[tuple[str, Any], ...]
"""A selection's labels, as a dict's items."""

EMPTY = Obstacle("empty", "no pixel was selected")
COLUMN_DOCS = {
    "status": "`ok`, or why the scene gave no pixels: `empty`, `too_sparse`, or `skipped` for a band that is too fine.",
    "n": "The number of pixels selected.",
    "valid_fraction": "The share of the image that is left after holes and kernels.",
    "note": "The status in words.",
}
"""Of the table `selections`. Its other columns are labels."""


class Stored(NamedTuple):
    """A row of `selections`. It has no valid fraction if the detector did not run."""

    key: Key
    status: str
    valid_fraction: float | None
    note: str


def selected(
    detector: Detector | None, scene: Scene, valid: Array, *, may_be_empty: bool = False
) -> Iterator[tuple[Labels, Selection | None]]:
    """Yield each mask's row of the table `selections`, and its pixels if the status is `ok`."""
    for selection in select(detector, scene, valid):
        was_run = selection.obstacle in (None, TOO_SPARSE)
        obstacle = selection.obstacle or (None if selection.n or may_be_empty else EMPTY)
        row = {
            **selection.labels,
            "status": obstacle.status if obstacle else "ok",
            "n": selection.n,
            "valid_fraction": selection.valid_fraction if was_run else None,
            "note": obstacle.cause if obstacle else "",
        }
        yield row, None if obstacle else selection


def as_json(labels: Labels) -> str:
    """Put labels in a form that an array can hold. One scene's arrays are far quicker to read than its rows."""
    return json.dumps(dict(labels), default=plain)


def stored(scene: Measured) -> Iterator[Stored]:
    """Read back the rows that `selected` gave."""
    table = scene.measurement.tables.get("selections", {})
    labels = {name: cells for name, cells in table.items() if name not in ("scene", "analysis", *COLUMN_DOCS)}
    for row, status in enumerate(table.get("status", ())):
        key = tuple((name, cells[row]) for name, cells in labels.items() if cells[row] is not None)
        yield Stored(key, status, table["valid_fraction"][row], table["note"][row])


def used_keys(scene: Measured) -> list[Key]:
    """List the selections that a scene has sums for, in the order of those."""
    return [row.key for row in stored(scene) if row.status == "ok"]


class Coverage:
    """Counts the scenes that each selection rests on, and how much of them its kernels left."""

    def __init__(self) -> None:
        self._causes: dict[Key, Counter[str]] = defaultdict(Counter)
        """How many scenes were left out for each cause. Those that were used have none."""
        self._valid_fractions: dict[Key, list[float]] = defaultdict(list)
        self._resolutions: list[float] = []

    def add(self, scene: Measured) -> None:
        """Count one scene."""
        for row in stored(scene):
            self._causes[row.key][row.note] += 1
            if row.valid_fraction is not None:
                self._valid_fractions[row.key].append(row.valid_fraction)
        if isinstance(size := scene.columns.get("degrees_per_pixel"), int | float) and size > 0:
            self._resolutions.append(size)

    def rows(self) -> Iterator[Labels]:
        """Yield the rows of `summary`."""
        for key, causes in self._causes.items():
            labels = {**dict(key), "n": causes.total()}
            left_out = {cause: count for cause, count in causes.items() if cause}
            note = "; ".join(f"in {count_of(count, 'scene')} {cause}" for cause, count in left_out.items())
            yield {"statistic": "scenes", **labels, "estimate": causes[""], "note": note}
            for cause, count in left_out.items():
                yield {"statistic": "left_out", **labels, "estimate": count, "note": cause}
            if fractions := self._valid_fractions[key]:
                mean = sum(fractions) / len(fractions)
                yield {"statistic": "valid_fraction", **dict(key), "estimate": mean, "n": len(fractions)}
        if sizes := self._resolutions:
            yield {"statistic": "degrees_per_pixel_min", "estimate": min(sizes), "n": len(sizes)}
            yield {"statistic": "degrees_per_pixel_max", "estimate": max(sizes), "n": len(sizes)}
