"""Measures and classifies each scene."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import ClassVar, Literal

from pydantic import Field, field_validator

from scenefit import Array, Combined, Distribution, Feature, Measurement, Plot, Results, Scene
from scenefit.interfaces.analysis import Measured
from scenefit.interfaces.detector import select
from scenefit_builtins.analyses.fit.analysis import FitAnalysis, Fitted
from scenefit_builtins.analyses.fragmentation import evidence, figures, gallery, summary, words
from scenefit_builtins.analyses.fragmentation.classes import classify, needs_mixture
from scenefit_builtins.analyses.fragmentation.regularity import peak_share
from scenefit_builtins.distributions import Normal, PowerLaw, SymmetricWeibull, WeibullMixture
from scenefit_builtins.features.steered import Steered

THE_PAPERS_MODELS = SymmetricWeibull, PowerLaw, Normal
DESCRIPTORS = "beta", "gamma", "beta_ratio"


class Fragmentation(FitAnalysis):
    """Fits Gaussian derivatives in each direction and pooled, and puts each scene in one of five classes."""

    type: Literal["fragmentation"] = "fragmentation"  # type: ignore[assignment]
    feature: Feature = Field(default_factory=Steered, description="`steered` or `invariant`.")
    distributions: tuple[Distribution, ...] = Field(
        default_factory=lambda: tuple(model() for model in THE_PAPERS_MODELS),
        max_length=32,
        description="The models to fit in every direction: `symmetric_weibull`, `power_law`, `normal` and any others.",
    )
    reference_n: float | None = Field(
        1000,
        ge=1,
        description="Accept a model if this many independent values would not reject it. If null, if p ≥ alpha.",
    )
    mixture: Literal["when_needed", "always"] = Field(
        "when_needed", description="Fit `weibull_mixture` to the pool only where the class depends on it, or always."
    )

    # These are no settings here.
    per: ClassVar = "scene"  # type: ignore[misc]
    cluster: ClassVar = None  # type: ignore[misc]
    step: ClassVar = None  # type: ignore[misc]
    wide: ClassVar = False  # type: ignore[misc]

    column_docs: ClassVar = {
        "fits": {"direction": "In degrees: 0 is rightward and 90 upward. Empty for the pool."}
        | FitAnalysis.column_docs["fits"],
        "scenes": evidence.COLUMN_DOCS,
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
        assert isinstance(self.feature, Steered)
        return self.feature

    def measure(self, scene: Scene) -> Measurement:
        peaks = peak_share(*self.steered.derivatives(scene), self.steered.sigma, self._region(scene))
        fitted = self.fit_scene(scene)
        found = evidence.of_pool(fitted) | {"peak_share": peaks}
        if self.mixture == "always" or needs_mixture(found):
            fitted += self._mixture(fitted)
            found |= evidence.of_pool(fitted)
        label, reason = classify(found)
        directions = evidence.by_direction(fitted)
        measurement = self.measurement(scene, fitted)
        measurement.columns = {"class": label, "reason": reason, **found}
        measurement.columns |= evidence.of_directions(self.steered.angles, *directions)
        measurement.arrays["directions"] = directions[:2]
        return measurement

    def combine(self, measured: Iterable[Measured]) -> Combined:
        return summary.combine(self, measured)

    def preview(self, scene: Scene) -> dict[str, Array]:
        return {"picture": gallery.thumbnail(scene)}

    def statistics(self, columns: Sequence[str]) -> list[str]:
        return [column for column in columns if column in DESCRIPTORS]

    def findings(self, results: Results) -> Iterator[str]:
        return words.findings(self, results)

    def figures(self, results: Results) -> Iterator[Plot]:
        return figures.draw(self, results)

    def methods(self) -> str:
        return f"{super().methods()} {words.METHODS}"

    def _region(self, scene: Scene) -> Array | None:
        if self.where is None:
            return None
        selections = select(self.where, scene, self.feature.valid(scene))
        only = next(selections, None)
        if only is None or next(selections, None):
            raise scene.error('a scene has one class, so `where` must give one region; for several, use "fit"')
        return only.pixels

    def _mixture(self, fitted: Fitted) -> Fitted:
        """Of the pool alone, unless it is among the distributions already."""
        mixture, (stack, _, _) = WeibullMixture(), fitted[-1]
        if any(each.type == mixture.type for each in self.distributions):
            return []
        pool = replace(stack, histogram=stack.histogram.rows(slice(-1, None)))
        return [(pool, mixture, pool.fit(mixture, self.rule))]
