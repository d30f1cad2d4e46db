"""Chooses the scenes that a result folder keeps a thumbnail of, and that its report shows in detail."""

import numpy as np

from scenefit.storage.reader import StoredResults

ALL_UP_TO = 2000
EXTREMES = 200
"""About how many scenes of a larger run are chosen for lying at either end of a main column."""
SAMPLE = 200


def featured_scenes(results: StoredResults) -> list[str]:
    """All measured scenes or, in a large run, the extremes of the main columns and a sample. In name order."""
    scenes = results.scenes[results.scenes.status == "ok"].set_index("scene")
    if len(scenes) <= ALL_UP_TO:
        return list(scenes.index)
    chosen = set(np.random.default_rng(0).choice(scenes.index, SAMPLE, replace=False))
    columns = _main_columns(results)[: EXTREMES // 2]
    for column in columns:
        at_each_end = min(10, EXTREMES // (2 * len(columns)))
        ranked = scenes[column].dropna().sort_values(kind="stable").index
        chosen.update(ranked[:at_each_end], ranked[-at_each_end:])
    return sorted(chosen)


def _main_columns(results: StoredResults) -> list[str]:
    numeric = results.scenes.select_dtypes("number")
    names = (name for analysis in results.analyses for name in results.scene_columns(analysis).values())
    return [name for name in names if name in numeric]
