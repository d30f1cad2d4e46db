"""Ways in which sets can differ that have nothing to do with what their pictures show."""

import json
import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from scenefit import white_level
from scenefit.errors import SpecError
from scenefit.sets.inputs import Input, RunInput
from scenefit.sets.scene_set import SceneSet
from scenefit.spec.differences import differences
from scenefit.tables import Array
from scenefit.text import listed, percent

SIZE_TOLERANCE = 0.02
"""Relative. Sizes and angles that agree this well get no remark."""
SHARE_TOLERANCE = 0.2
"""Nor do mixtures of file formats whose shares agree this well."""
FORMAT_NAMES = {".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG", ".tif": "TIFF", ".tiff": "TIFF", ".bmp": "BMP"}
FORMAT_NAMES |= {".gif": "GIF", ".webp": "WebP", ".avif": "AVIF", ".heic": "HEIC", ".jp2": "JPEG 2000", ".exr": "EXR"}
"""By extension, for tables that have no column ``format``."""
SUSPECTED_WHITE = "suspected_white_level"


def refuse_unlike_analyses(inputs: Sequence[Input]) -> None:
    """Refuse runs whose analyses differ, and say how."""
    runs = [each.results for each in inputs if isinstance(each, RunInput)]
    analyses = [{analysis["name"]: analysis for analysis in run.spec["analyses"]} for run in runs]
    for other in analyses[1:]:
        if found := list(_differences(_measuring(analyses[0]), _measuring(other), "analyses")):
            problem = "these results were measured differently, so they cannot be compared; run one spec on all sets"
            raise SpecError("\n  ".join([problem, *found]))


def _measuring(analyses: dict[str, Any]) -> dict[str, Any]:
    """Without the setting ``cluster``, which changes no scene's numbers."""
    return {name: {key: fields[key] for key in fields if key != "cluster"} for name, fields in analyses.items()}


def remarks(sets: list[SceneSet]) -> Iterator[str]:
    """Say how the sets' files, pictures and settings differ."""
    yield from _on_reading(sets)
    if sizes := _spans(sets, ["width", "height"], "{:.0f}×{:.0f}"):
        yield (
            f"The sets differ in picture size ({sizes}). Filters are measured in pixels, so size alone can make a "
            "difference."
        )
    if angles := _spans(sets, ["degrees_per_pixel"], "{:.3g}"):
        yield f"The sets differ in degrees per pixel ({angles})."
    yield from _on_formats(sets)
    yield from _on_full_scale(sets)


def full_scales_may_differ(sets: list[SceneSet]) -> bool:
    """Whether the doubt about what stands for white could alone set the sets apart."""
    suspected = [_suspected_white(each) for each in sets]
    if np.ptp([np.isfinite(each).mean() for each in suspected]) > white_level.TOLERATED_SHARE:
        return True
    # Sets that are all read on the same wrong scale can still be compared with each other.
    levels = [white_level.of_set(each) for each in suspected]
    scales = {(level, _holds_floats(each)) for level, each in zip(levels, sets, strict=True) if level}
    return len(scales) > 1


def _on_full_scale(sets: list[SceneSet]) -> Iterator[str]:
    measured = [each for each in sets if each.input.is_scenes_table]
    floats = [each.name for each in measured if _holds_floats(each)]
    if 0 < len(floats) < len(measured):
        others = "set" if len(measured) - len(floats) == 1 else "sets"
        yield (
            f"{listed(floats)} {'holds' if len(floats) == 1 else 'hold'} floats and the other {others} integers, so "
            "their scales may differ. Integers are scaled to 0–1, and floats are taken as they are."
        )
    in_doubt = [each for each in sets if np.isfinite(_suspected_white(each)).any()]
    is_mixed = any(np.isnan(_suspected_white(each)).any() for each in in_doubt)
    if is_mixed or full_scales_may_differ(sets):
        cause_and_cure = white_level.remark(np.concatenate([_suspected_white(each) for each in in_doubt]))
        yield f"In {listed(each.name for each in in_doubt)}: {cause_and_cure}"


def _suspected_white(scene_set: SceneSet) -> Array:
    return _core_columns(scene_set, [SUSPECTED_WHITE])[:, 0]


def _holds_floats(scene_set: SceneSet) -> bool:
    """Floats have no ceiling, so they have no saturated fraction."""
    return bool(np.isnan(_core_columns(scene_set, ["saturated_fraction"])).mean() > 0.5)


def _core_columns(scene_set: SceneSet, columns: list[str]) -> Array:
    """In the user's own table, columns of these names may mean anything, and so count as unknown."""
    if not scene_set.input.is_scenes_table:
        return np.full((len(scene_set), len(columns)), np.nan)
    return scene_set.values(columns)


def _on_formats(sets: list[SceneSet]) -> Iterator[str]:
    shares = {each.name: found for each in sets if (found := _format_shares(each))}
    formats = {name for found in shares.values() for name in found}
    if any(np.ptp([found.get(name, 0) for found in shares.values()]) > SHARE_TOLERANCE for name in formats):
        in_words = [
            f"{set_name}: "
            + listed(name if share == 1 else f"{percent(share)} {name}" for name, share in found.items())
            for set_name, found in shares.items()
        ]
        yield (
            f"The sets differ in file format ({'; '.join(in_words)}). Lossy compression alone can make a difference, "
            "above all in colour and fine detail."
        )


def _format_shares(scene_set: SceneSet) -> dict[str, float]:
    """The share of each format among the scenes whose format is known."""
    if scene_set.input.is_scenes_table and "format" in scene_set.scenes:
        formats = scene_set.labels("format")
    else:
        files = scene_set.labels("image" if "image" in scene_set.scenes else "scene")
        formats = [FORMAT_NAMES.get(posixpath.splitext(name)[1].lower(), "") for name in files]
    counts = Counter(filter(None, formats))
    return {name: count / counts.total() for name, count in counts.most_common()}


def _on_reading(sets: list[SceneSet]) -> Iterator[str]:
    """Sets in different formats need different sources, so these differences are no ground for refusal."""
    runs = [each.input.results for each in sets if isinstance(each.input, RunInput)]
    sources = [{key: value for key, value in (run.spec["source"] or {}).items() if key != "type"} for run in runs]
    if settings := _differences_in_shared(sources, but="paths"):
        yield f"The sets were read with different settings ({'; '.join(settings)})."
    if versions := _differences_in_shared([run.versions for run in runs]):
        yield f"The sets were measured by different versions ({'; '.join(versions)})."


def _differences_in_shared(settings: Sequence[dict[str, Any]], but: str = "") -> list[str]:
    """How the others differ from the first, in the keys that they share with it."""
    lines: list[str] = []
    for other in settings[1:]:
        for key in settings[0]:
            if key in other and key != but:
                lines += _differences(settings[0][key], other[key], key)
    return list(dict.fromkeys(lines))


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


def _spans(sets: list[SceneSet], columns: list[str], template: str) -> str:
    """Each set's span of sizes or angles, in words. Empty if they agree, or if one is unknown."""
    landmarks = np.array([_landmarks(_core_columns(each, columns)) for each in sets])
    either_way_up = np.sort(landmarks, axis=-1)
    if np.isnan(landmarks).any() or np.allclose(either_way_up, either_way_up[0], rtol=SIZE_TOLERANCE):
        return ""
    spans = []
    for scene_set, own, turned in zip(sets, landmarks, either_way_up, strict=True):
        least, median, most = (template.format(*row) for row in own)
        all_alike = np.allclose(turned[0], turned[-1])
        spans.append(f"{scene_set.name}: " + (median if all_alike else f"{least} to {most}, median {median}"))
    return "; ".join(spans)


def _landmarks(values: Array) -> Array:
    """The row with the least product, the median one and the greatest."""
    ascending = np.argsort(values.prod(axis=1), kind="stable")
    return values[ascending[[0, len(values) // 2, -1]]]
