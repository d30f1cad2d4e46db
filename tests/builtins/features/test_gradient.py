import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenefit import Scene, SceneError
from scenefit_builtins.features import Disparity, Gradient, Range


def values(feature, scene):
    [only] = feature.maps(scene)
    return only.values


def scan(metres, **more):
    return Scene(np.zeros(np.shape(metres)), range=np.array(metres, float), **more)


@given(st.integers(1, 9), st.integers(1, 40), st.integers(0, 99))
def test_the_gradient_is_the_hypot_of_the_diagonal_differences(height, width, seed):
    rng = np.random.default_rng(seed)
    image = np.where(rng.random((height, width)) < 0.1, np.nan, rng.random((height, width)))
    expected = np.full(image.shape, np.nan)
    expected[:-1, :-1] = np.hypot(image[:-1, :-1] - image[1:, 1:], image[:-1, 1:] - image[1:, :-1]) / math.sqrt(2)
    scene = Scene(image)
    np.testing.assert_allclose(values(Gradient(), scene), expected, rtol=1e-6)
    assert np.array_equal(Gradient().valid(scene), np.isfinite(expected))


def test_a_ramp_has_its_slope_per_pixel_or_per_degree():
    y, x = np.mgrid[:5, :6]
    scene = scan(10 + 0.3 * x + 0.4 * y, degrees_per_pixel=0.05)
    assert values(Gradient(of="range"), scene)[:-1, :-1] == pytest.approx(0.5)
    assert values(Gradient(of="range", per="degree"), scene)[:-1, :-1] == pytest.approx(10)
    assert values(Gradient(of="log_range"), scan(np.exp(0.25 * x)))[:-1, :-1] == pytest.approx(0.25)


def test_a_flat_area_has_exactly_no_gradient():
    assert not values(Gradient(), Scene(np.full((4, 4, 3), (201, 77, 13), np.uint8)))[:-1, :-1].any()


@pytest.mark.parametrize("fixation", [None, 2.0])
def test_disparity_is_the_difference_of_vergence_angles(fixation):
    metres = np.geomspace(0.01, 1e4, 200)[None]
    expected = np.degrees(2 * np.arctan(0.03 / metres) - 2 * np.arctan(0.03 / (fixation or np.inf)))
    found = values(Disparity(interocular=0.06, fixation=fixation), scan(metres))
    np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-14)


def test_a_fill_reaches_holes_but_not_what_the_mask_hides():
    scene = scan([[2, np.nan, 3]], mask=np.array([[1, 1, 0]]))
    np.testing.assert_array_equal(values(Range(fill=1000), scene), [[2, 1000, np.nan]])
    np.testing.assert_array_equal(values(Range(), scene), [[2, np.nan, np.nan]])


def test_each_gradient_states_its_unit():
    units = [Gradient(of=of).unit for of in ("luminance", "range", "log_range", "disparity")]
    assert units == ["full scale/pixel", "m/pixel", "ln m/pixel", "deg/pixel"]
    assert Gradient(of="range", per="degree").unit == "m/deg"


def test_degrees_are_never_guessed():
    with pytest.raises(SceneError, match=r"'yard'.*state degrees_per_pixel"):
        values(Gradient(per="degree"), Scene(np.zeros((3, 3)), name="yard"))
