"""How much of a gradient's energy belongs to a repeating pattern."""

import math

import numpy as np
from scipy import fft

from scenefit import Array
from scenefit.jit import kernel

FEWEST_CYCLES = 3
"""A pattern repeats at least this often across the picture."""
CONTRAST = 7.0
"""A peak holds this many times the energy of each patch of its size around it. An edge gives a ridge instead."""
BANDWIDTH = 0.1
"""The share of its frequency by which a real texture's peak may spread to each side."""


def peak_share(fx: Array, fy: Array, sigma: float, where: Array | None = None) -> float:
    """The share of the energy of the derivatives at scale `sigma` that lies in narrow spectral peaks. NaN if none."""
    # Aliasing moves a peak but keeps it narrow. An irrational step cannot land on the zeros of a grating.
    step = max(1, math.sqrt(2) * min(sigma, math.sqrt(fx.size) / 150))
    rows, columns = (np.arange(0, side, step).astype(int) for side in fx.shape)
    gradient, known = _gather(fx, fy, rows, columns)
    if where is not None:
        known &= where[rows][:, columns]
    down, across = (np.flatnonzero(known.any(axis=other)) for other in (1, 0))
    if not down.size:
        return math.nan
    box = slice(down[0], down[-1] + 1), slice(across[0], across[-1] + 1)
    gradient, known = gradient[box], known[box]
    largest = np.abs(gradient.view(np.float32)).max()
    if not largest > 0:
        return math.nan
    gradient *= np.outer(_taper(known.shape[0]) / largest, _taper(known.shape[1])) * known
    power = np.abs(fft.fft2(gradient, [fft.next_fast_len(side) for side in known.shape])) ** 2
    total = float(power.sum())
    return _in_peaks(power, total) / total if total else math.nan


def _taper(length: int) -> Array:
    return np.sin(np.pi * (np.arange(length, dtype=np.float32) + 0.5) / length)


@kernel
def _gather(fx: Array, fy: Array, rows: Array, columns: Array) -> tuple[Array, Array]:
    """fx + i·fy, whose one transform has the power of both, and where it is defined."""
    gradient = np.zeros((rows.size, columns.size), np.complex64)
    known = np.zeros((rows.size, columns.size), np.bool_)
    for i, y in enumerate(rows):
        for j, x in enumerate(columns):
            if abs(fx[y, x]) + abs(fy[y, x]) < np.inf:
                gradient[i, j], known[i, j] = complex(fx[y, x], fy[y, x]), True
    return gradient, known


@kernel
def _in_peaks(power: Array, total: float) -> float:
    """The power in sharp lines, such as a checkerboard's harmonics, and in peaks as wide as `BANDWIDTH`."""
    height, width = power.shape
    counted, found = np.zeros(power.shape, np.bool_), 0.0
    # The checks against `total` only save time: they pass over bins too weak to head a peak that matters.
    weakest = total / max(2000, power.size / 8)
    for y in range(-(height // 2), (height + 1) // 2):
        for x in range(-(width // 2), (width + 1) // 2):
            top = power[y, x]
            if top < weakest or counted[y, x] or y * y + x * x < FEWEST_CYCLES**2:
                continue
            for spread, least in ((BANDWIDTH * math.hypot(y / height, x / width), 0.1), (0.0, 0.005)):
                dy, dx = max(1, round(spread * height)), max(1, round(spread * width))
                if top * (2 * dy + 1) * (2 * dx + 1) > least * total and _stands_out(power, y, x, dy, dx):
                    for i in range(y - dy, y + dy + 1):
                        for j in range(x - dx, x + dx + 1):
                            found += power[i % height, j % width] * (not counted[i % height, j % width])
                            counted[i % height, j % width] = True
    return found


@kernel
def _stands_out(power: Array, y: int, x: int, dy: int, dx: int) -> bool:
    """Whether the patch that reaches `dy` and `dx` bins from (y, x) has `CONTRAST` with all eight of its neighbours."""
    (height, width), own = power.shape, 0.0
    for down in (0, -1, 1):
        for across in (0, -1, 1):
            top, left, energy = y - dy + down * (2 * dy + 1), x - dx + across * (2 * dx + 1), 0.0
            for i in range(top, top + 2 * dy + 1):
                # Near the highest frequency, a peak's own mirror image lies beside it.
                line, mirrored = power[i % height], (down or across) and (i + y + dy) % height <= 2 * dy
                for j in range(left, left + 2 * dx + 1):
                    if not (mirrored and (j + x + dx) % width <= 2 * dx):
                        energy += line[j % width]
            if not (down or across):
                own = energy
            elif CONTRAST * energy > own:
                return False
    return True
