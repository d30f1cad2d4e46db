from typing import ClassVar, Literal

import numpy as np
import pytest
from scipy import optimize, stats

import scenefit

MOMENTS = {"type": "one_sided_ggd", "estimator": "moments"}
DRAWS = stats.gennorm.rvs(1.3, 1, 2, size=3000, random_state=np.random.default_rng(0))


@pytest.mark.parametrize(
    ("values", "distribution", "status"),
    [
        ([], "normal", "empty"),
        ([np.nan] * 50, "symmetric_weibull", "empty"),
        (np.full((40, 40), np.nan), "power_law", "empty"),
        ([2.5] * 50, "symmetric_weibull", "constant"),
        (np.full(200_000, 2.5), "normal", "constant"),
        (np.zeros((40, 40)), "weibull", "constant"),
        ([7] * 50, "normal", "constant"),
        ([1.0, 2.0, 4.0], "normal", "too_small"),
        (DRAWS, "weibull", "outside_support"),
        (np.linspace(-1, 1, 500), "symmetric_weibull", "at_bound"),
        (np.linspace(1, 2, 500), {"type": "one_sided_ggd", "estimator": "moments"}, "no_solution"),
    ],
)
def test_a_failed_fit_says_why_and_gives_no_numbers(values, distribution, status):
    fit = scenefit.fit(values, distribution)
    assert (fit.status, fit.params, fit.stderr) == (status, {}, {})
    assert fit.a2 is fit.misfit is fit.p_value is fit.accepted is None


def test_invalid_and_masked_values_spoil_nothing():
    clean = scenefit.fit(DRAWS, "symmetric_weibull")
    extra = np.append(DRAWS, [1e9, -5])
    keep = np.arange(extra.size) < DRAWS.size
    assert scenefit.fit(np.append(DRAWS, [np.nan, np.inf]), "symmetric_weibull") == clean
    assert scenefit.fit(extra, "symmetric_weibull", mask=keep) == clean
    assert scenefit.fit(np.ma.array(extra, mask=~keep), "symmetric_weibull") == clean
    assert scenefit.fit(DRAWS[:, None], "symmetric_weibull") == clean


def test_one_far_outlier_gives_a_large_finite_statistic():
    assert scenefit.fit(np.append(np.linspace(-1, 1, 199) + 1e-9, 1000), "normal").a2 == pytest.approx(75.42, abs=0.01)


@pytest.mark.parametrize("n", [300, 20_000, 400_000])
def test_the_normal_fit_has_its_closed_forms_at_any_length(n):
    x = np.random.default_rng(n).normal(5, 3, n)
    fit = scenefit.fit(x, "normal")
    assert fit.params == pytest.approx({"mu": x.mean(), "sigma": x.std()}, 1e-5)
    assert fit.stderr["mu"] == pytest.approx(x.std() / n**0.5, 0.01)
    a2 = stats.goodness_of_fit(
        stats.norm, x, known_params={"loc": x.mean(), "scale": x.std()}, n_mc_samples=1
    ).statistic
    assert fit.a2 == pytest.approx(a2, abs=0.02)
    assert fit.interval("mu") == pytest.approx(stats.t(n - 1, x.mean(), x.std() / n**0.5).interval(0.95), 1e-3)


@pytest.mark.parametrize("gamma", [0.8, 1.5])
def test_zeros_and_rounding_leave_gamma_alone(gamma):
    rng = np.random.default_rng(1)
    x = stats.gennorm.rvs(gamma, size=100_000, random_state=rng)
    zeroed = scenefit.fit(x * (rng.random(x.size) > 0.2), "symmetric_weibull")
    assert zeroed.params["gamma"] == pytest.approx(gamma, 0.02)
    assert zeroed.flat_fraction == pytest.approx(0.2, abs=0.01)
    step = 0.25 * x.std()
    rounded = scenefit.fit(step * np.rint(x / step), "symmetric_weibull", step=step)
    assert rounded.params["gamma"] == pytest.approx(gamma, 0.03)
    assert rounded.p_value > 0.01
    whole = scenefit.fit(np.rint(x / step).astype(int), "symmetric_weibull")
    assert whole.params["gamma"] == pytest.approx(rounded.params["gamma"], 1e-4)


def test_the_reference_size_forgives_a_small_misfit():
    x = stats.t.rvs(12, size=100_000, random_state=np.random.default_rng(0))
    assert scenefit.fit(x, "symmetric_weibull").accepted is False
    assert scenefit.fit(x, "symmetric_weibull", reference_n=1000).accepted is True


def test_a_light_tail_can_be_accepted_as_weibull():
    fit = scenefit.fit(stats.gennorm.rvs(4, size=2000, random_state=np.random.default_rng(0)), "symmetric_weibull")
    assert fit.p_value > 0.05
    assert fit.accepted is True


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((DRAWS, "symetric_weibull"), "symmetric_weibull"),
        ((np.ones((3, 3, 3)), "normal"), "one or two dimensions"),
        ((DRAWS, "normal", [True]), "mask"),
        ((DRAWS, "normal", None, -1), "positive"),
    ],
)
def test_a_wrong_call_names_its_cause(arguments, cause):
    with pytest.raises(scenefit.SpecError, match=cause):
        scenefit.fit(*arguments)


@pytest.mark.parametrize("distribution", ["one_sided_ggd", "weibull", MOMENTS])
@pytest.mark.parametrize("step", [1, 0.1])
def test_rounded_magnitudes_may_be_zero(distribution, step):
    for seed in range(5):
        fit = scenefit.fit(step * np.rint(np.random.default_rng(seed).exponential(3, 5000)), distribution, step=step)
        assert fit.params.get("theta", fit.params.get("gamma")) == pytest.approx(1, 0.15)


@pytest.mark.parametrize(("shape", "n"), [(0.1, 200_000), (40, 5000)])
def test_extreme_shapes_are_fitted_exactly(shape, n):
    x = np.random.default_rng(0).weibull(shape, n)
    logs = np.log(x)
    exact = optimize.brentq(lambda k: 1 / k + logs.mean() - np.average(logs, weights=x**k), shape / 2, shape * 2)
    assert scenefit.fit(x, "weibull").params["gamma"] == pytest.approx(exact, 1e-3)


def test_a_no_data_value_does_not_hide_the_rest():
    x = np.random.default_rng(0).standard_t(3, (400, 400))
    x[0, 0] = -3.4e38
    assert scenefit.fit(x, "power_law").params["x_min"] == pytest.approx(np.quantile(np.abs(x), 0.9), 1e-3)
    assert scenefit.fit(np.abs(x), "weibull").accepted is False


def test_a_map_that_begins_at_x_min_is_a_power_law():
    x = 1.7 * (1 + np.random.default_rng(0).pareto(2, (300, 300)))
    assert scenefit.fit(x, {"type": "power_law", "signed": False, "x_min": 1.7}).p_value > 0.05


def test_a_scale_that_bounds_the_values_is_found():
    class Parabola(scenefit.Distribution):
        type: Literal["parabola"] = "parabola"
        parameters: ClassVar = {"end": scenefit.Scale()}
        support: ClassVar = (0, np.inf)

        def logpdf(self, x, p):
            return np.log(3 / p["end"]) + 2 * np.log(np.maximum(1 - x / p["end"], 0))

    fit = scenefit.fit(7 * np.random.default_rng(0).beta(1, 3, 500), Parabola())
    assert fit.params["end"] == pytest.approx(7, 0.1)
    assert fit.p_value > 0.01


def test_the_printed_fit_tells_of_zeros_that_were_set_aside():
    assert "50.0% of the values are exact zeros" in str(scenefit.fit(np.append(DRAWS, 0 * DRAWS), "normal"))


@pytest.mark.parametrize(
    "distribution",
    ["normal", "symmetric_weibull", "weibull", "one_sided_ggd", "power_law", "scipy:lognorm", "scipy:exponnorm"],
)
def test_a_fit_agrees_with_its_scipy_distribution(distribution):
    values = np.abs(DRAWS)
    fit = scenefit.fit(values, distribution)
    frozen, x = fit.to_scipy(), np.array([[-np.inf, -1, 0.5], [5, 9, np.inf]])
    np.testing.assert_allclose(fit.pdf(x[:, 1:2]), frozen.pdf(x[:, 1:2]), rtol=1e-9)
    np.testing.assert_allclose(fit.cdf(x), frozen.cdf(x), atol=1e-6)
    assert (fit.pdf(np.inf), np.isnan(fit.cdf(np.nan)), type(fit.pdf(5))) == (0, True, float)
    assert fit.loglik == pytest.approx(frozen.logpdf(np.sort(values)[-fit.n :]).sum())
    assert stats.kstest(fit.sample(2000, np.random.default_rng(0)), frozen.cdf).pvalue > 0.01
    np.testing.assert_array_equal(fit.sample((2, 3), 5), fit.sample(6, 5).reshape(2, 3))


def test_the_log_likelihood_of_a_long_array_is_that_of_its_values():
    values = np.random.default_rng(0).laplace(size=400_000)
    fit = scenefit.fit(values, "symmetric_weibull")
    assert fit.loglik == pytest.approx(np.log(fit.pdf(values)).sum(), abs=1e-6 * values.size)


def test_a_fit_says_what_it_cannot_give():
    with pytest.raises(scenefit.SpecError, match="no counterpart"):
        scenefit.fit(DRAWS, "power_law").to_scipy()
    with pytest.raises(scenefit.SpecError, match="outside_support"):
        scenefit.fit(DRAWS, "weibull").pdf(1)


@pytest.mark.parametrize("values", [DRAWS, DRAWS.reshape(50, 60), np.rint(9 * DRAWS).astype(int)])
def test_the_plot_of_a_true_model_lies_on_its_curves(values):
    density, quantiles = scenefit.fit(values, "symmetric_weibull").plot().axes
    observed, fitted = (line.get_ydata() for line in density.lines)
    assert np.median(np.abs(fitted / observed - 1)) < 0.2
    expected, observed = quantiles.lines[0].get_data()
    assert (observed.min(), observed.max()) == pytest.approx((values.min(), values.max()), abs=1)
    assert np.median(np.abs(expected - observed)) < 0.05 * values.std()
