"""`scenefit.rank`, against SciPy on the raw values and against simulations whose truth is known."""

import calibration
import contrast_fields
import model_comparison
import numpy as np
import pytest
from model_comparison import LAPLACE, NESTED
from scipy import ndimage, optimize, stats

import scenefit


def laplace(size, seed=0):
    return np.random.default_rng(seed).laplace(size=size)


def test_the_table_agrees_with_scipy():
    draws = laplace(4000)
    ranking = scenefit.rank(draws, ["normal", "symmetric_weibull", "weibull"])
    table = ranking.table
    assert table.distribution.tolist() == ["symmetric_weibull", "normal", "weibull"]
    assert table.status.tolist() == ["ok", "ok", "outside_support"]
    logliks = np.array([family.logpdf(draws, *family.fit(draws)).sum() for family in (stats.gennorm, stats.norm)])
    aic = 2 * np.array([3, 2]) - 2 * logliks
    np.testing.assert_allclose(table.loglik[:2], logliks, atol=0.05)
    np.testing.assert_allclose(table.aic[:2], aic, atol=0.1)
    np.testing.assert_allclose(table.gap_bits[:2], (aic - aic[0]) / (2 * 4000 * np.log(2)), atol=1e-4)
    assert ranking.best.params == scenefit.fit(draws, "symmetric_weibull").params
    assert ranking.best.p_value > 0.05
    assert "weibull: " in repr(ranking)


def test_rivals_get_vuongs_test_and_a_third_model_shares_the_risk():
    draws = stats.gennorm.rvs(1.2, size=2000, random_state=np.random.default_rng(0))
    lead = stats.laplace.logpdf(draws, *stats.laplace.fit(draws)) - stats.norm.logpdf(draws, *stats.norm.fit(draws))
    test = stats.ttest_1samp(lead / np.log(2), 0)
    row = scenefit.rank(draws, [LAPLACE, "normal"]).table.iloc[1]
    assert row.gap_p_value == pytest.approx(test.pvalue, rel=0.05)
    assert (row.gap_low, row.gap_high) == pytest.approx(tuple(test.confidence_interval()), rel=0.01)
    third = {"type": "normal", "fixed": {"mu": 3}}
    assert scenefit.rank(draws, [LAPLACE, "normal", third]).table.gap_p_value[1] == pytest.approx(3 * row.gap_p_value)


def test_nested_models_get_the_likelihood_ratio_test():
    draws = np.random.default_rng(1).normal(0.05, 1, 5000)
    table = scenefit.rank(draws, ["normal", {"type": "normal", "fixed": {"mu": 0}}]).table
    assert table.gap_p_value[1] == pytest.approx(stats.ttest_1samp(draws, 0).pvalue, rel=0.1)
    assert 0 < table.gap_low[1] < table.gap_bits[1] < table.gap_high[1]


def test_the_same_family_twice_is_a_tie():
    table = scenefit.rank(laplace((64, 64)), ["normal", "normal"]).table
    assert (table.gap_bits.tolist(), table.gap_p_value[1]) == ([0, 0], 1)


def test_an_extra_parameter_does_not_win_by_chance_on_correlated_pixels():
    shares, tables = model_comparison.beaten(calibration.fields(stats.norm(), 96, 2, 150), NESTED)
    assert shares.max() < 0.08
    assert np.mean([table.gap_bits[1] == 0 for table in tables]) > 0.75
    assert tables[0].aic.isna().all()


def test_tied_rivals_are_seldom_told_apart_where_contrast_varies_slowly():
    maps = contrast_fields.fields("scale-free", 60, truth=model_comparison.tie_of_normal_and_laplace())
    assert model_comparison.beaten(maps, [LAPLACE, "normal"])[0].sum() < 0.12


def test_a_worse_model_is_found_and_its_gap_covered():
    shares, tables = model_comparison.beaten(calibration.fields(stats.gennorm(1.2), 128, 1.5, 80), NESTED)
    assert shares[1] > 0.95
    assert model_comparison.covered(tables, model_comparison.gap_of_normal(1.2)) > 0.87


@pytest.mark.parametrize("signed", [True, False])
def test_a_model_of_the_tails_meets_the_others_on_its_tail(signed):
    draws = laplace(20_000) if signed else np.abs(laplace(20_000))
    rival = {"type": "symmetric_weibull", "fixed": {"mu": 0}}
    table = scenefit.rank(draws, [{"type": "power_law", "x_min": 2}, rival]).table
    tail = np.abs(draws[np.abs(draws) >= 2])

    def truncated(logs):
        model = stats.halfgennorm(np.exp(logs[0]), scale=np.exp(logs[1]))
        return -(model.logpdf(tail) - model.logsf(2)).sum()

    best = -optimize.minimize(truncated, [0, 0], method="Nelder-Mead").fun
    pareto = stats.pareto.logpdf(tail, 1 / np.log(tail / 2).mean(), scale=2).sum()
    assert table.n.tolist() == [tail.size] * 2
    np.testing.assert_allclose(table.loglik, np.array([best, pareto]) - signed * tail.size * np.log(2), atol=0.05)
    assert table.gap_p_value[0] < 1e-6


def test_rounded_values_meet_on_a_tail_too():
    draws = np.rint(20 * laplace(30_000)).astype(int)
    table = scenefit.rank(draws, ["power_law", "normal", "symmetric_weibull"]).table
    assert table.distribution.tolist() == ["symmetric_weibull", "normal", "power_law"]
    assert table.n.nunique() == 1
    assert table.gap_p_value[0] < 1e-4


def test_zeros_that_one_family_sets_aside_are_set_aside_for_all():
    draws = laplace((128, 128)) * (np.random.default_rng(1).random((128, 128)) > 0.2)
    table = scenefit.rank(draws, NESTED).table
    assert table.n.tolist() == [np.count_nonzero(draws)] * 2
    assert table.params[1]["sigma"] == pytest.approx(draws[draws != 0].std())
    assert table.gap_bits[1] == pytest.approx(model_comparison.gap_of_normal(1), rel=0.15)
    assert scenefit.rank(draws, NESTED, floor=True).table.n.tolist() == [draws.size] * 2


def test_moments_are_compared_at_the_familys_best():
    moments = {"type": "one_sided_ggd", "estimator": "moments"}
    table = scenefit.rank(np.abs(laplace(3000)), [moments, "one_sided_ggd"]).table
    assert table.loglik[0] == pytest.approx(table.loglik[1])


def test_no_interval_is_given_where_none_would_be_honest():
    (field,) = calibration.fields(stats.gennorm(1.2), 128, 1.5, 1)
    table = scenefit.rank(field.ravel(), NESTED).table
    assert table.gap_bits[1] > 0
    assert table[["gap_low", "gap_high", "gap_p_value", "aic"]].isna().all(axis=None)
    assert "pass the map" in table.note[1]


@pytest.mark.parametrize("values", [[], np.ones(50)])
def test_values_with_no_fit_give_statuses(values):
    ranking = scenefit.rank(values, NESTED)
    assert ranking.table.gap_bits.isna().all()
    assert ranking.best.status == ranking.table.status[0] != "ok"
    with pytest.raises(scenefit.SpecError, match="nothing to draw"):
        ranking.plot()


@pytest.mark.parametrize("distributions", ["normal", ["normal"], {"type": "normal", "fixed": {}}, None])
def test_fewer_than_two_distributions_are_refused(distributions):
    with pytest.raises(scenefit.SpecError, match="two or more"):
        scenefit.rank(laplace(100), distributions)


@pytest.mark.parametrize("distributions", [NESTED, [*NESTED, "power_law"]])
def test_the_figure_shows_the_table(distributions):
    ranking = scenefit.rank(laplace(20_000), distributions)
    densities, gaps = ranking.plot().axes
    assert [label.get_text() for label in gaps.get_yticklabels()] == ranking.table.distribution.tolist()
    assert [line.get_xdata()[0] for line in gaps.lines[1::2]] == ranking.table.gap_bits.tolist()
    observed, best = (line.get_ydata() for line in densities.lines[:2])
    assert np.nanmedian(np.abs(best / observed - 1)) < 0.15


def test_the_printout_begins_with_the_models_that_have_no_fit():
    assert repr(scenefit.rank(laplace(500), ["normal", "weibull"])).startswith("Not ranked, for lack of a fit: weibull")


def test_the_normal_is_beaten_on_most_photographs(data):
    photographs = scenefit.read("images", sorted((data / "photos").glob("*.jpg"))[::2])
    slopes = [ndimage.gaussian_filter(each.luminance, 3, order=(0, 1))[12:-12, 12:-12] for each in photographs]
    p_values = [scenefit.rank(each, NESTED, floor=True).table.gap_p_value[1] for each in slopes]
    assert np.mean(np.less(p_values, 0.05)) >= 0.85
