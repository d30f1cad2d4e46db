"""Chooses the route to a fit's p-value and standard errors: that for independent draws, or that for units."""

from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from scenefit.stats import anderson_darling, dependent, independent, likelihood, support_ends
from scenefit.stats.estimation import best_of_family
from scenefit.stats.evidence import Evidence
from scenefit.stats.family import Family
from scenefit.stats.gaps import Noise
from scenefit.stats.histogram import Histogram
from scenefit.stats.likelihood import Model
from scenefit.stats.parameters import Params
from scenefit.stats.sample import Sample
from scenefit.stats.split import CELLS, Split
from scenefit.tables import Array

TOO_FEW = "no standard errors: this estimator needs more values before they can be trusted"
UNTESTABLE = "no p-value: the family has no testable maximum likelihood fit to these values"
SEARCHED = (
    "no p-value or standard errors: those that allow for the search need independent draws; give x_min or "
    "tail_quantile to have them"
)
UNSTABLE = "no standard errors: the estimate fails when some of the values are left out"


@dataclass
class Assessor:
    """Gives p-values and standard errors for fits to one stack. What all distributions share is worked out once.

    Parameters
    ----------
    histogram : Histogram or None
        The values by unit. Independent draws need it only for an estimator other than maximum likelihood.
    independent : bool
        Whether the values are independent draws.
    doubt : str
        Why no p-value or standard error would be honest, if the caller knows of a reason.
    """

    histogram: Histogram | None
    independent: bool = False
    doubt: str = ""
    _splits: dict[tuple[bytes, int], Split] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, histogram: Histogram) -> "Assessor":
        """For correlated values, which `histogram` counts by tile or scene."""
        few = histogram.units.counts.shape[2] < dependent.FEWEST_UNITS
        return cls(histogram, doubt=dependent.too_few(histogram.units.layout) if few else "")

    def evidence(self, distribution: Family, whole: Sample, ok: Array, params: Params, misfit: Array) -> Evidence:
        """Test a distribution, and give the standard errors of its estimates.

        Parameters
        ----------
        distribution : Distribution
            The family, with its estimator.
        whole : Sample
            The values that it describes, in every row of the stack.
        ok : ndarray of bool
            The rows that have estimates. `params`, `misfit` and the result have these rows only.
        params : dict of ndarray
            The estimates.
        misfit : ndarray
            A²/n at those.
        """
        sample = whole.rows(ok)
        if distribution.needs_bootstrap:
            nothing = np.full(len(sample), np.nan)
            return Evidence(nothing, {}, nothing, ["" if self.independent else SEARCHED] * len(sample))
        estimate = Model.on(sample, distribution, params)
        cusps = likelihood.cusps(estimate, sample)
        pins = support_ends.pinned(estimate, sample)
        differentiable = replace(estimate, free=estimate.free & ~cusps & ~pins.any(axis=0))
        by_likelihood = distribution.estimator == "ml"
        # A² has no usable null distribution at any other estimate, so the family is tested at its likeliest.
        likeliest = estimate if by_likelihood else replace(estimate, params=best_of_family(distribution, sample))
        if sample.rounded:
            likeliest = replace(likeliest, free=likeliest.free & ~support_ends.cornered(likeliest, sample))

        if self.independent:
            if by_likelihood:
                stderr = independent.stderr(differentiable, sample)
                if support_ends.has_moving_end(differentiable):
                    stderr = support_ends.at_least_expected(stderr, differentiable, sample.n[0])
                if pins.any():
                    stderr = support_ends.with_errors_of_ends(stderr, estimate, pins, sample.n[0])
            else:  # The draws were dealt at random into units.
                misfit = anderson_darling.misfit(distribution, sample, likeliest.params)
                stderr, _ = dependent.standard_errors(self._split(whole, ok), self._jackknife(ok, estimate))
            found = Evidence(independent.p_value(likeliest, sample, misfit), stderr, sample.n, [""])
        else:
            split = self._split(whole, ok)
            replicates = dependent.sandwich(split, differentiable) if by_likelihood else self._jackknife(ok, estimate)
            found = _noting_pins(dependent.evidence(split, likeliest, replicates), distribution.estimated, pins)

        if (few := sample.n < distribution.fewest_for_errors(params)).any():
            found = _without_errors(found, few)
        return _explained(found, distribution.estimated, cusps)

    def noise(self, whole: Sample, rows: Array, cells: int) -> Noise:
        """How means over the chosen `rows` of a sample would vary, for comparing models in so many `cells`."""
        if self.independent or self.doubt:
            return Noise(whole.rows(rows).condensed, None, np.full(np.count_nonzero(rows), self.doubt, object))
        split = self._split(whole, rows, cells)
        return Noise(split.cells, split, dependent.doubts(split))

    def _jackknife(self, rows: Array, estimate: Model) -> Params:
        assert self.histogram is not None
        return dependent.jackknife(self.histogram, rows, estimate)

    def _split(self, sample: Sample, rows: Array, cells: int = CELLS) -> Split:
        """The chosen `rows` of `sample` by unit. It may hold raw values, so they are found again in the histogram."""
        histogram, tail_start = self.histogram, sample.tail_start
        assert histogram is not None
        zeros_count = (histogram.zeros > 0) & (sample.n > histogram.sample.n + histogram.zeros / 2)
        # Models of the same values share one split.
        key = (zeros_count if tail_start is None else tail_start).tobytes(), cells
        if key not in self._splits:
            self._splits[key] = Split.of(histogram, _in_bins_of(histogram, sample), zeros_count, cells)
        return self._splits[key].rows(rows)


def _in_bins_of(histogram: Histogram, sample: Sample) -> Sample:
    """The histogram's own bins, with the noise floor or the tails of `sample`. As a rule it is just that already."""
    is_tail = sample.tail_start is not None
    if sample.edges is histogram.sample.edges and (is_tail or sample.weights is histogram.counts):
        return sample
    binned = replace(histogram.sample, noise_floor=sample.noise_floor)
    return binned if sample.tail_start is None else binned.beyond(sample.tail_start)


def _without_errors(found: Evidence, rows: Array) -> Evidence:
    stderr = {name: np.where(rows, np.nan, error) for name, error in found.stderr.items()}
    notes = [TOO_FEW if few and not note else note for note, few in zip(found.note, rows.tolist(), strict=True)]
    return replace(found, stderr=stderr, note=notes)


def _noting_pins(found: Evidence, names: list[str], pins: Array) -> Evidence:
    """With a note in every row where the most extreme of some correlated values alone decides a parameter."""
    notes = list(found.note)
    for row in np.flatnonzero(pins.any(axis=(0, 2))):
        without = [name for name in names if not found.stderr[name][row] > 0]
        if without and not notes[row]:
            notes[row] = f"no standard error for {', '.join(without)}: the most extreme value alone decides it"
    return replace(found, note=notes)


def _explained(found: Evidence, names: list[str], cusps: Array) -> Evidence:
    """With a note in every row that lacks a p-value or a standard error."""
    untested = np.isnan(found.p_value)
    lacks_error = np.isnan(sum(found.stderr.values(), np.zeros(len(cusps))))
    notes = list(found.note)
    for row in np.flatnonzero(untested | lacks_error | cusps.any(axis=1)):
        at_cusp = f"no standard error for {', '.join(compress(names, cusps[row]))}: the likelihood has a cusp"
        notes[row] = notes[row] or (UNTESTABLE if untested[row] else UNSTABLE if lacks_error[row] else at_cusp)
    return replace(found, note=notes)
