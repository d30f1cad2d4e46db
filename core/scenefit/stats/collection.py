"""Merges scenes' histograms in flat memory, with the clusters kept apart and each scene censored at its own floor.

A scene contributes its values beyond its noise floor, and the number within it. The floors differ, so the likelihood
has an interval for each. It is maximised by the EM algorithm [1]_: spread each scene's censored values over its own
interval as the current model has them, fit the histogram that results, and repeat. That serves any family and any of
its estimators. The last histogram is also what A² needs, since within each interval it has no gap from the model.

References
----------
.. [1] Dempster, A. P., Laird, N. M. and Rubin, D. B. (1977). Maximum likelihood from incomplete data via the EM
   algorithm. Journal of the Royal Statistical Society B, 39, 1–38.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from scenefit.stats.assessment import Assessor
from scenefit.stats.clusters import ClusterSums
from scenefit.stats.evidence import Evidence
from scenefit.stats.family import Family
from scenefit.stats.fits import Fits
from scenefit.stats.fitting import Fitter, Refusal
from scenefit.stats.grid import Grid
from scenefit.stats.histogram import Histogram
from scenefit.stats.parameters import Params, as_columns
from scenefit.stats.sample import Sample
from scenefit.stats.verdict import Rule
from scenefit.tables import Array, Labels

MOST_ROUNDS = 50
SETTLED = 1e-5
"""The rounds end when one moves no more than this share of all the values to another bin."""


@dataclass(frozen=True)
class Contribution:
    """What one row of a scene's histogram adds to a collection.

    Parameters
    ----------
    points : ndarray of shape (2, any)
        The values beyond the noise floor, above their counts. Without a floor, all the values, exact zeros included.
    noise_floor : float
        Zero for none.
    censored, zeros : float
        The number of values within the floor, and how many of those are exact zeros.
    noise : float
        Values that span no more than this differ only by the rounding of their computation.
    """

    points: Array
    noise_floor: float = 0
    censored: float = 0
    zeros: float = 0
    noise: float = 0

    @classmethod
    def of(cls, histogram: Histogram, row: int) -> "Contribution":
        """Take one row of a histogram."""
        points, floor = histogram.points(row), histogram.noise_floor
        within = np.abs(points[0]) < floor
        zeros = histogram.zeros[row] if floor else 0
        return cls(points[:, ~within], floor, points[1, within].sum(), zeros, histogram.noise)

    def packed(self) -> Array:
        """Give it as one array, to be stored."""
        return np.concatenate([[self.noise_floor, self.censored, self.zeros, self.noise], self.points.ravel()])

    @classmethod
    def unpacked(cls, array: Array) -> "Contribution":
        """Undo `packed`."""
        return cls(array[4:].reshape(2, -1), *array[:4].tolist())

    @property
    def n(self) -> float:
        """The number of values."""
        return float(self.points[1].sum()) + self.censored


class Collection:
    """The sum of many scenes' histograms, to which distributions are fitted once all have been added.

    Parameters
    ----------
    labels : dict
        Those of the row that is summed.
    step : float, optional
        The step that the values were rounded to.
    symmetric : bool
        Whether the row is symmetric about zero by construction.

    Examples
    --------
    >>> from scenefit_builtins.distributions import Normal
    >>> collection, rng = Collection({}), np.random.default_rng(0)
    >>> for scene, floor in enumerate([0.1, 0.2, 0.3, 0.4, 0.5]):
    ...     histogram = Histogram.of_points(rng.normal(size=50_000), noise_floor=floor)
    ...     collection.add(Contribution.of(histogram, 0), cluster=scene)
    >>> collection.fit(Normal(), Rule()).params["sigma"].round(2)
    array([1.])
    """

    def __init__(self, labels: Labels, step: float | None = None, symmetric: bool = False) -> None:
        self.labels, self.step, self.symmetric = labels, step, symmetric
        self._values = ClusterSums(self._merged)
        self._floors = ClusterSums(self._merged)  # Each floor is a point, whose count is of the values within it.
        self._zeros_within_floors = 0.0
        self._noise = 0.0

    @property
    def scenes(self) -> int:
        """How many scenes were added."""
        return self._values.scenes

    def add(self, contribution: Contribution, cluster: int) -> None:
        """Add a scene, which belongs to the independent unit numbered `cluster`."""
        self._values.add(cluster, contribution.points)
        self._floors.add(cluster, np.array([[contribution.noise_floor], [contribution.censored]]))
        self._zeros_within_floors += contribution.zeros
        self._noise = max(self._noise, contribution.noise)

    @np.errstate(all="ignore")
    def fit(self, distribution: Family, rule: Rule, refusal: Refusal | None = None) -> Fits:
        """Fit a distribution to all the scenes together, and test it by the spread between their clusters."""
        censoring = self._censoring
        if censoring is None or refusal:
            return Fitter.of(self._known, refusal).fit(distribution, rule)

        censored = censoring.counts.sum()
        n = censored + self._known.n[0]
        if censored > n / 2:  # Kept in one interval, they get the status that says so.
            fits = Fitter.of(replace(censoring.completed(), noise_floor=censoring.widest)).fit(distribution, rule)
        else:
            shares = censoring.shares([])
            for _ in range(MOST_ROUNDS):
                trial = Fitter.of(censoring.completed(shares, by_unit=False)).fit(distribution, rule, tested=False)
                earlier, shares = shares, censoring.shares([trial])
                if np.abs(censoring.counts.sum(axis=1) @ (shares - earlier)).sum() < SETTLED * n:
                    break
            fits = censoring.fitter(shares).fit(distribution, rule)
        zeros = self._zeros_within_floors + self._known.zeros
        return replace(fits, floor_fraction=np.array([censored / n]), flat_fraction=zeros / n)

    def fitter(self, fits: Sequence[Fits] = ()) -> Fitter:
        """Give one set of values on which several `fits` can be drawn or compared, favouring none of them."""
        censoring = self._censoring
        return Fitter.of(self._known) if censoring is None else censoring.fitter(censoring.shares(fits))

    @cached_property
    def _censored(self) -> tuple[Array, Array, Array]:
        """Each floor that holds any values, their number, and their cluster."""
        return _stacked(self._floors.parts)

    @cached_property
    def _known(self) -> Histogram:
        """The values beyond their scenes' floors, by cluster, in bins that reach across all the floors too."""
        values, counts, clusters = _stacked(self._values.parts)
        floors, least_floor = self._censored[0], 0.0
        if floors.size:
            # A power of two keeps these bins in line with those in which the clusters were summed.
            least_floor = 2.0 ** math.floor(math.log2(floors.min()))
            # Bins reach only as far as there are values, so mark both ends with a count too small to matter.
            ends = np.array([-floors.max() if (values < 0).any() else least_floor / 2, floors.max()])
            values, counts, clusters = np.r_[values, ends], np.r_[counts, 1e-9, 1e-9], np.r_[clusters, 0, 0]
        units = max(len(self._values.parts), 1)
        histogram = Histogram.of_points(values, clusters, units, counts, self.step, least_floor)
        return replace(histogram, labels=[self.labels], symmetric=np.array([self.symmetric]), noise=self._noise)

    @cached_property
    def _censoring(self) -> "_Censoring | None":
        floors, counts, clusters = self._censored
        if not floors.size:
            return None
        # Each cluster has its floors in bins already, so there are few.
        by_cluster = np.zeros((floors.size, len(self._floors.parts)))
        by_cluster[np.arange(floors.size), clusters] = counts
        return _Censoring(self._known, floors, by_cluster)

    def _merged(self, first: Array, second: Array) -> Array:
        """Two sets of weighted points as one, with no more points than there are bins."""
        values, counts, _ = _stacked([first, second])
        return Histogram.of_points(values, weights=counts, step=self.step).points(0)


@dataclass(frozen=True)
class _Censoring:
    """The values of a collection that lie within their scenes' floors, and how to put them into its bins."""

    known: Histogram
    floors: Array
    counts: Array
    """Of shape (floors, clusters)."""

    @property
    def widest(self) -> float:
        """An edge that lies beyond all the floors, or else the last."""
        edges = self.known.edges[:: Grid.MERGED]
        return float(edges[min(edges.searchsorted(self.floors.max()), edges.size - 1)])

    @cached_property
    def _bounds(self) -> tuple[Array, Array]:
        """Every edge or floor in ascending order, and for each floor the places there of the edges clipped to it."""
        clipped = np.clip(self.known.edges, -self.floors[:, None], self.floors[:, None])
        distinct, places = np.unique(clipped, return_inverse=True)
        return distinct, places.reshape(clipped.shape)

    def shares(self, fits: Sequence[Fits]) -> Array:
        """How the mean of some models shares each floor's values among the bins: (floors, bins).

        A model that failed or covers only the tails says nothing of them. With no other, they are spread evenly.
        """
        bounds, places = self._bounds
        cdfs = [
            each.distribution.cdf(bounds[None], as_columns(each.params))[0]
            for each in fits
            if each.ok[0] and each.sample.tail_start is None
        ]
        even = _normalised(np.diff(bounds[places]))
        if not cdfs:
            return even
        modelled = np.mean([_normalised(np.maximum(np.diff(cdf[places]), 0)) for cdf in cdfs], axis=0)
        return np.where(np.isfinite(modelled), modelled, even)

    def completed(self, shares: Array | None = None, by_unit: bool = True) -> Histogram:
        """The histogram of all the values, with the censored ones shared among the bins."""
        known, shares = self.known, self.shares([]) if shares is None else shares
        added = self.counts.sum(axis=1) @ shares
        counts, midpoints = known.counts + added, (known.edges[:-1] + known.edges[1:]) / 2
        values = np.divide(
            known.counts * known.values + added * midpoints, counts, out=midpoints[None], where=counts > 0
        )
        units = known.units
        if by_unit:
            wide_shares = shares.reshape(len(shares), -1, Grid.MERGED).sum(axis=2)
            units = replace(units, counts=units.counts + (wide_shares.T @ self.counts).astype(np.float32))
        return replace(known, counts=counts, values=values, units=units)

    def fitter(self, shares: Array) -> Fitter:
        """What fits and tests the completed histogram."""
        fitter = Fitter.of(self.completed(shares))
        order = np.argsort(self.floors)
        below = np.cumsum(self.counts.sum(axis=1)[order])
        typical = self.floors[order][below.searchsorted(below[-1] / 2)]
        edges = np.abs(self.known.edges[:: Grid.MERGED])
        nearest_edge = float(edges[np.abs(edges - typical).argmin()])
        assessor = _AtTypicalFloor(fitter.histogram, doubt=fitter.assessor.doubt, noise_floor=nearest_edge)
        return replace(fitter, assessor=assessor)


@dataclass
class _AtTypicalFloor(Assessor):
    """Takes the values within the scenes' typical floor as one cell, or errors would credit them with known sizes."""

    noise_floor: float = 0

    def evidence(self, distribution: Family, whole: Sample, ok: Array, params: Params, misfit: Array) -> Evidence:
        if whole.noise_floor is not None:
            whole = replace(whole, noise_floor=np.maximum(whole.noise_floor, self.noise_floor))
        return super().evidence(distribution, whole, ok, params, misfit)


def _stacked(parts: Sequence[Array]) -> tuple[Array, Array, Array]:
    """The points of all `parts` that have any count: their values, their counts and the numbers of their parts."""
    values, counts = np.concatenate([np.zeros((2, 0)), *parts], axis=1)
    numbers = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts]).astype(int)
    return values[counts > 0], counts[counts > 0], numbers[counts > 0]


def _normalised(masses: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return masses / masses.sum(axis=1, keepdims=True)
