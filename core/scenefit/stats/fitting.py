"""Fits distributions to a stack of samples, and judges the fits."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from scenefit.stats import estimation, likelihood
from scenefit.stats.assessment import Assessor
from scenefit.stats.family import Family
from scenefit.stats.fits import STATUS_NOTES, ZEROS_SET_ASIDE, Fits
from scenefit.stats.histogram import Histogram
from scenefit.stats.parameters import Location, Params, TailStart, as_columns, chosen, covered, names_of
from scenefit.stats.sample import Sample
from scenefit.stats.verdict import Grounds, Rule
from scenefit.tables import Array

__all__ = ["Fitter", "Refusal", "Rule"]

FEWEST_VALUES = 8
FEWEST_A_PARAMETER = 4
MOST_WITHIN_FLOOR = 0.5
"""With more of the values within the noise floor, an estimate says more about the floor than about them."""


class Refusal(Protocol):
    """A reason, known before any fit, why values must give no estimate. An `Obstacle` is one."""

    @property
    def status(self) -> str: ...

    @property
    def note(self) -> str: ...


@dataclass
class Fitter:
    """Values to fit distributions to. What does not depend on the distribution is worked out once.

    Parameters
    ----------
    sample : Sample
        The values other than exact zeros, with their noise floor if they have one.
    zeros : ndarray
        Each row's number of exact zeros.
    assessor : Assessor, optional
        The source of p-values and standard errors. Fits that are not tested need none.
    refusal : Obstacle, optional
        Why the values must give no estimate.

    Examples
    --------
    >>> from scenefit_builtins.distributions import Normal
    >>> fitter = Fitter(Sample.of([np.arange(1, 10), np.arange(11, 20)]), zeros=np.array([1, 0]))
    >>> fitter.fit(Normal(), Rule(), tested=False).params["mu"]
    array([ 4.5, 15. ])
    """

    sample: Sample
    zeros: Array
    assessor: Assessor = field(default_factory=lambda: Assessor(None))
    refusal: Refusal | None = None

    @classmethod
    def of(cls, histogram: Histogram, refusal: Refusal | None = None) -> "Fitter":
        """Prepare to fit correlated values, which `histogram` counts by tile or by scene."""
        sample = histogram.sample
        if histogram.noise_floor > 0:
            sample = replace(sample, noise_floor=np.full(len(sample), histogram.noise_floor))
        return cls(sample, histogram.zeros, Assessor.of(histogram), refusal)

    @property
    def histogram(self) -> Histogram | None:
        """The same values by unit."""
        return self.assessor.histogram

    @cached_property
    def whole(self) -> Sample:
        """All the values, exact zeros included."""
        return self.sample.with_zeros(self.zeros)

    @np.errstate(all="ignore")
    def fit(self, distribution: Family, rule: Rule, *, tested: bool = True) -> Fits:
        """Fit a distribution to each row.

        Parameters
        ----------
        distribution : Distribution
            The family, with its estimator.
        rule : Rule
            When a model is accepted.
        tested : bool
            Whether to find the misfit, the p-value, the verdict and the standard errors.

        Returns
        -------
        Fits
        """
        distribution = distribution.adapted(self.whole)
        by_likelihood = distribution.estimator == "ml"

        # Exact zeros count, unless the likelihood then has no maximum. That is known beforehand, or shows in the fit.
        unbounded = self._known_to_be_unbounded(distribution)
        used, status, params = self._estimate(distribution, unbounded & by_likelihood)
        if by_likelihood and (spoilt := self._spoilt_by_zeros(distribution, status, params) & ~unbounded).any():
            retried = self._estimate(distribution, unbounded | spoilt)
            if (cured := spoilt & ((retried[1] == "ok") | (status == "ok"))).any():
                unbounded = unbounded | cured
                used, status, params = retried if (cured == spoilt).all() else self._estimate(distribution, unbounded)

        ok, rows = status == "ok", len(status)
        notes = self._notes(distribution, status, params, unbounded & by_likelihood)
        if not ok.all():
            params = {name: np.where(ok, value, np.nan) for name, value in params.items()}
        estimates = params | distribution.derived(params)
        misfit, p_value, units = np.full((3, rows), np.nan)
        fits = Fits(
            distribution,
            labels=self.histogram.labels if self.histogram else [{}] * rows,
            sample=used,
            status=status,
            flat_fraction=self.zeros / self.whole.n,
            floor_fraction=self.whole.n_censored / self.whole.n,
            params=estimates,
            stderr=dict(zip(estimates, np.full((len(estimates), rows), np.nan), strict=True)),
            misfit=misfit,
            p_value=p_value,
            accepted=[None] * rows,
            units=units,
            note=notes,
        )
        if not (tested and ok.any()):
            return fits
        # Every test is of the family at its maximum likelihood fit, so it takes the values that this fit would.
        return self._tested(fits, used if by_likelihood else self._values(distribution, unbounded), rule)

    def _values(self, distribution: Family, without_zeros: Array) -> Sample:
        """The values that a distribution is fitted to. `without_zeros` marks the rows that lose their exact zeros."""
        if not without_zeros.any():
            sample = self.whole
        elif (without_zeros == (self.zeros > 0)).all():
            sample = self.sample
        else:
            sample = self.sample.with_zeros(np.where(without_zeros, 0, self.zeros))
        return covered(distribution.parameters, sample)

    def _estimate(self, distribution: Family, without_zeros: Array) -> tuple[Sample, Array, Params]:
        """The values that are used, each row's status, and the estimates."""
        sample = self._values(distribution, without_zeros)
        status = self._screen(distribution, sample)
        fittable = status == "ok"
        params = estimation.estimate(distribution, sample, fittable)
        status[fittable] = estimation.outcome(distribution, params)[fittable]
        return sample, status, params

    def _screen(self, distribution: Family, sample: Sample) -> Array:
        """Each row's status before any fit."""
        status = self._status_of_values.copy()
        (least, greatest), (low, high) = self.whole.extremes, distribution.support
        usable = status == "ok"
        status[usable & ((least < low) | (greatest > high))] = "outside_support"
        fewest = max(FEWEST_VALUES, FEWEST_A_PARAMETER * len(distribution.estimated))
        status[usable & (sample.n < fewest)] = "too_small"
        return status

    @cached_property
    def _status_of_values(self) -> Array:
        """Why no distribution at all can be fitted to a row. Later causes take precedence."""
        whole, status = self.whole, np.full(len(self.sample), "ok", object)
        status[whole.n_censored > MOST_WITHIN_FLOOR * whole.n] = "mostly_flat"
        least, greatest = whole.extremes
        rounding_noise = self.histogram.noise if self.histogram else 0
        status[(greatest - least <= rounding_noise) & (whole.n > 1)] = "constant"
        status[whole.n == 0] = "empty"
        if self.refusal:
            status[:] = self.refusal.status
        return status

    @cached_property
    def _has_bare_zeros(self) -> Array:
        """The rows with exact zeros that no noise floor hides."""
        return (self.zeros > 0) & (self.whole.noise_floor == 0)

    def _known_to_be_unbounded(self, distribution: Family) -> Array:
        """The rows whose exact zeros lie where this family can make its density as high as it likes."""
        if not (distribution.unbounded_at_zero and self._has_bare_zeros.any()):
            return np.zeros(len(self.sample), bool)
        # Zeros at one end of the values, as black is among luminances, are far from a peak that is free to move.
        least, greatest = self.sample.extremes
        peak_at_zero = (distribution.support[0] == 0) | ((least < 0) & (greatest > 0))
        return self._has_bare_zeros & peak_at_zero

    def _spoilt_by_zeros(self, distribution: Family, status: Array, params: Params) -> Array:
        """The rows in which a fit that counted exact zeros failed, or ran off to put a spike on them."""
        if not self._has_bare_zeros.any():
            return self._has_bare_zeros
        spoilt = (status == "at_bound") | (status == "no_solution")
        if self.sample.coarse and names_of(Location, distribution.parameters):
            # Black is one of a picture's levels. A centre that leaves it out is wrong, so the fit had better fail.
            spoilt &= self.sample.extremes[0] < 0
        if not names_of(TailStart, distribution.parameters):
            peak = np.zeros(len(status))
            height = distribution.logpdf(peak[:, None], as_columns(params))[:, 0]
            for name in names_of(Location, distribution.parameters)[:1]:
                # A search may stop just short of the zeros, where no other value is nearer to them.
                nearest = np.where(self.sample.weights > 0, np.abs(self.sample.values), np.inf).min(axis=1)
                peak = np.where(np.abs(params[name]) < nearest, params[name], 0)
            spike = ~np.isfinite(height) | likelihood.has_cusp(distribution, params, peak, self.sample.spread)
            spoilt |= spike & (status == "ok")
        return spoilt & self._has_bare_zeros

    def _notes(self, distribution: Family, status: Array, params: Params, without_zeros: Array) -> list[str]:
        if self.refusal:
            return [self.refusal.note] * len(status)
        notes = [STATUS_NOTES.get(each, "") for each in status.tolist()]
        for row in np.flatnonzero((status == "at_bound") | (status == "no_solution")):
            notes[row] = distribution.why_unfitted(chosen(params, row)) or notes[row]
        for row in np.flatnonzero(without_zeros):
            notes[row] = _joined(notes[row], ZEROS_SET_ASIDE)
        return notes

    def _tested(self, fits: Fits, sample: Sample, rule: Rule) -> Fits:
        """Fill in the misfit, the p-value, the standard errors and the verdict."""
        distribution, ok = fits.distribution, fits.ok
        params = {name: fits.params[name] for name in distribution.parameters}
        doubts = np.full(len(fits), "", object)

        fits.misfit[ok] = rule.misfit(distribution, sample.rows(ok), chosen(params, ok))
        if self.assessor.doubt:
            doubts[ok] = self.assessor.doubt
        else:
            found = self.assessor.evidence(distribution, sample, ok, chosen(params, ok), fits.misfit[ok])
            fits.p_value[ok], fits.units[ok], doubts[ok] = found.p_value, found.units, found.note
            for name, error in found.stderr.items():
                fits.stderr[name][ok] = np.where(error > 0, error, np.nan)

        independent = self.assessor.independent and not sample.rounded
        tested = Grounds(
            distribution, params, fits.misfit, fits.p_value, sample.n, sample.n / self.whole.n, independent
        )
        accepted, reasons = rule.judge(tested)
        return replace(fits, accepted=accepted, note=list(map(_joined, reasons, doubts.tolist(), fits.note)))


def _joined(*notes: str) -> str:
    return "; ".join(filter(None, notes))
