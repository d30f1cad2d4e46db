"""Whether a fitted model is accepted, and if not, why."""

from dataclasses import dataclass

import numpy as np

from scenefit.stats import anderson_darling
from scenefit.stats.family import Family
from scenefit.stats.parameters import Params, chosen
from scenefit.stats.sample import Sample
from scenefit.tables import Array

DEFAULT_CRITICAL_VALUE = 0.757
"""For a family with no published 5% point of A². It is the Weibull's, and those of most fitted families lie near."""


@dataclass(frozen=True)
class Grounds:
    """What a verdict rests on. Each array has one entry a row.

    Parameters
    ----------
    distribution : Distribution
        The family.
    params : dict of ndarray
        Its estimates.
    misfit, p_value : ndarray
        NaN where there is none.
    n : ndarray
        The number of values that the model covers.
    share : ndarray or float
        Their share of all the values: less than one for a model of the tails.
    independent : bool
        Whether the values are independent, unrounded draws, to which critical values of A² apply as they are.
    """

    distribution: Family
    params: Params
    misfit: Array
    p_value: Array
    n: Array
    share: Array | float = 1.0
    independent: bool = False


@dataclass(frozen=True)
class Rule:
    """When a model is accepted.

    Parameters
    ----------
    alpha : float
        The level of the test. By default, a model is accepted if the test does not reject it.
    reference_n : float, optional
        Instead, accept a model if this many independent values with the same misfit would not reject it. Otherwise it
        is rejected if the test rejects it, and undecided if not.
    """

    alpha: float = 0.05
    reference_n: float | None = None

    def misfit(self, distribution: Family, sample: Sample, params: Params) -> Array:
        """Measure the misfit on which this rule judges."""
        return anderson_darling.misfit(distribution, sample, params)

    @staticmethod
    def limit(distribution: Family) -> float:
        """Give the published value that A² must stay below at `reference_n`."""
        return distribution.paper_critical_value or DEFAULT_CRITICAL_VALUE

    def judge(self, grounds: Grounds) -> tuple[list[bool | None], list[str]]:
        """Give each row's verdict, with None for undecided, and the reason for each that is not accepted."""
        distribution = grounds.distribution
        if distribution.has_own_critical_value:
            rejected, why = self._over_own_critical_value(grounds), "A² is over the distribution's critical value"
        else:
            rejected, why = grounds.p_value < self.alpha, f"p < {self.alpha:g}"

        if self.reference_n is None:
            good, undecided = np.isfinite(grounds.p_value) & ~rejected, ""  # The lack of a p-value has its own note.
        else:
            good = self.near_enough(grounds)
            undecided = "misfit over limit"  # Most rows of a large study have one of these reasons, so they are brief.

        accepted: list[bool | None] = []
        reasons = []
        for is_good, is_rejected, misfit in zip(good.tolist(), rejected.tolist(), grounds.misfit.tolist(), strict=True):
            accepted.append(True if is_good else False if is_rejected else None)
            reasons.append("" if is_good or misfit != misfit else f"rejected: {why}" if is_rejected else undecided)
        return accepted, reasons

    def near_enough(self, grounds: Grounds) -> Array:
        """Find the rows whose misfit `reference_n` independent values would not expose."""
        assert self.reference_n is not None
        distribution, a2 = grounds.distribution, grounds.misfit * self.reference_n
        if distribution.paper_critical_value or not distribution.has_own_critical_value:
            return a2 < self.limit(distribution)
        good = np.zeros(a2.size, bool)
        for row in np.flatnonzero(np.isfinite(a2)):
            params = chosen(grounds.params, row)
            good[row] = a2[row] < distribution.critical_value(params, round(self.reference_n), self.alpha)
        return good

    def _over_own_critical_value(self, grounds: Grounds) -> Array:
        distribution, over = grounds.distribution, np.zeros(grounds.misfit.size, bool)
        for row in np.flatnonzero(np.isfinite(grounds.p_value)):
            params, n = chosen(grounds.params, row), round(grounds.n[row])
            if grounds.independent:
                a2 = grounds.misfit[row] * grounds.n[row]
            else:  # A critical value is for independent draws, so take the A² at which those have this p-value.
                a2 = distribution.null(params, n).critical_value(max(grounds.p_value[row], 1e-300))
            over[row] = a2 > distribution.critical_value(params, n, self.alpha)
        return over
