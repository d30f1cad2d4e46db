"""Two symmetric Weibulls about one centre: what the fragmentation paper expects of a composition."""

from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np

from scenefit import Array, Distribution, Location, Params, Scale, Shape
from scenefit.stats.likelihood import maximise
from scenefit.stats.sample import Sample
from scenefit_builtins.distributions.power_sums import fit_powers
from scenefit_builtins.distributions.symmetric_weibull import log_beyond, log_density
from scenefit_builtins.distributions.tails import two_sided

CELLS = 128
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

    def logpdf(self, x: Array, p: Params) -> Array:
        return _mixed(p, *(log_density(x - p["mu"], p[f"beta{i}"], p[f"gamma{i}"]) for i in (1, 2)))

    def log_tails(self, x: Array, p: Params) -> tuple[Array, Array]:
        offset = x - p["mu"]
        return two_sided(offset, _mixed(p, *(log_beyond(offset, p[f"beta{i}"], p[f"gamma{i}"]) for i in (1, 2))))

    def maximum_likelihood(self, sample: Sample) -> Params:
        mu, beta, gamma = fit_powers(sample, sample.symmetric)
        cells = sample.merged(sample.cuts(CELLS if sample.coarse else 4 * CELLS))
        if sample.symmetric is not None and sample.symmetric.all() and not sample.rounded:
            half = np.count_nonzero(cells.values < 0, axis=1).min()  # The other half says the same.
            cells = Sample(
                cells.values[:, half:], (cells.weights * (cells.values > 0))[:, half:], None, cells.symmetric
            )
        each, weight = np.repeat(np.arange(len(sample)), SPLITS.size), np.tile(SPLITS, len(sample))
        shape = np.clip(1.5 * gamma, 0.5, 2)[each]
        narrow = beta[each] * weight**0.75 * 0.8
        start = {
            "mu": mu[each],
            "weight": weight,
            "beta1": narrow,
            "gamma1": shape,
            "beta2": 4 * narrow,
            "gamma2": shape,
        }
        cells = replace(cells.rows(each), rounded=sample.rounded)
        found = maximise(self, cells, start, tolerance=1e-6)
        with np.errstate(all="ignore"):
            height = cells.mean(self.logpdf(cells.values, {name: value[:, None] for name, value in found.items()}))
        inside = np.all([domain.contains(found[name]) for name, domain in self.parameters.items()], axis=0)
        merit = np.nan_to_num(height - 1e6 * ~inside, nan=-np.inf).reshape(len(sample), -1)
        best = merit.argmax(axis=1) + SPLITS.size * np.arange(len(sample))
        return _narrow_first({name: value[best] for name, value in found.items()})

    def derived(self, p: Params) -> Params:
        return {"scale_ratio": p["beta2"] / p["beta1"]}

    def irregular(self, p: Params) -> Params:
        return {"mu": np.minimum(p["gamma1"], p["gamma2"]) < 1}

    def fewest_for_errors(self, p: Params) -> float:
        return 3000

    def methods(self) -> str:
        return "a mixture of two symmetric Weibull distributions with one centre (maximum likelihood)"


def _mixed(p: Params, first: Array, second: Array) -> Array:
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
