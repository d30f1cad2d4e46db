"""Measures each scene's cells and log-log slopes, and pools them into curves."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from scenefit import Analysis, Array, Combined, Detector, Feature, Measurement, Plot, Results, Scene
from scenefit.interfaces.analysis import Measured
from scenefit.interfaces.presenting import Column, Explanation, Finding
from scenefit.stats import aggregation
from scenefit.tables import Labels, from_rows
from scenefit.text import listed
from scenefit_builtins.analyses.binned_means import report
from scenefit_builtins.analyses.binned_means.log_slopes import OWN_BINS, log_slopes
from scenefit_builtins.analyses.curves import cells, reading, rows, selections
from scenefit_builtins.analyses.curves.cells import Cells
from scenefit_builtins.analyses.curves.groups import Groups
from scenefit_builtins.analyses.curves.rows import Axis
from scenefit_builtins.analyses.curves.selections import Coverage, Key
from scenefit_builtins.analyses.curves.tally import Tally
from scenefit_builtins.analyses.single_map import single_map

MAX_BINS = 200
DEFAULT_BINS = 10
UNEQUAL = 0.03
"""Counts that differ from their mean by more than this share get a note."""
NO_LOG_SLOPE = "no log-log slope: it needs two bins with positive means, and none with a negative one"
NO_INTERVAL = "describes the curve's points, and has no interval"


class BinnedMeans(Analysis):
    """Means of features in equal-count bins of another, with the slope of each curve."""

    column_docs: ClassVar = rows.COLUMN_DOCS | {
        "slopes": {
            "y_quantity": "What is averaged.",
            "y_unit": "Its unit.",
            "log_slope": f"The slope of log mean y on log mean x, over {OWN_BINS} equal-count bins of this scene.",
        },
        "summary": rows.COLUMN_DOCS["summary"] | {"rising": "How many scenes have a positive log-log slope."},
    }
    terms: ClassVar = rows.TERMS | {
        "log-log slope": "The power of x that the mean of y follows in a scene: 1 is in proportion, and 0 is no link.",
    }

    type: Literal["binned_means"] = "binned_means"
    x: Feature = Field(description="The feature that sorts pixels into bins.")
    y: tuple[Feature, ...] = Field(min_length=1, max_length=16, description="The features to average in each bin.")
    where: Detector | None = Field(None, description="The pixels to use; each of its masks gives its own curves.")
    bins: int | None = Field(None, ge=2, le=MAX_BINS, description="How many bins; 10 if no size is given either.")
    pixels_per_bin: int | None = Field(
        None, ge=1, le=10**12, description=f"The size of a bin, in place of their number, up to {MAX_BINS} bins."
    )

    @field_validator("y", mode="before")
    @classmethod
    def _one_or_more(cls, y: Any) -> Any:
        return [y] if isinstance(y, str | dict | Feature) else y

    @model_validator(mode="after")
    def _unambiguous(self) -> Self:
        if self.bins and self.pixels_per_bin:
            raise ValueError("give either bins or pixels_per_bin, not both")
        if len({(y.quantity, y.unit) for y in self.y}) < len(self.y):
            raise ValueError("two features of y have the same name and unit; give each its own analysis")
        return self

    def measure(self, scene: Scene) -> Measurement:
        maps = [single_map(feature, scene) for feature in (self.x, *self.y)]
        valid = self.x.valid(scene)
        for feature in self.y:
            valid = valid & feature.valid(scene)

        selection_rows, found = [], []
        for row, selection in selections.selected(self.where, scene, valid):
            selection_rows.append(row)
            if selection:
                found.append((selection.labels, Cells.of(maps, selection.places, self._bits)))
        measurement = Measurement({"selections": from_rows(selection_rows)})
        if not found:
            return measurement

        labels, parts = zip(*found, strict=True)
        own_curves = [part.between(part.equal_counts(OWN_BINS)) for part in parts]
        slopes = np.array([log_slopes(curve) for curve in own_curves])
        y_names = [y.cells("y") for y in self._subject.ys]
        names = [{**each, **y} for each in labels for y in y_names]
        measurement.tables["slopes"] = from_rows(names) | {"log_slope": slopes.ravel()}
        if labels == (scene.labels,):  # Slopes by band or region would crowd the table of scenes.
            measurement.columns = dict(zip(self._slope_columns(), slopes[0].tolist(), strict=True))
        measurement.arrays = _packed(parts) | {
            "log_slopes": slopes,
            "own_curve": own_curves[0][1:] / own_curves[0][0],
            "own_labels": np.array([selections.as_json(labels[0])]),
        }
        return measurement

    def describe(self) -> Mapping[str, Column]:
        return {
            name: Column(
                f"log-log slope of {y.quantity}",
                f"The slope of log mean {y.quantity} on log mean {self.x.quantity}, over {OWN_BINS} equal-count bins "
                f"of the scene's {self.where.subject if self.where else 'pixels'}. A slope of 1 means in proportion.",
            )
            for name, y in zip(self._slope_columns(), self.y, strict=True)
        }

    def combine(self, measured: Iterable[Measured]) -> Combined:
        coverage, groups, pooled = Coverage(), Groups(self.cluster), dict[Key, Cells]()
        for scene in measured:
            coverage.add(scene)
            groups.add(scene)
            for key, found in _unpacked(scene):
                counts = Cells(found.index, found.sums[:, :1].astype(float))
                pooled[key] = pooled[key] + counts if key in pooled else counts
        borders = {key: found.equal_counts(self._bins(found.counts.sum())) for key, found in pooled.items()}

        # With the bins known, a second reading of the stored cells gives each scene's share in them.
        tallies: dict[tuple[Key, str | None], Tally] = defaultdict(Tally)
        own_slopes: dict[tuple[Key, str | None], list[list[float]]] = defaultdict(list)
        for scene, clusters in zip(measured, groups.places(), strict=True):
            for (key, found), slopes in zip(
                _unpacked(scene), scene.measurement.arrays.get("log_slopes", ()), strict=True
            ):
                sums = found.between(borders[key])
                for group, cluster in clusters.items():
                    tallies[key, group].add(cluster, sums)
                    own_slopes[key, group].append([cluster, *slopes])

        _, x, ys, _ = self._subject
        edges = {key: cells.lower_edges(index, self._bits) for key, index in borders.items()}
        curves, summary = [], list[Labels]()
        for (key, group), tally in tallies.items():
            curves.append((group, rows.curve(tally, edges[key], dict(key), x, ys)))
            summary += [{"group": group, **dict(key), **row} for row in _slope_rows(tally, own_slopes[key, group], ys)]
        summary += [self._bins_row(key, tallies[key, None]) for key in borders]
        summary += coverage.rows()
        return Combined(rows.curve_tables(curves) | {"summary": rows.summary(summary)})

    def findings(self, results: Results) -> Iterator[Finding]:
        return report.findings(results, self._subject)

    def notes(self, results: Results) -> Iterator[str]:
        return report.notes(results, self._subject)

    def figures(self, results: Results) -> Iterator[Plot]:
        return report.figures(results, self._subject)

    def explain(self, results: Results, scene: str) -> Explanation:
        return report.explain(results, self._subject, scene)

    def methods(self) -> str:
        return self._pooling(self.where.methods() if self.where else "all valid pixels")

    def methods_used(self, results: Results) -> str:
        summary = reading.rows_of(results, "summary", self.name)
        if not (labels := reading.used_labels(summary)):
            return ""
        pooling = self._pooling(self.where.methods_for(labels) if self.where else "all valid pixels")
        return f"{pooling} {report.slope_methods(summary, reading.unit_name(results, self.cluster))}"

    def _pooling(self, pixels: str) -> str:
        bins = f"bins of about {self.pixels_per_bin:,} pixels" if self.pixels_per_bin else f"{self._bins(0)} bins"
        return (
            f"At {pixels}, we pooled the pixels into {bins} with equal counts by {self.x.methods()}, and averaged "
            f"{listed(y.methods() for y in self.y)} in each."
        )

    @property
    def _subject(self) -> report.Subject:
        x, *ys = (Axis(each.quantity, each.unit, each.never_negative) for each in (self.x, *self.y))
        return report.Subject(self.name, x, ys, self.where.subject if self.where else "")

    @property
    def _bits(self) -> int:
        """Cells narrow enough that none holds more than about 3% of a bin, even if all values lie in one octave."""
        cells_per_octave = max(512, 40 * self._bins(math.inf))
        return math.ceil(math.log2(cells_per_octave))

    def _bins(self, pixels: float) -> int:
        if self.pixels_per_bin:
            return max(1, round(min(pixels / self.pixels_per_bin, MAX_BINS)))
        return self.bins or DEFAULT_BINS

    def _slope_columns(self) -> list[str]:
        if len(self.y) == 1:
            return ["log_slope"]
        names = [y.quantity.replace(" ", "_") for y in self.y]
        if len(set(names)) < len(names):  # One quantity in two units.
            names = [f"{name}_{position}" for position, name in enumerate(names, 1)]
        return [f"{name}_log_slope" for name in names]

    def _bins_row(self, key: Key, tally: Tally) -> Labels:
        counts = tally.total[0]
        size = counts.sum() / self._bins(counts.sum())
        notes = []
        if np.abs(counts - size).max() > max(UNEQUAL * size, 1):
            notes.append(f"counts are unequal, since values within {2.0**-self._bits:.2%} of each other stay together")
        if self.pixels_per_bin and counts.sum() > self.pixels_per_bin * (MAX_BINS + 0.5):
            notes.append(f"bins hold more than {self.pixels_per_bin} pixels, since {MAX_BINS} bins is the limit")
        return {"statistic": "bins", **dict(key), "estimate": counts.size, "n": tally.scenes, "note": "; ".join(notes)}


def _slope_rows(tally: Tally, own_slopes: list[list[float]], ys: list[Axis]) -> Iterator[Labels]:
    """The rows of `summary` for one curve of each y. `own_slopes` has each scene's cluster and log-log slopes."""
    clusters, *slopes_by_y = np.transpose(own_slopes)
    for y, slopes, line in zip(ys, slopes_by_y, tally.lines(), strict=True):
        mean_slope = rows.estimate("log_slope", aggregation.mean(slopes, clusters), NO_LOG_SLOPE)
        statistics: list[Labels] = [
            {**mean_slope, "rising": int(np.count_nonzero(slopes > 0))},
            rows.estimate("slope", line.slope),
            rows.estimate("slope_within", line.slope_within),
            {"statistic": "intercept", "estimate": line.intercept, "n": tally.scenes, "note": NO_INTERVAL},
            {"statistic": "r", "estimate": line.r, "n": tally.scenes, "note": NO_INTERVAL},
        ]
        yield from ({**y.cells("y"), **row} for row in statistics)


def _packed(found: Sequence[Cells]) -> dict[str, Array]:
    """The cells of a scene's selections, end to end."""
    return {
        "stops": np.cumsum([part.index.size for part in found]),
        "index": np.concatenate([part.index for part in found]),
        "sums": np.concatenate([part.sums for part in found]),
    }


def _unpacked(scene: Measured) -> Iterator[tuple[Key, Cells]]:
    """Each selection's cells, from `_packed`."""
    if not (arrays := scene.measurement.arrays):
        return
    stops = arrays["stops"].tolist()
    for key, start, stop in zip(selections.used_keys(scene), [0, *stops[:-1]], stops, strict=True):
        yield key, Cells(arrays["index"][start:stop], arrays["sums"][start:stop])
