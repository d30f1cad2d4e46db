"""How much of a gradient's energy belongs to a repeating pattern."""

import math

import numpy as np
from scipy import fft

from scenefit import Array, Scene
from scenefit.bits import bounding_box
from scenefit.jit import kernel, plain
from scenefit_builtins.features.steered import Steered

FEWEST_CYCLES = 3
"""A pattern repeats at least this often across the picture."""
CONTRAST = 7.0
"""A peak holds this many times the energy of each patch of its size around it. An edge gives a ridge instead."""
BANDWIDTH = 0.1
"""The share of its frequency by which a real texture's peak may spread to each side."""
FEWEST_SAMPLES = 150
"""Lines are skipped only as far as leaves about this many of them, over √2, along a side."""
WIDEST_STRIDE = 2
"""The fitted derivatives can rule peaks out up to this stride. A grating that it could hide has no response."""


def of_scene(scene: Scene, feature: Steered, valid: Array, region: Array | None = None) -> float:
    """Find the `peak_share` of a feature's derivatives, from a few of their rows and columns.

    Parameters
    ----------
    scene : Scene
    feature : Steered
    valid : ndarray of bool
        The pixels that have responses.
    region : ndarray of bool, optional
        Those of them that count. By default, all.

    Returns
    -------
    float

    Examples
    --------
    >>> stripes, feature = Scene(np.tile(np.cos(np.arange(99) / 2), (99, 1))), Steered()
    >>> of_scene(stripes, feature, feature.valid(stripes)) > 0.9
    True
    """
    # Aliasing moves a peak but keeps it narrow, so most lines can be skipped. An irrational step cannot land on the
    # zeros of a grating.
    step = max(1, math.sqrt(2) * min(feature.sigma, math.sqrt(math.prod(scene.shape)) / FEWEST_SAMPLES))
    rows, columns = (np.arange(0, side, step).astype(int) for side in scene.shape)

    # Most pictures have no peak at all, which the derivatives that were fitted can show. They lie up to a pixel off
    # these lines, and that blurs a peak, so one that they do show is measured afresh.
    fitted = feature.gradients(scene, valid) if region is None else None
    if fitted and fitted.samples and fitted.stride <= min(WIDEST_STRIDE, step / 1.5):
        down, across = _next_lines(fitted.rows, rows), _next_lines(fitted.columns, columns)
        if peak_share(*(each[down].take(across, axis=1) for each in (fitted.fx, fitted.fy))) == 0:
            return 0.0
    fx, fy = feature.derivatives(scene, rows, columns)
    return peak_share(fx, fy, None if region is None else region[rows][:, columns])


def _next_lines(at_hand: Array, wanted: Array) -> Array:
    """For each of the `wanted` lines within the span of those `at_hand`, the place of the next of those."""
    return at_hand.searchsorted(wanted[(at_hand[0] <= wanted) & (wanted <= at_hand[-1])])


def peak_share(fx: Array, fy: Array, where: Array | None = None) -> float:
    """Find the share of a gradient's energy that lies in narrow peaks of its spectrum.

    Parameters
    ----------
    fx, fy : ndarray, 2-D
        The derivatives at evenly spaced places, and NaN where there are none.
    where : ndarray of bool, optional
        Which of those places count.

    Returns
    -------
    float
        NaN if there is no energy.

    Examples
    --------
    >>> stripes = np.tile(np.cos(np.arange(64)), (64, 1))
    >>> peak_share(stripes, 0 * stripes) > 0.9
    True
    """
    known = np.isfinite(fx) & np.isfinite(fy)
    if where is not None:
        known &= where
    box = bounding_box(known)
    known = known[box]
    if not known.size:
        return math.nan
    fx, fy = (each[box] if known.all() else np.where(known, each[box], 0) for each in (fx, fy))
    largest = max(fx.max(), -fx.min(), fy.max(), -fy.min())  # Dividing by it keeps the powers within single precision.
    if not largest > 0:
        return math.nan

    # One complex transform of fx + i·fy has the power of both.
    gradient = np.zeros([fft.next_fast_len(side) for side in known.shape], np.complex64)
    _fill_tapered(plain(fx), plain(fy), _taper(len(known)) / np.float32(largest), _taper(known.shape[1]), gradient)
    power = np.abs(fft.fft2(gradient, overwrite_x=True)) ** 2
    total = float(power.sum())
    return _power_in_peaks(power, total) / total if total else math.nan


def _taper(length: int) -> Array:
    """A sine window, without which the picture's border would smear each peak along the axes."""
    return np.sin(np.pi * (np.arange(length, dtype=np.float32) + 0.5) / length)


@kernel
def _fill_tapered(fx: Array, fy: Array, down: Array, across: Array, gradient: Array) -> None:
    for y in range(down.size):
        for x in range(across.size):
            taper = down[y] * across[x]
            gradient[y, x] = complex(taper * fx[y, x], taper * fy[y, x])


@kernel
def _power_in_peaks(power: Array, total: float) -> float:
    """The power in peaks as wide as `BANDWIDTH`, and in sharp lines such as a checkerboard's harmonics."""
    height, width = power.shape
    counted, found = np.zeros(power.shape, np.bool_), 0.0
    # The checks against `total` only save time: they pass over bins too weak to head a peak that matters.
    weakest = total / max(2000, power.size / 8)
    for y in range(-(height // 2), (height + 1) // 2):  # Signed frequencies, in cycles across the picture.
        for x in range(-(width // 2), (width + 1) // 2):
            top = power[y, x]
            if top < weakest or counted[y, x] or y * y + x * x < FEWEST_CYCLES**2:
                continue
            wide_peak, sharp_line = (BANDWIDTH * math.hypot(y / height, x / width), 0.1), (0.0, 0.005)
            for spread, least_share in (wide_peak, sharp_line):
                dy, dx = max(1, round(spread * height)), max(1, round(spread * width))
                if top * (2 * dy + 1) * (2 * dx + 1) > least_share * total and _stands_out(power, y, x, dy, dx):
                    for i in range(y - dy, y + dy + 1):
                        for j in range(x - dx, x + dx + 1):
                            if not counted[i % height, j % width]:
                                found += power[i % height, j % width]
                                counted[i % height, j % width] = True
    return found


@kernel
def _stands_out(power: Array, y: int, x: int, dy: int, dx: int) -> bool:
    """Whether the patch that reaches `dy` and `dx` bins from (y, x) has `CONTRAST` with all eight of its neighbours."""
    (height, width), own = power.shape, 0.0
    for down in (0, -1, 1):  # The patch itself comes first.
        for across in (0, -1, 1):
            is_neighbour = down != 0 or across != 0
            top, left, energy = y - dy + down * (2 * dy + 1), x - dx + across * (2 * dx + 1), 0.0
            for i in range(top, top + 2 * dy + 1):
                # Near the highest frequency, the peak's own mirror image at (−y, −x) lies beside it, and is no rival.
                line, in_mirror_rows = power[i % height], is_neighbour and (i + y + dy) % height <= 2 * dy
                for j in range(left, left + 2 * dx + 1):
                    if not (in_mirror_rows and (j + x + dx) % width <= 2 * dx):
                        energy += line[j % width]
            if not is_neighbour:
                own = energy
            elif CONTRAST * energy > own:
                return False
    return True
