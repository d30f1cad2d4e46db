"""Measures, cross-validates and reports."""

import functools
import math
import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from scenefit import Analysis, Combined, Measurement, Plot, Results, Scene
from scenefit.interfaces.analysis import Measured
from scenefit.tables import Labels, from_rows
from scenefit_builtins.analyses import clusters
from scenefit_builtins.analyses.curves import base, words
from scenefit_builtins.analyses.curves.cells import Cells
from scenefit_builtins.analyses.curves.tally import TOO_FEW, Tally
from scenefit_builtins.analyses.range_prior import joint
from scenefit_builtins.analyses.range_prior.figures import parameters
from scenefit_builtins.analyses.single_map import single_map
from scenefit_builtins.features.gradient import Gradient
from scenefit_builtins.phrases import counted
from scenefit_builtins.prior import RangePrior


class RangePriorAnalysis(Analysis):
    """Fits a prior on the range gradient given the luminance gradient, and scores it on left-out scenes."""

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
        "scenes": {"gain_bits": "The prior's gain on this scene when left out of the fit, in bits a pixel."},
        "selections": base.COLUMN_DOCS["selections"],
    }

    type: Literal["range_prior"] = "range_prior"
    cluster: clusters.Cluster = None
    feature: Gradient = Field(default_factory=lambda: Gradient(of="range"), description="The gradient to predict.")
    given: Gradient = Field(default_factory=lambda: Gradient(of="luminance"), description="The gradient that is known.")
    min_share: float = Field(
        0.01, ge=0.0001, le=0.5, description="Half-octave classes of `given` merge until each has this share of pixels."
    )
    folds: int = Field(10, ge=2, le=100, description="Scenes are dealt into this many sets, each left out in turn.")

    def measure(self, scene: Scene) -> Measurement:
        clusters.check(scene, self.cluster)
        if scene.labels:
            raise scene.error("one prior cannot describe two versions of a scene; list only one kind of depth")
        [(row, selection)] = base.selections(None, scene, self.feature.valid(scene) & self.given.valid(scene))
        values, given = single_map(self.feature, scene), single_map(self.given, scene)
        found = joint.cells_of(values, given, selection.pixels if selection else np.zeros(scene.shape, bool))
        return Measurement({"selections": from_rows([row])}, arrays={"index": found.index, "sums": found.sums})

    def combine(self, measured: Iterable[Measured]) -> Combined:
        coverage, folds, scenes = base.Coverage(), dict[int, Cells](), 0
        for unit, scene in clusters.numbered(measured, self.cluster):
            coverage.add(scene)
            if (found := Cells(**scene.measurement.arrays)).index.size:
                fold, scenes = unit % self.folds, scenes + 1
                folds[fold] = folds[fold] + found if fold in folds else found
        models = {fold: self._models([part for other, part in folds.items() if other != fold]) for fold in folds}

        tally, gains = Tally(), list[float]()
        for unit, scene in clusters.numbered(measured, self.cluster):
            found, pair = Cells(**scene.measurement.arrays), models.get(unit % self.folds)
            gains.append(joint.gain_bits(*pair, found) if pair and found.index.size else math.nan)
            if math.isfinite(gains[-1]):
                tally.add(unit, found.counts.sum() * np.array([[1], [0], [gains[-1]]]))

        fitted = self._models(list(folds.values()))
        gain: Labels = {"note": "no score: it needs two independent scenes that can each be fitted"}
        if tally.scenes:
            low, high = tally.intervals().ravel().tolist()
            estimate = float(tally.total[2, 0] / tally.total[0, 0])
            gain = {"estimate": estimate, "low": low, "high": high, "note": TOO_FEW if math.isnan(low) else ""}
        classes: Labels = {"estimate": len(fitted[0].sigma)} if fitted else {"note": "too few pixels, or a fit failed"}
        summary = [
            {"statistic": "gain_bits", **gain, "n": tally.scenes},
            {"statistic": "classes", **classes, "n": scenes},
        ]
        combined = Combined({"summary": from_rows(base.summary_rows([*summary, *coverage.rows()]))})
        combined.columns = {"scenes": {"gain_bits": gains}}
        if fitted:
            combined.tables["prior"] = joint.prior_table(fitted[0], functools.reduce(operator.add, folds.values()))
            combined.files = [(f"{self.name}.json", fitted[0].model_dump_json(indent=2).encode())]
        return combined

    def statistics(self, columns: Sequence[str]) -> list[str]:
        """A gain depends on the other scenes, so it describes no scene."""
        return []

    def findings(self, results: Results) -> Iterator[str]:
        summary = words.rows_of(results, "summary", self.name)
        [gain], [classes] = (words.matching(summary, statistic=name) for name in ("gain_bits", "classes"))
        if "estimate" not in classes:
            yield f"{self.name}: there is no prior ({classes['note']})."
        elif "estimate" not in gain:
            yield f"{self.name}: the prior is fitted, but has {gain['note']}."
        else:
            if "low" in gain:
                verdict = " That is no clear gain." if gain["low"] <= 0 else ""
            else:
                verdict = f" That is untested. {words.NO_INTERVAL}"
            yield (
                f"{self.name}: on {counted(gain['n'])}, each left out of the fit, the {self.given.quantity} "
                f"predicts the {self.feature.quantity} with a gain over one unconditional model, in bits a pixel, of "
                f"{words.with_interval(gain)}.{verdict}"
            )
        yield from words.left_out(results, summary, self.name)

    def figures(self, results: Results) -> Iterator[Plot]:
        if "prior" in results.tables and not (table := results.table("prior", self, None)).empty:
            yield parameters(table, self.feature, self.given)

    def methods(self) -> str:
        return (
            f"One-sided generalised Gaussians were fitted by maximum likelihood to {self.feature.methods()}, exact "
            f"zeros apart, in half-octave classes of {self.given.methods()}, merged until each held "
            f"{self.min_share:.2%} of the pixels. This prior was scored against a single such distribution by "
            f"{self.folds}-fold cross-validation, each {clusters.unit_name(self.cluster)} being left out whole."
        )

    def _models(self, parts: list[Cells]) -> tuple[RangePrior, RangePrior] | None:
        return joint.fit_priors(parts, self.feature, self.given, self.min_share)
