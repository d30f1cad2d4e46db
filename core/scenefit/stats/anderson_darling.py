"""The Anderson-Darling statistic, and how it depends on the parameters."""

import numpy as np

from scenefit.stats.family import Family
from scenefit.stats.likelihood import Model
from scenefit.stats.parameters import Params, as_columns
from scenefit.stats.sample import Sample, take
from scenefit.tables import Array

CELLS = 128
NUDGE = 1e-5


def misfit(distribution: Family, sample: Sample, params: Params) -> Array:
    """A²/n for each row: the squared gap between the two cdfs, integrated over the model's log odds."""
    p, n = as_columns(params), sample.n[:, None]
    if sample.condensed.edges is None:
        # A value on the very end of the support counts as half a draw inside it.
        below, above = (np.where(np.isneginf(t), -np.log(2 * n), t) for t in distribution.log_tails(sample.values, p))
        rank = (sample.cumulative[:, :-1] + sample.cumulative[:, 1:]) / n
        return -1 - sample.mean(rank * below + (2 - rank) * above)
    if not sample.coarse:
        sample = sample.condensed
        cuts = np.broadcast_to(np.arange(sample.cumulative.shape[1]), sample.cumulative.shape)
    else:
        cuts = sample.cuts(CELLS)
    below, above = distribution.log_tails(sample.bounds(cuts), p)
    gap = take(sample.cumulative, cuts) / n - np.exp(below)
    # From the end of the support the odds rise without bound. 1.5 is what a gap linear in the cdf makes of that.
    widths = np.diff(below - above)
    widths = np.where(widths == np.inf, 1.5, np.fmax(widths, 0))
    inside = np.vecdot(gap[:, :-1] ** 2 + gap[:, :-1] * gap[:, 1:] + gap[:, 1:] ** 2, widths) / 3
    return inside - above[:, 0] - np.exp(below[:, 0]) - below[:, -1] - np.exp(above[:, -1])


def linearised(model: Model, edges: Array) -> tuple[Array, Array]:
    """The cdf at each row's `edges`, and its slopes in the parameters: (rows, edges, parameters)."""
    cdfs = model.distribution.cdf(edges, as_columns(model.nudged(NUDGE)))
    return cdfs[0], (cdfs[1:] - cdfs[0]).transpose(1, 2, 0) / NUDGE


def edge_weights(cdf: Array, least: float) -> Array:
    """What each edge's squared gap counts for in A²/n, with the variance of the cdf taken as at least `least`."""
    around = np.ones_like(cdf)
    around[..., :-1] = cdf[..., 1:]
    around[..., 1:] -= cdf[..., :-1]
    return np.maximum(around, 0) / np.maximum(2 * cdf * (1 - cdf), 2 * least)
