import cv2
import numpy as np
import pytest
from scipy import ndimage, stats

import scenefit
from scenefit import testing
from scenefit_builtins.analyses import Brisque
from scenefit_builtins.distributions import AsymmetricGGD
from scenefit_builtins.features import MSCN
from scenefit_builtins.filters.mscn import halved, mscn

rng = np.random.default_rng


def picture(seed=0, shape=(300, 400)):
    fine, coarse = (ndimage.gaussian_filter(rng(seed).normal(size=shape), sigma) for sigma in (1, 12))
    return np.rint(np.clip(128 + 20 * fine * np.exp(30 * coarse), 0, 255)).astype(np.uint8)


def features(*pictures):
    return scenefit.run("brisque", pictures, jobs=1).scenes.filter(regex=r"^f\d\d_")


def test_they_conform():
    testing.check_feature(MSCN())
    testing.check_feature(MSCN(products=True))
    testing.check_distribution(AsymmetricGGD(), {"shape": 0.8, "left": 0.5, "right": 2})
    testing.check_analysis(Brisque())


def test_the_coefficients_are_those_of_a_plain_version_in_float64():
    image = picture() / 255
    mean, square = (ndimage.gaussian_filter(each, 7 / 6, radius=3) for each in (image, image**2))
    expected = (image - mean) / (np.sqrt(np.abs(square - mean**2)) + 1 / 255)
    assert np.allclose(mscn(image)[3:-3, 3:-3], expected[3:-3, 3:-3], atol=5e-3)
    assert np.allclose(halved(image), cv2.resize(image, (200, 150), interpolation=cv2.INTER_CUBIC), atol=1e-6)


@pytest.mark.parametrize("estimator", ["ml", "moments"])
def test_an_asymmetric_ggd_is_recovered(estimator):
    sizes = stats.halfgennorm(0.8).rvs(40_000, random_state=0)
    values = sizes * np.where(rng(1).random(sizes.size) < 0.2, -0.5, 2)
    fit = scenefit.fit(values, {"type": "asymmetric_ggd", "estimator": estimator})
    for name, truth in {"shape": 0.8, "left": 0.5, "right": 2}.items():
        assert abs(fit.params[name] - truth) < 3 * fit.stderr[name] < 0.15 * truth
    assert fit.params["mean"] == pytest.approx(values.mean(), rel=0.02) and fit.p_value > 0.01


def test_the_features_are_opencvs():
    found = features(picture())
    assert found.columns[[0, 5, 35]].tolist() == [
        "f01_full_mscn_shape",
        "f06_full_horizontal_right_variance",
        "f36_half_antidiagonal_right_variance",
    ]
    expected = cv2.quality.QualityBRISQUE_computeFeatures(picture()).ravel()
    assert found.iloc[0].tolist() == pytest.approx(expected, rel=0.04, abs=0.004)  # OpenCV's include the border.


def test_the_study_agrees_with_fitting_the_feature():
    fit = {"type": "fit", "feature": MSCN(products=True), "distributions": [AsymmetricGGD(estimator="moments")]}
    fits = scenefit.run({"analyses": [fit | {"noise_floor": False}]}, [picture()], jobs=1).fits
    expected = fits[["shape", "mean", "left_variance", "right_variance"]].to_numpy().ravel()
    assert features(picture()).iloc[0, 2:18].tolist() == pytest.approx(expected, rel=0.01, abs=1e-3)


def test_masked_pixels_do_not_count():
    mask = np.zeros((300, 400), bool)
    mask[:200] = True
    masked, cropped = features(scenefit.Scene(picture(), mask=mask), picture()[:200]).to_numpy()
    assert masked == pytest.approx(cropped, rel=0.02, abs=1e-3)


@pytest.mark.parametrize(
    "plain", [np.full((80, 80), 77, np.uint8), picture()[:12, :12], picture()[:1, :1], 1.0 * picture()]
)
def test_without_a_fit_there_is_a_note_and_no_number(plain):
    scenes = scenefit.run("brisque", [plain], jobs=1).scenes
    assert scenes.filter(regex=r"^f\d\d_").isna().all(axis=None) and scenes.note[0]
