"""P-values and standard errors for independent draws, and a check that draws are independent."""

import numpy as np

from scenefit.stats import anderson_darling, likelihood, null
from scenefit.stats.evidence import in_reported_units
from scenefit.stats.likelihood import Model
from scenefit.stats.parameters import Params, chosen
from scenefit.stats.sample import Sample
from scenefit.tables import Array

CELLS = 192
"""Standard errors from this many cells are within about 1% of those from the raw draws."""
RUN = 2**14
"""The length of the stretches of draws in which correlation is looked for."""


def p_value(family: Model, sample: Sample, misfit: Array) -> Array:
    """The Anderson-Darling test, for a sample of one row.

    Parameters
    ----------
    family : Model
        The family at its maximum likelihood fit.
    sample : Sample
        The draws.
    misfit : ndarray
        A²/n at that fit.
    """
    if not np.isfinite(misfit[0]):
        return misfit
    n, params = sample.n[0], chosen(family.params, np.array(0))
    if not (sample.rounded or sample.n_censored[0]):
        return np.array([family.distribution.null(params, int(n)).p_value(n * misfit[0])])

    # Values that are known only as intervals can be compared with the model only at the edges of those. The model
    # chooses among them, since edges that follow the values would find gaps that chance alone would not.
    wanted = family.distribution.quantile(null.SPREAD, params)
    edges, counts_below = (_at_rounding_edges if sample.rounded else _outside_floor)(wanted, sample)
    (cdf,), (slopes,) = anderson_darling.linearised(family, edges[None])
    if np.count_nonzero((cdf > 0) & (cdf < 1)) <= slopes.shape[1]:  # The parameters could close any gap.
        return np.array([np.nan])
    a2 = n * (counts_below / n - cdf) ** 2 @ anderson_darling.edge_weights(cdf, 1e-12)
    return np.array([null.asymptotic(cdf, slopes).p_value(a2)])


def _at_rounding_edges(wanted: Array, sample: Sample) -> tuple[Array, Array]:
    """The edges between rounded values that are nearest to the `wanted` points, and the count below each."""
    assert sample.edges is not None
    bin_edges, widths = sample.edges[0], np.diff(sample.edges[0])
    step = widths[widths > 0].min()
    wanted = bin_edges[0] + step * np.rint((wanted - bin_edges[0]) / step)
    # Far from the median a bin spans several steps, and the count is known only at its ends. Beyond the last bin it is
    # known everywhere.
    nearest = np.abs(wanted[:, None] - bin_edges).argmin(axis=1)
    among_bins = (bin_edges[0] - step / 2 < wanted) & (wanted < bin_edges[-1] + step / 2)
    edges, first = np.unique(np.where(among_bins, bin_edges[nearest], wanted), return_index=True)
    return edges, sample.cumulative[0, nearest[first]]


def _outside_floor(wanted: Array, sample: Sample) -> tuple[Array, Array]:
    """Both ends of the noise floor and the `wanted` points beyond them, and the count below each."""
    assert sample.noise_floor is not None
    floor = sample.noise_floor[0]
    edges = np.unique(np.append(wanted[np.abs(wanted) > floor], [-floor, floor]))
    if sample.edges is None:
        return edges, sample.cumulative[0, sample.values[0].searchsorted(edges)]
    return edges, np.interp(edges, sample.edges[0], sample.cumulative[0])


def stderr(model: Model, sample: Sample) -> Params:
    """The sandwich standard errors of a maximum likelihood fit: those of the mean of each value's pull on it."""
    if not model.distribution.estimated:
        return {}
    if not sample.coarse and sample.weights.shape[1] > 2 * CELLS:
        sample = sample.merged(sample.cuts(CELLS))
    errors = {}
    for name, pull in in_reported_units(model, likelihood.influence(model, sample)).items():
        errors[name] = np.sqrt(sample.mean((pull - sample.mean(pull)[:, None]) ** 2) / sample.n)
    return errors


def serially_correlated(draws: Array, sample: Sample) -> bool:
    """Whether neighbours among `draws` clearly resemble each other, as those of a flattened map do.

    They may do so in their side of the median or in their size. Sorted draws have lost their order, and are taken at
    their word. `sample` holds the same draws.
    """
    if draws.size > 8 * RUN:  # About six stretches from all over are enough.
        runs = draws[: draws.size // RUN * RUN].reshape(-1, RUN)
        draws = runs[:: len(runs) // 6].ravel()
    if not sample.rounded:  # Padding is no sign of correlation.
        draws = draws[draws != 0]
    is_sorted = not (draws[1:] > draws[:-1]).any() or not (draws[1:] < draws[:-1]).any()
    if is_sorted:
        return False
    low, median, high = sample.quartiles[:, 0]
    traits = draws > median, (draws > low) & (draws < high)
    return any(map(_alike_next_door, traits)) or any(map(_alike_at_any_lag, traits))


def _alike_next_door(flags: Array) -> bool:
    """Whether adjacent `flags` correlate by 4.5 standard errors, and by 0.02, below which it would not matter."""
    share = np.count_nonzero(flags) / flags.size
    together = np.count_nonzero(flags[1:] & flags[:-1]) / (flags.size - 1)
    return bool(abs(together - share**2) > share * (1 - share) * max(0.02, 4.5 / flags.size**0.5))


def _alike_at_any_lag(flags: Array) -> bool:
    """The same for neighbours in a picture that lie a row or a few channels apart.

    Thousands of lags are tried, so the bar is 6.5 standard errors. Those assume that the flag is not rare.
    """
    share = np.count_nonzero(flags) / flags.size
    if not 0.1 < share < 0.9:
        return False
    middle = flags[max(0, (flags.size - RUN) // 2) :][:RUN] - share
    autocovariance = np.fft.irfft(np.abs(np.fft.rfft(middle)) ** 2)
    return bool(np.abs(autocovariance[1:]).max(initial=0) > autocovariance[0] * 6.5 / middle.size**0.5)
