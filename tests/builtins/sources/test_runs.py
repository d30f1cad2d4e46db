"""What the sources promise, seen in the tables of a whole run."""

import numpy as np
import pandas as pd
import pytest
from scipy import ndimage

import scenefit

SPEC = {
    "version": 1,
    "analyses": [
        {
            "type": "fit",
            "name": name,
            "feature": {"type": "gradient", "of": "range"},
            "where": where,
            "distributions": [{"type": "one_sided_ggd", "estimator": estimator} for estimator in ("ml", "moments")],
        }
        for name, where in {
            "strong": {"type": "roberts"},
            "non-edge": {"type": "subsample", "of": {"type": "roberts", "below": 0.5}, "match": {"type": "roberts"}},
        }.items()
    ],
}


def fits(source, path):
    return scenefit.run(SPEC, [path], source=source, jobs=1).fits


@pytest.mark.parametrize("folder", ["middlebury/Motorcycle", "eth3d/terrace_1s"])
def test_disparity_axial_depth_and_range_give_one_result(data, tmp_path, read, folder):
    folder = data / folder
    (scene,) = read("middlebury", folder)
    camera, (y, x) = scene.camera, np.indices(scene.shape)
    np.save(tmp_path / "range.npy", 1000 * scene.range)
    axial = scene.range / np.hypot(1, np.hypot(x - camera.cx, y - camera.cy) / camera.fx)
    np.save(tmp_path / "axial_depth.npy", 1000 * axial)
    expected = fits("middlebury", folder)[["n", "sigma", "theta"]]
    assert expected.theta.notna().all()
    for holds in ("range", "axial_depth"):
        (tmp_path / "list.csv").write_text(f"scene,image,depth\n{scene.name},{folder / 'im0.png'},{holds}.npy\n")
        source = {"type": "manifest", "depth": {"holds": holds, "unit": "mm"}, "calibration": vars(camera)}
        pd.testing.assert_frame_equal(fits(source, tmp_path / "list.csv")[expected.columns], expected, rtol=1e-5)


@pytest.mark.parametrize("align", ["median", "scale_shift"])
def test_the_truth_filled_and_rescaled_has_the_truths_statistics(tmp_path, read, align):
    (scene,) = read("samples", set="motorcycle")
    nearest = ndimage.distance_transform_edt(np.isnan(scene.range), return_distances=False, return_indices=True)
    np.save(tmp_path / "image.npy", scene.image)
    np.save(tmp_path / "truth.npy", scene.range)
    np.save(tmp_path / "guess.npy", (0.37 * scene.range[tuple(nearest)]).astype("f4"))
    (tmp_path / "list.csv").write_text("image,depth,reference\nimage.npy,guess.npy,truth.npy\n")
    table = fits({"type": "manifest", "depth": {"holds": "range", "unit": "m"}, "align": align}, tmp_path / "list.csv")
    predicted, reference = (rows[["n", "sigma", "theta"]].to_numpy(float) for _, rows in table.groupby("scene"))
    assert np.array_equal(predicted, reference)


def test_a_collection_never_pools_predictions_with_their_references(tmp_path):
    scene = next(iter(scenefit.read({"type": "samples", "set": "motorcycle"})))
    for name, values in {"image": scene.image, "truth": scene.range, "guess": 3 * scene.range}.items():
        np.save(tmp_path / f"{name}.npy", values[:160, :200])
    (tmp_path / "list.csv").write_text("image,depth,reference\nimage.npy,guess.npy,truth.npy\n")
    source = {"type": "manifest", "depth": {"holds": "range", "unit": "m"}, "degrees_per_pixel": 0.06}
    results = scenefit.run("range-edges", [tmp_path / "list.csv"], source=source, jobs=1)
    fits = results.table("fits", "strong").query("distribution == 'one_sided_ggd' and estimator == 'ml'")
    sigma = fits.set_index("side").sigma
    assert sigma["predicted"] == pytest.approx(3 * sigma["reference"], 0.02)
    y = results.table("curves", "range-by-luminance").groupby("side").y.mean()
    assert y["predicted"] == pytest.approx(3 * y["reference"], 1e-4)
    assert results.scenes.strong_ml_theta.notna().all()
