import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenefit import Scene
from scenefit_builtins.analyses.fragmentation.classes import REGULAR_PEAK_SHARE
from scenefit_builtins.analyses.fragmentation.regularity import of_scene
from scenefit_builtins.features import Steered
from scenefit_builtins.filters.gaussian import gaussian_derivatives

angles = st.floats(0, 180)


def share(image, sigma=3, where=None):
    scene, feature = Scene(image), Steered(sigma=sigma)
    return of_scene(scene, feature, feature.valid(scene), where)


def along(shape, degrees):
    y, x = np.indices(shape) - (np.array(shape)[:, None, None] - 1) / 2
    return x * np.cos(np.radians(degrees)) + y * np.sin(np.radians(degrees))


def grating(shape, period, degrees, phase=0):
    return np.cos(2 * np.pi * along(shape, degrees) / period + phase)


def checkerboard(shape, square, degrees):
    return np.sign(grating(shape, 2 * square, degrees, 1) * grating(shape, 2 * square, degrees + 90, 1))


@given(st.floats(6, 50), angles, st.floats(0, 6.3), st.sampled_from([(256, 256), (321, 481), (600, 700)]))
def test_a_grating_is_all_peak(period, degrees, phase, shape):
    assert 0.85 < share(grating(shape, period, degrees, phase)) < 1.001


@pytest.mark.parametrize("period", [4, 6, 8, 8.45, 8.6, 12])
def test_subsampling_hides_no_grating(period):
    assert all(share(grating((512, 512), period, 0, phase)) > 0.85 for phase in np.arange(4) * np.pi / 4)


@given(st.floats(6, 64), angles)
def test_a_checkerboard_counts_with_its_harmonics(square, degrees):
    assert share(checkerboard((512, 512), square, degrees)) > 0.7


@pytest.mark.parametrize(("side", "sigma"), [(64, 3), (1024, 3), (256, 1.5), (256, 6)])
def test_any_size_and_scale(side, sigma):
    assert share(grating((side, side), 4 * sigma, 25), sigma) > 0.9
    assert share(np.random.default_rng(0).normal(size=(side, side)), sigma) == 0


@pytest.mark.parametrize("strength", [0.03, 0.05, 0.1])
def test_the_share_is_that_of_the_gradients_energy(strength):
    pattern, noise = strength * 3 * grating((600, 600), 20, 30), np.random.default_rng(1).normal(size=(600, 600))
    own, other = (np.nansum(np.square(gaussian_derivatives(part, 3))) for part in (pattern, noise))
    assert share(pattern + noise) == pytest.approx(own / (own + other), abs=0.04)


@given(angles)
def test_an_edge_a_line_and_a_rounded_ramp_do_not_repeat(degrees):
    place = along((256, 256), degrees)
    assert max(map(share, [1.0 * (place > 10), 1.0 * (abs(place) < 4), np.round(place / 3)])) < REGULAR_PEAK_SHARE


def test_only_valid_and_chosen_pixels_count():
    shape = (300, 500)
    left = along(shape, 0) < 0
    image = np.where(left, grating(shape, 16, 40), 100 * np.random.default_rng(2).normal(size=shape))
    assert share(image) < 0.05
    assert share(np.where(left, image, np.nan)) > 0.9
    assert share(image, where=along(shape, 0) < -12) > 0.9
    holes = np.random.default_rng(3).random(shape) < 0.0005
    assert share(np.where(holes, np.nan, grating(shape, 16, 40))) > 0.6


@pytest.mark.parametrize("gain", [1e-25, 1e25])
def test_contrast_does_not_matter(gain):
    image = grating((128, 128), 16, 10)
    assert share(gain * image) == pytest.approx(share(image), rel=1e-4)


@pytest.mark.parametrize("image", [np.ones((50, 50)), np.eye(10), np.full((50, 50), np.nan)])
def test_no_energy_has_no_share(image):
    assert np.isnan(share(image))
