import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from scenefit import Scene
from scenefit_builtins.detectors import LoG, Subsample
from scenefit_builtins.filters.laplacian_of_gaussian import laplacian, smooth_laplacian

SIGMAS = {3: 1.5005, 4: 1.1254, 5: 0.9003, 6: 0.7503}
Y, X = np.mgrid[:48, :64]


def masks(image=None, metres=None, degrees_per_pixel=0.05, **settings):
    image = np.zeros(metres.shape) if image is None else image
    scene = Scene(image, range=metres, degrees_per_pixel=degrees_per_pixel)
    return {mask.labels["band"]: mask for mask in LoG(**settings).masks(scene, np.ones(scene.shape, bool))}


def edges(*arrays, **settings):
    return np.array([mask.pixels for mask in masks(*arrays, **settings).values()])


def response(values, sigma):
    return smooth_laplacian(laplacian(values), sigma)


@pytest.fixture
def picture():
    smooth = ndimage.gaussian_filter(np.random.default_rng(0).random((96, 128)), 1.5)
    return np.clip((smooth - 0.5) * 1200 + 100, 20, 180).astype(np.uint8)


@given(st.integers(1, 70), st.integers(1, 90), st.floats(0.73, 4))
def test_the_response_is_the_documented_filter_at_any_size(height, width, sigma):
    values, radius = np.random.default_rng(height).random((height, width)), math.ceil(4 * sigma)
    t = np.arange(-radius, radius + 1)
    bell = np.exp(-0.5 * (t / sigma) ** 2)
    smoothing = np.polydiv((t**2 - np.average(t**2, weights=bell)) * bell, [1, -2, 1])[0]
    expected = ndimage.correlate(
        values, np.array([[1, 4, 1], [4, -20, 4], [1, 4, 1]]) / 6, mode="constant", cval=np.nan
    )
    for axis in (0, 1):
        expected = ndimage.correlate1d(expected, smoothing / smoothing.sum(), axis, mode="constant", cval=np.nan)
    found, mean = response(values, sigma)
    np.testing.assert_allclose(found, expected, atol=1e-6)
    known = np.abs(expected[np.isfinite(expected)])
    assert mean == pytest.approx(known.mean(), rel=1e-4, abs=1e-6) if known.size else math.isnan(mean)


def test_the_response_is_close_to_scipys(picture):
    found, _ = response(picture / 255, 2.25)
    expected = ndimage.gaussian_laplace(picture / 255, 2.25, truncate=8)
    assert np.nanmax(np.abs(found - expected)) < 0.01 * np.abs(expected).max()


@pytest.mark.parametrize("band", [3, 4, 5])
def test_each_band_peaks_at_its_frequency(band):
    frequencies = band * 0.05 * np.linspace(0.8, 1.2, 21)
    gains = [-response(np.cos(2 * np.pi * f * (X - 32.0)), SIGMAS[band])[0][24, 32] for f in frequencies]
    assert np.argmax(gains) == 10


def test_edges_do_not_depend_on_the_type_or_the_brightness(picture):
    expected = edges(picture)
    assert expected.any(axis=(1, 2)).all()
    for same in (picture / 255, picture.astype(np.float32), picture * np.uint16(257), np.dstack(3 * [picture])):
        assert np.array_equal(edges(same), expected)
    for brighter in (picture + np.uint8(70), picture / 255 + 1000, np.float32(picture / 255 + 0.25)):
        assert np.array_equal(edges(brighter), expected)


@pytest.mark.parametrize(
    "image",
    [np.full(X.shape, 1000.0), np.uint8(X + 2 * Y), 0.1 + X / 97 + Y / 131, np.float32(1000 + X / 7), X / 7 - 3.3],
)
def test_flat_images_and_ramps_have_no_edges(image):
    assert not edges(image).any()


@pytest.mark.parametrize("of", ["range", "log_range", "disparity"])
def test_a_slope_has_no_edges_in_depth(of):
    assert not edges(metres=np.float32(2 + X / 77 + Y / 50), of=of).any()


@pytest.mark.parametrize("middle", [0, 0.5])
def test_a_step_has_one_line_of_edges_even_when_centred_on_a_pixel(middle):
    image = np.where(X == 30, middle, X > 30)
    for found in (*edges(image), *(each.T for each in edges(image.T))):
        assert np.flatnonzero(found.any(axis=0)).tolist() == [30]
        assert found[10:-10, 30].all()


def test_faint_crossings_fall_to_the_contrast_rule():
    image = (X > 20) + 0.01 * (X > 44)
    assert np.flatnonzero(edges(image)[0, 24]).tolist() == [20]
    assert np.flatnonzero(edges(image, contrast=0)[0, 24]).tolist() == [20, 44]


@pytest.mark.parametrize(("arcsec", "seen"), [(9, False), (11, True)])
def test_disparity_edges_need_a_step_that_can_be_seen(arcsec, seen):
    for side in (X > 30, Y > 20):
        metres = 0.0325 / np.tan(np.radians(1 + side * arcsec / 3600) / 2)
        assert edges(metres=metres, of="disparity").any() == seen
        assert edges(metres=metres, of="range").any()


@pytest.mark.parametrize("of", ["range", "disparity"])
def test_a_hole_makes_no_edge_and_spreads_no_further_than_the_kernel(of):
    metres = np.full(X.shape, 5.0)
    metres[24, 30] = np.nan
    for band, mask in masks(metres=metres, of=of).items():
        radius = math.ceil(4 * SIGMAS[band])
        expected = ndimage.binary_erosion(np.isfinite(metres), np.ones((2 * radius + 1,) * 2))
        assert np.array_equal(mask.defined, expected)
        assert not mask.pixels.any()


def test_a_filled_sky_has_an_edge():
    metres = np.where(Y > 20, 5, np.nan)
    assert edges(metres=metres, of="range", fill=1000)[:, 20, 30].all()
    assert not edges(metres=metres, of="range").any()


def test_a_band_too_fine_for_the_pixels_says_why_it_is_empty(picture):
    scene = Scene(picture, degrees_per_pixel=0.07)
    for detector in (LoG(), Subsample(of=LoG(), match=LoG(contrast=2))):
        found = list(detector.masks(scene, np.ones(scene.shape, bool)))
        assert [mask.obstacle and mask.obstacle.status for mask in found] == [None, None, "skipped", "skipped"]
        assert [mask.pixels.any() for mask in found] == [True, True, False, False]


def test_a_second_detector_gets_the_same_masks_from_the_cache(picture):
    scene, valid = Scene(picture[:, :125], degrees_per_pixel=0.05), None
    list(LoG(bands=[4]).masks(scene, valid))
    for _ in range(2):
        for mask, fresh in zip(LoG().masks(scene, valid), masks(picture[:, :125]).values(), strict=True):
            assert np.array_equal(mask.pixels, fresh.pixels)
            assert np.array_equal(mask.defined, fresh.defined)
