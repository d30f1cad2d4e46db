"""Times the `range-edges` study against the yardstick's OpenCV script, on one core and on the same arrays.

    python benchmarks/range_edges.py [SCENE_FOLDER]

SCENE_FOLDER is one scene in Middlebury layout; by default, scikit-image's motorcycle. It is cropped or mirrored to each
size, and taken as 0.05 degrees a pixel, so that both sides filter all five bands.
"""

import sys
import time
from collections.abc import Callable

import cv2
import numpy as np
from threadpoolctl import threadpool_limits
from yardstick import opencv_edges

import scenefit

SIZES = ((480, 640), (1500, 2000))
DEGREES_PER_PIXEL = 0.05


def best_times(calls: list[Callable[[], object]], repeats: int) -> list[float]:
    """The calls take turns, so that a busy spell slows all alike. The first round compiles and imports."""
    times = np.empty((repeats + 1, len(calls)))
    for turn, which in np.ndindex(times.shape):
        began = time.process_time()
        calls[which]()
        times[turn, which] = time.process_time() - began
    return times[1:].min(axis=0).tolist()


def sized(values: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    padding = [(0, side) for side in shape] + [(0, 0)] * (values.ndim - 2)
    return np.pad(values, padding, "symmetric")[: shape[0], : shape[1]].copy()


def compare(scene: scenefit.Scene, shape: tuple[int, int]) -> None:
    image, metres = sized(scene.image, shape), sized(scene.range, shape)
    # The yardstick is handed grey values, and cannot cope with holes.
    grey, filled = sized(scene.luminance, shape), np.nan_to_num(metres, nan=np.nanmedian(metres))

    def study() -> object:
        scenes = [scenefit.Scene(image, range=metres, degrees_per_pixel=DEGREES_PER_PIXEL, name="scene")]
        return scenefit.run("range-edges", scenes, jobs=1)

    ours, theirs = best_times([study, lambda: opencv_edges(grey, filled, DEGREES_PER_PIXEL)], 5)
    print(
        f"{grey.size / 1e6:.1f} MP: scenefit {ours * 1e3:.0f} ms, opencv_edges {theirs * 1e3:.0f} ms, {theirs / ours:.1f}x"
    )


if __name__ == "__main__":
    cv2.setNumThreads(1)
    scenes = (
        scenefit.read("middlebury", sys.argv[1:])
        if sys.argv[1:]
        else scenefit.read({"type": "samples", "set": "motorcycle"})
    )
    first = next(iter(scenes))
    with threadpool_limits(1):
        for size in SIZES:
            compare(first, size)
