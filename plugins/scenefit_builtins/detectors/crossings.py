"""Laplacian-of-Gaussian responses and their zero crossings.

The filter is the nine-point Laplacian followed by separable smoothing. Taking the differences first, in float64, makes
flat areas and ramps exactly zero at any brightness, and leaves a sum that float32 can do, for every band from one copy.
"""

import functools
import math

import numpy as np

from scenefit import Array, kernel


def laplacian(values: Array, precision: float) -> Array:
    """The nine-point Laplacian. What rounding of the values at the relative `precision` could cause is zero."""
    sample = np.abs(values[::16, ::16])
    known = sample[np.isfinite(sample)]
    out = np.empty(values.shape, np.float32)
    out[0] = out[-1] = out[:, 0] = out[:, -1] = np.nan
    _laplacian(values, precision, known.sum() / max(known.size, 1), out)
    return out


def large_steps(values: Array, least: float) -> Array:
    """Where the right neighbour, and where the lower one, differs by more than `least`: two masks, stacked."""
    large = np.zeros((2, *values.shape), bool)
    _large_steps(values, least, large)
    return large


def respond(curvature: Array, sigma: float, out: Array) -> float:
    """Smooth a `laplacian` into `out`, NaN where the kernel leaves the valid pixels. Returns the mean magnitude."""
    radius = math.ceil(4 * sigma)
    if min(out.shape) <= 2 * radius:
        out[...] = np.nan
        return math.nan
    out[:radius] = out[-radius:] = out[:, :radius] = out[:, -radius:] = np.nan
    return _respond(curvature.ravel(), _taps(sigma, radius), out)


def zero_crossings(response: Array, step: float, allowed: Array | None = None) -> Array:
    """Where the response changes sign to the right or below by more than `step`, toward an `allowed` neighbour."""
    edges = np.zeros(response.shape, bool)
    if allowed is None:
        allowed = np.ones((2, 1, response.shape[1]), bool)
    _zero_crossings(response, np.float32(step), allowed, edges)
    return edges


@functools.lru_cache(64)
def _taps(sigma: float, radius: int) -> Array:
    """From the centre outward, the kernel whose second difference is the Gaussian's sampled second derivative."""
    t = np.arange(-radius, radius + 1)
    bell = np.exp(-0.5 * (t / sigma) ** 2)
    taps = ((t**2 - np.average(t**2, weights=bell)) * bell).cumsum().cumsum()[:-2]
    return (taps[radius - 1 :: -1] / taps.sum()).astype(np.float32)


@kernel
def _laplacian(values: Array, precision: float, typical: float, out: Array) -> None:
    for y in range(1, len(values) - 1):
        upper, row, lower, bends = values[y - 1], values[y], values[y + 1], out[y, 1:]
        for x in range(row.size - 2):
            sides = (upper[x + 1] + lower[x + 1]) + (row[x] + row[x + 2])
            corners = (upper[x] + lower[x]) + (upper[x + 2] + lower[x + 2])
            bend = (4 * sides + corners - 20 * row[x + 1]) * (1 / 6)
            bends[x] = 0.0 if abs(bend) <= precision * (abs(sides) + typical) else bend


@kernel
def _large_steps(values: Array, least: float, large: Array) -> None:
    for y in range(len(values) - 1):
        row, lower, rightward, downward = values[y], values[y + 1], large[0, y], large[1, y]
        for x in range(row.size - 1):
            rightward[x], downward[x] = abs(row[x + 1] - row[x]) > least, abs(lower[x] - row[x]) > least


@kernel(reorder=True)
def _respond(curvature: Array, taps: Array, out: Array) -> float:
    height, width = out.shape
    radius = taps.size
    columns = np.empty(width, np.float32)
    total = count = 0.0
    for y in range(radius, height - radius):
        row = out[y, radius : width - radius]
        _filter(curvature, y * width, width, taps, columns)
        _filter(columns, radius, 1, taps, row)
        size = known = np.float32(0)
        for x in range(row.size):
            size += abs(row[x]) if row[x] == row[x] else np.float32(0)
            known += np.float32(1) if row[x] == row[x] else np.float32(0)
        total, count = total + size, count + known
    return total / count


@kernel(reorder=True)
def _filter(source: Array, start: int, stride: int, taps: Array, out: Array) -> None:
    """Apply a symmetric filter. Taking three pairs of taps at a time spares most trips through `out`."""
    last, at = taps.size - 1, source[start:]
    for k in range(1, last + 1, 3):
        # Past the last tap, the last is repeated with no weight, so that NaN spreads no further.
        k1, k2 = min(k + 1, last), min(k + 2, last)
        centre, w0, w1, w2 = taps[0], taps[k], taps[k1] * (k1 > k), taps[k2] * (k2 > k1)
        a0, b0 = source[start - k * stride :], source[start + k * stride :]
        a1, b1 = source[start - k1 * stride :], source[start + k1 * stride :]
        a2, b2 = source[start - k2 * stride :], source[start + k2 * stride :]
        if k == 1:
            for x in range(out.size):
                out[x] = centre * at[x] + w0 * (a0[x] + b0[x]) + w1 * (a1[x] + b1[x]) + w2 * (a2[x] + b2[x])
        else:
            for x in range(out.size):
                out[x] += w0 * (a0[x] + b0[x]) + w1 * (a1[x] + b1[x]) + w2 * (a2[x] + b2[x])


@kernel
def _zero_crossings(response: Array, step: float, allowed: Array, edges: Array) -> None:
    for y in range(1, len(response) - 1):
        upper, row, lower = response[y - 1, 1:], response[y], response[y + 1, 1:]
        rule = min(y, allowed.shape[1] - 1)
        rightward, downward, out = allowed[0, rule, 1:], allowed[1, rule, 1:], edges[y, 1:]
        for x in range(row.size - 2):
            left, at, right, above, below = row[x], row[x + 1], row[x + 2], upper[x], lower[x]
            # An edge that is centred on a pixel gives exactly zero there, between the two signs.
            across = ((left if at == 0 else at) * right < 0) & (abs(at - right) > step)
            down = ((above if at == 0 else at) * below < 0) & (abs(at - below) > step)
            out[x] = (across & rightward[x]) | (down & downward[x])
