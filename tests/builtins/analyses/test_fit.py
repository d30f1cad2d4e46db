import re

import numpy as np
import pytest
from scipy import ndimage, stats

import scenefit
from scenefit import Scene
from scenefit.text import number

RNG = np.random.default_rng(0)
IMAGES = [stats.halfgennorm.rvs(0.5, size=(60, 80), random_state=RNG) for _ in range(12)]
BOTH = ["one_sided_ggd", {"type": "one_sided_ggd", "estimator": "moments"}]


def run(scenes, **settings):
    analysis = {"type": "fit", "feature": "luminance", "distributions": BOTH, **settings}
    return scenefit.run({"analyses": [analysis]}, scenes, jobs=1)


def findings(results):
    return " ".join(map(str, results.experiment.analyses[0].findings(results)))


def notes(results):
    return " ".join(results.experiment.analyses[0].notes(results))


def methods(results):
    return results.experiment.analyses[0].methods_used(results)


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
    results = run(heavy, per="collection")
    assert "the one-sided GGD by likelihood is rejected" in findings(results)
    assert "estimators disagree on θ" in notes(results)
    assert "disagree" not in notes(run(IMAGES, per="collection"))


def test_the_drawn_density_lies_on_the_histogram():
    (figure,) = run(IMAGES, per="collection", distributions=BOTH[:1]).figures().values()
    density, edges, _ = figure.axes[0].patches[0].get_data()
    drawn = np.interp((edges[1:] + edges[:-1]) / 2, *figure.axes[0].lines[0].get_data())
    assert np.nanmedian(np.abs(np.log(drawn / density))) < 0.1


def test_findings_count_the_undecided_scenes():
    smooth = [np.exp(ndimage.gaussian_filter(image, 20)) for image in IMAGES[:3]]
    results = run(smooth, distributions=["normal"])
    assert "neither accepted nor rejected in any scene" in findings(results)
    assert "undecided for the luminance in 3 of 3 scenes" in notes(results)


@pytest.mark.parametrize(("scenes", "per"), [(12, "scene"), (12, "collection"), (1, "scene")])
def test_a_finding_names_the_better_model_and_its_lead(scenes, per):
    results = run(IMAGES[:scenes], per=per, distributions=["normal", "one_sided_ggd"])
    gaps = results.fits.query("distribution == 'normal'").gap_bits
    values = "luminance of all scenes together" if per == "collection" else "luminance"
    assert f"one-sided GGD fits the {values} better than the normal by {number(gaps.mean())} bits" in findings(results)
    assert "chance" not in findings(results)
    assert ("In this scene" in findings(results)) == (scenes == 1)


def test_many_histograms_get_one_sentence_on_their_range_and_a_figure():
    results = run(IMAGES, where={"type": "grid", "rows": 1, "columns": 3}, distributions=BOTH[:1])
    medians = results.fits.groupby("column").theta.median()
    shape = next(results.experiment.analyses[0].findings(results))
    assert f"seems highest for row 1, column {medians.idxmax()} and lowest" in shape.sentence
    assert shape.sentence.endswith(f"against {number(medians.min())}.")
    plots = {plot.name: plot for plot in results.experiment.analyses[0].figures(results)}
    assert plots[shape.figure].table.estimate.tolist() == pytest.approx(medians.tolist())


def test_the_median_is_found_even_if_scenes_has_no_estimates():
    narrow, wide = (run(IMAGES, wide=wide) for wide in (False, True))
    assert findings(narrow).split(". ")[0] == findings(wide).split(". ")[0]
    assert number(wide.scenes.ml_theta.median()) in findings(narrow)


def test_a_collections_groups_are_set_against_each_other():
    light = [np.abs(RNG.normal(size=(60, 80))) for _ in range(6)]
    scenes = [
        Scene(image, name=str(i), group="heavy" if i < 6 else "light") for i, image in enumerate(IMAGES[:6] + light)
    ]
    results = run(scenes, per="collection", distributions=BOTH[:1])
    thetas = results.table("group_fits").set_index("group").theta
    assert re.search(
        rf"is higher in light than in heavy: {number(thetas['light'])} .* against {number(thetas['heavy'])}",
        findings(results),
    )
    assert "fit-by-group" in results.figures()


@pytest.mark.parametrize("per", ["scene", "collection"])
def test_a_scenes_chart_is_its_own_histogram(per):
    results = run(IMAGES[:2], per=per)
    [chart] = results.experiment.analyses[0].explain(results, results.scenes.scene[1]).charts
    observed, *fitted = chart.traces
    counts, _ = np.histogram(IMAGES[1], observed.x)
    assert np.nan_to_num(observed.y * np.diff(observed.x)).cumsum() == pytest.approx(counts.cumsum() / 4800, abs=0.01)
    assert len(fitted) == 2


def test_methods_claim_only_what_was_done():
    with_zeros = [np.where(image < 0.01, 0, image) for image in IMAGES[:2]]
    assert "zeros were set aside for the one-sided GGD by likelihood," in methods(run(with_zeros))
    assert "zeros" not in methods(run(with_zeros, distributions=BOTH[1:]))
    assert "noise floor" not in methods(run(IMAGES[:2]))
    responses = {"feature": "difference", "distributions": [{"type": "symmetric_weibull", "fixed": {"mu": 0}}]}
    plain = methods(run(IMAGES[:2], **responses))
    assert "noise floor" in plain and "held μ at 0" in plain and "letterbox" not in plain
    assert "letterbox" in methods(run([np.pad(IMAGES[0], 12)], **responses))


@pytest.mark.parametrize(("scenes", "per"), [(1, "scene"), (2, "scene"), (2, "collection")])
def test_blank_pictures_give_a_finding_with_the_cause(scenes, per):
    results = run([np.full((60, 80), 0.5)] * scenes, per=per)
    assert "o model could be fitted to the luminance: the values are all the same" in findings(results)
    results.figures()  # A missing figure would warn, and warnings are errors.


def test_a_scene_with_an_empty_cluster_fails_alone():
    scenes = [
        Scene(image, name=site or "blank", columns={"site": site})
        for image, site in zip(IMAGES[:3], ["a", "b", ""], strict=True)
    ]
    with pytest.warns(UserWarning, match="blank: it has no 'site' to cluster by"):
        assert run(scenes, per="collection", cluster="site").fits.scenes.tolist() == [2, 2]
