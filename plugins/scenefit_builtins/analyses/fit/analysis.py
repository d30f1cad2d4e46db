"""Measures and combines."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from scenefit import Analysis, Array, Combined, Detector, Distribution, Feature, Measurement, Plot, Results, Scene
from scenefit.interfaces.analysis import Measured
from scenefit.stats.fits import Fits, fits_table
from scenefit.stats.fitting import Rule
from scenefit.tables import Table
from scenefit_builtins.analyses import clusters
from scenefit_builtins.analyses.fit import figures, headlines, words
from scenefit_builtins.analyses.fit.binned import Binned, bin_scene, merge, mergeable
from scenefit_builtins.analyses.fit.summary import collection_summary
from scenefit_builtins.analyses.summaries import scenes_summary

Fitted = list[tuple[Binned, Distribution, Fits]]


class FitAnalysis(Analysis):
    """Fits distributions to a feature's values, in each scene or over the whole collection, and tests them."""

    type: Literal["fit"] = "fit"
    feature: Feature = Field(description="The values to fit.")
    where: Detector | None = Field(None, description="The pixels to take them from. By default, all.")
    distributions: tuple[Distribution, ...] = Field(min_length=1, max_length=32, description="The models to fit.")
    per: Literal["scene", "collection"] = Field("scene", description="One fit for each scene, or one for all.")
    cluster: clusters.Cluster = None
    alpha: float = Field(0.05, gt=0, lt=1, description="The level of the test.")
    reference_n: float | None = Field(
        None,
        ge=1,
        description="Accept a model if this many independent values would not reject it. By default, if p ≥ alpha.",
    )
    step: float | None = Field(None, gt=0, description="The step that the values were rounded to, if they were.")
    wide: bool = Field(
        True, description="Whether each scene's own estimates also go in `scenes`, to compare and match."
    )

    column_docs: ClassVar = {
        "fits": {
            "<parameter>": "Each estimate, under its name. Empty unless the status is `ok`.",
            "<parameter>_se": "Its standard error, from the spread between tiles or scenes.",
            "units": "The effective number of independent tiles or scenes behind the p-value and standard errors.",
            "note": "Why a p-value or a standard error is missing.",
            "valid_fraction": "The share of the image at which the kernels lie on valid pixels.",
            "unit": "The unit of the values, and so of each location and scale.",
            "scenes": "For a collection, the number of scenes that gave values.",
        },
        "histograms": {
            "lower": "The lower bound of a cell of the collection's histogram. Cells are finer in the tails.",
            "upper": "Its upper bound.",
            "share": "Its share of the values, exact zeros and flat areas apart.",
        },
        "scenes": {"<parameter>": "The scene's own estimate. Where needed, the name tells the model and the labels."},
    }

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        kinds = [(each.type, each.estimator) for each in self.distributions]
        if len(set(kinds)) < len(kinds):
            raise ValueError("two distributions have the same type and estimator; give one an analysis of its own")
        if self.cluster is not None and self.per != "collection":
            raise ValueError('cluster needs "per": "collection"')
        return self

    @property
    def rule(self) -> Rule:
        return Rule(self.alpha, self.reference_n)

    def measure(self, scene: Scene) -> Measurement:
        if self.per == "scene":
            return self.measurement(scene, self.fit_scene(scene))
        clusters.check(scene, self.cluster)
        stacks = self._stacks(scene)
        measurement = Measurement()
        for keep_flat, binned in stacks.items():
            measurement.arrays |= {
                f"{keep_flat:d}{key}": part for each in binned for key, part in mergeable(each).items()
            }
        if self.wide:
            measurement.columns = headlines.wide(self._fitted(stacks, tested=False), scene)
        return measurement

    def fit_scene(self, scene: Scene) -> Fitted:
        """Each stack of histograms with each distribution, and the rows of `fits` that they give."""
        return self._fitted(self._stacks(scene))

    def measurement(self, scene: Scene, fitted: Fitted) -> Measurement:
        columns = headlines.wide(fitted, scene) if self.wide else {}
        return Measurement({"fits": self._table(fitted)}, columns, headlines.outlines(fitted))

    def combine(self, measured: Iterable[Measured]) -> Combined:
        if self.per == "scene":
            return Combined({"summary": scenes_summary(measured)})
        stacks = {
            keep_flat: binned
            for keep_flat in self._flat_rules()
            if (binned := merge(self._parts(measured, f"{keep_flat:d}"), self.step))
        }
        fitted = [
            (binned, distribution, replace(fits, extra=fits.extra | {"scenes": [binned.scenes]}))
            for binned, distribution, fits in self._fitted(stacks)
        ]
        tables = {"fits": self._table(fitted), "summary": collection_summary(fitted)}
        outlines = headlines.outlines(fitted)
        return Combined(tables | {"histograms": headlines.as_table(outlines)}, arrays=outlines)

    def statistics(self, columns: Sequence[str]) -> list[str]:
        return [column for column in columns if not column.endswith("accepted")]

    def findings(self, results: Results) -> Iterator[str]:
        return words.findings(self, results)

    def figures(self, results: Results) -> Iterator[Plot]:
        return figures.of_examples(self, results)

    def methods(self) -> str:
        return words.methods(self)

    def _flat_rules(self) -> list[bool]:
        """Whether flat areas are kept: not for maximum likelihood, but for moments."""
        return sorted({each.keeps_zeros for each in self.distributions})

    def _stacks(self, scene: Scene) -> dict[bool, list[Binned]]:
        first, *others = self._flat_rules()
        binned = partial(bin_scene, scene, self.feature, self.where, self.step, tiled=self.per == "scene")
        stacks = {first: list(binned(keep_flat=first))}
        if others and any(each.set_aside for each in stacks[first]):
            stacks[True] = list(binned(keep_flat=True))
        return stacks

    def _fitted(self, stacks: dict[bool, list[Binned]], *, tested: bool = True) -> Fitted:
        return [
            (binned, distribution, binned.fit(distribution, self.rule, tested=tested))
            for distribution in self.distributions
            for binned in stacks.get(distribution.keeps_zeros) or stacks.get(False) or []
        ]

    def _table(self, fitted: Fitted) -> Table:
        table = fits_table([fits for _, _, fits in fitted], taken=["unit"])
        if table:
            table["unit"] = [self.feature.unit] * len(table["status"])
        return table

    def _parts(self, measured: Iterable[Measured], prefix: str) -> Iterator[tuple[int, dict[str, Array]]]:
        for unit, each in clusters.numbered(measured, self.cluster):
            arrays = each.measurement.arrays
            own = prefix if any(key.startswith(prefix) for key in arrays) else "0"
            yield unit, {key[1:]: part for key, part in arrays.items() if key.startswith(own)}
