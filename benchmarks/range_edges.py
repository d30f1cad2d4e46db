"""Times the `range-edges` study against the yardstick's OpenCV script, on one core and on the same arrays.

    python benchmarks/range_edges.py [FOLDER]

FOLDER holds scenes in Middlebury layout; by default, scikit-image's motorcycle is used. The first row takes them as
they are. The others crop or mirror the first scene to each size, at 0.05 degrees a pixel so that no band is skipped.
Neither side draws. With a FOLDER, a last line sets the whole command on one scene against `fragmentation`'s.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits
from timing import best_times, sized
from yardstick import opencv_edges

import scenefit

CASES = (((480, 640), 1), ((480, 640), 12), ((1111, 777), 1), ((1500, 2000), 1), ((3000, 4000), 1), ((64, 64), 50))
"""Each scene's shape, and the number of scenes."""
DEGREES_PER_PIXEL = 0.05


def compare(name: str, scenes: list[scenefit.Scene]) -> None:
    # The yardstick is handed grey values, and cannot cope with holes.
    filled = [
        (scene.luminance, np.nan_to_num(scene.range, nan=np.nanmedian(scene.range)), scene.degrees_per_pixel)
        for scene in scenes
    ]

    def study() -> object:
        # New scenes each time, since a scene keeps the work that was done on it.
        fresh = [
            scenefit.Scene(scene.image, range=scene.range, degrees_per_pixel=scene.degrees_per_pixel, name=str(number))
            for number, scene in enumerate(scenes)
        ]
        return scenefit.run("range-edges", fresh, jobs=1)

    def script() -> object:
        return [opencv_edges(*arguments) for arguments in filled]

    ours, theirs = best_times([study, script], 9 if sum(scene.area for scene in scenes) < 3e6 else 2)
    print(f"| {name} | {ours * 1e3:.0f} ms | {theirs * 1e3:.0f} ms | {theirs / ours:.1f}x |")


def command_seconds(study: str, path: Path) -> float:
    """The least processor time of four runs with their report. The first also compiles."""
    seconds = []
    for _ in range(4):
        with tempfile.TemporaryDirectory() as folder:
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            command = [sys.executable, "-m", "scenefit", "run", study, path, "--out", Path(folder, "out")]
            subprocess.run(command, check=True, capture_output=True)
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return min(seconds)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    motorcycle = {"type": "samples", "set": "motorcycle"}
    given = list(scenefit.read("middlebury", sys.argv[1:]) if sys.argv[1:] else scenefit.read(motorcycle))
    print("| Scenes | scenefit | `opencv_edges` | Ratio |\n|---|---|---|---|")
    with threadpool_limits(1):
        compare(f"{len(given)} as given", given)
        for shape, count in CASES:
            image, metres = sized(given[0].image, shape), sized(given[0].range, shape)
            resized = scenefit.Scene(image, range=metres, degrees_per_pixel=DEGREES_PER_PIXEL)
            compare(f"{count} of {shape[1]}×{shape[0]}", count * [resized])
    if sys.argv[1:]:
        picture = min(Path(sys.argv[1]).rglob("im0.png"))
        edges, fragmentation = command_seconds("range-edges", picture.parent), command_seconds("fragmentation", picture)
        print(f"\nOne scene with its report: {edges:.1f} s, {edges / fragmentation:.2f} times `fragmentation`'s.")
