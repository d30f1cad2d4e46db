"""From an array that a user passes to the values that are fitted."""

import contextlib
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from scenefit.errors import SpecError
from scenefit.interfaces.distribution import Distribution
from scenefit.scene import MAX_PIXELS
from scenefit.stats import noise_floor as floors
from scenefit.stats.assessment import Assessor
from scenefit.stats.fitting import Fitter
from scenefit.stats.histogram import Histogram
from scenefit.stats.independent import serially_correlated
from scenefit.stats.parameters import Location, names_of
from scenefit.stats.sample import Sample
from scenefit.tables import Array

JACKKNIFE_GROUPS = 64
MOST_SORTED = 150_000
"""Past this many draws, fine bins stand for them, since sorting would take most of the time."""
LARGEST_COUNT = 1e12
"""Floats beyond this are not taken for counts: a step of one is then lost in the rounding of a probability."""
FLATTENED = (
    "neighbouring values are correlated, so no p-value or standard errors; if this is a flattened map, pass the map"
)


def fitter_for(
    values: ArrayLike,
    distributions: Sequence[Distribution],
    mask: ArrayLike | None = None,
    step: float | None = None,
    floor: bool = False,
) -> Fitter:
    """Prepare an array for fitting any of some `distributions` to it. The other arguments are as for `scenefit.fit`."""
    array, keep = _checked(values, mask)
    if step is not None and not 0 < step < math.inf:
        raise SpecError("step must be positive")
    if step is not None and floor:
        raise SpecError("give a step or ask for the floor, not both: with a step, every value is an interval already")
    draws = (array.ravel() if keep.all() else array[keep]).astype(float, copy=False)
    has_discrete_form = any(each.takes_whole_numbers for each in distributions)
    if step is None and not floor and (array.dtype.kind != "f" or (has_discrete_form and _are_whole(draws))):
        step = 1
    noise_floor = floors.noise_floor(draws) if floor else 0.0

    # The values by unit, from which come the errors for a map, and those of any estimator but maximum likelihood.
    histogram = None
    if array.ndim == 2:
        histogram = Histogram.of(array, keep, step=step, noise_floor=noise_floor)
    elif step or any(each.estimator != "ml" for each in distributions):
        groups = np.random.default_rng(0).integers(JACKKNIFE_GROUPS, size=draws.size, dtype=np.uint8)
        histogram = Histogram.of_points(draws, groups, JACKKNIFE_GROUPS, step=step, noise_floor=noise_floor)

    if step and draws.size and any(each.takes_whole_numbers or each.needs_bootstrap for each in distributions):
        sample, zeros = _each_step(draws, step), np.zeros(1)
    elif histogram and step:
        sample, zeros = histogram.sample, histogram.zeros
    else:
        sample, zeros = _exact_sample(draws, noise_floor, distributions)
    if histogram and array.ndim == 2:
        return Fitter(sample, zeros, Assessor.of(histogram))
    doubt = FLATTENED if serially_correlated(draws, sample) else ""
    return Fitter(sample, zeros, Assessor(histogram, independent=True, doubt=doubt))


def _are_whole(draws: Array) -> bool:
    return bool((np.abs(draws) < LARGEST_COUNT).all() and (draws == np.rint(draws)).all())


def _each_step(draws: Array, step: float) -> Sample:
    """Rounded draws with a bin for each distinct value, and an empty bin across each gap between those."""
    origin = draws.min()
    steps, counts = np.unique(np.rint((draws - origin) / step), return_counts=True)
    edges = np.union1d(steps - 0.5, steps + 0.5)
    weights = np.zeros(edges.size - 1)
    weights[edges.searchsorted(steps - 0.5)] = counts
    edges = origin + step * edges
    return Sample((edges[None, :-1] + edges[None, 1:]) / 2, weights[None], edges[None], rounded=True)


def _exact_sample(draws: Array, noise_floor: float, distributions: Sequence[Distribution]) -> tuple[Sample, Array]:
    """The draws other than zero, sorted or in bins fine enough to stand for them, and the number of zeros."""
    will_sort = draws.size <= MOST_SORTED or any(each.needs_exact_values for each in distributions)
    if will_sort and (nonzero := draws[draws != 0]).size:
        sample, zeros = Sample.of(nonzero), np.array([float(draws.size - nonzero.size)])
    else:
        has_centre = any(names_of(Location, each.parameters) for each in distributions)
        fine = Histogram.of_draws(draws, centred=has_centre and not noise_floor)
        sample, zeros = fine.sample, fine.zeros
        if fine.edges[0] < noise_floor < fine.edges[-1]:  # No bin may straddle the floor, so it moves by up to 0.2%.
            noise_floor = max(float(fine.edges[np.abs(fine.edges - noise_floor).argmin()]), 0.0) if noise_floor else 0.0
    return (replace(sample, noise_floor=np.array([noise_floor])) if noise_floor else sample), zeros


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
