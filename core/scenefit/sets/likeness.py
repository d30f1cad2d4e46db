"""Whether two sets were measured alike."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from scenefit.errors import SpecError
from scenefit.results import Results
from scenefit.spec.differences import differences
from scenefit.tables import Array

if TYPE_CHECKING:
    import pandas as pd

SIZE_TOLERANCE = 0.02


def refuse_unlike_analyses(first: Results, second: Results) -> None:
    ours, theirs = ({each["name"]: each for each in results.spec["analyses"]} for results in (first, second))
    if found := list(_differences(ours, theirs, "analyses")):
        lines = ["these results were measured differently, so they cannot be compared; run one spec on both sets"]
        raise SpecError("\n  ".join(lines + found))


def _differences(first: Any, second: Any, root: str) -> Iterator[str]:
    for place, ours, theirs in differences(first, second, root):
        if isinstance(ours, dict) and isinstance(theirs, dict):
            yield f"{place}.type: {_json(ours.get('type'))} against {_json(theirs.get('type'))}"
        elif (ours is None or theirs is None) and isinstance(ours or theirs, dict):
            yield f"{place}: only in the {'first' if ours else 'second'}"
        else:
            yield f"{place}: {_json(ours)} against {_json(theirs)}"


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def unlike_reading(first: Results, second: Results) -> Iterator[str]:
    """Sets in different formats need different sources, so these are no ground for refusal."""
    ours, theirs = (results.spec["source"] or {} for results in (first, second))
    shared = [key for key in ours if key in theirs and key not in ("type", "paths")]
    if settings := [line for key in shared for line in _differences(ours[key], theirs[key], key)]:
        yield f"The sets were read with different settings ({'; '.join(settings)})."
    shared = [package for package in first.versions if package in second.versions]
    if versions := [line for key in shared for line in _differences(first.versions[key], second.versions[key], key)]:
        yield f"The sets were measured by different versions ({'; '.join(versions)})."


def unlike_pictures(scenes: dict[str, "pd.DataFrame"]) -> Iterator[str]:
    """`scenes` holds each set's rows, by its name."""
    if sizes := _spans(scenes, ["width", "height"], "{:.0f}×{:.0f}"):
        yield (
            f"The sets differ in picture size ({sizes}). Filters are measured in pixels, so size alone can make a "
            "difference."
        )
    if angles := _spans(scenes, ["degrees_per_pixel"], "{:.3g}"):
        yield f"The sets differ in degrees per pixel ({angles})."
    # Floats have no ceiling, so they have no saturated fraction.
    floats = [name for name, rows in scenes.items() if rows["saturated_fraction"].isna().mean() > 0.5]
    if len(floats) == 1:
        yield (
            f"{floats[0]} holds floats and the other set integers, so their scales may differ. Integers are scaled to "
            "0–1, and floats are taken as they are."
        )


def _spans(scenes: dict[str, "pd.DataFrame"], columns: list[str], template: str) -> str:
    """Each set's span in words. Empty if they agree, turning a picture apart, or if one is unknown."""
    first, second = (_landmarks(rows[columns].to_numpy(float)) for rows in scenes.values())
    if np.isnan([first, second]).any() or np.allclose(np.sort(first), np.sort(second), rtol=SIZE_TOLERANCE):
        return ""
    spans = []
    for name, landmarks in zip(scenes, (first, second), strict=True):
        least, median, most = (template.format(*row) for row in landmarks)
        alike = np.allclose(np.sort(landmarks[0]), np.sort(landmarks[2]))
        spans.append(f"{name}: {median}" if alike else f"{name}: {least} to {most}, median {median}")
    return "; ".join(spans)


def _landmarks(values: Array) -> Array:
    """The row with the least product, the median one and the greatest."""
    return values[np.argsort(values.prod(axis=1), kind="stable")[[0, len(values) // 2, -1]]]
