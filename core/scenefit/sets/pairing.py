"""Links the scenes that show the same thing in every set, by a column or by name."""

import posixpath

import numpy as np

from scenefit.errors import SpecError
from scenefit.sets.inputs import PAIR
from scenefit.sets.scene_set import SceneSet, column_named
from scenefit.sets.selection import Selection
from scenefit.text import listed

LONGEST_EXTENSION = 4


def are_linked(sets: list[SceneSet]) -> bool:
    """Whether the column ``pair`` links the sets: every scene has its own value, and most have partners."""
    all_distinct = all(len(set(each.labels(PAIR)) - {""}) == len(each) for each in sets)
    return all_distinct and look_paired(sets)


def look_paired(sets: list[SceneSet]) -> bool:
    """Whether most scenes have a namesake in every other set."""
    column = _linking_column(sets)
    if column is None and any(each.scenes["scene"].dtype.kind in "iu" for each in sets):
        return False  # Any two tables number their rows alike.
    shared = set.intersection(*(set(_keys(each, column)) for each in sets)) - {""}
    return 2 * len(shared) > max(map(len, sets))


def in_pairs(selection: Selection, column: str | None) -> Selection:
    """Keep the scenes that have a partner in every other set, in the same order in all."""
    sets = selection.sets
    column = _linking_column(sets) if column is None else column_named(column, [each.input for each in sets], "pair by")
    rows = [_row_of_each_key(each, column) for each in sets]
    shared = sorted(set(rows[0]).intersection(*rows[1:]))
    if not shared:
        raise SpecError(
            f"no {column or 'name'} occurs in each of {listed(selection.names)}, so there are no pairs; name a column "
            "that links the scenes with --pair-by"
        )
    alone = [f"{len(each) - len(shared)} of {each.name}" for each in sets if len(each) > len(shared)]
    remarks = [f"Scenes left out, since they have no partner: {listed(alone)}."] if alone else []
    return selection.take([np.array([row[key] for key in shared]) for row in rows], remarks)


def _linking_column(sets: list[SceneSet]) -> str | None:
    return PAIR if all(any(each.labels(PAIR)) for each in sets) else None


def _keys(scene_set: SceneSet, column: str | None) -> list[str]:
    """What pairs each scene: a column, or else its name without the group's folder and the extension."""
    if column is not None:
        return scene_set.labels(column)
    return [_without_extension(name.removeprefix(scene_set.folder)) for name in scene_set.labels("scene")]


def _row_of_each_key(scene_set: SceneSet, column: str | None) -> dict[str, int]:
    rows: dict[str, int] = {}
    for row, key in enumerate(_keys(scene_set, column)):
        if key and rows.setdefault(key, row) != row:
            first, second = scene_set.scenes["scene"].iloc[[rows[key], row]]
            raise SpecError(
                f"{first!r} and {second!r} of {scene_set.name} have the same {column or 'name'}, so their partner is "
                "unclear; choose groups with --groups, or another column with --pair-by"
            )
    return rows


def _without_extension(name: str) -> str:
    """Keep what only looks like an extension, as in ``contrast0.5`` and ``stack.tif#2``."""
    stem, ending = posixpath.splitext(name)
    letters = ending.removeprefix(".")
    is_extension = letters[:1].isalpha() and letters.isalnum() and len(letters) <= LONGEST_EXTENSION
    return stem if is_extension else name
