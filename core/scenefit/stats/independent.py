"""Tests and standard errors for independent draws."""

import numpy as np

from scenefit.stats import anderson_darling, likelihood, null
from scenefit.stats.evidence import in_reported_units
from scenefit.stats.likelihood import Model
from scenefit.stats.parameters import Params, chosen
from scenefit.stats.sample import Sample
from scenefit.tables import Array

CELLS = 192
RUN = 2**14


def p_value(family: Model, sample: Sample, misfit: Array) -> Array:
    """For a sample of one row, whose maximum likelihood fit is `family` with the given `misfit`."""
    n, params = sample.n[0], chosen(family.params, np.array(0))
    if not sample.rounded:
        return np.array([family.distribution.null(params, int(n)).p_value(n * misfit[0])])
    # Rounded values can be compared with the model only at the edges of their intervals. The model chooses among
    # those, since edges that follow the values would find gaps that chance alone would not.
    assert sample.edges is not None
    known, widths = sample.edges[0], np.diff(sample.edges[0])
    step = widths[widths > 0].min()
    wanted = family.distribution.quantile(null.SPREAD, params)
    wanted = known[0] + step * np.rint((wanted - known[0]) / step)
    nearest = np.abs(wanted[:, None] - known).argmin(axis=1)
    edges, first = np.unique(
        np.where((known[0] - step / 2 < wanted) & (wanted < known[-1] + step / 2), known[nearest], wanted),
        return_index=True,
    )
    cdf, slopes = anderson_darling.linearised(family, edges[None])
    if np.count_nonzero((cdf > 0) & (cdf < 1)) <= slopes.shape[2]:
        return np.array([np.nan])
    gap = sample.cumulative[0, nearest[first]] / n - cdf[0]
    a2 = n * gap**2 @ anderson_darling.edge_weights(cdf[0], 1e-12)
    return np.array([null.asymptotic(cdf[0], slopes[0]).p_value(a2)])


def stderr(model: Model, sample: Sample) -> Params:
    """The standard errors of a maximum likelihood fit."""
    if not sample.coarse and sample.weights.shape[1] > 2 * CELLS:
        sample = sample.merged(sample.cuts(CELLS))
    pulls = in_reported_units(model, likelihood.influence(model, sample))
    return {
        name: np.sqrt(sample.mean((pull - sample.mean(pull)[:, None]) ** 2) / sample.n) for name, pull in pulls.items()
    }


def serially_correlated(draws: Array, sample: Sample) -> bool:
    """Whether neighbours among `draws` clearly resemble each other, in their side of the median or in their size.

    Sorted draws have lost their order, and are taken at their word.
    """
    if draws.size > 8 * RUN:  # Some runs from all over are enough.
        runs = draws[: draws.size // RUN * RUN].reshape(-1, RUN)
        draws = runs[:: len(runs) // 6].ravel()
    if not sample.rounded:
        draws = draws[draws != 0]
    if not (draws[1:] > draws[:-1]).any() or not (draws[1:] < draws[:-1]).any():
        return False
    low, middle, high = sample.quartiles[:, 0]
    both = np.array([draws > middle, (draws > low) & (draws < high)])
    shares = [np.count_nonzero(flags) / flags.size for flags in both]
    for flags, share in zip(both, shares, strict=True):
        together = np.count_nonzero(flags[1:] & flags[:-1]) / (flags.size - 1)
        if abs(together - share**2) > share * (1 - share) * max(0.02, 4.5 / draws.size**0.5):
            return True
    # Neighbours in a picture can also lie a row or a few channels apart.
    run = both[:, max(0, (draws.size - RUN) // 2) :][:, :RUN] - np.array(shares)[:, None]
    products = np.fft.irfft(np.abs(np.fft.rfft(run)) ** 2)
    clear = np.abs(products[:, 1:]).max(axis=1, initial=0) > products[:, 0] * 6.5 / run.shape[1] ** 0.5
    return any(found and 0.1 < share < 0.9 for found, share in zip(clear.tolist(), shares, strict=True))
