"""From a picture to its 36 numbers, by sums over the coefficients and their products without making those maps."""

import numpy as np

from scenefit import Array
from scenefit.jit import kernel
from scenefit_builtins.distributions.asymmetric_ggd import AsymmetricGGD, from_moments
from scenefit_builtins.distributions.one_sided_ggd import shape_for_moment_ratio
from scenefit_builtins.filters.mscn import NEIGHBOURS, halved, mscn

FEWEST_VALUES = 100
"""From fewer, a shape is mostly noise."""
SUMMED_AT_ONCE = 2048
"""Sums of this many values keep their digits in float32, which is twice as fast as float64."""


@np.errstate(all="ignore")
def brisque_features(luminance: Array) -> Array:
    """Find the features of Mittal, Moorthy and Bovik (2012), at full size and then at half size.

    At each size, they are the shape and the variance of the MSCN coefficients, and then the shape, mean, left variance
    and right variance of their products with each of four neighbours.

    Parameters
    ----------
    luminance : ndarray, 2-D
        With 1 as full scale, and NaN where invalid.

    Returns
    -------
    ndarray of shape (36,)
        NaN where there is no fit.

    Examples
    --------
    >>> features = brisque_features(np.random.default_rng(0).normal(0.5, 0.1, (200, 200)))
    >>> features.shape, bool(features[0] > 2)
    ((36,), True)
    """
    full = luminance.astype(np.float32, copy=False)
    # The axes are the sum, the size, and the map: first the coefficients, then the four products.
    n, negatives, positives, sizes, left_squares, right_squares = np.stack(
        [_sums(mscn(image)) for image in (full, halved(full))], axis=1
    )
    n[n < FEWEST_VALUES] = np.nan
    mean_size, mean_square = sizes / n, (left_squares + right_squares) / n

    shape = shape_for_moment_ratio(np.log(mean_square[:, 0] / mean_size[:, 0] ** 2))
    of_coefficients = np.column_stack([shape, np.where(np.isnan(shape), np.nan, mean_square[:, 0])])

    moments = mean_size, mean_square, left_squares / negatives, right_squares / positives
    fitted = from_moments(*(each[:, 1:] for each in moments))
    of_products = np.stack([fitted["shape"], *AsymmetricGGD().derived(fitted).values()], axis=-1)
    return np.hstack([of_coefficients, of_products.reshape(2, -1)]).ravel()


def _sums(coefficients: Array) -> Array:
    """Six sums over the coefficients, and over each product: of shape (6, 5)."""
    # In the flattened map, a neighbour lies a fixed way ahead. A pair that wraps round a row includes the NaN border.
    flat, width = coefficients.ravel(), coefficients.shape[1]
    sums = np.zeros((1 + len(NEIGHBOURS), 6))
    for row, (down, right) in zip(sums, [(0, 0), *NEIGHBOURS.values()], strict=True):
        _add_up(flat, max(down * width + right, 0), row)
    return sums.T


@kernel(reorder=True)
def _add_up(values: Array, ahead: int, sums: Array) -> None:
    """Count and sum each value times the one that lies `ahead` of it or, if that is zero, the values themselves."""
    zero, one = np.float32(0), np.float32(1)
    for start in range(0, values.size - ahead, SUMMED_AT_ONCE):
        stop = min(start + SUMMED_AT_ONCE, values.size - ahead)
        own, neighbours = values[start:stop], values[start + ahead : stop + ahead]
        n = negatives = positives = sizes = left_squares = right_squares = zero
        for i in range(own.size):
            x = own[i] * (neighbours[i] if ahead else one)
            left, right = (x if x < 0 else zero), (x if x > 0 else zero)  # NaN is neither.
            n += one if x == x else zero
            negatives += one if x < 0 else zero
            positives += one if x > 0 else zero
            sizes += right - left
            left_squares += left * left
            right_squares += right * right
        for at, total in enumerate((n, negatives, positives, sizes, left_squares, right_squares)):
            sums[at] += total
