"""Time the studies `stimuli` and `lgn` against the OpenCV script in stimuli.py, and check `lgn` against MATLAB's.

python benchmarks/stimulus_speed.py DATA

DATA holds photos/, and lgn/octave.csv with what LGNstatistics gives for some of them.
"""

import sys
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import stimuli as peer
from timing import best_times

import scenefit

SIZES = {(64, 64): 50, (256, 256): 10, (321, 481): 5, (1024, 1536): 1, (3000, 4000): 1}
"""Each with the number of pictures in a run."""


def speed(photos):
    print("Per picture, on one core: scenefit, the script, and their ratio")
    for study, script in ("stimuli", peer.opencv_stimuli), ("lgn", peer.opencv_lgn):
        for shape, count in SIZES.items():
            pictures = [cv2.resize(photo, shape[::-1], interpolation=cv2.INTER_AREA) for photo in photos[:count]]
            scenes = [scenefit.Scene(each, degrees_per_pixel=peer.DEGREES_PER_PIXEL) for each in pictures]
            calls = [partial(scenefit.run, study, scenes, jobs=1), partial(list_map, script, pictures)]
            ours, theirs = np.array(best_times(calls, 1 if shape[0] > 2000 else 3)) / count
            print(f"{study:8} {shape[1]}×{shape[0]}: {1e3 * ours:.1f} ms, {1e3 * theirs:.1f} ms, {theirs / ours:.1f}×")


def list_map(function, items):
    return [function(item) for item in items]


def agreement(data):
    expected = pd.read_csv(data / "lgn" / "octave.csv", index_col="file")
    source = {"type": "images", "degrees_per_pixel": peer.DEGREES_PER_PIXEL}
    scenes = scenefit.run("lgn", [data / "photos" / name for name in expected.index], source=source, jobs=1).scenes
    errors = 100 * (scenes.set_index("scene")[expected.columns] / expected - 1).abs()
    print(f"\nDifference from LGNstatistics on {len(errors)} photographs, in %")
    print(errors.agg(["median", "max"]).T.round(3))


if __name__ == "__main__":
    cv2.setNumThreads(1)
    data = Path(sys.argv[1])
    speed([cv2.imread(str(path))[..., ::-1] for path in sorted((data / "photos").glob("*.jpg"))[-50:]])
    agreement(data)
