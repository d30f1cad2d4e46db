"""What every decoder returns."""

import itertools
from dataclasses import dataclass

import numpy as np

from scenefit import Array

BLOCK = 256


@dataclass(frozen=True)
class Raster:
    """Stored values: rows × columns, with any channels last."""

    values: Array
    white: int | None = None
    """The value that stands for 1, where the file states it (12-bit TIFF, PGM)."""
    lossy: bool = False

    def full_range(self) -> Array:
        """The values, scaled so that white is their type's maximum, or 1 if that cannot be done exactly."""
        if self.white is None:
            return self.values
        factor, remainder = divmod(np.iinfo(self.values.dtype).max, self.white)
        if remainder:
            return np.divide(self.values, self.white, dtype=np.float32)
        return self.values if factor == 1 else self.values * factor


def upright(values: Array, orientation: object) -> Array:
    """Apply an EXIF or TIFF orientation. Any value but 2 to 8 leaves the picture as it is."""
    if orientation not in range(2, 9):
        return native(values)
    if orientation in (5, 6, 7, 8):
        values = values.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        values = values[:, ::-1]
    if orientation in (3, 4, 7, 8):
        values = values[::-1]
    # NumPy copies a turned picture several times faster by channel and in blocks that stay in the cache.
    turned = np.empty(values.shape, values.dtype.newbyteorder("="))
    source, target = np.atleast_3d(values, turned)
    for left, channel in itertools.product(range(0, source.shape[1], BLOCK), range(source.shape[2])):
        target[:, left : left + BLOCK, channel] = source[:, left : left + BLOCK, channel]
    return turned


def native(values: Array) -> Array:
    """In C order and this machine's byte order, which compiled loops need."""
    return np.ascontiguousarray(values, dtype=values.dtype.newbyteorder("="))
