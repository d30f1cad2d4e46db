from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import scenefit
from scenefit import Camera, Scene, SceneError, SpecError
from scenefit.interfaces.detector import select
from scenefit_builtins.analyses.curves import cells
from scenefit_builtins.analyses.curves.cells import Cells
from scenefit_builtins.analyses.curves.tally import MAX_UNITS, Tally

RANGE_BY_LUMINANCE = {"type": "binned_means", "x": "luminance", "y": "range"}


def run(scenes, analysis=RANGE_BY_LUMINANCE, **settings):
    return scenefit.run({"version": 1, "analyses": [{**analysis, **settings}]}, scenes, jobs=1)


def findings(results):
    return " ".join(results.experiment.analyses[0].findings(results))


def overall(results, statistic):
    return results.summary[(results.summary.statistic == statistic) & results.summary.group.isna()].iloc[0]


def paradox(count=8):
    """Within each scene range rises with luminance, at a slope of 2, but the brighter scenes are nearer."""
    rng = np.random.default_rng(0)
    images = [rng.random((40, 50)) + i / 4 for i in range(count)]
    return [
        Scene(image, range=2 * image + 40 - 4 * i + rng.normal(0, 0.01, image.shape), name=f"s{i}", group="ab"[i % 2])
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
    results = run(paradox(), bins=20)
    curve, within = results.curves, overall(results, "slope_within")
    line = sm.WLS(curve.y, sm.add_constant(curve.x), curve.n).fit()
    found = [overall(results, name).estimate for name in ("intercept", "slope", "r")]
    assert found == pytest.approx([*line.params, -np.sqrt(line.rsquared)])
    assert within.low < 2 < within.high < 2.01
    assert "Mean range falls with luminance (" in findings(results)
    assert "Within scenes it rises significantly" in findings(results)
    assert set(results.summary.group.dropna()) == {"a", "b"}


def test_few_scenes_or_clusters_give_no_intervals():
    for results in (run(paradox(4)), run(paradox(), cluster="group")):
        assert results.curves.y_low.isna().all()
        assert results.summary.low.isna().all()
        assert "Intervals need at least 5 independent scenes" in findings(results)
        assert "Mean range has an untested slope against luminance (slope in m per full scale: -" in findings(results)
        assert not any(word in findings(results) for word in ("rises", "falls"))


def test_sparse_scenes_are_mentioned_once_for_all_analyses():
    sparse = Scene(np.ones((40, 50)), range=np.pad(np.ones((2, 2)), ((0, 38), (0, 48))), name="sparse")
    spec = {"analyses": [RANGE_BY_LUMINANCE | {"name": name} for name in "ab"]}
    results = scenefit.run(spec, [*paradox(2), sparse], jobs=1)
    said = [text for each in results.experiment.analyses for text in each.findings(results) if "sparse" in text]
    assert len(said) == 1 and "left out of a and b" in said[0]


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
        (low, high), (pooled, within, _, _) = tally.intervals()[:, 0, 2], next(tally.lines())
        covered.append([low < 7 < high, pooled["low"] < 2 < pooled["high"], within["low"] < 2 < within["high"]])
    assert np.mean(covered, axis=0).tolist() == pytest.approx([0.945] * 3, abs=0.035)


def test_a_tally_stays_small_however_many_scenes_it_has():
    tally, y = Tally(), np.random.default_rng(0).normal(0, 1, 5 * MAX_UNITS)
    for unit, value in enumerate(y):
        tally.add(unit, np.array([[1], [0], [value]]))
    low, high = tally.intervals().ravel()
    assert high - low == pytest.approx(2 * 1.96 / np.sqrt(y.size), rel=0.15)
    assert len(tally._sums) == MAX_UNITS


def test_scenes_without_edges_or_too_coarse_for_a_band_are_counted():
    image = np.random.default_rng(0).random((60, 60))
    pictures = {"fine": (image, 0.05), "coarse": (image, 0.1), "flat": (0 * image, 0.05)}
    scenes = [Scene(im, range=image + 1, degrees_per_pixel=size, name=name) for name, (im, size) in pictures.items()]
    results = run(scenes, where={"type": "log", "bands": [3, 6, 12, 14]})
    counts = results.summary[results.summary.statistic == "scenes"].set_index("band")
    assert counts.estimate.to_dict() == {3: 2, 6: 1, 12: 0, 14: 0}
    assert counts.note[6] == "1 too coarse for this band; 1 without selected pixels"
    assert "Resolutions span 0.05 to 0.1 degrees" in findings(results)
    [plot] = results.experiment.analyses[0].figures(results)
    assert "No curve at 12 and 14 cycles/deg: 3 too coarse" in plot.caption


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
    assert "a$b_{ edges have an untested slope against elevation (percentage points per degree: -" in findings(results)
    several = run([replace(scene, name=str(i)) for i in range(5)], dict(results.spec["analyses"][0]))
    assert "a$b_{ edges are denser lower down" in findings(several)
    [figure] = results.figures().values()
    figure.draw_without_rendering()
    assert figure.legends[0].get_texts()[0].get_text() == "a$b_{ (1 scene)"
