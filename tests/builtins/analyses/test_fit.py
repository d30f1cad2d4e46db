import numpy as np
import pytest
from scipy import ndimage, stats

import scenefit
from scenefit import Scene

RNG = np.random.default_rng(0)
IMAGES = [stats.halfgennorm.rvs(0.5, size=(60, 80), random_state=RNG) for _ in range(12)]
BOTH = ["one_sided_ggd", {"type": "one_sided_ggd", "estimator": "moments"}]


def run(scenes, **settings):
    analysis = {"type": "fit", "feature": "luminance", "distributions": BOTH, **settings}
    return scenefit.run({"analyses": [analysis]}, scenes, jobs=1)


def findings(results):
    return " ".join(results.experiment.analyses[0].findings(results))


def test_a_collection_is_fitted_as_its_pixels_would_be():
    results = run(IMAGES, per="collection")
    for row, distribution in zip(results.fits.itertuples(), BOTH, strict=True):
        assert row.theta == pytest.approx(scenefit.fit(np.ravel(IMAGES), distribution).params["theta"], 1e-3)
        assert (row.n, row.scenes, row.unit) == (12 * 4800, 12, "full scale")
    thetas = results.summary.query("statistic == 'theta'")
    assert ((thetas.low < 0.5) & (thetas.high > 0.5)).all()
    assert results.table("histograms").share.sum() == pytest.approx(1)
    assert results.scenes.ml_theta[0] == pytest.approx(scenefit.fit(IMAGES[0], BOTH[0]).params["theta"], 1e-3)


def test_copies_of_a_scene_add_no_certainty_when_clustered():
    copies = [Scene(image, name=f"{i}-{copy}", columns={"site": i}) for i, image in enumerate(IMAGES) for copy in "abc"]
    clustered = run(copies, per="collection", cluster="site").fits
    np.testing.assert_allclose(clustered.theta_se, run(IMAGES, per="collection").fits.theta_se, 1e-3)
    with pytest.raises(scenefit.ScenefitError, match="no 'place' to cluster by"):
        run(copies, per="collection", cluster="place")


def test_too_few_scenes_give_no_p_value():
    fits = run(IMAGES[:3], per="collection").fits
    assert fits.p_value.isna().all()
    assert fits.note.str.contains("too few independent scenes").all()


def test_a_detectors_labels_become_columns():
    results = run(IMAGES[:2], where={"type": "grid", "rows": 1, "columns": 2}, distributions=BOTH[:1])
    assert results.fits.column.tolist() == [1, 2, 1, 2]
    right = scenefit.fit(IMAGES[0][:, 40:], BOTH[0]).params["theta"]
    assert results.scenes.row_1_column_2_theta[0] == results.fits.theta[1] == pytest.approx(right, 1e-3)


def test_the_summary_of_scenes_has_the_median_and_the_share_accepted():
    results = run(IMAGES, distributions=BOTH[:1])
    summary, thetas = results.summary.set_index("statistic"), results.fits.theta
    expected = stats.quantile_test(thetas).confidence_interval()
    assert summary.loc["median theta", ["estimate", "low", "high"]].tolist() == pytest.approx(
        [thetas.median(), *expected]
    )
    assert summary.estimate["share accepted"] == results.fits.accepted.sum() / 12


def test_findings_say_when_a_model_fits_badly_and_estimators_disagree():
    heavy = [RNG.pareto(1.5, (60, 80)) for _ in range(8)]
    text = findings(run(heavy, per="collection"))
    assert "fits badly" in text
    assert "estimators disagree on θ" in text
    assert "disagree" not in findings(run(IMAGES, per="collection"))


def test_the_drawn_density_lies_on_the_histogram():
    (figure,) = run(IMAGES, per="collection", distributions=BOTH[:1]).figures().values()
    density, edges, _ = figure.axes[0].patches[0].get_data()
    drawn = np.interp((edges[1:] + edges[:-1]) / 2, *figure.axes[0].lines[0].get_data())
    assert np.nanmedian(np.abs(np.log(drawn / density))) < 0.1


def test_findings_count_the_undecided_scenes():
    smooth = [np.exp(ndimage.gaussian_filter(image, 20)) for image in IMAGES[:3]]
    assert "with 3 undecided" in findings(run(smooth, distributions=["normal"]))


def test_a_scene_with_an_empty_cluster_fails_alone():
    scenes = [
        Scene(image, name=site or "blank", columns={"site": site})
        for image, site in zip(IMAGES[:3], ["a", "b", ""], strict=True)
    ]
    with pytest.warns(UserWarning, match="blank: it has no 'site' to cluster by"):
        assert run(scenes, per="collection", cluster="site").fits.scenes.tolist() == [2, 2]
