"""The noise floor, exact zeros, fixed parameters and A², each against an independent route."""

from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np
import pytest
from scipy import integrate, optimize, stats

import scenefit
from scenefit.stats import anderson_darling
from scenefit.stats.fitting import Fitter, Rule
from scenefit.stats.histogram import Histogram
from scenefit.stats.sample import Sample
from scenefit_builtins.distributions import Normal, OneSidedGGD, SymmetricWeibull, Weibull

rng = np.random.default_rng


class Laplace(scenefit.Distribution):
    """A plugin that gives nothing but its density."""

    type: Literal["laplace"] = "laplace"
    parameters: ClassVar = {"mu": scenefit.Location(), "b": scenefit.Scale()}

    def logpdf(self, x, p):
        return -np.abs(x - p["mu"]) / p["b"] - np.log(2 * p["b"])


class Exponential(scenefit.Distribution):
    """A plugin whose own estimator knows nothing of floors."""

    type: Literal["exponential"] = "exponential"
    parameters: ClassVar = {"mean": scenefit.Scale()}
    support: ClassVar = (0, np.inf)

    def logpdf(self, x, p):
        return -x / p["mean"] - np.log(p["mean"])

    def maximum_likelihood(self, sample):
        return {"mean": sample.mean(sample.values)}


class LogNormal(scenefit.Distribution):
    type: Literal["lognormal"] = "lognormal"
    parameters: ClassVar = {"median": scenefit.Scale(), "s": scenefit.Shape(0.01, 100)}
    support: ClassVar = (0, np.inf)

    def logpdf(self, x, p):
        return stats.lognorm.logpdf(x, p["s"], scale=p["median"])


def censored_fit(x, floor, distribution):
    sample = replace(Sample.of(x[x != 0]), noise_floor=np.array([floor]))
    return Fitter(sample, np.array([np.sum(x == 0)], float)).fit(distribution, Rule(), tested=False)


def gennorm(p):
    return stats.gennorm(p["gamma"], p["mu"], p["beta"] * p["gamma"] ** (1 / p["gamma"]))


@pytest.mark.parametrize(
    ("distribution", "truth", "frozen"),
    [
        (SymmetricWeibull(), stats.gennorm(0.35), gennorm),
        (SymmetricWeibull(), stats.gennorm(1.2, 0.02), gennorm),
        (SymmetricWeibull(), stats.gennorm(1.5, 0.6), gennorm),
        (SymmetricWeibull(), stats.gennorm(4), gennorm),
        (Normal(), stats.t(4, 0.2), lambda p: stats.norm(p["mu"], p["sigma"])),
        (Laplace(), stats.laplace(), lambda p: stats.laplace(p["mu"], p["b"])),
        (Exponential(), stats.gamma(0.6), lambda p: stats.expon(0, p["mean"])),
        (OneSidedGGD(), stats.halfgennorm(0.5), lambda p: stats.halfgennorm(p["theta"], 0, p["sigma"])),
        (
            Weibull(),
            stats.weibull_min(0.55),
            lambda p: stats.weibull_min(p["gamma"], 0, p["beta"] * p["gamma"] ** (1 / p["gamma"])),
        ),
    ],
)
def test_the_fit_maximises_the_censored_likelihood(distribution, truth, frozen):
    x = truth.rvs(4000, random_state=rng(0))
    x[:200] = 0
    floor = 0.1 * np.abs(x).mean()
    beyond = x[np.abs(x) >= floor]

    def loglik(values):
        model = frozen(dict(zip(distribution.parameters, values, strict=True)))
        return model.logpdf(beyond).sum() + (x.size - beyond.size) * np.log(model.cdf(floor) - model.cdf(-floor))

    fits = censored_fit(x, floor, distribution)
    ours = [fits.params[name][0] for name in distribution.parameters]
    best = optimize.minimize(lambda values: -loglik(values), ours, method="Nelder-Mead")
    assert fits.loglik[0] == pytest.approx(loglik(ours), abs=0.01)
    assert loglik(ours) > -best.fun - 0.02
    assert (fits.n[0], fits.floor_fraction[0]) == (x.size, pytest.approx(1 - beyond.size / x.size))


@pytest.mark.parametrize("distribution", [SymmetricWeibull(), Laplace(), Normal()])
def test_nothing_within_the_floor_matters(distribution):
    x = rng(0).laplace(size=3000)
    zeroed = np.where(np.abs(x) < 0.2, 0, x)
    first, second = (censored_fit(each, 0.2, distribution) for each in (x, zeroed))
    for name in first.params:
        assert first.params[name] == pytest.approx(second.params[name], rel=1e-3, abs=1e-3)
    misfits = [anderson_darling.misfit(distribution, fits.sample, first.params) for fits in (first, second)]
    assert misfits[0] == pytest.approx(misfits[1], rel=1e-6)


def test_values_that_are_mostly_within_the_floor_give_no_estimate():
    fits = censored_fit(rng(0).normal(size=1000), 0.8, Normal())
    assert fits.status[0] == "mostly_flat"
    assert np.isnan(fits.params["sigma"][0])
    assert "noise floor" in fits.note[0]


def exact_a2(x, model):
    x = np.sort(x)
    return -x.size - np.mean((2 * np.arange(x.size) + 1) * (model.logcdf(x) + model.logsf(x[::-1])))


@pytest.mark.parametrize("n", [20_000, 200_000])
@pytest.mark.parametrize("far", [[30], [1000], [-1e6], [-500, 80, 3000], np.linspace(50, 51, 3000)])
def test_a2_is_right_across_a_wide_gap(n, far):
    x = np.append(rng(0).normal(size=n - len(far)), far)
    exact = exact_a2(x, stats.norm(x.mean(), x.std()))
    assert scenefit.fit(x, "normal").a2 == pytest.approx(exact, rel=0.01, abs=0.02)
    binned = Fitter.of(Histogram.of(x.reshape(200, -1))).fit(Normal(), Rule())
    assert binned.a2[0] == pytest.approx(exact, rel=0.03, abs=0.1)


def test_a2_with_a_floor_spreads_its_values_as_the_model_does():
    x, model = np.sort(rng(0).standard_t(3, 2000)), stats.norm(0, 1.5)
    inside = np.abs(x) < 0.3
    spread = x.copy()
    shares = (np.arange(inside.sum()) + 0.5) / inside.sum()
    spread[inside] = model.ppf(model.cdf(-0.3) + shares * integrate.quad(model.pdf, -0.3, 0.3)[0])
    sample = replace(Sample.of(x), noise_floor=np.array([0.3]))
    misfit = anderson_darling.misfit(Normal(), sample, {"mu": np.zeros(1), "sigma": np.array([1.5])})
    assert misfit[0] * x.size == pytest.approx(exact_a2(spread, model), rel=0.01)


@pytest.mark.parametrize("shape", [(4000,), (200_000,), (200, 200)])
def test_exact_zeros_count_where_the_likelihood_is_bounded(shape):
    x = rng(0).normal(3, 1, shape) * (rng(1).random(shape) > 0.3)
    fit = scenefit.fit(x, "normal")
    assert fit.params == pytest.approx({"mu": x.mean(), "sigma": x.std()}, 1e-3)
    assert fit.stderr["mu"] == pytest.approx(x.std() / x.size**0.5, 0.4)
    assert fit.a2 == pytest.approx(exact_a2(x.ravel(), stats.norm(x.mean(), x.std())), 0.03)
    assert (fit.n, fit.accepted) == (x.size, False)
    assert "aside" not in fit.note
    assert scenefit.fit(np.abs(x), Exponential()).params["mean"] == pytest.approx(np.abs(x).mean(), 1e-3)


@pytest.mark.parametrize("distribution", ["weibull", "one_sided_ggd", LogNormal()])
def test_exact_zeros_are_set_aside_where_it_is_not(distribution):
    x = rng(0).weibull(0.8, 2000)
    fit = scenefit.fit(np.append(x, np.zeros(300)), distribution)
    assert fit.params == pytest.approx(scenefit.fit(x, distribution).params)
    assert fit.n == x.size
    assert "exact zeros were set aside" in fit.note


@pytest.mark.parametrize(
    ("fixed", "theirs"), [({"mu": 0.1}, {"floc": 0.1}), ({"gamma": 1.5}, {"f0": 1.5}), ({"mu": 0, "gamma": 3}, None)]
)
def test_fixed_parameters_are_held(fixed, theirs):
    x = stats.gennorm.rvs(1.3, size=2000, random_state=rng(0))
    fit = scenefit.fit(x, {"type": "symmetric_weibull", "fixed": fixed})
    expected = stats.gennorm.fit(x, **theirs or {"floc": 0, "f0": 3})
    assert (fit.params["gamma"], fit.params["mu"], fit.params["scale"]) == pytest.approx(expected, abs=2e-3)
    assert {name for name, error in fit.stderr.items() if error is None} == set(fixed)
    assert fit.params.items() >= fixed.items()


@pytest.mark.parametrize("shape", [(2000,), (128, 128)])
def test_a_model_with_nothing_to_estimate_is_tested(shape):
    x, standard = rng(0).normal(size=shape), {"type": "normal", "fixed": {"mu": 0, "sigma": 1}}
    assert scenefit.fit(x, standard).accepted is True
    assert scenefit.fit(x + 0.2, standard).accepted is False


def test_holding_every_parameter_gives_the_textbook_critical_value():
    standard = Normal(fixed={"mu": 0, "sigma": 1})
    assert standard.critical_value({"mu": 0, "sigma": 1}, 1000) == pytest.approx(2.492, 0.02)


@pytest.mark.parametrize(
    ("distribution", "cause"),
    [
        ({"type": "normal", "fixed": {"mean": 0}}, "choose from mu, sigma"),
        ({"type": "normal", "fixed": {"sigma": 0}}, "between 0 and inf"),
        ({"type": "one_sided_ggd", "estimator": "moments", "fixed": {"theta": 1}}, "ml"),
    ],
)
def test_what_cannot_be_fixed_is_refused(distribution, cause):
    with pytest.raises(scenefit.SpecError, match=cause):
        scenefit.fit([1.0, 2.0], distribution)


@pytest.mark.parametrize("shape", [(500,), (128, 128)])
def test_a_distributions_own_critical_value_decides(shape):
    class Judged(Normal):
        limit: float

        def critical_value(self, p, n, alpha=0.05):
            return self.limit

    true, false = rng(0).normal(size=shape), rng(0).laplace(size=shape)
    strict = scenefit.fit(true, Judged(limit=1e-9))
    assert (strict.accepted, strict.note) == (False, "rejected: A² is over the distribution's critical value")
    assert scenefit.fit(false, Judged(limit=1e9)).accepted is True
    assert scenefit.fit(true, Judged(limit=1e-9), reference_n=100).accepted is True


def test_whatever_is_not_accepted_says_why():
    x = rng(0).laplace(size=2000)
    assert scenefit.fit(x, "normal").note == "rejected: p < 0.05"
    assert scenefit.fit(x, "normal", reference_n=1000).note == "rejected: p < 0.05"
    undecided = scenefit.fit(rng(0).normal(size=100), "normal", reference_n=10_000)
    assert undecided.accepted is None
    assert undecided.note == "misfit over limit"


def test_positive_values_are_one_tail_of_a_power_law():
    x = 1 + rng(0).pareto(1.5, 2000)
    fit = scenefit.fit(x, "power_law")
    assert fit == scenefit.fit(x, {"type": "power_law", "signed": False})
    assert fit.accepted is True
    assert scenefit.fit(x * rng(1).choice([-1, 1], x.size), "power_law").distribution.signed is True


def test_only_a_cusp_takes_away_the_locations_error():
    for gamma, has_error in [(0.6, False), (1.3, True), (5, True)]:
        fit = scenefit.fit(stats.gennorm.rvs(gamma, 7, size=3000, random_state=rng(0)), "symmetric_weibull")
        assert (fit.stderr["mu"] is not None) == has_error
    assert scenefit.fit(rng(0).laplace(size=500), Laplace()).stderr["mu"] is not None
