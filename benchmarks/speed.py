"""Times the fragmentation study and `scenefit.fit` against their peers, on one core and on the same arrays.

    python benchmarks/speed.py DATA [fragmentation] [binning] [sizes] [fit] [specs]

DATA holds the folders vanhateren and photos (BSDS500). Times are CPU time, the best of a few turns.
"""

import sys
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from scipy import stats
from threadpoolctl import threadpool_limits
from timing import best_times, sized
from yardstick import opencv_fragmentation

import scenefit
from scenefit.interfaces.responses import bin_scene
from scenefit_builtins.features import Steered

MOMENTS = {"type": "one_sided_ggd", "estimator": "moments"}


def study(spec, image, mask=None):
    return scenefit.run(spec, [scenefit.Scene(image, mask=mask)], jobs=1)


def against_yardstick(name, images, mask=None, repeats=3):
    """The yardstick is handed grey values, and no mask."""
    pairs = (
        [partial(study, "fragmentation", image, mask), partial(opencv_fragmentation, scenefit.Scene(image).luminance)]
        for image in images
    )
    times = np.array([best_times(pair, repeats) for pair in pairs])
    (ours, theirs), ratios = times.mean(axis=0), times[:, 1] / times[:, 0]
    spread = f" (single images {ratios.min():.1f}x to {ratios.max():.1f}x)" if len(times) > 1 else ""
    print(f"{name}: scenefit {ours * 1e3:.1f} ms, yardstick {theirs * 1e3:.0f} ms, {theirs / ours:.1f}x{spread}")


def pictures(folder):
    return (scene.image for scene in scenefit.read("images", [folder]))


def fragmentation(data):
    for folder in ("vanhateren", "photos"):
        images = list(pictures(data / folder))
        against_yardstick(folder, images)
        many_a_call(folder, images)


def many_a_call(name, images):
    """One call shares the work of reading the spec, making a store and summing up."""
    greys = [scenefit.Scene(image).luminance for image in images]
    calls = [partial(scenefit.run, "fragmentation", images, jobs=1), lambda: list(map(opencv_fragmentation, greys))]
    ours, theirs = (seconds / len(images) for seconds in best_times(calls, 2))
    print(f"{name}, in one call: scenefit {ours * 1e3:.1f} ms, yardstick {theirs * 1e3:.0f} ms, {theirs / ours:.1f}x")


def binning(data):
    """The part of the study that converts, filters and counts, before any fit."""

    def histograms(image, feature):
        return list(bin_scene(scenefit.Scene(image), feature))

    for folder in ("vanhateren", "photos"):
        image = next(pictures(data / folder))
        sampled, whole = best_times([partial(histograms, image, Steered(stride=each)) for each in (None, 1)], 20)
        print(f"binning, {folder}: {sampled * 1e3:.1f} ms; at every pixel {whole * 1e3:.1f} ms")


def sizes(data):
    large, colour = next(pictures(data / "vanhateren")), next(pictures(data / "photos"))
    for shape in ((64, 64), (256, 256), (768, 1024), (4000, 6000)):
        against_yardstick(f"{shape[1]}×{shape[0]}, 16-bit grey", [sized(large, shape)], repeats=2)
    against_yardstick("4000×3000, 8-bit colour", [sized(colour, (3000, 4000))], repeats=2)
    rows, columns = np.indices(large.shape)
    against_yardstick("1532×1024, masked to a disc", [large], np.hypot(rows - 512, columns - 766) < 500)


def fit(_):
    rng = np.random.default_rng(0)
    for n in (1000, 10**6):
        for gamma in (0.5, 1, 1.5, 2):
            x = stats.gennorm.rvs(gamma, size=n, random_state=rng)
            calls = [partial(scenefit.fit, x, "symmetric_weibull"), partial(stats.gennorm.fit, x)]
            ours, theirs = best_times(calls, 3 if n > 1000 else 20)
            print(f"n={n}, γ={gamma}: scenefit {ours * 1e3:.1f} ms, SciPy {theirs * 1e3:.0f} ms, {theirs / ours:.1f}x")
        signed = stats.gennorm.rvs(1.5, size=n, random_state=rng) * rng.choice([1, 5], n)
        for distribution in ("normal", "power_law", "weibull_mixture", "weibull", "one_sided_ggd", MOMENTS):
            x = signed if distribution in ("normal", "power_law", "weibull_mixture") else np.abs(signed)
            print(f"n={n}, {distribution}: {best_times([partial(scenefit.fit, x, distribution)], 5)[0] * 1e3:.1f} ms")


def specs(data):
    for folder in ("photos", "vanhateren"):
        image = next(pictures(data / folder))
        for spec in ("fragmentation-full", "contrast", "local-maps"):
            print(f"{spec}, {folder}: {best_times([partial(study, spec, image)], 3)[0] * 1e3:.0f} ms")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    parts = {part.__name__: part for part in (fragmentation, binning, sizes, fit, specs)}
    with threadpool_limits(1):
        for name in sys.argv[2:] or parts:
            parts[name](Path(sys.argv[1]))
