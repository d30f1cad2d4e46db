"""Gaps between models on stacks of histograms, as analyses use them."""

import calibration
import numpy as np
import pytest
from scipy import optimize, stats

from scenefit.stats.fitting import Fitter
from scenefit.stats.histogram import Histogram
from scenefit.stats.ranking import with_gaps
from scenefit.stats.verdict import Rule
from scenefit_builtins.analyses.fragmentation.tails import power_law_gap
from scenefit_builtins.distributions import Normal, PowerLaw, SymmetricWeibull, Weibull


def gap_columns(histogram, *distributions):
    fitter = Fitter.of(histogram)
    fits = with_gaps([fitter.fit(each, Rule()) for each in distributions], fitter.assessor)
    return [{name: column[0] for name, column in each.extra.items()} for each in fits]


def tail_gap(values):
    fitter = Fitter.of(Histogram.of(values))
    fits = fitter.fit(PowerLaw(), Rule(), tested=False)
    return power_law_gap(fits, fitter.assessor, 0), fits.params["x_min"][0]


def test_models_of_all_values_meet_on_all_and_a_tail_model_on_its_tail():
    histogram = Histogram.of(np.random.default_rng(0).laplace(size=(200, 200)))
    best, normal, tail, failed = gap_columns(histogram, SymmetricWeibull(), Normal(), PowerLaw(), Weibull())
    assert [each["gap_to"] for each in (best, normal, tail, failed)] == ["symmetric_weibull"] * 3 + [None]
    assert best["gap_bits"] == 0
    assert normal["gap_low"] < np.log2(np.pi / np.e) / 2 < normal["gap_high"]
    assert 0 < tail["gap_low"] < tail["gap_bits"] < tail["gap_high"] < 0.1
    assert np.isnan([best["gap_p_value"], failed["gap_bits"]]).all()
    assert gap_columns(histogram, Normal()) == [{}]


def test_a_tail_model_that_wins_has_a_negative_gap():
    tail, normal = gap_columns(Histogram.of(np.random.default_rng(0).standard_t(3, (200, 200))), PowerLaw(), Normal())
    assert tail["gap_to"] == "normal"
    assert tail["gap_low"] < tail["gap_bits"] < tail["gap_high"] < 0
    assert normal["gap_to"] is None


def test_the_interval_of_a_collection_is_that_of_its_scenes():
    rng = np.random.default_rng(0)
    scenes = np.array([stats.gennorm.rvs(shape, size=3000, random_state=rng) for shape in rng.uniform(0.7, 1.3, 8)])
    histogram = Histogram.of_points(scenes.ravel(), np.repeat(np.arange(8), 3000), 8)
    _, row = gap_columns(histogram, SymmetricWeibull(fixed={"gamma": 1}), Normal())
    laplace, normal = (family.logpdf(scenes, *family.fit(scenes.ravel())) for family in (stats.laplace, stats.norm))
    low, high = stats.ttest_1samp((laplace - normal).mean(axis=1) / np.log(2), 0).confidence_interval()
    assert row["gap_bits"] == pytest.approx((low + high) / 2, rel=0.01)
    assert row["gap_high"] - row["gap_low"] == pytest.approx(high - low, rel=0.15)


@pytest.mark.parametrize("gamma", [0.4, 1, 4])
def test_the_weibulls_lead_on_a_tail_is_that_of_scipy_on_the_raw_values(gamma):
    values = stats.gennorm.rvs(gamma, size=(300, 300), random_state=np.random.default_rng(0))
    gap, x_min = tail_gap(values)
    tail = np.abs(values[np.abs(values) >= x_min])

    def truncated(logs):
        model = stats.halfgennorm(np.exp(logs[0]), scale=np.exp(logs[1]))
        return -(model.logpdf(tail) - model.logsf(x_min)).mean()

    weibull = -optimize.minimize(truncated, [np.log(gamma), 0], method="Nelder-Mead").fun
    power_law = stats.pareto.logpdf(tail, 1 / np.log(tail / x_min).mean(), scale=x_min).mean()
    assert gap.bits[0] == pytest.approx((weibull - power_law) / np.log(2), rel=0.03)
    assert 0 < gap.low[0] < gap.bits[0] < gap.high[0]


@pytest.mark.parametrize("delta", [0.7, 3])
def test_a_true_power_law_is_seldom_beaten_on_correlated_pixels(delta):
    signs = np.random.default_rng(0).choice([-1, 1], (128, 128))
    gaps = [tail_gap(each * signs)[0] for each in calibration.fields(stats.pareto(delta), 128, 1, 80)]
    assert np.mean([gap.p_value[0] < 0.05 for gap in gaps]) < 0.09
    assert all(0 <= gap.low[0] <= gap.bits[0] <= gap.high[0] < 0.5 for gap in gaps)
