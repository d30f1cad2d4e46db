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
    return _respond(curvature.ravel(), out.shape[1], _taps(sigma, radius), out.ravel())


def zero_crossings(response: Array, step: float, allowed: Array | None = None) -> Array:
    """Two masks, stacked: the edges, and where there is a response.

    An edge is a change of sign to the right or below by more than `step`, toward an `allowed` neighbour.
    """
    found = np.empty((2, *response.shape), bool)
    found[:, 0] = found[:, -1] = found[..., 0] = found[..., -1] = False
    if allowed is None:
        allowed = np.ones((2, 1, response.shape[1]), bool)
    _zero_crossings(response, np.float32(step), allowed, found)
    return found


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
def _respond(curvature: Array, width: int, taps: Array, out: Array) -> float:
    radius = taps.size
    columns, partial = np.empty(width, np.float32), np.empty(2 * width, np.float32)
    total = count = 0.0
    for start in range(radius * width, out.size - radius * width, width):
        row = out[start + radius : start + width - radius]
        _filter(curvature, start, width, taps, partial, columns)
        _filter(columns, radius, np.int64(1), taps, partial, row)
        size = known = np.float32(0)
        for x in range(row.size):
            size += abs(row[x]) if row[x] == row[x] else np.float32(0)
            known += np.float32(row[x] == row[x])
        total, count = total + size, count + known
    return total / count


@kernel(reorder=True)
def _filter(source: Array, start: int, stride: int, taps: Array, partial: Array, out: Array) -> None:
    """Apply a symmetric filter, three pairs of taps at a time.

    The loop vectorises only with unsigned indices, and if it does not write what it reads. So the running sum
    alternates between the two halves of `partial`.
    """
    last, so_far, gain = taps.size - 1, source[start:], taps[0]
    for k0 in range(1, last + 1, 3):
        # Past the last tap, the last is repeated with no weight, so that NaN spreads no further.
        k1, k2 = min(k0 + 1, last), min(k0 + 2, last)
        w0, w1, w2 = taps[k0], taps[k1] * np.float32(k1 > k0), taps[k2] * np.float32(k2 > k1)
        a0, b0 = np.uint64(start - k0 * stride), np.uint64(start + k0 * stride)
        a1, b1 = np.uint64(start - k1 * stride), np.uint64(start + k1 * stride)
        a2, b2 = np.uint64(start - k2 * stride), np.uint64(start + k2 * stride)
        into = out if k2 == last else partial[k0 % 2 * out.size :]
        for x in range(np.uint64(out.size)):
            into[x] = (
                gain * so_far[x]
                + w0 * (source[a0 + x] + source[b0 + x])
                + w1 * (source[a1 + x] + source[b1 + x])
                + w2 * (source[a2 + x] + source[b2 + x])
            )
        so_far, gain = into, np.float32(1)


@kernel
def _zero_crossings(response: Array, step: float, allowed: Array, found: Array) -> None:
    for y in range(1, len(response) - 1):
        upper, row, lower = response[y - 1, 1:], response[y], response[y + 1, 1:]
        rule = min(y, allowed.shape[1] - 1)
        rightward, downward, edges, defined = allowed[0, rule, 1:], allowed[1, rule, 1:], found[0, y, 1:], found[1, y]
        for x in range(row.size - 2):
            left, at, right, above, below = row[x], row[x + 1], row[x + 2], upper[x], lower[x]
            # An edge that is centred on a pixel gives exactly zero there, between the two signs.
            across = ((left if at == 0 else at) * right < 0) & (abs(at - right) > step)
            down = ((above if at == 0 else at) * below < 0) & (abs(at - below) > step)
            edges[x] = (across & rightward[x]) | (down & downward[x])
        for x in range(row.size):
            defined[x] = row[x] == row[x]
