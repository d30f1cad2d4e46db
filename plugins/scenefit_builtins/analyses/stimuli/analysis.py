"""Measures each picture."""

import math
from collections.abc import Iterable, Iterator
from typing import ClassVar, Literal

import numpy as np

from scenefit import Analysis, Array, Combined, Measurement, Plot, Results, Scene
from scenefit.interfaces.analysis import Measured
from scenefit.interfaces.presenting import Column, Explanation, Finding
from scenefit.interfaces.responses import bin_scene
from scenefit.report import standard
from scenefit.stats.fitting import Fitter, Rule
from scenefit.storage.descriptions import measured
from scenefit.tables import Cell
from scenefit_builtins.analyses import as_shown
from scenefit_builtins.analyses.lgn import report as lgn_report
from scenefit_builtins.analyses.lgn.pooling import CentralDiscs, ModelResponses
from scenefit_builtins.analyses.stimuli import profiles, report
from scenefit_builtins.analyses.stimuli.columns import COLUMNS, REFERENCES
from scenefit_builtins.detectors.canny import Canny
from scenefit_builtins.distributions import Weibull
from scenefit_builtins.features import Magnitude
from scenefit_builtins.filters import colour, levels, spectrum
from scenefit_builtins.filters.canny import canny

SIGMA = 1.5
"""Of the Gaussian, in pixels, for both the edges and the gradient magnitude."""
UNIFORM = "the luminance is uniform, so there is no skewness, spectrum, Weibull fit or SC"
TOO_SMALL = f"there is no spectrum, which takes {spectrum.SHORTEST_SIDE} pixels a side"
NO_CONTRAST = "there is no SC, since no contrast passes the thresholds"

_PROFILE_DOCS = {
    "group": "The group of pictures. Empty for all of them.",
    "low": "The lower end of its 95% interval.",
    "high": "The upper end of its 95% interval.",
    "n": "The number of pictures.",
    "units": "The number of independent pictures, folders or films among them.",
}


class Stimuli(CentralDiscs, Analysis):
    """The usual low-level statistics of a picture as shown: luminance, contrast, spectrum, edges, colour, CE and SC."""

    references: ClassVar = (*REFERENCES, *Canny.references, *lgn_report.REFERENCES)
    terms: ClassVar = lgn_report.TERMS
    column_docs: ClassVar = {
        "spectra": {"frequency": "In cycles a pixel.", "estimate": "The geometric mean amplitude, in full scale."}
        | _PROFILE_DOCS,
        "orientations": {
            "orientation": "The tilt of stripes in degrees: 0 is horizontal, and 45 rises to the right.",
            "estimate": "The mean share of the power within 7.5° of it.",
        }
        | _PROFILE_DOCS,
    }

    type: Literal["stimuli"] = "stimuli"

    def describe(self) -> dict[str, Column]:
        return COLUMNS

    def measure(self, scene: Scene) -> Measurement:
        part = as_shown.ValidPart.of(scene)
        found = Measurement(columns=dict.fromkeys(COLUMNS, math.nan) | _luminance(scene))
        notes = part.obstacles
        if part.white_is_known:
            found.columns |= _in_shares_of_white(scene)
        if not part.obstacles:
            responses = ModelResponses.of(scene, "grey", part.box, self.radii)
            found.columns |= {"contrast_energy": responses.energy, "spatial_coherence": responses.coherence}

        if not found.columns["luminance_sd"]:
            notes.append(UNIFORM)
        else:
            if not part.has_holes:
                notes += _add_spectrum(found, scene.luminance[part.box])
            notes += _add_weibull(found, scene)
            if found.columns["contrast_energy"] == 0:
                notes.append(NO_CONTRAST)
        found.columns["note"] = "; ".join(notes)
        return found

    def combine(self, measured: Iterable[Measured]) -> Combined:
        return Combined(profiles.tables(measured, self.cluster))

    def findings(self, results: Results) -> Iterator[Finding]:
        return standard.findings(results, self, report.LEADING)

    def notes(self, results: Results) -> Iterator[str]:
        scenes = measured(results, self)
        yield from as_shown.notes(scenes)
        yield from report.notes(scenes)
        yield from lgn_report.geometry_notes(scenes, self.radii)

    def figures(self, results: Results) -> Iterator[Plot]:
        yield from standard.by_group(results, self)
        if "spectra" in results.tables and len(orientations := results.table("orientations", self)):
            yield from report.spectra(results.table("spectra", self), orientations, results.scenes["group"])

    def explain(self, results: Results, scene: str) -> Explanation:
        return Explanation(charts=report.charts(results.arrays(self, scene)))

    def methods_used(self, results: Results) -> str:
        scenes = measured(results, self)
        if scenes["contrast_energy"].isna().all():
            return report.methods(scenes)
        return f"{report.methods(scenes)} {lgn_report.methods(scenes, ['grey'], self.radii)}"


def _luminance(scene: Scene) -> dict[str, Cell]:
    _, mean, sd, skewness = levels.moments(scene.luminance)
    contrast = sd / mean if mean > 0 else math.nan
    return {"luminance_mean": mean, "luminance_sd": sd, "luminance_skewness": skewness, "rms_contrast": contrast}


def _in_shares_of_white(scene: Scene) -> dict[str, Cell]:
    """The statistics that have thresholds or levels, and so need to know what white is."""
    pixels = scene.image.reshape(-1, *scene.image.shape[2:])
    if scene.area < len(pixels):
        pixels = pixels[np.isfinite(scene.luminance).ravel()]
    if pixels.ndim == 2 and colour.is_grey(pixels[:, None]):
        pixels = pixels[:, 0]
    lightness, a, b = colour.mean_lab(pixels, scene.full_scale)
    return {
        "entropy": levels.entropy(scene.luminance),
        "edge_density": np.count_nonzero(canny(scene.luminance, SIGMA)) / scene.area,
        "lab_l": lightness,
        "lab_a": a,
        "lab_b": b,
        "colourfulness": colour.colourfulness(pixels, scene.full_scale),
    }


def _add_spectrum(found: Measurement, luminance: Array) -> list[str]:
    """Add its statistics and profiles, or return why there are none."""
    if min(luminance.shape) < spectrum.SHORTEST_SIDE:
        return [TOO_SMALL]
    inner = luminance[1:-1, 1:-1]  # The window is zero on the outermost pixels.
    if inner.min() == inner.max():
        return ["there is no spectrum, since only the outermost pixels vary"]
    taken = spectrum.spectrum(luminance)
    found.arrays |= profiles.as_arrays(taken)
    found.columns |= {
        "spectral_slope": taken.slope,
        "high_frequency_share": taken.high_frequency_share,
        "horizontal_share": taken.share_near(0),
        "vertical_share": taken.share_near(90),
    }
    return []


def _add_weibull(found: Measurement, scene: Scene) -> list[str]:
    """Add its scale and shape, or return why there are none."""
    [binned] = bin_scene(scene, Magnitude(sigma=SIGMA), tiled=False)
    if binned.obstacle:
        return [f"there is no Weibull fit: {binned.obstacle.note}"]
    fits = Fitter.of(binned.histogram).fit(Weibull(), Rule(), tested=False)
    if fits.status[0] != "ok":
        return [f"there is no Weibull fit: {fits.note[0] or fits.status[0]}"]
    found.columns |= {"weibull_scale": fits.params["scale"].item(), "weibull_shape": fits.params["gamma"].item()}
    return []
