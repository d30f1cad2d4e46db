"""Checks local maps against fitting each window alone, and times them, `contrast` and `wavelets`.

    python benchmarks/local_maps.py DATA [maps] [speed]

DATA holds the folders photos, textures and vanhateren. Times are CPU seconds on one core.
"""

import sys
from pathlib import Path

import numpy as np
from scipy import stats
from threadpoolctl import threadpool_limits
from timing import best_times, sized

import scenefit
from scenefit.interfaces.responses import Responses
from scenefit.stats.fitting import Fitter, Rule
from scenefit.stats.sample import Sample
from scenefit_builtins.analyses.local_maps.analysis import LocalMaps
from scenefit_builtins.features.steered import Steered


def seconds(call, repeats=3):
    return best_times([call], repeats)[0]


def fit_alone(values, floor, distribution):
    """The fit to a window's raw values, at the scene's noise floor."""
    sample = Sample.of(values[values != 0])
    sample = Sample(sample.values, sample.weights, noise_floor=np.array([floor]))
    return Fitter(sample, np.array([np.sum(values == 0)])).fit(distribution, Rule(), tested=False).params


def windows_alone(scene: scenefit.Scene, analysis: LocalMaps, maps: dict, count: int) -> list[tuple]:
    """Some of the fitted windows: their place, the values that count in each, and the noise floor."""
    [(map_, floor)] = Responses.of(scene, analysis.feature).maps()
    values = map_.values.astype(float)
    tops, lefts = ((maps[axis] - (analysis.window - 1) / 2).astype(int) for axis in ("row", "column"))
    places = np.random.default_rng(0).permutation(np.argwhere(np.isfinite(maps["gamma"])))[:count]
    boxes = (values[tops[i] :, lefts[j] :][: analysis.window, : analysis.window] for i, j in places)
    return [((i, j), box[np.isfinite(box)], floor) for (i, j), box in zip(places, boxes, strict=True)]


def check_maps(data: Path) -> None:
    large = list(scenefit.read("images", [data / "vanhateren"]))
    scenes = large[::3] + list(scenefit.read("images", [data / "photos"]))[::5]
    picture = np.pad(large[0].image, ((0, 0), (2, 2)), "reflect")
    rivals = {
        LocalMaps(): lambda values: stats.weibull_min.fit(values, floc=0),
        LocalMaps(feature=Steered(sigma=1.5, directions=2), distribution="symmetric_weibull"): stats.gennorm.fit,
    }
    for analysis, scipy_fit in rivals.items():
        errors = []
        for scene in scenes:
            maps = analysis.measure(scene).arrays
            for place, values, floor in windows_alone(scene, analysis, maps, 60):
                alone = fit_alone(values, floor, analysis.distribution)
                errors.append([abs(maps[name][place] / alone[name][0] - 1) for name in ("beta", "gamma")])
        print(
            f"{analysis.distribution.type}, {len(errors)} windows against each alone: worst error in β and γ "
            f"{np.nanmax(errors, axis=0).round(4)}, 99th percentile {np.nanquantile(errors, 0.99, axis=0).round(4)}"
        )

        def study(analysis: LocalMaps = analysis) -> scenefit.Results:
            return scenefit.run({"analyses": [analysis]}, [scenefit.Scene(picture, name="scene")], jobs=1)

        maps = study().arrays(analysis, "scene")
        some = [values[values != 0] for _, values, _ in windows_alone(scenefit.Scene(picture), analysis, maps, 60)]
        theirs = seconds(lambda fit=scipy_fit, some=some: list(map(fit, some)), 1) / len(some) * maps["gamma"].size
        ours = seconds(study)
        print(f"  1536×1024, {maps['gamma'].size} windows: {ours:.3f} s; SciPy {theirs:.0f} s; {theirs / ours:.0f}x")
    check_borders(data)


def check_borders(data: Path) -> None:
    """Each pair of materials side by side. The border is taken to be where a step fits the maps best."""
    by_material = {}
    for scene in scenefit.read("images", [data / "textures"]):
        if scene.shape == (200, 200):
            by_material.setdefault(scene.group, scene.luminance)
    textures, misses = list(by_material.values()), []
    for i, left in enumerate(textures):
        for right in textures[:i]:
            # Equal brightness, so that the seam itself is no edge. Mirrored, so that the border is off centre.
            picture = np.hstack([left[:, ::-1], left, right + left[:, -8:].mean() - right[:, :8].mean()])
            maps = LocalMaps().measure(scenefit.Scene(picture)).arrays
            profile = np.nanmean(np.log([maps["beta"], maps["gamma"]]), axis=1).T
            costs = [
                sum(part.var(axis=0).sum() * len(part) for part in np.split(profile, [at]))
                for at in range(1, len(profile))
            ]
            misses.append(abs(maps["column"][np.argmin(costs) :][:2].mean() - 399.5))
    print(
        f"border within a window in {np.count_nonzero(np.array(misses) <= 64)} of {len(misses)} pairs of textures; "
        f"median miss {np.median(misses):.0f} pixels"
    )


def check_speed(data: Path) -> None:
    photo = next(iter(scenefit.read("images", [data / "photos"]))).image
    for height, width in ((64, 64), (321, 481), (1024, 1536), (4000, 6000)):
        image = sized(photo, (height, width))
        times = {
            spec: seconds(lambda spec=spec, image=image: scenefit.run(spec, [image], jobs=1), 2 + (height < 2000))
            for spec in ("contrast", "local-maps", "wavelets")
        }
        print(f"{width}×{height} colour: " + ", ".join(f"{spec} {time:.3f} s" for spec, time in times.items()))


PARTS = {"maps": check_maps, "speed": check_speed}

if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(PARTS):
        sys.exit(__doc__)
    with threadpool_limits(1):
        for part in sys.argv[2:] or PARTS:
            PARTS[part](Path(sys.argv[1]).absolute())
