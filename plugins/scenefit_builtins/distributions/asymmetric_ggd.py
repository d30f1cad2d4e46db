"""The asymmetric generalised Gaussian, which has its own width on each side of zero."""

from typing import ClassVar, Literal

import numpy as np
from pydantic import Field
from scipy import special

from scenefit import Array, Distribution, Params, Scale
from scenefit.stats.sample import Sample
from scenefit_builtins.distributions.one_sided_ggd import shape_for_moment_ratio
from scenefit_builtins.distributions.power_sums import SHAPE
from scenefit_builtins.distributions.tails import log_gamma_tail


class AsymmetricGGD(Distribution):
    """The asymmetric generalised Gaussian: ∝ exp(−|x/s|^shape), where s is `left` below zero and `right` above."""

    references: ClassVar = (
        "Lasmar, N.-E., Stitou, Y. and Berthoumieu, Y. (2009). Multiscale skewed heavy tailed model for texture "
        "analysis. IEEE International Conference on Image Processing, 2281–2284.",
    )

    type: Literal["asymmetric_ggd"] = "asymmetric_ggd"
    estimator: Literal["ml", "moments"] = Field(  # type: ignore[assignment]
        "ml", description="Maximum likelihood, or the moments that BRISQUE uses."
    )

    parameters: ClassVar = {"shape": SHAPE, "left": Scale(), "right": Scale()}
    unbounded_at_zero: ClassVar = True

    def logpdf(self, x: Array, p: Params) -> Array:
        constant = np.log(p["left"] + p["right"]) + special.gammaln(1 + 1 / p["shape"])
        return -(_in_widths(x, p) ** p["shape"]) - constant

    def log_tails(self, x: Array, p: Params) -> tuple[Array, Array]:
        # Each side is a one-sided GGD, and holds a share of the values in proportion to its width.
        side_share = np.where(x < 0, p["left"], p["right"]) / (p["left"] + p["right"])
        outer = np.log(side_share) + log_gamma_tail(1 / p["shape"], _in_widths(x, p) ** p["shape"])
        inner = np.log1p(-np.exp(outer))
        return np.where(x < 0, outer, inner), np.where(x < 0, inner, outer)

    def quantile(self, u: Array, p: Params) -> Array:
        below_zero = p["left"] / (p["left"] + p["right"])
        beyond = np.minimum(u / below_zero, (1 - u) / (1 - below_zero))
        widths = special.gammainccinv(1 / p["shape"], np.minimum(beyond, 1)) ** (1 / p["shape"])
        return np.where(u < below_zero, -p["left"], p["right"]) * widths

    def derived(self, p: Params) -> Params:
        """The mean, and the mean square of each side, which BRISQUE calls its variance."""
        first, second = _moment(1, p["shape"]), _moment(2, p["shape"])
        return {
            "mean": (p["right"] - p["left"]) * first,
            "left_variance": p["left"] ** 2 * second,
            "right_variance": p["right"] ** 2 * second,
        }

    def starting_values(self, sample: Sample) -> Params:
        guess, default = _by_moments(sample), super().starting_values(sample)
        usable = SHAPE.contains(guess["shape"])
        return {name: np.where(usable, guess[name], default[name]) for name in guess}

    def estimate(self, sample: Sample) -> Params:
        return self.maximum_likelihood(sample) if self.estimator == "ml" else _by_moments(sample)

    def methods(self) -> str:
        how = "maximum likelihood" if self.estimator == "ml" else "moments"
        return f"an asymmetric generalised Gaussian with its mode at zero ({how})"


def from_moments(mean_size: Array, mean_square: Array, left_variance: Array, right_variance: Array) -> Params:
    """Find the parameters that have the given moments, as Lasmar, Stitou and Berthoumieu do.

    Parameters
    ----------
    mean_size, mean_square : ndarray
        The means of the absolute values and of their squares.
    left_variance, right_variance : ndarray
        The mean square of the negative values, and that of the positive ones.

    Returns
    -------
    dict of ndarray
        NaN where the moments are those of no such distribution.

    Examples
    --------
    The Laplace distribution:

    >>> {name: round(float(value), 6) for name, value in from_moments(*np.array([1.0, 2.0, 2.0, 2.0])).items()}
    {'shape': 1.0, 'left': 1.0, 'right': 1.0}
    """
    lean = np.sqrt(left_variance / right_variance)
    # Unequal sides raise mean_square / mean_size² by this factor over what the shape alone gives it.
    asymmetry = (lean**3 + 1) * (lean + 1) / (lean**2 + 1) ** 2
    shape = shape_for_moment_ratio(np.log(mean_square / mean_size**2 / asymmetry))
    second = _moment(2, shape)
    return {"shape": shape, "left": np.sqrt(left_variance / second), "right": np.sqrt(right_variance / second)}


def _by_moments(sample: Sample) -> Params:
    x = sample.values
    with np.errstate(all="ignore"):  # A side without values has no variance, and so there is no estimate.
        left, right = (sample.mean(x**2 * side) / sample.mean(1.0 * side) for side in (x < 0, x > 0))
        return from_moments(sample.mean(np.abs(x)), sample.mean(x**2), left, right)


def _in_widths(x: Array, p: Params) -> Array:
    return np.abs(x) / np.where(x < 0, p["left"], p["right"])


def _moment(order: int, shape: Array) -> Array:
    """Of one side, for a width of one."""
    return np.exp(special.gammaln((order + 1) / shape) - special.gammaln(1 / shape))
