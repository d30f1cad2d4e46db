"""Tests and standard errors for correlated values, from the spread between units: tiles of a map, or scenes."""

import functools
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from scenefit.jit import kernel
from scenefit.stats import anderson_darling, likelihood
from scenefit.stats.evidence import Evidence, in_reported_units, reported
from scenefit.stats.grid import Grid
from scenefit.stats.histogram import Histogram, Units
from scenefit.stats.likelihood import Model
from scenefit.stats.parameters import Params
from scenefit.stats.sample import Sample
from scenefit.tables import Array

CELLS = 32
"""With 24, standard errors come out 5% too small."""
FEWEST_UNITS = 4.5
"""Effective units: five scenes of like size will do, and five of which one has most of the pixels will not."""


@dataclass(frozen=True)
class Split:
    """A histogram in a few cells a row, and how its units differ there."""

    cells: Sample
    share: Array
    """Each unit's share of the values: (rows, units)."""
    observed: Array
    """Each cell's share of the values: (rows, cells)."""
    excess: Array
    """The share that each unit has in each cell, less what its size would give it: (rows, cells, units)."""
    touching: Array | None

    @classmethod
    def of(cls, histogram: Histogram, sample: Sample) -> "Split":
        """`sample` is the histogram's own, or its tails."""
        every = np.arange(0, histogram.edges.size, Grid.MERGED)
        coarse = sample.merged(np.broadcast_to(every, (len(sample), every.size)))
        kept = np.fmin(coarse.weights / np.diff(histogram.sample.cumulative[:, :: Grid.MERGED]), 1)
        cuts = coarse.cuts(CELLS)
        counts = _regroup(np.ascontiguousarray(histogram.units.counts), kept, cuts)
        sizes = counts.sum(axis=1)
        n = np.maximum(sizes.sum(axis=1, keepdims=True), 1e-30)
        observed = counts.sum(axis=2) / n
        counts -= observed[:, :, None] * sizes[:, None]
        counts /= n[:, :, None]
        return cls(coarse.merged(cuts), sizes / n, observed, counts, histogram.units.touching)

    def rows(self, chosen: Array) -> "Split":
        if chosen.all():
            return self
        return Split(
            self.cells.rows(chosen), self.share[chosen], self.observed[chosen], self.excess[chosen], self.touching
        )

    @functools.cached_property
    def units(self) -> Array:
        return 1 / np.vecdot(self.share, self.share)

    @functools.cached_property
    def excess_below(self) -> Array:
        """`excess` summed up to each edge between cells."""
        cells = self.excess.shape[1]
        return np.tri(cells - 1, cells, dtype=np.float32) @ self.excess

    def variance(self, parts: Array) -> tuple[Array, Array]:
        """The total variance of the sum over units of centred `parts`, of shape (..., rows, any, units).

        Also how many independent units that rests on.
        """
        own = np.vecdot(parts, parts).sum(axis=-1)
        alone = own / (1 - 1 / self.units)
        if self.touching is None:
            return alone, np.broadcast_to(self.units, alone.shape)
        # Tiles that touch share some of their noise. Where that seems to be negative, it is taken as none.
        neighbours = (parts.reshape(-1, len(self.touching)) @ self.touching.astype(parts.dtype)).reshape(parts.shape)
        adjoining = np.vecdot(self.share, self.share @ self.touching)
        near = np.fmax((own + np.vecdot(parts, neighbours).sum(axis=-1)) / (1 - 1 / self.units - adjoining) / alone, 1)
        # In a photograph, contrast stays alike over several tiles. Their correlation is taken to fall as a Gaussian.
        r = np.fmin((near - 1) / (adjoining * self.units), 1)
        far = (1 + 2 * (r + r**4 + r**9)) ** 2
        inflation = np.fmax(near, np.minimum(far, self.units / FEWEST_UNITS))
        return alone * inflation, np.maximum(self.units / inflation, np.minimum(self.units, FEWEST_UNITS))


def too_few(units: Units) -> str:
    """Why there is no evidence, if the units turn out to be too few."""
    if units.touching is None:
        return "too few independent scenes for a p-value or standard errors"
    if len(units.touching) == 1:
        return "the map is too few correlation lengths across for a p-value or standard errors"
    return "the values lie in too few tiles for a p-value or standard errors"


def evidence(split: Split, family: Model, parts: Params, reason: str) -> Evidence:
    """Test the `family` at its maximum likelihood fit, and sum each reported quantity's `parts` over the units."""
    enough = split.units >= FEWEST_UNITS
    variances, units = split.variance(np.array(list(parts.values()))[:, :, None])
    stderr = dict(zip(parts, np.where(enough, np.sqrt(variances), np.nan), strict=True))
    notes = ["" if fine else reason for fine in enough.tolist()]
    return Evidence(np.where(enough, _p_value(split, family), np.nan), stderr, units.min(axis=0), notes)


def sandwich(split: Split, model: Model) -> Params:
    """Each unit's pull on each quantity that maximum likelihood reports: (rows, units)."""
    return in_reported_units(model, likelihood.influence(model, split.cells).astype(np.float32) @ split.excess)


def jackknife(histogram: Histogram, rows: Array, model: Model) -> Params:
    """The same for any other estimator, by leaving out each unit in turn."""
    distribution, pulls = model.distribution, []
    every = np.arange(0, histogram.edges.size, Grid.MERGED)
    for row in np.flatnonzero(rows):
        by_unit, zeros = histogram.units.counts[row].T.astype(float), histogram.units.zeros[row]
        coarse = histogram.sample.rows(np.array([row])).merged(every[None]).rows(np.zeros(len(by_unit), int))
        others = replace(coarse, weights=by_unit.sum(axis=0) - by_unit)
        if (floor := distribution.floor(others)) is not None:
            others = others.beyond(floor)
        if distribution.keeps_zeros:
            others = others.with_zeros(zeros.sum() - zeros)
        present = by_unit.any(axis=1) | (zeros > 0)
        estimates = reported(model, distribution.estimate(others))
        shrink = 1 - 1 / present.sum()
        pulls.append({name: shrink * present * (each[present].mean() - each) for name, each in estimates.items()})
    return {name: np.array([pull[name] for pull in pulls]) for name in pulls[0]}


def _p_value(split: Split, family: Model) -> Array:
    """Compare the part of the gap between the cdfs that no change of parameters explains with its own noise."""
    assert split.cells.edges is not None
    cdf, slopes = anderson_darling.linearised(family, split.cells.edges[:, 1:-1])
    # Few units reach the far tails, so these may not outweigh the rest.
    root = np.sqrt(anderson_darling.edge_weights(cdf, 0.01))
    slopes = np.where(np.isfinite(slopes), slopes, 0) * root[..., None]
    slopes /= np.maximum(np.sqrt(np.vecdot(slopes.mT, slopes.mT))[:, None], 1e-30)
    solver = np.linalg.inv(slopes.mT @ slopes + 1e-10 * np.eye(slopes.shape[2])) @ slopes.mT
    gap = (root * (np.cumsum(split.observed, axis=1)[:, :-1] - cdf))[..., None]
    gap = (gap - slopes @ (solver @ gap))[..., 0]
    noise = split.excess_below * root[..., None].astype(np.float32)
    noise -= slopes.astype(np.float32) @ (solver.astype(np.float32) @ noise)
    gram = (noise @ np.ascontiguousarray(noise.mT)).astype(float)
    freedom = np.trace(gram, axis1=1, axis2=2) ** 2 / np.vecdot(gram, gram).sum(axis=1)  # Satterthwaite's
    variance, units = split.variance(noise)
    return special.fdtrc(freedom, freedom * (units - 1), np.vecdot(gap, gap) / variance)


@kernel
def _regroup(counts: Array, kept: Array, cuts: Array) -> Array:
    """Add up the `kept` share of the bins between `cuts`, for each row and unit."""
    cells = np.zeros((len(cuts), cuts.shape[1] - 1, counts.shape[2]), np.float32)
    for row in range(len(cuts)):
        for cell in range(cuts.shape[1] - 1):
            total = cells[row, cell]
            for at in range(cuts[row, cell], cuts[row, cell + 1]):
                share, by_unit = np.float32(kept[row, at]), counts[row, at]
                if share:
                    for unit in range(total.size):
                        total[unit] += share * by_unit[unit]
    return cells
