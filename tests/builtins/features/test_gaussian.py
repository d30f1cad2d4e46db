import numpy as np
import pytest
from scipy import ndimage

from scenefit import Scene
from scenefit_builtins.features.gaussian import derivatives, flat_areas, radius
from scenefit_builtins.features.invariant import Invariant
from scenefit_builtins.features.magnitude import Magnitude

NOISE = np.random.default_rng(0).random((70, 83))


def only_map(feature, image):
    return next(feature.maps(Scene(image))).values


@pytest.mark.parametrize("sigma", [0.3, 0.8, 1.5, 3, 6.2])
def test_a_ramp_has_its_slope_with_y_upward(sigma):
    rows, columns = np.indices((70, 83))
    inside = (slice(radius(sigma), -radius(sigma)),) * 2
    for found, slope in zip(derivatives(2.0 * columns - 3.0 * rows, sigma), (2, 3), strict=True):
        np.testing.assert_allclose(found[inside], slope, 1e-5)
        assert np.isfinite(found).sum() == found[inside].size


def test_derivatives_are_scipys():
    fx, fy = derivatives(NOISE, 3)
    for found, order, sign in ((fx, (0, 1), 1), (fy, (1, 0), -1)):
        np.testing.assert_allclose(
            found[12:-12, 12:-12], sign * ndimage.gaussian_filter(NOISE, 3, order)[12:-12, 12:-12], atol=2e-5
        )


@pytest.mark.parametrize("width", [26, 41, 67, 131])
@pytest.mark.parametrize("level", [0.1, 1000.3])
def test_a_flat_area_gives_exactly_zero(width, level):
    assert not np.nan_to_num(derivatives(np.full((30, width), level), 3)).any()


def test_a_hole_spreads_as_far_as_the_kernel():
    holed = NOISE.copy()
    holed[30, 40] = np.nan
    for clean, found in zip(derivatives(NOISE, 1.2), derivatives(holed, 1.2), strict=True):
        clean[25:36, 35:46] = np.nan
        np.testing.assert_array_equal(found, clean)


def test_flat_areas_take_their_rim_with_them():
    image = NOISE.copy()
    image[20:45, 30:70] = 1
    expected = np.zeros(image.shape, bool)
    expected[13:52, 23:77] = True
    np.testing.assert_array_equal(flat_areas(*derivatives(image, 1.7), 1.7), expected)
    assert flat_areas(*derivatives(NOISE, 1.7), 1.7) is None


def test_a_faint_pattern_on_a_bright_ground_keeps_its_digits():
    np.testing.assert_allclose(only_map(Magnitude(), NOISE + 1e7), np.hypot(*derivatives(NOISE, 3)), atol=1e-7)


def test_the_invariant_ignores_the_light_and_is_undefined_in_the_dark():
    feature, growth = Invariant(sigma=1), np.exp(0.02 * np.indices((40, 60))[1])
    np.testing.assert_allclose(only_map(feature, 500 * growth)[4:-4, 4:-4], 0.02, 1e-3)
    growth[:20] = 0
    values = only_map(feature, growth)
    assert np.isnan(values[:16]).all()
    assert np.isfinite(values[16:-4, 4:-4]).all()
    assert feature.flat(Scene(growth))[19, 30]
