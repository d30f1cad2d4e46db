"""The tests on plain arrays, against SciPy, closed forms and simulations with known truth."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from scenefit.sets import effect_sizes, mean_tests, permutation
from scenefit.sets.mean_tests import Sample
from scenefit.sets.verdicts import Design, Observations, judge

NOISE = np.random.default_rng(0).normal(size=(4, 400))


@pytest.fixture(autouse=True)
def few_shuffles(monkeypatch):
    monkeypatch.setattr(permutation, "SHUFFLES", 199)


def judged(sets, paired=False, units=None):
    """`sets` has a column a statistic, or is one."""
    sets = [np.array(each, float).reshape(len(each), -1) for each in sets]
    statistics = [Observations(f"x{k}", [each[:, k] for each in sets]) for k in range(sets[0].shape[1])]
    design = Design("abcdef"[: len(sets)], units or [np.arange(len(each)) for each in sets], paired)
    return judge(statistics, design, np.random.default_rng(0))


def row(a, b, paired=False):
    return judged([a, b], paired).table.iloc[0]


def test_unpaired_agrees_with_scipy():
    a, b = NOISE[0, :40], 3 * NOISE[1, :25] + 1
    found, welch = row(a, b), stats.ttest_ind(b, a, equal_var=False)
    assert (found.p_value, found.low, found.high) == pytest.approx((welch.pvalue, *welch.confidence_interval()))
    assert found.effect == pytest.approx((b.mean() - a.mean()) / np.sqrt((a.var(ddof=1) + b.var(ddof=1)) / 2))
    # With the larger spread in the larger set, Student's test is the more cautious.
    assert row(3 * a, b / 3).p_value == pytest.approx(stats.ttest_ind(b / 3, 3 * a).pvalue)


def test_paired_agrees_with_scipy():
    a = NOISE[0, :30]
    b = a + 0.1 * NOISE[1, :30] + 0.1
    found, expected = row(a, b, paired=True), stats.ttest_rel(b, a)
    assert (found.p_value, found.low, found.high) == pytest.approx((expected.pvalue, *expected.confidence_interval()))
    assert (found.verdict, found.note) == ("different", "the difference is real, but within the margin")


def test_clusters_agree_with_scipy_on_their_means():
    units = np.repeat(np.arange(6), [1, 2, 3, 4, 5, 9])
    means = [pd.Series(each).groupby(units).mean() for each in NOISE[:2, :24]]
    found = judged(NOISE[:2, :24], units=[units, units]).table.iloc[0]
    assert (found.n_a, found.units_a) == (24, 6)
    assert found.p_value == pytest.approx(stats.ttest_ind(*means, equal_var=False).pvalue)


@pytest.mark.parametrize("spreads", [(1, 2, 4), (4, 2, 1)])
def test_the_analysis_of_variance_agrees_with_scipy_and_statsmodels(spreads):
    from statsmodels.stats.oneway import anova_oneway

    sets = [sd * NOISE[k, :size] + k for k, (sd, size) in enumerate(zip(spreads, (8, 20, 40), strict=True))]
    expected = max(stats.f_oneway(*sets).pvalue, anova_oneway(sets, use_var="unequal").pvalue)
    assert judged(sets).table.p_value[0] == pytest.approx(expected)


def test_repeated_measures_agree_with_orthonormal_contrasts():
    values = NOISE[:3, :15].T * [1, 1, 4] + NOISE[3, :15, None] + [0, 0.5, 2]
    contrasts = values @ np.array([[1, -1, 0] / np.sqrt(2), [1, 1, -2] / np.sqrt(6)]).T
    eigenvalues = np.linalg.eigvalsh(np.cov(contrasts.T))
    epsilon = eigenvalues.sum() ** 2 / (2 * np.sum(eigenvalues**2))
    f = 15 * np.sum(contrasts.mean(axis=0) ** 2) / eigenvalues.sum()
    assert judged(values.T, paired=True).table.p_value[0] == pytest.approx(stats.f.sf(f, 2 * epsilon, 28 * epsilon))


def test_holm_agrees_with_statsmodels():
    from statsmodels.stats.multitest import multipletests

    p_values = stats.norm.sf(NOISE[0, :30] + 2)
    assert mean_tests.holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


def test_an_exactly_known_difference_has_the_chi_square_limits_of_its_sd():
    a = np.linspace(-1, 1, 20)
    found, effect = row(a, a + 0.15, paired=True), 0.15 / a.std(ddof=1)
    assert (found.effect_low, found.effect_high) == pytest.approx(
        effect * np.sqrt(stats.chi2.ppf([0.025, 0.975], 19) / 19)
    )
    assert found.p_equivalent == pytest.approx(stats.chi2.sf(19 * (0.3 / effect) ** 2, 19))


@pytest.mark.parametrize(
    ("units", "views", "correlation"),
    [(200, 1, 0), (20, 1, 0.995), (60, 1, 0.8), (100, 5, 0), (10, 10, 0.99)],
    ids=["unpaired", "close pairs", "loose pairs", "clusters", "clusters of pairs"],
)
def test_at_the_margin_intervals_cover_and_equivalence_is_seldom_found(units, views, correlation):
    rng, numbers = np.random.default_rng(0), np.repeat(np.arange(units), views)
    covered, equivalent = [], []
    for _ in range(400):
        shared, *own = (rng.normal(size=(3, units))[:, numbers] + rng.normal(size=(3, numbers.size))) / np.sqrt(2)
        a, b = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * np.array(own)
        samples = Sample.of(a, numbers), Sample.of(b + 0.3, numbers)
        difference = mean_tests.difference_of_means(*samples, correlation > 0)
        spread = effect_sizes.pooled_spread(*samples, correlation > 0)
        low, high = effect_sizes.effect_interval(difference, spread, 0.05)
        covered.append(low <= 0.3 <= high)
        equivalent.append(effect_sizes.equivalence_p_value(difference, spread, 0.3) < 0.05)
    assert np.mean(covered) > 0.925
    assert 0 < np.mean(equivalent) < 0.075


def test_long_tails_widen_the_limits_of_the_sd():
    samples = (Sample.of(values) for values in np.random.default_rng(0).laplace(size=(400, 100)))
    spreads = [effect_sizes.pooled_spread(each, each, paired=True) for each in samples]
    # Normal theory alone covers 78%.
    assert np.mean([each.limit(0.025) < np.sqrt(2) < each.limit(0.975) for each in spreads]) > 0.9


@pytest.mark.parametrize(
    ("sizes", "paired"), [((6, 6), False), ((25, 25, 25), False), ((10, 10), True), ((8, 8, 8), True)]
)
def test_the_overall_test_holds_its_level_on_skewed_correlated_statistics_with_gaps(sizes, paired):
    rng, p_values = np.random.default_rng(1), []
    for _ in range(400):
        units = 3 * rng.normal(size=(sizes[0], 1)) if paired else 0
        sets = [units + np.exp(0.5 * (rng.normal(size=(size, 1)) + rng.normal(size=(size, 4)))) for size in sizes]
        sets = [np.where(rng.random(each.shape) < 0.03, np.nan, each) for each in sets]
        p_values.append(permutation.overall_test(sets, paired, rng).p_value)
    assert 0.02 < np.mean(np.array(p_values) <= 0.05) < 0.08
    assert np.mean(p_values) == pytest.approx(0.5, abs=0.05)


def test_a_small_set_with_a_wide_spread_does_not_pass_for_a_difference():
    rng = np.random.default_rng(0)
    draws = ([3 * rng.normal(size=(10, 4)), rng.normal(size=(40, 4))] for _ in range(400))
    assert np.mean([permutation.overall_test(sets, False, rng).p_value <= 0.05 for sets in draws]) < 0.08


@pytest.mark.parametrize("paired", [False, True])
def test_the_overall_test_of_one_statistic_agrees_with_scipy(paired, monkeypatch):
    monkeypatch.setattr(permutation, "SHUFFLES", 19_999)
    a, b = NOISE[0, :7], NOISE[1, :7] + 0.7
    kind = "samples" if paired else "independent"
    exact = stats.permutation_test((a, b), lambda a, b: b.mean() - a.mean(), permutation_type=kind).pvalue
    assert judged([a, b], paired).overall.p_value == pytest.approx(exact, abs=0.01)


@pytest.mark.parametrize("shift", [[1.2] + [0] * 19, [0.35] * 20], ids=["one", "many"])
def test_the_overall_test_finds_one_large_difference_or_many_small(shift):
    rng = np.random.default_rng(2)
    draws = rng.normal(size=(30, 2, 30, 20))
    assert np.mean([permutation.overall_test([a, b + shift], False, rng).p_value < 0.05 for a, b in draws]) > 0.8


@pytest.mark.parametrize("sizes", [(50, 50), (5, 95), (10, 20, 30)])
def test_splits_of_one_skewed_set_seldom_differ(sizes):
    rng = np.random.default_rng(1)
    values = np.exp(0.6 * rng.normal(size=(sum(sizes), 3)))
    tables = [judged(np.split(rng.permutation(values), np.cumsum(sizes)[:-1])).table for _ in range(120)]
    assert np.mean([(table.p_adjusted < 0.05).any() for table in tables]) <= 0.08


def test_no_statistic_differs_unless_the_overall_test_does_or_cannot(monkeypatch):
    assert row([1, 2, 3], [11, 12, 14]).verdict == "different"
    monkeypatch.setattr(permutation, "overall_test", lambda *_: permutation.OverallTest(0.06, 0.001, 999))
    found = row(NOISE[0], NOISE[1] + 1)
    assert (found.verdict, found.note) == ("undecided", "the overall test finds no difference")


@pytest.mark.parametrize(
    ("sets", "paired", "verdict"),
    [
        ([[2] * 6] * 3, False, "equivalent"),
        ([[0] * 8, [0] * 8, [1] * 8], False, "different"),
        ([[0] * 3, [0] * 3, [1] * 3], False, "undecided"),
        ([NOISE[0]] * 3, True, "equivalent"),
        ([NOISE[0], NOISE[0], NOISE[0] + 1], True, "different"),
        ([NOISE[0], NOISE[0], NOISE[1, :2]], False, "undecided"),
    ],
)
def test_degenerate_statistics_of_three_sets(sets, paired, verdict):
    assert judged(sets, paired).table.verdict[0] == verdict


@pytest.mark.parametrize(
    ("a", "b", "paired", "verdict"),
    [
        ([0, 0, 0], [0, 0, 0], False, "equivalent"),
        ([0.3] * 50, [0.1 + 0.2] * 50, False, "equivalent"),
        ([0, 0, 0], [1, 1, 1], False, "undecided"),  # One shuffle in ten splits them so.
        ([0] * 6, [1] * 6, False, "different"),
        ([0] * 6, [5, 6, 7, 5, 6, 7], False, "different"),
        ([1, 2], [101, 102], False, "undecided"),
        ([1, 2, 3], [np.nan, np.inf, np.nan], False, "undecided"),
        ([1, 2, 3], [1, 2, 3], True, "equivalent"),
        ([1, 2, 3], [2, 3, 4], True, "undecided"),
        (np.arange(9), np.arange(9) + 5, True, "different"),
        (NOISE[0] + 9, (NOISE[0] + 9) * (1 + 2e-5), True, "equivalent"),
        (NOISE[0] + 9, (NOISE[0] + 9) * 1.01, True, "different"),
        ([1, 2, np.nan, 4], [1, np.nan, 3, 4], True, "undecided"),
    ],
)
def test_degenerate_statistics(a, b, paired, verdict):
    assert row(a, b, paired).verdict == verdict


@given(st.integers(0, 99), st.sampled_from([1e-200, 1e-9, 1e200]), st.booleans())
def test_swapping_the_sets_and_changing_the_unit_only_turn_the_sign(seed, unit, paired):
    a, b = np.random.default_rng(seed).normal(size=(2, 12))
    there, back = row(a, b, paired), row(b * unit, a * unit, paired)
    assert (back.effect, back.effect_low) == pytest.approx((-there.effect, -there.effect_high))
    assert (back.p_value, back.p_equivalent) == pytest.approx((there.p_value, there.p_equivalent))
