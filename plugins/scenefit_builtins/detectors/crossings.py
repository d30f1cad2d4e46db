"""Laplacian-of-Gaussian responses and their zero crossings.

The filter is the nine-point Laplacian followed by separable smoothing. Taking the differences first, in float64, makes
flat areas and ramps exactly zero at any brightness, and leaves a sum that float32 can do, for every band from one copy.

The loops run over flattened maps, which keeps narrow ones fast. A tap that wraps round to another row has crossed the
NaN in the outer columns, so the result is NaN, as it should be.
"""

import functools
import math

import numpy as np

from scenefit import Array
from scenefit.jit import kernel

RIGHT, DOWN = np.uint8(1), np.uint8(2)
BLOCK = 2048


def laplacian(values: Array, precision: float) -> Array:
    """The nine-point Laplacian. What rounding of the values at the relative `precision` could cause is zero."""
    sample = np.abs(values[::16, ::16])
    known = sample[np.isfinite(sample)]
    out = np.empty(values.shape, np.float32)
    _laplacian(values.ravel(), values.shape[1], precision, known.sum() / max(known.size, 1), out.ravel())
    out[0] = out[-1] = out[:, 0] = out[:, -1] = np.nan
    return out


def large_steps(values: Array, least: float) -> Array:
    """For each pixel, the bits `RIGHT` and `DOWN` tell which neighbours differ from it by more than `least`."""
    large = np.zeros(values.shape, np.uint8)
    _large_steps(values.ravel(), values.shape[1], least, large.ravel())
    return large


def respond(curvature: Array, sigma: float, out: Array) -> float:
    """Smooth a `laplacian` into `out`, NaN where the kernel leaves the valid pixels. Returns the mean magnitude."""
    radius = math.ceil(4 * sigma)
    if min(out.shape) <= 2 * radius:
        out[...] = np.nan
        return math.nan
    out[:radius] = out[-radius:] = np.nan
    return _respond(curvature.ravel(), out.shape[1], _taps(sigma, radius), out.ravel())


def zero_crossings(response: Array, step: float, allowed: Array | None = None) -> Array:
    """Two masks, stacked: the edges, and where there is a response.

    An edge is a change of sign to the right or below by more than `step`, toward one of the `allowed` `large_steps`.
    """
    found = np.empty((2, *response.shape), bool)
    found[:, 0] = found[:, -1] = False
    ways = np.empty(0, np.uint8) if allowed is None else allowed.ravel()
    _zero_crossings(response.ravel(), response.shape[1], np.float32(step), ways, found[0].ravel(), found[1].ravel())
    return found


@functools.lru_cache(64)
def _taps(sigma: float, radius: int) -> Array:
    """From the centre outward, the kernel whose second difference is the Gaussian's sampled second derivative."""
    t = np.arange(-radius, radius + 1)
    bell = np.exp(-0.5 * (t / sigma) ** 2)
    taps = ((t**2 - np.average(t**2, weights=bell)) * bell).cumsum().cumsum()[:-2]
    return (taps[radius - 1 :: -1] / taps.sum()).astype(np.float32)


@kernel
def _laplacian(upper: Array, width: int, precision: float, typical: float, out: Array) -> None:
    row, lower, bends = upper[width:], upper[2 * width :], out[width + 1 :]
    for x in range(lower.size - 2):
        sides = (upper[x + 1] + lower[x + 1]) + (row[x] + row[x + 2])
        corners = (upper[x] + lower[x]) + (upper[x + 2] + lower[x + 2])
        bend = (4 * sides + corners - 20 * row[x + 1]) * (1 / 6)
        bends[x] = 0.0 if abs(bend) <= precision * (abs(sides) + typical) else bend


@kernel
def _large_steps(row: Array, width: int, least: float, large: Array) -> None:
    lower = row[width:]
    for x in range(lower.size):
        large[x] = RIGHT * (abs(row[x + 1] - row[x]) > least) + DOWN * (abs(lower[x] - row[x]) > least)


@kernel(reorder=True)
def _respond(curvature: Array, width: int, taps: Array, out: Array) -> float:
    reach, rim = taps.size - 1, taps.size * width
    columns, partial = np.empty(BLOCK + 2 * reach, np.float32), np.empty(2 * (BLOCK + 2 * reach), np.float32)
    total = count = np.float64(0)
    for start in range(rim, out.size - rim, BLOCK):
        block = out[start : min(start + BLOCK, out.size - rim)]
        _filter(curvature, start - reach, width, taps, partial, columns[: block.size + 2 * reach])
        _filter(columns, reach, np.int64(1), taps, partial, block)
        size = known = np.float32(0)
        for x in range(block.size):
            size += abs(block[x]) if block[x] == block[x] else np.float32(0)
            known += np.float32(block[x] == block[x])
        total, count = total + size, count + known
    return float(total / count)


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
def _zero_crossings(upper: Array, width: int, step: np.float32, allowed: Array, edges: Array, defined: Array) -> None:
    row, lower = upper[width - 1 :], upper[2 * width :]
    allowed, edges, defined = allowed[width:], edges[width:], defined[width:]
    for x in range(lower.size):
        left, at, right, above, below = row[x], row[x + 1], row[x + 2], upper[x], lower[x]
        # An edge that is centred on a pixel gives exactly zero there, between the two signs.
        across = ((left if at == 0 else at) * right < 0) & (abs(at - right) > step)
        down = ((above if at == 0 else at) * below < 0) & (abs(at - below) > step)
        ways = allowed[x] if allowed.size else RIGHT | DOWN
        edges[x] = (across & (ways & RIGHT != 0)) | (down & (ways & DOWN != 0))
        defined[x] = at == at
