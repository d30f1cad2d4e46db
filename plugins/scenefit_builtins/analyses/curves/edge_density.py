"""Where in the field of view, and how far away, edges are."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from scenefit import Analysis, Array, Combined, Detector, Measurement, Plot, Results, Scene
from scenefit.interfaces.analysis import Measured
from scenefit.jit import kernel
from scenefit.tables import Labels, concatenate, from_rows
from scenefit_builtins.analyses import clusters
from scenefit_builtins.analyses.curves import base, figures, words
from scenefit_builtins.analyses.curves.tally import Tally
from scenefit_builtins.features.maps import metres

ELEVATIONS = np.arange(-90.0, 91, 5)
DISTANCES = np.concatenate([[0], 2 ** np.arange(-10, 20.5, 0.5), [np.inf]])
AXES = (("elevation", "deg", ELEVATIONS), ("range", "m", DISTANCES))


class EdgeDensity(Analysis):
    """The share of pixels that are edges, by elevation and by distance."""

    column_docs: ClassVar = base.COLUMN_DOCS

    type: Literal["edge_density"] = "edge_density"
    cluster: clusters.Cluster = None
    edges: dict[Annotated[str, Field(min_length=1, max_length=64)], Detector] = Field(
        min_length=1, max_length=8, description="The detectors to compare, each under a name for tables and legends."
    )

    def measure(self, scene: Scene) -> Measurement:
        clusters.check(scene, self.cluster)
        distance = metres(scene, None)
        # Neighbours mostly share both bins, so pixels are counted a run at a time.
        starts, distance_bins, distances = _runs(distance, DISTANCES)
        elevations = _elevations(scene)[starts[:-1] // scene.shape[1]]
        elevation_bins = (ELEVATIONS.searchsorted(elevations) - 1).clip(0, ELEVATIONS.size - 2)
        rows, sums, valid = [], [], np.isfinite(distance)
        for name, detector in self.edges.items():
            for row, selection in base.selections(detector, scene, valid):
                # A scene without edges has a density too.
                rows.append({"edges": name, **row, "status": "ok" if selection else row["status"]})
                if selection:
                    judged, found = _count(selection.defined.ravel(), starts), _count(selection.pixels.ravel(), starts)
                    sums.append(
                        [
                            np.bincount(bins, weights, DISTANCES.size - 1)
                            for bins, x in ((elevation_bins, elevations), (distance_bins, distances))
                            for weights in (judged, judged * x, found)
                        ]
                    )
        return Measurement({"selections": from_rows(rows)}, arrays={"sums": np.array(sums, float)})

    def combine(self, measured: Iterable[Measured]) -> Combined:
        coverage = base.Coverage()
        tallies: dict[tuple[base.Key, int], Tally] = defaultdict(Tally)
        for unit, scene in clusters.numbered(measured, self.cluster):
            coverage.add(scene)
            keys = [key for key, status, _ in base.stored_selections(scene) if status == "ok"]
            for key, sums in zip(keys, scene.measurement.arrays["sums"], strict=True):
                tallies[key, 0].add(unit, sums[:3])
                tallies[key, 1].add(unit, sums[3:])
        y = {"y_quantity": "edge density", "y_unit": "share of pixels"}
        curves, summary = [], list[Labels]()
        for (key, axis), tally in tallies.items():
            quantity, x_unit, edges = AXES[axis]
            x = {"x_quantity": quantity, "x_unit": x_unit}
            curve = base.curve_rows(tally, edges, dict(key), x, [y])
            curves.append({**curve, "y_high": np.minimum(curve["y_high"], 1)})
            summary += [{**row, **dict(key), **x, **y, "n": tally.scenes} for row in next(tally.lines())[:2]]
        summary += coverage.rows()
        return Combined({"curves": concatenate(curves), "summary": from_rows(base.summary_rows(summary))})

    def findings(self, results: Results) -> Iterator[str]:
        summary = words.rows_of(results, "summary", self.name)
        yield from words.density_trends(summary, self.name)
        yield from words.left_out(results, summary, self.name)
        yield from words.resolutions(results, self.name)

    def figures(self, results: Results) -> Iterator[Plot]:
        return figures.density(results, self.name)

    def methods(self) -> str:
        return (
            "Edge density is the share of edges among the pixels that have a range and that the detector could judge, "
            "in 5° bins of elevation above the optical axis and half-octave bins of range, with 95% intervals that "
            f"leave out one {clusters.unit_name(self.cluster)} at a time. Edges were "
            f"{'; '.join(detector.methods() for detector in self.edges.values())}."
        )


def _elevations(scene: Scene) -> Array:
    """Of each row, in degrees: the tilt of the plane through that row and the camera."""
    rows = np.arange(scene.shape[0])
    if scene.camera is not None:
        return np.degrees(np.arctan((scene.camera.cy - rows) / scene.camera.fy))
    return (rows.mean() - rows) * scene.require_degrees_per_pixel()


@kernel
def _runs(distance: Array, edges: Array) -> tuple[Array, Array, Array]:
    """Split each row where the distance changes bin: the runs' flat starts and the end, bins and mean distances."""
    starts, bins, means = [0], [0], [0.0]
    for y in range(len(distance)):
        row, x = distance[y], 0
        while x < row.size:
            bin_, total, count = bins[-1], 0.0, 0
            while row[x] > edges[bin_ + 1]:
                bin_ += 1
            while row[x] <= edges[bin_]:
                bin_ -= 1
            low, high = edges[bin_], edges[bin_ + 1]
            while x < row.size and not (row[x] <= low or row[x] > high):
                if row[x] == row[x]:
                    total, count = total + row[x], count + 1
                x += 1
            starts.append(y * row.size + x)
            bins.append(bin_)
            means.append(total / max(count, 1))
    return np.array(starts), np.array(bins)[1:], np.array(means)[1:]


@kernel
def _count(pixels: Array, starts: Array) -> Array:
    counts = np.empty(starts.size - 1)
    for i in range(counts.size):
        run, count = pixels[starts[i] : starts[i + 1]], 0
        for x in range(run.size):
            count += run[x]
        counts[i] = count
    return counts
