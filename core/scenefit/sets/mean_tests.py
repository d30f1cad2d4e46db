"""Tests of whether sets of scenes have the same mean, on plain arrays.

Every test works on the means of independent units. Where scenes are independent, each is a unit.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from scenefit.tables import Array


@dataclass(frozen=True)
class Sample:
    """One statistic in one set, reduced to its independent units. Each unit counts once, however many scenes it has.

    Parameters
    ----------
    unit_means : ndarray
        The mean of each unit's scenes.
    unit_squares : ndarray
        For each unit, the mean squared distance of its scenes from the mean of the set.
    """

    unit_means: Array
    unit_squares: Array

    @classmethod
    def of(cls, values: Array, units: Array | None = None) -> "Sample":
        """Reduce finite `values`, one a scene. `units` numbers each scene's unit, and the units come in that order."""
        units = np.arange(values.size) if units is None else units
        sizes = np.bincount(units)

        def mean_by_unit(of_scenes: Array) -> Array:
            return np.bincount(units, of_scenes)[sizes > 0] / sizes[sizes > 0]

        unit_means = mean_by_unit(values)
        return cls(unit_means, mean_by_unit((values - unit_means.mean()) ** 2))

    @property
    def count(self) -> int:
        """The number of units."""
        return self.unit_means.size

    @cached_property
    def mean(self) -> float:
        """The mean of the units' means."""
        return float(self.unit_means.mean())

    @cached_property
    def unit_variance(self) -> float:
        """The variance between the units' means."""
        return float(self.unit_means.var(ddof=1))

    @cached_property
    def scene_variance(self) -> float:
        """The variance between scenes, without bias.

        Squares about an estimated mean fall short by the variance of that mean, so it is added back. With one scene a
        unit, this is the usual division by n − 1.
        """
        return float(self.unit_squares.mean()) + self.unit_variance / self.count


@dataclass(frozen=True)
class Difference:
    """A difference of two means, with one or more t-tests of it. The most cautious test always counts.

    Parameters
    ----------
    value : float
        The second mean minus the first.
    standard_errors, degrees_of_freedom : ndarray
        One for each test.
    """

    value: float
    standard_errors: Array
    degrees_of_freedom: Array

    def reach(self, tail: float) -> float:
        """How far from `value` a confidence limit lies that is passed with the chance `tail`, of a half or less."""
        return float(np.max(-special.stdtrit(self.degrees_of_freedom, tail) * self.standard_errors))

    @property
    def p_value(self) -> float:
        """Of no difference, two-sided."""
        return float(np.max(2 * special.stdtr(self.degrees_of_freedom, -abs(self.value) / self.standard_errors)))


def difference_of_means(a: Sample, b: Sample, paired: bool) -> Difference:
    """Estimate b − a, for a paired t-test or for both Welch's and Student's.

    Student's test is fooled by unequal spreads. Welch's is fooled by a small set that happens to miss a long tail.

    Examples
    --------
    >>> a, b = Sample.of(np.array([1.0, 2, 3])), Sample.of(np.array([4.0, 5, 6]))
    >>> round(difference_of_means(a, b, paired=False).p_value, 4)
    0.0213
    """
    if paired:
        changes = b.unit_means - a.unit_means
        error = changes.std(ddof=1) / np.sqrt(changes.size)
        return Difference(float(changes.mean()), np.array([error]), np.array([changes.size - 1]))

    counts, variances = np.array([a.count, b.count]), np.array([a.unit_variance, b.unit_variance])
    student_df = np.sum(counts - 1)
    student_variance = np.average(variances, weights=counts - 1) * np.sum(1 / counts)
    welch_parts = variances / counts
    welch_variance = welch_parts.sum()
    # Satterthwaite's degrees of freedom, which are undefined where nothing varies.
    welch_df = 1 / np.sum((welch_parts / welch_variance) ** 2 / (counts - 1)) if welch_variance else student_df
    return Difference(b.mean - a.mean, np.sqrt([welch_variance, student_variance]), np.array([welch_df, student_df]))


def fisher_f(counts: Array, means: Array, variances: Array) -> tuple[Array, Array]:
    """The F of a one-way analysis of variance, and its denominator's degrees of freedom. The sets run along axis 0."""
    sets = len(counts)
    grand_mean = np.sum(counts * means, axis=0) / counts.sum(axis=0)
    between = np.sum(counts * (means - grand_mean) ** 2, axis=0) / (sets - 1)
    within_df = counts.sum(axis=0) - sets
    within = np.sum((counts - 1) * variances, axis=0) / within_df
    return between / within, within_df


def welch_f(counts: Array, means: Array, variances: Array) -> tuple[Array, Array]:
    """As `fisher_f`, for sets whose variances differ.

    References
    ----------
    Welch, B. L. (1951). On the comparison of several mean values: an alternative approach. Biometrika 38, 330–336.
    """
    sets = len(counts)
    precisions = counts / variances
    weights = precisions / precisions.sum(axis=0)
    grand_mean = np.sum(weights * means, axis=0)
    between = np.sum(precisions * (means - grand_mean) ** 2, axis=0) / (sets - 1)
    # The weights are estimates too, and this measures how uncertain they are.
    weight_noise = np.sum((1 - weights) ** 2 / (counts - 1), axis=0) / (sets**2 - 1)
    return between / (1 + 2 * (sets - 2) * weight_noise), 1 / (3 * weight_noise)


def anova(samples: Sequence[Sample]) -> float:
    """The p-value of equal means in independent sets: the larger of Fisher's and Welch's, as for two sets."""
    counts, means, variances = np.array([(each.count, each.mean, each.unit_variance) for each in samples]).T
    tests = fisher_f(counts, means, variances), welch_f(counts, means, variances)
    return max(float(special.fdtrc(len(samples) - 1, df, f)) for f, df in tests)


def repeated_measures_anova(samples: Sequence[Sample]) -> float:
    """The p-value of equal means in sets that have the same units, with Greenhouse and Geisser's correction.

    References
    ----------
    Greenhouse, S. W. and Geisser, S. (1959). On methods in the analysis of profile data. Psychometrika 24, 95–112.
    """
    values = np.column_stack([each.unit_means for each in samples])
    units = len(values)
    within_unit = values - values.mean(axis=1, keepdims=True)
    set_effects = within_unit.mean(axis=0)
    covariance = np.cov(within_unit, rowvar=False)
    f = units * np.sum(set_effects**2) / np.trace(covariance)
    # This is sets − 1 if all pairs of sets are equally correlated, and falls towards 1 as they are less so.
    df = np.trace(covariance) ** 2 / np.sum(covariance**2)
    return float(special.fdtrc(df, df * (units - 1), f))


def holm(p_values: Array) -> Array:
    """Adjust p-values so that each bounds the chance of any false rejection. NaN is no test, and stays NaN.

    Examples
    --------
    >>> holm(np.array([0.04, np.nan, 0.01]))
    array([0.04,  nan, 0.02])

    References
    ----------
    Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of Statistics 6,
    65–70.
    """
    # statsmodels has this too, but importing it takes longer than a whole comparison.
    tests = np.count_nonzero(~np.isnan(p_values))
    ascending = np.argsort(p_values)[:tests]
    adjusted = np.full(p_values.shape, np.nan)
    adjusted[ascending] = np.maximum.accumulate(p_values[ascending] * np.arange(tests, 0, -1))
    return np.minimum(adjusted, 1)
