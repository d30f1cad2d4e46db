"""Tests the claim of Geusebroek and Smeulders that any zero-mean filter gives the same results as their derivative.

    python benchmarks/zero_mean_filters.py DATA

DATA holds the folders vanhateren and photos (BSDS500). Each filter gives one map, of vertical edges where it has an
orientation, and is fitted and judged as in the study. The script prints the table of docs/fragmentation.md.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from scipy import ndimage

import scenefit
from scenefit import Feature, Map, Scene

SETS = "vanhateren", "photos"
SIGMA, RADIUS = 3, 12
Y, X = np.mgrid[-RADIUS : RADIUS + 1, -RADIUS : RADIUS + 1]
GAUSSIAN = np.exp(-(X**2 + Y**2) / (2 * SIGMA**2))
KERNELS = {
    "laplacian": (X**2 + Y**2 - 2 * SIGMA**2) * GAUSSIAN,
    "gabor": np.cos(2 * np.pi * X / 8) * GAUSSIAN,
    "random": np.random.default_rng(0).normal(size=(9, 9)),
}


class Kernel(Feature):
    """The response to one of the `KERNELS`, less its mean."""

    type: Literal["kernel"] = "kernel"
    shape: str

    def maps(self, scene: Scene) -> Iterator[Map]:
        kernel = KERNELS[self.shape]
        yield Map(ndimage.correlate(scene.luminance, kernel - kernel.mean(), mode="constant", cval=np.nan))


def wavelet(name: str, level: int) -> dict[str, object]:
    """Give the feature for one subband."""
    return {"type": "wavelet", "wavelet": name, "levels": [level], "orientations": ["vertical"]}


FILTERS = {
    "Gaussian derivative, σ = 3": {"type": "steered", "sigma": 3, "directions": 1},
    "Gaussian derivative, σ = 1": {"type": "steered", "sigma": 1, "directions": 1},
    "Laplacian of Gaussian, σ = 3": Kernel(shape="laplacian"),
    "Even Gabor, σ = 3, period 8": Kernel(shape="gabor"),
    "Wavelet sym4, level 3": wavelet("sym4", 3),
    "Wavelet sym4, level 1": wavelet("sym4", 1),
    "Haar wavelet, level 2": wavelet("haar", 2),
    "Neighbour difference": {"type": "difference"},
    "Random 9×9 kernel": Kernel(shape="random"),
}


def compare(folder: Path) -> pd.DataFrame:
    """Give a row for each filter: the median γ, how γ goes with the first filter's, and the scenes that accept."""
    models = ["symmetric_weibull", "normal"]
    analyses = [
        {"type": "fit", "name": f"filter-{number}", "feature": feature, "distributions": models, "reference_n": 1000}
        for number, feature in enumerate(FILTERS.values())
    ]
    fits = scenefit.run({"version": 1, "source": {"type": "images"}, "analyses": analyses}, [folder], jobs=1).fits
    fits = fits.drop_duplicates(["analysis", "scene", "distribution"]).set_index(["analysis", "distribution", "scene"])
    fits = fits.sort_index()
    reference = fits.loc["filter-0", "symmetric_weibull"]["gamma"]

    rows = {}
    for name, analysis in zip(FILTERS, analyses, strict=True):
        weibull, normal = (fits.loc[analysis["name"], model] for model in models)
        rows[name] = {
            "fitted": weibull["gamma"].count(),
            "median γ": weibull["gamma"].median(),
            "rank correlation": weibull["gamma"].corr(reference, method="spearman"),
            "Weibull accepted": weibull["accepted"].sum(),
            "Weibull rejected": (~weibull["accepted"]).sum(),
            "normal accepted": normal["accepted"].sum(),
        }
    return pd.DataFrame.from_dict(rows, orient="index")


if __name__ == "__main__":
    for each in SETS:
        print(f"{each}\n{compare(Path(sys.argv[1], each)).round(2).to_string()}\n")
