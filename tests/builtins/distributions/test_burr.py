import numpy as np
import pytest
from scipy import stats

import scenefit
from scenefit.stats.sample import Sample
from scenefit_builtins.distributions import BurrXII

SHAPES = [(1.5, 0.35), (0.6, 3.0), (8.0, 0.05), (1.1, 5.0)]


@pytest.mark.parametrize(("c", "d"), SHAPES)
def test_the_formulas_agree_with_scipy(c, d):
    ours, params = BurrXII(), {"scale": 0.003, "c": c, "d": d}
    theirs = ours.to_scipy(params)
    levels = np.array([1e-9, 0.01, 0.5, 0.99, 1 - 1e-6])
    x = ours.quantile(levels, params)
    assert x == pytest.approx(theirs.ppf(levels), rel=1e-7)
    assert ours.logpdf(x, params) == pytest.approx(theirs.logpdf(x))
    below, above = ours.log_tails(x, params)
    assert below == pytest.approx(np.log(levels), rel=1e-7)
    assert above == pytest.approx(np.log1p(-levels), rel=1e-7)


def test_far_tails_stay_finite():
    params = {"scale": 1.0, "c": 500.0, "d": 0.002}
    assert BurrXII().log_tails(np.array([1e6]), params)[1] == pytest.approx(-np.log(1e6))
    assert BurrXII().quantile(np.array([1 - 1e-6]), params) == pytest.approx(1e6)


@pytest.mark.parametrize(("c", "d"), SHAPES)
@pytest.mark.parametrize("scale", [1e-9, 40.0])
def test_the_fit_is_as_likely_as_scipys_from_the_truth(c, d, scale):
    x = stats.burr12.rvs(c, d, size=2000, random_state=1)
    found = {name: value[0] for name, value in BurrXII().maximum_likelihood(Sample.of(scale * x)).items()}
    best = stats.burr12.fit(x, c, d, floc=0, scale=1)
    ours = found["c"], found["d"], 0, found["scale"] / scale
    assert stats.burr12.logpdf(x, *ours).sum() >= stats.burr12.logpdf(x, *best).sum() - 1e-8
    assert ours == pytest.approx(best, rel=0.005)


@pytest.mark.parametrize("limit", [stats.uniform(), stats.pareto(1.5)])
def test_values_at_a_limit_of_the_family_give_no_estimate(limit):
    assert scenefit.fit(limit.rvs(3000, random_state=0), "burr12").status == "at_bound"


def test_exact_zeros_are_set_aside_and_a_parameter_can_be_held():
    x = stats.burr12.rvs(2, 1, size=500, random_state=2)
    fit = scenefit.fit(np.r_[x, 0, 0], {"type": "burr12", "fixed": {"d": 1}})
    c, _, scale = stats.fisk.fit(x, floc=0)  # The log-logistic.
    assert (fit.n, fit.params["c"], fit.params["scale"]) == pytest.approx((500, c, scale), rel=1e-3)
