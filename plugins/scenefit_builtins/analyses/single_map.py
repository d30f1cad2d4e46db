"""For analyses that take a feature with one map."""

import numpy as np

from scenefit import Array, Feature, Scene


def single_map(feature: Feature, scene: Scene) -> Array:
    """Give a feature's only map, as contiguous float32 of the scene's shape.

    Each value of a coarser map stands for all the pixels up to the next, so that maps of any stride can be paired.
    """
    maps = feature.checked_maps(scene)
    first = next(maps, None)
    if first is None or next(maps, None) is not None:
        raise scene.error(f"{feature.type!r} must give exactly one map to be used here")
    return np.require(first.expanded(scene.shape), np.float32, ["C", "W"])
