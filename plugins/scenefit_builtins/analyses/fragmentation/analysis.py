"""The analysis `fragmentation`: it measures and classifies each scene here, and leaves presenting to other modules."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import ClassVar, Literal

from pydantic import Field, field_validator

from scenefit import Analysis, Array, Combined, Distribution, Feature, Measurement, Plot, Results, Scene
from scenefit.interfaces.analysis import Measured
from scenefit.interfaces.detector import Selection, select
from scenefit.interfaces.presenting import Column, Explanation, Finding
from scenefit.interfaces.responses import Binned, NoiseFloor, OmitSurround, Responses
from scenefit_builtins.analyses.fit import outlines, scene_fits
from scenefit_builtins.analyses.fit.headlines import Naming
from scenefit_builtins.analyses.fit.report.methods import ANDERSON_DARLING
from scenefit_builtins.analyses.fit.report.reading import Subject
from scenefit_builtins.analyses.fit.scene_fits import Alpha, Distributions, Fitted, Fitting, Rows, Where
from scenefit_builtins.analyses.fragmentation import evidence, regularity, summary
from scenefit_builtins.analyses.fragmentation.classes import classify, needs_mixture
from scenefit_builtins.analyses.fragmentation.evidence import POOL
from scenefit_builtins.analyses.fragmentation.report import explanation, figures, findings, gallery, methods
from scenefit_builtins.analyses.fragmentation.report.reading import Setting, settings
from scenefit_builtins.analyses.fragmentation.rule import PapersRule
from scenefit_builtins.analyses.fragmentation.tails import power_law_gap
from scenefit_builtins.distributions import Normal, PowerLaw, SymmetricWeibull, WeibullMixture
from scenefit_builtins.features.steered import Steered

THE_PAPERS_MODELS = SymmetricWeibull, PowerLaw, Normal


class Fragmentation(Analysis):
    """Fits Gaussian derivatives in each direction and pooled, and puts each scene in one of five classes."""

    type: Literal["fragmentation"] = "fragmentation"
    feature: Feature = Field(default_factory=Steered, description="`steered` or `invariant`.")
    where: Where = None
    distributions: Distributions = Field(
        default_factory=lambda: tuple(model() for model in THE_PAPERS_MODELS),
        description="The models to fit in every direction: `symmetric_weibull`, `power_law`, `normal` and any others.",
    )
    alpha: Alpha = 0.05
    reference_n: float | None = Field(
        1000,
        ge=1,
        description="Accept a model if this many independent pixels would not reject it. If null, if p ≥ alpha.",
    )
    noise_floor: NoiseFloor = True
    omit_surround: OmitSurround = True
    mixture: Literal["when_needed", "always"] = Field(
        "when_needed", description="Fit `weibull_mixture` to the pool only where the class depends on it, or always."
    )

    references: ClassVar = (*SymmetricWeibull.references, ANDERSON_DARLING, methods.BENJAMINI_HOCHBERG)
    terms: ClassVar = methods.TERMS
    column_docs: ClassVar = {
        "fits": {"direction": "In degrees: 0 is rightward and 90 upward. Empty for the pool."} | scene_fits.COLUMN_DOCS,
        "summary": summary.COLUMN_DOCS,
    }

    @field_validator("feature")
    @classmethod
    def _has_directions(cls, feature: Feature) -> Feature:
        if not isinstance(feature, Steered):
            raise ValueError(f'the classes need "steered" or "invariant"; fit {feature.type!r} with the analysis "fit"')
        return feature

    @field_validator("distributions")
    @classmethod
    def _has_the_papers_models(cls, given: tuple[Distribution, ...]) -> tuple[Distribution, ...]:
        if missing := {model().type for model in THE_PAPERS_MODELS} - {each.type for each in given}:
            raise ValueError(f'the classes also need {", ".join(sorted(missing))}; for fewer, use the analysis "fit"')
        return given

    @property
    def steered(self) -> Steered:
        """The feature, as the kind that it is known to be."""
        assert isinstance(self.feature, Steered)
        return self.feature

    @property
    def fitting(self) -> Fitting:
        """What is fitted, and how."""
        rule = PapersRule(self.alpha, self.reference_n)
        return Fitting(self.feature, self.where, self.distributions, rule, None, self.noise_floor, self.omit_surround)

    def measure(self, scene: Scene) -> Measurement:
        fitting, rows = self.fitting, Rows(self.distributions)
        responses = fitting.responses(scene)
        region = self._region(responses)

        weibulls = []
        for binned in fitting.binned(responses):  # The last stack has the pool, and as a rule all the directions too.
            fitted = fitting.fit(binned)
            rows.add(fitted)
            by_type = {fits.distribution.type: fits for fits in fitted.fits}
            weibulls.append(by_type["symmetric_weibull"])
        directions = evidence.by_direction(weibulls)

        # A region that is too small to fit is too small to show a pattern.
        peak_share = math.nan if binned.obstacle else self._peak_share(responses, region)
        cells = evidence.of_pool(fitted.fits) | {"surround_fraction": responses.surround_fraction}
        cells["peak_share"] = peak_share
        cells |= evidence.of_tails(power_law_gap(by_type["power_law"], fitted.fitter.assessor, len(weibulls[-1]) - 1))
        if "weibull_mixture" not in by_type and (self.mixture == "always" or needs_mixture(cells)):
            mixture = self._fit_mixture(binned)
            rows.add(mixture)
            cells |= evidence.of_pool([*fitted.fits, *mixture.fits])
        label, reason = classify(cells, why_no_fit=weibulls[-1].note[POOL])
        columns = {
            "class": label,
            "reason": reason,
            **cells,
            **evidence.of_directions(self.steered.angles, *directions),
        }

        pixels = fitted.fitter.whole.n[POOL:]
        arrays = {"tail_share": by_type["power_law"].sample.n[POOL:] / pixels.clip(1)}
        drawn = {"directions": directions[:2]}
        outlines.add(drawn, fitted, [POOL])
        compact = {name: array.astype("float32") for name, array in drawn.items()}  # Enough for figures and means.
        return Measurement({"fits": rows.table()}, columns, compact | arrays)

    def _region(self, responses: Responses) -> Selection | None:
        if self.where is None:
            return None
        selections = select(self.where, responses.scene, responses.valid)
        only = next(selections, None)
        if only is None or next(selections, None) or (only.obstacle and only.obstacle.status == "skipped"):
            message = 'a scene has one class, so `where` must give one region; for several, use "fit"'
            raise responses.scene.error(message)
        return only

    def _peak_share(self, responses: Responses, region: Selection | None) -> float:
        return regularity.of_scene(responses.seen, self.steered, responses.valid, region.pixels if region else None)

    def _fit_mixture(self, binned: Binned) -> Fitted:
        """Of the pool alone."""
        pool = replace(binned, histogram=binned.histogram.rows(slice(POOL, None)))
        return replace(self.fitting, distributions=[WeibullMixture()]).fit(pool)

    def describe(self) -> dict[str, Column]:
        return evidence.described(self.feature.unit)

    def combine(self, measured: Iterable[Measured]) -> Combined:
        return summary.combine(measured, self.fitting, self.steered.angles, self.cluster)

    def preview(self, scene: Scene) -> dict[str, Array]:
        return gallery.preview(scene)

    def findings(self, results: Results) -> Iterator[Finding]:
        return findings.findings(*self._among_its_kind(results))

    def notes(self, results: Results) -> Iterator[str]:
        return findings.notes(*self._among_its_kind(results))

    def figures(self, results: Results) -> Iterator[Plot]:
        return figures.figures(*self._among_its_kind(results))

    def explain(self, results: Results, scene: str) -> Explanation:
        own, every = self._among_its_kind(results)
        return explanation.explain(own, scene, leads=own is every[0])

    def methods(self) -> str:
        return methods.as_set(self._subject())

    def methods_used(self, results: Results) -> str:
        own, _ = self._among_its_kind(results)
        return methods.as_done(own, self._subject())

    def _subject(self, with_mixture: bool = False) -> Subject:
        """What the report needs to know of the settings. A pool may have a mixture that they do not list."""
        fitting = self.fitting
        if with_mixture and not any(isinstance(each, WeibullMixture) for each in self.distributions):
            fitting = replace(fitting, distributions=[*self.distributions, WeibullMixture()])
        return Subject(self.name, fitting, Naming(()), self.cluster)

    def _among_its_kind(self, results: Results) -> tuple[Setting, list[Setting]]:
        """This analysis's results, and those of all the run's analyses of its type."""
        kin = [each for each in results.experiment.analyses if isinstance(each, Fragmentation)]
        every = settings(results, [each._subject(with_mixture=True) for each in kin])
        return next(each for each in every if each.subject.name == self.name), every
