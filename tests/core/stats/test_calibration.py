"""The quick part of benchmarks/calibration.py. The bounds allow for the few runs."""

import calibration
import numpy as np
import pytest
from scipy import stats

import scenefit
from scenefit_builtins.distributions import Normal, OneSidedGGD, PowerLaw, SymmetricWeibull, Weibull

MOMENTS = {"type": "one_sided_ggd", "estimator": "moments"}


@pytest.mark.parametrize(
    ("distribution", "params", "expected"),
    [
        (Normal(), {"mu": 0, "sigma": 1}, 0.753),
        (Weibull(), {"beta": 1, "gamma": 1.5}, 0.756),
        (PowerLaw(signed=False), {"delta": 2, "x_min": 1}, 1.32),
        (PowerLaw(), {"delta": 2, "x_min": 1}, 2.3),
        (OneSidedGGD(), {"sigma": 1, "theta": 0.25}, 0.75),
        (OneSidedGGD(), {"sigma": 1, "theta": 2}, 0.92),
        (SymmetricWeibull(), {"gamma": 1}, 0.91),
        (SymmetricWeibull(), {"gamma": 2}, 0.63),
    ],
)
def test_critical_values_are_those_of_separate_simulations(distribution, params, expected):
    assert distribution.critical_value(params, 1000) == pytest.approx(expected, 0.06)


@pytest.mark.parametrize(
    ("distribution", "truth"),
    [("symmetric_weibull", stats.gennorm(0.5)), ("weibull", stats.weibull_min(2)), ("power_law", stats.pareto(1))],
)
def test_true_models_are_rejected_at_the_stated_level(distribution, truth):
    share, tested = calibration.independent_draws(distribution, truth, 1100, 300)
    assert 0.02 < share < 0.09
    assert tested == 300


def test_correlated_fields_keep_the_level_and_the_coverage():
    fits = [scenefit.fit(each, "symmetric_weibull") for each in calibration.fields(stats.gennorm(1.2), 256, 2, 120)]
    share, tested = calibration.rejected(fits)
    assert share < 0.1
    assert tested == 120
    assert 0.88 < calibration.covered(fits, "gamma", 1.2) < 1


def test_a_wrong_model_is_rejected_on_correlated_fields():
    fits = [scenefit.fit(each, "symmetric_weibull") for each in calibration.fields(stats.t(5), 512, 3, 20)]
    assert calibration.rejected(fits)[0] >= 0.85


def test_intervals_for_moments_cover():
    fits = [scenefit.fit(each, MOMENTS) for each in calibration.fields(stats.halfgennorm(0.5), 256, 1.5, 80)]
    assert calibration.covered(fits, "theta", 0.5) > 0.85


def test_scenes_are_the_units_of_a_collection():
    fits = list(calibration.collections(stats.halfgennorm(0.5), "one_sided_ggd", 8, 60))
    assert calibration.rejected(fits)[0] < 0.12
    assert calibration.covered(fits, "theta", 0.5) > 0.85
    assert fits[0].units == pytest.approx(8)


def test_no_p_value_is_given_where_none_would_be_honest():
    (field,) = calibration.fields(stats.gennorm(1.2), 128, 20, 1)
    for values, advice in ((field, "correlation lengths"), (field.ravel(), "pass the map")):
        fit = scenefit.fit(values, "symmetric_weibull")
        assert (fit.status, fit.p_value, fit.stderr["gamma"]) == ("ok", None, None)
        assert advice in fit.note


def test_a_cusp_has_no_standard_error():
    fit = scenefit.fit(stats.gennorm.rvs(0.6, size=2000, random_state=np.random.default_rng(0)), "symmetric_weibull")
    assert fit.stderr["mu"] is None
    assert fit.stderr["gamma"] > 0


def test_small_rounded_samples_keep_the_level():
    draws = np.rint(np.random.default_rng(0).normal(0, 20, (500, 20))).astype(int)
    assert 0.01 < calibration.rejected([scenefit.fit(each, "normal") for each in draws])[0] < 0.09


def test_gaps_hide_no_correlation():
    rng, rows = np.random.default_rng(0), np.indices((256, 256))[0] % 4 == 0
    assert scenefit.fit(calibration.gaussian_field(256, 40, rng), "normal", rows).p_value is None
    assert scenefit.fit(calibration.gaussian_field(256, 2, rng), "normal", rows).p_value is not None
    colour = np.dstack([calibration.gaussian_field(128, 4, rng) for _ in range(3)])
    assert scenefit.fit(colour.ravel(), "normal").p_value is None


def test_intervals_widen_where_contrast_varies_slowly():
    fits = [scenefit.fit(each, "symmetric_weibull") for each in calibration.patchy_laplace(256, 20, 60)]
    assert calibration.covered(fits, "beta", 1) > 0.85


def test_moments_of_a_very_heavy_tail_get_no_standard_errors():
    fit = scenefit.fit(stats.halfgennorm.rvs(0.15, size=5000, random_state=np.random.default_rng(0)), MOMENTS)
    assert (fit.status, fit.stderr["theta"]) == ("ok", None)
    assert "needs more values" in fit.note
