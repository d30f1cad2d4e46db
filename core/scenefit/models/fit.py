"""`scenefit.fit`: one distribution, fitted to one array."""

import contextlib
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import TypeAdapter, ValidationError
from scipy import special

from scenefit.errors import SpecError
from scenefit.interfaces.distribution import Distribution
from scenefit.scene import MAX_PIXELS
from scenefit.stats.assessment import Assessor
from scenefit.stats.fits import Fits
from scenefit.stats.fitting import Fitter, Rule
from scenefit.stats.histogram import Histogram
from scenefit.stats.independent import serially_correlated
from scenefit.stats.parameters import Location
from scenefit.stats.sample import Sample
from scenefit.tables import Array

JACKKNIFE_GROUPS = 64
MOST_SORTED = 150_000
FLATTENED = (
    "neighbouring values are correlated, so no p-value or standard errors; if this is a flattened map, pass the map"
)
_SLOT = TypeAdapter(Distribution)


@dataclass(frozen=True)
class Fit:
    """A fitted distribution. A failed fit has no parameters; None stands where no honest value exists."""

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
    """The effective number of independent draws or tiles behind the p-value and the standard errors."""
    note: str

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
        )

    @classmethod
    def from_row(cls, distribution: Distribution, cells: Mapping[Any, Any]) -> "Fit":
        """From a row of the `fits` table."""
        row = {name: _plain_cell(cell) for name, cell in cells.items()}
        names = [name for name in row if f"{name}_se" in row and row[name] is not None]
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
) -> Fit:
    """Fit a distribution to independent draws (1-D) or to a map (2-D), and test it.

    Values that are not finite, or outside `mask`, are left out. `step` says that the values were rounded to it; it is
    1 for integers. Without one, maximum likelihood sets exact zeros aside.
    """
    try:
        model = _SLOT.validate_python(distribution)
    except ValidationError as error:
        causes = (
            ": ".join([*map(str, each["loc"]), each["msg"].removeprefix("Value error, ")]) for each in error.errors()
        )
        raise SpecError("; ".join(causes)) from None
    array, keep = _checked(values, mask)
    if step is None and array.dtype.kind != "f":
        step = 1
    if not (0 < alpha < 1 and all(size is None or 0 < size < math.inf for size in (step, reference_n))):
        raise SpecError("alpha must lie between 0 and 1, and step and reference_n must be positive")
    return Fit.of(_fitter(array, keep, step, model).fit(model, Rule(alpha, reference_n)))


def _plain_cell(cell: Any) -> Any:
    """Python's own types, with None for every kind of empty cell."""
    if isinstance(cell, np.generic):
        cell = cell.item()
    return cell if isinstance(cell, str | int | float) and cell == cell else None


def _checked(values: ArrayLike, mask: ArrayLike | None) -> tuple[Array, Array]:
    """The values in one or two dimensions, and which of them count."""
    array = np.asarray(values)
    if array.dtype == object and hasattr(values, "to_numpy"):  # A table of pandas' nullable types.
        with contextlib.suppress(TypeError, ValueError):
            array = values.to_numpy(float, na_value=np.nan)
    if array.dtype.kind not in "biuf" or array.squeeze().ndim > 2:
        raise SpecError(
            f"values must be real numbers in one or two dimensions, not {array.dtype} of shape {array.shape}"
        )
    if array.size > MAX_PIXELS:
        raise SpecError(f"{array.size:,} values are past the limit of {MAX_PIXELS:,}")
    keep = np.isfinite(array)
    if isinstance(values, np.ma.MaskedArray):
        keep &= ~np.ma.getmaskarray(values)
    if mask is not None:
        if np.shape(mask) != array.shape:
            raise SpecError(f"the values have shape {array.shape} but the mask has {np.shape(mask)}")
        keep &= np.nan_to_num(mask) != 0
    shape = array.squeeze().shape if array.size > 1 else (-1,)
    return array.reshape(shape), keep.reshape(shape)


def _fitter(array: Array, keep: Array, step: float | None, distribution: Distribution) -> Fitter:
    draws = (array.ravel() if keep.all() else array[keep]).astype(float, copy=False)
    histogram = None
    if array.ndim == 2:
        histogram = Histogram.of(array, keep, step=step)
    elif step or distribution.estimator != "ml":
        groups = np.random.default_rng(0).integers(JACKKNIFE_GROUPS, size=draws.size, dtype=np.uint8)
        histogram = Histogram.of_points(draws, groups, JACKKNIFE_GROUPS, step=step)
    if histogram and step:
        sample, zeros = histogram.sample, histogram.zeros
    elif draws.size <= MOST_SORTED and (nonzero := draws[draws != 0]).size:
        sample, zeros = Sample.of(nonzero), np.array([float(draws.size - nonzero.size)])
    else:
        fine = Histogram.of_draws(draws, any(isinstance(each, Location) for each in distribution.parameters.values()))
        sample, zeros = fine.sample, fine.zeros
    if array.ndim == 2:
        assert histogram
        return replace(Fitter.of(histogram), sample=sample, zeros=zeros)
    doubt = FLATTENED if serially_correlated(draws, sample) else ""
    return Fitter(sample, zeros, Assessor(histogram, independent=True, doubt=doubt))
