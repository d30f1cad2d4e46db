"""Fits a distribution in every window of a map, with the distribution's own estimator."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from scenefit import Array, Distribution, Location
from scenefit.jit import kernel
from scenefit.stats.fitting import Fitter, Rule
from scenefit.stats.sample import Sample

CELLS = 64
"""A window's sorted values are merged into this many cells."""
CELLS_A_SIDE = 256
"""The same on each side of the median, for a model with a centre: its likelihood may have a cusp at every value."""
VALUES_AT_ONCE = 2**17
WINDOWS_AT_ONCE = 1024


def corners(side: int, window: int, stride: int) -> Array:
    """Where the windows begin along one side. What they cannot cover is shared between both ends."""
    return np.arange((side - window) % stride // 2, side - window + 1, stride)


def fit_windows(values: Array, distribution: Distribution, window: int, stride: int, fewest: float) -> dict[str, Array]:
    """Each estimate's map: NaN where the fit fails, or where the window has under `fewest` values that are not NaN."""
    tops, lefts = (corners(side, window, stride) for side in values.shape)
    names = [*distribution.parameters, *distribution.derived(dict.fromkeys(distribution.parameters, np.ones(0)))]
    maps = np.full((len(names), tops.size * lefts.size), np.nan, np.float32)
    places = np.stack(np.meshgrid(tops, lefts, indexing="ij")).reshape(2, -1)
    for batch in _batches(places.shape[1], WINDOWS_AT_ONCE):
        sample = _samples(sliding_window_view(values, (window, window)), places[:, batch], _levels(distribution))
        if (full := sample.n >= max(fewest, 1)).any():
            fits = Fitter(sample.rows(full), np.zeros(full.sum())).fit(distribution, Rule(), tested=False)
            maps[:, batch][:, full] = [fits.params[name] for name in names]
    return dict(zip(names, maps.reshape(-1, tops.size, lefts.size), strict=True))


def _levels(distribution: Distribution) -> Array:
    """The cells' bounds, as shares of the values. Cells are finest in the tails, and at the centre if there is one."""
    if not any(isinstance(domain, Location) for domain in distribution.parameters.values()):
        return np.sin(np.linspace(0, np.pi / 2, CELLS + 1)) ** 2
    half = np.sin(np.linspace(0, np.pi / 2, CELLS_A_SIDE + 1)) ** 2 / 2
    return np.concatenate([half, 0.5 + half[1:]])


def _samples(windows: Array, places: Array, levels: Array) -> Sample:
    """Sorting is the quickest way to cells that suit each window, however narrow or far from zero its values are."""
    count, area = places.shape[1], windows[0, 0].size
    (means, weights), edges = np.empty((2, count, levels.size - 1)), np.empty((count, levels.size))
    for batch in _batches(count, max(VALUES_AT_ONCE // area, 1)):
        ordered = windows[places[0, batch], places[1, batch]].reshape(-1, area)
        ordered.sort()
        _merge(ordered, levels, means[batch], weights[batch], edges[batch])
    return Sample(means, weights, edges)


def _batches(count: int, size: int) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, count, size))


@kernel(reorder=True)
def _merge(ordered: Array, levels: Array, means: Array, weights: Array, edges: Array) -> None:
    for row in range(len(ordered)):
        x = ordered[row]
        n = x.size
        while n and x[n - 1] != x[n - 1]:  # NaN sorts last.
            n -= 1
        start, edges[row, 0] = 0, x[0]
        for cell in range(levels.size - 1):
            stop = int(levels[cell + 1] * n + 0.5)
            total, members = 0.0, x[start:stop]
            for i in range(members.size):
                total += members[i]
            edges[row, cell + 1] = (np.float64(x[max(stop - 1, 0)]) + x[max(min(stop, n - 1), 0)]) / 2
            means[row, cell] = total / members.size if members.size else edges[row, cell + 1]
            weights[row, cell], start = members.size, stop
