"""The Laplacian of Gaussian (LoG), as a nine-point Laplacian followed by separable smoothing.

Taking the differences first, in float64, makes flat areas and ramps exactly zero at any brightness. What is left is a
weighted sum, which float32 does well enough. And one Laplacian serves every scale.

The loops run over flattened maps, which keeps narrow ones fast. A tap that wraps round into another row has crossed the
NaN in the Laplacian's outer columns, so its result is NaN, as it should be.
"""

import functools
import math

import numpy as np

from scenefit.jit import kernel
from scenefit.tables import Array

REACH = 4
"""The kernel's radius, in standard deviations."""
BLOCK = 2048
"""So many pixels are smoothed down the columns and then along the rows, while they are in the fastest cache."""


def laplacian_of_gaussian(values: Array, sigma: float) -> Array:
    """Filter a map with the Laplacian of a Gaussian.

    Parameters
    ----------
    values : ndarray of shape (rows, columns)
        NaN where invalid.
    sigma : float
        The Gaussian's standard deviation in pixels, from 0.7 up. The filter peaks at 1/(√2·π·σ) cycles a pixel.

    Returns
    -------
    ndarray of float32
        NaN where the kernel, of radius ⌈4σ⌉, leaves the valid pixels.

    See Also
    --------
    laplacian, smooth_laplacian : The two steps. For several scales, take the first once.

    References
    ----------
    .. [1] Marr, D. and Hildreth, E. (1980). Theory of edge detection. Proceedings of the Royal Society of London B 207,
           187-217.

    Examples
    --------
    >>> y, x = np.mgrid[:11, :11]
    >>> round(float(laplacian_of_gaussian(x**2 + y**2, 1)[5, 5]), 4)
    4.0
    """
    response, _ = smooth_laplacian(laplacian(values), sigma)
    return response


def laplacian(values: Array, precision: float = 0) -> Array:
    """Give the nine-point Laplacian, which is more nearly isotropic than the five-point one.

    Parameters
    ----------
    values : ndarray of shape (rows, columns)
        NaN where invalid.
    precision : float
        The values' relative rounding error. A curvature that rounding alone could cause is set to zero.

    Returns
    -------
    ndarray of float32
        NaN on the border and beside invalid pixels.

    Examples
    --------
    >>> laplacian(np.array([[0, 0, 0], [0, 3, 0], [0, 0, 0]]))[1]
    array([ nan, -10.,  nan], dtype=float32)
    """
    values = np.ascontiguousarray(values, float)
    # Where a ramp passes through zero, its values still carry the rounding of the larger ones that they came from.
    some = np.abs(values[::16, ::16])
    some = some[np.isfinite(some)]
    typical_size = some.sum() / max(some.size, 1)

    curvature = np.empty(values.shape, np.float32)
    _laplacian(values.ravel(), values.shape[1], float(precision), typical_size, curvature.ravel())
    curvature[0] = curvature[-1] = curvature[:, 0] = curvature[:, -1] = np.nan
    return curvature


def smooth_laplacian(curvature: Array, sigma: float, out: Array | None = None) -> tuple[Array, float]:
    """Turn a `laplacian` into the `laplacian_of_gaussian` at one scale.

    Parameters
    ----------
    curvature : ndarray
        What `laplacian` returned.
    sigma : float
        The Gaussian's standard deviation in pixels.
    out : ndarray, optional
        An earlier response to write over, which is quicker than fresh memory.

    Returns
    -------
    response : ndarray of float32
    mean_size : float
        The mean absolute response. NaN if the kernel fits nowhere.

    Examples
    --------
    >>> y, x = np.mgrid[:20, :20]
    >>> curvature = laplacian(-(x**2))
    >>> [round(smooth_laplacian(curvature, sigma)[1], 4) for sigma in (1, 2, 3)]
    [2.0, 2.0, nan]
    """
    response = np.empty_like(curvature) if out is None else out
    radius = math.ceil(REACH * sigma)
    if min(response.shape) <= 2 * radius:
        response[...] = np.nan
        return response, math.nan
    response[:radius] = response[-radius:] = np.nan
    mean_size = _smooth(curvature.ravel(), response.shape[1], _smoothing_taps(sigma, radius), response.ravel())
    return response, mean_size


@functools.lru_cache(64)
def _smoothing_taps(sigma: float, radius: int) -> Array:
    """From the centre outward, the kernel whose second difference is the Gaussian's sampled second derivative."""
    offsets = np.arange(-radius, radius + 1)
    gaussian = np.exp(-0.5 * (offsets / sigma) ** 2)
    # With the sampled variance in place of σ², this sums to zero exactly.
    second_derivative = (offsets**2 - np.average(offsets**2, weights=gaussian)) * gaussian
    # Summing twice undoes the second difference, and leaves two zeros at the end.
    taps = second_derivative.cumsum().cumsum()[:-2]
    return (taps[radius - 1 :: -1] / taps.sum()).astype(np.float32)


@kernel
def _laplacian(upper: Array, width: int, precision: float, typical_size: float, curvature: Array) -> None:
    """`x` is the top left corner of each 3×3 block."""
    middle, lower, centres = upper[width:], upper[2 * width :], curvature[width + 1 :]
    for x in range(lower.size - 2):
        sides = (upper[x + 1] + lower[x + 1]) + (middle[x] + middle[x + 2])
        corners = (upper[x] + lower[x]) + (upper[x + 2] + lower[x + 2])
        bend = (4 * sides + corners - 20 * middle[x + 1]) * (1 / 6)
        rounding = precision * (abs(sides) + typical_size)
        centres[x] = 0.0 if abs(bend) <= rounding else bend


@kernel(reorder=True)
def _smooth(curvature: Array, width: int, taps: Array, response: Array) -> float:
    """Fill the rows of `response` that the kernel fits on, and return their mean absolute value."""
    reach = taps.size - 1
    first, end = taps.size * width, response.size - taps.size * width
    smoothed_down = np.empty(BLOCK + 2 * reach, np.float32)
    scratch = np.empty(2 * smoothed_down.size, np.float32)
    total = count = np.float64(0)
    for start in range(first, end, BLOCK):
        block = response[start : min(start + BLOCK, end)]
        _convolve(curvature, start - reach, width, taps, scratch, smoothed_down[: block.size + 2 * reach])
        _convolve(smoothed_down, reach, int(np.int64(1)), taps, scratch, block)  # A plain 1 would be compiled apart.

        block_total = block_count = np.float32(0)  # Float32 doubles the vectors' length, and is enough for one block.
        for x in range(block.size):
            known = not np.isnan(block[x])
            block_total += abs(block[x]) if known else np.float32(0)
            block_count += np.float32(known)
        total += block_total
        count += block_count
    return float(total / count)


@kernel(reorder=True)
def _convolve(source: Array, start: int, spacing: int, taps: Array, scratch: Array, out: Array) -> None:
    """Fill `out` with a symmetric filter of `source` from `start` on. Neighbouring taps lie `spacing` elements apart.

    Each pass adds three pairs of taps to the sum so far. The inner loop vectorises only if its indices are unsigned
    and it does not write what it reads, so the sum alternates between the two halves of `scratch`.
    """
    last = taps.size - 1
    so_far, gain = source[start:], taps[0]  # The first pass begins from the centre tap.
    for near in range(1, last + 1, 3):
        # Past the last tap, that one is repeated with no weight. Reading further out would spread NaN too far.
        middle, far = min(near + 1, last), min(near + 2, last)
        near_weight = taps[near]
        middle_weight = taps[middle] * np.float32(middle > near)
        far_weight = taps[far] * np.float32(far > middle)
        near_before, near_after = np.uint64(start - near * spacing), np.uint64(start + near * spacing)
        middle_before, middle_after = np.uint64(start - middle * spacing), np.uint64(start + middle * spacing)
        far_before, far_after = np.uint64(start - far * spacing), np.uint64(start + far * spacing)

        sums = out if far == last else scratch[near % 2 * out.size :]
        for x in range(np.uint64(out.size)):
            sums[x] = (
                gain * so_far[x]
                + near_weight * (source[near_before + x] + source[near_after + x])
                + middle_weight * (source[middle_before + x] + source[middle_after + x])
                + far_weight * (source[far_before + x] + source[far_after + x])
            )
        so_far, gain = sums, np.float32(1)
