"""Set the study `brisque` beside OpenCV's: its speed, and how well its features tell distortions from clean pictures.

python benchmarks/brisque.py PHOTOS
"""

import sys
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from timing import best_times

import scenefit

SIZES = {(64, 64): 50, (321, 481): 20, (1024, 1536): 3, (3000, 4000): 1}
"""Each with the number of pictures in a run."""
FOLDS = 5


def ours(pictures):
    return scenefit.run("brisque", pictures, jobs=1)


def opencvs(pictures):
    return np.vstack([cv2.quality.QualityBRISQUE_computeFeatures(picture) for picture in pictures])


def speed(photos):
    print("Per picture, on one core: scenefit, OpenCV, and their ratio")
    for shape, count in SIZES.items():
        pictures = [cv2.resize(photo, shape[::-1], interpolation=cv2.INTER_AREA) for photo in photos[:count]]
        for some in [pictures, pictures[:1]] if count > 1 else [pictures]:
            own, peer = 1e3 * np.array(best_times([partial(ours, some), partial(opencvs, some)], 5)) / len(some)
            print(f"{shape[1]}×{shape[0]}, {len(some)} a call: {own:.2f} ms, {peer:.2f} ms, {peer / own:.1f}×")


def versions(photo, rng):
    """Clean, and with mild JPEG compression, blur and noise."""
    compressed = cv2.imdecode(cv2.imencode(".jpg", photo, [cv2.IMWRITE_JPEG_QUALITY, 40])[1], cv2.IMREAD_COLOR)
    noisy = np.clip(np.rint(photo + rng.normal(0, 5, photo.shape)), 0, 255).astype(np.uint8)
    return photo, compressed, cv2.GaussianBlur(photo, (0, 0), 0.8), noisy


def accuracy(features):
    """Of linear discriminants on photographs that were left out. `features` is of shape (photographs, kinds, 36)."""
    fold, right = np.arange(len(features)) % FOLDS, []
    for left_out in range(FOLDS):
        known, new = features[fold != left_out], features[fold == left_out]
        means = known.mean(axis=0)
        precision = np.linalg.pinv(np.cov((known - means).reshape(-1, 36).T))
        offsets = new[:, :, None] - means
        right.append(np.vecdot(offsets @ precision, offsets).argmin(axis=2) == np.arange(len(means)))
    return np.concatenate(right).mean()


if __name__ == "__main__":
    cv2.setNumThreads(1)
    photos, rng = [cv2.imread(str(path)) for path in sorted(Path(sys.argv[1]).glob("*.jpg"))], np.random.default_rng(0)
    speed(photos)
    bgr = [version for photo in photos for version in versions(photo, rng)]
    own = ours(each[..., ::-1] for each in bgr).scenes.filter(regex=r"^f\d\d_").to_numpy()
    for name, features in ("scenefit", own), ("OpenCV", opencvs(bgr)):
        print(f"{name}: {accuracy(features.reshape(len(photos), -1, 36)):.1%} of {len(bgr)} pictures classed rightly")
