"""Cuts a map into tiles that are large enough to be nearly independent of each other."""

from dataclasses import dataclass

import numpy as np

from scenefit.jit import kernel
from scenefit.tables import Array

MOST_TILES = 64
FEWEST_TILES = 9
FEWEST_PAIRS = 150
CORRELATION_LENGTHS = 5
SIGN_CORRELATION = 2 / np.pi * np.arcsin(1 / np.e)
"""What the signs of Gaussian values show when the values' correlation is 1/e."""


@dataclass(frozen=True, eq=False)
class Tiling:
    """The bounds of the tiles' rows and columns. There is one tile where the map is too small for more."""

    rows: Array
    columns: Array

    @classmethod
    def of(cls, where: Array, *maps: Array, ignore_zeros: bool = True) -> "Tiling":
        """Tiles over the box around `where`, at least five of the longest correlation lengths of `maps` a side."""
        used = [np.flatnonzero(where.any(axis=other)) for other in (1, 0)]
        if not used[0].size:
            return cls(np.zeros(2, int), np.zeros(2, int))
        down, across = box = tuple(slice(at[0], at[-1] + 1) for at in used)
        chosen = where[box]
        density = np.count_nonzero(chosen) / chosen.size
        room_across = min(_room(values[box], chosen, density, ignore_zeros) for values in maps)
        room_down = min(_room(values[box].T, chosen.T, density, ignore_zeros) for values in maps)
        rows = min(room_down, max(8, MOST_TILES // room_across))
        columns = min(room_across, MOST_TILES // rows)
        if rows * columns < FEWEST_TILES:
            rows = columns = 1
        return cls(_bounds(down, rows), _bounds(across, columns))

    @classmethod
    def whole(cls, shape: tuple[int, ...]) -> "Tiling":
        return cls(np.array([0, shape[0]]), np.array([0, shape[1]]))

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows.size - 1, self.columns.size - 1

    @property
    def touching(self) -> Array:
        """Which tiles share a side."""
        row, column = np.divmod(np.arange(self.shape[0] * self.shape[1]), self.shape[1])
        return np.abs(row[:, None] - row) + np.abs(column[:, None] - column) == 1

    def tiles_at(self, where: Array) -> Array:
        """The tile of each pixel of `where`, in reading order."""
        numbers = np.arange(self.shape[0] * self.shape[1], dtype=np.uint8).reshape(self.shape)
        painted = numbers.repeat(np.diff(self.columns), axis=1).repeat(np.diff(self.rows), axis=0)
        return painted[where[self.rows[0] : self.rows[-1], self.columns[0] : self.columns[-1]]]


def _bounds(extent: slice, count: int) -> Array:
    return extent.start + np.arange(count + 1) * (extent.stop - extent.start) // count


def _room(values: Array, where: Array, density: float, ignore_zeros: bool) -> int:
    """How many tiles fit along the rows. A few lines are enough to tell, more of them where few pixels are chosen."""
    lines = slice(None, None, max(1, int(values.size / min(12_000 / density**2, 200_000))))
    values, where = np.ascontiguousarray(values[lines]), np.ascontiguousarray(where[lines])
    if ignore_zeros:
        where = where & (values != 0)
    some = np.sort(values.take(np.flatnonzero(where)[::7]))
    if not some.size:
        return 1
    middle = some[some.size // 2]
    # Rounded values tie at the median. They go to the side that leaves the signs better balanced.
    ties_go_up = some.searchsorted(middle) + some.searchsorted(middle, "right") > some.size
    above = values >= middle if ties_go_up else values > middle
    length = _correlation_length((2 * above.view(np.int8) - 1) * where)
    return max(1, int(values.shape[1] / (CORRELATION_LENGTHS * length)))


@kernel
def _correlation_length(signs: Array) -> float:
    """The lag along the rows at which the correlation falls to 1/e. Signs are ±1, and 0 where there is no value."""
    before, last_lag, lag = 1.0, 0, 1
    pairs = agreement = first = second = 0
    while lag < signs.shape[1]:
        for line in signs:
            later = line[lag:]
            for i in range(later.size):
                product = line[i] * later[i]
                pairs += product * product
                agreement += product
                first += product * later[i]
                second += product * line[i]
        if pairs < FEWEST_PAIRS:  # Under a sparse mask, neighbouring lags are taken together.
            lag += 1
            continue
        chance = first * second / pairs**2
        correlation = (agreement / pairs - chance) / (1 - chance)
        if correlation <= SIGN_CORRELATION:
            return last_lag + (lag - last_lag) * (before - SIGN_CORRELATION) / (before - correlation)
        before, last_lag, lag = correlation, lag, lag + 1 + lag // 4
        pairs = agreement = first = second = 0
    return signs.shape[1]
