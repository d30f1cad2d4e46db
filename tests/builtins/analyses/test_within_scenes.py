"""Two families on a collection of scenes of unlike scale."""

import numpy as np
import pytest
from scipy import stats

import scenefit
from scenefit.stats.aggregation import Estimate
from scenefit_builtins.analyses.fit.report.sentences import contest

BURR, GGD = "burr12", "one_sided_ggd"
SCALES = 1e-4 * 3.0 ** np.arange(6)
PICTURES = [scale * stats.burr12.rvs(3, 0.8, size=(40, 40), random_state=seed) for seed, scale in enumerate(SCALES)]


def run(distributions, pictures=PICTURES, **settings):
    analysis = {"type": "fit", "per": "collection", "feature": "luminance", "distributions": distributions, **settings}
    scenes = [scenefit.Scene(picture, name=str(number)) for number, picture in enumerate(pictures)]
    return scenefit.run({"analyses": [analysis]}, scenes, jobs=1)


def leads(results):
    return results.summary[results.summary.statistic == "lead_within_scenes"]


def test_the_lead_is_the_mean_of_each_scenes_own():
    def by_scipy(x):
        x = x.ravel() / np.median(x)
        burr, ggd = stats.burr12.fit(x, 3, 0.8, floc=0), stats.halfgennorm.fit(x, floc=0)
        return (stats.burr12.logpdf(x, *burr) - stats.halfgennorm.logpdf(x, *ggd)).mean() / np.log(2)

    own = list(map(by_scipy, PICTURES))
    [lead] = leads(run([GGD, BURR], wide=[GGD])).to_dict("records")
    assert (lead["distribution"], lead["rival"], lead["count"], lead["n"]) == (BURR, GGD, 6, 6)
    expected = np.mean(own), *stats.ttest_1samp(own, 0).confidence_interval()
    assert (lead["estimate"], lead["low"], lead["high"]) == pytest.approx(expected, abs=0.002)


def test_a_scene_without_a_fit_is_left_out():
    assert leads(run([GGD, BURR], [*PICTURES, np.ones((40, 40))])).n.tolist() == [6]
    assert leads(run([GGD, BURR], wide=False)).empty


def test_a_second_estimator_of_one_family_does_not_widen_the_gaps_interval():
    columns = ["gap_bits", "gap_low", "gap_high", "gap_p_value"]
    alone = run([GGD, BURR], PICTURES[:1] * 2 + PICTURES[1:3] * 2).fits[columns].to_numpy()
    twice = run([{"type": GGD, "estimator": "moments"}, GGD, BURR], PICTURES[:1] * 2 + PICTURES[1:3] * 2).fits[columns]
    assert np.isfinite(alone[0]).all()
    np.testing.assert_allclose(twice, alone[[0, 0, 1]])


def test_the_overlay_goes_by_the_scenes_own_fits():
    fit = {"type": "fit", "per": "collection", "feature": "luminance", "distributions": [GGD, BURR]}
    results = scenefit.run({"analyses": [fit, {"type": "fit_overlay"}]}, list(map(scenefit.Scene, PICTURES)), jobs=1)
    sentence = str(next(results.experiment.analyses[1].findings(results)))
    assert "the Burr XII fits a scene's own luminance better than the one-sided GGD" in sentence
    assert sentence.endswith("it is ahead in 6 of those scenes.")


def test_the_findings_and_methods_tell_own_fits_from_the_pooled_one():
    results = run([GGD, BURR])
    [analysis] = results.experiment.analyses
    own, pooled = (str(each) for each in analysis.findings(results) if each.question.startswith("better model"))
    assert "a scene's own luminance" in own and "luminance of all scenes together" in pooled
    assert "also fitted to each scene" in analysis.methods_used(results)


def test_a_negligible_lead_is_a_tie():
    tie = contest("Weibull", "normal", "the values", Estimate(2e-9, 1e-9, 3e-9))
    assert tie == "the Weibull and the normal fit the values equally well, to within 0.0001 bits a value"
