"""Medians, shares and means over scenes, with 95% intervals that rest on the independent clusters among them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from scenefit.stats.clusters import FEWEST_CLUSTERS
from scenefit.tables import Array

TAIL = 0.025
"""The chance that is left out at each end of an interval."""
NORMAL_QUANTILE = float(special.ndtri(1 - TAIL))


class Estimate(NamedTuple):
    """A figure about some scenes.

    Parameters
    ----------
    value : float
        NaN if there are no scenes.
    low, high : float
        Its 95% interval. NaN where the scenes or clusters are too few for one.
    n : int
        The number of scenes that have a value.
    units : int
        The number of independent clusters among them.
    """

    value: float
    low: float = math.nan
    high: float = math.nan
    n: int = 0
    units: int = 0


def median(values: ArrayLike, clusters: ArrayLike | None = None) -> Estimate:
    """Find the median of one value a scene.

    For independent scenes, the interval lies between order statistics, which takes six scenes. For clusters, it is the
    interval for the share of scenes below the median, turned into quantiles [1]_.

    Parameters
    ----------
    values : array_like
        Those that are not finite are left out.
    clusters : array_like of int, optional
        Each scene's cluster. By default, scenes are independent.

    Returns
    -------
    Estimate

    References
    ----------
    .. [1] Woodruff, R. S. (1952). Confidence intervals for medians and other position measures. Journal of the American
       Statistical Association, 47, 635–646.

    Examples
    --------
    >>> median([3, 1, 4, 1, 5, 9, 2, 6, 5])
    Estimate(value=4.0, low=1.0, high=6.0, n=9, units=9)
    """
    known, cluster, units = _known(values, clusters)
    n = known.size
    if not n:
        return Estimate(math.nan)
    ordered = np.sort(known)
    middle = float(ordered[n // 2] + ordered[(n - 1) // 2]) / 2
    # Each independent value lies below the true median with chance ½, so the number that do is binomial.
    rank = int(np.count_nonzero(special.bdtr(np.arange(n // 2), n, 0.5) <= TAIL))
    if not rank or (units < n and units < FEWEST_CLUSTERS):
        return Estimate(middle, n=n, units=units)
    if units < n:
        below = (known < middle) + (known == middle) / 2
        reach = _t_quantile(units) * math.sqrt(_variance_of_mean(below, cluster))
        # Clusters can only widen the interval. At its widest it spans all the values.
        rank = max(1, min(rank, math.floor(n * (0.5 - reach))))
    return Estimate(middle, float(ordered[rank - 1]), float(ordered[-rank]), n, units)


def share(flags: ArrayLike, clusters: ArrayLike | None = None) -> Estimate:
    """Find the share of scenes for which something is true.

    The interval is Wilson's [1]_. For clusters, it is taken at the number of independent scenes that would give the
    same variance, lowered for the few degrees of freedom [2]_.

    Parameters
    ----------
    flags : array_like
        True or false for each scene. NaN is left out.
    clusters : array_like of int, optional
        Each scene's cluster. By default, scenes are independent.

    Returns
    -------
    Estimate

    References
    ----------
    .. [1] Wilson, E. B. (1927). Probable inference, the law of succession, and statistical inference. Journal of the
       American Statistical Association, 22, 209–212.
    .. [2] Korn, E. L. and Graubard, B. I. (1998). Confidence intervals for proportions with small expected number of
       positive counts estimated from survey data. Survey Methodology, 24, 193–201.

    Examples
    --------
    >>> found = share([True] * 30 + [False] * 10)
    >>> print(f"{found.value:.0%} ({found.low:.0%} to {found.high:.0%})")
    75% (60% to 86%)
    """
    known, cluster, units = _known(flags, clusters)
    n = known.size
    if not n:
        return Estimate(math.nan)
    observed = np.count_nonzero(known) / n
    if n == 1 or (units < n and units < FEWEST_CLUSTERS):
        return Estimate(observed, n=n, units=units)
    effective_n = float(n)
    if units < n and observed in (0, 1):  # Nothing shows how alike a cluster's scenes are, so take them as copies.
        effective_n = units
    elif units < n and (variance := _variance_of_mean(known, cluster)):
        effective_n = min(n, observed * (1 - observed) / variance * (NORMAL_QUANTILE / _t_quantile(units)) ** 2)
    return Estimate(observed, *_wilson(observed, effective_n), n, units)


def mean(values: ArrayLike, clusters: ArrayLike | None = None) -> Estimate:
    """Find the mean of one value a scene, with Student's t interval. Each cluster has the same weight.

    Parameters
    ----------
    values : array_like
        Those that are not finite are left out.
    clusters : array_like of int, optional
        Each scene's cluster. By default, scenes are independent. An interval takes five.

    Returns
    -------
    Estimate

    Examples
    --------
    >>> found = mean([1.0, 1.2, 0.9, 1.1, 1.3])
    >>> print(f"{found.value:.2f} ({found.low:.2f} to {found.high:.2f})")
    1.10 (0.90 to 1.30)
    """
    known, cluster, units = _known(values, clusters)
    if not units:
        return Estimate(math.nan)
    means = np.bincount(cluster, known) / np.bincount(cluster)
    centre = float(means.mean())
    if units < FEWEST_CLUSTERS:
        return Estimate(centre, n=known.size, units=units)
    reach = _t_quantile(units) * float(means.std(ddof=1)) / math.sqrt(units)
    return Estimate(centre, centre - reach, centre + reach, known.size, units)


def _known(values: ArrayLike, clusters: ArrayLike | None) -> tuple[Array, Array, int]:
    """The finite values, their clusters numbered without gaps, and the number of those."""
    values = np.asarray(values, float)
    finite = np.isfinite(values)
    known = values[finite]
    if clusters is None or known.size < 2:
        return known, np.arange(known.size), known.size
    distinct, cluster = np.unique(np.asarray(clusters)[finite], return_inverse=True)
    return known, cluster, distinct.size


def _t_quantile(units: int) -> float:
    return float(special.stdtrit(units - 1, 1 - TAIL))


def _variance_of_mean(values: Array, cluster: Array) -> float:
    """By leaving out one cluster at a time, which errs on the safe side where their sizes differ."""
    sums, sizes = np.bincount(cluster, values), np.bincount(cluster)
    without = (sums.sum() - sums) / (sizes.sum() - sizes)
    return float(((without - values.mean()) ** 2).sum() * (sizes.size - 1) / sizes.size)


def _wilson(observed: float, n: float) -> tuple[float, float]:
    """The shares from which `observed` lies within 1.96 of their own standard errors."""
    pull = NORMAL_QUANTILE**2 / n
    centre = (observed + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * observed * (1 - observed) + pull**2 / 4) / (1 + pull)
    # At none or all, rounding would leave the estimate a hair outside its interval.
    return (centre - reach if observed > 0 else 0.0), (centre + reach if observed < 1 else 1.0)
