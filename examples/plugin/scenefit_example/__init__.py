"""A whole plugin: do steps in log luminance follow Student's t, and do they differ in the shadows?"""

from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field
from scipy import ndimage, special

import scenefit
from scenefit import Array, Location, Map, Mask, Params, Scale, Scene, Shape


class Shadows(scenefit.Detector):
    """The darkest parts of a scene."""

    type: Literal["shadows"] = "shadows"
    share: float = Field(0.25, gt=0, le=1, description="The share of the scene to select.")
    sigma: float = Field(2.0, gt=0, le=100, description="The blur that darkness is judged after, in pixels.")

    def masks(self, scene: Scene, valid: Array) -> Iterator[Mask]:
        # Invalid pixels are NaN, which spreads to wherever the kernel touches a hole or the border.
        blurred = ndimage.gaussian_filter(scene.luminance, self.sigma, mode="constant", cval=np.nan)
        defined = np.isfinite(blurred)
        judged = blurred[defined & valid]
        threshold = np.quantile(judged, self.share) if judged.size else np.nan
        yield Mask(blurred <= threshold, defined=defined)

    def methods(self) -> str:
        return f"the darkest {self.share:.0%} of each scene after a Gaussian blur of σ = {self.sigma:g} pixels"


class LogStep(scenefit.Feature):
    """The change in log luminance from each pixel to one on its right."""

    type: Literal["log_step"] = "log_step"
    distance: int = Field(1, ge=1, description="How far to the right, in pixels.")

    @property
    def quantity(self) -> str:
        return "step in luminance"

    @property
    def unit(self) -> str:
        return "EV"  # One exposure value is a factor of two.

    def maps(self, scene: Scene) -> Iterator[Map]:
        stops = np.log2(np.where(scene.luminance > 0, scene.luminance, np.nan))
        steps = np.full(scene.shape, np.nan)
        steps[:, : -self.distance] = stops[:, self.distance :] - stops[:, : -self.distance]
        yield Map(steps)

    def methods(self) -> str:
        return f"differences in log₂ luminance at a horizontal offset of {self.distance} px"


class StudentT(scenefit.Distribution):
    """Student's t, with centre mu, scale sigma and nu degrees of freedom."""

    type: Literal["student_t"] = "student_t"

    # The cdf, sampling, the estimator, standard errors and critical values all follow from these three.
    parameters: ClassVar = {"mu": Location(), "sigma": Scale(), "nu": Shape(0.1, 200)}
    support: ClassVar = (-np.inf, np.inf)

    def logpdf(self, x: Array, p: Params) -> Array:
        z, nu = (x - p["mu"]) / p["sigma"], p["nu"]
        return -(nu + 1) / 2 * np.log1p(z**2 / nu) - np.log(p["sigma"] * np.sqrt(nu)) - special.betaln(nu / 2, 0.5)

    def methods(self) -> str:
        return "Student's t (maximum likelihood)"


@scenefit.hookimpl
def scenefit_components() -> list[type[scenefit.Component]]:
    return [Shadows, LogStep, StudentT]


@scenefit.hookimpl
def scenefit_experiments() -> dict[str, Path]:
    return {"shadow-steps": Path(__file__).with_name("shadow-steps.json")}
