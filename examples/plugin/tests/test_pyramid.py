import math

import numpy as np
import pyrtools
import pytest
from scenefit_pyramid import SteerablePyramid

import scenefit
from scenefit import testing


def noise(shape):
    return np.random.default_rng(0).random(shape)


@pytest.mark.parametrize("directions", [2, 4, 6])
def test_it_conforms(directions):
    testing.check_feature(SteerablePyramid(directions=directions))


@pytest.mark.parametrize("directions", [2, 4, 6])
@pytest.mark.parametrize("shape", [(160, 192), (161, 195)])
def test_each_value_is_that_of_pyrtools_on_the_whole_picture(shape, directions):
    """So no value depends on the masked pixels, or on what is assumed beyond the border."""
    image, mask = noise(shape), np.ones(shape, bool)
    mask[20:25, 31:33] = False
    whole = pyrtools.pyramids.SteerablePyramidSpace(image, height=3, order=directions - 1).pyr_coeffs

    maps = list(SteerablePyramid(directions=directions).maps(scenefit.Scene(image, mask=mask)))
    assert len(maps) == 3 * directions
    for each in maps:
        expected = whole[each.labels["level"], each.labels["direction"] * directions // 180]
        known = np.isfinite(each.values)
        assert known.any() and not known[each.sampled(~mask)].any()
        np.testing.assert_allclose(each.values[known], expected[known], atol=1e-9)


@pytest.mark.parametrize("directions", [2, 4, 6])
def test_a_grating_drives_the_band_of_its_direction(directions):
    rows, columns = np.indices((64, 64))
    for direction in range(0, 180, 180 // directions):
        along = columns * math.cos(math.radians(direction)) - rows * math.sin(math.radians(direction))
        maps = SteerablePyramid(levels=1, directions=directions).maps(scenefit.Scene(np.sin(along)))
        strongest = max(maps, key=lambda each: np.nanstd(each.values))
        assert strongest.labels["direction"] == direction


def test_a_flat_picture_gives_exact_zeros():
    for directions in (2, 4, 6):
        for each in SteerablePyramid(directions=directions).maps(scenefit.Scene(np.full((128, 128), 0.7))):
            assert set(each.values[np.isfinite(each.values)]) == {0}


@pytest.mark.parametrize("shape", [(1, 1), (5, 300), (16, 16)])
def test_a_picture_smaller_than_the_filters_gives_maps_without_values(shape):
    for each in SteerablePyramid().maps(scenefit.Scene(noise(shape))):
        assert each.values.shape == tuple(math.ceil(side / each.stride) for side in shape)
        assert np.isnan(each.values).all()


def test_normal_noise_has_the_normal_shape_in_the_levels_that_fit():
    scene = scenefit.Scene(np.random.default_rng(0).normal(0.5, 0.1, (201, 201)))
    fit = {"type": "fit", "feature": SteerablePyramid(levels=5), "distributions": ["symmetric_weibull"]}
    fits = scenefit.run({"analyses": [fit]}, [scene]).fits
    assert fits.query("level == 0").gamma.tolist() == pytest.approx([2] * 4, abs=0.15)
    assert fits.query("level == 4").gamma.isna().tolist() == [True] * 4
