"""From one channel of a scene to its contrast energy, its spatial coherence and its Weibull fits."""

import math
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from scenefit import Array, Scene
from scenefit.stats.sample import Sample
from scenefit.stats.surround import uniform_surround
from scenefit_builtins.distributions import Weibull
from scenefit_builtins.filters import lgn
from scenefit_builtins.filters.levels import equal_bins, moments

BINS = 1000
"""The script fits the Weibull to the centres of this many equal bins. That decides how the zeros count."""
NOISE_REACH = 2.5
"""Times the 90th percentile of a ground's deviations, this is four standard deviations of Gaussian noise."""


class CentralDiscs(BaseModel):
    """The settings of an analysis that gives contrast energy and spatial coherence."""

    ce_radius: float = Field(1.5, gt=0, le=90, description="Of the central disc for contrast energy, in degrees.")
    sc_radius: float = Field(5.0, gt=0, le=90, description="The same for spatial coherence.")

    @property
    def radii(self) -> tuple[float, float]:
        """Both, in that order."""
        return self.ce_radius, self.sc_radius


class ModelResponses(NamedTuple):
    """A channel's reliable contrast at the pixels that count: by the fine filters, and by the coarse ones."""

    fine: Array
    coarse: Array

    @classmethod
    def of(cls, scene: Scene, channel: str, box: tuple[slice, slice], radii: tuple[float, float]) -> "ModelResponses":
        """Filter the `box` of a scene, and keep its two central discs if its size in degrees is known."""
        values = scene.mix(lgn.OPPONENT_CHANNELS[channel])[box].astype(np.float32)
        if channel != "grey":
            ground = scene.cached("uniform surround", lambda: uniform_surround(scene.image, scene.mask))
            values = values if ground is None else _without_noise_on(ground[box], values)
        found = []
        for sigmas, radius in zip((lgn.PARVO, lgn.MAGNO), radii, strict=True):
            contrast = lgn.reliable_contrast(values, sigmas, lgn.THRESHOLDS[channel])
            found.append(contrast[_disc(scene, radius)[box]] if scene.degrees_per_pixel else contrast.ravel())
        return cls(*found)

    @property
    def energy(self) -> float:
        """The mean of the fine responses."""
        return moments(self.fine).mean

    @property
    def coherence(self) -> float:
        """The mean of the coarse responses over their standard deviation, or NaN if they do not vary."""
        n, mean, sd, _ = moments(self.coarse)
        return mean / (sd * math.sqrt(n / (n - 1))) if sd > 0 else math.nan

    def weibull(self) -> tuple[float, float]:
        """The Weibull's scale for the fine responses, and its shape for the coarse ones."""
        return _binned_weibull(self.fine)[0], _binned_weibull(self.coarse)[1]


def radius_in_pixels(degrees: float, degrees_per_pixel: float) -> float:
    """How far from the centre of a flat screen an eccentricity lies."""
    return math.tan(math.radians(degrees)) / math.radians(degrees_per_pixel)


def _without_noise_on(ground: Array, values: Array) -> Array:
    """Make a plain ground exactly plain. One that has no noise stays as it is.

    The colour channels' thresholds are so low that noise of one grey level passes them, all over the ground.
    """
    outermost = ground.copy()
    outermost[1:-1, 1:-1] = False
    if not outermost.any():
        return values
    level = np.median(values[outermost])
    noise = NOISE_REACH * np.quantile(np.abs(values[outermost] - level), 0.9)
    return np.where(ground & (np.abs(values - level) <= noise), level, values)


def _disc(scene: Scene, degrees: float) -> Array:
    """As in the script, the centre is a whole pixel."""
    down, across = (np.arange(side) - (side - 1) // 2 for side in scene.shape)
    return across**2 < radius_in_pixels(degrees, scene.require_degrees_per_pixel()) ** 2 - down[:, None] ** 2


def _binned_weibull(responses: Array) -> tuple[float, float]:
    """The scale and the shape by maximum likelihood. NaN if there is no fit."""
    low, high = (float(responses.min()), float(responses.max())) if responses.size else (0, 0)
    if low == high:
        return math.nan, math.nan
    centres = low + (np.arange(BINS) + 0.5) * (high - low) / BINS
    weibull = Weibull()
    found = weibull.maximum_likelihood(
        Sample(centres[None], equal_bins(responses, low, high, BINS)[None].astype(float))
    )
    if not weibull.parameters["gamma"].contains(found["gamma"])[0]:
        return math.nan, math.nan
    return float(weibull.derived(found)["scale"][0]), float(found["gamma"][0])
