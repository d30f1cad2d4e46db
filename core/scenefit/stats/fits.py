"""The result of fitting one distribution to a stack of samples, and the one place where it becomes a table."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from scenefit.stats import likelihood
from scenefit.stats.evidence import shortened
from scenefit.stats.family import Family
from scenefit.stats.parameters import Params
from scenefit.stats.sample import Sample
from scenefit.tables import Array, Labels, Table, from_rows

STATUS_NOTES = {
    "empty": "no value was selected",
    "constant": "the values are all the same",
    "mostly_flat": "over half of the values lie within the noise floor; select a textured region",
    "too_small": "there are too few values",
    "outside_support": "some values lie outside the model's support",
    "at_bound": "an estimate reached the end of its domain; if the values were rounded, state the step, or for a "
    "filter's responses use the noise floor (floor=True)",
    "no_solution": "the estimator has no solution",
}
"""By the statuses that fitting itself gives, why there are no estimates."""
ZEROS_SET_ASIDE = "exact zeros were set aside, since with them this family's likelihood has no maximum"


@dataclass(frozen=True, eq=False)
class Fits:
    """One distribution, fitted to each sample of a stack.

    Every array and list has one entry for each sample. NaN stands where no honest value exists.

    Attributes
    ----------
    distribution : Distribution
        The family that was fitted.
    labels : sequence of dict
        What tells each sample from the others, such as its direction.
    sample : Sample
        The values that the estimator used.
    status : ndarray of str
        ``"ok"``, or why there is no estimate.
    flat_fraction, floor_fraction : ndarray
        The share of the values that are exact zeros, and the share that lie within the noise floor.
    params, stderr : dict of ndarray
        The parameters and the quantities derived from them, and their standard errors.
    misfit : ndarray
        The Anderson-Darling statistic divided by the number of values.
    p_value : ndarray
        For the hypothesis that the family is the true one.
    accepted : list of bool or None
        The verdict. None is undecided.
    units : ndarray
        The effective number of independent draws, tiles or scenes behind the p-value and the standard errors.
    note : list of str
        Why something is missing or not accepted, and what was set aside.
    extra : dict of columns
        Further columns that an analysis wants in the table.
    """

    distribution: Family
    labels: Sequence[Labels]
    sample: Sample
    status: Array
    flat_fraction: Array
    floor_fraction: Array
    params: Params
    stderr: Params
    misfit: Array
    p_value: Array
    accepted: list[bool | None]
    units: Array
    note: list[str]
    extra: Table = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.status)

    @cached_property
    def ok(self) -> Array:
        """Which samples have estimates."""
        return self.status == "ok"

    @property
    def n(self) -> Array:
        """The number of values that the estimator used."""
        return np.rint(self.sample.n).astype(int)

    @property
    def a2(self) -> Array:
        """The Anderson-Darling statistic."""
        a2 = self.misfit * self.sample.n
        return shortened(a2) if self.sample.coarse else a2

    @cached_property
    def loglik(self) -> Array:
        """The log likelihood of the values that were used, in nats."""
        with np.errstate(all="ignore"):
            terms = likelihood.pointwise(self.distribution, self.sample, self.params)
            return np.where(self.ok, np.vecdot(terms, self.sample.weights), np.nan)


def fits_table(fits: Fits, taken: Collection[str] = ()) -> Table:
    """Lay fits out as rows of the table `fits`, one for each sample.

    A label gets a column of its own name. If a result has that name, as the Weibull's `scale` may, the label's column
    is `label_<name>`.

    Parameters
    ----------
    fits : Fits
        The fits.
    taken : collection of str
        Further names that labels must leave free, such as the parameters of other distributions in the same table.

    Returns
    -------
    dict of columns
    """
    results = _result_columns(fits)
    taken = {*taken, *results}
    return {label_column(name, taken): column for name, column in from_rows(fits.labels).items()} | results


def reported(distribution: Family) -> list[str]:
    """The names of a family's parameters, and of the quantities that it derives from them."""
    return [*distribution.parameters, *distribution.derived(dict.fromkeys(distribution.parameters, np.ones(0)))]


def label_column(name: str, taken: Collection[str]) -> str:
    """The column of the label `name`, in a table whose results have `taken` those names."""
    return f"label_{name}" if name in taken else name


def _result_columns(fits: Fits) -> Table:
    columns: Table = {
        "distribution": [fits.distribution.type] * len(fits),
        "estimator": [fits.distribution.estimator] * len(fits),
        "status": fits.status.tolist(),
        "n": fits.n,
        "flat_fraction": fits.flat_fraction,
        "floor_fraction": fits.floor_fraction,
    }
    for name, estimate in fits.params.items():
        columns[name] = estimate
        columns[f"{name}_se"] = fits.stderr[name]
    test: Table = {
        "a2": fits.a2,
        "misfit": fits.misfit,
        "p_value": fits.p_value,
        "accepted": fits.accepted,
        "units": fits.units,
        "note": fits.note,
    }
    return columns | test | fits.extra
