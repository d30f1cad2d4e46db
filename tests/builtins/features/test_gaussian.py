import numpy as np
import pytest

from scenefit import Scene
from scenefit_builtins.features.invariant import Invariant
from scenefit_builtins.features.magnitude import Magnitude
from scenefit_builtins.features.steered import Steered
from scenefit_builtins.filters.gaussian import gaussian_derivatives

NOISE = np.random.default_rng(0).random((70, 83))


def only_map(feature, image):
    return next(feature.maps(Scene(image))).values


def test_a_faint_pattern_on_a_bright_ground_keeps_its_digits():
    np.testing.assert_allclose(only_map(Magnitude(), NOISE + 1e7), np.hypot(*gaussian_derivatives(NOISE, 3)), atol=1e-7)


def test_the_invariant_ignores_the_light_and_is_undefined_in_the_dark():
    feature, growth = Invariant(sigma=1), np.exp(0.02 * np.indices((40, 60))[1])
    np.testing.assert_allclose(only_map(feature, 500 * growth)[4:-4, 4:-4], 0.02, 1e-3)
    growth[:20] = 0
    values = only_map(feature, growth)
    assert np.isnan(values[:16]).all()
    assert np.isfinite(values[16:-4, 4:-4]).all()


@pytest.mark.parametrize("stride", [None, 3])
@pytest.mark.parametrize("kind", [Magnitude, Steered, Invariant])
def test_valid_pixels_are_known_without_filtering(kind, stride):
    image = NOISE.copy()
    image[10:30, 10:40], image[50, 60] = 0, np.nan
    scene, feature = Scene(image, mask=NOISE < 0.999), kind(sigma=1.3, stride=stride)
    np.testing.assert_array_equal(feature.valid(scene), np.isfinite(next(feature.maps(scene)).expanded(scene.shape)))


def test_a_region_is_too_small_by_the_area_that_it_covers():
    scene, feature = Scene(np.zeros((200, 200))), Steered()
    square, scattered = np.zeros((2, 200, 200), bool)
    square[20:80, 20:80] = scattered[::4, ::4] = True
    assert scattered.sum() < square.sum()
    assert feature.obstacle(scene, scattered) is None
    assert "smaller σ, or a picture of at least 96×96" in feature.obstacle(scene, square).note
