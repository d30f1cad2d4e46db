"""The bundled study on scenes whose answer is known."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import scenefit
from scenefit import Scene, SceneError
from scenefit_builtins.features import Gradient

FOCAL, BASELINE_MM = 1200.0, 100.0
Y, X = np.mgrid[:90, :120]
OFF_AXIS = np.hypot(X - 59.5, Y - 44.5) / FOCAL


def middlebury_folder(folder, image, axial):
    folder.mkdir()
    Image.fromarray(image).save(folder / "im0.png")
    disparity = np.float32(BASELINE_MM / 1000 * FOCAL / axial)
    (folder / "disp0GT.pfm").write_bytes(b"Pf\n120 90\n-1\n" + disparity[::-1].astype("<f4").tobytes())
    (folder / "calib.txt").write_text(f"cam0=[{FOCAL} 0 59.5; 0 {FOCAL} 44.5; 0 0 1]\ndoffs=0\nbaseline={BASELINE_MM}")
    return BASELINE_MM / 1000 * FOCAL / disparity.astype(float)


def leaves(**settings):
    return list(scenefit.read({"type": "dead_leaves", "width": 120, "height": 90, "count": 1, **settings}))


def findings(results):
    return " ".join(str(each) for analysis in results.experiment.analyses for each in analysis.findings(results))


def test_disparity_axial_depth_and_range_give_one_result(tmp_path):
    [scene] = leaves()
    axial = middlebury_folder(tmp_path / "scene", np.uint8(scene.image * 255), scene.range)
    expected = scenefit.run("range-edges", [tmp_path / "scene"], jobs=1)
    assert (expected.fits.query("distribution == 'one_sided_ggd'").status == "ok").all()
    for holds, depth in (("axial_depth", axial), ("range", axial * np.hypot(1, OFF_AXIS))):
        np.save(tmp_path / "depth.npy", depth)
        (tmp_path / "scenes.csv").write_text("scene,image,depth\nscene,scene/im0.png,depth.npy")
        source = {"type": "manifest", "depth": {"holds": holds, "unit": "m"}, "calibration": {"fx": FOCAL}}
        results = scenefit.run("range-edges", [tmp_path / "scenes.csv"], source=source, jobs=1)
        for table in ("curves", "fits"):
            pd.testing.assert_frame_equal(results.table(table), expected.table(table), rtol=1e-5)


def test_a_wall_has_the_range_gradient_that_geometry_predicts(tmp_path):
    middlebury_folder(tmp_path / "wall", np.zeros(X.shape, np.uint8), np.full(X.shape, 3.1))
    [wall] = scenefit.read("middlebury", [tmp_path / "wall"])
    angle = np.arctan(np.hypot(X - 59, Y - 44) / FOCAL)  # At the middle of each block of 2×2.
    found = next(Gradient(of="range").maps(wall)).values
    np.testing.assert_allclose(found[:-1, :-1], 3.1 * np.sin(angle[:-1, :-1]) / FOCAL, rtol=1e-4, atol=1e-12)

    results = scenefit.run("range-edges", [wall], jobs=1)
    assert set(results.table("selections", "at-range-edges").status) == {"empty"}
    assert set(results.fits.status) == {"empty"}
    assert "against range gradient at range edges: no pixel was selected" in findings(results)
    assert list(results.figures()) == ["edge-density-curves", "edge-maps-scene-1"]


def test_leaves_whose_shade_tells_their_range_give_the_true_slope():
    scenes = leaves(count=6, coupling=1, noise=0, range_noise=0, near=2, far=10)
    results = scenefit.run("range-edges", scenes, jobs=1)
    summary = results.summary[results.summary.analysis.isin(["range-by-luminance", "at-luminance-edges"])]
    slopes = summary[summary.statistic.str.startswith("slope") & (summary.y_quantity == "range gradient")]
    assert slopes.estimate.tolist() == pytest.approx([10] * 12, rel=1e-4)
    assert "range gradient grows about in proportion to luminance gradient, in 6 of 6 scenes" in findings(results)


def test_every_figure_of_the_paper_is_drawn_with_units():
    scenes = leaves(count=2)
    scenes[0].range[40:50] = np.nan
    results = scenefit.run("range-edges", scenes, jobs=1)
    figures = results.figures()
    curves = ["range-by-luminance", "at-luminance-edges", "at-range-edges", "at-disparity-edges", "edge-density"]
    fits = [f"{name}-by-group" for name in ("strong", "weak", "non-edge")]
    sheet = figures.pop("edge-maps-scene-1")
    assert list(figures) == [*fits, "by-edge-strength-densities-1", *(f"{name}-curves" for name in curves)]
    assert all(ax.get_xlabel().endswith(")") for name in figures if name not in fits for ax in figures[name].axes)
    overlay = figures["by-edge-strength-densities-1"].axes
    key = [text.get_text() for text in overlay[0].figure.legends[0].get_texts()]
    assert key == ["strong luminance edges", "weak luminance edges", "luminance non-edges"]
    # The steps between leaves are bounded, so at strong edges Burr XII runs to its light-tailed limit and has no fit.
    assert [len(ax.lines) for ax in overlay] == [3, 3, 2]
    assert len(sheet.axes[0].texts) == 15
    assert list(results.previews("edge-maps")) == [scenes[1].name]


def test_coarse_depth_gives_curves_but_no_fit_unless_that_is_asked_for():
    fine = leaves(count=2)
    rounded = Scene(fine[0].image, range=np.uint16(fine[0].range + 1), degrees_per_pixel=0.05, name="rounded")
    alone = scenefit.run("range-edges", [rounded], jobs=1)
    assert set(alone.fits.status) == {"too_coarse"}
    assert alone.fits.theta.isna().all() and alone.scenes.strong_ml_theta.isna().all()
    assert len(alone.table("curves", "range-by-luminance")) == 20

    mixed, without = (scenefit.run("range-edges", scenes, jobs=1).fits for scenes in ([*fine, rounded], fine))
    assert mixed.theta.tolist() == pytest.approx(without.theta.tolist(), nan_ok=True)
    assert set(mixed.left_out) == {1}

    forced = scenefit.run("range-edges", [rounded], overrides={"analyses.strong.fit_coarse": True}, jobs=1)
    assert "too_coarse" not in set(forced.table("fits", "strong").status)


def test_shrinking_an_edge_map_loses_no_line():
    image = np.zeros((10, 1700))
    image[:, 1001:] = 1
    spec = {"version": 1, "analyses": [{"type": "edge_maps", "edges": [["roberts"]]}]}
    [picture] = scenefit.run(spec, [Scene(image, name="step")], jobs=1).previews("edge_maps")["step"].values()
    assert picture.shape == (3, 425)
    assert np.flatnonzero(picture[0] == 0).tolist() == [1000 // 4]


@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (300, 3), (12, 12)])
def test_tiny_scenes_give_statuses_and_no_crash(shape):
    rng = np.random.default_rng(0)
    scene = Scene(rng.random(shape), range=1 + rng.random(shape), degrees_per_pixel=0.05)
    results = scenefit.run("range-edges", [scene], jobs=1)
    assert "too_sparse" in set(results.table("selections").status)
    assert findings(results)
    assert results.figures()


@pytest.mark.parametrize(
    ("parts", "cure"),
    [
        ({"degrees_per_pixel": 0.05}, "no range map; use a source that reads depth"),
        ({"range": 1.0 + X}, "state degrees_per_pixel"),
        ({"range": 1.0 + X[1:], "degrees_per_pixel": 0.05}, "resize or crop"),
    ],
)
def test_what_is_missing_is_named_with_its_cure(parts, cure):
    with pytest.raises(SceneError, match=f"yard.*{cure}"):
        scenefit.run("range-edges", [Scene(X / 120, name="yard", **parts)], jobs=1)
