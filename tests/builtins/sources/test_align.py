import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from scenefit import SceneError, SpecError

Y, X = np.indices((24, 40))
RAYS = np.sqrt(1 + ((X - 19.5) ** 2 + (Y - 11.5) ** 2) / 50**2)
FILLED = np.random.default_rng(1).uniform(1, 80, X.shape).astype("f4").astype(float)
TRUTH = np.where((X + Y) % 7, FILLED, np.nan)


@pytest.fixture
def pair(tmp_path, read, picture):
    Image.fromarray(picture).save(tmp_path / "a.png")
    np.save(tmp_path / "truth.npy", TRUTH)
    (tmp_path / "list.csv").write_text("image,depth,reference,group\na.png,guess.npy,truth.npy,park\n")

    def pair(prediction, align, holds="axial_depth", **more):
        np.save(tmp_path / "guess.npy", prediction)
        encodings = {"depth": {"holds": holds, "unit": "m"}, "reference": {"holds": "axial_depth", "unit": "m"}}
        return read("manifest", tmp_path / "list.csv", align=align, calibration={"fx": 50}, **encodings, **more)

    return pair


def test_a_row_gives_two_scenes_with_the_same_holes(pair):
    predicted, reference = pair(np.where(X < 5, 0, 2 * FILLED), "none")
    assert (predicted.name, predicted.group) == ("predicted/a.png", "predicted")
    assert (reference.name, reference.group) == ("reference/a.png", "reference")
    assert reference.columns == {"pair": "a.png", "manifest_group": "park"}
    assert reference.columns.items() < predicted.columns.items()
    assert predicted.columns["coverage"] == pytest.approx(np.mean((X >= 5)[np.isfinite(TRUTH)]))
    assert predicted.columns["abs_rel"] == pytest.approx(1)
    np.testing.assert_allclose(reference.range, np.where(X < 5, np.nan, TRUTH * RAYS))
    np.testing.assert_allclose(predicted.range, 2 * reference.range)
    assert predicted.rng().random() == reference.rng().random()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    scale=st.floats(1e-3, 1e3),
    shift=st.just(0) | st.floats(-3, 3),
    holds=st.sampled_from(["axial_depth", "inverse_depth", "range"]),
    dtype=st.sampled_from(["f4", "f8"]),
)
def test_the_truth_filled_and_rescaled_comes_back_bit_for_bit(pair, scale, shift, holds, dtype):
    held = {"axial_depth": FILLED, "inverse_depth": 1 / FILLED, "range": FILLED * RAYS}[holds]
    for align in ["scale_shift"] if shift else ["scale_shift", "median"]:
        predicted, reference = pair((scale * (held + shift)).astype(dtype), align, holds)
        assert np.array_equal(predicted.range, reference.range, equal_nan=True)
        assert np.isfinite(reference.range).sum() == np.isfinite(TRUTH).sum()


def test_real_errors_survive_alignment(pair):
    guess = 3 * FILLED * np.random.default_rng(2).normal(1, 0.001, X.shape) + 1
    valid = np.isfinite(TRUTH)
    by_median = guess * np.median(TRUTH[valid]) / np.median(guess[valid])
    by_line = np.polyval(np.polyfit(guess[valid], TRUTH[valid], 1), guess)
    for align, expected in (("median", by_median), ("scale_shift", by_line)):
        np.testing.assert_allclose(pair(guess, align)[0].range, np.where(valid, expected * RAYS, np.nan), rtol=1.1e-6)


def test_pixels_beyond_the_limit_do_not_steer_the_alignment(pair):
    predicted, reference = pair(np.where(FILLED > 40, 1, 5 * FILLED), "scale_shift", max_depth=40)
    assert np.array_equal(predicted.range, reference.range, equal_nan=True)
    assert np.array_equal(np.isfinite(reference.range), TRUTH <= 40)


@pytest.mark.parametrize(
    ("prediction", "cause"), [(1 / FILLED, "many networks give inverse_depth"), (0 * FILLED, "one value everywhere")]
)
def test_a_prediction_that_cannot_be_aligned_says_why(pair, prediction, cause):
    with pytest.raises(SceneError, match=cause):
        pair(prediction, "scale_shift")


def test_alignment_needs_a_reference(tmp_path, read):
    (tmp_path / "list.csv").write_text("image,depth\na.png,guess.npy\n")
    with pytest.raises(SpecError, match="names no reference"):
        read("manifest", tmp_path / "list.csv", align="median")


def test_zero_is_no_hole_where_the_shift_is_free(pair):
    inverse = 1 / np.minimum(FILLED, 80)
    inverse[1, 1] = inverse.min()
    relative = (inverse - inverse.min()) / np.ptp(inverse)
    predicted, _ = pair(relative, "scale_shift", "inverse_depth")
    assert np.array_equal(np.isfinite(predicted.range), np.isfinite(TRUTH))
