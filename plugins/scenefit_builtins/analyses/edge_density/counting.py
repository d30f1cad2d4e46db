"""Counts a scene's edges by elevation and by range."""

import numpy as np

from scenefit import Array, Scene
from scenefit.jit import kernel

ELEVATIONS = np.arange(-90.0, 91, 5)
"""The edges of the bins, in degrees."""
DISTANCES = np.concatenate([[0], 2 ** np.arange(-10, 20.5, 0.5), [np.inf]])
"""The edges of the bins in metres: half octaves from a millimetre to a thousand kilometres."""
BINS = DISTANCES.size - 1
"""The length of both curves. That of elevation ends in empty bins."""
STRIDE = 32
"""So many pixels of a row are tested at once for the end of a run."""


class Runs:
    """A scene's rows, cut wherever the range changes bin.

    Neighbours mostly share both bins, so counting a run at a time is far quicker than a pixel at a time.
    """

    def __init__(self, scene: Scene) -> None:
        self._starts, distance_bins, distances = _cut(scene.require_range(), DISTANCES)
        elevations = _row_elevations(scene)
        elevation_bins = (ELEVATIONS.searchsorted(elevations) - 1).clip(0, ELEVATIONS.size - 2)
        rows = self._starts[:-1] // scene.shape[1]
        self._bins = np.array([elevation_bins[rows], distance_bins])
        self._values = np.array([elevations[rows], distances])

    def curves(self, edges: Array, judged: Array) -> Array:
        """Count the boolean `edges` among the pixels that were `judged`.

        Returns
        -------
        ndarray of shape (2, 3, BINS)
            By elevation and by range: each bin's judged pixels, the sum of their elevation or range, and its edges.
        """
        return _count(edges.ravel(), judged.ravel(), self._starts, self._bins, self._values)


def _row_elevations(scene: Scene) -> Array:
    """In degrees, the tilt of the plane through each row and the camera."""
    rows = np.arange(scene.shape[0])
    if scene.camera is not None:
        return np.degrees(np.arctan((scene.camera.cy - rows) / scene.camera.fy))
    return (rows.mean() - rows) * scene.require_degrees_per_pixel()


@kernel
def _cut(distance: Array, edges: Array) -> tuple[Array, Array, Array]:
    """Give the runs' flat starts and the end of the last, their bins, and their mean distances."""
    starts, bins, means = (
        np.empty(distance.size + 1, np.int64),
        np.empty(distance.size, np.int64),
        np.empty(distance.size),
    )
    starts[0] = runs = bin_ = 0
    for y in range(len(distance)):
        row, x = distance[y], 0
        while x < row.size:
            # The next bin is seldom far from the last. A hole fails every comparison, and so ends no run.
            while row[x] > edges[bin_ + 1]:
                bin_ += 1
            while row[x] <= edges[bin_]:
                bin_ -= 1
            low, high = edges[bin_], edges[bin_ + 1]
            total, known = 0.0, 0
            # Most runs are long, so they are taken in whole strides for as long as those lie within the bin.
            while x + STRIDE <= row.size:
                outside, stride_total, stride_known = _survey(row, x, low, high)
                if outside:
                    break
                x, total, known = x + STRIDE, total + stride_total, known + stride_known
            while x < row.size and not (row[x] <= low or row[x] > high):
                if not np.isnan(row[x]):
                    total += row[x]
                    known += 1
                x += 1
            starts[runs + 1], bins[runs], means[runs] = y * row.size + x, bin_, total / max(known, 1)
            runs += 1
    return starts[: runs + 1], bins[:runs], means[:runs]


@kernel(reorder=True)
def _survey(row: Array, start: int, low: float, high: float) -> tuple[bool, float, int]:
    """Whether any of `STRIDE` distances is outside a bin, their sum and how many are known. This loop vectorises."""
    outside, total, known = False, 0.0, 0
    for offset in range(STRIDE):
        distance = row[np.uint64(start + offset)]
        outside |= (distance <= low) | (distance > high)
        total += 0.0 if np.isnan(distance) else distance
        known += not np.isnan(distance)
    return outside, total, known


@kernel
def _count(edges: Array, judged: Array, starts: Array, bins: Array, values: Array) -> Array:
    """`bins` and `values` have a row for each curve, and a column for each run."""
    curves = np.zeros((len(bins), 3, BINS))
    for run in range(starts.size - 1):
        pixels = found = 0
        for at in range(np.uint64(starts[run]), np.uint64(starts[run + 1])):  # Unsigned, so that the loop vectorises.
            pixels += judged[at]
            found += edges[at]
        for curve, bin_ in enumerate(bins[:, run]):
            curves[curve, 0, bin_] += pixels
            curves[curve, 1, bin_] += pixels * values[curve, run]
            curves[curve, 2, bin_] += found
    return curves
