import pickle

import numpy as np
import pytest
from scipy import optimize, special, stats

import scenefit
from scenefit_builtins.distributions import PowerLaw, tail_search

SEARCH = {"type": "power_law", "x_min": "search"}


def with_a_body(seed, size=500):
    """A power law with δ = 1.5 from 2 on, above a uniform body."""
    rng = np.random.default_rng(seed)
    return np.where(rng.random(size) < 0.5, 2 * (1 + rng.pareto(1.5, size)), rng.uniform(0.5, 2, size))


def continuous_tail(tail):
    delta = 1 / np.log(tail / tail[0]).mean()
    return delta, (tail / tail[0]) ** -delta


def discrete_tail(tail):
    def cost(delta):
        return (delta + 1) * np.log(tail).mean() + np.log(special.zeta(delta + 1, tail[0]))

    delta = optimize.minimize_scalar(cost, bounds=(0.01, 50), method="bounded", options={"xatol": 1e-8}).x
    return delta, special.zeta(delta + 1, tail) / special.zeta(delta + 1, tail[0])


@pytest.fixture
def few_runs(monkeypatch):
    monkeypatch.setattr(tail_search, "RUNS", 60)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("discrete", [False, True])
def test_the_search_finds_what_trying_every_start_finds(seed, discrete):
    values = np.rint(4 * with_a_body(seed)) if discrete else with_a_body(seed)
    candidates = []
    for x_min in np.unique(values)[:-2]:
        if (tail := np.sort(values[values >= x_min])).size >= 8:
            delta, beyond = (discrete_tail if discrete else continuous_tail)(tail)
            candidates.append((np.abs(1 - tail.searchsorted(tail) / tail.size - beyond).max(), x_min, delta, tail.size))
    _, x_min, delta, size = min(candidates)
    fit = scenefit.fit(values, SEARCH)
    assert (fit.distribution.discrete, fit.params["x_min"], fit.n) == (discrete, x_min, size)
    assert fit.params["delta"] == pytest.approx(delta, rel=1e-4)


@pytest.mark.parametrize(
    ("name", "x_min", "alpha", "digits"),
    [("words", 7, 1.95, 2), ("blackouts", 230_000, 2.3, 1), ("cities", 52_460, 2.37, 2)],
)
def test_it_gives_the_values_of_clauset_shalizi_and_newman(data, name, x_min, alpha, digits):
    values = np.loadtxt(data / "clauset" / f"{name}.txt")
    for fit in (scenefit.fit(values, SEARCH), scenefit.fit(values.astype(int), SEARCH)):
        assert fit.params["x_min"] == pytest.approx(x_min, rel=1e-4)
        assert round(fit.params["delta"] + 1, digits) == alpha


def test_the_bootstrap_runs_once_when_it_is_first_read(monkeypatch, few_runs):
    calls, bootstrap = [], PowerLaw.bootstrap
    monkeypatch.setattr(PowerLaw, "bootstrap", lambda *arguments: calls.append(1) or bootstrap(*arguments))
    fit = scenefit.fit(with_a_body(0), SEARCH)
    copy = pickle.loads(pickle.dumps(fit))
    assert (fit.status, fit.loglik < 0, fit.cdf(1), calls) == ("ok", True, 0, [])
    assert (fit.accepted, fit.stderr["x_min"] > 0, calls) == (True, True, [1])
    assert copy == fit


def test_the_p_value_and_the_errors_allow_for_the_search(few_runs):
    fits = [scenefit.fit(with_a_body(seed, 300), SEARCH) for seed in range(50)]
    assert 0.35 < np.mean([fit.p_value for fit in fits]) < 0.65
    assert sum(low < 1.5 < high for low, high in (fit.interval("delta") for fit in fits)) >= 44
    light = scenefit.fit(np.random.default_rng(0).lognormal(0, 2, 10_000), SEARCH)
    assert (light.accepted, light.note) == (False, "rejected: p < 0.05")


def test_correlated_values_get_estimates_alone():
    values = with_a_body(0, 10_000)
    fit = scenefit.fit(values.reshape(100, 100), SEARCH)
    assert fit.params == scenefit.fit(values, SEARCH).params
    assert (fit.p_value, fit.accepted, fit.stderr["delta"]) == (None, None, None)
    assert "independent draws" in fit.note


def test_two_tails_are_searched_as_magnitudes():
    values = with_a_body(1)
    signed = scenefit.fit(values * np.random.default_rng(0).choice([-1, 1], values.size), SEARCH)
    assert signed.params == pytest.approx(scenefit.fit(values, SEARCH).params)


@pytest.mark.parametrize("values", [[1.0, 2.0] * 50, [1.5, 2.5, 7.0], [0.5, 1.5] * 50])
def test_too_few_distinct_values_give_no_fit(values):
    assert scenefit.fit(values, SEARCH).status == "too_small"


def test_the_discrete_law_is_zipfs():
    law, p = PowerLaw(x_min=1, signed=False, discrete=True), {"delta": np.array(0.7), "x_min": np.array(1.0)}
    k, levels = np.array([1.0, 2, 3, 50, 4000]), np.linspace(0.01, 0.99, 99)
    np.testing.assert_allclose(law.logpdf(k, p), stats.zipf.logpmf(k, 1.7), rtol=1e-9)
    np.testing.assert_allclose(law.cdf(k, p), stats.zipf.cdf(k, 1.7), rtol=1e-9)
    np.testing.assert_array_equal(law.quantile(levels, p), stats.zipf.ppf(levels, 1.7))


def test_the_discrete_law_refuses_fractions():
    with pytest.raises(scenefit.SpecError, match="whole numbers"):
        scenefit.fit(with_a_body(0), {"type": "power_law", "discrete": True})
