from dataclasses import replace
from typing import Literal

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

import scenefit
from scenefit import Camera, Feature, Map, Scene, SceneError, SpecError
from scenefit.interfaces.detector import select
from scenefit_builtins.analyses.curves import cells
from scenefit_builtins.analyses.curves.cells import Cells
from scenefit_builtins.analyses.curves.tally import Tally

RANGE_BY_LUMINANCE = {"type": "binned_means", "x": "luminance", "y": "range"}


def run(scenes, analysis=RANGE_BY_LUMINANCE, **settings):
    return scenefit.run({"version": 1, "analyses": [{**analysis, **settings}]}, scenes, jobs=1)


def findings(results):
    return " ".join(map(str, results.experiment.analyses[0].findings(results)))


def notes(results):
    return " ".join(results.experiment.analyses[0].notes(results))


def methods(results):
    return results.experiment.analyses[0].methods_used(results)


def power_laws(exponents, groups=None, distances=None):
    """In each scene range is a power of luminance, times the scene's distance."""
    image = np.random.default_rng(0).uniform(0.01, 1, (40, 50))
    return [
        Scene(image, range=distance * image**exponent, name=f"s{i:02}", group=groups[i] if groups else "")
        for i, (exponent, distance) in enumerate(zip(exponents, distances or [1] * len(exponents), strict=True))
    ]


def overall(results, statistic):
    return results.summary[(results.summary.statistic == statistic) & results.summary.group.isna()].iloc[0]


def paradox(count=8, groups="ab"):
    """Within each scene range rises with luminance, at a slope of 2, but the brighter scenes are nearer."""
    rng = np.random.default_rng(0)
    images = [rng.random((40, 50)) + i / 4 for i in range(count)]
    return [
        Scene(image, range=2 * image + 40 - 4 * i + rng.normal(0, 0.01, image.shape), name=f"s{i}", group=groups[i % 2])
        for i, image in enumerate(images)
    ]


@given(arrays(np.float32, st.integers(2, 200), elements=st.floats(-(2.0**90), 2.0**90, width=32)), st.integers(2, 12))
def test_merged_cells_give_exact_bins_at_their_edges_for_values_of_any_size_and_sign(x, bins):
    y, first = np.arange(x.size, dtype=np.float32), np.arange(x.size) < x.size // 2
    merged = Cells.of([x, y], np.flatnonzero(first), 9) + Cells.of([x, y], np.flatnonzero(~first), 9)
    borders = merged.equal_counts(bins)
    expected = np.searchsorted(cells.lower_edges(borders, 9), x.astype(float)) - 1
    counts, _, sums = merged.between(borders)
    assert counts.tolist() == np.bincount(expected).tolist()
    assert sums.tolist() == np.bincount(expected, y).tolist()


@pytest.mark.parametrize(("settings", "bins"), [({}, 10), ({"bins": 25}, 25), ({"pixels_per_bin": 2000}, 8)])
def test_bins_hold_equal_counts_and_the_means_of_their_pixels(settings, bins):
    scenes = paradox()
    curve = run(scenes, **settings).curves
    x, y = np.ravel([scene.image for scene in scenes]), np.ravel([scene.range for scene in scenes])
    assert curve.n.tolist() == pytest.approx([x.size / bins] * bins, rel=0.03)
    for row in curve.itertuples():
        inside = (x > row.lower) & (x <= row.upper)
        assert (row.n, row.x, row.y) == pytest.approx((inside.sum(), x[inside].mean(), y[inside].mean()), rel=1e-6)
    assert (curve.x_unit[0], curve.y_unit[0]) == ("full scale", "m")


def test_equal_values_stay_in_one_bin_and_a_note_says_why_counts_differ():
    image = np.repeat([0.0, 0.25, 0.5], [70, 20, 10]).reshape(10, 10)
    results = run([Scene(image, range=image + 1)])
    assert results.curves.n.tolist() == [70, 20, 10]
    assert "counts are unequal" in overall(results, "bins").note


def test_the_pooled_line_can_fall_while_each_scene_rises():
    results = run(paradox(groups="aa"), bins=20)
    curve, within = results.curves, overall(results, "slope_within")
    line = sm.WLS(curve.y, sm.add_constant(curve.x), curve.n).fit()
    found = [overall(results, name).estimate for name in ("intercept", "slope", "r")]
    assert found == pytest.approx([*line.params, -np.sqrt(line.rsquared)])
    assert within.low < 2 < within.high < 2.01
    assert findings(results).startswith("Range grows with luminance, in 8 of 8 scenes: log-log slope")
    assert "The pooled curve of range against luminance goes against the scenes' own" in notes(results)


def test_the_log_slope_is_the_mean_of_the_scenes_own_whatever_their_distance():
    exponents = [0.8, 0.9, 1.0, 1.1, 1.3, 0.95]
    results = run(power_laws(exponents, distances=[1, 2, 1, 3, 1, 500]))
    found = overall(results, "log_slope")
    assert results.scenes.log_slope.tolist() == pytest.approx(exponents, abs=0.01)
    interval = stats.ttest_1samp(results.scenes.log_slope, 0).confidence_interval()
    assert (found.estimate, found.low, found.high) == pytest.approx((results.scenes.log_slope.mean(), *interval))
    assert overall(results, "slope_within").low < 0  # The one far scene swamps a slope in metres.
    assert findings(results).startswith("Range grows about in proportion to luminance, in 6 of 6 scenes")


@pytest.mark.parametrize(
    ("exponents", "claim"),
    [
        ([-0.5, -0.4, -0.6, -0.5, -0.3, 0.1], "falls with luminance, in 5 of 6 scenes"),
        ([-0.5, 0.4, -0.6, 0.5, 0.3], "has no clear trend with luminance, growing in 3 of 5 scenes"),
        ([0.1, 0.1, 0.1, 0.1, 3], "in 5 of 5 scenes, but too unevenly to be sure"),
        ([2], "in this one scene, which cannot speak for others"),
    ],
)
def test_the_finding_follows_the_log_slopes(exponents, claim):
    assert claim in findings(run(power_laws(exponents)))


def test_five_folders_are_five_units_and_each_has_its_own_curve():
    exponents, groups = np.repeat([0.5, 0.6, 0.7, 0.8, 2], 5) + np.tile([-0.02, 0, 0.01, 0, 0.01], 5), "abcde"
    results = run(power_laws(exponents, np.repeat(list(groups), 5).tolist()))
    slopes = results.summary[results.summary.statistic == "log_slope"]
    assert slopes.units.tolist() == [5] * 6
    assert slopes.estimate.tolist() == pytest.approx([0.92, 0.5, 0.6, 0.7, 0.8, 2], abs=0.03)
    assert (slopes.high - slopes.low).tolist() == pytest.approx([1.52, *5 * [0.03]], abs=0.04)
    assert "is highest in e and lowest in a: 1.9" in findings(results)
    assert "leave out one folder at a time" in methods(results)

    by_group = results.table("group_curves").assign(total=lambda rows: rows.n * rows.y).groupby("bin")
    assert (by_group.total.sum() / by_group.n.sum()).tolist() == pytest.approx(results.curves.y.tolist())
    plot, _ = results.experiment.analyses[0].figures(results)
    assert (plot.name, sorted(set(plot.table.group))) == ("curves-by-group", list(groups))


def test_a_group_with_too_few_scenes_is_named_as_such():
    results = run(power_laws([1, 1.1, 0.9, 1, 1, 0.5], groups="aaaaab"))
    assert findings(results).endswith(" against 0.504, from too few scenes in b to be sure.")


def test_each_region_has_its_own_curve():
    results = run(power_laws([1]), where={"type": "grid", "rows": 1, "columns": 2})
    [figure] = results.figures().values()
    names = [text.get_text() for text in figure.legends[0].get_texts()]
    assert names == ["row 1, column 1 (1 scene)", "row 1, column 2 (1 scene)"]


class Centred(Feature):
    """Luminance about one half, at every second pixel."""

    type: Literal["centred"] = "centred"

    def maps(self, scene):
        yield Map(scene.luminance[::2, ::2] - 0.5, stride=2)


def test_a_coarser_signed_map_is_paired_by_place_and_gets_a_plain_slope():
    rng = np.random.default_rng(0)
    images = [rng.random((21, 25)).repeat(2, axis=0).repeat(2, axis=1)[:-1, :-1] for _ in range(5)]
    results = run([Scene(image, range=1 + 3 * image, name=str(i)) for i, image in enumerate(images)], x=Centred())
    assert results.curves.y.tolist() == pytest.approx((2.5 + 3 * results.curves.x).tolist())
    assert np.isnan(overall(results, "log_slope").estimate)
    assert findings(results).startswith("Range grows with centred, over 5 scenes: slope 3.00")


def test_one_scene_is_explained_by_its_own_curve():
    results = run(power_laws([0.5, 2]))
    explanation = results.experiment.analyses[0].explain(results, "s00")
    [trace] = explanation.charts[0].traces
    assert trace.x.size == 20 and trace.y == pytest.approx(np.sqrt(trace.x), rel=0.03)
    assert "log-log slope against luminance is 0.50" in explanation.text


def test_few_scenes_or_clusters_give_no_intervals():
    for results in (run(paradox(4)), run(paradox(), cluster="group")):
        assert results.curves.y_low.isna().all()
        assert results.summary.low.isna().all()
        assert "too few" in findings(results) and "to be sure" in findings(results)
        assert not any(word in findings(results) for word in ("grows", "falls", "no clear"))
        assert "interval" not in methods(results)


def test_a_sparse_scene_is_left_out_and_a_note_says_so():
    sparse = Scene(np.ones((40, 50)), range=np.pad(np.ones((2, 2)), ((0, 38), (0, 48))), name="sparse")
    results = run([*paradox(2), sparse])
    assert overall(results, "log_slope").n == 2
    assert notes(results).startswith("Left out of the curves against luminance (the filters lie wholly on valid")
    assert notes(results).endswith(": 1 of 3 scenes.")


def test_a_missing_cluster_is_an_error():
    with pytest.raises(SceneError, match="no 'site' to cluster by"):
        run(paradox(2), cluster="site")


def test_intervals_cover_the_truth_when_scenes_differ_in_size_level_and_slope():
    rng, x, covered = np.random.default_rng(0), np.arange(1.0, 6), []
    for _ in range(300):
        tally = Tally()
        for unit in range(15):
            counts = rng.uniform(500, 2000) * rng.uniform(0.5, 1.5, x.size)
            y = rng.gamma(4, 1 / 4) + rng.gamma(4, 2 / 4) * x
            tally.add(unit, counts * np.array([x**0, x, y]))
        (low, high), [(pooled, within, _, _)] = tally.intervals([True])[:, 0, 2], tally.lines()
        covered.append([low < 7 < high, pooled.low < 2 < pooled.high, within.low < 2 < within.high])
    assert np.mean(covered, axis=0).tolist() == pytest.approx([0.945] * 3, abs=0.035)


def test_an_interval_is_taken_in_logs_only_by_declaration():
    tally, y = Tally(), np.array([0.1, 0.2, 0.1, 0.3, 2])
    for unit, value in enumerate(y):
        tally.add(unit, np.array([[1], [0], [value]]))
    assert tally.intervals([False]).ravel() == pytest.approx(stats.ttest_1samp(y, 0).confidence_interval())
    assert tally.intervals([True]).prod() == pytest.approx(y.mean() ** 2)


def test_the_slopes_interval_is_hc3():
    rng, tally, x = np.random.default_rng(0), Tally(), np.array([-1.0, 1])
    weights, slopes = rng.uniform(1, 9, 7), rng.normal(2, 1, 7)
    for unit, (weight, slope) in enumerate(zip(weights, slopes, strict=True)):
        tally.add(unit, weight * np.array([x**0, x, slope * x]))
    expected = sm.WLS(slopes, np.ones(7), weights).fit(cov_type="HC3", use_t=True)
    assert tally.lines()[0].slope_within[:3] == pytest.approx((*expected.params, *expected.conf_int()[0]))


def test_scenes_without_edges_or_too_coarse_for_a_band_are_counted():
    image = np.random.default_rng(0).random((60, 60))
    pictures = {"fine": (image, 0.05), "coarse": (image, 0.1), "flat": (0 * image, 0.05)}
    scenes = [Scene(im, range=image + 1, degrees_per_pixel=size, name=name) for name, (im, size) in pictures.items()]
    results = run(scenes, where={"type": "log", "bands": [3, 6, 12, 14]})
    counts = results.summary[results.summary.statistic == "scenes"].set_index("band")
    assert counts.estimate.to_dict() == {3: 2, 6: 1, 12: 0, 14: 0}
    assert counts.note[6] == "in 1 scene the pixels are too coarse for the band; in 1 scene no pixel was selected"
    assert "too coarse for the band): 1 of 3 scenes for 6 cycles/deg; 3 of 3 scenes for 12 cycles/deg;" in notes(
        results
    )
    assert "centred on 3 and 6 cycles/degree" in methods(results)


def test_the_size_and_the_number_of_bins_exclude_each_other():
    with pytest.raises(SpecError, match="not both"):
        run(paradox(1), bins=5, pixels_per_bin=100)


@pytest.mark.parametrize("camera", [None, Camera(200, 200, 40, 30)])
def test_edge_density_is_the_share_of_edges_by_elevation_and_range(camera):
    rng, rows = np.random.default_rng(0), np.arange(100)[:, None].repeat(80, axis=1)
    metres = np.where(rng.random(rows.shape) < 0.1, np.nan, 30 / (1 + rows / 10) * rng.uniform(0.9, 1.1, rows.shape))
    scene = Scene(rng.random(rows.shape) * rows, range=metres, camera=camera, degrees_per_pixel=0.3)
    results = run([scene], {"type": "edge_density", "edges": {"a$b_{": {"type": "roberts", "above": 0.7}}})
    [found] = select(results.experiment.analyses[0].edges["a$b_{"], scene, np.isfinite(metres))
    elevation = np.degrees(np.arctan((30 - rows) / 200)) if camera else (49.5 - rows) * 0.3
    for quantity, x in (("elevation", elevation), ("range", metres)):
        curve = results.curves[results.curves.x_quantity == quantity]
        assert curve.n.sum() == found.defined.sum()
        for row in curve.itertuples():
            inside = found.defined & (x > row.lower) & (x <= row.upper)
            assert (row.n, row.y) == pytest.approx((inside.sum(), found.pixels[inside].mean()))
            assert row.x == pytest.approx(x[inside].mean(), rel=0.02)
    assert "The density of a$b_{ edges changes with elevation by −" in findings(results)
    several = run([replace(scene, name=str(i)) for i in range(5)], dict(results.spec["analyses"][0]))
    assert "a$b_{ edges is greater lower down, over 5 scenes" in findings(several)
    [trace] = results.experiment.analyses[0].explain(results, results.scenes.scene[0]).charts[0].traces
    assert set(trace.y) <= set(results.curves.y) and trace.name == "a$b_{ edges"
    [figure] = results.figures().values()
    figure.draw_without_rendering()
    assert figure.legends[0].get_texts()[0].get_text() == "a$b_{ (1 scene)"
