"""Counts each scene's edges, and pools them into curves by elevation and by range."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from scenefit import Analysis, Combined, Detector, Measurement, Plot, Results, Scene
from scenefit.interfaces.analysis import Measured
from scenefit.interfaces.presenting import Explanation, Finding
from scenefit.tables import Labels, from_rows
from scenefit_builtins.analyses.curves import reading, rows, selections
from scenefit_builtins.analyses.curves.groups import Groups
from scenefit_builtins.analyses.curves.rows import Axis
from scenefit_builtins.analyses.curves.selections import Coverage, Key
from scenefit_builtins.analyses.curves.tally import Tally
from scenefit_builtins.analyses.edge_density import report
from scenefit_builtins.analyses.edge_density.counting import DISTANCES, ELEVATIONS, Runs

BIN_EDGES = {report.ELEVATION: ELEVATIONS, report.RANGE: DISTANCES}


class EdgeDensity(Analysis):
    """The share of pixels that are edges, by elevation and by distance."""

    column_docs: ClassVar = rows.COLUMN_DOCS
    terms: ClassVar = rows.TERMS | {
        "edge density": "The share of edges among the pixels that the detector could judge.",
        "elevation": "The angle above the optical axis, which is the horizon only for a level camera.",
    }

    type: Literal["edge_density"] = "edge_density"
    edges: dict[Annotated[str, Field(min_length=1, max_length=64)], Detector] = Field(
        min_length=1, max_length=8, description="The detectors to compare, each under a name for tables and legends."
    )

    def measure(self, scene: Scene) -> Measurement:
        runs, has_range = Runs(scene), np.isfinite(scene.require_range())
        selection_rows, curves, labels = [], [], []
        for name, detector in self.edges.items():
            for row, selection in selections.selected(detector, scene, has_range, may_be_empty=True):
                selection_rows.append({"edges": name, **row})
                if selection:
                    curves.append(runs.curves(selection.pixels, selection.defined))
                    labels.append(selections.as_json({"edges": name, **selection.labels}))
        arrays = {"curves": np.array(curves), "labels": np.array(labels)}
        return Measurement({"selections": from_rows(selection_rows)}, arrays=arrays)

    def combine(self, measured: Iterable[Measured]) -> Combined:
        coverage, groups = Coverage(), Groups(self.cluster)
        for scene in measured:
            coverage.add(scene)
            groups.add(scene)

        tallies: dict[tuple[Key, Axis, str | None], Tally] = defaultdict(Tally)
        for scene, clusters in zip(measured, groups.places(), strict=True):
            for key, both in zip(selections.used_keys(scene), scene.measurement.arrays["curves"], strict=True):
                for x, sums in zip(BIN_EDGES, both, strict=True):
                    for group, cluster in clusters.items():
                        tallies[key, x, group].add(cluster, sums)

        curves, summary = [], list[Labels]()
        for (key, x, group), tally in tallies.items():
            curve = rows.curve(tally, BIN_EDGES[x], dict(key), x, [report.DENSITY])
            curves.append((group, curve | {"y_high": np.minimum(curve["y_high"], 1)}))
            [line] = tally.lines()
            labels = {"group": group, **dict(key), **x.cells("x"), **report.DENSITY.cells("y")}
            summary.append({**labels, **rows.estimate("slope", line.slope)})
            summary.append({**labels, **rows.estimate("slope_within", line.slope_within)})
        summary += coverage.rows()
        return Combined(rows.curve_tables(curves) | {"summary": rows.summary(summary)})

    def findings(self, results: Results) -> Iterator[Finding]:
        return report.findings(results, self.name)

    def notes(self, results: Results) -> Iterator[str]:
        return report.notes(results, self.name)

    def figures(self, results: Results) -> Iterator[Plot]:
        return report.figures(results, self.name)

    def explain(self, results: Results, scene: str) -> Explanation:
        return report.explain(results, self.name, scene)

    def methods(self) -> str:
        return _methods(detector.methods() for detector in self.edges.values())

    def methods_used(self, results: Results) -> str:
        summary = reading.rows_of(results, "summary", self.name)
        used = {name: reading.matching(reading.used_labels(summary), edges=name) for name in self.edges}
        if not any(used.values()):
            return ""
        text = _methods(self.edges[name].methods_for(labels) for name, labels in used.items() if labels)
        if any("low" in row for row in summary):
            text += f" The 95% intervals leave out one {reading.unit_name(results, self.cluster)} at a time."
        return text


def _methods(edges: Iterable[str]) -> str:
    return (
        "Edge density is the share of edges among the pixels that have a range and that the detector could judge, in "
        "5° bins of elevation above the optical axis and half-octave bins of range. Its slope was taken within scenes, "
        f"by weighted least squares. Edges were {'; '.join(edges)}."
    )
