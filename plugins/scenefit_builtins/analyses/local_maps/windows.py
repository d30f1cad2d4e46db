"""Fits a distribution in every window of a map, with the distribution's own estimator.

Each window's values are sorted and merged into a few dozen cells, and a thousand windows are then fitted in one call.
Sorting is the quickest way to cells that suit each window, however narrow or far from zero its values are.
"""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from scenefit import Array, Distribution, Location
from scenefit.jit import kernel
from scenefit.stats.fitting import Fitter, Rule
from scenefit.stats.parameters import names_of
from scenefit.stats.row_kernels import censored_columns, insert_sorted
from scenefit.stats.sample import Sample

CELLS = 64
"""With this many cells, estimates are within about half a percent of those from the raw values."""
CELLS_A_SIDE = 256
"""The same on each side of the median, for a model with a centre: its likelihood may have a cusp at every value."""
VALUES_AT_ONCE = 2**17
"""This many are sorted and merged while they are in the cache."""
WINDOWS_AT_ONCE = 1024


def corners(side: int, window: int, stride: int) -> Array:
    """Give where the windows begin along one side. What they cannot cover is shared between both ends.

    Examples
    --------
    >>> corners(106, window=64, stride=16).tolist()
    [5, 21, 37]
    """
    uncovered = (side - window) % stride
    return np.arange(uncovered // 2, side - window + 1, stride)


def estimate_names(distribution: Distribution) -> list[str]:
    """Name a distribution's parameters, and what it derives from them."""
    no_rows = dict.fromkeys(distribution.parameters, np.ones(0))
    return [*distribution.parameters, *distribution.derived(no_rows)]


def fit_windows(
    values: Array, distribution: Distribution, window: int, stride: int, fewest: float, noise_floor: float = 0
) -> dict[str, Array]:
    """Fit a distribution in each square window of a map.

    Parameters
    ----------
    values : ndarray, 2-D
        NaN where a pixel does not count.
    distribution : Distribution
        The model.
    window, stride : int
        A window's side, and the distance between windows, in pixels.
    fewest : float
        A window with fewer values than this is not fitted.
    noise_floor : float
        Values nearer to zero than this count as one interval. A window that lies mostly there is not fitted.

    Returns
    -------
    dict of str to ndarray of float32
        Each estimate's map, with a value for each window. It is NaN where there is no fit.

    Examples
    --------
    >>> from scenefit_builtins.distributions import Normal
    >>> halves = np.random.default_rng(0).normal(size=(64, 128)) + np.repeat([3, 7], 64)
    >>> fit_windows(halves, Normal(), window=64, stride=64, fewest=1)["mu"].round().tolist()
    [[3.0, 7.0]]
    """
    tops, lefts = (corners(side, window, stride) for side in values.shape)
    windows, levels = sliding_window_view(values, (window, window)), _levels(distribution)
    names, count = estimate_names(distribution), tops.size * lefts.size
    maps = np.full((len(names), count), np.nan, np.float32)
    for batch in _batches(count, WINDOWS_AT_ONCE):
        numbers = np.arange(batch.start, batch.stop)
        row, column = np.divmod(numbers, lefts.size)
        sample, zeros = _in_cells(windows, tops[row], lefts[column], levels, noise_floor)
        enough = (sample.n > 0) & (sample.n + zeros >= fewest)
        if enough.any():
            fits = Fitter(sample.rows(enough), zeros[enough]).fit(distribution, Rule(), tested=False)
            maps[:, numbers[enough]] = [fits.params[name] for name in names]
    return dict(zip(names, maps.reshape(-1, tops.size, lefts.size), strict=True))


def _levels(distribution: Distribution) -> Array:
    """Give the cells' bounds, as shares of the values. Cells are finest in the tails, and at a model's centre."""

    def fine_at_both_ends(cells: int) -> Array:
        return np.sin(np.linspace(0, np.pi / 2, cells + 1)) ** 2

    if not names_of(Location, distribution.parameters):
        return fine_at_both_ends(CELLS)
    lower_half = fine_at_both_ends(CELLS_A_SIDE) / 2
    return np.concatenate([lower_half, 0.5 + lower_half[1:]])


def _in_cells(windows: Array, tops: Array, lefts: Array, levels: Array, noise_floor: float) -> tuple[Sample, Array]:
    """Give some windows' values in cells, a row for each window, and their numbers of exact zeros."""
    count, area = tops.size, windows[0, 0].size
    cells = levels.size + 1  # The two ends of the floor each split one.
    means, weights = np.empty((2, count, cells))
    edges, zeros = np.empty((count, cells + 1)), np.empty(count)
    for batch in _batches(count, max(VALUES_AT_ONCE // area, 1)):
        ordered = windows[tops[batch], lefts[batch]].reshape(-1, area)
        ordered.sort()
        _merge(ordered, levels, float(noise_floor), means[batch], weights[batch], edges[batch], zeros[batch])
    return Sample(means, weights, edges, noise_floor=np.full(count, noise_floor) if noise_floor else None), zeros


def _batches(count: int, size: int) -> Iterator[slice]:
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


@kernel(reorder=True)
def _merge(
    ordered: Array, levels: Array, noise_floor: float, means: Array, weights: Array, edges: Array, zeros: Array
) -> None:
    """Fill in the cells of each row of sorted values. This overwrites `ordered`."""
    cuts = np.empty(levels.size + 2, np.int64)
    for row in range(len(ordered)):
        # NaN sorts last. Leave it out, and close the gap that taking out the exact zeros leaves.
        values = ordered[row, : np.searchsorted(ordered[row], np.inf)]
        first_zero, first_positive = np.searchsorted(values, 0.0), np.searchsorted(values, 0.0, "right")
        zeros[row] = skipped = first_positive - first_zero
        for i in range(first_zero - 1, -1 if skipped else first_zero - 1, -1):
            values[i + skipped] = values[i]
        values = values[skipped:]
        if not values.size:
            means[row], weights[row], edges[row] = 0, 0, 0
            continue

        # Cut at each level, and also where the floor begins and ends, so that no cell straddles it.
        for i in range(levels.size):
            cuts[i] = int(levels[i] * values.size + 0.5)
        floor_start, floor_end = censored_columns(values, noise_floor)
        insert_sorted(cuts, levels.size, floor_start)
        insert_sorted(cuts, levels.size + 1, floor_end)

        last = values.size - 1
        for i in range(cuts.size):
            cut = int(cuts[i])
            edges[row, i] = (np.float64(values[max(cut - 1, 0)]) + values[min(cut, last)]) / 2
        for cell in range(cuts.size - 1):
            members, total = values[cuts[cell] : cuts[cell + 1]], 0.0
            for i in range(members.size):
                total += members[i]
            weights[row, cell] = members.size
            means[row, cell] = total / members.size if members.size else edges[row, cell]
