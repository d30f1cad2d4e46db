"""Two symmetric Weibulls about one centre: what the fragmentation paper expects of a composition."""

from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np

from scenefit import Array, Distribution, Location, Params, Scale, Shape
from scenefit.stats import likelihood
from scenefit.stats.estimation import succeeded
from scenefit.stats.parameters import chosen
from scenefit.stats.sample import Sample
from scenefit_builtins.distributions.centred_mixture import climb
from scenefit_builtins.distributions.power_sums import fit_powers
from scenefit_builtins.distributions.symmetric_weibull import log_beyond, log_density
from scenefit_builtins.distributions.tails import two_sided

CELLS = 128
TOLERANCE = 1e-6
"""In nats a value. The likelihood has long, flat ridges, along which smaller gains mean nothing."""
PART_SHAPE = Shape(0.1, 20)
SPLITS = np.array([0.3, 0.75])
"""The likelihood has local maxima, so the search starts from each of these weights of the narrow part."""


class WeibullMixture(Distribution):
    """Two symmetric Weibulls with one centre. Part 1 is the narrower, and has the share `weight`."""

    type: Literal["weibull_mixture"] = "weibull_mixture"

    parameters: ClassVar = {
        "mu": Location(),
        "weight": Shape(0.001, 0.999),
        "beta1": Scale(),
        "gamma1": PART_SHAPE,
        "beta2": Scale(),
        "gamma2": PART_SHAPE,
    }
    unbounded_at_zero: ClassVar = True
    allows_for_noise_floor: ClassVar = True

    def logpdf(self, x: Array, p: Params) -> Array:
        return _mixed(p, *(log_density(x - p["mu"], p[f"beta{i}"], p[f"gamma{i}"]) for i in (1, 2)))

    def log_tails(self, x: Array, p: Params) -> tuple[Array, Array]:
        offset = x - p["mu"]
        return two_sided(offset, _mixed(p, *(log_beyond(offset, p[f"beta{i}"], p[f"gamma{i}"]) for i in (1, 2))))

    def starting_values(self, sample: Sample) -> Params:
        return self._starts(sample, SPLITS[:1])

    def maximum_likelihood(self, sample: Sample) -> Params:
        # Each row is searched once from each start, and all those searches run as one stack.
        cells = _few_cells(sample).rows(np.repeat(np.arange(len(sample)), SPLITS.size))
        starts = self._starts(sample, SPLITS)
        if _is_about_zero(sample) and not self.fixed:
            found = self._about_zero(cells, starts)
        else:
            found = likelihood.maximise(self, cells, starts, TOLERANCE)
        with np.errstate(all="ignore"):
            height = cells.mean(likelihood.pointwise(self, cells, found))
        # A maximum on a bound is a failed fit, so any inside the bounds beats it.
        merit = np.nan_to_num(height - 1e6 * ~succeeded(self, found), nan=-np.inf).reshape(len(sample), -1)
        best = chosen(found, merit.argmax(axis=1) + SPLITS.size * np.arange(len(sample)))
        return best if self.fixed.keys() - {"mu"} else _narrow_first(best)

    def _about_zero(self, cells: Sample, starts: Params) -> Params:
        """Climb from each row's start, with the centre held at zero."""
        names = [name for name in self.parameters if name != "mu"]
        bounds = np.array([(self.parameters[name].low, self.parameters[name].high) for name in names]).T
        floors = np.zeros(len(cells)) if cells.noise_floor is None else cells.noise_floor
        found = []
        with np.errstate(divide="ignore"):
            log_bounds, log_starts = np.log(bounds.copy()), np.log([starts[name] for name in names])
        for row, shares in enumerate(cells.weights / cells.n[:, None]):
            censored = cells.censored[row]
            known = (shares > 0) & ~censored
            given = np.log(cells.values[row, known]), shares[known], floors[row], shares[censored].sum()
            logs = climb(log_starts[:, row], log_bounds, *given, TOLERANCE)
            # One that ended on a bound must equal it, which the power of its log may not.
            found.append(
                np.where(logs == log_bounds[0], bounds[0], np.where(logs == log_bounds[1], bounds[1], np.exp(logs)))
            )
        return {"mu": np.zeros(len(cells))} | dict(zip(names, np.transpose(found), strict=True))

    def _starts(self, sample: Sample, splits: Array) -> Params:
        """For each row and each of the narrow part's weights, two parts that are roughly like the row's one Weibull."""
        mu, beta, gamma = (np.repeat(each, splits.size) for each in fit_powers(sample, self.fixed.get("mu")))
        weight = np.tile(splits, len(sample))
        shape = np.clip(1.5 * gamma, 0.5, 2)  # Mixing makes the tails heavier than those of either part.
        narrow = 0.8 * beta * weight**0.75
        return {"mu": mu, "weight": weight, "beta1": narrow, "gamma1": shape, "beta2": 4 * narrow, "gamma2": shape}

    def derived(self, p: Params) -> Params:
        return {"scale_ratio": p["beta2"] / p["beta1"]}

    def fewest_for_errors(self, p: Params) -> float:
        """With fewer, the likelihood is far from quadratic, and simulated intervals cover too seldom."""
        return 3000

    def methods(self) -> str:
        return "a mixture of two symmetric Weibull distributions with one centre (maximum likelihood)"


def _is_about_zero(sample: Sample) -> bool:
    """Whether every row is of unrounded values that are symmetric about zero by construction."""
    return sample.symmetric is not None and bool(sample.symmetric.all()) and not sample.rounded


def _few_cells(sample: Sample) -> Sample:
    """The sample in as few cells as six parameters need."""
    cells = sample.merged(sample.cuts(CELLS if sample.coarse else 4 * CELLS))
    if not _is_about_zero(sample):
        return cells
    # The negative half says the same as the positive. The cell of a noise floor belongs to both.
    weights = np.where(cells.censored, cells.weights / 2, cells.weights * (cells.values > 0))
    first = np.flatnonzero(weights.any(axis=0))[0]
    return replace(cells, values=cells.values[:, first:], weights=weights[:, first:], edges=None)


def _mixed(p: Params, first: Array, second: Array) -> Array:
    """The log of the weighted sum of the parts' densities or probabilities, from their logs."""
    first, second = np.log(p["weight"]) + first, np.log1p(-p["weight"]) + second
    # Several times quicker than logaddexp.
    return np.maximum(first, second) + np.log1p(np.exp(np.fmax(-np.abs(first - second), -700)))


def _narrow_first(p: Params) -> Params:
    swapped = p | {
        "weight": 1 - p["weight"],
        "beta1": p["beta2"],
        "gamma1": p["gamma2"],
        "beta2": p["beta1"],
        "gamma2": p["gamma1"],
    }
    return {name: np.where(p["beta1"] > p["beta2"], swapped[name], p[name]) for name in p}
