"""An analysis defined in a script, with a finding and a figure of its own: the slope of the amplitude spectrum.

python own_analysis.py PHOTOS OUT
"""

import sys
from collections.abc import Iterator
from typing import Literal

import numpy as np

import scenefit
from scenefit import plotting
from scenefit.interfaces import Column, Finding

BANDS = np.geomspace(1 / 32, 1 / 4, 7)
"""The bounds of half octaves, in cycles a pixel."""


class SpectralSlope(scenefit.Analysis):
    """The exponent α in amplitude ∝ 1/f^α."""

    type: Literal["spectral_slope"] = "spectral_slope"

    def measure(self, scene: scenefit.Scene) -> scenefit.Measurement:
        luminance = scene.luminance
        if np.isnan(luminance).any() or not np.ptp(luminance) or min(scene.shape) < 128:
            raise scene.error("a spectrum needs 128 pixels a side, some contrast and no holes")

        # The window keeps the picture's own edges out of the spectrum.
        rows, columns = scene.shape
        windowed = (luminance - luminance.mean()) * np.outer(np.hanning(rows), np.hanning(columns))
        power = np.abs(np.fft.rfft2(windowed)) ** 2
        frequency = np.hypot(np.fft.fftfreq(rows)[:, None], np.fft.rfftfreq(columns))

        total_power, _ = np.histogram(frequency, BANDS, weights=power)
        counts, _ = np.histogram(frequency, BANDS)
        amplitude = np.sqrt(total_power / counts)
        slope, _ = np.polyfit(np.log(BANDS[1:]), np.log(amplitude), deg=1)
        return scenefit.Measurement(columns={"alpha": -slope})

    def describe(self) -> dict[str, Column]:
        return {"alpha": Column("spectral slope α", "The exponent in amplitude ∝ 1/f^α.")}

    def findings(self, results: scenefit.Results) -> Iterator[Finding]:
        summary = results.table("summary", self)
        [overall] = summary[summary.group.isna()].itertuples()
        # Too few scenes give no interval.
        interval = f" [{overall.low:.2f}, {overall.high:.2f}]" if np.isfinite(overall.low) else ""
        yield Finding(f"Amplitude falls as 1/f^α, with a median α of {overall.estimate:.2f}{interval}.", "slopes")

    def figures(self, results: scenefit.Results) -> Iterator[scenefit.Plot]:
        slopes = results.table("scenes", self)[["scene", "alpha"]].dropna()
        figure, (axes,) = plotting.subplots()
        axes.ecdf(slopes.alpha)
        axes.set(xlabel="spectral slope α", ylabel="cumulative share of scenes")
        yield scenefit.Plot("slopes", "The slope of each scene's amplitude spectrum.", figure, table=slopes)

    def methods(self) -> str:
        return "We regressed log amplitude on log frequency, in half octaves from 1/32 to 1/4 cycle a pixel."


photos, out = sys.argv[1:]
results = scenefit.run({"source": "images", "analyses": [SpectralSlope()]}, [photos], out=out)
print(results.scenes[["scene", "alpha"]].to_string(index=False))
