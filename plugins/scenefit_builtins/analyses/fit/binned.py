"""A feature crossed with a detector: the histograms that there are to fit."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from scenefit import Array, Detector, Distribution, Feature, Scene
from scenefit.interfaces.detector import select
from scenefit.stats.collection import Collection
from scenefit.stats.fits import Fits
from scenefit.stats.fitting import Fitter, Rule
from scenefit.stats.histogram import Histogram
from scenefit.tables import Labels


@dataclass(frozen=True)
class Binned:
    """A stack of histograms, labelled by both mask and map."""

    histogram: Histogram
    set_aside: float = 0
    """The number of flat pixels that were left out."""
    valid_fraction: float = 1
    too_sparse: bool = False
    scenes: int = 1

    @cached_property
    def fitter(self) -> Fitter:
        return Fitter.of(self.histogram)

    def fit(self, distribution: Distribution, rule: Rule, *, tested: bool = True) -> Fits:
        """Fit each histogram."""
        fits = self.fitter.fit(distribution, rule, self.set_aside, tested=tested)
        if self.too_sparse:
            fits.status[:] = "too_sparse"
        return replace(fits, extra={"valid_fraction": np.full(len(fits), self.valid_fraction)})


def bin_scene(
    scene: Scene,
    feature: Feature,
    where: Detector | None,
    step: float | None,
    *,
    keep_flat: bool = False,
    tiled: bool = True,
) -> Iterator[Binned]:
    flat = None if keep_flat or step else feature.flat(scene)
    for selection in select(where, scene, feature.valid(scene)):
        pixels, set_aside = selection.pixels, 0
        if selection.too_sparse:
            pixels = np.zeros_like(pixels)
        elif flat is not None:
            pixels = pixels & ~flat
            set_aside = selection.n - int(np.count_nonzero(pixels))
        for histogram in feature.histograms(scene, pixels, step, tiled):
            labelled = replace(histogram, labels=[{**selection.labels, **own} for own in histogram.labels])
            yield Binned(labelled, set_aside, selection.valid_fraction, selection.too_sparse)


def mergeable(binned: Binned) -> dict[str, Array]:
    """The arrays from which `merge` adds scenes up. The first column holds what is known beside the counts."""
    histogram = binned.histogram
    symmetric = [False] * len(histogram.labels) if histogram.symmetric is None else histogram.symmetric.tolist()
    beside = [binned.set_aside, binned.too_sparse], [binned.valid_fraction, 0]
    return {
        json.dumps([labels, symmetric[row]]): np.hstack([beside, histogram.points(row)])
        for row, labels in enumerate(histogram.labels)
    }


def merge(scenes: Iterable[tuple[int, dict[str, Array]]], step: float | None) -> list[Binned]:
    """Add up each scene's `mergeable` arrays. Scenes come with their cluster, the unit that is taken as independent."""
    sums: dict[str, _Sum] = {}
    for cluster, arrays in scenes:
        for key, array in arrays.items():
            if key not in sums:
                labels, symmetric = json.loads(key)
                sums[key] = _Sum(labels, Collection(step, symmetric))
            sums[key].add(cluster, array)
    return [total.binned() for total in sums.values()]


@dataclass
class _Sum:
    labels: Labels
    collection: Collection
    clusters: dict[int, int] = field(default_factory=dict)
    totals: Array = field(default_factory=lambda: np.zeros(5))

    def add(self, cluster: int, array: Array) -> None:
        (set_aside, too_sparse), valid_fraction, points = array[0, :2], array[1, 0], array[:, 2:]
        if used := bool(points[1].any()):
            self.collection.add(points, self.clusters.setdefault(cluster, len(self.clusters)))
        self.totals += set_aside, too_sparse, valid_fraction, used, 1

    def binned(self) -> Binned:
        set_aside, too_sparse, valid_fraction, used, seen = self.totals.tolist()
        histogram = self.collection.histogram(self.labels)
        return Binned(histogram, set_aside, valid_fraction / seen, bool(too_sparse and not used), int(used))
