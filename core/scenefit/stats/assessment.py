"""Chooses the route to a fit's p-value and standard errors."""

from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from scenefit.stats import anderson_darling, dependent, independent, likelihood
from scenefit.stats.dependent import Split
from scenefit.stats.estimation import best_of_family
from scenefit.stats.evidence import Evidence
from scenefit.stats.family import Family
from scenefit.stats.histogram import Histogram
from scenefit.stats.likelihood import Model
from scenefit.stats.parameters import Params
from scenefit.stats.sample import Sample
from scenefit.tables import Array

TOO_FEW = "no standard errors: this estimator needs more values before they can be trusted"


@dataclass
class Assessor:
    """Gives p-values and standard errors for fits to one stack. What all distributions share is worked out once."""

    histogram: Histogram | None
    """The values by unit. Independent draws need it only for an estimator other than maximum likelihood."""
    independent: bool = False
    doubt: str = ""
    """Why no p-value or standard error would be honest, if the caller knows of a reason."""
    _wholes: dict[bool, Split] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, histogram: Histogram) -> "Assessor":
        """For correlated values, which `histogram` counts by tile or scene."""
        few = histogram.units.counts.shape[2] < dependent.FEWEST_UNITS
        return cls(histogram, doubt=dependent.too_few(histogram.units) if few else "")

    def evidence(self, distribution: Family, whole: Sample, ok: Array, params: Params, misfit: Array) -> Evidence:
        sample = whole.rows(ok)
        model = family = Model.on(sample, distribution, params)
        by_likelihood = distribution.estimator == "ml"
        if not by_likelihood:  # A² has no usable null at any other estimate, so the family is tested at this one.
            family = replace(model, params=best_of_family(distribution, sample))
            misfit = anderson_darling.misfit(distribution, sample, family.params)
        held = likelihood.cusps(model, sample)
        smooth = replace(model, free=model.free & ~held)

        if self.independent and by_likelihood:
            found = Evidence(misfit, independent.stderr(smooth, sample), sample.n, [""])
        else:
            assert self.histogram is not None
            split = self._split(self.histogram, whole).rows(ok)
            if by_likelihood:
                parts = dependent.sandwich(split, smooth)
            else:
                parts = dependent.jackknife(self.histogram, ok, model)
            found = dependent.evidence(split, family, parts, dependent.too_few(self.histogram.units))
        if self.independent:
            p_value = independent.p_value(family, sample, misfit) if np.isfinite(misfit[0]) else misfit
            found = replace(found, p_value=p_value, units=sample.n, note=[""])
        if (few := sample.n < distribution.fewest_for_errors(params)).any():
            found = _without_errors(found, few)
        return _explained(found, distribution.estimated, held)

    def _split(self, histogram: Histogram, sample: Sample) -> Split:
        if sample.tail_start is not None:
            return Split.of(histogram, histogram.sample.beyond(sample.tail_start))
        counts_zeros = sample.noise_floor is not None and bool(histogram.zeros.any())
        if counts_zeros not in self._wholes:
            self._wholes[counts_zeros] = Split.of(histogram, replace(histogram.sample, noise_floor=sample.noise_floor))
        return self._wholes[counts_zeros]


def _without_errors(found: Evidence, rows: Array) -> Evidence:
    stderr = {name: np.where(rows, np.nan, error) for name, error in found.stderr.items()}
    notes = [TOO_FEW if few and not note else note for note, few in zip(found.note, rows.tolist(), strict=True)]
    return replace(found, stderr=stderr, note=notes)


def _explained(found: Evidence, names: list[str], cusps: Array) -> Evidence:
    """With a note in every row that lacks a p-value or a standard error."""
    gaps = np.isnan(sum(found.stderr.values(), np.zeros(len(cusps)))).tolist()
    rows = zip(found.note, np.isnan(found.p_value).tolist(), gaps, cusps.tolist(), strict=True)
    notes = [note or _note(untested, gap, list(compress(names, held))) for note, untested, gap, held in rows]
    return replace(found, note=notes)


def _note(untested: bool, incomplete: bool, names: list[str]) -> str:
    if untested:
        return "no p-value: the family has no testable maximum likelihood fit to these values"
    if incomplete:
        return "no standard errors: the estimate fails when some of the values are left out"
    return f"no standard error for {', '.join(names)}: the likelihood has a cusp" if names else ""
