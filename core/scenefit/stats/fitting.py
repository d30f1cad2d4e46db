"""Fits distributions to a stack of samples, and judges the fits."""

from dataclasses import dataclass, field

import numpy as np

from scenefit.stats import anderson_darling
from scenefit.stats.assessment import Assessor
from scenefit.stats.estimation import estimate_rows, outcome
from scenefit.stats.family import Family
from scenefit.stats.fits import Fits
from scenefit.stats.histogram import Histogram
from scenefit.stats.parameters import Params, chosen
from scenefit.stats.sample import Sample
from scenefit.tables import Array

DEFAULT_CRITICAL_VALUE = 0.757


@dataclass(frozen=True)
class Rule:
    """When a model is accepted: if p ≥ `alpha` or, given a `reference_n`, if that many values would not reject it."""

    alpha: float = 0.05
    reference_n: float | None = None

    @staticmethod
    def limit(distribution: Family) -> float:
        """What A² must stay below at `reference_n`."""
        return distribution.paper_critical_value or DEFAULT_CRITICAL_VALUE

    def accepted(self, distribution: Family, params: Params, misfit: Array, p_value: Array) -> list[bool | None]:
        """None is undecided."""
        if self.reference_n is None:
            good = p_value >= self.alpha
        else:
            good = misfit * self.reference_n < self.limit(distribution)
        barred = np.isfinite(misfit) & ~np.asarray(distribution.admissible(params))
        decided = good | barred | (p_value < self.alpha)
        return [yes if known else None for yes, known in zip((good & ~barred).tolist(), decided, strict=True)]


@dataclass
class Fitter:
    """Values to fit distributions to. What does not depend on the distribution is worked out once."""

    sample: Sample
    """Without exact zeros."""
    zeros: Array
    assessor: Assessor = field(default_factory=lambda: Assessor(None))
    """The source of p-values and standard errors. Fits that are not tested need none."""

    @classmethod
    def of(cls, histogram: Histogram) -> "Fitter":
        return cls(histogram.sample, histogram.zeros, Assessor.of(histogram))

    @property
    def histogram(self) -> Histogram | None:
        return self.assessor.histogram

    @np.errstate(all="ignore")
    def fit(self, distribution: Family, rule: Rule, set_aside: float = 0, *, tested: bool = True) -> Fits:
        """Fit each sample. `set_aside` counts the flat pixels that were left out before."""
        flat = self.zeros + set_aside
        floor = distribution.floor(self.sample) if self.sample.n.any() else None
        sample = self.sample if floor is None else self.sample.beyond(floor)
        used = sample.with_zeros(self.zeros) if distribution.keeps_zeros else sample
        status = self._screen(distribution, sample, flat)
        fittable = status == "ok"
        params = estimate_rows(distribution, used, fittable, distribution.estimator)
        status[fittable] = outcome(distribution, params)[fittable]
        ok = status == "ok"
        params = {name: np.where(ok, value, np.nan) for name, value in params.items()}
        estimates = params | distribution.derived(params)

        misfit, p_value, units = np.full((3, len(sample)), np.nan)
        stderr = {name: np.full(len(sample), np.nan) for name in estimates}
        note = np.full(len(sample), "", object)
        if tested and ok.any():
            misfit[ok] = anderson_darling.misfit(distribution, sample.rows(ok), chosen(params, ok))
            if self.assessor.doubt:
                note[ok] = self.assessor.doubt
            else:
                found = self.assessor.evidence(distribution, sample, ok, chosen(params, ok), misfit[ok])
                p_value[ok], units[ok], note[ok] = found.p_value, found.units, found.note
                for name, error in found.stderr.items():
                    stderr[name][ok] = np.where(error > 0, error, np.nan)
        return Fits(
            distribution,
            labels=self.histogram.labels if self.histogram else [{}] * len(sample),
            sample=used,
            status=status,
            flat_fraction=flat / (flat + self.sample.n),
            params=estimates,
            stderr=stderr,
            misfit=misfit,
            p_value=p_value,
            accepted=rule.accepted(distribution, params, misfit, p_value),
            units=units,
            note=note.tolist(),
        )

    def _screen(self, distribution: Family, sample: Sample, flat: Array) -> Array:
        """Each row's status before any fit. Later causes take precedence."""
        status = np.full(len(sample), "ok", object)
        least, most = self.sample.extremes
        status[(least < distribution.support[0]) | (most > distribution.support[1])] = "outside_support"
        status[sample.n < max(8, 4 * len(distribution.estimated))] = "too_small"
        status[(most - least <= (self.histogram.noise if self.histogram else 0)) & (self.sample.n > 1)] = "constant"
        status[(self.sample.n == 0) & (flat > 0)] = "constant"
        status[self.sample.n + flat == 0] = "empty"
        return status
