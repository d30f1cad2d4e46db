"""Chooses the scenes that a result folder keeps a thumbnail of, and that its report shows in detail."""

import numpy as np

from scenefit.storage import descriptions
from scenefit.storage.reader import StoredResults

ALL_UP_TO = 2000
EXTREMES = 200
"""About how many scenes of a larger run are chosen for lying at either end of a main column."""
MOST_AT_EACH_END = 10
SAMPLE = 200


def featured_scenes(results: StoredResults) -> list[str]:
    """All measured scenes or, in a large run, the extremes of the main columns and a sample. In name order."""
    scenes = results.scenes[results.scenes.status == "ok"].set_index("scene")
    if len(scenes) <= ALL_UP_TO:
        return list(scenes.index)
    chosen = set(scenes.sample(SAMPLE, random_state=np.random.default_rng(0)).index)
    columns = _main_columns(results)[: EXTREMES // 2]
    for column in columns:
        at_each_end = min(MOST_AT_EACH_END, EXTREMES // (2 * len(columns)))
        ranked = scenes[column].dropna().sort_values(kind="stable").index
        chosen.update(ranked[:at_each_end], ranked[-at_each_end:])
    return sorted(chosen)


def _main_columns(results: StoredResults) -> list[str]:
    """The names in `scenes` of the numbers that the analyses lead with."""
    return [
        results.scene_columns(analysis)[name]
        for analysis in results.analyses
        for name, column in descriptions.describe(results, analysis).items()
        if column.main and column.is_numeric and name in results.scene_columns(analysis)
    ]
