"""Fits distributions to a stack of samples, and judges the fits."""

from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from scenefit.interfaces.distribution import Distribution
from scenefit.stats import anderson_darling, dependent, independent, likelihood
from scenefit.stats.dependent import Split
from scenefit.stats.evidence import Evidence
from scenefit.stats.histogram import Histogram
from scenefit.stats.likelihood import Model
from scenefit.stats.parameters import Params, chosen
from scenefit.stats.sample import Sample
from scenefit.tables import Array, Table

DEFAULT_CRITICAL_VALUE = 0.757
TOO_FEW = "no standard errors: this estimator needs more values before they can be trusted"


@dataclass(frozen=True)
class Rule:
    """When a model is accepted: if p ≥ `alpha` or, given a `reference_n`, if that many values would not reject it."""

    alpha: float = 0.05
    reference_n: float | None = None

    @staticmethod
    def limit(distribution: Distribution) -> float:
        """What A² must stay below at `reference_n`."""
        return distribution.paper_critical_value or DEFAULT_CRITICAL_VALUE

    def accepted(self, distribution: Distribution, params: Params, misfit: Array, p_value: Array) -> list[bool | None]:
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
    histogram: Histogram | None
    """The same values by unit. Independent draws need it only for an estimator other than maximum likelihood."""
    independent: bool = False
    doubt: str = ""
    """Why no p-value or standard error would be honest, if the caller knows of a reason."""
    _whole: Split | None = field(default=None, init=False)

    @classmethod
    def of(cls, histogram: Histogram) -> "Fitter":
        few = histogram.units.counts.shape[2] < dependent.FEWEST_UNITS
        doubt = dependent.too_few(histogram.units) if few else ""
        return cls(histogram.sample, histogram.zeros, histogram, doubt=doubt)

    @np.errstate(all="ignore")
    def fit(self, distribution: Distribution, rule: Rule, set_aside: float = 0, *, tested: bool = True) -> Table:
        """A row of the `fits` table for each sample. `set_aside` counts the flat pixels that were left out before."""
        flat = self.zeros + set_aside
        floor = distribution.floor(self.sample) if self.sample.n.any() else None
        sample = self.sample if floor is None else self.sample.beyond(floor)
        used = sample.with_zeros(self.zeros) if distribution.keeps_zeros else sample
        status = self._screen(distribution, sample, flat)
        fittable = status == "ok"
        params = _estimate(distribution, used, fittable, distribution.estimator)
        status[fittable] = _outcome(distribution, params)[fittable]
        ok = status == "ok"
        params = {name: np.where(ok, value, np.nan) for name, value in params.items()}
        estimates = params | distribution.derived(params)

        misfit, p_value, units = np.full((3, len(sample)), np.nan)
        stderr = {name: np.full(len(sample), np.nan) for name in estimates}
        note = np.full(len(sample), "", object)
        if tested and ok.any():
            misfit[ok] = anderson_darling.misfit(distribution, sample.rows(ok), chosen(params, ok))
            if self.doubt:
                note[ok] = self.doubt
            else:
                found = self._evidence(distribution, sample, ok, chosen(params, ok), misfit[ok])
                p_value[ok], units[ok], note[ok] = found.p_value, found.units, found.note
                for name, error in found.stderr.items():
                    stderr[name][ok] = np.where(error > 0, error, np.nan)
        table: Table = {
            "distribution": [distribution.type] * len(sample),
            "estimator": [distribution.estimator] * len(sample),
            "status": status.tolist(),
            "n": np.rint(used.n).astype(int),
            "flat_fraction": flat / (flat + self.sample.n),
        }
        for name, value in estimates.items():
            table |= {name: value, f"{name}_se": stderr[name]}
        accepted = rule.accepted(distribution, params, misfit, p_value)
        judged: Table = {"a2": misfit * used.n, "misfit": misfit, "p_value": p_value, "accepted": accepted}
        return table | judged | {"units": units, "note": note.tolist()}

    def _screen(self, distribution: Distribution, sample: Sample, flat: Array) -> Array:
        """Each row's status before any fit. Later causes take precedence."""
        status = np.full(len(sample), "ok", object)
        least, most = self.sample.extremes
        status[(least < distribution.support[0]) | (most > distribution.support[1])] = "outside_support"
        status[sample.n < max(8, 4 * len(distribution.estimated))] = "too_small"
        status[(most - least <= (self.histogram.noise if self.histogram else 0)) & (self.sample.n > 1)] = "constant"
        status[(self.sample.n == 0) & (flat > 0)] = "constant"
        status[self.sample.n + flat == 0] = "empty"
        return status

    def _evidence(
        self, distribution: Distribution, whole: Sample, ok: Array, params: Params, misfit: Array
    ) -> Evidence:
        sample = whole.rows(ok)
        model = family = Model.on(sample, distribution, params)
        by_likelihood = distribution.estimator == "ml"
        if not by_likelihood:  # A² has no usable null at any other estimate, so the family is tested at this one.
            family = replace(model, params=_best_of_family(distribution, sample))
            misfit = anderson_darling.misfit(distribution, sample, family.params)
        held = _cusps(model)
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
        if sample.floor is not None:
            return Split.of(histogram, sample if sample.coarse else histogram.sample.beyond(sample.floor))
        self._whole = self._whole or Split.of(histogram, histogram.sample)
        return self._whole


def _estimate(distribution: Distribution, sample: Sample, rows: Array, estimator: str) -> Params:
    """Estimates for the chosen `rows`, and NaN for the others."""
    params = {name: np.full(len(sample), np.nan) for name in distribution.parameters}
    if rows.any():
        sample = sample.rows(rows)
        estimate = distribution.estimate if estimator == distribution.estimator else distribution.maximum_likelihood
        found = estimate(sample)
        if sample.rounded and estimator == "ml":  # That took intervals for points, so it is only a start.
            usable = _outcome(distribution, found) == "ok"
            start = {
                name: np.where(usable, found[name], domain.initial(sample))
                for name, domain in distribution.parameters.items()
            }
            found = likelihood.maximise(distribution, sample, start)
        for name in params:
            params[name][rows] = found[name]
    return params


def _outcome(distribution: Distribution, params: Params) -> Array:
    bound, missing = np.zeros((2, len(next(iter(params.values())))), bool)
    for name, domain in distribution.parameters.items():
        bound = bound | (params[name] <= domain.low) | (params[name] >= domain.high)
        missing = missing | np.isnan(params[name])
    status = np.full(len(bound), "ok", object)
    status[missing] = "no_solution"
    status[bound] = "at_bound"
    return status


def _best_of_family(distribution: Distribution, sample: Sample) -> Params:
    """The maximum likelihood estimates, and NaN where they fail."""
    best = _estimate(distribution, sample, np.ones(len(sample), bool), "ml")
    failed = _outcome(distribution, best) != "ok"
    return {name: np.where(failed, np.nan, value) for name, value in best.items()}


def _cusps(model: Model) -> Array:
    """For each row, the free parameters in which the likelihood has a cusp."""
    irregular, smooth = model.distribution.irregular(model.params), np.zeros(len(model.free), bool)
    return np.column_stack([irregular.get(name, smooth) for name in model.distribution.estimated]) & model.free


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
