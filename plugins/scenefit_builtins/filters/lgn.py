"""Local contrast as a model of the lateral geniculate nucleus (LGN) sees it.

The method and its thresholds are those of the MATLAB script LGNstatistics, by Ghebreab, Scholte and Groen.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scenefit.jit import kernel
from scenefit.tables import Array
from scenefit_builtins.filters.banded import BandedMatrix

OPPONENT_CHANNELS = {"grey": (0.3, 0.58, 0.11), "blue_yellow": (0.25, 0.25, -0.5), "red_green": (0.5, -0.5, 0.0)}
"""The weights of red, green and blue."""

PARVO, MAGNO = (3, 6, 12, 24), (4, 8, 16, 32)
"""The scales σ in pixels, for contrast energy and for spatial coherence. The script also lists 48 and 64, but it has no
thresholds for them, so they never count."""

THRESHOLD_SIGMAS = (1, 2, 4, 8, 16, 32)
THRESHOLDS = {
    "grey": (2.988732394e-2, 6.135612695e-3, 1.592291986e-3, 4.636504334e-4, 1.317722182e-4, 3.646727753e-5),
    "blue_yellow": (1.898100113e-3, 6.274237796e-4, 2.330473469e-4, 6.835529386e-5, 1.743261115e-5, 4.317759697e-6),
    "red_green": (1.410808651e-3, 2.961354354e-4, 8.648810548e-5, 2.372200146e-5, 6.318948211e-6, 1.265526517e-6),
}
"""By channel, the contrast at each of `THRESHOLD_SIGMAS` below which a response is taken for noise."""

LEAST_EXCESS = 1e-7
"""A response must pass its threshold by this much, as in the script."""
FLAT = 1e-5
"""Below this share of the greatest contrast, an area is flat. Normalising it would divide rounding noise by itself."""
SAMPLES_A_SIGMA = 4
"""A filter's output is smooth along its axis, so it is taken this densely and interpolated. On photographs, that moves
the statistics of the result by 0.02% at most."""
SHORTEST_SAMPLED = 100
"""On shorter lines, interpolating would cost more than it saves."""


def reliable_contrast(channel: Array, sigmas: Sequence[int], thresholds: Sequence[float]) -> Array:
    """Find each pixel's contrast at the finest scale where it stands out from noise [1]_, [2]_.

    At each scale, contrast is the magnitude of the second derivatives along the two axes. It is lowered where it varies
    much nearby, as a neuron's response is by its surround.

    Parameters
    ----------
    channel : ndarray of shape (rows, columns)
        Finite values, with 1 as full scale.
    sigmas : sequence of int
        The scales in pixels, finest first, such as `PARVO`.
    thresholds : sequence of float
        The channel's entry in `THRESHOLDS`.

    Returns
    -------
    ndarray of float32
        The excess over that scale's threshold. Zero where no scale passes.

    References
    ----------
    .. [1] Ghebreab, S., Scholte, H. S., Lamme, V. A. F. and Smeulders, A. W. M. (2009). A biologically plausible model
       for rapid natural scene identification. Advances in Neural Information Processing Systems, 22.
    .. [2] Groen, I. I. A., Ghebreab, S., Prins, H., Lamme, V. A. F. and Scholte, H. S. (2013). From image statistics to
       scene gist. Journal of Neuroscience, 33, 18814–18824.

    Examples
    --------
    >>> edge = np.tile(np.arange(400) >= 200, (50, 1))
    >>> contrast = reliable_contrast(edge, PARVO, THRESHOLDS["grey"])
    >>> bool(contrast[25, 197] > 0), bool(contrast[25, 20] > 0)
    (True, False)
    """
    channel = np.ascontiguousarray(channel, np.float32)
    found = np.zeros_like(channel)
    for sigma in sigmas:
        vertical, horizontal = (_filters(sigma, length) for length in channel.shape)
        contrast = vertical.filled_down(vertical.curvature.down(channel))
        squares = horizontal.filled_across(horizontal.curvature.across(channel))
        _to_magnitude_and_square(contrast.ravel(), squares.ravel())

        mean, mean_square = (horizontal.blur.across(vertical.blur.down(each)) for each in (contrast, squares))
        variation = vertical.filled_down(horizontal.filled_across(_coefficient_of_variation(mean, mean_square)))

        threshold = np.float32(np.interp(sigma, THRESHOLD_SIGMAS, thresholds))
        _fill_where_reliable(found.ravel(), contrast.ravel(), contrast.max(), variation.ravel(), threshold)
    return found


class _Filters(NamedTuple):
    curvature: BandedMatrix
    blur: BandedMatrix
    fill: BandedMatrix | None
    """Interpolates the others' outputs, if they have a stride."""

    def filled_down(self, samples: Array) -> Array:
        return self.fill.down(samples) if self.fill else samples

    def filled_across(self, samples: Array) -> Array:
        return self.fill.across(samples) if self.fill else samples


@functools.lru_cache(maxsize=64)
def _filters(sigma: int, length: int) -> _Filters:
    """The filters at one scale, for lines of one length. The kernels are the script's."""
    offsets = np.arange(-3 * sigma, 3 * sigma + 1.0)
    curvature = (offsets**2 / sigma**2 - 1) * np.exp(-0.5 * (offsets / sigma) ** 2)
    curvature -= curvature.mean()  # So that a flat area gives zero,
    curvature /= offsets**2 @ curvature / 2  # and the parabola x²/2 gives one.

    bell = np.exp(-0.5 * ((np.arange(3 * sigma) - (3 * sigma - 1) / 2) / sigma) ** 2)
    stride = max(1, sigma // SAMPLES_A_SIGMA) if length >= SHORTEST_SAMPLED else 1
    return _Filters(
        BandedMatrix.correlation(curvature, length, stride),
        BandedMatrix.correlation(bell / bell.sum(), length, stride),
        BandedMatrix.interpolation(length, stride) if stride > 1 else None,
    )


@kernel
def _to_magnitude_and_square(first: Array, second: Array) -> None:
    """Replace two components by their magnitude and its square. In place, since memory sets the speed."""
    for i in range(first.size):
        square = first[i] * first[i] + second[i] * second[i]
        first[i], second[i] = np.sqrt(square), square


@kernel
def _coefficient_of_variation(mean: Array, mean_square: Array) -> Array:
    """The local sd over the local mean. It takes the place of `mean`."""
    means, squares = mean.ravel(), mean_square.ravel()
    for i in range(means.size):
        variance = max(squares[i] - means[i] * means[i], np.float32(0))
        means[i] = np.sqrt(variance) / max(means[i], np.float32(1e-30))
    return mean


@kernel
def _fill_where_reliable(
    found: Array, contrast: Array, greatest: np.float32, variation: Array, threshold: np.float32
) -> None:
    """Put this scale's excess over its threshold wherever no finer scale has put one."""
    flat, least = np.float32(FLAT) * greatest, np.float32(LEAST_EXCESS)
    for i in range(found.size):
        excess = contrast[i] * greatest / (contrast[i] + greatest * variation[i]) - threshold
        reliable = (contrast[i] > flat) & (excess > least)
        found[i] = excess if reliable & (found[i] == 0) else found[i]
