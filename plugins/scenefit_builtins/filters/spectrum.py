"""A picture's amplitude spectrum, by spatial frequency and by orientation."""

import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scenefit.tables import Array

FEWEST_CYCLES = 6
"""Across the shorter side. Below this, the window's own spectrum is mixed in."""
HIGHEST_FREQUENCY = 0.25
"""In cycles a pixel. Above this, the spectrum shows the camera and the compression more than the scene."""
HIGH_FROM = 1 / 16
"""In cycles a pixel: where the high frequencies begin."""
RINGS_AN_OCTAVE = 3
SHORTEST_SIDE = 48
"""In pixels. It leaves one octave between the lowest frequency and the highest."""
ORIENTATIONS = np.arange(0, 180, 15)
"""The middles of the sectors, as the tilt of stripes in degrees: 0 is horizontal, and 45 rises to the right."""


@dataclass(frozen=True)
class Spectrum:
    """A spectrum between 6 cycles across the shorter side and 0.25 cycles a pixel.

    Attributes
    ----------
    frequencies : ndarray
        The geometric mean of each ring, a third of an octave wide, in cycles a pixel.
    amplitudes : ndarray
        The root mean square in each ring. For white noise, it is the noise's standard deviation.
    orientation_shares : ndarray
        The share of the power in each of `ORIENTATIONS`.
    high_frequency_share : float
        The share of the power at 1/16 cycle a pixel or more.
    """

    frequencies: Array
    amplitudes: Array
    orientation_shares: Array
    high_frequency_share: float

    @property
    def slope(self) -> float:
        """Of log amplitude on log frequency, with each ring counting equally. It is about −1 in natural scenes."""
        x, y = np.log(self.frequencies), np.log(self.amplitudes)
        x -= x.mean()
        return float(x @ y / (x @ x))

    def share_near(self, orientation: float) -> float:
        """The share of the power in stripes within 22.5° of an orientation, which is a multiple of 15°."""
        apart = np.abs((ORIENTATIONS - orientation + 90) % 180 - 90)
        return float(self.orientation_shares[apart < 22.5].sum())


def spectrum(values: Array) -> Spectrum:
    """Take a picture's spectrum under a Hann window [1]_.

    Parameters
    ----------
    values : ndarray of shape (rows, columns)
        Finite, not all the same, and at least 48 a side.

    Returns
    -------
    Spectrum

    References
    ----------
    .. [1] van der Schaaf, A. and van Hateren, J. H. (1996). Modelling the power spectra of natural images: statistics
       and information. Vision Research, 36, 2759–2770.

    Examples
    --------
    >>> noise = np.random.default_rng(0).normal(size=(512, 512))
    >>> abs(spectrum(noise).slope) < 0.05
    True
    """
    from scipy import fft

    down, across = (np.hanning(side) for side in values.shape)
    # Any mean that is left under the window would leak into the lowest frequencies.
    windowed = np.empty(values.shape, np.float32)
    np.subtract(values, down @ values @ across / (down.sum() * across.sum()), out=windowed, casting="same_kind")
    windowed *= down[:, None].astype(np.float32)
    windowed *= across.astype(np.float32)

    cells = _cells(*values.shape)
    # Half of the horizontal frequencies are too high to be used, so they are not transformed again.
    coefficients = fft.fft(fft.rfft(windowed)[:, : cells.columns], axis=0).take(cells.places)
    power = cells.weights * np.abs(coefficients).astype(float) ** 2 / ((down @ down) * (across @ across))
    total = power.sum()
    return Spectrum(
        cells.ring_frequencies,
        np.sqrt(np.bincount(cells.rings, power) / cells.ring_sizes),
        np.bincount(cells.sectors, power, ORIENTATIONS.size) / total,
        float(power @ cells.is_high / total),
    )


class _Cells(NamedTuple):
    """The Fourier coefficients that are used, within the first `columns` of a real transform."""

    columns: int
    places: Array
    weights: Array
    rings: Array
    sectors: Array
    is_high: Array
    ring_sizes: Array
    ring_frequencies: Array


@functools.lru_cache(maxsize=4)
def _cells(height: int, width: int) -> _Cells:
    columns = math.ceil(HIGHEST_FREQUENCY * width)
    downward, rightward = np.meshgrid(np.fft.fftfreq(height), np.fft.rfftfreq(width)[:columns], indexing="ij")
    frequency, lowest = np.hypot(downward, rightward), FEWEST_CYCLES / min(height, width)
    places = np.flatnonzero((frequency >= lowest) & (frequency < HIGHEST_FREQUENCY))
    downward, rightward, frequency = (each.take(places) for each in (downward, rightward, frequency))

    # A real transform leaves out each coefficient's mirror image, except in its first column.
    weights = np.where(rightward == 0, 0.5, 1.0)
    rings = (RINGS_AN_OCTAVE * np.log2(frequency / lowest)).astype(np.intp)
    # Stripes lie across their wave's direction: a wave that runs downward makes horizontal ones.
    tilt = np.degrees(np.arctan2(rightward, downward))
    sectors = np.rint(tilt / ORIENTATIONS[1]).astype(np.intp) % ORIENTATIONS.size
    sizes = np.bincount(rings, weights)
    ring_frequencies = np.exp(np.bincount(rings, weights * np.log(frequency)) / sizes)
    return _Cells(columns, places, weights, rings, sectors, frequency >= HIGH_FROM, sizes, ring_frequencies)
