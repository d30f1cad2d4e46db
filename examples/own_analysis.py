"""An analysis defined in a script, with a finding and a figure of its own: the slope of the amplitude spectrum.

python own_analysis.py PHOTOS OUT
"""

import sys
from collections.abc import Iterator
from typing import Literal

import numpy as np

import scenefit
from scenefit import plotting


class SpectralSlope(scenefit.Analysis):
    """The exponent α in amplitude ∝ 1/f^α."""

    type: Literal["spectral_slope"] = "spectral_slope"

    def measure(self, scene: scenefit.Scene) -> scenefit.Measurement:
        if np.isnan(scene.luminance).any() or not np.ptp(scene.luminance) or min(scene.shape) < 128:
            raise scene.error("a spectrum needs 128 pixels a side, some contrast and no holes")
        rows, columns = scene.shape
        windowed = (scene.luminance - scene.luminance.mean()) * np.outer(np.hanning(rows), np.hanning(columns))
        power = np.abs(np.fft.rfft2(windowed)) ** 2
        frequency = np.hypot(np.fft.fftfreq(rows)[:, None], np.fft.rfftfreq(columns))
        bands = np.geomspace(1 / 32, 1 / 4, 7)
        means = np.histogram(frequency, bands, weights=power)[0] / np.histogram(frequency, bands)[0]
        return scenefit.Measurement(columns={"alpha": -np.polyfit(np.log(bands[1:]), np.log(means) / 2, 1)[0]})

    def findings(self, results: scenefit.Results) -> Iterator[str]:
        low, median, high = results.table("scenes", self).alpha.quantile([0.25, 0.5, 0.75])
        yield f"Amplitude falls as 1/f^α, with a median α of {median:.2f} (quartiles {low:.2f} and {high:.2f})."

    def figures(self, results: scenefit.Results) -> Iterator[scenefit.Plot]:
        figure, (axes,) = plotting.subplots()
        axes.ecdf(results.table("scenes", self).alpha.dropna())
        axes.set(xlabel="spectral slope α", ylabel="cumulative share of scenes")
        yield scenefit.Plot("slopes", "The slope of each scene's amplitude spectrum.", figure)

    def methods(self) -> str:
        return "We regressed log amplitude on log frequency, in half octaves from 1/32 to 1/4 cycle a pixel."


photos, out = sys.argv[1:]
results = scenefit.run({"source": "images", "analyses": [SpectralSlope()]}, [photos], out=out)
print(results.scenes[["scene", "alpha"]].to_string(index=False))
