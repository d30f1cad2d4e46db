import accuracy
import numpy as np
import pytest
from scipy import special, stats

import scenefit
from scenefit_builtins.distributions import Normal, OneSidedGGD, PowerLaw, SymmetricWeibull, Weibull
from scenefit_builtins.distributions.tails import log_gamma_tail

X = np.array([0.01, 0.7, 2.5, 40.0])


@pytest.mark.parametrize(
    ("ours", "params", "theirs"),
    [
        (SymmetricWeibull(), {"mu": 1, "beta": 2, "gamma": 0.5}, stats.gennorm(0.5, 1, 2 * 0.5**2)),
        (Normal(), {"mu": 1, "sigma": 2}, stats.norm(1, 2)),
        (Weibull(), {"beta": 2, "gamma": 0.5}, stats.weibull_min(0.5, scale=2 * 0.5**2)),
        (OneSidedGGD(), {"sigma": 3, "theta": 1.2}, stats.halfgennorm(1.2, scale=3)),
        (PowerLaw(signed=False), {"delta": 1.5, "x_min": 0.005}, stats.pareto(1.5, scale=0.005)),
    ],
)
def test_densities_tails_and_quantiles(ours, params, theirs):
    p, levels = {name: np.array(float(value)) for name, value in params.items()}, np.array([0.01, 0.4, 0.999])
    np.testing.assert_allclose(ours.logpdf(X, p), theirs.logpdf(X))
    np.testing.assert_allclose(ours.log_tails(X, p), [theirs.logcdf(X), theirs.logsf(X)], 1e-6, 1e-12)
    np.testing.assert_allclose(ours.quantile(levels, p), theirs.ppf(levels))
    # What a plugin gets for free.
    np.testing.assert_allclose(np.exp(scenefit.Distribution.log_tails(ours, X, p)[0]), theirs.cdf(X), atol=1e-4)


@pytest.mark.parametrize("gamma", [0.2, 0.5, 1, 4])
@pytest.mark.parametrize(("n", "scale", "offset"), [(200, 1, 0), (2000, 1e-9, 0), (2000, 1e9, 0), (20_000, 1, 1000)])
def test_the_likelihood_is_no_worse_than_scipys(gamma, n, scale, offset):
    gain = accuracy.likelihood_gain(gamma, n, scale, offset)
    assert gain is None or gain > -1e-5


@pytest.mark.parametrize("gamma", [0.3, 1.5])
def test_a_long_sample_is_fitted_as_exactly_as_a_short_one(gamma):
    x = stats.gennorm.rvs(gamma, 3, size=300_000, random_state=np.random.default_rng(0))
    p = scenefit.fit(x, "symmetric_weibull").params
    assert (p["beta"], p["gamma"]) == pytest.approx(accuracy.raw_weibull(x[x != p["mu"]], p["mu"]), 1e-3)


@pytest.mark.parametrize("shape", [0.15, 0.6, 2])
def test_one_sided_estimates_are_scipys(shape):
    rng = np.random.default_rng(0)
    x = stats.weibull_min.rvs(shape, size=2000, random_state=rng)
    p = scenefit.fit(x, "weibull").params
    assert (
        stats.weibull_min.nnlf((p["gamma"], 0, p["scale"]), x)
        < stats.weibull_min.nnlf(stats.weibull_min.fit(x, floc=0), x) + 1e-3
    )
    x = stats.halfgennorm.rvs(shape, size=2000, random_state=rng)
    p = scenefit.fit(x, "one_sided_ggd").params
    theirs = stats.halfgennorm.fit(x, shape, floc=0, scale=1)
    assert stats.halfgennorm.nnlf((p["theta"], 0, p["sigma"]), x) < stats.halfgennorm.nnlf(theirs, x) + 1e-3


@pytest.mark.parametrize("theta", [0.12, 0.5, 3])
def test_the_moment_fit_has_the_samples_moments_with_its_zeros(theta):
    x = np.append(
        stats.halfgennorm.rvs(theta, scale=3e-12, size=5000, random_state=np.random.default_rng(0)), [0] * 500
    )
    p = scenefit.fit(x, {"type": "one_sided_ggd", "estimator": "moments"}).params
    moments = [p["sigma"] ** k * special.poch(1 / p["theta"], k / p["theta"]) for k in (1, 2)]
    np.testing.assert_allclose(moments, [x.mean(), (x**2).mean()], 1e-7)


def test_the_power_law_is_hills_estimate_on_the_tail_alone():
    x = np.random.default_rng(0).standard_t(3, 5000)
    fit, x_min = scenefit.fit(x, "power_law"), np.quantile(np.abs(x), 0.9)
    assert fit.n == 500
    assert fit.params == pytest.approx(
        {"x_min": x_min, "delta": 1 / np.log(np.abs(x[np.abs(x) >= x_min]) / x_min).mean()}
    )


def test_the_mixture_finds_its_parts():
    rng = np.random.default_rng(0)
    x = stats.gennorm.rvs(1.5, size=50_000, random_state=rng) * rng.choice([1, 5], 50_000, p=[0.7, 0.3])
    fit = scenefit.fit(x, "weibull_mixture")
    for name, truth in {"weight": 0.7, "scale_ratio": 5, "gamma1": 1.5, "gamma2": 1.5}.items():
        assert abs(fit.params[name] - truth) < 3 * fit.stderr[name] < 0.3 * truth
    assert (fit.accepted, scenefit.fit(x, "symmetric_weibull").accepted) == (True, False)


@pytest.mark.parametrize("a", [0.02, 0.3, 1, 2.5, 10, 50, 500])
def test_the_gamma_tail_is_scipys_and_goes_on_where_that_underflows(a):
    z = np.r_[0, np.geomspace(1e-30, 600, 400), np.inf]
    with np.errstate(divide="ignore"):
        expected = np.where(z < a, np.log1p(-special.gammainc(a, z)), np.log(special.gammaincc(a, z)))
    np.testing.assert_allclose(log_gamma_tail(np.array(a), z), expected, 1e-9, 1e-300)
    far = 1e7
    asymptote = (a - 1) * np.log(far) - far - special.gammaln(a) + (a - 1) / far
    assert log_gamma_tail(np.array(a), np.array(far)) == pytest.approx(asymptote, abs=1e-6)
