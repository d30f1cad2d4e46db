"""Filters along one axis as matrix products, with the border replicated.

A filter is a matrix with its kernel along the diagonal. Taken a few rows at a time, and without the columns in which
those rows are zero, it is a run of small dense products. BLAS does these several times as fast as a loop over a long
kernel's taps, in spite of the zeros that remain. NaN would spread through those zeros, so the values must be finite.
"""

from dataclasses import dataclass

import numpy as np

from scenefit.jit import kernel
from scenefit.tables import Array

ROWS_A_BLOCK = 24
"""More rows mean more zeros in each block, and fewer mean more calls."""


@dataclass(frozen=True)
class BandedMatrix:
    """A linear map from one line of values to another, in which each output depends on a short run of inputs.

    Examples
    --------
    >>> box = BandedMatrix.correlation(np.ones(3), length=4)
    >>> box.across(np.array([[1, 2, 3, 4]], np.float32))
    array([[ 4.,  6.,  9., 11.]], dtype=float32)
    """

    outputs: int
    blocks: list[tuple[slice, slice, Array]]
    """Each block's rows, its columns and its float32 entries."""

    @classmethod
    def correlation(cls, weights: Array, length: int, stride: int = 1) -> "BandedMatrix":
        """Filter a line with a kernel.

        Parameters
        ----------
        weights : ndarray
            The kernel. One of even length has its extra sample after the centre.
        length : int
            Of the line.
        stride : int
            Give only every so many outputs, up to the first that lies at or past the end of the line.
        """
        centres = np.arange(0, length + stride - 1, stride)
        return cls._of(
            centres - (weights.size - 1) // 2, np.broadcast_to(weights, (centres.size, weights.size)), length
        )

    @classmethod
    def interpolation(cls, length: int, stride: int) -> "BandedMatrix":
        """Fill in what a `correlation` with this `length` and `stride` left out, by cubics through four samples."""
        samples = len(range(0, length + stride - 1, stride))
        places = np.arange(length) / stride
        firsts = np.clip(places.astype(int) - 1, 0, samples - 4)
        # Lagrange's weights are those that reproduce 1, x, x² and x³ from their values at the samples.
        weights = np.vander(places - firsts, 4) @ np.linalg.inv(np.vander(np.arange(4.0)))
        return cls._of(firsts, weights, samples)

    @classmethod
    def _of(cls, firsts: Array, weights: Array, inputs: int) -> "BandedMatrix":
        """Output i weighs the inputs from firsts[i] on by weights[i]."""
        blocks = []
        for top in range(0, firsts.size, ROWS_A_BLOCK):
            rows = slice(top, top + ROWS_A_BLOCK)
            start = min(max(int(firsts[top]), 0), inputs - 1)
            stop = min(int(firsts[rows][-1]) + weights.shape[1], inputs)
            entries = _entries(firsts[rows] - start, np.array(weights[rows], float, order="C"), stop - start)
            blocks.append((rows, slice(start, stop), entries))
        return cls(firsts.size, blocks)

    def down(self, values: Array) -> Array:
        """Apply it to each column of a float32 map."""
        out = np.empty((self.outputs, values.shape[1]), np.float32)
        for rows, columns, entries in self.blocks:
            np.matmul(entries, values[columns], out=out[rows])
        return out

    def across(self, values: Array) -> Array:
        """Apply it to each row of a float32 map."""
        out = np.empty((len(values), self.outputs), np.float32)
        for rows, columns, entries in self.blocks:
            np.matmul(values[:, columns], entries.T, out=out[:, rows])
        return out


@kernel
def _entries(firsts: Array, weights: Array, width: int) -> Array:
    """A tap that reaches past either end of the line falls on the value at that end."""
    entries = np.zeros((firsts.size, width))
    for row, first in enumerate(firsts):
        for tap, weight in enumerate(weights[row]):
            entries[row, min(max(first + tap, 0), width - 1)] += weight
    return entries.astype(np.float32)
