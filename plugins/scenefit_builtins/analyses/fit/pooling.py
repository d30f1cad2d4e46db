"""Fits over a whole collection, and over each of its groups, from the histograms that the scenes stored."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import astuple, dataclass, field, replace
from typing import Any

import numpy as np

from scenefit import Array, Fit, SpecError
from scenefit.interfaces.analysis import Measured
from scenefit.interfaces.obstacle import Obstacle
from scenefit.interfaces.responses import Binned
from scenefit.stats import clusters
from scenefit.stats.collection import Collection, Contribution
from scenefit.stats.fits import STATUS_NOTES, label_column
from scenefit.storage.descriptions import SUMMARY_COLUMNS
from scenefit.tables import Labels
from scenefit_builtins.analyses.fit.groups import Groups
from scenefit_builtins.analyses.fit.scene_fits import CORE_COLUMNS, Fitted, Fitting

MOST_HISTOGRAMS = 2048
"""A scene stores each of its histograms for the collection, at about 10 kB each."""
SUMS_AT_ONCE = 8192
"""Each cluster of each collection holds one such histogram. Past this many, the scenes are read in several passes."""
CONSTANT = Obstacle("constant", STATUS_NOTES["constant"])


@dataclass(frozen=True)
class Share:
    """One histogram of one scene, as the collection needs it."""

    labels: Labels
    symmetric: bool
    obstacle: Obstacle | None
    """Why it must be left out."""
    valid_fraction: float
    surround_fraction: float
    contribution: Contribution

    def packed(self) -> tuple[str, Array]:
        """Give the name under which to store it, which is a JSON list, and its array."""
        obstacle = astuple(self.obstacle) if self.obstacle else None
        fractions = [self.valid_fraction, self.surround_fraction]
        return json.dumps([self.labels, self.symmetric, obstacle]), np.r_[fractions, self.contribution.packed()]

    @classmethod
    def stored(cls, arrays: Mapping[str, Array]) -> Iterator["Share"]:
        """Undo `packed`, for each of a scene's histograms."""
        for key, array in arrays.items():
            if key.startswith("["):
                labels, symmetric, obstacle = json.loads(key)
                obstacle = Obstacle(*obstacle) if obstacle else None
                yield cls(labels, symmetric, obstacle, array[0], array[1], Contribution.unpacked(array[2:]))

    @property
    def key(self) -> str:
        """What it has in common with the other scenes' histograms that it is added to."""
        return json.dumps([self.labels, self.symmetric])


def check_histogram_count(count: int) -> None:
    """Refuse to merge more histograms of each scene than memory and the disk should hold."""
    if count > MOST_HISTOGRAMS:
        raise SpecError(
            f"a collection can merge {MOST_HISTOGRAMS:,} histograms of each scene, and this has more; use fewer "
            'regions or maps, or "per": "scene"'
        )


def shares(binned: Binned, is_response: bool) -> Iterator[Share]:
    """Give each row of a scene's stack."""
    histogram = binned.histogram
    least, greatest = histogram.sample.with_zeros(histogram.zeros).extremes
    for row, labels in enumerate(histogram.labels):
        contribution = Contribution.of(histogram, row)
        obstacle = None if binned.obstacle is None or binned.obstacle.poolable else binned.obstacle
        # A filter's response to a blank picture or a ramp is one number and rounding noise, which would be a spike.
        if is_response and not obstacle and contribution.n > 1 and greatest[row] - least[row] <= histogram.noise:
            obstacle = CONSTANT
        if obstacle:
            contribution = Contribution(np.zeros((2, 0)))
        symmetric = histogram.symmetric is not None and bool(histogram.symmetric[row])
        yield Share(labels, symmetric, obstacle, binned.valid_fraction, binned.surround_fraction, contribution)


@dataclass
class Total:
    """The sum of one histogram over some scenes, and what was left out of it."""

    collection: Collection
    left_out: Counter[Obstacle] = field(default_factory=Counter)
    seen: int = 0
    valid_fractions: float = 0
    surround_fractions: float = 0

    def add(self, share: Share, cluster: int) -> None:
        """Add one scene's."""
        self.seen += 1
        self.valid_fractions += share.valid_fraction
        self.surround_fractions += share.surround_fraction
        if share.obstacle:
            self.left_out[share.obstacle] += 1
        elif share.contribution.n:
            self.collection.add(share.contribution, cluster)

    def fit(self, fitting: Fitting) -> Fitted:
        """Fit each distribution. If every scene was left out, the fits get the commonest cause as their status."""
        collection, left_out = self.collection, self.left_out.total()
        refusal = self.left_out.most_common(1)[0][0] if left_out and not collection.scenes else None
        fits = [collection.fit(distribution, fitting.rule, refusal) for distribution in fitting.distributions]
        if left_out and not refusal:
            by_status = Counter(obstacle.status for obstacle in self.left_out.elements())
            remark = "scenes left out: " + ", ".join(f"{count:,} {status}" for status, count in by_status.most_common())
            fits = [replace(each, note=["; ".join(filter(None, [each.note[0], remark]))]) for each in fits]
        columns = fitting.columns(1, self.valid_fractions / self.seen, self.surround_fractions / self.seen)
        fitted = Fitted(
            collection.fitter(fits), fits, columns | {"scenes": [collection.scenes], "left_out": [left_out]}
        )
        if not (fitted.fitter.sample.n_censored.any() and len(fits) > 1 and any(each.ok[0] for each in fits)):
            return fitting.compared(fitted)

        # Each fit spread the censored values in its own way, and models are compared only on the same values.
        alike = [fitted.fitter.fit(each, fitting.rule, tested=False) for each in fitting.distributions]
        gaps = fitting.compared(replace(fitted, fits=alike)).fits
        return replace(fitted, fits=[replace(own, extra=other.extra) for own, other in zip(fits, gaps, strict=True)])


def fit_groups(
    measured: Iterable[Measured], fitting: Fitting, cluster: str | None
) -> Iterator[tuple[str | None, Fitted]]:
    """Yield the fits to each histogram: over all scenes, as the group None, and then over each group."""
    groups = Groups(cluster)
    kinds: dict[str, tuple[Labels, bool]] = {}
    for each in measured:
        groups.add(each)
        kinds |= {share.key: (share.labels, share.symmetric) for share in Share.stored(each.measurement.arrays)}
    # By group, and then by the position of each of its scenes.
    cluster_of = {group: dict(zip(at.tolist(), numbers.tolist(), strict=True)) for group, at, numbers in groups}

    for batch in _batches(cluster_of, list(kinds)):
        totals = {(group, key): Total(Collection(kinds[key][0], fitting.step, kinds[key][1])) for group, key in batch}
        groups_of: dict[int, list[str | None]] = {}
        for group in dict.fromkeys(group for group, _ in batch):
            for position in cluster_of[group]:
                groups_of.setdefault(position, []).append(group)
        for position, each in enumerate(measured):
            for share in Share.stored(each.measurement.arrays) if position in groups_of else ():
                for group in groups_of[position]:
                    if total := totals.get((group, share.key)):
                        total.add(share, cluster_of[group][position])
        for group, key in batch:
            if (total := totals.pop((group, key))).seen:
                yield group, total.fit(fitting)


def _batches(cluster_of: Mapping[str | None, Mapping[int, int]], keys: list[str]) -> Iterator[list[tuple[Any, str]]]:
    """Pairs of a group and a histogram's key, in lists that fit in memory."""
    batch, size = [], 0
    for group, numbers in cluster_of.items():
        sums = min(len(set(numbers.values())), clusters.MOST_KEPT_APART)
        for key in keys:
            batch.append((group, key))
            size += sums
            if size >= SUMS_AT_ONCE:
                yield batch
                batch, size = [], 0
    if batch:
        yield batch


def summary_rows(group: str | None, fitted: Fitted) -> Iterator[Labels]:
    """Give the rows of `summary`: each estimate with its interval."""
    taken = {*CORE_COLUMNS, *SUMMARY_COLUMNS, "distribution", "estimator"}
    for fits in fitted.fits:
        fit = Fit.of(fits)
        labels = {label_column(name, taken): value for name, value in fits.labels[0].items()}
        model = {"distribution": fit.distribution.type, "estimator": fit.distribution.estimator}
        for name, estimate in fit.params.items():
            low, high = fit.interval(name) or (math.nan, math.nan)
            figures = {"estimate": estimate, "low": low, "high": high, "n": fitted.columns["scenes"][0]}
            yield {"statistic": name, "group": group, **labels, **model, **figures, "note": fit.note}
