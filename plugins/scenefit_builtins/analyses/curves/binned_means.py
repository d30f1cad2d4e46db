"""The mean of some features in equal-count bins of another, over a whole collection."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from scenefit import Analysis, Array, Combined, Detector, Feature, Measurement, Plot, Results, Scene
from scenefit.interfaces.analysis import Measured
from scenefit.tables import Labels, concatenate, from_rows
from scenefit_builtins.analyses import clusters
from scenefit_builtins.analyses.curves import base, cells, figures, words
from scenefit_builtins.analyses.curves.base import Key
from scenefit_builtins.analyses.curves.cells import Cells
from scenefit_builtins.analyses.curves.tally import Tally
from scenefit_builtins.analyses.single_map import single_map

MAX_BINS = 200
MAX_GROUPS = 20
"""With more groups than this, only the overall lines are given."""


class BinnedMeans(Analysis):
    """Means of features in equal-count bins of another, with the line through each curve."""

    column_docs: ClassVar = base.COLUMN_DOCS

    type: Literal["binned_means"] = "binned_means"
    cluster: clusters.Cluster = None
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
        clusters.check(scene, self.cluster)
        maps = [single_map(feature, scene) for feature in (self.x, *self.y)]
        valid = self.x.valid(scene)
        for feature in self.y:
            valid = valid & feature.valid(scene)
        rows, found = [], []
        for row, selection in base.selections(self.where, scene, valid):
            rows.append(row)
            if selection and selection.n:
                found.append(Cells.of(maps, selection.places, self._bits))
        return Measurement({"selections": from_rows(rows)}, arrays=_packed(found))

    def combine(self, measured: Iterable[Measured]) -> Combined:
        coverage, groups, pooled = base.Coverage(), set[str](), dict[Key, Cells]()
        for scene in measured:
            coverage.add(scene)
            if len(groups) <= MAX_GROUPS:
                groups.add(scene.group)
            for key, counts in _unpacked(scene, slice(1)):
                pooled[key] = pooled[key] + counts if key in pooled else counts
        borders = {key: found.equal_counts(self._bins(found.counts.sum())) for key, found in pooled.items()}

        # With the bins known, a second reading of the stored cells gives each scene's share in them.
        tallies: dict[tuple[Key, str], Tally] = defaultdict(Tally)
        for unit, scene in clusters.numbered(measured, self.cluster):
            for key, found in _unpacked(scene):
                sums = found.between(borders[key])
                tallies[key, ""].add(unit, sums)
                if scene.group and 1 < len(groups) <= MAX_GROUPS:
                    tallies[key, scene.group].add(unit, sums)

        x, ys = _named("x", self.x), [_named("y", y) for y in self.y]
        curves = [
            base.curve_rows(tallies[key, ""], cells.lower_edges(index, self._bits), dict(key), x, ys)
            for key, index in borders.items()
        ]
        summary: list[Labels] = [
            {**row, "group": group or None, **dict(key), **y, "n": tally.scenes}
            for (key, group), tally in tallies.items()
            for y, rows in zip(ys, tally.lines(), strict=True)
            for row in rows
        ]
        summary += [self._bins_row(key, tallies[key, ""]) for key in borders]
        summary += coverage.rows()
        return Combined({"curves": concatenate(curves), "summary": from_rows(base.summary_rows(summary))})

    def findings(self, results: Results) -> Iterator[str]:
        summary = words.rows_of(results, "summary", self.name)
        yield from words.trends(summary, self.name, self.x, self.y)
        yield from words.left_out(results, summary, self.name)
        yield from words.resolutions(results, self.name)

    def figures(self, results: Results) -> Iterator[Plot]:
        ys = " and ".join(y.quantity for y in self.y)
        return figures.means(
            results, self.name, f"Mean {ys} in equal-count bins of {self.x.quantity}, at {self._where}."
        )

    def methods(self) -> str:
        bins = f"bins of about {self.pixels_per_bin:,} pixels" if self.pixels_per_bin else f"{self._bins(0)} bins"
        return (
            f"At {self._where}, we pooled the pixels of all scenes into {bins} with equal counts by "
            f"{self.x.methods()}, and averaged {' and '.join(y.methods() for y in self.y)} in each. Lines were fitted "
            "to the bin means by weighted least squares, pooled and within scenes; 95% intervals leave out one "
            f"{clusters.unit_name(self.cluster)} at a time."
        )

    @property
    def _where(self) -> str:
        return self.where.methods() if self.where else "all valid pixels"

    @property
    def _bits(self) -> int:
        """Cells narrow enough that none holds more than about 3% of a bin."""
        return math.ceil(math.log2(max(512, 40 * self._bins(math.inf))))

    def _bins(self, pixels: float) -> int:
        if self.pixels_per_bin:
            return max(1, round(min(pixels / self.pixels_per_bin, MAX_BINS)))
        return self.bins or 10

    def _bins_row(self, key: Key, tally: Tally) -> Labels:
        counts = tally.total[0]
        size = counts.sum() / self._bins(counts.sum())
        notes = []
        if np.abs(counts - size).max() > max(0.03 * size, 1):
            notes.append(f"counts are unequal, since values within {2.0**-self._bits:.2%} of each other stay together")
        if self.pixels_per_bin and counts.sum() > self.pixels_per_bin * (MAX_BINS + 0.5):
            notes.append(f"bins hold more than {self.pixels_per_bin} pixels, since {MAX_BINS} bins is the limit")
        return {"statistic": "bins", **dict(key), "estimate": counts.size, "n": tally.scenes, "note": "; ".join(notes)}


def _named(axis: str, feature: Feature) -> Labels:
    return {f"{axis}_quantity": feature.quantity, f"{axis}_unit": feature.unit}


def _packed(found: list[Cells]) -> dict[str, Array]:
    """The cells of a scene's selections, end to end."""
    if not found:
        return {}
    return {
        "stops": np.cumsum([part.index.size for part in found]),
        "index": np.concatenate([part.index for part in found]),
        # Half the size, and still exact for counts up to 16 million pixels of one value.
        "sums": np.concatenate([part.sums for part in found], dtype=np.float32),
    }


def _unpacked(scene: Measured, columns: slice = slice(None)) -> Iterator[tuple[Key, Cells]]:
    if arrays := scene.measurement.arrays:
        keys = [key for key, status, _ in base.stored_selections(scene) if status == "ok"]
        sums, stops = np.ascontiguousarray(arrays["sums"][:, columns], float), arrays["stops"].tolist()
        for key, start, stop in zip(keys, [0, *stops], stops, strict=False):
            yield key, Cells(arrays["index"][start:stop], sums[start:stop])
