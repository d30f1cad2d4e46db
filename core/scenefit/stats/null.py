"""What A² comes to for independent draws from a true model whose parameters were estimated from them.

That is its null distribution. It differs from family to family, and for many it depends on the shape too.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from scenefit.stats import anderson_darling, estimation, support_ends
from scenefit.stats.family import Family
from scenefit.stats.likelihood import Model
from scenefit.stats.parameters import Params, TailStart, as_columns, names_of
from scenefit.stats.sample import Sample
from scenefit.tables import Array

LARGE_SAMPLE = 100
"""From this many draws on, large-sample theory keeps the level."""
SPREAD = np.sin(np.linspace(0, np.pi / 2, 81)[1:-1]) ** 2
"""The probabilities at which that theory compares the two cdfs. They crowd in the tails, which A² weighs most."""
LEVELS = np.array([0.99, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.15, 0.1, 0.075, 0.05, 0.025, 0.01])
"""The p-values at which a simulated null is kept."""
RUNS, FEWEST_RUNS = 500, 50
"""How many samples a bootstrap draws, and how many of their fits must succeed."""
LONGEST_RUN = 1000
"""The null hardly changes with more draws than this, so no longer samples are simulated."""
SMALLEST_LOG = -700
"""About the log of the smallest float."""


@dataclass(frozen=True)
class Null:
    """A null distribution, as a table. Between its entries, and past the last, the tail is taken as exponential.

    Parameters
    ----------
    a2 : ndarray
        Rising values of A².
    p_values : ndarray
        The chance of exceeding each.

    Examples
    --------
    >>> table = Null(np.arange(1.0, 6), 0.1 ** np.arange(1, 6))
    >>> round(table.p_value(2.0), 3), round(table.critical_value(1e-7), 3)
    (0.01, 7.0)
    """

    a2: Array
    p_values: Array

    def p_value(self, a2: float) -> float:
        """The chance of an A² of at least `a2`."""
        points, logs = self._extended()
        return float(np.exp(np.interp(a2, points, logs)))

    def critical_value(self, alpha: float) -> float:
        """The A² that is exceeded with chance `alpha`."""
        points, logs = self._extended()
        return float(np.interp(-np.log(alpha), -logs, points))

    def _extended(self) -> tuple[Array, Array]:
        """A² and the log p-value, from zero to far beyond the table. The last five entries set the slope there."""
        logs = np.log(self.p_values)
        slope = (logs[-1] - logs[-5]) / (self.a2[-1] - self.a2[-5])
        points = np.concatenate([[0], self.a2, [self.a2[-1] + SMALLEST_LOG / slope]])
        return points, np.concatenate([[0], logs, [logs[-1] + SMALLEST_LOG]])


def calibrated(distribution: Family, p: Params, n: int) -> Null:
    """The null for `n` draws at the parameters `p`: by large-sample theory where that holds, or else by simulation."""
    p = {name: np.asarray(p[name], float).reshape(()) for name in distribution.parameters}
    with np.errstate(all="ignore"):
        edges = distribution.quantile(SPREAD, p)
        model = Model.on(Sample.of(edges), distribution, {name: value[None] for name, value in p.items()})
        # A parameter that bounds the values is estimated faster than the theory assumes. Moving it shuts some out.
        bounded = np.isneginf(distribution.logpdf(edges, as_columns(model.nudged(0.1)))).any()
        # Where `support_at` declares that bound, the cdf's slopes show it, and the theory holds.
        undeclared = bounded and not support_ends.has_moving_end(model)
        if n < LARGE_SAMPLE or undeclared:
            return simulated(distribution, p, min(n, LONGEST_RUN), RUNS, np.random.default_rng(0))
        (cdf,), (slopes,) = anderson_darling.linearised(model, edges[None])
    return asymptotic(cdf, slopes)


def simulated(distribution: Family, p: Params, n: int, runs: int, rng: np.random.Generator) -> Null:
    """The null by the parametric bootstrap. Runs whose fit fails are left out, as they would get no p-value."""
    sample = Sample.of(distribution.sample(p, (runs, n), rng))
    for name in names_of(TailStart, distribution.parameters):
        sample = replace(sample, tail_start=np.full(runs, p[name]))
    with np.errstate(all="ignore"):
        params = estimation.maximum_likelihood(distribution, sample)
        a2 = n * anderson_darling.misfit(distribution, sample, params)
    a2 = a2[estimation.succeeded(distribution, params) & np.isfinite(a2)]
    return Null(np.quantile(a2, 1 - LEVELS) if a2.size >= FEWEST_RUNS else np.full(LEVELS.size, np.nan), LEVELS)


def asymptotic(cdf: Array, slopes: Array) -> Null:
    """The null of A² in large samples, when it is summed over some edges.

    Parameters
    ----------
    cdf : ndarray of shape (edges,)
        The model's, at those edges.
    slopes : ndarray of shape (edges, parameters)
        Of the cdf, in the estimated parameters.

    References
    ----------
    .. [1] Durbin, J. (1973). Weak convergence of the sample distribution function when parameters are estimated.
       Annals of Statistics 1, 279-290.
    """
    # The Fisher information in the counts between the edges.
    masses, mass_slopes = np.diff(cdf, prepend=0, append=1), np.diff(slopes, axis=0, prepend=0, append=0)
    information = mass_slopes.T @ (mass_slopes / np.maximum(masses, 1e-12)[:, None])

    # The gap between the cdfs is a Brownian bridge, less what estimating the parameters takes out of it.
    bridge = np.minimum.outer(cdf, cdf) - np.outer(cdf, cdf)
    covariance = bridge - slopes @ np.linalg.pinv(information, 1e-10, hermitian=True) @ slopes.T

    # So A² is a sum of independent χ²(1), each times an eigenvalue of the weighted covariance.
    root_weights = np.sqrt(anderson_darling.edge_weights(cdf, 1e-12))
    eigenvalues = np.linalg.eigvalsh(covariance * np.outer(root_weights, root_weights))
    return _sum_of_chi_squares(np.maximum(eigenvalues, 0))


def _sum_of_chi_squares(factors: Array) -> Null:
    """The distribution of Σ factor · χ²(1), by the saddlepoint approximation.

    With K(t) = -½ Σ log(1 - 2 t · factor) for its cumulant function, each t gives the tail beyond x = K'(t).

    References
    ----------
    .. [1] Kuonen, D. (1999). Saddlepoint approximations for distributions of quadratic forms in normal variables.
       Biometrika 86, 929-935.
    """
    # From far below zero, where the p-value is near 1, almost to the pole of K. None is zero, where the formula fails.
    t = (1 - np.geomspace(200, 0.01, 60)) / (2 * factors.max())
    shrunk = 1 - 2 * t[:, None] * factors
    cumulant = -np.log(shrunk).sum(axis=1) / 2
    x = (factors / shrunk).sum(axis=1)
    curvature = 2 * ((factors / shrunk) ** 2).sum(axis=1)
    w, v = np.sign(t) * np.sqrt(2 * (t * x - cumulant)), t * np.sqrt(curvature)
    return Null(x, special.ndtr(-(w + np.log(v / w) / w)))
