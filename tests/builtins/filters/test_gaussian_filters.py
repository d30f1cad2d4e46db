import numpy as np
import pytest
from scipy import ndimage

from scenefit_builtins.filters.gaussian import gaussian_derivatives, gaussian_smoothed, kernel_radius

NOISE = np.random.default_rng(0).random((70, 83))


@pytest.mark.parametrize("sigma", [0.3, 0.8, 1.5, 3, 6.2])
def test_a_ramp_has_its_slope_with_y_upward(sigma):
    rows, columns = np.indices((70, 83))
    inside = (slice(kernel_radius(sigma), -kernel_radius(sigma)),) * 2
    for found, slope in zip(gaussian_derivatives(2.0 * columns - 3.0 * rows, sigma), (2, 3), strict=True):
        np.testing.assert_allclose(found[inside], slope, 1e-5)
        assert np.isfinite(found).sum() == found[inside].size


def test_derivatives_and_smoothing_are_scipys():
    (fx, fy), inside = gaussian_derivatives(NOISE, 3), np.s_[12:-12, 12:-12]
    for found, order in ((fx, (0, 1)), (-fy, (1, 0)), (gaussian_smoothed(NOISE, 3), 0)):
        np.testing.assert_allclose(found[inside], ndimage.gaussian_filter(NOISE, 3, order)[inside], atol=2e-5)
    cut_off = ndimage.gaussian_filter(NOISE, 2, radius=3, mode="constant", cval=np.nan)
    np.testing.assert_allclose(gaussian_smoothed(NOISE, 2, radius=3), cut_off, atol=1e-6)


def test_chosen_rows_and_columns_are_those_of_the_whole():
    rows, columns = np.array([0, 9, 30, 31, 69]), np.arange(1, 83, 3)
    for some, whole in zip(gaussian_derivatives(NOISE, 2, rows, columns), gaussian_derivatives(NOISE, 2), strict=True):
        np.testing.assert_array_equal(some, whole[np.ix_(rows, columns)])
    with pytest.raises(IndexError):
        gaussian_derivatives(NOISE, 2, columns=np.array([83]))


@pytest.mark.parametrize("width", [26, 41, 67, 131])
@pytest.mark.parametrize("level", [0.1, 1000.3])
def test_a_flat_area_gives_exactly_zero(width, level):
    assert not np.nan_to_num(gaussian_derivatives(np.full((30, width), level), 3)).any()


def test_a_hole_spreads_as_far_as_the_kernel():
    holed = NOISE.copy()
    holed[30, 40] = np.nan
    for clean, found in zip(gaussian_derivatives(NOISE, 1.2), gaussian_derivatives(holed, 1.2), strict=True):
        clean[25:36, 35:46] = np.nan
        np.testing.assert_array_equal(found, clean)
