"""Whether two sets were measured alike."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from scenefit.errors import SpecError
from scenefit.results import Results
from scenefit.tables import Array

if TYPE_CHECKING:
    import pandas as pd

SIZE_TOLERANCE = 0.02


def refuse_unlike_analyses(first: Results, second: Results) -> None:
    ours, theirs = ({each["name"]: each for each in results.spec["analyses"]} for results in (first, second))
    if differences := list(_differences(ours, theirs, "analyses")):
        lines = ["these results were measured differently, so they cannot be compared; run one spec on both sets"]
        raise SpecError("\n  ".join(lines + differences))


def _differences(ours: Any, theirs: Any, place: str) -> Iterator[str]:
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key in ["type"] if ours.get("type") != theirs.get("type") else ours | theirs:
            if key in ours and key in theirs:
                yield from _differences(ours[key], theirs[key], f"{place}.{key}")
            else:
                yield f"{place}.{key}: only in the {'first' if key in ours else 'second'}"
    elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        for index, pair in enumerate(zip(ours, theirs, strict=True)):
            yield from _differences(*pair, f"{place}.{index}")
    elif ours != theirs:
        yield f"{place}: {json.dumps(ours, ensure_ascii=False)} against {json.dumps(theirs, ensure_ascii=False)}"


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
