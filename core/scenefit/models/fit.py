"""`scenefit.fit`: one distribution, fitted to one array."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from scenefit.errors import SpecError
from scenefit.interfaces.distribution import Distribution
from scenefit.interfaces.validation import validate
from scenefit.models.arrays import fitter_for
from scenefit.stats.fits import Fits, reported
from scenefit.stats.fitting import Fitter
from scenefit.stats.parameters import Params
from scenefit.stats.verdict import Grounds, Rule
from scenefit.tables import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BOOTSTRAPPED = ("stderr", "p_value", "accepted", "note")
"""The attributes that wait for a bootstrap, where one is needed."""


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

    Notes
    -----
    After a search for a power law's x_min, `stderr`, `p_value`, `accepted` and `note` come from a bootstrap. It runs
    when one of them is first read, and printing the fit reads them.

    Examples
    --------
    >>> found = fit(np.random.default_rng(0).normal(10, 2, size=5000), "normal")
    >>> round(found.cdf(12), 2), found.sample(3, rng=0).shape, found.to_scipy().dist.name
    (0.84, (3,), 'norm')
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

    # What a fit keeps of its making. Neither is a field, so they take no part in comparing or listing fits.
    _source = None  # The stack that it came from, and its row there. A fit from a table has none.
    _pending = None  # The Fitter and the Rule, until the bootstrap has run.

    @classmethod
    def by(cls, fitter: Fitter, distribution: Distribution, rule: Rule) -> "Fit":
        """Fit and test one row of values, leaving any bootstrap until its results are read."""
        found = cls.of(fitter.fit(distribution, rule))
        is_independent = fitter.assessor.independent and not fitter.assessor.doubt
        if found.status == "ok" and distribution.needs_bootstrap and is_independent:
            state = vars(found)
            state |= {"units": float(found.n), "_pending": (fitter, rule)}
            for name in BOOTSTRAPPED:
                del state[name]
        return found

    @classmethod
    def of(cls, fits: Fits, row: int = 0) -> "Fit":
        """One of a stack of fits."""
        assert isinstance(fits.distribution, Distribution)
        params = {name: float(value[row]) for name, value in fits.params.items() if not np.isnan(value[row])}
        found = cls(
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
        vars(found)["_source"] = fits, row
        return found

    @classmethod
    def from_row(cls, distribution: Distribution, cells: Mapping[Any, Any]) -> "Fit":
        """From a row of the `fits` table."""
        row = {name: _plain_cell(cell) for name, cell in cells.items()}
        names = [name for name in reported(distribution) if row.get(name) is not None]
        params, stderr = {name: row[name] for name in names}, {name: row[f"{name}_se"] for name in names}
        rest = {name: row[name] for name in cls.__annotations__ if name in row and name != "distribution"}
        return cls(distribution, params=params, stderr=stderr, **rest)

    @cached_property
    def loglik(self) -> float | None:
        """The log likelihood of the `n` values, in nats. None for a failed fit.

        A value that is rounded, or lies within the noise floor, counts with the probability of its interval.
        """
        if self._source is None:
            return None
        fits, row = self._source
        return _plain_cell(fits.loglik[row])

    def pdf(self, x: ArrayLike) -> Any:
        """Give the fitted density. A model of the tails gives that among the tail's values.

        Parameters
        ----------
        x : array_like
            Any points.

        Returns
        -------
        float or ndarray
            Of the shape of `x`. For a discrete power law, the probability of the nearest whole number.

        Examples
        --------
        >>> found = fit(np.random.default_rng(0).exponential(size=5000), "weibull")
        >>> found.pdf([-1, 1, 2]).round(2)
        array([0.  , 0.36, 0.14])
        """
        points, p = np.asarray(x, float), self._estimates()
        flat, (low, high) = points.ravel(), self.distribution.support
        with np.errstate(all="ignore"):
            density = np.exp(self.distribution.logpdf(np.clip(flat, low, high), p))
        return _shaped_like(points, np.where((flat < low) | (flat > high) | np.isinf(flat), 0, density))

    def cdf(self, x: ArrayLike) -> Any:
        """Give the fitted probability of a value of at most `x`.

        Parameters
        ----------
        x : array_like
            Any points.

        Returns
        -------
        float or ndarray
            Of the shape of `x`.

        Examples
        --------
        >>> found = fit(np.random.default_rng(0).exponential(size=5000), "weibull")
        >>> found.cdf([-1, 1, np.inf]).round(2)
        array([0.  , 0.63, 1.  ])
        """
        points, p = np.asarray(x, float), self._estimates()
        flat = points.ravel()
        with np.errstate(all="ignore"):
            below = self.distribution.cdf(np.where(np.isfinite(flat), flat, 0), p)
        return _shaped_like(points, np.where(np.isinf(flat), flat > 0, below))

    def sample(self, size: int | Sequence[int] = 1, rng: np.random.Generator | int | None = None) -> Array:
        """Draw independent values from the fitted distribution.

        Parameters
        ----------
        size : int or tuple of int
            How many, or the shape of the result.
        rng : numpy.random.Generator or int, optional
            The source of randomness, or a seed.

        Returns
        -------
        ndarray

        Examples
        --------
        >>> found = fit(np.random.default_rng(0).normal(10, 2, size=5000), "normal")
        >>> round(float(found.sample((100, 100), rng=1).mean()))
        10
        """
        draws = self.distribution.sample(self._estimates(), int(np.prod(size)), np.random.default_rng(rng))
        return draws.reshape(size)

    def to_scipy(self) -> Any:
        """Give the fitted distribution as a frozen one of scipy.stats.

        Returns
        -------
        scipy.stats.rv_frozen

        Raises
        ------
        SpecError
            If SciPy has no such distribution, as for a mixture or a power law with two tails.

        Examples
        --------
        >>> fit(np.random.default_rng(0).laplace(size=5000), "symmetric_weibull").to_scipy().dist.name
        'gennorm'
        """
        frozen = self.distribution.to_scipy({name: float(value) for name, value in self._estimates().items()})
        if frozen is None:
            raise SpecError(f"SciPy has no counterpart of this {self.distribution.type}; use pdf, cdf and sample")
        return frozen

    def plot(self) -> "Figure":
        """Draw the values against the fitted density, and against the fitted quantiles, a journal's column wide.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> figure = fit(np.random.default_rng(0).laplace(size=5000), "normal").plot()
        >>> [ax.get_ylabel() for ax in figure.axes]
        ['density', 'observed quantile']
        """
        from scenefit.models.fit_figure import draw  # Here, since matplotlib is slow to import.

        p = self._estimates()
        if self._source is None:
            raise SpecError("this fit was read from a table, which lacks the values that a plot needs")
        fits, row = self._source
        return draw(self.distribution, p, fits.sample.rows(np.array([row])))

    def interval(self, name: str, level: float = 0.95) -> tuple[float, float] | None:
        """Give a confidence interval, by Student's t on the number of units; for a positive quantity, on its log.

        Parameters
        ----------
        name : str
            One of `params`.
        level : float
            The share of such intervals that should hold the true value.

        Returns
        -------
        (float, float) or None
            None where there is no standard error.

        Examples
        --------
        >>> low, high = fit(np.random.default_rng(0).normal(10, 2, size=5000), "normal").interval("sigma")
        >>> round(low, 2), round(high, 2)
        (1.95, 2.03)
        """
        value, error = self.params.get(name), self.stderr.get(name)
        if value is None or error is None or self.units is None:
            return None
        half = float(special.stdtrit(self.units - 1, (1 + level) / 2)) * error
        domain = self.distribution.parameters.get(name)
        if value <= 0 or (domain and domain.low < 0):
            return value - half, value + half
        factor = math.exp(min(half / value, 700))
        return value / factor, min(value * factor, domain.high if domain else math.inf)

    def _estimates(self) -> Params:
        if self.status != "ok":
            raise SpecError(f"this fit has no estimates, since its status is {self.status}: {self.note}")
        return {name: np.asarray(self.params[name]) for name in self.distribution.parameters}

    if not TYPE_CHECKING:  # Or a type checker would accept any attribute.

        def __getattr__(self, name):
            """Python calls this for an attribute that is not there, as those that wait for a bootstrap are not."""
            if name not in BOOTSTRAPPED or self._pending is None:
                raise AttributeError(f"a Fit has no attribute {name!r}", name=name, obj=self)
            vars(self).update(self._bootstrapped(*self._pending), _pending=None)
            return getattr(self, name)

    def _bootstrapped(self, fitter: Fitter, rule: Rule) -> dict[str, Any]:
        """The attributes in `BOOTSTRAPPED`. The seed is fixed, so that the same values give the same answer."""
        p = self._estimates()
        with np.errstate(all="ignore"):
            p_value, stderr = self.distribution.bootstrap(fitter.whole, p, np.random.default_rng(0))
        misfit, p_values, n = np.array([[self.misfit], [p_value], [self.n]], float)
        stacked = {name: value[None] for name, value in p.items()}
        grounds = Grounds(self.distribution, stacked, misfit, p_values, n, n / fitter.whole.n)
        (accepted,), (note,) = rule.judge(grounds)
        errors = {name: _plain_cell(stderr.get(name)) or None for name in self.params}
        return {"stderr": errors, "p_value": _plain_cell(p_value), "accepted": accepted, "note": note}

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
    distribution: Distribution | str | Mapping[str, Any] | object,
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
    distribution : str, dict, Distribution or scipy.stats.rv_continuous
        The family, as a spec would give it, or one of SciPy's such as ``scipy.stats.t``.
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
    return Fit.by(fitter_for(values, [model], mask, step, floor), model, Rule(alpha, reference_n))


def _shaped_like(points: Array, flat: Array) -> Any:
    """A function's `flat` values in the shape of its `points`: a float for one point, and NaN where the point is."""
    values = np.where(np.isnan(points), np.nan, flat.reshape(points.shape))
    return values if values.ndim else float(values)


def _plain_cell(cell: Any) -> Any:
    """Python's own types, with None for every kind of empty cell."""
    if isinstance(cell, np.generic):
        cell = cell.item()
    return cell if isinstance(cell, str | int | float) and cell == cell else None
