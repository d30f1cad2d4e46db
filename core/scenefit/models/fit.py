"""`scenefit.fit`: one distribution, fitted to one array."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from scenefit.errors import SpecError
from scenefit.interfaces.distribution import Distribution
from scenefit.interfaces.validation import validate
from scenefit.models.arrays import fitter_for
from scenefit.stats.fits import Fits, reported
from scenefit.stats.verdict import Rule


@dataclass(frozen=True)
class Fit:
    """A fitted distribution. A failed fit has no parameters, and None stands where no honest value exists.

    Attributes
    ----------
    distribution : Distribution
        The family, with the settings that were left to the data filled in.
    status : str
        "ok", or why there are no estimates.
    n : int
        The number of values that were used.
    flat_fraction, floor_fraction : float or None
        The share of the values that are exact zeros, and the share within the noise floor.
    params, stderr : dict
        The parameters and the quantities derived from them, and their standard errors.
    a2, misfit : float or None
        The Anderson-Darling statistic, and that over `n`.
    p_value : float or None
        For the hypothesis that the family is the true one.
    accepted : bool or None
        The verdict. None is undecided.
    units : float or None
        The effective number of independent draws or tiles behind the p-value and the standard errors.
    note : str
        Why something is missing or not accepted, and what was set aside.
    """

    distribution: Distribution
    status: str
    n: int
    flat_fraction: float | None
    params: dict[str, float]
    stderr: dict[str, float | None]
    a2: float | None
    misfit: float | None
    p_value: float | None
    accepted: bool | None
    units: float | None
    note: str
    floor_fraction: float | None = None

    @classmethod
    def of(cls, fits: Fits, row: int = 0) -> "Fit":
        """One of a stack of fits."""
        assert isinstance(fits.distribution, Distribution)
        params = {name: float(value[row]) for name, value in fits.params.items() if not np.isnan(value[row])}
        return cls(
            distribution=fits.distribution,
            status=fits.status[row],
            n=int(fits.n[row]),
            flat_fraction=_plain_cell(fits.flat_fraction[row]),
            params=params,
            stderr={name: _plain_cell(fits.stderr[name][row]) for name in params},
            a2=_plain_cell(fits.a2[row]),
            misfit=_plain_cell(fits.misfit[row]),
            p_value=_plain_cell(fits.p_value[row]),
            accepted=fits.accepted[row],
            units=_plain_cell(fits.units[row]),
            note=fits.note[row],
            floor_fraction=_plain_cell(fits.floor_fraction[row]),
        )

    @classmethod
    def from_row(cls, distribution: Distribution, cells: Mapping[Any, Any]) -> "Fit":
        """From a row of the `fits` table."""
        row = {name: _plain_cell(cell) for name, cell in cells.items()}
        names = [name for name in reported(distribution) if row.get(name) is not None]
        params, stderr = {name: row[name] for name in names}, {name: row[f"{name}_se"] for name in names}
        rest = {name: row[name] for name in cls.__annotations__ if name in row and name != "distribution"}
        return cls(distribution, params=params, stderr=stderr, **rest)

    def interval(self, name: str, level: float = 0.95) -> tuple[float, float] | None:
        """A confidence interval by Student's t on the number of units; for a positive quantity, on its log."""
        value, error = self.params.get(name), self.stderr.get(name)
        if value is None or error is None or self.units is None:
            return None
        half = float(special.stdtrit(self.units - 1, (1 + level) / 2)) * error
        domain = self.distribution.parameters.get(name)
        if value <= 0 or (domain and domain.low < 0):
            return value - half, value + half
        factor = math.exp(min(half / value, 700))
        return value / factor, min(value * factor, domain.high if domain else math.inf)

    def __str__(self) -> str:
        lines = [f"{self.distribution.type} by {self.distribution.estimator}, n = {self.n:,}: {self.status}"]
        for name, value in self.params.items():
            lines.append(f"  {name} = {value:.5g}" + (f" ± {error:.2g}" if (error := self.stderr[name]) else ""))
        if self.flat_fraction:
            lines.append(f"  {self.flat_fraction:.1%} of the values are exact zeros")
        if self.misfit is not None:
            p_value = "none" if self.p_value is None else f"{self.p_value:.3g}"
            verdict = {True: "accepted", False: "not accepted", None: "undecided"}[self.accepted]
            lines.append(f"  misfit = {self.misfit:.3g}, p = {p_value}: {verdict}")
        return "\n".join([*lines, f"  {self.note}"] if self.note else lines)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def fit(
    values: ArrayLike,
    distribution: Distribution | str | dict[str, Any],
    mask: ArrayLike | None = None,
    step: float | None = None,
    *,
    alpha: float = 0.05,
    reference_n: float | None = None,
    floor: bool = False,
) -> Fit:
    """Fit a distribution to independent draws or to a map, and test it.

    Parameters
    ----------
    values : array_like
        Independent draws in one dimension, or a map in two, whose neighbouring values may be correlated. Values that
        are not finite are left out. Exact zeros count, unless the family's likelihood then has no maximum.
    distribution : Distribution, str or dict
        The family, as a spec would give it.
    mask : array_like of bool, optional
        The values that count.
    step : float, optional
        The step that the values were rounded to, so that each stands for an interval. It is 1 for integers.
    alpha : float
        The level of the test.
    reference_n : float, optional
        Accept the model if this many independent values would not reject it. By default, if p ≥ `alpha`.
    floor : bool
        Whether values below a tenth of the mean absolute value count as one interval, as suits a filter's responses.
        Integers are then taken as they are, and not as rounded.

    Returns
    -------
    Fit

    Examples
    --------
    >>> draws = np.random.default_rng(0).laplace(size=10_000)
    >>> found = fit(draws, {"type": "symmetric_weibull", "fixed": {"mu": 0}})
    >>> round(found.params["gamma"], 1), found.accepted
    (1.0, True)
    """
    model = validate(Distribution, distribution)
    if not (0 < alpha < 1 and (reference_n is None or 0 < reference_n < math.inf)):
        raise SpecError("alpha must lie between 0 and 1, and reference_n must be positive")
    return Fit.of(fitter_for(values, [model], mask, step, floor).fit(model, Rule(alpha, reference_n)))


def _plain_cell(cell: Any) -> Any:
    """Python's own types, with None for every kind of empty cell."""
    if isinstance(cell, np.generic):
        cell = cell.item()
    return cell if isinstance(cell, str | int | float) and cell == cell else None
