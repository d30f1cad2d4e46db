"""What A² comes to for independent draws from a true model whose parameters were estimated from them."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from scenefit.stats import anderson_darling, estimation
from scenefit.stats.likelihood import Model
from scenefit.stats.parameters import Params, TailStart, as_columns
from scenefit.stats.sample import Sample
from scenefit.tables import Array

if TYPE_CHECKING:
    from scenefit.interfaces.distribution import Distribution

LARGE_SAMPLE = 100
SPREAD = np.sin(np.linspace(0, np.pi / 2, 81)[1:-1]) ** 2
"""The probabilities at which large-sample theory compares the two cdfs."""
LEVELS = np.array([0.99, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.15, 0.1, 0.075, 0.05, 0.025, 0.01])
"""The p-values at which a simulated null is kept."""


@dataclass(frozen=True)
class Null:
    """Rising values of A², and the chance of exceeding each. Past the last, the tail is exponential."""

    a2: Array
    p_values: Array

    def p_value(self, a2: float) -> float:
        points, logs = self._extended()
        return float(np.exp(np.interp(a2, points, logs)))

    def critical_value(self, alpha: float) -> float:
        points, logs = self._extended()
        return float(np.interp(-np.log(alpha), -logs, points))

    def _extended(self) -> tuple[Array, Array]:
        logs = np.log(self.p_values)
        decay = (self.a2[-1] - self.a2[-5]) / (logs[-5] - logs[-1])
        return np.r_[0, self.a2, self.a2[-1] + 700 * decay], np.r_[0, logs, logs[-1] - 700]


def calibrated(distribution: "Distribution", p: Params, n: int) -> Null:
    """By large-sample theory where that holds, and by simulation where it does not."""
    p = {name: np.asarray(p[name], float).reshape(()) for name in distribution.parameters}
    with np.errstate(all="ignore"):
        edges = distribution.quantile(SPREAD, p)
        stacked = {name: value[None] for name, value in p.items()}
        model = Model.on(Sample.of(edges), distribution, stacked)
        # A parameter that bounds the values is estimated faster than the theory assumes.
        bounded = np.isneginf(distribution.logpdf(edges, as_columns(model.nudged(0.1)))).any()
        if n < LARGE_SAMPLE or bounded:
            return simulated(distribution, p, min(n, 1000), 500, np.random.default_rng(0))
        cdf, slopes = anderson_darling.linearised(model, edges[None])
    return asymptotic(cdf[0], slopes[0])


def simulated(distribution: "Distribution", p: Params, n: int, runs: int, rng: np.random.Generator) -> Null:
    """The parametric bootstrap. Runs whose fit fails are left out, as they would get no p-value."""
    sample = Sample.of(distribution.sample(p, (runs, n), rng))
    for name, domain in distribution.parameters.items():
        if isinstance(domain, TailStart):
            sample = replace(sample, tail_start=np.full(runs, p[name]))
    with np.errstate(all="ignore"):
        params = estimation.maximum_likelihood(distribution, sample)
        a2 = n * anderson_darling.misfit(distribution, sample, params)
    inside = [domain.contains(params[name]) for name, domain in distribution.parameters.items()]
    a2 = a2[np.all(inside, axis=0) & np.isfinite(a2)]
    return Null(np.quantile(a2, 1 - LEVELS) if a2.size >= 50 else np.full(LEVELS.size, np.nan), LEVELS)


def asymptotic(cdf: Array, slopes: Array) -> Null:
    """The limit of A² at the given edges: a weighted sum of χ², whose tail comes from the saddlepoint formula."""
    mass, mass_slopes = np.diff(cdf, prepend=0, append=1), np.diff(slopes, axis=0, prepend=0, append=0)
    information = mass_slopes.T @ (mass_slopes / np.maximum(mass, 1e-12)[:, None])
    # The Brownian bridge, less what estimating the parameters takes out of it.
    bridge = np.minimum.outer(cdf, cdf) - np.outer(cdf, cdf)
    covariance = bridge - slopes @ np.linalg.pinv(information, 1e-10, hermitian=True) @ slopes.T
    root = np.sqrt(anderson_darling.edge_weights(cdf, 1e-12))
    weights = np.maximum(np.linalg.eigvalsh(covariance * np.outer(root, root)), 0)
    tilts = (1 - np.geomspace(0.01, 200, 60)[::-1]) / (2 * weights.max())
    shrunk = 1 - 2 * tilts[:, None] * weights
    a2 = (weights / shrunk).sum(axis=1)
    signed = np.sign(tilts) * np.sqrt(2 * tilts * a2 + np.log(shrunk).sum(axis=1))
    curved = tilts * np.sqrt(2 * ((weights / shrunk) ** 2).sum(axis=1))
    return Null(a2, special.ndtr(-signed - np.log(curved / signed) / signed))
