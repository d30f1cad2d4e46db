"""Pairs the two features' maps in each scene, and pools their histograms."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from scenefit import Analysis, Array, Combined, Detector, Feature, Map, Measurement, Plot, Results, Scene
from scenefit.interfaces import summaries
from scenefit.interfaces.analysis import Measured
from scenefit.interfaces.detector import select
from scenefit.interfaces.presenting import Column, Explanation, Finding
from scenefit.interfaces.responses import OmitSurround, Responses
from scenefit.stats import aggregation
from scenefit.stats.clusters import ClusterSums
from scenefit.tables import Labels, Table, concatenate, from_rows
from scenefit_builtins.analyses.curves.groups import Groups
from scenefit_builtins.analyses.joint import report
from scenefit_builtins.analyses.joint.counting import BINS, EDGES, FAR, NEAR, Pairs

MOST_PAIRS = 64
"""Of maps, times masks. Each has a histogram of its own, stored for every scene."""
TOO_MANY = f"`joint` takes up to {MOST_PAIRS} pairs of maps, times masks; use fewer"

_BIN_DOCS = {
    "x_lower": "The lower bound of a bin of x, in standard deviations from its scene's mean.",
    "x_upper": "Its upper bound.",
}


class Joint(Analysis):
    """The joint histogram of two features, and the spread of one given the other: the bow tie of wavelet pairs."""

    references: ClassVar = (
        "Simoncelli, E. P. (1999). Modeling the joint statistics of images in the wavelet domain. Proceedings of SPIE, "
        "3813, 188–195.",
    )
    terms: ClassVar = {
        "spread ratio": f"The sd of one feature where the other is over {FAR:g} sd from its mean, divided by its sd "
        f"where the other is within {NEAR:g} sd. It is 1 for independent features, and above 1 for a bow tie.",
    }
    column_docs: ClassVar = {
        "dependence": {
            "n": "The number of pairs of values.",
            "correlation": "Pearson's.",
            "spread_ratio": terms["spread ratio"],
            "note": "Why they are empty.",
        },
        "joint_histograms": _BIN_DOCS
        | {"y_lower": "The same for y.", "y_upper": "Its upper bound.", "share": "The mean share of a scene's pairs."},
        "conditional_spreads": _BIN_DOCS
        | {
            "group": "The group of scenes. Empty for all of them.",
            "estimate": "The mean over scenes of the sd of y in the bin, as a share of the scene's whole sd of y.",
            "low": "The lower end of its 95% interval.",
            "high": "The upper end of its 95% interval.",
            "n": "The number of scenes with enough values in the bin.",
            "units": "The number of independent scenes, folders or films among them.",
        },
    }

    type: Literal["joint"] = "joint"
    x: Feature = Field(description="The feature that is given.")
    y: Feature = Field(description="The feature whose spread is taken. Maps of the same labels are paired.")
    where: Detector | None = Field(None, description="The pixels to use. By default, all.")
    omit_surround: OmitSurround = True

    def measure(self, scene: Scene) -> Measurement:
        found, rows = Measurement(), list[Labels]()
        for labels, x, y in self._paired_values(scene):
            if len(rows) == MOST_PAIRS:
                raise scene.error(TOO_MANY)
            pairs = Pairs.of(x, y)
            correlation, ratio = (pairs.correlation, pairs.spread_ratio) if pairs else (math.nan, math.nan)
            note = "the values are too few, or do not vary" if math.isnan(ratio) else ""
            rows.append({**labels, "n": x.size, "correlation": correlation, "spread_ratio": ratio, "note": note})
            if pairs:
                # The last column has the spreads, and the others the shares.
                kept = np.column_stack([pairs.counts / x.size, pairs.spreads])
                found.arrays[json.dumps(labels)] = kept.astype(np.float32)
        found.tables["dependence"] = from_rows(rows)
        for name in ("spread_ratio", "correlation"):
            values = np.array([row[name] for row in rows], float)
            found.columns[name] = float(np.nanmean(values)) if np.isfinite(values).any() else math.nan
        return found

    def describe(self) -> dict[str, Column]:
        x, y, over = self.x.quantity, self.y.quantity, "Where there are several pairs of maps, this is their mean."
        return {
            "spread_ratio": Column(f"spread ratio of {y} given {x}", f"{self.terms['spread ratio']} {over}"),
            "correlation": Column(f"correlation of {y} with {x}", f"Pearson's. {over}", main=False),
        }

    def combine(self, measured: Iterable[Measured]) -> Combined:
        groups = Groups(self.cluster)
        for scene in measured:
            groups.add(scene)
        shares: dict[str, Array] = {}
        spreads: dict[tuple[str, str | None], ClusterSums] = defaultdict(ClusterSums)
        for scene, clusters in zip(measured, groups.places(), strict=True):
            for key, kept in scene.measurement.arrays.items():
                shares[key] = shares.get(key, 0) + kept[:, :-1].astype(float)
                total_and_count = np.array([np.nan_to_num(kept[:, -1]), np.isfinite(kept[:, -1])], float)
                for group, cluster in clusters.items():
                    spreads[key, group].add(cluster, total_and_count)
        return Combined(
            {
                "joint_histograms": concatenate(_histogram_rows(json.loads(key), each) for key, each in shares.items()),
                "conditional_spreads": from_rows(
                    {"group": group, **json.loads(key), **row}
                    for (key, group), sums in spreads.items()
                    for row in _spread_rows(sums)
                ),
            }
        )

    def findings(self, results: Results) -> Iterator[Finding]:
        return report.findings(results, self.name, self._axes)

    def figures(self, results: Results) -> Iterator[Plot]:
        return report.figures(results, self.name, self._axes)

    def explain(self, results: Results, scene: str) -> Explanation:
        return report.explain(results.arrays(self, scene), self._axes)

    def methods(self) -> str:
        at = f", at {self.where.methods()}" if self.where else ""
        return (
            f"We paired {self.y.methods()} with {self.x.methods()}{at}. In each scene both were standardised, and the "
            "sd of the former was taken in bins of the latter, a quarter of an sd wide. Scenes had equal weight."
        )

    @property
    def _axes(self) -> report.Axes:
        return report.Axes(self.x.quantity, self.y.quantity)

    def _paired_values(self, scene: Scene) -> Iterator[tuple[Labels, Array, Array]]:
        """For each pair of maps and each mask: their labels, and the values at the pixels where both have one."""
        of_x, of_y = (
            Responses.of(scene, feature, noise_floor=False, omit_surround=self.omit_surround)
            for feature in (self.x, self.y)
        )
        given = [map_ for map_, _ in islice(of_x.maps(), MOST_PAIRS + 1)]
        selections = list(islice(select(self.where, scene, of_x.valid & of_y.valid), MOST_PAIRS + 1))
        if len(given) > MOST_PAIRS:
            raise scene.error(TOO_MANY)
        for y, _ in of_y.maps():
            partners = [x for x in given if _agree(x.labels, y.labels)]
            if not partners:
                raise scene.error(f"no map of x has the labels {dict(y.labels)} of this map of y")
            for x in partners:
                finer = x if x.stride < y.stride else y
                x_values, y_values = (_on_grid_of(finer, each, scene) for each in (x, y))
                known = np.isfinite(x_values) & np.isfinite(y_values)
                for selection in selections:
                    chosen = known & finer.sampled(selection.pixels) & (not selection.too_sparse)
                    yield {**selection.labels, **x.labels, **y.labels}, x_values[chosen], y_values[chosen]


def _agree(first: Labels, second: Labels) -> bool:
    """Whether two maps have the same value for each label that both have."""
    return all(first[name] == second[name] for name in first.keys() & second.keys())


def _on_grid_of(finer: Map, map_: Map, scene: Scene) -> Array:
    return map_.values if map_.stride == finer.stride else finer.sampled(map_.expanded(scene.shape))


def _histogram_rows(labels: Labels, total: Array) -> Table:
    """The cells that hold anything."""
    x, y = np.nonzero(total)
    bounds = {"x_lower": EDGES[x], "x_upper": EDGES[x + 1], "y_lower": EDGES[y], "y_upper": EDGES[y + 1]}
    return {name: [value] * x.size for name, value in labels.items()} | bounds | {"share": total[x, y] / total.sum()}


def _spread_rows(sums: ClusterSums) -> Iterator[Labels]:
    totals, counts = np.moveaxis(np.array(sums.parts), 0, -1)
    for at in range(BINS):
        if (used := counts[at] > 0).any():
            found = aggregation.mean(totals[at, used] / counts[at, used])._replace(n=int(counts[at].sum()))
            yield {"x_lower": float(EDGES[at]), "x_upper": float(EDGES[at + 1]), **summaries.as_cells(found)}
