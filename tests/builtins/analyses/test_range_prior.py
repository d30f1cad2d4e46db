import numpy as np
import pytest
from pydantic import ValidationError
from scipy import stats

import scenefit
from scenefit import Scene
from scenefit_builtins.features import Gradient
from scenefit_builtins.prior import RangePrior

TRUTH = RangePrior(feature=Gradient(of="range"), given=Gradient(), edges=[0.03], sigma=[0.001, 0.01], theta=[1, 0.5])


def scenes_from(prior, count=6, width=20_000):
    """Two equal rows, so that each gradient is the size of one step. Returns the scenes and their steps."""
    rng = np.random.default_rng(0)
    given = rng.choice([0.011, 0.11], (count, width))
    steps = prior.sample(given, rng)

    def rows(sizes):
        return np.tile(np.cumsum([1, *sizes]), (2, 1))

    return [Scene(rows(given[i]), range=rows(steps[i]), name=f"s{i}") for i in range(count)], given, steps


def gain(results):
    return results.summary.set_index("statistic").loc["gain_bits"]


def findings(results):
    return " ".join(map(str, results.experiment.analyses[0].findings(results)))


def test_the_density_is_scipys_in_each_class():
    x = np.geomspace(1e-5, 1, 9)
    expected = stats.halfgennorm.logpdf(x, [[1], [1], [0.5]], scale=[[0.001], [0.001], [0.01]])
    np.testing.assert_allclose(TRUTH.logpdf(x, [[0], [0.03], [0.5]]), expected)
    np.testing.assert_array_equal(TRUTH.logpdf([-1, np.nan, 1], [0.1, 0.1, np.nan]), [-np.inf, np.nan, np.nan])


def test_draws_follow_the_density_and_keep_holes():
    draws = TRUTH.sample(np.full((50, 100), 0.1), 0)
    assert stats.kstest(draws.ravel(), stats.halfgennorm(0.5, scale=0.01).cdf).pvalue > 0.01
    assert np.isnan(TRUTH.sample([0.1, np.nan], 0)).tolist() == [False, True]


def test_nonsense_is_refused():
    with pytest.raises(ValueError, match="cannot be negative"):
        TRUTH.sample(-0.1)
    with pytest.raises(ValidationError, match="one value more"):
        RangePrior(**{**dict(TRUTH), "theta": [1]})


def test_a_known_prior_comes_back_from_its_file(tmp_path):
    results = scenefit.run("range-prior", scenes_from(TRUTH)[0], out=tmp_path, jobs=1)
    prior = RangePrior.load(tmp_path / "prior.json")
    found = prior.parameters([0.011, 0.11])
    assert found["theta"] == pytest.approx(TRUTH.theta, rel=0.02)
    assert found["sigma"] == pytest.approx(TRUTH.sigma, rel=0.06)
    assert results.table("prior")["mean"].tolist() == pytest.approx([0.001, 0.06], rel=0.03)
    assert (tmp_path / "figures" / "prior-parameters.png").is_file()


def test_the_gain_is_that_of_scipys_fits_to_the_other_scenes():
    scenes, given, steps = scenes_from(TRUTH, 5, 2000)
    results = scenefit.run("range-prior", scenes, jobs=1)

    def score(left_out, chosen):
        others = np.delete(steps, left_out, 0)[np.delete(chosen, left_out, 0)]
        fitted = stats.halfgennorm.fit(others, 0.5, floc=0, scale=0.001)
        return stats.halfgennorm.logpdf(steps[left_out][chosen[left_out]], *fitted).sum() / np.log(2) / steps.shape[1]

    expected = [score(i, given < 0.03) + score(i, given > 0.03) - score(i, given > 0) for i in range(5)]
    assert results.scenes.gain_bits.tolist() == pytest.approx(expected, abs=0.001)
    assert gain(results).low < gain(results).estimate == pytest.approx(np.mean(expected), abs=0.001)
    assert (results.scenes.gain_bits > 0).all()  # And yet the interval is not taken in logs, since a gain need not be.
    plain = stats.ttest_1samp(results.scenes.gain_bits, 0).confidence_interval()
    assert (gain(results).low, gain(results).high) == pytest.approx(plain)
    assert "by 5-fold cross-validation" in results.experiment.analyses[0].methods_used(results)


def test_coarse_depth_is_left_out_unless_asked_for():
    scenes = scenes_from(TRUTH, 3, 2000)[0]
    scenes[0].depth_ties = 0.06
    results = scenefit.run("range-prior", scenes, jobs=1)
    assert results.table("selections").status.tolist() == ["too_coarse", "ok", "ok"]
    assert results.scenes.gain_bits.isna().tolist() == [True, False, False]
    assert "Left out of the prior (the depth is stored so coarsely" in " ".join(
        results.experiment.analyses[0].notes(results)
    )
    assert "There is no prior: the depth" in findings(scenefit.run("range-prior", scenes[:1], jobs=1))
    assert gain(scenefit.run({"analyses": [{"type": "range_prior", "fit_coarse": True}]}, scenes, jobs=1)).n == 3


def test_luminance_that_tells_nothing_gains_nothing():
    blind = RangePrior(**{**dict(TRUTH), "sigma": [0.01, 0.01], "theta": [0.5, 0.5]})
    results = scenefit.run("range-prior", scenes_from(blind)[0], jobs=1)
    assert gain(results).estimate == pytest.approx(0, abs=0.001)
    assert "gives no " in findings(results)


def test_one_scene_gives_a_prior_but_no_score():
    results = scenefit.run("range-prior", scenes_from(TRUTH, 1)[0], jobs=1)
    assert len(results.table("prior")) == 2
    assert np.isnan(gain(results).estimate)
    assert "no score" in findings(results)
    assert "cross-validation" not in results.experiment.analyses[0].methods_used(results)


@pytest.mark.parametrize("slope", [0, 0.25])
def test_a_fit_that_fails_saves_no_prior(tmp_path, slope):
    ramp = np.tile(1 + slope * np.arange(100), (100, 1))
    results = scenefit.run("range-prior", [Scene(ramp, range=ramp)], out=tmp_path, jobs=1)
    assert not (tmp_path / "prior.json").exists()
    assert "There is no prior" in findings(results)
