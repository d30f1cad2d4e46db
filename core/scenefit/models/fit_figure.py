"""The diagnostic figure of a `Fit`, and the drawing of densities that a `Ranking` shares with it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from scenefit import plotting
from scenefit.interfaces.distribution import Distribution
from scenefit.stats.likelihood import Model, log_probability_between
from scenefit.stats.parameters import Params, as_columns
from scenefit.stats.sample import Sample, cell_levels
from scenefit.tables import Array

MOST_BINS, FEWEST_IN_BIN = 48, 4
QUANTILES = 200
PANEL_HEIGHT = 2.1
LONG_TAIL = 30
"""Positive values go on a log axis if they reach this many times their median."""


@plotting.style()
def draw(distribution: Distribution, p: Params, sample: Sample) -> plotting.Figure:
    """Draw a fit to one row of values: the density above, and the quantiles below."""
    figure, (density, quantiles) = plotting.subplots(2, 1, panel=(plotting.COLUMN_WIDTH, PANEL_HEIGHT))
    model = Model.on(sample, distribution, {name: value[None] for name, value in p.items()})
    points, (curve,) = draw_densities(density, sample, [model], plotting.COLOURS)
    labels = [f"{sample.n[0]:,.0f} values", distribution.type]
    figure.legend([points, curve], labels, loc="outside upper center", ncols=2, handlelength=1.2, columnspacing=1)

    expected, observed = _quantiles(distribution, p, sample)
    ends = [max(expected.min(), observed.min()), min(expected.max(), observed.max())]
    quantiles.plot(expected, observed, "o", color=plotting.GREY, markersize=2.5)
    quantiles.plot(ends, ends, color=plotting.COLOURS[0])
    scale = density.get_xscale() if expected.min() > 0 else "linear"
    quantiles.set(xlabel="fitted quantile", ylabel="observed quantile")
    if scale == "log":
        quantiles.set(xscale="log", yscale="log")
    figure.align_ylabels()
    return figure


def draw_densities(ax: Any, sample: Sample, models: Sequence[Model], colours: Sequence[str]) -> tuple[Any, list[Any]]:
    """Draw one row's density in some bins, and each model's mean density in the same. Give the points and curves."""
    bins = _bins(sample)
    assert bins.edges is not None
    edges, centres, shares = bins.edges[0], bins.values[0], bins.weights[0] / bins.n[0]
    widths = np.diff(edges)
    if bins.tail_start is not None:  # Nothing lies between two tails, though a bin may reach in there.
        widths = widths - np.diff(np.clip(edges, -bins.tail_start[0], bins.tail_start[0]))
    shown = (widths > 0) & (shares > 0)
    centres, widths = centres[shown], widths[shown]
    observed = shares[shown] / widths
    gap = [centres.searchsorted(0)] if bins.tail_start is not None else []

    def plot(density: Array, **look: Any) -> Any:
        """A NaN breaks the curve between two tails."""
        return ax.plot(np.insert(centres, gap, np.nan), np.insert(density, gap, np.nan), **look)[0]

    points = plot(observed, marker="o", linestyle="none", color=plotting.GREY, markersize=2.5)
    curves = []
    for model, colour in zip(models, colours, strict=False):
        with np.errstate(all="ignore"):
            masses = np.exp(log_probability_between(model.distribution, bins.edges, as_columns(model.params))[0])
        curves.append(plot(masses[shown] / widths, color=colour))

    # A model's tail may fall far below the values, and must not set the scale.
    ax.set(yscale="log", ylim=(observed.min() / 5, observed.max() * 3), xlabel="value", ylabel="density")
    if centres.min() > 0 and centres.max() > LONG_TAIL * sample.quartiles[1, 0]:
        ax.set_xscale("log")
    return points, curves


def _bins(sample: Sample) -> Sample:
    """One row in bins that are finer in the tails, but hold enough values for a density."""
    cuts = sample.cuts(int(np.clip(np.sqrt(sample.n[0]), 6, MOST_BINS)))[0]
    below, kept = sample.cumulative[0, cuts], [0]
    for place in range(1, cuts.size - 1):
        if min(below[place] - below[kept[-1]], below[-1] - below[place]) >= FEWEST_IN_BIN:
            kept.append(place)
    return sample.merged(cuts[None, [*kept, -1]])


def _quantiles(distribution: Distribution, p: Params, sample: Sample) -> tuple[Array, Array]:
    """The model's quantiles and the sample's, at ranks that crowd in the tails and include both extremes."""
    n, cumulative = sample.n[0], sample.cumulative[0]
    ranks = np.unique(np.floor(np.concatenate([[0], n * cell_levels(QUANTILES), [n - 0.5]]))) + 0.5
    columns = np.minimum(cumulative.searchsorted(ranks) - 1, sample.span[1][0])
    with np.errstate(all="ignore"):
        expected = distribution.quantile(np.minimum(ranks, n - 0.5) / n, p)
    return expected, sample.values[0, columns]
