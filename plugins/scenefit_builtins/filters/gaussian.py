"""Gaussian smoothing and first derivatives, at every pixel or only at chosen rows and columns.

A value is given only where the whole kernel lies on finite pixels inside the picture, and is NaN elsewhere. So neither
padding nor a hole makes an edge.
"""

import math

import numpy as np

from scenefit.jit import kernel, plain
from scenefit.tables import Array


def kernel_radius(sigma: float) -> int:
    """Give how far the kernels reach from their centre: 4σ, beyond which a Gaussian has under 0.01% of its weight.

    Parameters
    ----------
    sigma : float
        The Gaussian's standard deviation, in pixels.

    Returns
    -------
    int

    Examples
    --------
    >>> kernel_radius(1.5)
    6
    """
    return math.ceil(4 * sigma)


def gaussian_derivatives(
    image: Array, sigma: float, rows: Array | None = None, columns: Array | None = None
) -> tuple[Array, Array]:
    """Take the rightward and the upward Gaussian derivative.

    A ramp of slope 1 gives 1, and a flat area gives exactly 0 at any brightness.

    Parameters
    ----------
    image : ndarray, 2-D
        NaN where invalid. It is filtered in float32.
    sigma : float
        The Gaussian's standard deviation, in pixels.
    rows, columns : ndarray of int, optional
        Where to give values. By default, everywhere. The time taken falls with the number of rows.

    Returns
    -------
    fx, fy : ndarray of float32, shape (rows, columns)
        Per pixel.

    References
    ----------
    .. [1] Koenderink, J. J. and van Doorn, A. J. (1987). Representation of local geometry in the visual system.
       Biological Cybernetics, 55, 367-375.

    Examples
    --------
    >>> y, x = np.indices((20, 20))
    >>> fx, fy = gaussian_derivatives(2 * x - 3 * y, sigma=1)
    >>> round(float(fx[10, 10]), 4), round(float(fy[10, 10]), 4), float(fx[0, 0])
    (2.0, 3.0, nan)
    """
    smooth, slope = _half_kernels(sigma, kernel_radius(sigma))
    # Rows are numbered downward, so the upward derivative has the opposite sign.
    fx, fy = _filtered(image, np.array([smooth, -slope]), np.array([slope, smooth]), rows, columns)
    return fx, fy


def gaussian_smoothed(
    image: Array, sigma: float, rows: Array | None = None, columns: Array | None = None, *, radius: int | None = None
) -> Array:
    """Smooth with a Gaussian whose weights sum to 1.

    Parameters
    ----------
    image, sigma, rows, columns
        As for `gaussian_derivatives`.
    radius : int, optional
        Where to cut the kernel off. By default, at `kernel_radius`.

    Returns
    -------
    ndarray of float32, shape (rows, columns)

    Examples
    --------
    >>> gaussian_smoothed(np.full((20, 20), 7.0), 1, rows=np.array([0, 10]), columns=np.array([10])).round(4).tolist()
    [[nan], [7.0]]
    """
    smooth, _ = _half_kernels(sigma, radius or kernel_radius(sigma))
    return _filtered(image, smooth[None], smooth[None], rows, columns)[0]


def gradient_magnitude(fx: Array, fy: Array) -> Array:
    """Give √(fx² + fy²), several times faster than `np.hypot`.

    Parameters
    ----------
    fx, fy : ndarray of float32
        Two derivatives at right angles.

    Returns
    -------
    ndarray of float32

    Examples
    --------
    >>> gradient_magnitude(np.float32([3]), np.float32([4])).tolist()
    [5.0]
    """
    if fx.shape != fy.shape:
        raise ValueError(f"the derivatives have different shapes, {fx.shape} and {fy.shape}")
    magnitude = np.empty(fx.shape, np.float32)
    _hypot(fx.ravel(), fy.ravel(), magnitude.ravel())
    return magnitude


def _half_kernels(sigma: float, radius: int) -> tuple[Array, Array]:
    """Give the smoothing and the slope kernel from their centres outward. The first is even and the second odd."""
    offsets = np.arange(radius + 1)
    bell = np.exp(-0.5 * (offsets / sigma) ** 2)
    # Each is scaled by its sum over both halves, so that it is exact for a constant or a ramp even at a small σ.
    smooth = bell / (bell[0] + 2 * bell[1:].sum())
    slope = offsets * bell / (2 * (offsets**2 * bell).sum())
    return smooth.astype(np.float32), slope.astype(np.float32)


def _filtered(image: Array, down: Array, across: Array, rows: Array | None, columns: Array | None) -> Array:
    """Give a map for each pair of half kernels, of which one is applied `down` and then one `across`.

    There is one pair, or there are two whose kernels `down` are first even and then odd.
    """
    image = plain(image.astype(np.float32, copy=False))
    height, width = image.shape
    # Indexing refuses a row or a column that the picture lacks, which the kernel would not notice.
    rows = np.arange(height) if rows is None else np.arange(height)[rows]
    columns = np.arange(width) if columns is None else np.arange(width)[columns]
    every_column = np.array_equal(columns, np.arange(width))
    out = np.empty((len(down), rows.size, columns.size), np.float32)
    _filter_rows(image, down, across, rows, columns.view(np.uintp), every_column, out)
    return out


@kernel
def _filter_rows(
    image: Array, down: Array, across: Array, rows: Array, columns: Array, every_column: bool, out: Array
) -> None:
    """Finish one row of every map at a time, so that the pixels and the first pass's result stay in the cache."""
    (height, width), radius = image.shape, down.shape[1] - 1
    pixels = image.ravel()
    first_pass, spare_row = np.empty((len(out), width), np.float32), np.empty(width, np.float32)
    for i, y in enumerate(rows):
        if not (radius <= y < height - radius and width > 2 * radius):
            out[:, i] = np.nan
            continue
        if len(out) == 2:
            _correlate_both(pixels, y * width, width, down[0], down[1], first_pass[0], first_pass[1])
        else:
            _correlate(pixels, y * width, width, down[0], first_pass[0])
        for number in range(len(out)):
            # A whole row vectorises, so it is quicker to filter it all and then pick the columns.
            wanted = out[number, i]
            row = wanted if every_column else spare_row
            row[:radius] = row[width - radius :] = np.nan
            _correlate(first_pass[number], radius, np.int64(1), across[number], row[radius : width - radius])
            if not every_column:
                for j in range(columns.size):
                    wanted[j] = row[columns[j]]


@kernel(fuse=True)
def _correlate(source: Array, start: int, spacing: int | np.int64, weights: Array, out: Array) -> None:
    """Set ``out[i]`` to the weighted sum about ``source[start + i]``, whose neighbours lie `spacing` apart.

    The pixels at the same distance ahead and behind are added, or subtracted for an odd kernel, before they are
    weighted. That halves the multiplications, and makes an odd kernel cancel equal values exactly.
    """
    is_odd = weights[0] == 0
    sign = np.float32(-1 if is_odd else 1)
    centre, centre_weight = source[start:], weights[0]
    for i in range(out.size):
        out[i] = centre_weight * centre[i]
    for distance in range(1, weights.size, 4):  # Four distances a pass save most of the loads and stores of `out`.
        ahead1, behind1, weight1 = _tap(source, start, spacing, weights, distance)
        ahead2, behind2, weight2 = _tap(source, start, spacing, weights, distance + 1)
        ahead3, behind3, weight3 = _tap(source, start, spacing, weights, distance + 2)
        ahead4, behind4, weight4 = _tap(source, start, spacing, weights, distance + 3)
        for i in range(out.size):
            total = out[i] + weight1 * (ahead1[i] + sign * behind1[i])
            total += weight2 * (ahead2[i] + sign * behind2[i])
            total += weight3 * (ahead3[i] + sign * behind3[i])
            out[i] = total + weight4 * (ahead4[i] + sign * behind4[i])


@kernel(fuse=True)
def _correlate_both(
    source: Array, start: int, spacing: int, even: Array, odd: Array, by_even: Array, by_odd: Array
) -> None:
    """Do as `_correlate` for an even kernel and an odd one. Fetching the pixels is most of the work, and is shared."""
    centre, even_weight, odd_weight = source[start:], even[0], odd[0]
    for i in range(by_even.size):
        by_even[i], by_odd[i] = even_weight * centre[i], odd_weight * centre[i]
    for distance in range(1, even.size, 4):
        ahead1, behind1, even1 = _tap(source, start, spacing, even, distance)
        ahead2, behind2, even2 = _tap(source, start, spacing, even, distance + 1)
        ahead3, behind3, even3 = _tap(source, start, spacing, even, distance + 2)
        ahead4, behind4, even4 = _tap(source, start, spacing, even, distance + 3)
        odd1, odd2 = _weight(odd, distance), _weight(odd, distance + 1)
        odd3, odd4 = _weight(odd, distance + 2), _weight(odd, distance + 3)
        for i in range(by_even.size):
            even_total = by_even[i] + even1 * (ahead1[i] + behind1[i]) + even2 * (ahead2[i] + behind2[i])
            even_total = even_total + even3 * (ahead3[i] + behind3[i]) + even4 * (ahead4[i] + behind4[i])
            odd_total = by_odd[i] + odd1 * (ahead1[i] - behind1[i]) + odd2 * (ahead2[i] - behind2[i])
            odd_total = odd_total + odd3 * (ahead3[i] - behind3[i]) + odd4 * (ahead4[i] - behind4[i])
            by_even[i], by_odd[i] = even_total, odd_total


@kernel
def _tap(
    source: Array, start: int, spacing: int | np.int64, weights: Array, distance: int
) -> tuple[Array, Array, np.float32]:
    """Give the pixels at `distance` ahead and behind, and their weight. Past the kernel's end that is zero."""
    offset = min(distance, weights.size - 1) * spacing
    return source[start + offset :], source[start - offset :], _weight(weights, distance)


@kernel
def _weight(weights: Array, distance: int) -> np.float32:
    return weights[distance] if distance < weights.size else np.float32(0)


@kernel
def _hypot(fx: Array, fy: Array, out: Array) -> None:
    for i in range(out.size):
        out[i] = np.sqrt(np.float64(fx[i]) ** 2 + np.float64(fy[i]) ** 2)  # In float64 the squares cannot overflow.
