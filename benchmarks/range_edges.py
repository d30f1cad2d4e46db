"""Times the `range-edges` study against the yardstick's OpenCV script, on one core and on the same arrays.

    python benchmarks/range_edges.py [SCENE_FOLDER]

SCENE_FOLDER is one scene in Middlebury layout; by default, scikit-image's motorcycle. It is cropped or mirrored to each
size, and taken as 0.05 degrees a pixel, so that both sides filter all five bands. Neither side draws.
"""

import sys

import cv2
import numpy as np
from threadpoolctl import threadpool_limits
from timing import best_times, sized
from yardstick import opencv_edges

import scenefit

CASES = (((480, 640), 1), ((1500, 2000), 1), ((480, 640), 12), ((64, 64), 50), ((1111, 777), 1), ((3000, 4000), 1))
"""Each scene's shape, and the number of scenes."""
DEGREES_PER_PIXEL = 0.05


def compare(scene: scenefit.Scene, shape: tuple[int, int], count: int) -> None:
    image, metres = sized(scene.image, shape), sized(scene.range, shape)
    # The yardstick is handed grey values, and cannot cope with holes.
    grey, filled = sized(scene.luminance, shape), np.nan_to_num(metres, nan=np.nanmedian(metres))

    def study() -> object:
        scenes = [
            scenefit.Scene(image, range=metres, degrees_per_pixel=DEGREES_PER_PIXEL, name=f"{i}") for i in range(count)
        ]
        return scenefit.run("range-edges", scenes, jobs=1)

    def script() -> object:
        return [opencv_edges(grey, filled, DEGREES_PER_PIXEL) for _ in range(count)]

    ours, theirs = best_times([study, script], 9 if count * grey.size < 10**6 else 2)
    print(f"| {count} × {shape[1]}×{shape[0]} | {ours * 1e3:.0f} ms | {theirs * 1e3:.0f} ms | {theirs / ours:.1f}x |")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    motorcycle = {"type": "samples", "set": "motorcycle"}
    first = next(iter(scenefit.read("middlebury", sys.argv[1:]) if sys.argv[1:] else scenefit.read(motorcycle)))
    print("| Scenes | scenefit | `opencv_edges` | Ratio |\n|---|---|---|---|")
    with threadpool_limits(1):
        for case in CASES:
            compare(first, *case)
