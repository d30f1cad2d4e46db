"""Checks the five classes on pictures whose class is known, and gives the tables of docs/fragmentation.md.

    python benchmarks/classes.py [DATA]

DATA holds the folders vanhateren, photos (BSDS500) and textures (KTH-TIPS, a folder for each material). Without it,
only the simulated pictures are run. The exit status is 1 if a share is outside its bounds.
"""

import sys
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import scenefit
from scenefit_builtins.filters.gaussian import gaussian_derivatives

Check = tuple[str, str, pd.Series, float, float]
"""The pictures, the class in question, the classes that they got, and the bounds on that class's share."""
SETS = "vanhateren", "photos", "textures"
SHARES = "weibull", "power_law only", "weibull and power_law", "weibull or power_law", "normal"


def classes(images: Iterable[np.ndarray]) -> pd.Series:
    """Give each picture's class."""
    scenes = [scenefit.Scene(image, name=str(index)) for index, image in enumerate(images)]
    return scenefit.run("fragmentation", scenes, jobs=1).scenes["class"]


def wave(period: float, degrees: float, side: int = 384) -> np.ndarray:
    """Make a sine grating."""
    y, x = np.indices((side, side)) + 0.5
    return np.sin(2 * np.pi * (x * np.cos(np.radians(degrees)) + y * np.sin(np.radians(degrees))) / period)


def side_by_side(strong: np.ndarray, weak: np.ndarray) -> np.ndarray:
    """At a ratio of 10 between the root mean squares of their gradients at σ = 3."""
    left, right = (
        (part - part.mean()) / np.nanmean(np.square(gaussian_derivatives(part, 3))) ** 0.5 for part in (strong, weak)
    )
    return np.hstack([left, right / 10])


def simulated_checks() -> Iterator[Check]:
    rng, patterns = np.random.default_rng(0), list(product((12, 20, 32, 64), range(0, 180, 13)))
    yield "gratings", "regular", classes(wave(period, angle) for period, angle in patterns), 1, 1
    boards = (np.sign(wave(period, angle) * wave(period, angle + 90)) for period, angle in patterns)
    yield "checkerboards", "regular", classes(boards), 1, 1
    for side in (128, 256, 512):
        yield f"white noise, {side}²", "normal", classes(rng.normal(size=(50, side, side))), 0.95, 1
    pairs = (side_by_side(*pair) for pair in rng.normal(size=(50, 2, 256, 128)))
    yield "two noises at a contrast ratio of 10", "composition", classes(pairs), 0.95, 1


def real_checks(data: Path, studies: dict[str, scenefit.Results]) -> Iterator[Check]:
    textures = studies["textures"].table("scenes", "sigma-3").set_index("group")["class"]
    yield "corduroy", "regular", textures["corduroy"], 0.65, 1
    for material in ("sandpaper", "sponge", "brown_bread"):
        yield material, "regular", textures[material], 0, 0.05
    yield "van Hateren", "regular", studies["vanhateren"].table("scenes", "sigma-3")["class"], 0, 0.05
    scenes = scenefit.read("images", [data / "textures"])
    plain = [scene.luminance for scene in scenes if scene.shape == (200, 200) and scene.group != "corduroy"]
    pairs = (side_by_side(plain[a], plain[b]) for a, b in np.random.default_rng(0).integers(len(plain), size=(100, 2)))
    yield "two textures at a contrast ratio of 10", "composition", classes(pairs), 0.95, 1


def figures(results: scenefit.Results) -> dict[str, str]:
    """One data set's column of the table that stands beside the paper's."""
    summary = results.summary[results.summary.group.isna()]

    def figure(statistic: str, analysis: str = "sigma-3") -> str:
        rows = summary[(summary.analysis == analysis) & (summary.statistic == statistic)]
        style = "{:.0%} ({:.0%}–{:.0%})" if statistic.startswith("share") else "{:.3g} ({:.3g}–{:.3g})"
        return "".join(style.format(row.estimate, row.low, row.high) for row in rows.itertuples())

    found = {name: figure(f"share {name}") for name in SHARES}
    found |= {name: figure(name) for name in summary.statistic if name.startswith(("share class", "share of groups"))}
    found |= {f"median γ, {name}": figure("median gamma", name) for name in ("sigma-1.5", "sigma-3", "sigma-6")}
    found |= {
        name: figure(name)
        for name in (
            "median delta",
            "median directions_accepted",
            "share weibull rejected by adjusted p",
            "median power_law_gap_bits",
            "share weibull better on the tail",
        )
    }
    found |= {f"invariant: {name}": figure(f"share {name}", "invariant") for name in SHARES[:2]}
    found["magnitude: weibull"] = figure("share accepted", "magnitude")
    regions = results.table("fits", "regions")
    found["regions: weibull"] = f"{regions.accepted[regions.direction.isna()].fillna(False).mean():.0%}"
    swept = summary[(summary.analysis == "sigma-3") & (summary.statistic == "swept share weibull")]
    swept = swept.set_index("reference_n").estimate
    return found | {f"weibull at reference_n {size}": f"{swept[size]:.0%}" for size in (100, 300, 3000, 10_000)}


def passage(roughness: float) -> pd.DataFrame:
    """Tabulate γ and the classes of simulated scenes, as they are cut into ever more fragments."""
    source = {"type": "fragments", "count": 20, "roughness": roughness}
    scenes = scenefit.run("fragmentation", source=source, jobs=1).scenes
    stages = scenes.groupby("generations")
    parts = stages[["gamma", "delta"]].median().round(2), stages.power_law_accepted.sum()
    return pd.concat([*parts, pd.crosstab(scenes.generations, scenes["class"])], axis=1)


def main(data: Path | None) -> bool:
    checks = list(simulated_checks())
    if data:
        studies = {name: scenefit.run("fragmentation-full", [data / name], jobs=1) for name in SETS}
        checks += real_checks(data, studies)
        print(pd.DataFrame({name: figures(results) for name, results in studies.items()}).fillna("").to_string())
        fits = studies["textures"].table("fits", "sigma-3").query("direction == 0")
        print("\nMedians of the derivative at 0°, by material")
        print(fits.groupby(fits.scene.str.split("/").str[0])[["gamma", "delta"]].median().round(2).to_string())
    for roughness in (0, 0.1):
        print(f"\nSequential fragmentation, roughness {roughness}\n{passage(roughness).to_string()}\n")
    met = []
    for pictures, label, found, least, most in checks:
        met.append(least <= (found == label).mean() <= most)
        verdict = "ok" if met[-1] else "MISSED"
        print(f"{pictures}: {(found == label).sum()} of {found.size} {label} (bounds {least:.0%}–{most:.0%}) {verdict}")
    return all(met)


if __name__ == "__main__":
    sys.exit(not main(Path(sys.argv[1]) if sys.argv[1:] else None))
