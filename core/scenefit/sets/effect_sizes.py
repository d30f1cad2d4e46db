"""Differences in units of the standard deviation, allowing for that being an estimate too.

Between close pairs the difference is known almost exactly, and nearly all the doubt about its size in sd comes from the
sd. Both functions here therefore take a confidence limit of the difference and one of the sd, and add their distances
from the estimates as one adds independent errors: by the root of the sum of squares. This is the "method of variance
estimates recovery". Where either is known exactly, it gives the other's own limit.

References
----------
Zou, G. Y. and Donner, A. (2008). Construction of confidence limits about effect measures: a general approach.
Statistics in Medicine 27, 1693–1702.

Donner, A. and Zou, G. Y. (2012). Closed-form confidence intervals for functions of the normal mean and standard
deviation. Statistical Methods in Medical Research 21, 347–359.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from scenefit.sets.mean_tests import Difference, Sample
from scenefit.tables import Array

LARGEST_Z = 8.0
"""A normal tail beyond this, 6e-16, is lost when it is taken from 1."""


@dataclass(frozen=True)
class Spread:
    """An estimated standard deviation, whose square is taken to be a scaled chi-square on `degrees_of_freedom`."""

    sd: float
    degrees_of_freedom: float

    def limit(self, chance_below: float) -> float:
        """The confidence limit that the true sd lies below with the given chance."""
        return self.sd * math.sqrt(self.degrees_of_freedom / special.chdtri(self.degrees_of_freedom, chance_below))


def pooled_spread(a: Sample, b: Sample, paired: bool) -> Spread:
    """The root mean square of two sets' standard deviations between scenes, which must not both be zero.

    Its uncertainty is worked out in two ways, and the larger counts. Normal theory is too hopeful for long tails. The
    scatter of the units' own squares sees those, but in a small set it is often too small by chance.

    References
    ----------
    Bonett, D. G. (2006). Approximate confidence interval for standard deviation of nonnormal distributions.
    Computational Statistics & Data Analysis 50, 775–782.
    """
    variance_a, variance_b = a.scene_variance, b.scene_variance
    pooled = (variance_a + variance_b) / 2

    # Both are the variance of (variance_a + variance_b). Normal theory counts a unit as one value, which is right if
    # its scenes are all alike, and cautious if they are not.
    by_theory = 2 * variance_a**2 / (a.count - 1) + 2 * variance_b**2 / (b.count - 1)
    if paired:
        by_theory += 4 * _correlation(a, b) ** 2 * variance_a * variance_b / (a.count - 1)
        by_scatter = _variance_of_mean(_squares_about_median(a) + _squares_about_median(b))
    else:
        by_scatter = _variance_of_mean(_squares_about_median(a)) + _variance_of_mean(_squares_about_median(b))
    variance_of_pooled = max(by_theory, by_scatter) / 4

    # Satterthwaite: a scaled chi-square on df degrees of freedom has the variance 2 × mean² / df.
    return Spread(math.sqrt(pooled), max(2 * pooled**2 / variance_of_pooled, 1))


def _squares_about_median(sample: Sample) -> Array:
    """The units' squares, but for a constant. A long tail draws the mean towards it, and so hides part of itself."""
    shift = sample.mean - np.median(sample.unit_means)
    return sample.unit_squares + 2 * shift * sample.unit_means


def _variance_of_mean(squares: Array) -> float:
    """Widened by Bonett's allowance for small samples, n / (n − z), with z = 2 as for a 95% interval."""
    count = squares.size
    return float(squares.var(ddof=1)) / count * (count / (count - 2)) ** 2


def _correlation(a: Sample, b: Sample) -> float:
    covariance = np.dot(a.unit_means - a.mean, b.unit_means - b.mean) / (a.count - 1)
    scale = math.sqrt(a.unit_variance * b.unit_variance)
    return covariance / scale if scale else 0.0


def effect_interval(difference: Difference, spread: Spread, alpha: float) -> tuple[float, float]:
    """The 1 − `alpha` interval of difference / sd. It holds zero exactly when the difference's own interval does."""
    reach = difference.reach(alpha / 2)
    low = _lowest_effect(difference.value, reach, spread, alpha / 2)
    high = -_lowest_effect(-difference.value, reach, spread, alpha / 2)
    return low, high


def _lowest_effect(difference: float, reach: float, spread: Spread, tail: float) -> float:
    """The effect e at which the lower confidence limit of (difference − e × sd) is zero.

    That is a root of the quadratic (difference − e × sd)² = reach² + (e × sd_reach)².
    """
    # A larger sd lowers a positive effect, and a smaller sd a negative one.
    is_positive = difference > reach
    sd_reach = spread.limit(1 - tail if is_positive else tail) - spread.sd

    square_term = spread.sd**2 - sd_reach**2
    half_linear_term = difference * spread.sd
    constant_term = difference**2 - reach**2
    root = math.sqrt(max(half_linear_term**2 - square_term * constant_term, 0))
    # These are two forms of the same root. The first holds even where `square_term` passes through zero.
    return constant_term / (half_linear_term + root) if is_positive else (half_linear_term - root) / square_term


def equivalence_p_value(difference: Difference, spread: Spread, margin: float) -> float:
    """The p-value of the hypothesis that the means lie at least `margin` sd apart, by two one-sided tests.

    Of the two, the test against the nearer end of the margin decides. Its p-value is the tail at which the upper
    confidence limit of (|difference| − margin × sd) is zero.

    References
    ----------
    Schuirmann, D. J. (1987). A comparison of the two one-sided tests procedure and the power approach for assessing the
    equivalence of average bioavailability. Journal of Pharmacokinetics and Biopharmaceutics 15, 657–680.
    """
    excess = abs(difference.value) - margin * spread.sd

    def upper_limit(z: float) -> float:
        """At the tail of a normal score `z`, which spreads small p-values out for the search."""
        difference_reach = difference.reach(special.ndtr(-abs(z)))
        margin_reach = margin * (spread.sd - spread.limit(special.ndtr(-z)))
        return excess + math.copysign(math.hypot(difference_reach, margin_reach), z)

    if upper_limit(LARGEST_Z) <= 0:
        return float(special.ndtr(-LARGEST_Z))
    if upper_limit(-LARGEST_Z) >= 0:
        return 1.0
    return float(special.ndtr(-optimize.brentq(upper_limit, -LARGEST_Z, LARGEST_Z, xtol=1e-8)))
