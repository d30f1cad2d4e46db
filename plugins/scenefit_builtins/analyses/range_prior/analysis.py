"""Measures each scene's joint histogram, fits the prior to all of them, and scores it by cross-validation."""

import functools
import math
import operator
from collections.abc import Iterable, Iterator, Mapping
from typing import ClassVar, Literal

from pydantic import Field

from scenefit import Analysis, Combined, Measurement, Plot, Results, Scene
from scenefit.interfaces.analysis import Measured
from scenefit.interfaces.presenting import Column, Explanation, Finding
from scenefit.stats import aggregation
from scenefit.tables import Labels, from_rows
from scenefit_builtins.analyses.curves import reading, rows, selections
from scenefit_builtins.analyses.curves.cells import Cells
from scenefit_builtins.analyses.curves.groups import Groups
from scenefit_builtins.analyses.range_prior import joint, report
from scenefit_builtins.analyses.single_map import single_map
from scenefit_builtins.features.gradient import Gradient

NO_PRIOR = "too few pixels, or a fit failed"
NO_SCORE = "no score: it needs two independent scenes that can each be fitted"


class RangePriorAnalysis(Analysis):
    """Fits a prior on the range gradient given the luminance gradient, and scores it on left-out scenes."""

    references: ClassVar = (
        "Liu, Y., Cormack, L. K. and Bovik, A. C. (2009). Luminance, disparity and range statistics in 3D natural "
        "scenes. Proceedings of SPIE, 7240.",
    )
    column_docs: ClassVar = {
        "prior": {
            "lower": "The class holds gradients above this. Empty for the first.",
            "upper": "The class holds gradients up to this. Empty for the last.",
            "n": "The number of pixels in the class.",
            "sigma": "The scale of its one-sided generalised Gaussian.",
            "theta": "Its shape.",
            "mean": "Its mean.",
            "median": "Its median.",
        },
        "selections": selections.COLUMN_DOCS,
    }
    terms: ClassVar = {
        "prior": "A distribution of the range gradient for each class of luminance gradient.",
        "gain": "How much better the prior predicts than one distribution for all. One bit doubles the likelihood.",
        "θ": "The shape of a generalised Gaussian. The lower it is, the sharper the peak and the heavier the tail.",
    }

    type: Literal["range_prior"] = "range_prior"
    feature: Gradient = Field(default_factory=lambda: Gradient(of="range"), description="The gradient to predict.")
    given: Gradient = Field(default_factory=lambda: Gradient(of="luminance"), description="The gradient that is known.")
    min_share: float = Field(
        0.01, ge=0.0001, le=0.5, description="Half-octave classes of `given` merge until each has this share of pixels."
    )
    folds: int = Field(
        10, ge=2, le=100, description="Scenes are assigned to at most this many sets, each left out in turn."
    )
    fit_coarse: bool = Field(False, description="Use depth that is stored so coarsely that rounding decides the fit.")

    def measure(self, scene: Scene) -> Measurement:
        if scene.labels:
            raise scene.error("one prior cannot describe two versions of a scene; list only one kind of depth")
        valid = self.feature.valid(scene) & self.given.valid(scene)
        [(row, selection)] = selections.selected(None, scene, valid)
        if selection and not self.fit_coarse and (obstacle := self.feature.obstacle(scene, valid)):
            row, selection = {**row, "status": obstacle.status, "note": obstacle.cause}, None
        measurement = Measurement({"selections": from_rows([row])})
        if selection:
            found = joint.histogram(single_map(self.feature, scene), single_map(self.given, scene), valid)
            if found.index.size:
                measurement.arrays = {"index": found.index, "sums": found.sums}
        return measurement

    def describe(self) -> Mapping[str, Column]:
        meaning = (
            "The prior's gain in log likelihood over one unconditional model, with this scene left out of both fits."
        )
        # A gain depends on the other scenes, so it is nothing to compare or match scenes by.
        return {"gain_bits": Column("gain of the prior", meaning, "bits a pixel", main=False)}

    def combine(self, measured: Iterable[Measured]) -> Combined:
        coverage, groups = selections.Coverage(), Groups(self.cluster)
        fold_of: dict[int, int] = {}
        folds: dict[int, Cells] = {}
        scenes = 0
        for scene in measured:
            coverage.add(scene)
            groups.add(scene)
            if scene.measurement.arrays:
                found = Cells(**scene.measurement.arrays)
                fold = fold_of.setdefault(scene.cluster, len(fold_of) % self.folds)
                folds[fold] = folds[fold] + found if fold in folds else found
                scenes += 1

        without = {left: self._fit([part for fold, part in folds.items() if fold != left]) for left in folds}
        gains = []
        for scene in measured:
            priors = without[fold_of[scene.cluster]] if scene.measurement.arrays else None
            gains.append(joint.gain_bits(priors, Cells(**scene.measurement.arrays)) if priors else math.nan)

        combined = Combined(columns={"scenes": {"gain_bits": gains}})
        classes: Labels = {"note": NO_PRIOR}
        if fitted := self._fit(list(folds.values())):
            prior = fitted.conditional
            classes = {"estimate": len(prior.sigma)}
            combined.tables["prior"] = joint.prior_table(prior, functools.reduce(operator.add, folds.values()))
            combined.files = [(f"{self.name}.json", prior.model_dump_json(indent=2).encode())]
        summary: list[Labels] = [
            *_gain_rows(gains, groups),
            {"statistic": "classes", **classes, "n": scenes},
            {"statistic": "folds", "estimate": len(folds), "n": scenes},
            *coverage.rows(),
        ]
        combined.tables["summary"] = rows.summary(summary)
        return combined

    def findings(self, results: Results) -> Iterator[Finding]:
        return report.findings(results, self.name, self.feature, self.given)

    def notes(self, results: Results) -> Iterator[str]:
        return report.notes(results, self.name, self.feature)

    def figures(self, results: Results) -> Iterator[Plot]:
        return report.figures(results, self.name, self.feature, self.given)

    def explain(self, results: Results, scene: str) -> Explanation:
        return report.explain(results, self.name, scene)

    def methods(self) -> str:
        return (
            f"One-sided generalised Gaussians were fitted by maximum likelihood to {self.feature.methods()}, exact "
            f"zeros apart, in half-octave classes of {self.given.methods()}, merged until each held "
            f"{100 * self.min_share:g}% of the pixels."
        )

    def methods_used(self, results: Results) -> str:
        summary = reading.rows_of(results, "summary", self.name)
        if not reading.used_labels(summary):
            return ""
        return self.methods() + report.scoring_methods(summary, self.folds, reading.unit_name(results, self.cluster))

    def _fit(self, parts: list[Cells]) -> joint.Priors | None:
        if not parts:
            return None
        return joint.fit_priors(functools.reduce(operator.add, parts), self.feature, self.given, self.min_share)


def _gain_rows(gains: list[float], groups: Groups) -> Iterator[Labels]:
    """The mean gain, overall and by group. A gain can be negative, so its interval is a plain one."""
    for group, clusters in groups.clusters().items():
        found = aggregation.mean([gains[position] for position in clusters], list(clusters.values()))
        yield {"group": group, **rows.estimate("gain_bits", found, NO_SCORE)}
