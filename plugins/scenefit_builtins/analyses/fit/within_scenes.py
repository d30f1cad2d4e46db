"""Which family is better when each scene has its own parameters.

A collection's histogram mixes scenes of unlike scale, and one set of parameters suits some of them badly. The gap
between two families on that mixture varies so much from scene to scene that it may hide one that every scene shows.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from scenefit import Array, Distribution
from scenefit.interfaces.analysis import Measured
from scenefit.interfaces.summaries import as_cells
from scenefit.stats import aggregation
from scenefit.stats.fits import label_column
from scenefit.stats.gaps import NATS_IN_A_BIT
from scenefit.stats.parameters import TailStart, names_of
from scenefit.stats.verdict import Rule
from scenefit.storage.descriptions import SUMMARY_COLUMNS
from scenefit.tables import Labels
from scenefit_builtins.analyses.fit.groups import Groups
from scenefit_builtins.analyses.fit.scene_fits import CORE_COLUMNS, Fitted

STATISTIC = "lead_within_scenes"
PREFIX = "likelihoods of "
"""A stored array's name is this, and then its histogram's labels as JSON."""


def rivals(distributions: Sequence[Distribution]) -> list[Distribution]:
    """Choose those that are fitted to all the values by maximum likelihood, if there are at least two."""
    chosen = [each for each in distributions if each.estimator == "ml" and not names_of(TailStart, each.parameters)]
    return chosen if len(chosen) > 1 else []


def log_likelihoods(fitted: Fitted, families: Sequence[Distribution]) -> dict[str, Array]:
    """Give for each of a scene's histograms an array to store: each family's log likelihood, in bits a value.

    It is NaN for a family that has no fit, or that had to leave out values which another kept.
    """
    if not families:
        return {}
    done = {fits.distribution.type: fits for fits in fitted.fits if fits.distribution.estimator == "ml"}
    own = [done.get(each.type) or fitted.fitter.fit(each, Rule(), tested=False) for each in families]
    counts = np.array([np.where(fits.ok, fits.sample.n, np.nan) for fits in own])
    bits = np.array([fits.loglik for fits in own]) / counts / NATS_IN_A_BIT
    bits[counts < np.fmax.reduce(counts) - 0.5] = np.nan
    return {PREFIX + json.dumps(labels): row for labels, row in zip(own[0].labels, bits.T, strict=True)}


def summary_rows(measured: Iterable[Measured], families: Sequence[Distribution], cluster: str | None) -> list[Labels]:
    """Give the best family's mean lead over the next, for each histogram and group."""
    if not families:
        return []
    groups, by_labels = Groups(cluster), defaultdict[str, dict[int, Array]](dict)
    for position, scene in enumerate(measured):
        groups.add(scene)
        for name, bits in scene.measurement.arrays.items():
            if name.startswith(PREFIX):
                by_labels[name.removeprefix(PREFIX)][position] = bits.copy()  # A view would keep all its arrays alive.

    taken = {*CORE_COLUMNS, *SUMMARY_COLUMNS, "distribution", "estimator", "rival"}
    missing, rows = np.full(len(families), np.nan), list[Labels]()
    for group, positions, clusters in groups:
        for key, by_scene in by_labels.items():
            labels = {label_column(name, taken): value for name, value in json.loads(key).items()}
            table = np.array([by_scene.get(position, missing) for position in positions.tolist()])
            rows += [
                {"statistic": STATISTIC, "group": group, **labels, **row} for row in _lead(table, clusters, families)
            ]
    return rows


def _lead(bits: Array, clusters: Array, families: Sequence[Distribution]) -> Iterator[Labels]:
    """`bits` has a row for each scene and a column for each family."""
    has_fit = np.isfinite(bits)
    # A family that has no fit to most scenes cannot be the best, whatever it does in the rest.
    usual = np.flatnonzero(2 * has_fit.sum(axis=0) > has_fit.any(axis=1).sum())
    shared = has_fit[:, usual].all(axis=1)
    if usual.size < 2 or not shared.any():
        return
    bits, clusters = bits[shared], clusters[shared]
    best, second = sorted(usual.tolist(), key=lambda family: -aggregation.mean(bits[:, family], clusters).value)[:2]
    leads = bits[:, best] - bits[:, second]
    yield {
        "distribution": families[best].type,
        "rival": families[second].type,
        **as_cells(aggregation.mean(leads, clusters)),
        "count": int(np.count_nonzero(leads > 0)),
        "note": "bits a value, by each scene's own fits, with no charge for parameters",
    }
