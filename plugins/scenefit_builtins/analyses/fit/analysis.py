"""The analysis `fit`: it measures and combines here, and leaves presenting to other modules."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from scenefit import Analysis, Array, Combined, Distribution, Feature, Measurement, Plot, Results, Scene
from scenefit.interfaces.analysis import Measured
from scenefit.interfaces.presenting import Column, Explanation, Finding
from scenefit.interfaces.responses import NoiseFloor, OmitSurround, Responses, check_fit_count
from scenefit.stats.verdict import Rule
from scenefit.tables import Labels, Table, from_rows
from scenefit_builtins.analyses.fit import headlines, outlines, pooling, scene_fits, within_scenes
from scenefit_builtins.analyses.fit.headlines import Headline, Headlines, Naming
from scenefit_builtins.analyses.fit.report import figures, findings, methods
from scenefit_builtins.analyses.fit.report.reading import Subject
from scenefit_builtins.analyses.fit.scene_fits import Alpha, Distributions, Fitting, Rows, Where


class FitAnalysis(Analysis):
    """Fits distributions to a feature's values, in each scene or over the whole collection, and tests them."""

    type: Literal["fit"] = "fit"
    feature: Feature = Field(description="The values to fit.")
    where: Where = None
    distributions: Distributions = Field(description="The models to fit.")
    per: Literal["scene", "collection"] = Field(
        "scene", description="One fit for each scene, or one for all scenes and one for each group."
    )
    alpha: Alpha = 0.05
    reference_n: float | None = Field(
        None,
        ge=1,
        description="Accept a model if this many independent values would not reject it. By default, if p ≥ alpha.",
    )
    step: float | None = Field(None, gt=0, description="The step that the values were rounded to, if they were.")
    noise_floor: NoiseFloor = True
    omit_surround: OmitSurround = True
    fit_coarse: bool = Field(
        False, description="Fit values that were stored too coarsely as well. Rounding then decides the estimates."
    )
    wide: bool | tuple[str, ...] = Field(
        True,
        description="Whether each scene's own estimates also go in `scenes`, to compare and match; or the types of the "
        "distributions whose estimates do.",
    )
    draw: bool = Field(True, description="Whether the report has a figure of this analysis's histograms.")

    terms: ClassVar = methods.TERMS
    column_docs: ClassVar = {
        "fits": scene_fits.COLUMN_DOCS
        | scene_fits.GAP_DOCS
        | {
            "scenes": "For a collection, the number of scenes that gave values.",
            "left_out": "For a collection, the number of scenes whose values cannot be fitted. `note` says why.",
        },
        "group_fits": {"group": "The group whose scenes were fitted together. The other columns are as in `fits`."},
        "histograms": {
            "lower": "The lower bound of a cell of the collection's histogram. Cells are finer in the tails.",
            "upper": "Its upper bound.",
            "share": "Its share of the values. Exact zeros count only within a noise floor.",
        },
        "summary": {"rival": "For `lead_within_scenes`, the family that `distribution` is ahead of in `count` scenes."},
        "scenes": {"<parameter>": "The scene's own estimate. Where needed, the name tells the model and the labels."},
    }

    @model_validator(mode="after")
    def _wide_names_distributions(self) -> Self:
        types = dict.fromkeys(each.type for each in self.distributions)
        if not isinstance(self.wide, bool) and (unknown := [name for name in self.wide if name not in types]):
            raise ValueError(f"wide names {unknown[0]!r}, which is not fitted; choose from {', '.join(types)}")
        return self

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        check_fit_count(self.feature, self.where, len(self.distributions))
        if self.per == "collection":
            pooling.check_histogram_count(self.feature.rows_per_mask * (self.where.mask_count if self.where else 1))
        return self

    @property
    def fitting(self) -> Fitting:
        """What is fitted, and how."""
        return Fitting(
            self.feature,
            self.where,
            self.distributions,
            Rule(self.alpha, self.reference_n),
            self.step,
            self.noise_floor,
            self.omit_surround,
            self.fit_coarse,
        )

    @property
    def naming(self) -> Naming:
        """The distributions that have columns in `scenes`, and the names of those."""
        if isinstance(self.wide, bool):
            return Naming(self.distributions if self.wide else ())
        return Naming([each for each in self.distributions if each.type in self.wide])

    @property
    def _rivals(self) -> list[Distribution]:
        """Those that a collection also compares scene by scene. Without `wide`, its scenes get no fits of their own."""
        return within_scenes.rivals(self.distributions) if self.wide else []

    def measure(self, scene: Scene) -> Measurement:
        responses, found = self.fitting.responses(scene), Headlines(self.naming, scene.labels)
        measurement = self._fit_scene(responses, found) if self.per == "scene" else self._bin_scene(responses, found)
        measurement.columns = found.cells
        if self.feature.value_kind in ("response", None):
            shares = {"floor_fraction": found.floor_fraction, "surround_fraction": responses.surround_fraction}
            measurement.columns |= shares
        measurement.arrays |= headlines.packed(found.found)
        return measurement

    def _fit_scene(self, responses: Responses, found: Headlines) -> Measurement:
        fitting, rows = self.fitting, Rows(self.distributions)
        for binned in fitting.binned(responses):
            fitted = fitting.compared(fitting.fit(binned))
            rows.add(fitted)
            found.add(fitted)
        return Measurement({"fits": rows.table()}, arrays=found.outlines)

    def _bin_scene(self, responses: Responses, found: Headlines) -> Measurement:
        """Keep the histograms for the collection. The scene's own estimates, for `scenes`, are not tested."""
        fitting, arrays = replace(self.fitting, distributions=found.naming.distributions), dict[str, Array]()
        is_response, histograms = self.feature.value_kind == "response", 0
        for binned in fitting.binned(responses, tiled=False):
            arrays.update(share.packed() for share in pooling.shares(binned, is_response))
            histograms += len(binned.histogram.labels)
            pooling.check_histogram_count(histograms)  # A plugin need not say beforehand how many it gives.
            fitted = fitting.fit(binned, tested=False)
            found.add(fitted, outlined=False)
            arrays |= within_scenes.log_likelihoods(fitted, self._rivals)
        return Measurement(arrays=arrays)

    def describe(self) -> dict[str, Column]:
        return self.naming.described([Headline({}, is_pool=False)], self.feature.unit) | headlines.SHARES

    def combine(self, measured: Iterable[Measured]) -> Combined:
        found = {json.dumps(each): each for scene in measured for each in headlines.stored(scene.measurement.arrays)}
        combined = self._fit_collection(measured) if self.per == "collection" else Combined()
        combined.described = self.naming.described(found.values(), self.feature.unit)
        combined.arrays |= headlines.packed(found.values())
        return combined

    def _fit_collection(self, measured: Iterable[Measured]) -> Combined:
        overall, by_group = Rows(self.distributions), Rows(self.distributions)
        shown, summary = Headlines(Naming(()), {}), list[Labels]()
        for group, fitted in pooling.fit_groups(measured, self.fitting, self.cluster):
            summary += pooling.summary_rows(group, fitted)
            if group is None:
                overall.add(fitted)
                shown.add(fitted)
            else:
                by_group.add(replace(fitted, columns={"group": [group], **fitted.columns}))
        summary += within_scenes.summary_rows(measured, self._rivals, self.cluster)
        tables: dict[str, Table] = {
            "fits": overall.table(),
            "summary": from_rows(summary),
            "histograms": outlines.as_table(shown.outlines),
        }
        if group_fits := by_group.table():
            tables["group_fits"] = {"group": group_fits["group"]} | group_fits
        return Combined(tables, arrays=shown.outlines)

    @property
    def subject(self) -> Subject:
        """What the report needs to know of the settings."""
        return Subject(self.name, self.fitting, self.naming, self.cluster, self.per, self.draw)

    @property
    def references(self) -> tuple[str, ...]:  # type: ignore[override]
        compares = len({each.type for each in self.distributions}) > 1
        return (methods.ANDERSON_DARLING, methods.VUONG) if compares else (methods.ANDERSON_DARLING,)

    def findings(self, results: Results) -> Iterator[Finding]:
        return findings.findings(results, self.subject)

    def notes(self, results: Results) -> Iterator[str]:
        return findings.notes(results, self.subject)

    def figures(self, results: Results) -> Iterator[Plot]:
        return figures.figures(results, self.subject)

    def explain(self, results: Results, scene: str) -> Explanation:
        return findings.explain(results, self.subject, scene)

    def methods(self) -> str:
        return methods.methods(self.subject, methods.as_set(self.subject))

    def methods_used(self, results: Results) -> str:
        return methods.methods(self.subject, methods.as_done(results, self.subject))
